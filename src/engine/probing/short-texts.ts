import { FetchError, type FetchResponse } from "../../model/fetcher.js";
import { codingsOf, decode } from "../../parse/content-encoding.js";
import { hostOf, originOf } from "../../url/key.js";
import { redirectTarget } from "../analysis/analyze.js";
import { chunksOf } from "../analysis/read-body.js";
import { Turns, type TurnsParts } from "./turns.js";

const MOST_BYTES = 1024;
const MOST_REDIRECTS = 2;

/** Reads very small files of one host for a stranger: with no credentials, and with no request to another host. */
export class ShortTexts {
  readonly #parts: Omit<TurnsParts, "mayContact">;
  readonly #host: string;
  readonly #turns: Turns;

  constructor(parts: Omit<TurnsParts, "mayContact">, host: string) {
    this.#parts = parts;
    this.#host = host;
    this.#turns = new Turns({ ...parts, mayContact: (url) => this.#isOwn(url) });
  }

  /** Undefined unless the answer is a 200 with a short body. */
  async read(url: string, hops = 0): Promise<string | undefined> {
    if (!this.#isOwn(url) || hops > MOST_REDIRECTS) return undefined;
    const result = await this.#turns.send({ url, anonymous: true, keepFirst: MOST_BYTES }, hops);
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
    this.#turns.stop();
  }

  #isOwn(url: string): boolean {
    return hostOf(originOf(url)) === this.#host;
  }
}

async function textOf({ headers, body }: FetchResponse): Promise<string | undefined> {
  try {
    const bytes = await (await decode(chunksOf(body), codingsOf(headers))).collect(MOST_BYTES);
    return bytes.length < MOST_BYTES ? bytes.toString() : undefined;
  } catch (error) {
    if (error instanceof FetchError) return undefined;
    throw error;
  }
}
