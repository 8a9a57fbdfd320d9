import { closeSync, openSync, readSync, rmSync, writeFileSync } from "node:fs";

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
