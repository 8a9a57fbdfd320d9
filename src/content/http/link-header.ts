import { findUnquoted, parseParameters } from "./header-syntax.js";

export interface HeaderLink {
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
