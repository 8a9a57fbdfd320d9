import { copyFileSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { open } from "../../src/index.js";
import { openDatabase } from "../../src/store/sqlite/database.js";
import { tryLock } from "../../src/store/sqlite/lock.js";
import { story, tree, words } from "../support/pages.js";
import { serve } from "../support/web.js";
import { collect, tempFolder, Workspace } from "../support/workspace.js";
import { crawled } from "./crawled.js";

test("while another process indexes, a search says how far behind it is and an export waits", async () => {
  const { site, web, find } = await crawled({ "/a": story("a") });
  await site.index();
  const other = await serve({ "/": story("b") });
  await site.crawl(other.url());
  const lock = tryLock(join(site.dir, "index.lock"))!;
  const onWarning = vi.fn();
  expect(await find("story", { onWarning })).toEqual(["/a"]);
  expect(onWarning).toHaveBeenCalledWith(expect.stringContaining("1 page behind"));
  const documents = await collect(site.documents({ onWarning: () => lock.release() }));
  expect(documents.map(({ url }) => url)).toEqual([web.url("/a"), other.url()]);
});

test("a search works during a crawl", async () => {
  const [web, site] = [await serve(tree(400)), await open(join(tempFolder(), "crawl"))];
  for await (const _ of site.crawl(web.url("/n/0"))) {
    await vi.waitFor(async () => expect(await site.search("story")).not.toEqual([]), 30_000);
    expect((await site.status()).running).toBe(true);
    break;
  }
  await site.close();
});

test("indexing resumes after a kill, and gives what an unbroken run gives", async () => {
  const [web, workspace] = [await serve(tree(1600)), new Workspace()];
  await workspace.ok("crawl", web.url("/n/0"));
  const file = join(workspace.dir, "index.db");
  const { child, ended } = workspace.start("index", "--threads", 2);
  const hasCommitted = (): void => {
    const database = openDatabase(file, { fileMustExist: true });
    try {
      expect(database.prepare("SELECT 1 FROM documents").get()).toBeDefined();
    } finally {
      database.close();
    }
  };
  await vi.waitFor(hasCommitted, { timeout: 50_000, interval: 5 });
  child.kill("SIGKILL");
  await ended;
  const [resumed] = await workspace.json<{ documents: number; read: number }>("index");
  expect(resumed!.documents).toBe(1600);
  expect(resumed!.read).toBeLessThan(1600);
  const hits = await workspace.json("search", `more ${words("tree 7", 3)}`);
  await workspace.ok("index", "--rebuild", "--threads", 1);
  expect(await workspace.json("search", `more ${words("tree 7", 3)}`)).toEqual(hits);
});

test("a damaged, newer or foreign index is rebuilt, and never stops a listing", async () => {
  const [web, workspace] = [await serve({ "/": story("a"), "/b": story("b") }), new Workspace()];
  await workspace.ok("crawl", web.url());
  await workspace.ok("pages");
  const [file, crawl] = [join(workspace.dir, "index.db"), join(workspace.dir, "crawl.db")];
  expect(existsSync(file)).toBe(false);
  const damage = (): void => writeFileSync(file, "not a database ".repeat(500));
  const upgrade = (): void => void openDatabase(file).exec("PRAGMA user_version = 99").close();
  for (const spoil of [damage, upgrade]) {
    spoil();
    expect(await workspace.run("search", "story")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("--rebuild"),
    });
    await workspace.ok("pages");
    await workspace.ok("index", "--rebuild");
  }
  copyFileSync(crawl, join(workspace.root, "backup"));
  await workspace.ok("crawl", web.url("/b"));
  expect(await workspace.json("search", "story")).toHaveLength(2);
  copyFileSync(join(workspace.root, "backup"), crawl);
  expect(await workspace.json("search", "story")).toHaveLength(1);
});
