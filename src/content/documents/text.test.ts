import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { describe, expect, test } from "vitest";
import type { Content } from "../../model/document.js";
import { read as readText } from "./text.js";

const plain = (text: string): Content =>
  readText({ text, url: "http://site.test/docs/a.txt", mediaType: "text/plain" }, "content");
const markdown = (text: string): Content =>
  readText({ text, url: "http://site.test/docs/a.md", mediaType: "text/plain" }, "content");
const urlsOf = (content: Content): string[] => content.references.map(({ url }) => url);

const PIECES = [
  ..."#*_`[]()<>!-+=|~&\\:\"' \n\t\0a1é",
  "\n\n",
  "```",
  "---\n",
  "http://x.test/",
  "&amp;",
  "1. ",
  "<b>",
];
const markup = fc.array(fc.constantFrom(...PIECES), { maxLength: 60, size: "max" }).map((pieces) => pieces.join(""));

test("the text of Markdown marks what is struck out", () => {
  expect(markdown("Now ~~64~~ <del>55</del> **49** €").text).toBe("Now ~~64~~ ~~55~~ 49 €");
});

describe("plain text", () => {
  test("has a title, underlined headings and unwrapped paragraphs", () => {
    const wrapped = "Slice the oranges thinly and leave them to soak\r\novernight.";
    const content = plain(`Marmalade\n=========\n\n${wrapped}\n\nTools\n-----\n- pan\n- jars\n`);
    expect(content).toMatchObject({ title: "Marmalade", headings: ["Marmalade", "Tools"] });
    expect(content.text).toBe(`Marmalade\n${wrapped.replace("\r\n", " ")}\nTools\n- pan\n- jars`);
  });

  test("a sentence is no title, and a bare path no link", () => {
    expect(plain("Recipes. See /not-a-link or [this](/either)")).toMatchObject({ title: "", references: [] });
  });

  test.each([
    ["See http://a.test/x.", "http://a.test/x"],
    ["(at https://a.test/Heron_(bird)), too", "https://a.test/Heron_(bird)"],
    ["<http://a.test/?q=1#top>", "http://a.test/?q=1"],
    ["[x](http://a.test/1)", "http://a.test/1"],
    ["詳細はhttp://a.test/x。次に", "http://a.test/x"],
  ])("finds the URL in %s", (text, url) => {
    expect(urlsOf(plain(text))).toEqual([url]);
  });

  test("stays text when its Markdown is rendered", () => {
    const renderer = new MarkdownIt({ html: true });
    fc.assert(
      fc.property(markup, (text) => {
        const content = plain(text);
        const inlines = renderer.parse(content.markdown, {}).flatMap((token) => token.children ?? []);
        expect(inlines.filter(({ type }) => type !== "text")).toEqual([]);
        expect(inlines.map((token) => token.content).join("\n")).toBe(content.text);
      }),
    );
  });
});

describe("Markdown", () => {
  const body = [
    "# The *guide*",
    "Read [the next step](next.md#top), [this][ref], ![a heron](<img/a b.png>) and http://a.test/bare.",
    'Not `[code](next.md#top)`, [mail](mailto:a@a.test), but <a href="../up">this</a>.',
    "```\n# comment\n[code](next.md#top) http://a.test/example\n```",
    "Sizes\n-----",
    "| a | b |\n|---|---|\n| 1 | 2 |",
    "[ref]: /elsewhere",
  ].join("\n\n");

  test("gives headings, text and links, but none from code", () => {
    const content = markdown(body);
    expect(content).toMatchObject({ title: "The guide", headings: ["The guide", "Sizes"] });
    expect(content.text).toContain("Read the next step, this, a heron and");
    expect(content.text).toContain("a b\n1 2");
    expect(content.references).toEqual([
      { url: "http://site.test/docs/next.md", text: "the next step" },
      { url: "http://site.test/elsewhere", text: "this" },
      { url: "http://site.test/docs/img/a%20b.png", text: "a heron" },
      { url: "http://a.test/bare", text: "" },
      { url: "http://site.test/up", text: "" },
    ]);
  });

  test("keeps its source, with absolute links", () => {
    expect(markdown(body).markdown).toBe(
      body
        .replace("next.md", "http://site.test/docs/next.md")
        .replace("img/a b", "http://site.test/docs/img/a%20b")
        .replace("../up", "http://site.test/up")
        .replace("/elsewhere", "http://site.test/elsewhere"),
    );
  });

  test.each([
    "---\ntitle: 'Tides: 1984'\nauthor: [Ann, Bo]\ndate: 2020-05-06\nlang: pt_br\n---\n# Other",
    '+++\ntitle = "Tides: 1984"\nauthors = ["Ann", "Bo"]\ndate = 2020-05-06\nlang = "pt-BR"\n[x]\ntitle = 1\n+++\n# Other',
  ])("reads front matter", (text) => {
    expect(markdown(text)).toMatchObject({
      title: "Tides: 1984",
      language: "pt-BR",
      metadata: { author: "Ann, Bo", published: "2020-05-06" },
      markdown: "# Other",
    });
  });

  test("a thematic break at the top is not front matter", () => {
    expect(markdown("---\nJust words\n\n---\nMore").text).toBe("Just words\nMore");
  });
});

test("never throws, and finds the same title and links whatever is wanted", () => {
  fc.assert(
    fc.property(markup, fc.constantFrom("text/plain", "text/markdown"), (text, mediaType) => {
      const source = { text, mediaType, url: "http://site.test/a" };
      const { title, references } = readText(source, "content");
      expect(readText(source, "links")).toMatchObject({ title, references });
      for (const { url } of references) expect(url).toMatch(/^https?:\/\/[^#]+$/);
    }),
  );
});

const REPEATED = [
  "[",
  "](",
  "[a](<",
  "![",
  "*a ",
  "`a``",
  "> ",
  " ",
  "\n",
  "<",
  "<a ",
  "#",
  "_",
  "&",
  "http://a.test/)",
];
test.each([...REPEATED, "a <!--", "a <?", "<![CDATA[", "[a]: b\n", "|a", "- "])(
  "finishes a megabyte of %j",
  (piece) => {
    const text = `x\n\n${piece.repeat(2 ** 20 / piece.length)}x`;
    expect(plain(text).text).toMatch(/^x/);
    expect(markdown(text).text).toMatch(/^x/);
  },
);

test("many short links under a long URL do not swell without bound", () => {
  const text = Array.from({ length: 100_000 }, (_, number) => `[](${number})`).join("\n");
  const url = `http://site.test/${"a".repeat(8000)}/a.md`;
  const content = readText({ text, url, mediaType: "text/markdown" }, "content");
  expect(content.references.length).toBeLessThan(5000);
  expect(content.markdown.length).toBeLessThan(40 * 2 ** 20);
});
