/** How much unused time may be made up for in a burst. */
const BURST_MS = 100;

/** One bandwidth limit for all downloads. Bytes are paid for after they arrive, in time. */
export class Throttle {
  /** When all that has arrived is paid for. */
  readyAt = 0;
  readonly #bytesPerMs: number;

  constructor(bytesPerSecond: number) {
    this.#bytesPerMs = bytesPerSecond / 1000;
  }

  /** Returns how many milliseconds the reader should now wait. */
  charge(bytes: number): number {
    if (this.#bytesPerMs === Infinity) return 0;
    const now = Date.now();
    this.readyAt = Math.max(this.readyAt, now - BURST_MS) + bytes / this.#bytesPerMs;
    return Math.max(0, this.readyAt - now);
  }
}
