import type { IndexProgress, Progress } from "../index.js";
import { formatCount, formatDuration, formatSize } from "../model/units.js";
import { log } from "./output.js";

const PLAIN_EVERY_MS = 5000;
const LIVE_EVERY_MS = 100;
const RATE_WINDOW_MS = 5000;
const SEPARATOR = " · ";
const BAR_WIDTH = 24;
const INDEX_STEPS: Record<Exclude<IndexProgress["step"], "done">, string> = {
  listing: "Listing pages",
  reading: "Indexing",
  linking: "Gathering anchor text",
  ranking: "Ranking pages",
};

/** Drops whole fields from the end, since half a number would mislead. */
function fitted(line: string, width: number): string {
  if (line.length <= width) return line;
  const end = line.lastIndexOf(SEPARATOR, width);
  return line.slice(0, end > 0 ? end : width);
}

/** One line that is redrawn in place on a terminal, and repeated now and then anywhere else. */
export class StatusLine {
  readonly #live = process.stderr.isTTY && process.env.TERM !== "dumb";
  #shownAt = this.#live ? 0 : Date.now();
  #onScreen = false;
  readonly #samples = [{ elapsedMs: 0, visits: 0 }];
  readonly #isQuiet: boolean;

  constructor(isQuiet = false) {
    this.#isQuiet = isQuiet;
  }

  show(text: () => string): void {
    if (this.#isQuiet || Date.now() - this.#shownAt < (this.#live ? LIVE_EVERY_MS : PLAIN_EVERY_MS)) return;
    this.#shownAt = Date.now();
    if (!this.#live) return log(text());
    // A line that wraps could not be erased, and the terminal may yet add "^C" to it.
    process.stderr.write(`\r${fitted(text(), (process.stderr.columns || 80) - 3)}\x1b[K`);
    this.#onScreen = true;
  }

  clear(): void {
    if (this.#onScreen) process.stderr.write("\r\x1b[K");
    this.#onScreen = false;
  }

  showCrawl({ counts, bytes, visits, elapsedMs, waitingUntil }: Progress): void {
    this.#samples.push({ elapsedMs, visits });
    while (this.#samples.length > 2 && elapsedMs - this.#samples[1]!.elapsedMs > RATE_WINDOW_MS) this.#samples.shift();
    this.show(() => {
      const [since] = this.#samples;
      const rate = (1000 * (visits - since!.visits)) / Math.max(1, elapsedMs - since!.elapsedMs);
      const waitMs = (waitingUntil ?? 0) - Date.now();
      return [
        `${formatCount(counts.fetched)} fetched`,
        waitMs > 2000 ? `pausing ${formatDuration(waitMs)}` : `${rate < 10 ? rate.toFixed(1) : formatCount(rate)}/s`,
        `${formatCount(counts.queued)} queued`,
        `${formatCount(counts.failed)} failed`,
        formatSize(bytes),
        formatDuration(elapsedMs),
      ].join(SEPARATOR);
    });
  }

  showIndexing({ step, done, total }: IndexProgress): void {
    if (step === "done") return this.clear();
    this.show(() => {
      if (total === 0) return `${INDEX_STEPS[step]}…`;
      const bar = "█".repeat((BAR_WIDTH * done) / total).padEnd(BAR_WIDTH, "░");
      return `${INDEX_STEPS[step]} ${bar} ${formatCount(done)} of ${formatCount(total)}`;
    });
  }
}
