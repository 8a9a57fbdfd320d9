import type { Sample } from "../api/schemas.js";

const MAX_SAMPLES = 240;

/** How the latest run has gone, in a bounded number of samples that lie further apart the longer it takes. */
export class Rates {
  samples: Sample[] = [];
  #gapMs = 0;
  #atRest: Sample | undefined;

  take(sample: Sample, isRunning: boolean): void {
    const rest = this.#atRest;
    // A short run of another process may begin and end between two samples.
    const isActive = isRunning || sample.visits !== (rest ?? this.samples.at(-1) ?? sample).visits;
    this.#atRest = isRunning ? undefined : sample;
    if (rest && isActive) [this.samples, this.#gapMs] = [[rest], 0];
    const last = this.samples.at(-1);
    if (!isActive || (last && isRunning && sample.at - last.at < this.#gapMs)) return;
    if (this.samples.push(sample) <= MAX_SAMPLES) return;
    // The counts are totals, so a sample that is dropped takes nothing with it.
    this.samples = this.samples.filter((_, at) => at % 2 === 0);
    this.#gapMs = (sample.at - this.samples[0]!.at) / this.samples.length;
  }
}
