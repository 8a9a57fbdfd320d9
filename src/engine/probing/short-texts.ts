import { type FetchResponse, unlessUnreadable } from "../../model/fetcher.js";
import { hostOf, originOf } from "../../url/key.js";
import { redirectTarget } from "../analysis/analyze.js";
import { decodedBody } from "../analysis/read-body.js";
import { type SideRequestParts, SideRequests } from "./side-requests.js";

const MOST_BYTES = 1024;
const MOST_REDIRECTS = 2;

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

  /** Undefined unless the answer is a 200 with a short body. */
  async read(url: string, hops = 0): Promise<string | undefined> {
    if (!this.#isOwn(url) || hops > MOST_REDIRECTS) return undefined;
    const result = await this.#requests.send({ url, anonymous: true, keepFirst: MOST_BYTES }, hops);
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
  const bytes = await decodedBody(response, MOST_BYTES).catch(unlessUnreadable);
  return bytes && bytes.length < MOST_BYTES ? bytes.toString() : undefined;
}
