import { closeSync, openSync, readSync, rmSync, writeFileSync } from "node:fs";
import { LIMITS } from "../../../model/limits.js";
import { unpackLinks } from "../../../model/links.js";
import type { StoreReader } from "../../../model/store.js";
import type { IndexWriter } from "../search-index.js";
import { passesRank, revisionsAfter } from "../standing.js";

const CHUNK_NUMBERS = 1 << 20;
/** 64 MB. */
const CHUNKS_IN_MEMORY = 16;

/**
 * A graph's edges as rows of numbers (a source, how many targets it has, and those), to be read many times in order.
 * What does not fit in memory goes to a file.
 */
export class EdgeList {
  readonly #file: string;
  readonly #kept: Int32Array[] = [];
  readonly #spilledLengths: number[] = [];
  readonly #open: Int32Array;
  readonly #chunksInMemory: number;
  #length = 0;
  #descriptor: number | undefined;

  /** A chunk must have room for the longest row. */
  constructor(file: string, chunkNumbers = CHUNK_NUMBERS, chunksInMemory = CHUNKS_IN_MEMORY) {
    this.#file = file;
    this.#open = new Int32Array(chunkNumbers);
    this.#chunksInMemory = chunksInMemory;
  }

  add(source: number, targets: readonly number[]): void {
    if (this.#length + 2 + targets.length > this.#open.length) this.#seal();
    this.#open[this.#length++] = source;
    this.#open[this.#length++] = targets.length;
    this.#open.set(targets, this.#length);
    this.#length += targets.length;
  }

  /** Each holds whole rows, and is valid until the next is taken. */
  *chunks(): Iterable<Int32Array> {
    this.#seal();
    yield* this.#kept;
    let position = 0;
    for (const length of this.#spilledLengths) {
      const chunk = this.#open.subarray(0, length);
      position += readSync(this.#descriptor!, chunk, 0, chunk.byteLength, position);
      yield chunk;
    }
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    rmSync(this.#file, { force: true });
  }

  #seal(): void {
    if (this.#length === 0) return;
    const chunk = this.#open.subarray(0, this.#length);
    this.#length = 0;
    if (this.#kept.length < this.#chunksInMemory) return void this.#kept.push(chunk.slice());
    this.#descriptor ??= openSync(this.#file, "w+");
    writeFileSync(this.#descriptor, chunk);
    this.#spilledLengths.push(chunk.length);
  }
}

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

/** Numbers by fingerprint, with open addressing: a Map would take five times the memory. */
class NodeTable {
  readonly #keys: Float64Array;
  readonly #values: Int32Array;

  constructor(capacity: number) {
    const slots = 2 ** Math.ceil(Math.log2(1.5 * capacity + 2));
    this.#keys = new Float64Array(slots).fill(-1);
    this.#values = new Int32Array(slots).fill(-1);
  }

  /** -1 if it is absent. */
  get(fingerprint: number): number {
    return this.#values[this.#slotOf(fingerprint)]!;
  }

  set(fingerprint: number, value: number): void {
    const slot = this.#slotOf(fingerprint);
    this.#keys[slot] = fingerprint;
    this.#values[slot] = value;
  }

  #slotOf(fingerprint: number): number {
    const mask = this.#keys.length - 1;
    let slot = fingerprint & mask;
    while (this.#keys[slot] !== fingerprint && this.#keys[slot] !== -1) slot = (slot + 1) & mask;
    return slot;
  }
}

/** Numbers the pages, and gives each redirect and duplicate the number of its final page. */
async function numberNodes(index: IndexWriter): Promise<{ pages: Float64Array; table: NodeTable }> {
  const [pages, aliases, targets]: [number[], number[], number[]] = [[], [], []];
  for await (const batch of index.nodes()) {
    for (const { fingerprint, alias } of batch) {
      (alias === undefined ? pages : aliases).push(fingerprint);
      if (alias !== undefined) targets.push(alias);
    }
  }
  const table = new NodeTable(pages.length + aliases.length);
  for (const [node, fingerprint] of pages.entries()) table.set(fingerprint, node);
  for (let hop = 0, grew = true; grew && hop <= LIMITS.redirects; hop++) {
    grew = false;
    for (const [at, fingerprint] of aliases.entries()) {
      const node = table.get(targets[at]!);
      if (node < 0 || table.get(fingerprint) >= 0) continue;
      table.set(fingerprint, node);
      grew = true;
    }
  }
  return { pages: Float64Array.from(pages), table };
}

/** Ranks the fetched pages by the links among them. Edges that outgrow memory go to `scratchFile` meanwhile. */
export async function rankPages(
  store: StoreReader,
  index: IndexWriter,
  scratchFile: string,
  pause: () => Promise<void>,
): Promise<void> {
  const { pages, table } = await numberNodes(index);
  const edges = new EdgeList(scratchFile);
  // A crawl that is running may revise a page that was already read here.
  const isRead = new Uint8Array(pages.length);
  const lastLinkedFrom = new Int32Array(pages.length).fill(-1);
  try {
    for await (const batch of revisionsAfter(store, 0)) {
      for (const { record, visit } of batch) {
        const source = table.get(record.fingerprint);
        if (pages[source] !== record.fingerprint || isRead[source] || !visit?.links) continue;
        isRead[source] = 1;
        const targets: number[] = [];
        for (const { fingerprint, flags } of unpackLinks(visit.links)) {
          const target = passesRank(flags) ? table.get(fingerprint) : -1;
          if (target < 0 || target === source || lastLinkedFrom[target] === source) continue;
          lastLinkedFrom[target] = source;
          targets.push(target);
        }
        edges.add(source, targets);
      }
      await pause();
    }
    await index.setRanks(pages, await pageRank(pages.length, edges, pause));
  } finally {
    edges.close();
  }
}
