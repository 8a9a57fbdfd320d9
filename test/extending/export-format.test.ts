import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { cliReference } from "../../scripts/cli-reference.js";
import { download } from "../../src/api/explore/download.js";
import { buildProgram } from "../../src/cli/program.js";
import type { ExportKind, ExportOptions } from "../../src/index.js";
import { ExportPath } from "../../src/server/api/requests.js";
import { crawled } from "../support/crawls.js";
import { serve } from "../support/web.js";
import { tempFolder } from "../support/workspace.js";

// The one line that registers the example.
vi.mock("../../src/products/export/formats.js", async (original) => {
  const { EXPORT_FORMATS } = await original<typeof import("../../src/products/export/formats.js")>();
  const { bookmarks } = await import("../../examples/extending/export-format.js");
  return { EXPORT_FORMATS: [...EXPORT_FORMATS, bookmarks] };
});

const KIND = "bookmarks" as ExportKind;

async function crawledPage() {
  const web = await serve({ "/": "<title>Tom &amp; &lt;Jerry></title><p>A cat and a mouse.</p>" });
  const { site } = await crawled(web.url(), { external: false });
  const bookmark = `<A HREF="${web.url()}">Tom &amp; &lt;Jerry&gt;</A>`;
  return { site, bookmark, out: join(tempFolder(), "bookmarks.html") };
}

test("the library writes a new format, and checks its options", async () => {
  const { site, bookmark, out } = await crawledPage();
  expect(await site.export(KIND, { out })).toMatchObject({ rows: 1 });
  expect(readFileSync(out, "utf8")).toContain(bookmark);
  await expect(site.export(KIND, { out, heading: "" } as ExportOptions)).rejects.toThrow("--heading must be one line");
  await expect(site.export(KIND, { out, chunk: 100 })).rejects.toThrow("export bookmarks does not take --chunk");
});

test("the command has it in its help, and takes its flag", async () => {
  expect(cliReference()).toMatch(/--heading <text> +bookmarks: the name.*bookmarks +a bookmark for each page/s);
  const { site, bookmark, out } = await crawledPage();
  const args = ["export", "bookmarks", "--heading", "Cartoons", "--out", out, "--dir", site.dir!, "--quiet"];
  await buildProgram().parseAsync(args, { from: "user" });
  expect(readFileSync(out, "utf8")).toContain(`<H3>Cartoons</H3>\n<DL>\n<DT>${bookmark}`);
});

test("the server lists it, and sends it under its file name", async () => {
  const { site, bookmark } = await crawledPage();
  const files: Record<string, string> = {};
  await download(site, ExportPath.parse({ name: "bookmarks" }).name, {}, async ({ name }, piece) => {
    files[name] = (files[name] ?? "") + Buffer.from(piece);
  });
  expect(files).toEqual({ "bookmarks.html": expect.stringContaining(bookmark) });
});
