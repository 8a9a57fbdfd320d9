// Sums over ranges and groups of blocks.

import type { Box } from "../outline.js";

/** Sums of a value over any range of blocks. */
export class Sums {
  readonly #upTo: Float64Array;

  constructor(count: number, valueAt: (index: number) => number) {
    this.#upTo = new Float64Array(count + 1);
    for (let index = 0; index < count; index++) this.#upTo[index + 1] = this.#upTo[index]! + valueAt(index);
  }

  between(first: number, end: number): number {
    return this.#upTo[Math.min(end, this.#upTo.length - 1)]! - this.#upTo[Math.max(first, 0)]!;
  }

  in({ first, end }: Box): number {
    return this.#upTo[end]! - this.#upTo[first]!;
  }
}

export function mix(hash: number, value: number): number {
  return Math.imul(hash ^ value, 0x01000193) >> 1;
}

/** Numbers the distinct keys from 0. */
export function groupsOf(keys: number[]): number[] {
  const numbers = new Map<number, number>();
  return keys.map((key) => numbers.get(key) ?? numbers.set(key, numbers.size).size - 1);
}

/** The sum of a value over each group. */
export function totals(groups: number[], valueAt: (index: number) => number): Float64Array {
  const sums = new Float64Array(groups.length);
  for (let index = 0; index < groups.length; index++) sums[groups[index]!]! += valueAt(index);
  return sums;
}
