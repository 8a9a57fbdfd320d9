import type { Login, StorageItem } from "../model/credentials.js";
import { isSecretHeader } from "../model/credentials.js";
import type { CookieJars } from "../model/fetcher.js";
import {
  type Body,
  type Download,
  type Endpoint,
  type Fetcher,
  type FetchFailure,
  type FetchRequest,
  type FetchResult,
  failure,
} from "../model/fetcher.js";
import type { Root } from "../model/records.js";
import type { ScriptCookies } from "../model/renderer.js";
import { type Credentials, type HeaderField, isLoginHeader, isSignedIn, type Settings } from "../model/settings.js";
import { literalClass } from "../url/address.js";
import { hostnameOf, originOf, targetOf } from "../url/key.js";
import { AddressGuard } from "./address-guard.js";
import { BodySpace } from "./bodies.js";
import { Connector, type ConnectorOptions, failureOf } from "./connector.js";
import { Cookies } from "./cookies.js";
import { Dns } from "./dns.js";
import { type FetchFunction, FunctionTransport } from "./function-transport.js";
import { HttpClient } from "./http/client.js";
import { Identity, overlay } from "./identity.js";
import { issuerSource } from "./issuers.js";
import { Proxies } from "./proxy.js";
import { Throttle } from "./throttle.js";
import { Transfer, type TransferOptions, type Transferred } from "./transfer.js";
import { formatHead, type WireRequest } from "./transport.js";
import { proxyRefusal } from "./tunnel.js";

const EXPECTS_BODY = /^(POST|PUT|PATCH)$/;
const MIN_TOKEN_LENGTH = 12;

export interface FetcherOptions {
  settings: Settings;
  credentials: Credentials;
  roots: readonly Root[];
  /** A folder for large bodies. */
  spool: string;
  fetch?: FetchFunction;
  /** Replacements for the parts that touch the network. */
  network?: Partial<Pick<ConnectorOptions, "dns" | "dial" | "proxies">>;
}

/** The fetcher of a run: who it says it is, where it may connect, and what of an exchange may be kept. */
export class WebFetcher implements Fetcher {
  readonly #identity: Identity;
  readonly #cookies: Cookies;
  /** For the origins that may not see the user's cookies. */
  readonly #otherCookies = new Cookies([]);
  readonly #cookiesOnlyFor: ReadonlySet<string> | undefined;
  readonly #login: Login | undefined;
  readonly #storage: Map<string, readonly StorageItem[]>;
  readonly #guard: AddressGuard;
  readonly #dns: Dns;
  /** Absent when the user's function makes the connections. */
  readonly #connector: Connector | undefined;
  readonly #transfer: TransferOptions;

  constructor({ settings, credentials, roots, spool, fetch, network }: FetcherOptions) {
    const { login, onlyFor, storage = [] } = credentials;
    const named: readonly Root[] = login ? [...roots, { url: login.url, source: "named" }] : roots;
    const guard = new AddressGuard(named, settings.allowPrivate);
    const proxies = network?.proxies ?? new Proxies(settings.proxy, credentials.proxy, process.env);
    this.#guard = guard;
    this.#dns = new Dns({ isGiven: (name) => guard.isNamed(name) || proxies.hostnames.includes(name) });
    this.#identity = new Identity(settings, credentials, roots);
    this.#cookies = new Cookies(credentials.cookies);
    this.#cookiesOnlyFor = login?.sessionFor ?? (credentials.cookies.length > 0 ? onlyFor : undefined);
    this.#login = login;
    this.#storage = new Map([...storage].filter(([origin]) => (login?.sessionFor ?? onlyFor)?.has(origin) ?? true));
    const dns = network?.dns ?? this.#dns;
    const signedIn = isSignedIn(credentials);
    const issuers = issuerSource(this, settings, roots);
    const connector = new Connector({ settings, guard, proxies, issuers, signedIn, dns, dial: network?.dial });
    // A variable that is of no use for a seed is said at once, and not as that host's failure.
    for (const { url } of fetch ? [] : roots.slice(0, 1)) connector.proxyFor(originOf(url));
    this.#connector = fetch ? undefined : connector;
    this.#transfer = {
      transport: fetch ? new FunctionTransport(fetch) : new HttpClient(connector),
      space: new BodySpace(spool),
      throttle: new Throttle(settings.maxRate),
      timeoutMs: settings.timeout * 1000,
      maxSize: settings.maxSize,
    };
  }

  get readyAt(): number {
    return this.#transfer.throttle.readyAt;
  }

  get scriptCookies(): ScriptCookies {
    return {
      visibleAt: (url) => this.#jarFor(originOf(url)).visibleAt(url),
      setByScript: (url, line) => this.#jarFor(originOf(url)).setByScript(url, line),
      storage: this.#storage,
    };
  }

  cookieJars(): CookieJars {
    return this.#cookies.jars();
  }

  async locate(origin: string): Promise<Endpoint | FetchFailure> {
    try {
      if (this.#connector) return await this.#connector.locate(origin);
      const hostname = hostnameOf(origin);
      const known = this.#dns.resolveLocally(hostname);
      const permitted = known && this.#guard.permitted(origin, known)[0];
      const address = permitted ?? hostname;
      const loopback = literalClass(address) === "loopback";
      return { kind: "endpoint", address, loopback, ...this.#guard.sideOf(origin, permitted) };
    } catch (error) {
      return failureOf(error);
    }
  }

  fetch(request: FetchRequest): Download {
    const { url, method = "GET", anonymous = false } = request;
    const body = method === "GET" || method === "HEAD" ? undefined : request.body;
    const origin = originOf(url);
    let headers = this.#identity.headersFor(origin, anonymous);
    if (request.headers) headers = overlay(headers, request.headers);
    const cookies = anonymous ? undefined : this.#jarFor(origin).headerFor(url);
    if (cookies) headers = withCookies(headers, cookies);
    // The connection is closed after HEAD, in case the server sends a body all the same.
    if (method === "HEAD") headers = headers.map(([name, value]) => [name, name === "connection" ? "close" : value]);
    if (body?.length || EXPECTS_BODY.test(method))
      headers = overlay(headers, [["content-length", `${body?.length ?? 0}`]]);
    const wire: WireRequest = { method, url, origin, headers, body };
    const transfer = new Transfer(this.#transfer, request, wire);
    return {
      result: transfer.result.then((result) =>
        result.kind === "failure" ? result : this.#accept(wire, request, result),
      ),
      cancel: () => transfer.onFailure(failure("cancelled", "the request was cancelled", true)),
    };
  }

  release(body: Body): void {
    this.#transfer.space.release(body);
  }

  async close(): Promise<void> {
    this.#transfer.transport.close();
    this.#dns.close();
    this.#transfer.space.clear();
  }

  #jarFor(origin: string): Cookies {
    return this.#cookiesOnlyFor?.has(origin) === false ? this.#otherCookies : this.#cookies;
  }

  #isSignedInAt(origin: string): boolean {
    if (this.#identity.isSignedInAt(origin) || this.#login?.sessionFor.has(origin)) return true;
    return this.#storage.has(origin) || this.#jarFor(origin).wereGivenFor(origin);
  }

  /** An application may send the token that it has stored in a header of any name. */
  #isFromStorage([name, value]: HeaderField): boolean {
    if (this.#storage.size === 0 || value.length < MIN_TOKEN_LENGTH || !isSecretHeader([name, value])) return false;
    const holds = ([, , stored]: StorageItem): boolean =>
      stored.includes(value) || (stored.length >= MIN_TOKEN_LENGTH && value.includes(stored));
    return [...this.#storage.values()].some((items) => items.some(holds));
  }

  readonly #redacted = (field: HeaderField): HeaderField =>
    isLoginHeader(field[0]) || this.#identity.isSecret(field) ? [field[0], "[redacted]"] : field;

  readonly #redactedAsSent = (field: HeaderField): HeaderField =>
    this.#isFromStorage(field) ? [field[0], "[redacted]"] : this.#redacted(field);

  #accept(
    { method, url, origin, headers: sent }: WireRequest,
    { anonymous, onCookie }: FetchRequest,
    transferred: Transferred,
  ): FetchResult {
    const { head, body, cut, address, startedAt, latencyMs } = transferred;
    if (head.status === 407 && this.#connector?.forwardingHeaders(origin)) {
      this.release(body);
      return proxyRefusal(head.status).failure;
    }
    const headers = new Map<string, string[]>();
    for (const field of head.fields) {
      if (this.#identity.isSecret(field)) continue;
      const [name, value] = field;
      const lowerName = name.toLowerCase();
      if (headers.get(lowerName)?.push(value) === undefined) headers.set(lowerName, [value]);
    }
    const newCookies = anonymous ? undefined : headers.get("set-cookie");
    const keep = (...lines: string[]): void => this.#jarFor(origin).accept(url, lines);
    if (newCookies && onCookie) for (const line of newCookies) onCookie(line, keep);
    else if (newCookies) keep(...newCookies);
    headers.delete("set-cookie");
    const reframed = cut || headers.has("transfer-encoding");
    const fields = reframed ? head.fields.map(withoutFraming) : head.fields;
    return {
      kind: "response",
      url,
      status: head.status,
      headers,
      requestHead: formatHead(`${method} ${targetOf(url)} HTTP/1.1`, sent.map(this.#redactedAsSent)),
      responseHead: formatHead(`HTTP/1.1 ${head.status} ${head.statusText}`, fields.map(this.#redacted)),
      body,
      address,
      startedAt,
      latencyMs,
      sentCredentials: !anonymous && this.#isSignedInAt(origin),
    };
  }
}

/** Adds the jar's cookies to those of a Cookie header that the user gave. The jar's are newer, so they win. */
function withCookies(headers: HeaderField[], fromJar: string): HeaderField[] {
  const nameOf = (pair: string): string => pair.split("=", 1)[0]!;
  const given = headers.find(([name]) => name.toLowerCase() === "cookie")?.[1].split(/;\s*/) ?? [];
  const renewed = new Set(fromJar.split("; ").map(nameOf));
  return overlay(headers, [["Cookie", [...given.filter((pair) => !renewed.has(nameOf(pair))), fromJar].join("; ")]]);
}

/** The archive holds the body without its chunks, so the fields that describe them are kept under another name. */
function withoutFraming(field: HeaderField): HeaderField {
  return /^(transfer-encoding|content-length)$/i.test(field[0]) ? [`X-Crawler-${field[0]}`, field[1]] : field;
}
