import { createRequire } from "node:module";
import { isIP, isIPv6 } from "node:net";
import { LIMITS } from "../model/limits.js";
import { hostnameOf, hostOf } from "./key.js";

let suffixList: typeof import("tldts") | undefined;

/** The registered domain of an origin, such as `example.co.uk`. An address or a bare name is its own. */
export function domainOf(origin: string): string {
  const hostname = hostnameOf(origin);
  if (isIP(hostname)) return hostname;
  suffixList ??= createRequire(import.meta.url)("tldts") as typeof import("tldts");
  return suffixList.getDomain(hostname, { allowPrivateDomains: true }) ?? hostname;
}

/** The name that http and https, with and without `www.`, have in common. */
export function siteOf(origin: string): string {
  const host = hostOf(origin);
  return host.startsWith("www.") ? host.slice(4) : host;
}

/** The origins that count as one site with this one, itself included. */
export function twinsOf(origin: string): string[] {
  const site = siteOf(origin);
  return [`http://${site}`, `http://www.${site}`, `https://${site}`, `https://www.${site}`];
}

/** The entry of `names` that is this host name or a domain above it. */
export function listedDomain(names: ReadonlySet<string>, hostname: string): string | undefined {
  let name = hostname.endsWith(".") ? hostname.slice(0, -1) : hostname;
  while (!names.has(name)) {
    const dot = name.indexOf(".");
    if (dot < 0) return undefined;
    name = name.slice(dot + 1);
  }
  return name;
}

/** The origins that may see what is meant for this one. An https origin has no plain twin, which would show the secret. */
export function trustedTwins(origin: string): string[] {
  return twinsOf(origin).filter((twin) => origin.startsWith("http:") || twin.startsWith("https:"));
}

const NAME = /^[\w-]+(?:\.[\w-]+)*$/;

/** The URL parser takes a name of any length. */
export function hasOverlongHost(origin: string): boolean {
  return origin.length > LIMITS.hostLength && hostnameOf(origin).replace(/\.$/, "").length > LIMITS.hostLength;
}

/** A bare host as `URL.hostname` spells it, without a final dot: lower-case punycode, or an address. */
export function canonicalHost(text: string): string | undefined {
  if (text.length > 4 * LIMITS.hostLength || /[\s/\\?#@]/.test(text)) return undefined;
  const host = URL.parse(`http://${isIPv6(text) ? `[${text}]` : text}`)?.hostname.replace(/\.$/, "");
  if (!host || host.length > LIMITS.hostLength) return undefined;
  // The URL parser would make an address of a number such as "2024" or "1.5".
  if (/^[\d.]+$/.test(host)) return text.split(":", 1)[0] === host ? host : undefined;
  return host.startsWith("[") || NAME.test(host) ? host : undefined;
}
