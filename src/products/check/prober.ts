import { decodedBody } from "../../core/parse/read-body.js";
import { wallIn } from "../../core/parse/walls.js";
import type { SideRequest, SideResult } from "../../core/requester.js";
import type { Standalone } from "../../core/standalone-requester.js";
import { StandaloneRequester } from "../../core/standalone-requester.js";
import { type FetchResponse, header, unlessUnreadable } from "../../model/fetcher.js";
import type { Reply } from "../../model/findings.js";
import { LinkFlag } from "../../model/links.js";
import type { SkipReason } from "../../model/records.js";
import { fragmentOf } from "../../url/fragment.js";
import { originOf, urlKey } from "../../url/key.js";
import { redirectTarget } from "../../url/redirects.js";
import { candidateFor, crawlRules, judge, type Rule } from "../../url/rules.js";
import { Scope } from "../../url/scope.js";

export interface ProberParts extends Standalone {
  signedIn: boolean;
  /** The user's own. */
  extraRules: readonly Rule[];
  /** Origins that the user has named, apart from the seeds. */
  named: ReadonlySet<string>;
}

/** Enough of a body to tell a bot wall by. */
const KEPT_BYTES = 64 * 1024;

/** Finds out whether URLs work, without reading them. It follows no redirect: each hop is a probe of its own. */
export class Prober {
  readonly requests: StandaloneRequester;
  readonly #parts: ProberParts;
  readonly #rules: readonly Rule[];
  /** Where probes were redirected to: the depth of the link, and whether a private address has led there. */
  readonly #hops = new Map<string, { depth: number; isFromPrivate: boolean }>();

  constructor(parts: ProberParts) {
    // What draws the crawl's bounds has no say here. What forbids a request has.
    const unbounded = { ...parts.settings, assets: true, include: [], depth: Infinity };
    this.#parts = parts;
    const rules = crawlRules(unbounded, new Scope("any"), parts.signedIn, []);
    this.#rules = [...rules, ...parts.extraRules];
    this.requests = new StandaloneRequester(parts, (url) => !judge(rules, candidateFor(url, LinkFlag.Link, 0)));
  }

  /** Many servers get HEAD wrong, so only its success is believed. */
  async probe(url: string, withGet = false): Promise<Reply> {
    const { store, named } = this.#parts;
    const [record] = await store.find([urlKey(url)]);
    const hop = this.#hops.get(url);
    const depth = record?.depth ?? hop?.depth ?? 1;
    const verdict = judge(
      this.#rules,
      candidateFor(url, LinkFlag.Link | ((record?.flags ?? 0) & LinkFlag.Action), depth),
    );
    if (verdict?.state === "skipped") return { kind: "unchecked", reason: verdict.reason };

    const isVouchedFor =
      (record && !(record.flags & LinkFlag.Outside)) || hop?.isFromPrivate || named.has(originOf(url));
    const request = { url, isFromPublic: !isVouchedFor };
    let reply = withGet ? undefined : await this.#ask({ ...request, method: "HEAD" });
    if (!reply || reply.kind === "failure" || (reply.kind === "response" && reply.status >= 400))
      reply = await this.#ask({ ...request, keepFirst: KEPT_BYTES });
    if (reply.kind === "response" && reply.location && !this.#hops.get(reply.location)?.isFromPrivate)
      this.#hops.set(reply.location, {
        depth,
        isFromPrivate: this.requests.queueOf(originOf(url))?.endpoint?.isPrivate === true,
      });
    return reply;
  }

  stop(): void {
    this.requests.stop();
  }

  async #ask(request: SideRequest): Promise<Reply> {
    const result = await this.requests.request(request);
    if (result.kind !== "response")
      return replyTo(result, this.requests.queueOf(originOf(request.url))?.parkedByStatus);
    try {
      const { status } = result;
      const location = redirectTarget(result);
      if (location) return { kind: "response", status, location, fragment: fragmentOf(header(result, "location")!) };
      const wall = wallIn(
        result,
        (await decodedBody(result, KEPT_BYTES).catch(unlessUnreadable)) ?? Buffer.alloc(0),
        this.#parts.agent,
      );
      if (!wall) return { kind: "response", status };
      return { kind: "failure", reason: "blocked", status, message: `a bot wall (${wall}) answered ${status}` };
    } finally {
      this.#parts.fetcher.release(result.body);
    }
  }
}

/** `status` is what the host's robots.txt answered, if that keeps it from being asked. */
function replyTo(result: Exclude<SideResult, FetchResponse>, status: number | undefined): Reply {
  if (result.kind === "refused") {
    const { state, reason, rule } = result.verdict;
    return state === "failed"
      ? { kind: "failure", reason, message: rule, status }
      : { kind: "unchecked", reason: reason as SkipReason };
  }
  const { reason, message } = result;
  if (reason === "cancelled") return { kind: "unchecked", reason: "queued" };
  return reason === "private-address" ? { kind: "unchecked", reason } : { kind: "failure", reason, message };
}
