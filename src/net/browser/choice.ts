import { type Purpose, purposeOf } from "../../content/html/controls.js";
import { BOUNDS } from "./bounds.js";
import type { PageControl } from "./control-script.js";

export interface Chosen extends Purpose {
  control: PageControl;
  /** The same for an element that a script has made anew in its place. */
  key: string;
}

/** After so many presses in a row that showed nothing, the other controls of that look are left alone. */
const MAX_MISSES = 3;
/** A list is made whole and its rows are opened before it is paged on, and all that before another tab. */
const TURNS = ["more", "fold", "next", "page", "tab"];

const numberOf = ({ label }: PageControl): number => Number(/\d+/.exec(label)?.[0]);
const lookOf = ({ kind, control }: Chosen): string => `${kind} ${control.names.replace(/\d+/g, "")}`;
const turnOf = ({ kind, isSure, control }: Chosen): number =>
  (isSure ? 0 : 2 * TURNS.length) + (control.isRepeated && kind === "more" ? TURNS.length : TURNS.indexOf(kind));

/** Says which of a page's controls is to be pressed next. */
export class Choice {
  /** A control that may reveal more would have submitted a form. */
  hasLeftForm = false;
  /** By key, the controls that have had their turn. */
  readonly #spent = new Map<string, Chosen>();
  readonly #misses = new Map<string, number>();
  #wrongGuesses = 0;

  next(controls: readonly PageControl[]): Chosen | undefined {
    const all = this.#judged(controls);
    const hasNext = all.some(({ kind }) => kind === "next");
    const current = Math.max(
      1,
      ...controls.filter((each) => each.isCurrent && /^\d+\b/.test(each.label)).map(numberOf),
    );
    const open = all.filter((each) => {
      const { control, kind, key, isSure } = each;
      if (control.isDisabled || this.#spent.has(key) || (kind === "page" && (hasNext || numberOf(control) <= current)))
        return false;
      this.hasLeftForm ||= control.role === "submit" && isSure;
      const isWorthIt = isSure || this.#wrongGuesses < BOUNDS.unsureControls;
      return control.role !== "submit" && isWorthIt && (this.#misses.get(lookOf(each)) ?? 0) < MAX_MISSES;
    });
    return open.sort((a, b) => turnOf(a) - turnOf(b))[0];
  }

  learn(chosen: Chosen, hasGained: boolean): void {
    const { kind, key, isSure } = chosen;
    this.#misses.set(lookOf(chosen), hasGained ? 0 : (this.#misses.get(lookOf(chosen)) ?? 0) + 1);
    if (!isSure && !hasGained) this.#wrongGuesses++;
    // Another tab or page has controls of its own, which look like those that are spent.
    if (hasGained && TURNS.indexOf(kind) >= TURNS.indexOf("next")) {
      const isInside = (other: Chosen): boolean =>
        other.isSure && TURNS.indexOf(other.kind) < TURNS.indexOf(kind === "tab" ? "tab" : "next");
      for (const other of this.#spent.values()) if (isInside(other)) this.#spent.delete(other.key);
    }
    if (!hasGained || (kind !== "more" && kind !== "next")) this.#spent.set(key, chosen);
  }

  #judged(controls: readonly PageControl[]): Chosen[] {
    const alike = new Map<string, number>();
    const likenessOf = ({ label, names }: PageControl): string => `${label} ${names.replace(/\d+/g, "")}`;
    for (const control of controls) alike.set(likenessOf(control), (alike.get(likenessOf(control)) ?? 0) + 1);
    const seen = new Map<string, number>();
    return controls.flatMap((each) => {
      const control = { ...each, isRepeated: alike.get(likenessOf(each))! >= 3 };
      const nth = seen.set(control.label, (seen.get(control.label) ?? 0) + 1).get(control.label);
      const purpose = purposeOf(control);
      return purpose ? { ...purpose, control, key: `${nth} ${control.label}` } : [];
    });
  }
}
