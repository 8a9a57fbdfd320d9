import type { Socket } from "node:net";
import { FetchError, type FetchFailure } from "../../model/fetcher.js";
import { type Connector, failureOf } from "../connector.js";
import type { Flow, Receiver } from "../transport.js";
import { cutShort, ResponseParser } from "./response-parser.js";

/** Nobody hears of it. Without it, Node would make an error with a stack trace for each connection. */
const CLOSED = Object.assign(new Error("the connection was closed"), { code: "ABORT_ERR" });

export interface ConnectionOwner {
  /** It may carry another exchange within so many milliseconds. */
  onIdle(connection: Connection, keepAliveMs: number): void;
  /** The server had closed it without our knowing. */
  onStale(connection: Connection): void;
  onClosed(connection: Connection): void;
}

export interface Message {
  method: string;
  /** In Latin-1, with its empty line. */
  head: string;
  body: Uint8Array | undefined;
}

interface Exchange {
  message: Message;
  receiver: Receiver;
  /** From when the request is written. */
  parser: ResponseParser | undefined;
}

/** One socket to one origin, carrying one exchange at a time. It never sends a request twice. */
export class Connection {
  readonly origin: string;
  idleUntil = 0;
  readonly #owner: ConnectionOwner;
  readonly #aborter = new AbortController();
  #socket: Socket | undefined;
  #address: string | undefined;
  #exchange: Exchange | undefined;
  #isReused = false;
  #isClosed = false;

  constructor(origin: string, connector: Connector, owner: ConnectionOwner) {
    this.origin = origin;
    this.#owner = owner;
    connector.open(origin, this.#aborter.signal).then(
      ({ socket, address }) => this.#begin(socket, address),
      (error) => this.#fail(failureOf(error)),
    );
  }

  send(message: Message, receiver: Receiver): Flow {
    const exchange: Exchange = { message, receiver, parser: undefined };
    this.#exchange = exchange;
    if (this.#socket) void Promise.resolve().then(() => this.#write());
    return {
      pause: () => this.#exchange === exchange && this.#socket!.pause(),
      resume: () => this.#exchange === exchange && this.#socket!.resume(),
      abort: () => this.#exchange === exchange && this.close(),
    };
  }

  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.#exchange = undefined;
    if (this.#socket) this.#socket.destroy();
    else this.#aborter.abort(CLOSED);
    this.#owner.onClosed(this);
  }

  #begin(socket: Socket, address: string | undefined): void {
    if (this.#isClosed) return void socket.destroy();
    this.#socket = socket;
    this.#address = address;
    socket.on("data", (bytes: Buffer) => this.#read(bytes));
    socket.on("end", () => this.#read(undefined));
    socket.on("error", (error) => this.#onBroken(error));
    socket.on("close", () => this.#onBroken(CLOSED));
    // The handshake of a tunnel may have left it paused.
    socket.resume();
    this.#write();
  }

  #write(): void {
    const exchange = this.#exchange;
    exchange?.receiver.onSend(this.#address);
    if (!exchange || this.#isClosed) return;
    const { method, head, body } = exchange.message;
    exchange.parser = new ResponseParser(method, exchange.receiver);
    this.#socket!.write(head, "latin1");
    if (body?.length) this.#socket!.write(body);
  }

  /** Without bytes, the server has closed its end. */
  #read(bytes: Buffer | undefined): void {
    const exchange = this.#exchange;
    // Nothing was asked for, so this is no response.
    if (!exchange?.parser) return this.#onBroken(CLOSED);
    const { parser, receiver } = exchange;
    try {
      if (bytes) parser.write(bytes);
      else parser.end();
    } catch (error) {
      if (!(error instanceof FetchError)) throw error;
      return this.#fail(error.failure);
    }
    if (parser.state !== "done" || this.#isClosed) return;
    this.#exchange = undefined;
    this.#isReused = true;
    // A server may answer before it has read the whole request.
    if (parser.keepAliveMs === 0 || this.#socket!.writableLength > 0) this.close();
    else {
      this.#socket!.resume();
      this.#owner.onIdle(this, parser.keepAliveMs);
    }
    receiver.onEnd();
  }

  /** A reset does not end a body without a length either, since that cannot be told from half of one. */
  #onBroken(error: Error): void {
    if (!this.#exchange) return this.close();
    this.#fail(this.#hasHead ? cutShort().failure : failureOf(error));
  }

  get #hasHead(): boolean {
    return (this.#exchange?.parser?.state ?? "head") !== "head";
  }

  #fail(failed: FetchFailure): void {
    const receiver = this.#exchange?.receiver;
    const wasStale = this.#isReused && !this.#hasHead && failed.reason !== "too-large";
    this.close();
    if (wasStale) this.#owner.onStale(this);
    receiver?.onFailure(wasStale ? { ...failed, transient: true, freeRetry: true } : failed);
  }
}
