import fc from "fast-check";
import { expect, test } from "vitest";
import { damaged, flood } from "../../../test/support/mutations.js";
import { refreshUrl, srcsetUrls } from "./attribute-values.js";

test.each([
  ["a.png 1x,b.png 2x", ["a.png", "b.png"]],
  [" ,a.png,, b.png\n400w , ", ["a.png", "b.png"]],
  ["data:image/gif;base64,R0lG 1x, /w=8,q=7/a.jpg 2x", ["data:image/gif;base64,R0lG", "/w=8,q=7/a.jpg"]],
  ["a.png future(1, 2), b.png", ["a.png", "b.png"]],
  ["", []],
])("srcset %j", (value, expected) => {
  expect(srcsetUrls(value).map(({ href }) => href)).toEqual(expected);
});

test.each([
  ["0; url=/a", "/a"],
  [" 1.5 , URL = '/a b' ignored", "/a b"],
  ['0;url="/open', "/open"],
  ["0 /a;b", "/a;b"],
  ["0; urls.html", "urls.html"],
  ["30", undefined],
  ["0; url=", undefined],
  ["url=/a", undefined],
  ["0x; url=/a", undefined],
])("refresh %j", (value, expected) => {
  expect(refreshUrl(value)).toBe(expected);
});

test("any input gives spans that hold their URLs", () => {
  fc.assert(
    fc.property(damaged("a.png 1x, b,c (d,e) 2x", "0; url='a'"), (bytes) => {
      const value = bytes.toString();
      refreshUrl(value);
      return srcsetUrls(value).every(({ href, start, end }) => href !== "" && value.slice(start, end) === href);
    }),
  );
});

test.each([",", " ", "a ,", "(", "1"])("a flood of %j takes linear time", (unit) => {
  expect(() => [srcsetUrls(`a${flood(unit)}a`), refreshUrl(`1${flood(unit)}a`)]).not.toThrow();
});
