// Cuts a page's visible text into words, and those into features, without making a string. The hashes are stored in
// crawls, so they must never change. src/content/html/profile.ts says what comes of it.
import { byteAt, Char, findByte, isDigit, isSpace, length } from "./bytes";
import { Area, Event, Feature, FeatureKind, Size, Token, TokenField, WORD_BYTES, WordByte, Zone } from "./generated";
import { wordAt, written } from "./tape";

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
const OPENING_LENGTH = 240;
const MAX_REFERENCE_LENGTH = 10;
const SEED = <i32>0x811c9dc5;
const PRIME = 0x01000193;
const GOLDEN = <i32>0x9e3779b1;

/** What a word is made of, as bit flags. */
const enum Made {
  OfLetters = 1,
  OfDigits = 2,
}

const RECENT_SLOTS = Feature.Max / 2;
const FEATURES = memory.data(4 * Feature.Max, 4);
const IS_MAIN = memory.data(Feature.Max);
const RECENT = memory.data(4 * RECENT_SLOTS, 16);
/** The words of the page's URL, and a filter in front of them. */
const ECHOES = memory.data(4 * Size.Aside, 4);
const MAY_ECHO = memory.data(1024, 16);
const OPENING = memory.data(5 * OPENING_LENGTH);

let skippedZones = 0;
let readsEchoes = false;
let echoCount = 0;
/** The word that is being read. It may go on from one run of text to the next. */
let wordHash = SEED;
let wordMade = 0;
/** Words outside links. */
let words = 0;
let mainWords = 0;
let skimming = false;
let skimmedBytes = 0;
let zone = 0;
let count = 0;
let mainCount = 0;
let cheapCount = 0;
let blockWords = 0;
let last = 0;
let beforeLast = 0;
/** A bit for each of the last three words: whether it was cheap. */
let cheap = 0;
let low = 0;
let high = 0;
let openingBytes = 0;
/** In UTF-16 units. */
let openingLength = 0;
let openingHasWords = false;
let openingInMain = false;
let openingIsWhole = false;

/** The words of the URL are at `Area.Aside`. */
export function beginProfile(urlBytes: i32, withBoilerplate: bool): void {
  skippedZones = withBoilerplate ? 0 : Zone.Boilerplate;
  words = mainWords = skimmedBytes = zone = count = mainCount = cheapCount = echoCount = 0;
  blockWords = last = beforeLast = cheap = low = high = wordMade = openingBytes = openingLength = 0;
  skimming = openingHasWords = openingInMain = openingIsWhole = false;
  wordHash = SEED;
  memory.fill(RECENT, 0, 4 * RECENT_SLOTS);
  memory.fill(MAY_ECHO, 0, 1024);
  readsEchoes = true;
  readAside(urlBytes);
  endWord();
  readsEchoes = false;
}

/** Takes the text on the scanner's tape, where JavaScript has by now put the hashes of the media. */
export function profileTape(): void {
  for (let at = 0; at < written; at += 4) {
    const event = wordAt(at);
    if (event == Event.Text) text(wordAt(at + 1), wordAt(at + 2), wordAt(at + 3));
    else if (event == Event.Boundary) boundary();
    else if (event == Event.MediaHash) {
      absorb(wordAt(at + 1));
      add(wordAt(at + 1), FeatureKind.Media);
    } else if (event == Token.StartTag) at += TokenField.Spans - 4 + Size.SpanWords * wordAt(at + TokenField.SpanCount);
  }
}

/** Takes an input without markup, whose lines are its blocks. */
export function profileLines(): void {
  for (let from = 0; from < length; ) {
    const to = findByte(Char.LineFeed, from, length);
    text(from, to, 0);
    boundary();
    from = to + 1;
  }
}

/** Takes the title from `Area.Aside`, and returns the address of the results, in the order of `ProfileField`. */
export function endProfile(titleBytes: i32): usize {
  const isEmpty = count == 0;
  const hasMain = mainCount > 0 && 3 * mainCount >= count;
  if (titleBytes > 0) {
    zone = Zone.Main;
    skimming = false;
    readAside(titleBytes);
    boundary();
  }
  if (hasMain) keepMain();
  const results = memory.data(9 * 4, 4);
  store<i32>(results, FEATURES);
  store<i32>(results, count, 4);
  store<i32>(results, i32(isEmpty), 8);
  store<i32>(results, i32(hasMain), 12);
  store<i32>(results, words, 16);
  store<i32>(results, mix(low), 20);
  store<i32>(results, mix(high), 24);
  store<i32>(results, OPENING, 28);
  store<i32>(results, openingBytes, 32);
  return results;
}

function keepMain(): void {
  let kept = 0;
  for (let at = 0; at < count; at++) {
    const feature = load<i32>(4 * at, FEATURES);
    if (load<u8>(at, IS_MAIN) || (feature & Feature.KindMask) == FeatureKind.Media) store<i32>(4 * kept++, feature, FEATURES);
  }
  count = kept;
}

function readAside(bytes: i32): void {
  store<u64>(Area.Aside + bytes, 0);
  read(Area.Aside, Area.Aside + bytes);
}

@inline function text(from: i32, to: i32, textZone: i32): void {
  if (textZone & skippedZones) return;
  if (skimming) {
    skim(from, to, textZone);
    return;
  }
  if (textZone & Zone.Main && !openingInMain) {
    openingBytes = openingLength = 0;
    openingInMain = true;
    openingIsWhole = openingHasWords = false;
  }
  if (!openingIsWhole && openingLength < OPENING_LENGTH && !(textZone & Zone.Anchor)) extendOpening(from, to);
  // A word that began in a link stays a link's, though it is ended by the text after it.
  if ((textZone ^ zone) & Zone.Anchor) endWord();
  zone = textZone;
  read(Area.Input + from, Area.Input + to);
}

function extendOpening(from: i32, to: i32): void {
  const stop = min(to, from + min(OPENING_LENGTH, 5 * OPENING_LENGTH - openingBytes));
  for (let at = from; at < stop; at++) {
    const byte = byteAt(at);
    store<u8>(openingBytes++, byte, OPENING);
    openingLength += i32((byte & 0xc0) != 0x80) + i32(byte >= 0xf0);
    // The last two make a no-break space.
    if (!isSpace(byte) && byte != 0xc2 && byte != 0xa0) openingHasWords = true;
  }
}

function boundary(): void {
  if (skimming) {
    endSkimmedBlock();
    return;
  }
  endWord();
  skimming = words >= READ_WORDS || mainWords >= READ_MAIN_WORDS;
  if (blockWords == 0) return;
  if (blockWords < 3) add(mix(last + beforeLast * 31), cheap ? FeatureKind.Cheap : FeatureKind.Words);
  if (openingHasWords) openingIsWhole = true;
  blockWords = last = beforeLast = cheap = 0;
}

// Words. These take addresses, since they read the URL and the title too.

@inline function kindAt(at: i32): i32 {
  return load<u8>(load<u8>(at), WORD_BYTES);
}

function read(from: i32, to: i32): void {
  let hash = wordHash;
  let made = wordMade;
  for (let at = from; at < to; at++) {
    // The table gives a letter in lower case, which is above all other kinds.
    const kind = kindAt(at);
    if (kind > WordByte.Wide) {
      hash = (hash ^ kind) * PRIME;
      made |= Made.OfLetters;
    } else if (kind == WordByte.Separator || (kind == WordByte.Point && made & Made.OfLetters)) {
      if (made == 0) continue;
      onWord(hash, made);
      hash = SEED;
      made = 0;
    } else {
      wordHash = hash;
      wordMade = made;
      at = readRare(at, to, kind);
      hash = wordHash;
      made = wordMade;
    }
  }
  wordHash = hash;
  wordMade = made;
}

function endWord(): void {
  if (wordMade != 0) onWord(wordHash, wordMade);
  wordHash = SEED;
  wordMade = 0;
}

/** Returns the address of the last byte that it took. */
function readRare(at: i32, to: i32, kind: i32): i32 {
  if (kind == WordByte.Digit) {
    // A time with its seconds is mostly a clock, which would make each copy of a page differ.
    const isTime = at + 7 < to && <i32>load<u8>(at, 2) == Char.Colon && <i32>load<u8>(at, 5) == Char.Colon;
    return isTime ? at + 7 : take(at, at, Made.OfDigits);
  }
  if (kind == WordByte.Wide) return readWide(at, to);
  if (kind == WordByte.Point && wordMade != 0 && at + 1 < to && isDigit(load<u8>(at, 1))) return take(at, at, Made.OfDigits);
  const final = kind == WordByte.Ampersand ? referenceEnd(at, to) : at;
  // Some pages spell whole words in character references, so those count as letters; `&nbsp;` and `&lt;` do not.
  if (final - at > (<i32>load<u8>(at, 1) == Char.Hash ? 4 : 5)) return take(at, final, Made.OfLetters);
  endWord();
  return final;
}

/** Latin-1 and general punctuation separate words. Scripts that are written without spaces have a word in each sign. */
function readWide(at: i32, to: i32): i32 {
  const lead: i32 = load<u8>(at);
  const final = min(at + (lead == 0xc2 ? 1 : 2), to - 1);
  const standsAlone = (lead >= 0xe3 && lead <= 0xe9) || (lead == 0xe0 && load<u8>(at, 1) >= 0xb8);
  if (!standsAlone && lead != 0xc2 && lead != 0xe2) return take(at, final, Made.OfLetters);
  endWord();
  if (standsAlone) {
    take(at, final, Made.OfLetters);
    endWord();
  }
  return final;
}

function take(first: i32, final: i32, made: i32): i32 {
  for (let at = first; at <= final; at++) wordHash = (wordHash ^ load<u8>(at)) * PRIME;
  wordMade |= made;
  return final;
}

function referenceEnd(from: i32, to: i32): i32 {
  for (let at = from + 1; at < min(to, from + MAX_REFERENCE_LENGTH) && <i32>load<u8>(at) > Char.Space; at++) {
    if (<i32>load<u8>(at) == Char.Semicolon) return at;
  }
  return from;
}

// Features.

@inline function onWord(hash: i32, made: i32): void {
  if (readsEchoes) {
    store<i32>(4 * echoCount++, hash, ECHOES);
    store<u8>(hash >>> 22, 1, MAY_ECHO);
    return;
  }
  const inLink = i32((zone & Zone.Anchor) != 0);
  const isEcho = load<u8>(hash >>> 22, MAY_ECHO) != 0 && echoes(hash);
  words += 1 - inLink;
  mainWords += i32((zone & (Zone.Anchor | Zone.Main)) == Zone.Main);
  absorb(hash);
  cheap = ((cheap << 1) | inLink | i32(isEcho) | i32(made != Made.OfLetters)) & 7;
  if (++blockWords >= 3) add(mix(hash + last * 31 + beforeLast * 961), cheap ? FeatureKind.Cheap : FeatureKind.Words);
  beforeLast = last;
  last = hash;
}

function echoes(hash: i32): bool {
  for (let at = 0; at < echoCount; at++) if (load<i32>(4 * at, ECHOES) == hash) return true;
  return false;
}

@inline function skim(from: i32, to: i32, textZone: i32): void {
  let hash = last;
  let at = from;
  for (; at + 4 <= to; at += 4) hash = (rotl(hash, 13) * GOLDEN) ^ load<i32>(at, Area.Input);
  for (; at < to; at++) hash = (hash ^ byteAt(at)) * PRIME;
  last = hash;
  zone = textZone;
  if (!(textZone & Zone.Anchor)) skimmedBytes += to - from;
}

function endSkimmedBlock(): void {
  if (last == 0) return;
  absorb(last);
  const weight = min(7, 31 - clz(1 + skimmedBytes / BYTES_PER_WORD));
  // A block that is long enough to be news is never sampled away, as it stands for many words.
  if (skimmedBytes < LONG_BLOCK_BYTES) add(mix(last), FeatureKind.Cheap);
  else keep((mix(last) & ~0x38) | (weight << 3), FeatureKind.Words | Feature.Block);
  last = skimmedBytes = 0;
}

/** The `mix32` of src/model/hash.ts. */
@inline function mix(value: i32): i32 {
  let mixed = (value ^ (value >>> 16)) * <i32>0x85ebca6b;
  mixed = (mixed ^ (mixed >>> 13)) * <i32>0xc2b2ae35;
  return mixed ^ (mixed >>> 16);
}

@inline function absorb(hash: i32): void {
  low = (low ^ hash) * PRIME;
  high = (rotl(high, 13) * GOLDEN) ^ hash;
}

@inline function add(hash: i32, kind: i32): void {
  const isCheap = kind == FeatureKind.Cheap;
  const alike = isCheap ? cheapCount : count - cheapCount;
  if (alike >= (isCheap ? ALL_CHEAP_UP_TO : ALL_UP_TO)) {
    if ((hash & 0x38 && kind != FeatureKind.Media) || alike >= (isCheap ? MAX_CHEAP : Feature.Max - MAX_CHEAP)) return;
  }
  keep(hash, kind);
}

@inline function keep(hash: i32, kind: i32): void {
  const identity = hash & Feature.IdentityMask;
  const slot = 4 * ((hash >>> 6) & (RECENT_SLOTS - 1));
  // Nearly all repeats are caught, which is enough.
  if (count == Feature.Max || load<i32>(slot, RECENT) == identity) return;
  store<i32>(slot, identity, RECENT);
  const main = i32((zone & Zone.Main) != 0);
  mainCount += main;
  cheapCount += i32(kind == FeatureKind.Cheap);
  store<u8>(count, main, IS_MAIN);
  store<i32>(4 * count++, identity | kind, FEATURES);
}
