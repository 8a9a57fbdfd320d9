import type { Stem } from "./stemmer.js";

export interface Field {
  tokens: string[];
  weight: number;
}

/** A row of a full-text table. */
export interface Vector {
  length: number;
  words: string;
  stems: string;
}

/** A tsvector holds less than 1 MB, of lexemes and of what each needs for its position. */
const MAX_BYTES = 2 ** 20 - 1;
const BYTES_PER_POSITION = 5;
const LAST_POSITION = 16_383;

/** Stems as `stems` holds them. Each has a space of its own on both sides, so that adjacent matches do not overlap. */
export function inOrder(stems: readonly string[]): string {
  return ` ${stems.join("  ")} `;
}

/** Tokens, stems and facets hold no quote or backslash. */
export function lexeme(stem: string): string {
  return `'${stem}'`;
}

/** If there are too many different words, those that come last are left out. */
export function vectorOf(fields: readonly Field[], facets: readonly string[], stem: Stem): Vector {
  const counts = new Map(facets.map((facet) => [facet, 1]));
  const vector = { length: facets.length, words: "", stems: "" };
  for (const { tokens, weight } of fields) {
    const stems = tokens.map(stem);
    for (const each of stems) counts.set(each, (counts.get(each) ?? 0) + weight);
    vector.length += stems.length;
    // The bar keeps a phrase from running on into the next field.
    vector.stems += `${inOrder(stems)}|`.repeat(weight);
  }
  let bytes = 0;
  for (const [word, count] of counts) {
    bytes += Buffer.byteLength(word) + BYTES_PER_POSITION;
    if (bytes > MAX_BYTES) break;
    vector.words += `${lexeme(word)}:${Math.min(count, LAST_POSITION)} `;
  }
  return vector;
}
