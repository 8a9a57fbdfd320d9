// Compares extraction with Readability and turndown, in quality and speed: npx tsx bench/extract.ts CORPUS_FOLDER
// The model has learned from most of Zyte's articles, which flatters its F1 here. train-content-model.ts scores it fairly.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { extractPage } from "../src/content/extract/page.js";
import { type Article, readArticles, scoreTexts } from "./extract/articles.js";
import { type Extractor, loadReadability } from "./extract/readability.js";

const WARM_UP_PAGES = 10;
/** A fast extractor goes over the corpus again until it has used this much, to get a steady figure. */
const MIN_CPU_SECONDS = 3;

function cpuSeconds(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

/** Prints one extractor's row and returns its pages per CPU-second. */
function report(name: string, extract: Extractor, articles: Article[]): number {
  for (const { html, url } of articles.slice(0, WARM_UP_PAGES)) extract(html, url);
  const start = cpuSeconds();
  let texts: string[];
  let pages = 0;
  do {
    texts = articles.map(({ html, url }) => extract(html, url).text);
    pages += articles.length;
  } while (cpuSeconds() - start < MIN_CPU_SECONDS);
  const speed = pages / (cpuSeconds() - start);
  const { f1, precision, recall } = scoreTexts(articles, texts);
  console.log(
    `| ${name} | ${[f1, precision, recall].map((value) => value.toFixed(3)).join(" | ")} | ${speed.toFixed(1)} |`,
  );
  return speed;
}

const folder = process.argv[2];
if (folder === undefined || !existsSync(join(folder, "ground-truth.json"))) {
  console.error(
    "Usage: npx tsx bench/extract.ts CORPUS_FOLDER\nThe folder holds ground-truth.json and html/ID.html.gz.",
  );
  process.exit(2);
}
const articles = readArticles(folder);
const readability = loadReadability();
console.log(`${articles.length} pages, Node ${process.versions.node}\n`);
console.log("| Extractor | F1 | Precision | Recall | Pages per CPU-second |\n|---|---|---|---|---|");
const ours = report("dragline", (html, url) => extractPage(html, { url }), articles);
report("dragline, text only", (html, url) => extractPage(html, { url, markdown: false }), articles);
const theirs = report("Readability with turndown", readability, articles);
console.log(`\ndragline reads ${(ours / theirs).toFixed(1)} times as many pages per CPU-second.`);
