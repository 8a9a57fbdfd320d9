// An export format: `dragline export bookmarks` writes the file that every browser imports as bookmarks.
// To add it, copy it to src/products/export/ and name it in the list in formats.ts there.
import { text } from "../../src/model/option-values.js";
import { xmlText } from "../../src/products/export/escaping.js";
import { DOCUMENT_OPTIONS, defineFormat } from "../../src/products/export/format.js";
import type { ExportJob } from "../../src/products/export/job.js";
import { writeLines } from "../../src/products/export/output.js";

const OPTIONS = {
  purpose: DOCUMENT_OPTIONS.purpose,
  heading: { parse: text, takes: "text", help: "bookmarks: the name of their folder (default: Crawl)" },
};

async function* lines(job: ExportJob, heading: string): AsyncIterable<string> {
  yield '<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=UTF-8">\n';
  yield `<DL>\n<DT><H3>${xmlText(heading)}</H3>\n<DL>\n`;
  for await (const { url, title } of job.documents())
    yield `<DT><A HREF="${xmlText(url)}">${xmlText(title || url)}</A>\n`;
  yield "</DL>\n</DL>\n";
}

export const bookmarks = defineFormat({
  name: "bookmarks",
  title: "bookmarks",
  help: "a bookmark for each page, for a browser to import",
  options: OPTIONS,
  fileName: () => "bookmarks.html",
  reads: "index",
  write: (job, { heading = "Crawl" }) => writeLines(job.out, lines(job, heading)),
});
