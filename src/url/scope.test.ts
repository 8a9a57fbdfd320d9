import { expect, test } from "vitest";
import type { ScopeKind } from "../model/settings.js";
import { originOf, urlKey } from "./key.js";
import { Scope } from "./scope.js";

test.each<[ScopeKind, string, boolean]>([
  ["prefix", "https://shop.co.uk/docs/a/b?c", true],
  ["prefix", "https://shop.co.uk/docs", true],
  ["prefix", "http://www.shop.co.uk/%64ocs/", true],
  ["prefix", "https://shop.co.uk/docs-old/", false],
  ["prefix", "https://shop.co.uk/?p=/docs/", false],
  ["host", "https://shop.co.uk/blog", true],
  ["host", "https://shop.co.uk:8443/docs/", false],
  ["host", "https://cdn.shop.co.uk/docs/", false],
  ["domain", "https://cdn.shop.co.uk:8443/", true],
  ["domain", "https://other.co.uk/", false],
  ["domain", "https://shop.co.uk.other.org/", false],
  ["any", "https://other.org/", true],
])("%s scope around shop.co.uk/docs/ and %s: %s", (kind, url, expected) => {
  const scope = new Scope(kind);
  scope.add({ url: "https://shop.co.uk/docs/", source: "named" });
  expect(scope.has(urlKey(url), originOf(url))).toBe(expected);
});

test("the tenants of a hosting service are domains of their own", () => {
  const scope = new Scope("domain");
  scope.add({ url: "https://ann.github.io/", source: "named" });
  expect(scope.touches("https://bob.github.io")).toBe(false);
});

test("says whether a root made it grow", () => {
  const scope = new Scope("prefix");
  const grew = ["/a/", "/a/b/", "/c/", "/"].map((path) =>
    scope.add({ url: `http://site.test${path}`, source: "named" }),
  );
  expect(grew).toEqual([true, false, true, true]);
});
