import { expect, test } from "vitest";
import { SizedCache } from "./lru.js";

test("a sized cache tells of each value that it drops, and of none that is taken", () => {
  const dropped: string[] = [];
  const cache = new SizedCache<string>(10, (value) => dropped.push(value));
  cache.set("a", "replaced", 4);
  cache.set("a", "oldest", 4);
  cache.set("b", "taken", 4);
  expect(cache.take("b")).toBe("taken");
  cache.set("c", "kept", 6);
  expect(dropped).toEqual(["replaced"]);
  cache.set("d", "newest", 4);
  expect(dropped).toEqual(["replaced", "oldest"]);
  expect(["a", "b", "c", "d"].map((key) => cache.take(key))).toEqual([undefined, undefined, "kept", "newest"]);
});
