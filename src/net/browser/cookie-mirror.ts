import type { CDPSession } from "playwright-core";
import type { ScriptCookie, ScriptCookies } from "../../model/renderer.js";

function byIdentity(cookies: ScriptCookie[]): Map<string, ScriptCookie> {
  return new Map(cookies.map((cookie) => [`${cookie.name};${cookie.domain};${cookie.path}`, cookie]));
}

function lineOf({ name, value, domain, path, secure }: ScriptCookie): string {
  return `${name}=${value}; Path=${path}${domain.startsWith(".") ? `; Domain=${domain}` : ""}${secure ? "; Secure" : ""}`;
}

/** Keeps a page's `document.cookie` and the crawl's jar alike. The browser is told of no other cookie. */
export class CookieMirror {
  /** What scripts set stays in the browser. */
  isReadOnly = false;
  readonly #session: CDPSession;
  readonly #jar: ScriptCookies;
  readonly #url: string;
  /** What the browser held when it was last asked or told. Any difference from this is a script's doing. */
  #known = new Map<string, ScriptCookie>();
  #last: Promise<void> = Promise.resolve();

  constructor(session: CDPSession, jar: ScriptCookies, url: string) {
    this.#session = session;
    this.#jar = jar;
    this.#url = url;
  }

  sync(): Promise<void> {
    this.#last = this.#last.then(() => (this.isReadOnly ? undefined : this.#toJar())).then(() => this.#toBrowser());
    return this.#last;
  }

  async #toJar(): Promise<void> {
    const held = byIdentity((await this.#session.send("Network.getCookies", { urls: [this.#url] })).cookies);
    for (const [key, cookie] of held)
      if (this.#known.get(key)?.value !== cookie.value) this.#jar.setByScript(this.#url, lineOf(cookie));
    for (const [key, cookie] of this.#known)
      if (!held.has(key)) this.#jar.setByScript(this.#url, `${lineOf(cookie)}; Max-Age=0`);
    this.#known = held;
  }

  async #toBrowser(): Promise<void> {
    const wanted = byIdentity(this.#jar.visibleAt(this.#url));
    for (const [key, { name, domain, path }] of this.#known) {
      if (wanted.has(key)) continue;
      await this.#session.send("Network.deleteCookies", { name, domain, path });
      this.#known.delete(key);
    }
    for (const [key, cookie] of wanted) {
      if (this.#known.get(key)?.value === cookie.value) continue;
      // The browser is stricter than the jar, and a cookie that it refuses is only hidden from scripts.
      const result = await this.#session.send("Network.setCookie", cookie).catch(() => undefined);
      if (result?.success) this.#known.set(key, cookie);
    }
  }
}
