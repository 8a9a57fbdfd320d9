import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { gunzipBorrowed } from "./inflater.js";

test("gives back what was compressed, call after call", () => {
  fc.assert(
    fc.property(fc.uint8Array({ maxLength: 5000 }), (bytes) => {
      expect(gunzipBorrowed(gzipSync(bytes))?.equals(bytes)).toBe(true);
    }),
  );
});

test("reads a header with a file name", () => {
  const plain = gzipSync("some text");
  const named = Buffer.concat([plain.subarray(0, 10), Buffer.from("page.html\0"), plain.subarray(10)]);
  named[3] = 8;
  expect(gunzipBorrowed(named)?.toString()).toBe("some text");
});

test("leaves cut, corrupt, doubled and large bodies to others, and works again after each", () => {
  const whole = gzipSync("word ".repeat(1000));
  const corrupt = Buffer.from(whole).fill(0xff, 10, 14);
  for (const body of [whole.subarray(0, 30), corrupt, Buffer.concat([whole, whole]), gzipSync(Buffer.alloc(2 << 20))]) {
    expect(gunzipBorrowed(body)).toBeUndefined();
    expect(gunzipBorrowed(whole)).toHaveLength(5000);
  }
});
