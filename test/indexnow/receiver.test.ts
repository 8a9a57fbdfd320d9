import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { gzipSync } from "node:zlib";
import { serve as listen } from "@hono/node-server";
import type { Context } from "hono";
import { expect, onTestFinished, test } from "vitest";
import { FolderStorage } from "../../src/api/folder/storage.js";
import type { CrawlOptions, Site } from "../../src/index.js";
import { clientOf, indexNow } from "../../src/server/indexnow.js";
import { crawled, gapsOf } from "../support/crawls.js";
import { story, times } from "../support/pages.js";
import { moved, type Reply, serve, served } from "../support/web.js";
import { collect, tempSite } from "../support/workspace.js";

const KEY = "0123456789abcdef";
const text = (body: string) => served("text/plain", body);

function routesFor(site: Site, clock: () => number) {
  const place = new FolderStorage(site.name);
  onTestFinished(() => place.close());
  return indexNow(
    async () => [place],
    () => {},
    clock,
  );
}

async function receiver(site: Site) {
  const time = { now: Date.now() };
  const server = listen({ fetch: routesFor(site, () => time.now).fetch, port: 0, hostname: "127.0.0.1" });
  await once(server, "listening");
  onTestFinished(() => void (server.close() as Server).closeAllConnections());
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}/indexnow`;
  const get = (query: Record<string, string>) => fetch(`${endpoint}?${new URLSearchParams({ key: KEY, ...query })}`);
  const post = (body: unknown) =>
    fetch(endpoint, { method: "POST", body: typeof body === "string" ? body : JSON.stringify(body) });
  return { time, get, post, status: async (query: Record<string, string>) => (await get(query)).status };
}

async function publisher(options: CrawlOptions = {}, more: Record<string, Reply> = {}) {
  const routes: Record<string, Reply> = {
    "/robots.txt": text("User-agent: *\nDisallow: /docs/secret"),
    "/docs/": story("docs", "a", "b"),
    "/docs/a": story("a"),
    "/docs/b": story("b"),
    [`/${KEY}.txt`]: text(`\ufeff${KEY}\r\n`),
    ...more,
  };
  const web = await serve(routes);
  const { site } = await crawled(web.url("/docs/"), options);
  web.requests.length = 0;
  const notice = (paths: string[], rest = {}) => ({
    host: `127.0.0.1:${web.port}`,
    key: KEY,
    urlList: paths.map(web.url),
    ...rest,
  });
  return { routes, web, site, notice, ...(await receiver(site)) };
}

test("makes changed and new pages due, and fetches the key file once", async () => {
  const { routes, web, site, notice, status, post } = await publisher();
  Object.assign(routes, { "/docs/a": story("a, revised"), "/docs/new": story("new"), "/blog": story("blog") });
  expect(await status({ url: web.url("/docs/a") })).toBe(200);
  expect((await post(notice(["/docs/new", "/blog"], { host: "127.0.0.1", keyLocation: "" }))).status).toBe(200);
  expect(web.paths()).toEqual([`/${KEY}.txt`]);

  await site.recrawl({ budget: 2 });
  expect(web.paths().slice(1).sort()).toEqual(["/docs/a", "/docs/new"]);
  expect((await collect(site.changes())).map(({ url, kind }) => [url, kind]).sort()).toEqual([
    [web.url("/docs/a"), "changed"],
    [web.url("/docs/new"), "added"],
  ]);
});

test("refuses what is malformed or not wanted before any request, in words that say no more than the status", async () => {
  const other = await serve({ [`/${KEY}.txt`]: text(KEY) });
  const { web, notice, get, post } = await publisher({ exclude: "*/drafts/*" });
  const url = web.url("/docs/a");
  const answers = async (requests: Promise<Response>[]) =>
    new Set(
      await Promise.all((await Promise.all(requests)).map(async (each) => `${each.status} ${await each.text()}`)),
    );

  const malformed = [
    get({}),
    get({ url: "/docs/a" }),
    get({ url: "file:///docs/a" }),
    get({ url, keyLocation: "key.txt" }),
  ];
  const bodies = ["{", "null", { key: KEY, urlList: [url] }, notice([]), notice([], { urlList: [url, 7] })];
  const tooMany = notice(times(10_001, (at) => `/docs/${at}`));
  expect([...(await answers([...malformed, ...[...bodies, tooMany].map(post)]))]).toEqual([
    expect.stringMatching(/^400/),
  ]);

  const locations = ["/docs/sub/k.txt", "/docs%2Fsub%2Fk.txt", "/docs/act", "/docs/act?k.txt"].map(web.url);
  const unfit = await answers([
    ...["short", "../../../etc/key", "k".repeat(129)].map((key) => get({ url, key })),
    ...["/blog", "/docs/secret", "/docs/drafts/x", "/docs/logo.png", "/docs/../blog"].map((path) =>
      get({ url: web.url(path) }),
    ),
    ...[...locations, other.url(`/${KEY}.txt`)].map((keyLocation) => get({ url, keyLocation })),
    get({ url: other.url("/docs/a") }),
    post(notice([], { urlList: [url, other.url("/docs/a")] })),
    post(notice(["/docs/a"], { host: "elsewhere.test" })),
    (await receiver(await tempSite())).get({ url }),
  ]);
  expect([...unfit]).toEqual([expect.stringMatching(/^422/)]);
  expect((await post("x".repeat(5e6)).catch(() => ({ status: 413 }))).status).toBe(413);
  expect([...web.requests, ...other.requests]).toEqual([]);
});

test("takes no host that the crawl has not been to, even with --scope any", async () => {
  const [stranger, linked] = await Promise.all(times(2, () => serve({ "/": story("x"), [`/${KEY}.txt`]: text(KEY) })));
  const { status } = await publisher({ scope: "any" }, { "/docs/b": story("b", linked!.url()) });
  expect(await status({ url: stranger!.url() })).toBe(422);
  expect(await status({ url: linked!.url("/new") })).toBe(200);
  expect(stranger!.requests).toEqual([]);
});

test("believes only a short file that holds the key, on the same host, and sends it no header of the user's", async () => {
  const other = await serve({ "/k.txt": text(KEY) });
  const { web, site, time, status } = await publisher(
    { header: "X-Team: blue" },
    {
      "/docs/own.txt": moved("/static/own.txt"),
      "/static/own.txt": served("text/plain", gzipSync(KEY), { "content-encoding": "gzip" }),
      "/away.txt": moved(other.url("/k.txt")),
      "/loop.txt": moved("/loop.txt"),
      "/wrong.txt": text("fedcba9876543210"),
      "/mention.txt": text(`No file for ${KEY}`),
      "/error.txt": { status: 404, body: KEY },
      "/padded.txt": text(KEY + " ".repeat(1e6)),
      "/docs/secret.txt": text(KEY),
    },
  );
  const tried = (path: string) => {
    time.now += 60_000;
    return status({ url: web.url("/docs/a"), keyLocation: web.url(path) });
  };
  for (const name of ["away", "loop", "wrong", "mention", "error", "padded", "absent", "docs/secret"])
    expect(await tried(`/${name}.txt`), name).toBe(403);
  expect((await site.crawl([], { header: "X-Team: blue" })).visits).toBe(0);
  expect(await tried("/docs/own.txt")).toBe(200);
  expect([other.requests, web.count("/docs/secret.txt")]).toEqual([[], 0]);
  expect(web.requests.filter(({ headers }) => headers["x-team"])).toEqual([]);
});

test("remembers a refusal for a minute and a key for an hour, and shares a lookup that is under way", async () => {
  const { routes, web, time, status } = await publisher({}, { [`/${KEY}.txt`]: undefined });
  const send = () => status({ url: web.url("/docs/a") });
  expect(await send()).toBe(403);
  routes[`/${KEY}.txt`] = { ...text(KEY), delayMs: 100 };
  expect(await send()).toBe(403);
  time.now += 61_000;
  expect(await Promise.all(times(5, send))).toEqual(times(5, () => 200));
  routes[`/${KEY}.txt`] = undefined;
  expect(await send()).toBe(200);
  time.now += 3601_000;
  expect([await send(), web.paths().length]).toEqual([403, 3]);
});

test("keeps the host's pause between lookups, and limits them without locking out a verified key", async () => {
  const { web, time, get, status } = await publisher({ delay: 150 });
  const url = web.url("/docs/a");
  const statuses = [await status({ url })];
  for (const at of times(5)) statuses.push(await status({ url, key: `wrong-key-${at}` }));
  expect(statuses).toEqual([200, 403, 403, 403, 403, 429]);
  expect(web.requests).toHaveLength(5);
  expect(gapsOf(web.requests).reduce((sum, gap) => sum + gap)).toBeGreaterThan(3 * 150);
  expect(await status({ url })).toBe(200);
  time.now += 1000 * Number((await get({ url, key: "wrong-key-5" })).headers.get("retry-after"));
  expect(await status({ url, key: "wrong-key-5" })).toBe(403);
});

test("limits a host's URLs", async () => {
  const { notice, post } = await publisher();
  const full = notice(times(10_000, (at) => `/docs/${at}`));
  const [first, second, third] = [await post(full), await post(full), await post(full)];
  expect([first.status, second.status, third.status, third.headers.get("retry-after")]).toEqual([200, 200, 429, "600"]);
});

test("limits each client, and all together", async () => {
  const app = routesFor(await tempSite(), () => 0);
  const from = (remoteAddress: string) => ({ incoming: { socket: { remoteAddress } } });
  const admitted = async (address: string) => {
    const answers = await Promise.all(times(100, async () => app.request("/indexnow", {}, from(address))));
    for (const { status, headers } of answers) expect(headers.has("retry-after")).toBe(status === 429);
    return answers.filter(({ status }) => status !== 429).length;
  };
  const counts = [];
  for (const at of times(6)) counts.push(await admitted(`192.0.2.${at}`));
  expect(counts).toEqual([60, 60, 60, 60, 60, 0]);
  const names = ["2001:db8::1", "2001:db8:0:0:5:6:7:8", "2001:db8:0:1::1", "::ffff:192.0.2.1"].map((address) =>
    clientOf({ env: from(address) } as Context),
  );
  expect(names).toEqual(["2001:db8:0:0", "2001:db8:0:0", "2001:db8:0:1", "192.0.2.1"]);
});
