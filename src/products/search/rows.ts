// What an index's rows hold, whichever database keeps them.

import { createRequire } from "node:module";
import type Zlib from "node:zlib";
import { hostOf, originOf } from "../../url/key.js";
import { facetsOf, facetToken, NOINDEX } from "./facets.js";
import type { Anchor, Extract, IndexedDocument, Source, Standing } from "./search-index.js";
import { searchable } from "./words.js";

export const ROWS_PER_STEP = 2000;
/** A shingle that more pages have counts for the first of them only. */
export const HOLDERS_PER_SHINGLE = 1000;

/** The row of a page of the revision feed, also of one that is left out. */
export interface PageRow {
  fingerprint: number;
  fetched_at: number;
  ranked: boolean;
  alias: number | null;
  /** Its own URL, if it is a copy of its alias. */
  duplicate_url: string | null;
  /** See `themeOf`. Set if it is HTML and has a source. */
  html_host: string | null;
  /** JSON; null if the page is left out. */
  source: string | null;
}

export interface DocumentRow {
  fingerprint: number;
  fetched_at: number;
  rank?: number | null;
  text: Uint8Array;
  quotable?: Uint8Array | null;
  details: Uint8Array;
}

export type About = Pick<Extract, "title" | "language" | "usage" | "error">;

let loaded: typeof Zlib | undefined;

/** Loaded on first use, since `status` and `pages` open the index too and unpack nothing. */
function zlib(): typeof Zlib {
  loaded ??= createRequire(import.meta.url)("node:zlib") as typeof Zlib;
  return loaded;
}

/** A JSON value as the index stores it. */
export function pack(value: unknown): Uint8Array {
  // The copy lets go of zlib's 16 kB output buffer, all of which would be cloned on the way to another thread.
  return new Uint8Array(zlib().deflateRawSync(JSON.stringify(value), { level: 3 }));
}

export function unpack<Value>(bytes: Uint8Array): Value {
  return JSON.parse(zlib().inflateRawSync(bytes).toString());
}

/** Boilerplate is learned for each host. Its noindex pages, often forms and histories, must not outvote the others. */
export function themeOf({ url, noindex }: Source): string {
  return hostOf(originOf(url)) + (noindex ? " noindex" : "");
}

export function pageRowOf({ fingerprint, url, fetchedAt, ranked, alias, duplicate, source }: Standing): PageRow {
  return {
    fingerprint,
    fetched_at: fetchedAt,
    ranked,
    alias: alias ?? null,
    duplicate_url: duplicate ? url : null,
    html_host: source?.type === "html" ? themeOf(source) : null,
    source: source ? JSON.stringify(source) : null,
  };
}

/** The pages that lose or gain the links to a page whose alias changes. */
export function aliasEnds(before: number | null, after: number | null): number[] {
  return before === after ? [] : [before, after].filter((end) => end !== null);
}

export function roundRank(rank: number): number {
  return Number(rank.toPrecision(4));
}

export function facetTokens(source: string, language: string | undefined): string[] {
  const { url, type, noindex }: Source = JSON.parse(source);
  return [...facetsOf(url, type, language), ...(noindex ? [NOINDEX] : [])].map(facetToken);
}

export function toDocument(row: DocumentRow, source: Source, about: About, captions: AnchorCount[]): IndexedDocument {
  return {
    fingerprint: row.fingerprint,
    source,
    ...about,
    fetchedAt: row.fetched_at,
    rank: row.rank ?? undefined,
    captions: captions.map(({ text }) => text),
    text: () => unpack(row.text),
    quotable: () => unpack(row.quotable ?? row.text),
    details: () => unpack(row.details),
  };
}

export const TEXTS_PER_LABEL = 24;

/** A text of the links to a page, and the number of pages that use it. */
export interface AnchorCount {
  text: string;
  count: number;
}

/** The texts that a page is known by. Each counts once more for each doubling of the pages that use it. */
export function labelTexts(anchors: readonly AnchorCount[]): string[] {
  return anchors.flatMap(({ text, count }) => Array(Math.floor(1 + Math.log2(count))).fill(searchable(text)));
}

/** Changes to the counts of anchor texts. Most links of a batch are the same few menus, so they are summed first. */
export class AnchorChanges {
  /** Fingerprints whose final page needs a new label. */
  readonly touched = new Set<number>();
  readonly #byTarget = new Map<number, Map<string, number>>();

  add(anchors: readonly Anchor[], change: 1 | -1): void {
    for (const [target, text] of anchors) {
      const texts = this.#byTarget.get(target) ?? new Map<string, number>();
      this.#byTarget.set(target, texts.set(text, (texts.get(text) ?? 0) + change));
    }
  }

  /** The changes that do not cancel out, in the order of their targets, which then count as touched. */
  *settle(): Iterable<[...Anchor, change: number]> {
    for (const target of Float64Array.from(this.#byTarget.keys()).sort()) {
      for (const [text, change] of this.#byTarget.get(target)!) {
        if (change === 0) continue;
        this.touched.add(target);
        yield [target, text, change];
      }
    }
  }
}
