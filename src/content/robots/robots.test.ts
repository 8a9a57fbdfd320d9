import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { corpusFolder } from "../../../test/support/corpora.js";
import { damaged, flood } from "../../../test/support/mutations.js";
import { LIMITS } from "../../model/limits.js";
import { productToken } from "./product-token.js";
import { disallowingRule, parseRobots, type Robots, usageFor } from "./robots.js";

const parse = (text: string, agent = "dragline"): Robots => parseRobots(Buffer.from(text), agent);
const allows = (text: string, path: string): boolean => disallowingRule(parse(text), path) === undefined;

describe("rules", () => {
  test.each([
    ["Disallow: /a", "/a/b", false],
    ["Disallow: /a", "/A", true],
    ["Disallow:", "/a", true],
    ["Disallow: /", "/robots.txt", true],
    ["Disallow: /a\nAllow: /a", "/a", true],
    ["Allow: /a\nDisallow: /a/b", "/a/b", false],
    ["Disallow: /*.pdf$", "/a.pdf.pdf", false],
    ["Disallow: /*.pdf$", "/a.pdf?x", true],
    ["Disallow: /ab*b$", "/ab", true],
    ["Disallow: /a$b", "/a$b", false],
    ["Disallow: /a%2Ab", "/a*b", false],
    ["Disallow: /a%2Ab", "/axb", true],
    ["Disallow: /voilà", "/voil%c3%a0", false],
    ["Disallow: /%7Eme", "/~me", false],
    ["Disallow: /a%2Fb", "/a/b", true],
    ["Disallow: /my files", "/my%20files/a", false],
    ["Disallow: /a # note", "/a", false],
    ["Dissallow : /a", "/a", false],
    ["disalow /a", "/a", false],
    ["Disallow / unless asked", "/a", true],
  ])("%j on %s allows: %s", (rules, path, expected) => {
    expect(allows(`User-agent: *\n${rules}`, path)).toBe(expected);
  });

  test("names the deciding line, also after a trip through JSON", () => {
    const robots = parse("user-agent: *\ndisallow: /p\ndisallow:/privé # ours");
    expect(disallowingRule(JSON.parse(JSON.stringify(robots)), "/priv%C3%A9/x")).toBe("Disallow: /privé");
  });

  test("matches as a regular expression would", () => {
    const letters = (...units: string[]): fc.Arbitrary<string> => fc.string({ unit: fc.constantFrom(...units) });
    fc.assert(
      fc.property(letters("a", "b", "*"), fc.constantFrom("", "$"), letters("a", "b"), (pattern, end, path) => {
        const matches = new RegExp(`^${pattern.replaceAll("*", ".*")}${end}`).test(path);
        expect(allows(`User-agent: *\nDisallow: /${pattern}${end}`, `/${path}`)).toBe(!matches);
      }),
    );
  });
});

describe("groups", () => {
  test.each([
    ["ours replaces *", "User-agent: *\nDisallow: /\nUser-agent: DragLine/2\nDisallow:", true],
    ["ours are merged", "User-agent: dragline\nAllow: /x\nUser-agent: dragline\nDisallow: /a", false],
    ["names share a group", "User-agent: dragline\n\nUser-agent: other\nDisallow: /", false],
    ["names on one line", "User-agent: other, dragline\nDisallow: /", false],
    ["a longer name is not ours", "User-agent: dragline-news\nDisallow: /", true],
    ["rules before any group", "Disallow: /", true],
    ["a BOM and bare returns", "\ufeffUser-agent: *\rDisallow: /a", false],
  ])("%s", (_, text, expected) => {
    expect(allows(text, "/a")).toBe(expected);
  });

  test.each(["MJ12bot", "360Spider"])("a crawler called %s obeys the group of that name", (name) => {
    expect(disallowingRule(parse(`User-agent: ${name}\nDisallow: /`, productToken(`${name}/1.0`)), "/")).toBeDefined();
  });

  test("reads UTF-16", () => {
    const body = Buffer.from("\ufeffUser-agent: *\r\nDisallow: /é", "utf16le");
    expect(disallowingRule(parseRobots(body, "dragline"), "/%C3%A9")).toBeDefined();
    expect(disallowingRule(parseRobots(body.swap16(), "dragline"), "/%C3%A9")).toBeDefined();
  });

  test.each([
    ["User-agent: *\nCrawl-delay: 0.25", 250],
    ["User-agent: *\nCrawl-delay: 1,5", 1500],
    ["User-agent: *\nCrawl-delay: soon\nCrawl-delay: -1", undefined],
    ["User-agent: *\nCrawl-delay: 1\n\nUser-agent: slowbot\nCrawl-delay: 99", 1000],
    ["User-agent: *\nCrawl-delay: 9\nDisallow:\nUser-agent: dragline\nCrawl-delay: 2", 2000],
  ])("the delay of %j is %s", (text, expected) => {
    expect(parse(text).crawlDelayMs).toBe(expected);
  });

  test("sitemaps belong to no group", () => {
    const text = "Sitemap: https://a.test/1\nUser-agent: other\nSite-map: /2\nSitemap: https://a.test/1\nSitemap:";
    expect(parse(text).sitemaps).toEqual(["https://a.test/1", "/2"]);
  });
});

test("drops the line that the size limit cuts, and what follows", () => {
  const text = `${"User-agent: *\nDisallow: /a\n#".padEnd(LIMITS.robotsBytes - 12, "x")}\nDisallow: /b\nDisallow: /c`;
  expect(["/a", "/b", "/c"].map((path) => allows(text, path))).toEqual([false, true, true]);
});

test("usage follows the longest path that mentions each purpose", () => {
  const robots = parse(`User-agent: *
    Content-Signal: search=yes, ai-train=yes
    Content-Usage: train-ai=n
    Content-Usage: /open/ train-ai=y
    Disallow:
    User-agent: other
    Content-Signal: search=no`);
  expect(usageFor(robots, "/a")).toEqual({ search: true, "ai-train": false });
  expect(usageFor(robots, "/open/a")).toEqual({ search: true, "ai-train": true });
  expect(usageFor(parse("Content-Signal: ai-input=no"), "/")).toEqual({ "ai-input": false });
});

test.each([
  ["dragline/0.1 (+https://example.com/)", "dragline"],
  ["Mozilla/5.0 (compatible; MyBot/1.0; +http://example.com/bot)", "mybot"],
  ["Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; MJ12bot/2) Chrome/120 Safari/537.36", "mj"],
  ["Mozilla/5.0 (X11; Linux) Gecko/20100101 Firefox/120.0 Our_Crawler/3", "our_crawler"],
  ["Mozilla/5.0 (X11; Linux) Gecko/20100101 Firefox/120.0", "mozilla"],
  ["", ""],
])("the product token of %j is %j", (userAgent, expected) => {
  expect(productToken(userAgent)).toBe(expected);
});

test("never throws", () => {
  const sample = "User-agent: *\nAllow: /a*%4$\nDisallow: /é\nCrawl-delay: 1e999\nContent-Usage: /a all=n\nSitemap: /s";
  fc.assert(
    fc.property(damaged(sample), fc.string({ unit: "binary" }), (body, path) => {
      const robots = parseRobots(body, productToken(path));
      expect(JSON.parse(JSON.stringify(robots))).toEqual(robots);
      disallowingRule(robots, path);
      usageFor(robots, path);
    }),
  );
});

test("wildcards and floods take linear time", () => {
  expect(allows(`User-agent: *\nDisallow: /${"*a".repeat(200_000)}*b$`, `/${flood("a")}`)).toBe(true);
  for (const unit of [" ", "User-agent: a\n", "Disallow: /a\n", "%", "a,"]) parse(`User-agent: ${flood(unit)}`);
});

test("refuses a URL that would cost too much to check", () => {
  const robots = parse(`User-agent: *\n${"Disallow: /*ab\nContent-Usage: /*ab all=y\n".repeat(10_000)}`);
  const long = `/${"a".repeat(8000)}`;
  expect([disallowingRule(robots, "/aaa"), usageFor(robots, "/aaa")]).toEqual([undefined, {}]);
  expect(disallowingRule(robots, long)).toContain("too many wildcard rules");
  expect(usageFor(robots, long).search).toBe(false);
});

const corpus = corpusFolder("robots");

test.skipIf(!corpus)("agrees with the standard cases of Google's robots.txt tests", () => {
  type Case = { robots_base64: string; url: string; agent: string; allowed: boolean; kind: string };
  const cases: Case[] = JSON.parse(readFileSync(join(corpus!, "cases.json"), "utf8"));
  const differing = cases.flatMap(({ robots_base64, url, agent, allowed, kind }, index) => {
    const robots = parseRobots(Buffer.from(robots_base64, "base64"), agent);
    const refusal = disallowingRule(robots, url.replace(/^\w+:\/\/[^/?]*|#.*/g, ""));
    return kind === "standard" && (refusal === undefined) !== allowed ? [index] : [];
  });
  // These expect /robots.txt to be refused, or equal paths in two spellings to differ, both against RFC 9309.
  expect(differing).toEqual([110, 112, 113, 193, 199, 203, 344]);
});
