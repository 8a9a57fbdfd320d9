import { facetsFor, facetToken, NOINDEX } from "./facets.js";
import { FILTER_NAMES, type Filter, type Query } from "./query.js";
import { accentedWords, fold, hasPaired, hasUnspaced, literalToken, spaced, stemTokens, tokensOf } from "./words.js";

/** Tokens that stand together, not yet stemmed as English. They are letters and digits only, so nothing typed is ever syntax. */
export interface Phrase {
  kind: "phrase";
  tokens: string[];
  /** Whether the last token may go on. */
  isPrefix: boolean;
}

/** A phrase as it was typed, and then its stems in each language. Any may match, and they are scored as one. */
interface Forms {
  kind: "forms";
  parts: Phrase[];
}

export type Term = Phrase | Forms;

/** A condition on a row of a full-text table, in no engine's syntax. */
export type Expression =
  | Term
  | { kind: "facet"; token: string }
  | { kind: "any" | "all"; parts: Expression[] }
  | { kind: "except"; required: Expression; refused: Expression };

function phraseOf(tokens: string[], isPrefix = false): Phrase {
  return { kind: "phrase", tokens, isPrefix };
}

export function termOf(words: string, languages: readonly string[] = []): Term {
  const tokens = tokensOf(spaced(words));
  if (hasPaired(tokens.at(-1) ?? "")) {
    // In a page the last character may be the first of a pair. If it ends a pair here too, that pair says it all.
    const endsPair = hasPaired([...tokensOf(fold(words)).at(-1)!].at(-2) ?? "");
    return phraseOf(endsPair ? tokens.slice(0, -1) : tokens, !endsPair);
  }
  if (languages.length === 0 || hasUnspaced(words)) return phraseOf(tokens);
  const stemmed = languages.map((language) => phraseOf(stemTokens(accentedWords(words), language)));
  return { kind: "forms", parts: [phraseOf(tokens), ...stemmed] };
}

export function literalOf(name: string): Phrase {
  return phraseOf([literalToken(name)]);
}

export function facetOf(facet: string): Expression {
  return { kind: "facet", token: facetToken(facet) };
}

export function formsOf(term: Term): Phrase[] {
  return term.kind === "forms" ? term.parts : [term];
}

/** The terms of an expression. Those that it refuses do not add to a score. */
export function termsIn(expression: Expression, refusedToo = false): Term[] {
  if (expression.kind === "phrase" || expression.kind === "forms") return [expression];
  if (expression.kind === "facet") return [];
  const parts =
    expression.kind === "except"
      ? [expression.required, ...(refusedToo ? [expression.refused] : [])]
      : expression.parts;
  return parts.flatMap((part) => termsIn(part, refusedToo));
}

function group(kind: "any" | "all", given: readonly (Expression | undefined)[]): Expression | undefined {
  const parts = given.filter((part) => part !== undefined);
  return parts.length > 0 ? { kind, parts } : undefined;
}

export function anyOf(parts: readonly (Expression | undefined)[]): Expression | undefined {
  return group("any", parts);
}

export function allOf(parts: readonly (Expression | undefined)[]): Expression | undefined {
  return group("all", parts);
}

function filterExpression(filter: Filter): Expression | undefined {
  return allOf(facetsFor(filter).map(facetOf));
}

/** Narrows an expression to the pages that a query's phrases, filters and exclusions allow. Undefined matches none. */
export function restrict(expression: Expression | undefined, query: Query): Expression | undefined {
  const { phrases, filters, excluded, noindex, languages } = query;
  const term = (words: string): Term => termOf(words, languages);
  const marked = facetOf(NOINDEX);
  const wanted = FILTER_NAMES.map((name) => filters.filter((filter) => filter.name === name && !filter.negated));
  const asked = allOf([expression, ...phrases.map(term), ...wanted.map((any) => anyOf(any.map(filterExpression)))]);
  const required = asked && noindex === "only" ? allOf([asked, marked]) : asked;
  const refused = anyOf([
    ...excluded.map(term),
    ...filters.filter(({ negated }) => negated).map(filterExpression),
    noindex === "none" ? marked : undefined,
  ]);
  return required && refused ? { kind: "except", required, refused } : required;
}
