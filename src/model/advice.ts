// Why a URL was left out, in words, and what would bring it in.

import { PRUNED, type Reason } from "./records.js";
import type { ScopeKind } from "./settings.js";

export const SIGNED_OUT = "a crawl without credentials, in another --dir";
const HIGHER_PER_HOST = "a higher --max-pages-per-host";
/** Stored as the start of a URL's `rule`. It alone tells the one limit that can be raised from those that cannot. */
const HOST_IS_FULL = "its host has had --max-pages-per-host";

const ADVICE: Record<Reason, [meaning: string, remedy?: string]> = {
  scope: ["outside the scope"],
  extension: ["not a page, but media, style or script", "--assets"],
  robots: ["disallowed by robots.txt", "--ignore-robots, on a site of your own"],
  nofollow: ["linked only from nofollow pages", "--ignore-robots, on a site of your own"],
  excluded: ["kept out by a filter", "--no-exclude, --no-include or --no-block-hosts"],
  depth: ["too deep", "a higher --depth"],
  trap: ["in a crawler trap", "--trust GLOB or --no-guards"],
  "no-content": ["of a kind that has no content to export", "--trust GLOB or --no-guards"],
  duplicate: ["taken for the same page as another URL", "--trust GLOB or --no-guards"],
  "private-address": ["at a private address", "--allow-private"],
  action: ["likely to change something, such as a logout", SIGNED_OUT],
  limit: ["over a limit", `${HIGHER_PER_HOST}, unless the URL itself is too long`],
  network: ["lost to a connection error", "--retry-failed"],
  dns: ["under a name that does not resolve", "--retry-failed"],
  tls: ["lost to a certificate or TLS error", "--ca FILE or --insecure, with --retry-failed"],
  timeout: ["timed out", "a higher --timeout, with --retry-failed"],
  "too-large": ["too large", "a higher --max-size, with --retry-failed"],
  truncated: ["cut short by the server", "--retry-failed"],
  "bad-response": ["with an unreadable answer"],
  "redirect-loop": ["in a redirect loop"],
  "server-error": ["with a server error", "--retry-failed"],
  outage: ["lost to an outage", "--retry-failed"],
  gone: ["gone from the site"],
  pruned: [PRUNED.rule, "name one as a seed to fetch it"],
  blocked: ["blocked by a bot wall", "ask the site to let your agent in; add --contact and a longer --delay"],
};

/** The advice that differs while signed in, when what a guard keeps out may act in the user's name. */
const SIGNED_IN: Partial<Record<Reason, string>> = {
  robots: SIGNED_OUT,
  nofollow: SIGNED_OUT,
  excluded: SIGNED_OUT,
  "private-address": SIGNED_OUT,
  trap: "--trust GLOB",
  duplicate: "--trust GLOB",
  "no-content": "--trust GLOB",
  tls: "--ca FILE, with --retry-failed",
};

const WIDER: Record<ScopeKind, string> = {
  prefix: "--scope host, domain or any",
  host: "--scope domain or any",
  domain: "--scope any",
  any: "",
};

export function meaningOf(reason: Reason): string {
  return ADVICE[reason][0];
}

export function hostLimitRule(maxPages: number): string {
  return `${HOST_IS_FULL} ${maxPages}`;
}

/** For one URL. */
export function remedyOf({ reason, rule }: { reason?: Reason; rule?: string }, signedIn = false): string | undefined {
  if (reason === "limit") return rule?.startsWith(HOST_IS_FULL) ? HIGHER_PER_HOST : undefined;
  return reason && remedyFor(reason, undefined, signedIn);
}

export function remedyFor(reason: Reason, scope: ScopeKind = "prefix", signedIn = false): string | undefined {
  return reason === "scope" ? WIDER[scope] : (signedIn && SIGNED_IN[reason]) || ADVICE[reason][1];
}
