import { InputError } from "../model/errors.js";
import { LIMITS } from "../model/limits.js";

const EXAMPLE = "https://example.com/docs/";
const MAX_QUOTATION_LENGTH = 100;

const WEB_SCHEME = /^https?:\/\/(?![/\\])/i;
const FILE_PATH = /^(?:file:|[a-z]:[\\/]|\.{1,2}(?:[\\/]|$)|~|\\|\/(?!\/))/i;
/** `http:/x`, `http//x`, `https;//x`, `htp://x`, `ttps://x`, `://x` and their like. */
const MISTYPED_SCHEME = /^(?:(h{0,2}t{1,3}p{1,2}s{0,2}|htts?|hpp?t+s?|htpts?|https?s)(?:[:;]+[/\\]*|[/\\]{2,})|:\/\/)/i;
/** A colon that is followed by a port number ends a host, not a scheme. */
const OTHER_SCHEME = /^([a-z][a-z0-9+.-]*):(?!\d+(?:[/?#]|$))/i;
/** Endings that make a lone word a file name. None is a top-level domain. */
const FILE_ENDING = /\.(?:txt|csv|tsv|jsonl?|xml|ya?ml|html?|php|aspx?|pdf|xlsx?|docx?|gz|lst|png|jpe?g|gif|js|css)$/;
const DOMAIN = /^(?:[\w-]+\.)+(?:[a-z]{2,}|xn--[a-z0-9-]+)\.?$/;

/** A URL as a person gave it. Without a scheme it means https, or on this machine http. Throws an `InputError` that names the fix. */
export function parseSeed(text: string): URL {
  const given = text.trim();
  if (given === "") throw new InputError(`The URL is empty. Give one such as ${EXAMPLE}`);
  if (given.length > LIMITS.urlLength) throw tooLong(given);
  if (/\p{Cc}/u.test(given)) throw refusal(given, "holds a tab, a line break or a control character. Remove it.");
  const url = WEB_SCHEME.test(given) ? parseWithScheme(given) : parseWithoutScheme(given);
  if (url.href.length > LIMITS.urlLength) throw tooLong(given);
  return url;
}

/** Text that may be a URL, shortened and with any password hidden, in quotes for a message. */
export function quoteUrl(text: string): string {
  return `"${printable(text)}"`;
}

function printable(text: string): string {
  // The text may be too malformed to parse, so all that could be a password goes: from a colon to the last "@".
  const at = text.lastIndexOf("@");
  const colon = text.indexOf(":", /^[a-z]*:[/\\]/i.exec(text)?.[0].length ?? 0);
  const safe = colon >= 0 && colon < at ? `${text.slice(0, colon)}:***${text.slice(at)}` : text;
  const short = safe.length > MAX_QUOTATION_LENGTH ? `${safe.slice(0, MAX_QUOTATION_LENGTH)}…` : safe;
  return short.replace(/\p{Cc}/gu, " ");
}

/** A server on one's own machine seldom has a certificate, unless its port says so. */
function isLocal(authority: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])(:(?!8?443$)\d+)?$/i.test(authority);
}

function parseWithScheme(given: string): URL {
  if (/^https?:\/\/https?(?::\/|:?\/\/)/i.test(given)) throw refusal(given, "has its scheme twice. Remove the first.");
  const url = URL.parse(given);
  if (url && !/[*,;"'(){}]/.test(url.hostname)) return url;
  if (/^https?:\/\/[^/]*\*/i.test(given)) throw wildcard(given);
  throw refusal(given, `is not a valid URL. Check its host name and port, as in ${EXAMPLE}`);
}

function parseWithoutScheme(given: string): URL {
  if (FILE_PATH.test(given)) throw fileName(given);
  if (given.startsWith("*.")) throw wildcard(given);

  const mistyped = MISTYPED_SCHEME.exec(given);
  if (mistyped) {
    const scheme = mistyped[1] && !/s/i.test(mistyped[1]) ? "http" : "https";
    const meant = `${scheme}://${given.slice(mistyped[0].length) || "example.com/"}`;
    throw refusal(given, `does not begin with http:// or https://. Did you mean ${printable(meant)}?`);
  }
  if (/^(?:mailto:)?[^\s/:@]+@[^\s/]+$/i.test(given)) {
    throw refusal(given, `is an e-mail address. Give a web address, such as ${EXAMPLE}`);
  }
  if (/^[^\s/:@]+:[^\s/]*@/.test(given)) throw refusal(given, "has a user name but no scheme. Put https:// before it.");
  const scheme = OTHER_SCHEME.exec(given)?.[1];
  if (scheme && !/\.|^localhost$/i.test(scheme) && !/:\s/.test(given)) {
    throw refusal(given, `is not an http or https URL, and only those can be crawled. Give one such as ${EXAMPLE}`);
  }

  const rest = given.replace(/^\/\//, "");
  const authority = rest.split(/[/?#]/, 1)[0]!;
  const url = /\s/.test(authority) ? null : URL.parse(`${isLocal(authority) ? "http" : "https"}://${rest}`);
  if (url && FILE_ENDING.test(url.hostname)) throw fileName(given);
  if (url && namesHost(authority, url)) return url;
  throw refusal(given, `is not a URL. Write it in full, such as ${EXAMPLE}`);
}

/** The URL parser takes any word for a host, and "2024" or "1.5" for an address. A person means neither. */
function namesHost(authority: string, { hostname }: URL): boolean {
  if (/^[\d.]+$/.test(hostname)) return authority.split(":", 1)[0] === hostname;
  const hasPort = /^[a-z][\w.-]*:\d+$/i.test(authority);
  return hasPort || hostname === "localhost" || hostname.startsWith("[") || DOMAIN.test(hostname);
}

function refusal(given: string, explanation: string): InputError {
  return new InputError(`${quoteUrl(given)} ${explanation}`);
}

function fileName(given: string): InputError {
  const message = `${quoteUrl(given)} is a path, not a URL. Give a web address such as ${EXAMPLE}`;
  return new InputError(`${message}, or a file of URLs with --seeds.`, { withoutCommand: `${message}.` });
}

function wildcard(given: string): InputError {
  return refusal(given, "has a wildcard for a host. Name one host, and add --scope domain to take in its subdomains.");
}

function tooLong(given: string): InputError {
  return refusal(given, `is longer than the limit of ${LIMITS.urlLength} characters. Give a shorter URL.`);
}
