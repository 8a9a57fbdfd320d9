import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { createReadStream, readdirSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test, vi } from "vitest";
import { CDXIndexer, WARCParser } from "warcio";
import { crawled, gapsOf } from "../support/crawls.js";
import { story, times, tree } from "../support/pages.js";
import { moved, serve, served } from "../support/web.js";
import { COMMAND, collect, Workspace } from "../support/workspace.js";

const warcsIn = (dir) => readdirSync(join(dir, "warc")).map((name) => join(dir, "warc", name));

/** The records of a crawl as an independent reader sees them. */
async function recordsIn(dir) {
  const records = [];
  for (const path of warcsIn(dir)) {
    for await (const record of new WARCParser(createReadStream(path))) {
      const { warcType: type, warcTargetURI: url, warcPayloadDigest: digest } = record;
      records.push({ type, url, digest, payload: Buffer.from(await record.readFully(false)) });
    }
  }
  return records;
}

async function expectEachArchivedOnce(dir, web, size) {
  const pages = (await recordsIn(dir)).filter(({ type, url }) => type === "response" && /\/n\/\d/.test(url));
  expect(pages.map(({ url }) => url).sort()).toEqual(times(size, (n) => web.url(`/n/${n}`)).sort());
}

test("warcio reads and indexes a crawl's files", async () => {
  const packed = gzipSync(story("packed"));
  const web = await serve({
    "/": story("home", "/packed", "/chunked", "/café"),
    "/packed": served("text/html", packed, { "content-encoding": "gzip" }),
    "/chunked": (_, response) => response.write("in ", () => response.end("pieces")),
    "/caf%C3%A9": moved("/"),
  });
  const { site } = await crawled(web.url(), { sitemaps: false });
  const records = await recordsIn(site.dir);
  expect(records.map(({ type }) => type)).toEqual(["warcinfo", ...times(5, () => ["response", "request"]).flat()]);
  const responses = records.filter(({ type }) => type === "response");
  for (const { digest, payload } of responses) {
    expect(digest).toBe(`sha256:${createHash("sha256").update(payload).digest("hex")}`);
  }
  const payloadOf = (path) => responses.find(({ url }) => url === web.url(path)).payload;
  expect([payloadOf("/packed"), `${payloadOf("/chunked")}`]).toEqual([packed, "in pieces"]);

  const files = warcsIn(site.dir).map((filename) => ({ filename, reader: createReadStream(filename) }));
  const index = await collect(new CDXIndexer().iterIndex(files));
  expect(index.map(({ url }) => url)).toEqual(responses.map(({ url }) => url));
  expect(index.map(({ status }) => Number(status)).sort()).toEqual([200, 200, 200, 302, 404]);
});

test("kills and signals, with threads and a small cache, lose and repeat nothing", async () => {
  const workspace = new Workspace();
  let onRequest = () => {};
  const web = await serve((path) => {
    onRequest();
    return { status: tree(900)(path) ? 200 : 404, body: tree(900)(path), delayMs: 10 };
  });
  for (const [signal, after] of [
    ["SIGKILL", 1],
    ["SIGKILL", 300],
    ["SIGINT", 100],
    ["SIGTERM", 100],
  ]) {
    const { child, ended } = workspace.start("crawl", web.url("/n/0"), "--threads", 2, "--cache-urls", 64);
    let left = after;
    onRequest = () => --left === 0 && child.kill(signal);
    const { code, stderr } = await ended;
    if (signal === "SIGKILL") expect((await workspace.ok("status")).stdout).toContain("was cut off");
    else expect([code, stderr]).toEqual([130, expect.stringContaining("everything saved")]);
  }
  expect(await workspace.json("crawl")).toMatchObject([{ fetched: 900, queued: 0, failed: 0 }]);
  await expectEachArchivedOnce(workspace.dir, web, 900);
});

test("a Retry-After outlasts a kill", async () => {
  const workspace = new Workspace();
  const routes = { "/": { status: 503, headers: { "retry-after": "3" } } };
  const web = await serve(routes);
  const { child, ended } = workspace.start("crawl", web.url(), "--no-sitemaps", "--retries", 20);
  await vi.waitFor(() => expect(web.count("/")).toBe(1), 30_000);
  await vi.waitFor(async () => expect((await workspace.json("why", web.url()))[0].rule).not.toBe("a seed"), 30_000);
  child.kill("SIGKILL");
  await ended;
  routes["/"] = story(0);
  await workspace.ok("crawl");
  expect(gapsOf(web.requests.filter(({ path }) => path === "/")).at(-1)).toBeGreaterThanOrEqual(3000);
});

test.skipIf(process.platform === "win32")("a disk that takes no more ends the run, and the crawl resumes", async () => {
  const workspace = new Workspace();
  const web = await serve(tree(900));
  const command = [process.execPath, COMMAND, "crawl", web.url("/n/0"), "--dir", workspace.dir];
  const { code, stderr } = await new Promise((resolve) => {
    const limited = ["-c", 'ulimit -f 1000 && exec "$@"', "sh", ...command];
    execFile("sh", limited, (error, _, stderr) => resolve({ code: error?.code, stderr }));
  });
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^error: .*disk.*run the command again[^\n]*\n$/m)]);
  expect(await workspace.json("crawl")).toMatchObject([{ fetched: 900, queued: 0 }]);
  await expectEachArchivedOnce(workspace.dir, web, 900);
});
