/** A path pattern of robots.txt (RFC 9309 §2.2.3), ready to match. */
export interface PathPattern {
  /** The literal runs between wildcards, spelled as `normalisePath` spells them. */
  parts: string[];
  /** Whether the pattern ends in `$`. */
  anchored: boolean;
  /** Its length in octets. Of several matching patterns the longest decides (§2.2.2). */
  length: number;
}

const NEEDS_RESPELLING = /[^\w\-.~/?=&:@!()+,;[\]]/;
const RESPELLED = /%[0-9a-f]{2}|[^\w\-.~/?=&:@!()+,;[\]]/gi;
const UNRESERVED = /[\w\-.~]/;

/**
 * Gives equal paths one spelling (§2.2.2): unreserved characters bare, reserved ones as written, all else escaped.
 * `*` and `$` are escaped too, since that is how a pattern names them literally (§2.2.3).
 */
function normaliseOctets(octets: string): string {
  return octets.replace(RESPELLED, (found) => {
    const code = found.length === 1 ? found.charCodeAt(0) : Number.parseInt(found.slice(1), 16);
    const character = String.fromCharCode(code);
    return UNRESERVED.test(character) ? character : `%${code.toString(16).toUpperCase().padStart(2, "0")}`;
  });
}

export function normalisePath(pathAndQuery: string): string {
  if (!NEEDS_RESPELLING.test(pathAndQuery)) return pathAndQuery || "/";
  return normaliseOctets(Buffer.from(pathAndQuery).toString("latin1"));
}

/** `octets` holds one byte of the file in each character, so that a file in any charset keeps its bytes. */
export function compilePattern(octets: string): PathPattern {
  const anchored = octets.endsWith("$");
  const parts = (anchored ? octets.slice(0, -1) : octets).split(/\*+/).map(normaliseOctets);
  return { parts, anchored, length: parts.join("*").length + Number(anchored) };
}

/** At most how many characters `matchesPath` searches through. */
export function searchCost({ parts }: PathPattern, normalisedPath: string): number {
  return parts.length > 1 && normalisedPath.startsWith(parts[0]!) ? normalisedPath.length : 0;
}

/** Taking the earliest place for each part never rules out a match, so there is no backtracking. */
export function matchesPath({ parts, anchored }: PathPattern, normalisedPath: string): boolean {
  const first = parts[0]!;
  if (!normalisedPath.startsWith(first)) return false;
  if (parts.length === 1) return !anchored || normalisedPath.length === first.length;

  let position = first.length;
  const floating = anchored ? parts.length - 1 : parts.length;
  for (let index = 1; index < floating; index++) {
    const part = parts[index]!;
    const found = normalisedPath.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  if (!anchored) return true;
  const last = parts[floating]!;
  return normalisedPath.length - last.length >= position && normalisedPath.endsWith(last);
}
