import { originOf, pathOf } from "../../url/key.js";
import { isToken, patternOf } from "../../url/patterns.js";

const MAX_PARTS = 12;
/** A longer URL is left to the trap budgets. */
const MAX_KEY_LENGTH = 4096;

/** A piece of a URL that might not matter, and the URL without it. */
export interface Part {
  /** Such as `?sid`, `;jsessionid` or `segment 2`. Several at once are joined by ` and `. */
  name: string;
  /** The name and the kind of URL, under which evidence is gathered. */
  rule: string;
  without: string;
  /** Its value looks made by a machine. */
  isToken: boolean;
}

interface Piece {
  name: string | undefined;
  text: string;
  isToken: boolean;
}

/**
 * Parameters of the query and of the path, and path segments that are tokens. A segment that is a word is never
 * suspected: /en/ and /de/ may agree on many pages and still differ on the next.
 */
function piecesOf(key: string): Piece[] {
  const path = pathOf(key);
  const query = key.slice(originOf(key).length + path.length + 1);
  const texts = [
    ...(path.match(/[/;][^/;]*/g) ?? []),
    ...query
      .split("&")
      .filter(Boolean)
      .map((pair) => `&${pair}`),
  ];
  let segment = 0;
  return texts.map((text) => {
    const equals = text.indexOf("=");
    if (text[0] === "/") {
      const token = isToken(text.slice(1));
      segment++;
      return { name: token ? `segment ${segment}` : undefined, text, isToken: token };
    }
    const value = text.slice(equals < 0 ? 1 : equals + 1);
    const label = equals < 0 ? (isToken(value) ? "*" : value) : text.slice(1, equals);
    return { name: (text[0] === "&" ? "?" : ";") + label.slice(0, 40), text, isToken: isToken(value) };
  });
}

export function mayHaveParts(key: string): boolean {
  return key.length <= MAX_KEY_LENGTH && /[?;]|\/(?=[^/]*\d)[^/.]{8,}\//.test(key.slice(key.indexOf("/", 8)));
}

/** Each part alone, and all tokens together, since a session and a time stamp never vary one at a time. */
export function partsOf(key: string): Part[] {
  if (!mayHaveParts(key)) return [];
  const pieces = piecesOf(key);
  const named = pieces.filter(({ name }) => name !== undefined);
  const tokens = [...new Set(named.filter((piece) => piece.isToken).map(({ name }) => name!))];
  const groups = [...new Set(named.map(({ name }) => name!))].slice(0, MAX_PARTS).map((name) => [name]);
  if (tokens.length > 1) groups.unshift(tokens);
  return groups.map((names) => {
    const kept = pieces.filter((piece) => !names.includes(piece.name ?? ""));
    const target = kept
      .map(({ text }) => text)
      .join("")
      .replace(/^(?!\/)/, "/");
    const query = kept.find(({ text }) => text[0] === "&");
    const pathLength = query
      ? target.length - kept.slice(kept.indexOf(query)).reduce((sum, { text }) => sum + text.length, 0)
      : target.length;
    const path = originOf(key) + target.slice(0, pathLength);
    const name = names.join(" and ");
    return {
      name,
      rule: `${name} in ${patternOf(path)}`,
      without: query ? `${path}?${target.slice(pathLength + 1)}` : path,
      isToken: names.every((each) => tokens.includes(each)),
    };
  });
}
