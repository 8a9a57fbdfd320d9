import { renameSync } from "node:fs";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { documents, exportCrawl } from "../../src/api/export.js";
import { copies } from "../../src/api/read/copies.js";
import { documentOf } from "../../src/api/read/document.js";
import { fingerprintOf } from "../../src/model/hash.js";
import { parseQuery } from "../../src/products/search/query.js";
import { pack, packAnchors } from "../../src/products/search/rows.js";
import { type IndexHome, NEEDS, Part } from "../../src/products/search/search-index.js";
import { crawled, indexedIn } from "../search/crawled.js";
import { html, story, times, words } from "./pages.js";
import { moved, type Reply, served } from "./web.js";
import { collect, tempFolder } from "./workspace.js";

const page = (title: string, text: string, head = ""): string => html(title, `<p>${text}</p>`, head);
const banner = "<p>Our shop is closed on all public holidays and during the summer.</p>";
const robots = (content: string): string => `<meta name="robots" content="${content}">`;

/** What every index must do. `place` makes an empty one, and gives a function that opens it as a process would. */
export function indexContract(place: () => Promise<() => IndexHome>): void {
  async function indexed(routes: Record<string, Reply>) {
    const [crawl, openHome] = [await crawled(routes), await place()];
    return { ...crawl, ...indexedIn(openHome(), crawl), openHome };
  }

  test("understands words, phrases, exclusions and filters in many scripts", async () => {
    const { find, web } = await indexed({
      "/en": page("Boats", "Running a small sailing club by the river, with --dry-run."),
      "/docs/fr": page("Café", "La crème brûlée du sailing club. Straße.").replace('"en"', '"fr-CA"'),
      "/ja": page("案内", "東京の図書館は月曜日に休館します。猫がいる。"),
      "/zh": page("指南", "防火墙是一个过滤网关"),
      "/ko": page("안내", "패키지를 설치합니다"),
      "/hi": page("पृष्ठ", "हिन्दी भाषा"),
      "/notes.txt": served("text/plain", "Marmalade at the club"),
    });
    const expected: Record<string, string[]> = {
      runs: ["/en"],
      "CREME brulee": ["/docs/fr"],
      strasse: ["/docs/fr"],
      "the marmalade unheardof": ["/notes.txt"],
      図書館: ["/ja"],
      猫: ["/ja"],
      京都: [],
      大阪の図書館: ["/ja"],
      '"大阪の図書館"': [],
      防火墙: ["/zh"],
      패키지: ["/ko"],
      패키지가: ["/ko"],
      हिन्दी: ["/hi"],
      "--dry-run": ["/en"],
      '"small sailing" unheardof': ["/en"],
      '"sailing small"': [],
      "sailing -river": ["/docs/fr"],
      'club -"sailing club"': ["/notes.txt"],
      "-river": [],
      "club lang:fr": ["/docs/fr"],
      "sailing -lang:fr": ["/en"],
      "type:text": ["/notes.txt"],
      "club type:pdf type:text": ["/notes.txt"],
      [`club site:127.0.0.1:${web.port}/docs/`]: ["/docs/fr"],
      "club site:127.0.0.1:1": [],
      "club site:example.com": [],
    };
    for (const [query, paths] of Object.entries(expected)) expect(await find(query), query).toEqual(paths);

    const pieces = fc.constantFrom(
      ..."\" - * ( ) ^ : ' \\ & | ! <-> $1 ; NEAR AND NOT site: type: \0 \ud800 \u0301 \ue000 図 ก club".split(" "),
      " ",
    );
    const queries = fc.oneof(fc.string({ unit: "binary" }), fc.string({ unit: pieces }));
    await fc.assert(fc.asyncProperty(queries, async (query) => void (await find(query))));
  });

  const inLanguage = (language: string, text: string) => page("-", text).replace('"en"', `"${language}"`);

  test("stems each page by its own language, in words, phrases, exclusions and snippets", async () => {
    const { find, search } = await indexed({
      "/de": inLanguage("de-AT", "Die roten Häuser am Fluss"),
      "/fr": inLanguage("fr", "Les chevaux boivent du thé"),
      "/es": inLanguage("es", "La información de las canciones"),
      "/ru": inLanguage("ru", "Новые книги в библиотеке"),
      "/th": inLanguage("th", "ห้องสมุดประชาชนเปิดทำการตามปกติ"),
      "/my": inLanguage("my", "မြန်မာနိုင်ငံသည်"),
      "/en": page("-", "A car in the cheval glass"),
    });
    const expected: Record<string, string[]> = {
      Haus: ["/de"],
      '"rotes Haus"': ["/de"],
      '"Haus rotes"': [],
      "Fluss -Haus": [],
      "cheval -glass": ["/fr"],
      chevaux: ["/fr"],
      informacion: ["/es"],
      informaciones: ["/es"],
      canción: ["/es"],
      cara: [],
      '"новая книга"': ["/ru"],
      ห้องสมุด: ["/th"],
      '"เปิดทำการ"': ["/th"],
      ตา: [],
      မြန်မာနိုင်ငံ: ["/my"],
    };
    for (const [query, paths] of Object.entries(expected)) expect(await find(query), query).toEqual(paths);
    const marked = async (query: string) =>
      (await search(query)).flatMap(({ snippet, highlights }) => highlights.map((span) => snippet.slice(...span)));
    expect(await marked('"rotes Haus"')).toEqual(["roten Häuser"]);
    expect(await marked("новый книга")).toEqual(["Новые книги"]);
    expect(await marked("ทำการ")).toEqual(["ทำการ"]);
  });

  test("a page does not come first for being the only one in its language", async () => {
    const { find } = await indexed({
      ...Object.fromEntries(
        times(20, (at) => [`/${at}`, page("-", `${at < 6 ? "kernel kernel kernel" : ""} ${words(at, 40)}`)]),
      ),
      "/de": inLanguage("de", `kernel ${words("de", 40)}`),
    });
    expect((await find("kernel")).indexOf("/de")).toBe(6);
  });

  test("names with signs, and files by their names, find themselves first", async () => {
    const picture = (title: string, headers = {}) =>
      served("image/svg+xml", `<svg xmlns="http://www.w3.org/2000/svg" id="${title}"></svg>`, headers);
    const { find, search } = await indexed({
      "/c": page("C", "C is C, and a net is a net."),
      "/cpp": page("One", `We write C++17 in Notepad++. ${words(1, 90)}`),
      "/cs": page("Two", `We write C# (on ASP.NET). ${words(2, 90)}`),
      "/net": page("Net and notepad", "The net, the notepad."),
      "/talk": page("On blue-anchor.svg", "See blue-anchor.svg and blue-anchor.svg."),
      "/img/blue-anchor.svg": picture("a"),
      "/Tide%20Table.txt": served("text/plain", words(3, 500)),
      "/redBoat2024.svg": picture("d"),
      "/get": picture("b", { "content-disposition": "attachment; filename*=UTF-8''b%C3%B6e.svg" }),
      "/setup.html": page("Three", words(4)),
    });
    const expected: Record<string, string[]> = {
      C: ["/c"],
      "C++": ["/cpp"],
      "c#": ["/cs"],
      '"write C#"': ["/cs"],
      "write -C++": ["/cs"],
      "Notepad++": ["/cpp", "/net"],
      "blue-anchor.svg": ["/img/blue-anchor.svg", "/talk"],
      "anchor type:image": ["/img/blue-anchor.svg"],
      "tide table.txt": ["/Tide%20Table.txt"],
      '"red boat 2024"': ["/redBoat2024.svg"],
      redboat2024: ["/redBoat2024.svg"],
      "böe.svg": ["/get"],
      "setup.html": ["/setup.html"],
      html: [],
    };
    for (const [query, paths] of Object.entries(expected)) expect(await find(query), query).toEqual(paths);
    const [first] = await search(".NET");
    expect(first!.highlights.map((span) => first!.snippet.slice(...span))).toEqual([".NET"]);
    const [plus] = await search("C++");
    expect(plus!.highlights.map((span) => plus!.snippet.slice(...span))).toEqual(["C++"]);
  });

  test("a post outranks the listing that quotes it, and each is found by its kind", async () => {
    const opening = (at: number) => `${at === 0 ? "The narwhal came at dawn" : words(at, 5)}, ${words(`${at}a`, 25)}.`;
    const card = (at: number) =>
      `<article><h2><a href="/post/${at}">Story ${at}</a></h2><p>${opening(at)}</p></article>`;
    const post = (at: number) =>
      html(
        `Story ${at}`,
        `<a href="/">Home</a><article><h1>Story ${at}</h1><p>${opening(at)}</p>${times(8, (nth) => `<p>${words(`${at}-${nth}`, 60)}.</p>`).join("")}</article>`,
        '<meta property="og:type" content="article">',
      );
    const { find, search } = await indexed({
      "/": html("Logbook", `<main>${times(6, card).join("")}</main>`),
      ...Object.fromEntries(times(6, (at) => [`/post/${at}`, post(at)])),
    });
    expect((await search("narwhal")).map(({ kind }) => kind)).toEqual(["article", "listing"]);
    expect(await find("narwhal kind:listing")).toEqual(["/"]);
    expect(await find("narwhal -kind:listing")).toEqual(["/post/0"]);
    expect((await find("logbook"))[0]).toBe("/");
  });

  test("highlights a snippet, and obeys noindex and nosnippet", async () => {
    const { search, find } = await indexed({
      "/long": page("Long", `${words(1, 300)} the otters were swimming in Zürich ${words(2, 300)}`),
      "/hidden": page("Hidden", "ocelot", robots("noindex")),
      "/header": served("text/plain", "ocelot too", { "x-robots-tag": "noindex" }),
      "/error": { status: 404, body: page("Missing", "ocelot") },
      "/shy": page("Shy", "A wombat lives here", robots("nosnippet")),
      "/partly": page("Partly", "Open words. <span data-nosnippet>A secret quokka.</span>"),
    });
    const [hit] = await search("otter swims zurich");
    expect(hit!.highlights.map((span) => hit!.snippet.slice(...span))).toEqual(["otters", "swimming", "Zürich"]);
    expect(await find("ocelot")).toEqual([]);
    expect(await search("wombat")).toMatchObject([{ title: "Shy", snippet: "" }]);
    expect(await search("quokka")).toMatchObject([{ snippet: "Open words." }]);
  });

  test("pages marked noindex are counted, and found when they are asked for", async () => {
    const { indexing, web } = await indexed({
      "/open": page("Open", `ocelot ${words("open")}`),
      "/hidden": page("Hidden", `ocelot ${words("hidden")} <a href="/open">margay</a>`, robots("noindex")),
      "/header": served("text/plain", "ocelot too", { "x-robots-tag": "noindex" }),
    });
    const find = async (query: string, includeNoindex?: boolean) => {
      let leftOut = 0;
      const hits = await indexing.search(query, { includeNoindex, onNoindex: (pages) => (leftOut = pages) });
      return [hits.map(({ url, noindex }) => url.slice(web.origin.length) + (noindex ? "*" : "")).sort(), leftOut];
    };
    expect(await find("ocelot")).toEqual([["/open"], 2]);
    expect(await find("ocelot -too")).toEqual([["/open"], 1]);
    expect(await find("ocelot", true)).toEqual([["/header*", "/hidden*", "/open"], 0]);
    expect(await find("margay", true)).toEqual([["/hidden*"], 0]);
    expect(await find("")).toEqual([[], 0]);
  });

  test("anchor text and rank reach a redirect's or a duplicate's final page, unless a link is unendorsed", async () => {
    const links = `<a href="/old">zeppelin</a> <a href="/copy">airship</a> <a href="/spam" rel="ugc">casino</a>
    <figure><img src="/map.svg" alt="Walrus colony"></figure>`;
    const { indexing, search, web, find, revise } = await indexed({
      "/a": page("A", links),
      "/b": page("B", '<a href="/spam">lottery</a>', robots("nofollow")),
      "/old": moved("/older"),
      "/older": moved("/new"),
      "/new": page("New", `${words("new")} blimp`),
      "/copy": page("Copy", words("copy")),
      "/spam": page("Spam", words("spam")),
      "/map.svg": served("image/svg+xml", '<svg xmlns="http://www.w3.org/2000/svg"></svg>'),
    });
    expect(await indexing.home.ranksIfAny([fingerprintOf(web.url("/new"))])).toEqual(new Map());
    expect(await find("airship")).toContain("/copy");
    await revise("/copy", { duplicateOf: fingerprintOf(web.url("/new")) });
    expect((await find("zeppelin")).sort()).toEqual(["/a", "/new"]);
    expect((await find("airship")).sort()).toEqual(["/a", "/new"]);
    expect(await find("airship -blimp")).toEqual(["/a"]);
    expect(await find("casino lottery")).not.toContain("/spam");
    expect(await search('"walrus colony" type:image')).toMatchObject([{ snippet: "Walrus colony" }]);

    const ranks = await indexing.home.ranksIfAny(
      ["/a", "/new", "/spam", "/old", "/copy"].map(web.url).map(fingerprintOf),
    );
    const rank = (path: string): number | undefined => ranks.get(fingerprintOf(web.url(path)));
    expect(rank("/new")! / rank("/a")!).toBeCloseTo(1.85, 2);
    expect([rank("/spam"), rank("/old"), rank("/copy")]).toEqual([rank("/a"), undefined, undefined]);
  });

  test("of equal matches the better linked comes first, and a title beats a body", async () => {
    const { find } = await indexed({
      "/lonely": page("One", `heron ${words(1, 50)}`),
      "/linked": page("Two", `heron ${words(2, 50)}`),
      "/titled": page("Egret", words(3, 50)),
      "/mentions": page("Three", `egret ${words(4, 50)}`),
      ...Object.fromEntries(times(6, (at) => [`/fan/${at}`, page("Fan", `${words(at + 9)} <a href="/linked">→</a>`)])),
    });
    expect(await find("heron")).toEqual(["/linked", "/lonely"]);
    expect(await find("heron", { offset: 1 })).toEqual(["/lonely"]);
    expect(await find("egret")).toEqual(["/titled", "/mentions"]);
    await expect(find("egret", { limit: 0 })).rejects.toThrow("--limit must be a whole number");
  });

  test("the best page is found among thousands that match, however late it came", async () => {
    const textAt = (at: number): string => {
      const word = at % 25 < 12 ? "frequent " : "";
      const usual = at % 3 < 2 ? "usual " : "";
      return `common ${word.repeat(at === 6500 ? 9 : 1)}${usual.repeat(at === 6499 ? 3 : 1)}`;
    };
    const filler = times(7200, (at) => [`/n/${at}`, page(`Page ${at}`, textAt(at) + words(at, 12))]);
    const { find } = await indexed({
      ...Object.fromEntries(filler),
      "/titled": page("Common", "common ground"),
      "/rare": page("Last", "a common axolotl"),
    });
    expect((await find("common"))[0]).toBe("/titled");
    expect((await find("common axolotl"))[0]).toBe("/rare");
    expect(await find('"common ground" -axolotl')).toEqual(["/titled"]);
    expect((await find("frequent"))[0]).toBe("/n/6500");
    expect((await find("usual"))[0]).toBe("/n/6499");
    expect(await find("common", { limit: 8000 })).toHaveLength(7202);
  }, 180_000);

  test("a later revision replaces or removes a document, its anchor text too, without the network", async () => {
    const { web, find, revise } = await indexed({
      "/a": html("A", '<p>first edition <a href="/b">zeppelin</a></p>'),
      "/b": story("b"),
      "/next": html("Next", "<p>second edition</p>"),
    });
    const requests = web.requests.length;
    expect(await find("zeppelin")).toHaveLength(2);
    await revise("/a", {}, "/next");
    expect(await find("first zeppelin")).toEqual([]);
    await revise("/next", { soft404: true });
    expect(await find("second")).toEqual(["/a"]);
    await revise("/a", { state: "retired" });
    expect(await find("second")).toEqual([]);
    await revise("/a", { state: "fetched" });
    expect(await find("second")).toEqual(["/a"]);
    expect(web.requests).toHaveLength(requests);
  });

  test("a page indexed before its site's boilerplate was known ends up like the others", async () => {
    const paged = (at: number) => html(`${at}`, `<main><p>${words(at)}.</p><p>${words(`${at}b`)}.</p>${banner}</main>`);
    const routes = { "/0": paged(0) };
    const { site, web, indexing, find } = await indexed(routes);
    expect(await find("holidays")).toHaveLength(1);
    const later = Object.fromEntries(times(9, (at) => [`/${at + 1}`, paged(at + 1)]));
    Object.assign(routes, later);
    await site.crawl(Object.keys(later).map(web.url));
    expect(await find("holidays")).toEqual([]);
    expect(
      (await collect((await indexing.currentIndex({ wait: true, needs: NEEDS.search })).documents())).flat(),
    ).toHaveLength(10);
  });

  const ring = Object.fromEntries(
    times(8, (at) => {
      const link = `<a href="/${(at + 1) % 7}">signpost${at}</a>`;
      return [`/${at}`, html(`${at}`, `<main><h2>Part ${at}</h2><p>${words(at, 300)} ${link}.</p>${banner}</main>`)];
    }),
  );

  test("each command makes only the parts that it needs", async () => {
    const { indexing, find, web, revise } = await indexed(ring);
    const lacking = async () => {
      const index = await indexing.home.reader();
      const parts = [Part.Markdown, Part.Anchors, Part.Words, Part.Shingles];
      return Promise.all(parts.map(async (part) => (await index.state(part)).pending));
    };
    await exportCrawl(indexing, "markdown", { out: tempFolder() });
    expect(await lacking()).toEqual([0, 8, 8, 8]);
    expect(await (await indexing.home.reader()).state()).toMatchObject({ ranked: 0, linked: 0 });
    expect((await find("signpost2")).sort()).toEqual(["/2", "/3"]);
    expect(await lacking()).toEqual([0, 0, 0, 8]);
    await revise("/1", {}, "/7");
    expect(await copies(indexing, { text: words(7, 300) }, {})).toHaveLength(2);
    expect(await lacking()).toEqual([0, 0, 1, 0]);
    expect(await indexing.index({})).toMatchObject({ documents: 8, read: 0 });
    const referrers = await (await indexing.home.reader()).referrers(fingerprintOf(web.url("/3")), 0, 10);
    expect(referrers).toMatchObject([{ fingerprint: fingerprintOf(web.url("/2")) }]);
  });

  test("the results are the same in whichever order the parts are made", async () => {
    const crawl = await crawled({
      ...ring,
      "/album": html("Album", '<img src="/map.svg" alt="Walrus colony">'),
      "/map.svg": served("image/svg+xml", '<svg xmlns="http://www.w3.org/2000/svg"></svg>'),
      "/notes.txt": served("text/plain", `signpost3 ${words("notes")}`),
    });
    const { indexing } = indexedIn((await place())(), crawl);
    const uses = [
      () => indexing.search("signpost3 walrus holidays part", {}),
      () => documentOf(indexing, crawl.web.url("/4"), {}),
      () => collect(documents(indexing, {})),
      () => copies(indexing, { text: words(5, 300) }, {}),
    ];
    await indexing.index({});
    const expected: unknown[] = [];
    for (const use of uses) expected.push(await use());
    for (const order of ["0123", "2301", "3102"]) {
      const lock = (await indexing.home.tryLock())!;
      await lock.remove().finally(lock.release);
      for (const at of [...order].map(Number)) expect(await uses[at]!(), order).toEqual(expected[at]);
    }
  });

  test("words and shingles are made from the stored text, and an export waits for a body that is lost", async () => {
    const { indexing, find } = await indexed(ring);
    await exportCrawl(indexing, "sitemap", { out: `${tempFolder()}/sitemap.xml` });
    const file = `${indexing.archive}/dragline-00001.warc.gz`;
    renameSync(file, `${file}.away`);
    expect(await copies(indexing, { text: words(5, 300) }, {})).toHaveLength(1);
    expect(await find("signpost2")).toEqual(["/2"]);
    const onWarning = vi.fn();
    expect(await collect(documents(indexing, { onWarning }))).toEqual([]);
    expect(onWarning).toHaveBeenCalledWith(expect.stringContaining("Left out 8 pages"));
    renameSync(`${file}.away`, file);
    expect(await collect(documents(indexing, {}))).toHaveLength(8);
    expect((await find("signpost2")).sort()).toEqual(["/2", "/3"]);
  });

  test("a search ranks again only after a tenth has changed, and `index` after any change", async () => {
    const { indexing, find, revise } = await indexed(Object.fromEntries(times(30, (at) => [`/${at}`, story(at)])));
    expect(await indexing.index({})).toEqual({ documents: 30, read: 30, unreadable: 0, ranked: true });
    const steps: string[] = [];
    const search = () => find("story", { onProgress: ({ step }) => steps.push(step) });
    await search();
    expect(steps).toEqual([]);
    await revise("/3", { state: "retired" });
    await search();
    expect(steps).toContain("listing");
    expect(steps).not.toContain("ranking");
    expect(await indexing.index({})).toMatchObject({ documents: 29, read: 0, ranked: true });
    expect(await indexing.index({})).toMatchObject({ ranked: false });
  });

  test("a damaged document costs only itself", async () => {
    const { indexing, find } = await indexed({
      "/": html("Home", '<a href="/bad.pdf">annual report</a>'),
      "/bad.pdf": served("application/pdf", "%PDF-1.4 nonsense"),
    });
    const onWarning = vi.fn();
    expect(await indexing.index({ onWarning })).toMatchObject({ documents: 2, unreadable: 1 });
    expect(onWarning.mock.calls).toEqual([[expect.stringContaining("/bad.pdf")]]);
    expect(await find("annual type:pdf")).toEqual(["/bad.pdf"]);
  });

  test("a rare word counts for more than a common one", async () => {
    const { find } = await indexed({
      ...Object.fromEntries(
        times(12, (at) => [`/${at}`, page("Birds", `${at < 4 ? "gull gull gull" : ""} ${words(at, 40)}`)]),
      ),
      "/rare": page("Birds", `skua ${words("rare", 40)}`),
    });
    expect((await find("gull skua"))[0]).toBe("/rare");
  });

  test("a huge page is found by its last words and phrases, and no text fails a page", async () => {
    const long = "x".repeat(3000);
    const { indexing, search, find } = await indexed({
      "/long": page("Long", `${"the tide ".repeat(40_000)} turns the ebb ${long}`),
      "/varied": page("Varied", times(240_000, (at) => `v${at}`).join(" ")),
      "/odd": page('It\'s \\ "odd" {a,b} \0', `o'clock back\\slash <a href="/nul.txt">NULL "\\x00" {pelican}</a>`),
      "/nul.txt": served("text/plain; charset=utf-8", `${words("nul", 400)} before\0after`),
    });
    expect(await indexing.index({})).toMatchObject({ documents: 4, unreadable: 0 });
    for (const query of ['"tide turns the ebb"', long, 'tide -"the turns"'])
      expect(await find(query)).toEqual(["/long"]);
    for (const query of ['"tide the ebb"', `${long}x`, '"long the"']) expect(await find(query)).toEqual([]);
    for (const query of ["v50000", "v239999", '"v239998 v239999"', "v239999 -v240000 -tide type:html"])
      expect(await find(query), query).toEqual(["/varied"]);
    for (const query of ["v240000", "v1 -v239999", "v239999 type:text", '"v239999 v239998"'])
      expect(await find(query), query).toEqual([]);
    const [[early], [late]] = [await search("v50000"), await search("v239999")];
    expect(late!.score).toBe(early!.score);
    expect(await find("pelican type:text")).toEqual(["/nul.txt"]);
    expect((await search("o'clock"))[0]!.title).toContain('It\'s \\ "odd" {a,b}');
    expect(await find(times(3000, (at) => String.fromCharCode(0x4e00 + at)).join(""))).toEqual([]);
  });

  test("keeps NUL and lone surrogates, wherever a document's reader leaves them", async () => {
    const lock = (await (await indexed({ "/": "" })).openHome().tryLock())!;
    const index = await lock.writer();
    onTestFinished(() => index.close().then(lock.release));
    const odd = "nul\0 lone\ud800";
    const record = { file: "a", offset: 0, length: 1 };
    const source = {
      url: "http://a.test/",
      type: "image",
      mediaType: odd,
      title: odd,
      bytes: 1,
      record,
      noSnippet: false,
      unendorsed: [],
    };
    await index.takeIn([{ fingerprint: 1, url: source.url, fetchedAt: 5, ranked: true, duplicate: false, source }], 1);
    const about = { title: odd, language: odd, kind: "other", error: odd, usage: {}, blocks: [2 ** 32 - 1] };
    const tokens = { words: { title: odd, headings: odd, body: odd }, shingles: [-(2 ** 31), 2 ** 31 - 1] };
    const text = { ...about, text: pack(odd), details: pack({}) };
    await index.put([{ fingerprint: 1, document: text, anchors: packAnchors([[1, "a\0b"]]), ...tokens }]);
    await index.countAnchors();
    for await (const ids of index.unlabelled(10)) await index.relabel(ids);
    const document = (await index.document(1))!;
    expect(document).toMatchObject({ source, title: expect.stringMatching(/^nul\0 lone/), captions: ["a\0b"] });
    expect(document.text()).toBe(odd);
    expect(await index.match(parseQuery('"nul lone"'), 10)).toHaveLength(1);
    expect(await index.holders([-(2 ** 31)], 10)).toEqual([1]);
  });

  test("names the pages that hold a text, and their duplicates", async () => {
    const [first, second] = [words("first", 100), words("second", 100)];
    const { indexing, web, revise } = await indexed({
      "/half": page("Half", `${words("theirs", 400)} ${second}`),
      "/whole": page("Whole", `${first} ${second}`),
      "/mirror": story("mirror"),
    });
    await revise("/mirror", { duplicateOf: fingerprintOf(web.url("/half")) });
    expect(await copies(indexing, { text: `${first} ${second}` }, {})).toMatchObject([
      { url: web.url("/whole"), share: 1 },
      { url: web.url("/half"), share: 0.5 },
      { url: web.url("/mirror"), duplicateOf: web.url("/half") },
    ]);
    await revise("/whole", { state: "retired" });
    expect(await copies(indexing, { text: first }, {})).toEqual([]);
  });

  test("one process writes at a time, and the others read, also across a rebuild", async () => {
    const crawl = await indexed({ "/a": story("a"), "/b": story("b") });
    const home = crawl.openHome();
    const other = indexedIn(home, crawl);
    expect(await home.exists()).toBe(false);
    const hits = await crawl.search("story");
    expect(await other.indexing.index({ rebuild: true })).toMatchObject({ documents: 2, read: 2 });
    expect(await Promise.all([crawl.search("story"), crawl.search("story")])).toEqual([hits, hits]);

    await crawl.revise("/b", { state: "retired" });
    const lock = (await home.tryLock())!;
    const onWarning = vi.fn();
    expect(await crawl.find("story", { onWarning })).toHaveLength(2);
    expect(onWarning).toHaveBeenCalledWith(expect.stringContaining("1 page behind"));
    expect(await crawl.indexing.index({ onWarning: () => void lock.release() })).toMatchObject({ documents: 1 });
  });
}
