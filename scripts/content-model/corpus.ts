// The labelled pages, and their division into folds by site.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { readArticles } from "../../bench/extract/articles.js";
import type { PageKind } from "../../src/model/document.js";
import { domainOf } from "../../src/url/domain.js";

export const FOLDS = 5;
/** Nothing is learned from the sites of this fold. */
export const HELD_OUT = 0;
const PAGES_PER_MANUAL = 24;

export interface Sample {
  id: string;
  url: string;
  site: string;
  fold: number;
  /** As its corpus calls it. */
  type: string;
  kind: PageKind;
  /** Its main content, or "" if only its kind is known. */
  text: string;
  html(): Buffer;
}

const KINDS: Record<string, PageKind> = {
  article: "article",
  documentation: "documentation",
  product: "product",
  listing: "listing",
  collection: "listing",
  forum: "thread",
  service: "other",
};

function placed(id: string, url: string): Pick<Sample, "id" | "url" | "site" | "fold"> {
  const site = URL.canParse(url) ? domainOf(new URL(url).origin) : id;
  return { id, url, site, fold: createHash("sha256").update(site).digest().readUInt32BE(0) % FOLDS };
}

/** Reads WCXB: labels.jsonl.gz with {id, url, type, text} on each line, and html/ID.html.gz. */
export function readPageTypes(folder: string): Sample[] {
  const lines = gunzipSync(readFileSync(join(folder, "labels.jsonl.gz")))
    .toString()
    .trim()
    .split("\n");
  return lines.map((line) => {
    const { id, url, type, text } = JSON.parse(line);
    const html = (): Buffer => {
      const file = readFileSync(join(folder, "html", `${id}.html.gz`));
      return file[0] === 0x1f ? gunzipSync(file) : file;
    };
    return { ...placed(id, url), type, kind: KINDS[type]!, text, html };
  });
}

export function readNews(folder: string): Sample[] {
  return readArticles(folder).map(({ id, url, html, truth }) => ({
    ...placed(id, url),
    type: "news",
    kind: "article",
    text: truth,
    html: () => Buffer.from(html),
  }));
}

/** Some pages of a generated manual, evenly spread. WCXB has few of their like. */
export function readManual(folder: string): Sample[] {
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".html"))
    .sort();
  const step = Math.ceil(files.length / PAGES_PER_MANUAL);
  return files
    .filter((_, index) => index % step === 0)
    .map((file, index) => ({
      id: file,
      url: "",
      site: join(folder, file),
      fold: 1 + (index % (FOLDS - 1)),
      type: "manual",
      kind: "documentation",
      text: "",
      html: () => readFileSync(join(folder, file)),
    }));
}

export function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];
}

/** WCXB's metric: the F1 of two texts' words as multisets. */
export function wordF1(text: string, label: string): number {
  const [found, wanted] = [wordsOf(text), wordsOf(label)];
  const left = new Map<string, number>();
  for (const word of wanted) left.set(word, (left.get(word) ?? 0) + 1);
  const right = found.filter((word) => left.get(word) && left.set(word, left.get(word)! - 1)).length;
  return found.length + wanted.length > 0 ? (2 * right) / (found.length + wanted.length) : 1;
}
