import { randomBytes } from "node:crypto";
import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { CrawlFolder } from "../../src/store/folder.js";
import { crawled } from "../support/crawls.js";
import { html, story, times, words } from "../support/pages.js";
import { chromium } from "../support/programs.js";
import { type Reply, serve, served } from "../support/web.js";
import { collect, Workspace } from "../support/workspace.js";
import { changesOf, priced, watched } from "./support.js";

const NOINDEX = '<meta name="robots" content="noindex">';
const PATHS = times(8, (n) => `/p${n}`);

const pages = (reply: (path: string) => Reply) => Object.fromEntries(PATHS.map((path) => [path, reply(path)]));
const article = (path: string, more = "", menu: string[] = [], head = "") =>
  html(
    `Part ${path}`,
    `<nav>${menu.map((to) => `<a href="${to}">Part ${to}</a>`).join("")}</nav><main><p>${words(path)}.</p>${more}</main>`,
    head,
  );
const live =
  (make: () => string): Reply =>
  (_, response) =>
    response.writeHead(200, { "content-type": "text/html" }).end(make());
const token = () => randomBytes(12).toString("hex");

describe("which pages are checked", () => {
  test("all of them by a plain recrawl, however quiet they have been", async () => {
    const { site, web, again } = await watched(pages(story));
    for (let round = 0; round < 6; round++) await again({}, {});
    expect(await again({ "/p3": priced(1) }, {})).toEqual(["/p3 changed"]);
    web.requests.length = 0;
    expect(await site.recrawl({ concurrency: 1 })).toMatchObject({ unchecked: 0, visits: 9 });
    expect(web.paths("/p")[0]).toBe("/p3");
  });

  test("a run says how many it has left", async () => {
    const { site } = await watched(pages(story));
    const { stderr } = await new Workspace().ok("recrawl", "--budget", 2, "--dir", site.dir);
    expect(stderr).toContain("Left 7 pages unchecked");
    await expect(async () => await site.recrawl({ due: true, all: true })).rejects.toThrow("--due");
    await expect(async () => await site.recrawl({ webhookAll: true })).rejects.toThrow("--webhook");
  });
});

describe("what is reported", () => {
  test("a menu's links only with --all", async () => {
    const { site, web, routes } = await watched(pages((path) => article(path, "", PATHS)));
    Object.assign(
      routes,
      pages((path) => article(path, path === "/p1" ? "<p>Closed.</p>" : "", PATHS.slice(0, -1))),
    );
    expect(await site.recrawl()).toMatchObject({ changes: { changed: 1 }, otherChanges: 6 });
    expect(await collect(site.changes())).toMatchObject([{ diff: "{+Closed.+}", linksRemoved: [] }]);
    const all = await collect(site.changes({ all: true }));
    expect(all.map(({ linksRemoved }) => linksRemoved)).toEqual(times(7, () => [web.url("/p7")]));
  });

  test("copies, noindex pages and data only with --all, and feeds never", async () => {
    const edition = (price: number): Record<string, Reply> => ({
      "/a": priced(price),
      "/a?print=1": priced(price),
      "/log": article("/log", `<p>Edit ${price}</p>`, [], NOINDEX),
      "/data": served("application/json", `{"price": ${price}}`),
      "/feed": served(
        "application/rss+xml",
        `<rss><channel><item><link>/a</link><title>${price}</title></item></channel></rss>`,
      ),
    });
    const { site, again } = await watched(edition(1), { concurrency: 1 });
    expect(await again(edition(2))).toEqual(["/a changed"]);
    expect(await changesOf(site, { all: true })).toEqual(["/a changed", "/a changed", "/data changed", "/log changed"]);
    expect(await again({ "/a": undefined, "/a?print=1": undefined, "/feed": undefined })).toEqual(["/a removed"]);
  });

  test("no new page that is a copy, but a page that stops being one", async () => {
    const { again } = await watched({ "/a": priced(1) });
    const copy = priced(1).replace("<main>", "<main class=print>");
    expect(await again({ "/": story("home", "/a", "/copy"), "/copy": copy })).toEqual(["/ changed"]);
    expect(await again({ "/copy": story("own") })).toEqual(["/copy changed"]);
  });

  test("a page that exports once held, although it is noindex now", async () => {
    const { again } = await watched({ "/a": article("/a") });
    for (const edit of ["One.", "Two."])
      expect(await again({ "/a": article("/a", `<p>${edit}</p>`, [], NOINDEX) })).toEqual(["/a changed"]);
  });

  test("changes of format 1 by the same rules", async () => {
    const { site, web, again } = await watched(pages((path) => article(path, "", PATHS)));
    await again(pages((path) => article(path, path === "/p1" ? "<p>Closed.</p>" : "", PATHS.slice(0, -1))));
    const all = await collect(site.changes({ all: true }));
    const database = new Database(new CrawlFolder(site.name).database);
    for (const { parts: _, at, ...change } of all) {
      const details = JSON.stringify({ ...change, at: Date.parse(at) });
      database.prepare("UPDATE changes SET details = ? WHERE url = ?").run(details, change.url);
    }
    database.close();
    const parts = [{ type: "added", text: "Closed." }];
    expect(await collect(site.changes())).toMatchObject([{ url: web.url("/p1"), parts, linksRemoved: [] }]);
    expect(await collect(site.changes({ all: true }))).toEqual(all);
  });

  test("a page's own brackets in a change of format 1 that has lost its versions", async () => {
    const { site, web, again } = await watched({ "/a": priced(1) });
    await again({ "/a": priced(2) });
    const change = { url: web.url("/a"), kind: "changed", at: 1, diff: "tool [-h] [-v] [-[-q] old-]{+new+}" };
    const database = new Database(new CrawlFolder(site.name).database);
    database.prepare("UPDATE changes SET details = ?").run(JSON.stringify(change));
    database.close();
    expect((await collect(site.changes()))[0]!.parts).toEqual([
      { type: "same", text: "tool [-h] [-v] " },
      { type: "removed", text: "[-q] old" },
      { type: "added", text: "new" },
    ]);
  });

  test("a document's text", async () => {
    const file = (price: number, note = "") =>
      served(
        "application/postscript",
        `%!PS\n%${note}\n/Times-Roman findfont 12 scalefont setfont 72 700 moveto (The kettle costs ${price} euros) show showpage\n`,
      );
    const { site, again } = await watched({ "/list": file(40) });
    expect(await again({ "/list": file(40, "saved again") })).toEqual([]);
    await again({ "/list": file(45) });
    expect(await collect(site.changes())).toMatchObject([{ diff: "The kettle costs [-40-]{+45+} euros" }]);
  });
});

describe.each([{}, { budget: 40 }, { concurrency: 1 }])("a second look, with %j", (plan) => {
  test("tells a token from an account number, and is needed only once", async () => {
    const accounts = Object.fromEntries(PATHS.map((path) => [path, "GB29NWBK60161331926819"]));
    const { site, web, again } = await watched(
      pages((path) => live(() => article(path, `<p>Request ${token()}</p><p>Pay to ${accounts[path]}.</p>`))),
    );
    accounts["/p2"] = "DE89370400440532013000";
    expect([await again({}, plan), web.paths("/p").length]).toEqual([["/p2 changed"], 16]);
    expect(await collect(site.changes())).toMatchObject([
      { diff: "Pay to [-GB29NWBK60161331926819.-]{+DE89370400440532013000.+}" },
    ]);
    expect([await again({}, plan), web.paths("/p").length]).toEqual([[], 8]);
    accounts["/p5"] = "FR1420041010050500013M02606";
    expect(await again({}, plan)).toEqual(["/p5 changed"]);
  });

  test("tells a trail of visited pages from an edit", async () => {
    let [visited, note] = [[] as string[], ""];
    const page = (path: string) => () => {
      const trail = visited.map((to) => `<a href="${to}">Part ${to}</a>`).join(" » ");
      visited = [...visited.filter((each) => each !== path), path].slice(-3);
      return article(path, `<p>You have seen: ${trail}</p><p>Open daily.</p>${path === "/p4" ? note : ""}`);
    };
    const { again } = await watched(pages((path) => live(page(path))));
    for (let round = 0; round < 3; round++) expect(await again({}, plan)).toEqual([]);
    note = '<p>Read <a href="/p0">this</a> first.</p>';
    expect(await again({}, plan)).toEqual(["/p4 changed"]);
  });

  test("is followed by a third if both show the same trail", async () => {
    const trails = { "/p1": ["/p0", "/p5", "/p5", "/p6"], "/p2": ["/p0", "/p6", "/p6", "/p7"] };
    const page = (path: string) => () => {
      const to = trails[path]?.shift();
      return article(path, to ? `<p>You have seen: <a href="${to}">Part ${to}</a></p>` : "");
    };
    const { again } = await watched(pages((path) => live(page(path))));
    expect([await again({}, plan), trails]).toEqual([[], { "/p1": [], "/p2": [] }]);
  });
});

test("a trail that outlasts a run is no change on the page that comes first", async () => {
  let last = "/";
  const page = (path: string) => () => {
    const seen = path === "/p0" ? `<p>You came from: <a href="${last}">Part ${last}</a></p>` : "";
    last = path;
    return article(path, seen);
  };
  const { again } = await watched(
    pages((path) => live(page(path))),
    { concurrency: 1 },
  );
  for (let round = 0; round < 3; round++) expect(await again()).toEqual([]);
});

describe("a missing page", () => {
  test.each(["/p0", "/p7"])("%s is asked for twice, and removed in that run", async (path) => {
    const { site, web, routes } = await watched(pages(story), { concurrency: 1 });
    routes[path] = undefined;
    web.requests.length = 0;
    expect(await site.recrawl()).toMatchObject({ changes: { removed: 1 }, unrenewed: 0, unchecked: 0, faults: [] });
    expect(web.count(path)).toBe(2);
  });

  test("stays if it is back at the second try", async () => {
    const { again } = await watched(pages(story));
    let tries = 0;
    const flaky: Reply = (_, response) =>
      response.writeHead(tries++ === 0 ? 404 : 200, { "content-type": "text/html" }).end(story("/p1"));
    expect([await again({ "/p1": flaky }), tries]).toEqual([[], 2]);
  });

  test("stays if its host has gone down with it", async () => {
    const { site, web, routes } = await watched(pages(story), { concurrency: 1 });
    web.requests.length = 0;
    for (const [path, body] of Object.entries(routes))
      routes[path] = (_, response) =>
        response.writeHead(web.paths().length > 8 ? 404 : 200, { "content-type": "text/html" }).end(body);
    expect(await site.recrawl()).toMatchObject({ changes: { removed: 0 } });
  });

  test("needs another run where no other page can vouch for its host", async () => {
    const { again } = await watched({});
    expect(await again({ "/": undefined })).toEqual([]);
    expect(await again()).toEqual(["/ removed"]);
  });

  test.each([
    html("Page not found", "<main><h1>Page not found</h1></main>"),
    html("Part /p3", "<main><p>Dieses Thema gibt es noch nicht.</p></main>", NOINDEX),
  ])("that answers 200 is removed, and added when it is back: %#", async (notice) => {
    const { site, again, routes } = await watched(pages(article));
    const before = routes["/p3"];
    expect(await again({ "/p3": live(() => `${notice}<!--${token()}-->`) })).toEqual(["/p3 removed"]);
    expect([await again(), (await collect(site.documents())).length]).toEqual([[], 8]);
    expect(await again({ "/p3": before })).toEqual(["/p3 added"]);
  });
});

test.skipIf(!chromium())(
  "a hash route whose content is gone is removed, in any words",
  { timeout: 120_000 },
  async () => {
    const code = `fetch("/data" + (location.hash.slice(1) || "/home")).then(async (response) => {
    root.innerHTML = "<main>" + (response.ok ? await response.text() : "<p>Hier ist nichts.</p>") + "</main>";
  });`;
    const data = (name: string, more = "") => served("text/plain", `<p>${words(name)}</p>${more}`);
    const routes: Record<string, Reply> = {
      "/": '<!doctype html><title>App</title><div id="root"></div><script src="/app.js"></script>',
      "/app.js": served("text/javascript", code),
      "/data/home": data("home", '<a href="#/a">A</a> <a href="#/b">B</a>'),
      "/data/a": data("a"),
      "/data/b": data("b"),
    };
    const web = await serve(routes);
    const { site } = await crawled(web.url());
    Object.assign(routes, { "/data/a": undefined, "/data/b": served("text/plain", "<p>Closed today.</p>") });
    await site.recrawl();
    const found = (await collect(site.changes())).map(({ url, kind }) => `${new URL(url).hash} ${kind}`);
    expect(found.sort()).toEqual(["#/a removed", "#/b changed"]);
  },
);
