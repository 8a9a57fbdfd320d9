// One set of limits for each host, for all requests of a process. Each run still keeps to its own limits, and then
// asks the one keeper, which is on the main thread and serves a host's requests in the order of their coming.
import { MessageChannel, type MessagePort } from "node:worker_threads";
import { type Claim, HostLimiter, type Observation, type Ticket, thisThread } from "../core/frontier/host-limiter.js";

type ToKeeper = [id: number, what: "enter", claim: Claim] | [id: number, "sent"] | [id: number, "leave", Observation];
/** Without `restUntil`, the request may go. */
type FromKeeper = [id: number, restUntil?: number];

/** No request is kept waiting for a longer rest or pause. Its owner decides whether to wait, as with one of its own. */
const [MAX_REST_MS, MAX_PAUSE_MS] = [20_000, 300_000];
/** A run's limits hold for the others until this long after its next request was due. */
const LINGER_MS = 2000;
/** A host that has been left alone for this long is forgotten. */
const FORGET_MS = 60_000;
const SWEEP_FROM_HOSTS = 1000;

interface Request {
  readonly claim: Claim;
  readonly host: SharedHost;
  readonly answer: (restUntil?: number) => void;
  startedAt?: number;
  isSent?: boolean;
}

/** Some limits that requests to a host have come with. */
interface Terms extends Pick<Claim, "perHost" | "delayMs"> {
  requests: number;
  until: number;
}

class SharedHost {
  readonly limiter = new HostLimiter(0, 0);
  readonly waiting: Request[] = [];
  timer: NodeJS.Timeout | undefined;
  #terms: Terms[] = [];

  /** Counts a request in or out, and sets the strictest limits of all who are using the host. */
  count({ perHost, delayMs }: Claim, change: 1 | -1, now: number): void {
    let own = this.#terms.find((each) => each.perHost === perHost && each.delayMs === delayMs);
    if (!own) {
      own = { perHost, delayMs, requests: 0, until: 0 };
      this.#terms.push(own);
    }
    own.requests += change;
    own.until = now + delayMs + LINGER_MS;
    this.#terms = this.#terms.filter(({ requests, until }) => requests > 0 || until > now);
    this.limiter.limit = Math.min(...this.#terms.map((each) => each.perHost));
    this.limiter.delayMs = Math.max(...this.#terms.map((each) => each.delayMs));
  }
}

class LimitKeeper {
  readonly #clock: () => number;
  readonly #hosts = new Map<string, SharedHost>();
  /** The requests in flight to each address, and the hosts that wait for one of them to end. */
  readonly #addresses = new Map<string, { inFlight: Set<Request>; waiting: Set<SharedHost> }>();
  #sweepAt = SWEEP_FROM_HOSTS;

  constructor(clock = Date.now) {
    this.#clock = clock;
  }

  /** A port for `joinLimits`, on this thread or another. When it closes, what it has asked for is given back. */
  connect(): MessagePort {
    const { port1: own, port2: other } = new MessageChannel();
    const requests = new Map<number, Request>();
    own.on("message", ([id, what, details]: ToKeeper) => {
      if (what === "enter") {
        const answer = (restUntil?: number): void => own.postMessage([id, restUntil] satisfies FromKeeper);
        requests.set(id, this.#enter(details, answer));
        return;
      }
      // A request that was cancelled while it connected may still report that it is written.
      const request = requests.get(id);
      if (request && what === "sent") this.#sent(request);
      if (request && what === "leave" && requests.delete(id)) this.#leave(request, details);
    });
    own.on("close", () => {
      for (const request of [...requests.values()].reverse()) this.#leave(request, {});
    });
    own.unref();
    return other;
  }

  #enter(claim: Claim, answer: Request["answer"]): Request {
    if (this.#hosts.size >= this.#sweepAt) this.#sweep();
    const host = this.#hosts.get(claim.host) ?? new SharedHost();
    const request = { claim, host, answer };
    this.#hosts.set(claim.host, host);
    host.count(claim, 1, this.#clock());
    host.waiting.push(request);
    this.#admit(host);
    return request;
  }

  #sent(request: Request): void {
    if (request.isSent) return;
    request.isSent = true;
    request.host.limiter.sent(this.#clock(), request.claim.isPrompt);
    this.#admit(request.host);
  }

  #leave(request: Request, observation: Observation): void {
    const { claim, host, startedAt } = request;
    host.count(claim, -1, this.#clock());
    if (host.waiting.includes(request)) host.waiting.splice(host.waiting.indexOf(request), 1);
    if (startedAt !== undefined) {
      host.limiter.leave(this.#clock(), startedAt, observation);
      this.#sent(request);
      const { inFlight, waiting } = this.#addresses.get(claim.address)!;
      const others = [...waiting];
      waiting.clear();
      inFlight.delete(request);
      if (inFlight.size === 0) this.#addresses.delete(claim.address);
      for (const other of others) this.#admit(other);
    }
    this.#admit(host);
  }

  #admit(host: SharedHost): void {
    const { limiter, waiting } = host;
    clearTimeout(host.timer);
    while (waiting.length > 0) {
      const now = this.#clock();
      const request = waiting.find(({ claim }) => claim.isPrompt) ?? waiting[0]!;
      const at = request.claim.isPrompt ? limiter.admitsAt : limiter.opensAt;
      if (at === Infinity) return;
      const isLong = limiter.restUntil - now > MAX_REST_MS || at - now > MAX_PAUSE_MS;
      if (at > now && !isLong) {
        host.timer = setTimeout(() => this.#admit(host), at - now);
        return;
      }
      if (!isLong && !this.#takeAddress(request)) return;
      waiting.splice(waiting.indexOf(request), 1);
      if (!isLong) {
        limiter.enter();
        request.startedAt = now;
      }
      request.answer(isLong ? at : undefined);
    }
  }

  #takeAddress(request: Request): boolean {
    const address = this.#addresses.get(request.claim.address) ?? { inFlight: new Set(), waiting: new Set() };
    this.#addresses.set(request.claim.address, address);
    const hasRoom = [request, ...address.inFlight].every(({ claim }) => address.inFlight.size < claim.perAddress);
    if (hasRoom) address.inFlight.add(request);
    else address.waiting.add(request.host);
    return hasRoom;
  }

  #sweep(): void {
    for (const [name, { limiter, waiting }] of this.#hosts) {
      const quietSince = Math.max(limiter.opensAt, limiter.lastRequestAt);
      if (waiting.length + limiter.inFlight === 0 && quietSince < this.#clock() - FORGET_MS) this.#hosts.delete(name);
    }
    this.#sweepAt = Math.max(SWEEP_FROM_HOSTS, 2 * this.#hosts.size);
  }
}

/** The keeper of this process, for its main thread to use. */
export const hostLimits = new LimitKeeper();

/** From now on each request of this thread, of any run, scrape or check, is also held to the keeper's limits. */
export function joinLimits(port: MessagePort): void {
  const waiting = new Map<number, (restUntil?: number) => void>();
  const post = (...message: ToKeeper): void => port.postMessage(message);
  let lastId = 0;
  port.on("message", ([id, restUntil]: FromKeeper) => waiting.get(id)?.(restUntil)).unref();
  thisThread.sharedLimits = (claim, signals) =>
    new Promise((resolve) => {
      if (signals.some(({ aborted }) => aborted)) return resolve(undefined);
      const id = ++lastId;
      const ticket: Ticket = { sent: () => post(id, "sent"), leave: (observation) => post(id, "leave", observation) };
      const end = (turn: Ticket | number | undefined): void => {
        waiting.delete(id);
        if (waiting.size === 0) port.unref();
        for (const signal of signals) signal.removeEventListener("abort", withdraw);
        if (turn !== ticket) ticket.leave({});
        resolve(turn);
      };
      const withdraw = (): void => end(undefined);
      for (const signal of signals) signal.addEventListener("abort", withdraw);
      waiting.set(id, (restUntil) => end(restUntil ?? ticket));
      port.ref();
      post(id, "enter", claim);
    });
}
