import fc from "fast-check";
import { expect, test } from "vitest";
import { damaged, flood } from "../../../test/support/mutations.js";
import { InputError } from "../../model/errors.js";
import { parseConfigFile } from "./config-file.js";
import { parseJsonText } from "./json-text.js";

const JSON_TEXT = '// ours\n{ "depth": 3, /* why */\r\n "exclude": ["/a//b/*",], }';
const YAML_TEXT = "---\n# ours\ndepth: 3\nexclude:\n  - /a//b/*\n";

const parse = (content: string | Buffer): Record<string, unknown> => parseConfigFile(Buffer.from(content), "settings");

function parseOrRefuse(content: string | Buffer): void {
  try {
    expect(parse(content)).toBeTypeOf("object");
  } catch (error) {
    expect(error).toBeInstanceOf(InputError);
  }
}

test.each<[string, string | Buffer]>([
  ["JSON with comments and trailing commas", JSON_TEXT],
  ["YAML", YAML_TEXT],
  ["UTF-16", Buffer.from(`\ufeff${YAML_TEXT}`, "utf16le")],
  ["YAML copied from a page", `\`\`\`yaml\n${YAML_TEXT.replaceAll(" ", "\u00a0")}\`\`\`\n`],
])("reads %s", (_, content) => {
  expect(parse(content)).toEqual({ depth: 3, exclude: ["/a//b/*"] });
});

test.each([
  ['{\n"user": "s3cret"\n"depth": 1}', "line 3: not valid JSON: expected a comma"],
  ["{\n'user': 's3cret'}", "line 2: not valid JSON: expected a name in double quotes"],
  ['{"ca":\n"C:\\s3cret"}', "line 2: not valid JSON: close the string"],
  ['{"user":\n"s3cret"\n', "line 2: not valid JSON: the file ends"],
  ['{"user": "a", /* "b": {\n*/ "\\u0075ser": "s3cret"}', "line 2: this setting is given twice"],
  ['{"header": {"A": "1",\n"A": "s3cret"}}', "line 2: this setting is given twice"],
  ["user: a\nuser: s3cret", "line 2: not valid YAML: this setting is given twice"],
  ["a: 1\nheader: Token: s3cret", "line 2: not valid YAML: check the indentation"],
  ["a: 1\nexclude: *s3cret", "line 2: not valid YAML: put quotes"],
  ["a: 1\nuser: !s3cret", "line 2: not valid YAML: put quotes"],
  ["a: 1\nuser: |s3cret", "line 2: not valid YAML: check the indentation, and put quotes"],
  ["a: 1\nuser: @s3cret", "line 2: not valid YAML: put quotes"],
  ['a: 1\nca: "C:\\s3cret"', "line 2: not valid YAML: write a backslash"],
  ['a: 1\nuser: "s3cret', "line 2: not valid YAML: close each quote"],
  ["a: 1\nuser:s3cret\nb: 2", 'line 2: not valid YAML: write a setting as "name: value"'],
  ["a: 1\n---\nb: 2", "line 2: not valid YAML: a second document"],
  ["[crawl]\nuser = s3cret", "TOML or INI"],
  ["- a", "a list"],
  ["https://a.test/", "plain text"],
  ["# empty", "no settings"],
])("refuses %j and quotes no value", (text, message) => {
  expect(() => parse(text)).toThrow(message);
  expect(() => parse(text)).not.toThrow("s3cret");
});

test("one key may stand in two objects, and in a value", () => {
  expect(parse('{"a": {"b": "a"}, "b": "\\"a\\":"}')).toEqual({ a: { b: "a" }, b: '"a":' });
});

test("an alias stands for the value of its anchor", () => {
  expect(parse("include: &all [&one /a]\nexclude: *all\ntrust: *one")).toEqual({
    include: ["/a"],
    exclude: ["/a"],
    trust: "/a",
  });
});

test("a number in YAML keeps the digits that it was written with", () => {
  expect(parse("header: {Id: 007, Version: 1.10}\ndepth: 3")).toEqual({
    header: { Id: "007", Version: "1.10" },
    depth: 3,
  });
});

test("standard JSON is read as JSON.parse reads it", () => {
  fc.assert(fc.property(fc.json(), (text) => void expect(parseJsonText(text, "file")).toEqual(JSON.parse(text))));
});

test("throws nothing but InputError", () => {
  fc.assert(fc.property(damaged(JSON_TEXT, YAML_TEXT, "a: &x [1]\nb: *x\n<<: {c: 1}"), parseOrRefuse));
  for (const unit of ["[", " ", "/*", "//\n", '"']) expect(() => parse(`{"a":${flood(unit)}`)).toThrow(InputError);
  expect(() => parse(`a: ${"[".repeat(20_000)}`)).toThrow(InputError);
});
