import { domainToUnicode } from "node:url";
import { targetOf } from "./key.js";

/** A pattern in which `*` matches anything. With `://` it is matched against a whole URL, else against path and query. */
export class Glob {
  readonly text: string;
  readonly #pieces: string[];
  readonly #whole: boolean;

  constructor(text: string) {
    this.text = text;
    this.#whole = text.includes("://");
    this.#pieces = text.split("*");
  }

  /** People write `/café/*` for what is sent as `/caf%C3%A9/`, and names likewise, so either spelling matches. */
  matches(url: string): boolean {
    const subject = this.#whole ? url : targetOf(url);
    return this.#matchesText(subject) || (/%|xn--/.test(subject) && this.#matchesText(decoded(subject)));
  }

  #matchesText(subject: string): boolean {
    const pieces = this.#pieces;
    const last = pieces.length - 1;
    if (last === 0) return subject === pieces[0];
    if (!subject.startsWith(pieces[0]!)) return false;
    let at = pieces[0]!.length;
    for (let index = 1; index < last; index++) {
      at = subject.indexOf(pieces[index]!, at);
      if (at < 0) return false;
      at += pieces[index]!.length;
    }
    return subject.length - pieces[last]!.length >= at && subject.endsWith(pieces[last]!);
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
