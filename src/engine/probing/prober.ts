import { type FetchRequest, type FetchResponse, header, unlessUnreadable } from "../../model/fetcher.js";
import type { Reply } from "../../model/findings.js";
import { Via } from "../../model/links.js";
import { botWall } from "../../parse/bot-wall.js";
import { scanHtml } from "../../parse/html/scan.js";
import { fragmentOf } from "../../url/fragment.js";
import { originOf, urlKey } from "../../url/key.js";
import { crawlRules, judge, type Rule } from "../../url/rules.js";
import { Scope } from "../../url/scope.js";
import { redirectTarget } from "../analysis/analyze.js";
import { decodedBody } from "../analysis/read-body.js";
import { type SideRequestParts, SideRequests } from "./side-requests.js";

export interface ProberParts extends SideRequestParts {
  signedIn: boolean;
}

/** Enough of a body to tell a bot wall by. */
const KEPT_BYTES = 64 * 1024;

/** Finds out whether URLs work, without reading them. It follows no redirect: each hop is a probe of its own. */
export class Prober {
  readonly #parts: ProberParts;
  readonly #rules: readonly Rule[];
  readonly #requests: SideRequests;

  constructor(parts: ProberParts) {
    // What draws the crawl's bounds has no say here. What forbids a request has.
    const unbounded = { ...parts.settings, assets: true, include: [], depth: Infinity };
    this.#parts = parts;
    this.#rules = crawlRules(unbounded, new Scope("any"), parts.signedIn, []);
    this.#requests = new SideRequests(parts, (url) => !this.#refusalOf(url));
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
    this.#requests.stop();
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
    const result = await this.#requests.send(request, priority);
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

async function wallIn(response: FetchResponse, agent: string): Promise<string | undefined> {
  const { status, headers } = response;
  const bytes = await decodedBody(response, KEPT_BYTES).catch(unlessUnreadable);
  if (!bytes) return botWall({ status, headers });
  const { title, hrefs } = scanHtml(bytes, { agent });
  return botWall({ status, headers, html: { bytes, title, links: hrefs.length } });
}
