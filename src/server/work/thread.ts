import { Worker } from "node:worker_threads";
import { builtModule } from "../../model/built.js";
import { DraglineError, InputError, OutageError, StorageError } from "../../model/errors.js";
import type { FromThread, NoteOf, Operation, RequestOf, ResultOf, ToThread } from "./protocol.js";

export interface CallHooks<Note> {
  signal?: AbortSignal;
  /** An operation that awaits its notes goes on when this has settled. */
  onNote?(note: Note): unknown;
}

interface Call extends CallHooks<unknown> {
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

const IDLE_MS = 60_000;
const CLOSE_PATIENCE_MS = 1500;
const ERROR_KINDS = [DraglineError, InputError, OutageError, StorageError];

/**
 * A thread with its own connections to the crawl, so that SQLite and parsing never hold up a request. It starts
 * with its first call, and gives its memory back when it has been idle for a while.
 */
export class Thread {
  readonly #where: string;
  readonly #calls = new Map<number, Call>();
  readonly #pending = new Set<Promise<unknown>>();
  readonly #closing = new AbortController();
  #worker: Worker | undefined;
  #idle: NodeJS.Timeout | undefined;
  #lastId = 0;

  constructor(where: string) {
    this.#where = where;
  }

  async call<Name extends Operation>(
    name: Name,
    request: RequestOf<Name>,
    { signal, onNote }: CallHooks<NoteOf<Name>> = {},
  ): Promise<ResultOf<Name>> {
    this.#closing.signal.throwIfAborted();
    signal?.throwIfAborted();
    clearTimeout(this.#idle);
    this.#worker ??= this.#start();
    const id = ++this.#lastId;
    const abort = (): void => this.#post({ kind: "abort", id });
    const result = new Promise((resolve, reject) => this.#calls.set(id, { resolve, reject, onNote }));
    this.#post({ kind: "call", id, name, request });
    this.#pending.add(result);
    signal?.addEventListener("abort", abort);
    try {
      return (await result) as ResultOf<Name>;
    } finally {
      signal?.removeEventListener("abort", abort);
      this.#pending.delete(result);
      if (this.#calls.delete(id) && this.#calls.size === 0) {
        this.#idle = setTimeout(() => this.#end(), IDLE_MS).unref();
      }
    }
  }

  /** Asks each call to end, and waits a little for that. What must end cleanly is stopped before. */
  async close(): Promise<void> {
    const worker = this.#worker;
    const impatience = setTimeout(() => worker?.terminate(), CLOSE_PATIENCE_MS);
    this.#closing.abort(new OutageError("The server is stopping. Start it again with `dragline serve`."));
    for (const id of this.#calls.keys()) this.#post({ kind: "abort", id });
    await Promise.allSettled(this.#pending);
    await this.#end();
    clearTimeout(impatience);
  }

  #start(): Worker {
    const worker = new Worker(builtModule("server/work/worker.js"), { workerData: this.#where, execArgv: [] });
    const bury = (error: unknown): void => {
      if (this.#worker !== worker) return;
      this.#worker = undefined;
      for (const call of this.#calls.values()) call.reject(error);
    };
    worker.on("message", (message: FromThread) => this.#receive(message));
    return worker.on("error", bury).on("exit", () => bury(new Error("a thread of the server ended")));
  }

  async #receive(message: FromThread): Promise<void> {
    const { id } = message;
    const call = this.#calls.get(id);
    if (message.kind === "result") return call?.resolve(message.result);
    if (message.kind === "fault") {
      const Kind = ERROR_KINDS.find(({ name }) => name === message.name) ?? Error;
      return call?.reject(Object.assign(new Kind(message.message), { stack: message.stack }));
    }
    try {
      await call?.onNote?.(message.note);
    } catch {
      this.#post({ kind: "abort", id });
    }
    this.#post({ kind: "heard", id });
  }

  #post(message: ToThread): void {
    this.#worker?.postMessage(message);
  }

  async #end(): Promise<void> {
    const worker = this.#worker;
    this.#post({ kind: "close" });
    this.#worker = undefined;
    if (worker) await new Promise((ended) => worker.once("exit", ended));
  }
}
