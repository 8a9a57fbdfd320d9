import { afterEach, describe, expect, test, vi } from "vitest";
import type { CrawlOptions } from "../../src/index.js";
import { crawled } from "../support/crawls.js";
import { html, story, times, words } from "../support/pages.js";
import { moved, type Reply, serve } from "../support/web.js";
import { collect } from "../support/workspace.js";
import { changesOf, postNotices } from "./support.js";

type Outage = (path: string, cookie: string | undefined) => Reply;

const MISSING = { status: 404, body: "No such page" };
const zebra = (path: string) => html(`Zebra ${path}`, `<main><p>zebra ${words(path)}.</p></main>`);
const notice = (text: string) => html("Wartung", `<main><h1>Wir sind gleich zurück</h1><p>${text}</p></main>`);
const under = (folder: string, count: number) => times(count, (n) => `${folder}p${n}`);

/** A crawled site of these pages. What `state.outage` gives takes a page's place. */
async function site(paths = under("/", 12), options?: CrawlOptions, page: (path: string) => Reply = zebra) {
  const state: { outage?: Outage } = {};
  const web = await serve((path, { headers }) => {
    if (/robots|sitemap|404-check/.test(path)) return undefined;
    const usual = path === "/" ? story("home", paths) : paths.includes(path) ? page(path) : undefined;
    return state.outage?.(path, headers.cookie) ?? usual;
  });
  const { site } = await crawled(web.url(), { retries: 0, ...options });
  const during = (outage: Outage | undefined, plan = {}) => {
    state.outage = outage;
    web.requests.length = 0;
    return site.recrawl({ all: true, ...plan });
  };
  const zebras = async () => (await site.search("zebra", { limit: 1000 })).length;
  return { web, site, state, during, zebras };
}

afterEach(() => vi.useRealTimers());

let requests = 0;
const OUTAGES: Record<string, Outage> = {
  "a notice": () => notice("Die Seite wird gewartet."),
  "a notice with the path and an id": (path) => notice(`${path} ist gerade nicht zu haben. Anfrage ${++requests}`),
  "a notice without spaces": () =>
    html("メンテナンス", `<p>ただいまメンテナンス中です。番号${++requests}をお伝えください。</p>`),
  "an empty page": () => ({ body: "" }),
  "a login page": (path) => (path.startsWith("/in") ? notice("Anmelden") : moved(`/in?to=${path}&state=${++requests}`)),
  "a redirect to the home page": (path) => (path === "/" ? undefined : moved("/", 301)),
  404: () => MISSING,
  410: () => ({ status: 410 }),
  403: () => ({ status: 403 }),
};

describe.each(Object.entries(OUTAGES))("%s on every page", (_, outage) => {
  test("costs no page in any number of runs, and is over when the pages are back", async () => {
    const { web, site: crawl, during, zebras } = await site();
    for (const concurrency of [256, 1]) {
      expect(await during(outage, { concurrency })).toMatchObject({
        faults: expect.arrayContaining(["outage"]),
        outages: [{ folder: web.url() }],
        changes: { changed: 0, moved: 0, removed: 0 },
      });
      expect(await zebras()).toBe(12);
    }
    expect((await crawl.why(web.url("/p3"))).rule).toMatch(/an outage/);
    expect(await during(undefined)).toMatchObject({ faults: [], outages: [], changes: { changed: 0, moved: 0 } });
  });
});

test("a section that is down leaves the rest of the site to be renewed", async () => {
  const { web, site: crawl, during, zebras } = await site([...under("/shop/", 6), ...under("/blog/", 6)]);
  const edits: Record<string, Reply> = { "/blog/p1": story("rewritten"), "/blog/p2": { status: 410 } };
  const { outages } = await during((path) => (path.startsWith("/shop/") ? { status: 410 } : edits[path]));
  expect(outages).toMatchObject([{ folder: web.url("/shop/"), cause: "answer 410", pages: 6 }]);
  expect(await changesOf(crawl)).toEqual(["/blog/p1 changed", "/blog/p2 removed"]);
  expect(await zebras()).toBe(10);
});

test("a few pages that a cache still serves do not hide an outage", async () => {
  const { during, zebras } = await site(under("/", 20));
  const { faults } = await during((path) => (/^\/(p3|p11)?$/.test(path) ? undefined : notice("Bald.")));
  expect([faults.includes("outage"), await zebras()]).toEqual([true, 20]);
});

test("a site that goes down in the middle of a run keeps the pages that were still to come", async () => {
  const { web, during, zebras } = await site(under("/", 60), { concurrency: 1 });
  const { faults } = await during(() => (web.paths().length > 53 ? notice("Bald.") : undefined));
  expect([faults, await zebras()]).toEqual([["outage"], 60]);
});

test("a host that is down is asked for few of its pages, and for none that is new", async () => {
  const { web, site: crawl, during, zebras } = await site(under("/", 400), { maxPages: 301, perHost: 2 });
  const { outages } = await during(() => notice("Bald."), { maxPages: null });
  expect(web.paths().length).toBeLessThan(40);
  expect(outages[0]!.pages + outages[0]!.spared).toBe(301);
  expect([await zebras(), (await crawl.status()).queued]).toEqual([300, 100]);
  await during(undefined);
  expect(await zebras()).toBe(400);
});

test.each([1, 2])(
  "bad news from the only %i pages that are asked for is checked with their neighbours",
  async (count) => {
    const { web, site: crawl, state, zebras } = await site();
    state.outage = () => notice("Bald.");
    await postNotices(
      crawl,
      under("/", count).map((path) => web.url(path)),
    );
    expect([(await crawl.crawl()).faults, await zebras()]).toEqual([["outage"], 12]);
  },
);

describe("no outage", () => {
  test("every page is rewritten", async () => {
    const { during, zebras } = await site(under("/", 300));
    const { faults, changes } = await during((path) => (path === "/" ? undefined : story(`new${path}`)));
    expect([faults, changes.changed, await zebras()]).toEqual([[], 300, 0]);
  });

  test("short pages of facts all say another thing", async () => {
    const station = (weather: string) => (path: string) =>
      html(`Station ${path.slice(2)}`, `<main><p>${weather}</p></main>`);
    const { during } = await site(under("/", 12), { guards: false }, station("Sunny and calm all day long"));
    const { faults, changes } = await during((path) =>
      path === "/" ? undefined : station("Storm warning: stay at home")(path),
    );
    expect([faults, changes.changed]).toEqual([[], 12]);
  });

  test("each page moves to a place of its own", async () => {
    const { during } = await site();
    const { faults, changes } = await during((path) =>
      path.startsWith("/p") ? moved(`/view?id=${path.slice(2)}`, 301) : undefined,
    );
    expect([faults, changes.moved]).toEqual([[], 12]);
  });

  test.each([0, 140])("a long row of pages has gone, from page %i on", async (first) => {
    const { web, site: crawl, during } = await site(under("/jobs/", 200), { perHost: 2 });
    const gone = new Set(under("/jobs/", 200).slice(first, first + 60));
    expect((await during((path) => (gone.has(path) ? MISSING : undefined))).faults).toEqual([]);
    expect(new Set(web.paths()).size).toBe(201);
    expect((await crawl.status()).retired).toBe(60);
  });

  test("a new cookie gate sends every page back", async () => {
    const { site: crawl, during, zebras } = await site(under("/", 40));
    const { faults } = await during((path, cookie) => {
      if (path.startsWith("/gate")) return moved(path.slice(9), 302, { "set-cookie": "ok=1; Path=/" });
      return cookie ? undefined : moved(`/gate?to=${path}`);
    });
    expect([faults, await changesOf(crawl), await zebras()]).toEqual([[], [], 40]);
  });
});

describe("an outage becomes the truth", () => {
  const closed: Outage = (path) => (path.startsWith("/shop/") ? MISSING : undefined);
  const paths = [...under("/shop/", 40), ...under("/blog/", 3)];
  const later = (days: number) => {
    const now = Date.now() + days * 86_400_000;
    vi.useFakeTimers({ toFake: ["Date"], now, shouldAdvanceTime: true, advanceTimeDelta: 1 });
  };

  test("when the user accepts it", async () => {
    const { during, zebras } = await site(paths);
    expect((await during(closed)).faults).toContain("outage");
    expect(await during(closed, { all: undefined, acceptOutage: true })).toMatchObject({
      faults: [],
      changes: { removed: 40 },
    });
    expect([(await during(closed)).faults, await zebras()]).toEqual([[], 3]);
  });

  test("after three days and three runs, counted from when the pages were last there", async () => {
    const { during, zebras } = await site(paths);
    await during(closed);
    await during(closed);
    await during(undefined);
    later(4);
    expect((await during(closed)).outages).toHaveLength(1);
    later(4);
    expect([(await during(closed)).outages.length, await zebras()]).toEqual([1, 43]);
    expect([(await during(closed)).faults, await zebras()]).toEqual([[], 3]);
  });
});

test("check fails for an outage, and names each page that is missing", async () => {
  const { web, site: crawl, state } = await site(under("/", 40));
  state.outage = (path) => (path === "/" ? undefined : MISSING);
  const report = await crawl.check(web.url(), { external: false });
  expect([report.summary.passed, (await collect(report.findings())).length]).toEqual([false, 40]);
  report.close();
});
