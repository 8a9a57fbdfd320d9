import fc from "fast-check";
import { expect, test } from "vitest";
import { damaged } from "../../test/support/mutations.js";
import { InputError } from "../model/errors.js";
import { parseSeed } from "./seed.js";

test.each([
  [" HTTP://Example.com/A ", "http://example.com/A"],
  ["example.com/docs", "https://example.com/docs"],
  ["//example.com", "https://example.com/"],
  ["example.com/@me?to=a@b.test", "https://example.com/@me?to=a@b.test"],
  ["localhost:8080", "http://localhost:8080/"],
  ["127.0.0.1:8443/docs", "https://127.0.0.1:8443/docs"],
  ["wiki:3000/a", "https://wiki:3000/a"],
  ["http://wiki", "http://wiki/"],
  ["192.0.2.1/a", "https://192.0.2.1/a"],
  ["[2001:db8::1]:8443", "https://[2001:db8::1]:8443/"],
  ["bücher.example", "https://xn--bcher-kva.example/"],
  ["httpbin.example", "https://httpbin.example/"],
])("%s is %s", (text, expected) => {
  expect(parseSeed(text).href).toBe(expected);
});

test.each([
  ["", "is empty"],
  ["http:/x.test", "Did you mean http://x.test?"],
  ["htp://x.test", "Did you mean http://x.test?"],
  ["https//x.test", "Did you mean https://x.test?"],
  ["ttps://x.test", "Did you mean https://x.test?"],
  ["https://https://x.test", "scheme twice"],
  ["ftp://x.test", "not an http or https URL"],
  ["./site/index.html", "--seeds"],
  ["C:\\sites\\a", "is a path"],
  ["urls.txt", "--seeds"],
  ["me@example.com", "e-mail address"],
  ["*.example.com", "--scope domain"],
  ["https://example.com:99999", "host name and port"],
  ["homepage", "is not a URL"],
  ["two words.com", "is not a URL"],
  ["2024", "is not a URL"],
  ["1.5", "is not a URL"],
  [`https://x.test/${"é".repeat(2000)}`, "limit of 8192"],
])("refusal %# names the fix", (text, advice) => {
  expect(() => parseSeed(text)).toThrow(advice);
});

test.each(["ftp://me:s3cret@x.test", "me:s3cret@x.test", "htp://me:s3cret@x.test", "https://me:s3cret/@x.test"])(
  "hides the password of %s",
  (text) => {
    expect(() => parseSeed(text)).toThrow(/^(?!.*s3cret).*\*\*\*/);
  },
);

test("gives a web URL or an InputError", () => {
  fc.assert(
    fc.property(damaged("https://me:pw@example.com:80/a?b#c", "example.com/docs"), (bytes) => {
      try {
        return /^https?:$/.test(parseSeed(bytes.toString()).protocol);
      } catch (error) {
        return error instanceof InputError;
      }
    }),
  );
});
