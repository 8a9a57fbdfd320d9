import pg from "pg";
import { type Expression, formsOf, type Phrase, termsIn } from "../expression.js";
import type { Stem } from "./text-rows.js";
import { inOrder, lexeme, MAY_BE_OVERFULL, OVERFULL } from "./text-rows.js";

/** Of a longer phrase, so many words narrow the search enough. */
const MAX_LEXEMES = 32;

/** All the phrases of an expression, also those that it refuses. */
export function phrasesIn(expression: Expression): Phrase[] {
  return termsIn(expression, true).flatMap(formsOf);
}

/** Whether the words of a row tell if it matches, without their order. */
export function isUnordered(expression: Expression): boolean {
  return phrasesIn(expression).every(({ tokens }) => tokens.length === 1);
}

/** Expressions as SQL about a row of a full-text table. */
export class Conditions {
  readonly #stem: Stem;

  constructor(stem: Stem) {
    this.#stem = stem;
  }

  /** The stem of a phrase that is one whole word, whose count `words` holds. */
  wordOf({ tokens, isPrefix }: Phrase): string | undefined {
    return tokens.length === 1 && !isPrefix ? this.#stem(tokens[0]!) : undefined;
  }

  matches(expression: Expression): string {
    const narrowed = this.mayMatch(expression);
    if (phrasesIn(expression).length === 0) return narrowed;
    if (isUnordered(expression)) return `(${narrowed} AND (NOT ${MAY_BE_OVERFULL} OR ${this.#inText(expression)}))`;
    return `(${narrowed} AND ${this.#exactly(expression, (part) => this.matches(part))})`;
  }

  /** The same by the text alone, which is slow. */
  #inText(expression: Expression): string {
    return this.#exactly(expression, (part) => this.#inText(part));
  }

  #exactly(expression: Expression, conditionOf: (part: Expression) => string): string {
    if (expression.kind === "facet") return this.mayMatch(expression);
    if (expression.kind === "phrase") return `(strpos(stems, ${this.#needle(expression)}) > 0)`;
    return expression.kind === "except"
      ? `(${conditionOf(expression.required)} AND NOT ${conditionOf(expression.refused)})`
      : `(${expression.parts.map(conditionOf).join(expression.kind === "all" ? " AND " : " OR ")})`;
  }

  /** What the GIN index answers: all rows that match, those with a phrase's words in another order, and overfull ones. */
  mayMatch(expression: Expression): string {
    const overfull = phrasesIn(expression).length > 0 ? ` | ${lexeme(OVERFULL)}` : "";
    return `(words @@ ${pg.escapeLiteral(this.#tsquery(expression) + overfull)}::tsquery)`;
  }

  /** The weighted count of a phrase, or of a word that `words` may have had no room for. */
  occurrences(phrase: Phrase): string {
    const needle = this.#needle(phrase);
    return `CASE WHEN ${this.wordOf(phrase) ? MAY_BE_OVERFULL : this.mayMatch(phrase)}
      THEN (octet_length(stems) - octet_length(replace(stems, ${needle}, ''))) / octet_length(${needle}) ELSE 0 END`;
  }

  #needle({ tokens, isPrefix }: Phrase): string {
    const stems = inOrder(tokens.map(this.#stem));
    return pg.escapeLiteral(isPrefix ? stems.trimEnd() : stems);
  }

  #tsquery(expression: Expression): string {
    switch (expression.kind) {
      case "phrase": {
        const { tokens, isPrefix } = expression;
        const lexemes = tokens.map(
          (token, at) => lexeme(this.#stem(token)) + (isPrefix && !tokens[at + 1] ? ":*" : ""),
        );
        // No row holds a bar, and a phrase without tokens matches none.
        return `(${[...new Set(lexemes)].slice(0, MAX_LEXEMES).join(" & ") || lexeme("|")})`;
      }
      case "facet":
        return lexeme(expression.token);
      case "except": {
        const { required, refused } = expression;
        return this.#tsquery(required) + (isUnordered(refused) ? ` & !${this.#tsquery(refused)}` : "");
      }
      default:
        return `(${expression.parts.map((part) => this.#tsquery(part)).join(expression.kind === "all" ? " & " : " | ")})`;
    }
  }
}
