import fc from "fast-check";
import { expect, test } from "vitest";
import { damaged, flood } from "../../../test/support/mutations.js";
import { documentTypeOf, mediaTypeOf } from "./media-type.js";

const octets = (text: string): Buffer => Buffer.from(text, "latin1");
const PNG = "\x89PNG\r\n\x1a\n";
const OCTET_STREAM = "application/octet-stream";

test.each([
  [["text/html; charset=UTF-8"], { essence: "text/html", charset: "utf-8" }],
  [[' Text/HTML ;x="a;charset=no,";charset="gb\\k"'], { essence: "text/html", charset: "gbk" }],
  [["text/html;charset=gbk", "text/html"], { essence: "text/html", charset: "gbk" }],
  [["text/plain;charset=gbk, text/html"], { essence: "text/html" }],
  [["text/css", "*/*", "nonsense", ""], { essence: "text/css" }],
])("extracts %j", (headers, expected) => {
  expect(mediaTypeOf(headers, octets("a"), false)).toEqual(expected);
});

test.each([
  [undefined, "\n <!DOCTYPE html>", false, "text/html"],
  [undefined, "\xef\xbb\xbf<p>a", false, "text/html"],
  [undefined, "<html>", true, "text/plain"],
  [undefined, "<?xml version", false, "text/xml"],
  [undefined, "%!PS-Adobe-3.0", false, "application/postscript"],
  [undefined, "ID3\x04\0", false, "audio/mpeg"],
  [undefined, "\0\0\0\x18ftypmp42", false, "video/mp4"],
  [undefined, "\x01\x02", false, OCTET_STREAM],
  [undefined, "", false, "text/plain"],
  ["unknown/unknown", "GIF89a", false, "image/gif"],
  ["text/html", "%PDF-1.7", false, "application/pdf"],
  ["text/html", "\x1f\x8b\x08", false, "application/gzip"],
  ["text/html", PNG, true, "text/html"],
  ["text/html", "BMW and ID3 tags", false, "text/html"],
  ["text/plain", "<html>", false, "text/plain"],
  ["text/plain; charset=ISO-8859-1", "\0\x01", false, OCTET_STREAM],
  ["text/plain; charset=utf-16le", "a\0", false, "text/plain"],
  ["image/jpeg", PNG, false, "image/png"],
  ["audio/mp4", "\0\0\0\x18ftypmp42", false, "audio/mp4"],
  ["application/epub+zip", "PK\x03\x04", false, "application/epub+zip"],
  [OCTET_STREAM, "<!-- a --> <html>", false, "text/html"],
  [OCTET_STREAM, "<!-- a --><urlset>", false, OCTET_STREAM],
  [OCTET_STREAM, "<html>", true, OCTET_STREAM],
  [OCTET_STREAM, "%PDF-1.7", true, "application/pdf"],
])("%s with %j, nosniff %s, is %s", (header, start, noSniff, expected) => {
  expect(mediaTypeOf(header ? [header] : [], octets(start), noSniff).essence).toBe(expected);
});

test.each([
  ["application/xhtml+xml", "html"],
  ["text/markdown", "text"],
  ["application/pdf", "pdf"],
  ["image/svg+xml", "image"],
  ["video/webm", "video"],
  ["text/css", undefined],
  ["application/json", undefined],
])("%s is of type %s", (essence, expected) => {
  expect(documentTypeOf(essence)).toBe(expected);
});

test("always gives a type, in linear time", () => {
  fc.assert(
    fc.property(damaged('text/html; charset="a", */*'), damaged("<!-- --><html>", "%PDF-"), (header, start) =>
      mediaTypeOf([header.toString()], start, false).essence.includes("/"),
    ),
  );
  for (const unit of [",", ";", '"', " ", "a", "<!---->"]) {
    expect(mediaTypeOf([`${OCTET_STREAM};${flood(unit)}`], octets(flood(unit)), false).essence).toMatch(
      /^\w+\/[\w-]+$/,
    );
  }
});
