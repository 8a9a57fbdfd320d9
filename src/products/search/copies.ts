import { truncate } from "../../content/extract/characters.js";
import type { IndexReader } from "./search-index.js";
import { hashWords, SHINGLE, shinglesOf, type Words, winnow } from "./shingles.js";
import type { Span } from "./snippet.js";
import { hasUnspaced } from "./words.js";

export interface FoundCopy {
  url: string;
  title: string;
  /** How much of the given text the page holds, from 0 to 1. */
  share: number;
  /** The start of the longest passage, as the page has it. Empty if the page refuses snippets. */
  excerpt: string;
  /** The crawl marked the page as a copy of this one, whose share and excerpt these are. */
  duplicateOf?: string;
}

/** Fewer words in a row are a turn of phrase. */
export const MIN_PASSAGE_WORDS = 8;
/** A passage goes on over so many changed words. */
const MAX_GAP = 2;
/** Up to here every shingle is looked up, which also finds passages too short for winnowing to promise. */
const MAX_LOOKUPS = 10_000;
const EXCERPT_LENGTH = 240;
const SPARE_CANDIDATES = 100;

class Shingled {
  readonly text: string;
  readonly words: Words;
  readonly shingles: number[];
  readonly distinct: Set<number>;

  constructor(text: string) {
    this.text = text;
    this.words = hashWords(text);
    this.shingles = shinglesOf(this.words);
    this.distinct = new Set(this.shingles);
  }

  /** The passages that the other has too, as spans of words. */
  sharedWith(other: Shingled): Span[] {
    const runs: Span[] = [];
    for (const [at, shingle] of this.shingles.entries()) {
      if (!other.distinct.has(shingle)) continue;
      const last = runs.at(-1);
      if (last && at <= last[1] + MAX_GAP) last[1] = at + SHINGLE;
      else runs.push([at, at + SHINGLE]);
    }
    // A character of an unspaced script says about half as much as a word.
    const least = (run: Span): number => (hasUnspaced(this.quote(run)) ? 2 : 1) * MIN_PASSAGE_WORDS;
    return runs.filter((run) => lengthOf(run) >= Math.min(least(run), other.words.hashes.length, this.#size));
  }

  quote([first, end]: Span): string {
    return this.text.slice(this.words.starts[first], this.words.ends[end - 1]);
  }

  get #size(): number {
    return Math.max(MIN_PASSAGE_WORDS, this.words.hashes.length);
  }
}

function lengthOf([first, end]: Span): number {
  return end - first;
}

function excerptOf(page: Shingled, given: Shingled): string {
  const [longest] = page.sharedWith(given).sort((a, b) => lengthOf(b) - lengthOf(a));
  const passage = longest ? page.quote(longest).replace(/\s+/g, " ") : "";
  return passage.length > EXCERPT_LENGTH ? `${truncate(passage, EXCERPT_LENGTH).replace(/ \S{0,20}$/, "")}…` : passage;
}

/** The pages that hold passages of a text, those with most of it first. The index names them, and each is verified. */
export async function findCopies(
  index: IndexReader,
  text: string,
  limit: number,
  includeNoindex: boolean,
): Promise<FoundCopy[]> {
  const given = new Shingled(text);
  const sought = given.distinct.size > MAX_LOOKUPS ? winnow(given.shingles) : [...given.distinct];
  const copies: FoundCopy[] = [];
  for (const fingerprint of await index.holders(sought, limit + SPARE_CANDIDATES)) {
    const document = await index.document(fingerprint);
    if (!document || (document.source.noindex && !includeNoindex)) continue;
    const page = new Shingled(document.text());
    const copied = given.sharedWith(page).reduce((sum, passage) => sum + lengthOf(passage), 0);
    if (copied === 0) continue;
    const quotable = document.source.noSnippet ? "" : document.quotable();
    const copy = {
      url: document.source.url,
      title: document.title,
      share: Number((copied / given.words.hashes.length).toPrecision(3)),
      excerpt: excerptOf(quotable === page.text ? page : new Shingled(quotable), given),
    };
    copies.push(copy);
    for (const url of await index.duplicatesOf(fingerprint, limit))
      copies.push({ ...copy, url, duplicateOf: copy.url });
  }
  return copies.sort((a, b) => b.share - a.share).slice(0, limit);
}
