import type { EdgeList } from "./edge-list.js";

const DAMPING = 0.85;
/** The mean change of a rank at which it counts as settled. */
const TOLERANCE = 1e-5;
const MAX_ROUNDS = 80;

function spread(chunk: Int32Array, ranks: Float64Array, next: Float64Array): number {
  let passed = 0;
  for (let at = 0; at < chunk.length; ) {
    const given = DAMPING * ranks[chunk[at++]!]!;
    const count = chunk[at++]!;
    const share = given / count;
    for (const end = at + count; at < end; at++) next[chunk[at]!]! += share;
    if (count > 0) passed += given;
  }
  return passed;
}

/** PageRank by power iteration, scaled to a mean of 1. `pause` is awaited between rounds. */
export async function pageRank(size: number, edges: EdgeList, pause: () => Promise<void>): Promise<Float64Array> {
  let ranks = new Float64Array(size).fill(1);
  let next = new Float64Array(size);
  for (let round = 0, change = Infinity; round < MAX_ROUNDS && change > TOLERANCE * size; round++) {
    let passed = 0;
    for (const chunk of edges.chunks()) passed += spread(chunk, ranks, next);
    // The random jump, with the rank of pages that link nowhere.
    const base = (size - passed) / size;
    change = 0;
    for (let node = 0; node < size; node++) {
      next[node]! += base;
      change += Math.abs(next[node]! - ranks[node]!);
    }
    [ranks, next] = [next, ranks.fill(0)];
    await pause();
  }
  return ranks;
}
