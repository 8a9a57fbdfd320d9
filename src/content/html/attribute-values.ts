import { LIMITS } from "../../model/limits.js";

export interface SrcsetUrl {
  href: string;
  /** The URL's place in the attribute's value. */
  start: number;
  end: number;
}

/**
 * The URLs of a `srcset`, by HTML's "parse a srcset attribute". A URL may hold commas.
 * Descriptors are not validated: a candidate that a browser would pass over still names a file of the site.
 */
export function srcsetUrls(value: string): SrcsetUrl[] {
  const urls: SrcsetUrl[] = [];
  const candidate = /[^\t\n\f\r ,][^\t\n\f\r ]*/g;
  for (let found = candidate.exec(value); found && urls.length <= LIMITS.linksPerPage; found = candidate.exec(value)) {
    let end = candidate.lastIndex;
    if (value[end - 1] !== ",") candidate.lastIndex = endOfDescriptors(value, end);
    while (value[end - 1] === ",") end--;
    urls.push({ href: value.slice(found.index, end), start: found.index, end });
  }
  return urls;
}

function endOfDescriptors(value: string, start: number): number {
  let inParentheses = false;
  for (let position = start; position < value.length; position++) {
    const character = value[position];
    if (character === "," && !inParentheses) return position;
    if (character === "(" || character === ")") inParentheses = character === "(";
  }
  return value.length;
}

const REFRESH_DELAY = /^[\t\n\f\r ]*[\d.]+(?=[\t\n\f\r ;,])[\t\n\f\r ]*[;,]?[\t\n\f\r ]*/;
const URL_LABEL = /^url[\t\n\f\r ]*=[\t\n\f\r ]*/i;

/**
 * Where a meta refresh or a Refresh header leads, by HTML's "shared declarative refresh steps".
 * Undefined if the value is malformed or only reloads the page.
 */
export function refreshUrl(value: string): string | undefined {
  const delay = REFRESH_DELAY.exec(value);
  if (!delay) return undefined;
  let url = value.slice(delay[0].length).replace(URL_LABEL, "");
  const quote = url[0];
  if (quote === '"' || quote === "'") {
    const close = url.indexOf(quote, 1);
    url = url.slice(1, close < 0 ? undefined : close);
  }
  return url.trim() || undefined;
}

export const PICTURE_ENDING: RegExp = /\.(?:a?png|avif|gif|jpe?g|svg|webp)/i;
/** Up to a character that ends a URL in a list, in CSS or in JSON, where a slash may be escaped. */
const WORD = /(?:[^\s"'(),;|<>[\]{}\\]|\\\/)+/g;
const PICTURE = new RegExp(`^(?:https?:|(?![^/]*:))[^?#]*[^?#/]${PICTURE_ENDING.source}(?:$|[?#])`, "i");

/** What looks like the URL of a picture in a value of any form. A template with a gap in it, as in `/{size}/a.png`, has none. */
export function pictureUrls(value: string): SrcsetUrl[] {
  if (!PICTURE_ENDING.test(value) || /\{\{?\s*\w+\s*\}/.test(value)) return [];
  // One URL by itself may have a space, a comma or a bracket in it.
  const isOne =
    /^(?:\.{0,2}\/|https?:)/.test(value) &&
    value.split(PICTURE_ENDING).length === 2 &&
    PICTURE.test(value) &&
    !/\s\d+[wx]$/.test(value);
  const words = isOne ? [{ 0: value, index: 0 }] : [...value.matchAll(WORD)];
  return words
    .map(({ 0: word, index }) => ({ href: word.replaceAll("\\/", "/"), start: index, end: index + word.length }))
    .filter(({ href }) => href.length <= LIMITS.urlLength && PICTURE.test(href));
}
