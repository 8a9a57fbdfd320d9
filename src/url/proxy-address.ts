import { InputError } from "../model/errors.js";
import { unescaped } from "./escapes.js";

const DEFAULT_PORTS = { http: 80, https: 443, socks5: 1080, socks5h: 1080 };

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
  const scheme = url?.protocol.slice(0, -1) as ProxyAddress["scheme"];
  if (!url?.hostname || !Object.hasOwn(DEFAULT_PORTS, scheme)) {
    throw new InputError("must be an http, https, socks5 or socks5h URL, such as http://proxy.example:3128.");
  }
  return {
    scheme,
    hostname: url.hostname.replace(/[[\]]/g, ""),
    port: Number(url.port || DEFAULT_PORTS[scheme]),
    url: `${scheme}://${url.host}`,
    login: loginOf(url),
  };
}

/** The `name:password` of a URL, unescaped. */
export function loginOf({ username, password }: URL): string | undefined {
  return username || password ? unescaped(`${username}:${password}`) : undefined;
}
