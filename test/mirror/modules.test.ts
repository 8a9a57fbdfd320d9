import { expect, test } from "vitest";
import { crawled } from "../support/crawls.js";
import { html, words } from "../support/pages.js";
import { serve, served } from "../support/web.js";
import { mirrored, pixel } from "./support.js";

const js = (code: string) => served("text/javascript", code);
const png = (shade: number) => served("image/png", pixel(shade, 0, 0));
const MAP = '{"imports":{"one":"/lib/one.js?v=2","parts/":"/lib/parts/"}}';
const ROUTES = {
  "/": html(
    "Home",
    `<p>${words(1)}</p><div data-wide="/i/a b.png" data-set="/i/b.png 1x, /i/c.png 2x" data-name="label.png"
      data-slides='[{"src":"\\/i\\/d.png"}]' data-template="/i/{size}/e.png"></div>`,
    `<script type="importmap">${MAP}</script><script type="module">import "/app/entry.js"</script>`,
  ),
  "/app/entry.js": js(
    'import "one"; import "parts/deep/two.js"; export * from "/lib/three.js"; import("./late.js"); // import "./no.js"',
  ),
  "/app/late.js": js('import "/gone.js"'),
  "/lib/one.js?v=2": js("1"),
  "/lib/parts/deep/two.js": js("2"),
  "/lib/three.js": js("3"),
  ...Object.fromEntries(["a%20b", "b", "c", "d"].map((name, n) => [`/i/${name}.png`, png(n)])),
};

test("a mirror holds imported modules and pictures in data attributes, and leads to them", async () => {
  const { web, textOf, nameOf } = await mirrored(ROUTES, { render: "never" });
  expect(Object.keys(ROUTES).filter((path) => !nameOf(path))).toEqual([]);
  expect(web.paths().filter((path) => !(path in ROUTES))).toEqual(expect.arrayContaining(["/gone.js", "/label.png"]));
  expect(web.paths().filter((path) => /no\.js|e\.png/.test(path))).toEqual([]);
  for (const part of [
    '{"one":"./lib/one-v=2.js","parts/":"./lib/parts/"}',
    'import "./app/entry.js"',
    'data-set="i/b.png 1x, i/c.png 2x" data-name="label.png"',
    `data-wide="${encodeURI(nameOf("/i/a%20b.png").replace(/^[^/]+\//, ""))}"`,
    '[{"src":"i/d.png"}]',
  ])
    expect(textOf("/")).toContain(part);
  expect(textOf("/app/entry.js")).toContain(
    'import "parts/deep/two.js"; export * from "../lib/three.js"; import("./late.js")',
  );
  expect(textOf("/app/late.js")).toBe(`import "${web.url("/gone.js")}"`);
});

test("they are fetched only with --assets, also when that is given later", async () => {
  const web = await serve(ROUTES);
  const { site } = await crawled(web.url(), { render: "never" });
  expect(web.paths()).toEqual(["/"]);
  await site.crawl([], { assets: true });
  expect(Object.keys(ROUTES).filter((path) => web.count(path) !== 1)).toEqual([]);
});
