import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import sax from "sax";
import { expect, test } from "vitest";
import { validate } from "../../src/products/check/html/validate.js";
import { times } from "../support/pages.js";
import { serve } from "../support/web.js";
import { tempFolder, Workspace } from "../support/workspace.js";
import { checked, page, to } from "./support.js";

test("groups what one template repeats, and no file configures the validator", async () => {
  const template = [to("/gone"), to("#main"), "</span>", ...times(5, (n) => to(`/${n}`))];
  const web = await serve((path) => (/^\/\d$/.test(path) ? page(path, ...template) : undefined));
  const work = new Workspace();
  work.write(".htmlvalidate.json", "not JSON");
  const { code, stdout } = await work.run("check", web.url("/0"), "--html");
  expect(code).toBe(1);
  expect(stdout.match(/^ {2}\S.*/gm)).toEqual([
    `  ${web.url("/gone")}`,
    "  #main",
    "  Stray end tag '</span>' [close-order]",
  ]);
  expect(stdout.match(/and 2 more pages/g)).toHaveLength(3);
  expect(stdout).toContain("3 errors, 0 warnings.");
});

test("exits by --fail-on, and writes --out beside the text", async () => {
  const web = await serve({ "/": page("home", "<input type=password>") });
  const work = new Workspace();
  expect(await work.json("check", web.url())).toMatchObject([{ kind: "insecure-form", severity: "warning", line: 4 }]);
  const { code, stdout } = await work.run("check", "--fail-on", "warning", "--out", "report.xml");
  expect([code, stdout]).toEqual([1, expect.stringContaining("0 errors, 1 warning.")]);
  expect(readFileSync(join(work.root, "report.xml"), "utf8")).toContain('<failure type="insecure-form"');
});

test("does not pass when the seed cannot be checked", async () => {
  const web = await serve({ "/closed": { status: 403 } });
  expect((await checked(web.url())).summary).toMatchObject({ errors: 1, passed: false });
  expect((await checked(web.url("/closed"))).summary).toMatchObject({ errors: 0, passed: false });
});

test.each([
  [[], "There is no crawl"],
  [["--depth", "1"], "without a URL"],
  [["public"], "There is no folder public"],
  [["."], "holds no HTML file"],
  [["--format", "pdf"], "--format must be"],
  [["--fail-on", "never"], "--fail-on must be"],
  [["--map", "example.com"], "FROM=TO"],
])("refuses %j", async (args, message) => {
  expect(await new Workspace().run("check", ...args)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});

test("Ctrl-C ends a check that is probing", async () => {
  const arrivals = new EventTarget();
  const outside = await serve(() => () => arrivals.dispatchEvent(new Event("request")));
  const web = await serve({ "/": page("home", to(outside.url())) });
  const { child, ended } = new Workspace().start("check", web.url());
  await once(arrivals, "request");
  child.kill("SIGINT");
  expect(await ended).toMatchObject({ code: 130, stdout: "" });
});

test("a page's text stays text in every format", async () => {
  const anchor = "%1B[2J%00%EF%BF%BF<script>]]>&amp;'";
  const web = await serve({ "/": page("home", to(`#${anchor}`), to("http://[=1+1"), to("//\x1b[31m<b>")) });
  const report = await checked(web.url());
  const written = async (format: "text" | "junit" | "csv" | "html"): Promise<string> => {
    const file = join(tempFolder(), "report");
    await report.write(format, file);
    const text = readFileSync(file, "utf8");
    expect(text).not.toMatch(/[^\P{Cc}\r\n]|\uffff/u);
    return text;
  };
  expect(await written("text")).toContain("3 errors");
  expect(parse(await written("csv"), { columns: true })).toMatchObject([{ line: "5" }, { line: "6" }, { line: "4" }]);

  const tags: string[] = [];
  const parser = sax.parser(true);
  parser.onopentag = ({ name }) => tags.push(name);
  parser.write(await written("junit")).close();
  expect(tags.join(" ")).toBe(`testsuites testsuite testcase system-out${" testcase failure".repeat(3)}`);

  const html = await written("html");
  expect(html).not.toMatch(/<script|<b>/);
  expect(await validate(Buffer.from(html))).toEqual([]);
});
