import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { InputError } from "../../model/errors.js";
import { checkSelector, extractPage, pageBlocks } from "./page.js";

const url = "https://example.com/shop/item";

describe("references", () => {
  test("cover the whole page and honour <base>", () => {
    const { references } = extractPage(
      `<base href="/b/"><nav><a href="x#top">Go <b>on</b></a><a href="x">Go on</a></nav><a href="#here">Self</a>
      <a href="mailto:a@example.com">Mail</a><a href="y"><img src="i.png" alt="Logo"></a>
      <figure><video title="Clip"><source src="v.mp4"></video><figcaption>At sea</figcaption></figure>
      <picture><source srcset="p.webp 2x"><img src="p.png" alt="Pier"></picture>`,
      { url },
    );
    expect(references.map((one) => `${one.url.replace("https://example.com/b/", "")}: ${one.text}`)).toEqual([
      "x: Go on",
      "y: Logo",
      "i.png: Logo",
      "v.mp4: Clip At sea",
      "p.webp: Pier",
      "p.png: Pier",
    ]);
  });
});

describe("selectors", () => {
  const html = `<meta name="sku" content="7"><nav><a href="../up" title="a@b">Up</a></nav>
    <main><p class="price"> €<b>5</b> </p><p class="price" hidden>€6</p></main>`;

  test("take text and attributes from the whole page", () => {
    const select = {
      price: ".price",
      up: "nav > a@href",
      sku: "meta[name=sku]::attr(content)",
      at: '[title="a@b"]',
      no: "q",
    };
    expect(extractPage(html, { url, select }).fields).toEqual({
      price: ["€5", "€6"],
      up: ["https://example.com/up"],
      sku: ["7"],
      at: ["Up"],
      no: [],
    });
  });

  test("a region replaces detection where it matches", () => {
    expect(extractPage(html, { url, region: "nav, b" }).text).toBe("Up\n5");
    expect(extractPage(html, { url, region: "article" }).text).toBe("€5");
  });

  test.each(["", "@href", "p[", "p >", "p:wrong", "p::before"])("%j is refused", (css) => {
    expect(() => checkSelector(css)).toThrow(InputError);
  });
});

test("snippetText is there only for pages that use data-nosnippet", () => {
  expect(extractPage("<p>a <span data-nosnippet>b</span></p>", { url })).toMatchObject({
    text: "a b",
    snippetText: "a",
  });
  expect(extractPage("<div data-nosnippet><main>a</main></div>", { url }).snippetText).toBe("");
  expect(extractPage("<p>a</p>", { url })).not.toHaveProperty("snippetText");
});

test("markdown: false changes nothing else", () => {
  const html = "<h1>a</h1><p>b</p>";
  expect(extractPage(html, { url, markdown: false })).toEqual({ ...extractPage(html, { url }), markdown: "" });
});

describe("any input", () => {
  const tags = "a b blockquote br code dd div dl dt figure h1 img li main nav ol p pre script svg table td th tr ul";
  const attributes = [
    "",
    " hidden",
    " class=sidebar",
    " href=javascript:x",
    " href=/x",
    " colspan=9",
    ' alt="\x07<u>"',
  ];
  const piece = fc.oneof(
    fc
      .tuple(fc.constantFrom("<", "</"), fc.constantFrom(...tags.split(" ")), fc.constantFrom(...attributes))
      .map((parts) => `${parts.join("")}>`),
    fc.constantFrom(
      "&#27;",
      "&lt;u>",
      "<!--",
      "<",
      "\r",
      "\f",
      '<meta property="og:type" content="article">',
      "words ".repeat(60),
    ),
    fc.string({ unit: "binary", maxLength: 8 }),
    fc.string(),
  );
  const page = fc.array(piece, { maxLength: 80, size: "max" }).map((pieces) => pieces.join(""));

  test("gives a result without control characters or script links", () => {
    fc.assert(
      fc.property(page, (html) => {
        const result = extractPage(`<p>word</p>${html}`, { url, boilerplate: (hash) => hash % 2 === 0 });
        expect(result.text).not.toBe("");
        expect(result.markdown).not.toBe("");
        expect(result.markdown).not.toContain("](javascript:");
        expect(result.title + result.text + result.markdown).not.toMatch(/[^\P{Cc}\n\t]/u);
        expect(result.blocks).toEqual(pageBlocks(`<p>word</p>${html}`));
      }),
    );
  });

  test.each([
    "<div>",
    "<b><i>",
    "<ul><li>",
    "<blockquote>",
    "<dl><dt>a<dd>",
    "<table><tr><td><a href=/a>",
    "<pre><span>",
  ])("keeps the text under 20,000 unclosed %s", (tag) => {
    const { text, markdown } = extractPage(`${tag.repeat(20_000)}<script>code</script>word`, { url });
    expect(text).toMatch(/word$/);
    expect(markdown).toContain("word");
    expect(markdown).not.toContain("code");
  });
});
