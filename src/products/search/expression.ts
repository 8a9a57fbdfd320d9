import { facetsFor, facetToken, NOINDEX } from "./facets.js";
import { FILTER_NAMES, type Filter, type Query } from "./query.js";
import { hasUnspaced, searchable, tokensOf } from "./words.js";

/** Tokens that stand together, not yet stemmed. They are letters and digits only, so nothing typed is ever syntax. */
export interface Phrase {
  kind: "phrase";
  tokens: string[];
  /** Whether the last token may go on. */
  isPrefix: boolean;
}

/** A condition on a row of a full-text table, in no engine's syntax. */
export type Expression =
  | Phrase
  | { kind: "facet"; token: string }
  | { kind: "any" | "all"; parts: Expression[] }
  | { kind: "except"; required: Expression; refused: Expression };

export function phraseOf(words: string): Phrase {
  const tokens = tokensOf(searchable(words));
  if (!hasUnspaced(tokens.at(-1) ?? "")) return { kind: "phrase", tokens, isPrefix: false };
  // In a page the last character may be the first of a pair. If it ends a pair here too, that pair says it all.
  const endsPair = hasUnspaced([...words].at(-2) ?? "");
  return { kind: "phrase", tokens: endsPair ? tokens.slice(0, -1) : tokens, isPrefix: !endsPair };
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
  return allOf(facetsFor(filter).map((facet) => ({ kind: "facet", token: facetToken(facet) })));
}

/** Narrows an expression to the pages that a query's phrases, filters and exclusions allow. Undefined matches none. */
export function restrict(expression: Expression | undefined, query: Query): Expression | undefined {
  const { phrases, filters, excluded, noindex } = query;
  const marked: Expression = { kind: "facet", token: facetToken(NOINDEX) };
  const wanted = FILTER_NAMES.map((name) => filters.filter((filter) => filter.name === name && !filter.negated));
  const asked = allOf([expression, ...phrases.map(phraseOf), ...wanted.map((any) => anyOf(any.map(filterExpression)))]);
  const required = asked && noindex === "only" ? allOf([asked, marked]) : asked;
  const refused = anyOf([
    ...excluded.map(phraseOf),
    ...filters.filter(({ negated }) => negated).map(filterExpression),
    noindex === "none" ? marked : undefined,
  ]);
  return required && refused ? { kind: "except", required, refused } : required;
}
