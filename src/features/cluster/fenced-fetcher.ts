import {
  type Body,
  type Download,
  type Endpoint,
  FetchError,
  type Fetcher,
  type FetchFailure,
  type FetchRequest,
} from "../../model/fetcher.js";

/**
 * Looks at the lease at the last moment before a request is written. A worker that wakes from a pause has requests
 * ready for hosts that are another's by now, and the fence on its commits would not stop those.
 */
export class FencedFetcher implements Fetcher {
  readonly #fetcher: Fetcher;
  readonly #lease: { readonly isValid: boolean };

  constructor(fetcher: Fetcher, lease: { readonly isValid: boolean }) {
    this.#fetcher = fetcher;
    this.#lease = lease;
  }

  get readyAt(): number {
    return this.#fetcher.readyAt;
  }

  locate(origin: string): Promise<Endpoint | FetchFailure> {
    return this.#fetcher.locate(origin);
  }

  fetch(request: FetchRequest): Download {
    const onSend = (): void => {
      request.onSend?.();
      if (!this.#lease.isValid) throw new FetchError("cancelled", "the lease on its shard has run out", true);
    };
    return this.#fetcher.fetch({ ...request, onSend });
  }

  release(body: Body): void {
    this.#fetcher.release(body);
  }

  close(): Promise<void> {
    return this.#fetcher.close();
  }
}
