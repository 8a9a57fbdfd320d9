import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { type MapOptions, map } from "../../src/index.js";
import { story, times, tree } from "../support/pages.js";
import { moved, serve, served } from "../support/web.js";
import { collect, tempFolder, Workspace } from "../support/workspace.js";

const sitemap = (paths: string[]) =>
  served(
    "application/xml",
    `<urlset>${paths.map((path) => `<url><loc>${path}</loc><lastmod>2020-01-02</lastmod></url>`).join("")}</urlset>`,
  );

test("lists a sitemap's pages first, even a slow one's, and then the others that prove to be pages", async () => {
  const web = await serve({
    "/robots.txt": served("text/plain", "User-agent: *\nDisallow: /docs/closed\nSitemap: /map.xml"),
    "/map.xml": { ...sitemap(["/docs/orphan", "/docs/a", "/docs/closed", "/blog/out", "/docs/x.png"]), delayMs: 300 },
    "/docs/": story("home", "a", "b", "old", "broken", "copy", "data"),
    "/docs/a": story("a"),
    "/docs/b": story("b"),
    "/docs/copy": { body: story("b"), delayMs: 100 },
    "/docs/old": moved("/docs/b"),
    "/docs/orphan": story("orphan"),
    "/docs/data": served("application/json", "{}"),
  });
  const pages = await collect(map(web.url("/docs/")));
  expect(pages[0]).toEqual({ url: web.url("/docs/orphan"), listed: true, modified: "2020-01-02T00:00:00.000Z" });
  expect(pages.map(({ url }) => url).sort()).toEqual(["/docs/", "/docs/a", "/docs/b", "/docs/orphan"].map(web.url));
  expect(pages).toContainEqual({ url: web.url("/docs/b"), listed: false, title: "Story b" });
});

test("stops at its limit without fetching what a sitemap lists, and says what a crawl's limit leaves out", async () => {
  const stories = tree(3000);
  const web = await serve((path) => (path === "/sitemap.xml" ? sitemap(times(3000, (n) => `/n/${n}`)) : stories(path)));
  const urls = async (options: MapOptions) =>
    new Set((await collect(map(web.url("/n/0"), options))).map(({ url }) => url));
  expect((await urls({ limit: 2500 })).size).toBe(2500);
  expect(web.paths().length).toBeLessThan(200);
  const warnings: string[] = [];
  expect((await urls({ sitemaps: false, maxPages: 5, onWarning: (text) => warnings.push(text) })).size).toBe(5);
  expect(warnings).toEqual([expect.stringMatching(/^Stopped at --max-pages, with \d+ URLs not followed/)]);
});

test("fails for a seed that gives no page, or is untrusted and private", async () => {
  const web = await serve({});
  await expect(collect(map({ url: web.url(), untrusted: true }))).rejects.toMatchObject({ reason: "private-address" });
  expect(web.requests).toEqual([]);
  await expect(collect(map(web.url()))).rejects.toThrow(/answers 404/);
});

test("prints no seed that --include leaves out, and names one that is broken or no page", async () => {
  const web = await serve({
    "/": story("home", "/blog/a", "/about"),
    "/blog/a": story("a"),
    "/data": served("application/json", "{}"),
  });
  const warnings: string[] = [];
  const options = { include: "/blog/*", onWarning: (text: string) => warnings.push(text) };
  expect(await collect(map([web.url(), web.url("/blog/gone")], options))).toMatchObject([{ url: web.url("/blog/a") }]);
  expect(warnings).toEqual([`${web.url("/blog/gone")} answers 404.`]);
  await expect(collect(map(web.url("/data")))).rejects.toThrow(/gives no page: it is application\/json/);
});

test("signs in", async () => {
  const form =
    '<form method="post"><input name="user"><input type="password" name="pass"><button>Sign in</button></form>';
  const pages: Record<string, string> = { "/": story("home", "/a", "/logout"), "/a": story("a") };
  const web = await serve((path, { method, headers }) => {
    if (path === "/login") return method === "POST" ? moved("/", 302, { "set-cookie": "in=1" }) : form;
    return pages[path] && (headers.cookie ? pages[path] : moved("/login", 302));
  });
  const found = await collect(map(web.url(), { login: web.url("/login"), user: "ann:secret", render: "never" }));
  expect([found.map(({ url }) => url), web.count("/logout")]).toEqual([[web.url(), web.url("/a")], 0]);
});

test("leaves nothing behind when its reader leaves", async () => {
  const [web, workspace] = [await serve(tree(500)), new Workspace()];
  workspace.env.TMPDIR = tempFolder();
  const { child, ended } = workspace.start("map", web.url("/n/0"), "--delay", 20);
  child.stdout!.once("data", () => child.stdout!.destroy());
  expect(await ended).toMatchObject({ code: 0, stderr: "" });
  expect([...readdirSync(workspace.env.TMPDIR), ...readdirSync(workspace.root)]).toEqual([]);
});
