import { setTimeout as sleep } from "node:timers/promises";
import type { Recorded } from "../../core/recorder.js";
import { patiently } from "../../features/cluster/patience.js";
import {
  beginRound,
  choiceOf,
  countOlder,
  endRound,
  MIN_PAUSE_MS,
  newRound,
  Pace,
} from "../../features/recrawl/rounds.js";
import { SeedHosts } from "../../features/recrawl/seed-hosts.js";
import type { ChangeKind } from "../../model/changes.js";
import { InputError, OutageError } from "../../model/errors.js";
import { isList } from "../../model/links.js";
import type { Accepted, ValuesOf } from "../../model/options.js";
import { takeOptions } from "../../model/options.js";
import type { LastRound, SkipReason } from "../../model/records.js";
import { LAST_ROUND } from "../../model/records.js";
import type { Store, StoreReader } from "../../model/store.js";
import { hostOf } from "../../url/key.js";
import { lastRecrawl, reporterOf } from "../read/changes.js";
import { RECRAWL_OPTIONS } from "../settings/command-options.js";
import type { CrawlOptions } from "../settings/crawl-options.js";
import { parseOptions, refuseStandardInput } from "../settings/parse.js";
import type { RunHooks } from "../storage.js";
import { crawlAt, type Storage } from "../storage.js";
import type { Summary } from "./summary.js";
import { postChanges, startCursor } from "./webhook.js";

export { stoppedRound } from "../../features/recrawl/rounds.js";

/** Without `due`, `watch` or `budget`, a recrawl checks every page. None of these is stored with the crawl. */
export interface RecrawlOptions extends CrawlOptions, Accepted<typeof RECRAWL_OPTIONS> {
  /** Hears of each round of a `watch`. */
  onRound?: (summary: RecrawlSummary) => void;
}

/** How a recrawl went, and what it found. */
export interface RecrawlSummary extends Summary {
  changes: Record<ChangeKind, number>;
  /** Those that `changes` shows only with `all`. */
  otherChanges: number;
  /** Stored pages that were not asked for. */
  unchecked: number;
  /** Those of them that a rule kept from being asked for, such as imported pages at a private address. */
  barred: Partial<Record<SkipReason, number>>;
  /** Pages that failed, or answered with an error, and keep their stored version. */
  unrenewed: number;
  /** Seeds' hosts that were tried, and gave no response but server errors. */
  unreachable: string[];
}

export async function recrawl(
  storage: Storage,
  options: RecrawlOptions & { signal: AbortSignal },
  hooks: RunHooks,
): Promise<RecrawlSummary> {
  const [own, { onRound, ...rest }] = takeOptions(RECRAWL_OPTIONS, options);
  if (own.all && (own.budget || own.due))
    throw new InputError(`--all and --${own.due ? "due" : "budget"} contradict each other. Give one of them.`);
  if (own.resume && (own.all || own.due || own.budget || own.watch))
    throw new InputError(
      "--resume goes on with the pages that were chosen. Leave --all, --due, --budget and --watch out.",
    );
  if (own.webhookAll && !own.webhook)
    throw new InputError("--webhook-all says what --webhook posts. Add --webhook URL, or leave it out.");
  if (own.every && !own.watch)
    throw new InputError("--every says how often --watch looks. Add --watch, or leave it out.");
  if (rest.detach && (own.watch || own.webhook || own.failOnUnreachable))
    throw new InputError("--watch, --webhook and --fail-on-unreachable wait for a round's end. Leave --detach out.");
  const { signal } = rest;
  if (!own.watch) return round(storage, own, rest, hooks);

  refuseStandardInput(rest, "--watch");
  const { parsed } = await parseOptions({ config: rest.config, maxTime: rest.maxTime });
  const deadline = Date.now() + 1000 * (parsed.maxTime ?? Infinity);
  const nextRound = (): Promise<RecrawlSummary> =>
    round(storage, own, { ...rest, maxTime: Math.max(1, deadline - Date.now()) / 1000 }, hooks);
  let warnedOf: string | undefined;
  const onOutage = (error: OutageError): void => {
    if (Date.now() >= deadline) throw error;
    if (error.message !== warnedOf) rest.onWarning?.(`${error.message} The watch will go on when it can.`);
    warnedOf = error.message;
  };

  const pace = new Pace(own.every && 1000 * own.every);
  for (let summary = await nextRound(); ; ) {
    if (summary.ending === "interrupted" || summary.ending === "signed-out") return summary;
    onRound?.(summary);
    if (own.failOnUnreachable && summary.unreachable.length > 0) return summary;
    const found = Object.values(summary.changes).some((count) => count > 0);
    await pause(storage, Math.min(Date.now() + pace.pauseAfter(summary.elapsedMs, found), deadline), signal);
    if (signal.aborted || Date.now() >= deadline)
      return { ...summary, ending: signal.aborted ? "interrupted" : "max-time" };
    // These held for the first round, and standard input cannot be read twice.
    rest.seeds = rest.retryFailed = own.acceptOutage = warnedOf = undefined;
    summary = await patiently(nextRound, onOutage, signal);
  }
}

/** The latest round, if it was stopped or has left pages unchecked. */
async function roundToResume(store: StoreReader): Promise<LastRound> {
  const round = await store.value<LastRound>(LAST_ROUND);
  if (round && (!round.isFinished || (await lastRecrawl(store))!.unchecked > 0)) return round;
  throw new InputError("No recrawl has been stopped, or has left a page unchecked. Leave --resume out to start one.");
}

/** A publisher's notice ends it early. */
async function pause(storage: Storage, until: number, signal: AbortSignal): Promise<void> {
  const { store } = await crawlAt(storage);
  const hasMessages = (): Promise<boolean> =>
    store.hasMessages().catch((error) => (error instanceof OutageError ? false : Promise.reject(error)));
  do await sleep(Math.max(0, Math.min(until - Date.now(), MIN_PAUSE_MS)), undefined, { signal }).catch(() => {});
  while (Date.now() < until && !signal.aborted && !(await hasMessages()));
}

async function round(
  storage: Storage,
  own: ValuesOf<typeof RECRAWL_OPTIONS>,
  options: CrawlOptions & { signal: AbortSignal },
  hooks: RunHooks,
): Promise<RecrawlSummary> {
  const { home, archive, store: reader } = await crawlAt(storage);
  const resumed = own.resume ? await roundToResume(reader) : undefined;
  const startedAt = Date.now();
  const open = resumed ?? newRound(own, startedAt);
  const changes = { added: 0, changed: 0, removed: 0, moved: 0 };
  const seedHosts = new SeedHosts();
  let visits = 0;
  const setAside = new Set<number>();
  const counts = { otherChanges: 0, unchecked: 0, unrenewed: 0, barred: {} };
  let isUndelivered = false;
  const onRecorded = (recorded: Recorded): void => {
    const { visit, record } = recorded;
    if (!isList(record)) visits++;
    if (visit.aside && record.state === "fetched" && !record.auxiliary) setAside.add(record.fingerprint);
    else setAside.delete(record.fingerprint);
    seedHosts.noteTry(hostOf(record.origin), (visit.status ?? 500) < 500);
    hooks.onRecorded?.(recorded);
  };
  const before = async (store: Store): Promise<void> => {
    await seedHosts.load(store);
    await beginRound(store, open, own);
    if (own.webhook) await startCursor(store);
  };
  const after: RunHooks["after"] = async (store, given, report) => {
    const run = (await store.lastRun())!;
    counts.unrenewed = report?.unrenewed ?? setAside.size;
    await endRound(store, open, {
      ending: run.ending,
      visits: report?.visits ?? visits,
      isDetached: Boolean(options.detach),
    });
    // A round that is only recorded has checked nothing, which it takes no pass over the crawl to know.
    const { older, barred } = options.detach
      ? { older: (await store.tally()).states.fetched, barred: {} }
      : await countOlder(store, resumed?.startedAt ?? run.startedAt);
    Object.assign(counts, { barred, unchecked: Math.max(0, older - counts.unrenewed) });
    for (const [host, answered] of report?.answered ?? []) seedHosts.add(host, answered);
    const [usual, every] = [await reporterOf({ store, archive }, false), await reporterOf({ store, archive }, true)];
    for await (const batch of store.changes({ run: run.id })) {
      for (const stored of batch) {
        if (await usual(stored)) changes[stored.kind]++;
        else if (await every(stored)) counts.otherChanges++;
      }
    }
    if (own.failOnUnreachable && run.ending !== "complete") await seedHosts.noteSilent(store, startedAt);
    if (!own.webhook) return;
    const failure = await postChanges(store, own.webhookAll ? every : usual, own.webhook, given, options.signal);
    isUndelivered = Boolean(failure);
    if (failure)
      options.onWarning?.(
        `Not all changes reached the webhook (${failure}). The next recrawl with --webhook posts the rest.`,
      );
  };

  const plan = {
    ...choiceOf(open, resumed !== undefined),
    visitEachHost: own.failOnUnreachable ?? false,
    ranks: (fingerprints: number[]) => home.ranksIfAny(fingerprints),
  };
  const flags = { ...options, retryFailed: options.retryFailed ?? own.all };
  const amend = (summary: Summary): void => {
    for (const { host } of summary.parked) seedHosts.noteTry(host, false);
    const { unreachable } = seedHosts;
    const faults = new Set(summary.faults);
    if (own.failOnUnreachable && unreachable.length > 0) faults.add("unreachable");
    if (isUndelivered) faults.add("webhook");
    Object.assign(summary, { changes, ...counts, unreachable, faults: [...faults] });
  };
  return (await storage.run([], flags, { ...hooks, onRecorded, round: plan, before, after, amend })) as RecrawlSummary;
}
