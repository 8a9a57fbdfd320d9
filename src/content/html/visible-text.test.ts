import { describe, expect, test } from "vitest";
import { scanHtml } from "./scan.js";
import { Zone } from "./text-sink.js";

/** What the sink hears: text with "|" for each boundary, the zone of each run, and the media. */
function listen(markup: string): { text: string; zones: Record<string, number>; media: string[] } {
  const heard = { text: "", zones: {} as Record<string, number>, media: [] as string[] };
  scanHtml(Buffer.from(markup), {
    agent: "dragline",
    text: {
      text(bytes, start, end, zone) {
        const run = bytes.toString("utf8", start, end);
        heard.text += run;
        heard.zones[run] = zone;
      },
      boundary() {
        heard.text += "|";
      },
      media: (href) => heard.media.push(href),
    },
  });
  return heard;
}

describe("text", () => {
  test.each([
    ["\ufeff<!doctype html>\n<p>one</p>\n <p>two", "one|two|"],
    ["<b>o</b>n<!-- no -->e <i>two</i> <i>three</i>", "one two three|"],
    ["a<br>b<table><td>c<td>d</table><ul><li>e<li>f</ul><select><option>g<option>h", "a|b|c|d|e|f|g|h|"],
    ["1 < 2 &amp; 3 <", "1 < 2 &amp; 3 <|"],
    ["<title>no</title><style>no</style><script>no</script><iframe>no</iframe>a<template><p>no</p></template>b", "ab|"],
    ["<textarea><b>a</textarea><noscript>b</noscript>", "<b>a|b|"],
    ["<svg><title>no</title><desc><b>no</b></desc><style>no</style><text><![CDATA[a]]></text><text>b", "a|b|"],
    ["<p><template shadowrootmode=open>a</template>", "a|"],
    ["a<p title='never closed>no", "a|"],
  ])("%j", (markup, text) => expect(listen(markup).text).toBe(text));
});

describe("zones", () => {
  const { Boilerplate, Main, Anchor } = Zone;
  test.each<[string, Record<string, number>]>([
    [
      "<header>a</header><nav>b</nav>c<aside>d</aside><footer>e",
      { a: Boilerplate, b: Boilerplate, c: 0, d: Boilerplate, e: Boilerplate },
    ],
    ["<article><header>a</header><nav>b</nav></article>c", { a: Main, b: Main | Boilerplate, c: 0 }],
    ["<section><footer>a", { a: 0 }],
    ["<div role=navigation><div>a</div>b</div>c", { a: Boilerplate, b: Boilerplate, c: 0 }],
    ["<my-page role='MAIN region'><my-card>a</my-card>b</My-Page>c", { a: Main, b: Main, c: 0 }],
    ["<input role=search>a<p role=banner>b<p>c", { a: 0, b: Boilerplate, c: 0 }],
    ["<main><a href=#x>a</a><a name=x>b</a>", { a: Main | Anchor, b: Main }],
    ["<a href=x><div>a</a>b", { a: Anchor, b: 0 }],
    ["<div><nav><ul><li><a href=x>a</div>b", { a: Boilerplate | Anchor, b: 0 }],
    ["<header><nav>a<main>b", { a: Boilerplate, b: Main }],
    ["<table><tr><td><nav>a<td>b", { a: Boilerplate, b: 0 }],
    ["<span><nav></span></div>a", { a: Boilerplate }],
    [`<nav><ul>${"<li><p>".repeat(2000)}</ul></nav><main>a</main>b`, { a: Main, b: 0 }],
  ])("%.100s", (markup, zones) => expect(listen(markup).zones).toEqual(zones));
});

test("media are the sources of content, not scripts, frames or decoration", () => {
  const markup = `<img src=a#x><img src=data:, data-src=b><video src=c poster=no><source src=d></video><audio src=e>
    <embed src=f><object data=g></object><script src=no></script><iframe src=no></iframe><template><img src=no>`;
  expect(listen(markup).media).toEqual([..."abcdefg"]);
});
