import type { Reference } from "../../model/document.js";
import { LIMITS } from "../../model/limits.js";
import { oneLine } from "./content.js";

// Ends at a space, a quote, or the punctuation of Chinese and Japanese, which no space follows.
const WRITTEN_URL = /\bhttps?:\/\/[^\s\p{Cc}<>"`\\“”‘’«»…\u3001-\u303f\uff01-\uff20]+/giu;
const OPENERS: Record<string, string> = { ")": "(", "]": "[", "}": "{" };

/** Gathers a document's links: absolute, without fragments, each once, and none to the document itself. */
export class ReferenceList {
  readonly #base: string;
  readonly #texts = new Map<string, string>();
  /** Short relative links under a long base URL could otherwise swell a thousandfold. */
  #charactersLeft: number = LIMITS.parsedBytes;

  constructor(base: string) {
    this.#base = base;
  }

  add(target: string, text = ""): void {
    if (target.length > LIMITS.urlLength || this.#texts.size >= LIMITS.linksPerPage) return;
    const url = this.#charactersLeft > 0 ? URL.parse(target, this.#base) : null;
    this.#charactersLeft -= url?.href.length ?? 0;
    if (url?.protocol !== "http:" && url?.protocol !== "https:") return;
    url.hash = "";
    const { href } = url;
    if (href === this.#base || href.length > LIMITS.urlLength || this.#texts.get(href)) return;
    this.#texts.set(href, oneLine(text.slice(0, LIMITS.titleLength)));
  }

  /** Adds the absolute URLs that are written out in running text. */
  addWritten(text: string): void {
    for (const [url] of text.matchAll(WRITTEN_URL)) {
      if (url.length <= LIMITS.urlLength) this.add(withoutSentencePunctuation(url));
    }
  }

  toArray(): Reference[] {
    return Array.from(this.#texts, ([url, text]) => ({ url, text }));
  }
}

/** A closing bracket belongs to the URL only if the URL opened it, as in /wiki/Heron_(bird). */
function withoutSentencePunctuation(url: string): string {
  const open: string[] = [];
  let end = 0;
  for (; end < url.length; end++) {
    const character = url[end]!;
    if ("([{".includes(character)) open.push(character);
    else if (character in OPENERS && open.pop() !== OPENERS[character]) break;
  }
  while (".,;:!?'*".includes(url[end - 1]!)) end--;
  return url.slice(0, end);
}
