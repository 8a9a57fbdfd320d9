import { expect, test } from "vitest";
import type { Host } from "../../core/frontier/host.js";
import type { ParsedPage } from "../../core/parse/parser.js";
import { LinkFlag } from "../../model/links.js";
import { isLeftAlone, Sample } from "./sampling.js";

test("many patterns that gain nothing cost few renderings, and hide no section that gains", () => {
  const host = { lessons: {} } as Host;
  const isTried = (path: string, script: string, gains: boolean): boolean => {
    const sent = { links: [{ url: `http://a${script}`, flags: LinkFlag.Embed }] } as ParsedPage;
    const sample = new Sample(host, `http://a${path}`, sent, "possible");
    if (sample.passesOver()) return false;
    sample.learn(gains);
    return true;
  };
  const posts = (first: string): string[] => [..."abcdefghijklmnopqrstuvwxyz"].map((last) => `/${first}${last}/`);
  expect(posts("x").filter((path) => isTried(path, "/theme.js", false))).toHaveLength(8 + 3);
  expect(isLeftAlone(host, "http://a/xz/")).toBe(true);
  expect(isTried("/shop/1", "/shop.js", true)).toBe(true);
  for (const path of posts("y")) isTried(path, "/shop.js", false);
  expect(isTried("/shop/2", "/shop.js", true)).toBe(true);
});

test("a banner repeats whatever the page, and other text of the same length does not", () => {
  const sample = new Sample({ lessons: {} } as Host, "http://a/", {} as ParsedPage, "possible");
  const repeats = (sent: string, rendered: string, added: string): boolean =>
    sample.repeats(Buffer.from(`<p>${sent}`), Buffer.from(`<p>${rendered}</p><div>${added}</div>`), []);
  expect(repeats("One", "One", "We use cookies")).toBe(false);
  expect(repeats("Caf&eacute;", "Café", "We use cookies")).toBe(true);
  expect(repeats("Three", "Three", "A fine product")).toBe(false);
});
