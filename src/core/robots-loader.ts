import { setTimeout as sleep } from "node:timers/promises";
import { codingsOf, decode } from "../content/http/content-encoding.js";
import { disallowingRule, parseRobots, type Robots } from "../content/robots/robots.js";
import { FetchError, type FetchFailure, type FetchResponse, failure } from "../model/fetcher.js";
import { LIMITS } from "../model/limits.js";
import type { Verdict } from "../model/records.js";
import { targetOf, withoutRoute } from "../url/key.js";
import { skip } from "../url/rules.js";
import { capture } from "../warc/capture.js";
import { MAX_WAIT_MS, type OriginQueue } from "./frontier/host.js";
import { chunksOf } from "./parse/read-body.js";
import { wallIn } from "./parse/walls.js";
import type { Network, Requester, SideRequest, SideResult } from "./requester.js";
import { backoffMs, isRetryable } from "./retry-policy.js";

export const ROBOTS_LIFE_MS = 24 * 3600_000;
/** One byte more than is parsed, so that the parser knows when its last line was cut. */
const ROBOTS_KEPT = LIMITS.robotsBytes + 1;

/** How the request for robots.txt gets its turn at the host. */
type Turn = Pick<SideRequest, "isPrompt" | "permit">;

/** Finds out what must be known of an origin before its URLs are fetched: its address, then its robots.txt. */
export class RobotsLoader {
  /** The origins that have got their rules since the loop last looked, and whether those differ from before. */
  readonly loaded: { queue: OriginQueue; hasChanged: boolean }[] = [];
  readonly #network: Network;
  readonly #requester: Requester;
  readonly #steps = new Map<OriginQueue, Promise<void>>();

  constructor(network: Network, requester: Requester) {
    this.#network = network;
    this.#requester = requester;
  }

  isReady(queue: OriginQueue): boolean {
    return (
      queue.refusal !== undefined || (queue.endpoint !== undefined && queue.robotsExpireAt > this.#network.clock())
    );
  }

  /** What the origin has against a URL, once it is ready. */
  verdictOn({ refusal, robots }: OriginQueue, url: string): Verdict | undefined {
    if (refusal || this.#network.settings.ignoreRobots) return refusal;
    const line = robots && disallowingRule(robots, targetOf(withoutRoute(url)));
    return line ? skip("robots", `robots.txt says ${line}`) : undefined;
  }

  /** The robots.txt of this run or of an earlier one, however old. */
  known({ host, origin, robots }: OriginQueue): Robots | undefined {
    const stored = host.robots[origin];
    return robots ?? (stored && this.#parse(stored.text));
  }

  /**
   * Takes the next step for a queue that the schedule has just handed out. Its permit is taken at once, or every host
   * that waits for the same pool would be handed out too, and wait on in a slot.
   */
  step(queue: OriginQueue): Promise<void> {
    const { frontier, clock } = this.#network;
    return this.#join(queue, { permit: queue.endpoint && frontier.schedule.enter(queue, clock()) });
  }

  /** Takes all the steps that a side request needs, and returns what stands in its way. */
  async prepare(queue: OriginQueue, request: SideRequest): Promise<SideResult | undefined> {
    const { frontier, clock } = this.#network;
    const { url, isFromPublic, isPrompt, skipsRobots } = request;
    // An error on the way to one origin's robots.txt is no verdict on the origin where it happens.
    const error = skipsRobots && !queue.endpoint ? await this.#locate(queue) : undefined;
    if (error) return error;
    for (;;) {
      const barrier = isFromPublic && queue.endpoint?.closedToPublic;
      if (barrier) return { kind: "refused", verdict: skip("private-address", barrier) };
      if (skipsRobots) return undefined;
      if (queue.refusal || (queue.endpoint && queue.robots)) {
        const verdict = this.verdictOn(queue, url);
        return verdict && { kind: "refused", verdict };
      }
      if (this.#requester.isOver(request)) return failure("cancelled", "the run is over");
      if (queue.retryAt <= clock()) {
        frontier.setPreparing(queue, true);
        await this.#join(queue, { isPrompt }).finally(() => frontier.setPreparing(queue, false));
        this.#network.onChange();
      } else if (queue.parkedBecause || isPrompt) return { kind: "refused", verdict: unreachable(queue) };
      else await sleep(Math.min(queue.retryAt - clock(), 100));
    }
  }

  /** The step that is under way, or else a new one. */
  #join(queue: OriginQueue, turn: Turn): Promise<void> {
    const step = this.#steps.get(queue) ?? this.#step(queue, turn).finally(() => this.#steps.delete(queue));
    this.#steps.set(queue, step);
    return step;
  }

  async #step(queue: OriginQueue, turn: Turn): Promise<void> {
    const error = await (queue.endpoint ? this.#fetchRobots(queue, turn) : this.#begin(queue));
    if (error) this.#onError(queue, error);
  }

  async #begin(queue: OriginQueue): Promise<FetchFailure | undefined> {
    const { wantsRobots, clock } = this.#network;
    const error = await this.#locate(queue);
    if (error) return error;
    const stored = queue.host.robots[queue.origin];
    if (!wantsRobots()) this.#adopt(queue, "", Infinity);
    else if (stored && clock() < stored.fetchedAt + ROBOTS_LIFE_MS) this.#adopt(queue, stored.text, stored.fetchedAt);
    return undefined;
  }

  async #locate(queue: OriginQueue): Promise<FetchFailure | undefined> {
    const endpoint = await this.#network.fetcher.locate(queue.origin);
    if (endpoint.kind === "failure") return endpoint;
    this.#network.frontier.hosts.setEndpoint(queue, endpoint);
    return undefined;
  }

  async #fetchRobots(queue: OriginQueue, turn: Turn): Promise<FetchFailure | undefined> {
    const { frontier, settings, clock } = this.#network;
    const text = await this.#download(queue, turn);
    if (typeof text !== "string") {
      if (!settings.ignoreRobots || text.reason === "cancelled") return text;
      this.#adopt(queue, "", clock());
      return undefined;
    }
    const before = queue.host.robots[queue.origin]?.text;
    queue.host.robots[queue.origin] = { text, fetchedAt: clock() };
    frontier.hosts.touch(queue.host);
    this.#adopt(queue, text, clock(), before !== undefined && before !== text);
    return undefined;
  }

  /** RFC 9309, section 2.3.1: a file that is "unavailable" counts as empty, and one that is "unreachable" is an error. */
  async #download(queue: OriginQueue, turn: Turn): Promise<string | FetchFailure> {
    const { fetcher, mayContact } = this.#network;
    let lastHop: string | undefined;
    const result = await this.#requester.request({
      ...{ url: `${queue.origin}/robots.txt`, keepFirst: ROBOTS_KEPT, skipsRobots: true, ...turn },
      follow: async (redirect, target, hops) => {
        await this.#archive(redirect);
        lastHop = target;
        if (hops === LIMITS.robotsRedirects) return `and so still redirects after ${hops} hops`;
        return mayContact(target) ? undefined : "where the crawl may not go (see --no-external and --block-hosts)";
      },
    });
    if (result.kind === "response") return this.#read(result).finally(() => fetcher.release(result.body));
    if (result.kind === "failure" && (!lastHop || result.reason === "cancelled")) return result;
    if (result.kind === "refused" && result.verdict.reason === "robots") {
      // The file's Crawl-delay is too long to wait for, and it is this origin's file too.
      queue.refusal = result.verdict;
      return failure("cancelled", result.verdict.rule);
    }
    const [cause, transient] =
      result.kind === "refused"
        ? [result.verdict.rule, false]
        : [`which cannot be reached (${result.message})`, result.transient];
    return failure("network", `it redirects to ${lastHop}, ${cause}`, transient);
  }

  async #read(response: FetchResponse): Promise<string | FetchFailure> {
    const { settings, agent } = this.#network;
    const { status } = response;
    const text = await robotsText(response, settings.timeout * 1000);
    const wall = wallIn(response, Buffer.from(typeof text === "string" ? text : "", "latin1"), agent);
    if (isRetryable(status)) {
      return wall
        ? failure("blocked", `a bot wall (${wall}) answered ${status} in place of robots.txt`)
        : { ...failure("server-error", `it answers ${status}`, true), status };
    }
    if (!wall) await this.#archive(response);
    if (status >= 400) return "";
    return status < 300 ? text : failure("bad-response", `it answers ${status}, and names no place to go`);
  }

  async #archive(response: FetchResponse): Promise<void> {
    if (!(response.body instanceof Uint8Array)) return;
    const records = await capture(response, true);
    this.#requester.unarchived.push([records.response, records.request]);
  }

  #parse(text: string): Robots {
    return parseRobots(Buffer.from(text, "latin1"), this.#network.agent);
  }

  #adopt(queue: OriginQueue, text: string, fetchedAt: number, hasChanged = false): void {
    const { host } = queue;
    queue.robots = this.#parse(text);
    queue.robotsExpireAt = fetchedAt + ROBOTS_LIFE_MS;
    queue.attempts = 0;
    queue.parkedBecause = undefined;
    if (!this.#network.settings.ignoreRobots)
      host.limiter.crawlDelayMs = Math.max(...host.queues.map(({ robots }) => robots?.crawlDelayMs ?? 0));
    this.loaded.push({ queue, hasChanged });
  }

  #onError(queue: OriginQueue, { reason, message, transient, status }: FetchFailure): void {
    const { settings, clock } = this.#network;
    if (reason === "cancelled") return;
    if (reason === "private-address") queue.refusal = skip(reason, message);
    else if (reason === "blocked" || (reason === "dns" && !transient))
      queue.refusal = { state: "failed", reason, rule: message };
    else if (transient && ++queue.attempts <= settings.retries) queue.retryAt = clock() + backoffMs(queue.attempts);
    else {
      queue.parkedBecause = queue.endpoint ? `robots.txt cannot be fetched: ${message}` : message;
      queue.parkedByStatus = status;
      queue.retryAt = clock() + MAX_WAIT_MS;
    }
  }
}

function unreachable({ parkedBecause, parkedByStatus, endpoint }: OriginQueue): Verdict {
  const reason = parkedByStatus ? "server-error" : endpoint ? "network" : "dns";
  return { state: "failed", reason, rule: parkedBecause ?? "its robots.txt could not be fetched" };
}

async function robotsText(response: FetchResponse, timeoutMs: number): Promise<string | FetchFailure> {
  try {
    const codings = codingsOf(response.headers, true);
    const source = await decode(chunksOf(response.body), codings, Date.now() + timeoutMs);
    return (await source.collect(ROBOTS_KEPT)).toString("latin1");
  } catch (error) {
    if (error instanceof FetchError) return error.failure;
    throw error;
  }
}
