// What JavaScript and the WebAssembly module must agree on. The build turns each of these objects into an enum of the
// module, and the order of the fields is that in which the module writes them.
import { ATTRIBUTE_IDS } from "./attributes.js";
import { TAG_IDS } from "./elements.js";
import { TRIE_ROOT } from "./name-trie.js";

const KIB = 1024;

/** Addresses in the module's memory. Its own tables lie below them, and a tree is built above the input. */
export const Area = {
  Tape: 2048 * KIB,
  /** A short text that is no part of the input. */
  Aside: 2560 * KIB,
  Input: 2624 * KIB,
} as const;

export const Size = {
  /** Bytes after the input that the module writes and reads. */
  Padding: 64,
  Aside: 60 * KIB,
  /** The tape is handed over at this length. It has as much room again for the last token. */
  TapeWords: 64 * KIB,
  /** Of one tag. Millions would fill the memory. */
  Attributes: 10_000,
  /** An attribute on the tape has the first five fields of `SpanField`, and one in a tree all six. */
  SpanWords: 5,
  TreeSpanWords: 6,
  ElementWords: 16,
  TextWords: 6,
  LinkSlotBits: 13,
  ReferenceSlots: 8192,
  AttributeIds: ATTRIBUTE_IDS,
  TagIds: TAG_IDS,
  TrieRoot: TRIE_ROOT,
} as const;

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

/** A token on the tape. */
export const TokenField = {
  Kind: 0,
  TextStart: 1,
  TextEnd: 2,
  Start: 3,
  End: 4,
  Tag: 5,
  NameEnd: 6,
  SelfClosing: 7,
  Around: 8,
  Inside: 9,
  RawTextEnd: 10,
  SpanCount: 11,
  Spans: 12,
} as const;

/** An attribute. `Value` is the number of its decoded value, or -1 if it has been left in the source. */
export const SpanField = { Id: 0, NameStart: 1, NameEnd: 2, ValueStart: 3, ValueEnd: 4, Value: 5 } as const;

/** The scanner's tape holds start tags, and these records of four words. A range is two byte offsets. */
export const Event = {
  /** The bytes of all text, of that outside the boilerplate, and of the page's own prose. */
  End: 5,
  /** A range and its `Zone`. */
  Text: 6,
  Boundary: 7,
  /** The range of a reference, and the slot in which its string is to be kept. */
  NewLink: 8,
  /** The offset of a plain hyperlink's tag, and the slot of its reference. */
  Link: 9,
  /** Around the text of the latest hyperlink. */
  LinkStart: 10,
  LinkEnd: 11,
  /** The range of a medium's source. For a profile, JavaScript turns it into a `MediaHash` and the hash. */
  Media: 12,
  MediaHash: 13,
  /** A range of CSS in SVG, and whether it is a CDATA section. */
  StyleSheet: 14,
  /** A range of text in `noscript`. */
  Fallback: 15,
  /** A short range of text that ends in dots. */
  TrailsOff: 16,
  /** The range of the start tag of a container with nothing in it. */
  Hollow: 17,
  /** The range inside a named container with little text, and the bytes of that text. */
  Brief: 18,
  /** Follows `Brief`: the range of the name, and whether the container is a section. */
  BriefName: 19,
  /** The offsets of a control's start tag and of the end of its name, and its `ControlFlag`s. */
  Control: 20,
} as const;

export const ControlFlag = { FollowsList: 1, InNavigation: 2, InForm: 4 } as const;

/** For the signs that scripts build a page: two lengths of text in bytes, and how many signs are kept. */
export const Shell = { Placeholder: 40, Brief: 200, MaxKept: 32, MaxControls: 256 } as const;

/** A node of a tree. It is known by the place of its first word, and the nodes inside an element follow it. */
export const Field = {
  /** 0 for a text. */
  Tag: 0,
  /** The place after the node and all that is inside it. */
  End: 1,
  Flags: 2,
  Size: 3,

  /** A text's range in the tree's text. */
  From: 4,
  To: 5,

  Parent: 4,
  /** An element's number in document order. */
  Index: 5,
  Linked: 6,
  /** Doubled, since it comes in halves. */
  Prose: 7,
  Loose: 8,
  LooseLinked: 9,
  Holds: 10,
  /** The offset of its start tag. */
  Source: 11,
  FirstSpan: 12,
  SpansEnd: 13,
  /** Two words, with a bit for the id of each of its attributes. */
  Present: 14,
} as const;

export const Flag = {
  /** Of a text: it has other white space than single plain spaces. */
  Untidy: 1,
  /** Of a text: its range is one of the source's bytes. */
  InSource: 2,
  /** Of a text: it starts or ends with white space of any kind. */
  SpaceBefore: 4,
  SpaceAfter: 8,
  /** Of a text: it has a sign that may mean something inside a line of Markdown. */
  Signs: 16,
  /** Of an element: its sums must be made anew. */
  Stale: 32,
  Dropped: 64,
  Apart: 128,
  /** Of an element: it has a `Gloss`. */
  Glossed: 256,
  /** Of an element: a formula stands for all that is inside it, so its sums are final. */
  Sealed: 512,
} as const;

/** Which part of the reading budget has run out. */
export const Spent = { Nothing: 0, Elements: 1, Pieces: 2, Characters: 3 } as const;

/** What building a tree gives. All but the last are addresses. */
export const TreeField = {
  Nodes: 0,
  /** The place of each element. */
  Places: 1,
  Bounds: 2,
  BoundsEnd: 3,
  Values: 4,
  ValuesEnd: 5,
  Text: 6,
  TextEnd: 7,
  Spent: 8,
} as const;

/** What profiling a text gives. */
export const ProfileField = {
  Features: 0,
  Count: 1,
  IsEmpty: 2,
  HasMain: 3,
  Words: 4,
  LowHash: 5,
  HighHash: 6,
  Opening: 7,
  OpeningBytes: 8,
} as const;
