import { expect, test } from "vitest";
import { html, words } from "../../../test/support/pages.js";
import { type CompareOptions, compareVersions, type Version } from "./compare.js";

const AT = Date.parse("2025-03-31T18:07:20Z");

function version(body: string, startedAt = AT, type = "text/html"): Version {
  return {
    url: "http://a.test/page",
    headers: new Map([["content-type", [type]]]),
    startedAt,
    body: Buffer.from(body),
  };
}

function pageWith(part: string, outside = false): Version {
  const main = (part: string): string => `<main><h1>Kettles</h1><p>${words(1)}.</p>${part}<p>${words(2)}.</p></main>`;
  return version(html("Shop", outside ? main("") + part : main(part)));
}

const compare = (before: string, after: string, options: CompareOptions = {}) =>
  compareVersions(pageWith(before), pageWith(after), options);
const compareOutside = (before: string, after: string) =>
  compareVersions(pageWith(before, true), pageWith(after, true), {});

async function afterTwoLooks(before: string, first: string, second: string) {
  return compare(before, second, { firstLook: (await compare(before, first)).look });
}

test.each([
  ["<p>It is open.</p>", "<p>It is closed.</p>"],
  ["<p>Pay to GB29NWBK60161331926819.</p>", "<p>Pay to DE89370400440532013000.</p>"],
  ['<a href="/get?sum=3f9a1c0b77d2">file</a>', '<a href="/get?sum=90be11f3a6c8">file</a>'],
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
])("%s against %s is a change", async (before, after) => {
  expect((await compare(before, after)).difference).toBeDefined();
  expect((await afterTwoLooks(before, after, after)).difference).toBeDefined();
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
])("%s against %s is none", async (before, after) => {
  for (const found of [await compare(before!, after!), await compareOutside(before!, after!)])
    expect([found.difference, found.rest]).toEqual([undefined, undefined]);
});

test("a link in the navigation is kept apart, and the footer's text does not count", async () => {
  const { difference, rest } = await compareOutside('<nav><a href="/a">A</a></nav>', '<nav><a href="/b">B</a></nav>');
  expect([difference, rest]).toEqual([
    undefined,
    { linksAdded: ["http://a.test/b"], linksRemoved: ["http://a.test/a"] },
  ]);
  expect(await compareOutside("<footer>Visitor 7</footer>", "<footer>Visitor 8</footer>")).toEqual({ restless: [] });
});

test("a time of day that stays is no change, though one fetch fell on it", async () => {
  const page = (token: number, at: number): Version => version(html("T", `<p>Leaves at 9:07</p><!--${token}-->`), at);
  expect((await compareVersions(page(1, AT), page(2, AT + 600_000), {})).difference).toBeUndefined();
});

test("text is compared by words, and other files by bytes", async () => {
  const of = async (type: string) =>
    (await compareVersions(version("a b", AT, type), version("a c", AT, type), {})).difference?.diff;
  expect([await of("text/plain"), await of("image/png")]).toEqual([
    "a [-b-]{+c+}",
    expect.stringContaining("a file of"),
  ]);
});

test("the parts tell an edit from a page's own marks", async () => {
  expect(
    (await compare("<p>usage: tool [-h] {+1+} old</p>", "<p>usage: tool [-h] {+1+} new</p>")).difference!.parts,
  ).toEqual([
    { type: "same", text: "usage: tool [-h] {+1+} " },
    { type: "removed", text: "old" },
    { type: "added", text: "new" },
  ]);
});

const TOKENS = ["3f9a1c0b77d2e4a1", "90be11f3a6c8d507", "c41d07e9b2a85f36"];
const trail = (names: string) =>
  names && `<p>Recently seen: ${[...names].map((name) => `<a href="/${name}">Part ${name}</a>`).join(" » ")}</p>`;

test.each([
  TOKENS.map((token) => `<p>Your reference is ${token}.</p>`),
  TOKENS.map((token) => `<p>Get <a href="/files/${token}/list?key=${token}">the list</a>.</p>`),
  ["41", "57", "58"].map((count) => `<p>Viewed ${count} times</p>`),
  ["Haste makes waste", "A stitch in time saves nine", "Still waters run deep"].map((quote) => `<p>${quote}</p>`),
  ["abc", "def", "efg"].map(trail),
  ["abc", "", "d"].map(trail),
  ["", "ab", "bc"].map(trail),
])("a second look shows that %s is noise", async (before, first, second) => {
  expect((await compare(before!, first!)).difference).toBeDefined();
  expect((await afterTwoLooks(before!, first!, second!)).difference).toBeUndefined();
});

test("an edit beside a token counts, with a second look or with what that has taught", async () => {
  const row = (token: number, account: string) => `<p>Ref ${TOKENS[token]}</p><p>${account}</p>`;
  const [old, fresh] = ["GB29NWBK60161331926819", "DE89370400440532013000"];
  const { difference, restless } = await afterTwoLooks(row(0, old), row(1, fresh), row(2, fresh));
  expect(difference!.diff).toBe(`[-${old}-]{+${fresh}+}`);
  expect((await compare(row(0, old), row(1, old), { restless })).difference).toBeUndefined();
  expect((await compare(row(0, old), row(1, fresh), { restless })).difference!.diff).toBe(difference!.diff);
});

test("where no second look can be had, a token is known by its looks", async () => {
  expect(
    (await compare(`<p>Ref ${TOKENS[0]}</p>`, `<p>Ref ${TOKENS[1]}</p>`, { guesses: true })).difference,
  ).toBeUndefined();
  expect(
    (await compare("<p>Call 2125551234</p>", "<p>Call 2125551235</p>", { guesses: true })).difference,
  ).toBeDefined();
});

test("a block that a new menu has shifted into the main content is no change", async () => {
  const [menu, block] = [
    (to: string) => `<nav><a href="${to}">Menu</a></nav>`,
    '<p>Boats <a href="/all">for hire</a></p>',
  ];
  const text = `<h1>Kettles</h1><p>${words(1)}.</p>`;
  const before = version(html("Shop", `${menu("/a")}<main>${text}</main><footer>${block}</footer>`));
  const after = (to: string) => version(html("Shop", `${menu(to)}<main>${text}${block}</main>`));
  expect((await compareVersions(before, after("/b"), {})).difference).toBeUndefined();
});
