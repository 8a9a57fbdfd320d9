import type { RunContext } from "../../core/context.js";
import { DraglineError, InputError, StorageError } from "../../model/errors.js";
import type { Renderer, RenderRequest, RenderResult } from "../../model/renderer.js";
import { Semaphore } from "../../model/semaphore.js";
import { findBrowser, HOW_TO_GET_A_BROWSER } from "../../net/browser/find.js";
import { userAgentOf } from "../../net/identity.js";

/** Throws an `InputError` if the browser that was named is no program, or if a flag needs one and there is none. */
export function executableOf(named: string | null | undefined, neededBy: string | undefined): string | undefined {
  const executable = findBrowser(named ?? undefined);
  if (executable || !neededBy) return executable;
  throw new InputError(`${neededBy} needs a browser, and none was found. ${HOW_TO_GET_A_BROWSER}`);
}

/** The browser of one run. It gives pages their turns, oldest first, and loads nothing before the first needs it. */
export class Browser {
  /** Why no page can be rendered, with the remedy. */
  missing: string | undefined;
  readonly #run: RunContext;
  readonly #executable: string | undefined;
  readonly #isRequired: boolean;
  readonly #loadsAssets: boolean;
  #renderer: Promise<Renderer> | undefined;
  #turns: Semaphore | undefined;

  /** `isRequired`: a browser that does not start ends the run. */
  constructor(run: RunContext, executable: string | undefined, isRequired: boolean, loadsAssets: boolean) {
    this.#run = run;
    this.#executable = executable;
    this.#isRequired = isRequired;
    this.#loadsAssets = loadsAssets;
    if (!executable) this.missing = `No browser was found. ${HOW_TO_GET_A_BROWSER}`;
  }

  async start(): Promise<void> {
    try {
      await (await this.#open()).start();
    } catch (error) {
      await this.close();
      throw error;
    }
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
      return await (await this.#open()).render({ ...request, signal: this.#run.requester.stopped });
    } catch (error) {
      const isLaunchError = error instanceof DraglineError && !(error instanceof StorageError);
      if (this.#isRequired || !isLaunchError) throw error;
      this.missing = error.message;
      return undefined;
    }
  }

  async close(): Promise<void> {
    await (await this.#renderer)?.close();
  }

  #open(): Promise<Renderer> {
    const { settings, plan } = this.#run;
    const setup = {
      executable: this.#executable!,
      userAgent: userAgentOf(settings),
      cookies: plan.cookies!,
      assets: this.#loadsAssets,
    };
    this.#renderer ??= import("../../net/browser/renderer.js").then(
      ({ BrowserRenderer }) => new BrowserRenderer(setup),
    );
    return this.#renderer;
  }
}
