import { describe, expect, test } from "vitest";
import { crawled } from "../support/crawls.js";
import { story } from "../support/pages.js";
import { type Answer, serve } from "../support/web.js";
import { collect } from "../support/workspace.js";

type Fields = Answer["headers"];

/** One page whose body never changes. With `validates`, it answers 304 to its own ETag. */
async function page(first: Fields, validates: boolean) {
  const state = { headers: first };
  const web = await serve((path, { headers }) => {
    if (path !== "/") return undefined;
    if (validates && headers["if-none-match"]) return { status: 304, headers: state.headers };
    return { body: story("home"), headers: { etag: '"1"', ...state.headers } };
  });
  const { site } = await crawled(web.url());
  const exported = async () => (await collect(site.documents({ purpose: "ai-train" }))).map(({ type }) => type);
  return { web, site, state, exported };
}

describe.each([
  ["the same body", false],
  ["a 304", true],
])("new headers count with %s", (_, validates) => {
  test.each<[Fields, Fields, string[], string[]]>([
    [{}, { "x-robots-tag": "noindex" }, ["html"], []],
    [{ "x-robots-tag": "noindex" }, {}, [], ["html"]],
    [{}, { "content-signal": "ai-train=no" }, ["html"], []],
    [{ "content-signal": "ai-train=no" }, {}, [], ["html"]],
    [{ "content-type": "text/plain" }, {}, ["text"], ["html"]],
  ])("from %j to %j", async (first, later, before, after) => {
    const { web, site, state, exported } = await page(first, validates);
    expect(await exported()).toEqual(before);
    state.headers = later;
    expect((await site.recrawl({ budget: 1 })).changes.changed).toBe(0);
    expect(await exported()).toEqual(after);
    web.requests.length = 0;
    await site.recrawl({ all: true });
    expect([web.paths(), await exported(), (await site.verify()).faults]).toEqual([["/"], after, []]);
  });
});

test("a 304 with a date before the stored one shows that a stand-in was stored", async () => {
  const state = { body: story("maintenance"), date: "Sun, 02 Jun 2024 10:00:00 GMT" };
  const web = await serve((path, request) => {
    const headers = { "last-modified": state.date };
    const isCurrent = Date.parse(request.headers["if-modified-since"]!) >= Date.parse(state.date);
    return path === "/" ? (isCurrent ? { status: 304, headers } : { body: state.body, headers }) : undefined;
  });
  const { site } = await crawled(web.url());
  Object.assign(state, { body: story("home"), date: "Mon, 01 Jan 2024 10:00:00 GMT" });
  await site.recrawl({ all: true });
  expect(`${await site.show(web.url())}`).toBe(story("home"));
});

test.each([
  [{ header: "Accept-Language: de" }, { header: "Accept-Language: fr" }],
  [{ header: "X-Variant: a" }, { header: "X-Variant: b" }],
  [{ userAgent: "one" }, { userAgent: "two" }],
  [{}, { user: "ada:secret" }],
])("validators are dropped when the request changes from %j to %j", async (first, later) => {
  const { web, site } = await page({}, true);
  const validator = async (options: object) => {
    await site.recrawl({ all: true, ...options });
    return web.requests.findLast(({ path }) => path === "/")!.headers["if-none-match"];
  };
  await validator(first);
  expect([await validator(first), await validator(later), await validator(later)]).toEqual(['"1"', undefined, '"1"']);
});
