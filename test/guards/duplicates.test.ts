import { createReadStream } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { WARCParser } from "warcio";
import { anchors, html, randomFor, story, times, words } from "../support/pages.js";
import { serve } from "../support/web.js";
import { collect, pagesOf, tempSite } from "../support/workspace.js";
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
  test("print versions are copies unless they add a line, and short pages are not", async () => {
    const { web, pages, row } = await crawled(
      (path) => {
        const n = lastNumber(path);
        const listed = times(40, (k) => [`/item/${k}`, `/story/${k}`, `/story/${k}?print`]).flat();
        if (path === "/") return theme("Home", `<p>${words("home")}</p>${anchors(listed)}`);
        if (path.startsWith("/item/")) return theme("Shop", `<p>${words(path, 15)}</p>`);
        const text = `<p>${words(n, 900)}</p>`;
        if (path.endsWith("print"))
          return theme(`Story ${n}`, n < 20 ? text : `${text}<p>Corrected since: ${words(path, 3)}</p>`);
        return path.startsWith("/story/") ? theme(`Story ${n} | News`, text) : undefined;
      },
      { concurrency: 1 },
    );
    const marked = (mark) => times(40).filter((n) => row(`/story/${n}?print`)[mark] === web.url(`/story/${n}`));
    expect(marked("duplicateOf").filter((n) => n >= 4)).toEqual(times(20).slice(4));
    expect(marked("similarTo").filter((n) => n >= 20).length).toBeGreaterThanOrEqual(19);
    expect([...pages.values()].filter(({ url, duplicateOf }) => duplicateOf && !url.endsWith("print"))).toEqual([]);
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

test("pages that apologise alike are soft 404s, and pages about the error are not", async () => {
  const apology = (path) => marked("Page not found | Shop", `<p>Try the search at the top for ${path}</p>`);
  const { row } = await crawled({
    "/": story("home", "/item?id=1", "/item?id=2", "/item?id=3", "/help/file", "/status"),
    ...Object.fromEntries(["/item?id=1", "/item?id=2", "/item?id=3"].map((path) => [path, apology(path)])),
    "/help/file": marked("File not found", "<h1>File not found</h1><p>Install it again.</p>"),
    "/status": marked("404 Not Found", `<p>${words("what the status means", 300)}</p>`),
  });
  const marks = ["/item?id=1", "/item?id=3", "/help/file", "/status"].map((path) => row(path).soft404);
  expect(marks).toEqual([true, true, undefined, undefined]);
});

test("a template that is left empty for a missing page is content where it is filled", async () => {
  const card = (price) =>
    marked("Part", `<p>Sold in boxes of ten, and sent within the week.</p><p>Price: ${price}</p>`);
  const paths = times(12, (n) => `/part/${n}`);
  const { row } = await crawled((path) => {
    if (path === "/") return story("home", paths);
    return path.startsWith("/part/")
      ? card(lastNumber(path) < 10 && !path.includes("check") ? `${lastNumber(path)}.50` : "")
      : undefined;
  });
  expect(paths.filter((path) => row(path).soft404)).toEqual(paths.slice(10));
});

describe("the original", () => {
  const text = `<p>${words("kettle", 200)}</p>`;
  const [noindex, canonical] = ['<meta name="robots" content="noindex">', '<link rel="canonical" href="/the/kettle">'];

  test.each([
    ["is indexable", ["/k", noindex], ["/the/kettle", ""]],
    ["is canonical", ["/k", canonical], ["/the/kettle", canonical]],
    ["has no query", ["/k?id=7", ""], ["/the/kettle", ""]],
    ["is the same without its query", ["/the/kettle?id=7", "<!-- 7 -->"], ["/the/kettle", ""]],
    ["is shorter", ["/the/kettle/index.html", ""], ["/the/kettle", ""]],
  ])("%s, whichever came first", async (_, ...both) => {
    for (const order of [both, both.toReversed()]) {
      const routes = Object.fromEntries(order.map(([path, head]) => [path, marked("Kettle", text, head)]));
      const { web, row } = await crawled({ "/": story("home", Object.keys(routes)), ...routes }, { concurrency: 1 });
      expect(both.map(([path]) => row(path).duplicateOf)).toEqual([web.url("/the/kettle"), undefined]);
    }
  });

  test.each([
    ["a number", (n) => `<main>${text}<p>Holds 1.${n} litres</p></main>`],
    ["a word", (n) => `<main>${text}<p>Comes in ${["red", "blue"][n]}</p></main>`],
    ["a sign", (n) => `<main>${text}<p>Store at ${["-", "+"][n]}5 degrees</p></main>`],
    ["a price beside the text", (n) => `<main>${text}</main><aside>€${20 + n}</aside>`],
    ["a picture", (n) => `<main>${text}<img src="/${n}.jpg" alt="The kettle" width="600"></main>`],
    ["what a form is filled with", (n) => `<main>${text}<form><input value="${["Ann", "Bob"][n]}"></form></main>`],
    ["a line more", (n) => `<main>${text}${n ? "<p>Recalled: do not use it.</p>" : ""}</main>`],
  ])("does not stand for a page that differs in %s, even one that names it as canonical", async (_, body) => {
    const { web, site } = await crawled({
      "/": story("home", "/the/kettle", "/other"),
      "/the/kettle": html("Kettle", body(0)),
      "/other": html("Kettle", body(1), canonical),
    });
    const rows = (await collect(site.documents())).map(({ url, similarTo }) => [url, similarTo]);
    expect(rows).toEqual(
      expect.arrayContaining([
        [web.url("/the/kettle"), undefined],
        [web.url("/other"), web.url("/the/kettle")],
      ]),
    );
  });

  test("lets go of its copies when it changes", async () => {
    const routes = { "/": story("home", "/a", "/bb", "/ccc") };
    const priced = (path, price) => marked("Kettle", `${text}<p>Price ${price}</p><!-- ${path} -->`);
    for (const path of ["/a", "/bb", "/ccc"]) routes[path] = priced(path, 10);
    const { web, site, row } = await crawled(routes);
    expect([row("/bb").duplicateOf, row("/ccc").duplicateOf]).toEqual([web.url("/a"), web.url("/a")]);
    routes["/a"] = priced("/a", 12);
    await site.recrawl({ all: true });
    const pages = await pagesOf(site);
    expect(["/a", "/bb", "/ccc"].map((path) => pages.get(web.url(path)).duplicateOf)).toEqual([
      undefined,
      undefined,
      web.url("/bb"),
    ]);
  });
});

test("a reprint on another host is a copy if it only adds a line", async () => {
  const site = await tempSite();
  const hostWith = (theme, name) =>
    serve((path) => {
      if (path === "/") return theme(name, `<p>${words(name)}</p>${anchors(times(40, (n) => `/story/${n}`))}`);
      const n = lastNumber(path);
      return n >= 0
        ? theme(
            `Story ${n} | ${name}`,
            `<p>${words(n, 1500)}</p>${name === "Post" ? "" : `<p>From the Post, in the ${name}</p>`}`,
          )
        : undefined;
    });
  const webs = [await hostWith(marked, "Post"), await hostWith(unmarked, "Mail"), await hostWith(marked, "Sun")];
  for (const web of webs) await site.crawl(web.url());
  const pages = await pagesOf(site);
  const originalOf = (web, n) => pages.get(web.url(`/story/${n}`)).duplicateOf;
  // A theme of bare paragraphs cannot be told from the text, which then says more than the original.
  expect(times(40).filter((n) => originalOf(webs[1], n))).toEqual([]);
  expect(times(40).filter((n) => pages.get(webs[1].url(`/story/${n}`)).similarTo).length).toBeGreaterThan(30);
  expect(times(40, (n) => originalOf(webs[2], n))).toEqual(times(40, (n) => webs[0].url(`/story/${n}`)));
});

test.each([{ guards: false }, { trust: "/x*" }])("marks are explained, and cleared by %o", async (options) => {
  const routes = {
    "/": story("home", "/a", "/x1", "/x2"),
    "/a": story(1),
    "/x1": story(1),
  };
  const missing = marked("Not found", "<p>Sorry about that, and do come back to us soon.</p>");
  const { web, site, row } = await crawled((path) => routes[path] ?? (/\./.test(path) ? undefined : missing), {
    concurrency: 1,
  });
  expect([row("/x1").rule, row("/x2").rule]).toEqual([
    "a copy: the same bytes",
    "a missing page that answers 200: a URL that cannot exist got the same answer",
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
