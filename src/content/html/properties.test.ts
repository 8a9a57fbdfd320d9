import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { distinct, parse5Links } from "../../../test/support/parse5-links.js";
import { scanHtml } from "./scan.js";
import type { TextSink } from "./text-sink.js";

const agent = "dragline";

function words(list: string): fc.Arbitrary<string> {
  return fc.constantFrom(...list.split(/\s+/));
}

function joined(...parts: fc.Arbitrary<string>[]): fc.Arbitrary<string> {
  return fc.tuple(...parts).map((strings) => strings.join(""));
}

function repeated(part: fc.Arbitrary<string>, maxLength: number): fc.Arbitrary<string> {
  return fc.array(part, { maxLength, size: "max" }).map((strings) => strings.join(""));
}

// Each "§" becomes a number of its own, so that no link can stand in for a missing one.
const value = joined(
  repeated(fc.constantFrom(" ", "\r\n", "\0", "#", "é", "&amp;", "&copy", "&#35;", "=", "/", ">", "<", "data:"), 1),
  words("§ § § url(§) 0;url=§ §,§ image refresh next stylesheet"),
  repeated(fc.constantFrom(" ", "#f", "&lt", "/", "'", '"'), 1),
);
const attribute = joined(
  fc.constantFrom(" ", " ", " ", "\n", "\f", "/", " /", "\r"),
  words("href href HREF src src srcset xlink:href data poster rel type http-equiv content class color =href"),
  fc.constantFrom("=", "=", "=", " = ", "", "=="),
  fc.tuple(fc.constantFrom('"', '"', "'", ""), value).map(([quote, text]) => quote + text + quote),
);

// Left out: the misplaced tags that docs/scanner.md lists as known differences.
const name = fc.oneof(
  words("a A area img image link meta input embed video source"),
  words("div p span ul li b font h1 br nav button my-card noscript table template"),
  words("script SCRIPT style title textarea xmp iframe noembed noframes"),
);
const startTag = joined(fc.constant("<"), name, repeated(attribute, 3), fc.constantFrom(">", ">", " >", "/>", ""));
const endTag = joined(fc.constant("</"), name, fc.constantFrom(">", ">", " x='>'>", "/>", "\n>", ""));
const debris = fc.constantFrom(
  ...["text", " ", "<", ">", "</", "</>", "<!", "<?", "<!--", "-->", "--!>", "<!-->", "-", "<![CDATA[", "]]>", "\0"],
  ...["<!DOCTYPE html>", "<script>", "</script>", "<style>a{b:url(§)}</style>", "<p style='a:url(§)'>"],
);
const probe = words("<a/href=§> <img/src=§> <textarea><a/href=§></textarea> <![CDATA[><a/href=§>]]> <image/href=§>");
const soup = repeated(fc.oneof(startTag, endTag, debris, probe), 30);

const islandName = words("svg svg math g foreignObject desc mi mglyph annotation-xml div p table td");
const islands = repeated(
  fc.oneof(
    joined(fc.constant("<"), islandName, fc.constantFrom(">", ">", ">", "/>", " encoding=text/html>")),
    joined(fc.constant("</"), words("svg math g div p table td"), fc.constant(">")),
    probe.map((markup) => markup.replace("<a/href=§>", "$&</a>")),
  ),
  20,
);

function numbered(markup: string): string {
  let count = 0;
  return markup.replaceAll("§", () => String(count++));
}

describe("finds the same links as parse5", () => {
  test.each([
    ["in sloppy markup", soup],
    ["in and around SVG and MathML", islands],
  ])("%s", (_, pages) => {
    fc.assert(
      fc.property(pages.map(numbered), (markup) => {
        expect(distinct(scanHtml(Buffer.from(markup), { agent }).hrefs)).toEqual(parse5Links(markup));
      }),
      { numRuns: 10 * fc.readConfigureGlobal().numRuns! },
    );
  });
});

test("mutated pages scan without a throw, to the same links with every option", () => {
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(255)));
  fc.assert(
    fc.property(joined(islands, soup), edits, fc.nat(20), fc.boolean(), (markup, changes, cut, xml) => {
      const bytes = Buffer.from(`${markup} `.slice(0, -cut - 1));
      for (const [at, byte] of changes) bytes[at % (bytes.length || 1)] = byte;
      let textEnd = 0;
      const text: TextSink = {
        text(_, start, end) {
          expect(textEnd <= start && start <= end && end <= bytes.length).toBe(true);
          textEnd = end;
        },
        boundary() {},
        media() {},
      };
      const { hrefs, flags } = scanHtml(bytes, { agent, xml });
      const full = scanHtml(bytes, { agent, xml, text, anchors: true });
      expect(full).toMatchObject({ hrefs, flags });
      for (const list of [flags, full.anchors, full.anchorOffsets]) expect(list).toHaveLength(hrefs.length);
    }),
  );
});

describe("takes linear time, or these would never finish", () => {
  const text: TextSink = { text() {}, boundary() {}, media() {} };
  test.each([
    ["", "<", ""],
    ["", "<a ", ">"],
    ["<a", " href=x", ">"],
    ["", "<div>", ""],
    ["<span><div>", "<i></span>", ""],
    ["<svg>", "<g></x>", ""],
    ["", "<svg><desc>", ""],
    ["", "<template>", ""],
    ["", "<table><td>", ""],
    ["<!--", "->", ""],
    ["", "<!>", ""],
    ["<svg><![CDATA[", "]", ""],
    ["<script>", "<!--<script>", ""],
    ["<script>", "<!---->", ""],
    ["<textarea>", "</textare", ""],
    ["", "<style></style>", ""],
    ["<title>", " ", "x"],
    ["<a href='x", " ", "#'>"],
    ["<a href='", "&amp", "'>"],
    ["<a href=x rel='", "a ", "'>"],
    ["<a href=x>a", "<b> </b>", ""],
    ["<img srcset='", "x 1x,", "'>"],
    ["<style>", "url(", ""],
    ["", "<iframe/srcdoc=", ">"],
  ])("%s%s…%s", (before, unit, after) => {
    const bytes = Buffer.from(`<a href=first></a>${before}${unit.repeat(4e6 / unit.length)}${after}`);
    expect(scanHtml(bytes, { agent, text, anchors: true }).hrefs[0]).toBe("first");
  });
});
