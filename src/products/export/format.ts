// What an export format declares, and the options that several share. Every command loads this for its help, and the
// formats with it, so a format imports what is heavy only when it writes.

import { PURPOSES } from "../../content/robots/usage.js";
import { PAGE_KINDS, type PageKind } from "../../model/document.js";
import { InputError } from "../../model/errors.js";
import { choice, listOf, type Parser, refuse, text, wholeNumber } from "../../model/option-values.js";
import type { FlagTable, ValuesOf } from "../../model/options.js";
import { glob } from "../../model/web-values.js";
import type { Selection } from "./documents.js";
import type { ExportJob, ExportSummary, WriteProgress } from "./job.js";

export interface ExportFormat<Name extends string = string, Declared extends FlagTable = FlagTable> {
  name: Name;
  /** What ends "write the crawl as …". */
  title: string;
  /** Its line in the list of kinds. */
  help: string;
  /** Those beside `out`, by their names in a program. */
  options: Declared;
  /** Where it differs from the other formats in which pages it holds. */
  defaults?: Pick<Selection, "includeNoindex">;
  /** The name of a download, whose ending gives its media type. A format without one writes a folder. */
  fileName?(options: ValuesOf<Declared>): string;
  /** It may write more files beside the one that is named. */
  hasParts?: boolean;
  /** It goes to standard output only when that is asked for. */
  isZip?: boolean;
  /** The options that make it JSON Lines, which `--json` implies. */
  asJson?: ValuesOf<Declared>;
  /** What it is made from. The index is brought up to date first, and the archive should have the pages' assets. */
  reads: "index" | "database" | "archive";
  /** What its rows are, if not pages. */
  unit?: string;
  /** Puts in words what its writer tells `onWritten`. */
  progress?(progress: WriteProgress): string;
  /** Returns what it has to add to the summary. */
  write(job: ExportJob, options: ValuesOf<Declared>): Promise<Partial<ExportSummary>> | Promise<void>;
}

/** Keeps the types of a format's name and options, from which the library's own follow. */
export function defineFormat<Name extends string, Declared extends FlagTable>(
  format: ExportFormat<Name, Declared>,
): ExportFormat<Name, Declared> {
  return format;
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
    // With a bracket, it is a selector such as a[rel=next] that lacks a name.
    const [, name, css] = /^\s*([^\s=[](?:[^=[]*[^\s=[])?)\s*=(.*)$/s.exec(String(field)) ?? [];
    if (name === undefined || css === undefined) refuse("NAME=CSS, such as price=.price", field);
    if (fields.has(name)) throw new InputError(`names ${name} twice. Join the two selectors with a comma.`);
    fields.set(name, css);
  }
  return Object.fromEntries(fields);
};

export const INCLUDE_NOINDEX = {
  type: "switch",
  hasOpposite: true,
  help: "also pages marked noindex (default: only in a crawl with --ignore-robots)",
} as const;

export const SPREADSHEET = {
  type: "switch",
  help: "CSV for Excel: with a byte order mark, and cells cut at 32,767 characters",
} as const;

/** A flag may name several, with commas between them. */
const kinds: Parser<PageKind[]> = (value) =>
  listOf(text)(value).flatMap((each) => each.split(",").map((name) => choice(PAGE_KINDS)(name.trim())));

/** They choose among the pages that every export of text is given. */
export const FILTER_OPTIONS = {
  include: { type: "list", parse: listOf(glob), takes: "glob", help: "only pages whose URLs match; repeatable" },
  exclude: { type: "list", parse: listOf(glob), takes: "glob", help: "no pages whose URLs match; repeatable" },
  kind: { type: "list", parse: kinds, takes: "kind", help: `only pages of these kinds: ${PAGE_KINDS.join(", ")}` },
} as const satisfies FlagTable;

/** They narrow or shape what a job gives as its pages and documents. */
export const DOCUMENT_OPTIONS = {
  /** CSS selectors by the name of the field that they fill, or a list of `NAME=CSS`. */
  select: { type: "pairs", parse: selectors, takes: "name=css", help: "add a field from a CSS selector; repeatable" },
  chunk: {
    parse: wholeNumber(20),
    takes: "size",
    help: "jsonl, csv: split pages by heading into parts of at most this many characters",
  },
  ...FILTER_OPTIONS,
  purpose: { type: PURPOSES, takes: "use", help: "leave out what publishers refuse for search, ai-input or ai-train" },
  includeNoindex: INCLUDE_NOINDEX,
  minRelevance: {
    parse: share,
    takes: "n",
    help: "in a crawl with a topic, leave out pages below this relevance, from 0 to 1",
  },
} as const satisfies FlagTable;
