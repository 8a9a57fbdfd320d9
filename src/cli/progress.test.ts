import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { StatusLine } from "./progress.js";

beforeEach(() => void vi.useFakeTimers({ toFake: ["Date"] }));
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

/** What is written to a stderr of this kind during a crawl of so many seconds. */
function shownOn(stream, seconds, extra = {}) {
  const written = [];
  vi.stubEnv("TERM", "xterm");
  vi.spyOn(process, "stderr", "get").mockReturnValue({ ...stream, write: (text) => written.push(text) });
  const progress = new StatusLine();
  for (let second = 1; second <= seconds; second++) {
    vi.advanceTimersByTime(1000);
    const counts = { fetched: 400 * second, queued: 12_000, failed: 3 };
    progress.showCrawl({ counts, bytes: 5e6, visits: counts.fetched, elapsedMs: 1000 * second, ...extra });
  }
  progress.clear();
  return written;
}

test("a terminal gets one line of whole fields, which is erased at the end", () => {
  expect(shownOn({ isTTY: true, columns: 44 }, 1)).toEqual(["\r400 fetched · 400/s · 12,000 queued\x1b[K", "\r\x1b[K"]);
});

test("a log gets a plain line every five seconds", () => {
  expect(shownOn({}, 11)).toEqual([
    "2,000 fetched · 400/s · 12,000 queued · 3 failed · 5MB · 5.0 s\n",
    "4,000 fetched · 400/s · 12,000 queued · 3 failed · 5MB · 10 s\n",
  ]);
});

test("a long pause is shown in place of the rate", () => {
  expect(shownOn({}, 5, { waitingUntil: Date.now() + 35_000 })[0]).toContain("pausing 30 s");
});
