// Labelled fields with a hint and an error, and lists as people paste them.
import type { ComponentChildren, JSX, VNode } from "preact";
import { useId } from "preact/hooks";

/** What ties a control to its label, its hint and its error. */
export interface Ties {
  id: string;
  "aria-describedby": string;
  "aria-invalid": boolean;
}

interface FieldProps {
  label: ComponentChildren;
  hint?: ComponentChildren;
  error?: string;
  isSwitch?: boolean;
  children(ties: Ties): VNode;
}

export function Field({ label, hint, error, isSwitch, children }: FieldProps): VNode {
  const id = useId();
  const control = children({ id, "aria-describedby": `${id}-notes`, "aria-invalid": Boolean(error) });
  return (
    <div class={isSwitch ? "field switch" : "field"}>
      {isSwitch && control}
      <label for={id}>{label}</label>
      {!isSwitch && control}
      <div id={`${id}-notes`} class="notes">
        {error && <p role="alert">{error}</p>}
        {hint && <small>{hint}</small>}
      </div>
    </div>
  );
}

export function Select({ of, ...props }: { of: Record<string, string> } & JSX.IntrinsicElements["select"]): VNode {
  return (
    <select {...props}>
      {Object.entries(of).map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
}

/** For addresses, patterns and selectors, which a phone should not improve. */
export const VERBATIM = { autocapitalize: "none", autocomplete: "off", spellcheck: false } as const;

/** Lets Enter do in a `textarea` what it does in a field of one line. Shift+Enter and pasting still give lines. */
export function onEnter(act: (field: HTMLTextAreaElement) => void): (event: KeyboardEvent) => void {
  return (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    act(event.target as HTMLTextAreaElement);
  };
}

/** A mark of a list, but not the star that begins a pattern. */
const BULLET = /^(?:[-•*]|\d+[.)])\s+/;
const QUOTED = /^["'`“‘](.*)["'`”’]$/;
/** Where the next pattern or address begins. `*,*` and `/a,b` are one each. */
const NEXT_PATTERN = /\s*[,;|]?\s+(?=["'`“‘]?(?:[/*]|https?:))|[,;|](?=["'`“‘]?(?:\/|https?:\/\/|\*[^*,;|]))/;

/** One item to a line. Patterns may also share a line; a selector has spaces and commas of its own. */
export function itemsOf(text: string, arePatterns: boolean): string[] {
  const lines = (arePatterns ? text.trim().replace(/^\[(.*)\]$/s, "$1") : text).split(/[\r\n]+/);
  const items = lines.flatMap((line) => (arePatterns ? line.trim().replace(BULLET, "").split(NEXT_PATTERN) : line));
  const bare = items.map((item) => item.trim().replace(/[,;]$/, "").replace(QUOTED, "$1"));
  return [...new Set(bare)].filter(Boolean);
}
