import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { corpusFolder } from "../../../test/support/corpora.js";
import { damaged, flood } from "../../../test/support/mutations.js";
import { type CharsetOptions, decodeText, detectCharset, encodeQuery, toUtf8 } from "./charset.js";

const octets = (text: string): Buffer => Buffer.from(text, "latin1");
const KOI8 = '<meta charset="koi8-r">';
const FILLER = "x".repeat(20_000);

test.each<[string, string, CharsetOptions["syntax"], string | undefined, string]>([
  ["a BOM beats the header", "\xef\xbb\xbfa", "html", "latin1", "utf-8"],
  ["the header beats a meta", KOI8, "html", "Shift_JIS", "shift_jis"],
  ["an unknown header label", KOI8, "html", "none", "koi8-r"],
  ["a label beats valid UTF-8", `${KOI8}\xc3\xa9`, "html", undefined, "koi8-r"],
  [
    "a meta after a long script",
    `<script>a<b;"<meta charset=gbk>${FILLER}</script>${KOI8}`,
    "html",
    undefined,
    "koi8-r",
  ],
  ["a meta deep in the body", `<body>${FILLER}${KOI8}\xc3\xa9`, "html", undefined, "utf-8"],
  ["a meta in a comment", `<!-- ${KOI8} -->\xc3\xa9`, "html", undefined, "utf-8"],
  ["an empty content", '<meta http-equiv=content-type content="charset">', "html", undefined, "windows-1252"],
  ["a meta that claims UTF-16", "<meta charset=utf-16>", "html", undefined, "utf-8"],
  ["XHTML", '<?xml version="1.0" encoding="euc-jp"?><html>', "html", undefined, "euc-jp"],
  ["XML", "\n<?xml version='1.0' encoding='ISO-8859-2'?>", "xml", undefined, "iso-8859-2"],
  ["XML in UTF-16 without a BOM", "<\0?\0x\0", "xml", undefined, "utf-16le"],
  ["CSS", '@charset "gbk";', "css", undefined, "gbk"],
  ["text has no label of its own", KOI8, "text", undefined, "utf-8"],
  ["UTF-8 that is cut short", "\xc3\xa9\xe2\x82", "text", undefined, "utf-8"],
  ["a last letter in windows-1252", "caf\xe9", "text", undefined, "windows-1252"],
])("%s", (_, body, syntax, declared, expected) => {
  expect(detectCharset(octets(body), { declared, syntax })).toBe(expected);
});

test.each([
  ["windows-1252", "93e98094", "“é€”"],
  ["shift_jis", "93fa967b", "日本"],
  ["iso-2022-jp", "1b2442467c1b2842", "日"],
  ["utf-16le", "fffe6100", "a"],
  ["utf-16be", "0061", "a"],
  ["utf-8", "efbbbf61", "a"],
  ["replacement", "61", "\ufffd"],
])("decodes %s", (charset, hex, expected) => {
  expect(decodeText(Buffer.from(hex, "hex"), charset)).toBe(expected);
  expect(toUtf8(Buffer.from(hex, "hex"), charset)).toEqual(Buffer.from(expected));
});

test("does not copy what is UTF-8 already", () => {
  const [accented, ascii] = [Buffer.from("é"), Buffer.from("a")];
  expect(toUtf8(accented, "utf-8")).toBe(accented);
  expect(toUtf8(ascii, "shift_jis")).toBe(ascii);
});

test.each([
  ["q=é&r=%41 '", "windows-1252", "q=%E9&r=%41%20%27"],
  ["q=日", "shift_jis", "q=%93%FA"],
  ["q=日", "windows-1252", "q=%26%2326085%3B"],
  ["q=é\ud800", "utf-16le", "q=%C3%A9%EF%BF%BD"],
  ['?a=[1]|"<>', "koi8-r", "?a=[1]|%22%3C%3E"],
])("the query %j in %s", (query, charset, expected) => {
  expect(encodeQuery(query, charset)).toBe(expected);
});

test("whatever is detected can be decoded and encoded", () => {
  const samples = [KOI8, '<!--a--><meta http-equiv=content-type content="a;charset=big5">é', '@charset "gbk";'];
  const labels = fc.constantFrom(undefined, "utf-16", "x-user-defined", "hz-gb-2312", "iso-2022-jp", "?");
  const syntaxes = fc.constantFrom<CharsetOptions["syntax"]>("html", "css", "xml", "text");
  fc.assert(
    fc.property(damaged(...samples), labels, syntaxes, (bytes, declared, syntax) => {
      const charset = detectCharset(bytes, { declared, syntax });
      expect(toUtf8(bytes, charset).toString()).toBe(decodeText(bytes, charset));
      expect(encodeQuery(bytes.toString(), charset)).toMatch(/^[!-~]*$/);
    }),
  );
});

test.each(["<", "<!--", "<meta ", "<script>", "<title></title>", " ", "a= ", "/", "charset "])(
  "a flood of %j takes linear time",
  (unit) => {
    for (const start of ["", "<meta a", '<meta http-equiv=content-type content="']) {
      expect(detectCharset(octets(start + flood(unit)), { syntax: "html" })).toBe("windows-1252");
    }
  },
);

const corpus = corpusFolder("html5lib-encoding");

test.skipIf(!corpus)("agrees with the html5lib encoding tests", () => {
  const files = readdirSync(corpus!).filter((file) => file.endsWith(".dat"));
  const cases = files.flatMap((file) => readFileSync(join(corpus!, file), "latin1").split("#data\n").slice(1));
  expect(cases).toHaveLength(82);
  for (const text of cases) {
    const [html = "", expected = ""] = text.split("\n#encoding\n");
    expect
      .soft(detectCharset(octets(html), { syntax: "html" }), html.slice(0, 200))
      .toBe(expected.trim().toLowerCase());
  }
});
