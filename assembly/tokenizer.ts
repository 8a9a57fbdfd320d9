// The tokenizer of HTML § 13.2.5, as a cursor. `readToken` describes a token in the variables below, by ids and byte
// offsets. As in the standard, it is steered from outside: see markup.ts.
import { byteAt, Char, findByte, hasWordAt, isLetter, isSpace, length, lowerCase, skipSpace, vectorAt } from "./bytes";
import { Area, ATTRIBUTE_CELLS, ATTRIBUTE_COLUMNS, Size, Tag, TAG_CELLS, TAG_COLUMNS, Token } from "./generated";

/** A tag's attribute. The value's offsets are without its quotes. */
@unmanaged export class Span {
  /** 0 if its name has no id, or if an earlier attribute of the tag has that name. */
  id: i32;
  nameStart: i32;
  nameEnd: i32;
  valueStart: i32;
  valueEnd: i32;
}

const SPANS = memory.data((Size.Attributes + Size.AttributeIds) * offsetof<Span>(), 4);
const SPANS_BY_ID = memory.data(Size.AttributeIds * 4, 4);

/** The text before the token. */
export let textStart = 0;
export let textEnd = 0;
export let start = 0;
export let end = 0;
export let tag = 0;
export let nameEnd = 0;
export let selfClosing = false;
/** Past `Size.Attributes`, only those with an id are kept. */
export let spanCount = 0;
export let attributeCount = 0;
/** A bit for the id of each of the tag's attributes. */
export let present: u64 = 0;
let position = 0;

export function rewind(): void {
  position = hasWordAt(0, "\xef\xbb\xbf") ? 3 : 0;
}

@inline export function spanAt(index: i32): Span {
  return changetype<Span>(SPANS + index * offsetof<Span>());
}

@inline export function has(attribute: i32): bool {
  return ((present >> attribute) & 1) != 0;
}

/** The tag must have the attribute. */
@inline export function spanOf(attribute: i32): Span {
  return changetype<Span>(load<usize>(4 * attribute, SPANS_BY_ID));
}

/** Whether the first word of an attribute's value is this lower-case one. */
export function says(attribute: i32, word: string): bool {
  if (!has(attribute)) return false;
  const span = spanOf(attribute);
  const first = skipSpace(span.valueStart);
  const after = first + word.length;
  return after <= span.valueEnd && hasWordAt(first, word) && (after == span.valueEnd || isSpace(byteAt(after)));
}

@inline export function readToken(allowCdata: bool): Token {
  textStart = position;
  // Two bytes are too few for a whole token.
  const last = length - 2;
  for (let at = findByte(Char.LessThan, position, last); at < last; at = findByte(Char.LessThan, at + 1, last)) {
    const second = byteAt(at + 1);
    const isEndTag = second == Char.Slash;
    const nameStart = at + 1 + i32(isEndTag);
    if (isLetter(byteAt(nameStart))) {
      textEnd = start = at;
      if (!readTag(nameStart)) return Token.End;
      return isEndTag ? Token.EndTag : Token.StartTag;
    }
    if (isEndTag || second == Char.Bang || second == Char.QuestionMark) return readDeclaration(at, allowCdata);
  }
  return readEnd();
}

/** Returns whether the tag is complete. */
@inline function readTag(nameStart: i32): bool {
  let at = nameStart;
  let row: i32 = Size.TrieRoot;
  for (let column: i32; (column = load<u8>(byteAt(at), TAG_COLUMNS)); at++) {
    row = load<u16>(2 * (row + column), TAG_CELLS);
  }
  const id: i32 = load<u16>(2 * row, TAG_CELLS);
  tag = id ? id : unlistedTag(nameStart, at);
  nameEnd = at;
  spanCount = attributeCount = 0;
  present = 0;
  selfClosing = false;
  if (byteAt(at) != Char.GreaterThan) at = readAttributes(at);
  position = end = min(at + 1, length);
  return at < length;
}

/** Names without an id share the remaining ones by hash, which is enough to pair their start and end tags. */
function unlistedTag(from: i32, to: i32): i32 {
  let hash: u32 = 0;
  for (let at = from; at < to; at++) hash = hash * 31 + lowerCase(byteAt(at));
  return Tag.FirstUnlisted + (hash % <u32>(Size.TagIds - Tag.FirstUnlisted));
}

/** HTML § 13.2.5.32–40. Returns the offset of the tag's `>`, or at least the length of the input. */
function readAttributes(from: i32): i32 {
  let at = from;
  let ids: u64 = 0;
  let kept = 0;
  let count = 0;
  for (let first: i32; (first = byteAt(at)) != Char.GreaterThan; ) {
    let column: i32 = load<u8>(first, ATTRIBUTE_COLUMNS);
    if (column == 0 && first != Char.Equals) {
      at++;
      if (first == Char.Slash && byteAt(at) == Char.GreaterThan) selfClosing = true;
      continue;
    }

    // A leading "=" is part of the name. Its column leads from the root to the dead end.
    const span = spanAt(kept);
    span.nameStart = at;
    let row: i32 = Size.TrieRoot;
    do row = load<u16>(2 * (row + column), ATTRIBUTE_CELLS);
    while ((column = load<u8>(byteAt(++at), ATTRIBUTE_COLUMNS)));
    span.nameEnd = span.valueStart = span.valueEnd = at;

    if (byteAt(at) != Char.Equals) at = skipSpace(at);
    if (byteAt(at) == Char.Equals) {
      at = skipSpace(at + 1);
      const quote = byteAt(at);
      if (quote == Char.DoubleQuote || quote == Char.SingleQuote) {
        span.valueStart = ++at;
        at = findByte(quote, at, length);
        span.valueEnd = at++;
      } else {
        span.valueStart = at;
        while (byteAt(at) != Char.GreaterThan && !isSpace(byteAt(at))) at++;
        span.valueEnd = at;
      }
    }

    // Of two attributes with one name, the first counts (§ 13.2.5.33).
    let id: i32 = load<u16>(2 * row, ATTRIBUTE_CELLS);
    if ((ids >> id) & 1) id = 0;
    span.id = id;
    ids |= <u64>1 << id;
    store<usize>(4 * id, changetype<usize>(span), SPANS_BY_ID);
    if (id != 0 || kept < Size.Attributes) kept++;
    count++;
  }
  present = ids & ~1;
  spanCount = kept;
  attributeCount = count;
  return at;
}

/** Markup that is no tag (HTML § 13.2.5.41, 42 and 69). */
function readDeclaration(from: i32, allowCdata: bool): Token {
  textEnd = start = from;
  const cdataOpening: u64 = 0x5b41544144435b21;
  if (allowCdata && load<u64>(from + 1, Area.Input) == cdataOpening) {
    start = from + 9;
    let at = findByte(Char.GreaterThan, start, length);
    while (at < length && !followsTwo(Char.ClosingBracket, at)) at = findByte(Char.GreaterThan, at + 1, length);
    end = at < length ? at - 2 : length;
    position = min(at + 1, length);
    return Token.Cdata;
  }
  // A doctype or a bogus comment ends at the first ">", quoted or not.
  const closing = hasWordAt(from, "<!--") ? commentEnd(from + 4) : findByte(Char.GreaterThan, from + 2, length);
  position = end = min(closing + 1, length);
  return Token.Comment;
}

/** The last two bytes can begin a token, and are then no text. */
function readEnd(): Token {
  const last = length - 2 >= position && byteAt(length - 2) == Char.LessThan ? byteAt(length - 1) : 0;
  textEnd = start = isLetter(last) || last == Char.Bang || last == Char.QuestionMark ? length - 2 : length;
  position = end = length;
  return Token.End;
}

/** The offset of the `>` of the comment whose `<!--` ends at `from` (HTML § 13.2.5.43–52). */
function commentEnd(from: i32): i32 {
  let at = findByte(Char.GreaterThan, from, length);
  for (; at < length; at = findByte(Char.GreaterThan, at + 1, length)) {
    // The opening dashes count towards "-->", as in "<!-->", but not towards "--!>".
    if (followsTwo(Char.Dash, at)) break;
    if (at >= from + 3 && byteAt(at - 1) == Char.Bang && followsTwo(Char.Dash, at - 1)) break;
  }
  return at;
}

/**
 * Moves past the content of the raw text element just opened, which runs from `end` to the offset returned
 * (HTML § 13.2.5.9–31).
 */
export function skipRawText(): i32 {
  let at = tag == Tag.Plaintext ? length : findMarkup(end);
  for (; at < length; at = findMarkup(at + 1)) {
    if (tag == Tag.Script && hasWordAt(at, "<!--")) at = escapeEnd(at + 4);
    if (isOwnEndTag(at)) break;
  }
  return (position = min(at, length));
}

/** The offset of the next `</` or `<!`, or at least the length of the input. */
function findMarkup(from: i32): i32 {
  const opening = i8x16.splat(<i8>Char.LessThan);
  const slash = i8x16.splat(<i8>Char.Slash);
  const bang = i8x16.splat(<i8>Char.Bang);
  const last = length;
  for (let at = from; at < last; at += 16) {
    const next = vectorAt(at + 1);
    const seconds = v128.or(i8x16.eq(next, slash), i8x16.eq(next, bang));
    const matches = i8x16.bitmask(v128.and(i8x16.eq(vectorAt(at), opening), seconds));
    if (matches) return at + ctz(matches);
  }
  return last;
}

/**
 * In a script, `<!--` and then `<script>` hide the next `</script>`. Returns the offset of the `>` that ends such an
 * escape, or of the end tag that ends the script within it.
 */
function escapeEnd(from: i32): i32 {
  let isHidden = false;
  for (let at = from; at < length; at++) {
    const byte = byteAt(at);
    if (byte == Char.GreaterThan && followsTwo(Char.Dash, at)) return at;
    if (byte != Char.LessThan) continue;
    if (isOwnEndTag(at)) {
      if (!isHidden) return at;
      isHidden = false;
    } else if (isOwnName(at + 1)) isHidden = true;
  }
  return length;
}

@inline function followsTwo(byte: i32, at: i32): bool {
  return byteAt(at - 1) == byte && byteAt(at - 2) == byte;
}

function isOwnEndTag(at: i32): bool {
  return byteAt(at) == Char.LessThan && byteAt(at + 1) == Char.Slash && isOwnName(at + 2);
}

/** Whether the name of the current start tag stands at `at`, and ends there. */
function isOwnName(at: i32): bool {
  const count = nameEnd - start - 1;
  if (at + count >= length) return false;
  for (let index = 0; index < count; index++) {
    if (lowerCase(byteAt(at + index)) != lowerCase(byteAt(start + 1 + index))) return false;
  }
  return load<u8>(byteAt(at + count), TAG_COLUMNS) == 0;
}
