import { answerToConsent } from "../../content/html/controls.js";
import { errorMessage } from "../../model/errors.js";
import type { Pressed, Rendered, ScriptCookies, Steps } from "../../model/renderer.js";
import { BOUNDS } from "./bounds.js";
import { Choice } from "./choice.js";
import type { ConsentDialog, PageControl } from "./control-script.js";
import { Flattened, ROUTE } from "./flatten.js";
import { unlessAborted } from "./instance.js";
import { type Deadline, Settler } from "./settle.js";
import { type Cause, States } from "./states.js";
import type { Tab } from "./tab.js";
import type { Traffic } from "./traffic.js";
import { lendStorage } from "./web-storage.js";

/** Less new text than this is a changed label, unless it was fetched. */
const NEWS = 20;
/** Less than this, after a request that was withheld, is the page's message that it failed. */
const NEWS_DESPITE_REFUSAL = 200;
/** A document that has grown to this is not added to. */
const FULL = BOUNDS.characters / 2;

const NOTES = {
  acts: "a control that may show more was left, since it submits a form or its request was refused",
  bounds: "the page had more to show when its presses or its time were used up, or a press led away from it",
};

type Match = PageControl & { shows: boolean };

/** Takes one page from its opening to its document, by the steps of a visitor who wants to see all of it. */
export class Reading {
  readonly #tab: Tab;
  readonly #traffic: Traffic;
  readonly #deadline: Deadline;
  readonly #settler: Settler;
  readonly #url: string;
  readonly #states = new States();
  readonly #routes = new Set<string>();
  readonly #matched = new Set<string>();
  readonly #found: Pick<Rendered, "note" | "screenshot" | "hasRevealed" | "unpressed" | "interactError"> = {};
  /** The `version` of the latest state that was looked at. */
  #captured: string | undefined;
  #presses = 0;
  #scrolls = true;

  constructor(tab: Tab, traffic: Traffic, deadline: Deadline, url: string, signal: AbortSignal) {
    this.#tab = tab;
    this.#traffic = traffic;
    this.#deadline = deadline;
    this.#settler = new Settler(tab, traffic, deadline, signal);
    this.#url = url;
  }

  /** A page that spins never lets this end, so the caller keeps the time. */
  async read(steps: Steps | undefined, session: ScriptCookies): Promise<Rendered> {
    const traffic = this.#traffic;
    await traffic.cookies.sync();
    const takeBackStorage = await lendStorage(this.#tab.session, session, this.#url);
    await this.#tab.go(this.#url);
    await this.#calm("load");
    await (steps ? this.#take(steps) : this.#scroll());
    await traffic.cookies.sync();
    await takeBackStorage?.();
    const navigations = [...traffic.navigations.values()];
    for (const { url } of navigations) if (ROUTE.test(url)) this.#routes.add(url);
    const { note, unpressed } = this.#found;
    return {
      ...this.#found,
      kind: "rendered",
      html: Buffer.from(this.#states.html),
      navigations,
      hashRoutes: [...this.#routes],
      matched: [...this.#matched],
      note: traffic.note ?? note ?? (unpressed && NOTES[unpressed]),
    };
  }

  async #take({ reveal, click, waitFor, interact, screenshot }: Steps): Promise<void> {
    if (reveal) await this.#endConsent(screenshot);
    if (waitFor && click.length === 0) await this.#waitFor(waitFor);
    if (interact) await this.#interact(interact);
    await this.#scroll();
    for (const selector of click) await this.#click(selector);
    if (waitFor && click.length > 0) {
      await this.#waitFor(waitFor);
      await this.#scroll();
      // What is to be clicked may be what was waited for.
      for (const selector of click) if (!this.#matched.has(selector)) await this.#click(selector);
    }
    if (screenshot) await this.#shoot();
    if (reveal) await this.#reveal();
  }

  /** A page that has not come to rest is not scrolled. */
  async #calm(after: Parameters<Settler["calm"]>[0]): Promise<boolean> {
    const unsettled = await this.#settler.calm(after);
    this.#found.note ??= unsettled;
    this.#scrolls &&= !unsettled;
    return !unsettled;
  }

  /** Undefined if the page has not changed since it was last captured. */
  async #capture(): Promise<Flattened | undefined> {
    if (this.#captured === this.#settler.version) return undefined;
    this.#captured = this.#settler.version;
    return new Flattened(
      await this.#tab.session.send("DOMSnapshot.captureSnapshot", { computedStyles: [] }),
      this.#url,
    );
  }

  /** Returns whether a list has dropped rows. */
  #keep(state: Flattened | undefined, cause: Cause): boolean {
    for (const route of state?.hashRoutes ?? []) this.#routes.add(route);
    return state !== undefined && this.#states.add(state.html, cause);
  }

  /** Goes down a screen at a time, and keeps what each showed. */
  async #scroll(): Promise<void> {
    for (let [screens, limit] = [0, BOUNDS.scrolls as number]; ; screens++) {
      if (this.#keep(await this.#capture(), "scroll") && this.#states.html.length < FULL) {
        limit = Math.min(screens + BOUNDS.scrolls, BOUNDS.listScrolls);
        this.#settler.renew();
      }
      if (!this.#scrolls || !(await this.#tab.observe<boolean>("scroll"))) return;
      if (screens < limit) await this.#calm("scroll");
      else {
        this.#found.note ??= `the page goes on below ${limit} screens`;
        this.#scrolls = false;
      }
    }
  }

  /** A dialog that leaves the page free matters only to its picture, and is not accepted for that. */
  async #endConsent(isPictured: boolean): Promise<void> {
    for (const frameId of await this.#tab.frameIds()) {
      const dialog = await this.#tab
        .observe<ConsentDialog | undefined>("consent", undefined, frameId)
        .catch(() => undefined);
      const button = dialog && (dialog.blocks || isPictured) && answerToConsent(dialog.buttons, dialog.blocks);
      if (!button) continue;
      this.#traffic.beginPress("consent");
      await this.#tab.observe("press", button.id, frameId).catch(() => {});
      await this.#calm("press");
      this.#traffic.beginPress(undefined);
      return;
    }
  }

  async #waitFor(selector: string): Promise<void> {
    let matches: Match[] = [];
    await this.#settler.until(async () => {
      matches = await this.#tab.observe<Match[]>("matching", selector);
      return matches.some(({ shows }) => shows);
    });
    if (matches.length > 0) this.#matched.add(selector);
    this.#settler.renew();
    // What has kept the page busy may have been what was waited for.
    [this.#found.note, this.#scrolls] = [
      matches.length > 0 ? undefined : `--wait-for ${selector} did not appear`,
      true,
    ];
    await this.#calm("load");
  }

  async #interact(interact: NonNullable<Steps["interact"]>): Promise<void> {
    this.#settler.renew();
    const limit = Math.ceil(Math.max(this.#deadline.leftMs, 1));
    const page = await this.#tab.lend(limit);
    try {
      await unlessAborted((async () => interact(page))(), AbortSignal.timeout(limit));
    } catch (error) {
      this.#found.interactError = errorMessage(error).split("\n", 1)[0]!;
      this.#found.note ??= `interact failed: ${this.#found.interactError}`;
    }
    this.#settler.renew();
    await this.#calm("press");
  }

  /** Presses each element that matches, and again for as long as that shows more. */
  async #click(selector: string): Promise<void> {
    const spent = new Set<number>();
    for (let most = 0; ; ) {
      const matches = await this.#tab.observe<Match[]>("matching", selector);
      most = Math.max(most, matches.length);
      // One that a script keeps making anew ends when the presses show nothing more.
      const match =
        spent.size < most && matches.find(({ id, shows, isDisabled }) => shows && !isDisabled && !spent.has(id));
      if (!match || !this.#mayPress()) return;
      this.#matched.add(selector);
      const isGain = (await this.#press(match, undefined)) === "gained";
      if (!isGain || match.role === "tab" || match.role === "fold") spent.add(match.id);
    }
  }

  async #reveal(): Promise<void> {
    const choice = new Choice();
    for (;;) {
      // Markup that the observer trips over is no reason to lose the page.
      const controls = await this.#tab.observe<PageControl[]>("controls").catch(() => []);
      const chosen = choice.next(controls);
      if (choice.hasLeftForm) this.#found.unpressed ??= "acts";
      if (!chosen || !this.#mayPress()) return;
      const effect = await this.#press(chosen.control, chosen.isSure ? "sure" : "unsure");
      choice.learn(chosen, effect === "gained");
      if (effect !== "left") continue;
      if (choice.next(controls)?.isSure) this.#found.unpressed = "bounds";
      return;
    }
  }

  #mayPress(): boolean {
    const may = this.#presses < BOUNDS.presses && this.#deadline.leftMs > 0 && this.#states.html.length < FULL;
    if (!may) this.#found.unpressed = "bounds";
    return may;
  }

  /** `pressed` is undefined for what the user has asked for. `left`: the application now shows another of its pages. */
  async #press({ id }: PageControl, pressed: Pressed | undefined): Promise<"gained" | "nothing" | "left"> {
    const [tab, traffic] = [this.#tab, this.#traffic];
    const { responses } = traffic;
    const effects = traffic.beginPress(pressed);
    this.#presses++;
    await tab.observe("press", id);
    if (!(await this.#calm("press"))) this.#found.unpressed = "bounds";
    if (effects.hasLeft && pressed) return "left";
    const state = await this.#capture();
    const news = state ? this.#states.newsIn(state.html) : 0;
    const hasLoaded = traffic.responses > responses;
    if (effects.wasRefused && news < (hasLoaded ? 1 : NEWS_DESPITE_REFUSAL)) {
      this.#found.unpressed ??= "acts";
      return "nothing";
    }
    if (pressed === "unsure" && !(await tab.observe<boolean>("hasListChanged"))) return "nothing";
    this.#keep(state, "press");
    if (news < (hasLoaded ? 1 : NEWS)) return "nothing";
    this.#found.hasRevealed = true;
    this.#settler.renew();
    await this.#scroll();
    return "gained";
  }

  /** From the top, so that a fixed header stands where it belongs. */
  async #shoot(): Promise<void> {
    this.#settler.renew();
    const top = await this.#tab.observe<number>("scrollWindow", 0);
    if (top > 0) await this.#calm("scroll");
    this.#found.screenshot = await this.#tab.screenshot();
    await this.#tab.observe("scrollWindow", top);
  }
}
