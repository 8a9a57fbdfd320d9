import { expect, test, vi } from "vitest";
import { executable } from "../../../test/browser/support.js";
import { loseDatabase } from "../../../test/stored/support.js";
import { type Catalogue, catalogue, fits, select, textOfRecord } from "../../../test/support/catalogue.js";
import { crawled, fatesOf } from "../../../test/support/crawls.js";
import { anchors, html, story, times, tree } from "../../../test/support/pages.js";
import { moved, serve } from "../../../test/support/web.js";
import { tempSite, Workspace } from "../../../test/support/workspace.js";

const byMakeAndYear: Catalogue["find"] = (query, all) =>
  all.filter((n) => fits(query, "make", n % 6) && fits(query, "year", Math.floor(n / 6) % 5));
const CARS: Catalogue = { size: 240, controls: select("make", 6) + select("year", 5), find: byMakeAndYear };
const byWord: Catalogue["find"] = (query, all) =>
  all.filter((n) => textOfRecord(n).split(" ").includes(query.get("q")!));

async function surface(shape: Catalogue, options = {}) {
  const [web, site] = [await catalogue(shape), await tempSite()];
  const { forms } = await site.crawl(web.url(), { forms: true, ...options });
  return { web, site, forms, report: forms![0]!, records: web.paths("/r/").length, queries: web.paths("/find") };
}

test("tells filters from a theme and from an order that changes what fills a page", async () => {
  const { site, web, forms, report, records, queries } = await surface({
    ...CARS,
    controls: select("s", 8) + CARS.controls + select("skin", 4),
    find: (query, all) => {
      const place = (n: number) => Math.sin(n * Number(query.get("s")));
      return byMakeAndYear(query, all).sort((a, b) => place(a) - place(b));
    },
  });
  expect(forms).toHaveLength(1);
  expect(report).toMatchObject({
    state: "done",
    records: 240,
    informative: ["make", "year"],
    presentational: ["s", "skin"],
  });
  expect(records).toBe(240);
  expect(queries.length).toBeLessThan(70);
  expect(report.queries).toBe(queries.length);
  expect(await site.why(web.url(queries[3]))).toMatchObject({
    guessed: "form",
    path: [web.url(), web.url(queries[3])],
  });
  const hits = await site.search("record", { limit: 500 });
  expect(hits.filter(({ url }) => url.includes("/find"))).toEqual([]);
});

test("takes the largest page size", async () => {
  const { report, records, queries } = await surface({
    ...CARS,
    controls: CARS.controls + select("n", [5, 20, 50], false),
    pageSize: (query) => Number(query.get("n")),
  });
  expect([records, report.presentational]).toEqual([240, ["n"]]);
  expect(queries.length).toBeLessThan(65);
});

test.each(["next", "numbers", "unnamed"] as const)("follows pagination by %s, and no other view", async (paging) => {
  const { records, queries } = await surface({ ...CARS, controls: select("skin", 3), paging });
  expect(records).toBe(240);
  expect(queries).toHaveLength(24 + 3);
});

test.each(["More", "›"])("a link that says %s beside each record is no next page", async (label) => {
  const row = (id: number) => `<li>Record ${id} <a href="/item?id=${id}">${label}</a></li>`;
  const web = await serve((path) => {
    const query = new URL(path, "http://h").searchParams;
    if (path === "/") return html("home", `<form action="/find">${select("make", 2, false)}</form>`);
    if (path.startsWith("/item")) return story(path);
    if (!path.startsWith("/find")) return undefined;
    const [make, page] = [Number(query.get("make")), Number(query.get("page"))];
    const next = page === 0 ? `<a href="/find?make=${make}&page=1">Next</a>` : "";
    return html("results", `<ul>${times(4, (n) => row(8 * make + 4 * page + n)).join("")}</ul>${next}`);
  });
  await (await tempSite()).crawl(web.url(), { forms: true });
  expect(web.paths("/item")).toHaveLength(16);
});

test.each([
  ["a bounded number", '<input type="number" name="make" min="0" max="5">'],
  ["a row of buttons", times(6, (n) => `<button name="make" value="${n}">${n}</button>`).join("")],
  [
    "a box with suggestions",
    `<input name="make" list="m"><datalist id="m">${times(6, (n) => `<option value="${n}">`).join("")}</datalist>`,
  ],
])("tries the values of %s", async (_kind, controls) => {
  expect((await surface({ ...CARS, size: 60, controls })).records).toBe(60);
});

test("leaves a row of buttons alone if one of them acts", async () => {
  const controls = ["Search", "List", "Save"]
    .map((label) => `<input type="submit" name="go" value="${label}">`)
    .join("");
  expect(await surface({ ...CARS, controls })).toMatchObject({ queries: [], report: { state: "left" } });
});

test("queries do not wait for all linked pages", async () => {
  const pages = tree(200);
  const home = html("Home", `<form action="/find">${select("make", 3)}</form>${anchors("/n/0")}`);
  const web = await serve((path) => (path === "/" ? home : pages(path)));
  await (await tempSite()).crawl(web.url(), { forms: true, maxPages: 10, concurrency: 1 });
  expect(web.paths("/find")).not.toEqual([]);
});

test("a query that turns out to be linked has its views followed after all", async () => {
  const { site, web, queries } = await surface({ ...CARS, size: 5, controls: select("skin", 2) });
  expect(queries.join()).not.toContain("sortby");
  const other = await serve({ "/": story("other", web.url(queries[0])) });
  await site.crawl(other.url());
  expect(web.count(`${queries[0]}&sortby=date`)).toBe(1);
});

test("tries all pairs of inputs that must both be chosen", async () => {
  const find: Catalogue["find"] = (query, all) =>
    query.get("make") && query.get("year") ? byMakeAndYear(query, all) : [];
  expect((await surface({ ...CARS, find })).records).toBe(240);
  expect((await surface({ ...CARS, controls: select("make", 6, false) + select("year", 5, false) })).records).toBe(240);
});

test("combines three inputs at most", async () => {
  const names = ["a", "b", "c", "d"];
  const { queries, records } = await surface({
    size: 162,
    controls: names.map((name) => select(name, 3)).join(""),
    find: (query, all) => all.filter((n) => names.every((name, at) => fits(query, name, Math.floor(n / 3 ** at) % 3))),
    pageSize: () => 4,
  });
  expect(Math.max(...queries.map((query) => query.match(/[a-d]=\d/g)?.length ?? 0))).toBe(3);
  expect(records).toBeGreaterThanOrEqual(108);
});

test.each([false, true])("fills a search box (records as text only: %s)", async (textOnly) => {
  const { report, site } = await surface({ size: 150, controls: '<input name="q">', find: byWord, textOnly });
  expect(report).toMatchObject({ state: "done", informative: ["q"] });
  expect(report.records).toBeGreaterThan(142);
  expect(report.records).toBeLessThanOrEqual(150);
  expect(await site.search(`"${textOfRecord(7).split(" ").slice(0, 5).join(" ")}"`)).not.toEqual([]);
});

test("finds the forms of a finished crawl, keeps to the budget, and goes on under a higher one", async () => {
  const [web, site] = [await catalogue(CARS), await tempSite()];
  await site.crawl(web.url());
  expect(web.paths("/find")).toEqual([]);
  expect((await site.crawl([], { forms: true, formBudget: 12 })).forms).toMatchObject([
    { state: "budget", queries: 12 },
  ]);
  expect(web.paths("/find")).toHaveLength(12);
  expect((await site.crawl([], { formBudget: 100 })).forms).toMatchObject([{ state: "done", records: 240 }]);
  expect(new Set(web.paths()).size).toBe(web.paths().length);
});

test("obeys robots.txt and --max-pages", async () => {
  const { site, web, report, queries } = await surface({ ...CARS, robots: "User-agent: *\nDisallow: /find" });
  expect(queries).toEqual([]);
  expect(report).toMatchObject({ state: "left", reason: expect.stringContaining("robots.txt") });
  const summary = await site.crawl([], { ignoreRobots: true, maxPages: 30 });
  expect([summary.ending, summary.forms![0]!.state, web.paths().length]).toEqual(["max-pages", "open", 30]);
});

test("goes on after a kill, and reports in the summary", async () => {
  const [web, space] = [await catalogue(CARS), new Workspace()];
  const { child, ended } = space.start("crawl", web.url(), "--forms", "--delay", 5);
  await vi.waitUntil(() => web.paths("/find").length > 14, { timeout: 25_000 });
  child.kill("SIGKILL");
  await ended;
  const { stdout, stderr } = await space.ok("crawl", "--delay", 0);
  expect(stdout + stderr).toMatch(/\/find: 240 records from \d+ queries; selected by make, year/);
  expect(new Set(web.paths("/r/")).size).toBe(240);
}, 40_000);

test.each(['width="400" height="300"', ""])("refines an image map where neighbours differ (%s)", async (size) => {
  const web = await serve((path) => {
    const [, x, y] = /^\/map\?(\d+),(\d+)$/.exec(path)?.map(Number) ?? [];
    if (x !== undefined) return moved(x >= 400 || y! >= 300 ? "/" : `/region/${Math.floor(x / 58)}`);
    return path === "/" ? html("Map", `<a href="/map"><img src="m.png" ismap ${size}></a>`) : story(path);
  });
  const { forms } = await (await tempSite()).crawl(web.url(), { forms: true });
  expect(web.paths("/region/").sort()).toEqual(times(7, (n) => `/region/${n}`));
  expect(forms).toMatchObject([{ kind: "map", state: "done" }]);
});

test("after a repair, the queries of a form are not sent again", async () => {
  const web = await catalogue({
    size: 60,
    controls: select("make", 6),
    find: (query, all) => all.filter((n) => fits(query, "make", n % 6)),
  });
  const { site } = await crawled(web.url(), { forms: true });
  const before = await fatesOf(site);
  loseDatabase(site.dir);
  await site.repair();
  expect(await fatesOf(site)).toEqual(before);
  expect(await site.crawl()).toMatchObject({ visits: 0 });
});

test.skipIf(!executable)("a form that a script has built is sent", async () => {
  const form = '<form action="/find"><input name="k" type="checkbox"></form>Choose the kind of part that you want.';
  const web = await serve({
    "/": `<div id="root"></div><script>root.innerHTML = '${form}'</script>`,
    "/find?": story("parts"),
  });
  await crawled(web.url(), { forms: true, render: "always" });
  expect(web.count("/find?k=on")).toBe(1);
});
