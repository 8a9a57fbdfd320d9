// The edits that lead references elsewhere, for each syntax that a URL may stand in.
import { decodeHTMLAttribute } from "entities/decode";
import { refreshUrl, srcsetUrls } from "../../../content/html/attribute-values.js";
import { cssLinks } from "../../../content/html/css.js";
import type { Edit } from "./source-text.js";

/** What a reference is to become, in ASCII, or undefined to leave it. With `#`, it replaces the fragment too. */
export type Relink = (href: string, fragment: string) => string | undefined;

const CHARACTER_REFERENCE = /&(?:#x[\da-f]+;?|#\d+;?|[a-z\d]+[;=]?)/gi;
const ESCAPES: Record<string, string> = { "&": "&amp;", '"': "&quot;", "'": "&#39;" };

function shifted(edits: readonly Edit[], by: number): Edit[] {
  return edits.map(({ start, end, text }) => ({ start: start + by, end: end + by, text }));
}

/** The edits of a part of a text. */
export function within(text: string, start: number, end: number, editsOf: (part: string) => Edit[]): Edit[] {
  return shifted(editsOf(text.slice(start, end)), start);
}

/** The edits of what markup says once its character references are decoded, as edits of the markup. */
export function unescaped(markup: string, editsOf: (value: string) => Edit[]): Edit[] {
  /** Where each reference ends in the value, and how much longer the markup is up to there. */
  const steps: { end: number; longer: number }[] = [];
  const value = markup.replace(CHARACTER_REFERENCE, (reference: string, at: number) => {
    const decoded = decodeHTMLAttribute(reference);
    const longer = (steps.at(-1)?.longer ?? 0) + reference.length - decoded.length;
    if (decoded !== reference) steps.push({ end: at + reference.length - longer, longer });
    return decoded;
  });
  let passed = 0;
  const inMarkup = (index: number): number => {
    while (passed < steps.length && steps[passed]!.end <= index) passed++;
    return index + (steps[passed - 1]?.longer ?? 0);
  };
  return editsOf(value)
    .sort((a, b) => a.start - b.start)
    .map(({ start, end, text }) => ({
      start: inMarkup(start),
      end: inMarkup(end),
      text: text.replace(/[&"']/g, (character) => ESCAPES[character]!),
    }));
}

/** White space around the URL stays, and so does its fragment. */
export function urlEdits(value: string, relink: Relink): Edit[] {
  const start = value.length - value.trimStart().length;
  const hash = value.indexOf("#");
  const last = Math.max(start, value.trimEnd().length);
  const end = hash < 0 ? last : hash;
  const text = last > start ? relink(value.slice(0, hash < 0 ? undefined : hash), value.slice(end, last)) : undefined;
  return text === undefined ? [] : [{ start, end: text.includes("#") ? last : end, text }];
}

/** `relink`, with the characters that would end the URL in its place percent-encoded. */
function encoding(characters: RegExp, relink: Relink): Relink {
  return (href, fragment) =>
    relink(href, fragment)?.replace(characters, (character) => `%${character.charCodeAt(0).toString(16)}`);
}

export function srcsetEdits(value: string, relink: Relink): Edit[] {
  const safe = encoding(/^,|,$/g, relink);
  return srcsetUrls(value).flatMap(({ start, end }) => within(value, start, end, (url) => urlEdits(url, safe)));
}

export function refreshEdits(value: string, relink: Relink): Edit[] {
  const url = refreshUrl(value);
  if (url === undefined) return [];
  const start = value.lastIndexOf(url);
  return shifted(urlEdits(url, encoding(/'/g, relink)), start);
}

export function cssEdits(css: string, relink: Relink): Edit[] {
  return cssLinks(css).flatMap(({ href, start, end }) => {
    const [edit] = urlEdits(href, relink);
    if (!edit) return [];
    const text = edit.text.replace(/["'()\\]/g, "\\$&");
    if (href.length === end - start) return shifted([{ ...edit, text }], start);
    // With escapes in it, the URL is written anew, and its fragment with it.
    const fragment = href.slice(edit.end).replace(/[^\w#-]/gu, (sign) => `\\${sign.codePointAt(0)!.toString(16)} `);
    return [{ start, end, text: text + fragment }];
  });
}
