import type { Claim } from "../../model/peers.js";

const MIN_WISH = 32;

/**
 * One worker's part of a limit that holds for the whole cluster.
 *
 * Invariant: `ceiling` is never above what the store has on record for this worker, also while it is being asked.
 */
export class Quota {
  readonly limit: number;
  /** On the cluster's count as it was last seen, with this worker's own use since. */
  ceiling: number;
  /** Something has had to wait for it since the last claim. */
  wasShort = false;
  /** The last claim brought nothing more: others hold the rest, and asking sooner would not help. */
  wasRefused = false;
  isWanted = true;
  #usedBefore: number;
  #claim: Claim | undefined;

  constructor(limit: number, used: number) {
    this.limit = limit;
    this.ceiling = limit < Infinity ? used : Infinity;
    this.#usedBefore = used;
  }

  /** What this worker has used since the last grant. */
  usedSince(used: number): number {
    return used - this.#usedBefore;
  }

  /** Asks for twice what was used last, so that a part grows with the rate and an idle worker holds none. */
  claim(used: number, underWay: number): Claim | undefined {
    if (this.limit === Infinity) return undefined;
    const lately = this.usedSince(used);
    const more = this.wasShort || lately > 0 ? Math.max(MIN_WISH, 2 * lately) : 0;
    const want = this.isWanted ? underWay + more : 0;
    const keep = Math.max(0, Math.min(this.ceiling - used, want));
    this.ceiling = used + keep;
    this.wasShort = false;
    this.#claim = { limit: this.limit, keep, want };
    return this.#claim;
  }

  grant(used: number, part: number): void {
    if (!this.#claim) return;
    this.ceiling = used + part;
    this.wasRefused = part <= this.#claim.keep && part < this.#claim.want;
    this.#usedBefore = used;
  }
}
