import { readFileSync } from "node:fs";
import { builtModule } from "../../model/package.js";
import { Area, Size } from "./layout.js";

/** The functions of assembly/index.ts, which are described where they are written. */
interface Exports {
  memory: { buffer: ArrayBuffer; grow(pages: number): number };
  begin(bytes: number, xml: boolean): void;
  listTokens(): number;
  beginScan(text: boolean, anchors: boolean): void;
  scan(): number;
  beginProfile(urlBytes: number, withBoilerplate: boolean): void;
  profileTape(): void;
  profileLines(): void;
  endProfile(titleBytes: number): number;
  buildTree(): number;
  tablesEnd(): number;
}

// TypeScript declares this only together with the DOM.
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object) => { exports: Exports };
};

const PAGE_BYTES = 1 << 16;
/** A module's memory never shrinks, so one that has read a longer input is let go. */
const MAX_KEPT_BYTES = 4 << 20;

let compiled: object | undefined;
const idle: Machine[] = [];

/** An instance of the WebAssembly module that reads HTML. It holds one input at a time. */
export class Machine {
  readonly run: Exports;
  /** The strings of recent references, by the slots in which the module keeps their bytes. */
  readonly links: string[] = new Array(1 << Size.LinkSlotBits).fill("");
  #bytes: Buffer = Buffer.alloc(0);
  #words: Int32Array = new Int32Array(0);
  #length = 0;

  private constructor() {
    compiled ??= new WebAssembly.Module(readFileSync(builtModule("html.wasm")));
    this.run = new WebAssembly.Instance(compiled).exports;
  }

  /** One that is not in use, at the start of this input. If it is never released, it is collected. */
  static reading(input: Uint8Array, xml: boolean): Machine {
    const machine = idle.pop() ?? new Machine();
    const missing = Area.Input + input.length + Size.Padding - machine.bytes.length;
    if (missing > 0) machine.run.memory.grow(Math.ceil(missing / PAGE_BYTES));
    machine.bytes.set(input, Area.Input);
    machine.#length = input.length;
    machine.run.begin(input.length, xml);
    return machine;
  }

  release(): void {
    if (this.#length <= MAX_KEPT_BYTES) idle.push(this);
  }

  // Growing the memory empties its views.

  get bytes(): Buffer {
    if (this.#bytes.length === 0) this.#bytes = Buffer.from(this.run.memory.buffer);
    return this.#bytes;
  }

  get words(): Int32Array {
    if (this.#words.length === 0) this.#words = new Int32Array(this.run.memory.buffer);
    return this.#words;
  }

  /** Puts a text at `Area.Aside`, and returns its length in bytes. */
  setAside(text: string): number {
    return this.bytes.write(text, Area.Aside, Size.Aside);
  }
}
