import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { damaged, flood } from "../../../test/support/mutations.js";
import { InputError } from "../../model/errors.js";
import { parseSeedList, type SeedList } from "./seed-list.js";

const A = "https://a.test/caf%C3%A9";
const B = "https://b.test/";
const LIST = `https://a.test/café\n${B}\n`;

const parse = (content: string | Buffer, name = "seeds"): SeedList => parseSeedList(Buffer.from(content), name);
const urls = ({ seeds }: SeedList): string[] => seeds.map(({ url }) => url);

function parseOrRefuse(content: string | Buffer): void {
  try {
    for (const url of urls(parse(content))) expect(url).toMatch(/^https?:\/\//);
  } catch (error) {
    expect(error).toBeInstanceOf(InputError);
  }
}

test.each<[string, string | Buffer]>([
  ["comments, blanks and repeats", `\ufeff# ours, all\r\n\r\n  ${A}  # note\r// old\rb.test\r\n${B}`],
  ["UTF-16", Buffer.from(`\ufeff${LIST}`, "utf16le")],
  ["big-endian UTF-16", Buffer.from(`\ufeff${LIST}`, "utf16le").swap16()],
  ["a replacement character in a note", `# \ufffd\n${LIST}`],
  ["gzip", gzipSync(LIST)],
  ["notes in Markdown", `- [Café](${A})\n2. <${B}>`],
  ["a code fence and colours", `\`\`\`text\n\x1b[31m${A}\x1b[0m\n${B}\n\`\`\``],
  ["labels", `Shop: ${A}\nBlog: ${B}`],
  ["one line with spaces", `${A} ${B}`],
  ["one line with commas", `${A},${B}`],
  ["a heading in the middle", `${A}\nLinks\n${B}`],
  ["title rows", `Links;;\nName;URL;Notes\n"Shop; main";${A};\n;;\nBlog;${B};"two\nlines"`],
  ["a named column among others", `referrer,Page URL\nhttps://no.test/,${A}\nhttps://no.test/,${B}`],
  ["a numbered table, joined twice", `#,url\n1,${A}\n#,url\n2,${B}`],
  ["unknown headings", `名前\t場所\nNode.js\t${A}\nBlog\t${B}`],
  ["no header", `${A},Our shop\n${B},Blog`],
  ["a stray quote", `name,url\n"Shop,${A}\n"Blog",${B}`],
  ["a Markdown table", `| Name | Link |\n|---|---|\n| Shop | ${A} |\n| Blog | ${B} |`],
  ["a JSON array", `// ours\n["${A}", "${B}",]`],
  ["JSON with # lines and no-break spaces", `# ours\n[\n\u00a0"${A}", # "new\n /* #2 */\u00a0"${B}"]`],
  ["JSON objects in a wrapper", JSON.stringify({ tags: ["x"], data: { rows: [{ pageUrl: A }, { at: B }] } }, null, 1)],
  ["JSON Lines", `{"url":"${A}"}\n\n{"url":"${B}",}\n`],
  ["a sitemap", `<urlset><url><loc>${A}</loc><image:loc>${B}i</image:loc></url><url><loc>${B}</loc></url></urlset>`],
  ["a feed", `<rss><channel><item><link>${A}</link></item><item><link>${B}</link></item></channel></rss>`],
])("reads %s", (_, content) => {
  expect(parse(content)).toEqual({ seeds: [{ url: A }, { url: B }], warnings: [] });
});

describe("among several columns of addresses", () => {
  const PAGES = ["https://a.test/x", "https://b.test/y?z=1"];

  test.each([
    "Domain,Landing page,Sessions\na.test,https://a.test/x,5\nb.test,https://b.test/y?z=1,7",
    "Domain,Landing page\nc.test,https://a.test/x\nd.test,https://b.test/y?z=1",
    "Website;Entry page\nhttps://www.a.test/;a.test/x\nb.test;b.test/y?z=1",
    "Hostname,Page path and screen class,Views\na.test,/x,5\nb.test,/y?z=1,7",
    "Page,Site\n/x,https://a.test/\nhttps://b.test/y?z=1,b.test",
    "host\tpath\na.test\tx\nb.test\ty?z=1",
    "Domain,URL,Logo\na.test,/x,https://a.test/a.png\nb.test,/y?z=1,https://b.test/b.png",
    "a.test,/x,5\nb.test,/y?z=1,7",
    "a.test,https://a.test/x\nb.test,https://b.test/y?z=1",
    '[{"domain":"a.test","page":"/x"},{"domain":"b.test","page":"https://b.test/y?z=1"}]',
    '{"website":"a.test","landingPage":"https://a.test/x"}\n{"website":"b.test","landingPage":"https://b.test/y?z=1"}',
  ])("the pages of %j are the seeds", (text) => {
    expect(urls(parse(text))).toEqual(PAGES);
  });

  test("the choice is plain where the other column holds the pages' sites", () => {
    expect(parse("Domain,Landing page,Sessions\na.test,/x,5\nb.test,https://b.test/y?z=1,7")).toEqual({
      seeds: PAGES.map((url, at) => ({ url, weight: [5, 7][at] })),
      warnings: [],
    });
  });

  test.each([
    ["Domain,Zielseite\na.test,/x", "https://a.test/x", '"zielseite", not from "domain"'],
    ["Old URL,New URL\nhttps://a.test/x,https://a.test/y", "https://a.test/x", '"old url", not from "new url"'],
    ["Website,Profile\na.test,https://social.test/a", "https://a.test/", '"website", not from "profile"'],
    ["Domain,Logo\na.test,https://a.test/logo.png", "https://a.test/", '"domain", not from "logo"'],
    ['[{"website":"a.test","profile":"https://social.test/a"}]', "https://a.test/", '"website", not from "profile"'],
  ])("a doubt about %j is said", (text, url, warning) => {
    expect(parse(text)).toEqual({ seeds: [{ url }], warnings: [expect.stringContaining(warning)] });
  });

  test("a column named url is taken at its word", () => {
    expect(parse("Sitemap,URL\nhttps://b.test/map.xml,b.test")).toEqual({ seeds: [{ url: B }], warnings: [] });
  });

  test("paths without a host are refused", () => {
    expect(() => parse("Landing page,Sessions\n/x,5\n/y,7")).toThrow(/line 2: .* is a path/);
  });
});

test.each([",", " "])("a password may hold %j", (mark) => {
  const url = `https://me:pass${mark}word@a.test/`;
  expect(parse(url)).toEqual({ seeds: [{ url: new URL(url).href }], warnings: [] });
});

describe("a comma in a URL", () => {
  test("stays in a plain list", () => {
    expect(urls(parse(`Links, January\n${B}a,b\n${A}\n${B}`))).toEqual([`${B}a,b`, A, B]);
    expect(parse(`url\n${B}a,b`)).toEqual({ seeds: [{ url: `${B}a,b` }], warnings: [] });
  });

  test("is pointed out where it may separate columns, unless the file's name says so", () => {
    const text = `${B}a,1\n${B}b,2`;
    expect(parse(text).warnings).toEqual([expect.stringContaining('line 1: "," is read as part of the URL')]);
    expect(urls(parse(text, "seeds.csv"))).toEqual([`${B}a`, `${B}b`]);
  });
});

test.each([
  [`url,weight\n${A},"1,200.5"\n${B},`, [1200.5, undefined], 0],
  [`url;Weight\n${A};1.200\n${B};0,5`, [1200, 0.5], 0],
  [`url\tPageviews\n${A}\t1.200\n${B}\t2 500`, [1200, 2500], 0],
  [`url weight\n${A} 50%\n${B} 2k`, [0.5, 2000], 0],
  [`url;weight\n${A};1,200\n${B};3`, [1200, 3], 1],
  [`url,weight\n${A},n/a\n${B},-1`, [undefined, undefined], 2],
  [`[{"url":"${A}","visits":1.234},{"url":"${B}","visits":"7"}]`, [1.234, 7], 0],
  [`{"${A}":2,"${B}":0}`, [2, 0], 0],
])("the weights of %j", (text, weights, warningCount) => {
  const { seeds, warnings } = parse(text);
  expect([seeds.map(({ weight }) => weight), warnings.length]).toEqual([weights, warningCount]);
});

test.each([
  [`${A}\r\n\r\nhtp://x.test\r\n${B}`, 'line 3: "htp://x.test" does not begin'],
  [`${A}\nme@x.test\n${B}`, "line 2"],
  [`${A}\nhttps://x.test/\0\n${B}`, "line 2"],
  [`${A} our shop\n${B}`, "line 1: the text after"],
  [`name,url\n"two\nlines",${A}\nNone,\nBlog,${B}`, "line 4: this row has no URL"],
  [`{"url":"${A}"}\n{"url":\n{"url":"${B}"}`, "line 2: not valid JSON"],
  [`{"urls": ["https://lost.test/"],\n"urls": ["${A}", "${B}"]}`, 'line 2: "urls" is given twice'],
  [`{"url":"${A}"}\n{"url":"https://lost.test/","url":"${B}"}`, 'line 2: "url" is given twice'],
  [`["${A}", 7, "${B}"]`, "item 2"],
  [`<urlset><url><loc>${A}</loc></url><url><loc>/x</loc></url><url><loc>${B}</loc></url></urlset>`, 'entry 2: "/x"'],
  [`<urlset><url><loc>${A}</loc></url><url><loc>${B}</loc></url><url><lo`, "at the end: the file breaks off"],
])("names the bad part of %j and uses the rest", (text, warning) => {
  const list = parse(text);
  expect([urls(list), list.warnings]).toEqual([[A, B], [expect.stringContaining(`seeds, ${warning}`)]]);
});

test.each<[string | Buffer, RegExp]>([
  ["# nothing\n", /holds no usable URL/],
  ["one\ntwo", /no usable URL.*line 1: "one"/s],
  ["PK\x03\x04", /spreadsheet.*Save it as CSV/],
  [Buffer.from([1, 2, 3, 4]), /not a text file/],
  [Buffer.from(LIST, "latin1"), /not valid UTF-8.*"CSV UTF-8"/],
  [Buffer.concat([Buffer.from(LIST), Buffer.from(LIST, "latin1")]), /not valid UTF-8/],
  [Buffer.from(B, "utf16le"), /UTF-16 without a byte order mark.*in UTF-8/],
  [gzipSync(LIST).subarray(0, 20), /damaged/],
  ["<!doctype html><html>", /no sitemap or feed/],
  [`[\n"${A}"\n"${B}"]`, /line 3: not valid JSON/],
])("refusal %# names the cause", (content, message) => {
  expect(() => parse(content)).toThrow(message);
});

test("throws nothing but InputError", () => {
  const samples = [
    LIST,
    `a;url;weight\n"b;c";${A};1,5`,
    `{"urls":[{"url":"${A}","weight":1}]}`,
    `<rss><item><link>${A}`,
  ];
  fc.assert(fc.property(damaged(...samples), parseOrRefuse));
});

test.each([" ", "\n", "\r", ",", '"', "[", "a", "a.", "@", ":", "<", "/*", `${B}\n`, `"${"x".repeat(200)}\n`])(
  "flood %# spoils only its own lines",
  (unit) => {
    const text = `${flood(unit).slice(0, 1e6)}x`;
    expect(urls(parse(`url,weight\n${A},1\n${B},${text}`))).toEqual([A, B]);
    expect(() => parse(`{${text}`)).toThrow(InputError);
    if (unit.includes(B)) expect(urls(parse(text))).toEqual([B]);
    else expect(() => parse(text)).toThrow(InputError);
  },
);
