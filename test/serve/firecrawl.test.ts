import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { type CrawlOptions, type Document, Firecrawl } from "@mendable/firecrawl-js";
import { expect, test } from "vitest";
import { story } from "../support/pages.js";
import { chromium } from "../support/programs.js";
import { moved, type Reply, serve, served } from "../support/web.js";
import { Workspace } from "../support/workspace.js";
import { issue, lacksOpenssl, makeCertificate, serveSecurely } from "../web/certificate.js";
import { httpProxy } from "../web/proxy-servers.js";
import { eventually, serving } from "./support.js";

const TOKEN = "fc-a-token-for-tests";
const LOCAL = ["--allow-private", "--no-external"];

const links = (...hrefs: string[]) => hrefs.map((href) => `<a href="${href}">to ${href}</a>`).join(" ");
const page = (title: string, ...hrefs: string[]) =>
  `<title>${title}</title><main><h1>${title}</h1><p>All about ${title}, and nothing else.</p>${links(...hrefs)}</main>`;
const numbered = (count: number) => Array.from({ length: count }, (_, n) => `/p${n}`);
const pathsOf = (urls: string[]) => urls.map((url) => url.replace(/^http:\/\/[^/]+/, "")).sort();
const sources = (documents: Document[]) => documents.map(({ metadata }) => metadata!.sourceURL!);

async function firecrawl(flags = LOCAL, workspace = new Workspace()) {
  const server = await serving(["--token", TOKEN, ...flags], workspace, TOKEN);
  const client = new Firecrawl({ apiUrl: server.origin, apiKey: TOKEN });
  async function ended(id: string) {
    await eventually(async () => (await server.json(`/v2/crawl/${id}`, { limit: 1 })).status).not.toBe("scraping");
    return client.getCrawlStatus(id);
  }
  const crawl = async (url: string, options: CrawlOptions = {}) => ended((await client.startCrawl(url, options)).id);
  const crawled = async (url: string, options: CrawlOptions = {}) => pathsOf(sources((await crawl(url, options)).data));
  return { ...server, client, finished: ended, crawl, crawled, jobs: join(workspace.dir, "catalog", "firecrawl") };
}

test("a scrape gives each format, the parts that tags choose, and flat metadata", async () => {
  const html = `<html lang="en"><title>Otters</title><meta name="description" content="River life">
    <meta property="og:site_name" content="Zoo"><body><nav>${links("/menu")}</nav>
    <main><h1>Otters</h1><p>${"Otters hold hands while they sleep on the river. ".repeat(5)}</p>
    <p data-kind="joke">An otter walks into a bar, and orders the usual fish.</p><img src="otter.png" alt="Otter"></main>
    <footer><p class="legal">All rights reserved</p></footer>`;
  const web = await serve({
    "/old": moved("/otters"),
    "/otters": html,
    "/data": served("application/json", '{"a": 1}'),
    "/zip": served("application/octet-stream", new Uint8Array([0, 1, 2])),
    "/slow": () => {},
  });
  const { client } = await firecrawl();

  const all = await client.scrape(web.url("/old"), { formats: ["markdown", "html", "rawHtml", "links", "images"] });
  expect(all).toMatchObject({ rawHtml: html, links: [web.url("/menu")], images: [web.url("/otter.png")] });
  expect(all.markdown).toMatch(/^# Otters\n/);
  expect(all.html).toContain("<h1>Otters</h1>");
  expect(all.metadata).toEqual({
    ...{ title: "Otters", description: "River life", language: "en", ogSiteName: "Zoo", statusCode: 200 },
    ...{ url: web.url("/otters"), sourceURL: web.url("/old"), contentType: "text/html; charset=utf-8" },
  });

  const markdown = async (options: object) => (await client.scrape(web.url("/otters"), options)).markdown;
  expect(await markdown({})).not.toContain("to /menu");
  expect(await markdown({ onlyMainContent: false })).toContain("to /menu");
  expect(await markdown({ includeTags: ["h1", ".legal"] })).toBe("# Otters\n\nAll rights reserved");
  expect(await markdown({ includeTags: ["h1", ".legal"], excludeTags: ["footer"] })).toBe("# Otters");
  expect(await markdown({ includeTags: ["table"] })).toBe("");
  expect(await markdown({ excludeTags: ["[data-kind=joke]", "img"] })).toMatch(/^# Otters.*on the river\.$/s);
  expect(await markdown({ onlyMainContent: false, excludeTags: ["main"] })).toMatch(/^\[to \/menu\S+\s+All rights/);

  expect((await client.scrape(web.url("/gone"))).metadata).toMatchObject({ statusCode: 404, error: "Not Found" });
  expect((await client.scrape(web.url("/data"), { formats: ["rawHtml"] })).rawHtml).toBe('{"a": 1}');
  await expect(client.scrape(web.url("/zip"))).rejects.toMatchObject({ code: "SCRAPE_UNSUPPORTED_FILE_ERROR" });
  await expect(client.scrape(web.url("/slow"), { timeout: 300 })).rejects.toMatchObject({ status: 408 });
  expect(web.count("/robots.txt")).toBe(1);
  await expect(client.map(web.url("/slow"), { timeout: 300 })).rejects.toMatchObject({ status: 408 });
});

test("what clients send by default works, and what cannot be honoured is refused by name", async () => {
  const web = await serve({ "/": page("Home", "/a"), "/a": page("A", "/a/b"), "/a/b": page("B") });
  const { post, get, json, client, origin, finished } = await firecrawl();
  const url = web.url();
  const python = {
    ...{ onlyMainContent: true, mobile: false, skipTlsVerification: true, removeBase64Images: true, fastMode: false },
    ...{ blockAds: true, maxAge: 14_400_000, storeInCache: true, origin: "python-sdk@4", integration: "langchain" },
  };
  const form = { formats: [{ type: "markdown" }], headers: {}, waitFor: 0, actions: [], location: {}, proxy: "basic" };
  for (const options of [python, form, { parsers: ["pdf"], timeout: null }])
    expect((await (await post("/v2/scrape", { url, ...options })).json()).data.markdown).toContain("# Home");
  const started = await post("/v2/crawl", {
    ...{ url, prompt: "", maxConcurrency: 100, includePaths: [], ignoreSitemap: false, ignoreRobotsTxt: false },
    ...{ deduplicateSimilarURLs: true, regexOnFullURL: false, zeroDataRetention: false, scrapeOptions: python },
  });
  expect((await finished((await started.json()).id)).completed).toBe(3);
  expect(await client.getCreditUsage()).toMatchObject({ remainingCredits: 5_000_000 });

  expect(await client.v1.mapUrl(url)).toMatchObject({ links: [url, web.url("/a"), web.url("/a/b")] });
  const old = await (await post("/v1/crawl", { url, maxDepth: 1, allowBackwardLinks: false })).json();
  await finished(old.id);
  expect(pathsOf(sources((await json(new URL(old.url).pathname)).data))).toEqual(["/", "/a"]);

  const refused: [string, object, string][] = [
    ["scrape", { formats: ["markdown", { type: "json", prompt: "x" }] }, 'formats.1.type: "json" is not supported'],
    ["scrape", { actions: [{ type: "pdf" }] }, '"pdf" is not supported'],
    ["scrape", { parsers: [{ type: "pdf", maxPages: 2 }] }, "parsers.0.maxPages is not supported"],
    ["scrape", { mobile: true }, "mobile: true is not supported"],
    ["scrape", { proxy: "stealth" }, 'proxy: "stealth" is not supported'],
    ["scrape", { headers: { cookie: "a=b" } }, "headers: this is not supported"],
    ["scrape", { includeTags: ["p["] }, '"p[" is not a usable CSS selector'],
    ["scrape", { waitFor: 5000, timeout: 2000 }, "leaves nothing of the timeout"],
    ["scrape", { waitFor: 5, fastMode: true }, "fastMode uses no browser"],
    ["crawl", { webhook: url }, "webhook is not supported"],
    ["crawl", { scrapeOptions: { minAge: 1 } }, "scrapeOptions.minAge is not supported"],
    ["crawl", { ignoreRobotsTxt: true }, "robots.txt always holds"],
    ["crawl", { includePaths: ["(?=a)"] }, 'includePaths: "(?=a)" cannot be used'],
    ["crawl", { excludePaths: Array(20).fill("a{900}") }, "the list is too large"],
    ["crawl", { allowExternalLinks: true }, "allowExternalLinks is not supported by this server"],
    ["crawl", { limit: 1e6 }, "limit: "],
  ];
  for (const [route, options, message] of refused) {
    const response = await post(`/v2/${route}`, { url, ...options });
    const error = expect.stringContaining(message);
    expect([response.status, await response.json()]).toEqual([400, { success: false, code: "BAD_REQUEST", error }]);
  }
  const faults = [await fetch(`${origin}/v1/crawl/active`), await post("/v2/search"), await get("/v2/scrape")];
  expect(await Promise.all(faults.map(async (each) => [each.status, await each.json()]))).toMatchObject([
    [401, { success: false, code: "UNAUTHORIZED" }],
    [404, { success: false, error: expect.stringContaining("/v2/search is not supported") }],
    [405, { success: false }],
  ]);
  const { paths } = await json("/openapi.json");
  expect(paths["/v2/batch/scrape/{id}/errors"].get.operationId).toBe("getV2BatchScrapeByIdErrors");
  expect(paths["/v2/crawl"].post.requestBody.content["application/json"].schema.required).toEqual(["url"]);
});

test("a crawl and a map keep to paths, depth, limit, sitemap mode and queries", async () => {
  const hostile = `/${"a".repeat(60)}!`;
  const web = await serve((path, { headers }): Reply => {
    if (path === "/robots.txt") return served("text/plain", "User-agent: *\nDisallow: /secret");
    if (path === "/sitemap.xml")
      return served("application/xml", `<urlset><url><loc>http://${headers.host}/listed</loc></url></urlset>`);
    return {
      "/": page("Home", "/moved", "/docs/", "/q?n=1", "/q?n=2", "/secret", "/broken", hostile),
      "/moved": moved("/docs/"),
      "/docs/": page("Docs", "/docs/café", "/"),
      "/docs/caf%C3%A9": page("Coffee"),
      "/listed": page("Listed"),
      "/q?n=1": page("One"),
      "/q?n=2": page("Two"),
      "/broken": (_: unknown, response: { destroy(): void }) => response.destroy(),
      [hostile]: page("Long"),
    }[path];
  });
  const { client, crawl, crawled } = await firecrawl();
  const [url, coffee] = [web.url(), "/docs/caf%C3%A9"];

  const whole = await crawl(url, { excludePaths: ["^/(a+)+$"] });
  expect(pathsOf(sources(whole.data))).toEqual(["/", hostile, "/docs/", coffee, "/listed", "/q?n=1", "/q?n=2"]);
  expect(whole).toMatchObject({ status: "completed", total: 7, completed: 7 });
  expect(await client.getCrawlErrors(whole.id)).toMatchObject({
    errors: [{ url: web.url("/broken"), code: "SCRAPE_SITE_ERROR" }],
    robotsBlocked: [web.url("/secret")],
  });

  const excludePaths = ["broken", "^/a"];
  expect(await crawled(url, { includePaths: ["^/docs"] })).toEqual(["/docs/", coffee]);
  expect(await crawled(web.url("/docs/"), { excludePaths: ["café"] })).toEqual(["/docs/"]);
  expect(await crawled(url, { includePaths: ["^http:.*n=2"], regexOnFullURL: true })).toEqual(["/q?n=2"]);
  expect(await crawled(web.url("/docs/"), { crawlEntireDomain: true, excludePaths })).toHaveLength(6);
  expect(await crawled(url, { sitemap: "only" })).toEqual(["/", "/listed"]);
  const near = { sitemap: "skip", maxDiscoveryDepth: 1, ignoreQueryParameters: true, excludePaths } as const;
  expect(await crawled(url, near)).toEqual(["/", "/docs/", "/q?n=1"]);
  web.requests.length = 0;
  expect(await crawled(url, { limit: 3, excludePaths })).toHaveLength(3);
  expect(web.paths().filter((path) => path !== "/moved")).toHaveLength(3);
  expect(await crawl(web.url("/secret"))).toMatchObject({ status: "failed", data: [] });

  web.requests.length = 0;
  const listed = await client.map(url, { sitemap: "only" });
  expect([pathsOf(listed.links.map((link) => link.url)), web.paths()]).toEqual([["/", "/listed"], ["/"]]);
  const found = await client.map(web.url("/docs/"), { search: "coffee", limit: 1 });
  expect(found.links).toEqual([{ url: web.url(coffee), title: "Coffee" }]);
});

test("subdomains and other sites are followed only when asked for", async () => {
  const web = await serve((path, { headers: { host } }) => {
    const at = (name: string, target: string) => `http://${name}:${web.port}${target}`;
    const out = [at("sub.site.test", "/docs/sub"), at("sub.site.test", "/shop"), at("other.test", "/far")];
    if (/robots|sitemap|404-check/.test(path)) return undefined;
    return page(`${host}${path}`, ...(path === "/docs/" ? out : path === "/far" ? ["/farther"] : []));
  });
  const pins = ["site.test", "sub.site.test", "other.test"].map((name) => `--resolve=${name}:${web.port}:127.0.0.1`);
  const { crawled } = await firecrawl(pins);
  const url = `http://site.test:${web.port}/docs/`;
  expect(await crawled(url)).toEqual(["/docs/"]);
  expect(await crawled(url, { allowSubdomains: true })).toEqual(["/docs/", "/docs/sub"]);
  expect(await crawled(url, { allowSubdomains: true, crawlEntireDomain: true })).toEqual([
    "/docs/",
    "/docs/sub",
    "/shop",
  ]);
  expect(await crawled(url, { allowExternalLinks: true })).toEqual(["/docs/", "/docs/sub", "/far", "/shop"]);
});

test("its URLs reach no private address, get none of the server's credentials, and keep to robots.txt", async () => {
  const inner = await serve(() => page("Inner"));
  const web = await serve({
    "/robots.txt": served("text/plain", "User-agent: *\nDisallow: /secret"),
    "/": `${page("Home", inner.url("/linked"))}<script>fetch("${inner.url("/fetched")}")</script>`,
    "/away": moved(inner.url("/redirected")),
  });
  const origin = `http://site.test:${web.port}`;
  const { client, crawl, finished } = await firecrawl([
    ...["--resolve", `site.test:${web.port}:127.0.0.1`, "--ignore-robots", "--user", "me:hidden"],
    ...["--header", "X-Key: hidden", "--credentials-for", origin],
  ]);
  const named = `http://localhost:${inner.port}/`;
  for (const url of [inner.url(), named, `${origin}/away`, `${origin}/secret`]) {
    await expect(client.scrape(url), url).rejects.toMatchObject({ status: 403 });
    await expect(client.map(url), url).rejects.toMatchObject({ status: 403 });
  }
  for (const url of ["file:///etc/hostname", "./crawl", `http://me:hidden@site.test:${web.port}/`])
    await expect(client.startCrawl(url), url).rejects.toMatchObject({ status: 400 });

  const { id, data } = await crawl(origin, {
    allowExternalLinks: true,
    scrapeOptions: { waitFor: chromium() ? 100 : 0 },
  });
  expect(sources(data)).toEqual([`${origin}/`]);
  expect((await client.getCrawlErrors(id)).errors).toMatchObject([{ url: inner.url("/linked"), code: "FORBIDDEN" }]);

  const urls = [`${origin}/#top`, `${origin}/away`, `${origin}/secret`, inner.url(), "no URL"];
  await expect(client.startBatchScrape(urls, { ignoreInvalidURLs: false })).rejects.toMatchObject({ status: 403 });
  const batch = await client.startBatchScrape(urls);
  expect([batch.invalidURLs, sources((await finished(batch.id)).data)]).toEqual([urls.slice(3), [urls[0]]]);
  expect(await client.getBatchScrapeErrors(batch.id)).toMatchObject({
    errors: [{ url: urls[1], code: "FORBIDDEN" }],
    robotsBlocked: [urls[2]],
  });
  expect([inner.requests, web.count("/secret")]).toEqual([[], 0]);
  expect(web.requests.filter(({ headers }) => headers.authorization ?? headers["x-key"])).toEqual([]);
});

test.skipIf(lacksOpenssl)("a certificate is checked unless the request says otherwise", async () => {
  const url = `https://127.0.0.1:${(await serveSecurely(makeCertificate())).port}/`;
  const { client } = await firecrawl();
  await expect(client.scrape(url)).rejects.toThrow("skip the check with `skipTlsVerification: true`");
  expect((await client.scrape(url, { skipTlsVerification: true })).metadata!.statusCode).toBe(200);
});

test.skipIf(lacksOpenssl).each(["flag", "variable"])("no request lifts the check of a proxy from a %s", async (way) => {
  const [site, own] = [await serveSecurely(makeCertificate()), issue("proxy", undefined, { names: "IP:127.0.0.1" })];
  const proxy = await httpProxy(site.port, undefined, own);
  const address = `https://127.0.0.1:${proxy.port}`;
  const through = (...flags: string[]) => {
    const workspace = new Workspace();
    workspace.env = { https_proxy: way === "variable" ? address : "", no_proxy: "", NO_PROXY: "" };
    return firecrawl([...LOCAL, ...flags, ...(way === "flag" ? ["--proxy", address] : [])], workspace);
  };
  const [url, scrapeOptions] = ["https://secure.invalid/", { skipTlsVerification: true }];
  const wary = await through();
  await expect(wary.client.scrape(url, scrapeOptions)).rejects.toThrow(/through the proxy .* self.signed/);
  expect(proxy.targets).toEqual([]);
  const trusting = await through("--ca", own.file);
  expect((await trusting.client.scrape(url, scrapeOptions)).metadata!.statusCode).toBe(200);
  expect((await trusting.crawl(url, { scrapeOptions })).completed).toBe(2);
});

test("blockAds leaves out what is marked as an ad, unless that is the page's matter", async () => {
  const text = `<p>${"Otters hold hands while they sleep on the river. ".repeat(9)}</p>`;
  const web = await serve({
    "/": `<main class="ads"><h1>Otters</h1>${text}<p class="wide ad">Buy fish</p><p id="ad-hoc">Ad hoc</p>${text}</main>`,
    "/classified": `<h1>For sale</h1>${'<p class="ad">A bicycle, hardly used, with a bell and a basket.</p>'.repeat(3)}`,
  });
  const { client } = await firecrawl();
  const markdown = async (path: string, options: object) => (await client.scrape(web.url(path), options)).markdown!;
  for (const options of [{}, { onlyMainContent: false }, { includeTags: ["main"] }]) {
    const withAd = await markdown("/", { ...options, blockAds: false });
    expect(withAd).toContain("Buy fish\n\nAd hoc");
    expect(await markdown("/", options)).toBe(withAd.replace("Buy fish\n\n", ""));
  }
  expect(await markdown("/", { includeTags: [".ad"] })).toBe("Buy fish");
  expect(await markdown("/classified", { blockAds: true })).toContain("A bicycle");
});

test("each URL of a crawl is a document, or an error in the words of the fields", async () => {
  const targets = ["a", "a-copy", "noindex", "nofollow", "old", "out", "data", "gone", "large"];
  const web = await serve({
    "/docs/": page("Docs", ...targets),
    "/docs/a": story("a"),
    "/docs/a-copy": story("a"),
    "/docs/noindex": `<meta name="robots" content="noindex">${page("Unlisted")}`,
    "/docs/nofollow": `<meta name="robots" content="nofollow">${page("Closed", "behind")}`,
    "/docs/old": moved("/docs/a"),
    "/docs/out": moved("/shop"),
    "/docs/data": served("application/json", "{}"),
    "/docs/large": (_, response) => response.writeHead(200, { "content-length": 4e7 }).write("<p>"),
  });
  const { client, crawl, crawled, json } = await firecrawl();
  const at = (name: string) => web.url(`/docs/${name}`);
  const { id, data } = await crawl(at(""));
  expect(sources(data).sort()).toEqual(["", "a", "gone", "nofollow", "noindex"].map(at));
  const { errors, robotsBlocked } = await client.getCrawlErrors(id);
  expect(robotsBlocked).toEqual([at("behind")]);
  expect(errors.sort((a, b) => a.url.localeCompare(b.url)).map(({ url, code, error }) => [url, code, error])).toEqual([
    [at("a-copy"), "CRAWL_SIMILAR_URL", expect.stringContaining(`is left out: it is a copy of ${at("a")}.`)],
    [at("data"), "SCRAPE_UNSUPPORTED_FILE_ERROR", expect.stringContaining("application/json")],
    [at("large"), "SCRAPE_SITE_ERROR", expect.stringContaining("larger than the limit of 30MB")],
    [at("out"), "FORBIDDEN", expect.stringMatching(/redirects to \S+shop.*`crawlEntireDomain`/)],
  ]);
  expect((await json(`/v2/crawl/${id}`)).warning).toContain("1 URL seemed to add nothing");
  expect(await crawled(at(""), { deduplicateSimilarURLs: false })).toContain("/docs/a-copy");
});

test("a crawl and a batch agree about a page that refreshes, a lasting error, and a page that needs scripts", async () => {
  const refresh = (to: string) => `<meta http-equiv="refresh" content="0;url=${to}"><title>Moved</title>`;
  const web = await serve({
    "/start": refresh("/"),
    "/": page("Home", "/stub", "/broken", "/app"),
    "/stub": refresh("/target"),
    "/target": story("target"),
    "/broken": { status: 500, body: page("Sorry") },
    "/app": '<title>App</title><div id="root"></div><script src="/app.js"></script>',
  });
  const { client, crawl, crawled, finished, json } = await firecrawl();
  const scrapeOptions = { fastMode: true };
  const batch = await client.startBatchScrape(["/start", "/stub", "/broken", "/app"].map(web.url), {
    options: scrapeOptions,
  });
  const jobs = [crawl(web.url("/start"), { crawlEntireDomain: true, scrapeOptions }), finished(batch.id)];
  for (const { id, data } of await Promise.all(jobs)) {
    expect(pathsOf(data.map(({ metadata }) => metadata!.url!))).toEqual(["/", "/app", "/target"]);
    expect((await client.getCrawlErrors(id)).errors).toMatchObject([
      { url: web.url("/broken"), code: "SCRAPE_SITE_ERROR", error: expect.stringContaining("500") },
    ]);
    expect((await json(`/v2/crawl/${id}`)).warning).toContain("`fastMode: false`");
  }
  expect(await crawled(web.url("/stub"), { limit: 1 })).toEqual(["/target"]);
});

test("the client's watcher works where there are WebSockets, and needs the token", async () => {
  const web = await serve({ "/": page("Home", "/a"), "/a": page("A") });
  const { client, origin, statusWith } = await firecrawl();
  const { id } = await client.startCrawl(web.url());
  const script = `import { Firecrawl } from "@mendable/firecrawl-js";
    const [apiUrl, apiKey, id] = process.argv.slice(1);
    const watcher = new Firecrawl({ apiUrl, apiKey }).watcher(id, { pollInterval: 1 });
    for (const name of ["document", "done", "error"]) watcher.on(name, () => console.log(name));
    await watcher.start();`;
  const flags = [...("WebSocket" in globalThis ? [] : ["--experimental-websocket"]), "--input-type=module"];
  const { stdout } = await promisify(execFile)(process.execPath, [...flags, "-e", script, origin, TOKEN, id]);
  expect(stdout).toBe("document\ndocument\ndone\n");
  const stranger = { connection: "upgrade", upgrade: "websocket", "sec-websocket-protocol": "another" };
  expect(await statusWith(`/v2/crawl/${id}`, stranger)).toBe(401);
});

test("a copy is given if its original is not wanted", async () => {
  const web = await serve({ "/": story("a", "/copy"), "/copy": story("a", "/copy") });
  expect(await (await firecrawl()).crawled(web.url(), { includePaths: ["copy"] })).toEqual(["/copy"]);
});

test("a second server leaves the jobs alone until the first has ended", async () => {
  let isOpen = false;
  const web = await serve((path) => (path !== "/a" ? undefined : isOpen ? page("A") : () => {}));
  const first = await firecrawl();
  const { id } = await first.client.startBatchScrape([web.url("/a")]);
  await eventually(() => web.count("/a")).toBe(1);
  const second = await firecrawl(LOCAL, first.workspace);
  const refusal = { status: 503, message: expect.stringContaining("Another server has the Firecrawl jobs") };
  await expect(second.client.getBatchScrapeStatus(id)).rejects.toMatchObject(refusal);
  await expect(second.client.startCrawl(web.url())).rejects.toMatchObject(refusal);
  expect((await second.client.scrape(web.url("/b"))).metadata!.statusCode).toBe(404);
  expect(web.count("/a")).toBe(1);

  first.child.kill("SIGKILL");
  await first.ended;
  isOpen = true;
  expect(sources((await second.finished(id)).data)).toEqual([web.url("/a")]);
});

test("a large job comes in parts, whose addresses are right behind a proxy", async () => {
  const web = await serve((path) => (path.startsWith("/p") ? `${page(path)}<!--${"é".repeat(2e6)}-->` : undefined));
  const { client, origin, finished } = await firecrawl([...LOCAL, "--allow-host", "crawl.test"]);
  const urls = numbered(5).map(web.url);
  const { id } = await client.startBatchScrape(urls, { options: { formats: ["rawHtml"] }, idempotencyKey: "once" });
  await expect(client.startBatchScrape(urls, { idempotencyKey: "once" })).rejects.toMatchObject({ status: 409 });
  expect(sources((await finished(id)).data)).toEqual(urls);

  const path = `/v2/batch/scrape/${id}`;
  const ask = (query: string, headers: object) =>
    new Promise<string>((resolve) => {
      const all = { authorization: `Bearer ${TOKEN}`, ...headers };
      request(origin + path + query, { headers: all }, (response) => resolve(text(response))).end();
    }).then(JSON.parse);
  expect((await ask("", {})).next).toBe(`${origin}${path}?skip=2`);
  const proxied = { host: "crawl.test", "x-forwarded-proto": "https", "x-forwarded-prefix": "/fc" };
  expect((await ask("?skip=1&limit=1", proxied)).next).toBe(`https://crawl.test/fc${path}?skip=2&limit=1`);
  const standard = { forwarded: 'for=x;proto=https;host="crawl.test:8443"' };
  expect((await ask("?limit=1", standard)).next).toBe(`https://crawl.test:8443${path}?skip=1&limit=1`);
  expect(await ask("?skip=9", {})).toMatchObject({ data: [], completed: 5 });
  expect(await ask("?skip=4", {})).not.toHaveProperty("next");
});

test("jobs go on after a kill and a stop, give each page once, and expire", async () => {
  let open = 10;
  const site = () =>
    serve((path) => {
      if (path === "/") return page("Home", ...numbered(30));
      if (!path.startsWith("/p")) return undefined;
      return Number(path.slice(2)) < open ? page(`Page ${path}`) : () => {};
    });
  const [web, other] = [await site(), await site()];
  let server = await firecrawl();
  const { workspace, jobs } = server;
  const crawl = await server.client.startCrawl(web.url());
  const batch = await server.client.startBatchScrape(numbered(30).map(other.url));
  const counts = () =>
    Promise.all([crawl, batch].map(async ({ id }) => (await server.json(`/v2/crawl/${id}`)).completed));
  const restart = async (signal: NodeJS.Signals, change: () => void) => {
    server.child.kill(signal);
    await server.ended;
    change();
    server = await firecrawl(LOCAL, workspace);
  };
  await eventually(counts).toEqual([11, 10]);
  expect((await server.client.getActiveCrawls()).crawls).toMatchObject([{ id: crawl.id, url: web.url() }]);

  await restart("SIGINT", () => {
    open = 20;
  });
  await eventually(counts).toEqual([21, 20]);
  await restart("SIGKILL", () => {
    open = 30;
    // As if the crawl had stored pages whose results were not written, or not to the end.
    const log = join(jobs, crawl.id, "log.jsonl");
    writeFileSync(log, readFileSync(log, "utf8").split("\n").slice(0, 6).join("\n").slice(0, -5));
  });
  expect(pathsOf(sources((await server.finished(crawl.id)).data))).toEqual(["/", ...numbered(30)].sort());
  expect(sources((await server.finished(batch.id)).data)).toEqual(numbered(30).map(other.url));
  expect([web.count("/"), other.count("/p0")]).toEqual([1, 1]);
  await eventually(() => readdirSync(join(jobs, crawl.id))).toEqual(["job.json", "log.jsonl", "pages.json"]);

  await restart("SIGKILL", () => {
    const file = join(jobs, batch.id, "job.json");
    const record = JSON.parse(readFileSync(file, "utf8"));
    writeFileSync(file, JSON.stringify({ ...record, endedAt: record.endedAt - 24 * 3600_000 }));
  });
  expect((await server.client.getCrawlStatus(crawl.id)).data).toHaveLength(31);
  await expect(server.client.getBatchScrapeStatus(batch.id)).rejects.toMatchObject({ status: 404 });
  await eventually(() => existsSync(join(jobs, batch.id))).toBe(false);
});

test("jobs and scrapes are bounded, share a host's limits, and can be cancelled", async () => {
  const web = await serve((path) =>
    path === "/" ? page("Home", "/held") : path.startsWith("/held") ? () => {} : undefined,
  );
  const { client, crawl, origin } = await firecrawl();
  const done = await crawl(web.url(), { limit: 1 });
  expect(await client.cancelCrawl(done.id)).toBe(false);

  const { id } = await client.startCrawl(web.url());
  await eventually(async () => (await client.getCrawlStatus(id)).completed).toBe(1);
  const urls = numbered(10).map((path) => web.url(`/held${path}`));
  const batches = [];
  while (batches.length < 49) batches.push(await client.startBatchScrape(urls));
  await expect(client.startCrawl(web.url())).rejects.toMatchObject({ status: 429 });

  const leaving = new AbortController();
  const scrape = () =>
    fetch(`${origin}/v2/scrape`, {
      ...{ method: "POST", body: JSON.stringify({ url: urls[0] }), signal: leaving.signal },
      headers: { "content-type": "application/json", authorization: `Bearer ${TOKEN}` },
    });
  expect((await Promise.any(Array.from({ length: 109 }, scrape))).status).toBe(429);
  await eventually(() => web.requests.at(-1)!.open).toBe(16);
  expect(Math.max(...web.requests.map(({ open }) => open))).toBe(16);
  leaving.abort();

  for (const batch of batches.reverse()) expect(await client.cancelBatchScrape(batch.id)).toBe(true);
  expect(await client.cancelCrawl(id)).toBe(true);
  expect(await client.getCrawlStatus(id)).toMatchObject({ status: "cancelled", completed: 1, total: 1 });
  await eventually(async () => (await client.scrape(web.url()).catch(() => undefined))?.metadata?.title).toBe("Home");
});

const FORM = {
  "/": `${page("Form", "/next")}<input><button onclick="out.textContent = 'Hello ' + document.querySelector('input').value">Go</button>
      <p id="out"></p><div style="height: 3000px"></div><script>history.replaceState(0, "", "/elsewhere")</script>`,
  "/next": page("Next"),
};

const sizeOf = (address: string | undefined) => {
  const png = Buffer.from(address!.replace("data:image/png;base64,", ""), "base64");
  return [png.readUInt32BE(16), png.readUInt32BE(20)];
};

test.skipIf(!chromium())("actions are performed in order, and screenshots have the size asked for", async () => {
  const web = await serve(FORM);
  const { client } = await firecrawl();
  const { markdown, screenshot, actions } = await client.scrape(web.url(), {
    formats: ["markdown", { type: "screenshot", fullPage: true, viewport: { width: 400, height: 300 } }],
    onlyMainContent: false,
    actions: [
      { type: "click", selector: "input" },
      { type: "write", text: "otters" },
      { type: "press", key: "Backspace" },
      { type: "click", selector: "button" },
      { type: "wait", selector: "#out:not(:empty)" },
      { type: "scroll", direction: "down" },
      { type: "executeJavascript", script: "scrollY > 0" },
      { type: "scrape" },
      { type: "screenshot", quality: 50 },
    ],
  });
  expect(markdown).toMatch(/Hello otter$/);
  expect(sizeOf(screenshot)).toEqual([400, expect.toSatisfy((height) => height > 3000 && height < 4000)]);
  expect(actions).toMatchObject({
    javascriptReturns: [{ type: "boolean", value: true }],
    scrapes: [{ html: expect.stringContaining("Hello otter<") }],
    screenshots: [expect.stringMatching(/^data:image\/jpeg;base64,\/9j\//)],
  });
});

test.skipIf(!chromium())("an action that leads to another page fails", async () => {
  const web = await serve(FORM);
  const { client } = await firecrawl();
  await expect(client.scrape(web.url(), { actions: [{ type: "click", selector: "a" }] })).rejects.toMatchObject({
    code: "SCRAPE_ACTION_ERROR",
    message: expect.stringContaining(`actions.0 (click a) failed: it leads to ${web.url("/next")}`),
  });
});

test.skipIf(!chromium())("a screenshot is of the first screen, or of the whole page", async () => {
  const web = await serve(FORM);
  const { client, crawl } = await firecrawl();
  const { data } = await crawl(web.url(), { includePaths: ["^/(next)?$"], scrapeOptions: { formats: ["screenshot"] } });
  expect(data.map((each) => sizeOf(each.screenshot).join("x"))).toEqual(["1280x800", "1280x800"]);
  const whole = await client.scrape(web.url(), { formats: [{ type: "screenshot", fullPage: true }], blockAds: true });
  expect(sizeOf(whole.screenshot)[1]).toBeGreaterThan(3000);
  expect(whole.warning).toContain("blockAds is not supported for screenshots");
});
