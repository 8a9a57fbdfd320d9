import { randomBytes } from "node:crypto";
import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { InputError, open, type Site } from "../../src/index.js";
import { emptyCluster, hasServers, servers, until } from "../cluster/support.js";
import { crawled, fatesOf, madeUpWeb } from "../support/crawls.js";
import { html, story, times } from "../support/pages.js";
import { moved, serve, served } from "../support/web.js";
import { collect, tempFolder, tempSite, Workspace } from "../support/workspace.js";
import { day, head, packed, record, request, response, saved, sha1, zip } from "./foreign.js";
import { backUp, databaseOf, filesIn, loseDatabase, pagesIn, warcOf } from "./support.js";

const A = "http://a.test";
const stories = (count: number) => times(count, (n) => response(`${A}/${n}`, story(n)));
const shown = async (site: Site, url: string, at?: string) => (await site.show(url, { at })).toString();
const fetchedIn = async (site: Site) => (await collect(site.pages({ state: "fetched" }))).map(({ url }) => url).sort();
const archiveOf = (site: Site) => readdirSync(join(site.dir!, "warc")).map((name) => join(site.dir!, "warc", name));

/** The crawl is sound, and its WARC files alone give it back. */
async function expectRepairable(site: Site, archive = join(site.dir!, "warc")) {
  expect((await site.verify()).faults).toEqual([]);
  const dir = tempFolder();
  cpSync(archive, join(dir, "warc"), { recursive: true });
  const copy = await open(dir);
  onTestFinished(() => copy.close());
  expect(await copy.repair()).toMatchObject({ inferredSeeds: [], lostPages: 0 });
  expect((await copy.verify()).faults).toEqual([]);
  expect(await pagesIn(copy)).toEqual(await pagesIn(site));
  return copy;
}

test.each<[string, (records: Buffer[]) => Buffer | Promise<Buffer>]>([
  ["plain", Buffer.concat],
  ["gzipped by the record", packed],
  ["gzipped as a whole", (records) => gzipSync(Buffer.concat(records))],
  ["a WACZ", (records) => zip({ "datapackage.json": Buffer.from("{}"), "archive/a.warc.gz": packed(records) })],
  ["a WACZ that is deflated", (records) => zip({ "archive/a.warc": Buffer.concat(records) }, true)],
  ["a WACZ of WACZs", async (records) => zip({ "a.wacz": await zip({ "archive/a.warc.gz": packed(records) }) })],
])("a file that is %s is imported once, whatever its name", async (_, pack) => {
  const large = randomBytes(5 << 20);
  const records = [
    response(`<${A}/docs/>`, story("home", "/docs/next", "http://b.test/")),
    response(`${A}/large`, large, { headers: { "Content-Type": "application/octet-stream" } }),
    response(`${A}/docs/last`, html("<p>A wombat lives here.</p>")),
  ];
  const [site, file] = [await tempSite(), saved(await pack(records), "download")];
  expect(await site.import(file)).toMatchObject({
    visits: 3,
    damaged: 0,
    seeds: [`${A}/docs/`],
    fetched: 3,
    queued: 1,
  });
  expect((await site.show(`${A}/large`)).equals(large)).toBe(true);
  expect((await site.search("wombat")).map(({ url }) => url)).toEqual([`${A}/docs/last`]);
  expect(await fatesOf(site)).toMatchObject({ [`${A}/docs/next`]: "queued", "http://b.test/": "scope" });
  const before = filesIn(join(site.dir!, "warc"));
  expect(await site.import([file, file])).toMatchObject({ visits: 0, known: 3, seeds: [] });
  expect(filesIn(join(site.dir!, "warc"))).toEqual(before);
});

test("a mirror of an import warns of missing assets only if some are missing", async () => {
  const site = await tempSite();
  async function warningsAfter(added: Buffer) {
    const warnings: string[] = [];
    await site.import(saved([added]));
    await site.export("mirror", { out: tempFolder(), onWarning: (message) => warnings.push(message) });
    return warnings;
  }
  expect(await warningsAfter(response(`${A}/`, html("Home", '<img src="/a.png">')))).toEqual([
    expect.stringContaining("without --assets, and lacks 1 file"),
  ]);
  expect(await warningsAfter(response(`${A}/a.png`, "PNG", { headers: { "Content-Type": "image/png" } }))).toEqual([]);
});

test("a body is taken for what its bytes are, whatever its head says", async () => {
  const chunked = (body: Buffer) =>
    Buffer.concat([Buffer.from(`${body.length.toString(16)};x=y\r\n`), body, Buffer.from("\r\n0\r\n\r\n")]);
  const both = { "Transfer-Encoding": "chunked", "Content-Encoding": "gzip" };
  const site = await tempSite();
  const summary = await site.import(
    saved([
      response(`${A}/0`, chunked(gzipSync(story(0))), { headers: both }),
      response(`${A}/1`, gzipSync(story(1)), { headers: both }),
      response(`${A}/2`, story(2), { headers: both }),
      response(`${A}/3`, story(3), { headers: { "Content-Encoding": "gzip", "Content-Length": 20 } }),
      record("response", `${A}/4`, `HTTP/1.1 100 Continue\r\n\r\nHTTP/2 200\ncontent-type: text/html\n\n${story(4)}`),
      record("resource", `${A}/5`, story(5), { "Content-Type": "text/html" }),
      response(`${A}/7`, story(7), { headers: { "Content-Encoding": "br", "Content-Length": 90_000 } }),
      response(`${A}/6`, "12\nis a number", {
        headers: { "Transfer-Encoding": "chunked", "Content-Type": "text/plain" },
      }),
    ]),
  );
  expect(summary).toMatchObject({ visits: 8, cut: 0, omitted: {} });
  for (const n of [...times(6, Number), 7]) expect(await shown(site, `${A}/${n}`)).toBe(story(n));
  expect(await shown(site, `${A}/6`)).toBe("12\nis a number");
  await expectRepairable(site);
});

test("what is no page's answer to GET is counted and left out", async () => {
  const site = await tempSite();
  const summary = await site.import(
    saved([
      ...[request(`${A}/0`, "GET"), response(`${A}/0`, story(0))],
      ...[request(`${A}/0`, "POST"), response(`${A}/0`, story("posted"), { on: 2 })],
      response(`${A}/form`, story("sent"), { fields: { "WARC-Record-ID": "<urn:form>" } }),
      record("metadata", `${A}/0`, "outlink: x"),
      record("response", "dns:a.test", "a.test. 60 IN A 192.0.2.1"),
      record("resource", "urn:pageinfo:http://a.test/0", "{}"),
      record("conversion", `${A}/0`, "only text", { "Content-Type": "text/plain" }),
      request(`${A}/form`, "POST", {}, { "WARC-Concurrent-To": "<urn:form>" }),
      ...[503, 206, 304].map((status) => response(`${A}/0`, "", { status, on: 3 })),
      record("response", `${A}/junk`, "this is not HTTP\r\n\r\n"),
      response(`${A}/late`, story("late"), { fields: { "WARC-Date": "2999-01-01T00:00:00Z" } }),
      response(`${A}/garbled`, gzipSync(story(1)).subarray(0, 40), { headers: { "Content-Encoding": "gzip" } }),
    ]),
  );
  expect(summary.omitted).toEqual({ "not-get": 2, "not-web": 2, "no-answer": 3, unreadable: 3 });
  expect(await fetchedIn(site)).toEqual([`${A}/0`]);
  expect(await shown(site, `${A}/0`)).toBe(story(0));
});

test("a body that was cut short is marked, fetched whole by a recrawl, and replaces no whole one", async () => {
  const site = await tempSite();
  const cut = { on: 2, headers: { ETag: '"1"' }, fields: { "WARC-Truncated": "length" } };
  const summary = await site.import(
    saved([
      response(`${A}/0`, story(0)),
      response(`${A}/0`, story("new").slice(0, 300), cut),
      response(`${A}/1`, story(1).slice(0, 300), cut),
      response(`${A}/2`, story(2).slice(0, 300), { headers: { "Content-Length": 9000 } }),
    ]),
  );
  expect(summary).toMatchObject({ visits: 3, cut: 2, omitted: { cut: 1 } });
  expect(await shown(site, `${A}/0`)).toBe(story(0));
  expect((await site.why(`${A}/1`)).note).toBe("the imported archive holds only its start");
  await expectRepairable(site);
  const fetcher = ({ url, headers }: Request) =>
    headers.has("if-none-match")
      ? new Response(null, { status: 304 })
      : new Response(url.endsWith("1") ? story(1) : "");
  await site.recrawl({ fetcher, delay: 0 });
  expect(await shown(site, `${A}/1`)).toBe(story(1));
});

describe("a revisit", () => {
  const revisit = (url: string, on: number, fields: object, block = head()) =>
    record("revisit", url, block, { "WARC-Date": day(on), "WARC-Truncated": "length", ...fields });
  const original = response(`${A}/0`, story(0), { fields: { "WARC-Record-ID": "<urn:original>" } });
  const revisits = [
    revisit(`${A}/0`, 2, { "WARC-Payload-Digest": sha1(story(0), "hex") }, ""),
    revisit(`${A}/0`, 3, {}, head(304)),
    revisit(`${A}/0`, 4, { "WARC-Refers-To": "<urn:original>", "WARC-Payload-Digest": sha1(story(0)) }),
    revisit(`${A}/copy`, 5, { "WARC-Refers-To-Target-URI": `${A}/0`, "WARC-Refers-To-Date": day(1) }),
    revisit(`${A}/0`, 6, { "WARC-Payload-Digest": sha1("another body") }),
  ];

  test.each<[string, Buffer[][][]]>([
    ["later in its file", [[[...revisits, original]]]],
    ["in another file", [[revisits, [original]]]],
    ["in the crawl", [[[original]], [revisits]]],
  ])("finds its original %s", async (_, imports) => {
    const site = await tempSite();
    let omitted = {};
    for (const files of imports) ({ omitted } = await site.import(files.map((records) => saved(records))));
    expect(omitted).toEqual({ "no-original": 1 });
    const history = await site.history(`${A}/0`);
    expect(history.map(({ status, version }) => `${status} v${version}`)).toEqual([
      "200 v1",
      "200 v1",
      "304 v1",
      "200 v1",
    ]);
    expect(await shown(site, `${A}/copy`)).toBe(story(0));
    await expectRepairable(site);
  });
});

test("a revisit finds a stored original whose digest is of its chunks", async () => {
  const body = `${story(0).length.toString(16)}\r\n${story(0)}\r\n0\r\n\r\n`;
  const site = await tempSite();
  await site.import(saved([response(`${A}/`, body, { headers: { "Transfer-Encoding": "chunked" } })]));
  const fields = { "WARC-Date": day(2), "WARC-Payload-Digest": sha1(body) };
  expect(await site.import(saved([record("revisit", `${A}/`, head(), fields)]))).toMatchObject({ visits: 1 });
  expect(await shown(site, `${A}/`)).toBe(story(0));
});

const versions = (...days: number[]) => saved(days.map((on) => response(`${A}/`, story(`day ${on}`), { on })));

async function expectVersionsInOrder(site: Site, options = {}) {
  expect(await site.import(versions(5, 1, 3), options)).toMatchObject({ visits: 3, older: 0 });
  expect(await site.import(versions(2, 3, 4))).toMatchObject({ visits: 2, older: 2, known: 1 });
  expect(await shown(site, `${A}/`)).toBe(story("day 5"));
  expect(await shown(site, `${A}/`, "2020-01-02T12:00:00Z")).toBe(story("day 2"));
  const history = await site.history(`${A}/`);
  expect(history.map(({ at, version }) => [Date.parse(at), version])).toEqual(
    times(5, (n) => [Date.parse(day(n + 1)), n + 1]),
  );
}

test("versions join the history by their dates, the newest stays current, and prune keeps that", async () => {
  const site = await tempSite();
  await expectVersionsInOrder(site);
  await expectRepairable(site);
  await site.prune({ keepVersions: 2 });
  expect((await site.history(`${A}/`)).map(({ stored }) => stored)).toEqual([false, false, false, true, true]);
  expect(await shown(await expectSameAfterLoss(site), `${A}/`)).toBe(story("day 5"));
});

test("a database from before an import of older versions is repaired to hold them", async () => {
  const site = await tempSite();
  await site.import(versions(2, 3));
  const restore = backUp(databaseOf(site.dir!));
  await site.import(versions(1));
  const whole = await pagesIn(site);
  await site.close();
  loseDatabase(site.dir!);
  restore();
  const again = await open(site.dir);
  onTestFinished(() => again.close());
  expect(await again.repair()).toMatchObject({ recoveredVisits: 1 });
  expect(await pagesIn(again)).toEqual(whole);
});

async function expectSameAfterLoss(site: Site) {
  const before = await fetchedIn(site);
  await site.close();
  loseDatabase(site.dir!);
  const again = await open(site.dir);
  onTestFinished(() => again.close());
  await again.repair();
  expect(await fetchedIn(again)).toEqual(before);
  return again;
}

test("an import into a crawl keeps its newer pages, its settings and its robots.txt", async () => {
  const pages: Record<string, string> = { "/docs/": story("now"), "/old": story("changed"), "/private": story("p") };
  const { options, asked } = madeUpWeb(({ pathname }) =>
    pathname === "/robots.txt" ? served("text/plain", "User-agent: *\nDisallow: /private") : pages[pathname],
  );
  const { site } = await crawled(`${A}/docs/`, { ...options, exclude: ["/skip"] });
  const summary = await site.import(
    saved([
      response(`${A}/robots.txt`, "", { fields: { "WARC-Date": new Date(Date.now() + 60_000).toISOString() } }),
      response(`${A}/docs/`, story("then")),
      response(`${A}/old`, story("old", "/skip", "/private")),
      response("http://frames.test/", story("frame")),
      request("http://frames.test/", "GET", { "Sec-Fetch-Dest": "iframe" }),
      response("http://cdn.test/a.js", "1", { headers: { "Content-Type": "text/javascript" } }),
    ]),
  );
  expect(summary).toMatchObject({ visits: 4, older: 1, seeds: [`${A}/old`] });
  expect(await shown(site, `${A}/docs/`)).toBe(story("now"));
  expect(await fatesOf(site)).toMatchObject({ [`${A}/skip`]: "excluded", [`${A}/private`]: "robots" });
  await expectRepairable(site);
  await site.recrawl(options);
  expect((await collect(site.changes())).map(({ url, kind }) => [url, kind])).toEqual([[`${A}/old`, "changed"]]);
  expect(asked.filter((url) => /private|frames|cdn/.test(url))).toEqual([]);
});

test("dragline's own archive gives the same pages and histories", async () => {
  const routes: Record<string, ReturnType<typeof moved> | string> = {
    "/": story("home", "/a", "/copy", "/moved", "/missing"),
    "/robots.txt": served("text/plain", "Sitemap: /map.txt"),
    ...{ "/a": story("a"), "/copy": story("a"), "/moved": moved("/a", 301), "/listed": story("listed") },
  };
  const web = await serve((path) => (path === "/map.txt" ? served("text/plain", web.url("/listed")) : routes[path]));
  const { site } = await crawled(web.url(), { concurrency: 1 });
  routes["/listed"] = story("news");
  await site.recrawl();
  const copy = await tempSite();
  await copy.import(archiveOf(site).reverse());
  expect(await pagesIn(copy)).toEqual(await pagesIn(site));
  expect(await site.import(archiveOf(copy))).toMatchObject({ visits: 0 });
  await expectRepairable(copy);
});

test("the look for a sitemap in a seed's folder does not come back as a page", async () => {
  const { options } = madeUpWeb(({ pathname }) => (pathname === "/docs/" ? story("docs") : undefined));
  const { site } = await crawled(`${A}/docs/`, options);
  const copy = await tempSite();
  await copy.import(archiveOf(site));
  expect(await fetchedIn(copy)).toEqual([`${A}/docs/`]);
});

test("a rendered document is imported with its response, and a hash route with that of its page", async () => {
  const shell = response(`${A}/`, html('<div id="app"></div>'), { fields: { "WARC-Record-ID": "<urn:shell>" } });
  const fields = { "WARC-Refers-To": "<urn:shell>", "Content-Type": "text/html; charset=utf-8" };
  const site = await tempSite();
  await site.import(
    saved([
      shell,
      record("conversion", `${A}/`, story("home"), fields),
      record("resource", `urn:screenshot:${A}/`, "a picture"),
      record("conversion", `${A}/#/b`, story("b"), fields),
    ]),
  );
  expect((await site.show(`${A}/`, { rendered: true })).toString()).toBe(story("home"));
  expect((await site.show(`${A}/`, { screenshot: true })).toString()).toBe("a picture");
  expect((await site.show(`${A}/#/b`, { rendered: true })).toString()).toBe(story("b"));
  await expectRepairable(site);
});

describe("trust", () => {
  test("no secret of the other tool is archived", async () => {
    const site = await tempSite();
    const sent = { Cookie: "a=hush", Authorization: "Bearer hush", "X-Tenant": "hush", "User-Agent": "other/1" };
    const url = "http://me:hush@a.test/";
    await site.import(
      saved([request(url, "GET", sent), response(url, story(0), { headers: { "Set-Cookie": "a=hush" } })]),
    );
    const archived = gunzipSync(readFileSync(warcOf(site.dir!))).toString();
    expect(archived).toContain("User-Agent: other/1");
    expect(archived).not.toContain("hush");
  });

  test("a private address stays closed without --allow-private, also beside a seed that opens its kind", async () => {
    const [own, first, second] = [
      await serve(() => story("own")),
      await serve(() => story(1)),
      await serve(() => story(2)),
    ];
    const { site } = await crawled(own.url());
    await site.import(
      saved([
        response(second.url(), story("b")),
        response(first.url(), story("a", second.url(), second.url("/admin"))),
      ]),
    );
    for (const each of [site, await expectRepairable(site)])
      expect((await each.recrawl({ depth: 5 })).barred).toEqual({ "private-address": 2 });
    expect([...first.requests, ...second.requests]).toEqual([]);
    await site.recrawl({ allowPrivate: true });
    expect(await shown(site, first.url())).toBe(story(1));
  });

  test("credentials go to no imported host, and to no imported URL outside the scope", async () => {
    const sent: string[] = [];
    const fetcher = ({ url, headers }: Request) => {
      sent.push(`${url} ${headers.get("authorization")}`);
      return new Response(story(url), { status: /\.(txt|xml)$/.test(url) ? 404 : 200 });
    };
    const options = { fetcher, delay: 0, header: { Authorization: "Bearer mine" } };
    const { site } = await crawled(`${A}/docs/`, options);
    await site.import(
      saved([`${A}/admin`, `${A}/docs/logout`, "http://b.test/"].map((url) => response(url, story(url)))),
    );
    await expect(site.recrawl({ fetcher })).rejects.toThrow("made with credentials");
    for (const each of [await expectRepairable(site), site]) await each.recrawl(options);
    expect(sent).toContain("http://b.test/ null");
    expect(sent.filter((line) => /admin|logout|b\.test.*mine/.test(line))).toEqual([]);
  });
});

describe("damage", () => {
  const spoilt = (bytes: Buffer) => Buffer.from(bytes).fill("x", bytes.length - 120, bytes.length - 100);
  const half = (bytes: Buffer) => bytes.subarray(0, bytes.length >> 1);
  const longer = (bytes: Buffer, digits: string) =>
    Buffer.from(bytes.toString().replace("Content-Length: ", `$&${digits}`));

  describe.each([0, 2, 4])("to record %i", (nth) => {
    test.each<[string, string, (bytes: Buffer) => Buffer]>([
      ["overwritten", "a.warc.gz", (bytes) => spoilt(gzipSync(bytes))],
      ["cut", "a.warc.gz", (bytes) => half(gzipSync(bytes))],
      ["headless", "a.warc.gz", (bytes) => gzipSync(bytes).subarray(5)],
      ["of a wrong length", "a.warc.gz", (bytes) => gzipSync(longer(bytes, "1"))],
      ["overwritten", "a.warc", spoilt],
      ["cut", "a.warc", half],
      ["cut in its header", "a.warc", (bytes) => bytes.subarray(0, 60)],
      ["of a huge length", "a.warc", (bytes) => longer(bytes, "999999")],
    ])("(%s, in %s) costs only that record", async (_, name, damage) => {
      const parts = stories(5).map((each, n) =>
        n === nth ? damage(each) : name.endsWith("gz") ? gzipSync(each) : each,
      );
      const [site, warnings] = [await tempSite(), [] as string[]];
      const summary = await site.import(saved(Buffer.concat(parts), name), {
        onWarning: (text) => warnings.push(text),
      });
      expect(await fetchedIn(site)).toEqual(times(5, (n) => `${A}/${n}`).toSpliced(nth, 1));
      expect(summary.damaged).toBe(1);
      expect(warnings).toEqual([
        expect.stringContaining(nth ? `${name} is damaged after its record ${nth}` : "at its start"),
      ]);
    });
  });

  test.each<[string, (records: Buffer[]) => Buffer | Promise<Buffer>]>([
    ["gzip file", (records) => gzipSync(Buffer.concat(records))],
    ["WACZ", (records) => zip({ "archive/a.warc.gz": packed(records) })],
  ])("half of a %s gives the pages of that half", async (_, pack) => {
    const { visits, damaged } = await (await tempSite()).import(saved(half(await pack(stories(40)))));
    expect(visits).toBeGreaterThan(14);
    expect(damaged).toBeGreaterThan(0);
  });

  test("a file that is no archive is refused before anything is changed", async () => {
    const site = await tempSite();
    const others = [
      Buffer.alloc(0),
      Buffer.from(story(0)),
      gzipSync("a list"),
      await zip({ "a.txt": Buffer.from("a") }),
    ];
    for (const bytes of others)
      await expect(site.import([saved(stories(1)), saved(bytes)])).rejects.toThrow("holds no WARC record");
    await expect(site.import(tempFolder())).rejects.toThrow("it is a folder");
    await expect(site.import("nowhere.warc")).rejects.toThrow(InputError);
    await expect(site.import(saved(stories(1)), { archive: "x" })).rejects.toThrow("is for a cluster");
    expect(existsSync(site.dir!)).toBe(false);
  });
});

test("after a kill, the same command adds the rest", async () => {
  const work = new Workspace();
  const file = saved(stories(1500));
  const { child, ended } = work.start("import", file);
  await until("the first records", () => existsSync(warcOf(work.dir)));
  child.kill("SIGKILL");
  await ended;
  const { stdout } = await work.ok("import", file);
  expect(stdout).toContain("The crawl has 1,500 fetched URLs, and 0 queued.");
  expect(await work.json("verify")).toMatchObject([{ visits: 1500, faultCount: 0 }]);
});

test("a signal ends it with what was added, and the next call goes on", async () => {
  const [site, file, aborter] = [await tempSite(), saved(stories(20)), new AbortController()];
  const onProgress = ({ step, done }: { step: string; done: number }) =>
    step === "adding" && done === 7 && aborter.abort();
  await expect(site.import(file, { signal: aborter.signal, onProgress })).rejects.toThrow("aborted");
  expect(await site.import(file)).toMatchObject({ visits: 12, known: 8 });
  await expectRepairable(site);
});

describe.skipIf(!hasServers)("on a cluster", () => {
  const started = servers();

  test("it founds the crawl, keeps the newest version current, and can be recrawled and repaired", async () => {
    const { site, founding } = await emptyCluster(started);
    await expect(site.import(versions(1))).rejects.toThrow("--queue");
    await expectVersionsInOrder(site, founding);
    const hosts = times(120, (n) => `http://host${n}.test/page`);
    expect((await site.import(saved(hosts.map((url) => response(url, story(url)))))).seeds).toEqual(hosts);
    await expectRepairable(site, founding.archive);
    const { options } = madeUpWeb(({ href }) =>
      href === `${A}/` ? story("today") : hosts.includes(href) ? story(href) : undefined,
    );
    expect(await site.recrawl(options)).toMatchObject({ changes: { changed: 1, added: 0 }, unchecked: 0 });
  });
});

test("a copy that changes with its original is no change of its own, whenever the import commits", async () => {
  const version = (path: string, on: number, text: string) => response(`${A}/${path}`, story(text), { on });
  const site = await tempSite();
  await site.import(saved([version("a", 1, "old"), version("copy", 2, "old")]));
  // The second capture of one page makes the import commit, and so see that the copy has lost its original.
  await site.import(saved([version("a", 3, "between"), version("a", 4, "new"), version("copy", 5, "new")]));
  expect((await collect(site.changes())).map(({ url }) => url)).toEqual([`${A}/a`]);
});
