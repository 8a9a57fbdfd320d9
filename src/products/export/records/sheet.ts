// Records as CSV. The header needs the names of all fields, so records that were found wait in a temporary table.
import { OVERFLOW, PLAIN_NAMES } from "../../../content/records/columns.js";
import type { DataRecord } from "../../../model/document.js";
import { plural } from "../../../model/units.js";
import type { Scratch } from "../../../store/sqlite/scratch.js";
import type { Row } from "../escaping.js";
import { type ExportJob, pace } from "../job.js";

/** A crawl of many sites has thousands of names, nearly all of them empty in any one row. */
const MAX_COLUMNS = 200;
const ROWS_AT_A_TIME = 2000;

const SCHEMA = `
  CREATE TABLE records (record TEXT);
  CREATE TABLE names (name TEXT UNIQUE, uses INTEGER)`;

/** The two columns that every row has give way to fields of their names. */
function headerOf(names: readonly string[]): Row {
  const free = (name: string): string => (names.includes(name) ? free(`_${name}`) : name);
  return [...names, free("type"), free("page")];
}

function rowOf({ url, type, fields }: DataRecord, names: readonly string[]): Row {
  return [...names.map((name) => (Object.hasOwn(fields, name) ? fields[name] : "")), type, url];
}

/** `selected` has the names of the fields, if they are known beforehand. */
export async function* sheetRows(
  records: AsyncIterable<DataRecord>,
  selected: readonly string[] | undefined,
  scratch: Scratch,
  job: ExportJob,
): AsyncIterable<Row> {
  if (selected) {
    yield headerOf(selected);
    for await (const record of records) yield rowOf(record, selected);
    return;
  }
  scratch.exec(SCHEMA);
  for await (const record of records) {
    scratch.run("INSERT INTO records VALUES (?)", JSON.stringify(record));
    for (const name of Object.keys(record.fields))
      scratch.run("INSERT INTO names VALUES (?, 1) ON CONFLICT DO UPDATE SET uses = uses + 1", name);
  }
  const query = `SELECT name FROM (SELECT rowid AS seen, name FROM names ORDER BY uses DESC LIMIT ${MAX_COLUMNS}) ORDER BY seen`;
  const common = scratch.all<{ name: string }>(query).map(({ name }) => name);
  const rare = scratch.value<number>("SELECT count(*) FROM names")! - common.length;
  const kept = new Set([...PLAIN_NAMES.filter((name) => common.includes(name)), ...common]);
  if (kept.delete(OVERFLOW) || rare > 0) kept.add(OVERFLOW);
  if (rare > 0)
    job.onWarning?.(
      `The column "${OVERFLOW}" holds the ${plural(rare, "rarest field")}. To keep all apart: --format jsonl, or fewer pages with --include GLOB`,
    );

  const names = [...kept];
  yield headerOf(names);
  for (const row of scratch.rows<{ seq: number; record: string }>("records")) {
    if (row.seq % ROWS_AT_A_TIME === 0) await pace(job);
    const record: DataRecord = JSON.parse(row.record);
    const { fields } = record;
    const others = Object.entries(fields).flatMap(([name, value]) => (kept.has(name) ? [] : `${name}: ${value}`));
    if (others.length > 0) fields[OVERFLOW] = [fields[OVERFLOW] ?? [], ...others].flat().join("\n");
    yield rowOf(record, names);
  }
}
