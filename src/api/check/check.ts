import { InputError } from "../../model/errors.js";
import { flagOf } from "../../model/option-values.js";
import type { OptionSpec } from "../../model/options.js";
import { isSignedIn } from "../../model/settings.js";
import { runCheck } from "../../products/check/check.js";
import { Scratch } from "../../store/sqlite/scratch.js";
import { mapUrl } from "../../url/url-map.js";
import type { Seeds } from "../crawl.js";
import type { CrawlOptions } from "../crawl-options.js";
import { checkHooks } from "../crawl-options.js";
import { parseOptions } from "../settings/parse.js";
import { makePlan } from "../settings/plan.js";
import type { OptionName } from "../settings/table.js";
import { OPTIONS } from "../settings/table.js";
import { crawlAt } from "../storage.js";
import { storedResponse } from "../stored-body.js";
import { type CheckedCrawl, crawlForCheck, withTemporaryCrawl } from "./crawl.js";
import { type CheckOptions, folderAmong, ownOptions } from "./options.js";
import { startProbing } from "./probing.js";
import { CheckReport } from "./report.js";
import { refuseOverridden, scopeOf, subjectOf } from "./subject.js";

/** The options that have a say in which outside links are probed, or for how long. */
const FOR_PROBES = new Set(["config", "external", "exclude", "blockHosts", "maxTime", "maxRate"]);

function refuseCrawlOptions(options: CrawlOptions): void {
  const groups: OptionSpec["group"][] = ["What to crawl", "What first", "Limits"];
  const name = (Object.keys(OPTIONS) as OptionName[]).find(
    (each) => groups.includes(OPTIONS[each].group) && !FOR_PROBES.has(each) && options[each] !== undefined,
  );
  if (name)
    throw new InputError(`${flagOf(name)} is for a crawl, and without a URL check makes none. Give the site's URL.`);
}

/** A folder gets a crawl of its own, and leaves the given one as it is. */
export async function check(
  crawl: CheckedCrawl,
  targets: Seeds,
  options: CheckOptions,
  dir: string | undefined,
): Promise<CheckReport> {
  if (folderAmong(targets) === undefined) return checkIn(crawl, targets, options, dir);
  return withTemporaryCrawl((own) => checkIn(own, targets, options, dir));
}

async function checkIn(
  crawl: CheckedCrawl,
  targets: Seeds,
  options: CheckOptions,
  dir: string | undefined,
): Promise<CheckReport> {
  const own = ownOptions(options);
  checkHooks(own.crawl);
  const { signal, rule, fetcher, onProgress, onWarning = () => {}, order, ...flags } = own.crawl;
  const subject = subjectOf(targets, own.map);
  const { folder, mappings } = subject;
  const given = await parseOptions(flags);
  if (folder) refuseOverridden(given);
  const hasList = (given.parsed.seeds?.length ?? 0) > 0;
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
    const passed =
      began &&
      !signedOut &&
      counts.errors + counts.unreached === 0 &&
      (own.failOn === "error" || counts.warnings === 0);
    const start = folder ? [folder.path] : starts;
    const summary = { start, ...counts, signedIn: isSignedIn(plan.credentials), passed };
    return new CheckReport({ summary, failOn: own.failOn, findings }, dir, () => scratch.close());
  } catch (error) {
    scratch.close();
    throw error;
  } finally {
    await probing.close();
  }
}
