// Gaps and overlap are measured at the site. A busy machine can only make a request come late, so lower bounds hold.
import { expect, test } from "vitest";
import { story } from "../support/pages.js";
import { type Reply, serve, type Web } from "../support/web.js";
import { eventually, serving } from "./support.js";

const FOLDERS = ["a", "b", "c"];

/** Each folder is a crawl's: an index and its pages. */
function folders(pages: number, delayMs = 0): (path: string) => Reply {
  const links = Array.from({ length: pages }, (_, at) => `page-${at}`);
  return (path) => ({
    delayMs,
    ...(/\/$|page/.test(path) ? { body: story(path, ...(path.endsWith("/") ? links : [])) } : { status: 404 }),
  });
}

async function crawlTogether(seeds: string[], options: object[], flags: string[] = []) {
  const server = await serving(flags);
  const ids = await Promise.all(
    seeds.map((seed, at) => server.create({ seeds: [seed], sitemaps: false, ...options[at] })),
  );
  for (const id of ids) expect((await server.finished(id)).outcome).toMatchObject({ ending: "complete", faults: [] });
}

/** One request that is noted late shortens the gap after it, so this takes the mean of each four. */
function leastGap(requests: Web["requests"]): number {
  return Math.min(...requests.slice(4).map(({ at }, nth) => (at - requests[nth]!.at) / 4));
}

function turnsTaken(web: Web): number {
  const owners = web.paths().map((path) => path[1]);
  return owners.filter((owner, at) => at > 0 && owner !== owners[at - 1]).length;
}

test("crawls of one host take turns, and keep its Crawl-delay between them", async () => {
  const pages = folders(6);
  const robots = { body: "User-agent: *\nCrawl-delay: 0.2", headers: { "content-type": "text/plain" } };
  const web = await serve((path) => (path === "/robots.txt" ? robots : pages(path)));
  await crawlTogether(
    FOLDERS.map((name) => web.url(`/${name}/`)),
    [],
  );
  expect(web.paths()).toHaveLength(21);
  expect(leastGap(web.requests.slice(web.requests.findIndex(({ path }) => path !== "/robots.txt")))).toBeGreaterThan(
    160,
  );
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
  expect(leastGap(shared)).toBeGreaterThan(320);
  // What a crawl has asked for ends with it.
  await send("DELETE", `/api/catalog/${strict}`);
  expect((await finished(eager)).fetched).toBe(13);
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
  await crawlTogether(seeds, Array(4).fill({ perHost: 2 }), ["--per-address", "3"]);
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
