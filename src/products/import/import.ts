import { stat } from "node:fs/promises";
import { setImmediate } from "node:timers/promises";
import { decodedBody } from "../../core/parse/read-body.js";
import { InputError } from "../../model/errors.js";
import { unlessUnreadable } from "../../model/fetcher.js";
import { LIMITS } from "../../model/limits.js";
import type { StoreReader } from "../../model/store.js";
import { BodySpace } from "../../net/bodies.js";
import { originOf, probeKey, sitemapKey, urlKey } from "../../url/key.js";
import { type ArchivedPage, isCutShort, type Replay } from "../repair/replay.js";
import { type Capture, Captures, isRobots, type Omission } from "./captures.js";
import { recordsIn } from "./records.js";

export interface ImportProgress {
  /** `reading` counts the bytes of the files, and `adding` their captures. */
  step: "reading" | "adding";
  done: number;
  total: number;
}

export interface ImportHooks {
  /** Ends the call with the signal's reason. What was added stays, and the next call adds the rest. */
  signal?: AbortSignal;
  onProgress?(progress: ImportProgress): void;
  /** Hears of the first few damaged records. */
  onWarning?(message: string): void;
}

/** What an import added and left out. */
export interface ImportSummary {
  /** The visits that were added. */
  visits: number;
  /** Those of them that only joined a page's history, since the crawl has a newer one. */
  older: number;
  /** Those whose body the other tool had cut short. */
  cut: number;
  /** Captures that the crawl had already. */
  known: number;
  /** Records that did not become visits, by the reason. */
  omitted: Partial<Record<Omission, number>>;
  /** Stretches of the files that held no whole record. */
  damaged: number;
  /** The seeds that were added, one for each host that was not in the scope. */
  seeds: string[];
  /** The crawl's counts afterwards. */
  fetched: number;
  queued: number;
}

const MAX_WARNINGS = 20;
/** SQLite and zlib work without a pause, in which a signal or a cluster's heartbeat would have its turn. */
const STEPS_PER_PAUSE = 64;

/** Reads all files before it adds anything, so that one which is no archive leaves the crawl as it was. */
export class Import {
  readonly captures: Captures;
  #damaged = 0;
  #added = { visits: 0, older: 0, cut: 0, known: 0 };
  #refused: ImportSummary["omitted"] = {};
  #steps = 0;
  readonly #space: BodySpace;
  readonly #hooks: ImportHooks;

  /** `spool` is a folder for large bodies. */
  constructor(spool: string, hooks: ImportHooks) {
    this.#space = new BodySpace(spool);
    this.#hooks = hooks;
    this.captures = new Captures(this.#space);
  }

  get summary(): Omit<ImportSummary, "seeds" | "fetched" | "queued"> {
    const omitted = { ...this.captures.omitted };
    for (const [why, count] of Object.entries(this.#refused) as [Omission, number][])
      omitted[why] = (omitted[why] ?? 0) + count;
    return { ...this.#added, omitted, damaged: this.#damaged };
  }

  async read(files: readonly string[], crawl: { store: StoreReader; archive: string } | undefined): Promise<void> {
    const { onProgress, onWarning } = this.#hooks;
    let [done, total] = [0, 0];
    for (const file of files) total += (await stat(file)).size;
    const onBytes = (count: number): void => {
      done = Math.min(total, done + count);
      onProgress?.({ step: "reading", done, total });
    };
    for (const path of files) {
      const warnings: string[] = [];
      const onDamage = ({ file, after, cause }: { file: string; after: number; cause: string }): void => {
        const where = after > 0 ? `after its record ${after}` : "at its start";
        if (++this.#damaged <= MAX_WARNINGS) warnings.push(`${file} is damaged ${where}: ${cause}.`);
      };
      let isArchive = false;
      for await (const record of recordsIn(path, { space: this.#space, onBytes, onDamage })) {
        isArchive = true;
        await this.#step();
        await this.captures.add(record);
      }
      if (!isArchive)
        throw new InputError(`${path} holds no WARC record, and nothing was imported. Give WARC or WACZ files only.`);
      for (const warning of warnings) onWarning?.(warning);
    }
    await this.captures.resolve(crawl, () => this.#step());
  }

  /** Whether any page's capture is not in the crawl yet. If none is, they are all counted as known. */
  async hasNews(store: StoreReader | undefined): Promise<boolean> {
    for (const capture of this.captures) {
      await this.#step();
      if (isRobots(capture)) continue;
      if (!store || !(await this.#isKnown(store, capture))) return true;
    }
    return false;
  }

  /** It may be called again, after a cluster's outage. */
  async addTo(replay: Replay, store: StoreReader): Promise<void> {
    const added = { visits: 0, older: 0, cut: 0, known: 0 };
    [this.#added, this.#refused] = [added, {}];
    const total = this.captures.count;
    let done = 0;
    for (const capture of this.captures) {
      if (this.#hooks.signal?.aborted) return;
      await this.#step(false);
      this.#hooks.onProgress?.({ step: "adding", done: done++, total });
      if (isRobots(capture)) await takeRobots(replay, await this.captures.pageOf(capture));
      else if (!(await this.#isKnown(store, capture))) {
        const page = await this.captures.pageOf(capture);
        const fate = await replay.take(page);
        if (fate === "unreadable" || fate === "cut") this.#refused[fate] = (this.#refused[fate] ?? 0) + 1;
        else if (fate !== "auxiliary") {
          added.visits++;
          if (fate === "older") added.older++;
          if (isCutShort(page.response)) added.cut++;
        }
      }
    }
    await replay.applyRobots();
  }

  /** Counts it if so. A fetch is known by its URL, its time and its body, since a record's id is not stored. */
  async #isKnown(store: StoreReader, { url, at, digest }: Capture): Promise<boolean> {
    for (const { key, auxiliary } of await store.find([urlKey(url), sitemapKey(url), probeKey(url)])) {
      if (!(await store.history(key)).some((visit) => visit.fetchedAt === at && visit.digest === digest)) continue;
      if (!auxiliary) this.#added.known++;
      return true;
    }
    return false;
  }

  async #step(mayThrow = true): Promise<void> {
    if (++this.#steps % STEPS_PER_PAUSE === 0) await setImmediate();
    if (mayThrow) this.#hooks.signal?.throwIfAborted();
  }
}

async function takeRobots(replay: Replay, { response }: ArchivedPage): Promise<void> {
  const { status, url } = response;
  if (status >= 300 && status < 400) return;
  const body = status < 300 ? await decodedBody(response, LIMITS.robotsBytes + 1).catch(unlessUnreadable) : "";
  if (body !== undefined) await replay.takeRobots(originOf(url), body.toString("latin1"), response.startedAt, response);
}
