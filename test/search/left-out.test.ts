import { readdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { open } from "../../src/index.js";
import { INDEX_MIGRATIONS } from "../../src/products/search/sqlite/schema.js";
import { openDatabase } from "../../src/store/sqlite/database.js";
import { crawled, madeUpWeb } from "../support/crawls.js";
import { html, story, words } from "../support/pages.js";
import { moved, serve, served } from "../support/web.js";
import { collect, tempFolder, Workspace } from "../support/workspace.js";

const hidden = (key) => html(`Hidden ${key}`, `<p>zebra ${words(key)}</p>`, '<meta name="robots" content="noindex">');
const SITE = {
  "/robots.txt": served("text/plain", "User-agent: *\nContent-Signal: ai-train=no"),
  "/": story("home", "/h1", "/h2", "/a", "/b"),
  "/h1": hidden(1),
  "/h2": hidden(2),
  "/a": story("twice"),
  "/b": story("twice"),
};

describe("pages marked noindex", () => {
  test("are named by each command that leaves them out, with the way to get them", async () => {
    const [web, work] = [await serve(SITE), new Workspace()];
    const table = /2 marked noindex +→ --include-noindex.*\n +1 with the content of another page +→ .*--trust/;
    const crawl = await work.ok("crawl", web.url());
    expect(crawl.stderr).toMatch(table);
    expect(crawl.stderr).toContain("The crawl is complete.");
    const exported = await work.ok("export", "jsonl");
    expect(exported.stderr).toMatch(table);
    expect(exported.stderr).toMatch(/^Exported 2 pages\.[\s\S]*refuse some use of 2 exported pages: ai-train \(2\)/);
    expect((await work.ok("search", "zebra")).stderr).toMatch(
      /^Left out 2 matching pages marked noindex.*--include-noindex/,
    );
    expect((await work.ok("why", web.url("/h1"))).stdout).toMatch(
      /left out.*marked noindex\nto get it +--include-noindex/,
    );
    expect(await work.json("search", "zebra", "--include-noindex")).toMatchObject([
      { noindex: true },
      { noindex: true },
    ]);

    expect((await work.ok("crawl", "--ignore-robots")).stderr).not.toContain("noindex");
    expect(await work.json("export", "jsonl")).toHaveLength(4);
    expect(await work.json("export", "jsonl", "--no-include-noindex")).toHaveLength(2);
    expect((await work.ok("why", web.url("/h1"))).stdout).not.toContain("left out");
    expect((await work.ok("export", "sitemap")).stdout).not.toContain("/h1");
    expect((await work.ok("export", "sitemap", "--include-noindex")).stdout).toContain("/h1");
  });

  test("come and go in a folder of Markdown, and among the holders of a text", async () => {
    const { site, summary } = await crawled((await serve(SITE)).url());
    expect(summary.unlisted).toEqual({ noindex: 2, copies: 1, soft404: 0, listings: 0 });
    const out = join(tempFolder(), "docs");
    expect(await site.export("markdown", { out, includeNoindex: true })).toMatchObject({
      ...{ written: 4, unlisted: { noindex: 0, copies: 1 }, refusals: { pages: 4, "ai-train": 4 } },
    });
    const file = readdirSync(out, { recursive: true, encoding: "utf8" }).find((name) => name.endsWith("h1.md"))!;
    expect(readFileSync(join(out, file), "utf8")).toContain("\nnoindex: true\n");
    expect(await site.export("markdown", { out })).toMatchObject({ removed: 2, kept: 0, unlisted: { noindex: 2 } });
    expect(await site.copies({ text: words(1) })).toEqual([]);
    expect(await site.copies({ text: words(1) }, { includeNoindex: true })).toHaveLength(1);
  });

  test("are added to an index of the first format, whose pages are read again", async () => {
    const { site } = await crawled((await serve(SITE)).url());
    await site.index();
    const dir = site.dir!;
    await site.close();
    const [file, newer] = [join(dir, "index.db"), join(dir, "newer.db")];
    renameSync(file, newer);
    const first = `${INDEX_MIGRATIONS[0]} ATTACH '${newer}' AS newer;
      INSERT INTO pages SELECT id, fingerprint, fetched_at, ranked, alias, duplicate_url, html_host, source FROM newer.pages;
      UPDATE pages SET source = NULL, html_host = NULL WHERE source ->> 'noindex';
      INSERT INTO documents SELECT id, '', NULL, '{}', NULL, x'', x'ff', NULL, x'ff', x'ff' FROM pages WHERE source NOT NULL;
      INSERT INTO contents (rowid, body) SELECT id, 'outdated' FROM documents;
      UPDATE progress SET watermark = (SELECT watermark FROM newer.progress); PRAGMA user_version = 1`;
    openDatabase(file).exec(first).close();
    const reopened = await open(dir);
    expect(await reopened.index()).toMatchObject({ read: 4, documents: 4 });
    expect(await reopened.search("outdated")).toEqual([]);
    expect(await collect(reopened.documents({ includeNoindex: true }))).toHaveLength(4);
    await reopened.close();
  });
});

test("a crawl that a limit has cut is not called complete", async () => {
  const [web, work] = [await serve({ "/": story(0, "/1"), "/1": story(1, "/2"), "/2": story(2) }), new Workspace()];
  for (const args of [["crawl", web.url(), "--depth", 1], ["crawl"], ["status"]]) {
    const { stdout, stderr } = await work.ok(...args);
    expect(stdout + stderr).toMatch(/kept out 1 URL \(depth\)|1 URL kept out/);
    expect(stdout + stderr).not.toContain("complete");
  }
  expect(await work.json("status")).toMatchObject([{ cut: 1, lastRun: { ending: "complete" } }]);
  expect((await work.ok("crawl", "--depth", "none")).stderr).toContain("The crawl is complete.");
});

test("a sitemap lists the host where the first seed lands, and names the others", async () => {
  const { options } = madeUpWeb(({ href, host, pathname }) => {
    if (pathname.includes(".")) return undefined;
    return host === "a.test" ? moved("http://www.a.test/") : story(href, host === "b.test" ? ["/1", "/2"] : []);
  });
  const { site } = await crawled(["http://a.test/", "http://b.test/"], options);
  const [out, warnings] = [join(tempFolder(), "sitemap.xml"), [] as string[]];
  expect(await site.export("sitemap", { out, onWarning: (message) => warnings.push(message) })).toMatchObject({
    ...{ rows: 1, host: "www.a.test", otherHosts: [{ host: "b.test", pages: 3 }] },
  });
  expect(readFileSync(out, "utf8")).not.toContain("b.test");
  expect(warnings).toEqual([expect.stringMatching(/leaves out 3 pages of b\.test \(3\).*--host/)]);
  expect(await site.export("sitemap", { out, host: "b.test" })).toMatchObject({ rows: 3 });
  await expect(site.export("sitemap", { out, host: "c.test" })).rejects.toThrow("such as b.test or www.a.test");
});

test("a search warns of a page that it covers only in part, and an export has all of it", async () => {
  const long = html("Long", `<p>${words("long", 200)}</p>`.repeat(2500).concat("<p>zebra</p>"));
  const web = await serve({ "/": story("home", "/long"), "/long": long });
  const { site } = await crawled(web.url());
  const warnings: string[] = [];
  const onWarning = (warning: string) => warnings.push(warning);
  const rows = await collect(site.documents({ include: "/long", onWarning }));
  expect([rows[0]!.text.endsWith("zebra"), warnings]).toEqual([true, []]);
  expect(await site.search("zebra", { onWarning })).toEqual([]);
  expect(warnings).toEqual([`Only the first 2,000,000 characters of ${web.url("/long")} can be searched.`]);
});
