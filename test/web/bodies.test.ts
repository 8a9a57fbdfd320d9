import { randomBytes } from "node:crypto";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { anchors, html, story, times } from "../support/pages.js";
import { type Answer, served } from "../support/web.js";
import { serveWire } from "../support/wire.js";
import { crawlFrom, crawlRoutes } from "./support.js";

const encoded = (name: string, body: Uint8Array | string): Answer => ({ body, headers: { "content-encoding": name } });
const latin1 = (text: string): Buffer => Buffer.from(text, "latin1");

test.each([1, 2])(
  "mislabelled and large bodies are read, and shown as they were written, on %i threads",
  async (threads) => {
    const large = html("large", `<!--${randomBytes(5e6).toString("base64")}-->${anchors("/after")}`);
    const cases: Record<string, [string, Answer]> = {
      "/plain": [story(1), encoded("gzip", story(1))],
      "/undeclared": [story(2), { body: gzipSync(story(2)) }],
      "/stacked": [story(3), encoded("gzip, br", brotliCompressSync(gzipSync(story(3))))],
      "/chunked": [story(4), { body: story(4), headers: { "content-length": null } }],
      "/download": [story(5), served("application/octet-stream", story(5))],
      "/nonsense": [story(6), served("html; charset=", story(6))],
      "/large": [large, { body: large }],
      "/large-gzip": [large, encoded("gzip", gzipSync(large, { level: 1 }))],
    };
    const { page, site, web } = await crawlRoutes(
      (path) => (path === "/" ? story("home", Object.keys(cases)) : cases[path]?.[1]),
      { threads },
    );
    for (const [path, [text]] of Object.entries(cases)) {
      expect([page(path)?.type, String(await site.show(web.url(path))) === text], path).toEqual(["html", true]);
    }
    expect(web.count("/after")).toBe(1);
  },
);

test("a bad body costs its own page, under its own reason", async () => {
  const packed = gzipSync(story("packed"));
  const bad = {
    "/cut": encoded("gzip", packed.subarray(0, 200)),
    "/corrupt": encoded("gzip", Buffer.from(packed).fill(0xff, 10)),
    "/announced": { body: Buffer.alloc(2e6) },
    "/nested": encoded("gzip, gzip", gzipSync(gzipSync(Buffer.alloc(2e7)))),
    "/empty": encoded("gzip", ""),
  };
  const { page } = await crawlRoutes({ "/": story("home", Object.keys(bad)), ...bad }, { maxSize: "1MB" });
  expect(Object.keys(bad).map((path) => page(path)?.reason)).toEqual([
    "truncated",
    "bad-response",
    "too-large",
    "too-large",
    undefined,
  ]);
});

test("a body that decodes to nothing for minutes ends at --timeout", async () => {
  const member = gzipSync("");
  const thousands = gzipSync(Buffer.alloc(member.length * 100_000, member));
  const idle = encoded("gzip, gzip", Buffer.concat(times(200, () => thousands)));
  const { page } = await crawlRoutes({ "/": idle }, { timeout: 1, ignoreRobots: true, sitemaps: false });
  expect(page("/")?.reason).toBe("timeout");
});

test("a server that is sloppy throughout is crawled, with no retries to spend", async () => {
  const sloppy = (body: string): string =>
    `HTTP/1.0 200 Ok\nContent-Length: ${body.length}\nContent Type\nContent-Type : text/html\n\n${body}`;
  const paths = times(5, (index) => `/${index}`);
  const wire = await serveWire({
    "/": sloppy(story("home", paths)),
    ...Object.fromEntries(paths.map((path) => [path, sloppy(story(path))])),
  });
  expect((await crawlFrom(wire.url())).summary.status).toMatchObject({ fetched: 6, failed: 0 });
});

test("a binary file called HTML is not searched for links", async () => {
  const { page, web } = await crawlRoutes({ "/": { body: latin1(`\x89PNG\r\n\x1a\n${anchors("/noise")}`) } });
  expect([page("/")?.type, web.paths()]).toEqual(["image", ["/"]]);
});

test("titles are read in their charset", async () => {
  const cases: Record<string, [title: string, type: string, bytes: string]> = {
    "/gbk": ["中文", 'text/html; charset="GB2312"', "<title>\xd6\xd0\xce\xc4</title>"],
    "/korean": ["한", "text/html", "<meta charset=ks_c_5601-1987><title>\xc7\xd1</title>"],
    "/escapes": ["あ", "text/html; charset=iso-2022-jp", '<title>\x1b$B$"\x1b(B</title>'],
    "/mark-wins": ["é", "text/html; charset=koi8-r", "\xef\xbb\xbf<title>\xc3\xa9</title>"],
    "/unknown-label": ["я", "text/html; charset=none", "<meta charset=koi8-r><title>\xd1</title>"],
    "/not-utf16": ["é", "text/html", "<meta charset=utf-16><title>\xc3\xa9</title>"],
    "/no-label": ["€é", "text/html", "<title>\x80\xe9</title>"],
    "/xhtml": [
      "ł",
      "application/xhtml+xml",
      '<?xml version="1.0" encoding="iso-8859-2"?><html><title>\xb3</title></html>',
    ],
  };
  const { page } = await crawlRoutes((path) =>
    cases[path] ? served(cases[path][1], latin1(cases[path][2])) : story(path, Object.keys(cases)),
  );
  for (const [path, [title]] of Object.entries(cases)) expect(page(path)?.title, path).toBe(title);
});

test("a legacy page's links have UTF-8 paths, and queries in its own charset", async () => {
  const { web } = await crawlRoutes({
    "/": served("text/html; charset=windows-1251", latin1('<a href="/\xff?q=\xff&#x4e2d;">')),
  });
  expect(web.paths()).toEqual(["/", "/%D1%8F?q=%FF%26%2320013%3B"]);
});
