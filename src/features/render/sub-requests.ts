import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { disallowingRule } from "../../content/robots/robots.js";
import type { CommitBuffer } from "../../core/commit-buffer.js";
import type { Frontier } from "../../core/frontier/frontier.js";
import type { OriginQueue } from "../../core/frontier/host.js";
import { redirectTarget } from "../../core/parse/parser.js";
import { decodedBody } from "../../core/parse/read-body.js";
import { isRetryable, type Requester } from "../../core/requester.js";
import {
  barrierBetween,
  type Endpoint,
  type Fetcher,
  type FetchResponse,
  type FetchResult,
  unlessUnreadable,
} from "../../model/fetcher.js";
import { LIMITS } from "../../model/limits.js";
import { LinkFlag } from "../../model/links.js";
import type { UrlRecord } from "../../model/records.js";
import type { Resource, SubRequest } from "../../model/renderer.js";
import type { Settings } from "../../model/settings.js";
import { originOf, targetOf, withoutRoute } from "../../url/key.js";
import { candidateFor, judge, noActions, type Rule } from "../../url/rules.js";
import { capture } from "../../warc/capture.js";
import { Posts } from "./posts.js";
import { Spares } from "./spares.js";

export interface SubRequestParts {
  frontier: Frontier;
  commits: CommitBuffer;
  fetcher: Fetcher;
  requester: Requester;
  settings: Settings;
  signedIn: boolean;
  clock: () => number;
  /** See `loadingRules`. */
  rules: readonly Rule[];
  /** Starts the next step towards a queue's address and robots.txt. */
  prepare(queue: OriginQueue): void;
  /** Whether the crawl has downloaded `--max-bytes`. */
  isSpent(): boolean;
  onDownloaded(bytes: number): void;
}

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
  hasWithheldPost = false;
  /** `--max-bytes` kept something from it. */
  isCutShort = false;
  /** A private page may hold a frame from a public address, or be redirected by one. Neither is the page's doing. */
  hasPublicFrame = false;
  readonly publicRedirects = new Set<string>();
  readonly page: Pick<UrlRecord, "url" | "origin" | "depth">;
  readonly place: Endpoint | undefined;

  constructor(page: Loads["page"], place: Endpoint | undefined) {
    this.page = page;
    this.place = place;
  }
}

/** A response as the page gets it, and as it is archived. */
interface Loaded {
  resource: Resource;
  response: FetchResponse;
  bytes: number;
}

const LARGEST = 64 << 20;
const POLL_MS = 10;

/** Makes the requests of pages in the browser, under the same rules and through the same gates as any other. */
export class SubRequests {
  /** The WARC records of what pages share, which belong to no visit. Each item is one exchange. */
  readonly shared: [response: Uint8Array, request: Uint8Array][] = [];
  readonly spares: Spares;
  readonly posts: Posts<Loaded>;
  readonly #parts: SubRequestParts;
  #unsavedBytes = 0;

  constructor(parts: SubRequestParts) {
    this.#parts = parts;
    this.spares = new Spares(parts.fetcher);
    this.posts = new Posts(parts.settings, parts.signedIn);
    parts.commits.include(() => {
      const loadedBytes = this.#unsavedBytes;
      this.#unsavedBytes = 0;
      return { loadedBytes };
    });
  }

  async load(request: SubRequest, loads: Loads): Promise<Resource | undefined> {
    const { frontier } = this.#parts;
    const { url, kind } = request;
    const origin = originOf(url);
    const isVital = kind === "script" || kind === "data";
    const refuse = (rule: string): undefined => {
      if (isVital) loads.refused ??= `${url.slice(0, LIMITS.titleLength)} (${rule})`;
    };
    const forbidden = this.#objection(request, loads);
    if (forbidden) return refuse(forbidden);
    while (!frontier.hosts.queueOf(origin)) await frontier.hosts.load([origin]);
    const queue = frontier.hosts.queueOf(origin)!;
    queue.host.pins++;
    try {
      const rule = await this.#ruleOfHost(queue, request, this.#sourceOf(request, loads));
      if (rule) return refuse(rule);
      const isNeeded = isVital && origin === loads.page.origin;
      const loaded = await (request.method === "POST"
        ? this.#post(queue, request, loads, isNeeded)
        : this.#take(await this.#send(queue, request, loads, isNeeded), request, loads));
      if (loaded && !queue.place!.isPrivate) {
        const target = redirectTarget(loaded.response);
        if (target) loads.publicRedirects.add(withoutRoute(target));
        loads.hasPublicFrame ||= kind === "frame";
      }
      return loaded?.resource;
    } finally {
      queue.host.pins--;
    }
  }

  #objection(request: SubRequest, loads: Loads): string | undefined {
    const { rules, signedIn } = this.#parts;
    const { url, method, kind } = request;
    const candidate = candidateFor(
      url,
      kind === "data" || kind === "frame" ? LinkFlag.Link : LinkFlag.Embed,
      loads.page.depth + 1,
    );
    const mayAct = signedIn && (method === "GET" || method === "HEAD");
    const verdict = judge(rules, candidate) ?? (mayAct ? noActions(candidate) : undefined);
    if (verdict || method !== "POST" || this.posts.allows(request)) return verdict?.rule;
    loads.hasWithheldPost = true;
    return "a POST that may change something, and no --allow-post pattern matches it";
  }

  /** The place that has led to a request. Undefined for a public one that is not the page's. */
  #sourceOf({ url, asker }: SubRequest, loads: Loads): Endpoint | undefined {
    if (loads.publicRedirects.has(url)) return undefined;
    if (!loads.hasPublicFrame || !loads.place?.isPrivate) return loads.place;
    return asker ? this.#parts.frontier.hosts.queueOf(asker)?.place : undefined;
  }

  /** Waits for the origin's address and robots.txt, and says what speaks against the request. */
  async #ruleOfHost(
    queue: OriginQueue,
    { url, signal }: SubRequest,
    source: Endpoint | undefined,
  ): Promise<string | undefined> {
    const { settings, prepare, clock } = this.#parts;
    for (;;) {
      const barrier = barrierBetween(source, queue.place);
      if (barrier) return barrier;
      if (queue.refusal || (queue.place && queue.robots)) break;
      if (signal.aborted || queue.retryAt > clock())
        return queue.parkedBecause ?? "its robots.txt could not be fetched";
      if (!queue.preparing) prepare(queue);
      await sleep(POLL_MS);
    }
    if (queue.refusal || settings.ignoreRobots) return queue.refusal?.rule;
    const line = disallowingRule(queue.robots!, targetOf(url));
    return line && `robots.txt says ${line}`;
  }

  async #post(queue: OriginQueue, request: SubRequest, loads: Loads, isNeeded: boolean): Promise<Loaded | undefined> {
    let isRepeat = true;
    const loaded = await this.posts.once(request, loads.page.url, async (reads) => {
      isRepeat = false;
      return this.#take(await this.#send(queue, request, loads, false, reads), request, loads);
    });
    if (isNeeded && (loaded ? isRetryable(loaded.response.status) : !request.signal.aborted))
      loads.lost.add(request.url);
    // The rendering that first had this response may have been dropped with its records. A spooled body is gone by now.
    if (isRepeat && loaded?.response.body instanceof Uint8Array) await this.#archive(loaded.response, request, loads);
    return loaded;
  }

  /** A host that asks for relief is asked again when its gate opens. Other faults are left to the page's own retries. */
  async #send(
    queue: OriginQueue,
    request: SubRequest,
    loads: Loads,
    isMissed: boolean,
    reads = true,
  ): Promise<FetchResult | undefined> {
    const { fetcher, requester, settings, clock, isSpent } = this.#parts;
    const { url, method, headers, body, anonymous, signal } = request;
    for (let [retries, forgiven] = [method === "POST" ? 0 : settings.retries, !reads]; ; ) {
      while (fetcher.readyAt > clock() && !signal.aborted) await sleep(POLL_MS);
      loads.isCutShort ||= isSpent();
      if (loads.isCutShort) return undefined;
      if (isMissed && queue.host.limiter.restUntil > clock()) loads.missed.add(url);
      const result = await requester.sendErrand(queue, { url, method, headers, body, anonymous }, { signal });
      if (signal.aborted && result.kind === "failure") return undefined;
      const hasFailed = result.kind === "failure" ? result.transient : isRetryable(result.status);
      if (hasFailed && isMissed) loads.missed.add(url);
      else loads.missed.delete(url);
      if (result.kind === "failure") {
        if (!result.freeRetry || forgiven) return result;
        forgiven = true;
      } else if (hasFailed && queue.host.limiter.restUntil > clock() && retries-- > 0) fetcher.release(result.body);
      else return result;
    }
  }

  /** Archives a response, and decodes it for the page. */
  async #take(response: FetchResult | undefined, request: SubRequest, loads: Loads): Promise<Loaded | undefined> {
    if (response?.kind !== "response") return undefined;
    const { fetcher, settings, onDownloaded } = this.#parts;
    const { status, headers, sentCredentials } = response;
    const limit = Math.min(settings.maxSize, LARGEST);
    try {
      this.#unsavedBytes += response.body.length;
      onDownloaded(response.body.length);
      const body = await decodedBody(response, limit + 1, Date.now() + 1000 * settings.timeout).catch(unlessUnreadable);
      if (!body || body.length > limit) return undefined;
      if (request.method === "GET" || request.method === "POST") await this.#archive(response, request, loads);
      return {
        resource: { status, headers, body, sentCredentials },
        response,
        bytes: body.length + response.body.length,
      };
    } finally {
      if (this.#mayBeWanted(response, request)) this.spares.keep(response);
      else fetcher.release(response.body);
    }
  }

  /** Whether the crawl may come to this URL itself, and would be answered the same. */
  #mayBeWanted({ status, body }: FetchResponse, { method, kind, anonymous }: SubRequest): boolean {
    const { settings, signedIn } = this.#parts;
    const isFollowed =
      kind === "frame" || (kind === "script" && settings.scriptLinks) || (kind !== "data" && settings.assets);
    return isFollowed && method === "GET" && status === 200 && body instanceof Uint8Array && !(anonymous && signedIn);
  }

  async #archive(response: FetchResponse, { kind, body }: SubRequest, loads: Loads): Promise<void> {
    // Replay tools tell the POSTs to one URL apart by their bodies.
    const requestHead = response.requestHead + Buffer.from(body ?? []).toString("latin1");
    const captured = await capture({ ...response, requestHead }, !response.headers.has("content-encoding"));
    const record = captured.response instanceof Uint8Array ? captured.response : await readFile(captured.response.file);
    if (kind === "data" || kind === "frame") loads.records.push(record, captured.request);
    else this.shared.push([record, captured.request]);
  }
}
