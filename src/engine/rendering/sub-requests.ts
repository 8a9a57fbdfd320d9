import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { capture } from "../../archive/capture.js";
import type { Frontier } from "../../frontier/frontier.js";
import type { Lane } from "../../frontier/host.js";
import { type Fetcher, type FetchResponse, type FetchResult, unlessUnreadable } from "../../model/fetcher.js";
import { LIMITS } from "../../model/limits.js";
import type { Resource, SubRequest } from "../../model/renderer.js";
import type { Settings } from "../../model/settings.js";
import { disallowingRule } from "../../robots/robots.js";
import { originOf, targetOf } from "../../url/key.js";
import { decodedBody } from "../analysis/read-body.js";
import type { Journal } from "../journal.js";
import { isRetryable, type Requester } from "../requester.js";
import { Spares } from "./spares.js";

export interface SubRequestParts {
  frontier: Frontier;
  journal: Journal;
  fetcher: Fetcher;
  requester: Requester;
  settings: Settings;
  signedIn: boolean;
  clock: () => number;
  /** Why the settings forbid a page to ask for this URL, if they do. */
  objection(url: string): string | undefined;
  /** Starts the next step towards a lane's address and robots.txt. */
  prepare(lane: Lane): void;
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
  /** `--max-bytes` kept something from it. */
  isCutShort = false;
  readonly origin: string;

  constructor(origin: string) {
    this.origin = origin;
  }
}

const LARGEST = 64 << 20;
const POLL_MS = 10;

/** Makes the requests of pages in the browser, under the same rules and through the same gates as any other. */
export class SubRequests {
  /** The WARC records of what pages share, which belong to no visit. Each item is one exchange. */
  readonly shared: [response: Uint8Array, request: Uint8Array][] = [];
  readonly spares: Spares;
  readonly #parts: SubRequestParts;
  #unsavedBytes = 0;

  constructor(parts: SubRequestParts) {
    this.#parts = parts;
    this.spares = new Spares(parts.fetcher);
    parts.journal.include(() => {
      const loadedBytes = this.#unsavedBytes;
      this.#unsavedBytes = 0;
      return { loadedBytes };
    });
  }

  async load(request: SubRequest, loads: Loads): Promise<Resource | undefined> {
    const { frontier, objection } = this.#parts;
    const { url, kind } = request;
    const origin = originOf(url);
    const isVital = kind === "script" || kind === "data";
    const refuse = (rule: string): undefined => {
      if (isVital) loads.refused ??= `${url.slice(0, LIMITS.titleLength)} (${rule})`;
    };
    const forbidden = objection(url);
    if (forbidden) return refuse(forbidden);
    while (!frontier.hosts.laneOf(origin)) await frontier.hosts.load([origin]);
    const lane = frontier.hosts.laneOf(origin)!;
    lane.host.pins++;
    try {
      const rule = await this.#ruleOfHost(lane, request);
      if (rule) return refuse(rule);
      const result = await this.#send(lane, request, loads, isVital && origin === loads.origin);
      return result?.kind === "response" ? await this.#take(result, request, loads) : undefined;
    } finally {
      lane.host.pins--;
    }
  }

  /** Waits for the origin's address and robots.txt, and says what speaks against the request. */
  async #ruleOfHost(lane: Lane, { url, signal }: SubRequest): Promise<string | undefined> {
    const { settings, prepare, clock } = this.#parts;
    while (!lane.refusal && !(lane.place && lane.robots)) {
      if (signal.aborted || lane.retryAt > clock()) return lane.parkedBecause ?? "its robots.txt could not be fetched";
      if (!lane.preparing) prepare(lane);
      await sleep(POLL_MS);
    }
    if (lane.refusal || settings.ignoreRobots) return lane.refusal?.rule;
    const line = disallowingRule(lane.robots!, targetOf(url));
    return line && `robots.txt says ${line}`;
  }

  /** A host that asks for relief is asked again when its gate opens. Other faults are left to the page's own retries. */
  async #send(lane: Lane, request: SubRequest, loads: Loads, isMissed: boolean): Promise<FetchResult | undefined> {
    const { fetcher, requester, settings, clock, isSpent } = this.#parts;
    const { url, method, headers, body, anonymous, signal } = request;
    for (let [retries, forgiven] = [settings.retries, false]; ; ) {
      while (fetcher.readyAt > clock() && !signal.aborted) await sleep(POLL_MS);
      loads.isCutShort ||= isSpent();
      if (loads.isCutShort) return undefined;
      if (isMissed && lane.host.gate.restUntil > clock()) loads.missed.add(url);
      const result = await requester.sendErrand(lane, { url, method, headers, body, anonymous }, { signal });
      if (signal.aborted && result.kind === "failure") return undefined;
      const hasFailed = result.kind === "failure" ? result.transient : isRetryable(result.status);
      if (hasFailed && isMissed) loads.missed.add(url);
      else loads.missed.delete(url);
      if (result.kind === "failure") {
        if (!result.freeRetry || forgiven) return result;
        forgiven = true;
      } else if (hasFailed && lane.host.gate.restUntil > clock() && retries-- > 0) fetcher.release(result.body);
      else return result;
    }
  }

  /** Archives an answer, and decodes it for the page. */
  async #take(response: FetchResponse, request: SubRequest, loads: Loads): Promise<Resource | undefined> {
    const { fetcher, settings, onDownloaded } = this.#parts;
    const { status, headers, sentCredentials } = response;
    const limit = Math.min(settings.maxSize, LARGEST);
    try {
      this.#unsavedBytes += response.body.length;
      onDownloaded(response.body.length);
      const body = await decodedBody(response, limit + 1, Date.now() + 1000 * settings.timeout).catch(unlessUnreadable);
      if (!body || body.length > limit) return undefined;
      if (request.method === "GET" || request.method === "POST") await this.#archive(response, request, loads);
      return { status, headers, body, sentCredentials };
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
