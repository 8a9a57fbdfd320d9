import { LIMITS } from "../model/limits.js";
import { LinkFlag } from "../model/links.js";
import type { SkipReason, UrlRecord, Verdict } from "../model/records.js";
import type { Settings } from "../model/settings.js";
import { actionSign } from "./actions.js";
import { hasOverlongHost, listedDomain } from "./domain.js";
import { Glob } from "./glob.js";
import { hostnameOf, originOf, urlKey } from "./key.js";
import type { Scope } from "./scope.js";
import { assetExtension } from "./shapes.js";

export type Candidate = Pick<
  UrlRecord,
  "url" | "key" | "origin" | "flags" | "depth" | "chain" | "hints" | "auxiliary"
> &
  Partial<Pick<UrlRecord, "via">>;

/** A rule accepts a URL, rejects it with a verdict, or abstains. The first that does not abstain decides. */
export type Rule<Subject = Candidate> = (candidate: Subject) => "accept" | Verdict | undefined;

export function skip(reason: SkipReason, rule: string): Verdict {
  return { state: "skipped", reason, rule };
}

export function judge<Subject>(rules: readonly Rule<Subject>[], candidate: Subject): Verdict | undefined {
  for (const rule of rules) {
    const decision = rule(candidate);
    if (decision) return decision === "accept" ? undefined : decision;
  }
  return undefined;
}

const FOLLOWED = LinkFlag.Link | LinkFlag.Feed | LinkFlag.Listed | LinkFlag.Guess;
const MET = FOLLOWED | LinkFlag.Embed | LinkFlag.Sitemap | LinkFlag.Forbidden;
const NAMED = LinkFlag.Seed | LinkFlag.Example;

/** The rules that decide whether a host may be contacted at all, for any purpose. */
export function contactRules(settings: Settings, scope: Scope): Rule<Pick<Candidate, "origin" | "flags">>[] {
  const blocked = new Set(settings.blockHosts);
  return [
    ({ origin }) => {
      if (!hasOverlongHost(origin)) return undefined;
      // Outside the scope it is no sign that a limit has cut the crawl short.
      if (!scope.touches(origin)) return outOfScope(scope);
      return skip("limit", `the host name is longer than ${LIMITS.hostLength} characters`);
    },
    ({ origin }) => {
      const entry = blocked.size > 0 ? listedDomain(blocked, hostnameOf(origin)) : undefined;
      return entry ? skip("excluded", `--block-hosts lists ${entry}`) : undefined;
    },
    ({ origin, flags }) =>
      settings.external || flags & NAMED || scope.touches(origin) ? undefined : outOfScope(scope),
  ];
}

/** The rules for what a page asks for while it is rendered. The scope and the limits on pages have no say. */
export function loadingRules(settings: Settings, scope: Scope, extra: readonly Rule[]): Rule[] {
  return [...contactRules(settings, scope), exclusion(settings), ...extra];
}

/** A URL that is asked for outside the queue. */
export function candidateFor(url: string, flags: number, depth: number): Candidate {
  const place = { url, key: urlKey(url), origin: originOf(url) };
  return { ...place, flags, depth, chain: undefined, hints: undefined, auxiliary: false };
}

function exclusion({ exclude }: Settings): Rule<Pick<Candidate, "url">> {
  const excluded = exclude.map((text) => new Glob(text));
  return ({ url }) => {
    const glob = excluded.find((each) => each.matches(url));
    return glob && skip("excluded", `matches --exclude ${glob.text}`);
  };
}

/** For a crawl that is signed in. */
export function noActions({ url, flags }: Pick<Candidate, "url" | "flags">): Verdict | undefined {
  const isEmbedded = (flags & (FOLLOWED | LinkFlag.Embed)) === LinkFlag.Embed;
  const sign = actionSign(url, isEmbedded) ?? (flags & LinkFlag.Action ? "its link's text or markup" : undefined);
  return sign ? skip("action", `looks like an action (${sign}), and the crawl is signed in`) : undefined;
}

function outOfScope(scope: Scope): Verdict {
  return skip("scope", `outside --scope ${scope.kind}`);
}

/** The rules that depend on the settings alone, in the order in which they are asked. */
export function crawlRules(settings: Settings, scope: Scope, signedIn: boolean, extra: readonly Rule[]): Rule[] {
  const included = settings.include.map((text) => new Glob(text));
  const followed = FOLLOWED | (settings.ignoreRobots ? LinkFlag.Forbidden : 0);
  const tooDeep: Rule = ({ depth }) =>
    depth > settings.depth ? skip("depth", `deeper than --depth ${settings.depth}`) : undefined;

  return [
    ({ url }) =>
      url.length > LIMITS.urlLength
        ? skip("limit", `the URL is longer than ${LIMITS.urlLength} characters`)
        : undefined,
    ...contactRules(settings, scope),
    exclusion(settings),
    // A seed is wanted by name. The hops after it are not, and one of them could be the way out.
    ({ flags, chain }) => (flags & NAMED && !chain ? "accept" : undefined),
    ...(signedIn ? [noActions] : []),
    (candidate) =>
      candidate.flags & NAMED ? (candidate.via !== undefined && judge(extra, candidate)) || "accept" : undefined,
    ({ flags, origin }) =>
      flags & LinkFlag.Removed && !(flags & LinkFlag.Entry) && (!(flags & MET) || !scope.hasRootAt(origin))
        ? skip("scope", "it came in with a seed that has since been removed")
        : undefined,
    (candidate) => {
      if (!candidate.auxiliary) return undefined;
      if (!(candidate.flags & LinkFlag.Sitemap)) return judge(extra, candidate) ?? "accept";
      return tooDeep(candidate) ?? judge(extra, candidate) ?? "accept";
    },
    ...extra,
    ({ flags }) => (flags & LinkFlag.Wanted || (flags & LinkFlag.Embed && settings.assets) ? "accept" : undefined),
    ({ key, origin, flags }) => (flags & LinkFlag.Entry || scope.has(key, origin) ? undefined : outOfScope(scope)),
    // A script that is to be read is, like any asset, exempt from --include and --depth, which are about pages.
    ({ flags }) => (flags & LinkFlag.Script && flags & LinkFlag.Embed ? "accept" : undefined),
    ({ flags }) =>
      flags & (followed | LinkFlag.Embed) ? undefined : skip("nofollow", "linked only from pages marked nofollow"),
    ({ url, flags }) => {
      if (settings.assets || flags & LinkFlag.Script) return undefined;
      if (!(flags & followed)) return skip("extension", "embedded in a page, and --assets is off");
      const extension = assetExtension(url);
      return extension ? skip("extension", `a .${extension} file, and --assets is off`) : undefined;
    },
    ({ url }) =>
      included.length === 0 || included.some((glob) => glob.matches(url))
        ? undefined
        : skip("excluded", "matches no --include pattern"),
    tooDeep,
  ];
}
