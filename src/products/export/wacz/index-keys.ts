// A replay tool finds a capture only under the key that it makes of the URL itself, and the two in use differ.
import { posix } from "node:path";

/** What pywb takes out of a path or a query, and what it leaves around it. */
const SESSION_IN_PATH = /(?<=\/)\((?:(?:[a-z]\([\da-z]{24}\))+|[\da-z]{24})\)\/(?=[^?]+\.aspx)/;
const SESSION_IN_QUERY =
  /(?:(?:jsessionid|phpsessid|sid)=[\da-z]{32}|aspsessionid[a-z]{8}=[a-z]{24}|cfid=[^&]+&cftoken=[^&]+)(?:&|$)/g;

function reversedHost({ hostname, port }: URL): string {
  const labels = hostname.replace(/^www\d*\./, "").split(".");
  return `${labels.reverse().join(",")}${port && `:${port}`})`;
}

/** The key of ReplayWeb.page: in lower case, with the host reversed and without `www`, and the query in order. */
export function searchableUrl(url: string): string {
  const parsed = new URL(url.toLowerCase());
  const { pathname, search } = parsed;
  return `${reversedHost(parsed)}${pathname}${search && `?${search.slice(1).split("&").sort().join("&")}`}`;
}

/** In lower case, with every layer of escapes undone, and then only those that a key cannot do without. */
function barelyEscaped(part: string): string {
  let plain = part;
  for (let before = ""; before !== plain; ) {
    before = plain;
    plain = plain.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
  }
  return plain.replace(/[^!-~]|[#%]/g, (byte) => `%${Buffer.from(byte, "latin1").toString("hex")}`).toLowerCase();
}

/** The key of pywb, which also drops a final slash, empty steps of a path, needless escapes and session ids. */
export function pywbKey(url: string): string {
  const parsed = new URL(url);
  parsed.hostname = parsed.hostname.replace(/\.$/, "");
  const path = posix.normalize(barelyEscaped(parsed.pathname)).replace(SESSION_IN_PATH, "");
  // Parameters are ordered by their names first, so the "=" must come before every other character.
  const query = barelyEscaped(parsed.search.slice(1))
    .replace(SESSION_IN_QUERY, "")
    .split("&")
    .map((parameter) => parameter.replace("=", "\0"))
    .sort()
    .join("&")
    .replaceAll("\0", "=");
  return `${reversedHost(parsed)}${path.replace(/(?<=.)\/$/, "")}${query && `?${query}`}`;
}
