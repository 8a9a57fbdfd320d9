// Lists and tables of numbers that may be larger than memory. Files are only ever written and read in order.

import { closeSync, constants, mkdirSync, openSync, readSync, writeSync } from "node:fs";
import { join } from "node:path";
import { removeAtExit, removeNow } from "../../../threads/exit.js";

/** With a smaller buffer, opening its file would cost more than filling it. */
const MIN_BUFFER = 512;
const BYTES = Float64Array.BYTES_PER_ELEMENT;

/** Numbers that are written, and then read any number of times. What outgrows its buffer goes to its file. */
export class Tape {
  length = 0;
  readonly #file: string;
  readonly #buffer: Float64Array;
  /** The place in the buffer, and how many numbers come before the buffer's first. */
  #at = 0;
  #before = 0;
  #isWriting = true;

  constructor(file: string, bufferSize: number) {
    this.#file = file;
    this.#buffer = new Float64Array(bufferSize);
  }

  get hasMore(): boolean {
    return this.#before + this.#at < this.length;
  }

  push(value: number): void {
    if (this.#at === this.#buffer.length) this.#save();
    this.#buffer[this.#at++] = value;
    this.length++;
  }

  next(): number {
    if (this.#at === this.#buffer.length) this.#load(this.#before + this.#at);
    return this.#buffer[this.#at++]!;
  }

  /** Makes it ready to be read. */
  rewind(): this {
    if (this.#before > 0) {
      if (this.#isWriting) this.#save();
      this.#load(0);
    }
    [this.#at, this.#isWriting] = [0, false];
    return this;
  }

  /** Makes it ready to be written: on from where its reading has come to, or with 0 from its start. */
  cut(place?: 0): this {
    if (place === 0) [this.#at, this.#before] = [0, 0];
    [this.length, this.#isWriting] = [this.#before + this.#at, true];
    return this;
  }

  #save(): void {
    const bytes = new Uint8Array(this.#buffer.buffer, 0, BYTES * this.#at);
    this.#withFile((file) => {
      for (let done = 0; done < bytes.length; )
        done += writeSync(file, bytes, done, bytes.length - done, BYTES * this.#before + done);
    });
    [this.#before, this.#at] = [this.#before + this.#at, 0];
  }

  #load(place: number): void {
    this.#withFile((file) => readSync(file, this.#buffer, 0, this.#buffer.byteLength, BYTES * place));
    [this.#before, this.#at] = [place, 0];
  }

  /** There may be more tapes than a process may have open files. */
  #withFile(use: (file: number) => void): void {
    const file = openSync(this.#file, constants.O_RDWR | constants.O_CREAT);
    try {
      use(file);
    } finally {
      closeSync(file);
    }
  }
}

/** Makes tapes in a folder of their own. */
export class Tapes {
  /** So many numbers, or rows of a table, are worked on at once. */
  readonly blockSize: number;
  readonly #folder: string;
  #count = 0;

  constructor(folder: string, blockSize: number) {
    this.blockSize = blockSize;
    this.#folder = folder;
    removeNow(folder);
    mkdirSync(folder, { mode: 0o700 });
    removeAtExit(folder);
  }

  one(): Tape {
    return this.#make(this.blockSize / 8);
  }

  /** A tape for each block of so many rows. The more there are, the smaller is the buffer of each. */
  forBlocks(rows: number): Tape[] {
    const length = Math.ceil(rows / this.blockSize) || 1;
    return Array.from({ length }, () => this.#make(this.blockSize / 2 / length));
  }

  remove(): void {
    removeNow(this.#folder);
  }

  #make(bufferSize: number): Tape {
    return new Tape(join(this.#folder, `${this.#count++}`), Math.max(MIN_BUFFER, Math.floor(bufferSize)));
  }
}

export const ABSENT = -1;

/**
 * Numbers by fingerprint. Questions are gathered, answered for one part of the fingerprints at a time, and the
 * answers are then taken in the order of the questions.
 */
export class TapeMap {
  readonly #entries: Tape[];
  readonly #questions: Tape[];
  readonly #answers: Tape[];
  /** One part's keys and values by turns, with open addressing: a Map would take five times the memory. */
  #slots = new Float64Array(0);

  constructor(tapes: Tapes, capacity: number) {
    this.#entries = tapes.forBlocks(capacity);
    this.#questions = tapes.forBlocks(capacity);
    this.#answers = tapes.forBlocks(capacity);
  }

  set(fingerprint: number, value: number): void {
    const entries = this.#entries[this.#partOf(fingerprint)]!;
    entries.push(fingerprint);
    entries.push(value);
  }

  ask(fingerprint: number): void {
    this.#questions[this.#partOf(fingerprint)]!.push(fingerprint);
  }

  /** Answers all that has been asked since the last time. */
  async settle(pause: () => Promise<void>): Promise<void> {
    const most = this.#entries.reduce((longest, { length }) => Math.max(longest, length), 2);
    if (this.#slots.length < 1.5 * most) this.#slots = new Float64Array(2 ** Math.ceil(Math.log2(1.5 * most)));
    for (const [part, entries] of this.#entries.entries()) {
      const [questions, answers, slots] = [this.#questions[part]!, this.#answers[part]!, this.#slots.fill(ABSENT)];
      for (entries.rewind(); entries.hasMore; ) {
        const fingerprint = entries.next();
        const slot = this.#slotOf(fingerprint);
        slots[slot] = fingerprint;
        slots[slot + 1] = entries.next();
      }
      answers.cut(0);
      for (questions.rewind(); questions.hasMore; ) answers.push(slots[this.#slotOf(questions.next()) + 1]!);
      entries.cut();
      questions.cut(0);
      answers.rewind();
      await pause();
    }
  }

  /** The value, or `ABSENT`. It must be called for each question in turn. */
  answer(fingerprint: number): number {
    return this.#answers[this.#partOf(fingerprint)]!.next();
  }

  /** By the high bits, since the low ones choose the slot. */
  #partOf(fingerprint: number): number {
    return ((fingerprint / 2 ** 32) | 0) % this.#entries.length;
  }

  #slotOf(fingerprint: number): number {
    const mask = this.#slots.length - 1;
    let slot = (fingerprint << 1) & mask;
    while (this.#slots[slot] !== fingerprint && this.#slots[slot] !== ABSENT) slot = (slot + 2) & mask;
    return slot;
  }
}
