import { describe, expect, test } from "vitest";
import { crawled, fatesOf } from "../support/crawls.js";
import { anchors, html, story, times, words } from "../support/pages.js";
import { serve } from "../support/web.js";
import { collect } from "../support/workspace.js";
import { executable, javascript } from "./support.js";

const NOINDEX = '<meta name="robots" content="noindex">';
const fills = (markup: string) =>
  `<script>document.querySelector("div").innerHTML = ${JSON.stringify(markup)}</script>`;
const sparse = (key, markup: string, head = "") =>
  html(`Page ${key}`, `<main><p>${words(key, 30)}</p><div id="more"></div></main>${fills(markup)}`, head);

describe.skipIf(!executable)("what is not rendered", () => {
  const options = { browser: executable };

  test("a noindex page, unless it is empty or robots are ignored", async () => {
    const web = await serve({
      "/": story(0, "/sparse", "/empty"),
      "/sparse": sparse(1, `<p>${words("added")}</p>`, NOINDEX),
      "/empty": html("App", `<div id="root"></div>${fills(anchors("/behind"))}`, NOINDEX),
      "/behind": story(2),
    });
    const { site, summary } = await crawled(web.url(), options);
    expect([summary.rendering.rendered, web.count("/behind")]).toEqual([1, 1]);
    expect((await site.why(web.url("/sparse"))).rendered).toBeUndefined();
    await site.crawl([], { ...options, ignoreRobots: true });
    expect((await site.document(web.url("/sparse"))).text).toContain(words("added"));
  });

  test("a route's heading, while a query that selects content is a page", async () => {
    const menu = anchors("#/guide", "#/guide?id=options", "#/shop", "#/shop?id=42", "#/item?id=7");
    const routes = {
      "": `<h1 id="home">${anchors("#/?id=home")}</h1><p>${words("home")}</p>`,
      "#/guide": `<h2 id="options">Options</h2><h2 id="größe">${anchors("#/guide?id=gr%C3%B6%C3%9Fe")}</h2><p>${words("guide")}</p>`,
      "#/shop": `<h2 id="all">All</h2><p id="42">${words("shop")}</p>`,
      "#/shop?id=42": `<p>${words(42)}</p>${anchors("#/guide?id=options", "#/shop?id=all")}`,
      "#/item?id=7": `<p>${words(7)}</p>`,
    };
    const web = await serve({
      "/": html("App", '<div id="root"></div><script src="/app.js"></script>'),
      "/app.js": javascript(`root.innerHTML = ${JSON.stringify(menu)} + ${JSON.stringify(routes)}[location.hash]`),
    });
    const { site } = await crawled(web.url(), options);
    const known = Object.keys(await fatesOf(site, web)).filter((path) => path !== "/app.js");
    expect(known.sort()).toEqual(
      Object.keys(routes)
        .map((route) => `/${route}`)
        .sort(),
    );
    expect(await collect(site.documents())).toHaveLength(5);
  });

  test("a page again and again, when one in a pattern gains something and the others do not", async () => {
    const paths = times(24, (n) => `/list?page=${n}`);
    const web = await serve((path) => {
      const n = paths.indexOf(path);
      return n < 0
        ? path === "/"
          ? story(0, paths)
          : undefined
        : sparse(n, n === 18 ? `<p>${words("added")}</p>` : "");
    });
    const { summary } = await crawled(web.url(), { ...options, concurrency: 1, order: "bfs", guards: false });
    expect(summary).toMatchObject({ ending: "complete", rendering: { rendered: 1 } });
    // The first three were tried, and the next fifteen were passed over.
    expect(paths.map((path) => web.count(path))).toEqual(times(24, (n) => (n >= 3 && n < 18 ? 2 : 1)));
  }, 180_000);
});
