import { randomBytes } from "node:crypto";
import type { Explorer } from "../../api/explore/explorer.js";
import { storedSettings } from "../../api/settings/stored.js";
import { ALL_DEFAULTS } from "../../api/settings/table.js";
import type { CrawlOptions, Site } from "../../index.js";
import { urlKey } from "../../url/key.js";
import { type Sample, type Settings, SHOWN_SETTINGS, type Status } from "../api/schemas.js";
import { CrawlMetrics } from "../metrics.js";
import { IndexKeeper, Reporter } from "./background.js";
import { Runs } from "./runs.js";
import { Thread } from "./thread.js";

const SAMPLE_MS = 1000;
const SEEDS_SHOWN = 20;
const MAX_SAMPLES = 240;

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

/** All that the routes work with. The main thread itself reads only the crawl's counts. */
export class Backend {
  readonly site: Site;
  /** For questions that are answered at once. */
  readonly reader: Thread;
  readonly exporter: Thread;
  readonly runs: Runs;
  readonly index: IndexKeeper;
  readonly survey: Reporter<"survey">;
  readonly findings: Reporter<"findings">;
  readonly metrics: CrawlMetrics;
  readonly rates = new Rates();
  /** Whoever knows this path may read the archive, and nothing else. A frame or an image cannot send a token. */
  readonly archivePath = `/archive/${randomBytes(18).toString("base64url")}`;
  readonly explorer: Explorer;
  readonly #flags: CrawlOptions;
  readonly #sendsLogin: boolean;
  readonly #threads: Thread[] = [];
  readonly #sampler: NodeJS.Timeout;
  #sampling: Promise<void> | undefined;
  #isClosing = false;

  constructor(explorer: Explorer, where: string, flags: CrawlOptions, sendsLogin: boolean) {
    const thread = (): Thread => this.#threads[this.#threads.push(new Thread(where)) - 1]!;
    this.explorer = explorer;
    this.#flags = flags;
    this.#sendsLogin = sendsLogin;
    this.site = explorer.site;
    this.metrics = new CrawlMetrics(() => this.site.status());
    this.reader = thread();
    this.exporter = thread();
    this.index = new IndexKeeper(thread(), "index");
    this.survey = new Reporter(thread(), "survey");
    this.findings = new Reporter(thread(), "findings");
    this.runs = new Runs(thread(), flags, {
      onProgress: (progress) => this.metrics.observe(progress),
      onEnd: () => {
        if (this.#isClosing) return;
        this.#sample();
        void this.index.update();
      },
    });
    this.#sample();
    this.#sampler = setInterval(() => this.#sample(), SAMPLE_MS).unref();
  }

  async status(): Promise<Status> {
    // Taken first, so that a run is never said to have ended beside counts from before its end.
    const [starting, latest] = structuredClone([this.runs.starting, this.runs.latest]);
    const status = await this.site.status();
    const own = (status.running && starting) || latest;
    const isOutdated = own?.state === "ended" && Date.parse(status.lastRun?.startedAt ?? "") > this.runs.endedAt;
    const run = isOutdated ? undefined : own;
    const visits = (await (await this.explorer.listings())?.visits()) ?? 0;
    const running = status.running || (run !== undefined && run.state !== "ended");
    const { name } = this.site;
    return { ...status, running, name, visits, run, indexing: this.index.progress, archivePath: this.archivePath };
  }

  async settings(): Promise<Settings> {
    const store = (await this.explorer.storage.stored())?.store;
    const stored = { ...(store ? await storedSettings(store) : ALL_DEFAULTS), ...this.#flags };
    const seeds = ((await store?.roots()) ?? []).filter(({ source }) => source !== "landing").map(({ url }) => url);
    const first = seeds.slice(0, SEEDS_SHOWN);
    // A mistyped address stays a seed, but should not give the crawl its name.
    const pages = await Promise.all(first.map((url) => store!.page(urlKey(url))));
    const answering = first.filter((_, at) => (pages[at]?.visit?.status ?? Infinity) < 400);
    const shown = SHOWN_SETTINGS.map((name) => [name, stored[name] === Infinity ? undefined : stored[name]]);
    const fixed = SHOWN_SETTINGS.filter((name) => name in this.#flags);
    return {
      seeds: [...new Set([...answering, ...first])],
      seedCount: seeds.length,
      options: Object.fromEntries(shown),
      fixed,
      sendsLogin: this.#sendsLogin,
    };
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
    this.#sampling ??= this.status()
      .then(({ visits, bytes, queued, running }) => this.rates.take({ at: Date.now(), visits, bytes, queued }, running))
      // Whoever asks for the status hears of the error.
      .catch(() => {})
      .finally(() => {
        this.#sampling = undefined;
      });
  }
}
