import { scanHtml } from "../content/html/scan.js";
import { botWall } from "../content/http/bot-wall.js";
import { codingsOf, decode } from "../content/http/content-encoding.js";
import { parseRobots, type Robots } from "../content/robots/robots.js";
import {
  barrierBetween,
  FetchError,
  type Fetcher,
  type FetchFailure,
  type FetchResponse,
  failure,
} from "../model/fetcher.js";
import { LIMITS } from "../model/limits.js";
import type { Settings } from "../model/settings.js";
import { originOf } from "../url/key.js";
import { skip } from "../url/rules.js";
import { type Capture, capture } from "../warc/capture.js";
import { backoffMs } from "./backoff.js";
import type { Frontier } from "./frontier/frontier.js";
import { LONGEST_WAIT_MS, type OriginQueue } from "./frontier/host.js";
import type { Prepared } from "./outcome.js";
import { redirectTarget } from "./parse/parser.js";
import { chunksOf } from "./parse/read-body.js";
import { isRetryable, type Requester } from "./requester.js";

const ROBOTS_LIFE_MS = 24 * 3600_000;
/** One byte more than is parsed, so that the parser knows when its last line was cut. */
const ROBOTS_KEPT = LIMITS.robotsBytes + 1;
/** Each try starts at the first hop again, so a later hop could earn a free one every time. */
const FREE_RETRIES = 3;

export interface PreparerParts {
  frontier: Frontier;
  fetcher: Fetcher;
  requester: Requester;
  settings: Settings;
  agent: string;
  clock: () => number;
  /** Whether the settings allow any request to this origin. */
  mayContact(url: string): boolean;
}

/** Finds out what must be known of an origin before its URLs are fetched: its address, then its robots.txt. */
export class RobotsLoader {
  readonly #parts: PreparerParts;
  readonly #freeRetries = new WeakMap<OriginQueue, number>();

  constructor(parts: PreparerParts) {
    this.#parts = parts;
  }

  isReady(queue: OriginQueue): boolean {
    return queue.refusal !== undefined || (queue.place !== undefined && queue.robotsExpireAt > this.#parts.clock());
  }

  /** The robots.txt of an earlier run, however old. */
  storedRobots({ host, origin }: OriginQueue): Robots | undefined {
    const stored = host.robots[origin];
    return stored && this.#parse(stored.text);
  }

  /** Takes the next step for a queue that the schedule has just handed out, or else that a page in the browser waits for. */
  async step(queue: OriginQueue, isForPage = false): Promise<Prepared> {
    const { frontier } = this.#parts;
    const outcome: Prepared = { kind: "prepared", queue, captures: [] };
    queue.preparing = true;
    frontier.update(queue);
    const fault = queue.place ? await this.#fetchRobots(queue, outcome, isForPage) : await this.#begin(queue, outcome);
    if (fault) this.#onFault(queue, fault);
    return outcome;
  }

  async #begin(queue: OriginQueue, outcome: Prepared): Promise<FetchFailure | undefined> {
    const { settings, clock } = this.#parts;
    const fault = await this.#locate(queue);
    if (fault) return fault;
    const stored = queue.host.robots[queue.origin];
    if (settings.ignoreRobots && !settings.sitemaps) this.#adopt(queue, "", Infinity, outcome);
    else if (stored && clock() < stored.fetchedAt + ROBOTS_LIFE_MS)
      this.#adopt(queue, stored.text, stored.fetchedAt, outcome);
    return undefined;
  }

  async #locate(queue: OriginQueue): Promise<FetchFailure | undefined> {
    const place = await this.#parts.fetcher.locate(queue.origin);
    if (place.kind === "failure") return place;
    this.#parts.frontier.hosts.place(queue, place);
    return undefined;
  }

  async #fetchRobots(queue: OriginQueue, outcome: Prepared, isForPage: boolean): Promise<FetchFailure | undefined> {
    const { frontier, settings, clock } = this.#parts;
    const text = await this.#download(queue, outcome.captures, isForPage);
    if (typeof text !== "string") {
      if (!settings.ignoreRobots || text.reason === "cancelled") return text;
      this.#adopt(queue, "", clock(), outcome);
      return undefined;
    }
    const before = queue.host.robots[queue.origin]?.text;
    queue.host.robots[queue.origin] = { text, fetchedAt: clock() };
    frontier.hosts.touch(queue.host);
    this.#adopt(queue, text, clock(), outcome);
    outcome.robots = { changed: before !== undefined && before !== text };
    return undefined;
  }

  /** RFC 9309, section 2.3.1: a file that is "unavailable" counts as empty, and one that is "unreachable" is an error. */
  async #download(queue: OriginQueue, captures: Capture[], isForPage: boolean): Promise<string | FetchFailure> {
    const { frontier, fetcher, requester, settings, agent, clock } = this.#parts;
    const request = { url: `${queue.origin}/robots.txt`, keepFirst: ROBOTS_KEPT };
    const page = isForPage ? {} : undefined;
    let result = await (page
      ? requester.sendErrand(queue, request, page)
      : requester.send(frontier.schedule.enter(queue, clock()), request));
    for (let hops = 0, from = queue; result.kind === "response"; hops++) {
      const response = result;
      const target = redirectTarget(response);
      try {
        const text = target ? "" : await robotsText(response, settings.timeout * 1000);
        const wall = wallIn(response, typeof text === "string" ? text : "", agent);
        if (isRetryable(response.status)) {
          return wall
            ? failure("blocked", `a bot wall (${wall}) answered ${response.status} in place of robots.txt`)
            : { ...failure("server-error", `it answers ${response.status}`, true), status: response.status };
        }
        if (response.body instanceof Uint8Array && !wall) captures.push(await capture(response, true));
        if (response.status < 300) return text;
        if (response.status >= 400) return "";
      } finally {
        fetcher.release(response.body);
      }
      if (!target) return failure("bad-response", `it answers ${response.status}, and names no place to go`);
      if (hops === LIMITS.robotsRedirects) return failure("redirect-loop", `it still redirects after ${hops} hops`);
      const next = await this.#queueOfHop(target);
      if ("kind" in next) return { ...next, message: `it redirects to ${target}, ${next.message}` };
      const barrier = barrierBetween(from.place, next.place);
      if (barrier) return failure("bad-response", `it redirects to ${target}, but ${barrier}`);
      from = next;
      result = await requester.sendErrand(next, { url: target, keepFirst: ROBOTS_KEPT }, page);
    }
    return result;
  }

  /** A failure if the redirect leads where the crawl may not or cannot go. It is no verdict on the host that redirects. */
  async #queueOfHop(url: string): Promise<OriginQueue | FetchFailure> {
    const { hosts } = this.#parts.frontier;
    if (!this.#parts.mayContact(url))
      return failure("bad-response", "where the crawl may not go (see --no-external and --block-hosts)");
    await hosts.load([originOf(url)]);
    const queue = hosts.queueOf(originOf(url))!;
    queue.host.pins++;
    const fault = queue.place ? undefined : await this.#locate(queue);
    queue.host.pins--;
    return fault ? failure("network", `which cannot be reached (${fault.message})`, fault.transient) : queue;
  }

  #parse(text: string): Robots {
    return parseRobots(Buffer.from(text, "latin1"), this.#parts.agent);
  }

  #adopt(queue: OriginQueue, text: string, fetchedAt: number, outcome: Prepared): void {
    const { settings } = this.#parts;
    const { host } = queue;
    queue.robots = this.#parse(text);
    queue.robotsExpireAt = fetchedAt + ROBOTS_LIFE_MS;
    queue.attempts = 0;
    this.#freeRetries.delete(queue);
    queue.parkedBecause = undefined;
    if (!settings.ignoreRobots)
      host.limiter.crawlDelayMs = Math.max(...host.queues.map(({ robots }) => robots?.crawlDelayMs ?? 0));
    outcome.robots = { changed: false };
  }

  #onFault(queue: OriginQueue, { reason, message, transient, freeRetry, status }: FetchFailure): void {
    const { settings, clock } = this.#parts;
    const freeRetries = this.#freeRetries.get(queue) ?? 0;
    if (freeRetry) this.#freeRetries.set(queue, freeRetries + 1);
    if (reason === "cancelled" || (freeRetry && freeRetries < FREE_RETRIES)) return;
    if (reason === "private-address") queue.refusal = skip(reason, message);
    else if (reason === "blocked" || (reason === "dns" && !transient))
      queue.refusal = { state: "failed", reason, rule: message };
    else if (transient && ++queue.attempts <= settings.retries) queue.retryAt = clock() + backoffMs(queue.attempts);
    else {
      queue.parkedBecause = queue.place ? `robots.txt cannot be fetched: ${message}` : message;
      queue.parkedByStatus = status;
      queue.retryAt = clock() + LONGEST_WAIT_MS;
    }
  }
}

/** A wall that stands before a whole site is met here first. */
function wallIn({ status, headers }: FetchResponse, text: string, agent: string): string | undefined {
  if (!/^\s*</.test(text)) return botWall({ status, headers });
  const bytes = Buffer.from(text, "latin1");
  const { title, hrefs } = scanHtml(bytes, { agent, xml: false, anchors: false });
  return botWall({ status, headers, html: { bytes, title, links: hrefs.length } });
}

async function robotsText(response: FetchResponse, timeoutMs: number): Promise<string | FetchFailure> {
  let text = "";
  try {
    const codings = codingsOf(response.headers, true);
    for await (const chunk of await decode(chunksOf(response.body), codings, Date.now() + timeoutMs)) {
      text += chunk.toString("latin1");
      if (text.length >= ROBOTS_KEPT) break;
    }
    return text.slice(0, ROBOTS_KEPT);
  } catch (error) {
    if (error instanceof FetchError) return error.failure;
    throw error;
  }
}
