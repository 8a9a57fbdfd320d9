import { jsonLines } from "./escaping.js";
import { DOCUMENT_OPTIONS, defineFormat } from "./format.js";
import { writeLines } from "./output.js";

const OPTIONS = {
  ...DOCUMENT_OPTIONS,
  /** The path of the file that remembers what a store has been given. */
  sync: {
    type: "text",
    takes: "file",
    help: "jsonl: only the upserts and deletes since the last export with this file",
  },
} as const;

export const jsonl = defineFormat({
  name: "jsonl",
  title: "JSON Lines",
  help: "a line for each page: text, Markdown and metadata",
  options: OPTIONS,
  fileName: () => "crawl.jsonl",
  reads: "index",
  async write(job, { sync }) {
    if (sync !== undefined) return (await import("./sync/sync.js")).writeSteps(job, sync);
    await writeLines(job.out, jsonLines(job.documents()));
    return {};
  },
});
