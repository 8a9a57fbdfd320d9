import fc from "fast-check";
import { expect, test } from "vitest";
import { Heap } from "./heap.js";

const lowest = () => new Heap<{ slot: number; rank: number }>((a, b) => a.rank < b.rank);

test("keeps the first item on top through any puts, moves and removals", () => {
  const steps = fc.array(fc.tuple(fc.nat(15), fc.option(fc.nat(30))), { maxLength: 120, size: "max" });
  fc.assert(
    fc.property(steps, (changes) => {
      const heap = lowest();
      const items = Array.from({ length: 16 }, () => ({ slot: -1, rank: 0 }));
      const held = new Set();
      for (const [index, rank] of changes) {
        const item = items[index];
        if (rank === null) {
          heap.remove(item);
          held.delete(item);
        } else {
          heap.put(Object.assign(item, { rank }));
          held.add(item);
        }
        expect(heap.size).toBe(held.size);
        expect(heap.top?.rank ?? Infinity).toBe(Math.min(...[...held].map((each) => each.rank)));
      }
      expect(items.map((item) => heap.has(item))).toEqual(items.map((item) => held.has(item)));
    }),
  );
});

test("leaves alone an item that is in another heap", () => {
  const [ours, theirs] = [lowest(), lowest()];
  const stranger = { slot: -1, rank: 1 };
  ours.put({ slot: -1, rank: 2 });
  theirs.put(stranger);
  ours.remove(stranger);
  expect([ours.size, ours.has(stranger), theirs.has(stranger)]).toEqual([1, false, true]);
});
