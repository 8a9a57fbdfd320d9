import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseOptions } from "../../src/api/settings/parse.js";
import { story } from "../support/pages.js";
import { serve } from "../support/web.js";
import { Workspace } from "../support/workspace.js";
import { crawlFrom } from "./support.js";

test("a seed list comes from stdin, and its bad line is named while the rest is used", async () => {
  const web = await serve((path) => story(path));
  const { child, ended } = new Workspace().start("crawl", "--seeds", "-");
  child.stdin!.end(`${web.url("/a")}\rhttp://[broken\r# a comment\r${web.url("/b")}`);
  expect(await ended).toMatchObject({ code: 0, stderr: expect.stringMatching(/stdin.*\b2\b/) });
  expect(web.paths().sort()).toEqual(["/a", "/b"]);
});

test("a settings file names files beside itself, and a flag wins over it", async () => {
  const web = await serve((path) => story(path, "/linked"));
  const space = new Workspace();
  mkdirSync(join(space.root, "job"));
  space.write("job/sites.csv", Buffer.from(`\ufeffOur sites\r\nName\tWebsite\r\nHome\t${web.url()}\r\n`, "utf16le"));
  space.write(
    "job/crawl.yml",
    "seeds: sites.csv\ndepth: 0\nuser_agent: from-file\nno-sitemaps: true\nheaders:\n  Accept-Language: de\n",
  );
  await space.ok("crawl", "--config", "job/crawl.yml", "--user-agent", "from-flag");
  expect(web.requests.map(({ path }) => path)).toEqual(["/robots.txt", "/"]);
  expect(web.requests[1]?.headers).toMatchObject({ "user-agent": "from-flag", "accept-language": "de" });
});

test("a pattern may hold a comma or a space, and a time a fraction", async () => {
  const exclude = ["*,*", "*;jsessionid=*", "/Smith, John/*", "/map/@*,*,*"];
  const { parsed } = await parseOptions({ exclude, delay: "0.5s", timeout: 0.5 });
  expect(parsed).toEqual({ exclude, delay: 500, timeout: 0.5 });
});

test.each([
  ["max-page: 5", /"max-page".*Did you mean "max-pages"/],
  ['{"maxPage": 5}', /Did you mean "maxPages"/],
  ["exclude: /a/*, /b/*", /"exclude" .* is several patterns in one/],
  ["include: '*.pdf,*.zip'", /several patterns/],
  ["trust:\n  /a/*\n  /b/*", /several patterns/],
  ["exclude: ['*.{pdf,zip}']", /several patterns/],
  ["urls: https://a.invalid/, https://b.invalid/", /"urls" holds several values in one/],
  ["delay: 0.5", /"delay" counts milliseconds.*Did you mean 0.5s/],
  ["max-size: 1.5", /counts bytes.*Did you mean 1.5MB/],
  ["max-pages: 10.000", /two ways. Write 10000 or 10/],
  ['{"depth": 1, "depth": 2}', /line 1: this setting is given twice/],
  ["max-pages: 1\nmaxPages: 2", /"maxPages" and "max-pages" are the same setting/],
  ["assets: true\nno-assets: true", /same setting/],
  ["header: 'A: 1'\nheaders: 'B: 2'", /same setting/],
  ["depth: deep", /"depth" must be a whole number/],
  ["header: 'Keep-Alive: 5'", /cannot set Keep-Alive/],
  ["user: hunter2", /^(?!.*hunter2).*NAME:PASSWORD/],
])("the settings %s are refused", async (text, message) => {
  await expect(crawlFrom("http://site.invalid/", { config: new Workspace().write("settings", text) })).rejects.toThrow(
    message,
  );
});
