import { expect, test } from "vitest";
import { anchors, html, story } from "../support/pages.js";
import { serve, served } from "../support/web.js";
import { crawlFrom, crawlRoutes } from "./support.js";

test("follows every kind of link that a person can, and loads nothing else", async () => {
  const head = `<base href="/in/"><base href="/ignored/"><link rel=canonical href=canonical><link rel=alternate hreflang=de href=de>
    <meta http-equiv=Refresh content="5; URL='refresh'"><link rel=preconnect href=hint><link rel=stylesheet href=style>`;
  const body = `<a href=frames></a><svg><a xlink:href=drawn></a></svg><noscript><a href=noscript></a></noscript>
    <a rel=nofollow href=unendorsed></a><img src=picture><form action=form></form><a href=tel:1></a>`;
  const { web } = await crawlRoutes({
    "/": {
      body: html("home", body, head),
      headers: { link: '<by,header>; rel="next", </hint>; rel=dns-prefetch', refresh: "9;url=/timed" },
    },
    "/in/frames": '<frameset><frame src="left"><frame src="../right"></frameset>',
  });
  const inside = ["canonical", "de", "refresh", "frames", "drawn", "noscript", "unendorsed", "left"].map(
    (name) => `/in/${name}`,
  );
  expect(web.paths().sort()).toEqual(["/", "/by,header", "/timed", "/right", ...inside].sort());
});

test("a URL is sent as written, and only once", async () => {
  const written = ["/%7eann", "/s?z=1&a=%2f&a", "/a//b", "/100%", "/p;v=1?x[]=|"];
  const { web } = await crawlRoutes({ "/": story("home", written, "/~ann#top", "/x/../a b", "/a%20b") });
  expect(web.paths().sort()).toEqual(["/", ...written, "/a%20b"].sort());
});

test("--assets takes what pages and style sheets embed, from any host", async () => {
  const cdn = await serve({
    "/css/site": served("text/css", "@import url(print); p { background: image-set('../hi.png' 2x) }"),
    "/css/print": served("text/css", "@font-face { src: url(f.woff2?#old) }"),
  });
  const body = `<picture><source srcset="/w.avif 1x,/w2.avif 2x"></picture><script src=/app></script><object data=/o.svg></object>
    <audio src=/a.mp3><track src=/t.vtt></audio><style>b{cursor:url(/c.cur)}</style><a href="${cdn.url("/page")}"></a>`;
  const routes = {
    "/": html("home", body, `<link rel=stylesheet href="${cdn.url("/css/site")}"><link rel=icon href=/i.ico>`),
  };
  const { web } = await crawlRoutes(routes, { assets: true, render: "never" });
  expect(web.paths().sort()).toEqual([
    "/",
    "/a.mp3",
    "/app",
    "/c.cur",
    "/i.ico",
    "/o.svg",
    "/t.vtt",
    "/w.avif",
    "/w2.avif",
  ]);
  expect(cdn.paths().sort()).toEqual(["/css/f.woff2?", "/css/print", "/css/site", "/hi.png"]);
});

test("nofollow in a tag or a header holds, and an error page's links are left", async () => {
  const { web, page } = await crawlRoutes({
    "/": story("home", "/tag", "/header", "/missing"),
    "/tag": html("tag", anchors("/a"), '<meta name="ROBOTS" content="none">'),
    "/header": { body: story("header", "/b"), headers: { "x-robots-tag": "dragline: nofollow" } },
    "/missing": { status: 404, body: story("missing", "/c") },
  });
  expect([page("/a")?.reason, page("/b")?.reason, web.paths().length]).toEqual(["nofollow", "nofollow", 4]);
});

test("follows links in text, Markdown and PDF, and keeps a PDF that cannot be read", async () => {
  const pdf = (url: string): string => `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Annots[<</Subtype/Link/Rect[0 0 9 9]/A<</S/URI/URI(${url})>>>>]>> endobj
trailer <</Root 1 0 R>>`;
  const web = await serve(
    (path) =>
      ({
        "/": story("home", "/notes.txt", "/read.md", "/paper", "/broken.pdf"),
        "/notes.txt": served("text/plain", `See ${web.url("/café")}.`),
        "/read.md": served("text/markdown", "# Guide\n[next](from-markdown)"),
        "/paper": served("application/octet-stream", pdf(web.url("/from-pdf"))),
        "/broken.pdf": served("application/pdf", "%PDF-1.4 and no more"),
      })[path],
  );
  const { pages } = await crawlFrom(web.url());
  expect(web.paths()).toEqual(expect.arrayContaining(["/caf%C3%A9", "/from-markdown", "/from-pdf"]));
  expect(pages.get(web.url("/broken.pdf"))).toMatchObject({
    state: "fetched",
    note: expect.stringContaining("could not be read"),
  });
});
