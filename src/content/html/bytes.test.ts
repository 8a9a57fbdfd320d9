import fc from "fast-check";
import { expect, test } from "vitest";
import { findByte, findByteBelow } from "./bytes.js";

const nearMisses = fc.array(fc.constantFrom(0, 1, 0x3b, 0x3c, 0x3d, 0x7f, 0x80, 0xbc, 0xff), { maxLength: 20 });

test("searching by words finds what searching by bytes does", () => {
  fc.assert(
    fc.property(nearMisses, nearMisses, (before, range) => {
      const view = new DataView(Uint8Array.from([...before, ...range, 0x3c, 0]).buffer);
      const [start, end] = [before.length, before.length + range.length];
      const offset = (index: number): number => (index === -1 ? end : start + index);
      expect(findByte(view, 0x3c, start, end)).toBe(offset(range.indexOf(0x3c)));
      expect(findByteBelow(view, 0x3c, start, end)).toBe(offset(range.findIndex((byte) => byte < 0x3c)));
    }),
  );
});
