import { decodedBody } from "../../core/parse/read-body.js";
import type { Requester, SideRequest } from "../../core/requester.js";
import type { Login } from "../../model/credentials.js";
import { type Fetcher, type FetchResponse, unlessUnreadable } from "../../model/fetcher.js";
import { LIMITS } from "../../model/limits.js";
import { LinkFlag } from "../../model/links.js";
import type { ScriptCookies } from "../../model/renderer.js";
import type { Settings } from "../../model/settings.js";
import { originOf } from "../../url/key.js";
import { redirectTarget } from "../../url/redirects.js";
import { candidateFor, contactRules, judge, loadingRules, type Rule } from "../../url/rules.js";
import type { Scope } from "../../url/scope.js";
import { isLoginUrl } from "../../url/shapes.js";
import { isAt, shown } from "./refusals.js";

/** What signing in needs of a run, or of whoever makes requests without one. */
export interface Gates {
  login: Login;
  requester: Requester;
  fetcher: Fetcher;
  cookies: ScriptCookies;
  settings: Settings;
  scope: Scope;
  extraRules: readonly Rule[];
}

/** A response with its body decoded. */
export type Reply = FetchResponse & { body: Buffer };

/** Its message is a sentence that holds no secret. `isTransient`: the site has not judged the password, and may later. */
export class SignInError extends Error {
  readonly isTransient: boolean;

  constructor(message: string, isTransient = false) {
    super(message);
    this.isTransient = isTransient;
  }
}

/** A request that was not made. */
export class Withheld extends SignInError {
  /** It is known to have held the password. */
  holdsPassword = false;
}

const MAX_BODY_BYTES = 32 << 20;

export function foreignForm(origin: string, { url }: Login): Withheld {
  const isPlain = url.startsWith("https:") && origin.startsWith("http:");
  return new Withheld(
    `the form would give the password to ${origin}, ${isPlain ? "without encryption" : "which is not the origin of --login"}. ` +
      `If you trust that, add --credentials-for ${origin}`,
  );
}

/** Makes the requests of a sign-in, whether a browser asks for them or not. None of them is archived. */
export class Visitor {
  readonly login: Login;
  /** The cookies, as the scripts of a login page may see them. */
  readonly cookies: ScriptCookies;
  /** From then on, any request may hold the password. */
  hasPassword = false;
  readonly #gates: Gates;
  /** The password as it may stand in a request or a response. */
  readonly #spellings: string[];
  /** Each removes a cookie of this sign-in. */
  readonly #removals: (() => void)[] = [];
  #hasBeenPublic = false;

  constructor(gates: Gates) {
    const { login, cookies } = gates;
    const { password } = login;
    this.#gates = gates;
    this.login = login;
    this.cookies = {
      ...cookies,
      setByScript: (url, line) => this.#keep(line, (each) => cookies.setByScript(url, each)),
    };
    const inForm = String(new URLSearchParams({ "": password })).slice(1);
    const spellings = [
      password,
      password.replace(/\s+/g, " ").trim() || password,
      inForm,
      encodeURIComponent(password.toWellFormed()),
      JSON.stringify(password).slice(1, -1),
    ];
    this.#spellings = password ? [...spellings, Buffer.from(password).toString("base64").replace(/=+$/, "")] : [];
  }

  /** A site shows its form only to whoever has no session. */
  forget(): void {
    for (const remove of this.#removals.splice(0)) remove();
    this.hasPassword = false;
  }

  redacted(text: string): string {
    return this.#spellings.reduce((rest, spelling) => rest.replaceAll(spelling, "[redacted]"), text);
  }

  /** Whether a URL may be part of signing in, and not merely where that lands. */
  isStep(url: string): boolean {
    return url.includes("?") || isLoginUrl(url) || isAt(url, this.login.url);
  }

  /** Follows redirects as a browser does. After a form, it stops at a hop that is none of the crawl's business. */
  async open(first: SideRequest): Promise<Reply> {
    let request = first;
    let reply = await this.send(request);
    for (let hops = 0, url = redirectTarget(reply); url; hops++, url = redirectTarget(reply)) {
      if (hops === LIMITS.redirects) throw new SignInError(`${shown(first.url)} redirects without end.`);
      // Once the session is given, a plain address is a page like any other, and robots.txt may close it.
      const isLanding = first.method && !this.isStep(url) && /^set-cookie:/im.test(reply.responseHead);
      request = reply.status >= 307 && request.method ? { ...request, url } : { url, skipsRobots: !isLanding };
      try {
        reply = await this.send(request);
      } catch (error) {
        if (first.method && !request.method && error instanceof Withheld) break;
        throw error;
      }
    }
    return reply;
  }

  /** Throws a `SignInError` if there is no response. */
  async send(request: SideRequest): Promise<Reply> {
    const { requester, fetcher, settings } = this.#gates;
    const { url, method } = request;
    const origin = originOf(url);
    this.#check(request, origin);
    const result = await requester.request({
      skipsRobots: true,
      ...request,
      ...{ once: method === "POST", onCookie: (line, keep) => this.#keep(line, keep) },
      isFromPublic: this.#hasBeenPublic && !this.login.sessionFor.has(origin),
    });
    if (result.kind === "refused") throw new Withheld(`${shown(url)} may not be asked for: ${result.verdict.rule}.`);
    if (result.kind === "failure") {
      const message = `${shown(url)} cannot be reached: ${this.redacted(result.message)}.`;
      throw result.reason === "private-address" ? new Withheld(message) : new SignInError(message, result.transient);
    }
    try {
      const endpoint = await fetcher.locate(origin);
      this.#hasBeenPublic ||= endpoint.kind === "failure" || !endpoint.isPrivate;
      const body = await decodedBody(result, MAX_BODY_BYTES, Date.now() + 1000 * settings.timeout).catch(
        unlessUnreadable,
      );
      return { ...result, body: Buffer.from(body ?? []) };
    } finally {
      fetcher.release(result.body);
    }
  }

  #check({ url, method, headers = [], body = new Uint8Array() }: SideRequest, origin: string): void {
    const { login, settings, scope, extraRules } = this.#gates;
    const isOwn = login.sessionFor.has(origin);
    if (this.hasPassword && !login.passwordFor.has(origin)) {
      const own = headers.filter(([name]) => !/^(?:accept|content-type|origin)/i.test(name));
      const sent = [isOwn ? new URL(url).search : url, ...own.map(([, value]) => value), Buffer.from(body)].join("\n");
      const holdsPassword = this.#spellings.some((spelling) => sent.includes(spelling));
      // A script may have hashed or encrypted it.
      if (holdsPassword || (!isOwn && method !== undefined && method !== "GET"))
        throw Object.assign(foreignForm(origin, login), { holdsPassword });
    }
    const rules = isOwn ? contactRules(settings, scope) : loadingRules(settings, scope, extraRules);
    const verdict = judge(rules, candidateFor(url, isOwn ? LinkFlag.Seed : LinkFlag.Link, 0));
    if (!verdict) return;
    const advice = verdict.reason === "scope" ? ` If signing in needs it, add --credentials-for ${origin}` : "";
    throw new Withheld(`${shown(url)} may not be asked for: ${verdict.rule}.${advice}`);
  }

  #keep(line: string, keep: (line: string) => void): void {
    keep(line);
    this.#removals.push(() => keep(`${line}; Max-Age=0`));
  }
}
