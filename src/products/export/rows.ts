import { PURPOSES } from "../../content/robots/usage.js";
import { safeJson } from "../../model/safe-text.js";
import type { Document, Selection } from "./documents.js";
import { type Cell, csvLine } from "./escaping.js";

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
  ...PURPOSES.map((purpose): Columns[0] => [purpose, ({ usage }) => answerOf(usage?.[purpose])]),
];
const CHUNK: Columns = [
  ["chunk", ({ chunk }) => chunk],
  ["headings", ({ headings }) => headings?.join(" > ")],
];
const TEXT: Columns = [["text", ({ text }) => text]];
const NOTE: Columns[0] = ["note", ({ note, error }) => error ?? note];

/** The names that a selected field cannot have in a CSV file. */
export const CSV_COLUMNS = [...ABOUT, ...CHUNK, ...TEXT, NOTE].map(([name]) => name);

function answerOf(permitted: boolean | undefined): Cell {
  if (permitted === undefined) return undefined;
  return permitted ? "yes" : "no";
}

export async function* jsonLines(rows: AsyncIterable<unknown>): AsyncIterable<string> {
  for await (const row of rows) yield `${safeJson(row)}\n`;
}

export async function* csvLines(documents: AsyncIterable<Document>, selection: Selection): AsyncIterable<string> {
  const selected = Object.keys(selection.select ?? {}).map((name): Columns[0] => [
    name,
    ({ fields }) => fields?.[name]?.join("\n"),
  ]);
  const columns = [...ABOUT, ...selected, ...(selection.chunk === undefined ? [] : CHUNK), ...TEXT, NOTE];
  yield csvLine(columns.map(([name]) => name));
  for await (const document of documents) yield csvLine(columns.map(([, cell]) => cell(document)));
}
