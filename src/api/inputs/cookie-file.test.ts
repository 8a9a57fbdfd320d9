import fc from "fast-check";
import { expect, test } from "vitest";
import { damaged, flood } from "../../../test/support/mutations.js";
import { InputError } from "../../model/errors.js";
import { type CookieFile, parseCookieFile } from "./cookie-file.js";

const NOW = Date.UTC(2025, 0, 1);
const FILE = [
  "# Netscape HTTP Cookie File",
  ".A.test\tTRUE\t/\tFALSE\t2000000000.5\tsid\ta=b c",
  "#HttpOnly_b.test\tFALSE\t/my app\tTRUE\t0\tempty\t",
].join("\r\n");

const parse = (content: string | Buffer): CookieFile => parseCookieFile(Buffer.from(content), "cookies.txt", NOW);

function parseOrRefuse(content: string | Buffer): void {
  try {
    for (const { name, value } of parse(content).cookies) expect(name + value).not.toMatch(/[\p{Cc};]/u);
  } catch (error) {
    expect(error).toBeInstanceOf(InputError);
  }
}

test.each([
  ["tabs", FILE],
  ["spaces", FILE.replaceAll("\t", "   ")],
  ["trimmed lines", FILE.trimEnd()],
  ["an empty expiry", FILE.replace("\t0\t", "\t\t")],
])("reads a file with %s", (_, text) => {
  expect(parse(text)).toEqual({
    cookies: [
      {
        domain: "a.test",
        subdomains: true,
        path: "/",
        secure: false,
        expires: 2e12 + 500,
        name: "sid",
        value: "a=b c",
      },
      { domain: "b.test", subdomains: false, path: "/my app", secure: true, name: "empty", value: "" },
    ],
    warnings: [],
  });
});

test.each([
  ["a.test\tTRUE\t/\tFALSE\t1000000000\told\ts3cret", "expired on 2001-09-09"],
  ["a.test\tTRUE\t/\tsid\ts3cret", "not a cookie"],
  ["a.test\tTRUE\t/\tFALSE\t0\tsid\ts3cret;x", "cannot be sent"],
  ["s3cret/\tTRUE\t/\tFALSE\t0\tsid\ts3cret", "not a domain"],
  ["Cookie: sid=s3cret", "--header"],
])("warns of %j without its value", (line, problem) => {
  const { cookies, warnings } = parse(`${FILE}\n${line}`);
  expect(cookies).toHaveLength(2);
  expect(warnings).toEqual([expect.stringMatching(`^cookies.txt, line 4: .*${problem}`)]);
  expect(warnings[0]).not.toContain("s3cret");
  expect(() => parse(line)).toThrow(problem);
});

test("refuses a JSON export", () => {
  expect(() => parse('[{"name":"sid"}]')).toThrow("Netscape cookies.txt");
});

test("throws nothing but InputError, and takes linear time", () => {
  fc.assert(fc.property(damaged(FILE), parseOrRefuse));
  for (const unit of [" ", "\t", "a", "1"]) expect(() => parse(`a.test TRUE /${flood(unit)}x`)).toThrow("not a cookie");
  parseOrRefuse(`a.test TRUE /${flood(" TRUE")}x`);
});
