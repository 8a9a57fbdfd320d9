import { expect, test } from "vitest";
import { crawled } from "../support/crawls.js";
import { story } from "../support/pages.js";
import { moved, serve } from "../support/web.js";
import { changesOf, priced, watched } from "./support.js";

test("staging is compared with production path by path, whichever of them its links name", async () => {
  const paths = ["/same", "/price", "/old", "/new", "/moved", "/turned", "/steady", "/ill"];
  const [live, next] = [{ "/": story("home", paths) }, { "/": story("home", paths) }];
  const [production, staging] = [await serve(live), await serve(next)];
  Object.assign(live, {
    ...{ "/same": story("same", production.url("/price"), production.url("/")), "/price": priced(1) },
    ...{ "/old": story("old"), "/moved": story("moved"), "/ill": story("ill") },
    ...{ "/turned": moved("/same"), "/steady": moved("/same") },
  });
  Object.assign(next, {
    ...{ "/same": story("same", staging.url("/price"), production.url("/")), "/price": priced(2) },
    ...{ "/new": story("new"), "/moved": moved("/new", 301), "/ill": { status: 500 } },
    ...{ "/turned": moved("/price"), "/steady": moved("/same") },
  });
  const [theirs, ours] = [await crawled(production.url()), await crawled(staging.url(), { retries: 0 })];
  expect(await changesOf(ours.site, { against: theirs.site.dir })).toEqual([
    "/moved moved",
    "/new added",
    "/old removed",
    "/price changed",
    "/turned moved",
  ]);
});

test("a crawl does not differ from itself, and bad options are named", async () => {
  const { site } = await watched({ "/a": priced(1) });
  expect(await changesOf(site, { against: site.dir })).toEqual([]);
  await expect(changesOf(site, { against: `${site.dir}-none` })).rejects.toThrow("no crawl");
  await expect(changesOf(site, { against: site.dir, since: "1h" })).rejects.toThrow("--since");
  await expect(changesOf(site, { since: "soon" })).rejects.toThrow("--since");
});
