import { LIMITS } from "../../model/limits.js";

export interface CssLink {
  /** With CSS escapes undone. */
  href: string;
  /** The URL's source text, without its quotes or `url()`. */
  start: number;
  end: number;
}

/** Functions whose string arguments are URLs. */
const URL_FUNCTIONS = new Set(["url", "src", "image", "image-set", "-webkit-image-set"]);

/** At-rules whose preludes hold URLs that are only names or conditions, and are never fetched. */
const NAMING_RULES = new Set(["namespace", "supports", "document", "-moz-document"]);

const MATTER = /["'@\\]|\/\*|(?:url|src|age|set)\(/gi;

const BACKSLASH = 0x5c;
const CLOSING_PARENTHESIS = 0x29;
const ESCAPE = /\\(?:([0-9a-f]{1,6})(?:\r\n|[ \t\r\n\f])?|\r\n|[\r\n\f]|(.)|$)/gis;
const ESCAPE_HERE = new RegExp(ESCAPE.source, "isy");

/** The URLs that a style sheet or a `style` attribute refers to, by the tokenizer of CSS Syntax Level 3, §4.3. */
export function cssLinks(css: string): CssLink[] {
  const links: CssLink[] = [];
  /** For each open parenthesis, whether strings directly inside it are URLs. */
  const takesUrls: boolean[] = [];
  /** The at-rule whose prelude is being read. */
  let atRule = "";

  const add = (start: number, end: number): void => {
    if (NAMING_RULES.has(atRule)) return;
    // After an import's target come only conditions.
    if (atRule === "import") atRule = "supports";
    const href = undoEscapes(css.slice(start, end));
    // An empty URL is invalid, and a bare fragment points into the page that uses the sheet.
    if (href.trim() !== "" && !href.startsWith("#")) links.push({ href, start, end });
  };

  let position = 0;
  while (position < css.length && links.length <= LIMITS.linksPerPage) {
    if (takesUrls.length === 0 && atRule === "") position = nextMatter(css, position);
    const character = css[position]!;
    if (character === "/" && css[position + 1] === "*") {
      const close = css.indexOf("*/", position + 2);
      position = close < 0 ? css.length : close + 2;
    } else if (character === '"' || character === "'") {
      const end = endOfString(css, position);
      const isUrl = takesUrls.at(-1) ?? atRule === "import";
      if (isUrl && !isNewline(css.charCodeAt(end))) add(position + 1, end);
      position = end + 1;
    } else if (character === "@" || character === "#") {
      const end = endOfName(css, position + 1);
      if (character === "@") atRule = nameBetween(css, position + 1, end);
      position = end;
    } else if (continuesName(css, position)) {
      const start = position;
      position = endOfName(css, position);
      if (css[position] !== "(") continue;
      const name = nameBetween(css, start, position++);
      const argument = skipWhitespace(css, position);
      if (name === "url" && css[argument] !== '"' && css[argument] !== "'") position = readBareUrl(css, argument, add);
      else takesUrls.push(URL_FUNCTIONS.has(name));
    } else {
      if (character === "(") takesUrls.push(false);
      else if (character === ")") takesUrls.pop();
      else if (character === ";" || character === "{" || character === "}") {
        atRule = "";
        takesUrls.length = 0;
      }
      position++;
    }
  }
  return links;
}

/**
 * Outside any function and prelude, the position of the next token that may be or hide a URL. Most of a sheet is
 * neither, and one search passes over it many times faster than its tokens can be read.
 */
function nextMatter(css: string, from: number): number {
  MATTER.lastIndex = from;
  if (!MATTER.test(css)) return css.length;
  let position = MATTER.lastIndex - 1;
  const last = css[position];
  if (last === "*") return position - 1;
  if (last !== "(" && last !== "\\") return position;
  while (position > from && (continuesName(css, position - 1) || css[position - 1] === "#")) position--;
  return position;
}

/** §4.3.6: reports an unquoted URL unless it is malformed, and returns the position after its `)`. */
function readBareUrl(css: string, start: number, report: (start: number, end: number) => void): number {
  let end = start;
  while (end < css.length) {
    const code = css.charCodeAt(end);
    if (isEscape(css, end)) end = endOfEscape(css, end);
    else if (code <= 0x20 || code === 0x7f || "\"'()\\".includes(css[end]!)) break;
    else end++;
  }
  let close = skipWhitespace(css, end);
  if (close === css.length || css.charCodeAt(close) === CLOSING_PARENTHESIS) report(start, end);
  while (close < css.length && css.charCodeAt(close) !== CLOSING_PARENTHESIS) close += isEscape(css, close) ? 2 : 1;
  return close + 1;
}

/** §4.3.5: the position of the closing quote, of the newline that spoils the string, or of the end. */
function endOfString(css: string, open: number): number {
  const quote = css.charCodeAt(open);
  let position = open + 1;
  while (position < css.length) {
    const code = css.charCodeAt(position);
    if (code === quote || isNewline(code)) break;
    position = code === BACKSLASH ? endOfEscape(css, position) : position + 1;
  }
  return position;
}

function endOfName(css: string, start: number): number {
  let position = start;
  while (continuesName(css, position)) {
    position = css.charCodeAt(position) === BACKSLASH ? endOfEscape(css, position) : position + 1;
  }
  return position;
}

function continuesName(css: string, position: number): boolean {
  const code = css.charCodeAt(position);
  const isLetter = (code >= 0x61 && code <= 0x7a) || (code >= 0x41 && code <= 0x5a) || code >= 0x80;
  return isLetter || (code >= 0x30 && code <= 0x39) || code === 0x2d || code === 0x5f || isEscape(css, position);
}

function nameBetween(css: string, start: number, end: number): string {
  return undoEscapes(css.slice(start, end)).toLowerCase();
}

function isEscape(css: string, position: number): boolean {
  return css.charCodeAt(position) === BACKSLASH && !isNewline(css.charCodeAt(position + 1));
}

function endOfEscape(css: string, backslash: number): number {
  ESCAPE_HERE.lastIndex = backslash;
  ESCAPE_HERE.test(css);
  return ESCAPE_HERE.lastIndex;
}

/** §4.3.7. */
function undoEscapes(source: string): string {
  if (!source.includes("\\")) return source;
  return source.replace(ESCAPE, (_escape, hex?: string, literal?: string) => {
    if (hex === undefined) return literal ?? "";
    const code = Number.parseInt(hex, 16);
    return code === 0 || code > 0x10ffff ? "\ufffd" : String.fromCodePoint(code).toWellFormed();
  });
}

function isNewline(code: number): boolean {
  return code === 0x0a || code === 0x0d || code === 0x0c;
}

function skipWhitespace(css: string, start: number): number {
  let position = start;
  while (css[position] === " " || css[position] === "\t" || isNewline(css.charCodeAt(position))) position++;
  return position;
}
