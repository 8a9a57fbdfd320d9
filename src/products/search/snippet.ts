import type { Query } from "./query.js";
import { fold, hasUnspaced, isAscii, UNSPACED } from "./words.js";

/** The start and the end of a stretch of text, in UTF-16 units. */
export type Span = [start: number, end: number];

export interface Snippet {
  snippet: string;
  /** Where the query's words are in `snippet`. */
  highlights: Span[];
}

interface Occurrence {
  span: Span;
  term: number;
}

const LENGTH = 200;
const LEAD = 40;
const SEARCHED_LENGTH = 300_000;
const OCCURRENCES_PER_TERM = 300;
const ENDINGS = "ations?|ions?|ings?|ments?|ness|ies|ied|ers?|ed|es|ly|al|e|s|y";
const ENDING = new RegExp(`(?<=[a-z]{3})(?:${ENDINGS})$`);
const FOLDABLE = /[A-Z\u00c0-\u052f\u1e00-\u1fff\uff01-\uff5e]/g;

/** Matches the common forms of an English word. The index has the real stemmer; a miss here costs a highlight. */
function formsOf(word: string): string {
  if (!/^[a-z]{3,}$/.test(word)) return word.replaceAll("ss", "(?:ss|ß)");
  const stem = word.replace(ENDING, "").replace(/(?<=..)([^aeiou])\1$/, "$1");
  return `(?:${stem}${stem.at(-1)}?(?:${ENDINGS})?|${word}s?|${word.replaceAll("ss", "ß")})`;
}

function patternOf(term: string, ascii: boolean): RegExp {
  const letter = ascii ? "[a-z\\d]" : `[[\\p{L}\\p{N}]--[${UNSPACED}]]`;
  const words = term.split(" ").map(formsOf).join(`(?:(?!${letter})[^]){1,3}`);
  const [before, after] = hasUnspaced(term) ? ["", ""] : [`(?<!${letter})`, `(?!${letter})`];
  return new RegExp(before + words + after, ascii ? "g" : "gv");
}

/** Folds those characters that stay one unit long, so that positions hold for the original. */
function foldInPlace(text: string): string {
  if (isAscii(text)) return text.toLowerCase();
  const known = new Map<string, string>();
  return text.replace(FOLDABLE, (character) => {
    if (!known.has(character)) known.set(character, fold(character).length === 1 ? fold(character) : character);
    return known.get(character)!;
  });
}

/** Finds the stretch of a text that shows most of a query. */
export class Snippets {
  readonly #patterns: RegExp[];

  constructor({ phrases, terms, whole }: Query) {
    const sought = [...(whole ? [whole] : []), ...phrases, ...terms];
    const ascii = sought.every(isAscii);
    this.#patterns = sought.map((term) => patternOf(term, ascii));
  }

  /** From the first of the texts that has a word of the query, or else the start of the first that is not empty. */
  of(...texts: string[]): Snippet {
    for (const text of texts) {
      const found = this.#find(text);
      if (found.length > 0) return cut(text, bestStart(found), found);
    }
    return cut(texts.find(Boolean) ?? "", 0, []);
  }

  #find(text: string): Occurrence[] {
    const folded = foldInPlace(text.slice(0, SEARCHED_LENGTH));
    const found: Occurrence[] = [];
    for (const [term, pattern] of this.#patterns.entries()) {
      let left = OCCURRENCES_PER_TERM;
      for (const { 0: words, index } of folded.matchAll(pattern)) {
        found.push({ span: [index, index + words.length], term });
        if (--left === 0) break;
      }
    }
    return found.sort((a, b) => a.span[0] - b.span[0] || b.span[1] - a.span[1]);
  }
}

/** The first place after which most different terms follow closely. */
function bestStart(found: Occurrence[]): number {
  let best = { start: 0, terms: 0 };
  for (const [first, { span }] of found.entries()) {
    const terms = new Set<number>();
    for (let at = first; at < found.length && found[at]!.span[0] < span[0] + LENGTH - 2 * LEAD; at++) {
      terms.add(found[at]!.term);
    }
    if (terms.size > best.terms) best = { start: span[0], terms: terms.size };
  }
  return best.start;
}

function cut(text: string, focus: number, found: Occurrence[]): Snippet {
  const earliest = Math.max(0, focus - LEAD);
  const lead = text.slice(earliest, focus);
  const newLine = lead.lastIndexOf("\n") + 1;
  const start = earliest + (newLine > 0 || earliest === 0 ? newLine : lead.indexOf(" ") + 1);
  let end = Math.min(text.length, start + LENGTH);
  const space = text.lastIndexOf(" ", end);
  if (end < text.length && space > end - LEAD) end = space;

  const opening = start === 0 || newLine > 0 ? "" : "…";
  const shift = opening.length - start;
  const highlights: Span[] = [];
  for (const { span } of found) {
    const isFree = span[0] + shift >= (highlights.at(-1)?.[1] ?? opening.length);
    if (isFree && span[0] < end) highlights.push([span[0] + shift, Math.min(span[1], end) + shift]);
  }
  const words = text.slice(start, end).replace(/\s/g, " ").toWellFormed();
  return { snippet: opening + words + (end < text.length ? "…" : ""), highlights };
}
