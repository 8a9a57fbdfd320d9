// Reads one character of text or of an attribute's value: from UTF-8, or from a character reference.
import { areSame, byteAt, Char, isDigit, isLetter } from "./bytes";
import { Area, C1_CHARACTERS, REFERENCE_SLOTS, REFERENCES, Size } from "./generated";

export const REPLACEMENT = 0xfffd;
const MAX_NAME_LENGTH = 32;
/** Of the names that need no semicolon. */
const MAX_BARE_NAME_LENGTH = 6;

/** The offset after the character just read. */
export let after = 0;
/** A few references stand for two characters. This is the second, or 0. */
export let second = 0;

/** The character at `from`, as the tokenizer leaves it. `&` begins a reference only if `hasReferences`. */
export function readCharacter(from: i32, to: i32, hasReferences: bool, inAttribute: bool): i32 {
  const byte = byteAt(from);
  after = from + 1;
  second = 0;
  if (byte >= 0x80) return readUtf8(byte, to);
  if (byte == Char.Return) {
    if (after < to && byteAt(after) == Char.LineFeed) after++;
    return Char.LineFeed;
  }
  if (byte != Char.Ampersand || !hasReferences || after == to) return byte;
  return byteAt(after) == Char.Hash ? readNumber(from + 2, to) : readName(from + 1, to, inAttribute);
}

/** Encoding § 8.1.1: a malformed sequence is one replacement character, up to the byte that spoils it. */
function readUtf8(lead: i32, to: i32): i32 {
  if (lead < 0xc2 || lead > 0xf4) return REPLACEMENT;
  let left = lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
  let code = lead & (0x3f >> left);
  let least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  let most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  for (; left > 0; left--, after++) {
    const byte = byteAt(after);
    if (after == to || byte < least || byte > most) return REPLACEMENT;
    code = (code << 6) | (byte & 0x3f);
    least = 0x80;
    most = 0xbf;
  }
  return code;
}

/** HTML § 13.2.5.75–80. */
function readNumber(from: i32, to: i32): i32 {
  const isHex = from < to && (byteAt(from) | 0x20) == 0x78;
  const first = from + i32(isHex);
  let at = first;
  let code = 0;
  for (; at < to; at++) {
    const byte = byteAt(at);
    const digit = isDigit(byte) ? byte - 0x30 : isHex && isLetter(byte) ? (byte | 0x20) - 0x57 : 16;
    if (digit >= 16) break;
    code = min(code * (isHex ? 16 : 10) + digit, 0x110000);
  }
  if (at == first) return Char.Ampersand;
  after = at + i32(at < to && byteAt(at) == Char.Semicolon);
  if (code == 0 || code > 0x10ffff || (code & ~0x7ff) == 0xd800) return REPLACEMENT;
  return (code & ~0x1f) == 0x80 ? <i32>load<u16>(2 * (code - 0x80), C1_CHARACTERS) : code;
}

/** HTML § 13.2.5.73: the longest name counts. In an attribute, `&copy=3` stays as it is. */
function readName(from: i32, to: i32, inAttribute: bool): i32 {
  let at = from;
  while (at < min(to, from + MAX_NAME_LENGTH) && (isLetter(byteAt(at)) || isDigit(byteAt(at)))) at++;
  const next = at < to ? byteAt(at) : 0;
  let code = next == Char.Semicolon ? lookUp(from, at + 1) : 0;
  if (inAttribute) {
    if (code == 0 && next != Char.Equals) code = lookUp(from, at);
  } else {
    for (at = min(at, from + MAX_BARE_NAME_LENGTH); code == 0 && at > from; at--) code = lookUp(from, at);
  }
  return code ? code : Char.Ampersand;
}

/** An entry is two characters of four bytes each, the length of the name, and the name. Returns 0 for none. */
function lookUp(from: i32, to: i32): i32 {
  let hash = 0;
  for (let at = from; at < to; at++) hash = hash * 31 + byteAt(at);
  for (let entry: usize; (entry = load<u16>(2 * (hash & (Size.ReferenceSlots - 1)), REFERENCE_SLOTS)); hash++) {
    entry += REFERENCES;
    if (<i32>load<u8>(entry, 8) != to - from || !areSame(entry + 9, Area.Input + from, to - from)) continue;
    after = to;
    second = load<i32>(entry, 4);
    return load<i32>(entry);
  }
  return 0;
}

/** Writes a character as UTF-16, and returns the address after it. */
@inline export function writeCharacter(out: usize, code: i32): usize {
  if (code < 0x10000) {
    store<u16>(out, code);
    return out + 2;
  }
  store<u16>(out, 0xd7c0 + (code >> 10));
  store<u16>(out, 0xdc00 | (code & 0x3ff), 2);
  return out + 4;
}
