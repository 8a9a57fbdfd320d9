// The commands that print what a crawl knows of its URLs.

import type { Outcome } from "../../api/run/outcome.js";
import { PAGES_OPTIONS, SHOW_OPTIONS } from "../../api/settings/command-options.js";
import type { Explanation, Page, PastVisit, ShowOptions, Site, Status } from "../../index.js";
import { remedyOf } from "../../model/advice.js";
import { InputError } from "../../model/errors.js";
import { formatCount, formatSize, plural } from "../../model/units.js";
import { defineCommand, type Invocation } from "../command.js";
import { facts, log, printable, printJson, write } from "../output.js";
import { leftOut, UNLISTED } from "../reasons.js";

export const status = defineCommand({
  description: "count what is queued, fetched, failed and skipped",
  async run(cli) {
    const site = await cli.open();
    const signedIn = await cli.wasSignedIn();
    const store = await cli.storeForText();
    const outcome = store && (await (await import("../../api/run/outcome.js")).latestOutcome(store));
    await cli.print([await site.status()], (now) => formatStatus(now, outcome, signedIn));
  },
});

function lastRunOf({ running, lastRun, workers, cut }: Status, outcome: Outcome | undefined): string | undefined {
  if (!lastRun) return undefined;
  if (workers && !running && !lastRun.ending)
    return `began ${lastRun.startedAt} and waits for \`dragline worker\` or \`dragline crawl\``;
  if (running && !lastRun.ending) return `running since ${lastRun.startedAt}`;
  if (lastRun.ending === "complete" && outcome?.faults.length) return `ended ${lastRun.endedAt}: failed`;
  if (lastRun.ending === "complete" && cut > 0)
    return `ended ${lastRun.endedAt}, with ${plural(cut, "URL")} kept out by guards or limits`;
  return lastRun.ending
    ? `ended ${lastRun.endedAt}: ${lastRun.ending}`
    : `began ${lastRun.startedAt} and was cut off; \`dragline crawl\` resumes it`;
}

const FAULTS: Record<Outcome["faults"][number], string> = {
  "no-seed": "No seed gave a page.",
  "login-page": "The site asked for a login.",
  "signed-out": "The site did not accept the credentials.",
  outage: "The site had an outage, so the stored pages were kept.",
  "mostly-failed": "More than half of the run's URLs failed, or wait for a parked host.",
  unreachable: "A host could not be reached.",
  webhook: "The webhook could not be delivered.",
};

function causesOf({ faults, seeds, parked, outages, failures, failed, unrenewed }: Outcome): string[] {
  const others = failures.filter(({ url }) => !seeds.some((seed) => seed.url === url));
  const unlisted = outages.reduce((rest, { pages }) => rest - pages, failed - failures.length);
  return [
    ...faults.map((fault) => FAULTS[fault]),
    ...seeds.map(({ url, status, rule }) => `The seed ${url}${rule ? `: ${rule}` : ` answers ${status}`}.`),
    ...parked.map(({ host, cause }) => `${host} is parked: ${cause}.`),
    ...outages.map(({ folder, cause, pages }) => `${folder} seems to be down: ${plural(pages, "page")} ${cause}.`),
    ...others.map(({ url, cause }) => `${url} failed: ${cause}.`),
    unlisted > 0 && `… and ${plural(unlisted, "more URL")} failed.`,
    unrenewed && `${plural(unrenewed, "page")} could not be checked for changes.`,
  ].filter((line) => typeof line === "string");
}

function formatStatus(status: Status, outcome: Outcome | undefined, signedIn: boolean): string {
  const counts = facts([
    ["fetched", `${formatCount(status.fetched)} (${formatSize(status.bytes)})`],
    ["queued", formatCount(status.queued)],
    ["failed", formatCount(status.failed)],
    ["skipped", formatCount(status.skipped)],
    ["retired", status.retired > 0 ? formatCount(status.retired) : undefined],
    ["duplicates", status.duplicates > 0 ? formatCount(status.duplicates) : undefined],
    ["last run", lastRunOf(status, outcome)],
    ...(outcome ? causesOf(outcome) : []).map((cause) => ["", cause] as const),
  ]);
  const workers = facts(
    (status.workers ?? []).map(({ id, name, shards, visits }) => [
      `worker ${id}`,
      `${name}, ${plural(visits, "visit")}, ${plural(shards.length, "shard")}${shards.length > 0 ? `: ${rangesOf(shards)}` : ""}`,
    ]),
  );
  return [counts, workers, leftOut(status, undefined, signedIn).join("\n")].filter(Boolean).join("\n\n");
}

/** Ascending numbers, as in "0-3, 7". */
function rangesOf(numbers: readonly number[]): string {
  const firsts = numbers.filter((number, at) => numbers[at - 1] !== number - 1);
  const lasts = numbers.filter((number, at) => numbers[at + 1] !== number + 1);
  return firsts.map((first, at) => (first === lasts[at] ? first : `${first}-${lasts[at]}`)).join(", ");
}

export const pages = defineCommand({
  description: "list every known URL and what became of it",
  options: PAGES_OPTIONS,
  async run(cli, filter) {
    await cli.print((await cli.open()).pages(filter), formatPage, "No URL matches.");
  },
});

function formatPage({
  state,
  status,
  reason,
  url,
  location,
  title,
  duplicateOf,
  rendered,
  noindex,
  note,
}: Page): string {
  const outcome = reason ? `${state}:${reason}` : `${state} ${status ?? ""}`;
  const remark = location ? `→ ${location}` : duplicateOf ? `= ${duplicateOf}` : title;
  const aside = note ?? (noindex && "noindex") ?? (rendered && "rendered");
  return `${outcome.padEnd(18)} ${url}${remark ? `  ${remark}` : ""}${aside ? `  (${aside})` : ""}`;
}

export const why = defineCommand({
  description: "say what became of a URL, by which rule, and how it was reached",
  argument: ["<url>"],
  async run(cli) {
    const site = await cli.open();
    const signedIn = await cli.wasSignedIn();
    await cli.print([await site.why(cli.args[0]!)], (page) => formatExplanation(page, signedIn));
  },
});

function formatExplanation(page: Explanation, signedIn: boolean): string {
  const unlisted = page.unlisted && UNLISTED[page.unlisted];
  return facts([
    ["url", page.url],
    ["state", page.reason ? `${page.state} (${page.reason})` : page.state],
    ["because", page.rule],
    ["left out", unlisted && `of search and exports, as a page ${unlisted[0]}`],
    ["to get it", unlisted?.[1] ?? remedyOf(page, signedIn)],
    ["robots", page.noindex && !unlisted ? "noindex, which --ignore-robots overrules" : undefined],
    ["status", page.status],
    ["location", page.location],
    ["copy of", page.duplicateOf],
    ["similar to", page.similarTo],
    ["content", page.mediaType && `${page.mediaType}, ${formatSize(page.bytes ?? 0)}`],
    ["rendered", page.rendered && `in a browser${page.screenshot ? ", with a screenshot" : ""}`],
    ["note", page.note],
    ["title", page.title],
    ["relevance", page.relevance],
    ["rank", page.rank?.toPrecision(3)],
    ["visited", page.fetchedAt],
    ["depth", page.depth],
    ...page.path.map((url, index) => [index === 0 ? "path" : "", index === 0 ? url : `→ ${url}`] as const),
  ]);
}

export const show = defineCommand({
  description: "print the stored body of a URL, without its Content-Encoding",
  argument: ["<url>"],
  options: SHOW_OPTIONS,
  async run(cli, options) {
    const [site, url] = [await cli.open(), cli.args[0]!];
    if (!options.at) await noteRemoval(cli, url);
    await (cli.globals.json ? showJson : showBody)(site, url, options);
  },
});

/** The body stays that of the latest response, on which programs rely. */
async function noteRemoval(cli: Invocation, url: string): Promise<void> {
  const store = await cli.storeForText();
  if (!store) return;
  const [{ removalOf }, { findPage }] = await Promise.all([
    import("../../api/read/changes.js"),
    import("../../api/read/pages.js"),
  ]);
  const removal = await removalOf(store, await findPage(store, url));
  if (!removal) return;
  const time = removal.lastGood && new Date(removal.lastGood.fetchedAt).toISOString();
  const advice = time ? `For its last good copy, add: --at ${time}` : "No good copy of it is stored.";
  log(`This page is gone, and this is what the site answers now. ${advice}`);
}

async function showJson(site: Site, url: string, options: ShowOptions): Promise<void> {
  const { isUtf8 } = await import("node:buffer");
  const [{ path: _path, ...page }, body] = [await site.why(url), await site.show(url, options)];
  const encoding = isUtf8(body) ? "utf8" : "base64";
  await printJson({ ...(options.at ? { url: page.url } : page), encoding, body: body.toString(encoding) });
}

/** A file or a pipe gets the very bytes. A terminal gets them as text that cannot control it. */
async function showBody(site: Site, url: string, options: ShowOptions): Promise<void> {
  const { location } = await site.why(url);
  if (location && !options.at) log(`This URL redirects to ${location}`);
  const decoder = process.stdout.isTTY ? new TextDecoder() : undefined;
  for await (const chunk of site.stream(url, options)) {
    if (decoder && chunk.includes(0))
      throw new InputError("This body is not text. Send it to a file: dragline show URL > FILE");
    await write(decoder ? printable(decoder.decode(chunk, { stream: true }).replaceAll("\r", "")) : chunk);
  }
}

export const history = defineCommand({
  description: "list the visits of a URL; `show URL --at TIME` prints an earlier version",
  argument: ["<url>"],
  async run(cli) {
    const visits = await (await cli.open()).history(cli.args[0]!);
    if ((await cli.print(visits, formatVisit)) === 0) log("It has never been fetched. `dragline why URL` says why.");
  },
});

function formatVisit({ at, status, failure, version, stored, location, title }: PastVisit): string {
  const body = version ? `version ${version}${stored ? "" : " (pruned)"}` : "";
  return [at, String(failure ?? status), body, location ? `→ ${location}` : title].filter(Boolean).join("  ");
}
