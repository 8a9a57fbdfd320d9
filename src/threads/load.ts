import { performance } from "node:perf_hooks";

const BUSY_SHARE = 0.85;
const WINDOW_MS = 500;

/** Watches how much of its time this thread works. */
export class Load {
  #before = performance.eventLoopUtilization();
  #beforeAt = Date.now();

  /** Whether it has hardly rested since the last verdict. Undefined while that is too recent to tell. */
  isSaturated(): boolean | undefined {
    if (Date.now() - this.#beforeAt < WINDOW_MS) return undefined;
    const { utilization } = performance.eventLoopUtilization(this.#before);
    this.#before = performance.eventLoopUtilization();
    this.#beforeAt = Date.now();
    return utilization > BUSY_SHARE;
  }
}
