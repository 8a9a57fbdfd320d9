import { redirectTarget } from "../../core/parse/parser.js";
import { decodedBody } from "../../core/parse/read-body.js";
import { type SideRequestParts, SideRequests } from "../../core/side-requests.js";
import { type FetchResponse, unlessUnreadable } from "../../model/fetcher.js";
import { hostOf, originOf } from "../../url/key.js";

const MAX_BYTES = 1024;
const MAX_REDIRECTS = 2;

/** Reads very small files of one host for a stranger: with no credentials, and with no request to another host. */
export class ShortTexts {
  readonly #parts: SideRequestParts;
  readonly #host: string;
  readonly #requests: SideRequests;

  constructor(parts: SideRequestParts, host: string) {
    this.#parts = parts;
    this.#host = host;
    this.#requests = new SideRequests(parts, (url) => this.#isOwn(url));
  }

  /** Undefined unless the response is a 200 with a short body. */
  async read(url: string, hops = 0): Promise<string | undefined> {
    if (!this.#isOwn(url) || hops > MAX_REDIRECTS) return undefined;
    const result = await this.#requests.send({ url, anonymous: true, keepFirst: MAX_BYTES }, hops);
    if (result.kind !== "response") return undefined;
    const target = redirectTarget(result);
    try {
      if (!target) return result.status === 200 ? await textOf(result) : undefined;
    } finally {
      this.#parts.fetcher.release(result.body);
    }
    return url.startsWith("https:") && target.startsWith("http:") ? undefined : this.read(target, hops + 1);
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
