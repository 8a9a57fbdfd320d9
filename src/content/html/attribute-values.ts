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
