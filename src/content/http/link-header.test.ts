import fc from "fast-check";
import { expect, test } from "vitest";
import { damaged, flood } from "../../../test/support/mutations.js";
import { parseLinkHeader } from "./link-header.js";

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
