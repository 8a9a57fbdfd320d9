import { InputError } from "../../model/errors.js";
import type { SavedCookie } from "../../model/settings.js";
import { canonicalHost } from "../../url/domain.js";
import { decodeTextFile, Warnings } from "./text-file.js";

export interface CookieFile {
  cookies: SavedCookie[];
  warnings: string[];
}

const FORMAT = "a Netscape cookies.txt";
const FIELDS = "domain, TRUE or FALSE, path, TRUE or FALSE, expiry, name and value, with tabs between them";
const LATEST_DATE_MS = 8.64e15;

/** The five fields before the name. Any blanks may part them, since editors and chat programs turn tabs to spaces. */
const ATTRIBUTES = /^(\S+)\s+(true|false)\s+(\/[^\t]{0,1024}?)\s(true|false)(?:\t\t|\s+(-?\d+(?:\.\d+)?)(?:\t| +))/i;

/** The cookies of a Netscape cookies.txt that have not expired by `now`. No message holds a cookie's value. */
export function parseCookieFile(bytes: Uint8Array, name: string, now: number = Date.now()): CookieFile {
  const text = decodeTextFile(bytes, name, FORMAT);
  if (/^\s*(?:\{|\[\s*[{\]])/.test(text)) {
    throw new InputError(`${name} is JSON. Export the cookies again as ${FORMAT}.`);
  }
  const warnings = new Warnings(name);
  const cookies: SavedCookie[] = [];
  for (const [index, content] of text.split("\n").entries()) {
    const line = content.trimStart().replace(/^#HttpOnly_/i, "");
    if (line === "" || line.startsWith("#")) continue;
    const cookie = parseCookieLine(line);
    if (typeof cookie === "string") {
      warnings.add(index + 1, cookie);
    } else if (cookie.expires !== undefined && cookie.expires <= now) {
      const day = new Date(cookie.expires).toISOString().slice(0, 10);
      warnings.add(index + 1, `a cookie for ${cookie.domain} expired on ${day}. Log in and export the cookies again.`);
    } else {
      cookies.push(cookie);
    }
  }
  if (cookies.length === 0) throw warnings.nothingUsable("cookie", `Export the cookies from a browser as ${FORMAT}.`);
  return { cookies, warnings: warnings.messages };
}

/** The cookie, or what is wrong with the line. */
function parseCookieLine(line: string): SavedCookie | string {
  const found = ATTRIBUTES.exec(line);
  if (!found) {
    const isHeader = /^(?:cookie:|[^\s=]+=)/i.test(line);
    return isHeader ? 'this is a header. Pass it with --header "Cookie: …".' : `not a cookie. Expected ${FIELDS}.`;
  }
  const [attributes, host = "", subdomains = "", path = "", secure = "", expiry = "0"] = found;
  const domain = canonicalHost(host.replace(/^\./, ""));
  if (!domain) return "the first field is not a domain. Write one such as .example.com.";

  const pair = line.slice(attributes.length).trimEnd();
  const gap = pair.search(pair.includes("\t") ? /\t/ : / |$/);
  const name = pair.slice(0, gap).trim();
  const value = pair.slice(gap).trim();
  if (name === "" && value === "") return `the cookie has no name. Expected ${FIELDS}.`;
  if (/[\p{Cc};]/u.test(name + value) || name.includes("=")) {
    return `the cookie's name or value holds a character that cannot be sent. Expected ${FIELDS}.`;
  }

  const cookie: SavedCookie = {
    domain,
    subdomains: subdomains.toLowerCase() === "true" || host.startsWith("."),
    path: path.trim(),
    secure: secure.toLowerCase() === "true",
    name,
    value,
  };
  if (Number(expiry) > 0) cookie.expires = Math.min(Math.round(Number(expiry) * 1000), LATEST_DATE_MS);
  return cookie;
}
