// Who may talk to a server.
import { createHash, timingSafeEqual } from "node:crypto";
import { isIP } from "node:net";
import { hostname } from "node:os";
import type { MiddlewareHandler } from "hono";
import { InputError } from "../model/errors.js";
import { HttpError } from "./errors.js";

export interface Access {
  /** The address to listen on. */
  host: string;
  token?: string;
  /** Further names that it is reached by, as through a proxy. */
  allowHost?: readonly string[];
}

const bare = (name: string): string => name.toLowerCase().replace(/^\[|\]$/g, "");

function isLoopback(name: string): boolean {
  return name === "localhost" || name === "::1" || (isIP(name) === 4 && name.startsWith("127."));
}

/** Without its port. Undefined unless it is a plain name or address. */
function nameIn(host: string | undefined): string | undefined {
  const name = /^([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?$/i.exec(host ?? "")?.[1];
  return name && bare(name);
}

export function checkAccess({ host, token, allowHost = [] }: Access): void {
  if (token !== undefined && !/^[!-~]+$/.test(token))
    throw new InputError("--token must be ASCII text without spaces. Make one with: openssl rand -hex 24");
  const odd = allowHost.find((name) => !nameIn(name));
  if (odd !== undefined) throw new InputError(`--allow-host takes a name such as crawl.example.com, not "${odd}".`);
  const exposure = isLoopback(bare(host)) ? allowHost[0] : host || "every address";
  if (exposure !== undefined && token === undefined) {
    throw new InputError(
      `Other machines can reach ${exposure}, so a token is needed. Add --token TEXT, or set $DRAGLINE_TOKEN.`,
    );
  }
}

/**
 * Refuses a name that somebody else has pointed at this machine, and a request that another site's page has made.
 * `isSandboxed` tells the paths that an archived page loads, which has no origin.
 */
export function ownOriginOnly(
  { host, allowHost = [] }: Access,
  isSandboxed = (_path: string) => false,
): MiddlewareHandler {
  const isLocal = isLoopback(bare(host));
  const proxied = new Set(allowHost.map(nameIn));
  const own = new Set(isLocal ? [] : [bare(host), bare(hostname())]);
  const isOurs = (name: string | undefined): boolean =>
    name !== undefined && (isLoopback(name) || proxied.has(name) || own.has(name) || (!isLocal && isIP(name) > 0));
  return (c, next) => {
    const [asked, origin] = [c.req.header("host"), c.req.header("origin")];
    if (!isOurs(nameIn(asked)))
      throw new HttpError(
        403,
        "This server does not answer to that host name. Use its address, or start it with --allow-host.",
      );
    const from = URL.parse(origin ?? "")?.host;
    const isOwn = origin === undefined || from === asked!.toLowerCase() || proxied.has(nameIn(from));
    if (!isOwn && !(origin === "null" && isSandboxed(c.req.path)))
      throw new HttpError(
        403,
        "Another site's page may not use this server. Send the request without an Origin header.",
      );
    return next();
  };
}

/** For all that tells about the crawl. An image or a frame sends no Origin, but browsers do say where it is from. */
export function ownerOnly({ token }: Access): MiddlewareHandler {
  return (c, next) => {
    if (/^(cross|same)-site$/.test(c.req.header("sec-fetch-site") ?? ""))
      throw new HttpError(403, "Another site's page may not use this server. Open the address yourself.");
    // A WebSocket can set no header but this one, so Firecrawl's client sends the token there.
    const given =
      /^Bearer +(\S+)$/i.exec(c.req.header("authorization") ?? "")?.[1] ?? c.req.header("sec-websocket-protocol");
    if (token === undefined || (given !== undefined && isSameSecret(given, token))) return next();
    c.header("www-authenticate", "Bearer");
    const cause = given === undefined ? "This server needs its token" : "That is not this server's token";
    throw new HttpError(401, `${cause}. Send the one that it was started with, as Authorization: Bearer TOKEN.`);
  };
}

/** The time that it takes tells nothing, not even the length. */
export function isSameSecret(given: string, secret: string): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(given), digest(secret));
}
