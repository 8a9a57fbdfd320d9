// The crawl's pass over a page. It settles the common cases, and puts on the tape only what JavaScript must look at.
import { areSame, byteAt, Char, findByte, findByteBelow, hashOf, hasWordAt, skipSpace, vectorAt } from "./bytes";
import { Area, Attribute, Context, ControlFlag, Event, Holds, HOLDS, Limit, Shell, Size, Tag, Token, Trait, Zone } from "./generated";
import { apply, around, inside, peek, rawTextEnd } from "./markup";
import { depth, innermost, parentDepth, traitsOf } from "./open-elements";
import { clear, isFull, write, writeToken, written } from "./tape";
import {
  end,
  has,
  nameEnd,
  present,
  says,
  selfClosing,
  Span,
  spanAt,
  spanCount,
  spanOf,
  start,
  tag,
  textEnd,
  textStart,
} from "./tokenizer";

const ZONES = Zone.Boilerplate | Zone.Main;
/** With one of these, a hyperlink may have other flags than the usual. */
const QUALIFIERS: u64 =
  (<u64>1 << Attribute.Rel) |
  (<u64>1 << Attribute.OnClick) |
  (<u64>1 << Attribute.DataConfirm) |
  (<u64>1 << Attribute.DataMethod) |
  (<u64>1 << Attribute.DataTurboConfirm) |
  (<u64>1 << Attribute.DataTurboMethod);

let wantsText = false;
let wantsAnchors = false;
let atBoundary = true;
/** The depth of the open link's element, or 0 outside links. */
let linkDepth = 0;

/** The length of all visible text but that of `noscript`, roughly. */
let textBytes = 0;
/** Outside the boilerplate: all text, that outside links, and that of the main content. */
let ownBytes = 0;
let proseBytes = 0;
let mainBytes = 0;
let hasMain = false;

export function beginScan(text: bool, anchors: bool): void {
  wantsText = text || anchors;
  wantsAnchors = anchors;
  atBoundary = true;
  hasMain = false;
  linkDepth = textBytes = ownBytes = proseBytes = mainBytes = watchedCount = hollows = lastStart = lastEnd = controls = 0;
  textAtListEnd = -1;
}

/** Fills the tape with the next events, and returns its length. */
export function scan(): i32 {
  clear();
  while (!isFull()) {
    const kind = peek();
    if (textEnd > textStart) readText(textStart, textEnd, around, false);
    apply(kind);
    if (kind == Token.StartTag) readStartTag();
    else if (kind == Token.EndTag) readEndTag();
    else if (kind == Token.Cdata) readText(start, end, around, true);
    else if (kind == Token.End) {
      closeLink();
      boundary();
      write(Event.End, textBytes, ownBytes, hasMain ? mainBytes : proseBytes);
      break;
    }
  }
  return written;
}

@inline function readText(from: i32, to: i32, context: i32, isCdata: bool): void {
  if (context & Context.Unseen) {
    if (context & Context.StyleSheet && !(context & Context.Inert)) write(Event.StyleSheet, from, to, i32(isCdata));
    return;
  }
  const zone = context & ZONES;
  const firstWord = min(skipSpace(from), to);
  if (wantsText && !(atBoundary && firstWord == to)) {
    atBoundary = false;
    write(Event.Text, from, to, linkDepth > 0 ? zone | Zone.Anchor : zone);
  }
  if (innermost(Tag.Noscript)) write(Event.Fallback, from, to);
  else if (firstWord < to) countText(firstWord, to, zone);
}

@inline function boundary(): void {
  if (atBoundary) return;
  atBoundary = true;
  write(Event.Boundary);
}

@inline function closeLink(): void {
  if (wantsAnchors && linkDepth > 0) write(Event.LinkEnd);
  linkDepth = 0;
}

@inline function readStartTag(): void {
  if (inside & Context.Inert) return;
  const traits = traitsOf(tag);
  if (linkDepth > 0 && (tag == Tag.A || parentDepth < linkDepth)) closeLink();
  const isHtml = !(inside & Context.Foreign);
  const isOfNote = rawTextEnd >= 0 ? readsRawText() : isHtml && (traits & Trait.Metadata) != 0;
  const isHyperlink = (present != 0 || isOfNote) && readLinks(isOfNote);
  if (traits & Trait.Separates) boundary();
  if (isHyperlink && tag == Tag.A && (depth > parentDepth || !selfClosing)) {
    linkDepth = depth;
    if (wantsAnchors) write(Event.LinkStart);
  }
  if ((traits & Trait.Container || tag >= Tag.FirstUnlisted) && depth > parentDepth && isHtml) watch();
  if (tag == Tag.Button || tag == Tag.Summary || ((tag == Tag.A || (present & CONTROL_SIGNS) != 0) && isControl())) noteControl();
  if (rawTextEnd > end && !(traits & Trait.Unseen)) readText(end, rawTextEnd, inside, false);
}

@inline function readEndTag(): void {
  if (start == lastEnd && hollows < Shell.MaxKept) {
    hollows++;
    write(Event.Hollow, lastStart, lastEnd);
  }
  while (watchedCount > 0 && watchedAt(watchedCount - 1).depth > depth) unwatch();
  if (around & Context.Inert) return;
  if (linkDepth > 0 && (tag == Tag.A || depth < linkDepth)) closeLink();
  const traits = traitsOf(tag);
  if (traits & Trait.Separates) boundary();
  if (((traits & Trait.List) != 0 || tag == Tag.Table || tag == Tag.Article) && !(around & Zone.Boilerplate)) textAtListEnd = textBytes;
}

function readsRawText(): bool {
  return tag == Tag.Style ? mayHoldUrl(end, rawTextEnd) : tag == Tag.Script || tag == Tag.Title;
}

// Links.

/** Reports the start tag if it is of note or may hold links. Returns whether it is a hyperlink. */
function readLinks(isOfNote: bool): bool {
  const namespace = inside & Context.Svg ? 1 : inside & Context.MathMl ? 2 : 0;
  const row = (namespace * (Tag.FirstUnlisted + 1) + min<i32>(tag, Tag.FirstUnlisted)) * Size.AttributeIds;
  let isHyperlink = false;
  let isReported = isOfNote || (wantsAnchors && has(Attribute.Alt));
  for (let index = 0; index < spanCount; index++) {
    const span = spanAt(index);
    const holds: i32 = load<u8>(row + span.id, HOLDS);
    if (holds == Holds.Nothing) continue;
    if (holds == Holds.Hyperlink) isHyperlink = true;
    else if (holds != Holds.Css || mayHoldUrl(span.valueStart, span.valueEnd)) isReported = true;
    if (holds == Holds.Media && wantsText) write(Event.Media, span.valueStart, span.valueEnd);
  }
  if (isHyperlink && !isReported) {
    isReported = namespace != 0 || (present & QUALIFIERS) != 0 || !writePlainLink(spanOf(Attribute.Href));
  }
  if (isReported) writeToken(Token.StartTag);
  return isHyperlink;
}

/** Most CSS calls no function that takes a URL, and has neither an at-rule nor an escape to hide one. */
function mayHoldUrl(from: i32, to: i32): bool {
  const parenthesis = i8x16.splat(<i8>Char.Parenthesis);
  const backslash = i8x16.splat(<i8>Char.Backslash);
  const ampersand = i8x16.splat(<i8>Char.Ampersand);
  const atSign = i8x16.splat(<i8>Char.At);
  for (let block = from; block < to; block += 16) {
    const bytes = vectorAt(block);
    const signs = v128.or(i8x16.eq(bytes, parenthesis), i8x16.eq(bytes, atSign));
    const escapes = v128.or(i8x16.eq(bytes, backslash), i8x16.eq(bytes, ampersand));
    for (let matches = i8x16.bitmask(v128.or(signs, escapes)); matches; matches &= matches - 1) {
      const at = block + ctz(matches);
      if (at >= to) break;
      const byte = byteAt(at);
      if (byte == Char.At ? hasWordAt(at, "@import") : byte != Char.Parenthesis || endsUrlFunction(at)) return true;
    }
  }
  return false;
}

/** A tag comes before any CSS, so there are three bytes to look back at. */
function endsUrlFunction(at: i32): bool {
  return hasWordAt(at - 3, "url") || hasWordAt(at - 3, "src") || hasWordAt(at - 3, "age") || hasWordAt(at - 3, "set");
}

const SLOT_BYTES = 128;
/** A slot holds a length and then a reference's bytes. JavaScript keeps the string for each. */
const RECENT_LINKS = memory.data((SLOT_BYTES << Size.LinkSlotBits) + 16, 16);

/**
 * Reports a reference that needs no decoding or trimming, and returns false for any other. The pages of a site share
 * most of their links, and making a string costs several times as much as recognising one.
 */
@inline function writePlainLink(href: Span): bool {
  const from = href.valueStart;
  let to = from;
  // All bytes that need a second look are at or below "&".
  for (; (to = findByteBelow(Char.Ampersand + 1, to, href.valueEnd)) < href.valueEnd; to++) {
    const byte = byteAt(to);
    if (byte == Char.Hash) break;
    if (byte <= Char.Space || byte == Char.Ampersand) return false;
  }
  const count = to - from;
  if (count >= SLOT_BYTES || (byteAt(from + 4) == Char.Colon && hasWordAt(from, "data"))) return false;
  if (count == 0) {
    // A link within the page is left out, but its text must not go to the link before it.
    return !wantsAnchors;
  }
  const slot = hashOf(from, to) >>> (32 - Size.LinkSlotBits);
  const kept = RECENT_LINKS + slot * SLOT_BYTES;
  if (<i32>load<u8>(kept) != count || !areSame(kept + 1, Area.Input + from, count)) {
    store<u8>(kept, count);
    memory.copy(kept + 1, Area.Input + from, count);
    write(Event.NewLink, from, to, slot);
  }
  write(Event.Link, start, slot);
  return true;
}

// The signs that a page is built by its scripts. src/content/html/shell-signs.ts judges them.

/** An element that a script may be meant to fill. */
@unmanaged class Container {
  depth: i32;
  start: i32;
  /** The bounds of its id, or of its name if it is a custom element. */
  nameStart: i32;
  nameEnd: i32;
  isSection: i32;
  textBefore: i32;
}

const MAX_WATCHED = 2 * Limit.Nesting;
const WATCHED = memory.data(MAX_WATCHED * offsetof<Container>(), 4);
let watchedCount = 0;
let hollows = 0;
/** The latest start tag that may turn out to have nothing at all in its element. */
let lastStart = 0;
let lastEnd = 0;

@inline function watchedAt(index: i32): Container {
  return changetype<Container>(WATCHED + index * offsetof<Container>());
}

/** Takes a run of text, without the white space before it. */
@inline function countText(from: i32, to: i32, zone: i32): void {
  const count = to - from;
  textBytes += count;
  if (zone & Zone.Boilerplate) return;
  if (count > 3 && count <= Shell.Placeholder) {
    // Two dots, or the last bytes of an ellipsis.
    const ending = load<u16>(to - 2, Area.Input);
    if (ending == 0x2e2e || ending == 0xa680) write(Event.TrailsOff, from, to);
  }
  ownBytes += count;
  if (innermost(Tag.A)) return;
  proseBytes += count;
  if (zone & Zone.Main) mainBytes += count;
}

@inline function watch(): void {
  const isCustom = tag >= Tag.FirstUnlisted;
  if (isCustom && findByte(Char.Dash, start + 2, nameEnd) == nameEnd) return;
  lastStart = start;
  lastEnd = end;
  if (inside & Zone.Boilerplate) return;
  if (inside & Zone.Main) hasMain = true;
  const hasId = !isCustom && has(Attribute.Id);
  if ((!hasId && !isCustom && tag != Tag.Main) || watchedCount == MAX_WATCHED) return;
  const container = watchedAt(watchedCount++);
  container.depth = depth;
  container.start = end;
  container.nameStart = hasId ? spanOf(Attribute.Id).valueStart : start + 1;
  container.nameEnd = hasId ? spanOf(Attribute.Id).valueEnd : nameEnd;
  container.isSection = i32(tag == Tag.Section);
  container.textBefore = textBytes;
}

function unwatch(): void {
  const container = watchedAt(--watchedCount);
  const text = textBytes - container.textBefore;
  if (text > Shell.Brief) return;
  write(Event.Brief, container.start, start, text);
  write(Event.BriefName, container.nameStart, container.nameEnd, container.isSection);
}

// The controls that may reveal more. src/content/html/control-signs.ts judges them.

const CONTROL_SIGNS: u64 = (<u64>1 << Attribute.Role) | (<u64>1 << Attribute.OnClick);
let controls = 0;
/** `textBytes` where the latest list of the content ended, or -1. */
let textAtListEnd = -1;

/** For an anchor, or an element with a role or a handler. A link that leads somewhere is followed, and not pressed. */
@inline function isControl(): bool {
  if (tag == Tag.A && has(Attribute.Href)) {
    const href = spanOf(Attribute.Href);
    const first = byteAt(href.valueStart);
    if (first != Char.Hash) return (first | 0x20) == 0x6a && hasWordAt(href.valueStart, "javascript:");
    if (href.valueEnd - href.valueStart <= 2) return true;
  } else if (has(Attribute.OnClick) || (tag == Tag.A && has(Attribute.Class) && !has(Attribute.Name))) return true;
  return has(Attribute.Role) && (says(Attribute.Role, "tab") || says(Attribute.Role, "button"));
}

function noteControl(): void {
  const followsList = textAtListEnd >= 0 && textBytes - textAtListEnd <= Shell.Placeholder;
  const isNavigation = innermost(Tag.Nav) != 0;
  // Pagers and tabs often stand in a `nav` of their own, and so after the content has begun.
  if (controls == Shell.MaxControls || (inside & Zone.Boilerplate && !(isNavigation && ownBytes > 0))) return;
  controls++;
  const place = isNavigation ? ControlFlag.InNavigation : innermost(Tag.Form) ? ControlFlag.InForm : 0;
  write(Event.Control, start, nameEnd, place | (followsList ? ControlFlag.FollowsList : 0));
}
