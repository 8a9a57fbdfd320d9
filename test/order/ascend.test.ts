import { expect, test } from "vitest";
import { crawled, fatesOf } from "../support/crawls.js";
import { story } from "../support/pages.js";
import { serve, served } from "../support/web.js";

const ROUTES = {
  "/a/b/page.html": story("page"),
  "/a/b/": story("folder", "lost.html"),
  "/a/b/lost.html": story("lost"),
  "/": story("root"),
};

test("--ascend on a later run climbs from the pages of a complete crawl", async () => {
  const web = await serve(ROUTES);
  const { site } = await crawled(web.url("/a/b/page.html"));
  expect(web.paths()).toEqual(["/a/b/page.html"]);
  await site.crawl([], { ascend: true });
  expect(web.paths().toSorted()).toEqual(["/", "/a/", "/a/b/", "/a/b/lost.html", "/a/b/page.html"]);
});

test("a guess obeys robots.txt and --exclude", async () => {
  const web = await serve({ ...ROUTES, "/robots.txt": served("text/plain", "User-agent: *\nDisallow: /a/$") });
  const { site } = await crawled(web.url("/a/b/page.html"), { ascend: true, exclude: "/a/b/" });
  expect(await fatesOf(site, web)).toMatchObject({ "/a/": "robots", "/a/b/": "excluded", "/": "fetched" });
});

test("a guess that fails is no link of any page", async () => {
  const web = await serve(ROUTES);
  const { site } = await crawled(web.url("/a/b/page.html"), { ascend: true });
  const explanation = await site.why(web.url("/a/"));
  expect(explanation.status).toBe(404);
  expect(JSON.stringify(explanation)).toMatch(/a guess, which no page links to/);
});

test("the folders of a URL that is only linked are tried too", async () => {
  const web = await serve({ "/": story("root", "/x/y/gone.html"), "/x/": story("x") });
  await crawled(web.url(), { ascend: true });
  expect(web.paths()).toEqual(expect.arrayContaining(["/x/", "/x/y/"]));
});
