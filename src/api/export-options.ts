import { checkSelector } from "../content/extract/page.js";
import { PURPOSES, type Purpose } from "../content/robots/usage.js";
import { InputError } from "../model/errors.js";
import { choice, type Parser, refuse, wholeNumber } from "../model/option-values.js";
import type { StoreReader } from "../model/store.js";
import { GRAPH_FORMATS, type GraphFormat } from "../products/export/graph.js";
import type { WriteProgress } from "../products/export/job.js";
import type { Destination } from "../products/export/output.js";
import type { IndexingOptions } from "./indexing.js";

export { checkSparesCrawl } from "../products/export/spare-crawl.js";

export interface DocumentOptions extends IndexingOptions {
  /** Leaves out the pages whose publishers refuse this use. */
  purpose?: Purpose;
  /** In a crawl with a topic, leaves out the pages that are less relevant than this, from 0 to 1. */
  minRelevance?: number;
  /** CSS selectors by the name of the field that they fill, or a list of `NAME=CSS`. */
  select?: Record<string, string> | readonly string[];
  /** Splits each page by its headings into parts of at most this many characters. */
  chunk?: number;
}

export interface ExportOptions extends DocumentOptions {
  /** A file or a stream; for `markdown` and `mirror`, a folder. */
  out: Destination;
  /** For `graph`; `csv` by default. */
  format?: GraphFormat;
  /** For a `sitemap` of several files, the URL of the folder that they will be served from. */
  base?: string;
  /** For `mirror`, hears how many files are done; for `wacz`, how many bytes of the archive. */
  onWritten?(progress: WriteProgress): void;
}

const share: Parser<number> = (value) => {
  const number = typeof value === "number" || /\d/.test(String(value)) ? Number(value) : Number.NaN;
  return number >= 0 && number <= 1 ? number : refuse("a number from 0 to 1", value);
};

const selectors: Parser<Record<string, string>> = (value) => {
  const isMap = typeof value === "object" && value !== null && !Array.isArray(value);
  const given = isMap ? Object.entries(value).map(([name, css]) => `${name}=${css}`) : [value].flat();
  const fields = new Map<string, string>();
  for (const field of given) {
    const [, name, css] = /^\s*(\p{L}[\p{L}\p{N}_-]*)\s*=(.*)$/su.exec(String(field)) ?? [];
    if (name === undefined || css === undefined) refuse("NAME=CSS, such as price=.price", field);
    if (fields.has(name)) throw new InputError(`names ${name} twice. Join the two selectors with a comma.`);
    checkSelector(css);
    fields.set(name, css);
  }
  return Object.fromEntries(fields);
};

const out: Parser<Destination> = (value) => {
  const isStream = typeof (value as NodeJS.WritableStream | null)?.write === "function";
  return isStream || (typeof value === "string" && value !== "") ? (value as Destination) : refuse("a path", value);
};

const base: Parser<string> = (value) => {
  const url = URL.parse(String(value));
  return url && /^https?:$/.test(url.protocol) ? url.href : refuse("a URL such as https://example.com/", value);
};

const onWritten: Parser<ExportOptions["onWritten"]> = (value) =>
  typeof value === "function" ? (value as ExportOptions["onWritten"]) : refuse("a function", value);

const FILTERS = { purpose: choice(PURPOSES), minRelevance: share };
export const DOCUMENT_PARSERS = { ...FILTERS, select: selectors, chunk: wholeNumber(20) };

/** The options that each kind of export takes. */
export const EXPORT_PARSERS = {
  jsonl: { out, ...DOCUMENT_PARSERS },
  csv: { out, ...DOCUMENT_PARSERS },
  markdown: { out, ...FILTERS, select: selectors },
  sitemap: { out, ...FILTERS, base },
  graph: { out, minRelevance: share, format: choice(GRAPH_FORMATS) },
  mirror: { out, onWritten },
  wacz: { out, onWritten },
};
export type ExportKind = keyof typeof EXPORT_PARSERS;

export async function checkHasTopic(store: StoreReader): Promise<void> {
  for await (const batch of store.pages({ state: "fetched" })) {
    if (batch.some(({ record }) => record.relevance !== undefined)) return;
  }
  throw new InputError(
    "--min-relevance needs a crawl that was made with --topic or --like. Leave it out for this one.",
  );
}

export function mirrorFolder(out: unknown): string {
  if (typeof out === "string" && out !== "") return out;
  throw new InputError("A mirror is a folder of files. Add --out FOLDER.");
}
