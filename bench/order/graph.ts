// A link graph with texts and subject labels, in the format of the Wikispeedia data. The help of bench/order.ts describes it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { html } from "../../test/support/pages.js";

const DAMPING = 0.85;
const ROUNDS = 30;

export interface Article {
  /** Percent-encoded, as in the files. */
  name: string;
  title: string;
  text: string;
  labels: string[];
  targets: Article[];
  /** Its PageRank in the whole graph. */
  rank: number;
}

/** The articles by their decoded names. */
export type Graph = ReadonlyMap<string, Article>;

export function readGraph(folder: string): Graph {
  const rows = (file: string): string[][] =>
    readFileSync(join(folder, file), "utf8")
      .split(/\r?\n/)
      .filter((line) => line && !line.startsWith("#"))
      .map((line) => line.split("\t"));
  const graph = new Map<string, Article>();
  const named = (name = ""): Article | undefined => graph.get(decodeURIComponent(name));
  for (const [name = ""] of rows("articles.tsv")) {
    const decoded = decodeURIComponent(name);
    graph.set(decoded, { name, title: decoded.replaceAll("_", " "), text: "", labels: [], targets: [], rank: 1 });
  }
  for (const [from, to] of rows("links.tsv")) {
    const target = named(to);
    if (target) named(from)?.targets.push(target);
  }
  for (const [name, label = ""] of rows("categories.tsv")) named(name)?.labels.push(label);
  const leads = gunzipSync(readFileSync(join(folder, "leads.jsonl.gz"))).toString();
  for (const line of leads.trim().split("\n")) {
    const lead: { article: string; text: string } = JSON.parse(line);
    const article = named(lead.article);
    if (article) article.text = lead.text;
  }
  computeRanks([...graph.values()]);
  return graph;
}

function computeRanks(articles: readonly Article[]): void {
  for (let round = 0; round < ROUNDS; round++) {
    const received = new Map<Article, number>();
    for (const { rank, targets } of articles) {
      for (const target of targets) received.set(target, (received.get(target) ?? 0) + rank / targets.length);
    }
    for (const article of articles) article.rank = 1 - DAMPING + DAMPING * (received.get(article) ?? 0);
  }
}

export function articlesOn(graph: Graph, subject: string): Set<Article> {
  const isOn = ({ labels }: Article): boolean => labels.some((label) => label.startsWith(`subject.${subject}`));
  return new Set([...graph.values()].filter(isOn));
}

/** The data has no anchor text or link positions, so the links follow the text, named by their targets' titles. */
export function pageOf({ title, text, targets }: Article): string {
  const escaped = (plain: string): string => plain.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  const items = targets.map((target) => `<li><a href="/wiki/${target.name}">${escaped(target.title)}</a></li>`);
  return html(escaped(title), `<main><p>${escaped(text)}</p><ul>${items.join("")}</ul></main>`);
}
