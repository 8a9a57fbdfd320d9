import { expect, onTestFinished, test, vi } from "vitest";
import { moment } from "./option-values.js";

test.each([
  ["2025-03-31T18:00Z", Date.UTC(2025, 2, 31, 18)],
  ["2025-03-31 18:00:01.5+02:00", Date.UTC(2025, 2, 31, 16, 0, 1, 500)],
  ["2025-03-31", new Date(2025, 2, 31).getTime()],
  [new Date(5), 5],
])("%s is a point in time", (value, time) => expect(moment(value)).toBe(time));

test.each([
  ["90s", 90],
  ["1.5h", 5400],
  ["2 days ago", 172_800],
  ["5 minutes", 300],
  ["1w", 604_800],
])("%s is a time ago", (value, seconds) => {
  vi.setSystemTime(1e12);
  onTestFinished(() => void vi.useRealTimers());
  expect(moment(value)).toBe(1e12 - 1000 * seconds);
});

test.each(["", "soon", "7", "2025-02-31", "2025-13-01", "2025-03-31T25:00", "-2h", new Date(Number.NaN)])(
  "%s is refused",
  (value) => expect(() => moment(value)).toThrow("a date such as"),
);
