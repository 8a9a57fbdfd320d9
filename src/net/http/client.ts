import { failure } from "../../model/fetcher.js";
import { targetOf } from "../../url/key.js";
import type { Connector } from "../connector.js";
import { type Flow, formatHead, type Receiver, type Transport, type WireRequest } from "../transport.js";
import { Connection, type ConnectionOwner } from "./connection.js";

/** With the default concurrency this keeps all sockets well below the usual limit of 1,024 open files. */
const MAX_IDLE = 256;
const IDLE_MS = 15_000;
/** A request must arrive before the time for which a server says that it keeps a connection is over. */
const MARGIN_MS = 2000;
/** Anything else could end a line, once it is written as Latin-1, and so begin a request of someone else's making. */
const NOT_IN_A_WORD = /[^!-~\x80-\xff]/;
const NOT_IN_A_VALUE = /[^\t -~\x80-\xff]/;

/** HTTP/1.1, with one bound on idle connections over all hosts. */
export class HttpClient implements Transport, ConnectionOwner {
  readonly #connector: Connector;
  readonly #open = new Set<Connection>();
  /** Oldest first. Not a set, which would make a new table every few requests. */
  readonly #idle: Connection[] = [];
  readonly #sweeper = setInterval(() => this.#closeOld(), IDLE_MS / 3).unref();

  constructor(connector: Connector) {
    this.#connector = connector;
  }

  send({ method, url, origin, headers, body }: WireRequest, receiver: Receiver): Flow {
    const forProxy = this.#connector.forwardingHeaders(origin);
    const target = forProxy ? url : targetOf(url);
    const fields = forProxy ? [...headers, ...forProxy] : headers;
    const unfit = fields.find(([name, value]) => NOT_IN_A_WORD.test(name) || NOT_IN_A_VALUE.test(value));
    if (unfit || NOT_IN_A_WORD.test(method + target))
      return refuse(receiver, unfit ? `its header ${JSON.stringify(unfit[0])}` : "its method or address");
    const head = formatHead(`${method} ${target} HTTP/1.1`, fields);
    return this.#connectionTo(origin).send({ method, head, body }, receiver);
  }

  close(): void {
    clearInterval(this.#sweeper);
    for (const connection of this.#open) connection.close();
  }

  onIdle(connection: Connection, keepAliveMs: number): void {
    connection.idleUntil = Date.now() + Math.min(IDLE_MS, Math.max(keepAliveMs - MARGIN_MS, keepAliveMs / 2));
    if (this.#idle.push(connection) > MAX_IDLE) this.#idle[0]!.close();
  }

  /** Where one idle connection has gone stale the others have too, and the next try should get a new one. */
  onStale({ origin }: Connection): void {
    for (const sibling of this.#idle.filter((each) => each.origin === origin)) sibling.close();
  }

  onClosed(connection: Connection): void {
    this.#open.delete(connection);
    const at = this.#idle.indexOf(connection);
    if (at >= 0) this.#idle.splice(at, 1);
  }

  #connectionTo(origin: string): Connection {
    const at = this.#idle.findLastIndex((idle) => idle.origin === origin);
    if (at >= 0 && this.#idle[at]!.idleUntil > Date.now()) return this.#idle.splice(at, 1)[0]!;
    // The server is not to hold the old ones beside the new one.
    if (at >= 0) this.#closeOld();
    const connection = new Connection(origin, this.#connector, this);
    this.#open.add(connection);
    return connection;
  }

  #closeOld(): void {
    for (const connection of this.#idle.filter(({ idleUntil }) => idleUntil <= Date.now())) connection.close();
  }
}

function refuse(receiver: Receiver, part: string): Flow {
  const failed = failure("network", `the request was not sent, since ${part} holds a character that HTTP forbids`);
  const soon = setImmediate(() => receiver.onFailure(failed));
  return { pause() {}, resume() {}, abort: () => clearImmediate(soon) };
}
