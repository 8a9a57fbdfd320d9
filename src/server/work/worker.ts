// The far side of a `Thread`: what the server has its threads do. Requests, notes and results are all copied.

import { parentPort, workerData } from "node:worker_threads";
import type { DownloadFile, DownloadKind, DownloadOptions } from "../../api/explore/download.js";
import { Explorer } from "../../api/explore/explorer.js";
import { hooksForWanted } from "../../api/explore/wanted-page.js";
import { outcomeOf } from "../../api/run/outcome.js";
import { recrawl } from "../../api/run/recrawl.js";
import { joinLimits } from "../../api/shared-limits.js";
import type { IndexProgress, Progress, RecrawlOptions } from "../../index.js";
import { messageWithoutCommand } from "../../model/errors.js";
import type { Findings, LastRecrawl, OwnRun } from "../api/schemas.js";
import type * as Firecrawl from "../firecrawl/work.js";
import { inApiWords } from "../wording.js";
import { survey } from "./survey.js";
import type { CallMessage, FromThread, Job, Piece, Question, ThreadData, ToThread } from "./thread.js";

export type Operations = typeof OPERATIONS;
/** "page": a crawl for the pages that have been asked for. */
export type RunRequest = {
  kind: OwnRun["kind"] | "page";
  seeds: string[];
  options: RecrawlOptions;
  unstored?: string[];
};
type RunNote = { progress: Progress } | { warning: string };

const MAX_PROBLEMS = 1000;

const { where, limits } = workerData as ThreadData;
joinLimits(limits);
const explorer = await Explorer.at(where);

/** An operation of Firecrawl's API. Their code is loaded with the first. */
function firecrawl<Name extends keyof typeof Firecrawl>(name: Name): (typeof Firecrawl)[Name] {
  const perform = async (...given: unknown[]): Promise<unknown> =>
    Reflect.apply((await import("../firecrawl/work.js"))[name], undefined, given);
  return perform as (typeof Firecrawl)[Name];
}

const OPERATIONS = {
  firecrawlScrape: firecrawl("scrape"),
  firecrawlMap: firecrawl("map"),
  firecrawlCheck: firecrawl("check"),
  firecrawlJob: firecrawl("run"),

  async ask(_: Job, [question, ...parameters]: [Question, ...unknown[]]): Promise<unknown> {
    return Reflect.apply(explorer[question], explorer, parameters);
  },

  async run({ signal, tell }: Job<RunNote>, { kind, seeds, options: given, unstored }: RunRequest) {
    const options = {
      ...given,
      signal,
      onProgress: (progress: Progress) => void tell({ progress }),
      onWarning: (warning: string) => void tell({ warning }),
    };
    const { storage } = explorer;
    if (kind === "recrawl") return outcomeOf(await recrawl(storage, options, { unstored }));
    const hooks = kind === "page" ? await hooksForWanted(storage) : {};
    return outcomeOf(await storage.run(seeds, options, { ...hooks, unstored }));
  },

  async index({ signal, tell }: Job<IndexProgress>) {
    await explorer.index({ signal, onProgress: (progress) => void tell(progress) });
  },

  /** `base` and a URL make the address of its copy, and a link also names its `frame`. Without an archived body there are no pieces. */
  async replay(
    { signal, tell }: Job<Piece<{ url: string; mediaType: string; charset?: string }>>,
    {
      url,
      at,
      base,
      frame,
      screenshot,
    }: { url: string; at?: number; base: string; frame?: string; screenshot: boolean },
  ) {
    const crawl = await explorer.storage.stored();
    const { replay, replayScreenshot } = await import("../../api/explore/replay.js");
    const addressOf = (target: string, isLink: boolean): string =>
      base + encodeURIComponent(target) + (isLink && frame ? `&frame=${frame}` : "");
    const replayed =
      crawl && (await (screenshot ? replayScreenshot(crawl, url, at) : replay(crawl, url, at, addressOf)));
    if (!replayed) return;
    const { body, ...about } = replayed;
    await tell({ about, bytes: new Uint8Array() });
    for await (const bytes of body) {
      signal.throwIfAborted();
      await tell({ about, bytes });
    }
  },

  async download(
    { signal, tell }: Job<Piece<DownloadFile>>,
    { kind, options }: { kind: DownloadKind; options: DownloadOptions },
  ) {
    const { download } = await import("../../api/explore/download.js");
    await download(explorer.site, kind, { ...options, signal }, async (about, bytes) => {
      signal.throwIfAborted();
      await tell({ about, bytes });
    });
  },

  async survey({ signal }: Job<number>) {
    return survey(explorer, signal);
  },

  async lastRecrawl(_: Job<number>): Promise<LastRecrawl | undefined> {
    const recrawl = await explorer.site.lastRecrawl();
    return (
      recrawl && { ...recrawl, causes: recrawl.causes.map((cause) => ({ ...cause, rule: inApiWords(cause.rule) })) }
    );
  },

  /** Tells how many pages it has read. */
  async findings({ signal, tell }: Job<number>): Promise<Findings> {
    let told = 0;
    const onCheckProgress = ({ done }: { done: number }): void => {
      if (Date.now() - told < 200) return;
      told = Date.now();
      void tell(done);
    };
    const asked = await explorer.lastAsked();
    const report = await explorer.site.check([], { external: false, signal, onCheckProgress });
    try {
      const problems: Findings["problems"] = [];
      for (const problem of report.problems()) {
        if (problems.length === MAX_PROBLEMS) return { summary: report.summary, asked, problems, truncated: true };
        problems.push({ ...problem, message: inApiWords(problem.message) });
      }
      return { summary: report.summary, asked, problems, truncated: false };
    } finally {
      report.close();
    }
  },
};

async function perform({ name, request, port }: CallMessage): Promise<void> {
  const aborter = new AbortController();
  const { signal } = aborter;
  const unheard: (() => void)[] = [];
  const post = (message: FromThread): void => port.postMessage(message);
  const tell = (note: unknown): Promise<void> => {
    post({ note });
    return new Promise((heard) => (signal.aborted ? heard() : unheard.push(heard)));
  };
  port.on("message", (message: ToThread) => {
    if (message === "abort") aborter.abort();
    // Whoever has given a call up may never take its last notes.
    for (const heard of unheard.splice(0, signal.aborted ? Infinity : 1)) heard();
  });
  try {
    post({ result: await Reflect.apply(OPERATIONS[name], undefined, [{ signal, tell }, request]) });
  } catch (cause) {
    const error = (await explorer.explain(cause)) as Error | undefined;
    post({ error: { name: error?.name, message: messageWithoutCommand(error), stack: error?.stack } });
  }
}

// In a worker `exit` ends only the thread.
parentPort!.on("message", (message: CallMessage | "close") =>
  message === "close" ? explorer.close().finally(() => process.exit()) : perform(message),
);
