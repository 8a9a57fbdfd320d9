import { expect, test } from "vitest";
import { LIMITS } from "../model/limits.js";
import { LinkFlag } from "../model/links.js";
import { DEFAULTS, type Settings } from "../model/settings.js";
import { originOf, urlKey } from "./key.js";
import { type Candidate, crawlRules, judge } from "./rules.js";
import { Scope } from "./scope.js";

const SEED = "http://site.test/docs/";
const embed = { flags: LinkFlag.Embed };
const sitemap = (nesting: number) => ({ flags: LinkFlag.Sitemap, auxiliary: true, hints: { nesting } });

function reasonFor(href: string, settings: Partial<Settings>, more: Partial<Candidate>, signedIn = false): string {
  const scope = new Scope("prefix");
  scope.add({ url: SEED, source: "named" });
  const url = new URL(href, SEED).href;
  const link = { url, key: urlKey(url), origin: originOf(url), flags: LinkFlag.Link, depth: 1, auxiliary: false };
  const rules = crawlRules({ ...DEFAULTS, ...settings }, scope, signedIn, []);
  return judge(rules, { ...link, chain: undefined, hints: undefined, ...more })?.reason ?? "accepted";
}

test.each<[string, string, Partial<Settings>, Partial<Candidate>]>([
  ["accepted", "a", {}, {}],
  ["scope", "/blog", {}, {}],
  ["excluded", "a", { exclude: ["*/a"], include: ["*"] }, {}],
  ["excluded", "a", { include: ["*/b"] }, {}],
  ["accepted", "a", { include: ["*/b"] }, { flags: LinkFlag.Seed }],
  ["depth", "a", { depth: 0 }, {}],
  ["nofollow", "a", {}, { flags: LinkFlag.Forbidden }],
  ["extension", "a.png", {}, {}],
  ["extension", "thumbnail", {}, embed],
  ["accepted", "//cdn.test/a.png", { assets: true }, embed],
  ["scope", "//cdn.test/a.png", { assets: true, external: false }, embed],
  ["excluded", "//a.cdn.test./a.png", { assets: true, blockHosts: ["cdn.test"] }, embed],
  ["accepted", "//mycdn.test/a.png", { assets: true, blockHosts: ["cdn.test"] }, embed],
  ["excluded", "a", { blockHosts: ["site.test"] }, { flags: LinkFlag.Seed }],
  ["accepted", "/map.xml", {}, sitemap(LIMITS.sitemapDepth)],
])("%s: %s with %j and %j", (expected, href, settings, more) => expect(reasonFor(href, settings, more)).toBe(expected));

test("the longest URL is accepted, and no longer one", () => {
  const room = LIMITS.urlLength - SEED.length;
  expect([room, room + 1].map((length) => reasonFor("a".repeat(length), {}, {}))).toEqual(["accepted", "limit"]);
});

test("actions are skipped only when signed in, and never as a seed", () => {
  expect(reasonFor("logout", {}, {})).toBe("accepted");
  expect(reasonFor("logout", {}, {}, true)).toBe("action");
  expect(reasonFor("bye", {}, { flags: LinkFlag.Link | LinkFlag.Action }, true)).toBe("action");
  expect(reasonFor("logout", {}, { flags: LinkFlag.Seed }, true)).toBe("accepted");
  expect(reasonFor("logout", {}, { flags: LinkFlag.Seed, chain: [1] }, true)).toBe("action");
});
