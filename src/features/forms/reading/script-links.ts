import { literalsOf } from "./script-strings.js";

const LONGEST_URL = 2000;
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
  if (text.length > LONGEST_URL || !URL_CHARACTERS.test(text) || TEMPLATE.test(text)) return false;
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
