// Gaps and overlap are measured at the site.
import { expect, test } from "vitest";
import { story } from "../support/pages.js";
import { type Reply, serve, type Web } from "../support/web.js";
import { eventually, serving } from "./support.js";

/** Each folder is a crawl's: an index and its pages. */
function folders(pages: number, delayMs = 0): (path: string) => Reply {
  const links = Array.from({ length: pages }, (_, at) => `page-${at}`);
  return (path) => ({
    delayMs,
    ...(/\/$|page/.test(path) ? { body: story(path, ...(path.endsWith("/") ? links : [])) } : { status: 404 }),
  });
}

/** With one connection, a request that is noted late shortens only the next gap. So the mean of four is 3/4 of the pause at least. */
function leastGap(requests: Web["requests"]): number {
  return Math.min(...requests.slice(4).map(({ at }, nth) => (at - requests[nth]!.at) / 4));
}

function turnsTaken(web: Web): number {
  const owners = web.paths().map((path) => path[1]);
  return owners.filter((owner, at) => at > 0 && owner !== owners[at - 1]).length;
}

test("crawls, a Firecrawl job and scrapes take turns at one host, and keep its Crawl-delay", async () => {
  const pages = folders(6);
  const robots = { body: "User-agent: *\nCrawl-delay: 0.2", headers: { "content-type": "text/plain" } };
  const web = await serve((path) => (path === "/robots.txt" ? robots : pages(path)));
  const { create, finished, post, json } = await serving(["--allow-private"]);
  const crawl = async (path: string) => finished(await create({ seeds: [web.url(path)], sitemaps: false, perHost: 1 }));
  const crawls = Promise.all(["/a/", "/b/"].map(crawl));
  await eventually(() => web.paths().length).toBeGreaterThan(0);
  const [job] = await Promise.all([
    post("/v2/crawl", { url: web.url("/c/"), sitemap: "skip", maxConcurrency: 1 }).then((response) => response.json()),
    ...["/d/page-1", "/d/page-2"].map((path) => post("/v2/scrape", { url: web.url(path) })),
  ]);
  expect(await crawls).toMatchObject([{ fetched: 7 }, { fetched: 7 }]);
  await eventually(async () => (await json(`/v2/crawl/${job.id}`)).status).toBe("completed");
  expect(web.paths()).toHaveLength(23);
  // Nobody knows the Crawl-delay before the first robots.txt is read.
  const informed = web.requests.slice(web.requests.findIndex(({ path }) => path !== "/robots.txt"));
  expect(leastGap(informed)).toBeGreaterThan(145);
  expect(turnsTaken(web)).toBeGreaterThan(5);
});

test("the stricter crawl's delay and connections hold for both", async () => {
  const web = await serve(folders(12, 30));
  const { create, finished, send } = await serving();
  const strict = await create({ seeds: [web.url("/a/")], delay: 400, perHost: 1 });
  await eventually(() => web.requests.length).toBeGreaterThan(0);
  const eager = await create({ seeds: [web.url("/b/")] });
  await eventually(() => web.paths("/b/").length).toBeGreaterThan(3);
  const shared = web.requests.slice(
    0,
    web.requests.findLastIndex(({ path }) => path.startsWith("/a/")),
  );
  expect(leastGap(shared)).toBeGreaterThan(290);
  // What a crawl has asked for ends with it.
  await send("DELETE", `/api/catalog/${strict}`);
  expect((await finished(eager)).fetched).toBe(13);
});

test("checking links again asks for each page, within the limits of another crawl at that host", async () => {
  const web = await serve(folders(6, 30));
  const { create, run, status } = await serving(["--no-external"]);
  await run("/api/crawls", { seeds: [web.url("/a/")], sitemaps: false });
  const strict = await create({
    seeds: Array.from({ length: 999 }, (_, at) => web.url(`/b/page-${at}`)),
    delay: 200,
    perHost: 1,
  });
  await eventually(async () => (await status(strict)).fetched).toBeGreaterThan(0);
  web.requests.length = 0;
  await run("/api/recrawls", { all: true });
  expect(web.paths("/a/")).toHaveLength(7);
  expect(leastGap(web.requests)).toBeGreaterThan(145);
});

test("connections are counted for each host and each address", async () => {
  let [open, mostOpen] = [0, 0];
  const pages = folders(12, 150);
  const webs = await Promise.all(
    [0, 1].map(() =>
      serve((path) => {
        mostOpen = Math.max(mostOpen, ++open);
        setTimeout(() => open--, 140);
        return pages(path);
      }),
    ),
  );
  const seeds = webs.flatMap((web) => [web.url("/a/"), web.url("/b/")]);
  const { create, finished } = await serving(["--per-address", "3"]);
  await Promise.all(seeds.map(async (seed) => finished(await create({ seeds: [seed], sitemaps: false, perHost: 2 }))));
  expect(Math.max(...webs.flatMap(({ requests }) => requests.map(({ open }) => open)))).toBe(2);
  expect(mostOpen).toBe(3);
});

test("a Retry-After that one crawl is given holds for the next", async () => {
  let wait = "2";
  const pages = folders(0);
  const web = await serve((path) => (path === "/a/" ? { status: 429, headers: { "retry-after": wait } } : pages(path)));
  const { create, finished, run } = await serving();
  const [a, b] = [await create({}), await create({ seeds: [web.url("/b/")] })];
  await finished(b);
  web.requests.length = 0;
  const alone = { seeds: [web.url("/a/")], retries: 0, sitemaps: false, guards: false };
  await run("/api/crawls", alone, a);
  await run("/api/recrawls", {}, b);
  const refusal = web.requests.findIndex(({ path }) => path === "/a/");
  expect(web.requests[refusal + 1]!.at - web.requests[refusal]!.at).toBeGreaterThanOrEqual(2000);

  wait = "3600";
  await run("/api/crawls", alone, a);
  web.requests.length = 0;
  const { outcome } = await run("/api/recrawls", {}, b);
  expect(outcome).toMatchObject({ ending: "parked", parked: [{ cause: expect.stringContaining("Retry-After") }] });
  const fresh = await finished(await create({ seeds: [web.url("/c/")] }));
  expect(fresh.outcome).toMatchObject({
    ending: "parked",
    parked: [{ cause: expect.stringContaining("Retry-After") }],
  });
  expect(web.requests).toEqual([]);
});
