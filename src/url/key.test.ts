import fc from "fast-check";
import { expect, test } from "vitest";
import {
  folderOf,
  hostnameOf,
  isAuxiliaryKey,
  originOf,
  pathOf,
  portOf,
  serialise,
  sitemapKey,
  targetOf,
  urlKey,
} from "./key.js";

const keyOf = (target: string): string => urlKey(`http://site.test${target}`);

test.each([
  ["/%7Eann", "/~ann"],
  ["/caf%c3%a9", "/caf%C3%A9"],
  ["/a?", "/a"],
  ["/?tags[]=1", "/?tags%5B%5D=1"],
  ["/a|b", "/a%7Cb"],
])("%s and %s are one resource", (a, b) => expect(keyOf(a)).toBe(keyOf(b)));

test.each([
  ["/a", "/a/"],
  ["/a", "/A"],
  ["/a%2Fb", "/a/b"],
  ["/?a=1&b=2", "/?b=2&a=1"],
  ["/?a=1%262", "/?a=1&2"],
  ["/?q=a+b", "/?q=a%2Bb"],
  ["/?flag", "/?flag="],
  ["/%2541", "/%41"],
])("%s and %s may differ", (a, b) => expect(keyOf(a)).not.toBe(keyOf(b)));

test("an IPv6 origin keeps its brackets", () => {
  expect(urlKey("http://[::1]:8080/[a]")).toBe("http://[::1]:8080/%5Ba%5D");
  expect([hostnameOf("http://[::1]:8080"), portOf("http://[::1]:8080"), portOf("https://[::1]")]).toEqual([
    "::1",
    8080,
    443,
  ]);
});

test("a sitemap's key differs from the page's", () => {
  expect([sitemapKey, urlKey].map((key) => isAuxiliaryKey(key("http://site.test/map")))).toEqual([true, false]);
});

test("serialise drops what is never sent", () => {
  expect(serialise(new URL("HTTP://ann:pw@Site.test:80/a?b#c"))).toBe("http://site.test/a?b");
  expect(serialise(new URL("ftp://site.test/"))).toBeUndefined();
});

test("the quick accessors agree with the URL parser, and a key is its own key", () => {
  fc.assert(
    fc.property(
      fc.webUrl({ withQueryParameters: true, authoritySettings: { withPort: true, withIPv6: true } }),
      (text) => {
        const parsed = URL.parse(text);
        fc.pre(parsed !== null);
        const url = serialise(parsed!)!;
        expect([originOf(url), pathOf(url), originOf(url) + targetOf(url)]).toEqual([
          parsed!.origin,
          parsed!.pathname,
          url,
        ]);
        expect(folderOf(url)).toBe(parsed!.pathname.replace(/[^/]*$/, ""));
        expect(urlKey(urlKey(url))).toBe(urlKey(url));
      },
    ),
  );
});
