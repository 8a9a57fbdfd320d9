// Mirrors a documentation site, and compares its pages in Chromium, opened from disk and served.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { launchOffline, view } from "./mirror/viewer.js";
import { tempFolder } from "./support/cleanup.js";
import { DOC_SITES, type DocSite, serveSite } from "./support/doc-sites.js";
import { draglineCommand, draglineVersion } from "./support/dragline.js";
import { findProgram, outputOf } from "./support/programs.js";

const SITES: Record<string, DocSite> = {
  python: { root: "/usr/share/doc/python3.11/html", debianPackage: "python3.11-doc" },
  ...DOC_SITES,
};

const USAGE = `Usage: npx tsx bench/mirror.ts [options]
  --site NAME     ${Object.keys(SITES).join(", ")} (default: python)
  --pages N       how many pages to compare, evenly spread (default: 60)
  --keep FOLDER   save the screenshots there`;

const { values } = parseArgs({
  options: {
    site: { type: "string", default: "python" },
    pages: { type: "string", default: "60" },
    keep: { type: "string" },
    help: { type: "boolean" },
  },
});
const [site, wanted] = [SITES[values.site], Number(values.pages)];
if (values.help || !site || !(wanted >= 1)) {
  console.error(USAGE);
  process.exit(values.help ? 0 : 2);
}

console.log(`${draglineVersion()}, ${site.debianPackage}`);
const served = await serveSite(site, "plain");
const folder = tempFolder("mirror");
const out = join(folder.path, "mirror");
const mirror = draglineCommand(
  "mirror",
  served.seed,
  "--no-external",
  "--out",
  out,
  "--dir",
  join(folder.path, "crawl"),
);
await outputOf(mirror, { timeoutSeconds: 900 });

const manifest: Record<string, string> = JSON.parse(readFileSync(join(out, "manifest.json"), "utf8"));
const pages = Object.entries(manifest).filter(([, name]) => name.endsWith(".html"));
const count = Math.min(wanted, pages.length);
const sample = Array.from({ length: count }, (_, index) => pages[Math.floor((index * pages.length) / count)]!);

const browser = await launchOffline(findProgram("chromium", "chromium"));
let [equal, failures] = [0, 0];
for (const [url, name] of sample) {
  const [online, offline] = await Promise.all([
    view(browser, url, [new URL("/", url).href]),
    view(browser, pathToFileURL(join(out, name)).href, ["file:"]),
  ]);
  // What the served page could not load either is no fault of the mirror, unless it is looked for on the disk.
  const failed = offline.failed.filter((request) => request.startsWith("file:") || !online.failed.includes(request));
  for (const request of failed) console.log(`${name} could not load ${request}`);
  failures += failed.length;
  if (online.screenshot.equals(offline.screenshot)) equal++;
  else console.log(`${name} looks different`);
  if (!values.keep) continue;
  mkdirSync(values.keep, { recursive: true });
  const stem = join(values.keep, name.replaceAll("/", "_"));
  writeFileSync(`${stem}.served.png`, online.screenshot);
  writeFileSync(`${stem}.mirror.png`, offline.screenshot);
}
await Promise.all([browser.close(), served.stop(), folder.remove()]);
console.log(`${equal} of ${count} screenshots are identical, of ${pages.length} pages; ${failures} requests failed.`);
process.exitCode = equal === count && failures === 0 ? 0 : 1;
