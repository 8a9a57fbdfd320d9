import { setMaxListeners } from "node:events";
import { DraglineError, StorageError } from "../../model/errors.js";
import type { Renderer, RenderRequest, RenderResult } from "../../model/renderer.js";
import { Semaphore } from "../../model/semaphore.js";

/** A run's way to a renderer, which is made when the first page needs it; or else why there is none. */
export type BrowserSource = { open(): Promise<Renderer> } | { missing: string };

/** Gives pages their turns in the browser, oldest first, and knows whether there is one. */
export class Browser {
  /** Why no page can be rendered, with the remedy. */
  missing: string | undefined;
  readonly #source: BrowserSource;
  readonly #isRequired: boolean;
  readonly #stopper = new AbortController();
  #renderer: Promise<Renderer> | undefined;
  #turns: Semaphore | undefined;

  /** `isRequired`: a browser that does not start ends the run. */
  constructor(source: BrowserSource, isRequired: boolean) {
    this.#source = source;
    this.#isRequired = isRequired;
    setMaxListeners(0, this.#stopper.signal);
    if ("missing" in source) this.missing = source.missing;
  }

  async inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const { capacity } = await this.#open();
    this.#turns ??= new Semaphore(capacity);
    return this.#turns.take(work);
  }

  /** Undefined if the browser does not start. */
  async render(request: RenderRequest): Promise<RenderResult | undefined> {
    if (this.missing) return undefined;
    try {
      return await (await this.#open()).render({ ...request, signal: this.#stopper.signal });
    } catch (error) {
      const isLaunchFault = error instanceof DraglineError && !(error instanceof StorageError);
      if (this.#isRequired || !isLaunchFault) throw error;
      this.missing = error.message;
      return undefined;
    }
  }

  /** Cancels all renderings, now and from now on. */
  stop(): void {
    this.#stopper.abort();
  }

  #open(): Promise<Renderer> {
    if ("missing" in this.#source) throw new Error(this.#source.missing);
    this.#renderer ??= this.#source.open();
    return this.#renderer;
  }
}
