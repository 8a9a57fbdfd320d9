import type { Settings } from "../../model/settings.js";

export interface Politeness {
  perHost: number;
  perAddress: number;
  delayMs: number;
}

/** A machine of one's own needs no sparing, and strangers need more than a site that was chosen. */
export function politenessFor(settings: Settings, loopback: boolean): Politeness {
  return {
    perHost: settings.perHost ?? (loopback ? 16 : 2),
    perAddress: settings.perAddress ?? (loopback ? Infinity : Math.max(8, settings.perHost ?? 0)),
    delayMs: settings.delay ?? (loopback ? 0 : settings.scope === "any" ? 1000 : 250),
  };
}

/** What a finished request says about its host. */
export interface Observation {
  /** From request to first byte, if there was a response. */
  latencyMs?: number;
  /** The host asked for relief: 429, 503 or Retry-After. */
  overloaded?: boolean;
  retryAfterMs?: number;
}

const MAX_OWN_REST_MS = 30_000;
/** A host counts as strained when it takes this many times its usual time, and this much longer. */
const STRAIN_FACTOR = 4;
const STRAIN_MARGIN_MS = 500;
/** The most pause that a host can be owed for the requests of rendered pages. */
const MAX_DEBT_MS = 60_000;

/** Decides when one host may next be sent a request. Every request passes through `enter`, `sent` and `leave`. */
export class HostLimiter {
  lastRequestAt: number;
  restUntil: number;
  limit = 1;
  delayMs = 0;
  crawlDelayMs = 0;
  inFlight = 0;
  /** Requests that are still connecting. The delay counts from when they are written. */
  #unsent = 0;
  /** Rests in a row. */
  #strikes = 0;
  #usualMs: number | undefined;
  #recentMs = 0;

  constructor(lastRequestAt: number, restUntil: number) {
    this.lastRequestAt = lastRequestAt;
    this.restUntil = restUntil;
  }

  /** The least time between two requests' starts. A strained host gets one request for each that it answers. */
  get pauseMs(): number {
    const usual = this.#usualMs ?? Infinity;
    const strained = this.#recentMs > Math.max(STRAIN_FACTOR * usual, usual + STRAIN_MARGIN_MS);
    return Math.max(this.delayMs, this.crawlDelayMs, strained ? Math.min(this.#recentMs, MAX_OWN_REST_MS) : 0);
  }

  /** `Infinity` while it depends on a request that is under way. */
  get opensAt(): number {
    const { pauseMs } = this;
    if (this.inFlight >= this.limit || (pauseMs > 0 && this.#unsent > 0)) return Infinity;
    // The clock rounds down, so one more millisecond makes sure of the whole pause.
    return Math.max(this.restUntil, pauseMs > 0 ? this.lastRequestAt + pauseMs + 1 : 0);
  }

  /** The same for a request that a page in the browser is waiting for, which is spared the pause. */
  get admitsAt(): number {
    return this.inFlight >= this.limit ? Infinity : this.restUntil;
  }

  enter(): void {
    this.inFlight++;
    this.#unsent++;
  }

  /** Also for a request that never got as far as being written. One that was spared its pause leaves it to be served later. */
  sent(now: number, wasSpared = false): void {
    this.#unsent--;
    const owedUntil = Math.min(this.lastRequestAt + (wasSpared ? this.pauseMs : 0), now + MAX_DEBT_MS);
    this.lastRequestAt = Math.max(now, owedUntil);
  }

  leave(now: number, startedAt: number, { latencyMs, overloaded, retryAfterMs }: Observation): void {
    this.inFlight--;
    // Requests that were on their way when a rest began say nothing new about it.
    const isNews = startedAt >= this.restUntil;
    if (overloaded) {
      if (isNews) this.#strikes++;
      const ownRestMs = Math.min(1000 * 2 ** Math.max(0, this.#strikes - 1), MAX_OWN_REST_MS);
      this.restUntil = Math.max(this.restUntil, now + (retryAfterMs ?? ownRestMs) + 1);
    } else if (latencyMs !== undefined) {
      if (isNews) this.#strikes = 0;
      this.#observe(latencyMs);
    }
  }

  #observe(latencyMs: number): void {
    const usual = this.#usualMs ?? latencyMs;
    // One slow page among quick ones is no strain, so a single answer can raise the average only so far.
    const sample = Math.min(latencyMs, 2 * this.#recentMs + usual + STRAIN_MARGIN_MS);
    this.#recentMs += (sample - this.#recentMs) / (sample < this.#recentMs ? 2 : 4);
    // What is usual follows slowly, so that a host that is simply slow is not rested for ever.
    this.#usualMs = usual + (sample - usual) / 32;
  }
}

/** A request that its own limiter has let go, with the limits that it was held to. */
export interface Claim extends Politeness {
  host: string;
  address: string;
  isPrompt: boolean;
}

/** Stands for a request in limits that others share. */
export interface Ticket {
  sent(): void;
  leave(observation: Observation): void;
}

/** Resolves with a ticket, with the time until which the host rests if that is long, or after an abort with nothing. */
export type SharedLimits = (claim: Claim, signals: readonly AbortSignal[]) => Promise<Ticket | number | undefined>;

/** Set in each thread of a server. It is the thread's and not a run's, so that no request there can go around it. */
export const thisThread: { sharedLimits?: SharedLimits } = {};
