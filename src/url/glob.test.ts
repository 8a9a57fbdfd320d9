import fc from "fast-check";
import { expect, test } from "vitest";
import { flood } from "../../test/support/mutations.js";
import { Glob } from "./glob.js";

test.each([
  ["/blog/*", "http://site.test/blog/a/b?c", true],
  ["/blog", "http://site.test/blog/", false],
  ["*?sort=*", "http://site.test/a?sort=up", true],
  ["/a.b", "http://site.test/aXb", false],
  ["*site*", "http://site.test/", false],
  ["*://*.site.test/*", "https://cdn.site.test/a", true],
  ["/café/*", "http://site.test/caf%C3%A9/a", true],
  ["/caf%C3%A9/*", "http://site.test/caf%C3%A9/a", true],
  ["https://bücher.test/*", "https://xn--bcher-kva.test/a", true],
  ["/x*", "http://site.test/%E9%", false],
])("%s on %s: %s", (glob, url, expected) => expect(new Glob(glob).matches(url)).toBe(expected));

test("agrees with a regular expression", () => {
  const text = (letters: string) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 7 });
  fc.assert(
    fc.property(text("ab*"), text("ab"), (glob, path) => {
      const expected = new RegExp(`^${glob.replaceAll("*", ".*")}$`).test(path);
      expect(new Glob(`/${glob}`).matches(`http://site.test/${path}`)).toBe(expected);
    }),
    { numRuns: 3000 },
  );
});

test("never backtracks", () => {
  expect(new Glob(`${"*a".repeat(50)}*b*`).matches(`http://site.test/${flood("a")}`)).toBe(false);
});
