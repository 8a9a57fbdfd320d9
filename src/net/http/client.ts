import type { FetchFailure } from "../../model/fetcher.js";
import { Lru } from "../../model/lru.js";
import { targetOf } from "../../url/key.js";
import type { Connector } from "../connector.js";
import type { Flow, Receiver, Transport, WireRequest } from "../transport.js";
import { Connection, Exchange, type ExchangeOwner, IDLE_MS } from "./connection.js";

/** With the default concurrency this keeps all sockets well below the usual limit of 1,024 open files. */
const MAX_IDLE = 256;
const SLOPPY_REMEMBERED = 10_000;

/** HTTP/1.1 through undici, with one bound on idle connections over all hosts, which its own pools lack. */
export class HttpClient implements Transport, ExchangeOwner {
  readonly #connector: Connector;
  readonly #open = new Set<Connection>();
  /** Oldest first. */
  readonly #idle = new Set<Connection>();
  readonly #idleByOrigin = new Map<string, Connection[]>();
  /** URLs whose response undici refused, and origins where repairing such a response has helped. */
  readonly #sloppy = new Lru<string, true>(SLOPPY_REMEMBERED);
  readonly #sweeper = setInterval(() => this.#closeOld(), IDLE_MS / 3).unref();

  constructor(connector: Connector) {
    this.#connector = connector;
  }

  send({ method, url, origin, headers, body }: WireRequest, receiver: Receiver): Flow {
    const connection = this.#connectionTo(origin, this.#sloppy.get(origin) ?? this.#sloppy.get(url) ?? false);
    const exchange = new Exchange(url, connection, receiver, this);
    const forProxy = this.#connector.forwardingHeaders(origin);
    const flat: string[] = [];
    for (const [name, value] of forProxy ? [...headers, ...forProxy] : headers) flat.push(name, value);
    const path = forProxy ? url : targetOf(url);
    queueMicrotask(() => exchange.isOver || connection.send({ method, path, headers: flat, body }, exchange));
    return exchange;
  }

  close(): void {
    clearInterval(this.#sweeper);
    for (const connection of this.#open) connection.close();
  }

  onDone({ connection }: Exchange): void {
    if (connection.repairs) {
      this.#sloppy.set(connection.origin, true);
      connection.close();
    }
    if (connection.closed) return;
    connection.reused = true;
    connection.idleSince = Date.now();
    this.#idle.add(connection);
    const siblings = this.#idleByOrigin.get(connection.origin);
    if (siblings) siblings.push(connection);
    else this.#idleByOrigin.set(connection.origin, [connection]);
    if (this.#idle.size > MAX_IDLE) this.#idle.values().next().value?.close();
  }

  /** A second request is never sent from here, since it too must pass the host's limiter. */
  onError({ url, connection, hadHead }: Exchange, failed: FetchFailure, malformed: boolean): FetchFailure {
    if (malformed && !connection.repairs) {
      this.#sloppy.set(url, true);
      return { ...failed, transient: true, freeRetry: true };
    }
    if (hadHead || !connection.reused || failed.reason !== "network") return failed;
    // Where one idle connection has gone stale the others have too, and the next try should get a new one.
    for (const sibling of [...(this.#idleByOrigin.get(connection.origin) ?? [])]) sibling.close();
    return { ...failed, freeRetry: true };
  }

  #connectionTo(origin: string, repairs: boolean): Connection {
    const idle = repairs ? undefined : this.#idleByOrigin.get(origin)?.at(-1);
    if (idle) {
      this.#takeFromIdle(idle);
      return idle;
    }
    const connection = new Connection(origin, repairs, this.#connector, (closed) => {
      this.#open.delete(closed);
      this.#takeFromIdle(closed);
    });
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
