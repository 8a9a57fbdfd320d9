// Compares the orders by crawling a link graph on loopback. See --help, and docs/internals/ordering.md.

import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { parseArgs } from "node:util";
import type { OrderName } from "../src/api/settings/table.js";
import { ORDER_NAMES } from "../src/api/settings/table.js";
import { type CrawlOptions, crawl } from "../src/index.js";
import { times } from "../test/support/pages.js";
import { chart } from "./order/chart.js";
import { type Article, articlesOn, type Graph, pageOf, readGraph } from "./order/graph.js";
import { SUBJECTS } from "./order/subjects.js";
import { figure, markdownTable } from "./support/report.js";

const HELP = `Usage: npm run bench:order -- FOLDER [options]

FOLDER holds a link graph in four files, with these lines:

  articles.tsv    a percent-encoded name
  links.tsv       two names, source and target, with a tab between
  categories.tsv  a name, a tab, and a label such as subject.Science.Chemistry
  leads.jsonl.gz  {"article": name, "text": its first words}

Options:

  --orders LIST          the orders to compare (default: all)
  --seeds LIST           the articles to start from, one in each crawl (default: Zebra,Jazz,Peru)
  --subject LABEL=WORDS  a label without "subject.", and its --topic; repeatable (default: twelve of Wikispeedia's)
  --pages N              the budget for gathering PageRank (default: 300)
  --chart FILE           where to write the chart (default: docs/internals/ordering.svg)`;

const NEED_A_TOPIC: readonly OrderName[] = ["best-first", "fish", "shark"];
const FETCHES_PER_ARTICLE = 1.5;
const STEPS = 60;

/** What was gathered, from 0 to 1, at even steps from no fetch to the whole budget. */
type Curve = number[];

const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);
const meanCurve = (curves: readonly Curve[]): Curve =>
  times(STEPS + 1, (step) => sum(curves.map((curve) => curve[step]!)) / curves.length);

function curveOf(gains: readonly number[], budget: number, attainable: number): Curve {
  return times(STEPS + 1, (step) => sum(gains.slice(0, Math.round((budget * step) / STEPS))) / attainable);
}

/** The articles that a crawl asks for, in order. With one request at a time, that is the order's choice alone. */
async function crawlGraph(graph: Graph, seed: Article, options: CrawlOptions): Promise<Article[]> {
  const asked: Article[] = [];
  const server = createServer(({ url = "" }, response) => {
    const article = url.startsWith("/wiki/") && graph.get(decodeURIComponent(url.slice("/wiki/".length)));
    if (!article) return void response.writeHead(404).end();
    asked.push(article);
    response.writeHead(200, { "content-type": "text/html; charset=utf-8" }).end(pageOf(article));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    const { port } = server.address() as AddressInfo;
    await crawl(`http://127.0.0.1:${port}/wiki/${seed.name}`, { ...options, concurrency: 1, external: false });
    return asked;
  } finally {
    server.close().closeAllConnections();
  }
}

async function rankCurve(graph: Graph, seeds: readonly Article[], order: OrderName, maxPages: number): Promise<Curve> {
  const ranks = [...graph.values()].map(({ rank }) => rank).sort((a, b) => b - a);
  const curves: Curve[] = [];
  for (const seed of seeds) {
    const gains = (await crawlGraph(graph, seed, { order, maxPages })).map(({ rank }) => rank);
    curves.push(curveOf(gains, maxPages, sum(ranks.slice(0, maxPages))));
  }
  return meanCurve(curves);
}

interface Subject {
  label: string;
  topic: string;
  wanted: ReadonlySet<Article>;
}

async function subjectCurve(
  graph: Graph,
  seeds: readonly Article[],
  order: OrderName,
  { topic, wanted }: Subject,
): Promise<Curve> {
  const maxPages = Math.round(FETCHES_PER_ARTICLE * wanted.size);
  const curves: Curve[] = [];
  for (const seed of seeds) {
    const asked = await crawlGraph(graph, seed, { order, maxPages, topic });
    const gains = asked.map((article) => Number(wanted.has(article)));
    curves.push(curveOf(gains, maxPages, wanted.size));
  }
  return meanCurve(curves);
}

function refuse(message: string): never {
  console.error(`${message}\n\n${HELP}`);
  process.exit(2);
}

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    orders: { type: "string", default: ORDER_NAMES.join() },
    seeds: { type: "string", default: "Zebra,Jazz,Peru" },
    subject: { type: "string", multiple: true, default: Object.entries(SUBJECTS).map((pair) => pair.join("=")) },
    pages: { type: "string", default: "300" },
    chart: { type: "string", default: "docs/internals/ordering.svg" },
    help: { type: "boolean" },
  },
});
if (flags.help) {
  console.log(HELP);
  process.exit(0);
}
const [folder] = positionals;
if (!folder || !existsSync(join(folder, "articles.tsv"))) refuse("Name the folder of a graph.");
const budget = Number(flags.pages);
if (!Number.isInteger(budget) || budget < 1) refuse("--pages takes a whole number above 0.");
const graph = readGraph(folder);
const orders = flags.orders
  .split(",")
  .map((name) => ORDER_NAMES.find((each) => each === name) ?? refuse(`No order ${name}.`));
const seeds = flags.seeds.split(",").map((name) => graph.get(name) ?? refuse(`The graph has no article ${name}.`));
const subjects = flags.subject.map((pair): Subject => {
  const [label = "", topic] = pair.split("=");
  const wanted = articlesOn(graph, label);
  return topic && wanted.size > 0
    ? { label, topic, wanted }
    : refuse(`"${pair}" needs a label of the graph, and words.`);
});

const gathered: Record<string, Curve> = {};
const found: Record<string, Curve[]> = {};
for (const order of orders) {
  console.error(`Crawling with --order ${order}`);
  if (!NEED_A_TOPIC.includes(order)) gathered[order] = await rankCurve(graph, seeds, order, budget);
  found[order] = [];
  for (const subject of subjects) found[order].push(await subjectCurve(graph, seeds, order, subject));
}
const meanFound = Object.fromEntries(orders.map((order) => [order, meanCurve(found[order]!)]));

function row(title: string, curveFor: (order: OrderName) => Curve | undefined): Record<string, string> {
  const cell = (curve: Curve | undefined): string => (curve ? figure(curve.at(-1)!, 2) : "");
  return { "Share of": title, ...Object.fromEntries(orders.map((order) => [order, cell(curveFor(order))])) };
}

console.log(
  markdownTable([
    row("attainable PageRank", (order) => gathered[order]),
    row("a subject, on average", (order) => meanFound[order]),
    ...subjects.map(({ label, wanted }, index) =>
      row(`${label.split(".").at(-1)!.replaceAll("_", " ")} (${wanted.size})`, (order) => found[order]![index]),
    ),
  ]),
);
const panels = [
  { title: "Share of attainable PageRank gathered", xLabel: "fetches", xMax: budget, lines: gathered },
  {
    title: "Share of a subject found, with --topic",
    xLabel: "fetches for each article of the subject",
    xMax: FETCHES_PER_ARTICLE,
    lines: meanFound,
  },
];
writeFileSync(flags.chart, chart(panels, ORDER_NAMES));
