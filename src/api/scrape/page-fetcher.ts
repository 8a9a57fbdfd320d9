// Fetches and parses single pages with a run's own parts, but without its database and archive, which would take
// longer to set up than a page takes to read.

import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { refreshUrl } from "../../content/html/attribute-values.js";
import { codingsOf, decode } from "../../content/http/content-encoding.js";
import { productToken } from "../../content/robots/product-token.js";
import type { Robots } from "../../content/robots/robots.js";
import type { RunContext } from "../../core/context.js";
import { type Fetched, fetched } from "../../core/outcome.js";
import { type ParsedPage, type ParserSetup, parse } from "../../core/parse/parser.js";
import type { SideResult } from "../../core/requester.js";
import { backoffMs, isRetryable } from "../../core/retry-policy.js";
import { type Standalone, StandaloneRequester } from "../../core/standalone-requester.js";
import type { Body, Download, FetchFailure, FetchRequest, FetchResponse } from "../../model/fetcher.js";
import { LIMITS } from "../../model/limits.js";
import { LinkFlag } from "../../model/links.js";
import type { Reason, Verdict } from "../../model/records.js";
import { isSignedIn, type Settings } from "../../model/settings.js";
import type { StoreReader } from "../../model/store.js";
import { WebFetcher } from "../../net/fetcher.js";
import { userAgentOf } from "../../net/identity.js";
import { originOf } from "../../url/key.js";
import { candidateFor, contactRules, crawlRules, judge, noActions, type Rule } from "../../url/rules.js";
import { Scope } from "../../url/scope.js";
import { type ErrorVisit, type PageVisit, toVisit } from "../run/visit.js";
import type { Plan } from "../settings/plan.js";
import { type ResolvedPlan, resolvePlan } from "../settings/stored.js";

/** Why a URL gave no response that can be read. */
export interface Miss {
  /** Where its redirects had led. */
  url: string;
  reason: Reason;
  message: string;
}

export interface Hit {
  visit: PageVisit | ErrorVisit;
  /** What its markup shows of scripts that build it, and of controls that reveal more. */
  signs: Pick<ParsedPage, "shell" | "control">;
}

/** Of a crawl that has not begun, this is all that a plan and a requester read. */
const NO_CRAWL = {
  value: async () => undefined,
  roots: async () => [],
  hosts: async () => [],
} satisfies Partial<StoreReader> as unknown as StoreReader;

/** Gives a response once more, to the run that renders its page, so that the site is asked only once. */
class ReplayingFetcher extends WebFetcher {
  readonly kept = new Map<string, FetchResponse>();
  isReplaying = false;
  readonly #replayed = new WeakSet<Body>();

  override fetch(request: FetchRequest): Download {
    const kept = this.isReplaying && !request.method && !request.headers && this.kept.get(request.url);
    if (kept) {
      this.kept.delete(request.url);
      this.#replayed.add(kept.body);
      return { result: Promise.resolve(kept), cancel: () => {} };
    }
    const { result, cancel } = super.fetch(request);
    const keep = (response: Awaited<typeof result>): typeof response => {
      if (!this.isReplaying && response.kind === "response" && response.body instanceof Uint8Array)
        this.kept.set(request.url, response);
      return response;
    };
    return { result: result.then(keep), cancel };
  }

  replayAsRedirect(url: string, target: string): void {
    const response = this.kept.get(url);
    if (response) this.kept.set(url, asRedirect(response, target));
  }

  override release(body: Body): void {
    if (!this.#replayed.has(body)) super.release(body);
  }
}

export function parserSetupOf(settings: Settings): ParserSetup {
  // Its links are only listed, so a page that says `nofollow` keeps them.
  return {
    agent: productToken(userAgentOf(settings)),
    maxSize: settings.maxSize,
    timeoutMs: 1000 * settings.timeout,
    ignoreRobots: true,
  };
}

/** The visit that a run would make of a response. It holds the body, which may be released. */
export async function readResponse(response: FetchResponse, setup: ParserSetup, robots?: Robots): Promise<Hit | Miss> {
  const parsed: ParsedPage | FetchFailure = await parse(
    { response, flags: LinkFlag.Seed, anchors: false, readers: [] },
    setup,
  );
  if (parsed.kind === "failure") return { url: response.url, reason: parsed.reason as Reason, message: parsed.message };
  return {
    visit: await visitOf({ response, parsed }, robots),
    signs: { shell: parsed.shell, control: parsed.control },
  };
}

async function visitOf(
  page: Pick<Fetched, "response" | "parsed" | "rendition">,
  robots?: Robots,
): Promise<Hit["visit"]> {
  const { response, parsed, rendition } = page;
  const { url, status, startedAt: fetchedAt, headers, body } = response;
  const bytes = body instanceof Uint8Array ? body : await readFile(body.file);
  const { type, mediaType, charset, title, directives, links } = parsed;
  const recorded = {
    record: { url, depth: 0 },
    visit: { fetchedAt, status, type, mediaType, charset, title, directives },
  };
  const outcome = { ...recorded, response, links, robots, html: rendition?.html };
  return toVisit(outcome, () => decode([bytes], codingsOf(headers))) as Hit["visit"];
}

/** A page that stands in for a redirect is no larger than this, and waits no longer. */
const STUB = { links: 3, bytes: 4096, seconds: 5 };

/** Where a page leads that does nothing but send its reader on, as on a host that cannot redirect. */
export async function refreshTarget(visit: Hit["visit"]): Promise<string | undefined> {
  if (visit.kind !== "page" || visit.links.length === 0 || visit.links.length > STUB.links) return undefined;
  if ((await visit.body()).length > STUB.bytes) return undefined;
  const html = visit.type === "html" ? await visit.text() : "";
  // A browser may have filled it.
  if (html.length > STUB.bytes) return undefined;
  let value = visit.headers.refresh;
  if (value === undefined && /refresh/i.test(html)) {
    const { attributeOf, partsOf } = await import("../../content/html/references.js");
    for (const part of partsOf(html, false))
      if (part.kind === "tag" && part.name === "meta" && /^refresh$/i.test(attributeOf(part, "http-equiv") ?? ""))
        value ??= attributeOf(part, "content");
  }
  const href = value && Number.parseFloat(value) <= STUB.seconds && refreshUrl(value);
  const target = href && URL.parse(href, visit.url)?.href.split("#")[0];
  return visit.links.find((link) => link === target && link !== visit.url);
}

function asRedirect(response: FetchResponse, target: string): FetchResponse {
  return { ...response, status: 302, headers: new Map([["location", [target]]]) };
}

/** Has a run take such a page for the redirect that it stands for. The run's archive must not be one that is kept. */
export async function followRefresh(run: RunContext, page: Fetched): Promise<Fetched> {
  const { entry, response, parsed } = page;
  const isSmall = response.body instanceof Uint8Array && response.body.length <= STUB.bytes;
  const target = isSmall && !parsed.location && !page.shell && (await refreshTarget(await visitOf(page)));
  if (!target) return page;
  const redirect = asRedirect(response, target);
  const reparsed = await run.parse(entry, redirect);
  return reparsed.kind === "failure" ? page : fetched(entry, redirect, reparsed);
}

export class PageFetcher {
  readonly #web: ReplayingFetcher;
  readonly #requester: StandaloneRequester;
  readonly #rules: Rule[];
  readonly #settings: Settings;
  readonly #signal: AbortSignal | undefined;

  /** `earlier` keeps hosts' pauses and robots.txt files from one call to the next. */
  static async create(plan: Plan, earlier?: Standalone["earlier"]): Promise<PageFetcher> {
    const own = plan.hooks.rule ? (await import("../run/engine.js")).userRules(plan.hooks) : [];
    return new PageFetcher(plan, await resolvePlan(plan, NO_CRAWL), own, earlier);
  }

  private constructor({ hooks }: Plan, resolved: ResolvedPlan, own: Rule[], earlier: Standalone["earlier"]) {
    const { settings, roots, credentials, warnings } = resolved;
    for (const warning of warnings) hooks.onWarning?.(warning);
    const spool = join(tmpdir(), `dragline-spool-${randomUUID()}`);
    const fetcher = new ReplayingFetcher({ settings, credentials, roots, spool, fetch: hooks.fetcher });
    const scope = new Scope(settings.scope);
    for (const root of roots) scope.add(root);
    const [contact, signedIn] = [contactRules(settings, scope), isSignedIn(credentials)];
    const { agent } = parserSetupOf(settings);
    this.#web = fetcher;
    this.#settings = settings;
    this.#signal = hooks.signal;
    this.#rules = crawlRules(settings, scope, signedIn, own);
    const onLongDelay = (host: string, delayMs: number): void =>
      hooks.onWarning?.(`Waiting: the robots.txt of ${host} asks for ${delayMs / 1000} s between requests.`);
    this.#requester = new StandaloneRequester(
      { store: NO_CRAWL, fetcher, settings, agent, clock: Date.now, earlier, onLongDelay },
      (url) => !judge(contact, { origin: originOf(url), flags: 0 }) && !(signedIn && noActions({ url, flags: 0 })),
    );
    this.#signal?.addEventListener("abort", this.#stop);
  }

  /** Follows redirects, also those that a page makes with a refresh. */
  async fetch(seed: string): Promise<Hit | Miss> {
    let outcome = await this.#fetch(seed);
    for (const passed = new Set<string>(); "visit" in outcome && passed.size < LIMITS.redirects; ) {
      const { url } = outcome.visit;
      const target = await refreshTarget(outcome.visit);
      if (!target || passed.add(url).has(target)) break;
      // A run that is to render the target must get there as it would by any redirect.
      this.#web.replayAsRedirect(url, target);
      outcome = await this.#fetch(target, url);
    }
    return outcome;
  }

  /** Tries again after a passing failure. */
  async #fetch(first: string, referrer?: string): Promise<Hit | Miss> {
    for (let tries = 1; ; tries++) {
      this.#signal?.throwIfAborted();
      const [result, url] = await this.#request(first, referrer);
      if (result.kind === "refused") return { url, reason: result.verdict.reason, message: result.verdict.rule };
      const mayPass = result.kind === "failure" ? result.transient : isRetryable(result.status);
      const outcome: Hit | Miss =
        result.kind === "failure"
          ? { url, reason: result.reason as Reason, message: result.message }
          : await this.#read(result);
      const isWall = "reason" in outcome && outcome.reason === "blocked";
      if (!mayPass || isWall || tries > this.#settings.retries) return outcome;
      // An abort is thrown at the top of the loop, with the signal's own reason.
      await sleep(backoffMs(tries), undefined, { signal: this.#requester.stopped }).catch(() => {});
    }
  }

  /** Lends the fetcher, with its cookies and the responses that it has not forgotten, to a run. */
  async lend<Result>(run: (web: WebFetcher) => Promise<Result>): Promise<Result> {
    this.#web.isReplaying = true;
    return run(this.#web).finally(() => {
      this.#web.isReplaying = false;
    });
  }

  forgetResponses(): void {
    this.#web.kept.clear();
  }

  close(): Promise<void> {
    this.#signal?.removeEventListener("abort", this.#stop);
    this.#stop();
    return this.#web.close();
  }

  readonly #stop = (): void => this.#requester.stop();

  /** Each hop goes before the rules as it would in a run. */
  async #request(first: string, referrer?: string): Promise<[result: SideResult, url: string]> {
    const asTarget = (target: string): Verdict | undefined =>
      judge(this.#rules, { ...candidateFor(target, LinkFlag.Seed, 0), chain: [], via: 0 });
    let url = first;
    let verdict = referrer ? asTarget(url) : judge(this.#rules, candidateFor(url, LinkFlag.Seed, 0));
    if (verdict) return [{ kind: "refused", verdict }, url];
    const result = await this.#requester.request({
      url,
      isFromPublic: referrer !== undefined && !this.#requester.queueOf(originOf(referrer))?.endpoint?.isPrivate,
      follow: (_, target, hops) => {
        url = target;
        verdict =
          hops < LIMITS.redirects
            ? asTarget(target)
            : { state: "failed", reason: "redirect-loop", rule: `it still redirects after ${hops} hops` };
        return verdict?.rule;
      },
    });
    return [verdict ? { kind: "refused", verdict } : result, url];
  }

  #read(response: FetchResponse): Promise<Hit | Miss> {
    const robots = this.#requester.queueOf(originOf(response.url))?.robots;
    return readResponse(response, parserSetupOf(this.#settings), robots).finally(() =>
      this.#web.release(response.body),
    );
  }
}
