import { unescape as decodeEscapes } from "node:querystring";
import { type TextSink, Zone } from "../../content/html/text-sink.js";
import { fingerprintOf, mix32 } from "../../model/hash.js";
import { targetOf } from "../../url/key.js";
import { Made, WordReader, wordHashes } from "./words.js";

/** The low two bits of a feature say what it is worth as news. The bits above the third identify it. */
export const FeatureKind = {
  /** Three words in a row within a block, or a whole shorter block. */
  Words: 0,
  /** The same with a number, a word from the page's URL or a link's text in it, which a trap can vary at no cost. */
  Cheap: 1,
  /** An image or other embedded file. */
  Media: 3,
} as const;
export const KIND_MASK = 3;
export const IDENTITY_MASK = ~7;

/** What the guards know of a page's text. Menus, headers and footers that the markup shows as such are left out. */
export interface TextProfile {
  /** Distinct. Only those of the main content, if the page marks most of its text as that. */
  features: Int32Array;
  hasMain: boolean;
  /** Of all the text, the title and the media. Undefined if there is too little of them to tell pages apart. */
  textHash: number | undefined;
  /** The start of the main text's first block. */
  opening: string;
}

/** Marks a skimmed block. The three bits above it are the binary logarithm of the words that it stands for. */
export const BLOCK = 4;

const { Words, Cheap, Media } = FeatureKind;
const { Anchor, Boilerplate, Main } = Zone;
export const MAX_FEATURES = 8192;
/** Beyond so many, features are sampled, one in eight. Cheap ones count apart, or a long menu would thin out the text. */
const ALL_UP_TO = 3072;
const ALL_CHEAP_UP_TO = 192;
const MAX_CHEAP = 2048;
/** Beyond so many words a page is skimmed: a block is one feature, and only a long one counts as words. */
const READ_WORDS = 2000;
/** Fewer do within the main content, which no theme fills up. */
const READ_MAIN_WORDS = 500;
const BYTES_PER_WORD = 6;
const LONG_BLOCK_BYTES = 60;
const PICTURE_WITH_QUERY = /^[^?]*\.(?:gif|png|jpe?g|webp|avif|svg)\?/i;
const WORDS_TO_TELL_APART = 8;
const OPENING_BYTES = 240;

// One page is profiled at a time, so these are shared.
const scratch = new Int32Array(MAX_FEATURES);
const recent = new Int32Array(MAX_FEATURES / 2);
const isMain = new Uint8Array(MAX_FEATURES);
const mayEcho = new Uint8Array(1024);

export class Profiler extends WordReader implements TextSink {
  /** Words outside links. */
  private words = 0;
  private readonly skipped: number;
  private readonly echoes: number[];
  private mainWords = 0;
  private skimming = false;
  private skimmedBytes = 0;
  private zone = 0;
  private count = 0;
  private mainCount = 0;
  private blockWords = 0;
  private last = 0;
  private beforeLast = 0;
  /** A bit for each of the last three words: whether it was cheap. */
  private cheap = 0;
  private cheapCount = 0;
  private low = 0;
  private high = 0;
  private opening = "";
  private openingInMain = false;
  private openingIsWhole = false;
  private viewed: Buffer | undefined;
  private view: DataView | undefined;

  /** `withBoilerplate` is for a page whose markup leaves no text outside its boilerplate. */
  constructor(url: string, withBoilerplate = false) {
    super();
    this.skipped = withBoilerplate ? 0 : Boilerplate;
    const target = targetOf(url);
    this.echoes = wordHashes(
      (target.includes("%") ? `${target} ${decodeEscapes(target)}` : target).replaceAll("&", " "),
    );
    mayEcho.fill(0);
    for (const hash of this.echoes) mayEcho[hash >>> 22] = 1;
    recent.fill(0);
  }

  /** Whether the page had no text of its own outside its boilerplate, as with a `nav` that is never closed. */
  get isEmpty(): boolean {
    return this.count === 0;
  }

  text(bytes: Buffer, start: number, end: number, zone: number): void {
    if (zone & this.skipped) return;
    if (this.skimming) return this.skim(bytes, start, end, zone);
    if (zone & Main && !this.openingInMain) {
      this.opening = "";
      this.openingInMain = true;
      this.openingIsWhole = false;
    }
    if (!this.openingIsWhole && this.opening.length < OPENING_BYTES && !(zone & Anchor)) {
      this.opening += bytes.toString("utf8", start, Math.min(end, start + OPENING_BYTES));
    }
    // A word that began in a link stays a link's, though it is ended by the text after it.
    if ((zone ^ this.zone) & Anchor) this.endWord();
    this.zone = zone;
    this.read(bytes, start, end);
  }

  boundary(): void {
    if (this.skimming) return this.endSkimmedBlock();
    this.endWord();
    this.skimming = this.words >= READ_WORDS || this.mainWords >= READ_MAIN_WORDS;
    if (this.blockWords === 0) return;
    if (this.blockWords < 3) this.add(mix32(this.last + Math.imul(this.beforeLast, 31)), this.cheap ? Cheap : Words);
    this.openingIsWhole ||= this.opening.trim() !== "";
    this.blockWords = this.last = this.beforeLast = this.cheap = 0;
  }

  media(href: string): void {
    const hash = fingerprintOf(href.includes("?") ? withoutStamps(href) : href) | 0;
    this.absorb(hash);
    this.add(hash, Media);
  }

  finish(title: string | undefined): TextProfile {
    const hasMain = this.mainCount > 0 && 3 * this.mainCount >= this.count;
    const opening = this.opening;
    if (title) {
      const bytes = Buffer.from(title);
      this.zone = Main;
      this.skimming = false;
      this.read(bytes, 0, bytes.length);
      this.boundary();
    }
    const all = scratch.subarray(0, this.count);
    return {
      features: hasMain && this.mainCount < this.count ? inMain(all) : all.slice(),
      hasMain,
      textHash:
        this.words >= WORDS_TO_TELL_APART ? (mix32(this.high) >>> 11) * 2 ** 32 + (mix32(this.low) >>> 0) : undefined,
      opening,
    };
  }

  protected onWord(hash: number, made: number): void {
    const inLink = this.zone & Anchor;
    const isEcho = mayEcho[hash >>> 22] === 1 && this.echoes.includes(hash);
    if (!inLink) this.words++;
    if (!inLink && this.zone & Main) this.mainWords++;
    this.absorb(hash);
    this.cheap = ((this.cheap << 1) | (inLink || isEcho || made !== Made.OfLetters ? 1 : 0)) & 7;
    if (++this.blockWords >= 3) {
      const shingle = hash + Math.imul(this.last, 31) + Math.imul(this.beforeLast, 961);
      this.add(mix32(shingle), this.cheap ? Cheap : Words);
    }
    this.beforeLast = this.last;
    this.last = hash;
  }

  private skim(bytes: Buffer, start: number, end: number, zone: number): void {
    let hash = this.last;
    let at = start;
    const view = this.viewOf(bytes);
    for (; at + 4 <= end; at += 4) hash = Math.imul((hash << 13) | (hash >>> 19), 0x9e3779b1) ^ view.getInt32(at, true);
    for (; at < end; at++) hash = Math.imul(hash ^ bytes[at]!, 0x01000193);
    this.last = hash;
    this.zone = zone;
    if (!(zone & Anchor)) this.skimmedBytes += end - start;
  }

  private viewOf(bytes: Buffer): DataView {
    if (bytes !== this.viewed) this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.viewed = bytes;
    return this.view!;
  }

  private endSkimmedBlock(): void {
    if (this.last === 0) return;
    this.absorb(this.last);
    const weight = Math.min(7, 31 - Math.clz32(1 + this.skimmedBytes / BYTES_PER_WORD));
    const hash = (mix32(this.last) & ~0x38) | (weight << 3);
    // A block that is long enough to be news is never sampled away, as it stands for many words.
    if (this.skimmedBytes < LONG_BLOCK_BYTES) this.add(mix32(this.last), Cheap);
    else if (this.count < MAX_FEATURES) this.keep(hash, Words | BLOCK);
    this.last = this.skimmedBytes = 0;
  }

  private absorb(hash: number): void {
    this.low = Math.imul(this.low ^ hash, 0x01000193);
    this.high = Math.imul((this.high << 13) | (this.high >>> 19), 0x9e3779b1) ^ hash;
  }

  private add(hash: number, kind: number): void {
    const alike = kind === Cheap ? this.cheapCount : this.count - this.cheapCount;
    const isSampled = alike >= (kind === Cheap ? ALL_CHEAP_UP_TO : ALL_UP_TO);
    if (
      isSampled &&
      ((hash & 0x38 && kind !== Media) || alike >= (kind === Cheap ? MAX_CHEAP : MAX_FEATURES - MAX_CHEAP))
    )
      return;
    if (this.count < MAX_FEATURES) this.keep(hash, kind);
  }

  private keep(hash: number, kind: number): void {
    const identity = hash & IDENTITY_MASK;
    const slot = (hash >>> 6) & (recent.length - 1);
    // Nearly all repeats are caught, which is enough.
    if (recent[slot] === identity) return;
    recent[slot] = identity;
    const main = this.zone & Main ? 1 : 0;
    this.mainCount += main;
    isMain[this.count] = main;
    if (kind === Cheap) this.cheapCount++;
    scratch[this.count++] = identity | kind;
  }
}

/**
 * A long value in the query of a picture's file is a time stamp or a token, and names no other picture. In that of a
 * script it may, unless it is the address of a page, as on a tracking pixel.
 */
function withoutStamps(href: string): string {
  const isFile = PICTURE_WITH_QUERY.test(href);
  const isStamp = (value: string): boolean =>
    !/\.(?!php|html?|asp)[a-z]{3,4}$/i.test(value) && (isFile || /\/|%2F/i.test(value));
  return href.replace(/=[^&]{8,}/g, (value) => (isStamp(value) ? "" : value));
}

function inMain(features: Int32Array): Int32Array {
  let kept = 0;
  for (let at = 0; at < features.length; at++) {
    const feature = features[at]!;
    if (isMain[at] === 1 || (feature & KIND_MASK) === Media) features[kept++] = feature;
  }
  return features.slice(0, kept);
}

/** The profile of a text that has no markup. */
export function profileText(url: string, bytes: Buffer): TextProfile {
  const profiler = new Profiler(url);
  for (let start = 0, end = 0; start < bytes.length; start = end + 1) {
    end = bytes.indexOf(0x0a, start);
    if (end < 0) end = bytes.length;
    profiler.text(bytes, start, end, 0);
    profiler.boundary();
  }
  return profiler.finish(undefined);
}
