import fc from "fast-check";
import { expect, test } from "vitest";
import { damaged, flood } from "../../../test/support/mutations.js";
import { Directive, parseDirectives } from "./directives.js";

const { NoIndex, NoFollow, NoSnippet } = Directive;

test.each([
  ["index, follow", 0],
  ["NOINDEX,nofollow", NoIndex | NoFollow],
  ["noindex nosnippet", NoIndex | NoSnippet],
  ["none", NoIndex | NoFollow],
  ["max-snippet: 0", NoSnippet],
  ["max-snippet:-1, max-image-preview:none", 0],
  ["otherbot: noindex, nofollow", 0],
  ["otherbot: noindex, Dragline: nofollow", NoFollow],
  ["noindex, otherbot: max-snippet:0", NoIndex],
  ["unavailable_after: Fri, 25 Jun 2010 15:00:00 PST, nofollow", NoFollow],
  ["unavailable_after: 2030-01-01T10:00:00+01:00, noindex", NoIndex],
])("%s", (value, expected) => {
  expect(parseDirectives(value, "dragline")).toBe(expected);
});

test("never throws, and takes linear time", () => {
  fc.assert(fc.property(damaged("a: none, max-snippet:0"), (bytes) => parseDirectives(bytes.toString(), "a") < 8));
  for (const unit of ["a", " ", "a:", ":"]) expect(parseDirectives(flood(unit), "dragline")).toBe(0);
});
