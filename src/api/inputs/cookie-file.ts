import { InputError } from "../../model/errors.js";
import type { SavedCookie, StorageItem } from "../../model/settings.js";
import { canonicalHost } from "../../url/domain.js";
import { parseJsonText } from "./json-text.js";
import { decodeTextFile, Warnings } from "./text-file.js";

export interface CookieFile {
  cookies: SavedCookie[];
  /** By origin. */
  storage?: Map<string, StorageItem[]>;
  warnings: string[];
}

const FORMAT = "a Netscape cookies.txt or JSON";
const HOW_TO_GET_ONE = "Make the file with `dragline login URL --out FILE`, or export a Netscape cookies.txt.";
const FIELDS = "domain, TRUE or FALSE, path, TRUE or FALSE, expiry, name and value, with tabs between them";
const LATEST_DATE_MS = 8.64e15;

/** The five fields before the name. Any blanks may part them, since editors and chat programs turn tabs to spaces. */
const ATTRIBUTES = /^(\S+)\s+(true|false)\s+(\/[^\t]{0,1024}?)\s(true|false)(?:\t\t|\s+(-?\d+(?:\.\d+)?)(?:\t| +))/i;

/** A cookie, or what is wrong with the entry that should have been one. */
type Entry = [position: number | string, cookie: SavedCookie | string];
type Fields = Record<string, unknown>;

/**
 * The session in a Netscape cookies.txt, a Playwright storage state or a JSON list of cookies, without the cookies
 * that have expired by `now`. No message holds a value.
 */
export function parseCookieFile(bytes: Uint8Array, name: string, now: number = Date.now()): CookieFile {
  const text = decodeTextFile(bytes, name, FORMAT);
  const warnings = new Warnings(name);
  const state = /^\s*[{[]/.test(text.replace(/^[ \t]*(?:#|\/\/).*$|^[ \t]*\/\*.*$/gm, ""))
    ? stateIn(text, name)
    : undefined;
  const entries = state?.cookies.map((cookie, at): Entry => [`cookie ${at + 1}`, cookieOf(cookie)]) ?? linesOf(text);
  const storage = state && storageOf(state.origins, warnings);
  const cookies: SavedCookie[] = [];
  for (const [position, cookie] of entries) {
    if (typeof cookie === "string") {
      warnings.add(position, cookie);
    } else if (cookie.expires !== undefined && cookie.expires <= now) {
      const day = new Date(cookie.expires).toISOString().slice(0, 10);
      warnings.add(position, `a cookie for ${cookie.domain} expired on ${day}. Log in and save the cookies again.`);
    } else {
      cookies.push(cookie);
    }
  }
  if (cookies.length === 0 && !storage?.size) throw warnings.nothingUsable("cookie", HOW_TO_GET_ONE);
  return { cookies, storage, warnings: warnings.messages };
}

const fieldsOf = (value: unknown): Fields => (typeof value === "object" && value ? (value as Fields) : {});
const isTrue = (value: unknown): boolean => String(value).toLowerCase() === "true";
const textOf = (value: unknown): string | undefined =>
  /^(?:string|number|boolean)$/.test(typeof value) ? String(value) : undefined;

function stateIn(text: string, name: string): { cookies: Fields[]; origins: Fields[] } {
  const json = parseJsonText(text, name);
  const { cookies = [], origins = [] } = Array.isArray(json) ? { cookies: json } : fieldsOf(json);
  if (!Array.isArray(cookies) || !Array.isArray(origins))
    throw new InputError(`${name} is no storage state: "cookies" and "origins" must be lists. ${HOW_TO_GET_ONE}`);
  return { cookies: cookies.map(fieldsOf), origins: origins.map(fieldsOf) };
}

/** Playwright, browser extensions and WebDriver each have a name of their own for the expiry. */
function cookieOf(fields: Fields): SavedCookie | string {
  const [host, name, value] = [fields.domain, fields.name, fields.value].map(textOf);
  if (host === undefined || name === undefined || value === undefined)
    return 'not a cookie. Expected "name", "value" and "domain".';
  const expiry = Number(fields.expires ?? fields.expirationDate ?? fields.expiry ?? 0);
  if (Number.isNaN(expiry)) return "its expiry is no number. Write seconds since 1970, or -1 for a session cookie.";
  const cookie = {
    ...{ name, value, path: textOf(fields.path) || "/", secure: isTrue(fields.secure) },
    ...{ subdomains: fields.hostOnly === false, forScripts: "httpOnly" in fields && !isTrue(fields.httpOnly) },
  };
  return checked(cookie, host, expiry);
}

function storageOf(origins: readonly Fields[], warnings: Warnings): Map<string, StorageItem[]> {
  const storage = new Map<string, StorageItem[]>();
  for (const [at, { origin, localStorage = [], indexedDB }] of origins.entries()) {
    const warn = (problem: string): void => warnings.add(`origin ${at + 1}`, problem);
    const url = URL.parse(textOf(origin) ?? "");
    if (!url || !/^https?:$/.test(url.protocol) || !Array.isArray(localStorage)) {
      warn('expected an "origin" such as https://example.com, and "localStorage" as a list.');
      continue;
    }
    const items = localStorage.map(fieldsOf).flatMap((item): StorageItem[] => {
      const [name, value] = [item.name, item.value].map(textOf);
      return name === undefined || value === undefined ? [] : [["localStorage", name, value]];
    });
    if (items.length < localStorage.length) warn('an item of its "localStorage" lacks "name" or "value" as text.');
    if (Array.isArray(indexedDB) && indexedDB.length > 0) warn('its "indexedDB" is not used.');
    if (items.length > 0) storage.set(url.origin, [...(storage.get(url.origin) ?? []), ...items]);
  }
  return storage;
}

function linesOf(text: string): Entry[] {
  return text.split("\n").flatMap((content, index): Entry[] => {
    const line = content.trimStart().replace(/^#HttpOnly_/i, "");
    return line === "" || line.startsWith("#") ? [] : [[index + 1, parseCookieLine(line)]];
  });
}

function parseCookieLine(line: string): SavedCookie | string {
  const found = ATTRIBUTES.exec(line);
  if (!found) {
    const isHeader = /^(?:cookie:|[^\s=]+=)/i.test(line);
    return isHeader ? 'this is a header. Pass it with --header "Cookie: …".' : `not a cookie. Expected ${FIELDS}.`;
  }
  const [attributes, host = "", subdomains, path = "", secure, expiry = "0"] = found;
  const pair = line.slice(attributes.length).trimEnd();
  const gap = pair.search(pair.includes("\t") ? /\t/ : / |$/);
  const [name, value] = [pair.slice(0, gap), pair.slice(gap)];
  return checked({ name, value, path, subdomains: isTrue(subdomains), secure: isTrue(secure) }, host, Number(expiry));
}

/** `expiry` is in seconds. */
function checked(given: Omit<SavedCookie, "domain">, host: string, expiry: number): SavedCookie | string {
  const domain = canonicalHost(host.trim().replace(/^\./, ""));
  const [name, value, path] = [given.name.trim(), given.value.trim(), given.path.trim()];
  if (!domain) return "what it is for is not a domain. Write one such as .example.com.";
  if (name === "" && value === "") return "the cookie has no name.";
  if (/[\p{Cc};]/u.test(name + value + path) || name.includes("="))
    return "the cookie's name, value or path holds a character that cannot be sent.";
  const subdomains = given.subdomains || host.trim().startsWith(".");
  const cookie: SavedCookie = { ...given, domain, subdomains, name, value, path };
  if (expiry > 0) cookie.expires = Math.min(Math.round(expiry * 1000), LATEST_DATE_MS);
  return cookie;
}
