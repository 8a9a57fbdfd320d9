import type { Crew } from "../../core/crew.js";
import { type OriginQueue, Pool } from "../../core/frontier/host.js";
import type { Overview, Peers } from "../../model/peers.js";
import type { Ending } from "../../model/records.js";
import { isList } from "../recrawl/candidates.js";
import { Quota } from "./quota.js";

/** Keeps one run in step with the other workers of a cluster: their messages, the shared limits, and the end. */
export class ClusterSync {
  /** As of the last checkpoint. An opener has none. */
  overview: Overview | undefined;
  readonly #peers: Peers;
  readonly #crew: Crew;
  readonly #pages: Quota;
  readonly #requests: Quota;
  /** Hosts wait here while this worker's part of a limit is used up. */
  readonly #short = new Pool(0);

  constructor(peers: Peers, crew: Crew, budget: number) {
    const isAlone = peers.role === "opener";
    this.#peers = peers;
    this.#crew = crew;
    this.#pages = new Quota(isAlone ? Infinity : crew.settings.maxPages, crew.seen.pages);
    this.#requests = new Quota(isAlone ? Infinity : budget, 0);
  }

  get isOpener(): boolean {
    return this.#peers.role === "opener";
  }

  get waitsForQuota(): boolean {
    return this.#short.waiting.size > 0;
  }

  hold(queue: OriginQueue): Pool | undefined {
    const { seen, dispatcher, round, commits } = this.#crew;
    const best = queue.urls.best!;
    const lacksPage = best.counts && !dispatcher.isFull && seen.pages + dispatcher.pagesUnderWay >= this.#pages.ceiling;
    const lacksRequest = round !== undefined && !isList(best) && round.spent >= this.#requests.ceiling;
    if (!lacksPage && !lacksRequest) return undefined;
    const quota = lacksPage ? this.#pages : this.#requests;
    quota.wasShort = true;
    if (!quota.wasRefused) commits.hurry();
    this.#short.limit = 0;
    return this.#short;
  }

  /** Says that this worker has found nothing to do since the last checkpoint. Returns the ending once all have. */
  async settle(ending: Ending): Promise<Ending | undefined> {
    const { commits } = this.#crew;
    if (!commits.hasChanges) return (await this.heartbeat(false, { at: this.overview!.clock, ending })).ending;
    commits.hurry();
    return undefined;
  }

  /** For after the run's last commit: reports the last requests, and gives back what is left of its parts. */
  async leave(): Promise<void> {
    for (const quota of [this.#pages, this.#requests]) quota.isWanted = false;
    if (!this.isOpener) await this.heartbeat(true);
  }

  /** For right after a commit, when the counts in memory are those of the store. */
  async heartbeat(isBusy: boolean, settled?: { at: number; ending: Ending }): Promise<Overview> {
    const { seen, dispatcher, round, shares, frontier } = this.#crew;
    const spent = round?.spent ?? 0;
    const requests = this.#requests.claim(spent, 0);
    const overview = await this.#peers.heartbeat({
      isBusy,
      settled,
      pages: this.#pages.claim(seen.pages, dispatcher.pagesUnderWay),
      requests: requests && { ...requests, spent: this.#requests.usedSince(spent) },
    });
    this.overview = overview;
    Object.assign(seen.counts, overview.tally.states);
    if (shares) shares.storedTrust = overview.tally.trust;
    // Requests may have started in the meantime.
    if (round && requests) round.spent += overview.spent - spent;
    this.#pages.grant(seen.pages, overview.pages);
    this.#requests.grant(overview.spent, overview.requests);
    if (this.#short.limit === 0) {
      frontier.schedule.open(this.#short);
      frontier.recallHeld();
    }
    return overview;
  }
}
