import fc from "fast-check";
import { expect, test } from "vitest";
import { fingerprintOf } from "../../src/model/hash.js";
import { html, times, words } from "../support/pages.js";
import { moved, served } from "../support/web.js";
import { pagesOf } from "../support/workspace.js";
import { crawled } from "./crawled.js";

const page = (title: string, text: string, head = ""): string => html(title, `<p>${text}</p>`, head);
const robots = (content: string): string => `<meta name="robots" content="${content}">`;

test("understands words, phrases, exclusions and filters in many scripts", async () => {
  const { find, web } = await crawled({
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
    ...'" - * ( ) ^ : NEAR AND NOT site: type: \0 \ud800 \u0301 \ue000 図 ก club'.split(" "),
    " ",
  );
  const queries = fc.oneof(fc.string({ unit: "binary" }), fc.string({ unit: pieces }));
  await fc.assert(fc.asyncProperty(queries, async (query) => void (await find(query))));
});

test("highlights a snippet, and obeys noindex and nosnippet", async () => {
  const { site, find } = await crawled({
    "/long": page("Long", `${words(1, 300)} the otters were swimming in Zürich ${words(2, 300)}`),
    "/hidden": page("Hidden", "ocelot", robots("noindex")),
    "/header": served("text/plain", "ocelot too", { "x-robots-tag": "noindex" }),
    "/error": { status: 404, body: page("Missing", "ocelot") },
    "/shy": page("Shy", "A wombat lives here", robots("nosnippet")),
    "/partly": page("Partly", "Open words. <span data-nosnippet>A secret quokka.</span>"),
  });
  const [hit] = await site.search("otter swims zurich");
  expect(hit!.highlights.map((span) => hit!.snippet.slice(...span))).toEqual(["otters", "swimming", "Zürich"]);
  expect(await find("ocelot")).toEqual([]);
  expect(await site.search("wombat")).toMatchObject([{ title: "Shy", snippet: "" }]);
  expect(await site.search("quokka")).toMatchObject([{ snippet: "Open words." }]);
});

test("anchor text and rank reach a redirect's or a duplicate's final page, unless a link is unendorsed", async () => {
  const links = `<a href="/old">zeppelin</a> <a href="/copy">airship</a> <a href="/spam" rel="ugc">casino</a>
    <figure><img src="/map.svg" alt="Walrus colony"></figure>`;
  const { site, web, find, revise } = await crawled({
    "/a": page("A", links),
    "/b": page("B", '<a href="/spam">lottery</a>', robots("nofollow")),
    "/old": moved("/older"),
    "/older": moved("/new"),
    "/new": page("New", `${words("new")} blimp`),
    "/copy": page("Copy", words("copy")),
    "/spam": page("Spam", words("spam")),
    "/map.svg": served("image/svg+xml", '<svg xmlns="http://www.w3.org/2000/svg"></svg>'),
  });
  expect((await site.why(web.url("/new"))).rank).toBeUndefined();
  expect(await find("airship")).toContain("/copy");
  await revise("/copy", { duplicateOf: fingerprintOf(web.url("/new")) });
  expect((await find("zeppelin")).sort()).toEqual(["/a", "/new"]);
  expect((await find("airship")).sort()).toEqual(["/a", "/new"]);
  expect(await find("airship -blimp")).toEqual(["/a"]);
  expect(await find("casino lottery")).not.toContain("/spam");
  expect(await site.search('"walrus colony" type:image')).toMatchObject([{ snippet: "Walrus colony" }]);

  const pages = await pagesOf(site);
  const rank = (path: string): number | undefined => pages.get(web.url(path))!.rank;
  expect(rank("/new")! / rank("/a")!).toBeCloseTo(1.85, 2);
  expect([rank("/spam"), rank("/old"), rank("/copy")]).toEqual([rank("/a"), undefined, undefined]);
  expect((await site.why(web.url("/new"))).rank).toBe(rank("/new"));
});

test("of equal matches the better linked comes first, and a title beats a body", async () => {
  const { find } = await crawled({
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

test("the best page is found also when too many match to score them all", async () => {
  const filler = times(3200, (at) => [`/n/${at}`, page(`Page ${at}`, `common ${words(at, 12)}`)]);
  const { find } = await crawled({
    ...Object.fromEntries(filler),
    "/titled": page("Common", "common ground"),
    "/rare": page("Last", "a common axolotl"),
  });
  expect((await find("common"))[0]).toBe("/titled");
  expect((await find("common axolotl"))[0]).toBe("/rare");
  expect(await find("common", { limit: 4000 })).toHaveLength(3202);
});
