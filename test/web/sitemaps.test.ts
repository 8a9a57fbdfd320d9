import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { CrawlFolder } from "../../src/store/folder.js";
import { SqliteReader } from "../../src/store/sqlite/reader.js";
import { html, story, times } from "../support/pages.js";
import { moved, serve, served } from "../support/web.js";
import { crawlFrom, crawlRoutes } from "./support.js";

const urlset = (...urls: string[]): string =>
  `<urlset>${urls.map((url) => `<url><loc>${url}</loc></url>`).join("")}</urlset>`;
const index = (url: string): string => `<sitemapindex><sitemap><loc>${url}</loc></sitemap></sitemapindex>`;

test("/sitemap.xml is followed through a redirect, is no page itself, and its hints are kept", async () => {
  const entry = "<loc>/a</loc><lastmod>2024-05-06</lastmod><changefreq>weekly</changefreq><priority>0.8</priority>";
  const routes = { "/": story("home"), "/sitemap.xml": moved("/map"), "/map": `<urlset><url>${entry}</url></urlset>` };
  const { site, web, pages } = await crawlRoutes(routes);
  expect([...pages.keys()]).toEqual([web.url(), web.url("/a")]);
  const store = new SqliteReader(new CrawlFolder(site.dir).database);
  onTestFinished(() => store.close());
  const [record] = await store.find([web.url("/a")]);
  expect(record?.hints).toEqual({ lastModified: Date.UTC(2024, 4, 6), changeFrequency: "weekly", priority: 0.8 });
  expect((await crawlRoutes(routes, { sitemaps: false })).web.count("/sitemap.xml")).toBe(0);
});

test("a sitemap on another host is read, and its entries keep to the scope", async () => {
  const cdn = await serve(() => served("text/xml", urlset(web.url("/docs/a"), web.url("/blog/b"))));
  const web = await serve({
    "/robots.txt": served("text/plain", `sitemap: ${cdn.url("/map.xml")}`),
    "/docs/": story("docs"),
  });
  await crawlFrom(web.url("/docs/"));
  expect(web.paths()).toEqual(["/docs/", "/docs/a"]);
});

test.each([
  ["/map.xml", served("application/xml", urlset("/a"))],
  ["/map.xml", served("text/plain", urlset("/a"))],
  ["/map.xml", served("binary/octet-stream", `<?xml version="1.0"?>${urlset("/a")}`)],
  ["/map.xml", served("text/xml", Buffer.from(`\ufeff${urlset("/a")}`, "utf16le"))],
  ["/sitemap-1.xml.gz", served("application/gzip", gzipSync(urlset("/a")))],
])("a sitemap can be the seed: %s, case %#", async (path, answer) => {
  const web = await serve({ [path]: answer });
  await crawlFrom(web.url(path));
  expect(web.paths()).toEqual([path, "/a"]);
});

test("a broken sitemap gives what it has, and no entity is fetched", async () => {
  const doctype = '<!DOCTYPE urlset SYSTEM "/dtd" [<!ENTITY outside SYSTEM "/entity">]>';
  const text = `${doctype}<urlset><url><loc>/a?b&c</loc><x>&outside;</x></url><url><loc>/b</loc></url><url><loc>/hal`;
  const { web } = await crawlRoutes({ "/": story("home"), "/sitemap.xml": served("text/xml", text) });
  expect(web.paths().sort()).toEqual(["/", "/a?b&c", "/b"]);
});

test("a page in a sitemap's place gives no links", async () => {
  const { web } = await crawlRoutes({ "/": story("home"), "/sitemap.xml": story("not found", "/menu") });
  expect(web.paths()).toEqual(["/"]);
});

test("indexes that nest without end are cut off", async () => {
  const { web } = await crawlRoutes((path) =>
    path.endsWith(".xml") ? served("text/xml", index(`/deeper${path}`)) : story(path),
  );
  expect(web.requests.filter(({ path }) => path.startsWith("/deeper"))).toHaveLength(5);
});

test("a sitemap gives its first 50,000 URLs", async () => {
  const body = gzipSync(urlset(...times(50_010, (number) => `/p/${number}`)));
  const { page } = await crawlRoutes({ "/": story("home"), "/sitemap.xml": { body } }, { exclude: "/p/*" });
  expect([page("/p/49999")?.reason, page("/p/50000")]).toEqual(["excluded", undefined]);
});

test("feeds give their entries, whether advertised or linked, and whatever their type", async () => {
  const { web } = await crawlRoutes({
    "/": html("home", '<a href="/atom">Feed</a>', '<link rel="alternate" type="application/rss+xml" href="/rss">'),
    "/rss": served("text/html", "\n<rss><channel><item><link>/one</link></item></channel></rss>"),
    "/atom": served("application/atom+xml", '<feed xml:base="/posts/"><entry><link href="two"/></entry></feed>'),
  });
  expect(web.paths().sort()).toEqual(["/", "/atom", "/one", "/posts/two", "/rss"]);
});
