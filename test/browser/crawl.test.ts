import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, test, vi } from "vitest";
import type { Page } from "../../src/index.js";
import { chromium } from "../support/programs.js";
import { type Reply, serve, served } from "../support/web.js";
import { collect, pagesOf, tempSite, Workspace } from "../support/workspace.js";
import { PRODUCTS, reactApp, wordOf } from "./react-app.js";

vi.setConfig({ testTimeout: 120_000 });

const shell = (code: string): string =>
  `<!doctype html><title>App</title><div id="root"></div><script>${code}</script>`;
const words = (id: number, count = 40): string => Array.from({ length: count }, (_, nth) => wordOf(id, nth)).join(" ");
const anchors = (paths: string[]): string => paths.map((path) => `<a href="${path}">${path}</a>`).join(" ");
const range = (count: number): number[] => Array.from({ length: count }, (_, n) => n);
/** Shows whatever HTML its API has for its path. */
const FETCHING = shell(`fetch("/api" + location.pathname).then((r) => r.text()).then((t) => { root.innerHTML = t; })`);

function archiveOf(dir: string): string {
  const files = readdirSync(join(dir, "warc")).map((name) => readFileSync(join(dir, "warc", name)));
  return gunzipSync(Buffer.concat(files)).toString();
}

async function found(work: Workspace, word: string): Promise<string[]> {
  return (await work.json<{ url: string }>("search", word)).map(({ url }) => new URL(url).pathname);
}

describe.skipIf(!chromium())("a crawl with a browser", () => {
  test("gets all of a React application, also across a kill", async () => {
    const web = await serve(await reactApp());
    const work = new Workspace();
    const { child, ended } = work.start("crawl", web.url());
    const busy = vi.waitUntil(() => web.paths("/api/products/").length >= 10, { timeout: 90_000 });
    expect(await Promise.race([busy, ended])).toBe(true);
    child.kill("SIGKILL");
    await ended;
    const { stderr } = await work.ok("crawl", web.url());
    expect(stderr).toMatch(/\d+ pages rendered in a browser/);

    const pages = (await work.json<Page>("pages")).filter(({ state }) => state === "fetched");
    expect(pages).toHaveLength(PRODUCTS + 2);
    expect(pages.filter((page) => !page.rendered || page.duplicateOf || page.soft404)).toEqual([]);
    expect(pages.find(({ url }) => url.endsWith("/products/7"))?.title).toBe("Product 7");
    expect(web.count("/app.js")).toBeLessThanOrEqual(2);
    expect(await found(work, wordOf(29, 3))).toEqual(["/products/29"]);
    expect(await found(work, "narwhals")).toEqual(["/about"]);
    expect((await work.ok("show", web.url("/products/7"))).stdout).toContain('<div id="root"></div>');
    expect((await work.ok("show", web.url("/products/7"), "--rendered")).stdout).toContain("<h1>Product 7</h1>");

    const archive = archiveOf(work.dir);
    for (const path of ["/app.js", "/about.js", "/api/products/7"]) expect(archive).toContain(`GET ${path} HTTP/1.1`);
    const sources = [...archive.matchAll(/WARC-Type: conversion\r\n.*?WARC-Refers-To: (\S+)/gs)];
    expect(sources).toHaveLength(PRODUCTS + 2);
    for (const [, id] of sources) expect(archive).toContain(`WARC-Record-ID: ${id}`);
  });

  test("holds a page's requests to --per-host, robots.txt and Retry-After, and charges them to the delay", async () => {
    const other = await serve({ "/robots.txt": served("text/plain", "User-agent: *\nDisallow: /no"), "/yes": "" });
    const asked = [...range(6).map((n) => `/data/${n}`), "/private", other.url("/yes"), other.url("/no")];
    const web = await serve((path): Reply => {
      if (path === "/robots.txt") return served("text/plain", "User-agent: *\nDisallow: /private");
      if (path === "/")
        return shell(`Promise.allSettled(${JSON.stringify(asked)}.map((url) => fetch(url)))
          .then(() => fetch("/busy")).then((r) => r.text()).then((t) => { root.innerHTML = t; })`);
      if (path !== "/busy") return { body: words(1), delayMs: 30 };
      return web.count(path) === 1 ? { status: 429, headers: { "retry-after": "1" } } : anchors(["/next"]);
    });
    const site = await tempSite();
    await site.crawl(web.url(), { perHost: 2, delay: 400, sitemaps: false });
    const times = (prefix: string): number[] =>
      web.requests.filter(({ path }) => path.startsWith(prefix)).map(({ at }) => at);
    expect(Math.max(...web.requests.map(({ open }) => open))).toBe(2);
    expect(web.count("/private")).toBe(0);
    expect(other.requests.map(({ path }) => path)).toEqual(["/robots.txt", "/yes"]);
    expect(times("/busy")[1]! - times("/busy")[0]!).toBeGreaterThan(990);
    expect(times("/next")[0]! - web.requests[1]!.at).toBeGreaterThan(9 * 400 - 50);
    expect((await site.status()).fetched).toBe(2);
  });

  test("keeps credentials at home, and obeys --no-external", async () => {
    const other = await serve({ "/lib.js": served("text/javascript", "") });
    const web = await serve((path) =>
      path === "/"
        ? `<script src="${other.url("/lib.js")}"></script>${shell(`fetch("/logout");
            fetch("/me", { method: "POST", body: '{"who":1}' }).then((r) => r.text()).then((t) => { root.innerHTML = t; })`)}`
        : words(1),
    );
    const [open, closed] = [new Workspace(), new Workspace()];
    await closed.ok("crawl", web.url(), "--no-external", "--user", "ann:sesame");
    expect(other.requests).toEqual([]);
    await open.ok("crawl", web.url(), "--user", "ann:sesame", "--allow-post", "/me");
    expect(other.requests.map(({ path, headers }) => [path, headers.authorization])).toEqual([
      ["/robots.txt", undefined],
      ["/lib.js", undefined],
    ]);
    expect(web.requests.find(({ path }) => path === "/me")?.headers.authorization).toMatch(/^Basic /);
    expect(web.count("/logout")).toBe(0);
    expect(archiveOf(open.dir)).toContain('\r\n\r\n{"who":1}');
    expect(archiveOf(open.dir)).not.toContain(btoa("ann:sesame"));
    expect((await open.json<Page>("pages")).map(({ url }) => url)).not.toContain(web.url("/me"));
  });

  test("sees a change behind an unchanged shell, keeps a page through an outage, and prunes old renderings", async () => {
    let text: string | undefined = `${words(1)} walrus`;
    const web = await serve((path, { headers }): Reply => {
      if (path === "/api/") return text ? `<p>${text}</p>` : { status: 500 };
      if (path !== "/") return undefined;
      return { status: headers["if-none-match"] ? 304 : 200, headers: { etag: '"1"' }, body: FETCHING };
    });
    const site = await tempSite();
    const round = async (): Promise<unknown[]> => {
      await site.recrawl({ all: true, retries: 0 });
      return (await collect(site.changes())).map(({ diff }) => diff);
    };
    const [visit] = await collect(site.crawl(web.url()));
    expect(visit?.kind === "page" && visit.rendered && (await visit.text())).toContain("walrus");
    expect(await site.search("walrus")).toHaveLength(1);
    expect(await round()).toEqual([]);
    text = `${words(1)} dugong`;
    expect(await round()).toEqual([expect.stringContaining("[-walrus-]{+dugong+}")]);
    text = undefined;
    expect(await round()).toEqual([]);
    expect(await site.search("walrus")).toEqual([]);
    expect((await site.history(web.url())).map(({ version }) => version)).toEqual([1, 1, 2, undefined]);

    expect(await site.prune({ keepVersions: 1 })).toMatchObject({ versions: 1 });
    const archive = archiveOf(site.dir!);
    expect([archive.includes("walrus"), archive.includes("dugong")]).toEqual([false, true]);
    expect(await collect(site.documents({ select: { text: "p" } }))).toMatchObject([
      { fields: { text: [`${words(1)} dugong`] } },
    ]);
  });

  test("follows hash routes, navigations and reloads, and keeps a page that spins as it was sent", async () => {
    const routes = {
      "": anchors(["#/a", "#!/b", "#top", "#!", "/go", "/spin", "/gate"]),
      "#/a": words(1),
      "#/unlinked": words(3),
      "#!/b": words(2),
    };
    const web = await serve((path, { headers }) => {
      if (path === "/") return shell(`root.innerHTML = ${JSON.stringify(routes)}[location.hash]`);
      if (path === "/go") return shell('location.href = "/there"');
      if (path === "/spin") return shell("for (;;);") + anchors(["/beyond"]);
      if (path === "/gate" && !headers.cookie) return shell('document.cookie = "a=1"; location.reload()');
      return ["/there", "/beyond", "/gate"].includes(path) ? `<title>${path}</title>${words(path.length)}` : undefined;
    });
    const site = await tempSite();
    const { rendering } = await site.crawl(web.url("/#/unlinked"), { timeout: 10 });
    const pages = await pagesOf(site);
    const paths = ["/", "/#!/b", "/#/a", "/#/unlinked", "/beyond", "/gate", "/go", "/spin", "/there"];
    expect([...pages.keys()].sort()).toEqual(paths.map(web.url));
    // The seed and its route start together. The routes that they link to need no request.
    expect(web.count("/")).toBeLessThanOrEqual(2);
    expect((await site.search(wordOf(2))).map(({ url }) => url)).toEqual([web.url("/#!/b")]);
    expect(await site.why(web.url("/#/a"))).toMatchObject({ url: web.url("/#/a"), rendered: true });
    expect(pages.get(web.url("/gate"))?.title).toBe("/gate");
    expect(pages.get(web.url("/spin"))).toMatchObject({
      state: "fetched",
      note: expect.stringMatching(/^not rendered: /),
    });
    expect(rendering.failed).toBe(1);
  });

  test("stops rendering a pattern that gains nothing, and goes back when a later sample does", async () => {
    const web = await serve((path) => {
      const [, section, id] = path.replace("/api", "").split("/");
      const n = Number(id);
      if (path === "/") return anchors(["/idle/0", "/late/0"]);
      if (path === "/ad.js")
        return served(
          "text/javascript",
          'fetch("/api" + location.pathname).then((r) => r.text()).then((t) => { ad.innerHTML = t; })',
        );
      if (path.startsWith("/api/")) return section === "late" && n >= 17 ? words(100 + n) : "";
      const body = `<p>${words(section === "late" ? n : 50 + n)}</p><div id="ad"></div>${anchors([`${n + 1}`])}<script src="/ad.js"></script>`;
      return n < 20 ? { body, headers: { etag: '"1"' } } : undefined;
    });
    const site = await tempSite();
    await site.crawl(web.url());
    expect(web.paths("/api/idle/")).toHaveLength(4);
    const rendered = (await collect(site.pages())).filter((page) => page.rendered);
    expect(rendered.map(({ url }) => url).sort()).toEqual(["/late/17", "/late/18", "/late/19"].map(web.url));
    // What is left alone can be revalidated like any page.
    await site.recrawl({ all: true, exclude: "/late/*" });
    expect(web.requests.findLast(({ path }) => path === "/idle/5")?.headers["if-none-match"]).toBe('"1"');
  });

  test("samples pages that look whole, and takes no banner for content", async () => {
    const web = await serve((path) => {
      const [, section, n] = path.split("/");
      if (path === "/") return anchors(["/news/0", "/shop/0"]);
      if (path === "/news.js")
        return served("text/javascript", `fetch("/ran"); document.body.append("${"We use cookies. ".repeat(40)}")`);
      if (path === "/shop.js")
        return served("text/javascript", `more.innerHTML = '<a href="/item/' + document.title + '">item</a>'`);
      if (section === "item") return words(200 + Number(n));
      if (!(Number(n) < (section === "news" ? 6 : 2))) return undefined;
      return `<title>${n}</title><p>${words(section!.charCodeAt(0) + 10 * Number(n), 300)}</p><div id="more"></div>
        ${anchors([`/${section}/${Number(n) + 1}`])}<script src="/${section}.js"></script>`;
    });
    const site = await tempSite();
    await site.crawl(web.url());
    expect(web.paths("/item/").sort()).toEqual(["/item/0", "/item/1"]);
    const rendered = (await collect(site.pages())).filter((page) => page.rendered);
    expect(rendered.map(({ url }) => new URL(url).pathname).sort()).toEqual(["/news/0", "/shop/0", "/shop/1"]);
  });

  test("knows a banner again after pages to which scripts added only a counter", async () => {
    const script = `more.append(document.title % 6 ? "No. " + document.title : "${"We use cookies. ".repeat(40)}")`;
    const web = await serve((path) => {
      const n = Number(path.split("/")[2]);
      if (path === "/news.js") return served("text/javascript", script);
      if (!(n <= 6)) return undefined;
      return `<title>${n}</title><p>${words(n, 300)}</p><div id="more"></div>
        ${anchors([`/news/${n + 1}`])}<script src="/news.js"></script>`;
    });
    const site = await tempSite();
    await site.crawl(web.url("/news/0"));
    const pages = (await collect(site.pages())).filter(({ status }) => status === 200);
    expect(pages).toHaveLength(7);
    expect(pages.filter(({ rendered }) => rendered).map(({ url }) => url)).toEqual([web.url("/news/0")]);
  });

  test("fetches once what a page both loads and names", async () => {
    const built = '<img src="/a.svg"><iframe src="/frame"></iframe>';
    const web = await serve({
      "/": '<div id="root"></div><script src="/app.js"></script>',
      "/app.js": served("text/javascript", `root.innerHTML = '${built}'`),
      "/a.svg": served("image/svg+xml", '<svg xmlns="http://www.w3.org/2000/svg"/>'),
      "/frame": words(1),
    });
    const site = await tempSite();
    await site.crawl(web.url(), { assets: true });
    const pages = await pagesOf(site);
    for (const path of ["/app.js", "/a.svg", "/frame"])
      expect([path, web.count(path), pages.get(web.url(path))?.state]).toEqual([path, 1, "fetched"]);
  });

  test("lets static pages pass those that wait for the browser, and leaves these queued when it is interrupted", async () => {
    const [apps, plain] = [range(60).map((n) => `/app/${n}`), range(30).map((n) => `/p/${n}`)];
    const web = await serve((path): Reply => {
      if (path === "/") return anchors(["/app/first"]);
      if (path === "/api/app/first") return anchors([...apps, ...plain]);
      if (path.startsWith("/api/")) return () => {};
      return path.startsWith("/app/") ? FETCHING : words(Number(path.slice(3)));
    });
    const site = await tempSite();
    const stop = new AbortController();
    const crawl = site.crawl(web.url(), { concurrency: 16, sitemaps: false, timeout: 600, signal: stop.signal });
    const summary = Promise.resolve(crawl);
    await vi.waitUntil(() => web.paths("/p/").length === plain.length && web.paths("/api/").length > 1, {
      timeout: 60_000,
    });
    stop.abort();
    expect((await summary).ending).toBe("interrupted");
    expect(web.paths("/app/").length).toBeLessThan(10);
    expect((await collect(site.pages({ state: "queued" }))).filter(({ url }) => url.includes("/app/"))).toHaveLength(
      60,
    );
  });

  test("counts what pages load towards --max-bytes", async () => {
    const web = await serve((path) =>
      path.startsWith("/api/") ? words(1, 2000) + anchors([`${path.slice(4)}x`]) : FETCHING,
    );
    const site = await tempSite();
    const { ending, status } = await site.crawl(web.url(), { maxBytes: 10_000, sitemaps: false });
    expect([ending, status.fetched, status.queued]).toEqual(["max-bytes", 1, 1]);
    expect(status.bytes).toBeGreaterThan(10_000);
  });

  test("goes on without a browser, and catches up once there is one", async () => {
    const web = await serve((path) => {
      if (path === "/") return words(9) + anchors(["/app/1", "/app/2"]);
      return path.startsWith("/api/") ? words(Number(path.at(-1))) : path.startsWith("/app/") ? FETCHING : undefined;
    });
    const work = new Workspace();
    work.env = { PATH: "" };
    const refused = await work.run("crawl", web.url(), "--render", "always");
    expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining("apt install chromium")]);
    const broken = work.write("broken", "#!/bin/sh\nexit 1\n");
    for (const path of [work.root, broken]) chmodSync(path, 0o755);
    expect((await work.run("crawl", web.url(), "--render", "always", "--browser", broken)).stderr).toContain(
      "did not start",
    );
    expect(web.requests).toEqual([]);

    expect((await work.ok("crawl", web.url())).stderr).toMatch(/2 pages looked script-built.*apt install chromium/);
    expect((await work.json<Page>("pages")).filter(({ duplicateOf }) => duplicateOf)).toEqual([]);
    expect((await work.ok("crawl", "--browser", broken)).stderr).toMatch(/2 pages looked script-built.*did not start/);
    work.env = {};
    await work.ok("crawl");
    expect(await found(work, wordOf(2))).toEqual(["/app/2"]);
    expect(await work.json("changes")).toEqual([]);
    expect(web.count("/")).toBe(1);
    expect((await work.ok("crawl", "--render", "always")).stderr).toContain("1 page rendered");
    expect((await work.ok("crawl")).stderr).toContain("Nothing to fetch");
  });
});
