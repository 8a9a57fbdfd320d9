import { RECORD_TYPES } from "../../../model/document.js";
import { text } from "../../../model/option-values.js";
import type { ValuesOf } from "../../../model/options.js";
import { DOCUMENT_OPTIONS, defineFormat, SPREADSHEET } from "../format.js";
import { FORMAT } from "../graph.js";

const { chunk: _, ...SHARED } = DOCUMENT_OPTIONS;

const OPTIONS = {
  ...SHARED,
  /** For `records`: a CSS selector that matches each record. `select` then applies inside each match. */
  each: { parse: text, takes: "css", help: "records: a row for each match, with --select applied inside it" },
  /** For `records`: only those of this type. */
  type: { type: RECORD_TYPES, takes: "type", help: `records: only those of one type: ${RECORD_TYPES.join(", ")}` },
  format: FORMAT,
  spreadsheet: SPREADSHEET,
} as const;

export type RecordOptions = ValuesOf<typeof OPTIONS>;

export const records = defineFormat({
  name: "records",
  title: "records",
  help: "a row for each item of a list, product, article, event, job or recipe",
  options: OPTIONS,
  fileName: ({ format = "csv" }) => `records.${format}`,
  asJson: { format: "jsonl" },
  reads: "index",
  unit: "record",
  write: async (job, options) => (await import("./records.js")).writeRecords(job, options),
});
