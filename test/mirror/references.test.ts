import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { SourceText } from "../../src/content/html/rewrite.js";
import { moved, type Reply, served } from "../support/web.js";
import { mirrored } from "./support.js";

const image = served("image/png", "image");

test("rewrites the references of a page, and nothing else in it", async () => {
  // Each line as it is served, and in the mirror if that differs. ORIGIN stands for the site's.
  const lines = [
    ["<!DOCTYPE html>\r\n<LINK REL=stylesheet HREF=/s?v=1>", "<!DOCTYPE html>\r\n<LINK REL=stylesheet HREF=s-v=1.css>"],
    ['<script src="/j" integrity="sha256-x" crossorigin defer></script>', '<script src="j.js"   defer></script>'],
    ['<script src="https://cdn.example/x.js" integrity="sha256-x" crossorigin></script>'],
    ['<script>go("/a", \'<a href="/a">\')</script><!-- <a href="/a"> --><textarea><a href="/a"></textarea>'],
    ["<a href = ' /a#é&amp;x ' title=/a>é</a>", "<a href = ' a.html#é&amp;x ' title=/a>é</a>"],
    ['<a href="&#47;a?utm_source=x">', '<a href="a.html">'],
    ['<a href="./d/same.html"><a href="#top"><a href=""><a href><a href="mailto:a@example.org"><img src="data:,x">'],
    ['<a href="/old"><a href="/old#own">', '<a href="a.html#part"><a href="a.html#own">'],
    [
      '<a href="gone?a=1&b=2#x"><a href=//other.example/é>',
      '<a href="ORIGIN/gone?a=1&amp;b=2#x"><a href=http://other.example/%C3%A9>',
    ],
    ['<img srcset="/i 1x,/i?a=1&amp;b,c 2x" data-src="/i">', '<img srcset="i.png 1x,i.png 2x" data-src="i.png">'],
    [
      '<p style="content:&quot;&lt;&quot;;background:url(&quot;/i&quot;)">',
      '<p style="content:&quot;&lt;&quot;;background:url(&quot;i.png&quot;)">',
    ],
    ["<style>p>a{background:url(/no\\(1\\))}</style>", "<style>p>a{background:url(ORIGIN/no\\(1\\))}</style>"],
    [`<meta http-equiv=Refresh content="99; URL='/a'">`, `<meta http-equiv=Refresh content="99; URL='a.html'">`],
    ['<meta name=x content="0; url=/a">'],
    ['<meta http-equiv="Content-Security-Policy" content="img-src https:">', '<meta  content="img-src https:">'],
    [
      '<svg><use xlink:href="/v#icon"/><use href="#own"/><style>a{fill:url(/v#g)}</style></svg>',
      '<svg><use xlink:href="v.svg#icon"/><use href="#own"/><style>a{fill:url(v.svg#g)}</style></svg>',
    ],
    [
      '<iframe srcdoc="<img src=&quot;/i&quot;><a href=/no?a&amp;amp;b>"></iframe>',
      '<iframe srcdoc="<img src=&quot;i.png&quot;><a href=ORIGIN/no?a&amp;amp;b>"></iframe>',
    ],
    [
      '<template><img src="/i"></template><form action="/find">',
      '<template><img src="i.png"></template><form action="ORIGIN/find">',
    ],
  ];
  const { web, textOf } = await mirrored({
    "/": `<meta charset=utf-8>${lines.map(([line]) => line).join("\n")}`,
    "/s?v=1": served("text/css", "p{}"),
    "/j": served("text/javascript", "go"),
    "/a": "<p>A",
    "/d/same.html": "<p>Same",
    "/old": moved("/older#part"),
    "/older": moved("/a"),
    "/i": image,
    "/i?a=1&b,c": moved("/i"),
    "/v": served("image/svg+xml", '<svg><image href="/i"/><style><![CDATA[a{fill:url(/i)}]]></style></svg>'),
  });
  const expected = lines.map(([line, after = line]) => after!.replaceAll("ORIGIN", web.origin));
  const [, policy, rest] =
    /^<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="(.*?)"\/>(.*)/s.exec(textOf("/"))!;
  expect(policy!.match(/http[^ ;]+/g)).toEqual(["https://cdn.example/x.js", web.url("/no%281%29")]);
  expect(rest).toBe(`<meta charset=utf-8>${expected.join("\n")}`);
  expect(textOf("/v")).toBe('<svg><image href="i.png"/><style><![CDATA[a{fill:url(i.png)}]]></style></svg>');
});

test("takes a base into account, and then removes it", async () => {
  const { textOf } = await mirrored({
    "/": '<a href="x"><base href="/deep/" target=_top><a href="#part"><svg><use href="#icon"/></svg><a href=".">',
    "/deep/": "<p>Deep",
    "/deep/x": '<a href="/">',
  });
  expect(textOf("/")).toBe(
    '<a href="deep/x.html"><base  target=_top><a href="deep/index.html#part"><svg><use href="#icon"/></svg><a href="deep/index.html">',
  );
  expect(textOf("/deep/x")).toBe('<a href="../index.html">');
});

test("rewrites a style sheet from where it is saved", async () => {
  const css = (other: string, picture: string, escaped: string) =>
    `@import "${other}" print; /* url(/i) */ a{b:url( ${picture}#x );c:image-set('${picture}' 1x);d:url(${escaped});e:"/i"}`;
  const { textOf } = await mirrored({
    "/": '<link rel=stylesheet href="/css/main">',
    "/css/main": served("text/css", gzipSync(css("/other", "/i", "/\\69 #y")), { "content-encoding": "gzip" }),
    "/other": served("text/css", "p{}"),
    "/i": image,
  });
  expect(textOf("/css/main")).toBe(css("../other.css", "../i.png", "../i.png#y"));
});

test("keeps each file in its own charset, and labels it where only the header did", async () => {
  const bytes = (text: string) => Buffer.from(text, "latin1");
  const utf16 = (text: string) => Buffer.from(text, "utf16le");
  const html = "text/html; charset=";
  const cases: Record<string, [type: string, (link: string, label: boolean) => Buffer]> = {
    "/broken": [`${html}utf-8`, (link) => bytes(`<meta charset=utf-8>\xc3\xa9\xff\xe2\x82<a href="${link}">\xf0\x9f`)],
    "/bom": [`${html}koi8-r`, (link) => bytes(`\xef\xbb\xbf\xf0\x9f\x98\x80<a href=${link}>`)],
    "/le": ["text/html", (link) => utf16(`\ufeff😀<a href="${link}">é`)],
    "/be": [`${html}utf-16be`, (link, label) => utf16(`${label ? "\ufeff" : ""}<p>м<a href="${link}">`).swap16()],
    "/jis": ["text/html", (link) => bytes(`<meta charset=iso-2022-jp>\x1b$B<a"!\x1b(B<a href="${link}">`)],
    "/wrong": [
      `${html}koi8-r`,
      (link, label) =>
        bytes(
          `<!doctype html><html lang=ru><head>${label ? '<meta charset="koi8-r">' : ""}<meta charset=utf-8>\xcd<a href="${link}">`,
        ),
    ],
    "/ascii": [`${html}utf-8`, (link) => bytes(`<p>plain<a href="${link}">`)],
    "/sjis": [
      "text/css; charset=shift_jis",
      (link, label) => bytes(`${label ? '@charset "shift_jis";' : ""}a{b:"\x95\x5c";c:url(${link})}`),
    ],
  };
  const routes: Record<string, Reply> = {
    "/": [...Object.keys(cases), "/query"].map((path) => `<a href="${path}">`).join(""),
    "/query": served(`${html}windows-1251`, bytes('<meta charset=cp1251><a href="/\xe6?\xe6#\xe6">')),
    "/%D0%B6?%E6": "<p>Found",
    "/target": "<p>Target",
  };
  for (const [path, [type, body]] of Object.entries(cases)) routes[path] = served(type, body("/target", false));
  const { bytesOf, nameOf } = await mirrored(routes, { guards: false });
  for (const [path, [, body]] of Object.entries(cases)) {
    expect(bytesOf(path).toString("latin1"), path).toBe(body("target.html", true).toString("latin1"));
  }
  const name = encodeURI(nameOf("/%D0%B6?%E6").split("/")[1]!);
  expect(bytesOf("/query")).toEqual(bytes(`<meta charset=cp1251><a href="${name}#\xe6">`));
});

test("an edit changes no other byte, whatever the bytes around it", () => {
  const charsets = fc.constantFrom("utf-8", "shift_jis", "euc-jp", "euc-kr", "big5", "gb18030", "windows-1252");
  const noise = fc.uint8Array({ min: 0x41, maxLength: 40 });
  fc.assert(
    fc.property(charsets, fc.array(noise, { maxLength: 5 }), (charset, stretches) => {
      const around = (word: string) => Buffer.concat(stretches.flatMap((bytes) => [bytes, Buffer.from(`"${word}"`)]));
      const source = new SourceText(around("/"), charset);
      const edits = [...source.text.matchAll(/\//g)].map(({ index }) => ({
        start: index,
        end: index + 1,
        text: "new",
      }));
      expect(source.edited(edits)).toEqual(around("new"));
    }),
    { seed: 9, numRuns: 2000 },
  );
});
