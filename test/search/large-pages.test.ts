import { parse as parseCsv } from "csv-parse/sync";
import { expect, test } from "vitest";
import { compareVersions, type Version } from "../../src/content/diff/compare.js";
import { read as readText } from "../../src/content/documents/text.js";
import { extractPage, pageFields } from "../../src/content/extract/page.js";
import { html, story, times } from "../support/pages.js";
import { serve } from "../support/web.js";
import { Workspace } from "../support/workspace.js";

const url = "https://site.test/";
const between = (middle: string): string => html("Large", `<p>first</p>${middle}<p>last</p>`);
const table = (rows: number): string => between(`<table>${"<tr><td>zebra<td>stripes".repeat(rows)}</table>`);

test.each([
  ["a list", () => "<li>a".repeat(300_000), "250,000 elements"],
  ["attributes", () => `<a ${times(1_100_000, (n) => `a${n}`).join(" ")}>`, "1,000,000 lines, attributes"],
  ["character references", () => "&lt;".repeat(1_100_000), "1,000,000 lines, attributes"],
  ["lines", () => `<pre>${"a\n".repeat(1_100_000)}</pre>`, "1,000,000 lines"],
  ["words", () => "word ".repeat(1_700_000), "8,000,000 characters"],
])("a page of endless %s is read up to the limit", (_, middle, limit) => {
  const { text, note } = extractPage(between(middle()), { url });
  expect([text.includes("last"), note]).toEqual([false, expect.stringContaining(`cut short after ${limit}`)]);
});

test("a large page is read whole, and its scripts and inline images do not count", () => {
  const bulk = `<script>${"a\n".repeat(5_000_000)}</script><img src="data:image/png;base64,${"A".repeat(9e6)}">`;
  const { text, note } = extractPage(bulk + table(60_000), { url });
  expect([text.split("zebra").length - 1, note]).toEqual([60_000, undefined]);
});

test("endless JSON-LD costs only itself", () => {
  const script = `<script type="application/ld+json">[${"{},".repeat(1e6)}{}]</script>`;
  expect(extractPage(between(script), { url })).toMatchObject({
    text: "first\nlast",
    note: expect.stringContaining("JSON-LD"),
  });
});

test("matches that lie inside one another do not multiply a page", () => {
  const { fields, note } = pageFields("<div>".repeat(500) + "word ".repeat(200_000), url, { all: "div" });
  expect([fields.all!.join("").length, note]).toEqual([8e6, expect.stringContaining("the field all is cut short")]);
});

test("a text is cut short, and Markdown that would swell is read as plain text", () => {
  const read = (text: string, mediaType: string) => readText({ url, mediaType, text }, "content");
  expect(read(`${"a\n".repeat(1_100_000)}${url}last`, "text/plain")).toMatchObject({
    note: expect.stringContaining("1,000,000 lines"),
    references: [{ url: `${url}last` }],
  });
  const swelling = `${"|a".repeat(250)}\n${"|-".repeat(250)}\n${"a\n".repeat(250)}\n`.repeat(50);
  expect(read(`${swelling}*last*`, "text/markdown").text.endsWith("*last*")).toBe(true);
  expect(read("*last*", "text/markdown").text).toBe("last");
});

test("a change beyond the limit is not taken for no change", async () => {
  const headers = new Map([["content-type", ["text/html"]]]);
  const version = (end: string): Version => ({ url, headers, startedAt: 0, body: Buffer.from(table(90_000) + end) });
  const { difference } = await compareVersions(version("old"), version("new"), {});
  expect(difference?.diff).toContain("too long to be compared whole");
});

test("an export names the page that it cut short, in its row and in a warning", async () => {
  const [web, work] = [await serve({ "/": story("home", "/large"), "/large": table(90_000) }), new Workspace()];
  await work.ok("crawl", web.url(), "--no-external");
  const { stdout, stderr } = await work.ok("export", "csv");
  const rows = parseCsv<Record<string, string>>(stdout, { columns: true });
  expect(rows.map(({ note }) => note)).toEqual(["", "cut short after 250,000 elements"]);
  expect(stderr).toContain(`only part of 1 very large page: ${web.url("/large")} (cut short`);
});
