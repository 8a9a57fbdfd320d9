import { setTimeout as sleep } from "node:timers/promises";
import type { Recorded } from "../../core/recorder.js";
import { patiently } from "../../features/cluster/patience.js";
import { ACCEPTED_IN_RUN } from "../../features/recrawl/index.js";
import type { ChangeKind } from "../../model/changes.js";
import { InputError, OutageError } from "../../model/errors.js";
import { isList } from "../../model/links.js";
import type { Accepted, ValuesOf } from "../../model/options.js";
import { takeOptions } from "../../model/options.js";
import type { Ending, LastRound, SkipReason } from "../../model/records.js";
import { LAST_ROUND, SKIP_REASONS } from "../../model/records.js";
import type { Store, StoreReader } from "../../model/store.js";
import { hostOf, originOf, urlKey } from "../../url/key.js";
import { lastRecrawl, reporterOf } from "../read/changes.js";
import { RECRAWL_OPTIONS } from "../settings/command-options.js";
import type { CrawlOptions } from "../settings/crawl-options.js";
import { parseOptions, refuseStandardInput } from "../settings/parse.js";
import type { RunHooks } from "../storage.js";
import { crawlAt, type Storage } from "../storage.js";
import type { Summary } from "./summary.js";
import { postChanges, startCursor } from "./webhook.js";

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

/** A round that has ended in any other way has pages left. */
const FINISHED: readonly (Ending | undefined)[] = ["complete", "budget", "max-pages"];
/** Between these, a watch's pause halves after a round with changes, and grows by half after one without. */
const MIN_PAUSE_MS = 1000;
const MAX_PAUSE_MS = 6 * 3600_000;
const HUNG_AFTER_MS = 3000;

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

  for (let pauseMs = MIN_PAUSE_MS, summary = await nextRound(); ; ) {
    if (summary.ending === "interrupted" || summary.ending === "signed-out") return summary;
    onRound?.(summary);
    if (own.failOnUnreachable && summary.unreachable.length > 0) return summary;
    // Rounds come quicker while they find changes and slower while they do not, whatever the site's pace.
    const found = Object.values(summary.changes).some((count) => count > 0);
    const waitMs = own.every ? 1000 * own.every - summary.elapsedMs : Math.max(pauseMs, summary.elapsedMs);
    pauseMs = Math.min(Math.max(found ? pauseMs / 2 : 1.5 * pauseMs, MIN_PAUSE_MS), MAX_PAUSE_MS);
    await pause(storage, Math.min(Date.now() + waitMs, deadline), signal);
    if (signal.aborted || Date.now() >= deadline)
      return { ...summary, ending: signal.aborted ? "interrupted" : "max-time" };
    // These held for the first round, and standard input cannot be read twice.
    rest.seeds = rest.retryFailed = own.acceptOutage = warnedOf = undefined;
    summary = await patiently(nextRound, onOutage, signal);
  }
}

/** The recrawl that was stopped or cut off, if none has been finished since. */
export async function stoppedRound(store: StoreReader): Promise<LastRound | undefined> {
  const round = await store.value<LastRound>(LAST_ROUND);
  return round?.isFinished ? undefined : round;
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
  const all = own.all ?? (!own.due && !own.budget && (!own.watch || own.acceptOutage === true));
  const open: LastRound = resumed ?? { startedAt, all, budget: own.budget };
  const changes = { added: 0, changed: 0, removed: 0, moved: 0 };
  /** For each seed's host that was tried, whether it has answered. */
  const reached = new Map<string, boolean | undefined>();
  let visits = 0;
  const setAside = new Set<number>();
  const counts = { otherChanges: 0, unchecked: 0, unrenewed: 0, barred: {} };
  let isUndelivered = false;
  const onRecorded = (recorded: Recorded): void => {
    const { visit, record } = recorded;
    if (!isList(record)) visits++;
    if (visit.aside && record.state === "fetched" && !record.auxiliary) setAside.add(record.fingerprint);
    else setAside.delete(record.fingerprint);
    const host = hostOf(record.origin);
    if (reached.has(host) && !reached.get(host)) reached.set(host, (visit.status ?? 500) < 500);
    hooks.onRecorded?.(recorded);
  };
  const before = async (store: Store): Promise<void> => {
    for (const { url } of await store.roots()) reached.set(hostOf(originOf(url)), undefined);
    await store.commit({ run: 0, values: { [LAST_ROUND]: open } });
    if (own.webhook) await startCursor(store);
    if (own.acceptOutage)
      await store.commit({ run: 0, values: { [ACCEPTED_IN_RUN]: ((await store.lastRun())?.id ?? 0) + 1 } });
  };
  const after: RunHooks["after"] = async (store, given, report) => {
    const run = (await store.lastRun())!;
    counts.unrenewed = report?.unrenewed ?? setAside.size;
    const budget = open.budget && Math.max(0, open.budget - (report?.visits ?? visits));
    const isOpen = !options.detach && !FINISHED.includes(run.ending) && budget !== 0;
    const left = isOpen ? { ...open, budget } : { ...open, budget: undefined, isFinished: true };
    await store.commit({ run: 0, values: { [LAST_ROUND]: left } });
    // A round that is only recorded has checked nothing, which it takes no pass over the crawl to know.
    const { older, barred } = options.detach
      ? { older: (await store.tally()).states.fetched, barred: {} }
      : await countOlder(store, resumed?.startedAt ?? run.startedAt);
    Object.assign(counts, { barred, unchecked: Math.max(0, older - counts.unrenewed) });
    for (const [host, answered] of report?.answered ?? []) reached.set(host, reached.get(host) || answered);
    const [usual, every] = [await reporterOf({ store, archive }, false), await reporterOf({ store, archive }, true)];
    for await (const batch of store.changes({ run: run.id })) {
      for (const stored of batch) {
        if (await usual(stored)) changes[stored.kind]++;
        else if (await every(stored)) counts.otherChanges++;
      }
    }
    if (own.failOnUnreachable && run.ending !== "complete")
      for (const host of await silentHosts(store, reached, startedAt)) reached.set(host, false);
    if (!own.webhook) return;
    const failure = await postChanges(store, own.webhookAll ? every : usual, own.webhook, given, options.signal);
    isUndelivered = Boolean(failure);
    if (failure)
      options.onWarning?.(
        `Not all changes reached the webhook (${failure}). The next recrawl with --webhook posts the rest.`,
      );
  };

  const plan = {
    all: open.all,
    budget: open.budget ?? Infinity,
    since: resumed?.startedAt,
    onlyRetries: resumed?.isFinished,
    visitEachHost: own.failOnUnreachable ?? false,
    ranks: (fingerprints: number[]) => home.ranksIfAny(fingerprints),
  };
  const flags = { ...options, retryFailed: options.retryFailed ?? own.all };
  const amend = (summary: Summary): void => {
    for (const { host } of summary.parked) if (reached.has(host) && !reached.get(host)) reached.set(host, false);
    const unreachable = [...reached].flatMap(([host, answered]) => (answered === false ? host : []));
    const faults = new Set(summary.faults);
    if (own.failOnUnreachable && unreachable.length > 0) faults.add("unreachable");
    if (isUndelivered) faults.add("webhook");
    Object.assign(summary, { changes, ...counts, unreachable, faults: [...faults] });
  };
  return (await storage.run([], flags, { ...hooks, onRecorded, round: plan, before, after, amend })) as RecrawlSummary;
}

/** The pages whose stored version has not been confirmed since this time. */
async function countOlder(store: Store, time: number): Promise<{ older: number } & Pick<RecrawlSummary, "barred">> {
  let older = 0;
  const barred: RecrawlSummary["barred"] = {};
  for await (const pages of store.pages({ state: "fetched", visitedBefore: time })) {
    for (const { record } of pages) {
      if (record.auxiliary) continue;
      older++;
      const reason = SKIP_REASONS.find((each) => each === record.lastTry?.reason);
      if (reason) barred[reason] = (barred[reason] ?? 0) + 1;
    }
  }
  return { older, barred };
}

/** The hosts that were still being tried again, or waited for, when the round was cut short. */
async function silentHosts(
  store: Store,
  reached: ReadonlyMap<string, boolean | undefined>,
  startedAt: number,
): Promise<string[]> {
  const seeds = await store.find((await store.roots()).map(({ url }) => urlKey(url)));
  const retried = new Set(seeds.filter(({ attempts }) => attempts > 0).map(({ origin }) => hostOf(origin)));
  const hosts = await store.hosts([...reached].flatMap(([host, answered]) => (answered === undefined ? host : [])));
  const hasHung = (askedAt: number): boolean => askedAt >= startedAt && Date.now() - askedAt > HUNG_AFTER_MS;
  return hosts
    .filter(
      ({ name, restUntil, lastRequestAt }) => retried.has(name) || restUntil > startedAt || hasHung(lastRequestAt),
    )
    .map(({ name }) => name);
}
