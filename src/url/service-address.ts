import { InputError } from "../model/errors.js";
import { unescaped } from "./key.js";

/** The address of a database or a queue, and a name for it that is fit to print or store. */
export interface ServiceAddress {
  url: URL;
  name: string;
}

export function parseDatabaseAddress(text: string): ServiceAddress {
  return parseServiceAddress(text, "--db", ["postgres", "postgresql"]);
}

export function parseQueueAddress(text: string, setting = "--queue"): ServiceAddress {
  return parseServiceAddress(text, setting, ["redis", "rediss"]);
}

const SECRET_PARAMETER = /pass|pwd|secret|token/i;

/** A bare /, ? or # in a password ends the authority, and the password would be taken for a port and a path. */
function isMisread({ username, password, pathname, search, hash }: URL): boolean {
  try {
    decodeURIComponent(username + password);
    return hash !== "" || pathname.includes("@") || /[?&][^=]*@/.test(search);
  } catch {
    return true;
  }
}

/** The error never repeats the text, which may hold a password. */
function parseServiceAddress(text: string, flag: string, schemes: readonly string[]): ServiceAddress {
  const url = URL.parse(text.trim());
  if (!url || !schemes.includes(url.protocol.slice(0, -1)) || !text.includes("://") || isMisread(url)) {
    throw new InputError(
      `${flag} takes an address like ${schemes[0]}://NAME:PASSWORD@HOST:PORT. ` +
        "Characters such as @, /, % and # in a password must be percent-encoded.",
    );
  }
  // Parameters may say where the server is, or how to reach it.
  const query = String(new URLSearchParams([...url.searchParams].filter(([name]) => !SECRET_PARAMETER.test(name))));
  const server = `${url.protocol}//${url.username && `${url.username}@`}${url.host}`;
  return { url, name: `${server}${url.pathname}${query && `?${query.replaceAll("%2F", "/")}`}` };
}

const DEFAULT_PORTS = { http: 80, https: 443, socks4: 1080, socks4a: 1080, socks5: 1080, socks5h: 1080 };

export interface ProxyAddress {
  scheme: keyof typeof DEFAULT_PORTS;
  hostname: string;
  port: number;
  /** Without the login, so it may be stored and shown. */
  url: string;
  /** `name:password`. */
  login: string | undefined;
}

/** Throws an `InputError` whose message continues the name of the setting, and never repeats the text. */
export function parseProxy(text: string): ProxyAddress {
  const url = URL.parse(text.includes("://") ? text : `http://${text}`);
  // Desktops write `socks` without a version, and leave names to that proxy.
  const scheme = url?.protocol.slice(0, -1).replace(/^socks$/, "socks5h") as ProxyAddress["scheme"];
  if (!url?.hostname || !Object.hasOwn(DEFAULT_PORTS, scheme)) {
    throw new InputError("must be an http, https or socks URL, such as http://proxy.example:3128.");
  }
  return {
    scheme,
    hostname: url.hostname.replace(/[[\]]/g, ""),
    port: Number(url.port || DEFAULT_PORTS[scheme]),
    url: `${scheme}://${url.host}`,
    login: loginOf(url),
  };
}

/** The others are given an address. */
export function resolvesNames({ scheme }: ProxyAddress): boolean {
  return scheme !== "socks4" && scheme !== "socks5";
}

/** The `name:password` of a URL, unescaped. */
export function loginOf({ username, password }: URL): string | undefined {
  return username || password ? unescaped(`${username}:${password}`) : undefined;
}
