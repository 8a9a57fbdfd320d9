import fc from "fast-check";
import { expect, test } from "vitest";
import { UrlResolver } from "./urls.js";

const pieces = [..."/#?.a%é :\\`\"<'(\t\n@", "../", "//", "%2e", "http:", "mailto:", "javascript:", "#x"];
const hrefs = fc.array(fc.constantFrom(...pieces), { maxLength: 7 }).map((parts) => parts.join(""));
const bases = fc.constantFrom(
  ...["https://a.example/b/c/d.html?q=1/2#top", "http://a.example", "https://a.example//x/#!/route/y"],
  ...["https://user:pw@a.example/x/", "file:///x/y", "about:blank", "http://a.example/x/y?"],
);

test("resolves as the URL parser does, whatever short cut it takes", () => {
  fc.assert(
    fc.property(bases, hrefs, (base, href) => {
      expect(new UrlResolver(base, undefined).resolve(href)).toBe(URL.parse(href, base)?.href);
    }),
    { numRuns: 30 * fc.readConfigureGlobal().numRuns! },
  );
});
