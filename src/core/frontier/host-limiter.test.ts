import { expect, test } from "vitest";
import { DEFAULTS } from "../../model/settings.js";
import { HostLimiter, politenessFor } from "./host-limiter.js";

const gateWith = (fields = {}) => Object.assign(new HostLimiter(0, 0), { limit: 4 }, fields);

/** Makes one request as soon as the gate allows, and returns the wait before the next. */
function exchange(limiter, observation) {
  const now = Math.max(1000, limiter.opensAt, limiter.lastRequestAt);
  limiter.enter();
  limiter.sent(now);
  limiter.leave(now, now, observation);
  return Math.max(0, limiter.opensAt - now - 1);
}

test.each([
  [{}, false, { perHost: 2, perAddress: 8, delayMs: 250 }],
  [{}, true, { perHost: 16, perAddress: Infinity, delayMs: 0 }],
  [{ scope: "any" }, false, { perHost: 2, perAddress: 8, delayMs: 1000 }],
  [{ scope: "any" }, true, { perHost: 16, perAddress: Infinity, delayMs: 0 }],
  [{ perHost: 20 }, false, { perHost: 20, perAddress: 20, delayMs: 250 }],
  [{ perHost: 1, perAddress: 3, delay: 40 }, true, { perHost: 1, perAddress: 3, delayMs: 40 }],
])("politeness for %o, loopback %s", (settings, loopback, politeness) => {
  expect(politenessFor({ ...DEFAULTS, ...settings }, loopback)).toEqual(politeness);
});

test("the longer of the delay and the Crawl-delay is the pause", () => {
  expect(exchange(gateWith({ delayMs: 250, crawlDelayMs: 100 }), { latencyMs: 5 })).toBe(250);
  expect(exchange(gateWith({ delayMs: 250, crawlDelayMs: 1500 }), { latencyMs: 5 })).toBe(1500);
});

test("the pause counts from the write, however long connecting took", () => {
  const limiter = gateWith({ delayMs: 100 });
  limiter.enter();
  expect(limiter.opensAt).toBe(Infinity);
  limiter.sent(5000);
  expect(limiter.opensAt).toBe(5101);
});

test("is shut while its limit is in flight", () => {
  const limiter = gateWith({ limit: 2 });
  limiter.enter();
  expect(limiter.opensAt).toBe(0);
  limiter.enter();
  expect(limiter.opensAt).toBe(Infinity);
  limiter.leave(10, 0, {});
  expect(limiter.opensAt).toBe(0);
});

test("rests double up to half a minute, and start over after a good answer", () => {
  const limiter = gateWith();
  const rests = Array.from({ length: 7 }, () => exchange(limiter, { overloaded: true }));
  expect(rests).toEqual([1000, 2000, 4000, 8000, 16_000, 30_000, 30_000]);
  expect(exchange(limiter, { latencyMs: 5 })).toBe(0);
  expect(exchange(limiter, { overloaded: true })).toBe(1000);
});

test("refusals of requests that left together count as one", () => {
  const limiter = gateWith();
  for (let count = 0; count < 4; count++) limiter.enter();
  for (let count = 0; count < 4; count++) limiter.leave(100, 50, { overloaded: true });
  expect(limiter.restUntil).toBe(1101);
});

test("a shorter Retry-After does not cut a longer one", () => {
  const limiter = gateWith();
  limiter.enter();
  limiter.enter();
  limiter.leave(0, 0, { overloaded: true, retryAfterMs: 90_000 });
  limiter.leave(5, 0, { overloaded: true, retryAfterMs: 1000 });
  expect(limiter.opensAt).toBe(90_001);
});

test("a host that slows down is spared until it recovers, but not for one slow page", () => {
  const limiter = gateWith();
  const answers = (count, latencyMs) => Array.from({ length: count }, () => exchange(limiter, { latencyMs })).at(-1);
  answers(20, 20);
  expect(answers(1, 20_000)).toBe(0);
  expect(answers(8, 3000)).toBeGreaterThan(1500);
  expect(answers(5, 20)).toBe(0);
});

test("a host that stays slow is not spared for ever", () => {
  const limiter = gateWith();
  exchange(limiter, { latencyMs: 10 });
  const pauses = Array.from({ length: 40 }, () => exchange(limiter, { latencyMs: 2000 }));
  expect(Math.max(...pauses)).toBeGreaterThan(0);
  expect(pauses.at(-1)).toBe(0);
});
