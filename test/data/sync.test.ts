import { spawnSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, renameSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Writable } from "node:stream";
import { describe, expect, test, vi } from "vitest";
import { VectorStore } from "../../examples/vector-store/store.js";
import { type CrawlOptions, type DocumentOptions, open, type Site, type SyncStep } from "../../src/index.js";
import { IndexReader } from "../../src/products/search/reader.js";
import { emptyCluster, hasServers, servers } from "../cluster/support.js";
import { crawled } from "../support/crawls.js";
import { anchors, html, story, times, words } from "../support/pages.js";
import { moved, type Reply, serve, served } from "../support/web.js";
import { COMMAND, collect, tempFolder, tempSite } from "../support/workspace.js";

function article(n: number, added = "", head = ""): string {
  const sections = times(4, (k) => `<h2>Part ${k}</h2><p>${words(`${n} ${k}`, 60)}${k === 1 ? added : ""}.</p>`);
  return html(`Article ${n}`, `<main><h1>Article ${n}</h1>${sections.join("")}</main>`, head);
}

/** A crawled site, and a store that must equal a full export after each sync. */
async function setUp(given?: Site, options: CrawlOptions = {}) {
  const routes: Record<string, Reply> = Object.fromEntries(times(8, (n) => [`/p${n}`, article(n)]));
  routes["/"] = html("Home", `<p>${words("home")}</p>${anchors(Object.keys(routes))}`);
  const [web, site] = [await serve(routes), given ?? (await tempSite())];
  await site.crawl(web.url(), options);
  const [file, store] = [join(tempFolder(), "store.sync"), new Map<string, { hash: string; url: string }>()];
  /** Returns the step's kind and path. */
  function apply(step: SyncStep): string {
    const url = step.op === "upsert" ? step.url : store.get(step.id)?.url;
    if (step.op === "upsert") store.set(step.id, { hash: step.hash, url: step.url });
    else store.delete(step.id);
    return `${step.op} ${url?.slice(web.origin.length)}`;
  }
  async function sync(wanted: DocumentOptions = {}, from = site): Promise<string[]> {
    const steps = (await collect(from.sync(file, wanted))).map(apply);
    const rows = await collect(from.documents(wanted));
    expect(store).toEqual(new Map(rows.map(({ id, hash, url }) => [id, { hash, url }])));
    expect(store.size).toBe(rows.length);
    return steps.sort();
  }
  return { routes, web, site, file, store, apply, sync };
}

async function followsPages({ routes, site, sync }: Awaited<ReturnType<typeof setUp>>): Promise<void> {
  expect(await sync()).toHaveLength(9);
  const reads = vi.spyOn(IndexReader.prototype, "documentsOf");
  await site.recrawl();
  expect([await sync(), reads.mock.calls]).toEqual([[], []]);
  Object.assign(routes, {
    "/p1": article(1, " and more"),
    "/p2": { status: 410 },
    "/p3": article(3, "", '<meta name="robots" content="noindex">'),
    "/p5": article(4),
  });
  await site.recrawl();
  expect(await sync()).toEqual(["delete /p2", "delete /p3", "delete /p5", "upsert /p1"]);
  expect(reads.mock.calls.flat(2)).toHaveLength(4);
  reads.mockRestore();
  await site.index({ rebuild: true });
  expect(await sync()).toEqual([]);
  routes["/p3"] = article(3);
  await site.recrawl();
  expect(await sync()).toEqual(["upsert /p3"]);
}

test("follows edits, removals, noindex and copies, and reads no other page", async () => followsPages(await setUp()));

test("an edit replaces one chunk, also if it moves the page's date, and equal chunks have ids of their own", async () => {
  const { routes, site, sync } = await setUp();
  await sync({ chunk: 600 });
  routes["/p1"] = article(1, " and more", '<meta property="article:modified_time" content="2024-05-06">');
  await site.recrawl();
  expect(await sync({ chunk: 600 })).toEqual(["delete /p1", "upsert /p1"]);
  routes["/p1"] = html("Echo", `<p>${words("echo", 70)}</p>`.repeat(3));
  await site.recrawl();
  await sync({ chunk: 600 });
});

test("follows filters, the chunk size and a robots.txt", async () => {
  const { routes, site, web, sync } = await setUp();
  expect(await sync({ include: "/p*", exclude: ["/p0", "/p1"] })).toHaveLength(6);
  expect(await sync({ include: "/p*", exclude: "/p2" })).toEqual(["delete /p2", "upsert /p0", "upsert /p1"]);
  expect(await sync({ kind: "product,thread" })).toHaveLength(7);
  await sync({ chunk: 600 });
  await sync({ purpose: "ai-input" });
  routes["/robots.txt"] = served("text/plain", "User-agent: *\nContent-Signal: /p4 ai-input=no");
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 48 * 3600_000, shouldAdvanceTime: true });
  await site.recrawl().finally(() => vi.useRealTimers());
  expect([web.count("/robots.txt"), await sync({ purpose: "ai-input" })]).toEqual([2, ["delete /p4"]]);
});

test("loses no step to a failure, even if the crawl changes before the next try", async () => {
  const { routes, site, file, apply, sync } = await setUp();
  const full = new Writable({ write: (_, __, done) => setImmediate(done, new Error("no room")) });
  await expect(site.export("jsonl", { out: full, sync: file, chunk: 600 })).rejects.toThrow("no room");
  expect((await sync({ chunk: 600 })).length).toBeGreaterThan(30);
  routes["/p1"] = article(1, " and more");
  await site.recrawl();
  for await (const step of site.sync(file, { chunk: 600 })) if (apply(step)) break;
  routes["/p1"] = article(1);
  await site.recrawl();
  expect(await sync({ chunk: 600 })).toEqual(["delete /p1"]);
});

test.skipIf(process.platform !== "linux")(
  "loses no step when `> FILE` takes only a part of the last write",
  async () => {
    const { site, file, sync } = await setUp();
    const out = join(tempFolder(), "steps.jsonl");
    writeFileSync(out, Buffer.alloc(2 ** 24 - 100));
    const command = [process.execPath, COMMAND, "export", "jsonl", "--dir", site.dir!];
    const script = `ulimit -f ${2 ** 24 / 1024}; exec "$@" >> "$0"`;
    const { status, stderr } = spawnSync("bash", ["-c", script, out, ...command, "--sync", file], { encoding: "utf8" });
    expect([status, stderr]).toEqual([1, expect.stringMatching(/no room for the export/)]);
    expect(await sync()).toHaveLength(9);
  },
);

test("repeats the steps of an export that was interrupted during its last write", async () => {
  const [{ site, file, sync }, stopper] = [await setUp(), new AbortController()];
  const out = new Writable({ write: (_, __, done) => done(void stopper.abort()) });
  await expect(site.export("jsonl", { out, sync: file, signal: stopper.signal })).rejects.toThrow();
  expect(await sync()).toHaveLength(9);
});

test("follows pages that are removed, moved or narrowed out of the crawl", async () => {
  const { routes, site, web, sync } = await setUp();
  await sync({ chunk: 600 });
  Object.assign(routes, { "/p1": moved("/q1", 301), "/q1": article(1) });
  await site.recrawl();
  expect(await sync({ chunk: 600 })).toEqual(expect.arrayContaining(["delete /p1", "upsert /q1"]));
  await site.crawl(web.url(), { exclude: "/p2" });
  await sync({ chunk: 600 });
  await site.prune({ keep: 4 });
  expect(await sync({ chunk: 600 })).toContainEqual(expect.stringMatching(/^delete/));
  await site.crawl([], { remove: web.url() });
  await sync({ chunk: 600 });
});

test("follows a restored crawl and a new one of the same site, and refuses another site's", async () => {
  const { routes, site, web, file, sync } = await setUp();
  const backup = join(tempFolder(), "backup");
  cpSync(site.dir!, backup, { recursive: true });
  routes["/p1"] = article(1, " and more");
  await site.recrawl();
  await sync();
  const restored = await open(backup);
  expect(await sync({}, restored).finally(() => restored.close())).toEqual(["upsert /p1"]);
  routes["/p2"] = undefined;
  expect(await sync({}, (await crawled(web.url())).site)).toEqual(["delete /p2", "upsert /p1"]);
  routes["/"] = undefined;
  await expect(collect((await crawled(web.url())).site.sync(file))).rejects.toThrow(/has none of its pages/);
  const other = await crawled((await serve({ "/": story("other") })).url());
  await expect(collect(other.site.sync(file))).rejects.toThrow(/in step with another crawl/);
});

test("keeps the rows of pages that a new crawl has missed, until it has them or knows them to be gone", async () => {
  const { routes, web, file, apply, sync } = await setUp();
  await sync();
  const { site } = await crawled(web.url(), { maxPages: 2, retries: 0 });
  const onWarning = vi.fn();
  const steps = async () => (await collect(site.sync(file, { onWarning }))).map(apply);
  expect(await steps()).toEqual([]);
  expect(onWarning).toHaveBeenLastCalledWith(expect.stringMatching(/^Kept the rows of 7 pages/));
  Object.assign(routes, { "/p5": { status: 404 }, "/p6": { status: 403 }, "/p7": { status: 500 } });
  await site.crawl(web.url(), { maxPages: 100 });
  expect(await steps()).toEqual(["delete /p5"]);
  expect(onWarning).toHaveBeenLastCalledWith(expect.stringMatching(/^Kept the rows of 2 pages/));
  expect(await sync({ exclude: ["/p6", "/p7"] }, site)).toEqual(["delete /p6", "delete /p7"]);
});

test("keeps the rows when a new crawl finds only a notice, and deletes a page that a whole one finds no link to", async () => {
  const { routes, web, file, apply, sync } = await setUp();
  await sync();
  routes["/"] = html("Maintenance", "<p>We will be back soon.</p>");
  expect((await collect((await crawled(web.url())).site.sync(file))).map(apply)).toEqual(["upsert /"]);
  routes["/"] = html("Home", `<p>${words("home")}</p>${anchors(times(7, (n) => `/p${n}`))}`);
  expect(await sync({}, (await crawled(web.url())).site)).toEqual(["delete /p7", "upsert /"]);
});

test("deletes nothing while the archive is damaged, and catches up when it is back", async () => {
  const { site, file, sync } = await setUp();
  await sync();
  const [archive, aside] = [
    join(site.dir!, "warc", readdirSync(join(site.dir!, "warc"))[0]!),
    join(tempFolder(), "aside"),
  ];
  renameSync(archive, aside);
  await site.index({ rebuild: true });
  expect(await collect(site.sync(file, { chunk: 600 }))).toEqual([]);
  renameSync(aside, archive);
  expect((await sync({ chunk: 600 })).filter((step) => step.startsWith("delete"))).toHaveLength(9);
});

test("refuses a file that is foreign, damaged, in use or the crawl's own", async () => {
  const { site, file, sync } = await setUp();
  const attempt = (path: string) => collect(site.sync(path));
  writeFileSync(file, "my notes");
  await expect(attempt(file)).rejects.toThrow(/was not written by --sync/);
  expect(readFileSync(file, "utf8")).toBe("my notes");
  cpSync(join(site.dir!, "crawl.db"), file);
  await expect(attempt(file)).rejects.toThrow(/was not written by --sync/);
  await expect(attempt(join(site.dir!, "index.db"))).rejects.toThrow(/part of the crawl/);
  await expect(attempt(tempFolder())).rejects.toThrow(/Give --sync a file/);
  rmSync(file);
  for await (const _ of site.sync(file)) await expect(attempt(file)).rejects.toThrow(/Another export/);
  await sync({ exclude: "*" });
  truncateSync(file, statSync(file).size / 2);
  await expect(attempt(file)).rejects.toThrow(/is damaged/);
});

test("the other exports of text take the filters, and a folder loses what they leave out", async () => {
  const [{ site }, out] = [await setUp(), tempFolder()];
  for (const kind of ["csv", "sitemap", "markdown"] as const)
    expect(await site.export(kind, { out: join(out, kind), exclude: "/p*" })).toMatchObject({ rows: 1, filtered: 8 });
  expect(await site.export("markdown", { out: join(out, "markdown"), include: "/p1" })).toMatchObject({ removed: 1 });
  await expect(site.export("csv", { out: join(out, "csv"), kind: "blog" })).rejects.toThrow(/--kind.*article/);
});

test("the example keeps a vector store in step, and embeds only what has changed", async () => {
  const { routes, site, web } = await setUp();
  const embed = vi.fn(async (text: string) => new Float32Array([text.includes("pelican") ? 9 : 0, 1]));
  const file = join(tempFolder(), "vectors.db");
  const lost = new VectorStore(file, 2, embed);
  await lost.follow(site);
  lost.close();
  rmSync(file);
  const vectors = new VectorStore(file, 2, embed);
  await vectors.follow(site);
  Object.assign(routes, { "/p1": article(1, " pelican"), "/p2": { status: 410 } });
  await site.recrawl();
  embed.mockClear();
  await vectors.follow(site);
  expect(embed).toHaveBeenCalledTimes(1);
  const found = await vectors.nearest("pelican", 100);
  vectors.close();
  expect(found[0]!.url).toBe(web.url("/p1"));
  const rows = await collect(site.documents({ chunk: 1500 }));
  expect(found.map(({ markdown }) => markdown).sort()).toEqual(rows.map(({ markdown }) => markdown).sort());
});

describe.skipIf(!hasServers)("on a cluster", () => {
  const started = servers();

  test("follows its pages, and notices a new crawl whose revisions have the same numbers", async () => {
    const [first, second] = [await emptyCluster(started), await emptyCluster(started)];
    const scene = await setUp(first.site, first.founding);
    await followsPages(scene);
    scene.routes["/p0"] = article(0, " and more");
    await second.site.crawl(scene.web.url(), second.founding);
    for (const _ of times(4)) await second.site.recrawl();
    expect(await scene.sync({}, second.site)).toContain("upsert /p0");
  });
});
