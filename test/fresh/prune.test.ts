import { randomBytes } from "node:crypto";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { open } from "../../src/index.js";
import { fatesOf } from "../support/crawls.js";
import { html, story, times, words } from "../support/pages.js";
import { served } from "../support/web.js";
import { collect, Workspace } from "../support/workspace.js";
import { archiveSize, priced, readArchive, watched } from "./support.js";

const stories = (count: number, edition = "") =>
  Object.fromEntries(times(count, (n) => [`/p/${n}`, story(`${n}${edition}`)]));

test("errors and copies go first, then low ranks, and the seed last", async () => {
  const pages = { "/a": story("a", "/top"), "/copy": story("a", "/top"), "/top": story("top"), "/lost": undefined };
  const { site, web } = await watched(pages, { perHost: 1 });
  const order: string[] = [];
  for (const keep of [4, 3, 2, 1, 0]) await site.prune({ keep, onPage: (url) => order.push(url) });
  expect(order).toEqual(["/lost", "/copy", "/a", "/top", "/"].map(web.url));
});

test("--dry-run changes nothing, and foretells the real run", async () => {
  const { site } = await watched(stories(20));
  const run = (...flags: string[]) => new Workspace().ok("prune", "--keep", 5, ...flags, "--dir", site.dir);
  const size = archiveSize(site.dir);
  const listed = (await run("--dry-run")).stdout.trim().split("\n");
  const estimate = await site.prune({ keep: 5, dryRun: true });
  expect([listed.length, archiveSize(site.dir), (await site.status()).retired]).toEqual([16, size, 0]);
  const { bytes } = JSON.parse((await run("--json")).stdout);
  expect(bytes).toBe(size - archiveSize(site.dir));
  expect(estimate.bytes / bytes).toBeCloseTo(1, 0);
  expect((await collect(site.pages({ reason: "pruned" }))).map(({ url }) => url)).toEqual(listed);
  await expect(site.prune({})).rejects.toThrow("--keep");
});

test("--keep-size bounds the archive, whatever else is in it", async () => {
  const robots = served("text/plain", `# ${randomBytes(8000).toString("hex")}`);
  const { site, again } = await watched({ ...stories(40), "/robots.txt": robots }, { userAgent: words("agent") });
  await again();
  const keepSize = Math.round(archiveSize(site.dir) / 3);
  await site.prune({ keepSize });
  expect(archiveSize(site.dir)).toBeLessThanOrEqual(keepSize);
  expect(archiveSize(site.dir)).toBeGreaterThan(0.8 * keepSize);
  expect(await site.prune({ keepSize })).toEqual({ pages: 0, versions: 0, bytes: 0 });
});

test("--keep-versions drops old bodies, and keeps the original of a revisit record", async () => {
  const { site, web, again } = await watched({ "/a": priced(1), "/b": priced(1) }, { perHost: 1 });
  for (const price of [2, 2, 3]) await again({ "/a": priced(price) });
  expect(await site.prune({ keepVersions: 2 })).toMatchObject({ pages: 0, versions: 1 });
  expect(await site.prune({ keepVersions: 1 })).toMatchObject({ pages: 0, versions: 1 });
  const history = await site.history(web.url("/a"));
  expect(history.map(({ stored }) => stored)).toEqual([false, false, false, true]);
  await expect(site.show(web.url("/a"), { at: history[1]!.at })).rejects.toThrow("pruned");
  expect([`${await site.show(web.url("/a"))}`, `${await site.show(web.url("/b"))}`]).toEqual([priced(3), priced(1)]);
  const { responses, orphans } = await readArchive(site.dir);
  expect([responses.filter((path) => path === "/a").length, orphans]).toEqual([2, []]);
});

test("a kept page keeps its assets", async () => {
  const image = (key: string) => served("image/png", key);
  const { site, web } = await watched(
    {
      "/": html("Home", `${words("home")}<link rel="stylesheet" href="/main.css"><a href="/a">a</a>`),
      "/main.css": served("text/css", "body { background: url(/back.png) }"),
      "/a": html("A", `${words("a")}<img src="/a.png"><a href="/">home</a><a href="/b">b</a>`),
      "/b": html("B", `${words("b")}<img src="/b.png"><a href="/">home</a>`),
      ...{ "/back.png": image("back"), "/a.png": image("a"), "/b.png": image("b") },
    },
    { assets: true },
  );
  await site.prune({ keep: 5 });
  const pruned = Object.entries(await fatesOf(site, web)).filter(([, fate]) => fate === "pruned");
  expect(pruned.map(([path]) => path).sort()).toEqual(["/b", "/b.png"]);
});

test("the index follows the records that have moved, and reads none of them again", async () => {
  const { site, web, again } = await watched(stories(3));
  await again({ "/p/0": story("edited") });
  await site.index();
  await site.prune({ keepVersions: 1 });
  expect(await site.index()).toMatchObject({ documents: 4, read: 0 });
  const documents = await collect(site.documents({ select: { title: "h1" } }));
  expect(documents.find(({ url }) => url === web.url("/p/1"))!.fields).toEqual({ title: ["Story 1"] });
});

test("a pruned crawl is searched, exported, recrawled and crawled further", async () => {
  const { site, web, again, find } = await watched(stories(9));
  await find("story");
  await site.prune({ keep: 4 });
  const kept = await find("story");
  expect([kept.length, (await collect(site.documents())).length]).toEqual([4, 4]);
  const pruned = Object.keys(stories(9)).find((path) => !kept.includes(path))!;
  const edits = { [kept[1]!]: story("edited", pruned, "/new"), "/new": story(pruned.slice(3)) };
  expect(await again(edits)).toEqual(["/new added", `${kept[1]} changed`]);
  expect(web.paths().sort()).toEqual([...kept, "/new"].sort());
  expect(await site.status()).toMatchObject({ fetched: 5, retired: 6, duplicates: 0 });
  await site.crawl(web.url(pruned));
  expect(`${await site.show(web.url(pruned))}`).toBe(story(pruned.slice(3)));
  expect((await readArchive(site.dir)).orphans).toEqual([]);
});

/** Loaded before the command, it kills the process at the n-th step that changes a file of the archive. */
const KILLER = `
  import fs from "node:fs";
  import { syncBuiltinESMExports } from "node:module";
  let left = Number(process.env.KILL_AT);
  const handle = await fs.promises.open(process.execPath);
  await handle.close();
  const handles = Object.getPrototypeOf(handle);
  for (const [owner, name] of [[handles, "appendFile"], [handles, "sync"], [fs, "rmSync"]]) {
    const real = owner[name];
    owner[name] = function (...args) {
      if (--left === 0) process.kill(process.pid, "SIGKILL");
      return real.apply(this, args);
    };
  }
  syncBuiltinESMExports();`;

test("a kill at any step loses nothing kept, and leaves no revisit record without its original", async () => {
  const { site, web, routes, again } = await watched(stories(3), { perHost: 1, sitemaps: false });
  await again();
  await again({ "/p/0": story("edited") });
  await site.index();
  await site.close();
  for (let step = 1, code: number | null = null; code !== 0; step++) {
    const workspace = new Workspace();
    cpSync(site.dir, workspace.dir, { recursive: true });
    workspace.env = {
      KILL_AT: `${step}`,
      NODE_OPTIONS: `--import ${pathToFileURL(workspace.write("kill.mjs", KILLER))}`,
    };
    ({ code } = await workspace.run("prune", "--keep", 3, "--keep-versions", 1));
    expect(code === null || (code === 0 && step > 9), `step ${step}`).toBe(true);
    const copy = await open(join(workspace.root, "crawl"));
    const expectWhole = async (): Promise<void> => {
      for (const path of ["/", "/p/0", "/p/1"]) expect(`${await copy.show(web.url(path))}`).toBe(routes[path]);
      expect((await readArchive(copy.dir)).orphans, `step ${step}`).toEqual([]);
    };
    await expectWhole();
    await copy.prune({ keep: 3, keepVersions: 1 });
    await expectWhole();
    expect((await readArchive(copy.dir)).responses.filter((path) => path.startsWith("/p/")).sort()).toEqual([
      "/p/0",
      "/p/1",
    ]);
    await copy.close();
  }
});
