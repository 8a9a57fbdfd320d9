import fc from "fast-check";
import { expect, test } from "vitest";
import { flood } from "../../test/support/mutations.js";
import { encodeQuery } from "../content/text/charset.js";
import { serialise } from "./key.js";
import { LinkResolver, resolveHeaderUrl } from "./resolve.js";

const BASES = ["http://a/", "https://site.test:8443/x/y/z.html?q=/1/", "http://site.test/x//y/", "http://[::1]//"];
const PIECES = ["a", "b.html", "/", "/", "../", "./", "..", ".", "%2e", "%2E%2e", "%", "?", "#", "http:", "//"];

test("resolves every reference as the URL parser does", () => {
  const piece = fc.oneof(fc.constantFrom(...PIECES), fc.constantFrom(...":@&=+;,~!*()'$-_ \t\n\\|^[]é"));
  const href = fc.array(piece, { maxLength: 7 }).map((pieces) => pieces.join(""));
  fc.assert(
    fc.property(fc.constantFrom(...BASES), href, (base, href) => {
      const url = URL.parse(href, base);
      const expected = url ? serialise(url) : undefined;
      expect(new LinkResolver(base).resolve(href)).toBe(expected);
      // Also after the same reference was resolved against another base.
      new LinkResolver("https://other.test/x/y/").target(href);
      for (const _ of [1, 2]) expect(new LinkResolver(base).target(href)?.url).toBe(expected);
    }),
    { numRuns: 20_000 },
  );
});

test("a page's legacy charset applies to the query alone", () => {
  const resolver = new LinkResolver("http://site.test/", (query) => encodeQuery(query, "windows-1251"));
  expect(resolver.resolve(" /я?q=я#я\n")).toBe("http://site.test/%D1%8F?q=%FF");
});

test("a header's bytes are passed on as they are", () => {
  expect(resolveHeaderUrl("/caf\xe9 \xc3\xa9", "http://site.test/")).toBe("http://site.test/caf%E9%20%C3%A9");
  expect(resolveHeaderUrl("app://open", "http://site.test/")).toBeUndefined();
});

test.each(["../", "a/", "a", "?", "a.", "%"])("finishes on megabytes of %s", (unit) => {
  expect(new LinkResolver("http://site.test/").resolve(`${flood(unit)} x`)).toMatch(/^http:\/\/site\.test\//);
});
