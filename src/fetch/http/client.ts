import { targetOf } from "../../url/key.js";
import type { Connector } from "../connector.js";
import { type Flow, formatHead, type Receiver, type Transport, type WireRequest } from "../transport.js";
import { Connection, type ConnectionOwner } from "./connection.js";

/** With the default concurrency this keeps all sockets well below the usual limit of 1,024 open files. */
const MOST_IDLE = 256;
const IDLE_MS = 15_000;

/** An HTTP/1.1 client for GET requests, with keep-alive. docs/architecture.md says why it is our own. */
export class HttpClient implements Transport, ConnectionOwner {
  readonly #connector: Connector;
  readonly #open = new Set<Connection>();
  /** Oldest first. */
  readonly #idle = new Set<Connection>();
  readonly #idleByOrigin = new Map<string, Connection[]>();
  readonly #sweeper = setInterval(() => this.#closeOld(), IDLE_MS / 3).unref();

  constructor(connector: Connector) {
    this.#connector = connector;
  }

  send({ url, origin, headers }: WireRequest, receiver: Receiver): Flow {
    const connection = this.#connectionTo(origin);
    const proxyHeaders = this.#connector.forwardingHeaders(origin);
    const head = proxyHeaders
      ? formatHead(`GET ${url} HTTP/1.1`, [...headers, ...proxyHeaders])
      : formatHead(`GET ${targetOf(url)} HTTP/1.1`, headers);
    connection.send(head, receiver);
    return {
      pause: () => connection.carries(receiver) && connection.pause(),
      resume: () => connection.carries(receiver) && connection.resume(),
      abort: () => connection.carries(receiver) && connection.close(),
    };
  }

  close(): void {
    clearInterval(this.#sweeper);
    for (const connection of this.#open) connection.close();
  }

  onIdle(connection: Connection): void {
    connection.idleSince = Date.now();
    this.#idle.add(connection);
    const siblings = this.#idleByOrigin.get(connection.origin);
    if (siblings) siblings.push(connection);
    else this.#idleByOrigin.set(connection.origin, [connection]);
    if (this.#idle.size > MOST_IDLE) this.#idle.values().next().value?.close();
  }

  onClosed(connection: Connection, stale: boolean): void {
    this.#open.delete(connection);
    this.#takeFromIdle(connection);
    // Where one idle connection has gone stale the others have too, and the next try should get a new one.
    if (stale) for (const sibling of [...(this.#idleByOrigin.get(connection.origin) ?? [])]) sibling.close();
  }

  #connectionTo(origin: string): Connection {
    const idle = this.#idleByOrigin.get(origin)?.at(-1);
    if (idle) {
      this.#takeFromIdle(idle);
      return idle;
    }
    const connection = new Connection(origin, this.#connector, this);
    this.#open.add(connection);
    return connection;
  }

  #takeFromIdle(connection: Connection): void {
    if (!this.#idle.delete(connection)) return;
    const siblings = this.#idleByOrigin.get(connection.origin)!;
    siblings.splice(siblings.lastIndexOf(connection), 1);
    if (siblings.length === 0) this.#idleByOrigin.delete(connection.origin);
  }

  #closeOld(): void {
    for (const connection of this.#idle) {
      if (Date.now() - connection.idleSince < IDLE_MS) break;
      connection.close();
    }
  }
}
