import { fingerprintOf } from "../../../model/hash.js";
import type { Session } from "../../../store/postgres/database.js";

/** A lexeme may have 2 kB at most. Longer tokens than this are indexed by their hash. */
const MAX_TOKEN_LENGTH = 64;
const ENGLISH = /^[a-z\d]{2,}[a-z]$/;
const STEMS_KEPT = 200_000;

/** PostgreSQL gives no stem for a stop word, and phrases need those too. */
const STEM = `SELECT json_agg(coalesce((ts_lexize('pg_catalog.english_stem', word))[1], word) ORDER BY place) AS stems
  FROM unnest($1::text[]) WITH ORDINALITY AS given (word, place)`;

export type Stem = (token: string) => string;

/** PostgreSQL's English stemmer, without its parser, whose idea of a word depends on the server's locale. */
export class Stemmer {
  readonly #session: Session;
  #known = new Map<string, string>();

  constructor(session: Session) {
    this.#session = session;
  }

  /** A function that knows the stems of these tokens, after one round trip at most. */
  async learn(texts: readonly (readonly string[])[]): Promise<Stem> {
    if (this.#known.size > STEMS_KEPT) this.#known = new Map();
    const known = this.#known;
    const unknown = new Set<string>();
    for (const tokens of texts) {
      for (const token of tokens) {
        if (!known.has(token) && token.length <= MAX_TOKEN_LENGTH && ENGLISH.test(token)) unknown.add(token);
      }
    }
    if (unknown.size > 0) {
      const words = [...unknown];
      const [row] = await this.#session.rows(STEM, words);
      for (const [at, word] of words.entries()) known.set(word, row!.stems[at]);
    }
    return (token) => known.get(token) ?? (token.length > MAX_TOKEN_LENGTH ? `#${fingerprintOf(token)}` : token);
  }
}
