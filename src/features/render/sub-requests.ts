import { readFile } from "node:fs/promises";
import type { RunContext } from "../../core/context.js";
import { decodedBody } from "../../core/parse/read-body.js";
import type { SideRequest } from "../../core/requester.js";
import { isRetryable } from "../../core/retry-policy.js";
import type { FetchResponse } from "../../model/fetcher.js";
import { type Endpoint, unlessUnreadable } from "../../model/fetcher.js";
import { LIMITS } from "../../model/limits.js";
import { LinkFlag } from "../../model/links.js";
import { SizedCache } from "../../model/lru.js";
import type { UrlRecord } from "../../model/records.js";
import type { Pressed, Resource, Steps, SubRequest } from "../../model/renderer.js";
import { originOf, withoutRoute } from "../../url/key.js";
import { redirectTarget } from "../../url/redirects.js";
import { candidateFor, judge, loadingRules, noActions, type Rule } from "../../url/rules.js";
import { capture } from "../../warc/capture.js";
import type { RenderSettings } from "./index.js";
import { Posts } from "./posts.js";
import { effectOfPress } from "./presses.js";

const MAX_SPARE_BYTES = 16 << 20;
/** What a response takes beside its body. */
const OVERHEAD = 2048;

/** What became of one page's requests. */
export class Loads {
  /** The WARC records of the data and frames that are the page's own. */
  readonly records: Uint8Array[] = [];
  /** The first script or data that was refused, and why. */
  refused: string | undefined;
  /** Scripts and data of the page's own origin that did not come, but may another time. */
  readonly missed = new Set<string>();
  /** The same for POSTs, which another rendering would not send again. */
  readonly lost = new Set<string>();
  /** Those of the requests for data that carried the user's credentials. */
  readonly statuses: number[] = [];
  hasWithheldPost = false;
  /** `--max-bytes` kept something from it. */
  isCutShort = false;
  /** A private page may hold a frame from a public address, or be redirected by one. Neither is the page's doing. */
  hasPublicFrame = false;
  readonly publicRedirects = new Set<string>();
  readonly page: Pick<UrlRecord, "url" | "origin" | "depth">;
  readonly endpoint: Endpoint | undefined;

  constructor(page: Loads["page"], endpoint: Endpoint | undefined) {
    this.page = page;
    this.endpoint = endpoint;
  }
}

type Request = SubRequest & SideRequest;

/** A response as the page gets it, and as it is archived. */
interface Loaded {
  resource: Resource;
  response: FetchResponse;
  bytes: number;
}

const LARGEST = 64 << 20;

/** Makes the requests of pages in the browser, under the same rules and through the same limiters as any other. */
export class SubRequests {
  /** Responses that pages have loaded, kept until the crawl comes to their URLs. Whoever takes one releases its body. */
  readonly spares: SizedCache<FetchResponse>;
  readonly posts: Posts<Loaded>;
  readonly #run: RunContext;
  readonly #rules: readonly Rule[];
  #unsavedBytes = 0;

  constructor(run: RunContext, { allowPost }: RenderSettings) {
    const { settings, scope, plan } = run;
    this.#run = run;
    this.#rules = loadingRules(settings, scope, plan.extraRules);
    this.spares = new SizedCache(MAX_SPARE_BYTES, ({ body }) => plan.fetcher.release(body));
    this.posts = new Posts(allowPost, plan.signedIn);
  }

  takeLoadedBytes(): number {
    const bytes = this.#unsavedBytes;
    this.#unsavedBytes = 0;
    return bytes;
  }

  async load(asked: SubRequest, loads: Loads): Promise<Resource | undefined> {
    const { frontier, requester } = this.#run;
    const { url, kind } = asked;
    const isVital = kind === "script" || kind === "data";
    const request: Request = { ...asked, isPrompt: true, isFromPublic: !this.#sourceOf(asked, loads)?.isPrivate };
    const obstacle = this.#objection(request, loads) ?? (await requester.objectionTo(request));
    if (obstacle) {
      const rule = typeof obstacle === "string" ? obstacle : obstacle.kind === "refused" && obstacle.verdict.rule;
      if (isVital && rule) loads.refused ??= `${url.slice(0, LIMITS.titleLength)} (${rule})`;
      return undefined;
    }
    const { endpoint } = frontier.hosts.queueOf(originOf(url)) ?? {};
    const isNeeded = isVital && originOf(url) === loads.page.origin;
    const loaded = await (request.method === "POST"
      ? this.#post(request, loads, isNeeded)
      : this.#take(await this.#send(request, loads, isNeeded), request, loads));
    if (kind === "data" && loaded?.response.sentCredentials) loads.statuses.push(loaded.response.status);
    if (loaded && !endpoint?.isPrivate) {
      const target = redirectTarget(loaded.response);
      if (target) loads.publicRedirects.add(withoutRoute(target));
      loads.hasPublicFrame ||= kind === "frame";
    }
    return loaded?.resource;
  }

  /** `--allow-post` vouches for a POST, but not for a control that nothing else speaks for. */
  onlyReads(request: Parameters<Steps["onlyReads"]>[0], pressed: Pressed): boolean {
    if (effectOfPress(request, pressed) === "reads") return true;
    return request.method === "POST" && pressed === "sure" && this.posts.allows(request, "writes");
  }

  #objection(request: SubRequest, loads: Loads): string | undefined {
    const { signedIn } = this.#run.plan;
    const { url, method, kind } = request;
    const candidate = candidateFor(
      url,
      kind === "data" || kind === "frame" ? LinkFlag.Link : LinkFlag.Embed,
      loads.page.depth + 1,
    );
    const mayAct = signedIn && (method === "GET" || method === "HEAD");
    const verdict = judge(this.#rules, candidate) ?? (mayAct ? noActions(candidate) : undefined);
    if (verdict || method !== "POST" || this.posts.allows(request)) return verdict?.rule;
    loads.hasWithheldPost = true;
    return "a POST that may change something, and no --allow-post pattern matches it";
  }

  /** The place that has led to a request. Undefined for a public one that is not the page's. */
  #sourceOf({ url, asker }: SubRequest, loads: Loads): Endpoint | undefined {
    if (loads.publicRedirects.has(url)) return undefined;
    if (!loads.hasPublicFrame || !loads.endpoint?.isPrivate) return loads.endpoint;
    return asker ? this.#run.frontier.hosts.queueOf(asker)?.endpoint : undefined;
  }

  async #post(request: Request, loads: Loads, isNeeded: boolean): Promise<Loaded | undefined> {
    let isRepeat = true;
    const loaded = await this.posts.once(request, loads.page.url, async (reads) => {
      isRepeat = false;
      return this.#take(await this.#send({ ...request, once: !reads }, loads, false), request, loads);
    });
    if (isNeeded && (loaded ? isRetryable(loaded.response.status) : !request.signal.aborted))
      loads.lost.add(request.url);
    // The rendering that first had this response may have been dropped with its records. A spooled body is gone by now.
    if (isRepeat && loaded?.response.body instanceof Uint8Array) await this.#archive(loaded.response, request, loads);
    return loaded;
  }

  /** A host that asks for relief is asked again when its rest is over. Other errors are left to the page's own retries. */
  async #send(request: Request, loads: Loads, isMissed: boolean): Promise<FetchResponse | undefined> {
    const { frontier, settings, downloads, plan, clock } = this.#run;
    const { url, method, signal } = request;
    const isResting = (): boolean => (frontier.hosts.queueOf(originOf(url))?.host.limiter.restUntil ?? 0) > clock();
    for (let retries = method === "POST" ? 0 : settings.retries; ; retries--) {
      loads.isCutShort ||= downloads.isSpent;
      if (loads.isCutShort) return undefined;
      if (isMissed && isResting()) loads.missed.add(url);
      const result = await this.#run.request(request);
      if (result.kind === "refused" || (signal.aborted && result.kind === "failure")) return undefined;
      const hasFailed = result.kind === "failure" ? result.transient : isRetryable(result.status);
      if (hasFailed && isMissed) loads.missed.add(url);
      else loads.missed.delete(url);
      if (result.kind === "failure") return undefined;
      if (!hasFailed || !isResting() || retries === 0) return result;
      plan.fetcher.release(result.body);
    }
  }

  /** Archives a response, and decodes it for the page. */
  async #take(response: FetchResponse | undefined, request: SubRequest, loads: Loads): Promise<Loaded | undefined> {
    if (!response) return undefined;
    const { plan, settings, downloads } = this.#run;
    const { status, headers, sentCredentials } = response;
    const limit = Math.min(settings.maxSize, LARGEST);
    try {
      this.#unsavedBytes += response.body.length;
      downloads.add(response.body.length);
      const body = await decodedBody(response, limit + 1, Date.now() + 1000 * settings.timeout).catch(unlessUnreadable);
      if (!body || body.length > limit) return undefined;
      if (request.method === "GET" || request.method === "POST") await this.#archive(response, request, loads);
      return {
        resource: { status, headers, body, sentCredentials },
        response,
        bytes: body.length + response.body.length,
      };
    } finally {
      if (this.#mayBeWanted(response, request))
        this.spares.set(response.url, response, response.body.length + OVERHEAD);
      else plan.fetcher.release(response.body);
    }
  }

  /** Whether the crawl may come to this URL itself, and would be answered the same. */
  #mayBeWanted({ status, body }: FetchResponse, { method, kind, anonymous }: SubRequest): boolean {
    const { settings, plan } = this.#run;
    const isFollowed = kind === "frame" || kind === "script" || (kind !== "data" && settings.assets);
    return (
      isFollowed && method === "GET" && status === 200 && body instanceof Uint8Array && !(anonymous && plan.signedIn)
    );
  }

  async #archive(response: FetchResponse, { kind, body }: SubRequest, loads: Loads): Promise<void> {
    // Replay tools tell the POSTs to one URL apart by their bodies.
    const requestHead = response.requestHead + Buffer.from(body ?? []).toString("latin1");
    const captured = await capture({ ...response, requestHead }, !response.headers.has("content-encoding"));
    const record = captured.response instanceof Uint8Array ? captured.response : await readFile(captured.response.file);
    if (kind === "data" || kind === "frame") loads.records.push(record, captured.request);
    else this.#run.requester.unarchived.push([record, captured.request]);
  }
}
