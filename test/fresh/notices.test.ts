import { expect, test } from "vitest";
import { crawled, fatesOf } from "../support/crawls.js";
import { story, times } from "../support/pages.js";
import { serve } from "../support/web.js";
import { collect } from "../support/workspace.js";
import { postNotices } from "./support.js";

async function publisher() {
  const edition = new Map<string, number>();
  const web = await serve((path) => {
    if (path === "/robots.txt") return "User-agent: *\nDisallow: /private";
    return story(`${path} ${edition.get(path)}`, path === "/" ? times(30, (n) => `/${n}`) : []);
  });
  const { site } = await crawled(web.url(), { sitemaps: false });
  const post = async (...paths: string[]) => {
    for (const path of paths) edition.set(path, (edition.get(path) ?? 0) + 1);
    await postNotices(
      site,
      paths.map((path) => web.url(path)),
    );
  };
  web.requests.length = 0;
  return { web, site, post };
}

test("a notice comes first in a recrawl's budget, and robots.txt still decides", async () => {
  const { web, site, post } = await publisher();
  await post("/17", "/new", "/private");
  await site.recrawl({ budget: 2, concurrency: 1 });
  expect(web.paths().sort()).toEqual(["/17", "/new"]);
  expect((await collect(site.changes())).map(({ kind }) => kind).sort()).toEqual(["added", "changed"]);
  await site.crawl();
  expect([(await fatesOf(site, web))["/private"], web.paths().length]).toEqual(["robots", 2]);
});

test("a notice ends the pause of --watch", async () => {
  const { site, post } = await publisher();
  const stopper = new AbortController();
  let rounds = 0;
  const onRound = () => (++rounds === 1 ? void post("/5") : stopper.abort());
  await site.recrawl({ watch: true, every: "1h", signal: stopper.signal, onRound });
  expect(await collect(site.changes())).toMatchObject([{ url: expect.stringMatching(/\/5$/), kind: "changed" }]);
});
