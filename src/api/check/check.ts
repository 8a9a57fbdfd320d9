import { InputError } from "../../model/errors.js";
import { flagOf } from "../../model/option-values.js";
import type { Accepted, OptionSpec } from "../../model/options.js";
import { takeOptions } from "../../model/options.js";
import { isSignedIn } from "../../model/settings.js";
import { runCheck } from "../../products/check/check.js";
import type { CheckProgress } from "../../products/check/plan.js";
import { Scratch } from "../../store/sqlite/scratch.js";
import { Glob } from "../../url/glob.js";
import { mapUrl } from "../../url/url-map.js";
import { TemporaryStorage } from "../folder/storage.js";
import { storedResponse } from "../read/stored-body.js";
import type { Seeds } from "../run/crawl.js";
import type { Summary } from "../run/summary.js";
import { CHECK_OPTIONS } from "../settings/command-options.js";
import type { CrawlOptions } from "../settings/crawl-options.js";
import { parseOptions } from "../settings/parse.js";
import { makePlan } from "../settings/plan.js";
import type { OptionName } from "../settings/table.js";
import { OPTIONS } from "../settings/table.js";
import type { Storage } from "../storage.js";
import { crawlAt } from "../storage.js";
import { crawlForCheck } from "./crawl.js";
import { startProbing } from "./probing.js";
import { CheckReport } from "./report.js";
import { checkTargetOf, folderAmong, refuseOverridden, scopeOf } from "./target.js";

export interface CheckOptions extends CrawlOptions, Accepted<typeof CHECK_OPTIONS> {
  /** Ends the call with the signal's reason. What was crawled until then is kept. */
  signal?: AbortSignal;
  /** Hears how the crawl went, before its pages are read. */
  onCrawled?: (summary: Summary) => void;
  onCheckProgress?: (progress: CheckProgress) => void;
}

/** What a report on a stored crawl takes. None of it is stored. */
export interface FindingsOptions extends Pick<CheckOptions, "html" | "ignore" | "signal"> {}

/** A pattern is tried on the host as well, since that is what people write for another site: `*example.org*`. */
function ignoring(patterns: readonly string[]): (url: string) => boolean {
  const globs = patterns
    .flatMap((each) => (each.startsWith("*") ? [each, `*://${each}`] : each))
    .map((each) => new Glob(each));
  return (url) =>
    globs.length > 0 &&
    globs.some((each) => each.matches(/^https?:\/\/[^/]+\//.test(url) ? url : `http://none/${url}`));
}

/** The options that have a say in which outside links are probed, or for how long. */
const FOR_PROBES = new Set(["config", "external", "exclude", "blockHosts", "maxTime", "maxRate"]);

function refuseCrawlOptions(options: CrawlOptions): void {
  const groups: OptionSpec["group"][] = ["What to crawl", "What to fetch first", "Limits"];
  const name = (Object.keys(OPTIONS) as OptionName[]).find(
    (each) => groups.includes(OPTIONS[each].group) && !FOR_PROBES.has(each) && options[each] !== undefined,
  );
  if (name)
    throw new InputError(`${flagOf(name)} is for a crawl, and without a URL check makes none. Give the site's URL.`);
}

/** A folder gets a crawl of its own, and leaves the given one as it is. */
export async function check(
  storage: Storage,
  targets: Seeds,
  options: CheckOptions,
  dir: string | undefined,
): Promise<CheckReport> {
  if (folderAmong(targets) === undefined) return checkIn(storage, targets, options, dir);
  const temporary = new TemporaryStorage();
  return checkIn(temporary, targets, options, dir).finally(() => temporary.close());
}

async function checkIn(
  storage: Storage,
  targets: Seeds,
  given: CheckOptions,
  dir: string | undefined,
): Promise<CheckReport> {
  const [{ html, ignore, map, failOn }, { onCrawled, onCheckProgress, ...options }] = takeOptions(CHECK_OPTIONS, given);
  const { signal } = options;
  const isIgnored = ignoring(ignore);
  const target = checkTargetOf(targets, map);
  const { folder, mappings } = target;
  // Standard input can be read only once, so seed files are left to the crawl. It gives the warnings too.
  const onWarning = target.seeds.length > 0 ? undefined : options.onWarning;
  const plan = await makePlan(target.seeds, { ...options, seeds: [], onWarning });
  const { parsed, urls } = await parseOptions({ seeds: options.seeds, config: options.config });
  if (folder) refuseOverridden({ parsed: { ...plan.given, seeds: parsed.seeds }, urls });
  const hasList = (parsed.seeds?.length ?? 0) > 0;
  const startedAt = Date.now();
  const crawls = plan.seeds.length > 0 || hasList;
  const named = crawls && !hasList ? plan.seeds.map(({ url }) => url) : undefined;
  let signedOut = false;
  if (crawls) {
    const summary = await crawlForCheck(storage, target, named, options, ignore.length > 0 ? isIgnored : undefined);
    signal?.throwIfAborted();
    signedOut = summary.ending === "signed-out" || summary.faults.includes("login-page");
    onCrawled?.(summary);
  } else refuseCrawlOptions(options);

  const { store, archive } = await crawlAt(storage);
  const starts = named ?? (await store.roots()).filter(({ source }) => source !== "landing").map(({ url }) => url);
  const probing = await startProbing(store, target, plan, startedAt + plan.maxTimeMs, {
    maySignIn: !signedOut,
    onWarning: options.onWarning,
  });
  const scratch = new Scratch();
  try {
    const { counts, findings, began } = await runCheck(
      {
        ...{ store, starts, signal, html, isIgnored, probe: probing.probe },
        reread: (url, visit) => storedResponse(archive, url, visit),
        scope: await scopeOf(store, target, named),
        entrances: folder ? 1 : starts.length,
        since: crawls ? startedAt : 0,
        map: (url) => mapUrl(mappings, url),
        nameOf: (url) => folder?.nameOf(url) ?? url,
        explainMissing: folder && ((url) => folder.explainMissing(url)),
        onProgress: onCheckProgress,
      },
      scratch,
    );
    const passed =
      began && !signedOut && counts.errors + counts.unreached === 0 && (failOn === "error" || counts.warnings === 0);
    const start = folder ? [folder.path] : starts;
    const summary = { start, ...counts, signedIn: isSignedIn(plan.credentials), passed };
    return new CheckReport({ summary, failOn, findings }, dir, () => scratch.close());
  } catch (error) {
    scratch.close();
    throw error;
  } finally {
    await probing.close();
  }
}
