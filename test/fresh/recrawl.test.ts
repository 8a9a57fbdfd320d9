import { expect, test } from "vitest";
import { fatesOf } from "../support/crawls.js";
import { html, story, times, words } from "../support/pages.js";
import { moved, type Reply, served } from "../support/web.js";
import { collect, pagesOf } from "../support/workspace.js";
import { changesOf, priced, readArchive, watched } from "./support.js";

const stories = (count: number): Record<string, Reply> =>
  Object.fromEntries(times(count, (n) => [`/p/${n}`, story(n)]));

test("an unchanged page costs a revisit record, and --due comes to skip it", async () => {
  const { site, web, again } = await watched(stories(12));
  const asked: number[] = [];
  for (let round = 0; round < 8; round++) {
    expect(await again({}, { due: true })).toEqual([]);
    asked.push(web.paths("/p/").length);
  }
  expect([asked[0], Math.min(...asked) < 12]).toEqual([12, true]);
  const { responses, orphans } = await readArchive(site.dir);
  expect([responses.filter((path) => path.startsWith("/p/")).length, orphans]).toEqual([12, []]);
});

test("a page that returns is restored, with the same body or another", async () => {
  const { site, web, again, find } = await watched({ "/a": priced(1, "a"), "/b": priced(2, "b") });
  expect(await again({ "/a": { status: 410 }, "/b": undefined })).toEqual(["/a removed", "/b removed"]);
  expect(await again({ "/a": { status: 503 }, "/b": { status: 403 } })).toEqual([]);
  expect([await find("kettle"), await fatesOf(site, web)]).toMatchObject([[], { "/a": "gone", "/b": "gone" }]);
  expect(await again({ "/a": priced(1, "a"), "/b": priced(3, "b") })).toEqual(["/a added", "/b added"]);
  expect(await find("kettle")).toEqual(["/a", "/b"]);
  expect(await site.status()).toMatchObject({ fetched: 3, retired: 0 });
});

test("a plain recrawl tries a failed page again, and counts those it could not renew", async () => {
  const { site, routes } = await watched({ "/a": { status: 500 }, "/b": story("b") });
  Object.assign(routes, { "/a": story("a"), "/b": { status: 500 } });
  expect(await site.recrawl()).toMatchObject({ changes: { added: 1 }, unrenewed: 1 });
});

test("naming a page that is gone asks for it again", async () => {
  const { site, web, routes, again } = await watched({ "/a": story("a") });
  await again({ "/a": { status: 410 } });
  routes["/a"] = story("a");
  await site.crawl(web.url("/a"));
  expect((await fatesOf(site, web))["/a"]).toBe("fetched");
});

test("a redirect is a change when it appears, turns or ends, and not for a new token", async () => {
  const { again } = await watched({ "/a": story("a"), "/b": story("b"), "/c": story("c") });
  expect(await again({ "/a": moved("/b", 301) })).toEqual(["/a moved"]);
  expect(await again()).toEqual([]);
  expect(await again({ "/a": moved("/c?sid=3f9a1c0b77d2e4a1") })).toEqual(["/a moved"]);
  expect(await again({ "/a": moved("/c?sid=90be11f3a6c8d507") })).toEqual([]);
  expect(await again({ "/a": story("a") })).toEqual(["/a added"]);
});

test.each([1, 16])("a cookie gate is no change, with %i requests at a time", async (perHost) => {
  const bodies = { "/": story("home", "/a", "/b", "/c"), "/a": priced(1), "/b": story("b"), "/c": story("c") };
  let sentAway = "/";
  const gated =
    (path: string): Reply =>
    (request, response) => {
      if (request.headers.cookie) return response.writeHead(200, { "content-type": "text/html" }).end(bodies[path]);
      sentAway = path;
      return response.writeHead(302, { location: "/gate" }).end();
    };
  const gate: Reply = (_, response) => response.writeHead(302, { location: sentAway, "set-cookie": "ok=1" }).end();
  const routes = Object.fromEntries(Object.keys(bodies).map((path) => [path, gated(path)]));
  const { site, web, again, find } = await watched({ ...routes, "/gate": gate }, { perHost });
  expect(await again()).toEqual([]);
  bodies["/a"] = priced(2);
  expect(await again()).toEqual(["/a changed"]);
  for (const budget of [1, 2, 3]) expect(await again({}, { budget })).toEqual([]);
  for (const [path, body] of Object.entries(bodies)) expect(`${await site.show(web.url(path))}`).toBe(body);
  expect(await find("story")).toEqual(["/", "/b", "/c"]);
});

test("a page comes back through a cookie gate although other requests have spent the budget", async () => {
  const gated: Reply = ({ headers }, response) =>
    headers.cookie
      ? response.writeHead(200, { "content-type": "text/html" }).end(story("a"))
      : response.writeHead(302, { location: "/gate" }).end();
  const gate: Reply = (_, response) => response.writeHead(302, { location: "/", "set-cookie": "ok=1" }).end();
  const { site, web, again } = await watched({ "/a": gated, "/gate": gate, "/b": story("b") });
  for (const budget of [1, 1, 1, 1, 2, 2, 2, 3]) expect(await again({}, { budget })).toEqual([]);
  expect(`${await site.show(web.url("/a"))}`).toBe(story("a"));
});

test("at --max-pages the pages held are renewed, and new ones wait", async () => {
  const { site, web, again } = await watched({ "/a": priced(1), "/b": story("b") }, { maxPages: 3 });
  const edits = { "/": story("home", "/a", "/b", "/new"), "/a": priced(2), "/new": story("new") };
  expect(await again(edits)).toEqual(["/ changed", "/a changed"]);
  expect(await again({ "/a": priced(3) }, { budget: 9 })).toEqual(["/a changed"]);
  expect(await again({ "/a": priced(4) })).toEqual(["/a changed"]);
  expect([web.count("/new"), await site.status()]).toMatchObject([0, { fetched: 3, queued: 1 }]);
  expect(await again({}, { maxPages: 4 })).toContain("/new added");
});

test("a page that is retired makes room for one that waits at the limit", async () => {
  const { site, again } = await watched({ "/a": story("a"), "/b": story("b") }, { maxPages: 3 });
  const edits = { "/": story("home", "/a", "/b", "/new"), "/b": { status: 410 }, "/new": story("new") };
  expect(await again(edits)).toEqual(["/ changed", "/b removed", "/new added"]);
  expect(await site.status()).toMatchObject({ fetched: 3, lastRun: { ending: "complete" } });
});

test.each([{}, { budget: 9 }])("what a recrawl with %j could not check is counted, and resumed alone", async (plan) => {
  const { site, web, again } = await watched({ "/a": priced(1), "/b": story("b") });
  expect(await site.lastRecrawl()).toBeUndefined();
  expect(await again({ "/a": { status: 502 } }, plan)).toEqual([]);
  const causes = [{ rule: "the server answered 502", pages: 1 }];
  expect(await site.lastRecrawl()).toMatchObject({ checked: 2, unchecked: 1, causes });
  expect(await again({ "/a": priced(2) }, { resume: true })).toEqual(["/a changed"]);
  expect([...new Set(web.paths())]).toEqual(["/a"]);
  expect(await site.lastRecrawl()).toMatchObject({ checked: 3, unchecked: 0, causes: [] });
  await expect(site.recrawl({ resume: true })).rejects.toThrow("has left a page unchecked");
});

test("new links share a budget, and the rest are fetched in later rounds", async () => {
  const { site, web, routes, again } = await watched({});
  Object.assign(routes, stories(8), { "/": story("home", Object.keys(stories(8))) });
  for (let round = 0; round < 4; round++) {
    await again({}, { budget: 4 });
    expect(web.paths().length).toBeLessThanOrEqual(4);
  }
  expect(await site.status()).toMatchObject({ fetched: 9, queued: 0 });
});

test("a feed is read outside the budget, and its new entry is fetched", async () => {
  const feed = (...paths: string[]): Reply =>
    served(
      "application/rss+xml",
      `<rss><channel>${paths.map((path) => `<item><link>${path}</link></item>`).join("")}</channel></rss>`,
    );
  const home = html("Home", words("home"), '<link rel="alternate" type="application/rss+xml" href="/feed">');
  const { web, again } = await watched({ "/": home, "/feed": feed("/p/0", "/p/1", "/p/2"), ...stories(4) });
  expect(await again({ "/feed": feed("/p/0", "/p/1", "/p/2", "/p/3") }, { budget: 1 })).toContain("/p/3 added");
  expect(web.paths()).toEqual(["/feed", "/p/3"]);
});

test("duplicates, the index and exports follow changes", async () => {
  const { site, web, again, find } = await watched(
    { "/a": priced(1), "/b": priced(1), "/c": story("c") },
    { perHost: 1 },
  );
  const copies = async (): Promise<string[]> =>
    [...(await pagesOf(site)).values()].flatMap(({ url, duplicateOf }) => (duplicateOf ? new URL(url).pathname : []));
  expect([await copies(), await find("kettle")]).toEqual([["/b"], ["/a"]]);
  await again({ "/a": story("a") });
  expect([await copies(), await find("kettle")]).toEqual([[], ["/b"]]);
  await again({ "/c": priced(1) });
  expect([await copies(), await find("kettle")]).toEqual([["/c"], ["/b"]]);
  await again({ "/b": { status: 410 } });
  expect([await copies(), await find("kettle")]).toEqual([[], ["/c"]]);
  const exported = (await collect(site.documents())).map(({ url }) => url);
  expect(exported.sort()).toEqual(["/", "/a", "/c"].map(web.url));
});

test("a one-word edit does not make a page a copy of its former self", async () => {
  const { site, again } = await watched({ "/a": priced(1) });
  for (const price of [2, 1]) expect(await again({ "/a": priced(price) })).toEqual(["/a changed"]);
  expect(await site.status()).toMatchObject({ duplicates: 0 });
});

test("--region watches one part, and is kept with the crawl", async () => {
  const page = (price: number, key: string): string =>
    html("Shop", `<main><p>${words(key)}</p></main><footer><b id="price">${price}</b></footer>`);
  const { site, again } = await watched({ "/a": page(1, "x") });
  expect(await again({ "/a": page(1, "y") }, { all: true, region: "#price" })).toEqual([]);
  await again({ "/a": page(2, "z") });
  expect(await collect(site.changes())).toMatchObject([{ diff: "[-1-]{+2+}" }]);
  await expect(async () => await site.recrawl({ region: "p[" })).rejects.toThrow(/selector/);
});

test("history, show --at and --since look back", async () => {
  const { site, web, again } = await watched({ "/a": priced(1) });
  for (const reply of [priced(1), priced(2), { status: 500 }, priced(3), priced(3)]) await again({ "/a": reply });
  const history = await site.history(web.url("/a"));
  expect(history.map(({ version }) => version)).toEqual([1, 1, 2, undefined, 3, 3]);
  const shown = await Promise.all(history.map(async ({ at }) => `${await site.show(web.url("/a"), { at })}`));
  expect(shown).toEqual([1, 1, 2, 2, 3, 3].map((price) => priced(price)));
  await expect(site.show(web.url("/a"), { at: "2001-01-01" })).rejects.toThrow("first fetched");
  expect(await changesOf(site)).toEqual([]);
  expect(await changesOf(site, { since: "1h" })).toHaveLength(2);
  expect(await changesOf(site, { since: history[3]!.at })).toHaveLength(1);
});

test("under a budget, a sitemap that was guessed in vain is seldom asked for again", async () => {
  const { web, again } = await watched(stories(2), { sitemaps: true });
  const asked: number[] = [];
  for (const plan of [...times(8, () => ({ budget: 1 })), {}]) {
    await again({}, plan);
    asked.push(web.count("/sitemap.xml"));
  }
  expect(asked).toEqual([0, 0, 0, 0, 0, 0, 0, 1, 1]);
});
