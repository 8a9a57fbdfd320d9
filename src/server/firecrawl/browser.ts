// A request's waits, actions and screenshots, as steps on Playwright's page.
import { setTimeout as sleep } from "node:timers/promises";
import { errorMessage } from "../../model/errors.js";
import { Lru } from "../../model/lru.js";
import type { Interact } from "../../model/renderer.js";
import { seedPageUrl, urlKey } from "../../url/key.js";
import type { Action, Document, PageOptions, Screenshot } from "./schemas.js";

type Page = Parameters<Interact>[0];

/** What the steps gave on one page. */
export interface Performance {
  results: NonNullable<Document["actions"]>;
  screenshot?: string;
  /** It is set until the last step is done. */
  error?: string;
}

/** More pages than ever wait for their results. A page that turns out to be a copy never asks for its own. */
const PERFORMANCES_KEPT = 100;
const SCREEN = { width: 1280, height: 800 };
/** As far down as the library's own pictures go. */
const MAX_PICTURE_PIXELS = 16_000;
/** For what a click or a key sets off, before the next action. */
const REACTION_MS = 200;

/** The renderer keeps a page from leaving, and later steps would then act on the wrong one unnoticed. */
const WATCH_DEPARTURES = `(() => {
  const urls = [];
  navigation.addEventListener("navigate", ({ destination }) => destination.sameDocument || urls.push(destination.url));
  return urls;
})()`;

export function dataUrl(bytes: Uint8Array, type: "png" | "jpeg"): string {
  return `data:image/${type};base64,${Buffer.from(bytes).toString("base64")}`;
}

async function shoot(page: Page, { fullPage, quality, viewport = SCREEN }: Screenshot): Promise<string> {
  const [type, before] = [quality ? "jpeg" : "png", page.viewportSize()!] as const;
  await page.setViewportSize(viewport);
  const clip = fullPage ? { x: 0, y: 0, width: viewport.width, height: MAX_PICTURE_PIXELS } : undefined;
  const picture = await page.screenshot({ type, quality, fullPage, clip });
  await page.setViewportSize(before);
  return dataUrl(picture, type);
}

async function act(page: Page, action: Action, results: Performance["results"]): Promise<unknown> {
  switch (action.type) {
    case "wait":
      if (action.selector) await page.locator(action.selector).first().waitFor({ state: "attached" });
      return sleep(action.milliseconds ?? 0);
    case "click": {
      const matches = page.locator(action.selector);
      for (const match of action.all ? await matches.elementHandles() : [matches.first()]) await match.click();
      return sleep(REACTION_MS);
    }
    case "write":
      return page.keyboard.type(action.text);
    case "press":
      await page.keyboard.press(action.key);
      return sleep(REACTION_MS);
    case "scroll": {
      const sign = action.direction === "up" ? -1 : 1;
      if (!action.selector) return page.evaluate(`scrollBy(0, ${sign} * innerHeight)`);
      const box = page.locator(action.selector).first();
      return box.evaluate((element, by) => element.scrollBy(0, by * element.clientHeight), sign);
    }
    case "scrape":
      return results.scrapes.push({ url: page.url(), html: await page.content() });
    case "executeJavascript": {
      // What JSON cannot hold fails here, as this action's error.
      const value: unknown = JSON.parse(JSON.stringify((await page.evaluate(action.script)) ?? null));
      return results.javascriptReturns.push({ type: typeof value, value });
    }
    case "screenshot":
      return results.screenshots.push(await shoot(page, action));
  }
}

/** Performs the same steps on each page of a run, and keeps what they gave until that page's result is made. */
export class Steps {
  readonly #options: PageOptions;
  readonly #performances = new Lru<string, Performance>(PERFORMANCES_KEPT);
  /** The library's own picture is of the whole page, and is taken after a scroll that loads its lazy images. */
  readonly #ownPicture: Screenshot | undefined;

  constructor(options: PageOptions) {
    this.#options = options;
    const picture = options.formats.find((format) => format.type === "screenshot");
    this.#ownPicture = picture && (!picture.fullPage || picture.quality || picture.viewport) ? picture : undefined;
  }

  get waitMs(): number {
    const { waitFor, actions } = this.#options;
    return actions.reduce((sum, action) => sum + (action.type === "wait" ? (action.milliseconds ?? 0) : 0), waitFor);
  }

  /** Undefined if there are no steps. */
  interact(timeoutMs: number): Interact | undefined {
    const hasSteps = this.#options.waitFor > 0 || this.#options.actions.length > 0 || this.#ownPicture;
    return hasSteps ? (page) => this.#perform(page, timeoutMs) : undefined;
  }

  take(url: string): Performance | undefined {
    const performance = this.#performances.get(urlKey(url));
    this.#performances.delete(urlKey(url));
    return performance;
  }

  async #perform(page: Page, timeoutMs: number): Promise<void> {
    // A script may have changed the page's address since it was opened.
    const opened = await page.evaluate<string>(`performance.getEntriesByType("navigation")[0].name`);
    const results = { screenshots: [], scrapes: [], javascriptReturns: [] };
    const performance: Performance = { results, error: "the steps in the browser ran out of time" };
    this.#performances.set(urlKey(seedPageUrl(new URL(opened))!), performance);
    // So that a selector which matches nothing is named before the page's time is up.
    page.setDefaultTimeout((timeoutMs - this.waitMs) / 2);
    await sleep(this.#options.waitFor);

    const departures = await page.evaluateHandle<string[]>(WATCH_DEPARTURES);
    for (const [at, action] of this.#options.actions.entries()) {
      try {
        await act(page, action, results);
        const [destination] = await departures.jsonValue();
        if (destination) throw new Error(`it leads to ${destination}, and leaving a page is not supported`);
      } catch (error) {
        const step = "selector" in action && action.selector ? `${action.type} ${action.selector}` : action.type;
        performance.error = `actions.${at} (${step}) failed: ${errorMessage(error).split("\n", 1)[0]}`;
        return;
      }
    }
    performance.screenshot = this.#ownPicture && (await shoot(page, this.#ownPicture));
    performance.error = undefined;
  }
}
