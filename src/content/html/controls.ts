// Whether a control only reveals more of its page. The scanner asks this of markup, and the browser of what it shows.
import { ACCEPTS, ACTS, ALL, CLOSES, COMMANDS, IDLE, MORE, NEXT, REFUSES, SHOW, wordsOf } from "./control-words.js";

/** What can be seen of a button, or of something that serves as one. */
export interface Control {
  /** Its text, `aria-label` and title. */
  label: string;
  /** Its id and classes, the names of its data attributes, and the classes of its icons. */
  names: string;
  /** What its markup says that it is. A `toggle` has a state of its own, opens a menu, or asks for confirmation. */
  role?: "tab" | "fold" | "submit" | "toggle";
  /** A tab that is selected, a fold that is open, or the number of the page that shows. */
  isCurrent?: boolean;
  /** What a tab or a fold opens has its content already. */
  isFilled?: boolean;
  /** `chrome`: a menu, header, footer, dialog or carousel. */
  place?: "chrome" | "pager" | "form";
  followsList?: boolean;
  /** Others just like it are on the page, as when each row has one. */
  isRepeated?: boolean;
}

export interface Purpose {
  /** `page` is a pager's number. */
  kind: "more" | "next" | "page" | "tab" | "fold";
  /** Otherwise only one of its label, names and place speaks for it, and its effect must tell. */
  isSure: boolean;
}

/** A longer label is a title or a question, as in "How do I delete my account?", unless it begins with the deed. */
const COMMAND_WORDS = 4;
const MAX_LABEL = 60;
const NAMED_MORE = /(?:^| )(?:(?:load|show|view|see) ?)?more(?: |$)/;
const NAMED_TAB = /(?:^| )(?:tabs?|accordion)(?: |$)/;
const NAMED_NEXT = /(?:^| )(?:next|(?:chevron|arrow|angle|caret) right)(?: |$)/;
/** Themes use the other words that act for looks or layout, as in `btn-danger` for red, but a guess must heed them all. */
const NAMED_ACT =
  /(?:^| )(?:buy|checkout|cart|delete|remove|trash|(?:un)?subscribe|follow|like|(?:up|down)?vote)(?: |$)/;

/** Undefined for a control that acts, or that shows nothing new. One that submits a form may still have a purpose. */
export function purposeOf(control: Control): Purpose | undefined {
  const { role, place, followsList = false, isRepeated } = control;
  if (role === "toggle" || place === "chrome" || control.isCurrent) return undefined;
  const [label, names] = [wordsOf(control.label), wordsOf(control.names)];
  const isPanel = role === "tab" || role === "fold";
  const isTitle =
    isPanel &&
    (/[?？]/.test(control.label) || label.split(" ").length > COMMAND_WORDS) &&
    ACTS.pattern.exec(label)?.index !== 0;
  if ((!isTitle && ACTS.test(label)) || NAMED_ACT.test(names)) return undefined;
  const isBrief = label.length <= MAX_LABEL;
  const saysMore = isBrief && MORE.test(label);
  const asksForMore = isBrief && SHOW.test(label) && (saysMore || ALL.test(label) || NEXT.test(label));
  if (isPanel && !(role === "fold" && asksForMore)) return control.isFilled ? undefined : { kind: role, isSure: true };
  if (!isBrief || COMMANDS.test(label)) return undefined;
  if (asksForMore) return { kind: "more", isSure: true };

  if (isRepeated || IDLE.test(label) || ACTS.test(names)) return undefined;
  const isPlaced = followsList || place === "pager";
  if (place !== "pager" && NAMED_TAB.test(names)) return control.isFilled ? undefined : { kind: "tab", isSure: true };
  // The next step of a form is no next page.
  if (place === "form") return undefined;
  if (place === "pager" ? /^(?:\p{L}+ )?\d{1,4}(?: |$)/u.test(label) : /^\d{1,4}$/.test(label))
    return isPlaced ? { kind: "page", isSure: place === "pager" } : undefined;
  // A word before "more" that is not known may be any verb.
  if (saysMore) return { kind: "more", isSure: isPlaced && MORE.pattern.exec(label.replace(/^\d+ /, ""))?.index === 0 };
  if (NAMED_MORE.test(names)) return { kind: "more", isSure: isPlaced };
  if (IDLE.test(names)) return undefined;
  if (NEXT.test(label) || NAMED_NEXT.test(names)) return isPlaced ? { kind: "next", isSure: true } : undefined;
  return isPlaced && role !== "submit" && !COMMANDS.test(names) ? { kind: "more", isSure: false } : undefined;
}

/** The button that is to end a consent dialog: one that refuses, else one that closes, and only then one that accepts. */
export function answerToConsent<Button extends Control>(
  buttons: readonly Button[],
  mayAccept: boolean,
): Button | undefined {
  // "Refuse and subscribe" is an offer.
  const harmless = buttons.filter(
    ({ label, role }) => role !== "toggle" && label.length <= MAX_LABEL && !ACTS.test(wordsOf(label)),
  );
  for (const words of [REFUSES, CLOSES, ...(mayAccept ? [ACCEPTS] : [])]) {
    const button =
      harmless.find(({ label }) => words.test(wordsOf(label))) ??
      harmless.find(({ names }) => words.test(wordsOf(names).replace(/\b(?:no|x|ok)\b/g, "")));
    if (button) return button;
  }
  return undefined;
}
