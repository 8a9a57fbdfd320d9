import { createServer } from "node:http";
import { networkInterfaces } from "node:os";
import { expect, test } from "vitest";
import { html, story } from "../support/pages.js";
import { moved, serve } from "../support/web.js";
import { listen } from "../support/wire.js";
import { Workspace } from "../support/workspace.js";
import { httpProxy, socksProxy } from "./proxy-servers.js";
import { crawlFrom, everythingIn } from "./support.js";

const ROUTES = { "/": story("home", "/next"), "/next": story("next") };

test("an http proxy gets whole URLs, and its password is neither stored nor forgotten silently", async () => {
  const web = await serve(ROUTES);
  const proxy = await httpProxy(web.port, "ann:hunter@2");
  const space = new Workspace();
  const { stderr } = await space.ok(
    "crawl",
    "http://site.invalid/",
    "--delay",
    0,
    "--proxy",
    `ann:hunter%402@127.0.0.1:${proxy.port}`,
  );
  expect(proxy.targets).toContain("http://site.invalid/next");
  expect(web.requests[0]?.headers.host).toBe("site.invalid");
  expect(stderr + everythingIn(space.dir)).not.toMatch(new RegExp(`hunter|${btoa("ann:hunter@2")}`));
  expect(await space.run("crawl")).toMatchObject({ code: 2, stderr: expect.stringContaining("--proxy") });
});

test.each([
  ["http", "http"],
  ["http", "https"],
  ["socks5h", "http"],
])("a %s proxy that refuses the login leaves %s URLs queued, and says why", async (scheme, siteScheme) => {
  const web = await serve(ROUTES);
  const proxy = await (scheme === "http" ? httpProxy : socksProxy)(web.port, "ann:right");
  const { summary } = await crawlFrom(`${siteScheme}://site.invalid/`, {
    proxy: `${scheme}://ann:wrong@127.0.0.1:${proxy.port}`,
  });
  expect([summary.status.queued, summary.parked[0]?.cause]).toEqual([
    1,
    expect.stringContaining("password in --proxy"),
  ]);
});

test.each([
  ["socks5h", [], "site.invalid:80"],
  ["socks5", ["site.invalid:80:127.0.0.1"], "127.0.0.1:80"],
])("%s with --resolve %j is asked for %s", async (scheme, resolve, target) => {
  const web = await serve(ROUTES);
  const proxy = await socksProxy(web.port);
  await crawlFrom("http://site.invalid/", { proxy: `${scheme}://127.0.0.1:${proxy.port}`, resolve, delay: 0 });
  expect([web.paths(), [...new Set(proxy.targets)]]).toEqual([["/", "/next"], [target]]);
});

test("proxy variables are read, but not for loopback or for what no_proxy names", async () => {
  const [far, near] = [await serve(ROUTES), await serve(ROUTES)];
  const proxy = await httpProxy(far.port);
  const space = new Workspace();
  space.env = { HTTP_PROXY: `http://127.0.0.1:${proxy.port}`, no_proxy: "direct.invalid" };
  const [status] = await space.json("crawl", "http://far.invalid/", "http://direct.invalid/", near.url(), "--delay", 0);
  expect(status).toMatchObject({ fetched: 4, reasons: { dns: 1 } });
  expect(proxy.targets.filter((url) => !url.startsWith("http://far.invalid/"))).toEqual([]);
});

test("an international name is sent as punycode, and is one host in either spelling", async () => {
  const web = await serve((path) =>
    story(path, `//BÜCHER.invalid:${web.port}/a`, `//xn--bcher-kva.invalid:${web.port}/a`),
  );
  await crawlFrom(`http://bücher.invalid:${web.port}/`, { resolve: `bücher.invalid:${web.port}:127.0.0.1` });
  expect([web.paths(), web.requests[0]?.headers.host]).toEqual([["/", "/a"], `xn--bcher-kva.invalid:${web.port}`]);
});

test("crawls an IPv6 address", async ({ skip }) => {
  const hasIpv6 = Object.values(networkInterfaces())
    .flat()
    .some((each) => each?.address === "::1");
  skip(!hasIpv6, "this machine has no IPv6 loopback");
  const server = createServer((request, response) => response.end(html(request.headers.host!, '<a href="/next"></a>')));
  const port = await listen(server, "::1");
  const { pages } = await crawlFrom(`http://[0:0::1]:${port}/`);
  expect(pages.get(`http://[::1]:${port}/next`)?.title).toBe(`[::1]:${port}`);
});

test("--block-hosts holds for links, assets, redirects, sitemaps and robots.txt's own redirects", async () => {
  const ads = await serve({});
  const at = (path: string): string => `http://cdn.ads.invalid:${ads.port}${path}`;
  const web = await serve({
    "/sitemap.xml": moved(at("/sitemap.xml")),
    "/": html("home", `<a href="${at("/link")}"></a><img src="${at("/pixel")}"><a href="/out"></a>`),
    "/out": moved(at("/landing")),
  });
  const other = await serve({ "/robots.txt": moved(at("/robots.txt")) });
  const blockHosts = new Workspace().write("hosts", "# advertising\r\n0.0.0.0 ADS.invalid\r\n");
  const { pages } = await crawlFrom([web.url(), other.url()], {
    blockHosts,
    scope: "any",
    assets: true,
    resolve: `cdn.ads.invalid:${ads.port}:127.0.0.1`,
  });
  expect(["/link", "/pixel", "/landing"].map((path) => pages.get(at(path))?.reason)).toEqual(Array(3).fill("excluded"));
  expect(ads.requests).toEqual([]);
});

test("a public page or redirect does not lead inwards", async () => {
  const inner = ["http://127.0.0.1/", "http://10.0.0.1/", "http://[fe80::1]/", "http://localhost/"];
  const hosts = new Set<string>();
  // The function stands in for the whole network, so no socket is opened.
  const fetcher = ({ url }: Request): Response => {
    const { host, pathname } = new URL(url);
    hosts.add(host);
    if (host === "other.invalid" || pathname === "/out") return Response.redirect("http://0xa000001/");
    return new Response(story("home", "/out", "//2130706433", inner.slice(2)), {
      headers: { "content-type": "text/html" },
    });
  };
  const { pages } = await crawlFrom(["http://site.invalid/", "http://other.invalid/"], {
    fetcher,
    scope: "any",
    delay: 0,
  });
  expect(inner.map((url) => pages.get(url)?.reason)).toEqual(Array(4).fill("private-address"));
  expect([...hosts].sort()).toEqual(["other.invalid", "site.invalid"]);
});
