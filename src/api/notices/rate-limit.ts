import { Lru } from "../../model/lru.js";

/** So much at once, and on average so much a minute. */
export interface Rate {
  burst: number;
  perMinute: number;
}

const NAMES_KEPT = 10_000;

/** A rate limit for each of any number of names: a token bucket, kept as the time at which it is full again. */
export class RateLimit {
  readonly #burst: number;
  readonly #intervalMs: number;
  readonly #fullAt = new Lru<string, number>(NAMES_KEPT);

  constructor({ burst, perMinute }: Rate) {
    this.#burst = burst;
    this.#intervalMs = 60_000 / perMinute;
  }

  /** Returns 0 if the amount was there to spend. Otherwise nothing is spent, and it returns the seconds to wait. */
  spend(name: string, now: number, amount = 1): number {
    const owedMs = Math.max(0, (this.#fullAt.get(name) ?? 0) - now);
    const waitMs = owedMs - (this.#burst - amount) * this.#intervalMs;
    if (waitMs > 0) return Math.ceil(waitMs / 1000);
    this.#fullAt.set(name, now + owedMs + amount * this.#intervalMs);
    return 0;
  }
}
