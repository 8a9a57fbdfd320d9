import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Prober } from "../../engine/probing/prober.js";
import { WebFetcher } from "../../fetch/fetcher.js";
import { userAgentOf } from "../../fetch/identity.js";
import { InputError } from "../../model/errors.js";
import type { Fetcher } from "../../model/fetcher.js";
import type { Reply } from "../../model/findings.js";
import { DEFAULTS, isSignedIn, type Settings } from "../../model/settings.js";
import type { StoreReader } from "../../model/store.js";
import { runCheck } from "../../reports/check/check.js";
import { productToken } from "../../robots/robots.js";
import { parseOptions } from "../../settings/parse.js";
import { makePlan, type Plan } from "../../settings/plan.js";
import { resolvePlan } from "../../settings/stored.js";
import { flagOf, OPTION_GROUPS } from "../../settings/table.js";
import { Scratch } from "../../store/sqlite/scratch.js";
import { originOf } from "../../url/key.js";
import { mapUrl } from "../../url/url-map.js";
import type { Seeds } from "../crawl.js";
import type { CrawlOptions } from "../crawl-options.js";
import { checkHooks } from "../hooks.js";
import { crawlAt } from "../place.js";
import { storedResponse } from "../stored-body.js";
import { type CheckedCrawl, crawlForCheck, scopeOf, withPassingCrawl } from "./crawl.js";
import { type CheckOptions, folderAmong, ownOptions } from "./options.js";
import { CheckReport } from "./report.js";
import { type Subject, subjectOf } from "./subject.js";

/** The options that have a say in which outside links are probed, or for how long. */
const FOR_PROBES = new Set(["config", "external", "exclude", "blockHosts", "maxTime", "maxRate"]);

function refuseCrawlOptions(options: CrawlOptions): void {
  const groups = [OPTION_GROUPS["What to crawl"], OPTION_GROUPS["What first"], OPTION_GROUPS.Limits];
  const name = groups
    .flatMap(Object.keys)
    .find((each) => !FOR_PROBES.has(each) && options[each as keyof CrawlOptions] !== undefined);
  if (name)
    throw new InputError(`${flagOf(name)} is for a crawl, and without a URL check makes none. Give the site's URL.`);
}

interface Probing {
  probe?(url: string, withGet: boolean): Promise<Reply>;
  close(): Promise<void>;
}

/** Leaves the reason `dns` to a name that does not exist. A name server that fails to answer says nothing of a link. */
async function withSureDns(reply: Reply, url: string, fetcher: Fetcher): Promise<Reply> {
  if (reply.kind !== "failure" || reply.reason !== "dns") return reply;
  const place = await fetcher.locate(originOf(url));
  return place.kind === "failure" && place.reason === "dns" && !place.transient
    ? reply
    : { ...reply, reason: "network" };
}

/** A crawl of a folder has settings of its own, so there only the flags count. */
async function startProbing(
  store: StoreReader,
  { folder }: Subject,
  plan: Plan,
  { fetcher: fetch, signal }: CrawlOptions,
  deadline: number,
): Promise<Probing> {
  const stored = await resolvePlan({ ...plan, anonymous: true }, store);
  const given = Object.entries(plan.changes).filter(([, value]) => value !== null);
  const settings: Settings = folder ? { ...DEFAULTS, ...Object.fromEntries(given) } : stored.settings;
  if (!settings.external) return { close: async () => {} };
  const { credentials } = plan;
  const spool = join(tmpdir(), `dragline-probes-${randomUUID()}`);
  const fetcher = new WebFetcher({ settings, credentials, roots: stored.roots, spool, fetch });
  const agent = productToken(userAgentOf(settings));
  const prober = new Prober({ store, fetcher, settings, agent, signedIn: isSignedIn(credentials), clock: Date.now });
  const stop = (): void => prober.stop();
  const timer = setTimeout(stop, Math.min(Math.max(0, deadline - Date.now()), 2 ** 31 - 1));
  signal?.addEventListener("abort", stop);
  return {
    probe: async (url, withGet) => withSureDns(await prober.probe(url, withGet), url, fetcher),
    close: () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", stop);
      stop();
      return fetcher.close();
    },
  };
}

/** A folder gets a crawl of its own, and leaves the given one as it is. */
export async function check(crawl: CheckedCrawl, targets: Seeds, options: CheckOptions): Promise<CheckReport> {
  if (folderAmong(targets) === undefined) return checkIn(crawl, targets, options);
  return withPassingCrawl((own) => checkIn(own, targets, options));
}

async function checkIn(crawl: CheckedCrawl, targets: Seeds, options: CheckOptions): Promise<CheckReport> {
  const own = ownOptions(options);
  checkHooks(own.crawl);
  const { signal, rule, fetcher, onProgress, onWarning = () => {}, order, ...flags } = own.crawl;
  const subject = subjectOf(targets, own.map);
  const { folder, mappings } = subject;
  const hasList = ((await parseOptions(flags)).parsed.seeds?.length ?? 0) > 0;
  // Standard input can be read only once, so seed files are left to the crawl.
  const plan = await makePlan(
    subject.seeds,
    { ...flags, seeds: [] },
    (message) => subject.seeds.length > 0 || onWarning(message),
  );
  const startedAt = Date.now();
  const crawls = plan.seeds.length > 0 || hasList;
  const named = crawls && !hasList ? plan.seeds.map(({ url }) => url) : undefined;
  let signedOut = false;
  if (crawls) {
    const summary = await crawlForCheck(crawl, subject, named, own.crawl, own.ignores ? own.isIgnored : undefined);
    signal?.throwIfAborted();
    signedOut = summary.ending === "signed-out";
    own.onCrawled?.(summary);
  } else refuseCrawlOptions(own.crawl);

  const { store, archive } = await crawlAt(crawl.place);
  const starts = named ?? (await store.roots()).filter(({ source }) => source !== "landing").map(({ url }) => url);
  const probing = await startProbing(store, subject, plan, own.crawl, startedAt + plan.maxTimeMs);
  const scratch = new Scratch();
  try {
    const { counts, findings, began } = await runCheck(
      {
        ...{ store, starts, signal, html: own.html, isIgnored: own.isIgnored, probe: probing.probe },
        reread: (url, visit) => storedResponse(archive, url, visit),
        scope: await scopeOf(store, subject, named),
        entrances: folder ? 1 : starts.length,
        since: crawls ? startedAt : 0,
        map: (url) => mapUrl(mappings, url),
        nameOf: (url) => folder?.nameOf(url) ?? url,
        explainMissing: folder && ((url) => folder.explainMissing(url)),
        onProgress: own.onCheckProgress,
      },
      scratch,
    );
    const passed = began && !signedOut && counts.errors === 0 && (own.failOn === "error" || counts.warnings === 0);
    const start = folder ? [folder.path] : starts;
    return new CheckReport({ start, ...counts, passed }, findings, own.failOn, () => scratch.close());
  } catch (error) {
    scratch.close();
    throw error;
  } finally {
    await probing.close();
  }
}
