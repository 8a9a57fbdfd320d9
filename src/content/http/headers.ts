// The values of response headers.

import { unescaped } from "../../url/key.js";

/** The position of the first `separator` from `start` on that is outside a quoted string, or the value's length. */
function findUnquoted(value: string, separator: string, start: number): number {
  let quoted = false;
  for (let position = start; position < value.length; position++) {
    const character = value[position];
    if (character === '"') quoted = !quoted;
    else if (quoted && character === "\\") position++;
    else if (!quoted && character === separator) return position;
  }
  return value.length;
}

export function splitUnquoted(value: string, separator: string): string[] {
  const pieces: string[] = [];
  for (let start = 0; start <= value.length; ) {
    const end = findUnquoted(value, separator, start);
    pieces.push(value.slice(start, end));
    start = end + 1;
  }
  return pieces;
}

/** The `; name=value` parameters of a header (RFC 9110 §5.6.6) by lower-case name. The first of a name counts. */
export function parseParameters(text: string): Map<string, string> {
  const parameters = new Map<string, string>();
  for (const parameter of splitUnquoted(text, ";")) {
    const equals = parameter.indexOf("=");
    if (equals < 0) continue;
    const name = parameter.slice(0, equals).trim().toLowerCase();
    const value = unquote(parameter.slice(equals + 1).trim());
    if (value !== "" && !parameters.has(name)) parameters.set(name, value);
  }
  return parameters;
}

function unquote(value: string): string {
  if (!value.startsWith('"')) return value;
  let end = 1;
  while (end < value.length && value[end] !== '"') end += value[end] === "\\" ? 2 : 1;
  return value.slice(1, end).replace(/\\(.)/gs, "$1");
}

interface HeaderLink {
  href: string;
  /** Lower-case relation types, a space between them as in HTML's `rel`. Empty if none is given. */
  rel: string;
  type?: string;
}

/** The links of a Link header (RFC 8288 §3). A malformed link is passed over and the rest are read. */
export function parseLinkHeader(value: string): HeaderLink[] {
  const links: HeaderLink[] = [];
  let position = 0;
  while (position < value.length) {
    if (" \t,".includes(value[position]!)) {
      position++;
    } else if (value[position] === "<") {
      const close = value.indexOf(">", position);
      if (close < 0) break;
      const end = findUnquoted(value, ",", close);
      links.push(describeLink(value.slice(position + 1, close), parseParameters(value.slice(close + 1, end))));
      position = end;
    } else {
      position = findUnquoted(value, ",", position);
    }
  }
  return links;
}

function describeLink(target: string, parameters: Map<string, string>): HeaderLink {
  const rel = (parameters.get("rel") ?? "").trim().toLowerCase().replace(/\s+/g, " ");
  return { href: target.trim(), rel, type: parameters.get("type")?.toLowerCase() };
}

const MAX_WAIT_MS = 7 * 24 * 3600_000;

/**
 * The wait that a Retry-After header asks for (RFC 9110, section 10.2.3), or undefined if it makes no sense.
 * A date is compared with the response's own Date where there is one, since the server's clock may be off.
 */
export function retryAfterMs(value: string | undefined, date: string | undefined, now: number): number | undefined {
  if (value === undefined) return undefined;
  const wait = /^\d+(\.\d+)?$/.test(value) ? 1000 * Number(value) : httpDate(value) - (httpDate(date ?? "") || now);
  return Number.isNaN(wait) ? undefined : Math.min(Math.max(wait, 0), MAX_WAIT_MS);
}

/** All three forms are in GMT, though the oldest does not say so. */
function httpDate(text: string): number {
  if (!/\d\d:\d\d/.test(text)) return Number.NaN;
  return Date.parse(/\d{4}$/.test(text) && !/[+-]\d{4}$/.test(text) ? `${text} GMT` : text);
}

/** The file name of a Content-Disposition header (RFC 6266). */
export function offeredFileName(value: string | undefined): string | undefined {
  if (value === undefined) return undefined;
  const parameters = parseParameters(value);
  const encoded = parameters.get("filename*")?.replace(/^[^']*'[^']*'/, "");
  return encoded ? unescaped(encoded) : parameters.get("filename");
}
