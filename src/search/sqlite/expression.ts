import { fingerprintOf } from "../../model/hash.js";
import { facetsFor } from "../facets.js";
import { FILTER_NAMES, type Filter, type Query } from "../query.js";
import { hasUnspaced, searchable, tokensOf } from "../words.js";

/** A facet as one token. No query word can begin with a private character, and the stemmer leaves digits alone. */
export function facetToken(facet: string): string {
  return `\ue000${fingerprintOf(facet).toString(36)}0`;
}

export function shingleToken(shingle: number): string {
  // Made unsigned, half of them would be doubles, which are several times slower to spell.
  return shingle < 0 ? `z${(~shingle).toString(36)}` : shingle.toString(36);
}

/** Words as an FTS5 phrase. Only letters and digits get inside its quotes, so nothing typed is ever syntax. */
export function phraseOf(words: string): string {
  const tokens = tokensOf(searchable(words));
  if (!hasUnspaced(tokens.at(-1) ?? "")) return `"${tokens.join(" ")}"`;
  // In a page the last character may be the first of a pair. If it ends a pair here too, that pair says it all.
  const endsPair = hasUnspaced([...words].at(-2) ?? "");
  return endsPair ? `"${tokens.slice(0, -1).join(" ")}"` : `"${tokens.join(" ")}" *`;
}

export function anyOf(expressions: readonly string[]): string {
  return expressions.length > 0 ? `(${expressions.join(" OR ")})` : "";
}

export function allOf(expressions: readonly string[]): string {
  const given = expressions.filter(Boolean);
  return given.length > 0 ? `(${given.join(" AND ")})` : "";
}

function filterExpression(filter: Filter): string {
  return allOf(facetsFor(filter).map((facet) => `"${facetToken(facet)}"`));
}

/** Narrows an expression to the pages that a query's phrases, filters and exclusions allow. "" matches nothing. */
export function restrict(expression: string, { phrases, filters, excluded }: Query): string {
  const wanted = FILTER_NAMES.map((name) => filters.filter((filter) => filter.name === name && !filter.negated));
  const required = allOf([
    expression,
    ...phrases.map(phraseOf),
    ...wanted.map((any) => anyOf(any.map(filterExpression))),
  ]);
  const refused = anyOf([...excluded.map(phraseOf), ...filters.filter(({ negated }) => negated).map(filterExpression)]);
  return required && refused ? `${required} NOT ${refused}` : required;
}
