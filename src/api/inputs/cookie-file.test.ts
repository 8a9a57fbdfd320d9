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

const STATE = JSON.stringify({
  cookies: [
    { name: "sid", value: "s1", domain: ".a.test", path: "/", expires: -1, httpOnly: true, secure: true },
    { name: "jwt", value: "j1", domain: "a.test", path: "/app", expires: 2e9, httpOnly: false, secure: false },
    { name: "old", value: "s3cret", domain: "a.test", path: "/", expires: 1e9 },
    { name: "lost", value: "s3cret" },
  ],
  origins: [{ origin: "https://a.test", localStorage: [{ name: "token", value: "t1" }] }, { origin: "a.test" }],
});

test("reads a storage state, and names what it leaves out", () => {
  expect(parse(STATE)).toEqual({
    cookies: [
      { domain: "a.test", subdomains: true, path: "/", secure: true, name: "sid", value: "s1", forScripts: false },
      {
        ...{ domain: "a.test", subdomains: false, path: "/app", secure: false, expires: 2e12 },
        ...{ name: "jwt", value: "j1", forScripts: true },
      },
    ],
    storage: new Map([["https://a.test", [["localStorage", "token", "t1"]]]]),
    warnings: [
      expect.stringMatching(/origin 2: expected an "origin"/),
      expect.stringMatching(/cookie 3: .* expired on 2001-09-09/),
      expect.stringMatching(/cookie 4: not a cookie/),
    ],
  });
});

test("reads the list of a browser extension, and refuses JSON without a session", () => {
  const list = '[{"name":"sid","value":"1","domain":"a.test","hostOnly":false,"expirationDate":2000000000}]';
  expect(parse(list).cookies).toMatchObject([{ name: "sid", subdomains: true, path: "/", expires: 2e12 }]);
  expect(() => parse('{"cookies":[],"origins":[]}')).toThrow("dragline login");
  expect(() => parse('{"cookies":{"sid":"1"}}')).toThrow("must be lists");
});

test("throws nothing but InputError, and takes linear time", () => {
  fc.assert(fc.property(damaged(FILE), parseOrRefuse));
  fc.assert(fc.property(damaged(STATE), parseOrRefuse));
  for (const unit of [" ", "\t", "a", "1"]) expect(() => parse(`a.test TRUE /${flood(unit)}x`)).toThrow("not a cookie");
  parseOrRefuse(`a.test TRUE /${flood(" TRUE")}x`);
});
