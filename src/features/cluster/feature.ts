import type { RunContext } from "../../core/context.js";
import type { Batching, Feature, Passes } from "../../core/feature.js";
import type { OriginQueue } from "../../core/frontier/host.js";
import { Pool } from "../../core/frontier/host.js";
import { isList } from "../../model/links.js";
import type { Heartbeat, Overview, Peers } from "../../model/peers.js";
import type { Ending } from "../../model/records.js";
import { domainOf } from "../../url/domain.js";
import { ShardOutbox } from "./outbox.js";
import { Quota } from "./quota.js";

/** Each batch of outcomes costs two round trips to the database. A commit costs several, and a file in the archive. */
const BATCHING: Batching = { recordMs: 250, commitMs: 1000 };

/** The opener knows which passes are due, and leaves them to the owner of each shard. */
function assignedPasses({ store, commits }: RunContext, peers: Peers): Passes {
  return {
    areDelegated: true,
    async make(name, isDue) {
      if (isDue) peers.assign(name);
    },
    async makeFor(name, items) {
      if (items.length === 0) return;
      const earlier = (await peers.owes(name)) ? await store.value<unknown[]>(name) : undefined;
      commits.saveValue(name, [...(earlier ?? []), ...items]);
      peers.assign(name);
    },
  };
}

/** A worker makes those that its shards owe. */
function owedPasses({ store, commits }: RunContext, peers: Peers): Passes {
  const commit = (): Promise<void> => commits.commit();
  return {
    make: (name, _isDue, pass) => peers.makePass(name, pass, commit),
    makeFor: (name, _items, pass) => peers.makePass(name, async () => pass((await store.value(name)) ?? []), commit),
  };
}

/** Saves the cookies that sites set with the commit of their pages, and reads them when their hosts come up. */
function movingCookies({ plan: { jars, peers }, frontier }: RunContext): Pick<Feature, "load" | "flush"> {
  if (!jars) return {};
  return {
    async load(origins) {
      const domains = origins.filter((origin) => !frontier.hosts.queueOf(origin)).map(domainOf);
      const absent = domains.filter((domain) => !jars.has(domain));
      for (const [domain, jar] of absent.length > 0 ? await peers!.jars(absent) : [])
        if (!jars.has(domain)) jars.restore(domain, jar);
    },
    flush() {
      peers!.saveJars(jars.takeChanges());
      return {};
    },
  };
}

/** An opener fetches only what all else must wait for, and leaves the rest to the workers. */
export function opening(run: RunContext, peers: Peers): Feature {
  const { plan, tally } = run;
  // No worker follows a replay, and a new crawl has nothing to pass over.
  const delegates =
    !plan.isReplay && (plan.round !== undefined || Object.values(tally.states).some((count) => count > 0));
  return {
    ...movingCookies(run),
    batching: BATCHING,
    passes: delegates ? assignedPasses(run, peers) : undefined,
    get limit(): Ending | undefined {
      return run.isPreparing ? undefined : "detached";
    },
    beforeEnd: (ending) => (run.isPreparing ? ending : "detached"),
  };
}

/** Keeps a worker's run in step with the others of its cluster: their messages, the shared limits, and the end. */
export class ClusterSync implements Feature {
  readonly outbox: ShardOutbox;
  readonly passes: Passes;
  readonly batching = BATCHING;
  readonly #run: RunContext;
  readonly #peers: Peers;
  readonly #pages: Quota;
  readonly #requests: Quota;
  /** Hosts wait here while this worker's part of a limit is used up. */
  readonly #short = new Pool(0);
  /** As of the last heartbeat. */
  #overview: Overview | undefined;

  constructor(run: RunContext, peers: Peers) {
    this.outbox = new ShardOutbox(peers);
    this.passes = owedPasses(run, peers);
    Object.assign(this, movingCookies(run));
    this.#run = run;
    this.#peers = peers;
    this.#pages = new Quota(run.settings.maxPages, run.seen.pages);
    this.#requests = new Quota(run.plan.round?.budget ?? Infinity, 0);
  }

  hold(queue: OriginQueue): Pool | undefined {
    const { seen, dispatcher, budget, commits } = this.#run;
    const best = queue.urls.best!;
    const lacksPage = best.counts && !dispatcher.isFull && seen.pages + dispatcher.pagesUnderWay >= this.#pages.ceiling;
    const lacksRequest = !isList(best) && budget.spent >= this.#requests.ceiling && !this.#run.isPreparing;
    if (!lacksPage && !lacksRequest) return undefined;
    const quota = lacksPage ? this.#pages : this.#requests;
    quota.wasShort = true;
    if (!quota.wasRefused) commits.hurry();
    this.#short.limit = 0;
    return this.#short;
  }

  async onCommit(): Promise<void> {
    const { dispatcher, frontier, limit } = this.#run;
    const hasWork = frontier.hasWork || this.#short.waiting.size > 0;
    await this.#heartbeat(dispatcher.busy > 0 || (hasWork && !limit));
  }

  /** Other workers may yet send some work. */
  onIdle(): boolean {
    return this.#overview!.othersAreBusy && this.#run.limit !== "signed-out";
  }

  /** Says that this worker has found nothing to do since the last heartbeat. The run, or its stage, ends once all have. */
  async beforeEnd(ending: Ending): Promise<Ending | undefined> {
    const { commits, isPreparing, limit } = this.#run;
    if (ending === "signed-out") return ending;
    if (!commits.hasChanges) {
      const settled = { at: this.#overview!.clock, ending: isPreparing && !limit ? undefined : ending };
      const overview = await this.#heartbeat(false, settled);
      if (settled.ending || overview.ending || overview.clock === settled.at) return overview.ending;
    }
    commits.hurry();
    return undefined;
  }

  /** Reports the last requests, and gives back what is left of its parts. */
  async summary(): Promise<object> {
    for (const quota of [this.#pages, this.#requests]) quota.isWanted = false;
    if ((await this.#heartbeat(true)).ending) await this.#peers.clear();
    return {};
  }

  /** For right after a commit, when the counts in memory are those of the store. */
  async #heartbeat(isBusy: boolean, settled?: Heartbeat["settled"]): Promise<Overview> {
    const { seen, dispatcher, budget, frontier, downloads, driver, plan } = this.#run;
    const { spent } = budget;
    const requests = this.#requests.claim(spent, 0);
    const overview = await this.#peers.heartbeat({
      isBusy,
      settled,
      pages: this.#pages.claim(seen.pages, dispatcher.pagesUnderWay),
      requests: requests && { ...requests, spent: this.#requests.usedSince(spent) },
    });
    this.#overview = overview;
    this.#run.tally = overview.tally;
    Object.assign(seen.counts, overview.tally.states);
    downloads.catchUp(overview.tally.bytes - (plan.round ? overview.bytesBeforeRun : 0));
    // Requests may have started in the meantime.
    if (requests) budget.spent += overview.spent - spent;
    this.#pages.grant(seen.pages, overview.pages);
    this.#requests.grant(overview.spent, overview.requests);
    if (this.#short.limit === 0) {
      frontier.schedule.open(this.#short);
      frontier.recallHeld();
    }
    if (overview.ending) driver.stop(overview.ending);
    return overview;
  }
}
