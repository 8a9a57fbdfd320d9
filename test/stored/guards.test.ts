import { execFileSync, spawnSync } from "node:child_process";
import {
  appendFileSync,
  cpSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { InputError, open, StorageError } from "../../src/index.js";
import { openDatabase } from "../../src/store/sqlite/database.js";
import { watched } from "../fresh/support.js";
import { connect } from "../mcp/client.js";
import { folderOf, SITE, sampleWeb } from "../promises/sample-crawl.js";
import { serving } from "../serve/support.js";
import { crawled } from "../support/crawls.js";
import { story, tree } from "../support/pages.js";
import { serve } from "../support/web.js";
import { COMMAND, tempFolder, Workspace } from "../support/workspace.js";
import { backUp, databaseOf, filesIn, loseDatabase, scribble, warcOf } from "./support.js";

const isWindows = process.platform === "win32";

describe("no command deletes what may be the only copy", () => {
  test.each<[string, (dir: string, restore: () => void) => void]>([
    ["crawl.db is older", (_, restore) => restore()],
    ["crawl.db is empty", (dir) => writeFileSync(databaseOf(dir), "")],
    ["crawl.db is missing", loseDatabase],
    ["crawl.db is damaged", (dir) => scribble(databaseOf(dir), 0, 1)],
    ["a file is cut", (dir) => truncateSync(warcOf(dir), 2000)],
    ["a file is missing", (dir) => rmSync(warcOf(dir))],
  ])("when %s", async (_, damage) => {
    const web = await serve(tree(12));
    const { site: first } = await crawled(web.url("/n/0"), { maxPages: 3 });
    const { dir } = first;
    const restore = backUp(databaseOf(dir));
    await first.crawl([], { maxPages: null });
    await first.close();
    damage(dir, restore);
    const archive = filesIn(join(dir, "warc"));
    const site = await open(dir);
    onTestFinished(() => site.close());
    for (const act of [
      () => site.crawl(web.url("/n/0")),
      () => site.recrawl(),
      () => site.prune({ keep: 1 }),
      () => site.check(web.url("/n/0")),
    ]) {
      const error = await act().catch((thrown) => thrown);
      expect([error instanceof StorageError, error.message]).toEqual([
        true,
        expect.stringContaining("dragline repair"),
      ]);
    }
    const { code, stdout, stderr } = await new Workspace().run("verify", "--dir", dir);
    expect([code, stdout + stderr]).toEqual([1, expect.stringContaining("dragline repair")]);
    expect(filesIn(join(dir, "warc"))).toEqual(archive);
  });

  test("when crawl.db has lost its log after a kill", async () => {
    const web = await serve((path) => (path === "/n/11" ? () => {} : tree(12)(path)));
    const workspace = new Workspace();
    await workspace.ok("crawl", web.url("/n/0"), "--max-pages", 2);
    const { child, ended } = workspace.start("crawl", "--max-pages", "none");
    await vi.waitFor(async () => expect(await workspace.json("status")).toMatchObject([{ fetched: 11 }]), 30_000);
    child.kill("SIGKILL");
    await ended;
    rmSync(`${databaseOf(workspace.dir)}-wal`);
    expect(await workspace.run("crawl")).toMatchObject({ code: 1, stderr: expect.stringContaining("dragline repair") });
    expect((await workspace.ok("repair")).stdout).toMatch(/Recovered 9 visits.*11 fetched URLs, and 1 queued/s);
  });

  test("bytes that are no record are set aside, and the run goes on", async () => {
    const { site } = await watched({});
    appendFileSync(warcOf(site.dir), "half a record");
    const onWarning = vi.fn();
    await site.crawl([], { onWarning });
    expect(onWarning).toHaveBeenCalledWith(expect.stringContaining("set-aside"));
    expect(Object.values(filesIn(join(site.dir, "set-aside")))).toEqual([btoa("half a record")]);
  });

  test("so is what a killed run in format 1 had not committed", async () => {
    const dir = join(tempFolder(), "crawl");
    cpSync(join(folderOf(1), "crawl"), dir, { recursive: true });
    openDatabase(databaseOf(dir)).exec("INSERT INTO runs (started_at) VALUES (0)").close();
    cpSync(warcOf(dir, 2), warcOf(dir, 3));
    const site = await open(dir);
    onTestFinished(() => site.close());
    expect(await site.crawl([], { ...sampleWeb(2).options, maxPages: null })).toMatchObject({ ending: "complete" });
    expect(Object.values(filesIn(join(dir, "set-aside")))).toEqual([
      filesIn(join(dir, "warc"))["dragline-00002.warc.gz"],
    ]);
  });
});

describe("the index follows", () => {
  test("a restored crawl that has since made more revisions than the index has seen", async () => {
    const { site, again, find } = await watched({ "/a": story("aardvark"), "/b": story("b"), "/c": story("c") });
    const restore = backUp(databaseOf(site.dir));
    await again({ "/a": story("pelican") });
    expect(await find("pelican")).toEqual(["/a"]);
    restore();
    const onWarning = vi.fn();
    await site.export("graph", { out: join(tempFolder(), "graph.csv"), onWarning });
    expect(onWarning).toHaveBeenCalledWith(expect.stringContaining("dragline repair"));
    rmSync(warcOf(site.dir, 2));
    await again({ "/a": story("aardvark"), "/b": story("walrus"), "/c": story("walrus again") });
    expect([await find("pelican"), await find("aardvark"), await find("walrus")]).toEqual([[], ["/a"], ["/b", "/c"]]);
  });

  test.skipIf(isWindows)("in serve and mcp, a crawl that is made again, restored or repaired", async () => {
    const web = await serve({ "/a": story("aardvark"), "/b": story("pelican"), "/c": story("walrus") });
    const workspace = new Workspace();
    await workspace.ok("crawl", web.url("/a"));
    const [server, mcp] = [await serving([], workspace), await connect(workspace)];
    const expectOnly = async (...paths: string[]): Promise<void> => {
      const lists = [
        (await server.json("/api/search", { q: "story" })).hits,
        (await mcp.call("search", { query: "story" })).hits,
        await server.all("/api/pages"),
      ];
      for (const list of lists) expect(list.map(({ url }) => url).sort()).toEqual(paths.map(web.url));
      expect(await server.status()).toMatchObject({ fetched: paths.length });
    };
    await expectOnly("/a");
    rmSync(workspace.dir, { recursive: true });
    expect(await server.status()).toMatchObject({ fetched: 0 });
    await workspace.ok("crawl", web.url("/b"));
    await expectOnly("/b");
    const restoreSmaller = backUp(databaseOf(workspace.dir));
    await workspace.ok("crawl", web.url("/c"), "--exclude", `/${"long".repeat(5000)}`);
    await expectOnly("/b", "/c");
    restoreSmaller();
    await expectOnly("/b");
    await workspace.ok("repair");
    await expectOnly("/b", "/c");

    const larger = new Workspace();
    await larger.ok("crawl", web.url("/a"), "--exclude", `/${"long".repeat(20_000)}`);
    rmSync(join(workspace.dir, "warc"), { recursive: true });
    cpSync(join(larger.dir, "warc"), join(workspace.dir, "warc"), { recursive: true });
    writeFileSync(databaseOf(workspace.dir), readFileSync(databaseOf(larger.dir)));
    await vi.waitFor(() => expectOnly("/a"), { timeout: 30_000, interval: 3000 });
  });
});

test.skipIf(isWindows)("no --out lands on a file of a crawl, by whatever name", async () => {
  const [{ site, web }, { site: other }, root] = [await watched({}), await watched({}), tempFolder()];
  const at = (name: string): string => join(root, name);
  renameSync(join(site.dir, "warc"), at("disk"));
  symlinkSync(at("disk"), join(site.dir, "warc"));
  symlinkSync(site.dir, at("folder"));
  symlinkSync(databaseOf(site.dir), at("soft"));
  symlinkSync(join(site.dir, "index.db"), at("dangling"));
  linkSync(warcOf(site.dir), at("hard"));
  symlinkSync(at("hard"), at("both"));
  const names = [
    "folder/crawl.db",
    "folder/warc/new",
    "disk/dragline-00001.warc.gz",
    "soft",
    "dangling",
    "hard",
    "both",
  ];
  const report = await site.check();
  onTestFinished(() => report.close());
  web.requests.length = 0;
  for (const out of [...names.map(at), `${at("folder")}/../crawl/crawl.db-wal`, databaseOf(other.dir)]) {
    for (const act of [
      () => site.export("jsonl", { out }),
      () => site.mirror([], { out }),
      () => report.write("csv", out),
    ])
      await expect(act(), out).rejects.toEqual(
        new InputError(`${out} is part of the crawl itself. Name another place with --out.`),
      );
  }
  expect(await new Workspace().run("check", web.url(), "--dir", site.dir, "--out", at("hard"))).toMatchObject({
    code: 2,
  });
  expect([web.requests, existsSync(join(site.dir, "index.db"))]).toEqual([[], false]);
  await site.export("jsonl", { out: at("folder/pages.jsonl") });
  expect((await site.verify()).faults).toEqual([]);
});

test.skipIf(isWindows)("a crawl is closed to other users once it is signed in", async () => {
  const { site } = await watched({});
  execFileSync("chmod", ["755", site.dir]);
  await site.crawl();
  expect(statSync(site.dir).mode & 0o777).toBe(0o755);
  await site.crawl([], { user: "ada:secret" });
  expect(statSync(site.dir).mode & 0o777).toBe(0o700);
});

/** Root may write anywhere, so it runs the command as nobody, who must be able to read it. */
const reader = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};
const canRun = !isWindows && spawnSync(process.execPath, [COMMAND, "--version"], reader).status === 0;

test.skipIf(!canRun).each(["no index", "an index", "an index that is behind", "format 1"])(
  "a crawl with %s is read without permission to write",
  async (kind) => {
    const root = tempFolder();
    const [dir, temporary] = [join(root, "odd ?#% crawl"), join(root, "tmp")];
    if (kind === "format 1") cpSync(join(folderOf(1), "crawl"), dir, { recursive: true });
    else {
      const site = await open(dir);
      await site.crawl(SITE, sampleWeb(1).options);
      if (kind === "an index that is behind") await site.index();
      await site.recrawl({ ...sampleWeb(2).options, all: true });
      if (kind === "an index") await site.index();
      await site.close();
    }
    mkdirSync(temporary);
    execFileSync("sh", ["-c", 'chmod 777 "$1" "$2" && chmod -R a=rX "$3"', "sh", root, temporary, dir]);
    onTestFinished(() => void execFileSync("chmod", ["-R", "u+w", dir]));
    const before = filesIn(dir);
    const run = (...args: string[]) =>
      spawnSync(process.execPath, [COMMAND, ...args, "--dir", dir], {
        ...reader,
        env: { TMPDIR: temporary },
        encoding: "utf8",
      });
    for (const [args, said] of [
      [["status"], "fetched"],
      [["pages"], "/news"],
      [["show", `${SITE}/news`], "narwhal"],
      [["verify"], "agree"],
      [["search", "narwhal"], "/news"],
      [["export", "jsonl"], "narwhal"],
      [["export", "wacz", "--out", "-"], "datapackage.json"],
    ] as const) {
      const { status, stdout, stderr } = run(...args);
      expect([status, stdout], stderr).toEqual([0, expect.stringMatching(new RegExp(said, "i"))]);
      if (args[0] === "search") expect(stderr.includes("temporary folder")).toBe(kind !== "an index");
    }
    for (const command of ["crawl", "index", "repair"])
      expect(run(command)).toMatchObject({ status: 1, stderr: expect.stringContaining("read but not written") });
    expect([filesIn(dir), readdirSync(temporary)]).toEqual([before, []]);
  },
);

test("SQLite is told to flush the drive's cache", () => {
  expect(openDatabase(":memory:").pragma("fullfsync", { simple: true })).toBe(1);
});
