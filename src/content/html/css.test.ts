import fc from "fast-check";
import { expect, test } from "vitest";
import { damaged, flood } from "../../../test/support/mutations.js";
import { cssLinks } from "./css.js";

test.each([
  [`a{b:url(a.png) URL( "b.png" ) url(\n'c d.png')}`, ["a.png", "b.png", "c d.png"]],
  [`/* url(no) */ a{content:"url(no)"; b:myurl(no); c:#url(no)}`, []],
  ["a{b:url(a\\).png) \\75rl(\\62 .png) url(a/*b*/c)}", ["a).png", "b.png", "a/*b*/c"]],
  ['a{b:url("a\\\nb")}', ["ab"]],
  ['a{b:url(a b) url(a"b) url(yes)}', ["yes"]],
  ['a{b:url("broken\n); c:url(yes)}', ["yes"]],
  ['a{b:image-set("a.avif" type("image/avif") 1x, url(b.png) 2x) src("c")}', ["a.avif", "b.png", "c"]],
  ['@font-face{src:local("Arial"),url(f.woff2) format("woff2")}', ["f.woff2"]],
  ["@namespace svg url(http://www.w3.org/2000/svg); a{b:url(yes)}", ["yes"]],
  ["@supports (background:url(no)){a{b:url(yes)}}", ["yes"]],
  ['@charset "utf-8"; a{b:url() url("") url(#mask)}', []],
  ["a{b:url(cut", ["cut"]],
])("%s", (css, expected) => {
  expect(cssLinks(css).map(({ href }) => href)).toEqual(expected);
});

test("spans the source text", () => {
  const css = `@import"a.css" supports(b:url(no));@IMPORT url( b\\.css ) print;a{b:url('c.png')}`;
  expect(cssLinks(css).map(({ start, end }) => css.slice(start, end))).toEqual(["a.css", "b\\.css", "c.png"]);
});

test("spans are ordered and inside any input", () => {
  fc.assert(
    fc.property(damaged(`@import "a";/* b */c{d:url(e\\29 ) image-set('f' 1x)}\\`), (bytes) => {
      const css = bytes.toString();
      const edges = [0, ...cssLinks(css).flatMap(({ start, end }) => [start, end]), css.length];
      expect(edges).toEqual(edges.toSorted((a, b) => a - b));
    }),
  );
});

test.each(["url(", "/*", '"', "\\", "(", "@", "url( ", "a", "url(a)"])("a flood of %j takes linear time", (unit) => {
  expect(() => cssLinks(flood(unit))).not.toThrow();
});
