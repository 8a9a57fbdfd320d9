// Crawls a generated site on loopback, indexes it, and times queries. See --help.
import { once } from "node:events";
import { statSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { open } from "../src/index.js";
import { anchors, html, randomFor, times, words } from "../test/support/pages.js";
import { tempFolder } from "./support/cleanup.js";
import { draglineCommand, draglineVersion } from "./support/dragline.js";
import { measure, median } from "./support/measure.js";
import { figure, hardware, markdownTable, megabytes } from "./support/report.js";

const HELP = `Usage: npx tsx bench/search.ts [options]

  --pages LIST   sizes of the crawl (default: 10000,100000)
  --keep FOLDER  keep the crawls there, and reuse those that are there already`;

const WORDS_PER_PAGE = 300;
const ROUNDS = 7;
const TIMEOUT_SECONDS = 3600;

/** A tree with cross links that favour early pages. Word frequencies follow Zipf's law. */
function pageAt(index: number, size: number): string {
  const random = randomFor(`links ${index}`);
  const children = times(8, (child) => 8 * index + child + 1).filter((child) => child < size);
  const links = [...children, ...times(8, () => Math.floor(size ** random()))].map(
    (target) => `<li><a href="/p/${target}">${words(`title ${target}`, 4)}</a></li>`,
  );
  const title = words(`title ${index}`, 4);
  const paragraphs = times(3, (part) => `<p>${words(`${index} ${part}`, WORDS_PER_PAGE / 3)}.</p>`);
  const main = `<main><h1>${title}</h1>${paragraphs.join("")}<ul>${links.join("")}</ul></main>`;
  return html(title, `<nav>${anchors("/p/0", "/p/1")}</nav>${main}<footer>Generated</footer>`);
}

async function crawlGenerated(dir: string, size: number): Promise<void> {
  const server = createServer((request, response) => {
    const index = Number(/^\/p\/(\d+)$/.exec(request.url!)?.[1]);
    if (index < size) response.writeHead(200, { "content-type": "text/html" }).end(pageAt(index, size));
    else response.writeHead(404).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const seed = `http://127.0.0.1:${(server.address() as AddressInfo).port}/p/0`;
  const crawl = draglineCommand("crawl", seed, "--no-external", "--max-pages", String(size), "--dir", dir);
  await measure(crawl, { cwd: ".", timeoutSeconds: TIMEOUT_SECONDS }).finally(() => server.close());
}

function queries(): Record<string, string> {
  const counts = new Map<string, number>();
  for (const word of words("sample", 200_000).split(" ")) counts.set(word, (counts.get(word) ?? 0) + 1);
  const byFrequency = [...counts].sort((a, b) => b[1] - a[1]).map(([word]) => word);
  const at = (...places: number[]): string => places.map((place) => byFrequency[place]).join(" ");
  return {
    "a rare word": at(15_000),
    "the commonest word": at(0),
    "two middling words": at(300, 700),
    "a rare and a common word": at(15_000, 0),
    "the three commonest words": at(0, 1, 2),
    "ten words": at(1, 5, 20, 60, 150, 400, 1000, 3000, 8000, 15_000),
    "a phrase of the two commonest": `"${at(0, 1)}"`,
    "a common word, less one, with a filter": `${at(3)} -${at(50)} lang:en`,
  };
}

async function medianMs(work: () => Promise<unknown>): Promise<string> {
  const taken: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const startedAt = performance.now();
    await work();
    taken.push(performance.now() - startedAt);
  }
  return figure(median(taken));
}

async function figuresAt(dir: string, size: number): Promise<Record<string, string>> {
  const site = await open(dir);
  if ((await site.status()).fetched === 0) await crawlGenerated(dir, size);
  const indexing = draglineCommand("index", "--rebuild", "--dir", dir);
  const { wallSeconds, cpuSeconds, peakBytes } = await measure(indexing, { cwd: ".", timeoutSeconds: TIMEOUT_SECONDS });
  const { documents } = await site.index();
  const figures: Record<string, string> = {
    "Indexing, pages a second": figure(documents / wallSeconds),
    "Indexing, pages a CPU-second": figure(documents / cpuSeconds),
    "Indexing, peak MB": megabytes(peakBytes),
    "Index, MB": megabytes(statSync(join(dir, "index.db")).size),
  };
  const asked = queries();
  for (const [name, query] of Object.entries(asked))
    figures[`Query, ms: ${name}`] = await medianMs(() => site.search(query));
  figures["`copies` of 100 words, ms"] = await medianMs(() => site.copies({ text: words("77 1", WORDS_PER_PAGE / 3) }));
  await site.close();
  return figures;
}

const { values } = parseArgs({
  options: { pages: { type: "string", default: "10000,100000" }, keep: { type: "string" }, help: { type: "boolean" } },
});
const sizes = values.pages.split(",").map(Number);
if (values.help || !sizes.every((size) => Number.isInteger(size) && size >= 100 && size <= 1_000_000)) {
  console.log(values.help ? HELP : "--pages takes whole numbers from 100 to 1000000, such as 10000,100000");
  process.exit(values.help ? 0 : 2);
}
console.log(`${draglineVersion()}, Node ${process.version}, ${hardware()}\n`);
const folder = values.keep ?? tempFolder("search").path;
const rows = new Map<string, Record<string, string>>();
for (const size of sizes) {
  for (const [name, value] of Object.entries(await figuresAt(join(folder, String(size)), size))) {
    rows.set(name, { Measure: name, ...rows.get(name), [`${figure(size)} pages`]: value });
  }
}
console.log(markdownTable([...rows.values()]));
