import type { Socket } from "node:net";
import { type FetchFailure, failure } from "../../model/fetcher.js";
import { type Connector, describeFault } from "../connector.js";
import type { Receiver } from "../transport.js";
import { ResponseParser } from "./response-parser.js";

export interface ConnectionOwner {
  onIdle(connection: Connection): void;
  onClosed(connection: Connection, stale: boolean): void;
}

/** One socket to one origin, carrying one exchange at a time. */
export class Connection {
  readonly origin: string;
  idleSince = 0;
  readonly #owner: ConnectionOwner;
  readonly #aborter = new AbortController();
  #socket: Socket | undefined;
  #address: string | undefined;
  #exchange: { head: string; receiver: Receiver; parser: ResponseParser } | undefined;
  #reused = false;
  #closed = false;

  constructor(origin: string, connector: Connector, owner: ConnectionOwner) {
    this.origin = origin;
    this.#owner = owner;
    connector
      .open(origin, this.#aborter.signal, (bytes, length) => this.#onBytes(bytes, length))
      .then(
        ({ socket, address }) => this.#onOpen(socket, address),
        (error) => this.#fail(describeFault(error)),
      );
  }

  send(head: string, receiver: Receiver): void {
    this.#exchange = { head, receiver, parser: new ResponseParser(receiver) };
    if (this.#socket) queueMicrotask(() => this.#write());
  }

  /** Whether this receiver's exchange is still the one under way. */
  carries(receiver: Receiver): boolean {
    return this.#exchange?.receiver === receiver;
  }

  pause(): void {
    this.#socket?.pause();
  }

  resume(): void {
    this.#socket?.resume();
  }

  close(stale = false): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#exchange = undefined;
    if (this.#socket) this.#socket.destroy();
    else this.#aborter.abort();
    this.#owner.onClosed(this, stale);
  }

  #onOpen(socket: Socket, address: string | undefined): void {
    this.#socket = socket;
    this.#address = address;
    socket.on("error", (error) => this.#onLost(error));
    socket.on("close", () => this.#onLost(undefined));
    if (this.#closed) socket.destroy();
    else this.#write();
  }

  #write(): void {
    this.#exchange?.receiver.onSend(this.#address);
    // The receiver may have had second thoughts.
    if (this.#exchange) this.#socket!.write(this.#exchange.head, "latin1");
  }

  #onBytes(bytes: Buffer, length: number): void {
    const exchange = this.#exchange;
    if (!exchange) return this.close();
    try {
      exchange.parser.write(bytes, length);
    } catch (error) {
      return this.#fail(describeFault(error));
    }
    if (!exchange.parser.done || this.#exchange !== exchange) return;
    this.#exchange = undefined;
    this.#reused = true;
    if (exchange.parser.keepAlive && this.#socket) {
      if (this.#socket.isPaused()) this.#socket.resume();
      this.#owner.onIdle(this);
    } else this.close();
    exchange.receiver.onEnd();
  }

  #onLost(error: Error | undefined): void {
    const exchange = this.#exchange;
    if (!exchange) return this.close();
    if (!exchange.parser.started) {
      const fault = error ? describeFault(error) : failure("network", "the server hung up without an answer", true);
      return this.#fail({ ...fault, stale: this.#reused });
    }
    // After a reset, a body that only the connection's end delimits cannot be told from half of one.
    if (error) return this.#fail({ ...describeFault(error), reason: "truncated", transient: true });
    try {
      exchange.parser.end();
    } catch (fault) {
      return this.#fail(describeFault(fault));
    }
    this.close();
    exchange.receiver.onEnd();
  }

  #fail(fault: FetchFailure): void {
    const receiver = this.#exchange?.receiver;
    this.close(fault.stale);
    receiver?.onFailure(fault);
  }
}
