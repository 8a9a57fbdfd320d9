import { decodedBody } from "../../core/parse/read-body.js";
import type { SideRequest } from "../../core/requester.js";
import { type Standalone, StandaloneRequester } from "../../core/standalone-requester.js";
import { type FetchResponse, unlessUnreadable } from "../../model/fetcher.js";
import { hostOf, originOf } from "../../url/key.js";

const MAX_BYTES = 1024;
const MAX_REDIRECTS = 2;

/** Reads very small files of one host for a stranger: with no credentials, and with no request to another host. */
export class ShortTexts {
  readonly #parts: Standalone;
  readonly #host: string;
  readonly #requests: StandaloneRequester;

  constructor(parts: Standalone, host: string) {
    this.#parts = parts;
    this.#host = host;
    this.#requests = new StandaloneRequester(parts, (url) => this.#isOwn(url));
  }

  /** Undefined unless the response is a 200 with a short body. */
  async read(url: string): Promise<string | undefined> {
    if (!this.#isOwn(url)) return undefined;
    const follow: SideRequest["follow"] = (redirect, target, hops) => {
      const isDowngrade = redirect.url.startsWith("https:") && target.startsWith("http:");
      return this.#isOwn(target) && hops < MAX_REDIRECTS && !isDowngrade ? undefined : "it leads elsewhere";
    };
    const result = await this.#requests.request({ url, anonymous: true, keepFirst: MAX_BYTES, follow });
    if (result.kind !== "response") return undefined;
    try {
      return result.status === 200 ? await textOf(result) : undefined;
    } finally {
      this.#parts.fetcher.release(result.body);
    }
  }

  stop(): void {
    this.#requests.stop();
  }

  #isOwn(url: string): boolean {
    return hostOf(originOf(url)) === this.#host;
  }
}

async function textOf(response: FetchResponse): Promise<string | undefined> {
  const bytes = await decodedBody(response, MAX_BYTES).catch(unlessUnreadable);
  return bytes && bytes.length < MAX_BYTES ? bytes.toString() : undefined;
}
