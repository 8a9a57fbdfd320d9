import type { RunContext } from "../../../core/context.js";
import type { CrawlUrl } from "../../../core/crawl-url.js";
import { MAX_WAIT_MS, type OriginQueue, Pool } from "../../../core/frontier/host.js";
import type { Failed, Fetched } from "../../../core/outcome.js";
import { failure } from "../../../model/fetcher.js";
import type { KnownOutage, Outage } from "../index.js";
import { ACCEPTED_IN_RUN, outagesOf } from "../index.js";
import { isSuccess, watchOf } from "../revisits.js";
import { type BadNews, badNewsOf, type Health, isSameNews } from "./bad-news.js";
import { type Held, Incident, isIn } from "./incident.js";
import { Witnesses } from "./witnesses.js";

/** After so many, the rest of a section is left alone but for a sample. Each false alarm doubles it. */
const ENOUGH_PAGES = 10;
/** Longer than a weekend, and more than two runs, which may each fall into a weekly maintenance window. */
const [TRUE_AFTER_MS, TRUE_AFTER_RUNS] = [3 * 86_400_000, 3];
const MAX_HELD_PER_ORIGIN = 256;
const MAX_HELD_BYTES = 16 << 20;
const MAX_KNOWN_PER_HOST = 20;

/**
 * Holds back bad news about a stored page until its neighbours have shown whether it is the page's own or an outage.
 *
 * Invariant: a held entry stays taken and in the queue, and nothing of its response is stored, so a crash loses nothing.
 */
export class Outages {
  readonly found: Outage[] = [];
  readonly #run: RunContext;
  readonly #health: Health;
  readonly #witnesses: Witnesses;
  readonly #incidents = new Map<OriginQueue, Incident[]>();
  readonly #enough = new WeakMap<OriginQueue, number>();
  /** Queues whose host remembers an outage, which this run may show to be over. */
  readonly #recovering = new Set<OriginQueue>();
  /** Queues with an incident that have had a response since the last review. */
  readonly #touched = new Set<OriginQueue>();
  /** Pages that are asked again for a response that is known to be true. */
  readonly #confirmed = new WeakSet<CrawlUrl>();
  /** Pages that are asked again after a good answer. */
  readonly #counted = new WeakSet<CrawlUrl>();
  readonly #released: (Fetched | Failed)[] = [];
  #waiting = new Pool(0);
  /** An upper bound, since a scout's answer is dropped unseen. */
  #heldBytes = 0;

  constructor(run: RunContext, health: Health) {
    this.#run = run;
    this.#health = health;
    this.#witnesses = new Witnesses(run, this.#health);
  }

  /** Whether so many hosts are kept in memory for their held pages that others may find no room. */
  get isCrowding(): boolean {
    return 2 * (this.#incidents.size + this.#recovering.size) > this.#run.settings.cacheHosts;
  }

  /** Whether a taken entry needs no request, since its section seems down. It must then be `spare`d. */
  isDown(entry: CrawlUrl): boolean {
    return this.#incidents.size > 0 && this.#sparing(entry) !== undefined;
  }

  spare(entry: CrawlUrl): void {
    if (!this.#sparing(entry)?.spared.push(entry.fingerprint)) return;
    entry.inQueue = false;
    entry.previous = undefined;
    this.#run.seen.touch(entry);
  }

  /** A new page waits for the verdict, or it would be stored as what the outage shows. */
  hold(queue: OriginQueue): Pool | undefined {
    if (!this.#incidents.has(queue)) return undefined;
    const { counts, chain, url } = queue.urls.best!;
    return counts && !chain && this.#open(queue).some(({ down }) => isIn(down, url)) ? this.#waiting : undefined;
  }

  /** Whether this response to a revisit must not be recorded yet. */
  holds(fetched: Fetched): boolean {
    const { entry, response, standing } = fetched;
    const { previous, url, key } = entry;
    if (entry.state !== "fetched" || !isSuccess(previous!) || entry.auxiliary || this.#confirmed.delete(entry))
      return false;
    const queue = this.#run.frontier.hosts.queueOf(entry.origin)!;
    if (outagesOf(queue.host).outages && !this.#recovering.has(queue)) {
      this.#recovering.add(queue);
      queue.host.pins++;
    }
    if (this.#counted.delete(entry)) this.#health.takeBack(url, previous!);
    const news = entry.chain || standing.kind === "same" ? undefined : badNewsOf(fetched);
    const known = news && this.#incidents.get(queue)?.find((each) => isSameNews(each.news, news));
    if (known?.verdict === "accepted") believe(entry, known.status);
    if (known?.verdict) return false;
    // A response that no other page gives is a sign of life too, until one does.
    if (!known && response.status < 400 && standing.kind !== "doubted") {
      this.#health.note(url, key, previous!, response.startedAt);
      for (const { witnesses } of this.#open(queue)) {
        const witness = witnesses.get(entry.fingerprint);
        if (witness) witness.isWell = true;
      }
    }
    if (news) this.#add(known ?? this.#begin(queue, news, response.status), fetched);
    if (this.#incidents.has(queue)) this.#touched.add(queue);
    return news !== undefined;
  }

  /** For a response that was let pass, and whose page will be asked again all the same. It must not count twice. */
  expectAgain(fetched: Fetched): void {
    const { entry } = fetched;
    if (badNewsOf(fetched)) this.#confirmed.add(entry);
    else this.#counted.add(entry);
  }

  /** What is to be recorded of the responses that were held. */
  async takeReleased(): Promise<(Fetched | Failed)[]> {
    for (const queue of this.#touched) await this.#review(queue);
    this.#touched.clear();
    return this.#released.splice(0);
  }

  /** For when nothing else is left to do: asks for second opinions, or decides. Says whether anything was held. */
  async settle(): Promise<boolean> {
    const open = this.#allOpen;
    const asking = new Set<OriginQueue>();
    for (const incident of open)
      if (!asking.has(incident.queue) && (await this.#witnesses.ask(incident))) asking.add(incident.queue);
    for (const incident of open) if (!asking.has(incident.queue)) await this.#decide(incident);
    if (asking.size === 0) this.#heldBytes = 0;
    for (const queue of this.#recovering) if (!asking.has(queue)) this.#forgetRecovered(queue);
    if (open.length + this.#waiting.waiting.size === 0) return false;
    this.#run.frontier.schedule.open(this.#waiting);
    this.#waiting = new Pool(0);
    return true;
  }

  /** For a run that is cut short. What is not clearly an outage stays in the queue. */
  async end(): Promise<void> {
    for (const incident of this.#allOpen) {
      if (incident.step === "sampled" && incident.down.length > 0) await this.#decide(incident);
      else await this.#witnesses.requeue(incident.spared);
    }
  }

  get #allOpen(): Incident[] {
    return [...this.#incidents.keys()].flatMap((queue) => this.#open(queue));
  }

  #open(queue: OriginQueue): Incident[] {
    return this.#incidents.get(queue)?.filter(({ held }) => held.length > 0) ?? [];
  }

  #sparing({ state, chain, origin, url, fingerprint }: CrawlUrl): Incident | undefined {
    if (state !== "fetched" || chain || this.#run.plan.round?.asksAll) return undefined;
    const incidents = this.#open(this.#run.frontier.hosts.queueOf(origin)!);
    if (incidents.some(({ witnesses }) => witnesses.has(fingerprint))) return undefined;
    return incidents.find(({ sparing, step }) => step !== "resumed" && isIn(sparing, url));
  }

  #begin(queue: OriginQueue, news: BadNews, status: number): Incident {
    const incident = new Incident(queue, news, status, this.#health);
    this.#incidents.set(queue, [...(this.#incidents.get(queue) ?? []), incident]);
    return incident;
  }

  #add(incident: Incident, fetched: Fetched): void {
    const { entry, response, standing } = fetched;
    const [first, second] = incident.held;
    if (first && !second && response.status < 400) this.#health.takeBack(first.url, first.previous);
    const isKept = response.body instanceof Uint8Array && this.#heldBytes + bytesOf(fetched) <= MAX_HELD_BYTES;
    if (isKept) this.#heldBytes += bytesOf(fetched);
    incident.isHarmful ||= standing.kind !== "doubted" || response.status === 404;
    incident.held.push({
      entry,
      url: entry.url,
      previous: entry.previous!,
      fetched: isKept ? fetched : undefined,
      at: response.startedAt + response.latencyMs,
      wasOriginal: entry.duplicateOf === undefined && !entry.soft404,
    });
  }

  async #review(queue: OriginQueue): Promise<void> {
    const enough = this.#enough.get(queue) ?? ENOUGH_PAGES;
    for (const incident of this.#open(queue)) {
      for (const held of incident.takeOwnNews()) this.#release(held);
      incident.sparing = incident.held.length < enough ? [] : this.#health.downFolders(incident.held, enough);
      if (incident.held.length > 0 || incident.spared.length === 0) continue;
      this.#enough.set(queue, 2 * enough);
      await this.#witnesses.requeue(incident.spared);
    }
    while (this.#open(queue).reduce((sum, { held }) => sum + held.length, 0) > MAX_HELD_PER_ORIGIN)
      await this.#decide(this.#open(queue)[0]!);
    this.#tidy(queue);
  }

  async #decide(incident: Incident): Promise<void> {
    const { queue, held, news, spared, down, isGate, status } = incident;
    const outages: Outage[] = [];
    for (const folder of down) {
      const { since, isTrue } = await this.#remember(queue, folder);
      const pages = held.filter(({ url }) => url.startsWith(folder)).length;
      if (!isTrue) outages.push({ folder, cause: news.cause, pages, spared: 0, since: new Date(since).toISOString() });
    }
    if (outages.length === 0 && (held.length > 1 || isGate)) incident.verdict = down.length > 0 ? "accepted" : "true";
    incident.held = [];
    for (const each of held) {
      const outage = outages.find(({ folder }) => each.url.startsWith(folder));
      if (!outage && isIn(down, each.url)) believe(each.entry, status);
      this.#release(each, outage, isGate);
    }
    if (outages.length === 0) await this.#witnesses.requeue(spared);
    else this.#declare(queue, outages, spared.splice(0).length);
    this.#tidy(queue);
  }

  #declare(queue: OriginQueue, outages: readonly Outage[], spared: number): void {
    const { frontier, clock } = this.#run;
    outages[0]!.spared = spared;
    for (const outage of outages) {
      const same = this.found.find(({ folder, cause }) => folder === outage.folder && cause === outage.cause);
      if (same) [same.pages, same.spared] = [same.pages + outage.pages, same.spared + outage.spared];
      else this.found.push(outage);
    }
    for (const known of outagesOf(queue.host).outages!)
      known.found = this.found.filter(({ folder }) => folder.startsWith(known.folder));
    const next = queue.urls.best;
    if (!next?.counts || !outages.some(({ folder }) => next.url.startsWith(folder))) return;
    queue.parkedBecause = "its new pages wait for the end of its outage";
    queue.retryAt = clock() + MAX_WAIT_MS;
    frontier.update(queue);
  }

  /** Adds this run to what the host remembers of an outage, and says whether that is the truth by now. */
  async #remember({ host }: OriginQueue, folder: string): Promise<{ since: number; isTrue: boolean }> {
    const { store, frontier, id: run, clock } = this.#run;
    const lessons = outagesOf(host);
    const before = lessons.outages ?? [];
    // One that has spread is a new one.
    const known = before.find((each) => folder.startsWith(each.folder)) ?? { folder, since: clock(), runs: [] };
    if (!known.runs.includes(run)) known.runs = [...known.runs.slice(0, TRUE_AFTER_RUNS - 1), run];
    const others = before.filter((each) => !each.folder.startsWith(known.folder));
    lessons.outages = [known, ...others].slice(0, MAX_KNOWN_PER_HOST);
    frontier.hosts.touch(host);
    const hasLasted = known.runs.length >= TRUE_AFTER_RUNS && clock() - known.since >= TRUE_AFTER_MS;
    const isAccepted = known.runs[0]! <= ((await store.value<number>(ACCEPTED_IN_RUN)) ?? 0);
    return { since: known.since, isTrue: hasLasted || isAccepted };
  }

  #forgetRecovered(queue: OriginQueue): void {
    const { host } = queue;
    const lessons = outagesOf(host);
    const lasts = ({ folder, runs }: KnownOutage): boolean =>
      runs.includes(this.#run.id) || !this.#health.hasAnswered(folder);
    const lasting = lessons.outages?.filter(lasts);
    lessons.outages = lasting?.length ? lasting : undefined;
    this.#run.frontier.hosts.touch(host);
    this.#recovering.delete(queue);
    host.pins--;
  }

  #release({ entry, fetched }: Held, outage?: Outage, asksAgain = false): void {
    if (fetched) this.#heldBytes -= bytesOf(fetched);
    if (outage) {
      const fault = failure("outage", `an outage, in which the pages of ${outage.folder} ${outage.cause}`);
      this.#released.push({ kind: "failed", entry, failure: fault, response: fetched?.response });
    } else if (fetched && !asksAgain) this.#released.push(fetched);
    else {
      this.#confirmed.add(entry);
      this.#run.frontier.giveBack(entry);
    }
  }

  #tidy(queue: OriginQueue): void {
    const left = this.#incidents.get(queue)?.filter(({ held, verdict }) => held.length > 0 || verdict) ?? [];
    if (left.length > 0) this.#incidents.set(queue, left);
    else this.#incidents.delete(queue);
  }
}

/** With its WARC record. */
function bytesOf({ response, rendition }: Fetched): number {
  const { html, loaded, screenshot } = rendition ?? {};
  return [html, loaded, screenshot].reduce((sum, part) => sum + (part?.length ?? 0), 2 * response.body.length);
}

/** A page that is missing in an outage which has become the truth needs no second try to be retired. */
function believe(entry: CrawlUrl, status: number): void {
  if (status === 404) entry.watch = { ...watchOf(entry, entry.previous!), missingSince: 0 };
}
