// Measures the HTML scanner beside parse5, and checks that it finds the same links as parse5.
// Usage: npx tsx bench/scanner.ts FOLDER…
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { parse } from "parse5";
import { scanHtml } from "../src/content/html/scan.js";
import { parseHtml } from "../src/content/html/tree.js";
import { distinct, parse5Links } from "../test/support/parse5-links.js";

interface Page {
  path: string;
  bytes: Buffer;
}

const agent = "dragline";

// Each is given bytes, as in a crawl. The scanner goes first, so that its first figure includes its warm-up.
const READERS: Record<string, (bytes: Buffer) => unknown> = {
  "scanner, first pass": (bytes) => scanHtml(bytes, { agent }),
  "scanner, links": (bytes) => scanHtml(bytes, { agent }),
  "scanner, with profile": (bytes) => scanHtml(bytes, { agent, profileAs: "https://example.com/" }),
  "scanner, with anchors": (bytes) => scanHtml(bytes, { agent, anchors: true }),
  tree: parseHtml,
  parse5: (bytes) => parse(bytes.toString(), { scriptingEnabled: false }),
};

function readPages(folder: string): Page[] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => /\.html?(\.gz)?$/.test(name))
    .map((name) => {
      const path = join(folder, name);
      return { path, bytes: name.endsWith(".gz") ? gunzipSync(readFileSync(path)) : readFileSync(path) };
    });
}

/** Counts all threads, so the compiler's and the garbage collector's work is included. */
function cpuSeconds(pages: Page[], read: (bytes: Buffer) => unknown): number {
  const before = process.cpuUsage();
  for (const { bytes } of pages) read(bytes);
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1e6;
}

function agreesWithParse5({ path, bytes }: Page): boolean {
  const ours = new Set(distinct(scanHtml(bytes, { agent }).hrefs));
  const theirs = new Set(parse5Links(bytes.toString()));
  const extra = [...ours].filter((href) => !theirs.has(href));
  const missing = [...theirs].filter((href) => !ours.has(href));
  const agrees = extra.length + missing.length === 0;
  if (!agrees) console.log(`  ${path} differs: ${JSON.stringify({ extra, missing })}`);
  return agrees;
}

function benchmark(folder: string): void {
  const pages = readPages(folder);
  const megabytes = pages.reduce((sum, { bytes }) => sum + bytes.length, 0) / 1e6;
  console.log(`${folder}: ${pages.length} pages, ${megabytes.toFixed(0)} MB`);
  for (const [name, read] of Object.entries(READERS)) {
    console.log(
      `  ${name.padEnd(22)}${(megabytes / cpuSeconds(pages, read)).toFixed(0).padStart(5)} MB per CPU-second`,
    );
  }
  const agreeing = pages.filter(agreesWithParse5).length;
  console.log(`  the same links as parse5 on ${agreeing} of ${pages.length} pages`);
  if (pages.length === 0 || agreeing < pages.length) process.exitCode = 1;
}

const folders = process.argv.slice(2);
if (folders.length === 0) {
  console.error("Name one or more folders of HTML files: npx tsx bench/scanner.ts FOLDER…");
  process.exitCode = 2;
}
for (const folder of folders) benchmark(folder);
