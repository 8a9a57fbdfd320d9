import { expect, test } from "vitest";
import { Rates } from "./backend.js";

const sample = (second: number, visits: number) => ({ at: 1000 * second, visits, bytes: 0, queued: 0 });

test("keeps a long run from its start to its end in few samples, until the next begins", () => {
  const rates = new Rates();
  rates.take(sample(0, 0), false);
  for (let second = 1; second < 10_000; second++) rates.take(sample(second, 5 * second), true);
  for (const second of [10_000, 10_001]) rates.take(sample(second, 50_000), false);
  expect(rates.samples.length).toBeLessThan(300);
  expect([rates.samples[0], rates.samples.at(-1)]).toEqual([sample(0, 0), sample(10_000, 50_000)]);

  rates.take(sample(10_002, 50_007), false);
  expect(rates.samples).toEqual([sample(10_001, 50_000), sample(10_002, 50_007)]);
});
