// Raised and lowered text on one line, alike for pages and office files. Without a sign, 2 to the 32nd would read as 232.

import type { Signs } from "../html/nodes.js";

/** Raised letters that only end a word, as in 1st and Mme. */
const ENDING = /^(?:st|nd|rd|th|[eè]re?|re|nde|i?[eè]me|me|lle|tm|sm|[ºª])$/i;
const ONE_TERM = /^[-−–+±]?(?:[\p{N}.,–]+|\p{L}+)[-−–+]?$/u;
/** Cents that bring their own point, as in 19.99, need no sign. */
const TERM_START = /^[-−–+±]?[\p{L}\p{N}]|^\(.*[-−–+/].*\)$|^\.(?!\d\d$)\d/u;

/** Anything longer is small print, which is set this way too. */
export const SCRIPT_LENGTH = 60;

export interface Script {
  isRaised: boolean;
  text: string;
  /** A few characters of the text on each side. */
  before: string;
  after: string;
  /** It has raised or lowered text of its own. */
  isNested?: boolean;
  /** Lowered text comes next. */
  precedesLowered: boolean;
}

/** What is written before and after it, if anything. */
export function scriptSigns({ isRaised, text, before, after, isNested, precedesLowered }: Script): Signs | undefined {
  if (text.length > SCRIPT_LENGTH || /\p{L}{3} \p{L}{2}/u.test(text)) return [" ", " "];
  if (!TERM_START.test(text) || ENDING.test(text)) return undefined;
  const isTerm = !isNested && (ONE_TERM.test(text) || text.startsWith("("));
  if (!isRaised) {
    // A chemical formula reads as it is typed.
    const isCount = /^\d+$/.test(text) && /[\p{L})]$/u.test(before) && !/^\d/.test(after);
    if (isCount || !/[^\s/⁄] ?$/.test(before) || /\p{L}{2} $/u.test(before)) return undefined;
    return isTerm ? ["_", /^[\p{L}\p{N}]/u.test(after) ? " " : ""] : ["_(", ")"];
  }
  if (/^\p{L}{4}/u.test(text)) return [" ", " "];
  const isNumerator = precedesLowered && /^\s?[/⁄]/.test(after);
  if (isNumerator) return /\d$/.test(before) ? [" ", ""] : undefined;
  return isTerm ? ["^", /^\d/.test(after) ? " " : ""] : ["^(", ")"];
}
