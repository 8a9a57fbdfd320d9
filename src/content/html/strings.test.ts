import fc from "fast-check";
import { expect, test } from "vitest";
import { cachedString } from "./strings.js";

function throughCache(bytes: Buffer): string {
  return cachedString(bytes, new DataView(bytes.buffer, bytes.byteOffset, bytes.length), 0, bytes.length);
}

test("gives what decoding would, the first time and the second", () => {
  fc.assert(
    fc.property(fc.uint8Array({ maxLength: 140, size: "max" }), (array) => {
      const bytes = Buffer.from(array);
      expect([throughCache(bytes), throughCache(bytes)]).toEqual([bytes.toString(), bytes.toString()]);
    }),
  );
});

test("keeps similar strings apart when they outnumber its slots", () => {
  const paths = Array.from({ length: 20_000 }, (_, n) => `${"/".repeat(n % 7)}${n}${"/".repeat(n % 120)}`);
  expect([...paths, ...paths].filter((path) => throughCache(Buffer.from(path)) !== path)).toEqual([]);
});
