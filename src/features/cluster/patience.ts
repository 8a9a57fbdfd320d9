import { setTimeout as sleep } from "node:timers/promises";
import { OutageError } from "../../model/errors.js";

const RETRY_MS = 1000;

/** Repeats `work` for as long as a server is away. Once `signal` has aborted, the outage is thrown. */
export async function patiently<Result>(
  work: () => Promise<Result>,
  onOutage: (error: OutageError) => unknown,
  signal: AbortSignal,
): Promise<Result> {
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof OutageError) || signal.aborted) throw error;
      await onOutage(error);
      await sleep(RETRY_MS, undefined, { signal }).catch(() => Promise.reject(error));
    }
  }
}

/** Tells a state that lasts from one that is passed through. */
export class Debounce {
  readonly #minMs: number;
  #since: number | undefined;

  constructor(minMs: number) {
    this.#minMs = minMs;
  }

  /** Whether the state has held at every look, for long enough. The time starts anew after that. */
  hasLasted(holds: boolean): boolean {
    const now = performance.now();
    const hasLasted = holds && now - (this.#since ?? now) >= this.#minMs;
    this.#since = holds && !hasLasted ? (this.#since ?? now) : undefined;
    return hasLasted;
  }
}
