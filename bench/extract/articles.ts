import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";

export interface Article {
  id: string;
  url: string;
  html: string;
  /** The article's text, as the benchmark's authors labelled it. */
  truth: string;
}

export interface Score {
  precision: number;
  recall: number;
  f1: number;
}

const SHINGLE_WORDS = 4;

/** Reads a copy of Zyte's article extraction benchmark: ground-truth.json and html/ID.html.gz. */
export function readArticles(folder: string): Article[] {
  const labels: Record<string, { url: string; articleBody: string }> = JSON.parse(
    readFileSync(join(folder, "ground-truth.json"), "utf8"),
  );
  return Object.entries(labels).map(([id, { url, articleBody }]) => {
    const html = gunzipSync(readFileSync(join(folder, "html", `${id}.html.gz`))).toString();
    return { id, url, html, truth: articleBody };
  });
}

function shinglesOf(text: string): string[] {
  const words = text.match(/[\p{L}\p{N}_]+/gu) ?? [];
  const starts = words.slice(0, Math.max(1, words.length - SHINGLE_WORDS + 1));
  return starts.map((_, start) => words.slice(start, start + SHINGLE_WORDS).join(" "));
}

function countShared(wanted: string[], found: string[]): number {
  const unmatched = new Map<string, number>();
  for (const shingle of wanted) unmatched.set(shingle, (unmatched.get(shingle) ?? 0) + 1);
  return found.filter((shingle) => {
    const left = unmatched.get(shingle) ?? 0;
    unmatched.set(shingle, left - 1);
    return left > 0;
  }).length;
}

function average(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

/** The benchmark's metric: precision and recall of four-word shingles, each averaged over the pages. */
export function scoreTexts(articles: Article[], texts: string[]): Score {
  const precisions: number[] = [];
  const recalls: number[] = [];
  for (const [index, { truth }] of articles.entries()) {
    const wanted = shinglesOf(truth);
    const found = shinglesOf(texts[index] ?? "");
    const shared = countShared(wanted, found);
    if (found.length > 0) precisions.push(shared / found.length);
    if (wanted.length > 0) recalls.push(shared / wanted.length);
  }
  const [precision, recall] = [average(precisions), average(recalls)];
  return { precision, recall, f1: (2 * precision * recall) / (precision + recall) };
}
