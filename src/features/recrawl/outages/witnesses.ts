import type { RunContext } from "../../../core/context.js";
import type { CrawlUrl } from "../../../core/crawl-url.js";
import { NOTIFIED } from "../../../core/discovery.js";
import { isSuccess } from "../revisits.js";
import { commonFolder, foldersOf, type Health } from "./bad-news.js";
import { type Incident, MIN_PAGES, MIN_PAGES_OF_HOST, type Witness } from "./incident.js";

/** Of the pages that were spared, so many are asked all the same. */
const SAMPLE = 8;
const [MAX_EARLIER, MAX_NEIGHBOURS] = [4, 4];
const MAX_NEIGHBOURS_READ = 16;
const URLS_PER_READ = 1000;

/** Gets second opinions on an incident, by putting other pages of its site first in the queue. */
export class Witnesses {
  readonly #run: RunContext;
  readonly #health: Health;
  readonly #startedAt: number;

  constructor(run: RunContext, health: Health) {
    this.#run = run;
    this.#health = health;
    this.#startedAt = run.clock();
  }

  /** Takes the next step towards a verdict, and says whether there was one to take. */
  async ask(incident: Incident): Promise<boolean> {
    const { held, spared, step } = incident;
    const scout = incident.mayBeGate && held.length > 1 && held.find(({ fetched }) => fetched);
    if (scout && step === "new") {
      incident.step = "followed";
      const { entry, response, parsed } = scout.fetched!;
      await this.#run.seen.load([parsed.links]);
      await this.#run.redirects.follow(entry, response, parsed.links[0]!, [entry.fingerprint]);
      return true;
    }
    if (scout && step === "followed" && incident.witnessesOf("scout").length === 0) {
      // A gate has handed out its cookie by now, whichever page it has led back to.
      for (const { entry } of held) entry.chain = undefined;
      incident.witnesses.set(scout.entry.fingerprint, { url: scout.url, kind: "scout", isWell: false });
      incident.held = held.filter((each) => each !== scout);
      this.#run.frontier.giveBack(scout.entry);
      return true;
    }
    if (incident.isGate) return false;
    if (spared.length > 0 && step !== "sampled") return this.#askSample(incident);
    if (spared.length > 0 && incident.witnessesOf("spared").some(({ isWell }) => isWell)) {
      incident.step = "resumed";
      await this.requeue(spared);
      return true;
    }
    if (incident.witnessesOf("earlier").length < MAX_EARLIER && (await this.#askAgain(incident))) return true;
    return (
      incident.witnessesOf("neighbour").length < MAX_NEIGHBOURS &&
      this.#summon(incident, await this.#neighbour(incident), "neighbour")
    );
  }

  /** Empties the list. */
  async requeue(fingerprints: number[]): Promise<void> {
    while (fingerprints.length > 0) {
      for (const entry of await this.#entries(fingerprints.splice(-URLS_PER_READ)))
        this.#run.discovery.enqueue(entry, entry);
    }
  }

  async #askSample(incident: Incident): Promise<boolean> {
    const { spared } = incident;
    const places = Array.from({ length: SAMPLE }, (_, nth) => Math.floor(((nth + 1) * spared.length - 1) / SAMPLE));
    const sample = new Set(places.map((place) => spared[place]!));
    incident.step = "sampled";
    return this.#summon(incident, await this.#entries([...sample]), "spared");
  }

  /** A page that was good before the bad news began tells a site that has just gone down from pages that were last in line. */
  async #askAgain(incident: Incident): Promise<boolean> {
    const { seen } = this.#run;
    const { held, isHarmful } = incident;
    const { previous, at } = held[0]!;
    const keys = this.#health
      .downFolders(held, isHarmful ? MIN_PAGES_OF_HOST : MIN_PAGES)
      .filter((folder) => this.#health.goodAnswers(folder, previous, at) === 0)
      .flatMap((folder) => this.#health.lastGoodKeys(folder, previous));
    await seen.load([keys.map((key) => ({ key }))]);
    const entries = [...new Set(keys)].map((key) => seen.get(key)!);
    return this.#summon(incident, entries, "earlier");
  }

  /** The nearest page that has not been seen in this run, among those that are linked from where the bad one is. */
  async #neighbour(incident: Incident): Promise<CrawlUrl[]> {
    const { store, discovery, seen, budget } = this.#run;
    const { held, status, witnesses, isHarmful, down } = incident;
    const { entry, url, previous } = held.find((each) => each.url.startsWith(down[0] ?? "")) ?? held[0]!;
    const own = held.length === 1 && status < 400 ? 1 : 0;
    const isWell = (folder: string): boolean => down.length === 0 && this.#health.goodAnswers(folder, previous) > own;
    const isNeeded = down.length > 0 || (isHarmful && !(held.length === 1 && budget.spent >= budget.limit));
    if (!isNeeded || isWell(foldersOf(url)[0]!)) return [];

    const sources = await this.#entries(entry.via === undefined ? [] : [entry.via]);
    const linking = sources[0] ? (await store.page(sources[0].key))?.visit : previous;
    const linked = (await discovery.storedLinks(linking?.links)).map(({ key }) => seen.get(key)!);
    const candidates = [...linked, ...sources]
      .filter((each) => each.origin === entry.origin && each.state === "fetched" && !each.auxiliary && !each.rule)
      .filter((each) => !each.taken && !witnesses.has(each.fingerprint) && (each.watch?.seenAt ?? 0) < this.#startedAt)
      .map((candidate) => ({ candidate, folder: commonFolder([url, candidate.url]) }))
      .sort((a, b) => b.folder.length - a.folder.length);
    for (const { candidate, folder } of candidates.slice(0, MAX_NEIGHBOURS_READ)) {
      if (isWell(folder)) break;
      const visit = (await store.page(candidate.key))?.visit;
      if (isSuccess(visit) && visit!.type === previous.type && visit!.fetchedAt < this.#startedAt) return [candidate];
    }
    return [];
  }

  #summon(incident: Incident, entries: readonly CrawlUrl[], kind: Witness["kind"]): boolean {
    const { discovery, budget } = this.#run;
    const { witnesses } = incident;
    const fresh = entries.filter(({ fingerprint, taken }) => !taken && !witnesses.has(fingerprint));
    for (const entry of fresh) {
      witnesses.set(entry.fingerprint, { url: entry.url, kind, isWell: false });
      discovery.enqueue(entry, NOTIFIED);
      if (budget.spent >= budget.limit) budget.spent--;
    }
    incident.spared = incident.spared.filter((fingerprint) => !witnesses.has(fingerprint));
    return fresh.length > 0;
  }

  async #entries(fingerprints: readonly number[]): Promise<CrawlUrl[]> {
    const { store, seen } = this.#run;
    return (await store.findByFingerprint(fingerprints)).map((record) => seen.adopt(record));
  }
}
