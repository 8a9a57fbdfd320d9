import { randomBytes } from "node:crypto";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gunzipSync, gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { open, type Site } from "../../src/index.js";
import { openDatabase } from "../../src/store/sqlite/database.js";
import { reactApp } from "../browser/react-app.js";
import { executable } from "../browser/support.js";
import { emptyCluster, hasServers, servers } from "../cluster/support.js";
import { changesOf, priced, readArchive, watched } from "../fresh/support.js";
import { folderOf, SITE, sampleWeb } from "../promises/sample-crawl.js";
import { crawled, fatesOf, madeUpWeb } from "../support/crawls.js";
import { html, story, times, tree } from "../support/pages.js";
import { moved, type Reply, serve, served } from "../support/web.js";
import { collect, tempFolder, Workspace } from "../support/workspace.js";
import { backUp, databaseOf, filesIn, loseDatabase, pagesIn, scribble, warcOf } from "./support.js";

const tagged =
  (body: string, etag = '"1"'): Reply =>
  (request, response) =>
    request.headers["if-none-match"] === etag
      ? response.writeHead(304).end()
      : response.writeHead(200, { "content-type": "text/html", etag }).end(body);
const stories = (count: number) => Object.fromEntries(times(count, (n) => [`/p/${n}`, tagged(story(n))]));

async function opened(dir: string): Promise<Site> {
  const site = await open(dir);
  onTestFinished(() => site.close());
  return site;
}

async function repaired(site: Site) {
  const summary = await site.repair();
  expect((await site.verify()).faults).toEqual([]);
  expect(await site.repair()).toMatchObject({ repaired: false, setAside: [] });
  return summary;
}

/** Four runs over a site with one of each thing that a crawl stores. */
async function eventful() {
  const scene = await watched(
    {
      "/robots.txt": moved("/rules.txt"),
      "/rules.txt": served("text/plain", "User-agent: *\nDisallow: /private\nSitemap: /map.txt"),
      ...{ "/price": priced(1), "/tagged": tagged(story("tagged")), "/moved": moved("/price", 301) },
      ...{ "/original": story("twice"), "/copy": story("twice"), "/private": story("private"), "/skip": story("skip") },
      ...{ "/denied": story("denied"), "/gone": story("gone"), "/missing": undefined, "/logo.png": story("logo") },
      "/packed": served("text/html", gzipSync(story("packed")), { "content-encoding": "gzip" }),
      "/large": served("application/octet-stream", randomBytes(5 << 20)),
    },
    { concurrency: 1, maxPages: 2, exclude: ["/skip"] },
  );
  const { site, web, routes, again } = scene;
  Object.assign(routes, { "/map.txt": served("text/plain", web.url("/listed")), "/listed": story("listed") });
  const restore = backUp(databaseOf(site.dir));
  await site.crawl([], { maxPages: null });
  await again({ "/price": priced(2), "/denied": { status: 403 }, "/gone": undefined });
  await again({ "/price": story("price", "/new"), "/new": story("new") });
  return { ...scene, restore };
}

test.each<[string, string, (dir: string, restore: () => void) => void]>([
  ["missing", "missing", loseDatabase],
  ["empty", "empty", (dir) => writeFileSync(databaseOf(dir), "")],
  ["older", "readable", (_, restore) => restore()],
  ["no database", "damaged", (dir) => scribble(databaseOf(dir), 0, 0.1)],
  ["damaged in its format", "damaged", (dir) => openDatabase(databaseOf(dir)).exec("PRAGMA user_version = -7").close()],
  ["damaged within", "damaged", (dir) => scribble(databaseOf(dir), 0.3, 0.7)],
])("a crawl whose crawl.db is %s becomes what it was, without a request", async (_, database, damage) => {
  const { site: original, web, restore } = await eventful();
  const { dir } = original;
  const before = [await pagesIn(original), await changesOf(original), await changesOf(original, { since: "1h" })];
  await original.close();
  const archive = filesIn(join(dir, "warc"));
  damage(dir, restore);
  const found = existsSync(databaseOf(dir)) ? readFileSync(databaseOf(dir), "base64") : "";
  web.requests.length = 0;

  const site = await opened(dir);
  const summary = await repaired(site);
  expect(summary).toMatchObject({ database, lostPages: 0, damagedFiles: [], inferredSeeds: [], queued: 0 });
  expect([await pagesIn(site), await changesOf(site), await changesOf(site, { since: "1h" })]).toEqual(before);
  expect(filesIn(join(dir, "warc"))).toEqual(archive);
  if (database === "damaged") expect(summary.setAside.map((path) => readFileSync(path, "base64"))).toEqual([found]);
  expect(await site.crawl()).toMatchObject({ ending: "complete", visits: 0 });
  expect(web.requests).toEqual([]);
  await site.prune({ keepVersions: 1 });
  expect([(await site.verify()).faults, (await readArchive(dir)).orphans]).toEqual([[], []]);
});

test("an unfinished crawl keeps its queue, its settings, and seeds that it had not reached", async () => {
  const [web, other] = [await serve(tree(30)), await serve({ "/": story("other") })];
  const { site } = await crawled([web.url("/n/0"), other.url()], { maxPages: 1, depth: 2, concurrency: 1 });
  const before = await fatesOf(site);
  loseDatabase(site.dir);
  await repaired(site);
  expect(await fatesOf(site)).toEqual(before);
  expect(await site.crawl()).toMatchObject({ ending: "max-pages", visits: 0 });
  await site.crawl([], { maxPages: null });
  expect([other.count("/"), web.count("/n/0"), web.count("/n/4"), web.count("/n/29")]).toEqual([1, 1, 1, 0]);
});

test("a home page that robots.txt redirects to is not taken for the seed's visit", async () => {
  const web = await serve({ "/robots.txt": moved("/"), "/": story("home") });
  const { site } = await crawled(web.url());
  const before = await pagesIn(site);
  loseDatabase(site.dir);
  await repaired(site);
  expect(await pagesIn(site)).toEqual(before);
});

test("the archive names no secret, and the repaired crawl still wants it", async () => {
  const web = await serve(tree(3));
  const { site } = await crawled(web.url("/n/0"), { header: ["X-Token: hush-hush"] });
  expect(gunzipSync(readFileSync(warcOf(site.dir))).includes("hush")).toBe(false);
  loseDatabase(site.dir);
  await repaired(site);
  await expect(site.crawl()).rejects.toThrow("made with credentials (--header X-Token)");
});

test.each<[string, (file: string) => void]>([
  ["cut short", (file) => truncateSync(file, Math.floor(0.6 * statSync(file).size))],
  ["damaged in the middle", (file) => scribble(file, 0.4, 0.6)],
  ["damaged at its start", (file) => scribble(file, 0, 0.3)],
])("a file that is %s costs only the pages there, and they are fetched whole", async (_, damage) => {
  const { site, web, again } = await watched(stories(20), { concurrency: 1 });
  await again();
  await site.index();
  damage(warcOf(site.dir));
  const damaged = readFileSync(warcOf(site.dir));

  const { lostPages, fetched, damagedFiles, setAside } = await repaired(site);
  expect([lostPages + fetched, lostPages > 0, fetched > 10]).toEqual([21, true, true]);
  expect([damagedFiles[0]!.file, readFileSync(setAside[0]!)]).toEqual(["dragline-00001.warc.gz", damaged]);
  expect(await site.search("story", { limit: 100 })).toHaveLength(fetched);
  web.requests.length = 0;
  await site.crawl();
  expect(web.paths()).toHaveLength(lostPages);
  expect(web.requests.filter(({ headers }) => headers["if-none-match"])).toEqual([]);
  await again({ "/p/19": story("edited") });
  await site.prune({ keepVersions: 1 });
  expect([(await site.search("story", { limit: 100 })).length, (await site.verify()).faults]).toEqual([21, []]);
});

test("a lost file leaves the version before it, and is taken in again if it comes back", async () => {
  const { site, web, again } = await watched({ "/a": tagged(priced(1)) });
  await again({ "/a": tagged(priced(2), '"2"') });
  const restore = backUp(warcOf(site.dir, 2));
  rmSync(warcOf(site.dir, 2));
  expect(await repaired(site)).toMatchObject({ lostPages: 1, lostVisits: 1, fetched: 2 });
  expect(String(await site.show(web.url("/a")))).toBe(priced(1));
  restore();
  expect(await repaired(site)).toMatchObject({ lostPages: 0, recoveredVisits: 0 });
  expect(String(await site.show(web.url("/a")))).toBe(priced(2));

  rmSync(warcOf(site.dir, 2));
  await repaired(site);
  web.requests.length = 0;
  await site.crawl();
  expect(web.requests.map(({ path, headers }) => [path, headers["if-none-match"]])).toEqual([["/a", undefined]]);
  expect(existsSync(warcOf(site.dir, 2))).toBe(false);
});

test("without the database and the first file, the pages of a round of 304s are queued", async () => {
  const { site, web, again } = await watched(stories(3));
  await again();
  loseDatabase(site.dir);
  rmSync(warcOf(site.dir));
  expect(await repaired(site)).toMatchObject({ lostPages: 4, fetched: 0, queued: 4 });
  await site.crawl();
  expect(String(await site.show(web.url("/p/2")))).toBe(story(2));
});

test.each(["older", "missing"])("after a prune, which renames files, with a crawl.db that is %s", async (kind) => {
  const { site, web, again } = await watched({ ...stories(3), "/a": priced(1) });
  const restore = backUp(databaseOf(site.dir));
  await again({ "/a": priced(2) });
  await site.prune({ keepVersions: 1 });
  await again({ "/p/0": story("edited") });
  if (kind === "older") restore();
  else loseDatabase(site.dir);
  expect(await repaired(site)).toMatchObject({ fetched: 5, lostPages: 0 });
  const bodies = await Promise.all(["/a", "/p/0", "/p/1"].map((path) => site.show(web.url(path))));
  expect(bodies.map(String)).toEqual([priced(2), story("edited"), story(1)]);
});

test("pruned pages stay pruned without the database, unless they were fetched again", async () => {
  const web = await serve((path) =>
    /^\/\d?$/.test(path) ? story(path, `/${Math.min(Number(path.slice(1)) + 1, 6)}`) : undefined,
  );
  const { site } = await crawled(web.url());
  await site.prune({ keep: 4 });
  await site.prune({ keep: 2 });
  const pruned = async () => (await collect(site.pages({ reason: "pruned" }))).map(({ url }) => url).sort();
  const [revived, ...rest] = await pruned();
  await site.crawl([revived!]);
  expect(rest).toHaveLength(4);
  loseDatabase(site.dir);
  expect(await repaired(site)).toMatchObject({ fetched: 3, queued: 0 });
  expect(await pruned()).toEqual(rest);
  expect(await site.crawl()).toMatchObject({ visits: 0 });
  expect(await site.crawl([rest[0]!])).toMatchObject({ visits: 1 });
});

test("the seed of an archive in format 1 is inferred", async () => {
  const dir = join(tempFolder(), "crawl");
  cpSync(join(folderOf(1), "crawl"), dir, { recursive: true });
  const site = await opened(dir);
  const [pages, changes] = [await pagesIn(site), await changesOf(site)];
  loseDatabase(dir);
  expect(await repaired(site)).toMatchObject({ inferredSeeds: [`${SITE}/`], inferredSettings: {} });
  const failed = { [`${SITE}/down`]: expect.objectContaining({ state: "queued" }) };
  expect([await pagesIn(site), await changesOf(site)]).toEqual([{ ...pages, ...failed }, changes]);
  const { options, asked } = sampleWeb(2);
  await site.crawl([], options);
  expect(asked.filter((url) => !/robots|404-check/.test(url)).sort()).toEqual(
    ["/down", "/far", "/further"].map((path) => SITE + path),
  );
});

describe.skipIf(!executable)("rendered pages", () => {
  const routed = html(
    "App",
    `<div id="root"></div><script>(onhashchange = () => root.innerHTML =
      '<p>view ' + location.hash.repeat(40) + '</p><a href="#/one">one</a><a href="#/two">two</a>')()</script>`,
  );
  test.each([
    ["with data and scripts", reactApp, { maxPages: 4 }],
    ["with assets", reactApp, { maxPages: 6, assets: true }],
    ["of hash routes", async () => ({ "/": routed }), {}],
  ])("%s come back", async (_, routes, options) => {
    const web = await serve(await routes());
    const { site } = await crawled(web.url(), { ...options, concurrency: 1 });
    await site.recrawl({ all: true });
    const read = async () => [
      await fatesOf(site),
      (await collect(site.documents())).map(({ url, text }) => url + text).sort(),
    ];
    const before = await read();
    loseDatabase(site.dir);
    await repaired(site);
    expect(await read()).toEqual(before);
    await site.prune({ keep: 2 });
    expect((await site.verify()).faults).toEqual([]);
  });
});

/** Loaded before the command, it kills the process at the n-th step that gives or takes a file's name. */
const KILLER = `
  import fs from "node:fs";
  import { syncBuiltinESMExports } from "node:module";
  let left = Number(process.env.KILL_AT);
  for (const [owner, name] of [[fs, "linkSync"], [fs, "renameSync"], [fs, "rmSync"], [fs.promises, "rename"]]) {
    const real = owner[name];
    owner[name] = function (...args) {
      if (fs.existsSync(args[0]) && --left === 0) process.kill(process.pid, "SIGKILL");
      return real.apply(this, args);
    };
  }
  syncBuiltinESMExports();`;

test("a kill at any step loses nothing", async () => {
  const { site, again } = await watched(stories(8), { concurrency: 1 });
  const restore = backUp(databaseOf(site.dir));
  await again({ "/p/0": story("edited") });
  await site.close();
  restore();
  scribble(warcOf(site.dir), 0.7, 0.8);
  const results: unknown[] = [];
  for (let step = 1, code: number | null = null; code !== 0; step++) {
    const workspace = new Workspace();
    cpSync(site.dir, workspace.dir, { recursive: true });
    workspace.env = {
      KILL_AT: `${step}`,
      NODE_OPTIONS: `--import ${pathToFileURL(workspace.write("kill.mjs", KILLER))}`,
    };
    ({ code } = await workspace.run("repair"));
    expect(code === null || (code === 0 && step > 4), `step ${step}`).toBe(true);
    const copy = await opened(workspace.dir);
    await repaired(copy);
    results.push(await pagesIn(copy));
  }
  for (const result of results) expect(result).toEqual(results.at(-1));
});

describe.skipIf(!hasServers)("a cluster crawl", () => {
  const started = servers();

  test("has an archive that can be made into a crawl in a folder", async () => {
    const { site, founding } = await emptyCluster(started);
    const { options } = madeUpWeb(({ pathname }) => tree(12)(pathname));
    await site.crawl("http://site.example/n/0", { ...options, ...founding, user: "ada:secret" });
    const id = readdirSync(founding.archive)[0]!;
    expect(statSync(join(founding.archive, id)).mode & 0o777).toBe(0o700);
    const dir = join(tempFolder(), "new");
    cpSync(join(founding.archive, id), join(dir, "warc", id), { recursive: true });
    const copy = await opened(dir);
    await repaired(copy);
    expect(await pagesIn(copy)).toEqual(await pagesIn(site));
  });
});
