import type { Content } from "../../model/document.js";
import { ReaderProcess } from "./isolation/reader-process.js";
import { readDocument } from "./read.js";
import type { DocumentSource, Want } from "./source.js";

export interface ReaderLimits {
  /** For one file, not counting its wait in line. 30 seconds by default. */
  timeMs?: number;
  /** The resident size of the whole reading process, of which Node takes about 100 MB. 1 GB by default. */
  memoryBytes?: number;
}

const CLOSED = "the reader is closed";
const IDLE_MS = 30_000;

/** Reads documents in a child process, so that a file which spins or swells costs only itself. */
export class IsolatedReader {
  readonly #timeMs: number;
  readonly #memoryBytes: number;
  #process: ReaderProcess | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #idleTimer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor({ timeMs = 30_000, memoryBytes = 2 ** 30 }: ReaderLimits = {}) {
    this.#timeMs = timeMs;
    this.#memoryBytes = memoryBytes;
  }

  /** Files are read one at a time, in order. Text is safe to read here, and does not wait in line. */
  read(source: DocumentSource, want: Want): Promise<Content> {
    if (this.#closed) return Promise.reject(new Error(CLOSED));
    if (source.type === "text") return readDocument(source, want);
    const content = this.#queue.then(() => this.#readInChild(source, want));
    this.#queue = content.then(
      () => {},
      () => {},
    );
    return content;
  }

  /** Ends the process at once. Reads that are under way or waiting are rejected, as are later ones. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([this.#process?.stop(CLOSED), this.#queue]);
    clearTimeout(this.#idleTimer);
  }

  async #readInChild({ bytes, url, type, mediaType }: DocumentSource, want: Want): Promise<Content> {
    if (this.#closed) throw new Error(CLOSED);
    clearTimeout(this.#idleTimer);
    if (!this.#process?.usable) this.#process = new ReaderProcess(this.#memoryBytes);
    const child = this.#process;
    const reply = await child.ask({ source: { bytes, url, type, mediaType }, want }, this.#timeMs);
    // What one file leaves behind must not count against the next.
    if (reply.residentBytes > this.#memoryBytes / 2) await child.stop("the reader had grown");
    else this.#idleTimer = setTimeout(() => child.stop("the reader was idle"), IDLE_MS).unref();
    if ("failure" in reply) throw new Error(reply.failure);
    return reply.content;
  }
}
