import { createHash } from "node:crypto";
import { appendFileSync, readdirSync, readFileSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { gunzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { CDXIndexer, getSurt, WARCRecord, WARCSerializer } from "warcio";
import yauzl from "yauzl";
import type { Site } from "../../src/index.js";
import { CaptureIndex, pywbKey } from "../../src/products/export/wacz/cdxj.js";
import { scan } from "../../src/warc/scan.js";
import { crawled } from "../support/crawls.js";
import { recordOf, spoil } from "../support/failures.js";
import { story } from "../support/pages.js";
import { moved, serve, served } from "../support/web.js";
import { collect, tempFolder } from "../support/workspace.js";

const hashOf = (bytes: Buffer) => `sha256:${createHash("sha256").update(bytes).digest("hex")}`;
const linesOf = (bytes: Buffer) => bytes.toString().trimEnd().split("\n");
const noise = (length: number) => createHash("shake256", { outputLength: length }).update("seed").digest();

async function* inChunks(bytes: Buffer, size = bytes.length) {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

async function packed(site: Site) {
  const out = join(tempFolder(), "site.wacz");
  const warnings: string[] = [];
  const summary = await site.export("wacz", { out, onWarning: (message) => warnings.push(message) });
  const zip = await promisify<string, yauzl.Options, yauzl.ZipFile>(yauzl.open)(out, { autoClose: false });
  const entries: yauzl.Entry[] = [];
  await new Promise((resolve) => zip.on("entry", (entry) => entries.push(entry)).on("end", resolve));
  const files: Record<string, Buffer> = {};
  for (const entry of entries) {
    expect(entry.isCompressed(), entry.fileName).toBe(!entry.fileName.endsWith(".gz"));
    files[entry.fileName] = await buffer(await zip.openReadStreamPromise(entry));
  }
  zip.close();
  return { out, summary, files, warnings };
}

/** What Webrecorder's indexer makes of a WARC file. */
async function theirIndex(warc: Buffer, filename: string) {
  const rows = await collect(new CDXIndexer().iterIndex([{ filename, reader: inChunks(warc) }]));
  return rows.map((row) => Object.fromEntries(Object.entries(row).map(([name, value]) => [name, `${value}`])));
}

/** A line of ours in that form, which has neither milliseconds nor the digest's algorithm. */
function asTheirs(line: string) {
  const [, urlkey, timestamp, json] = /^(\S+) (\d{14})\d{3} (.*)\n?$/.exec(line)!;
  const fields = JSON.parse(json!);
  return { urlkey, timestamp, ...fields, digest: fields.digest.split(":")[1] };
}

const byOffset = (a: Record<string, string>, b: Record<string, string>) => Number(a.offset) - Number(b.offset);

test("a WACZ holds the committed archive, with an index that agrees with warcio's", async () => {
  const web = await serve((path, { headers }) => {
    if (path === "/robots.txt") return served("text/plain", "User-agent: *\nAllow: /");
    if (path === "/")
      return '<title>"Home" é</title><a href="/B?z=1&a=2"><a href=/old><a href=/gone><img src=/big><a href=/long>';
    if (path === "/old") return moved("/");
    if (path === "/big") return served("image/png", noise(700_000));
    if (path === "/long") return served("text/plain", "word ".repeat(500_000));
    if (path !== "/B?z=1&a=2") return undefined;
    return headers["if-none-match"] ? { status: 304 } : served("text/html", "<title>B</title>", { etag: '"1"' });
  });
  const { site } = await crawled(web.url(), { assets: true });
  await site.recrawl({ all: true });
  const warcs = readdirSync(join(site.dir, "warc")).map((name) => join(site.dir, "warc", name));
  const committed = Buffer.concat(warcs.map((file) => readFileSync(file)));
  appendFileSync(warcs.at(-1)!, "a record that is still being written");

  const { files, summary, out } = await packed(site);
  const warc = files["archive/data-00001.warc.gz"]!;
  expect(warc.equals(committed)).toBe(true);
  const lines = linesOf(files["indexes/index.cdx"]!);
  expect(lines).toEqual(lines.toSorted());
  const theirs = await theirIndex(warc, "data-00001.warc.gz");
  expect(theirs.filter(({ status }) => status === "304")).toHaveLength(1);
  expect(lines.map(asTheirs).sort(byOffset)).toEqual(theirs.filter(({ status }) => status !== "304"));
  expect(lines.join()).toMatch(/\)\/b\?a=2&z=1 .*\)\/big .*warc\/revisit.*\)\/robots\.txt /s);
  expect(summary).toMatchObject({ rows: 2, captures: lines.length, bytes: readFileSync(out).length });

  expect(linesOf(files["pages/pages.jsonl"]!).map((line) => JSON.parse(line))).toMatchObject([
    { format: "json-pages-1.0" },
    { url: web.url(), title: '"Home" é', ts: expect.stringMatching(/^\d{4}-.*Z$/) },
    { url: web.url("/B?z=1&a=2") },
  ]);
  const { "datapackage.json": description, "datapackage-digest.json": digest, ...resources } = files;
  expect(JSON.parse(`${digest}`)).toEqual({ path: "datapackage.json", hash: hashOf(description!) });
  expect(JSON.parse(`${description}`)).toMatchObject({
    profile: "data-package",
    wacz_version: "1.1.1",
    mainPageUrl: web.url(),
    resources: Object.entries(resources).map(([path, bytes]) => ({ path, hash: hashOf(bytes), bytes: bytes.length })),
  });
});

test("a long index is compressed in blocks, which its .idx finds", async () => {
  const links = Array.from({ length: 3100 }, (_, index) => `<a href=/${index}>`).join("");
  const web = await serve((path) => (path === "/" ? links : path));
  const { files, summary } = await packed((await crawled(web.url(), { guards: false })).site);
  const [meta, ...places] = linesOf(files["indexes/index.idx"]!);
  expect(meta).toBe('!meta 0 {"format":"cdxj-gzip-1.0","filename":"index.cdx.gz"}');
  expect(places).toHaveLength(2);
  const lines = places.flatMap((place) => {
    const [key, time, json] = place.split(" ");
    const { offset, length, digest } = JSON.parse(json!);
    const block = files["indexes/index.cdx.gz"]!.subarray(offset, offset + length);
    expect(hashOf(block)).toBe(digest);
    expect(`${gunzipSync(block)}`.startsWith(`${key} ${time} `)).toBe(true);
    return linesOf(gunzipSync(block));
  });
  expect(lines).toEqual(lines.toSorted());
  expect(lines).toHaveLength(summary.captures!);
  expect(summary.rows).toBe(3101);
});

test("an interruption leaves the earlier WACZ as it was", async () => {
  const web = await serve({ "/": served("image/png", noise(500_000)) });
  const { site } = await crawled(web.url(), { assets: true });
  const { out } = await packed(site);
  const before = readFileSync(out);
  const aborter = new AbortController();
  await expect(site.export("wacz", { out, signal: aborter.signal, onWritten: () => aborter.abort() })).rejects.toThrow(
    "abort",
  );
  expect(readdirSync(join(out, ".."))).toEqual(["site.wacz"]);
  expect(readFileSync(out).equals(before)).toBe(true);
});

test.each([
  ["damaged", ["/0", "/2", "/3"]],
  ["cut short", ["/0", "/3"]],
  ["missing", ["/3"]],
])("a WARC file that is %s costs only its lost pages", async (damage, left) => {
  const web = await serve((path) => (/^\/\d$/.test(path) ? story(path) : undefined));
  const { site } = await crawled(["/0", "/1", "/2"].map(web.url), { assets: true, concurrency: 1 });
  await site.crawl(web.url("/3"));
  const { file, offset } = await recordOf(site, web.url("/1"));
  if (damage === "damaged") await spoil(site, web.url("/1"));
  else if (damage === "missing") rmSync(join(site.dir, "warc", file));
  else truncateSync(join(site.dir, "warc", file), offset + 50);

  const { files, warnings } = await packed(site);
  const lines = linesOf(files["indexes/index.cdx"]!).map(asTheirs);
  expect(lines.sort(byOffset)).toEqual(await theirIndex(files["archive/data-00001.warc.gz"]!, "data-00001.warc.gz"));
  expect(lines.filter(({ status }) => status === "200").map(({ url }) => url)).toEqual(left.map(web.url));
  expect(linesOf(files["pages/pages.jsonl"]!).flatMap((line) => JSON.parse(line).url ?? [])).toEqual(left.map(web.url));
  expect(warnings).toContainEqual(
    expect.stringMatching(`Left out ${4 - left.length} page.*is ${damage}.*dragline repair`),
  );
});

test("each URL's latest capture is the version that the crawl holds", async () => {
  let round = 0;
  const web = await serve((path) => {
    if (path === "/") return story("home", "/kept", "/gone");
    if (path === "/gone") return round === 0 ? story("gone") : { status: 410, body: "Gone" };
    if (path !== "/kept") return undefined;
    return [served("text/html", story("kept"), { etag: '"1"' }), { status: 403, body: "No" }, { status: 304 }][round];
  });
  const { site } = await crawled(web.url(), { assets: true });
  for (round = 1; round <= 2; round++) {
    await site.recrawl({ all: true });
    const lines = linesOf((await packed(site)).files["indexes/index.cdx"]!).map(asTheirs);
    const statusesOf = (path: string) => lines.filter(({ url }) => url === web.url(path)).map(({ status }) => status);
    expect(statusesOf("/kept")).toEqual(["200"]);
    expect(statusesOf("/gone").slice(0, 2)).toEqual(["200", "410"]);
  }
});

test("a URL is indexed under the key of each replay tool", async () => {
  const web = await serve({ "/docs/": story("docs") });
  const { files, summary } = await packed((await crawled(web.url("/docs/"), { assets: true })).site);
  const keys = linesOf(files["indexes/index.cdx"]!).map((line) => asTheirs(line).urlkey);
  expect(keys.filter((key) => /docs\/?$/.test(key))).toEqual([getSurt(web.url("/docs")), getSurt(web.url("/docs/"))]);
  expect(summary.captures).toBe(keys.length - 1);
});

test.each([
  ["https://www2.Example.org./", "org,example)/"],
  ["http://example.org:81/Docs/?", "org,example:81)/docs"],
  ["https://example.org//a//b/?B=1&a-b=2&a=3&a", "org,example)/a/b?a&a=3&a-b=2&b=1"],
  ["https://example.org/%7Eme/caf%C3%A9%20%2541%23?q=a%2Cb%26c", "org,example)/~me/caf%c3%a9%20a%23?c&q=a,b"],
  ["https://example.org/100%25", "org,example)/100%25"],
  [`https://example.org/?PHPSESSID=${"a1".repeat(16)}&p=1`, "org,example)/?p=1"],
  [`https://example.org/(S(${"a1".repeat(12)}))/a.aspx`, "org,example)/a.aspx"],
])("pywb looks for %s under %s", (url, key) => {
  expect(pywbKey(url)).toBe(key);
});

/** The records of a response and of the POST that asked for it. */
async function posted(url: string, mediaType: string, sent: Buffer, received: Buffer) {
  const record = async (type: "request" | "response", statusline: string, body: Buffer) => {
    const httpHeaders = { "Content-Type": mediaType };
    const made = WARCRecord.create({ url, type, statusline, httpHeaders, warcVersion: "WARC/1.1" }, inChunks(body));
    return WARCSerializer.serialize(made, { gzip: true });
  };
  return [await record("response", "HTTP/1.1 200 OK", received), await record("request", "POST / HTTP/1.1", sent)];
}

async function ourIndex(warc: Buffer, chunkSize?: number) {
  const index = new CaptureIndex();
  onTestFinished(() => index.close());
  for await (const record of scan("a", inChunks(warc, chunkSize))) index.add(record, "a");
  index.finish();
  return [...index.lines()].map(asTheirs);
}

test("a POST is indexed with its body, wherever the chunks of the file end", async () => {
  const url = "https://www.example.org/api?b=1";
  const records = await posted(url, "application/json", Buffer.from('{"q":"A b"}'), noise(200_000));
  const [warc, end] = [Buffer.concat(records), records[0]!.length];
  for (const size of [1000, end - 9, end - 8, end - 7, end])
    expect(await ourIndex(warc, size)).toEqual(await theirIndex(warc, "a"));
});

test.each([
  ["application/x-www-form-urlencoded", "b=1&a=%C3%A9+x"],
  ["application/x-www-form-urlencoded", "bad=%zz"],
  ["application/json", '{"a":[1,{"a":true,"b":null}],"c":{"a":"x y","d":""}}'],
  ["application/json", "{broken"],
  ["text/plain", '{"a":1}'],
  ["text/plain", "words"],
  ["multipart/form-data; boundary=X1", '--X1\r\nContent-Disposition: form-data; name="a"\r\n\r\none\r\n--X1--\r\n'],
  ["application/octet-stream", "\0\x01".repeat(4000)],
])("a body of %s becomes the query that warcio makes of it (%#)", async (type, body) => {
  const warc = Buffer.concat(await posted("http://example.org:81/Path", type, Buffer.from(body), noise(10)));
  // The line under pywb's key may be another.
  expect(await ourIndex(warc)).toContainEqual((await theirIndex(warc, "a"))[0]);
});

test("a POST with very long JSON is indexed by its URL and method alone", async () => {
  const body = Buffer.from(JSON.stringify(Array(200_000).fill(1)));
  const records = await posted("http://example.org/api", "application/json", body, noise(10));
  expect(await ourIndex(Buffer.concat(records))).toMatchObject([{ urlkey: "org,example)/api?&__wb_method=post" }]);
});
