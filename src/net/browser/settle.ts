import { setTimeout as sleep } from "node:timers/promises";
import { BOUNDS } from "./bounds.js";
import type { Look } from "./page-scripts.js";
import type { Tab } from "./tab.js";
import type { Traffic } from "./traffic.js";

/** How long a page may stay busy without growing, as one with a clock does. It outlasts any awaited timer. */
const PATIENCE_MS = BOUNDS.timerMs + 300;
/** How long it gets to react to a scroll, a slow timer, or the answer that a press has asked for. */
const LAST_WAIT_MS = 300;
/** How long a page that has text is waited for when nothing comes of its requests, as with a long poll. */
const STALL_MS = 10_000;
/** All the waiting that is not for the network, which ends a page that grows for ever. */
const MAX_OWN_MS = 10_000;
const PAUSE_MS = 25;
const POLL_MS = 100;
/** A page with less text has shown next to nothing. */
const BARE = 200;
/** The share of a page's time in which it may settle. The rest is for reading it as it then is. */
const SETTLING_SHARE = 0.8;

export class TooLarge extends Error {}

/** The time that a page has in the browser. */
export class Deadline {
  readonly #timeoutMs: number;
  readonly #timer: NodeJS.Timeout;
  readonly #startedAt = performance.now();
  #renewedAt = this.#startedAt;

  constructor(timeoutMs: number, onExpiry: () => void) {
    this.#timeoutMs = timeoutMs;
    this.#timer = setTimeout(onExpiry, timeoutMs);
  }

  /** Until the page must be read. */
  get leftMs(): number {
    return this.#renewedAt + SETTLING_SHARE * this.#timeoutMs - performance.now();
  }

  renew(): void {
    if (performance.now() - this.#startedAt > (BOUNDS.timeouts - 1) * this.#timeoutMs) return;
    this.#renewedAt = performance.now();
    this.#timer.refresh();
  }

  cancel(): void {
    clearTimeout(this.#timer);
  }
}

function total(looks: Look[], measure: "nodes" | "text" | "characters" | "textHash" | "mutations"): number {
  return looks.reduce((sum, look) => sum + look[measure], 0);
}

/** Waits for a page to have done what it is going to do. */
export class Settler {
  readonly #tab: Tab;
  readonly #traffic: Traffic;
  readonly #deadline: Deadline;
  readonly #signal: AbortSignal;
  #looks: Look[] = [];
  #largest = 0;
  #progressAt = 0;
  #ownMs = 0;

  constructor(tab: Tab, traffic: Traffic, deadline: Deadline, signal: AbortSignal) {
    this.#tab = tab;
    this.#traffic = traffic;
    this.#deadline = deadline;
    this.#signal = signal;
  }

  /** Differs if the page has changed between two looks. Of a closed shadow tree, only its requests tell. */
  get version(): string {
    return `${total(this.#looks, "textHash")} ${total(this.#looks, "mutations")} ${this.#traffic.responses}`;
  }

  /** What the page has just shown was worth its time, so it gets that anew. */
  renew(): void {
    this.#deadline.renew();
    this.#ownMs = 0;
  }

  /**
   * Looks at a page until it is calm: no request is pending, and it either has nothing left to do or has long gone
   * without progress, which is growth or a new answer. Returns why it stopped short of that, if it did.
   */
  async calm(after: "load" | "scroll" | "press"): Promise<string | undefined> {
    const [tab, traffic] = [this.#tab, this.#traffic];
    const startedAt = performance.now();
    // What said "Loading…" before a press is not waiting for it.
    const heedsPlaceholder = after === "load" || (after === "press" && !this.#any("hasPlaceholder"));
    const textBefore = total(this.#looks, "textHash");
    if (after === "press") this.#ownMs = 0;
    this.#progressAt =
      after === "scroll" ? Math.max(this.#progressAt, startedAt - PATIENCE_MS + LAST_WAIT_MS) : startedAt;
    let idleSize: number | undefined;
    for (let lookedAt = startedAt; ; ) {
      await this.#look();
      const now = performance.now();
      const text = total(this.#looks, "text");
      const size = text + total(this.#looks, "nodes");
      this.#progressAt = size > this.#largest ? now : Math.max(this.#progressAt, traffic.lastNewsAt);
      this.#largest = Math.max(this.#largest, size);
      if (traffic.pending === 0) this.#ownMs += now - lookedAt;
      lookedAt = now;
      if (this.#deadline.leftMs < 0 || this.#ownMs > MAX_OWN_MS) return "the page had not settled when its time was up";
      if (text > 0 && now - this.#progressAt > STALL_MS) return "a request of the page was still unanswered";

      // A page with nothing to show is likely at work in some way that cannot be seen, such as on a database.
      const isStaying = after === "press" || traffic.navigations.size === 0;
      const isBlank = isStaying && (text === 0 || (heedsPlaceholder && this.#any("hasPlaceholder")));
      const isDue = (isBlank || (isStaying && text < BARE)) && this.#any("hasSlowTimer");
      if (isDue) this.#progressAt = Math.max(this.#progressAt, now - PATIENCE_MS + LAST_WAIT_MS);
      const isIdle = !isBlank && !isDue && traffic.pending === 0 && tab.unfinished.size === 0 && !this.#any("busy");
      const isAnswered =
        after === "press" &&
        !isBlank &&
        traffic.lastNewsAt > startedAt &&
        total(this.#looks, "textHash") !== textBefore;
      const isOver = traffic.pending === 0 && now - this.#progressAt > (isAnswered ? LAST_WAIT_MS : PATIENCE_MS);
      if ((isIdle && size === idleSize) || isOver) return undefined;
      idleSize = isIdle ? size : undefined;
      if (!isIdle) await sleep(PAUSE_MS);
    }
  }

  /** Returns whether it came about. The wait ends early once the page has no request or timer left that could bring it. */
  async until(isDone: () => Promise<boolean>): Promise<boolean> {
    let [activeAt, version] = [performance.now(), this.version];
    while (!(await isDone())) {
      await sleep(POLL_MS);
      await this.#look();
      if (this.#traffic.pending > 0 || this.#any("busy") || this.#any("hasAnyTimer") || version !== this.version)
        [activeAt, version] = [performance.now(), this.version];
      if (this.#deadline.leftMs < 0 || performance.now() - activeAt > PATIENCE_MS) return false;
    }
    return true;
  }

  #any(sign: "busy" | "hasPlaceholder" | "hasSlowTimer" | "hasAnyTimer"): boolean {
    return this.#looks.some((look) => look[sign]);
  }

  async #look(): Promise<void> {
    this.#signal.throwIfAborted();
    const looks = await this.#tab.look();
    for (const navigation of looks[0].navigations) this.#traffic.onNavigation(navigation);
    if (total(looks, "nodes") > BOUNDS.nodes || total(looks, "characters") > BOUNDS.characters)
      throw new TooLarge("the document that the page built is too large");
    this.#looks = looks;
  }
}
