import { asBuffer } from "../content/http/byte-source.js";
import type { HeaderField } from "../model/settings.js";
import { failureOf } from "./connector.js";
import type { Flow, Receiver, Transport, WireRequest } from "./transport.js";

/** A user's own way to make a request, with the signature of `fetch`. It should not follow redirects. */
export type FetchFunction = (request: Request) => Response | Promise<Response>;

/** A `Response` gives its body decoded and unframed, so these would no longer be true of it. */
const UNDONE = new Set(["content-encoding", "content-length", "transfer-encoding"]);

/** Runs a `FetchFunction` under the crawler's limits, cookies and politeness. */
export class FunctionTransport implements Transport {
  readonly #fetch: FetchFunction;

  constructor(fetch: FetchFunction) {
    this.#fetch = fetch;
  }

  send({ method, url, headers, body }: WireRequest, receiver: Receiver): Flow {
    const aborter = new AbortController();
    const { signal } = aborter;
    let paused: Promise<void> | undefined;
    let resume = (): void => {};

    const exchange = async (): Promise<void> => {
      receiver.onSend(undefined);
      const pairs = headers
        .filter(([name]) => name !== "host" && name !== "connection" && name !== "content-length")
        .map(([name, value]): [string, string] => [name, value]);
      const response = await this.#fetch(
        new Request(url, { method, body: body as RequestInit["body"], headers: pairs, redirect: "manual", signal }),
      );
      const fields: HeaderField[] = [...response.headers].filter(([name]) => method === "HEAD" || !UNDONE.has(name));
      signal.throwIfAborted();
      receiver.onHead({ status: response.status, statusText: response.statusText, fields });
      if (method === "HEAD") await response.body?.cancel();
      else
        for await (const chunk of response.body ?? []) {
          signal.throwIfAborted();
          receiver.onData(asBuffer(chunk));
          await paused;
        }
      if (!signal.aborted) receiver.onEnd();
    };
    Promise.resolve()
      .then(exchange)
      .catch((error) => signal.aborted || receiver.onFailure(failureOf(error?.cause ?? error)));

    return {
      pause: () => {
        paused ??= new Promise((done) => {
          resume = done;
        });
      },
      resume: () => {
        paused = undefined;
        resume();
      },
      abort: () => {
        aborter.abort();
        resume();
      },
    };
  }

  close(): void {
    // The function's connections are its owner's to close.
  }
}
