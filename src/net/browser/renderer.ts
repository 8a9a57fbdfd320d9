import { availableParallelism } from "node:os";
import { errorMessage } from "../../model/errors.js";
import type { Renderer, RenderFailure, RenderRequest, RenderResult, ScriptCookies } from "../../model/renderer.js";
import { Semaphore } from "../../model/semaphore.js";
import { BOUNDS } from "./bounds.js";
import { ResourceCache } from "./cache.js";
import { Instance, type InstanceOptions, unlessAborted } from "./instance.js";
import { Reading } from "./reading.js";
import { Deadline, TooLarge } from "./settle.js";
import type { Tab } from "./tab.js";
import { LoadError, Traffic, type TrafficOptions } from "./traffic.js";

const OPEN_TAB_MS = 30_000;

export interface BrowserOptions {
  /** From `findBrowser`. */
  executable: string;
  userAgent: string;
  cookies: ScriptCookies;
  /** Load images, fonts and media too. */
  assets?: boolean;
  /** Pages at once. By default two for each core, as a page mostly waits, and at most 12. */
  capacity?: number;
  pagesPerBrowser?: number;
}

/** Renders in Chromium, which starts with the first page and is replaced when it dies or has served its number. */
export class BrowserRenderer implements Renderer {
  readonly capacity: number;
  readonly #options: InstanceOptions;
  readonly #traffic: TrafficOptions;
  readonly #instances = new Set<Instance>();
  /** One for each call that has not returned. */
  readonly #calls = new Set<AbortController>();
  readonly #semaphore: Semaphore;
  #current: Instance | undefined;
  #closed = false;

  constructor({ executable, userAgent, cookies, assets = false, capacity, pagesPerBrowser }: BrowserOptions) {
    this.capacity = capacity ?? Math.min(12, 2 * availableParallelism());
    this.#semaphore = new Semaphore(this.capacity);
    this.#options = {
      executable,
      userAgent,
      capacity: this.capacity,
      pages: pagesPerBrowser ?? BOUNDS.pagesPerBrowser,
    };
    this.#traffic = { cookies, assets, cache: new ResourceCache(BOUNDS.cacheBytes) };
  }

  async start(): Promise<void> {
    await this.#sharedInstance().started;
  }

  async render(request: RenderRequest): Promise<RenderResult> {
    if (this.#closed || request.signal?.aborted) return CANCELLED;
    const call = new AbortController();
    const cancel = (): void => call.abort(CANCELLED);
    request.signal?.addEventListener("abort", cancel);
    this.#calls.add(call);
    try {
      return await unlessAborted(
        this.#semaphore.take(() => this.#attempt(request, call.signal)),
        call.signal,
      );
    } catch (error) {
      if (error === CANCELLED) return CANCELLED;
      throw error;
    } finally {
      this.#calls.delete(call);
      request.signal?.removeEventListener("abort", cancel);
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const call of this.#calls) call.abort(CANCELLED);
    await Promise.all([...this.#instances].map((instance) => instance.close()));
  }

  async #attempt(request: RenderRequest, cancelled: AbortSignal): Promise<RenderResult> {
    cancelled.throwIfAborted();
    const shared = this.#sharedInstance();
    const result = await this.#tryIn(shared, request, cancelled);
    if (result.kind === "rendered" || !shared.died || cancelled.aborted) return result;
    // Nothing tells which page ended the browser, so each tries again where it can harm no other.
    return this.#tryIn(this.#newInstance(1), request, cancelled);
  }

  #sharedInstance(): Instance {
    if (this.#current && !this.#current.isWornOut) return this.#current;
    if (this.#current) void this.#retireIfDone(this.#current);
    this.#current = this.#newInstance(this.#options.pages);
    return this.#current;
  }

  #newInstance(pages: number): Instance {
    const instance = new Instance({ ...this.#options, pages });
    this.#instances.add(instance);
    return instance;
  }

  async #retireIfDone(instance: Instance): Promise<void> {
    if (instance.users > 0 || !instance.isWornOut) return;
    await instance.close();
    this.#instances.delete(instance);
  }

  async #tryIn(instance: Instance, request: RenderRequest, cancelled: AbortSignal): Promise<RenderResult> {
    instance.users++;
    instance.pagesLeft--;
    try {
      await instance.started;
      let tab: Tab;
      try {
        tab = await unlessAborted(instance.tabFor(new URL(request.url).origin), AbortSignal.timeout(OPEN_TAB_MS));
      } catch (error) {
        instance.died = true;
        return renderFailureOf(error);
      }
      const result = this.#run(tab, request, cancelled);
      const healthy = await result.then(({ kind }) => kind === "rendered").catch(() => false);
      await instance.takeBack(tab, healthy);
      return await result;
    } finally {
      instance.users--;
      void this.#retireIfDone(instance);
    }
  }

  async #run(tab: Tab, request: RenderRequest, cancelled: AbortSignal): Promise<RenderResult> {
    if (cancelled.aborted) return CANCELLED;
    const ending = new AbortController();
    cancelled.addEventListener("abort", () => ending.abort(CANCELLED));
    const late = `the page's scripts kept the browser busy for ${request.timeoutMs / 1000} seconds`;
    const deadline = new Deadline(request.timeoutMs, () => ending.abort(new OutOfTime(late)));
    const traffic = new Traffic(tab, request, this.#traffic, ending);
    tab.occupant = traffic;
    try {
      const reading = new Reading(tab, traffic, deadline, request.url, ending.signal);
      return await unlessAborted(reading.read(request.steps, this.#traffic.cookies), ending.signal);
    } catch (error) {
      return renderFailureOf(error);
    } finally {
      deadline.cancel();
      tab.occupant = undefined;
      ending.abort(CANCELLED);
    }
  }
}

class OutOfTime extends Error {}

const CANCELLED: RenderFailure = { kind: "failure", reason: "cancelled", message: "rendering was cancelled" };

/** What a page's error means to the caller. An error of the caller's own is thrown. */
function renderFailureOf(error: unknown): RenderFailure {
  if (error instanceof LoadError) throw error.cause;
  if (error === CANCELLED) return CANCELLED;
  const reason = error instanceof OutOfTime ? "timeout" : error instanceof TooLarge ? "too-large" : "crashed";
  return { kind: "failure", reason, message: errorMessage(error).split("\n", 1)[0]! };
}
