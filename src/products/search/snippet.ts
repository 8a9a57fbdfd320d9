import type { Query } from "./query.js";
import { stemmedLanguage } from "./stems.js";
import { accentedWords, fold, hasUnspaced, isAscii, stemTokens, tokensOf, UNSPACED } from "./words.js";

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

function escaped(text: string): string {
  return text.replace(/[$()*+./?[\\\]^{|}]/g, "\\$&");
}

/** For each folded word of a query, the other forms that a text has of it. */
type Inflections = Map<string, string[]>;

function inflectionsIn(text: string, sought: string[], language: string): Inflections {
  const words = [...new Set(accentedWords(text))];
  const inflections: Inflections = new Map();
  for (const typed of new Set(sought.flatMap(tokensOf))) {
    const [stem] = stemTokens([typed], language);
    // Only words that have the start of this one, or of its stem, are worth stemming.
    const starts = [typed.slice(0, 2), stem!.slice(0, 2)];
    const alike = words.filter((word) => word[0] === typed[0] || starts.some((start) => word.includes(start)));
    const stems = stemTokens(alike, language);
    inflections.set(fold(typed), alike.filter((_, at) => stems[at] === stem).map(foldInPlace));
  }
  return inflections;
}

function patternOf(term: string, inflections: Inflections): RegExp {
  const folded = fold(term);
  const alternatives = tokensOf(folded).map((word) => {
    if (!/^[a-z]$/.test(word)) return `(?:${[formsOf(word), ...(inflections.get(word) ?? [])].join("|")})`;
    const sign = new RegExp(`\\b${word}(\\+\\+|#)`).exec(folded)?.[1];
    return word + (sign ? escaped(sign) : "(?!\\+\\+|#)");
  });
  const ascii = isAscii(folded) && inflections.size === 0;
  const letter = ascii ? "[a-z\\d]" : `[[\\p{L}\\p{N}]--[${UNSPACED}]]`;
  const words = alternatives.join(`(?:(?!${letter})[^]){1,3}`);
  const [before, after] = hasUnspaced(term) ? ["", ""] : [`(?<!${letter})`, `(?!(?<![+#])${letter})`];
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
  readonly #sought: string[];
  readonly #literals: RegExp[];

  constructor({ phrases, terms, literals, whole }: Query) {
    this.#sought = [...(whole ? [whole] : []), ...phrases, ...terms];
    this.#literals = literals.map((name) => new RegExp(`${escaped(fold(name))}(?![a-z])`, "g"));
  }

  /** From the first of the texts that has a word of the query, or else the start of the first that is not empty. */
  of(texts: string[], languageTag?: string): Snippet {
    for (const text of texts) {
      const found = this.#find(text.slice(0, SEARCHED_LENGTH), stemmedLanguage(languageTag));
      if (found.length > 0) return cut(text, bestStart(found), found);
    }
    return cut(texts.find(Boolean) ?? "", 0, []);
  }

  #find(text: string, language: string | undefined): Occurrence[] {
    const folded = foldInPlace(text);
    const inflections = language ? inflectionsIn(text, this.#sought, language) : new Map();
    const patterns = [...this.#literals, ...this.#sought.map((term) => patternOf(term, inflections))];
    const found: Occurrence[] = [];
    for (const [term, pattern] of patterns.entries()) {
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
