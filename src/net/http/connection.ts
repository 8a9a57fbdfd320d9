import { createRequire } from "node:module";
import type { buildConnector, Client, Dispatcher } from "undici";
import { errorCode } from "../../model/errors.js";
import { FetchError, type FetchFailure, failure } from "../../model/fetcher.js";
import { LIMITS } from "../../model/limits.js";
import type { HeaderField } from "../../model/settings.js";
import { type Connector, failureOf } from "../connector.js";
import type { Flow, Receiver } from "../transport.js";
import { headersTooLarge, repairing } from "./repair.js";

// The package's index would load its fetch and WebSocket code too (docs/performance.md has the cost), and replace the
// program's global dispatcher.
const UndiciClient: typeof Client = createRequire(import.meta.url)("undici/lib/dispatcher/client.js");

export const IDLE_MS = 15_000;

/** Nobody hears of it. Without it, Node and undici would make three errors with stack traces for each connection. */
const CLOSED = Object.assign(new Error("the connection was closed"), { code: "ABORT_ERR" });

/** Only their text tells these: its parser's errors have no code, and an unasked 100 or 101 has that of a hang-up. */
const UNDICI_SAYS = { unaskedInterim: /^bad (response|upgrade)/, endedEarly: /EOF/ };

/** One socket to one origin, carrying one exchange at a time. */
export class Connection {
  readonly origin: string;
  /** Its responses pass through `repairing`, so it is good for one exchange only. */
  readonly repairs: boolean;
  address: string | undefined;
  /** The socket has carried an exchange before. */
  reused = false;
  wasReset = false;
  idleSince = 0;
  closed = false;
  readonly #client: Client;
  readonly #aborter = new AbortController();
  readonly #onClosed: (connection: Connection) => void;

  constructor(origin: string, repairs: boolean, connector: Connector, onClosed: (connection: Connection) => void) {
    this.origin = origin;
    this.repairs = repairs;
    this.#onClosed = onClosed;
    this.#client = new UndiciClient(origin, {
      connect: (_options, done) => this.#connect(connector, done),
      maxHeaderSize: LIMITS.headerBytes,
      keepAliveTimeout: IDLE_MS,
      // One timeout for the whole response is kept a layer above.
      headersTimeout: 0,
      bodyTimeout: 0,
    });
  }

  send({ method, path, headers, body }: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): void {
    this.#client.dispatch({ method, path, headers, body, reset: this.repairs || undefined }, handler);
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    this.#aborter.abort(CLOSED);
    this.#client.destroy(CLOSED, () => {});
    this.#onClosed(this);
  }

  /** undici asks again if the server has closed the socket in the meantime. */
  #connect(connector: Connector, done: buildConnector.Callback): void {
    this.reused = this.wasReset = false;
    connector.open(this.origin, this.#aborter.signal).then(
      ({ socket, address }) => {
        this.address = address;
        socket.on("error", () => {
          this.wasReset = true;
        });
        done(null, this.repairs ? repairing(socket) : socket);
      },
      (error) => done(error, null),
    );
  }
}

export interface ExchangeOwner {
  onDone(exchange: Exchange): void;
  /** May amend the failure. */
  onError(exchange: Exchange, failed: FetchFailure, malformed: boolean): FetchFailure;
}

/** One request on one connection: passes undici's events on to a receiver. */
export class Exchange implements Dispatcher.DispatchHandler, Flow {
  readonly url: string;
  readonly connection: Connection;
  hadHead = false;
  readonly #receiver: Receiver;
  readonly #owner: ExchangeOwner;
  #controller: Dispatcher.DispatchController | undefined;
  /** Nothing but the connection's end tells where the body ends. */
  #unframed = true;
  #over = false;

  constructor(url: string, connection: Connection, receiver: Receiver, owner: ExchangeOwner) {
    this.url = url;
    this.connection = connection;
    this.#receiver = receiver;
    this.#owner = owner;
  }

  get isOver(): boolean {
    return this.#over;
  }

  pause(): void {
    if (!this.#over) this.#controller?.pause();
  }

  resume(): void {
    if (!this.#over) this.#controller?.resume();
  }

  abort(): void {
    if (this.#over) return;
    this.#over = true;
    this.connection.close();
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#controller = controller;
    if (!this.#over) this.#receiver.onSend(this.connection.address);
    if (this.#over) controller.abort(new Error("aborted"));
  }

  onResponseStart(controller: Dispatcher.DispatchController, status: number, headers: object, statusText = ""): void {
    if (status < 200 || this.#over) return;
    this.hadHead = true;
    this.#unframed = !("content-length" in headers || "transfer-encoding" in headers);
    const raw = controller.rawHeaders as Buffer[];
    const fields: HeaderField[] = [];
    for (let at = 0; at < raw.length; at += 2) {
      fields.push([raw[at]!.toString("latin1"), withoutTrailingBlanks(raw[at + 1]!.toString("latin1"))]);
    }
    // undici reads the reason phrase as UTF-8, and a head is kept as Latin-1.
    this.#receiver.onHead({ status, statusText: statusText.replace(/[^ -~]/g, "?"), fields });
  }

  onResponseData(_controller: Dispatcher.DispatchController, chunk: Buffer): void {
    if (!this.#over) this.#receiver.onData(chunk);
  }

  onResponseEnd(controller: Dispatcher.DispatchController): void {
    if (this.#over) return;
    // undici takes a reset for the end of such a body, but it cannot be told from half of one.
    if (this.#unframed && this.connection.wasReset) return this.onResponseError(controller, new Error("reset"));
    this.#over = true;
    if (controller.paused) this.connection.close();
    this.#owner.onDone(this);
    this.#receiver.onEnd();
  }

  onResponseError(_controller: Dispatcher.DispatchController, error: Error): void {
    if (this.#over) return;
    this.abort();
    const malformed =
      error.name === "HTTPParserError" ||
      UNDICI_SAYS.unaskedInterim.test(error.message) ||
      // Once it has seen a Content-Length, undici reports any error in the rest of the head as a wrong length.
      (!this.hadHead && errorCode(error) === "UND_ERR_RES_CONTENT_LENGTH_MISMATCH");
    this.#receiver.onFailure(this.#owner.onError(this, this.#describe(error, malformed), malformed));
  }

  #describe(error: Error, malformed: boolean): FetchFailure {
    if (error instanceof FetchError) return error.failure;
    if (errorCode(error) === "UND_ERR_HEADERS_OVERFLOW") return headersTooLarge().failure;
    if (malformed && !UNDICI_SAYS.endedEarly.test(error.message))
      return failure(
        "bad-response",
        `the answer is not valid HTTP: ${/\((.*)\)/.exec(error.message)?.[1] ?? error.message}`,
      );
    if (this.hadHead) return failure("truncated", "the connection closed before the body was complete", true);
    if (errorCode(error) === "UND_ERR_SOCKET") return failure("network", "the server hung up without an answer", true);
    return failureOf(error);
  }
}

function withoutTrailingBlanks(value: string): string {
  let end = value.length;
  while (end > 0 && value.charCodeAt(end - 1) <= 0x20) end--;
  return value.slice(0, end);
}
