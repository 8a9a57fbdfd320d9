const LARGEST = 64;
/** What a batch holds is not known to the order and the guards yet, so it stays a small share of the run so far. */
const SHARE_OF_RUN = 1 / 32;

/**
 * Gathers the responses that come close together, so that they are first all read and then all analysed. The code for
 * one page is more than a processor's caches hold, and each kind of work is much quicker in a row.
 * It never waits for the network: a turn of the event loop that brings no response ends the batch.
 */
export class Batches {
  #joined = 0;
  #start: Promise<void> | undefined;

  /** Resolves when the batch starts. */
  join(): Promise<void> {
    this.#start ??= this.#gather();
    this.#joined++;
    return this.#start;
  }

  async #gather(): Promise<void> {
    const full = this.#joined + Math.min(LARGEST, SHARE_OF_RUN * this.#joined);
    await new Promise(setImmediate);
    for (let before = 0; this.#joined > before && this.#joined < full; ) {
      before = this.#joined;
      await new Promise(setImmediate);
    }
    this.#start = undefined;
  }
}
