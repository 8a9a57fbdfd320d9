// The form in which references leave the scanner: trimmed, without a fragment, and flat.
import { findByteBelow } from "./byte-search.js";
import { hasWordAt } from "./bytes.js";
import { cachedString } from "./string-cache.js";
import { attributeValue, detached } from "./strings.js";

const SPACE = 0x20;
const HASH = 0x23;
const AMPERSAND = 0x26;
const COLON = 0x3a;

/** The reference in an attribute's raw value, or undefined if it leads to no other resource. */
export function hrefFromBytes(bytes: Buffer, view: DataView, start: number, end: number): string | undefined {
  if (end - start >= 5 && bytes[start + 4] === COLON && hasWordAt(bytes, start, "data")) return undefined;
  let at = start;
  for (; ; at++) {
    // All bytes that need a second look are at or below "&".
    at = findByteBelow(view, AMPERSAND + 1, at, end);
    if (at === end || bytes[at] === HASH) break;
    if (bytes[at]! <= SPACE || bytes[at] === AMPERSAND) return hrefFromText(attributeValue(bytes, start, end));
  }
  return at === start ? undefined : cachedString(bytes, view, start, at);
}

/** The same for a decoded value. It is trimmed of what the URL parser would trim (URL § 4.4). */
export function hrefFromText(value: string): string | undefined {
  const fragment = value.indexOf("#");
  let start = 0;
  let end = fragment === -1 ? value.length : fragment;
  while (start < end && value.charCodeAt(start) <= SPACE) start++;
  while (end > start && value.charCodeAt(end - 1) <= SPACE) end--;
  const href = value.slice(start, end);
  if (href === "" || /^data:/i.test(href)) return undefined;
  // Spaces before a fragment belong to the URL. Escaped, they survive at its end.
  const tail = fragment > end ? encodeURI(value.slice(end, fragment).replace(/[\t\n\r]/g, "")) : "";
  return detached(href + tail);
}
