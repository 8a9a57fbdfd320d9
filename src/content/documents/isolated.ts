import { type ChildProcess, fork } from "node:child_process";
import type { Socket } from "node:net";
import type { Content } from "../../model/document.js";
import { bareEnvironment } from "../../model/environment.js";
import { builtModule } from "../../model/package.js";
import { Semaphore } from "../../model/semaphore.js";
import { LIFELINE_FD, READY, type Reply, type Request } from "./isolation/protocol.js";
import { type DocumentSource, readDocument, type Want } from "./registry.js";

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
  readonly #semaphore = new Semaphore(1);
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
    return this.#semaphore.take(() => this.#readInChild(source, want));
  }

  /** Ends the process at once. Reads that are under way or waiting are rejected, as are later ones. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([this.#process?.stop(CLOSED), this.#semaphore.take(async () => {})]);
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

/** One for each thread. It holds nothing open while it is idle. */
export const sharedReader = new IsolatedReader();

const ENTRY = builtModule("content/documents/isolation/child.js");
const MAX_START_MS = 60_000;
const MIB = 2 ** 20;

/** It says nothing about the file, which may be read another time. */
export class ReaderStartError extends Error {}

/**
 * One child process, from its start to its end. A thread would not do: its `resourceLimits` bound the
 * JavaScript heap only, and an inflated stream lives outside that.
 */
export class ReaderProcess {
  readonly #child: ChildProcess;
  readonly #lifeline: Socket | undefined;
  readonly #ended: Promise<void>;
  #started = false;
  /** Why the process is ending or has ended. */
  #reason: string | undefined;
  #waiting: { resolve(message: unknown): void; reject(error: Error): void } | undefined;

  constructor(memoryBytes: number) {
    this.#child = fork(ENTRY, [String(memoryBytes)], {
      // Told the limit, V8 collects its garbage before the watchdog would count it.
      execArgv: [`--max-old-space-size=${Math.max(64, Math.ceil(memoryBytes / MIB))}`],
      // Some installations find their packages, or Node itself, through these.
      env: bareEnvironment("NODE_OPTIONS", "NODE_PATH", "ELECTRON_RUN_AS_NODE"),
      serialization: "advanced",
      stdio: ["ignore", "ignore", "ignore", "ipc", "pipe"],
      // Ctrl-C is for the parent, which may want to finish the file in hand.
      detached: true,
    });
    // There are no pipes if the system had no file descriptors left.
    this.#lifeline = this.#child.stdio?.[LIFELINE_FD] as Socket | undefined;
    this.#lifeline?.on("data", () =>
      this.stop(`reading needs more than ${Math.round(memoryBytes / MIB)} MB of memory`),
    );
    this.#lifeline?.on("error", () => this.stop("the reader stopped unexpectedly"));
    this.#child.on("message", (message) => this.#waiting?.resolve(message));
    this.#child.on("error", (error) => this.stop(`the reader could not start: ${error.message}`));
    this.#ended = new Promise((resolve) => {
      this.#child.on("close", (code, signal) => {
        this.#reason ??= `the reader ${this.#started ? "crashed" : "could not start"} (${signal ?? `exit code ${code}`})`;
        this.#waiting?.reject(new (this.#started ? Error : ReaderStartError)(this.#reason));
        resolve();
      });
    });
  }

  get usable(): boolean {
    return this.#reason === undefined;
  }

  /** One request at a time. Rejects once the process is gone, if it passes a limit, crashes or is stopped. */
  async ask(request: Request, timeMs: number): Promise<Reply> {
    this.#holdParent(true);
    try {
      // Starting up is not charged to the file.
      this.#started ||= (await this.#nextMessage(MAX_START_MS, "the reader could not start in time")) === READY;
      // If the child is gone, its ending tells why better than a broken pipe does.
      this.#child.send(request, () => {});
      return (await this.#nextMessage(timeMs, `reading takes more than ${timeMs / 1000} s`)) as Reply;
    } finally {
      if (this.usable) this.#holdParent(false);
    }
  }

  stop(reason: string): Promise<void> {
    if (this.usable) {
      this.#reason = reason;
      this.#holdParent(true);
      this.#child.kill("SIGKILL");
    }
    return this.#ended;
  }

  async #nextMessage(timeMs: number, whenLate: string): Promise<unknown> {
    const timer = setTimeout(() => this.stop(whenLate), Math.min(timeMs, 2 ** 31 - 1));
    try {
      return await new Promise((resolve, reject) => {
        this.#waiting = { resolve, reject };
      });
    } finally {
      clearTimeout(timer);
      this.#waiting = undefined;
    }
  }

  #holdParent(hold: boolean): void {
    for (const handle of [this.#child, this.#child.channel, this.#lifeline]) handle?.[hold ? "ref" : "unref"]();
  }
}
