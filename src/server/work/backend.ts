import { randomBytes } from "node:crypto";
import type { Explorer } from "../../api/explore/explorer.js";
import { askFor, objectionTo } from "../../api/explore/wanted-page.js";
import { latestOutcome } from "../../api/run/outcome.js";
import { stoppedRound } from "../../api/run/recrawl.js";
import { parseOptions } from "../../api/settings/parse.js";
import { storedSettings } from "../../api/settings/stored.js";
import { ALL_DEFAULTS, type Options } from "../../api/settings/table.js";
import type { RecrawlOptions, Site } from "../../index.js";
import { Lru } from "../../model/lru.js";
import { urlKey } from "../../url/key.js";
import { type OptionValue, type Sample, type Settings, STORED_OPTIONS, type Status } from "../api/schemas.js";
import { HttpError } from "../errors.js";
import { OwnWork } from "../metrics.js";
import { outcomeInApiWords } from "../wording.js";
import { IndexKeeper, Reporter } from "./background.js";
import { Runs } from "./runs.js";
import { Thread } from "./thread.js";
import type { RunRequest } from "./worker.js";

const SAMPLE_MS = 1000;
/** A crawl at rest is sampled for this long after somebody has last asked about it. */
const WATCH_MS = 60_000;
const SEEDS_SHOWN = 500;
/** So many of them are looked up, to put those first that have answered. */
const SEEDS_SORTED = 20;
const MAX_SAMPLES = 240;
const MAX_FRAMES = 100;

export function newArchivePath(): string {
  return `/archive/${randomBytes(18).toString("base64url")}`;
}

/** How the latest run has gone, in a bounded number of samples that lie further apart the longer it takes. */
export class Rates {
  samples: Sample[] = [];
  #gapMs = 0;
  #atRest: Sample | undefined;

  take(sample: Sample, isRunning: boolean): void {
    const rest = this.#atRest;
    // A short run of another process may begin and end between two samples.
    const isActive = isRunning || sample.visits !== (rest ?? this.samples.at(-1) ?? sample).visits;
    this.#atRest = isRunning ? undefined : sample;
    if (rest && isActive) [this.samples, this.#gapMs] = [[rest], 0];
    const last = this.samples.at(-1);
    if (!isActive || (last && isRunning && sample.at - last.at < this.#gapMs)) return;
    if (this.samples.push(sample) <= MAX_SAMPLES) return;
    // The counts are totals, so a sample that is dropped takes nothing with it.
    this.samples = this.samples.filter((_, at) => at % 2 === 0);
    this.#gapMs = (sample.at - this.samples[0]!.at) / this.samples.length;
  }
}

/** What the server's command line has to say about a crawl. */
export interface Terms {
  /** They hold for every run, whatever a request says. */
  flags: Options;
  /** Whether they are stored with the crawl, as its owner's. */
  areStored: boolean;
  sendsLogin: boolean;
}

/**
 * All that the routes work with, of one crawl. The main thread itself reads only its counts. At rest it holds no
 * thread, timer or open file.
 */
export class Backend {
  readonly id: string;
  readonly site: Site;
  /** For questions that are answered at once. */
  readonly reader: Thread;
  readonly exporter: Thread;
  readonly runs: Runs;
  readonly index: IndexKeeper;
  readonly survey: Reporter<"survey">;
  readonly findings: Reporter<"findings">;
  readonly lastRecrawl: Reporter<"lastRecrawl">;
  /** By its id, the URL that a frame of archived copies has last been sent. */
  readonly frames = new Lru<string, string>(MAX_FRAMES);
  readonly ownWork = new OwnWork();
  readonly rates = new Rates();
  /** Whoever knows this path may read the archive, and nothing else. A frame or an image cannot send a token. */
  archivePath = newArchivePath();
  readonly explorer: Explorer;
  readonly #terms: Terms;
  readonly #threads: Thread[] = [];
  #sampler: NodeJS.Timeout | undefined;
  #sampling: Promise<void> | undefined;
  #watchedUntil = 0;
  #isClosing = false;

  constructor(id: string, explorer: Explorer, where: string, terms: Terms) {
    const thread = (): Thread => this.#threads[this.#threads.push(new Thread(where)) - 1]!;
    this.id = id;
    this.explorer = explorer;
    this.#terms = terms;
    this.site = explorer.site;
    this.reader = thread();
    this.exporter = thread();
    this.index = new IndexKeeper(thread(), "index");
    const counter = thread();
    this.survey = new Reporter(counter, "survey");
    this.lastRecrawl = new Reporter(counter, "lastRecrawl");
    this.findings = new Reporter(thread(), "findings");
    this.runs = new Runs(thread(), {
      onProgress: (progress) => this.ownWork.observe(progress),
      onEnd: () => {
        if (this.#isClosing) return;
        this.#sample();
        void this.index.update();
      },
    });
  }

  /** Resolves once the run is under way. */
  async start(kind: RunRequest["kind"], seeds: string[], given: RecrawlOptions): Promise<void> {
    const { flags, areStored, sendsLogin } = this.#terms;
    if (sendsLogin && given.click?.length)
      throw new HttpError(
        400,
        "`click` would act with the owner's login. Give it to `dragline crawl`, or use another crawl.",
      );
    const { running } = await this.site.status();
    if (this.runs.isGoing) throw new HttpError(409, "A run is under way. Wait for it, or stop it first.");
    if (running)
      throw new HttpError(409, "Another process is crawling here. Wait for it, or stop it where it was started.");
    this.watch();
    const unstored = areStored ? undefined : Object.keys(flags);
    await this.runs.start({ kind, seeds, options: { ...given, ...flags }, unstored });
  }

  objectionTo(url: string): Promise<string | undefined> {
    return objectionTo(this.explorer.storage, url, this.#terms.flags);
  }

  /** Returns what forbids it, if anything does. */
  askFor(url: string): Promise<string | undefined> {
    return askFor(this.explorer.storage, url, this.#terms.flags);
  }

  async status(): Promise<Status> {
    return { ...(await this.briefStatus()), visits: (await (await this.explorer.listings())?.visits()) ?? 0 };
  }

  /** It needs one connection to the crawl, and not two. */
  async briefStatus(): Promise<Omit<Status, "visits">> {
    // Taken first, so that a run is never said to have ended beside counts from before its end.
    const [starting, latest] = structuredClone([this.runs.starting, this.runs.latest]);
    const status = await this.site.status();
    const own = (status.running && starting) || latest;
    const isOutdated = own?.state === "ended" && Date.parse(status.lastRun?.startedAt ?? "") > this.runs.endedAt;
    const run = isOutdated ? undefined : own;
    const running = status.running || (run !== undefined && run.state !== "ended");
    const store = running ? undefined : (await this.explorer.storage.stored())?.store;
    const outcome = store && (await latestOutcome(store));
    const stopped = store && (await stoppedRound(store));
    return {
      ...{ ...status, id: this.id, name: this.site.name, running, run },
      outcome: outcome && outcomeInApiWords(outcome),
      stoppedRefresh: stopped && { startedAt: new Date(stopped.startedAt).toISOString() },
      indexing: this.index.progress,
      archivePath: this.archivePath,
    };
  }

  /** All of them, with the first few that have answered at the front: a mistyped one should not give the crawl its name. */
  async seeds(): Promise<string[]> {
    const store = (await this.explorer.storage.stored())?.store;
    const seeds = ((await store?.roots()) ?? []).filter(({ source }) => source !== "landing").map(({ url }) => url);
    const first = seeds.slice(0, SEEDS_SORTED);
    const pages = await Promise.all(first.map((url) => store!.page(urlKey(url))));
    return [...new Set([...first.filter((_, at) => (pages[at]?.visit?.status ?? Infinity) < 400), ...seeds])];
  }

  async settings(): Promise<Settings> {
    const { flags, sendsLogin } = this.#terms;
    const store = (await this.explorer.storage.stored())?.store;
    const { parsed } = await parseOptions(flags);
    const stored: Record<string, unknown> = { ...(store ? await storedSettings(store) : ALL_DEFAULTS), ...parsed };
    const seeds = await this.seeds();
    return {
      seeds: seeds.slice(0, SEEDS_SHOWN),
      seedCount: seeds.length,
      options: Object.fromEntries(
        STORED_OPTIONS.flatMap((name) =>
          (stored[name] ?? Infinity) === Infinity ? [] : [[name, stored[name] as OptionValue]],
        ),
      ),
      fixed: STORED_OPTIONS.filter((name) => name in flags || (name === "click" && sendsLogin)),
      sendsLogin,
    };
  }

  /** Samples the crawl's pace for a while, and for as long as a run goes on. */
  watch(): void {
    this.#watchedUntil = Date.now() + WATCH_MS;
    if (this.#sampler || this.#isClosing) return;
    this.#sample();
    this.#sampler = setInterval(() => this.#sample(), SAMPLE_MS).unref();
  }

  async close(): Promise<void> {
    this.#isClosing = true;
    clearInterval(this.#sampler);
    await this.runs.stop();
    await Promise.all(this.#threads.map((thread) => thread.close()));
    await this.#sampling;
    await this.explorer.close();
  }

  #sample(): void {
    if (Date.now() > this.#watchedUntil && !this.runs.isGoing) {
      clearInterval(this.#sampler);
      this.#sampler = undefined;
    }
    this.#sampling ??= this.status()
      .then(({ visits, bytes, queued, running }) => {
        this.rates.take({ at: Date.now(), visits, bytes, queued }, running);
        if (running) this.#watchedUntil = Date.now() + WATCH_MS;
      })
      // Whoever asks for the status hears of the error.
      .catch(() => {})
      .finally(() => {
        this.#sampling = undefined;
      });
  }
}
