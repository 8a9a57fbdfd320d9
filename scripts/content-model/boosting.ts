// Gradient-boosted trees for the logistic loss, grown level by level from histograms.
import { Forest, LEAF_STEP, LEAF_ZERO, LEVELS } from "../../src/content/extract/model/model.js";

export interface Examples {
  /** `width` bytes for each. */
  rows: Uint8Array;
  width: number;
  /** From 0 to 1. */
  targets: Float32Array;
  weights: Float32Array;
}

export interface Settings {
  /** Only so many of a row's first features are used. */
  features: number;
  trees: number;
  depth: number;
  rate: number;
  /** Shrinks the leaves that have little weight behind them. */
  damping: number;
  /** The shares of the examples and of the features that each tree sees. */
  rowShare: number;
  featureShare: number;
}

/** The same numbers from 0 to 1 on every run. */
export function randomNumbers(seed: number): () => number {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

/** Grows one tree. A histogram has the sums of the gradient and of the curvature for each level of each feature. */
class Grower {
  readonly bytes: Uint8Array;

  constructor(
    private readonly examples: Examples,
    private readonly settings: Settings,
    private readonly features: Int32Array,
    private readonly slopes: Float64Array,
  ) {
    // Until a node is split, all goes to its left.
    this.bytes = new Uint8Array(3 << settings.depth)
      .fill(LEVELS, 0, 2 << settings.depth)
      .fill(LEAF_ZERO, 2 << settings.depth);
    for (let node = 0; node < 1 << settings.depth; node++) this.bytes[2 * node] = 0;
  }

  histogramOf(members: Int32Array): Float64Array {
    const { features, slopes } = this;
    const { rows, width } = this.examples;
    const histogram = new Float64Array(2 * LEVELS * features.length);
    for (const member of members) {
      const row = member * width;
      const gradient = slopes[2 * member]!;
      const curvature = slopes[2 * member + 1]!;
      for (let index = 0; index < features.length; index++) {
        const cell = 2 * (index * LEVELS + rows[row + features[index]!]!);
        histogram[cell]! += gradient;
        histogram[cell + 1]! += curvature;
      }
    }
    return histogram;
  }

  grow(node: number, members: Int32Array, histogram: Float64Array): void {
    const { depth, damping } = this.settings;
    let [gradient, curvature] = [0, 0];
    for (let cell = 0; cell < 2 * LEVELS; cell += 2) {
      gradient += histogram[cell]!;
      curvature += histogram[cell + 1]!;
    }
    let best = {
      gain: gradient ** 2 / (curvature + damping),
      index: -1,
      level: LEVELS,
      left: gradient,
      bend: curvature,
    };
    for (let index = 0; index < this.features.length; index++) {
      let [left, bend] = [0, 0];
      for (let level = 0; level < LEVELS - 1; level++) {
        left += histogram[2 * (index * LEVELS + level)]!;
        bend += histogram[2 * (index * LEVELS + level) + 1]!;
        if (Math.min(bend, curvature - bend) < damping / 4) continue;
        const gain = left ** 2 / (bend + damping) + (gradient - left) ** 2 / (curvature - bend + damping);
        if (gain > best.gain) best = { gain, index, level, left, bend };
      }
    }
    const feature = this.features[best.index] ?? 0;
    this.bytes.set([feature, best.level], 2 * node);
    if (2 * node >= 1 << depth) {
      this.setLeaf(2 * node, best.left, best.bend);
      this.setLeaf(2 * node + 1, gradient - best.left, curvature - best.bend);
      return;
    }
    const sides = this.divide(members, feature, best.level);
    // The larger side's histogram is what the smaller leaves of the whole.
    const small = Number(sides[1].length < sides[0].length);
    const part = this.histogramOf(sides[small]!);
    for (let cell = 0; cell < part.length; cell++) histogram[cell]! -= part[cell]!;
    this.grow(2 * node + small, sides[small]!, part);
    this.grow(2 * node + 1 - small, sides[1 - small]!, histogram);
  }

  private divide(members: Int32Array, feature: number, level: number): [Int32Array, Int32Array] {
    const { rows, width } = this.examples;
    const right = new Int32Array(members.length);
    let [lefts, rights] = [0, 0];
    for (const member of members) {
      if (rows[member * width + feature]! > level) right[rights++] = member;
      else members[lefts++] = member;
    }
    return [members.subarray(0, lefts), right.subarray(0, rights)];
  }

  private setLeaf(node: number, gradient: number, curvature: number): void {
    const { depth, rate, damping } = this.settings;
    const steps = Math.round((-rate * gradient) / (curvature + damping) / LEAF_STEP);
    this.bytes[(1 << depth) + node] = LEAF_ZERO + Math.max(-127, Math.min(127, steps));
  }
}

export function boost(examples: Examples, settings: Settings): Forest {
  const { rows, width, targets, weights } = examples;
  const random = randomNumbers(1);
  const logOdds = new Float64Array(targets.length);
  const slopes = new Float64Array(2 * targets.length);
  const drawn = new Int32Array(targets.length);
  const trees: Uint8Array[] = [];
  while (trees.length < settings.trees) {
    let count = 0;
    for (let index = 0; index < targets.length; index++) {
      if (random() >= settings.rowShare) continue;
      const odds = 1 / (1 + Math.exp(-logOdds[index]!));
      slopes[2 * index] = weights[index]! * (odds - targets[index]!);
      slopes[2 * index + 1] = weights[index]! * odds * (1 - odds);
      drawn[count++] = index;
    }
    const features = Int32Array.from({ length: settings.features }, (_, feature) => feature);
    const grower = new Grower(
      examples,
      settings,
      features.filter(() => random() < settings.featureShare),
      slopes,
    );
    const members = drawn.subarray(0, count);
    grower.grow(1, members, grower.histogramOf(members));
    const tree = new Forest(settings.depth, grower.bytes);
    for (let index = 0; index < targets.length; index++) logOdds[index]! += tree.logOdds(rows, index * width);
    trees.push(grower.bytes);
  }
  return new Forest(settings.depth, new Uint8Array(Buffer.concat(trees)));
}
