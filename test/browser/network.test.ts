import { describe, expect, test } from "vitest";
import { words } from "../support/pages.js";
import { chromium } from "../support/programs.js";
import { serve } from "../support/web.js";
import { pagesOf, tempSite, Workspace } from "../support/workspace.js";
import { httpProxy } from "../web/proxy-servers.js";

/** A shell that asks for each URL in turn, whatever comes of it, and then has something to say. */
const asking = (...urls: string[]): string => `<div id="root"></div><script type="module">
  for (const url of ${JSON.stringify(urls)}) await fetch(url, { mode: "no-cors" }).then((r) => r.text()).catch(() => {});
  root.append("${words("done", 20)}")</script>`;

describe.skipIf(!chromium())("a page's requests in a crawl", () => {
  test("go through the proxy", async () => {
    const web = await serve({ "/": asking("/data"), "/data": "" });
    const proxy = await httpProxy(web.port);
    const site = await tempSite();
    await site.crawl("http://site.invalid/", { proxy: `http://127.0.0.1:${proxy.port}`, delay: 0 });
    expect(proxy.targets).toContain("http://site.invalid/data");
    expect(web.requests).toHaveLength(proxy.targets.length);
  });

  test("stop at the address guard and at --block-hosts, and keep to --max-rate", async () => {
    const [inner, ads] = [await serve({}), await serve({})];
    const web = await serve((path) =>
      path === "/"
        ? asking(inner.url("/secret"), `http://ads.invalid:${ads.port}/pixel`, "/data/1", "/data/2", "/data/3")
        : path.startsWith("/data/")
          ? "x".repeat(100_000)
          : undefined,
    );
    const site = await tempSite();
    const { rendering } = await site.crawl(`http://site.invalid:${web.port}/`, {
      resolve: [`site.invalid:${web.port}:127.0.0.1`, `ads.invalid:${ads.port}:127.0.0.1`],
      blockHosts: new Workspace().write("hosts.txt", "ads.invalid\n"),
      maxRate: "100kB",
      delay: 0,
    });
    expect([rendering.rendered, inner.requests, ads.requests]).toEqual([1, [], []]);
    const [first, , last] = web.requests.filter(({ path }) => path.startsWith("/data/"));
    expect(last!.at - first!.at).toBeGreaterThan(900);
  });

  test("are given up at --max-time, which leaves the page queued", async () => {
    const web = await serve({ "/": asking("/never"), "/never": () => {} });
    const site = await tempSite();
    const { ending } = await site.crawl(web.url(), { maxTime: "3s", timeout: 600 });
    expect([ending, (await pagesOf(site)).get(web.url())?.state]).toEqual(["max-time", "queued"]);
  });
});
