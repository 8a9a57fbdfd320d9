import { expect, test } from "vitest";
import type { Root } from "../model/records.js";
import { DEFAULTS, isSecretHeader, NO_CREDENTIALS } from "../model/settings.js";
import { Identity, userAgentOf } from "./identity.js";

const ROOTS: Root[] = [
  { url: "http://plain.test/docs/", source: "named" },
  { url: "https://www.safe.test/", source: "listed" },
  { url: "https://landed.test/", source: "landing" },
];
const headersAt = (identity: Identity, origin: string) => Object.fromEntries(identity.headersFor(origin));

test.each([
  ["http://plain.test", true],
  ["https://www.plain.test", true],
  ["https://safe.test", true],
  ["http://www.safe.test", false],
  ["http://plain.test:8080", false],
  ["http://cdn.plain.test", false],
  ["https://landed.test", false],
])("the user's headers go to %s: %s", (origin, isSent) => {
  const settings = { ...DEFAULTS, header: [["Accept-Language", "de"]] as const };
  const identity = new Identity(settings, { ...NO_CREDENTIALS, headers: [["X-Api-Key", "k"]] }, ROOTS);
  const headers = headersAt(identity, origin);
  expect(["X-Api-Key" in headers, "Accept-Language" in headers, identity.isSignedInAt(origin)]).toEqual([
    isSent,
    isSent,
    isSent,
  ]);
});

test("a password in one seed's URL is not shown to another seed", () => {
  const identity = new Identity(
    DEFAULTS,
    { ...NO_CREDENTIALS, byOrigin: new Map([["http://plain.test", "Basic x"]]) },
    ROOTS,
  );
  expect(headersAt(identity, "https://plain.test").Authorization).toBe("Basic x");
  expect(headersAt(identity, "https://www.safe.test").Authorization).toBeUndefined();
});

test("a header replaces the usual one, an empty one removes it, and text is sent as UTF-8", () => {
  const header = [
    ["user-agent", "Zoë"],
    ["Accept-Encoding", ""],
  ] as const;
  const identity = new Identity({ ...DEFAULTS, header }, NO_CREDENTIALS, ROOTS);
  const headers = headersAt(identity, "http://plain.test");
  expect([headers["user-agent"], headers["User-Agent"], headers["Accept-Encoding"]]).toEqual([
    "Zo\xc3\xab",
    undefined,
    undefined,
  ]);
  expect(identity.isSignedInAt("http://plain.test")).toBe(false);
});

test("the agent names dragline and its user's contact", () => {
  expect(userAgentOf({ userAgent: undefined, contact: "https://me.test/" })).toMatch(
    /^dragline\/\S+ \(\+https:\/\/me\.test\/\)$/,
  );
});

test("a header is a secret unless it is known to be harmless", () => {
  const isSecret = (name: string): boolean => isSecretHeader([name, "value"]);
  const secret = ["Authorization", "Cookie", "X-API-Key", "X-Preview-Bypass", "Accept-Invite"];
  expect(secret.filter(isSecret)).toEqual(secret);
  expect(["Accept-Language", "referer", "User-Agent", "Sec-CH-UA"].filter(isSecret)).toEqual([]);
});

test("zstd is not asked for", () => {
  const identity = new Identity(DEFAULTS, NO_CREDENTIALS, ROOTS);
  expect(headersAt(identity, "http://plain.test")["Accept-Encoding"]).toBe("gzip, deflate, br");
});
