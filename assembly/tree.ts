// Builds a page's tree as one run of words in document order, with its text and its attributes' values decoded to
// UTF-16. src/content/html/layout.ts says what the words are. Nothing is searched, so time is linear.
import { areSame, byteAt, Char, hashOf, length, skipSpace } from "./bytes";
import { after, readCharacter, REPLACEMENT, second, writeCharacter } from "./characters";
import { Area, Context, Field, Flag, Limit, Size, Spent, Tag, TEXT_BYTES, TextByte, Token, Trait } from "./generated";
import { apply, inside, peek, rawTextEnd } from "./markup";
import { holdsForeign, traitsOf } from "./open-elements";
import {
  attributeCount,
  end,
  present,
  selfClosing,
  Span,
  spanAt,
  spanCount,
  start,
  tag,
  textEnd,
  textStart,
} from "./tokenizer";

@unmanaged class Open {
  node: i32;
  tag: i32;
  /** The place of the next element outwards with this tag, or 0. */
  namesake: i32;
  /** The traits of this element and of all around it. */
  traits: i32;
  holdsForeign: bool;
}

/** A longer value is left in the source, for JavaScript to decode if it is ever asked for. */
const MAX_VALUE_LENGTH = 400;
const VALUE_SLOT_BITS = 11;
const ATTRIBUTE_BYTES = 4 * Size.TreeSpanWords;

const OPEN_BYTES = 32;
const OPEN = memory.data((Limit.Nesting + 2) * OPEN_BYTES, 16);
/** For each tag id, the place in `OPEN` of the innermost such element, or 0. */
const PLACES = memory.data(2 * Size.TagIds, 2);
/** By a value's hash, the address of a recent attribute that may have it too. */
const RECENT_VALUES = memory.data(4 << VALUE_SLOT_BITS, 16);

// The addresses of six lists, and of their ends.
let nodes: usize = 0;
let nodesEnd: usize = 0;
let attributes: usize = 0;
let attributesEnd: usize = 0;
let places: usize = 0;
/** Where each distinct value starts among `values`, and where the last one ends. */
let bounds: usize = 0;
let boundsEnd: usize = 0;
let values: usize = 0;
let valuesEnd: usize = 0;
let text: usize = 0;
let textTop: usize = 0;

let depth = 0;
/** The text node that further text would continue, or 0. */
let openText = 0;
let elementCount = 0;
let piecesLeft = 0;
let charactersLeft = 0;
let spent = Spent.Nothing;

/** Builds the tree of the input, and returns the address of the results, in the order of `TreeField`. */
export function buildTree(): usize {
  allocate();
  elementCount = openText = 0;
  piecesLeft = Limit.Pieces;
  charactersLeft = Limit.Characters;
  spent = Spent.Nothing;
  opened(0).tag = Tag.Document;
  addElement(Tag.Document);

  for (let kind = Token.Comment; kind != Token.End && spent == Spent.Nothing; ) {
    kind = peek();
    if (textEnd > textStart) addText(textStart, textEnd, true);
    if (spent != Spent.Nothing) break;
    apply(kind);
    if (kind == Token.StartTag) startElement();
    else if (kind == Token.EndTag) endElement();
    else if (kind == Token.Cdata) addText(start, end, false);
  }
  closeFrom(1);
  set(0, Field.End, nextNode());
  return results();
}

/** Makes room for the most that the input or the budget can give. Memory that is never touched costs nothing. */
function allocate(): void {
  const elements = min<i32>(length / 3, Limit.Elements) + 3;
  const spans = min<i32>(length / 2, Limit.Pieces + Size.Attributes + Size.AttributeIds) + 1;
  nodesEnd = nodes = (Area.Input + length + Size.Padding + 15) & ~15;
  // An element's two tags can each be followed by a text.
  attributesEnd = attributes = nodes + 4 * elements * (Size.ElementWords + 2 * Size.TextWords);
  places = attributes + spans * ATTRIBUTE_BYTES;
  bounds = places + 4 * elements;
  boundsEnd = bounds + 4;
  valuesEnd = values = boundsEnd + 4 * spans;
  textTop = text = values + 2 * length;
  const missingPages = <i32>((text + 2 * length + 16) >> 16) + 1 - memory.size();
  if (missingPages > 0 && memory.grow(missingPages) < 0) unreachable();
  store<i32>(bounds, 0);
  memory.fill(RECENT_VALUES, 0, 4 << VALUE_SLOT_BITS);
}

/** The four lists of words are moved together, to be copied out as one. */
function results(): usize {
  const fields = memory.data(9 * 4, 4);
  store<usize>(fields, nodes);
  store<usize>(fields, append(attributes, attributesEnd), 4);
  store<usize>(fields, append(places, places + 4 * elementCount), 8);
  store<usize>(fields, append(bounds, boundsEnd), 12);
  store<usize>(fields, values, 16);
  store<usize>(fields, valuesEnd, 20);
  store<usize>(fields, text, 24);
  store<usize>(fields, textTop, 28);
  store<i32>(fields, spent, 32);
  return fields;
}

function append(from: usize, to: usize): usize {
  memory.copy(nodesEnd, from, to - from);
  nodesEnd += to - from;
  return nodesEnd;
}

@inline function get(node: i32, field: Field): i32 {
  return load<i32>(nodes + 4 * (node + field));
}

@inline function set(node: i32, field: Field, value: i32): void {
  store<i32>(nodes + 4 * (node + field), value);
}

@inline function nextNode(): i32 {
  return <i32>(nodesEnd - nodes) >> 2;
}

@inline function spend(pieces: i32): void {
  if ((piecesLeft -= pieces) < 0 && spent == Spent.Nothing) spent = Spent.Pieces;
}

// Which elements a tag opens and closes.

@inline function opened(place: i32): Open {
  return changetype<Open>(OPEN + place * OPEN_BYTES);
}

@inline function placeOf(id: i32): i32 {
  return load<u16>(2 * id, PLACES);
}

function closeFrom(place: i32): void {
  for (; depth >= place; depth--) {
    const element = opened(depth);
    set(element.node, Field.End, nextNode());
    store<u16>(2 * element.tag, element.namesake, PLACES);
    openText = 0;
  }
}

/** Closes the innermost element with this tag, unless the one at `wall` stands within it. */
@inline function closeWithin(id: i32, wall: i32): void {
  const place = placeOf(id);
  if (place > 0 && place >= wall) closeFrom(place);
}

function cellWall(): i32 {
  const cell = max(placeOf(Tag.Td), placeOf(Tag.Th));
  return max(max(placeOf(Tag.Table), cell), max(placeOf(Tag.Caption), placeOf(Tag.Template)));
}

function itemWall(): i32 {
  const list = max(max(placeOf(Tag.Ul), placeOf(Tag.Ol)), max(placeOf(Tag.Menu), placeOf(Tag.Dir)));
  return max(list, max(placeOf(Tag.Dl), placeOf(Tag.Table)));
}

function paragraphWall(): i32 {
  const box = max(max(placeOf(Tag.Table), placeOf(Tag.Button)), placeOf(Tag.Object));
  return max(box, max(max(placeOf(Tag.Noscript), placeOf(Tag.Template)), placeOf(Tag.Svg)));
}

/** Closes the elements whose end tags the start tag implies. */
@inline function closeImplied(traits: i32): void {
  const table = placeOf(Tag.Table);
  if (tag == Tag.A) {
    if (placeOf(Tag.A)) closeWithin(Tag.A, cellWall());
  } else if (tag == Tag.Li) closeWithin(Tag.Li, itemWall());
  else if (tag == Tag.Option) closeWithin(Tag.Option, table);
  else if (tag == Tag.Dd || tag == Tag.Dt) {
    closeWithin(Tag.Dd, itemWall());
    closeWithin(Tag.Dt, itemWall());
  } else if (tag == Tag.Rt || tag == Tag.Rp) {
    closeWithin(Tag.Rt, table);
    closeWithin(Tag.Rp, table);
  } else if (traits & Trait.TablePart && tag != Tag.Caption && tag != Tag.Colgroup) closeTableParts(table);
  if (traits & Trait.Block && placeOf(Tag.P)) closeWithin(Tag.P, paragraphWall());
  if (traits & traitsOf(opened(depth).tag) & Trait.Heading) closeFrom(depth);
}

function closeTableParts(table: i32): void {
  closeWithin(Tag.Td, table);
  closeWithin(Tag.Th, table);
  if (tag == Tag.Td || tag == Tag.Th) return;
  closeWithin(Tag.Tr, table);
  closeWithin(Tag.Caption, table);
  if (tag == Tag.Tr) return;
  closeWithin(Tag.Tbody, table);
  closeWithin(Tag.Thead, table);
  closeWithin(Tag.Tfoot, table);
  closeWithin(Tag.Colgroup, table);
}

@inline function startElement(): void {
  const isForeign = (inside & Context.Foreign) != 0;
  // The parser renames <image> outside SVG (HTML § 13.2.6.4.7).
  const id = tag == Tag.Image && !isForeign ? Tag.Img : tag;
  const traits = traitsOf(id);
  const framesPage = id == Tag.Html || id == Tag.Head || id == Tag.Body;
  spend(attributeCount);
  if (framesPage && placeOf(id) + placeOf(Tag.Body) > 0) return;
  if (!isForeign) {
    while (opened(depth).holdsForeign) closeFrom(depth);
    if (opened(depth).tag == Tag.Head && !(traits & Trait.InHead)) closeFrom(depth);
    if (id == Tag.Body) closeWithin(Tag.Head, 0);
    closeImplied(traits);
  } else if (opened(depth).tag == Tag.Head) closeFrom(depth);

  const node = addElement(id);
  if (spanCount > 0) addAttributes(node);
  const isEmpty = isForeign ? selfClosing : (traits & Trait.Childless) != 0 && !framesPage;
  // Past the limit an element stays empty and its content follows it, as in browsers. Raw text must not do that.
  if (isEmpty || depth + 1 >= Limit.Nesting + i32(rawTextEnd >= 0)) return;
  const around = opened(depth).traits;
  const element = opened(++depth);
  element.node = node;
  element.tag = id;
  element.namesake = placeOf(id);
  element.traits = around | traits;
  element.holdsForeign = holdsForeign(inside);
  store<u16>(2 * id, depth, PLACES);
  if (rawTextEnd <= end) return;
  if (id == Tag.Script || id == Tag.Style) addCode();
  else addText(end, rawTextEnd, id == Tag.Title || id == Tag.Textarea);
}

@inline function endElement(): void {
  // Browsers keep whatever follows these two inside the body.
  if (tag == Tag.Body || tag == Tag.Html) return;
  const traits = traitsOf(tag);
  if (tag == opened(depth).tag) closeFrom(depth);
  else if (traits & Trait.Heading) {
    for (let heading = Tag.H1; heading <= Tag.H6; heading++) closeWithin(heading, cellWall());
  } else if (tag == Tag.Br || (tag == Tag.P && placeOf(Tag.P) == 0)) addElement(tag);
  else closeWithin(tag, tag == Tag.Table || traits & Trait.TablePart ? placeOf(Tag.Table) : cellWall());
}

// Nodes.

@inline function addElement(id: i32): i32 {
  const node = nextNode();
  for (let at = 0; at < 4 * Size.ElementWords; at += 16) v128.store(nodesEnd + at, i32x4.splat(0));
  nodesEnd += 4 * Size.ElementWords;
  set(node, Field.Tag, id);
  set(node, Field.End, node + Size.ElementWords);
  set(node, Field.Flags, Flag.Stale);
  set(node, Field.Parent, opened(depth).node);
  set(node, Field.Index, elementCount);
  set(node, Field.Source, start);
  store<i32>(places + 4 * elementCount, node);
  openText = 0;
  // The document is not counted.
  if (elementCount++ > Limit.Elements && spent == Spent.Nothing) spent = Spent.Elements;
  return node;
}

function addAttributes(node: i32): void {
  set(node, Field.FirstSpan, <i32>(attributesEnd - attributes) >> 2);
  store<u64>(nodes + 4 * (node + Field.Present), present);
  for (let index = 0; index < spanCount; index++) {
    const span = spanAt(index);
    const isKept = span.id != 0 && span.valueEnd - span.valueStart <= MAX_VALUE_LENGTH;
    v128.store(attributesEnd, v128.load(changetype<usize>(span)));
    changetype<Span>(attributesEnd).valueEnd = span.valueEnd;
    store<i32>(attributesEnd, isKept ? valueOf(span) : -1, offsetof<Span>());
    attributesEnd += ATTRIBUTE_BYTES;
  }
  set(node, Field.SpansEnd, <i32>(attributesEnd - attributes) >> 2);
}

/** The number of an attribute's value. A page repeats its classes and links, and most repeats get the same number. */
@inline function valueOf(span: Span): i32 {
  const from = span.valueStart;
  const to = span.valueEnd;
  const slot = 4 * (hashOf(from, to) >>> (32 - VALUE_SLOT_BITS));
  const recent = load<usize>(slot, RECENT_VALUES);
  if (recent != 0) {
    const other = changetype<Span>(recent);
    const isSame =
      other.valueEnd - other.valueStart == to - from &&
      areSame(Area.Input + other.valueStart, Area.Input + from, to - from);
    if (isSame) return load<i32>(recent, offsetof<Span>());
  }
  store<usize>(slot, attributesEnd, RECENT_VALUES);
  let out = valuesEnd;
  for (let at = from; at < to; ) {
    const byte = byteAt(at);
    if (<i32>load<u8>(byte, TEXT_BYTES) < TextByte.Rare) {
      store<u16>(out, byte);
      out += 2;
      at++;
      continue;
    }
    const code = readCharacter(at, to, true, true);
    out = writeCharacter(out, code ? code : REPLACEMENT);
    if (second) out = writeCharacter(out, second);
    at = after;
  }
  valuesEnd = out;
  store<i32>(boundsEnd, <i32>(out - values) >> 1);
  boundsEnd += 4;
  return (<i32>(boundsEnd - bounds) >> 2) - 2;
}

@inline function addTextNode(flags: i32, from: i32): i32 {
  const node = nextNode();
  nodesEnd += 4 * Size.TextWords;
  set(node, Field.Tag, 0);
  set(node, Field.End, node + Size.TextWords);
  set(node, Field.Flags, flags);
  set(node, Field.Size, 0);
  set(node, Field.From, from);
  return node;
}

/** Scripts and style sheets are most of many pages, and are seldom asked for, so they stay in the source. */
function addCode(): void {
  set(addTextNode(Flag.InSource, end), Field.To, rawTextEnd);
}

// The text node that is being written.
let size = 0;
let textFlags = 0;
let endsInSpace = 0;

function addText(from: i32, to: i32, hasReferences: bool): void {
  if (opened(depth).tag == Tag.Head && skipSpace(from) < to) closeFrom(depth);
  const isVerbatim = (opened(depth).traits & Trait.Verbatim) != 0;
  const first = textTop;
  size = 0;
  textFlags = 0;
  if (openText) spend(1);
  else endsInSpace = 0;
  // A byte takes at most one of each budget, so a stretch of this length can overdraw them by one at most.
  for (let at = from; at < to && spent == Spent.Nothing; ) {
    if (charactersLeft <= 0) spent = Spent.Characters;
    else at = readText(at, min(to, at + min(piecesLeft + 1, charactersLeft)), to, isVerbatim, hasReferences);
  }
  if (textTop == first) return;
  if (!openText) openText = addTextNode(0, <i32>(first - text) >> 1);
  set(openText, Field.To, <i32>(textTop - text) >> 1);
  set(openText, Field.Size, get(openText, Field.Size) + size);
  let flags = (get(openText, Field.Flags) & ~Flag.SpaceAfter) | textFlags;
  if (isSpaceAt(text + 2 * get(openText, Field.From))) flags |= Flag.SpaceBefore;
  if (isSpaceAt(textTop - 2)) flags |= Flag.SpaceAfter;
  set(openText, Field.Flags, flags);
}

@inline function isSpaceAt(address: usize): bool {
  const code: i32 = load<u16>(address);
  return code <= Char.Space || (code >= 0xa0 && isWideSpace(code));
}

/** Reads the characters that start before `stop`, and returns the offset after them. */
@inline function readText(from: i32, stop: i32, to: i32, isVerbatim: bool, hasReferences: bool): i32 {
  const rare: i32 = isVerbatim ? TextByte.Space : TextByte.Rare;
  let at = from;
  let lines = 0;
  let characters = 0;
  let kinds = 0;
  while (at < stop) {
    // Plain ASCII takes no branch: a space after a space is written, and then written over.
    const first = at;
    let out = textTop;
    let wasSpace = endsInSpace;
    let spaces = 0;
    for (let byte: i32, kind: i32; at < stop && (kind = load<u8>((byte = byteAt(at)), TEXT_BYTES)) < rare; at++) {
      const isSpace = i32(kind >= TextByte.Space);
      kinds |= kind;
      store<u16>(out, max<i32>(byte, Char.Space));
      out += 2 - 2 * (isSpace & wasSpace);
      wasSpace = isSpace;
      spaces += isSpace;
      lines += kind >> 2;
    }
    textTop = out;
    endsInSpace = wasSpace;
    size += at - first - spaces;
    characters += at - first;
    if (at == stop) break;

    const code = readCharacter(at, to, hasReferences, false);
    lines += i32(code == Char.LineFeed || (byteAt(at) == Char.Ampersand && after > at + 1));
    characters += 1 + i32(code > 0xffff);
    addCharacter(code, isVerbatim);
    if (second) addCharacter(second, isVerbatim);
    at = after;
  }
  if (kinds & TextByte.Sign) textFlags |= Flag.Signs;
  charactersLeft -= characters;
  spend(lines);
  return at;
}

function addCharacter(code: i32, isVerbatim: bool): void {
  if (isControl(code)) return;
  const isSpace = code <= Char.Space;
  if (isSpace && !isVerbatim) {
    if (!endsInSpace) textTop = writeCharacter(textTop, Char.Space);
  } else {
    if (isSpace ? code != Char.Space || endsInSpace != 0 : isWideSpace(code)) textFlags |= Flag.Untidy;
    if (code == Char.Ampersand || (code < 0x80 && <i32>load<u8>(code, TEXT_BYTES) == TextByte.Sign)) textFlags |= Flag.Signs;
    // A CJK character counts as the letters that it replaces.
    if (!isSpace && code != 0xa0) size += (code > 0x3000 && code < 0xd800) || code > 0xffff ? 2 : 1;
    textTop = writeCharacter(textTop, code);
  }
  endsInSpace = i32(isSpace);
}

/** C0 and C1 controls other than white space, soft hyphens, zero-width spaces, and overrides of text direction. */
@inline function isControl(code: i32): bool {
  if (code < 0x2000) return code < 0x09 || <u32>(code - 0x0e) < 0x12 || <u32>(code - 0x7f) < 0x21 || code == 0xad;
  return code == 0x200b || <u32>(code - 0x202a) < 5 || <u32>(code - 0x2066) < 4 || code == 0xfeff;
}

/** What JavaScript's `\s` matches beyond ASCII. */
@inline function isWideSpace(code: i32): bool {
  if (code < 0x2000) return code == 0xa0 || code == 0x1680;
  return code <= 0x200a || code == 0x2028 || code == 0x2029 || code == 0x202f || code == 0x205f || code == 0x3000;
}
