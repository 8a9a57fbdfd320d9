// What an index's rows hold, whichever database keeps them.

import { createRequire } from "node:module";
import type Zlib from "node:zlib";
import { isWritten } from "../../content/documents/registry.js";
import { hostOf, originOf } from "../../url/key.js";
import { facetsOf, facetToken, NOINDEX } from "./facets.js";
import {
  type Anchor,
  type Extract,
  type IndexedDocument,
  type PageText,
  Part,
  type Source,
  type Standing,
  type Traits,
} from "./search-index.js";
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
  media: boolean;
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
  markdown?: Uint8Array | null;
}

export type About = Pick<PageText, "title" | "language" | "kind" | "usage" | "error">;

let loaded: typeof Zlib | undefined;

/** Loaded on first use, since `status` and `pages` open the index too and unpack nothing. */
function zlib(): typeof Zlib {
  loaded ??= createRequire(import.meta.url)("node:zlib") as typeof Zlib;
  return loaded;
}

/** The bits of a packed value's first byte. */
const IS_JSON = 1;
const IS_COMPRESSED = 2;
/** To start a compressor costs more than these few bytes are worth. */
const MIN_COMPRESSED = 1024;

/** A JSON value as the index stores it. Text, which is nearly all of that, is spared the way through JSON. */
export function pack(value: unknown): Uint8Array {
  const isText = typeof value === "string" && value.isWellFormed();
  const plain = Buffer.from(isText ? value : JSON.stringify(value));
  const isLong = plain.length >= MIN_COMPRESSED;
  const body = isLong ? compress(plain) : plain;
  // The copy lets go of a larger buffer, all of which would be cloned on the way to another thread.
  const packed = new Uint8Array(1 + body.length);
  packed[0] = (isText ? 0 : IS_JSON) | (isLong ? IS_COMPRESSED : 0);
  packed.set(body, 1);
  return packed;
}

function compress(plain: Buffer): Buffer {
  const { brotliCompressSync, constants } = zlib();
  const chunkSize = Math.max(MIN_COMPRESSED, plain.length >> 1);
  return brotliCompressSync(plain, { chunkSize, params: { [constants.BROTLI_PARAM_QUALITY]: 1 } });
}

export function unpack<Value>(packed: Uint8Array): Value {
  const body = Buffer.from(packed.buffer, packed.byteOffset + 1, packed.length - 1);
  const plain = packed[0]! & IS_COMPRESSED ? zlib().brotliDecompressSync(body, { chunkSize: 8 * body.length }) : body;
  return packed[0]! & IS_JSON ? JSON.parse(plain.toString()) : (plain.toString() as Value);
}

/** Their count, their targets and their texts. As digits, the targets would take longer than all else. */
export function packAnchors(anchors: readonly Anchor[]): Uint8Array {
  const texts = pack(anchors.map(([, text]) => text));
  const packed = new Uint8Array(4 + 8 * anchors.length + texts.length);
  const view = new DataView(packed.buffer);
  view.setUint32(0, anchors.length);
  for (let at = 0; at < anchors.length; at++) view.setFloat64(4 + 8 * at, anchors[at]![0]);
  packed.set(texts, 4 + 8 * anchors.length);
  return packed;
}

function unpackAnchors(packed: Uint8Array): Anchor[] {
  const view = new DataView(packed.buffer, packed.byteOffset, packed.length);
  const texts = unpack<string[]>(packed.subarray(4 + 8 * view.getUint32(0)));
  return texts.map((text, at) => [view.getFloat64(4 + 8 * at), text]);
}

export function partsOf({ document, markdown, anchors, words, shingles }: Extract): number {
  const made = (part: number, value: unknown): number => (value ? part : 0);
  const fromMarkup = made(Part.Text, document) | made(Part.Markdown, markdown) | made(Part.Anchors, anchors);
  return fromMarkup | made(Part.Words, words) | made(Part.Shingles, shingles);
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
    media: source !== undefined && !isWritten(source.type),
    source: source ? JSON.stringify(source) : null,
  };
}

/** Of two sources, as JSON. Pruning moves nearly every record, and reading them all again would take as long as a new index. */
export function hasOnlyMoved(before: string, after: string): boolean {
  const content = (source: string): string =>
    JSON.stringify(JSON.parse(source), (name, value) => (name === "file" || name === "offset" ? undefined : value));
  return content(before) === content(after);
}

/** The pages that lose or gain the links to a page whose alias changes. */
export function aliasEnds(before: number | null, after: number | null): number[] {
  return before === after ? [] : [before, after].filter((end) => end !== null);
}

export function roundRank(rank: number): number {
  return Number(rank.toPrecision(4));
}

export function facetTokens(source: string, traits: Traits): string[] {
  const { url, type, noindex }: Source = JSON.parse(source);
  return [...facetsOf(url, type, traits), ...(noindex ? [NOINDEX] : [])].map(facetToken);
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
    markdown: row.markdown ? () => unpack(row.markdown!) : undefined,
  };
}

export const TEXTS_PER_LABEL = 24;

/** A text of the links to a page, and the number of pages that use it. */
export interface AnchorCount {
  text: string;
  count: number;
}

/** The texts that a page is known by. Each counts once more for each doubling of the pages that use it. */
export function labelTexts(anchors: readonly AnchorCount[], language: string | undefined): string[] {
  return anchors.flatMap(({ text, count }) => Array(Math.floor(1 + Math.log2(count))).fill(searchable(text, language)));
}

/** Changes to the counts of anchor texts. Most links of a batch are the same few menus, so they are summed first. */
export class AnchorChanges {
  /** Fingerprints whose final page needs a new label. */
  readonly touched = new Set<number>();
  readonly #byTarget = new Map<number, Map<string, number>>();

  add(packed: Uint8Array | null | undefined, change: 1 | -1): void {
    for (const [target, text] of packed ? unpackAnchors(packed) : []) {
      const texts = this.#byTarget.get(target);
      if (texts) texts.set(text, (texts.get(text) ?? 0) + change);
      else this.#byTarget.set(target, new Map([[text, change]]));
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
