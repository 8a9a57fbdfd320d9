import fc from "fast-check";
import { expect, test } from "vitest";
import { damaged, flood } from "../../../test/support/mutations.js";
import { parseLinkHeader, retryAfterMs } from "./headers.js";

test.each([
  ['</a>; rel="next"', [{ href: "/a", rel: "next" }]],
  ["</a,b;c>;REL = Preload;as=style;type=text/css", [{ href: "/a,b;c", rel: "preload", type: "text/css" }]],
  ['</a>; title="x, </no>; \\"rel=no"; rel="next  last"; rel=prev', [{ href: "/a", rel: "next last" }]],
  ["junk; rel=next, , </b>", [{ href: "/b", rel: "" }]],
  ["</open; rel=next", []],
])("%s", (value, expected) => {
  expect(parseLinkHeader(value)).toEqual(expected);
});

test("never throws, and takes linear time", () => {
  fc.assert(
    fc.property(damaged('</a>; rel="a\\"b", </c>;as=d'), (bytes) =>
      parseLinkHeader(bytes.toString()).every(({ href }) => bytes.toString().includes(href)),
    ),
  );
  for (const unit of ["<", "<>,", ";", '"', "\\", " ", "<,"])
    expect(parseLinkHeader(`<a>;rel=next,<b>;rel=${flood(unit)}`)[0]).toMatchObject({ href: "a" });
});

const NOW = Date.UTC(2025, 2, 4, 12);
const WEEK_MS = 7 * 24 * 3600_000;

test.each([
  ["120", 120_000],
  ["0", 0],
  ["1.5", 1500],
  ["9".repeat(400), WEEK_MS],
  ["Tue, 04 Mar 2025 12:00:30 GMT", 30_000],
  ["Tuesday, 04-Mar-25 12:00:30 GMT", 30_000],
  ["Tue Mar  4 12:00:30 2025", 30_000],
  ["Tue, 04 Mar 2025 13:00:30 +0100", 30_000],
  ["Tue, 04 Mar 2025 11:00:00 GMT", 0],
  ["-5", undefined],
  ["soon", undefined],
  ["", undefined],
  [undefined, undefined],
])("%s", (value, expected) => expect(retryAfterMs(value, undefined, NOW)).toBe(expected));

test("a date is measured by the server's own clock", () => {
  expect(retryAfterMs("Mon, 01 Jan 2001 00:01:00 GMT", "Mon, 01 Jan 2001 00:00:00 GMT", NOW)).toBe(60_000);
});

test("any value gives a bounded wait or none", () => {
  const isBounded = (value: string): void => {
    const wait = retryAfterMs(value, value.slice(1), NOW) ?? 0;
    expect(wait >= 0 && wait <= WEEK_MS).toBe(true);
  };
  fc.assert(fc.property(damaged("120", "Tue, 04 Mar 2025 12:00:30 GMT").map(String), isBounded));
  for (const unit of ["1", "12:", " "]) isBounded(`${flood(unit)}x`);
});
