import { describe, expect, test } from "vitest";
import { readArticles, scoreTexts } from "../../../bench/extract/articles.js";
import { corpusFolder } from "../../../test/support/corpora.js";
import { type ExtractedPage, type ExtractOptions, extractPage, pageBlocks } from "./page.js";

const ARTICLE = '<meta property="og:type" content="article">';
const MENU = '<nav><a href="/">Main menu</a></nav>';
const FOOTER = `<div class="cookie-notice">${"We use cookies on this site. ".repeat(9)}</div><footer>All rights reserved</footer>`;

const prose = (topic: string): string =>
  `<p>${`This sentence tells the reader about ${topic} at length. `.repeat(5)}</p>`;
const times = (count: number, make: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => make(index)).join("");

function extract(body: string, head = "", options: Partial<ExtractOptions> = {}): ExtractedPage {
  const html = `<html><head><title>Tides | Site</title>${head}</head><body>${MENU}${body}${FOOTER}</body></html>`;
  const page = extractPage(html, { url: "https://example.com/a", ...options });
  expect(page.markdown).not.toMatch(/Main menu|cookies on|rights reserved/);
  return page;
}

describe("articles", () => {
  const story = `<div class="has-sidebar"><header><h1>Tides</h1><p class="byline">By Ann</p></header>
    <div class="body">${prose("ebb")}<figure><img src="i.png" alt="Pier"><figcaption>A caption</figcaption></figure>
    <p><a href="/other">Read this next</a></p><div class="share">Share it</div>${prose("flood")}
    <div class="social-embed"><blockquote>A quoted post</blockquote></div></div>
    <div id="comments">${times(5, () => `<div class="comment">${prose("opinions")}</div>`)}</div></div>`;

  test("are cut down to their body", () => {
    const { text, markdown } = extract(story, ARTICLE);
    expect(text).toMatch(/ebb.*flood.*A quoted post$/s);
    expect(markdown).not.toMatch(/By Ann|Read this|Share it|opinions/);
  });

  test("have their headline and captions in the Markdown only", () => {
    const { text, markdown, headings } = extract(story, ARTICLE);
    expect(markdown).toMatch(/^# Tides\n.*!\[Pier\].*A caption/s);
    expect(headings).toEqual(["Tides"]);
    expect(text).not.toMatch(/Tides|A caption/);
  });

  test("are joined across the boxes that divide them", () => {
    const parts = times(4, (part) => `<div class="row"><div class="text">${prose(`part${part}`)}</div></div>`);
    expect(extract(`<article>${parts}</article>`, ARTICLE).text).toMatch(/part0.*part1.*part2.*part3/s);
  });

  test("keep paragraphs whose class sounds like furniture", () => {
    const paragraphs = times(4, (part) => prose(`part${part}`).replace("<p>", '<p class="subscription-only">'));
    expect(extract(`<div>${prose("free")}${paragraphs}</div>`, ARTICLE).text).toMatch(/free.*part0.*part3/s);
  });

  const corpus = corpusFolder("articles");
  test.runIf(corpus)("of the public benchmark reach an F1 of 0.97", () => {
    const articles = readArticles(corpus!);
    const texts = articles.map(({ html, url }) => extractPage(html, { url, markdown: false }).text);
    expect(scoreTexts(articles, texts).f1).toBeGreaterThan(0.97);
  });
});

describe.each([
  ["undeclared", ""],
  ["calling itself an article", ARTICLE],
])("a page %s", (_, head) => {
  test("keeps every post of a thread", () => {
    const post = (index: number): string =>
      `<div class="comment"><b class="author">user${index}</b><div class="text">${index === 2 ? "Thanks!" : prose(`post${index}`)}</div></div>`;
    const { text } = extract(`<h1>Tides</h1><div>${times(4, post)}</div>`, head);
    expect(text).toMatch(/user0.*post0.*user1.*post1.*user2.*Thanks!.*user3.*post3/s);
  });

  test("keeps every teaser of a listing", () => {
    const card = (index: number): string =>
      `<li><h2><a href="/p/${index}">Story ${index}</a></h2><div class="excerpt">${prose("news")}</div></li>`;
    const { markdown } = extract(`<h1>Tides</h1><div><ul>${times(6, card)}</ul></div>`, head);
    expect(markdown.match(/^## \[Story \d\]/gm)).toHaveLength(6);
  });

  test("keeps an index of bare links", () => {
    const items = times(30, (index) => `<li><a href="/p/${index}">Entry ${index}</a></li>`);
    for (const body of [`<h1>Tides</h1><ul>${items}</ul>`, `<main><h1>Tides</h1><nav><ul>${items}</ul></nav></main>`]) {
      expect(extract(body, head).markdown.match(/^- \[Entry/gm)).toHaveLength(30);
    }
  });

  test("keeps all sections of a manual", () => {
    const { markdown } = extract(
      `<main><section><h1>Tides</h1><p>In short.</p><section id="comments"><h2>Comments</h2>${times(6, () => prose("syntax"))}
      <pre><span class="comment"># a note</span></pre></section>
      <section><h2>See also</h2><ul><li><a href="/moon">Moon</a></li></ul></section></section></main>`,
      head,
    );
    expect(markdown).toMatch(/^# Tides\n\nIn short.*## Comments.*# a note.*## See also\n\n- \[Moon\]/s);
  });

  test("keeps a product's price", () => {
    const { text } = extract(
      `<div><h1>Tides</h1><p class="price">€12</p><button>Add to cart</button><div>${times(4, () => prose("a clock"))}</div></div>`,
      `${head}<script type="application/ld+json">{"@type":"Product"}</script>`,
    );
    expect(text).toMatch(/^Tides\n€12\nThis sentence/);
  });
});

describe("other pages", () => {
  test("keep side notes in the flow of the text, and lose sidebars", () => {
    const text = `<div><h1>Tides</h1>${prose("ebb")}<div class="sidebar">${prose("a tip")}</div>${prose("flood")}</div>`;
    const page = extract(`<div>${text}<div class="sidebar">${prose("the owner")}</div></div>`);
    expect(page.text).toContain("a tip");
    expect(page.text).not.toContain("the owner");
  });

  test("lose a menu that nothing names as one", () => {
    expect(extract('<div><a href="/a">Home</a> <a href="/b">Shop</a></div><h1>Tides</h1>Hi').text).toBe("Tides\nHi");
  });

  test.each([
    "word",
    "<nav>word</nav>",
    "<footer>word</footer>",
    "<main></main><p>word</p>",
    "<div hidden>word</div>",
    "<noscript>word</noscript>",
    '<body style="display:none"><button>word</button>',
    `${ARTICLE}<h1>word</h1>`,
  ])("are never empty: %s", (html) => {
    expect(extractPage(html, { url: "https://example.com/", boilerplate: () => true })).toMatchObject({
      text: "word",
      markdown: expect.stringContaining("word"),
    });
  });
});

describe("what repeats across a site", () => {
  const html = (topic: string): string => `<div><h2>Acme</h2><div>The best maker of things</div></div>
    <h2>Parameters</h2>${prose(topic)}<p>Returns nothing.</p><table><tr><th>Name<th>Size<tr><td>${topic}<td>1</table>
    <pre>import acme</pre><div>Was this page helpful?</div>`;
  const others = new Set(pageBlocks(html("ebb")));
  const { text, blocks } = extractPage(html("flood"), {
    url: "https://example.com/",
    boilerplate: (hash) => others.has(hash),
  });

  test("goes from both ends", () => expect(text).not.toMatch(/Acme|best maker|helpful/));

  test("stays inside the content", () => {
    expect(text).toMatch(/^Parameters\n.*\nReturns nothing.\nName Size\nflood 1\nimport acme$/);
  });

  test("is counted by the same hashes everywhere, a few hundred at most", () => {
    expect(blocks).toEqual(pageBlocks(html("flood")));
    expect(pageBlocks(times(2000, (index) => `<p>${index}</p>`))).toHaveLength(300);
  });
});
