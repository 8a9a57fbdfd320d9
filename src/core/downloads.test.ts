import { expect, test } from "vitest";
import { Downloads } from "./downloads.js";

test("a cluster's total replaces what was committed, and not what has come since", () => {
  const downloads = new Downloads(1000, 100);
  downloads.add(200);
  downloads.commit();
  downloads.add(650);
  expect([downloads.bytes, downloads.isSpent]).toEqual([950, false]);
  downloads.catchUp(350);
  expect([downloads.bytes, downloads.isSpent]).toEqual([1000, true]);
});
