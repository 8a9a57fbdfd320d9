import { describe, expect, test } from "vitest";
import { LIMITS } from "../../model/limits.js";
import { LinkFlag } from "../../model/links.js";
import { type ScannedPage, type ScanOptions, scanHtml } from "./scan.js";

function scan(markup: string, options: Partial<ScanOptions> = {}): ScannedPage {
  return scanHtml(Buffer.from(markup), { agent: "dragline", ...options });
}

function inSrcdoc(markup: string): string {
  return `<iframe srcdoc="${markup.replaceAll("&", "&amp;").replaceAll('"', "&quot;")}"></iframe>`;
}

describe("references", () => {
  test.each<[string, string[]]>([
    ["<a href=docs/sub/>", ["docs/sub/"]],
    ["<A HREF = ' /spaced\n '>", ["/spaced"]],
    ['<a title=">"href="x"><a/href=y>', ["x", "y"]],
    ["<a href=first href=second>", ["first"]],
    ["<a =href=no hrefs=no hre=no data-href=no>", []],
    ['<a href="?a=1&amp;b=2&copy=3&eacute;&#x41">', ["?a=1&b=2&copy=3éA"]],
    ['<a href="é#part"><a href="b&#35;c"><a href="d #e">', ["é", "b", "d%20"]],
    ['<a href="a\0b\r\nc">', ["a\ufffdb\nc"]],
    ['<a href="#top"><a href=" #top"><a href=""><a href><a>', []],
    ['<img src="DATA:,x"><img src=" data:,x"><img src="&#100;ata:,x"><img src=data.png>', ["data.png"]],
    ['<a href="mailto:a@example.org">', ["mailto:a@example.org"]],
    ["<a href=x></a href=no><a href=cut", ["x"]],
    ['<a href="never closed><a href=no>', []],
    ["<img data-src=1 srcset='2 1x, data:,AA 2x, w=8,q=7/3 3x' src=4>", ["1", "2", "w=8,q=7/3", "4"]],
    ["<form action=no><button formaction=no><a ping=no><input src=no><div src=no href=no>", []],
  ])("%j", (markup, hrefs) => expect(scan(markup).hrefs).toEqual(hrefs));

  test("invalid UTF-8 is replaced, and swallows no markup", () => {
    const bytes = Buffer.from('\xe2<a href="\xff\xe2"><a href=b>', "latin1");
    expect(scanHtml(bytes, { agent: "dragline" }).hrefs).toEqual(["\ufffd\ufffd", "b"]);
  });

  test("end at the limit, while the rest of the page is still read", () => {
    const full = "<a href=x>".repeat(LIMITS.linksPerPage);
    expect(scan(full).cut).toBeUndefined();
    const page = scan(`${full}<a href=y><meta name=robots content=none>`);
    expect(page.hrefs).toHaveLength(LIMITS.linksPerPage);
    expect(page).toMatchObject({ cut: "more than 200000 links", robots: ["none"] });
  });
});

describe("only what a browser would see is a link", () => {
  const yes = "<a href=yes>";
  const no = "<a href=no>";
  test.each([
    `<!-- ${no} -- > ${no} -->${yes}`,
    `<!-->${yes}-->`,
    `<!--->${yes}-->`,
    `<!--!>${no}--!>${yes}`,
    `<?php ${no}${yes}`,
    `<!DOCTYPE "${no}${yes}`,
    `<![CDATA[ > ${yes} ]]>`,
    `<script>"${no}</scripts>${no}"</SCRIPT\n>${yes}`,
    `<script><!-- </script>${yes}`,
    `<script><!--<script></script>${no}--></script>${yes}`,
    `<script><!--><script></script>${yes}`,
    `<script/>${no}</script>${yes}`,
    ...["title", "textarea", "style", "xmp", "iframe", "noembed", "noframes"].map(
      (tag) => `<${tag}>${no}</${tag}>${yes}`,
    ),
    `${yes}<plaintext></plaintext>${no}`,
    `<noscript>${yes}</noscript>`,
    `<template><template></template><table><td>${no}</template>${yes}`,
    `<div><template></div>${no}<style>a{b:url(no)}</style></template>${yes}`,
    `<div><template shadowrootmode=open>${yes}</template></div>`,
    `<template><template shadowrootmode=open>${no}</template></template>${yes}`,
    `<svg><![CDATA[ > ${no} ]]>${yes}`,
    `<svg><title/><script/><textarea>${yes}`,
    `<svg><a xlink:href=no href=yes>`,
    `<svg><foreignObject><textarea>${no}</textarea>${yes}`,
    `<svg><g><p><textarea>${no}</textarea>${yes}`,
    `<svg><font color=red><textarea>${no}</textarea>${yes}`,
    `<div><svg><g></div><textarea>${no}</textarea>${yes}`,
    `<svg></div><textarea>${yes}`,
    `<svg><td><foreignObject><b></td><![CDATA[ > ${yes}`,
    `<svg/><textarea>${no}</textarea>${yes}`,
    `<math>${no}<mi>${yes}`,
    `<math><annotation-xml>${no}</a></annotation-xml><annotation-xml encoding=text/html>${yes}`,
    `${"<font>".repeat(600)}<template>${no}</template>${yes}`,
    inSrcdoc(inSrcdoc(inSrcdoc(yes + inSrcdoc(no)))),
    inSrcdoc(`<base href=/elsewhere/>${no}`) + yes,
  ])("%.100s", (markup) => expect(scan(markup).hrefs).toEqual(["yes"]));

  test("in XHTML, tags close themselves and CDATA is text", () => {
    const page = scan(`<title/><script src="s"/><template/><![CDATA[ > ${no} ]]>${yes}`, { xml: true });
    expect(page.hrefs).toEqual(["s", "yes"]);
  });
});

describe("flags", () => {
  const cases: [number, string[]][] = [
    [
      LinkFlag.Link,
      [
        "<a href=x>",
        "<area href=x>",
        "<frame src=x>",
        "<iframe src=x>",
        "<svg><a xlink:href=x>",
        "<meta content='0; URL=x' http-equiv=Refresh>",
        "<link rel=NEXT href=x>",
        "<link rel=alternate hreflang=de href=x>",
        "<a href=x rel='noopener canonical' data-method=GET>",
      ],
    ],
    [LinkFlag.Link | LinkFlag.Canonical, ["<link rel=canonical href=x>"]],
    [
      LinkFlag.Link | LinkFlag.Unendorsed,
      ["<a rel=nofollow href=x>", "<a href=x rel='me UGC'>", "<a href=x rel=me,sponsored>"],
    ],
    [
      LinkFlag.Link | LinkFlag.Action,
      [
        "<a href=x data-method=delete>",
        "<a href=x data-turbo-method=post>",
        "<a href=x data-confirm>",
        "<a href=x onclick='return confirm()'>",
      ],
    ],
    [
      LinkFlag.Feed,
      ["<link rel=alternate type=application/rss+xml href=x>", "<link rel=alternate type=application/atom+xml href=x>"],
    ],
    [LinkFlag.Sitemap, ["<link rel=sitemap href=x>"]],
    [
      LinkFlag.Embed,
      [
        ...["img", "image", "video", "audio", "source", "track", "script", "embed"].map((tag) => `<${tag} src=x>`),
        ...["alternate stylesheet", "shortcut icon", "manifest", "modulepreload"].map(
          (rel) => `<link rel="${rel}" href=x>`,
        ),
        ...["image", "use", "script"].map((tag) => `<svg><${tag} href=x />`),
        "<link rel=preload imagesrcset='x 2x'>",
        "<source data-srcset='x 100w'>",
        "<video poster=x>",
        "<object data=x>",
        "<input type=IMAGE src=x>",
        "<body background=x>",
        "<my-card style='background:url(&quot;x#y&quot;)'>",
        "<style>@import 'x';</style>",
        "<style>@im\\port 'x';</style>",
        "<style>a{b:\\75 rl(x)}</style>",
        "<style>a{b:image-set('x' 2x)}</style>",
        "<svg><style><![CDATA[ a{fill:url(x)} b{fill:url(#local)} ]]></style>",
      ],
    ],
  ];
  test.each(cases.flatMap(([flags, pages]) => pages.map((markup) => [markup, flags] as const)))("%s", (markup, flags) =>
    expect(scan(markup)).toMatchObject({ hrefs: ["x"], flags: [flags] }),
  );

  test.each(["dns-prefetch", "preconnect", "pingback", "nofollow", "", "alternate type=application/json+oembed"])(
    "<link rel=%s> is not followed",
    (rel) => expect(scan(`<link href=x rel=${rel}>`).hrefs).toEqual([]),
  );
});

describe("the page", () => {
  test.each<[string, Partial<ScannedPage>]>([
    ["", { hrefs: [], robots: [], passwordField: false, title: undefined, base: undefined, anchors: undefined }],
    ["<base target=_top><base href='/a&amp;b/'><base href=no>", { base: "/a&b/", hrefs: [] }],
    ["<title>\n A &amp;\t<b>B </title><title>no</title>", { title: "A & <b>B" }],
    ["<svg><title>no</title></svg><template><title>no</title></template><title>yes", { title: "yes" }],
    ["<p><template shadowrootmode=open><title>no</title><base href=no>", { title: undefined, base: undefined }],
    [`<title>x${"😀".repeat(600)}`, { title: `x${"😀".repeat(499)}` }],
    [
      "<meta name=ROBOTS content=noindex><meta name=otherbot content=none><meta content=nofollow name=Dragline>",
      { robots: ["noindex", "nofollow"] },
    ],
    [inSrcdoc("<title>no</title><meta name=robots content=none>"), { title: undefined, robots: [] }],
    ["<input type=Password><input type=text>", { passwordField: true }],
    ["<template><input type=password>", { passwordField: false }],
  ])("%.100s", (markup, page) => expect(scan(markup)).toMatchObject(page));
});

describe("anchors", () => {
  test.each<[string, string[]]>([
    ["<a href=x>\n One &amp; <b>t</b>wo </a> no", ["One & two"]],
    ["<a href=x>A<img src=i alt='b c'>d</a>", ["A b c d", ""]],
    ["<a href=x><h2>One</h2><p>two<script>no</script></a>no", ["One two"]],
    ["<a href=x>one<a href=#top>no<a href=y>two", ["one", "two"]],
    ["<ul><li><a href=x>one<li>no</ul>no", ["one"]],
    ["<area href=x alt=' North '>no<svg><a href='y'/>no", ["North", ""]],
    [inSrcdoc("<a href=x>inner"), ["inner"]],
    [`<a href=x>${" ".repeat(9000)}${"word ".repeat(9000)}`, ["word ".repeat(40).trim()]],
  ])("%.100s", (markup, anchors) => expect(scan(markup, { anchors: true }).anchors).toEqual(anchors));

  test("offsets are those of the tags, in bytes", () => {
    expect(scan("é<a href=x>é</a><img src=y>", { anchors: true }).anchorOffsets).toEqual([2, 18]);
  });
});
