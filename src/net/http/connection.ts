import { createRequire } from "node:module";
import type { buildConnector, Client, Dispatcher } from "undici";
import { LIMITS } from "../../model/limits.js";
import type { Connector } from "../connector.js";
import { repairing } from "./repair.js";

// The package's index would load its fetch and WebSocket code too, and replace the program's global dispatcher.
const UndiciClient: typeof Client = createRequire(import.meta.url)("undici/lib/dispatcher/client.js");

export const IDLE_MS = 15_000;

/** Nobody hears of it. Without it, Node and undici would make three errors with stack traces for each connection. */
const CLOSED = Object.assign(new Error("the connection was closed"), { code: "ABORT_ERR" });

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
