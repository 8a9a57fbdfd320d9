import { jsonLines } from "./escaping.js";
import { DOCUMENT_OPTIONS, defineFormat } from "./format.js";
import { writeLines } from "./output.js";

export const jsonl = defineFormat({
  name: "jsonl",
  title: "JSON Lines",
  help: "a line for each page: text, Markdown and metadata",
  options: DOCUMENT_OPTIONS,
  fileName: () => "crawl.jsonl",
  reads: "index",
  write: (job) => writeLines(job.out, jsonLines(job.documents())),
});
