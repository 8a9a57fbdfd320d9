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

  test("keep paragraphs whose class sounds like boilerplate", () => {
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

  test("keep headings that are named after the menu that they stay clear of", () => {
    expect(
      extract(`<main><h1>Tides</h1><h2 class="belowStickyNavbar">Ebb</h2>${prose("ebb")}</main>`).headings,
    ).toEqual(["Tides", "Ebb"]);
  });

  test("lose skip links, a box of contents and a printed footer", () => {
    const { text } = extract(`<main><h1>Tides</h1><a class="jump-link" href="#n">Jump to search</a>
      <div class="toc"><a href="#e">1 Ebb</a></div><p>Twice a day.</p><div class="printfooter">Retrieved from here</div></main>`);
    expect(text).toBe("Tides\nTwice a day.");
  });

  test("keep a table of contents that lists other pages", () => {
    expect(extract('<h1>Tides</h1><div class="toc"><a href="ebb.html">1 Ebb</a></div>').text).toBe("Tides\n1 Ebb");
  });

  test("lose a last heading whose section is boilerplate", () => {
    const body = `<h1>Tides</h1>${prose("ebb")}<h2>Tell a friend</h2><div class="share"><a href="/s">Mail</a></div>`;
    expect(extract(`<main>${body}</main>`).headings).toEqual(["Tides"]);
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

describe("what is hidden at first", () => {
  const within = (body: string, after = ""): string =>
    extract(`<main><h1>Tides</h1>${prose("ebb")}${body}</main>${after}`).text;

  test.each([
    '<button aria-expanded="false">When is high water?</button><div hidden>At noon.</div>',
    '<h3><button aria-controls="a">When is high water?</button></h3><div id="a" style="display:none">At noon.</div>',
    '<b>When is high water?</b><div class="faq-answer d-none">At noon.</div>',
    '<p>When is high water?</p><p hidden>At noon.</p><a href="#">Show more</a>',
  ])("stays if a click opens it: %s", (fold) => expect(within(fold)).toMatch(/When is high water\?\sAt noon\./));

  test.each([
    `<div hidden>${prose("secrets")}</div>`,
    `<noscript>${prose("secrets")}</noscript>`,
    `<div role="dialog" class="collapse" hidden>${prose("secrets")}</div>`,
    '<button aria-expanded="false">Menu</button><div hidden><a href="/a">secrets</a></div>',
  ])("goes if nothing does, or if it is a menu: %s", (part) => expect(within(part)).not.toMatch(/secrets|Menu/));

  test("stays if it is streamed in after the landmark", () => {
    expect(within('<template id="B:0"></template>', `<div hidden id="S:0">${prose("flood")}</div>`)).toMatch(
      /ebb.*flood/s,
    );
  });

  test.each(["noscript", 'div style="visibility:hidden"'])("is the page if only a scrap shows beside <%s>", (tag) => {
    const { text } = extract(`<p>Loading</p><${tag}>${times(6, () => prose("flood"))}</${tag.split(" ")[0]}>`);
    expect(text.match(/flood/g)).toHaveLength(30);
  });
});

describe("a form", () => {
  const form = `<form><p><label>Port:</label><input value="Hull &amp; Goole"></p><p>Depth: <input type="number" value="12"></p>
    <p>Tide: <select><option>Neap<option selected>Spring</select></p><p><input type="checkbox" checked>Open</p>
    <p><textarea>Mind the <bar></textarea></p><p><input type="password" value="hunter2"><input type="hidden" value="token"></p></form>`;

  test("that is the page's content keeps its values, but for secrets", () => {
    const { text } = extractPage(`<h1>Edit</h1>${form}`, { url: "https://example.com/" });
    expect(text).toBe("Edit\nPort: Hull & Goole\nDepth: 12\nTide: Spring\n☑ Open\nMind the <bar>");
  });

  test("beside a text does not", () => {
    expect(extract(`<h1>Tides</h1>${times(4, () => prose("ebb"))}${form}`).text).not.toContain("Hull");
  });
});

describe("a page full of named boxes", () => {
  const name = (index: number): string => String.fromCharCode(97 + (index % 26), 97 + Math.floor(index / 26));
  const links = times(50, (index) => `<li class="x${name(index)}"><a href="/c/${index}">Aisle ${name(index)}</a></li>`);
  const site = (body: string, type: string): ExtractedPage =>
    extract(
      `<div class="top"><ul>${links}</ul></div>${body}`,
      `<script type="application/ld+json">{"@type":"${type}"}</script>`,
    );
  const cards = (count: number): string =>
    times(
      count,
      (index) =>
        `<div class="product-card"><a href="/p/${index}"><img src="/${index}.jpg"><h3>Clock ${name(index)}</h3></a><div class="price">$${index + 20}.00</div></div>`,
    );

  test("keeps a text that a page builder has put into widgets", () => {
    const widgets = times(
      6,
      (index) => `<div class="widget-container"><div class="widget-text">${prose(`part${index}`)}</div></div>`,
    );
    const { text, kind } = site(
      `<article class="post"><h1>Tides</h1><div class="entry-content">${widgets}</div></article>`,
      "BlogPosting",
    );
    expect(kind).toBe("article");
    expect(text.match(/part\d/g)).toHaveLength(30);
    expect(text).not.toContain("Aisle");
  });

  test("keeps a product without its reviews, recommendations and cart", () => {
    const { text, kind } = site(
      `<div class="cart-drawer"><p>Your cart is empty</p></div><main class="product"><h1 class="product-title">Tides</h1>
      <div class="product-price">$49.00</div><div class="quantity">Quantity</div><button>Add to cart</button>
      <div class="product-description">${prose("a clock")}</div><div class="sku">SKU 12</div>
      <div class="product-reviews">${times(5, () => `<div class="review">${prose("opinions")}</div>`)}</div>
      <div class="shelf">${cards(4)}</div></main>`,
      "Product",
    );
    expect(kind).toBe("product");
    expect(text).toMatch(/^Tides\n\$49.00\n.*a clock/s);
    expect(text).not.toMatch(/opinions|Clock|cart|Aisle/);
  });

  test("keeps every item of a listing with its price", () => {
    const { text, kind } = site(
      `<main class="collection"><h1>Tides</h1><div class="product-grid">${cards(24)}</div>${prose("clocks")}</main>`,
      "CollectionPage",
    );
    expect(kind).toBe("listing");
    expect(text.match(/^Clock \w+\n\$\d+\.00$/gm)).toHaveLength(24);
  });

  test("keeps who wrote each post of a thread", () => {
    const post = (index: number): string =>
      `<div class="forum-post message"><div class="username"><a href="/u/${index}">user${name(index)}</a></div>
      <div class="message-body">${index === 3 ? "Thanks!" : prose(`post${index}`)}</div><div class="post-actions"><a href="/r">Reply</a> <a href="/q">Quote</a></div></div>`;
    const { text, kind } = site(
      `<main class="thread"><h1 class="topic-title">Tides</h1>${times(8, post)}</main>`,
      "DiscussionForumPosting",
    );
    expect(kind).toBe("thread");
    expect(text.match(/^user\w+\n(?:This|Thanks!)/gm)).toHaveLength(8);
    expect(text).not.toMatch(/Reply|Aisle/);
  });

  test("is a listing if it is a blog's archive of whole posts", () => {
    const post = (index: number): string =>
      `<article class="post hentry"><h2 class="entry-title"><a href="/p/${index}">Story</a></h2><div class="entry-content">${times(5, () => prose(`post${index}`))}</div></article>`;
    const { text, kind } = site(`<main>${times(3, post)}</main>`, "WebPage");
    expect(kind).toBe("listing");
    expect(text.match(/post\d/g)).toHaveLength(75);
  });

  test("keeps a text in another script", () => {
    const paragraphs = times(8, (index) => `<p>${index}${"図書館は月曜日に休みます。".repeat(9)}</p>`);
    expect(site(`<div class="honbun"><h1>Tides</h1>${paragraphs}</div>`, "WebPage").text.match(/図書館/g)).toHaveLength(
      72,
    );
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
