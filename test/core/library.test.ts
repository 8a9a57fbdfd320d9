import { execFile } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { crawl, InputError, open, StorageError } from "../../src/index.js";
import { builtModule } from "../../src/model/package.js";
import { crawled, fatesOf, madeUpWeb } from "../support/crawls.js";
import { story, tree } from "../support/pages.js";
import { moved, serve, served } from "../support/web.js";
import { collect, tempFolder, tempSite } from "../support/workspace.js";

test("every outcome is a value, with a body that outlives the crawl", async () => {
  const home = story("home", "/go", "/bad");
  const web = await serve({ "/": home, "/go": moved("/gone"), "/bad": { status: 500 } });
  const run = crawl(web.url(), { retries: 0 });
  const visits = (await collect(run)).sort((a, b) => a.url.localeCompare(b.url));
  expect(visits).toMatchObject([
    { kind: "page", status: 200, title: "Story home", depth: 0, links: [web.url("/go"), web.url("/bad")] },
    { kind: "failure", reason: "server-error", status: 500 },
    { kind: "redirect", location: web.url("/gone") },
    { kind: "error", status: 404 },
  ]);
  expect(await visits[0].text()).toBe(home);
  expect(await run).toMatchObject({ ending: "complete", visits: 4 });
  await expect(collect(run)).rejects.toThrow(/already started/);
});

test("a handler may be attached before the loop", async () => {
  const run = crawl((await serve(tree(5))).url("/n/0"));
  const ending = run.then((summary) => summary.ending);
  expect([(await collect(run)).length, await ending]).toEqual([5, "complete"]);
});

test("a body too large for memory is read from the archive", async () => {
  const body = Buffer.alloc(6_000_000, "large");
  const web = await serve({ "/data": served("application/octet-stream", body) });
  const same = [];
  for await (const visit of crawl(web.url("/data"))) same.push(body.equals(await visit.body()));
  expect(same).toEqual([true]);
});

test("a slow loop slows the crawl, and misses nothing", async () => {
  const web = await serve(tree(300));
  let seen = 0;
  for await (const _ of crawl(web.url("/n/0"), { concurrency: 8 })) {
    if (++seen % 100 === 1) await sleep(200);
    expect(web.paths().length - seen).toBeLessThanOrEqual(16 + 8);
  }
  expect(seen).toBe(300);
});

test("leaving the loop saves the crawl and frees its folder", async () => {
  const web = await serve(tree(200));
  const site = await tempSite();
  for await (const visit of site.crawl(web.url("/n/0"))) if (visit.depth === 2) break;
  expect(await site.status()).toMatchObject({ running: false, lastRun: { ending: "interrupted" } });
  expect((await site.crawl()).status).toMatchObject({ fetched: 200, queued: 0 });
});

test("a signal ends the run without an error, also before it begins", async () => {
  const aborter = new AbortController();
  const web = await serve({ "/": story(0, "/hangs"), "/hangs": () => aborter.abort() });
  const site = await tempSite();
  expect(await site.crawl(web.url(), { signal: AbortSignal.abort() })).toMatchObject({ ending: "interrupted" });
  expect(web.requests).toEqual([]);
  expect(await collect(site.crawl([], { signal: aborter.signal }))).toHaveLength(1);
  expect(await fatesOf(site, web)).toEqual({ "/": "fetched", "/hangs": "queued" });
});

test("a second run is refused during the first, and closing the site ends that", async () => {
  const web = await serve({ "/": story(0, "/hangs"), "/hangs": () => {} });
  const site = await tempSite();
  const run = site.crawl(web.url());
  for await (const _ of run) {
    expect((await site.status()).running).toBe(true);
    await expect(site.crawl()).rejects.toThrow(StorageError);
    await site.close();
  }
  expect((await run).ending).toBe("interrupted");
  await expect(site.status()).rejects.toThrow(/closed/);
});

test("a rule holds for its run only, and one that throws ends the run with its error", async () => {
  const web = await serve(tree(4));
  const { site } = await crawled(web.url("/n/0"), { rule: ({ url }) => url.endsWith("1") });
  expect(web.paths()).toEqual(["/n/0", "/n/1"]);
  const fault = new Error("my own");
  const rule = () => {
    throw fault;
  };
  await expect(collect(site.crawl([], { rule }))).rejects.toBe(fault);
  expect((await site.crawl()).status.fetched).toBe(4);
});

test("a fetcher is held to robots.txt, and its errors are failures", async () => {
  const { options, asked } = madeUpWeb(({ pathname }) => {
    if (pathname === "/broken") throw new Error("out of order");
    return { "/robots.txt": "User-agent: *\nDisallow: /shut", "/": story(0, "/shut", "/broken") }[pathname];
  });
  const { site } = await crawled("http://site.test/", { ...options, retries: 0 });
  expect(asked).not.toContain("http://site.test/shut");
  expect(await site.why("http://site.test/broken")).toMatchObject({
    state: "failed",
    rule: expect.stringContaining("out of order"),
  });
});

test.each([{ maxPage: 3 }, { depth: -1 }, { scope: "all" }, { rule: "yes" }, { signal: {} }])(
  "the bad option %o throws, and makes no folder",
  async (options) => {
    const dir = join(tempFolder(), "crawl");
    await expect(crawl((await serve(tree(2))).url("/n/0"), { ...options, dir })).rejects.toThrow(InputError);
    expect(existsSync(dir)).toBe(false);
  },
);

test("a folder without a crawl reads as empty, unless one is required", async () => {
  const site = await tempSite();
  expect([(await site.status()).fetched, await collect(site.pages())]).toEqual([0, []]);
  await expect(open(site.dir, { create: false })).rejects.toThrow(/no crawl/);
});

test("a program ends by itself, with nothing printed, installed or left behind", async () => {
  const web = await serve((path) => (path === "/n/1" ? () => {} : path === "/n/2" ? { status: 500 } : tree(50)(path)));
  const script = `
    import { crawl } from "${builtModule("index.js")}";
    for await (const visit of crawl("${web.url("/n/0")}", { threads: 2, timeout: 3600, maxTime: "1h" })) {
      if (process.listenerCount("SIGINT") > 0) process.exit(1);
      if (visit.depth === 3) break;
    }
    await crawl("${web.url("/n/0")}", { maxPages: 1 });`;
  const temp = tempFolder();
  const env = { ...process.env, TMPDIR: temp, TEMP: temp };
  const output = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", script], {
    env,
    timeout: 50_000,
  });
  expect([output.stdout, output.stderr, readdirSync(temp)]).toEqual(["", "", []]);
});
