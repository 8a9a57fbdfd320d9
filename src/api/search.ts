import { PURPOSES, type Purpose } from "../content/robots/usage.js";
import { InputError } from "../model/errors.js";
import { choice, wholeNumber } from "../model/option-values.js";
import { findHits, type Hit, type Permit } from "../products/search/search.js";
import { checkOptions } from "./call-options.js";
import type { Indexing, IndexingOptions } from "./indexing.js";

export interface SearchOptions extends IndexingOptions {
  /** 10 by default. */
  limit?: number;
  /** How many of the best hits to pass over. */
  offset?: number;
  /** Leaves out the pages whose publishers refuse this use. */
  purpose?: Purpose;
}

const PARSERS = { limit: wholeNumber(1), offset: wholeNumber(0), purpose: choice(PURPOSES) };

async function permitFor(indexing: Indexing, purpose: Purpose): Promise<Permit> {
  const wishes = await indexing.wishes();
  return async (document) => (await wishes.usageOf(document))[purpose] !== false;
}

export function search(indexing: Indexing, query: string, options: SearchOptions): Promise<Hit[]> {
  return indexing.explaining(async () => {
    if (typeof query !== "string") throw new InputError('A query must be text, as in search("sailing club").');
    const { limit = 10, offset = 0, purpose, ...hooks } = checkOptions("search", options, PARSERS);
    const index = await indexing.current({ ...hooks, wait: false });
    return findHits(index, query, { limit, offset }, purpose && (await permitFor(indexing, purpose)));
  });
}
