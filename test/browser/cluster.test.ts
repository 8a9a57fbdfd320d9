import { describe, expect, test } from "vitest";
import { emptyCluster, hasServers, servers } from "../cluster/support.js";
import { chromium } from "../support/programs.js";
import { serve } from "../support/web.js";
import { reactApp } from "./react-app.js";

describe.skipIf(!hasServers || !chromium())("a cluster with a browser", () => {
  const started = servers();

  test("renders on its workers, and searches the result", { timeout: 120_000 }, async () => {
    const web = await serve(await reactApp());
    const { site, founding } = await emptyCluster(started);
    await site.crawl(web.url("/about"), { ...founding, scope: "host", exclude: "/", detach: true });
    const { rendering } = await site.work({ browser: chromium(), untilDone: true });
    expect(rendering.rendered).toBe(1);
    expect((await site.search("narwhals")).map(({ url }) => url)).toEqual([web.url("/about")]);
  });
});
