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
    await site.crawl(web.url("/about"), { ...founding, scope: "host", exclude: "/", screenshots: true, detach: true });
    const { rendering } = await site.work({ browser: chromium(), untilDone: true });
    expect(rendering.rendered).toBe(1);
    expect((await site.show(web.url("/about"), { screenshot: true })).toString("latin1", 1, 4)).toBe("PNG");
    expect((await site.search("narwhals")).map(({ url }) => url)).toEqual([web.url("/about")]);
  });

  test("counts what pages load towards --max-bytes", { timeout: 120_000 }, async () => {
    const code = 'fetch("/api" + location.pathname).then((r) => r.text()).then((t) => { root.innerHTML = t; })';
    const web = await serve((path) =>
      path.startsWith("/api/")
        ? `${"word ".repeat(3000)}<a href="${path.slice(4)}x">on</a>`
        : `<!doctype html><title>App</title><div id="root"></div><script>${code}</script>`,
    );
    const { site, founding } = await emptyCluster(started);
    const { ending, status } = await site.crawl(web.url(), { ...founding, maxBytes: 10_000, sitemaps: false });
    expect([ending, status.fetched, status.queued]).toEqual(["max-bytes", 1, 1]);
    expect(status.bytes).toBeGreaterThan(10_000);
  });
});
