import { createReadStream } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { WARCParser } from "warcio";
import { anchors, randomFor, story, times, words } from "../support/pages.js";
import { serve } from "../support/web.js";
import { pagesOf, tempSite } from "../support/workspace.js";
import { lastNumber, marked, THEMES, unmarked } from "./theme.js";

const token = (key) =>
  times(4, (n) =>
    Math.floor(randomFor(`${key} ${n}`)() * 2 ** 32)
      .toString(16)
      .padStart(8, "0"),
  ).join("");

async function crawled(routes, options = {}) {
  const [web, site] = [await serve(routes), await tempSite()];
  const summary = await site.crawl(web.url(), { order: "bfs", ...options });
  const pages = await pagesOf(site);
  return { web, site, summary, pages, row: (path) => pages.get(web.url(path)) };
}

test("an exact copy is archived as a revisit record, reads as its original, and has its links followed", async () => {
  const body = story("same", "next");
  const { web, site, row, summary } = await crawled(
    { "/": story("home", "/a/", "/b/"), "/a/": body, "/b/": body, "/b/next": story("new") },
    { concurrency: 1 },
  );
  expect([row("/a/").duplicateOf, row("/b/").duplicateOf, row("/b/next").status]).toEqual([
    undefined,
    web.url("/a/"),
    200,
  ]);
  expect(summary.status.duplicates).toBe(1);
  expect((await site.show(web.url("/b/"))).toString()).toBe(body);
  const headers = new Map();
  for await (const record of new WARCParser(createReadStream(join(site.dir, "warc", "dragline-00001.warc.gz")))) {
    if (record.warcType !== "request")
      headers.set(record.warcTargetURI, Object.fromEntries(record.warcHeaders.headers));
  }
  const lower = (url) =>
    Object.fromEntries(Object.entries(headers.get(url)).map(([name, value]) => [name.toLowerCase(), value]));
  const original = lower(web.url("/a/"));
  expect(lower(web.url("/b/"))).toMatchObject({
    "warc-type": "revisit",
    "warc-refers-to-target-uri": web.url("/a/"),
    "warc-refers-to-date": original["warc-date"],
    "warc-payload-digest": original["warc-payload-digest"],
  });
});

describe.each(Object.entries(THEMES))("under a theme that is %s", (_, theme) => {
  test("print versions are copies, and short pages are not", async () => {
    const { web, pages, row } = await crawled((path) => {
      const n = lastNumber(path);
      if (path === "/")
        return theme(
          "Home",
          `<p>${words("home")}</p>${anchors(
            times(40, (k) => `/item/${k}`),
            times(40, (k) => `/story/${k}`),
          )}`,
        );
      if (path.startsWith("/item/")) return theme("Shop", `<p>${words(path, 15)}</p>`);
      if (path.startsWith("/story/"))
        return theme(`Story ${n} | News`, `<p>${words(n, 300)}</p>${anchors(`/print/${n}`)}`);
      if (path.startsWith("/print/"))
        return theme(`Story ${n}`, `<p>${words(n, 300)}</p><p>Printed for reader ${words(path, 3)}</p>`);
    });
    expect(
      times(40).filter((n) => row(`/print/${n}`).duplicateOf === web.url(`/story/${n}`)).length,
    ).toBeGreaterThanOrEqual(39);
    expect([...pages.values()].filter(({ url, duplicateOf }) => duplicateOf && !url.includes("/print/"))).toEqual([]);
  });

  test("soft 404s are found by a probe, and short honest pages are not", async () => {
    const { row, web } = await crawled(
      (path) => {
        if (path === "/")
          return theme(
            "Home",
            `<p>${words("home")}</p>${anchors(
              times(8, (n) => `/real/${n}`),
              "/lost",
              "/gone",
              "/old-page",
            )}`,
          );
        if (path.startsWith("/real/")) return theme("Site", `<p>${words(path, 12)}</p>`);
        return /\.(txt|xml)$/.test(path)
          ? undefined
          : theme(
              "Site",
              `<p>Hmm, our hamsters looked everywhere and came back empty-handed.</p><p>You asked for ${path}</p>`,
            );
      },
      { concurrency: 1 },
    );
    expect(["/lost", "/gone", "/old-page", "/real/3", "/"].map((path) => row(path).soft404)).toEqual([
      true,
      true,
      true,
      undefined,
      undefined,
    ]);
    expect(web.requests.filter(({ path }) => path.startsWith("/dragline-404-check"))).toHaveLength(1);
  });
});

test("soft 404s are found by their wording, and an article about them is not", async () => {
  const { row } = await crawled({
    "/": story("home", "/a", "/b", "/c"),
    "/a": marked("Page not found | Shop", "<p>Try the search.</p>"),
    "/b": marked("Laden", "<h1>Seite nicht gefunden</h1>"),
    "/c": marked("404 Not Found", `<p>${words("what the status means", 300)}</p>`),
  });
  expect(["/a", "/b", "/c"].map((path) => row(path).soft404)).toEqual([true, true, undefined]);
});

test("the canonical page is the original, also when it comes last", async () => {
  const variant = (extra) =>
    marked(
      "Kettle",
      `<p>${words("kettle", 200)}</p><p>${words(extra, 30)}</p>`,
      '<link rel="canonical" href="/kettle">',
    );
  const { web, row } = await crawled(
    {
      "/": story("home", "/red", "/also-red", "/other"),
      "/red": variant("red"),
      "/also-red": variant("red"),
      "/kettle": variant("plain"),
      "/other": marked("Other", `<p>${words("other", 200)}</p>`, '<link rel="canonical" href="/kettle">'),
    },
    { concurrency: 1 },
  );
  expect(["/red", "/also-red", "/kettle", "/other"].map((path) => row(path).duplicateOf)).toEqual([
    web.url("/kettle"),
    web.url("/kettle"),
    undefined,
    undefined,
  ]);
});

test("copies are found under another host's theme, and a copy of a copy names the original", async () => {
  const site = await tempSite();
  const hostWith = (theme, name) =>
    serve((path) => {
      if (path === "/") return theme(name, `<p>${words(name)}</p>${anchors(times(40, (n) => `/story/${n}`))}`);
      const n = lastNumber(path);
      return n >= 0 ? theme(`Story ${n} | ${name}`, `<p>${words(n, 400)}</p><p>From ${name} today</p>`) : undefined;
    });
  const webs = [await hostWith(marked, "Post"), await hostWith(unmarked, "Mail"), await hostWith(marked, "Sun")];
  for (const web of webs) await site.crawl(web.url());
  const pages = await pagesOf(site);
  const found = (web) =>
    times(40).filter((n) => pages.get(web.url(`/story/${n}`)).duplicateOf === webs[0].url(`/story/${n}`));
  expect(found(webs[1]).length).toBeGreaterThanOrEqual(37);
  expect(found(webs[2])).toHaveLength(40);
});

test.each([{ guards: false }, { trust: "/x*" }])("marks are explained, and cleared by %o", async (options) => {
  const routes = {
    "/": story("home", "/a", "/x1", "/x2"),
    "/a": story(1),
    "/x1": story(1),
    "/x2": marked("Not found", "<p>Sorry.</p>"),
  };
  const { web, site, row } = await crawled(routes, { concurrency: 1 });
  expect([row("/x1").rule, row("/x2").rule]).toEqual([
    "a copy: the same bytes",
    "a missing page that answers 200: it says so",
  ]);
  await site.crawl([], options);
  const pages = await pagesOf(site);
  expect([pages.get(web.url("/x1")).duplicateOf, pages.get(web.url("/x2")).soft404]).toEqual([undefined, undefined]);
});

test("tracking parameters make no new URL, and are sent as written", async () => {
  const { web } = await crawled((path) =>
    path === "/"
      ? story("home", "/a?utm_source=x&id=1", "/a?id=1&fbclid=y", "/a?id=1", "/a?id=2")
      : path.startsWith("/a")
        ? story(path)
        : undefined,
  );
  expect(web.paths("/a").sort()).toEqual(["/a?id=2", "/a?utm_source=x&id=1"]);
});

describe("a part of the URL that changes nothing", () => {
  const SPELLINGS = {
    "a parameter": (n, value) => `/doc?id=${n}&s=${value}`,
    "two parameters at once": (n, value) => `/doc/${n}?s=${value}&at=${Number.parseInt(value.slice(0, 10), 16)}`,
    "a path parameter": (n, value) => `/doc/${n};jsessionid=${value}`,
    "a path segment": (n, value) => `/${value}/doc/${n}`,
  };
  test.each(Object.entries(SPELLINGS))("is learned as %s", async (_, spell) => {
    let visits = 0;
    const idOf = (path) => Number(/doc(?:\/|\?id=)(\d+)/.exec(path)?.[1]);
    const { web, summary, pages } = await crawled(
      (path) => {
        const n = path === "/" ? 0 : idOf(path);
        const targets = [2 * n + 1, 2 * n + 2, 0, n >> 1].filter((target) => target < 150);
        return Number.isNaN(n)
          ? undefined
          : marked(`Doc ${n}`, `<p>${words(n)}</p>${anchors(targets.map((target) => spell(target, token(visits++))))}`);
      },
      { maxPages: 2000 },
    );
    const ids = web
      .paths()
      .map(idOf)
      .filter((id) => id >= 0);
    expect(new Set(ids).size).toBe(150);
    expect(ids.length).toBeLessThan(230);
    expect(summary.cuts[0].reason).toBe("duplicate");
    expect([...pages.values()].find(({ reason }) => reason === "duplicate")).toMatchObject({
      duplicateOf: expect.any(String),
      rule: expect.stringContaining("made no difference"),
    });
  });

  test("is not presumed from its name", async () => {
    const { web } = await crawled((path) =>
      path === "/"
        ? story(
            "home",
            times(60, (n) => `/talk?sessionid=${token(n)}`),
          )
        : path.startsWith("/talk")
          ? story(path)
          : undefined,
    );
    expect(web.paths("/talk")).toHaveLength(60);
  });

  test("is unlearned when it turns out to matter", async () => {
    const { web } = await crawled(
      (path) => {
        const [, n, language] = /^\/doc\/(\d+)(?:\?lang=(\w+))?/.exec(path) ?? [];
        if (path === "/") return story("home", "/doc/0");
        return (
          n && story(n >= 20 ? `${n} ${language}` : n, `/doc/${n}?lang=de`, n < 59 ? [`/doc/${Number(n) + 1}`] : [])
        );
      },
      { concurrency: 1 },
    );
    expect(web.paths("/doc/")).toHaveLength(120);
  });

  test("is not a page number whose pages read the same but lead elsewhere", async () => {
    const { web } = await crawled((path) => {
      const [, list, n] = /^\/list\/(\d+)\?page=(\d+)/.exec(path) ?? [];
      if (path === "/")
        return story(
          "home",
          times(15, (each) => `/list/${each}?page=0`),
        );
      if (list)
        return marked(
          "List",
          `<p>${words(list)}</p>${anchors(`/item/${list}-${n}`, n < 5 ? [`?page=${Number(n) + 1}`] : [])}`,
        );
      return path.startsWith("/item/") ? story(path) : undefined;
    });
    expect(web.paths("/item/")).toHaveLength(90);
  });
});

test("two subjects that are written up from one template are no copies", async () => {
  const about = (name) => marked(`${name} (Reference)`, `<h1>${name}</h1><p>${words("template", 450)}</p>`);
  const { summary } = await crawled({
    "/": story("home", "/Slider.html", "/ToolBar.html"),
    "/Slider.html": about("Slider"),
    "/ToolBar.html": about("ToolBar"),
  });
  expect(summary.status).toMatchObject({ fetched: 3, duplicates: 0 });
});
