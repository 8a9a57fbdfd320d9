import { setTimeout as sleep } from "node:timers/promises";
import { BOUNDS } from "./bounds.js";
import type { Look } from "./page-scripts.js";
import type { Tab } from "./tab.js";
import type { Traffic } from "./traffic.js";

/** How long a page may stay busy without growing, as one with a clock does. It outlasts any awaited timer. */
const PATIENCE_MS = BOUNDS.timerMs + 300;
/** How long it gets to react to a scroll or a slow timer. */
const LAST_WAIT_MS = 300;
/** How long a page that has text is waited for when nothing comes of its requests, as with a long poll. */
const STALL_MS = 10_000;
/** All the waiting that is not for the network, which ends a page that grows for ever. */
const MAX_OWN_MS = 10_000;
const PAUSE_MS = 25;
/** A page with less text has shown next to nothing. */
const BARE = 200;

export class TooLarge extends Error {}

function total(looks: Look[], measure: "nodes" | "text" | "characters"): number {
  return looks.reduce((sum, look) => sum + look[measure], 0);
}

/**
 * Looks at a page until it is calm, scrolls, and so on until it scrolls no further. A page is calm when no request is
 * pending, and it either has nothing left to do or has long gone without progress: growth, or a new answer.
 * Returns why it stopped short of that, if it did.
 */
export async function settle(
  tab: Tab,
  traffic: Traffic,
  until: number,
  signal: AbortSignal,
): Promise<string | undefined> {
  let largest = 0;
  let idleSize: number | undefined;
  let progressAt = performance.now();
  let lookedAt = progressAt;
  let ownMs = 0;
  for (let scrolls = 0; ; ) {
    signal.throwIfAborted();
    const looks = await tab.look();
    const [{ navigations }] = looks;
    for (const navigation of navigations) traffic.onNavigation(navigation);
    if (total(looks, "nodes") > BOUNDS.nodes || total(looks, "characters") > BOUNDS.characters)
      throw new TooLarge("the document that the page built is too large");

    const now = performance.now();
    const text = total(looks, "text");
    const size = text + total(looks, "nodes");
    progressAt = size > largest ? now : Math.max(progressAt, traffic.lastNewsAt);
    largest = Math.max(largest, size);
    if (traffic.pending === 0) ownMs += now - lookedAt;
    lookedAt = now;
    if (now > until || ownMs > MAX_OWN_MS) return "the page had not settled when its time was up";
    if (text > 0 && now - progressAt > STALL_MS) return "a request of the page was still unanswered";

    // A page with nothing to show is likely at work in some way that cannot be seen, such as on a database.
    const isStaying = traffic.navigations.size === 0;
    const isBlank = isStaying && (text === 0 || (scrolls === 0 && looks.some((look) => look.hasPlaceholder)));
    const isDue = (isBlank || (isStaying && text < BARE)) && looks.some((look) => look.hasSlowTimer);
    if (isDue) progressAt = Math.max(progressAt, now - PATIENCE_MS + LAST_WAIT_MS);
    const isIdle =
      !isBlank && !isDue && traffic.pending === 0 && tab.unfinished.size === 0 && !looks.some(({ busy }) => busy);
    const isCalm = (isIdle && size === idleSize) || (traffic.pending === 0 && now - progressAt > PATIENCE_MS);
    idleSize = isIdle ? size : undefined;
    if (!isCalm) {
      if (!isIdle) await sleep(PAUSE_MS);
      continue;
    }
    if (!(await tab.scroll())) return undefined;
    if (++scrolls > BOUNDS.scrolls) return `the page goes on below ${BOUNDS.scrolls} screens`;
    idleSize = undefined;
    progressAt = Math.max(progressAt, now - PATIENCE_MS + LAST_WAIT_MS);
  }
}
