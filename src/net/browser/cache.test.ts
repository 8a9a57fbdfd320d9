import { expect, test } from "vitest";
import { ResourceCache } from "./cache.js";

const resource = (bytes: number) => ({ status: 200, headers: new Map(), body: Buffer.alloc(bytes) });

test("the least recently used goes when the bytes run out", async () => {
  const cache = new ResourceCache(250_000);
  let loaded = "";
  for (const key of "abacab") {
    await cache.get(key, async () => {
      loaded += key;
      return resource(100_000);
    });
  }
  expect(loaded).toBe("abcb");
});

test("a load that fails for one page does not fail for another that waited", async () => {
  const cache = new ResourceCache(250_000);
  const answers = await Promise.all([cache.get("a", async () => undefined), cache.get("a", async () => resource(1))]);
  expect(answers.map((answer) => answer?.status)).toEqual([undefined, 200]);
});
