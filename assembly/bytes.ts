// Every character that has a meaning in HTML syntax is ASCII, and no byte of a longer UTF-8 sequence is.
// So markup can be read from bytes, valid or not, without decoding them. Offsets count from the input's start.
import { Area, Size } from "./generated";

export const enum Char {
  Tab = 0x09,
  LineFeed = 0x0a,
  FormFeed = 0x0c,
  Return = 0x0d,
  Space = 0x20,
  Bang = 0x21,
  DoubleQuote = 0x22,
  Hash = 0x23,
  Ampersand = 0x26,
  SingleQuote = 0x27,
  Parenthesis = 0x28,
  Dash = 0x2d,
  Dot = 0x2e,
  Slash = 0x2f,
  Colon = 0x3a,
  Semicolon = 0x3b,
  LessThan = 0x3c,
  Equals = 0x3d,
  GreaterThan = 0x3e,
  QuestionMark = 0x3f,
  At = 0x40,
  Backslash = 0x5c,
  ClosingBracket = 0x5d,
}

export let length = 0;

/** The input is followed by `>`s. They end every name and run of spaces, and a vector may reach into them. */
export function setInput(bytes: i32): void {
  length = bytes;
  memory.fill(Area.Input + bytes, <u8>Char.GreaterThan, Size.Padding);
}

@inline export function byteAt(at: i32): i32 {
  return load<u8>(at, Area.Input);
}

@inline export function vectorAt(at: i32): v128 {
  return v128.load(at, Area.Input);
}

/** Tab, line feed, form feed, space, and carriage return, which HTML § 13.2.3.5 turns into a line feed. */
@inline export function isSpace(byte: i32): bool {
  return byte <= Char.Space && ((<u64>0x100003600 >> byte) & 1) != 0;
}

@inline export function isLetter(byte: i32): bool {
  return <u32>((byte | 0x20) - 0x61) < 26;
}

@inline export function isDigit(byte: i32): bool {
  return <u32>(byte - 0x30) < 10;
}

@inline export function lowerCase(byte: i32): i32 {
  return <u32>(byte - 0x41) < 26 ? byte | 0x20 : byte;
}

/** The offset of the first byte that is not white space. It may be `length`. */
@inline export function skipSpace(from: i32): i32 {
  let at = from;
  while (isSpace(byteAt(at))) at++;
  return at;
}

/** The offset of the first such byte in the range, or `end`. */
@inline export function findByte(byte: i32, from: i32, end: i32): i32 {
  const wanted = i8x16.splat(<i8>byte);
  let at = from;
  for (; at < end; at += 16) {
    const matches = i8x16.bitmask(i8x16.eq(vectorAt(at), wanted));
    if (matches) {
      at += ctz(matches);
      break;
    }
  }
  return min(at, end);
}

/** The offset of the first byte in the range that is below `limit`, or `end`. */
@inline export function findByteBelow(limit: i32, from: i32, end: i32): i32 {
  const bound = i8x16.splat(<i8>limit);
  let at = from;
  for (; at < end; at += 16) {
    const matches = i8x16.bitmask(i8x16.lt_u(vectorAt(at), bound));
    if (matches) {
      at += ctz(matches);
      break;
    }
  }
  return min(at, end);
}

/** Whether the lower-case ASCII `word` stands at `at`, in any case. */
export function hasWordAt(at: i32, word: string): bool {
  const count = word.length;
  if (at + count > length) return false;
  for (let index = 0; index < count; index++) {
    if (lowerCase(byteAt(at + index)) != word.charCodeAt(index)) return false;
  }
  return true;
}

/** A hash of a range, for a table that lasts no longer than the process. Its high bits are the best. */
@inline export function hashOf(start: i32, end: i32): u32 {
  const golden: u64 = 0x9e3779b97f4a7c15;
  let hash = <u64>(end - start);
  let at = start;
  for (; at + 8 <= end; at += 8) hash = (rotl(hash, 29) ^ load<u64>(at, Area.Input)) * golden;
  const rest = load<u64>(at, Area.Input) & ((<u64>1 << (8 * (end - at))) - 1);
  return <u32>(((rotl(hash, 29) ^ rest) * golden) >> 32);
}

/** Whether the bytes at two addresses are the same. It reads up to 15 bytes past them. */
@inline export function areSame(first: usize, second: usize, count: i32): bool {
  let at = 0;
  for (; at < count; at += 16) {
    const differences = i8x16.bitmask(i8x16.ne(v128.load(first + at), v128.load(second + at)));
    if (differences) {
      at += ctz(differences);
      break;
    }
  }
  return at >= count;
}
