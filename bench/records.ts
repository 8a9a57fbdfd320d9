// Scores `extract` on the labelled pages of the sites that are kept aside: npx tsx bench/records.ts CORPUS_FOLDER
// The folder holds html/ID.html.gz, and labels.jsonl.gz with a `Label` on each line.
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { extract } from "../src/index.js";

const FIELDS = ["price", "sku", "availability"] as const;
const MIN_OVERLAP = 0.6;

/** A list's page has `records`, each as its cells. A product's has the right values of each field. */
interface Label extends Partial<Record<(typeof FIELDS)[number], string[]>> {
  id: string;
  url: string;
  records?: string[][];
}

class Score {
  right = 0;
  found = 0;
  wanted = 0;

  get f1(): number {
    return this.found + this.wanted === 0 ? 1 : (2 * this.right) / (this.found + this.wanted);
  }
}

/** Pairs each wanted thing with the first free one that is the same. */
function paired<T>(found: readonly T[], wanted: readonly T[], isSame: (one: T, other: T) => boolean): number {
  const free = [...found];
  for (const one of wanted) {
    const at = free.findIndex((other) => isSame(one, other));
    if (at >= 0) free.splice(at, 1);
  }
  return Object.assign(new Score(), { right: found.length - free.length, found: found.length, wanted: wanted.length })
    .f1;
}

const wordsIn = (cells: string[]): string[] =>
  cells
    .join(" ")
    .toLowerCase()
    .split(/[^\p{L}\p{N}_]+/u)
    .filter(Boolean);
const siteOf = ({ url, id }: Label): string => URL.parse(url)?.hostname.replace(/^www\./, "") ?? id;
const isAside = (label: Label): boolean =>
  BigInt(`0x${createHash("sha256").update(siteOf(label)).digest("hex")}`) % 5n === 0n;

const folder = process.argv[2] ?? "";
if (!existsSync(join(folder, "labels.jsonl.gz"))) {
  console.error("Usage: npx tsx bench/records.ts CORPUS_FOLDER\nThe folder holds labels.jsonl.gz and html/ID.html.gz.");
  process.exit(2);
}

function contentOf(path: string): Buffer {
  const bytes = readFileSync(join(folder, path));
  return bytes[0] === 0x1f ? gunzipSync(bytes) : bytes;
}

const lines = contentOf("labels.jsonl.gz").toString().trim().split("\n");
const labels = lines.map((line): Label => JSON.parse(line)).filter(isAside);
const scores = FIELDS.map((name) => ({ name, score: new Score() }));
let listed = 0;
for (const label of labels) {
  const { records = [] } = await extract(contentOf(`html/${label.id}.html.gz`), { url: label.url, records: true });
  const texts = records.map(({ fields }) => Object.values(fields).filter((value) => !/^(?:https?|data):/.test(value)));
  const isSame = (one: string[], other: string[]): boolean => paired(one, other, Object.is) >= MIN_OVERLAP;
  if (label.records) listed += paired(texts.map(wordsIn), label.records.map(wordsIn), isSame);
  for (const { name, score } of scores) {
    const [value, right = []] = [records.find(({ type }) => type === "product")?.fields[name], label[name]];
    if (value !== undefined) score.found++;
    if (right.length > 0) score.wanted++;
    if (right.some((each) => (name === "price" ? Number(each) === Number(value) : each === value))) score.right++;
  }
}
console.log(`${labels.length} pages of ${new Set(labels.map(siteOf)).size} sites`);
if (labels[0]?.records) console.log(`F1 ${(listed / labels.length).toFixed(3)}`);
else for (const { name, score } of scores) console.log(`${name}: F1 ${score.f1.toFixed(3)}`);
