// Which credentials a run must have, and where they may go.
import { InputError } from "../../model/errors.js";
import { isOwners, type Root } from "../../model/records.js";
import {
  basicAuthorization,
  type Credentials,
  type HeaderField,
  isLoginHeader,
  isSignedIn,
  type Login,
} from "../../model/settings.js";
import type { StoreReader } from "../../model/store.js";
import { plural } from "../../model/units.js";
import { trustedTwins } from "../../url/domain.js";
import { originOf } from "../../url/key.js";
import type { Plan } from "./plan.js";

/** What a crawl keeps of its credentials. Their values are never stored. */
export interface StoredCredentials {
  /** The kinds that it was made with, in words. */
  site: string[];
  proxy: boolean;
  /** The origins of seeds that get none, until the owner names one. */
  withheldFrom?: string[];
}

interface Earlier {
  before: StoredCredentials | undefined;
  roots: readonly Root[];
  /** Headers among the stored settings that are not known to be harmless, as format 1 allowed. */
  storedSecrets: readonly HeaderField[];
}

/** Whether the crawl's last run was signed in. */
export async function wasSignedIn(store: StoreReader): Promise<boolean> {
  return Boolean((await store.value<StoredCredentials>("credentials"))?.site.length);
}

/** Throws an `InputError` if the run lacks credentials that the crawl was made with: it would fill up with login pages. */
export function resolveCredentials(
  plan: Plan,
  loginUrl: string | undefined,
  { before, roots, storedSecrets }: Earlier,
): { credentials: Credentials; stored: StoredCredentials; warnings: string[] } {
  const warnings = adoptSecrets(plan, storedSecrets);
  const { changes, anonymous } = plan;
  const { user, ...credentials } = plan.credentials;
  if (user && !loginUrl) credentials.headers = [...credentials.headers, ["Authorization", basicAuthorization(user)]];
  const signsInAt = user && loginUrl;
  const site = [...(signsInAt ? ["--user, for the form of --login"] : []), ...kindsOf(credentials)];
  const given = new Set(site.map(purposeOf));
  const missing = [
    ...(before?.site ?? []).filter((kind) => !given.has(purposeOf(kind))),
    ...(before?.proxy && changes.proxy === undefined ? ["a password in --proxy"] : []),
  ];
  if (missing.length > 0 && !anonymous) {
    throw new InputError(
      `This crawl was made with credentials (${[...new Set(missing)].join("; ")}), and those are never stored. ` +
        "Give them again, or go on without them with --anonymous.",
    );
  }

  const { onlyFor, withheld } = recipientsOf(plan, roots, before?.withheldFrom ?? []);
  const login = signsInAt
    ? loginOf(signsInAt, user, plan, onlyFor ?? originsOf([...roots, ...plan.seeds]).flatMap(trustedTwins))
    : undefined;
  const left = plan.seeds
    .map(({ url }) => originOf(url))
    .find((origin) => withheld.has(origin) && !(login?.sessionFor ?? onlyFor)?.has(origin));
  if (left && isSignedIn({ ...credentials, byOrigin: new Map(), login }))
    warnings.push(`No credentials are sent to ${left}. If they are meant for it, give --credentials-for ${left}`);
  const isNamed = new Set([...(plan.credentialsFor ?? []), ...(before?.site.length ? originsOf(roots) : [])]);
  const unnamed = originsOf([...roots, ...plan.seeds]).filter((at) => !isNamed.has(at) && (onlyFor?.has(at) ?? true));
  warnings.push(...variableWarnings(plan, !loginUrl, [...new Set(unnamed)]));
  const withheldFrom = withheld.size > 0 ? [...withheld] : undefined;
  const stored = { site, proxy: credentials.proxy !== undefined, withheldFrom };
  return { credentials: { ...credentials, onlyFor, login }, stored, warnings };
}

/** A variable may have been exported for another site, so a crawl says when it first sends one somewhere. */
function variableWarnings({ credentials: { user, headers } }: Plan, sendsUser: boolean, origins: string[]): string[] {
  const { DRAGLINE_USER, DRAGLINE_HEADER } = process.env;
  const variables = [
    ...(sendsUser && user && user === DRAGLINE_USER ? ["$DRAGLINE_USER"] : []),
    ...(headers.some(([, value]) => DRAGLINE_HEADER?.includes(value)) ? ["$DRAGLINE_HEADER"] : []),
  ];
  if (variables.length === 0 || origins.length === 0) return [];
  const others = origins.length > 1 ? ` and ${plural(origins.length - 1, "other origin")}` : "";
  return [`Sending ${variables.join(" and ")} to ${origins[0]}${others}. Unset what is meant for another site.`];
}

function originsOf(roots: readonly Root[]): string[] {
  return roots.filter(isOwners).map(({ url }) => originOf(url));
}

/** The password goes only where the user has pointed, and no page can send it further. The session also goes to `seeds`. */
function loginOf(url: string, user: string, { credentialsFor = [] }: Plan, seeds: Iterable<string>): Login {
  const colon = user.indexOf(":");
  const passwordFor = new Set([originOf(url), ...credentialsFor].flatMap(trustedTwins));
  const sessionFor = new Set([...passwordFor, ...seeds]);
  return { url, name: user.slice(0, colon), password: user.slice(colon + 1), passwordFor, sessionFor };
}

/** Moves stored secrets into the plan, so that all of this command's work has them once they are no longer stored. */
function adoptSecrets({ credentials, anonymous }: Plan, secrets: readonly HeaderField[]): string[] {
  if (secrets.length === 0 || anonymous) return [];
  const given = new Set(credentials.headers.map(([name]) => name.toLowerCase()));
  credentials.headers = [...secrets.filter(([name]) => !given.has(name.toLowerCase())), ...credentials.headers];
  return secrets.map(
    ([name]) =>
      `The stored header ${name} may be a secret, and is stored no longer: give it to each later run with --header. ` +
      "The WARC files of earlier runs still hold its value.",
  );
}

function kindsOf({ headers, cookies, storage, byOrigin }: Credentials): string[] {
  return [
    ...headers.map(([name]) => (name === "Authorization" ? "--user or an Authorization --header" : `--header ${name}`)),
    ...(cookies.length > 0 || storage?.size ? ["--cookies"] : []),
    ...(byOrigin.size > 0 ? ["a password in a seed's URL, for which --user will do"] : []),
  ];
}

/** One way to log in can stand for another. Any other header has a purpose of its own. */
function purposeOf(kind: string): string {
  return kind.startsWith("--header ") && !isLoginHeader(kind) ? kind.toLowerCase() : "login";
}

/** Once anybody but the owner has a say in the seeds, credentials go only to origins that the owner has named. */
function recipientsOf(
  { seeds, credentialsFor }: Plan,
  roots: readonly Root[],
  withheldBefore: readonly string[],
): { onlyFor: Set<string> | undefined; withheld: Set<string> } {
  const withheld = new Set(withheldBefore);
  const hasGuests = [roots, seeds].some((all) => all.some(({ source }) => source === "guest"));
  if (!credentialsFor && withheld.size === 0 && !hasGuests) return { onlyFor: undefined, withheld };

  const named = credentialsFor ?? originsOf(seeds);
  for (const origin of named) withheld.delete(origin);
  const onlyFor = new Set(
    [...named, ...originsOf(roots).filter((origin) => !withheld.has(origin))].flatMap(trustedTwins),
  );
  for (const origin of originsOf(seeds)) if (!onlyFor.has(origin)) withheld.add(origin);
  return { onlyFor, withheld };
}
