import { expect, test } from "vitest";
import { DEFAULTS } from "../model/settings.js";
import { Gate, mannersFor } from "./gate.js";

const gateWith = (fields = {}) => Object.assign(new Gate(0, 0), { limit: 4 }, fields);

/** Makes one request as soon as the gate allows, and returns the wait before the next. */
function exchange(gate, observation) {
  const now = Math.max(1000, gate.opensAt, gate.lastRequestAt);
  gate.enter();
  gate.sent(now);
  gate.leave(now, now, observation);
  return Math.max(0, gate.opensAt - now - 1);
}

test.each([
  [{}, false, { perHost: 2, perAddress: 8, delayMs: 250 }],
  [{}, true, { perHost: 16, perAddress: Infinity, delayMs: 0 }],
  [{ scope: "any" }, false, { perHost: 2, perAddress: 8, delayMs: 1000 }],
  [{ scope: "any" }, true, { perHost: 16, perAddress: Infinity, delayMs: 0 }],
  [{ perHost: 20 }, false, { perHost: 20, perAddress: 20, delayMs: 250 }],
  [{ perHost: 1, perAddress: 3, delay: 40 }, true, { perHost: 1, perAddress: 3, delayMs: 40 }],
])("manners for %o, loopback %s", (settings, loopback, manners) => {
  expect(mannersFor({ ...DEFAULTS, ...settings }, loopback)).toEqual(manners);
});

test("the longer of the delay and the Crawl-delay is the pause", () => {
  expect(exchange(gateWith({ delayMs: 250, crawlDelayMs: 100 }), { latencyMs: 5 })).toBe(250);
  expect(exchange(gateWith({ delayMs: 250, crawlDelayMs: 1500 }), { latencyMs: 5 })).toBe(1500);
});

test("the pause counts from the write, however long connecting took", () => {
  const gate = gateWith({ delayMs: 100 });
  gate.enter();
  expect(gate.opensAt).toBe(Infinity);
  gate.sent(5000);
  expect(gate.opensAt).toBe(5101);
});

test("is shut while its limit is in flight", () => {
  const gate = gateWith({ limit: 2 });
  gate.enter();
  expect(gate.opensAt).toBe(0);
  gate.enter();
  expect(gate.opensAt).toBe(Infinity);
  gate.leave(10, 0, {});
  expect(gate.opensAt).toBe(0);
});

test("rests double up to half a minute, and start over after a good answer", () => {
  const gate = gateWith();
  const rests = Array.from({ length: 7 }, () => exchange(gate, { overloaded: true }));
  expect(rests).toEqual([1000, 2000, 4000, 8000, 16_000, 30_000, 30_000]);
  expect(exchange(gate, { latencyMs: 5 })).toBe(0);
  expect(exchange(gate, { overloaded: true })).toBe(1000);
});

test("refusals of requests that left together count as one", () => {
  const gate = gateWith();
  for (let count = 0; count < 4; count++) gate.enter();
  for (let count = 0; count < 4; count++) gate.leave(100, 50, { overloaded: true });
  expect(gate.restUntil).toBe(1101);
});

test("a shorter Retry-After does not cut a longer one", () => {
  const gate = gateWith();
  gate.enter();
  gate.enter();
  gate.leave(0, 0, { overloaded: true, retryAfterMs: 90_000 });
  gate.leave(5, 0, { overloaded: true, retryAfterMs: 1000 });
  expect(gate.opensAt).toBe(90_001);
});

test("a host that slows down is spared until it recovers, but not for one slow page", () => {
  const gate = gateWith();
  const answers = (count, latencyMs) => Array.from({ length: count }, () => exchange(gate, { latencyMs })).at(-1);
  answers(20, 20);
  expect(answers(1, 20_000)).toBe(0);
  expect(answers(8, 3000)).toBeGreaterThan(1500);
  expect(answers(5, 20)).toBe(0);
});

test("a host that stays slow is not spared for ever", () => {
  const gate = gateWith();
  exchange(gate, { latencyMs: 10 });
  const pauses = Array.from({ length: 40 }, () => exchange(gate, { latencyMs: 2000 }));
  expect(Math.max(...pauses)).toBeGreaterThan(0);
  expect(pauses.at(-1)).toBe(0);
});
