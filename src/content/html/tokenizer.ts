import { ATTRIBUTE_IDS, ATTRIBUTE_TRIE } from "./attributes.js";
import { findByte, findByteBelow, hasWordAt, isLetter, isSpace, skipSpace } from "./bytes.js";
import { TAG_TRIE, Tag, unlistedTagId } from "./elements.js";
import { TRIE_ROOT } from "./name-trie.js";
import { bogusCommentEnd, commentEnd, rawTextEnd, scriptEnd } from "./opaque-spans.js";
import { attributeValue, cachedString } from "./strings.js";

export const Token = {
  /** The input has ended, perhaps inside a tag, which then does not count. */
  End: 0,
  StartTag: 1,
  EndTag: 2,
  /** Also a doctype, a processing instruction or any other bogus comment. */
  Comment: 3,
  /** `start` and `end` enclose the section's content. */
  Cdata: 4,
} as const;
export type Token = (typeof Token)[keyof typeof Token];

export type AttributeListener = (nameStart: number, nameEnd: number, valueStart: number, valueEnd: number) => void;

const BANG = 0x21;
const DOUBLE_QUOTE = 0x22;
const AMPERSAND = 0x26;
const SINGLE_QUOTE = 0x27;
const SLASH = 0x2f;
const LESS_THAN = 0x3c;
const EQUALS = 0x3d;
const GREATER_THAN = 0x3e;
const QUESTION_MARK = 0x3f;
const CDATA_OPENING = "<![CDATA[";

// Constants of this module, unlike imports, are compiled into the loops that use them.
const ROOT = TRIE_ROOT;
const { columns: TAG_COLUMNS, cells: TAG_CELLS } = TAG_TRIE;
const { columns: ATTRIBUTE_COLUMNS, cells: ATTRIBUTE_CELLS } = ATTRIBUTE_TRIE;

/**
 * The tokenizer of HTML § 13.2.5 as a cursor over UTF-8 bytes. It allocates nothing as it moves: `next` describes
 * a token by ids and byte offsets in fields that hold until the next call. The text before that token is the range
 * from `textStart` to `textEnd`.
 *
 * As in the standard, the tree builder steers it, through `skipRawText` and the argument of `next`.
 */
export class Tokenizer {
  readonly bytes: Buffer;
  readonly view: DataView;
  textStart = 0;
  textEnd = 0;
  start = 0;
  end = 0;
  tag = 0;
  nameEnd = 0;
  selfClosing = false;
  /** The first `attributeCount` entries are the tag's attributes that have an id, in order, without repeats. */
  readonly attributes: number[] = new Array(ATTRIBUTE_IDS).fill(0);
  attributeCount = 0;
  /** By attribute id, without quotes. Never cleared: an offset before the tag's own belongs to an earlier tag. */
  readonly valueStarts: number[] = new Array(ATTRIBUTE_IDS).fill(0);
  readonly valueEnds: number[] = new Array(ATTRIBUTE_IDS).fill(0);
  private readonly onAttribute: AttributeListener | undefined;
  private readonly length: number;
  private position = 0;

  /** `onAttribute` hears of every attribute as it is read: repeated ones and those without an id too. */
  constructor(bytes: Buffer, onAttribute?: AttributeListener) {
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.length = bytes.length;
    this.onAttribute = onAttribute;
    if (hasWordAt(bytes, 0, "\xef\xbb\xbf")) this.position = 3;
  }

  next(allowCdata: boolean): Token {
    const bytes = this.bytes;
    const length = this.length;
    this.textStart = this.position;
    for (let at = this.position; at < length - 2; at++) {
      if (bytes[at] !== LESS_THAN) {
        at = findByte(this.view, LESS_THAN, at + 1, length);
        if (at >= length - 2) break;
      }
      const second = bytes[at + 1]!;
      const isEndTag = second === SLASH;
      const nameStart = isEndTag ? at + 2 : at + 1;
      if (isLetter(bytes[nameStart]!)) {
        this.textEnd = this.start = at;
        if (!this.readTag(nameStart)) return Token.End;
        return isEndTag ? Token.EndTag : Token.StartTag;
      }
      if (isEndTag || second === BANG || second === QUESTION_MARK) return this.readDeclaration(at, allowCdata);
    }
    return this.readEnd();
  }

  /** Moves past the content of the raw text element just opened, which runs from `end` to the offset returned. */
  skipRawText(): number {
    const { bytes, tag, end } = this;
    if (tag === Tag.Plaintext) this.position = bytes.length;
    else if (tag === Tag.Script) this.position = scriptEnd(bytes, end);
    else this.position = rawTextEnd(bytes, end, bytes.toString("latin1", this.start + 1, this.nameEnd).toLowerCase());
    return this.position;
  }

  has(attribute: number): boolean {
    return this.valueStarts[attribute]! > this.start;
  }

  /** The decoded value of one of the tag's attributes. */
  value(attribute: number): string | undefined {
    if (!this.has(attribute)) return undefined;
    return attributeValue(this.bytes, this.valueStarts[attribute]!, this.valueEnds[attribute]!);
  }

  /** The value in lower case and trimmed, or "" without the attribute. */
  keyword(attribute: number): string {
    if (!this.has(attribute)) return "";
    const [start, end] = [this.valueStarts[attribute]!, this.valueEnds[attribute]!];
    // Nothing at or below "&" means nothing to decode.
    const isPlain = findByteBelow(this.view, AMPERSAND + 1, start, end) === end;
    const value = isPlain ? cachedString(this.bytes, this.view, start, end) : attributeValue(this.bytes, start, end);
    return value.trim().toLowerCase();
  }

  /** Returns whether the tag is complete. */
  private readTag(nameStart: number): boolean {
    const bytes = this.bytes;
    const length = this.length;
    let at = nameStart;
    let row = ROOT;
    for (; at < length; at++) {
      const column = TAG_COLUMNS[bytes[at]!]!;
      if (column === 0) break;
      row = TAG_CELLS[row + column]!;
    }
    this.tag = TAG_CELLS[row]! || unlistedTagId(bytes, nameStart, at);
    this.nameEnd = at;
    this.attributeCount = 0;
    this.selfClosing = false;
    if (at < length && bytes[at] !== GREATER_THAN) at = this.readAttributes(at);
    this.position = this.end = at < length ? at + 1 : length;
    return at < length;
  }

  /** HTML § 13.2.5.32–40. Returns the offset of the tag's `>`, or at least the length of the input. */
  private readAttributes(from: number): number {
    const bytes = this.bytes;
    const length = this.length;
    let at = from;
    while (at < length) {
      const first = bytes[at]!;
      if (first === GREATER_THAN) break;
      if (ATTRIBUTE_COLUMNS[first] === 0 && first !== EQUALS) {
        at++;
        if (first === SLASH && at < length && bytes[at] === GREATER_THAN) this.selfClosing = true;
        continue;
      }

      // A leading "=" is part of the name. Its column leads from the root to the dead end.
      const nameStart = at;
      let row = ATTRIBUTE_CELLS[ROOT + ATTRIBUTE_COLUMNS[first]!]!;
      for (at++; at < length; at++) {
        const column = ATTRIBUTE_COLUMNS[bytes[at]!]!;
        if (column === 0) break;
        row = ATTRIBUTE_CELLS[row + column]!;
      }
      const nameEnd = at;

      let valueStart = at;
      let valueEnd = at;
      if (at < length && bytes[at] !== EQUALS) at = skipSpace(bytes, at, length);
      if (at < length && bytes[at] === EQUALS) {
        at++;
        if (at < length && bytes[at] !== DOUBLE_QUOTE) at = skipSpace(bytes, at, length);
        if (at === length) break;
        const quote = bytes[at];
        if (quote === DOUBLE_QUOTE || quote === SINGLE_QUOTE) {
          valueStart = ++at;
          at = findByte(this.view, quote, at, length);
          valueEnd = at++;
        } else {
          valueStart = at;
          while (at < length && bytes[at] !== GREATER_THAN && !isSpace(bytes[at]!)) at++;
          valueEnd = at;
        }
      }

      // Of two attributes with one name, the first counts (§ 13.2.5.33).
      const attribute = ATTRIBUTE_CELLS[row]!;
      if (attribute !== 0 && !this.has(attribute)) {
        this.attributes[this.attributeCount++] = attribute;
        this.valueStarts[attribute] = valueStart;
        this.valueEnds[attribute] = valueEnd;
      }
      this.onAttribute?.(nameStart, nameEnd, valueStart, valueEnd);
    }
    return at;
  }

  /** Markup that is no tag (HTML § 13.2.5.41, 42 and 69). */
  private readDeclaration(start: number, allowCdata: boolean): Token {
    const bytes = this.bytes;
    this.textEnd = this.start = start;
    if (allowCdata && bytes.toString("latin1", start, start + CDATA_OPENING.length) === CDATA_OPENING) {
      this.start = start + CDATA_OPENING.length;
      const closing = bytes.indexOf("]]>", this.start);
      this.end = closing === -1 ? bytes.length : closing;
      this.position = closing === -1 ? bytes.length : closing + 3;
      return Token.Cdata;
    }
    const isComment = hasWordAt(bytes, start, "<!--");
    this.position = this.end = isComment ? commentEnd(bytes, start + 4) : bogusCommentEnd(bytes, start + 2);
    return Token.Comment;
  }

  /** Two bytes are too few for a whole token, but they can begin one, and are then no text. */
  private readEnd(): Token {
    const bytes = this.bytes;
    const length = this.length;
    const last = length - 2 >= this.position && bytes[length - 2] === LESS_THAN ? bytes[length - 1]! : 0;
    this.textEnd = this.start = isLetter(last) || last === BANG || last === QUESTION_MARK ? length - 2 : length;
    this.position = this.end = length;
    return Token.End;
  }
}
