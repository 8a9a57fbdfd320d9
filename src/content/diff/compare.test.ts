import { expect, test } from "vitest";
import { html, words } from "../../../test/support/pages.js";
import { compareVersions, type Version } from "./compare.js";

const AT = Date.parse("2025-03-31T18:07:20Z");

function version(body: string, startedAt = AT, type = "text/html"): Version {
  return {
    url: "http://a.test/page",
    headers: new Map([["content-type", [type]]]),
    startedAt,
    body: Buffer.from(body),
  };
}

function compare(before: string, after: string, outside = false) {
  const main = (part: string): string => `<main><h1>Kettles</h1><p>${words(1)}.</p>${part}<p>${words(2)}.</p></main>`;
  const page = (part: string): Version => version(html("Shop", outside ? main("") + part : main(part)));
  return compareVersions(page(before), page(after));
}

test.each([
  ["<p>It is open.</p>", "<p>It is closed.</p>"],
  ["<p>40 euros</p>", "<p>45 euros</p>"],
  ['<span class="price">40</span>', '<span class="price">45</span>'],
  ["<table><tr><td>Stock<td>3</table>", "<table><tr><td>Stock<td>4</table>"],
  ["<button>Buy now</button>", "<b>Sold out</b>"],
  ["<h2>Old</h2>", "<h2>New</h2>"],
  ["<pre>x = 1</pre>", "<pre>x = 2</pre>"],
  ['<a href="/a">more</a>', '<a href="/b">more</a>'],
  ['<p>See <a href="http://b.test/x_(1)">this</a>.</p>', '<p>See <a href="http://b.test/x_(2)">this</a>.</p>'],
  ['<ul><li><a href="http://b.test/1">x</a></ul>', '<ul><li><a href="http://b.test/2">x</a></ul>'],
  ['<a href="/item?id=3f9a1c0b77d2">more</a>', '<a href="/item?id=90be11f3a6c8">more</a>'],
  ['<p class="download">Version 1.2</p>', '<p class="download">Version 1.3</p>'],
])("%s against %s is a change", (before, after) => {
  expect(compare(before, after)).toBeDefined();
});

test.each([
  ["<p>Same <b>words</b></p>", "<p class=x>Same\n words</p>"],
  ["<script>t = 1</script><!-- 1 -->", "<script>t = 2</script><!-- 2 -->"],
  ['<input type="hidden" value="1">', '<input type="hidden" value="2">'],
  ["<p>Generated 2025-03-31T18:07:20.114Z</p>", "<p>Generated 2025-03-31T18:07:20.952Z</p>"],
  ['<a href="/a?sid=1a">more</a>', '<a href="/a?sid=2b">more</a>'],
  ['<a href="/a#one">more</a>', '<a href="/a#two">more</a>'],
  ...["ad", "ads", "ad-slot", "advert", "advertisement", "sponsored", "adsbygoogle"].map((name) =>
    ["boots", "hats"].map(
      (ware) => `<div class="${name}">Buy our fine ${ware} today <a href="/go/${ware}">here</a></div>`,
    ),
  ),
  ["boots", "hats"].map((ware) => `<div id="ad">Buy ${ware} <a href="http://ads.test/${ware}">here</a></div>`),
  ["boots", "hats"].map((ware) => `<p>Read on. <span class="ad">Buy our fine ${ware}</span></p>`),
  ["/a", "/b"].map((path) => `<a href="/a">more</a><aside><a href="${path}">Popular</a></aside>`),
])("%s against %s is none", (before, after) => {
  expect([compare(before!, after!), compare(before!, after!, true)]).toEqual([undefined, undefined]);
});

test("a link in the navigation counts, and the footer's text does not", () => {
  const difference = compare('<nav><a href="/a">A</a></nav>', '<nav><a href="/b">B</a></nav>', true);
  expect(difference).toEqual({ linksAdded: ["http://a.test/b"], linksRemoved: ["http://a.test/a"] });
  expect(compare("<footer>Visitor 7</footer>", "<footer>Visitor 8</footer>", true)).toBeUndefined();
});

test("a time of day that stays is no change, though one fetch fell on it", () => {
  const page = (token: number, at: number): Version => version(html("T", `<p>Leaves at 9:07</p><!--${token}-->`), at);
  expect(compareVersions(page(1, AT), page(2, AT + 600_000))).toBeUndefined();
});

test("text is compared by words, and other files by bytes", () => {
  const of = (type: string) => compareVersions(version("a b", AT, type), version("a c", AT, type))?.diff;
  expect([of("text/plain"), of("image/png")]).toEqual(["a [-b-]{+c+}", expect.stringContaining("a file of")]);
});
