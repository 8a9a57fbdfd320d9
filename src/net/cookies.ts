import { createRequire } from "node:module";
import { isIP } from "node:net";
import type { Cookie, CookieJar, MemoryCookieStore } from "tough-cookie";
import type { CookieJars } from "../model/fetcher.js";
import { Lru } from "../model/lru.js";
import type { ScriptCookie, ScriptCookies } from "../model/renderer.js";
import type { SavedCookie } from "../model/settings.js";
import { domainOf } from "../url/domain.js";
import { hostnameOf, originOf } from "../url/key.js";

// Much as in browsers (RFC 6265, section 6.1), and a header that common servers still accept.
const COOKIE_BYTES = 4096;
const COOKIES_PER_DOMAIN = 180;
const HEADER_BYTES = 8000;
const DOMAINS = 5000;
/** Many times what a request can carry. A jar is saved again with each commit in which it has changed. */
const SAVED_CHARACTERS = 32_000;
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what must not reach a header
const UNSENDABLE = /[\0-\x08\n-\x1f\x7f\u0100-\uffff]/;
/** Of the user's cookies that may be HttpOnly, scripts see only these, which an application must repeat in a header. */
const FORGERY_TOKEN = /[cx]srf/i;

function toughCookie(): typeof import("tough-cookie") {
  return createRequire(import.meta.url)("tough-cookie");
}

/** The cookies of one run, in bounded number. A cookie that cannot be used is dropped. */
export class Cookies implements ScriptCookies {
  /** One jar for each registered domain. Those that hold the user's cookies are never forgotten. */
  readonly #given = new Map<string, CookieJar>();
  readonly #gathered = new Lru<string, CookieJar>(DOMAINS);
  #empty = true;
  /** Kept only once somebody has asked for the jars. */
  #changed: Map<string, CookieJar> | undefined;
  /** The user's cookies have creation indexes up to this. */
  readonly #lastGiven: number;

  constructor(saved: readonly SavedCookie[]) {
    for (const { domain, subdomains, path, secure, expires, name, value, forScripts } of saved) {
      const host = domain.replace(/^\./, "");
      const origin = `https://${host.includes(":") && !host.startsWith("[") ? `[${host}]` : host}`;
      const jar = this.#given.get(domainOf(origin)) ?? this.#newJar();
      this.#given.set(domainOf(origin), jar);
      // Browsers mark cookies of an address or a bare name as good for subdomains, which a jar would refuse.
      const wide = subdomains && /\.[a-z][^.]*$/i.test(host);
      const line = `${name}=${value}; Path=${path}${wide ? `; Domain=${host}` : ""}${secure ? "; Secure" : ""}`;
      const expiry = expires ? `; Max-Age=${Math.round((expires - Date.now()) / 1000)}` : "";
      const hidden = forScripts || FORGERY_TOKEN.test(name) ? "" : "; HttpOnly";
      store(jar, Buffer.from(line + expiry + hidden).toString("latin1"), `${origin}/`);
    }
    this.#lastGiven = saved.length > 0 ? new (toughCookie().Cookie)().creationIndex : -1;
  }

  /** Whether the user gave cookies for this origin's domain. */
  wereGivenFor(origin: string): boolean {
    return this.#given.size > 0 && this.#given.has(domainOf(origin));
  }

  headerFor(url: string): string | undefined {
    const cookies = this.#empty ? undefined : this.#jarOf(originOf(url))?.getCookiesSync(forJar(url), { sort: true });
    if (!cookies?.length) return undefined;
    // A server refuses every request with too long a header. The oldest cookies stay, as they hold the session.
    let room = HEADER_BYTES;
    const fits = (cookie: Cookie): boolean => {
      const length = cookie.cookieString().length + 2;
      if (length > room && cookie.creationIndex > this.#lastGiven) return false;
      room -= length;
      return true;
    };
    const fitting = new Set(cookies.toSorted(oldestFirst).filter(fits));
    return cookies.flatMap((cookie) => (fitting.has(cookie) ? cookie.cookieString() : [])).join("; ");
  }

  visibleAt(url: string): ScriptCookie[] {
    const cookies = this.#jarOf(originOf(url))?.getCookiesSync(forJar(url), { http: false }) ?? [];
    return cookies.map(({ key, value, domain, hostOnly, path, secure }) => ({
      name: key,
      value: Buffer.from(value, "latin1").toString(),
      domain: hostOnly ? hostnameOf(originOf(url)) : `.${domain}`,
      path: path ?? "/",
      secure,
    }));
  }

  setByScript(url: string, line: string): void {
    this.accept(url, [Buffer.from(line).toString("latin1")], false);
  }

  accept(url: string, lines: readonly string[], http = true): void {
    const origin = originOf(url);
    let jar = this.#jarOf(origin);
    if (!jar) {
      jar = this.#newJar();
      this.#gathered.set(domainOf(origin), jar);
    }
    this.#changed?.set(domainOf(origin), jar);
    for (const line of lines.slice(0, COOKIES_PER_DOMAIN)) store(jar, line, url, http);
    const stored = jar.store as MemoryCookieStore;
    stored.getAllCookies((_error, all = []) => {
      const gathered = all.filter(({ creationIndex }) => creationIndex > this.#lastGiven);
      const leastUsed = gathered
        .sort((a, b) => Number(b.lastAccessed) - Number(a.lastAccessed))
        .slice(COOKIES_PER_DOMAIN);
      for (const { domain, path, key } of leastUsed) stored.removeCookie(domain!, path!, key, () => {});
    });
  }

  /** For saving them. It must not be asked of cookies that may hold the user's session. */
  jars(): CookieJars {
    const changed = new Map<string, CookieJar>();
    this.#changed = changed;
    return {
      has: (domain) => this.#gathered.get(domain) !== undefined,
      restore: (domain, text) => {
        this.#empty = false;
        this.#gathered.set(domain, toughCookie().CookieJar.deserializeSync(text));
      },
      takeChanges() {
        const texts = new Map([...changed].map(([domain, jar]) => [domain, serialized(jar)]));
        changed.clear();
        return texts;
      },
    };
  }

  #jarOf(origin: string): CookieJar | undefined {
    const domain = domainOf(origin);
    return this.#given.get(domain) ?? this.#gathered.get(domain);
  }

  #newJar(): CookieJar {
    this.#empty = false;
    return new (toughCookie().CookieJar)(undefined, { looseMode: true });
  }
}

/** As in a header, the oldest cookies stay. */
function serialized(jar: CookieJar): string {
  const { cookies, ...rest } = jar.serializeSync()!;
  let room = SAVED_CHARACTERS;
  const fits = (cookie: object): boolean => {
    room -= JSON.stringify(cookie).length;
    return room >= 0;
  };
  return JSON.stringify({ ...rest, cookies: cookies.filter(fits) });
}

function oldestFirst(a: Cookie, b: Cookie): number {
  return a.creationIndex - b.creationIndex;
}

/** The jar unescapes a URL's path, which browsers compare with a cookie's as it is sent. */
function forJar(url: string): string {
  return url.replaceAll("%", "%25");
}

/** An address or a bare name may give itself as the Domain (RFC 6265, section 5.3, step 5), which the jar refuses. */
function withoutOwnDomain(line: string, url: string): string {
  const hostname = hostnameOf(originOf(url));
  if (hostname.includes(".") && !isIP(hostname)) return line;
  const isOwn = (part: string): boolean =>
    part
      .toLowerCase()
      .replace(/[\s[\]]/g, "")
      .replace("=.", "=") === `domain=${hostname}`;
  return line
    .split(";")
    .filter((part, index) => index === 0 || !isOwn(part))
    .join(";");
}

function store(jar: CookieJar, line: string, url: string, http = true): void {
  const pair = line.split(";", 1)[0]!.trim();
  if (pair === "" || pair === "=") return;
  if (pair.length > COOKIE_BYTES || line.length > 2 * COOKIE_BYTES || UNSENDABLE.test(line)) return;
  try {
    jar.setCookieSync(withoutOwnDomain(line, url), forJar(url), { ignoreError: true, http });
  } catch {
    // `ignoreError` does not cover every error, such as a Domain under a special-use suffix.
  }
}
