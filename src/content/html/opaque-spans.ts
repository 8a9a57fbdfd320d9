// Where comments and raw text end. Nothing inside them is markup, so native searches can skip most of their bytes.
import { hasWordAt, isSpace } from "./bytes.js";

const BANG = 0x21;
const DASH = 0x2d;
const SLASH = 0x2f;
const LESS_THAN = 0x3c;
const GREATER_THAN = 0x3e;

/** The offset after a doctype or bogus comment. Both end at the first `>`, quoted or not (HTML § 13.2.5.41). */
export function bogusCommentEnd(bytes: Buffer, from: number): number {
  return bytes.indexOf(GREATER_THAN, from) + 1 || bytes.length;
}

/** The offset after the comment whose `<!--` ends at `from` (HTML § 13.2.5.43–52). */
export function commentEnd(bytes: Buffer, from: number): number {
  for (let at = bytes.indexOf(GREATER_THAN, from); at !== -1; at = bytes.indexOf(GREATER_THAN, at + 1)) {
    // The opening dashes count towards "-->", as in "<!-->", but not towards "--!>".
    if (followsTwoDashes(bytes, at)) return at + 1;
    if (at >= from + 3 && bytes[at - 1] === BANG && followsTwoDashes(bytes, at - 1)) return at + 1;
  }
  return bytes.length;
}

/** The offset of the end tag that closes RCDATA or RAWTEXT (HTML § 13.2.5.9–14), or the length of the input. */
export function rawTextEnd(bytes: Buffer, from: number, name: string): number {
  for (let at = bytes.indexOf(LESS_THAN, from); at !== -1; at = bytes.indexOf(LESS_THAN, at + 1)) {
    if (isEndTagAt(bytes, at, name)) return at;
  }
  return bytes.length;
}

/** The same for script data, where `<!--` and then `<script>` hide the next `</script>` (HTML § 13.2.5.15–31). */
export function scriptEnd(bytes: Buffer, from: number): number {
  for (let at = bytes.indexOf(LESS_THAN, from); at !== -1; at = bytes.indexOf(LESS_THAN, at + 1)) {
    if (hasWordAt(bytes, at, "<!--")) at = escapeEnd(bytes, at + 4);
    if (isEndTagAt(bytes, at, "script")) return at;
  }
  return bytes.length;
}

/** The offset of the `>` that ends an escape, or of the end tag that ends the script within it. */
function escapeEnd(bytes: Buffer, from: number): number {
  let doubleEscaped = false;
  for (let at = from; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === GREATER_THAN && followsTwoDashes(bytes, at)) return at;
    if (byte !== LESS_THAN) continue;
    if (isEndTagAt(bytes, at, "script")) {
      if (!doubleEscaped) return at;
      doubleEscaped = false;
    } else if (isNameAt(bytes, at + 1, "script")) doubleEscaped = true;
  }
  return bytes.length;
}

function followsTwoDashes(bytes: Buffer, at: number): boolean {
  return bytes[at - 1] === DASH && bytes[at - 2] === DASH;
}

function isEndTagAt(bytes: Buffer, at: number, name: string): boolean {
  return isNameAt(bytes, at + 2, name) && bytes[at + 1] === SLASH && bytes[at] === LESS_THAN;
}

function isNameAt(bytes: Buffer, at: number, name: string): boolean {
  if (at + name.length >= bytes.length || !hasWordAt(bytes, at, name)) return false;
  const next = bytes[at + name.length]!;
  return next === GREATER_THAN || next === SLASH || isSpace(next);
}
