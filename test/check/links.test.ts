import { expect, test } from "vitest";
import { madeUpWeb } from "../support/crawls.js";
import { html, times } from "../support/pages.js";
import { moved, type Reply, serve, served } from "../support/web.js";
import { collect, tempSite } from "../support/workspace.js";
import { checked, page, to, told } from "./support.js";

test("finds broken links and assets of every kind, each at its line", async () => {
  const web = await serve({
    "/": page(
      "home",
      '<a class="x"\nhref="/gone">a</a>',
      '<img srcset="/fine.png 1x,\n/lost.png 2x">',
      "<style>\np { background: url(/tile.png) }</style>",
      '<link rel="stylesheet" href="/s.css">',
      to("http://exa mple/") + to("htp://example.org/") + to("/{{ name }}"),
      to("/soft") + to("/down") + to("/private"),
      '<a href="/item/3" data-method="delete">x</a><link rel="preconnect" href="/no"><!-- <a href="/no"> -->',
      `<template>${to("/no")}</template>${to("mailto:a@example.org")}${to("javascript:go()")}${to("")}`,
    ),
    "/fine.png": served("image/png", "PNG"),
    "/s.css": served("text/css", "/* url(no.png) */\n@font-face { src: url('font.woff') }"),
    "/soft": html("Page not found", "<h1>Page not found</h1>"),
    "/down": { status: 500 },
    "/private": { status: 401 },
  });
  expect(told((await checked(web.url())).findings(), web).sort()).toEqual(
    [
      "error broken-link /:5 /gone",
      "error broken-link /:7 /lost.png",
      "error broken-link /:9 /tile.png",
      "error broken-link /:11 http://exa mple/",
      "error broken-link /:11 htp://example.org/",
      "warning broken-link /:11 /%7B%7B%20name%20%7D%7D",
      "error broken-link /:12 /soft",
      "error broken-link /:12 /down",
      "warning blocked /:12 /private",
      "error broken-link /s.css:2 /font.woff",
    ].sort(),
  );
});

test("follows redirects with their fragments, and warns of chains", async () => {
  const web = await serve({
    "/": page("home", ...["/one#here", "/one#absent", "/two", "/own#absent", "/dead", "/loop", "/astray"].map(to)),
    "/two": moved("/one", 301),
    "/one": moved("/t", 301),
    "/own": moved("/t#here"),
    "/astray": moved("/t#nowhere"),
    "/dead": moved("/gone"),
    "/loop": moved("/pool"),
    "/pool": moved("/loop"),
    "/t": page("t", '<p id="here">'),
  });
  expect(told((await checked(web.url())).findings(), web)).toEqual([
    "error broken-anchor /:5 /one#absent",
    "warning redirect /:6 /two",
    "error broken-link /:8 /dead",
    "error broken-link /:9 /loop",
    "error broken-anchor /:10 /astray",
  ]);
});

test("calls an anchor broken only if no browser would find it", async () => {
  const fine = [
    "",
    "top",
    "/route",
    "!x",
    ":~:text=a",
    "old:~:text=b",
    "tab=2",
    "é",
    "%C3%A9",
    "a%20b",
    "50%",
    "read-me",
  ];
  const web = await serve({
    "/": page(
      "home",
      [...fine.map((name) => `/t#${name}`), "/f.pdf#nowhere", "/stub#x"].map(to).join("") +
        '<a href="#menu" role="button">x</a>',
      ...["/t#Old", "/t#field", "#own", "/app#absent", "/app#getting-started", "/app#tab-2", "/shell#any"].map(to),
    ),
    "/t": page(
      "t",
      '<a name="old"></a><p id="é"><p id="a b"><p id="50%"><p id="user-content-read-me"><input name="field">',
    ),
    "/f.pdf": served("application/octet-stream", "x"),
    "/stub": html("stub", "", '<meta http-equiv="refresh" content="0; url=/t">'),
    "/app": page("app", "<h2>Getting <i>started</i></h2><script>show('#tab-2')</script>"),
    "/shell": html("shell", "<div></div><script>start()</script>"),
  });
  const findings = [...(await checked(web.url(), { render: "never" })).findings()];
  expect(told(findings, web)).toEqual([
    "error broken-anchor /:5 /t#Old",
    "error broken-anchor /:6 /t#field",
    "error broken-anchor /:7 /#own",
    "error broken-anchor /:8 /app#absent",
    "warning broken-anchor /:9 /app#getting-started",
    "warning broken-anchor /:10 /app#tab-2",
    "warning broken-anchor /:11 /shell#any",
  ]);
  expect(findings[0]!.message).toContain('there is "old"');
});

test("checks a spelling that the guards skipped at its original, and tells one page's faults once", async () => {
  const links = times(40, (n) => to(`/p${n % 8}?session=${n}#absent`));
  const home = page("home", to("/index.html"), ...links);
  const web = await serve((path) =>
    /^\/(index.html)?$/.test(path) ? home : path.startsWith("/p") ? page(path.slice(0, 3)) : undefined,
  );
  const site = await tempSite();
  const report = await site.check(web.url(), { concurrency: 1 });
  expect((await site.status()).reasons.duplicate).toBeGreaterThan(0);
  expect(report.summary).toMatchObject({ errors: 40, unchecked: [] });
  report.close();
});

test("warns of sitemap entries that are broken or unlinked, of mixed content and of passwords in the clear", async () => {
  const entries = ["/", "/linked", "/orphan", "/gone"].map((path) => `<url><loc>https://a.example${path}</loc></url>`);
  const routes: Record<string, string | ReturnType<typeof served>> = {
    "/": page(
      "home",
      to("/old"),
      '<img src="http://a.example/i.png">',
      '<form action="http://a.example/in"><input type=password></form>',
    ),
    "/old": moved("/linked"),
    "/linked": page("linked"),
    "/orphan": page("orphan", '<link rel="canonical" href="/orphan">', to("/lost")),
    "/i.png": served("image/png", "PNG"),
    "/sitemap.xml": served("application/xml", `<urlset>${entries.join("")}</urlset>`),
  };
  const report = await checked("https://a.example/", madeUpWeb(({ pathname }) => routes[pathname]).options);
  expect(told(report.findings(), { origin: "https://a.example" })).toEqual([
    "warning mixed-content /:5 http://a.example/i.png",
    "warning insecure-form /:6",
    "error broken-link /orphan:5 /lost",
    "warning orphan /sitemap.xml /orphan",
    "warning broken-link /sitemap.xml /gone",
  ]);
});

test("counts what went unchecked, by its reason", async () => {
  const web = await serve({
    "/robots.txt": served("text/plain", "User-agent: *\nDisallow: /closed"),
    "/": page("home", ...["/closed/1", "/closed/2", "/a", "/skip/me", "http://127.0.0.1:1/"].map(to)),
    "/a": page("a", to("/deep")),
  });
  const { summary } = await checked(web.url(), { depth: 1, ignore: "/skip/*", external: false });
  expect(summary).toMatchObject({ errors: 0, passed: true });
  expect(summary.unchecked).toEqual([
    { reason: "robots", outside: false, urls: 2 },
    { reason: "depth", outside: false, urls: 1 },
    { reason: "ignored", outside: false, urls: 1 },
    { reason: "scope", outside: true, urls: 1 },
  ]);
  expect(web.count("/skip/me")).toBe(0);
});

test("a second check reports the site as it is now, and the stored crawl says the same without a request", async () => {
  const routes: Record<string, Reply> = {
    "/": page("home", to("/a"), to("/b"), to("/c"), to("/d")),
    "/b": page("b", to("/behind-b")),
    "/c": page("c", to("/behind-c")),
    "/d": page("d"),
  };
  const web = await serve(routes);
  const site = await tempSite();
  const now = async (): Promise<string[]> => {
    const report = await site.check(web.url(), { retries: 0 });
    const findings = told(report.findings(), web);
    report.close();
    const asked = web.requests.length;
    expect(told(await collect(site.findings()), web)).toEqual(findings);
    expect(web.requests.length).toBe(asked);
    return findings;
  };
  expect(await now()).toEqual([
    "error broken-link /:4 /a",
    "error broken-link /b:4 /behind-b",
    "error broken-link /c:4 /behind-c",
  ]);
  Object.assign(routes, {
    "/": page("home", to("/a"), to("/b"), to("/d")),
    "/a": page("a"),
    "/b": undefined,
    "/d": { status: 500 },
  });
  for (const _ of times(2)) expect(await now()).toEqual(["error broken-link /:5 /b", "error broken-link /:6 /d"]);
  Object.assign(routes, { "/b": page("b"), "/d": page("d") });
  expect(await now()).toEqual([]);
});

test("--map has a staging site checked through its links to production, which is not contacted", async () => {
  const production = await serve({});
  const staging = await serve({
    "/": page("home", to(production.url("/a#absent"))),
    "/a": page("a", to(production.url("/gone")), `<img src="${production.url("/i.png")}">`),
    "/i.png": served("image/png", "PNG"),
  });
  const report = await checked(staging.url(), { map: `${production.origin}=${staging.origin}` });
  expect(told(report.findings(), staging)).toEqual([
    "error broken-anchor /:4 /a#absent",
    "error broken-link /a:4 /gone",
  ]);
  expect(production.requests).toEqual([]);
});

test("--map has the sitemaps that robots.txt names at production read on the staging site", async () => {
  const production = await serve({});
  const list = (root: string, entry: string, ...paths: string[]) =>
    served(
      "application/xml",
      `<${root}>${paths.map((path) => `<${entry}><loc>${production.url(path)}</loc></${entry}>`).join("")}</${root}>`,
    );
  const staging = await serve({
    "/": page("home"),
    "/robots.txt": served("text/plain", `Sitemap: ${production.url("/index.xml")}`),
    "/index.xml": list("sitemapindex", "sitemap", "/part.xml"),
    "/part.xml": list("urlset", "url", "/new", "/gone"),
    "/new": page("new", to("/dead")),
  });
  for (const external of [true, false]) {
    const report = await checked(staging.url(), { map: `${production.origin}=${staging.origin}`, external });
    expect(told(report.findings(), staging).sort()).toEqual([
      "error broken-link /new:4 /dead",
      "warning broken-link /part.xml /gone",
      "warning orphan /part.xml /new",
    ]);
  }
  expect(production.requests).toEqual([]);
});

test("what an earlier check left in the crawl is neither reported on nor taken for the site's own", async () => {
  const first = await serve({ "/docs/": page("docs", to("/docs/gone")), "/blog/": page("blog", to("/docs/")) });
  const second = await serve({ "/": page("second", to(first.url("/docs/")), to(first.url("/docs/gone"))) });
  const site = await tempSite();
  const warnings: string[] = [];
  const findingsAt = async (url: string) => {
    const report = await site.check(url, { onWarning: (message) => warnings.push(message) });
    const findings = told(report.findings(), first, second);
    report.close();
    return findings;
  };
  expect(await findingsAt(first.url("/docs/"))).toEqual(["error broken-link /docs/:4 /docs/gone"]);
  expect(await findingsAt(first.url("/blog/"))).toEqual([]);
  expect(warnings).toEqual([]);
  expect(await findingsAt(second.url())).toEqual(["error broken-link /:5 /docs/gone"]);
  expect(warnings).toEqual([expect.stringContaining("--dir of its own")]);
});

test("gives lines in a srcdoc and where they end in CR, and lets Cloudflare's hidden mail addresses be", async () => {
  const web = await serve({
    "/": page(
      "home",
      to("/cdn-cgi/l/email-protection#c0a1"),
      '<iframe srcdoc="<p>',
      '<img src=/a.png>"></iframe>',
      to("/mac"),
    ),
    "/mac": page("mac", to("/b")).replaceAll("\n", "\r"),
  });
  expect(told((await checked(web.url())).findings(), web)).toEqual([
    "error broken-link /:6 /a.png",
    "error broken-link /mac:4 /b",
  ]);
});
