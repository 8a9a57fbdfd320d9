import { domainToUnicode } from "node:url";
import { targetOf } from "./key.js";

export interface Wildcards {
  /** The literal runs between wildcards. */
  parts: string[];
  /** Whether the pattern must reach the end of the text. */
  anchored: boolean;
}

/** Taking the earliest place for each part never rules out a match, so there is no backtracking. */
export function matchesWildcards({ parts, anchored }: Wildcards, text: string): boolean {
  const first = parts[0]!;
  if (!text.startsWith(first)) return false;
  if (parts.length === 1) return !anchored || text.length === first.length;

  let position = first.length;
  const floating = anchored ? parts.length - 1 : parts.length;
  for (let index = 1; index < floating; index++) {
    const part = parts[index]!;
    const found = text.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  if (!anchored) return true;
  const last = parts[floating]!;
  return text.length - last.length >= position && text.endsWith(last);
}

/** A pattern in which `*` matches anything. With `://` it is matched against a whole URL, else against path and query. */
export class Glob {
  readonly text: string;
  readonly #pattern: Wildcards;
  readonly #whole: boolean;

  constructor(text: string) {
    this.text = text;
    this.#whole = text.includes("://");
    this.#pattern = { parts: text.split("*"), anchored: true };
  }

  /** People write `/café/*` for what is sent as `/caf%C3%A9/`, and names likewise, so either spelling matches. */
  matches(url: string): boolean {
    const subject = this.#whole ? url : targetOf(url);
    return (
      matchesWildcards(this.#pattern, subject) ||
      (/%|xn--/.test(subject) && matchesWildcards(this.#pattern, decoded(subject)))
    );
  }
}

function decoded(sent: string): string {
  const text = sent.replace(/(?<=^https?:\/\/)[^/:[]+/, (name) => domainToUnicode(name) || name);
  try {
    return decodeURI(text);
  } catch {
    return text;
  }
}
