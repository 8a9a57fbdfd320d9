import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { corpusFolder } from "../../../test/support/corpora.js";
import { damaged, flood } from "../../../test/support/mutations.js";
import { LIMITS } from "../../model/limits.js";
import { type UrlList, UrlListReader } from "./sitemap.js";
import { parseListDate } from "./xml-list.js";

const SITE = "https://a.test";

function read(content: string | Buffer, plainText = false, chunkBytes = 1 << 20): UrlList {
  const bytes = Buffer.from(content);
  const reader = new UrlListReader({ url: `${SITE}/maps/list`, plainText });
  for (let at = 0; at < bytes.length; at += chunkBytes) reader.write(bytes.subarray(at, at + chunkBytes));
  return reader.end();
}

const summary = ({ entries }: UrlList): string[] =>
  entries.map(({ kind, href }) => `${kind} ${href.replace(SITE, "")}`);
const url = (path: string, more = ""): string => `<url><loc>${SITE}${path}</loc>${more}</url>`;

const SITEMAP = `<?xml version="1.0"?><urlset>${url(
  "/é",
  `<lastmod>2024-03-01</lastmod><changefreq> Daily </changefreq><priority>0.8</priority>
   <image:image><image:loc>/i.png</image:loc></image:image><xhtml:link rel="alternate" hreflang="de" href="/de"/>
   <video:video><video:content_loc>/v.mp4</video:content_loc></video:video>`,
)}${url("/de", "<priority>7</priority><lastmod>soon</lastmod>")}</urlset>`;
const ATOM = `<feed xml:base="/blog/"><title>Our\n news</title><link rel="self" href="/feed"/><link rel="next" href="2"/>
  <entry xml:base="2024/"><source><link href="/no"/></source><link rel="enclosure" href="a.mp3"/><link href="a"/>
  <published>2020-01-01T00:00:00Z</published><updated>2024-01-01T01:00:00+01:00</updated></entry></feed>`;
const RSS = `<rss><channel><image><title>Logo</title></image><title>News</title><item><description><p>a<br>b</description>
  <link>/a</link><enclosure url="/a.mp3"/></item><item><guid>${SITE}/b</guid></item>
  <item><guid isPermaLink="false">${SITE}/no</guid></item></channel></rss>`;

test("a sitemap with extensions", () => {
  expect(read(SITEMAP)).toEqual({
    format: "sitemap",
    entries: [
      { href: `${SITE}/é`, kind: "page", lastModified: Date.UTC(2024, 2, 1), changeFrequency: "daily", priority: 0.8 },
      { href: `${SITE}/i.png`, kind: "media" },
      { href: `${SITE}/de`, kind: "page" },
      { href: `${SITE}/v.mp4`, kind: "media" },
    ],
  });
});

test.each([
  [
    "an index",
    "<sitemapindex><sitemap><loc>1.xml</loc></sitemap></sitemapindex>",
    "sitemap-index",
    ["sitemap /maps/1.xml"],
  ],
  ["Atom", ATOM, "feed", ["sitemap /blog/2", "page /blog/2024/a", "media /blog/2024/a.mp3"]],
  ["RSS 2.0", RSS, "feed", ["page /a", "media /a.mp3", "page /b"]],
  ["RSS 1.0", `<rdf:RDF><channel/><item rdf:about="${SITE}/a"/></rdf:RDF>`, "feed", ["page /a"]],
  ["other RDF", "<rdf:RDF><foaf:Person/></rdf:RDF>", undefined, []],
  ["a page", `<!doctype html><html><urlset>${url("/a")}`, undefined, []],
  ["lines of URLs, unasked", `${SITE}/a\n`, undefined, []],
])("%s", (_, text, format, entries) => {
  const list = read(text);
  expect([list.format, summary(list)]).toEqual([format, entries]);
});

test("a feed's title and dates", () => {
  expect([read(ATOM).title, read(RSS).title]).toEqual(["Our news", "News"]);
  expect(read(ATOM).entries[1]?.lastModified).toBe(Date.UTC(2024, 0, 1));
});

test.each<[string, string | Buffer, string[]]>([
  ["a script's warning", `<br /><b>Notice</b>: oops<!-- <html> -->\n<urlset>${url("/a")}`, ["/a"]],
  ["bare ampersands", `<urlset>${url("/?a&copy=1&amp;b&constructor;&")}`, ["/?a&copy=1&b&constructor;&"]],
  ["prefixes and capitals", "<s:URLSET><s:Url><s:LOC>\n<![CDATA[/a?b&c]]>\n</s:LOC></s:Url>", ["/a?b&c"]],
  ["a cut address", `<urlset>${url("/a")}<url><loc>${SITE}/b`, ["/a"]],
  ["missing end tags", "<urlset><url><loc>/a</loc><url><loc>/b</loc>", ["/a", "/b"]],
  ["joined files", `<urlset>${url("/a")}</urlset><?xml version="1.0"?><urlset>${url("/b")}</urlset>`, ["/a", "/b"]],
  ["other schemes", `<urlset><url><loc>mailto:a@a.test</loc></url>${url(`/${"a".repeat(9000)}`)}`, []],
  ["entities", `<!DOCTYPE urlset [<!ENTITY a "b"><!ENTITY c SYSTEM "c.txt">]><urlset>${url("/&a;&c;")}`, ["/&a;&c;"]],
  ["UTF-16", Buffer.from(`\ufeff<urlset>${url("/é")}`, "utf16le"), ["/é"]],
  ["UTF-16 without a BOM", Buffer.from(`<urlset>${url("/é")}`, "utf16le").swap16(), ["/é"]],
  [
    "a declared encoding",
    Buffer.from(`<?xml version="1.0" encoding="koi8-r"?><urlset>${url("/\xc1")}`, "latin1"),
    ["/а"],
  ],
  ["undeclared windows-1252", Buffer.from(`<urlset>${url("/é")}`, "latin1"), ["/é"]],
  ["lines of URLs", `\ufeff# <ours>\r${SITE}/a \r\nwords\n\n${SITE}/é`, ["/a", "/é"]],
])("reads %s, whole or a byte at a time", (_, content, paths) => {
  for (const chunkBytes of [1, 1 << 20]) {
    expect(summary(read(content, true, chunkBytes))).toEqual(paths.map((path) => `page ${path}`));
  }
});

test("is done as soon as the root is another", () => {
  const reader = new UrlListReader({ url: SITE, plainText: true });
  reader.write(Buffer.from('<?xml version="1.0"?><svg width="1">'));
  expect(reader.done).toBe(true);
});

test.each([
  ["2024", "2024-01-01T00:00:00.000Z"],
  ["2024-03-01 10:30", "2024-03-01T10:30:00.000Z"],
  ["2024-03-01T10:30:15.5-0230", "2024-03-01T13:00:15.500Z"],
  ["Thu, 05 Jan 17 13:34:52 +0100", "2017-01-05T12:34:52.000Z"],
  ["5 January 2017 13:34 EST", "2017-01-05T18:34:00.000Z"],
  ["05 Jan 2017 13:34:55", "2017-01-05T13:34:55.000Z"],
  ["2024-13-01", undefined],
  ["01/02/2024", undefined],
])("the date %s", (text, expected) => {
  expect(parseListDate(text)).toBe(expected && Date.parse(expected));
});

describe("limits", () => {
  const pages = (count: number): string =>
    Array.from({ length: count }, (_, n) => url(`/${n}`, `<image:loc>${SITE}/${n}.png</image:loc>`)).join("");

  test("count pages, not their images", () => {
    const full = read(`<urlset>${pages(LIMITS.sitemapUrls)}</urlset>`);
    expect([full.entries.length, full.cut]).toEqual([2 * LIMITS.sitemapUrls, undefined]);
    const over = read(`<urlset>${pages(LIMITS.sitemapUrls + 1)}</urlset>`);
    expect([over.entries.length, over.cut]).toEqual([2 * LIMITS.sitemapUrls, "more than 50,000 URLs"]);
  });

  test("size drops the line that it cuts", () => {
    const list = read(`${`${SITE}/a\n`.padEnd(LIMITS.sitemapBytes - 18, "x")}\n${SITE}/long-name`, true);
    expect([summary(list), list.cut]).toEqual([["page /a"], "larger than 50 MiB"]);
  });

  test("nesting", () => {
    const list = read(`<urlset>${url("/a")}${flood("<a>")}`);
    expect([summary(list), list.cut]).toEqual([["page /a"], "elements nested more than 512 deep"]);
  });
});

test("never throws, and gives only web URLs", () => {
  const inputs = damaged(SITEMAP, ATOM, RSS, `${SITE}/a\n${SITE}/b`);
  fc.assert(
    fc.property(inputs, fc.boolean(), fc.integer({ min: 1, max: 300 }), (bytes, plainText, chunkBytes) =>
      read(bytes, plainText, chunkBytes).entries.every(({ href }) => /^https?:\/\//i.test(href)),
    ),
  );
});

test.each(["<", "&", "&a", "</b>", "<!--", "<![CDATA[", "<!a", " ", "a", '<a b="', "<a b ", "]"])(
  "a flood of %j takes linear time",
  (unit) => {
    for (const start of ["", "<urlset><url><loc>"]) expect(read(start + flood(unit), true, 1000).entries).toEqual([]);
  },
);

const corpus = corpusFolder("sitemaps-feeds");

test.skipIf(!corpus)("every file of crawler-commons' sitemaps and feeds yields its URLs", () => {
  const files = readdirSync(corpus!, { recursive: true, encoding: "utf8" }).filter((file) => /[/\\].*\./.test(file));
  expect(files).toHaveLength(19);
  for (const file of files) {
    const stored = readFileSync(join(corpus!, file));
    const text = (file.endsWith(".gz") ? gunzipSync(stored) : stored).toString().replace(/<!--.*?-->/gs, "");
    // The files are regular enough for patterns to find their URLs independently.
    const written = text
      .replace(/<!\[CDATA\[|\]\]>/g, "")
      .matchAll(
        /(?:<(?:\w+:)?(?:loc|link|sitemap|(?:content|thumbnail|player)_loc)>\s*|<link href="(?![^>]*self)|^\ufeff?)(http[^\s<"]+)/gm,
      );
    const expected = [...written].map((found) => found[1]!.replaceAll("&amp;", "&"));
    const found = read(file.endsWith(".gz") ? gunzipSync(stored) : stored, true).entries.map(({ href }) => href);
    expect.soft(expected.length, file).toBeGreaterThan(0);
    expect.soft(found, file).toEqual(expect.arrayContaining(expected));
  }
});
