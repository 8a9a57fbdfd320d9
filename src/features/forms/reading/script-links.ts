/** A string literal with its escapes decoded, and where it stands in its source, quotes included. */
export interface Literal {
  value: string;
  start: number;
  end: number;
}

const ESCAPE = /\\(?:u\{([\da-f]{1,5})\}|u([\da-f]{4})|x([\da-f]{2})|\r?\n|([\s\S]))/gi;
const CONTROLS: Record<string, string> = { n: "\n", r: "\r", t: "\t", b: "\b", f: "\f", v: "\v", 0: "\0" };
/** After these a slash begins a regular expression. After anything else it divides. */
const BEFORE_A_REGEX = /(?:^|[(,=:[!&|?{};+*%~^>-]|\b(?:return|typeof|case))\s*$/;

function unescaped(text: string): string {
  return text.replace(ESCAPE, (_, point, unit, byte, plain = "") => {
    const digits = point ?? unit ?? byte;
    return digits ? String.fromCodePoint(Number.parseInt(digits, 16)) : (CONTROLS[plain] ?? plain);
  });
}

/** Where the string or regular expression that opens at `start` closes, or else where its line ends. */
function closeOf(code: string, start: number): number {
  const mark = code[start];
  let inClass = false;
  for (let at = start + 1; at < code.length; at++) {
    const character = code[at];
    if (character === "\\") at += code[at + 1] === "\r" ? 2 : 1;
    else if ((character === mark && !inClass) || (character === "\n" && mark !== "`")) return at;
    else if (mark === "/" && (character === "[" || character === "]")) inClass = character === "[";
  }
  return code.length;
}

/** The string literals of JavaScript or JSON, outside comments and regular expressions. It takes any text, in linear time. */
function* literalsOf(code: string): Generator<Literal> {
  const opener = /["'`/]/g;
  for (let match = opener.exec(code); match; match = opener.exec(code)) {
    const start = match.index;
    if (match[0] !== "/") {
      const close = closeOf(code, start);
      opener.lastIndex = close + 1;
      if (code[close] === match[0]) yield { value: unescaped(code.slice(start + 1, close)), start, end: close + 1 };
    } else if (code[start + 1] === "/" || code[start + 1] === "*") {
      const closer = code[start + 1] === "/" ? "\n" : "*/";
      const close = code.indexOf(closer, start + 2);
      if (close < 0) return;
      opener.lastIndex = close + closer.length;
    } else if (BEFORE_A_REGEX.test(code.slice(Math.max(0, start - 24), start))) {
      opener.lastIndex = closeOf(code, start) + 1;
    }
  }
}

const MAX_URL_LENGTH = 2000;
const CONTEXT = 48;
/** JSON inside a string inside JSON is as deep as real pages go. */
const DEEPEST = 2;

const URL_CHARACTERS = /^[\p{L}\p{N}_./?#&=%~+,;:@!()'-]+$/u;
/** Route parameters, printf slots, and a query that waits for its value. */
const TEMPLATE = /\/:\w|\/\(|%(?![\da-f]{2})|[=?&_-]$|\.\.\.|__\w+__/i;
const WITH_HOST = /^(?:https?:\/\/[\w-]|\/\/[\w-]+(?:\.[\w-]+)+(?:[:/]|$))/i;
const VOCABULARY =
  /^(?:https?:)?\/\/(?:www\.)?(?:w3\.org\/(?:\d{4}|XML)\/|(?:json-)?schema\.org|purl\.org|ogp\.me|schemas\.|ns\.adobe\.com)/i;
const ROOTED = /^\/(?=[\p{L}\p{N}_~@%])(?=.*(?:\p{L}.*\p{L}|\/.))/u;
const REGEX = /^\/[^/]+\/[gimsuy]{1,3}$/;
const FILE =
  /^[^?#:]*[\p{L}\p{N}_)-]\.(?:[sx]?html?|php|aspx?|jsp|cfm|cgi|pdf|json|xml|rss|atom|txt|csv|docx?|xlsx?|pptx?|od[tsp]|epub)(?:[?#]|$)/iu;
/** Such as `xml.etree.XML`. */
const DOTTED_NAME = /^\w+(?:\.\w+)+\.(?!html?$|php$)\w+$/;
const NO_PATH =
  /^(?:(?:text|image|audio|video|font|application|multipart)\/[\w.+-]+(?:;|$)|[\d/.:-]+$|[dmy]+\/[dmy/]+$|\.\w|[#@]|[a-z][\w+.-]*:)/i;

/** What stands before a string that is joined, compared, searched for, imported or sent something. */
const NOT_VISITED =
  /(?:\+=?|[=!]==?|\b(?:from|import|case)|(?:\b(?:import|require|RegExp|querySelector(?:All)?|jQuery|sendBeacon)|\$|\.(?:split|join|concat|indexOf|includes|startsWith|endsWith|match|test|on|off|one|trigger|post|put|patch|delete)|(?<!location)\.replace)\s*\(|["'](?:post|put|patch|delete)["']\s*,|\bpath\s*=)\s*$/i;
const NOT_VISITED_AFTER =
  /^\s*(?:\+|[=!]=|\.concat\b|,[^;)]*\b(?:method|type)["']?\s*:\s*["'](?:post|put|patch|delete))/i;
/** What stands before a string that is plainly used as an address. */
const VISITED =
  /(?:(?:\blocation|href|url)["']?\s*[=:]|(?:\bwindow\.open|\blocation\.(?:assign|replace)|\bfetch|\.getJSON)\s*\()\s*$/i;
const LINK_IN_MARKUP = /<a(?:rea)?\s[^<>]{0,200}?\bhref=(?:"([^"<>]+)"|'([^'<>]+)')/gi;

/** Whether a string looks like a URL. One that is `used` as an address needs no leading slash and no extension. */
export function isLikelyUrl(text: string, used: boolean): boolean {
  if (text.length > MAX_URL_LENGTH || !URL_CHARACTERS.test(text) || TEMPLATE.test(text)) return false;
  if (WITH_HOST.test(text)) return !VOCABULARY.test(text);
  if (text.startsWith("/")) return used ? /^\/[^/]/.test(text) : ROOTED.test(text) && !REGEX.test(text);
  if (FILE.test(text)) return !/^\.\w/.test(text) && (used || !DOTTED_NAME.test(text));
  return used && !NO_PATH.test(text) && /[/?]/.test(text);
}

/** The likely URLs in JavaScript or JSON, unresolved and in order. */
export function* scriptLinks(code: string, depth = 0): Generator<string> {
  for (const { value, start, end } of literalsOf(code)) {
    if (!/[/.?]/.test(value) && !/^[\w-]+$/.test(value)) continue;
    if (/^\s*[{[]/.test(value) && depth < DEEPEST) yield* scriptLinks(value, depth + 1);
    else if (value.includes("<")) {
      for (const [, double, single] of value.matchAll(LINK_IN_MARKUP)) {
        const href = (double ?? single!).replaceAll("&amp;", "&");
        if (isLikelyUrl(href, true)) yield href;
      }
    } else {
      const before = code.slice(Math.max(0, start - CONTEXT), start);
      const isLikely = /[/.?]/.test(value)
        ? isLikelyUrl(value, true) && isLikelyUrl(value, VISITED.test(before))
        : before.includes("location") && /\blocation(?:\.href)?\s*=\s*$/.test(before);
      if (isLikely && !NOT_VISITED.test(before) && !NOT_VISITED_AFTER.test(code.slice(end, end + CONTEXT))) yield value;
    }
  }
}
