import { describe, expect, test } from "vitest";
import { pageRecords } from "./records.js";

const SITE = "https://shop.example";
const MENU = `<nav><ul>${"Home Books Games Music Films Toys Sale Help".replace(/\w+/g, '<li><a href="/$&">$&</a></li>')}</ul></nav>`;
const PROSE =
  "<p>The river rose through the night, and by morning the whole lower town had been moved to the school on the hill.</p>";

const times = (count: number, html: (n: number) => string) => Array.from({ length: count }, (_, n) => html(n)).join("");
const read = (body: string, head = "", path = "/p") =>
  pageRecords(`<html lang=en-US><head>${head}</head><body>${MENU}${body}<footer>All rights kept</footer>`, SITE + path);
const fieldsOf = (...page: Parameters<typeof read>) => read(...page).map(({ fields }) => fields);
const linked = (data: object) => `<script type="application/ld+json">${JSON.stringify(data)}</script>`;
const card = (n: number, inner = `<p class=price>$${n + 5}.99</p>`) =>
  `<div class="card c-${n}"><a href="/b/${n}"><img src="/${n}.jpg"></a><h3><a href="/b/${n}">Book number ${n}</a></h3>${inner}<button>Add to cart</button></div>`;

describe("lists", () => {
  test("the cards of a grid are one list, and a missing field leaves a gap", () => {
    const facts = (n: number) =>
      `${n % 3 ? `<p class=author>Ann ${n}</p>` : ""}<p class=binding>Linen ${n}</p><p class=price>$${n}.50</p>`;
    const rows = times(3, (row) => `<div class=row>${times(3, (n) => card(3 * row + n, facts(3 * row + n)))}</div>`);
    const records = read(`<h1>Books</h1>${rows}`);
    expect(records).toHaveLength(9);
    expect(records[3]).toEqual({
      url: `${SITE}/p`,
      type: "item",
      fields: {
        title: "Book number 3",
        url: `${SITE}/b/3`,
        image: `${SITE}/3.jpg`,
        price: "3.50",
        currency: "USD",
        binding: "Linen 3",
      },
    });
    expect(records[4]!.fields).toMatchObject({ author: "Ann 4", binding: "Linen 4" });
  });

  test("fields without names are aligned by their form", () => {
    const facts = (n: number) => `${n === 1 ? "" : `<div>Town of ${"ABCD"[n]}</div>`}<div>${n + 2} rooms</div>`;
    const fields = fieldsOf(times(4, (n) => card(n, facts(n))));
    expect(fields.map(({ text, text_2 }) => [text, text_2]).slice(0, 2)).toEqual([
      ["Town of A", "2 rooms"],
      [undefined, "3 rooms"],
    ]);
  });

  test.each([
    ["<del>$20.00</del> <ins>$15.00</ins>", { price: "15.00", regular_price: "20.00" }],
    ["<b>$15.00</b> <s>$20.00</s>", { price: "15.00", regular_price: "20.00" }],
    ["Was $20, now $15", { price: "15", regular_price: "20" }],
    [
      "<span class=old-price>20,00 €</span><span class=price>15,00 €</span>",
      { price: "15.00", regular_price: "20.00" },
    ],
    ["<span>Save $5</span><span class=regular-price>$15</span>", { price: "15" }],
    ["<span class=price><i>$</i>1,015<sup>99</sup></span>", { price: "1015.99" }],
    ["<span>15,00</span><span>€</span><span>incl. VAT</span>", { price: "15.00" }],
    ["$15 – $30", { price: "15", max_price: "30" }],
    ["<span>£2.50/kg</span><span>£1.25</span>", { price: "1.25" }],
  ])("reads the price in %s", (html, wanted) => {
    const { price, regular_price, max_price } = fieldsOf(
      times(4, (n) => card(n, n === 2 ? `<p>${html}</p>` : undefined)),
    )[2]!;
    expect({ price, regular_price, max_price }).toEqual(wanted);
  });

  test("a table's headers name its columns", () => {
    const rows = times(4, (n) => `<tr><td>Team ${n}<td>${n === 1 ? "" : 1990 + n}<td>${n}<td>€${n + 1}0`);
    expect(fieldsOf(`<table><tr><th>Team name<th>Year<th>Win %<th>Price${rows}</table>`).slice(0, 2)).toEqual([
      { team_name: "Team 0", year: "1990", win_percent: "0", price: "10", currency: "EUR" },
      { team_name: "Team 1", win_percent: "1", price: "20", currency: "EUR" },
    ]);
  });

  test.each([
    ["dl", (n: number) => `<dt><a href="/${n}">Paper ${n}</a><dd>On the number ${n}`],
    ["div", (n: number) => `<h2><a href="/${n}">Paper ${n}</a></h2><p>On the number ${n}</p>`],
    [
      "table",
      (n: number) => `<tr class=top><td><a href="/${n}">Paper ${n}</a><tr><td><small>On the number ${n}</small>`,
    ],
  ])("an item may be a run of siblings in a %s", (tag, item) => {
    const fields = fieldsOf(`<${tag}>${times(5, item)}</${tag}>`);
    expect(fields).toEqual(
      [0, 1, 2, 3, 4].map((n) => ({ title: `Paper ${n}`, url: `${SITE}/${n}`, text: `On the number ${n}` })),
    );
  });

  test("labels name columns, tags share a cell, and found words stay in their sentence", () => {
    const tags = (n: number) => times(n + 1, (k) => `<a class=tag href="/t/${k}">t${k}</a> `);
    const facts = (n: number) => `<p>A <em>red</em> boat ${n}</p><p><b>Length:</b> ${n} m</p><div>${tags(n)}</div>`;
    expect(fieldsOf(times(4, (n) => card(n, facts(n))))[2]).toMatchObject({
      text: "A red boat 2",
      length: "2 m",
      tag: "t0, t1, t2",
    });
  });

  test.each([
    ['<time datetime="2022-03-04">Friday</time>', "2022-03-04"],
    ["March 4th, 2022", "2022-03-04"],
    ["04.03.2022", "2022-03-04"],
    ["25/03/2022", "2022-03-25"],
    ["2022年3月4日", "2022-03-04"],
    ["03/04/2022", "03/04/2022"],
    ["31.02.2022", undefined],
  ])("the date of %s is %s", (html, date) => {
    expect(fieldsOf(times(3, (n) => card(n, `<p>${html}</p>`)))[0]!.date).toBe(date);
  });

  test("menus, and the sections of a text, are no records", () => {
    expect(read(`<h1>Guide</h1>${times(5, (n) => `<section><h2>Step ${n}</h2>${PROSE.repeat(6)}</section>`)}`)).toEqual(
      [],
    );
    expect(read("")).toEqual([]);
  });

  test.each([
    ["questions", times(6, (n) => `<div class=faq><h3>What of flood ${n}?</h3>${PROSE}</div>`)],
    ["a tutorial", times(6, (n) => `<p>Now run step ${n} of it.</p><pre>make ${n}</pre>${PROSE}`)],
    [
      "links in a sentence",
      `<p>${times(8, (n) => `<a href="/${n}">the river ${n}</a> rose through the night, and `)}</p>`,
    ],
    [
      "columns of links",
      times(
        4,
        (n) =>
          `<div class=col><h4><a href="/${n}">Part ${n}</a></h4><ul>${times(5, (k) => `<li><a href="/${n}/${k}">Page ${n} ${k}</a>`)}</ul></div>`,
      ),
    ],
  ])("a page of %s has no records", (_, html) => {
    expect(read(`<h1>Help</h1>${html}`)).toEqual([]);
  });

  test("products are found behind a weightier menu, and above a long text", () => {
    const menu = `<div>${times(400, (n) => `<div class=kind><a href="/k/${n}">Kind ${n}</a></div>`)}</div>`;
    expect(read(`${menu}<h1>Books</h1><div>${times(9, card)}</div><div>${PROSE.repeat(80)}</div>`)).toHaveLength(9);
  });

  test("a search's results count also in the header", () => {
    const hit = (n: number) =>
      `<div><h2><a href="/${n}">Paper ${n}</a></h2><p>On the number ${n}</p><small>Part ${n}</small></div>`;
    const teaser = (n: number) =>
      `<li><a href="/t/${n}">Another topic ${n}</a><p>What else there is to read about ${n}</p>`;
    const page = `<header><div id=search-results>${times(8, hit)}</div></header><ul>${times(3, teaser)}</ul>`;
    expect(read(page)).toHaveLength(8);
  });

  test("a part that is streamed late is read, though it comes hidden", () => {
    expect(read(`<h1>Books</h1><div hidden id="S:1a">${times(4, card)}</div>`)).toHaveLength(4);
    expect(read(`<h1>Books</h1><div hidden id=more>${times(4, card)}</div>`)).toEqual([]);
  });

  test.each(["Product", "Event"])("a list stays one beside an advertised %s", (type) => {
    const head = linked({ "@type": type, name: "Grand tour", offers: { price: 9 } });
    expect(read(`<h1>Books</h1>${times(4, card)}`, head)).toHaveLength(4);
  });

  test("a list that declares each of its products is still a list", () => {
    const products = times(4, (n) =>
      linked({ "@type": "Product", name: `Book number ${n}`, offers: { price: n + 5 } }),
    );
    expect(read(`<h1>All our titles</h1>${times(4, card)}`, products).map(({ type }) => type)).toEqual(
      Array(4).fill("item"),
    );
  });
});

describe("products", () => {
  const RELATED = `<section><h2>See also</h2>${times(4, (n) => card(n, `<p class=price>$1.0${n}</p><p>SKU: R-${n}</p><p>Sold out</p>`))}</section>`;
  const kettle = (offers: unknown, more = {}) => linked({ "@type": "Product", name: "Kettle", offers, ...more });

  test("from the page alone, beside other products", () => {
    const own =
      "<h1>Kettle</h1><p>Item no. K-204</p><p><del>$49.00</del> <b>$39.00</b></p><p>$4.95 shipping</p><button>Add to basket</button>";
    expect(read(`<div>${own}</div>${RELATED}`)).toEqual([
      {
        url: `${SITE}/p`,
        type: "product",
        fields: {
          title: "Kettle",
          url: `${SITE}/p`,
          price: "39.00",
          currency: "USD",
          regular_price: "49.00",
          sku: "K-204",
          availability: "InStock",
        },
      },
    ]);
  });

  test.each([
    ["<p class=stock>Out of stock</p><button>Add to cart</button>", "OutOfStock"],
    ["<button class=add-to-cart disabled>Ausverkauft</button>", "OutOfStock"],
    ["<label>XL – sold out</label><button>In den Warenkorb</button>", "InStock"],
    ["<p hidden>Out of stock</p><p>In stock</p>", "InStock"],
    ["<p>Notify me when available</p>", "OutOfStock"],
    ["<p class=availability>Unavailable for store pickup</p><button>Add to cart</button>", "InStock"],
    ["", "InStock"],
    ["<p>Sold out</p><button>Add to cart</button>", undefined],
    ["<button disabled>Add to cart</button>", undefined],
    ["<button aria-disabled=true>Add to cart</button>", undefined],
  ])("the availability with %s is %s", (html, availability) => {
    const [record] = read(`<h1>Kettle</h1><p class=price>39,00 €</p>${html}`);
    expect([record!.type, record!.fields.availability]).toEqual(["product", availability]);
  });

  test("a declared offer is not in stock while its button is disabled", () => {
    const [fields] = fieldsOf("<h1>Kettle</h1><button disabled>Add to cart</button>", kettle({ price: 39 }));
    expect([fields!.price, fields!.availability]).toEqual(["39", undefined]);
  });

  test.each([
    ["en", "shop.example/p", "", undefined],
    ["es", "shop.example/p", "", undefined],
    ["en-US", "shop.example/p", "", "USD"],
    ["en-US", "shop.example/p", "<p>A free CAD file is included</p>", "USD"],
    ["en-US", "shop.example/p", "<footer>All prices are in NZD.</footer>", "NZD"],
    ["en-US", "shop.example/p", '<script>cart = {"currency":"AUD"}</script>', "AUD"],
    ["en-US", "shop.example/p", "<footer>Free delivery over C$50</footer>", undefined],
    ["en", "shop.example/p", "<footer>Free delivery over $50 CAD</footer>", "CAD"],
    ["en", "shop.example/p", "<footer>USD $ or CAD $</footer>", undefined],
    ["en", "shop.example/p", '<meta property="og:locale" content="en_AU">', "AUD"],
    ["en", "shop.example/en-sg/p", "", "SGD"],
    ["en", "nz.shop.example/p", "", "NZD"],
    ["en-US", "shop.ca/p", "", "CAD"],
    ["en", "shop.ca/p", "<footer>Prices in USD</footer>", "USD"],
  ])("a bare $ in %s at %s with %j is %s", (language, address, more, currency) => {
    const html = `<html lang=${language}><h1>Kettle</h1><p class=price>$39</p><button>Add to cart</button>${more}`;
    const { fields } = pageRecords(html, `https://${address}`)[0]!;
    expect([fields.price, fields.currency]).toEqual(["39", currency]);
  });

  test.each([
    "<p>Item #: K-204 Model #: X9</p>",
    "<table><tr><th>Artikelnummer<td>K-204</table>",
    "<p>Код товара: K-204</p>",
    "<span class=product-sku>K-204</span>",
    "<form><input type=hidden name=sku value=K-204></form>",
    '<script>track({ sku: "K-204" })</script>',
  ])("the code in %s", (html) => {
    expect(fieldsOf(`<h1>Kettle</h1><p class=price>£39</p>${html}`)[0]!.sku).toBe("K-204");
  });

  test("a declared name is matched in a script without spaces", () => {
    const head = linked({ "@type": "Product", name: "电热水壶", offers: { price: 59, priceCurrency: "CNY" } });
    expect(fieldsOf("<h1>家用电热水壶特价</h1>", head)).toMatchObject([{ title: "电热水壶", price: "59" }]);
  });

  test.each([
    ["its address", kettle({ price: 39, url: "/p" }), "", "/p?from=mail"],
    ["its name in the path", kettle({ price: 39 }), "", "/kettle"],
    ["its code in the path", kettle({ price: 39 }, { sku: "K-2040" }), "", "/K-2040"],
    ["the page's type", `${kettle({ price: 39 })}<meta property=og:type content=product>`, "", "/p"],
    ["its price by the button", kettle({ price: 39 }), "<p>39 €</p><button>Kaufen</button>", "/p"],
    [
      "its address among others",
      kettle({ price: 39 }, { url: "/p" }) +
        linked({ "@type": "Product", name: "Pot", url: "/q", offers: { price: 5 } }),
      "",
      "/p",
    ],
  ])("a declared product with another name than the page is known by %s", (_, head, body, path) => {
    expect(fieldsOf(`<h1>Wasserkocher</h1>${body}`, head, path)).toMatchObject([{ title: "Kettle", price: "39" }]);
  });

  test.each([
    ["in an offer", linked({ "@type": "Offer", price: 39, itemOffered: { "@type": "Product", name: "Kettle" } })],
    ["beside its offer", kettle(undefined) + linked({ "@type": "Offer", price: 39 })],
    ["as a book", linked({ "@type": "Book", name: "Kettle", offers: { price: 39 } })],
  ])("a product that is declared %s", (_, head) => {
    expect(read("<h1>Kettle</h1>", head)).toMatchObject([{ type: "product", fields: { price: "39" } }]);
  });

  test.each([
    ["has words beside it", "<h1>Kettle</h1><p>Price: £39 each</p>"],
    ["has a picture for its currency", "<h1>Kettle</h1><p class=price><i class=rupee></i><span>39</span></p>"],
    [
      "comes before the name",
      `<div><p>£39</p><button>Add to cart</button>${times(30, (n) => `<p>Term ${n}</p>`)}</div><h1>Kettle</h1>`,
    ],
    [
      "follows a reward",
      "<h1>Kettle</h1><p>Earn <span>£2</span> with your card, which is free for a year</p><p>£39</p>",
    ],
    [
      "follows a reward in parts",
      "<h1>Kettle</h1><p><span>Get</span> <span>£2</span> <span>in rewards with your card, free for a year</span></p><p>£39</p>",
    ],
    [
      "stands in one of like columns",
      ["<h1>Kettle</h1><p>£39</p><button>Add to cart</button>", "<h2>Cover</h2><p>£5</p>", "<h2>Fitting</h2><p>£9</p>"]
        .map((part, n) => `<div class=col>${part}<p>About part ${n}</p></div>`)
        .join(""),
    ],
    ["follows an advertisement", "<h1>Kettle</h1><div class=sponsored><p class=price>£5</p></div><p>£39</p>"],
    ["is far from the only heading", `<h1>Shop</h1>${times(400, (n) => `Aisle ${n}<br>`)}<p>SKU: K-204</p><p>£39</p>`],
  ])("a price that %s", (_, html) => {
    expect(read(html)).toMatchObject([{ type: "product", fields: { price: "39" } }]);
  });

  test("a price that is far from the name does not show that it can be had", () => {
    const [fields] = fieldsOf(
      `<p class=price>£39</p>${times(6, (n) => `<p>Note ${n}</p>`)}<h1>Kettle</h1><p>SKU: K-204</p>`,
    );
    expect([fields!.price, fields!.availability]).toEqual(["39", undefined]);
  });

  test("what is for sale is no recipe, though it has ingredients", () => {
    const parts = "<h2>Ingredients</h2><p>2% oil</p><h2>Directions</h2><p>Rub it in.</p>";
    expect(read(`<h1>Balm</h1><p>£9</p><button>Add to bag</button>${parts}`)[0]!.type).toBe("product");
  });

  test("a declared price without the tax gives way to the one that is shown", () => {
    const head = kettle({ price: "25.00", priceCurrency: "GBP" });
    expect(fieldsOf("<h1>Kettle</h1><p>£30.00</p>", head)[0]!.price).toBe("30.00");
    expect(fieldsOf("<h1>Kettle</h1><p>£4.00</p>", head)[0]!.price).toBe("25.00");
  });

  test("from microdata", () => {
    const html = `<div itemscope itemtype="https://schema.org/Product"><h1 itemprop=name>Kettle</h1><meta itemprop=sku content=K1>
      <p itemprop=brand itemscope itemtype="https://schema.org/Brand"><span itemprop=name>Acme</span></p>
      <p itemprop=offers itemscope itemtype="https://schema.org/Offer"><span itemprop=price>1.299,00</span>
      <meta itemprop=priceCurrency content=EUR><link itemprop=availability href="https://schema.org/SoldOut"></p></div>`;
    expect(fieldsOf(html)).toEqual([
      {
        title: "Kettle",
        url: `${SITE}/p`,
        price: "1299.00",
        currency: "EUR",
        sku: "K1",
        availability: "OutOfStock",
        brand: "Acme",
      },
    ]);
  });

  test("variants give the range of those in stock, or the one that the address names", () => {
    const offer = (n: number, price: number, availability: string) => ({
      sku: `K${n}`,
      url: `/p?v=${n}`,
      price,
      priceCurrency: "GBP",
      availability,
    });
    const head = kettle([offer(1, 10, "OutOfStock"), offer(2, 30, "InStock"), offer(3, 20, "InStock")]);
    expect(fieldsOf("<h1>Kettle</h1>", head)[0]).toMatchObject({
      price: "20",
      max_price: "30",
      sku: "K3",
      availability: "InStock",
    });
    expect(fieldsOf("<h1>Kettle</h1>", head, "/p?v=1")[0]).toMatchObject({
      price: "10",
      sku: "K1",
      availability: "OutOfStock",
    });
  });

  test("a declared price that the page has struck out gives way", () => {
    const [fields] = fieldsOf("<h1>Kettle</h1><p><s>£30</s> £25</p>", kettle({ price: "30.00", priceCurrency: "GBP" }));
    expect(fields).toMatchObject({ price: "25", regular_price: "30" });
  });

  test("a declared price may be in the shop's own notation", () => {
    expect(fieldsOf("<h1>Kettle</h1><p>2.449 €</p>", kettle({ price: "2.449" }))[0]).toMatchObject({
      price: "2449",
      currency: "EUR",
    });
  });

  test.each([null, 7, [[null]], { price: {} }, { price: "free", offers: 1 }])("survives the offers %j", (offers) => {
    expect(fieldsOf("<h1>Kettle</h1>", kettle(offers, { sku: "K-1", image: [null], brand: [{}] }))).toEqual([
      { title: "Kettle", url: `${SITE}/p`, sku: "K-1" },
    ]);
  });
});

describe("other things", () => {
  const place = { name: "Old Hall", address: { streetAddress: "1 Quay", addressLocality: "Leith" } };

  test.each([
    [
      "event",
      {
        "@type": "MusicEvent",
        startDate: "2030-05-01T20:00",
        location: place,
        offers: { price: 12, priceCurrency: "GBP" },
      },
      { date: "2030-05-01T20:00", location: "Old Hall, 1 Quay, Leith", price: "12", currency: "GBP" },
    ],
    [
      "job",
      {
        "@type": "JobPosting",
        description: "<p>Bake.</p><p>Sell.</p>",
        hiringOrganization: { name: "Acme" },
        baseSalary: { currency: "EUR", value: { minValue: 30, maxValue: 40 } },
      },
      { company: "Acme", salary: "30", max_salary: "40", currency: "EUR", description: "Bake.\nSell." },
    ],
    [
      "recipe",
      {
        "@type": "Recipe",
        totalTime: "PT1H5M",
        recipeIngredient: ["2 eggs", "Salt"],
        recipeInstructions: [{ itemListElement: [{ text: "Beat." }, { text: "Fry." }] }],
      },
      { total_minutes: "65", ingredients: "2 eggs\nSalt", instructions: "Beat.\nFry." },
    ],
    [
      "article",
      { "@type": "NewsArticle", datePublished: "2020-01-02", author: { "@id": "#a" } },
      { date: "2020-01-02", author: "Ann" },
    ],
  ])("a declared %s", (type, thing, fields) => {
    const head = linked({
      "@graph": [
        { name: "Spring", ...thing },
        { "@id": "#a", "@type": "Person", name: "Ann" },
      ],
    });
    expect(read(`<h1>Spring</h1>${PROSE.repeat(3)}`, head)).toEqual([
      { url: `${SITE}/p`, type, fields: { title: "Spring", url: `${SITE}/p`, ...fields } },
    ]);
  });

  test.each([
    [
      "event",
      "<dl><dt>When<dd>1 May 2030<dt>Where<dd>Old Hall<dt>Price<dd>£12</dl><a href=/t>Buy tickets</a>",
      { date: "2030-05-01", location: "Old Hall", price: "12" },
    ],
    [
      "job",
      "<p>Location: Leith</p><p>Salary: £30,000 - £40,000</p><h2>Duties</h2><p>Bake.<h2>Requirements</h2><p>Patience.<p><a href=/a>Apply now</a>",
      { location: "Leith", salary: "30000", max_salary: "40000" },
    ],
    [
      "recipe",
      "<h2>Ingredients</h2><ul><li>2 eggs<li>Salt</ul><h2>Method</h2><ol><li>Beat.<li>Fry.</ol>",
      { ingredients: "2 eggs\nSalt", instructions: "Beat.\nFry." },
    ],
    [
      "article",
      `<p>By Ann Reed</p><p>2 January 2020</p>${PROSE.repeat(4)}`,
      { date: "2020-01-02", author: "Ann Reed" },
    ],
  ])("an undeclared %s", (type, html, fields) => {
    expect(read(`<h1>Spring</h1>${html}`)).toMatchObject([{ type, fields: { title: "Spring", ...fields } }]);
  });
});
