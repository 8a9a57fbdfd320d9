import type { Fetcher, FetchResponse } from "../../model/fetcher.js";

const MAX_BYTES = 16 << 20;
/** What a response takes beside its body. */
const OVERHEAD = 2048;

/** Answers that pages in the browser have loaded, kept until the crawl comes to their URLs. The oldest go first. */
export class Spares {
  readonly #fetcher: Fetcher;
  readonly #kept = new Map<string, FetchResponse>();
  #bytes = 0;

  constructor(fetcher: Fetcher) {
    this.#fetcher = fetcher;
  }

  /** Releasing the body is now up to this, or to whoever takes it. */
  keep(response: FetchResponse): void {
    this.#drop(response.url);
    this.#kept.set(response.url, response);
    this.#bytes += response.body.length + OVERHEAD;
    while (this.#bytes > MAX_BYTES) this.#drop(this.#kept.keys().next().value!);
  }

  take(url: string): FetchResponse | undefined {
    const response = this.#kept.get(url);
    if (!response) return undefined;
    this.#kept.delete(url);
    this.#bytes -= response.body.length + OVERHEAD;
    return response;
  }

  #drop(url: string): void {
    const response = this.take(url);
    if (response) this.#fetcher.release(response.body);
  }
}
