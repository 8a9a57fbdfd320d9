import { FetchError, type FetchRequest, type FetchResponse, header } from "../../model/fetcher.js";
import type { Reply } from "../../model/findings.js";
import { Via } from "../../model/links.js";
import { botWall } from "../../parse/bot-wall.js";
import { codingsOf, decode } from "../../parse/content-encoding.js";
import { scanHtml } from "../../parse/html/scan.js";
import { fragmentOf } from "../../url/fragment.js";
import { originOf, urlKey } from "../../url/key.js";
import { crawlRules, judge, type Rule } from "../../url/rules.js";
import { Scope } from "../../url/scope.js";
import { redirectTarget } from "../analysis/analyze.js";
import { chunksOf } from "../analysis/read-body.js";
import { Turns, type TurnsParts } from "./turns.js";

export interface ProberParts extends Omit<TurnsParts, "mayContact"> {
  signedIn: boolean;
}

/** Enough of a body to tell a bot wall by. */
const KEPT_BYTES = 64 * 1024;

/** Finds out whether URLs work, without reading them. It follows no redirect: each hop is a probe of its own. */
export class Prober {
  readonly #parts: ProberParts;
  readonly #rules: readonly Rule[];
  readonly #turns: Turns;

  constructor(parts: ProberParts) {
    // What draws the crawl's bounds has no say here. What forbids a request has.
    const unbounded = { ...parts.settings, assets: true, include: [], depth: Infinity };
    this.#parts = parts;
    this.#rules = crawlRules(unbounded, new Scope("any"), parts.signedIn, []);
    this.#turns = new Turns({ ...parts, mayContact: (url) => !this.#refusalOf(url) });
  }

  /** Many servers get HEAD wrong, so only its success is believed. */
  async probe(url: string, withGet = false): Promise<Reply> {
    const refusal = this.#refusalOf(url);
    if (refusal) return refusal;
    const head = withGet ? undefined : await this.#ask({ url, method: "HEAD" }, 0);
    if (head?.kind === "unchecked" || (head?.kind === "answer" && head.status < 400)) return head;
    return this.#ask({ url, keepFirst: KEPT_BYTES }, 1);
  }

  stop(): void {
    this.#turns.stop();
  }

  #refusalOf(url: string): Reply | undefined {
    const place = { url, key: urlKey(url), origin: originOf(url), depth: 0 };
    const verdict = judge(this.#rules, {
      ...place,
      ways: Via.Link,
      chain: undefined,
      hints: undefined,
      auxiliary: false,
    });
    return verdict?.state === "skipped" ? { kind: "unchecked", reason: verdict.reason } : undefined;
  }

  async #ask(request: FetchRequest, priority: number): Promise<Reply> {
    const result = await this.#turns.send(request, priority);
    if (result.kind !== "response") return result;
    try {
      const { status } = result;
      const location = redirectTarget(result);
      if (location) return { kind: "answer", status, location, fragment: fragmentOf(header(result, "location")!) };
      const wall = await wallIn(result, this.#parts.agent);
      if (!wall) return { kind: "answer", status };
      return { kind: "failure", reason: "blocked", status, message: `a bot wall (${wall}) answered ${status}` };
    } finally {
      this.#parts.fetcher.release(result.body);
    }
  }
}

async function wallIn({ status, headers, body }: FetchResponse, agent: string): Promise<string | undefined> {
  try {
    const bytes = await (await decode(chunksOf(body), codingsOf(headers))).collect(KEPT_BYTES);
    const { title, hrefs } = scanHtml(bytes, { agent });
    return botWall({ status, headers, html: { bytes, title, links: hrefs.length } });
  } catch (error) {
    if (error instanceof FetchError) return botWall({ status, headers });
    throw error;
  }
}
