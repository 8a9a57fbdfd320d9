import { PURPOSES } from "../../content/robots/usage.js";
import { InputError } from "../../model/errors.js";
import type { Document, Selection } from "./documents.js";
import { type Cell, csvLines, type Row } from "./escaping.js";
import { DOCUMENT_OPTIONS, defineFormat, SPREADSHEET } from "./format.js";
import { writeLines } from "./output.js";

type Columns = [name: string, cell: (document: Document) => Cell][];

const ABOUT: Columns = [
  ...(["url", "title", "type", "language", "fetchedAt", "rank", "relevance"] as const).map((name): Columns[0] => [
    name,
    (document) => document[name],
  ]),
  ...(["description", "author", "published", "modified"] as const).map((name): Columns[0] => [
    name,
    ({ metadata }) => metadata[name],
  ]),
  ...PURPOSES.map((purpose): Columns[0] => [purpose, ({ usage }) => yesOrNo(usage?.[purpose])]),
];
const CHUNK: Columns = [
  ["chunk", ({ chunk }) => chunk],
  ["headings", ({ headings }) => headings?.join(" > ")],
];
const TEXT: Columns = [["text", ({ text }) => text]];
/** Each gives way to a selected field of its name. */
const REMARKS: Columns = [
  ["note", ({ note, error }) => error ?? note],
  ["similarTo", ({ similarTo }) => similarTo],
  ["kind", ({ kind }) => kind],
  ["id", ({ id }) => id],
  ["hash", ({ hash }) => hash],
];

/** The names that a selected field cannot have in a CSV file. */
const TAKEN_NAMES = [...ABOUT, ...CHUNK, ...TEXT].map(([name]) => name);

function yesOrNo(permitted: boolean | undefined): Cell {
  if (permitted === undefined) return undefined;
  return permitted ? "yes" : "no";
}

async function* rowsOf(documents: AsyncIterable<Document>, selection: Selection): AsyncIterable<Row> {
  const selected = Object.keys(selection.select ?? {}).map((name): Columns[0] => [
    name,
    ({ fields }) => fields?.[name]?.join("\n"),
  ]);
  const remarks = REMARKS.filter(([name]) => !Object.hasOwn(selection.select ?? {}, name));
  const columns = [...ABOUT, ...selected, ...(selection.chunk === undefined ? [] : CHUNK), ...TEXT, ...remarks];
  yield columns.map(([name]) => name);
  for await (const document of documents) yield columns.map(([, cell]) => cell(document));
}

export const csv = defineFormat({
  name: "csv",
  title: "CSV",
  help: "a row for each page, for a spreadsheet",
  options: { ...DOCUMENT_OPTIONS, spreadsheet: SPREADSHEET },
  fileName: () => "crawl.csv",
  reads: "index",
  async write(job, options) {
    const clash = TAKEN_NAMES.find((name) => Object.hasOwn(options.select ?? {}, name));
    if (clash) throw new InputError(`The CSV file has a column ${clash} already. Give that --select another name.`);
    await writeLines(job.out, csvLines(rowsOf(job.documents(), options), job));
  },
});
