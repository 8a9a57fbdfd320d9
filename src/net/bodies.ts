import { closeSync, mkdirSync, openSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Body } from "../model/fetcher.js";
import { removeAtExit, removeNow } from "../threads/exit.js";

const MAX_BYTES_IN_MEMORY = 4 << 20;
const ALL_IN_MEMORY = 48 << 20;

/** The room for bodies between their arrival and their archiving: one budget in memory, and a folder for the rest. */
export class BodySpace {
  readonly #folder: string;
  #inMemory = 0;
  #files = 0;

  /** The folder is this run's alone; whatever a killed run left in it is removed. */
  constructor(folder: string) {
    this.#folder = folder;
    this.clear();
  }

  reserve(bytes: number): boolean {
    if (this.#inMemory + bytes > ALL_IN_MEMORY) return false;
    this.#inMemory += bytes;
    return true;
  }

  unreserve(bytes: number): void {
    this.#inMemory -= bytes;
  }

  newFile(): string {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    removeAtExit(this.#folder);
    return join(this.#folder, `body-${++this.#files}`);
  }

  release(body: Body): void {
    if (body instanceof Uint8Array) this.unreserve(body.length);
    else for (const file of [body.file, `${body.file}.gz`]) rmSync(file, { force: true });
  }

  clear(): void {
    removeNow(this.#folder);
  }
}

/** Gathers one body, in memory for as long as there is room. */
export class BodyCollector {
  length = 0;
  readonly #space: BodySpace;
  /** Doubles as it fills, so that a body sent a byte at a time costs no more than one sent at once. */
  #buffer: Buffer | undefined;
  #spool: { file: string; descriptor: number } | undefined;

  constructor(space: BodySpace) {
    this.#space = space;
  }

  /** `expected` is the announced length of the whole body, or 0. */
  add(chunk: Buffer, expected: number): void {
    const length = this.length + chunk.length;
    const needed = Math.max(length, expected);
    if (!this.#spool && needed <= MAX_BYTES_IN_MEMORY && this.#space.reserve(chunk.length)) {
      if (!this.#buffer || length > this.#buffer.length) {
        const grown = Buffer.allocUnsafe(Math.max(needed, 2 * this.length));
        this.#buffer?.copy(grown, 0, 0, this.length);
        this.#buffer = grown;
      }
      this.#buffer.set(chunk, this.length);
    } else {
      // Writing synchronously holds the socket back when the disk is the slower of the two.
      writeFileSync(this.#spool?.descriptor ?? this.#startSpooling(), chunk);
    }
    this.length = length;
  }

  finish(): Body {
    if (!this.#spool) return this.#buffer?.subarray(0, this.length) ?? Buffer.alloc(0);
    closeSync(this.#spool.descriptor);
    return { file: this.#spool.file, length: this.length };
  }

  #startSpooling(): number {
    const file = this.#space.newFile();
    const descriptor = openSync(file, "w");
    this.#spool = { file, descriptor };
    this.#space.unreserve(this.length);
    if (this.#buffer) writeFileSync(descriptor, this.#buffer.subarray(0, this.length));
    this.#buffer = undefined;
    return descriptor;
  }
}
