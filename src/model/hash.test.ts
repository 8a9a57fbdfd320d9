import { expect, test } from "vitest";
import { times } from "../../test/support/pages.js";
import { fingerprintOf, HashFilter } from "./hash.js";

test("has all that was added, and little else", () => {
  const filter = new HashFilter(4 * 4096);
  const added = times(3 * 4096, (nth) => fingerprintOf(`added ${nth}`));
  for (const hash of added) filter.add(hash);
  expect(added.every((hash) => filter.mayHave(hash))).toBe(true);
  const others = times(10_000, (nth) => fingerprintOf(`other ${nth}`));
  expect(others.filter((hash) => filter.mayHave(hash)).length).toBeLessThan(350);
});
