import { MessageChannel, type MessagePort, Worker } from "node:worker_threads";
import type { Explorer } from "../../api/explore/explorer.js";
import { hostLimits } from "../../api/shared-limits.js";
import { DraglineError, InputError, OutageError, StorageError } from "../../model/errors.js";
import { builtModule } from "../../model/package.js";
import type { Operations } from "./worker.js";

/** What an operation is given, besides its request. */
export interface Job<Note = never> {
  signal: AbortSignal;
  /** Resolves when the caller has dealt with the note. */
  tell(note: Note): Promise<void>;
}

/** A piece of a file, with what there is to say about that file. */
export interface Piece<About> {
  about: About;
  bytes: Uint8Array;
}

export interface Streamed<Name extends "replay" | "download"> {
  about: NoteOf<Name> extends Piece<infer About> ? About : never;
  body: ReadableStream<Uint8Array>;
}

type Operation = keyof Operations;
export type Question = Exclude<keyof Explorer, "site" | "storage">;
export type RequestOf<Name extends Operation> = Parameters<Operations[Name]>[1];
export type ResultOf<Name extends Operation> = Awaited<ReturnType<Operations[Name]>>;
export type NoteOf<Name extends Operation> = Parameters<Operations[Name]>[0] extends Job<infer Note> ? Note : never;

/** Each call has a channel of its own, on which the other messages go. "heard" is about its oldest note. */
export type CallMessage = { name: Operation; request: unknown; port: MessagePort };
export type ToThread = "heard" | "abort";
export type FromThread = { note: unknown } | { result: unknown } | { error: Partial<Error> };

export type ThreadData = { where: string; limits: MessagePort };

const IDLE_MS = 60_000;
/** Each takes some 30 MB, and somebody who looks through a hundred crawls would start three for each. */
const MAX_IDLE = 8;
const CLOSE_PATIENCE_MS = 1500;
const ERROR_KINDS = [DraglineError, InputError, OutageError, StorageError];

/**
 * A thread with its own connections to the crawl, so that SQLite and parsing never hold up a request. It starts
 * with its first call, and gives its memory back when it has been idle for a while.
 */
export class Thread {
  /** Those that are there without work, the longest idle first. */
  static readonly #idlers = new Set<Thread>();
  readonly #where: string;
  readonly #calls = new Map<Promise<unknown>, { abort(): void; fail(error: unknown): void }>();
  #worker: Worker | undefined;
  #idle: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(where: string) {
    this.#where = where;
  }

  /** An operation that awaits a note goes on when `onNote` has settled. */
  async call<Name extends Operation>(
    name: Name,
    request: RequestOf<Name>,
    { signal, onNote }: { signal?: AbortSignal; onNote?(note: NoteOf<Name>): unknown } = {},
  ): Promise<ResultOf<Name>> {
    if (this.#isClosed) throw new OutageError("The server is stopping. Start it again with `dragline serve`.");
    signal?.throwIfAborted();
    this.#leaveIdlers();
    const { port1: own, port2: port } = new MessageChannel();
    const abort = (): void => own.postMessage("abort" satisfies ToThread);
    this.#worker ??= this.#start();
    this.#worker.postMessage({ name, request, port } satisfies CallMessage, [port]);
    let fail!: (error: unknown) => void;
    const result = new Promise((resolve, reject) => {
      fail = reject;
      own.on("message", async (message: FromThread) => {
        if ("result" in message) return resolve(message.result);
        if ("error" in message) {
          const Kind = ERROR_KINDS.find(({ name }) => name === message.error.name) ?? Error;
          return reject(Object.assign(new Kind(message.error.message), { stack: message.error.stack }));
        }
        try {
          await onNote?.(message.note as NoteOf<Name>);
          own.postMessage("heard" satisfies ToThread);
        } catch {
          abort();
        }
      });
    });
    this.#calls.set(result, { abort, fail });
    signal?.addEventListener("abort", abort);
    try {
      return (await result) as ResultOf<Name>;
    } finally {
      signal?.removeEventListener("abort", abort);
      own.close();
      this.#calls.delete(result);
      if (this.#calls.size === 0) this.#joinIdlers();
    }
  }

  /** Calls a method of the thread's `Explorer`. */
  ask<Name extends Question>(question: Name, ...parameters: Parameters<Explorer[Name]>): ReturnType<Explorer[Name]> {
    return this.call("ask", [question, ...parameters]) as ReturnType<Explorer[Name]>;
  }

  /**
   * The pieces of a call as a stream, which holds the call back and can end it. This waits for the first piece, so
   * that an error before it can still be answered as one. Undefined if the call ends without any.
   */
  stream<Name extends "replay" | "download">(
    name: Name,
    request: RequestOf<Name>,
    signal: AbortSignal,
  ): Promise<Streamed<Name> | undefined> {
    const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
    const writer = writable.getWriter();
    return new Promise((resolve, reject) => {
      const onNote = (note: unknown): Promise<void> => {
        const { about, bytes } = note as Piece<Streamed<Name>["about"]>;
        resolve({ about, body: readable });
        return writer.write(bytes);
      };
      const ended = this.call(name, request, { signal, onNote });
      ended.then(() => resolve(undefined), reject);
      // Either fails if the reader has left.
      ended.then(() => writer.close(), writer.abort.bind(writer)).catch(() => {});
    });
  }

  /** Asks each call to end, and waits a little for that. What must end cleanly is stopped before. */
  async close(): Promise<void> {
    const worker = this.#worker;
    const impatience = setTimeout(() => worker?.terminate(), CLOSE_PATIENCE_MS);
    this.#isClosed = true;
    for (const { abort } of this.#calls.values()) abort();
    await Promise.allSettled(this.#calls.keys());
    await this.#end();
    clearTimeout(impatience);
  }

  #start(): Worker {
    const workerData: ThreadData = { where: this.#where, limits: hostLimits.connect() };
    const options = { workerData, transferList: [workerData.limits], execArgv: [] };
    const worker = new Worker(builtModule("server/work/worker.js"), options);
    const bury = (error: unknown): void => {
      if (this.#worker !== worker) return;
      this.#worker = undefined;
      for (const { fail } of this.#calls.values()) fail(error);
    };
    return worker.on("error", bury).on("exit", () => bury(new Error("a thread of the server ended")));
  }

  #joinIdlers(): void {
    this.#idle = setTimeout(() => this.#end(), IDLE_MS).unref();
    const [oldest] = Thread.#idlers.add(this);
    if (Thread.#idlers.size > MAX_IDLE) void oldest!.#end();
  }

  #leaveIdlers(): void {
    clearTimeout(this.#idle);
    Thread.#idlers.delete(this);
  }

  async #end(): Promise<void> {
    this.#leaveIdlers();
    const worker = this.#worker;
    this.#worker = undefined;
    worker?.postMessage("close");
    if (worker) await new Promise((ended) => worker.once("exit", ended));
  }
}
