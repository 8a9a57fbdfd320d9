import fc from "fast-check";
import { type DefaultTreeAdapterTypes, parse } from "parse5";
import { describe, expect, test } from "vitest";
import { distinct, parse5Links } from "../../../test/support/parse5-links.js";
import { withoutControls } from "../extract/characters.js";
import { extractPage } from "../extract/page.js";
import { Area } from "./layout.js";
import { Machine } from "./machine.js";
import type { Node } from "./nodes.js";
import { scanHtml } from "./scan.js";
import type { TextSink } from "./text-sink.js";
import { parseHtml } from "./tree.js";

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

// Left out, since the scanner builds no tree and so differs from parse5 there:
// - Tags that a tree builder drops as misplaced: `frame` outside a frameset, content after a frameset or within
//   `select`, cells outside a table, a second `body`. The scanner keeps their links.
// - Misnested formatting elements. Such a link is reported once, and an unclosed `svg` or `math` may end elsewhere.
// - More than 512 open elements, and custom elements whose names share a hash.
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

const characters = repeated(
  words(
    "a é 茶 😀 & &amp; &amp &copy= &copyx &notit; &notin; &nGt; &#65 &#x1F600; &#150; &#xd800; &#; &#x; &# &bogus; = ;",
  ),
  5,
);
const { content } = fc.letrec<{ content: string; element: string }>((tie) => ({
  content: repeated(fc.oneof({ maxDepth: 4 }, characters, words("<!--c--> <br> <hr>"), tie("element")), 3),
  element: fc.oneof(
    fc
      .tuple(words("div section span blockquote my-card"), characters, tie("content"))
      .map(([tag, title, inside]) => `<${tag} title="${title}" data-x='${title}'>${inside}</${tag}>`),
    // Their items' end tags are left out.
    joined(fc.constant("<ul><li>"), tie("content"), fc.constant("<li>"), characters, fc.constant("</ul>")),
    joined(fc.constant("<dl><dt>"), characters, fc.constant("<dd>"), tie("content"), fc.constant("</dl>")),
    joined(fc.constant("<div><p>"), characters, fc.constant("<p>"), characters, fc.constant("</div>")),
    joined(fc.constant("<table><tbody><tr><td>"), tie("content"), words("<td> <tr><th>"), fc.constant("x</table>")),
    fc.tuple(words("script style textarea xmp"), characters).map(([tag, text]) => `<${tag}><b>${text}</${tag}>`),
  ),
}));

test("builds the same tree as parse5 of markup that needs no repair", () => {
  const ours = (node: Node): string =>
    typeof node === "string"
      ? node
      : `[${node.name} ${JSON.stringify(node.attributes)} ${node.children.map(ours).join("")}]`;
  const theirs = (node: DefaultTreeAdapterTypes.ChildNode): string => {
    if (!("tagName" in node)) return "value" in node ? node.value : "";
    const attributes = Object.fromEntries(node.attrs.map(({ name, value }) => [name, value]));
    return `[${node.tagName} ${JSON.stringify(attributes)} ${node.childNodes.map(theirs).join("")}]`;
  };
  fc.assert(
    fc.property(content, (body) => {
      const html = `<html><head></head><body>${body}`;
      expect(parseHtml(html).root.children.map(ours)).toEqual(parse(html).childNodes.map(theirs));
    }),
    { numRuns: 5 * fc.readConfigureGlobal().numRuns! },
  );
});

test("decodes any bytes as Node does", () => {
  const bytes = fc.array(
    fc.constantFrom(0x41, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc2, 0xe0, 0xed, 0xf0, 0xf4, 0xff),
  );
  fc.assert(
    fc.property(bytes, (array) => {
      const text = Buffer.from(array);
      expect(parseHtml(text).root.children.join("")).toBe(withoutControls(text.toString()));
    }),
    { numRuns: 10 * fc.readConfigureGlobal().numRuns! },
  );
});

describe("the module stays within its bounds", () => {
  const url = "https://example.com/";
  const readAll = (bytes: Buffer): unknown[] => [
    scanHtml(bytes, { agent, anchors: true, profileAs: url }),
    extractPage(bytes, { url }),
  ];

  test("what follows an input in memory, or was read before it, changes nothing", () => {
    const edits = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 4 });
    fc.assert(
      fc.property(joined(islands, content, soup), edits, fc.nat(), (markup, changes, cut) => {
        const whole = Buffer.from(`${markup} `);
        for (const [at, byte] of changes) whole[at % whole.length] = byte;
        const start = whole.subarray(0, cut % whole.length);
        readAll(whole);
        const first = readAll(start);
        readAll(Buffer.alloc(whole.length + 200, "\"'-->;a&#1"));
        expect(readAll(start)).toEqual(first);
      }),
      { numRuns: 3 * fc.readConfigureGlobal().numRuns! },
    );
  });

  // Each fills one of the tree's lists as fast as markup can. An overflow would run into the next list.
  test.each([
    ["<i>", 3000, ""],
    ["<i>a", 3000, "a"],
    ["<a>x</a>y", 3000, "xy"],
    ["</p>a", 3000, "a"],
    ["&nGt;", 0, "≫⃒"],
    ["<i id=1 a b c d e f g h>.", 3000, "."],
  ])("with nothing but %s", (unit, elements, text) => {
    const tree = parseHtml(unit.repeat(3000));
    expect([tree.elements.length, tree.text]).toEqual([elements, text.repeat(3000)]);
  });

  test("with more attributes than are kept of a tag, just as the tape fills", () => {
    const html = `${"<a href=x>".repeat(16_380)}<img ${"a ".repeat(30_000)} src=y>z`;
    expect(scanHtml(Buffer.from(html), { agent }).hrefs.slice(-2)).toEqual(["x", "y"]);
    expect(parseHtml(html).elements.at(-1)!.attributes).toEqual({ a: "", src: "y" });
  });

  test("its own tables end below the tape", () => {
    expect(Machine.reading(Buffer.alloc(0), false).run.tablesEnd()).toBeLessThanOrEqual(Area.Tape);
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
