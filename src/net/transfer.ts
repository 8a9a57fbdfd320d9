import { asBuffer } from "../content/http/byte-source.js";
import { decodeQuickly } from "../content/http/content-encoding.js";
import { type Body, type FetchFailure, type FetchRequest, failure } from "../model/fetcher.js";
import { formatSize } from "../model/units.js";
import { BodyCollector, type BodySpace } from "./bodies.js";
import type { Throttle } from "./throttle.js";
import type { Flow, Receiver, ResponseHead, Transport, WireRequest } from "./transport.js";

export interface TransferOptions {
  transport: Transport;
  space: BodySpace;
  throttle: Throttle;
  timeoutMs: number;
  maxSize: number;
}

export interface Transferred {
  kind: "transferred";
  head: ResponseHead;
  body: Body;
  /** The body ends elsewhere than its head says: at `keepFirst`, or early and with no harm done. */
  cut: boolean;
  address: string | undefined;
  startedAt: number;
  latencyMs: number;
}

/** One exchange, held to the limits on time, size and bandwidth. */
export class Transfer implements Receiver {
  readonly result: Promise<Transferred | FetchFailure>;
  readonly #options: TransferOptions;
  readonly #request: FetchRequest;
  readonly #body: BodyCollector;
  readonly #flow: Flow;
  #resolve!: (result: Transferred | FetchFailure) => void;
  #reject!: (error: unknown) => void;
  #timer: NodeJS.Timeout;
  #resumeTimer: NodeJS.Timeout | undefined;
  /** Time spent waiting for the bandwidth limit, which is not the server's and is added to the timeout. */
  #creditMs = 0;
  #head: ResponseHead | undefined;
  #expected = 0;
  #address: string | undefined;
  #startedAt = Date.now();
  #latencyMs = 0;
  #settled = false;

  constructor(options: TransferOptions, request: FetchRequest, wire: WireRequest) {
    this.#options = options;
    this.#request = request;
    this.#body = new BodyCollector(options.space);
    this.result = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
    this.#timer = setTimeout(() => this.#onTimeout(), options.timeoutMs);
    this.#flow = options.transport.send(wire, this);
  }

  onSend(address: string | undefined): void {
    this.#address = address;
    this.#startedAt = Date.now();
    this.#request.onSend?.();
  }

  onHead(head: ResponseHead): void {
    this.#head = head;
    this.#latencyMs = Date.now() - this.#startedAt;
    const declared = head.fields.find(([name]) => name.length === 14 && name.toLowerCase() === "content-length");
    this.#expected =
      head.status === 304 || this.#request.method === "HEAD" ? 0 : Math.max(0, Math.trunc(Number(declared?.[1])) || 0);
    if (this.#request.keepFirst === undefined && this.#expected > this.#options.maxSize) this.#tooLarge();
  }

  onData(chunk: Buffer): void {
    if (this.#settled) return;
    const { keepFirst } = this.#request;
    const room = (keepFirst ?? this.#options.maxSize) - this.#body.length;
    if (chunk.length > room && keepFirst === undefined) return this.#tooLarge();
    try {
      if (chunk.length <= room) this.#body.add(chunk, Math.min(this.#expected, keepFirst ?? Infinity));
      else {
        this.#body.add(chunk.subarray(0, room), 0);
        return this.#succeed(true);
      }
    } catch (error) {
      this.#reject(error);
      return this.onFailure(failure("cancelled", "the body could not be stored"));
    }
    const waitMs = this.#options.throttle.charge(chunk.length);
    if (waitMs > 0) this.#wait(waitMs);
  }

  onEnd(): void {
    this.#succeed(false);
  }

  onFailure(failed: FetchFailure): void {
    if (!this.#settle()) return;
    const body = this.#body.finish();
    if (this.#isUsableDespite(failed, body)) return this.#deliver(body, true);
    this.#options.space.release(body);
    this.#resolve(failed);
  }

  /** Browsers never read a redirect's body, and forgive a Content-Length that was counted before compressing. */
  #isUsableDespite({ reason }: FetchFailure, body: Body): boolean {
    if (!this.#head || (reason !== "truncated" && reason !== "too-large")) return false;
    const { status, fields } = this.#head;
    const has = (wanted: string): boolean => fields.some(([name]) => name.toLowerCase() === wanted);
    if (status === 204 || (status > 300 && status < 400 && has("location"))) return true;
    if (reason !== "truncated" || !has("content-encoding") || !(body instanceof Uint8Array)) return false;
    const decoded = decodeQuickly(asBuffer(body), { declared: ["gzip"], expectText: false }, this.#expected);
    return decoded?.length === this.#expected;
  }

  #succeed(cut: boolean): void {
    if (this.#settle()) this.#deliver(this.#body.finish(), cut);
  }

  #deliver(body: Body, cut: boolean): void {
    this.#resolve({
      kind: "transferred",
      head: this.#head!,
      body,
      cut,
      address: this.#address,
      startedAt: this.#startedAt,
      latencyMs: this.#latencyMs,
    });
  }

  #settle(): boolean {
    if (this.#settled) return false;
    this.#settled = true;
    clearTimeout(this.#timer);
    clearTimeout(this.#resumeTimer);
    this.#flow.abort();
    return true;
  }

  #wait(waitMs: number): void {
    this.#creditMs += waitMs;
    this.#flow.pause();
    clearTimeout(this.#resumeTimer);
    this.#resumeTimer = setTimeout(() => this.#flow.resume(), waitMs);
  }

  #onTimeout(): void {
    if (this.#creditMs > 0) {
      this.#timer = setTimeout(() => this.#onTimeout(), this.#creditMs);
      this.#creditMs = 0;
      return;
    }
    const what = this.#head ? "the body was not complete" : "no answer came";
    this.onFailure(failure("timeout", `${what} within --timeout ${this.#options.timeoutMs / 1000}`, true));
  }

  #tooLarge(): void {
    this.onFailure(failure("too-large", `the body is larger than --max-size ${formatSize(this.#options.maxSize)}`));
  }
}
