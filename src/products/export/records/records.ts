// Reads the records of a crawl's pages from the archive, and writes them.

import { checkRecordSelector } from "../../../content/extract/selectors.js";
import { Columns } from "../../../content/records/columns.js";
import type { RecordQuery } from "../../../content/records/records.js";
import { batchesOf } from "../../../model/batches.js";
import type { DataRecord, RecordType } from "../../../model/document.js";
import { InputError } from "../../../model/errors.js";
import { naming } from "../../../model/option-values.js";
import { plural } from "../../../model/units.js";
import { Scratch } from "../../../store/sqlite/scratch.js";
import { LostPages } from "../../../warc/damage.js";
import type { TaskResult } from "../../search/build/page-reader.js";
import { Readers } from "../../search/build/readers.js";
import type { SourcedPage } from "../../search/search-index.js";
import { checkIsCsv, csvLines, jsonLines } from "../escaping.js";
import type { ExportJob } from "../job.js";
import { writeLines } from "../output.js";
import type { RecordOptions } from "./format.js";
import { sheetRows } from "./sheet.js";

/** The columns of so many templates are remembered. */
const MAX_TEMPLATES = 2000;
const PAGES_AT_A_TIME = 64;

const SCHEMA = `
  CREATE TABLE series (name TEXT PRIMARY KEY, template TEXT) WITHOUT ROWID;
  CREATE TABLE waiting (series TEXT, page TEXT)`;

type Read = [page: SourcedPage, result: TaskResult<"records">];

/** What the pages of one list have in common: their address without its page number. */
function seriesOf(url: string): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname.replace(/[/_-]p(?:age)?[/_-]?\d+|(?:\/index)?\.\w+$|\/$/g, "");
}

class RecordReader {
  readonly #job: ExportJob;
  readonly #options: RecordOptions;
  readonly #readers: Readers;
  readonly #scratch: Scratch;
  readonly #columns = new Map<string, Columns>();

  constructor(job: ExportJob, options: RecordOptions, readers: Readers, scratch: Scratch) {
    this.#job = job;
    this.#options = options;
    this.#readers = readers;
    this.#scratch = scratch;
  }

  async *#ask(pages: (SourcedPage & RecordQuery)[]): AsyncIterable<Read> {
    for (const some of batchesOf(pages, PAGES_AT_A_TIME)) {
      this.#job.signal?.throwIfAborted();
      const results = await this.#readers.ask("records", some);
      yield* some.map((page, at): Read => [page, results[at]!]);
    }
  }

  /** The last page of a list may have one item, which repeats nothing. It is read again once the others are known. */
  async *#pages(): AsyncIterable<Read> {
    const { each, select } = this.#options;
    const scratch = this.#scratch;
    for await (const batch of this.#job.pages(({ type }) => type === "html")) {
      const asked = batch.map(({ indexed: { fingerprint, source } }) => ({ fingerprint, source, each, select }));
      for await (const [page, result] of this.#ask(asked)) {
        const series = seriesOf(page.source.url);
        if (result.template) scratch.run("INSERT OR IGNORE INTO series VALUES (?, ?)", series, result.template);
        if (each || select || result.template || !isNumbered(page.source.url)) yield [page, result];
        else scratch.run("INSERT INTO waiting VALUES (?, ?)", series, JSON.stringify([page, result]));
      }
    }
    for (const row of scratch.rows<{ series: string; page: string }>("waiting")) {
      const read: Read = JSON.parse(row.page);
      const known = scratch.value<string>("SELECT template FROM series WHERE name = ?", row.series);
      if (known) yield* this.#ask([{ ...read[0], known }]);
      else yield read;
    }
  }

  #columnsOf(url: string, template = ""): Columns {
    const key = `${new URL(url).host} ${template}`;
    const columns = this.#columns.get(key) ?? new Columns();
    this.#columns.delete(key);
    this.#columns.set(key, columns);
    if (this.#columns.size > MAX_TEMPLATES) this.#columns.delete(this.#columns.keys().next().value!);
    return columns;
  }

  async *records(): AsyncIterable<DataRecord> {
    const { onWarning } = this.#job;
    const lost = new LostPages();
    const [empty, cut] = [new Tally(), new Tally()];
    const types = new Set<RecordType>();
    for await (const [{ source }, { type, items, template, damage, error, note }] of this.#pages()) {
      const { url } = source;
      if (damage) lost.add(url, damage);
      else if (error ?? note) cut.add(`${url} (${error ?? note})`);
      else if (items.length === 0) empty.add(url);
      if (items.length === 0) continue;
      types.add(type);
      if (type !== (this.#options.type ?? type)) continue;
      for (const fields of this.#columnsOf(url, template).place(items)) yield { url, type, fields };
    }
    lost.report(onWarning);
    if (cut.count > 0) onWarning?.(`Could read only part of ${cut}.`);
    const { each, select, type } = this.#options;
    if (type && types.size > 0 && !types.has(type))
      onWarning?.(`No record is of the type ${type}. There are: ${[...types].join(", ")}.`);
    if (empty.count === 0) return;
    if (!each && !select) onWarning?.(`Found no records on ${empty}. To point them out: --each CSS --select NAME=CSS`);
    else if (types.size === 0)
      onWarning?.(`The selectors match nothing on ${empty}. \`dragline show URL\` prints a page's HTML.`);
  }
}

const isNumbered = (url: string): boolean =>
  /[/_?&-](?:p|page|paged|pg|start|offset|from)[/_=-]?\d+(?:[/&.]|$)/i.test(url);

/** Counts pages, and keeps the first as an example. */
class Tally {
  count = 0;
  #example = "";

  add(example: string): void {
    if (this.count++ === 0) this.#example = example;
  }

  toString(): string {
    return `${plural(this.count, "page")}${this.count > 1 ? ", such as" : ":"} ${this.#example}`;
  }
}

export async function writeRecords(job: ExportJob, options: RecordOptions): Promise<void> {
  const isNamedJsonl = typeof job.out === "string" && /\.(jsonl|ndjson)$/i.test(job.out);
  const { each, select, type, format = isNamedJsonl ? "jsonl" : "csv" } = options;
  if (format === "dot") throw new InputError("Records are not a graph. Use --format csv or --format jsonl.");
  checkIsCsv(format, job);
  if (type && (each || select))
    throw new InputError("--type is for records that are found without selectors. Leave it out.");
  if (each !== undefined) naming("--each", () => checkRecordSelector(each));
  const readers = new Readers(job.archive, (await job.store.tally()).states.fetched);
  const scratch = new Scratch(SCHEMA);
  try {
    const records = job.counted(new RecordReader(job, options, readers, scratch).records());
    const lines =
      format === "jsonl"
        ? jsonLines(records)
        : csvLines(sheetRows(records, select && Object.keys(select), scratch, job), job);
    await writeLines(job.out, lines);
  } finally {
    scratch.close();
    await readers.close();
  }
}
