import { isIPv6 } from "node:net";

const NAME = /^[\w-]+(?:\.[\w-]+)*$/;
const LONGEST_NAME = 253;

/** A bare host as `URL.hostname` spells it, without a final dot: lower-case punycode, or an address. */
export function canonicalHost(text: string): string | undefined {
  if (text.length > 4 * LONGEST_NAME || /[\s/\\?#@]/.test(text)) return undefined;
  const host = URL.parse(`http://${isIPv6(text) ? `[${text}]` : text}`)?.hostname.replace(/\.$/, "");
  if (!host || host.length > LONGEST_NAME) return undefined;
  // The URL parser would make an address of a number such as "2024" or "1.5".
  if (/^[\d.]+$/.test(host)) return text.split(":", 1)[0] === host ? host : undefined;
  return host.startsWith("[") || NAME.test(host) ? host : undefined;
}
