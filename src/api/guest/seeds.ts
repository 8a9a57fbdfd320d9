import { InputError } from "../../model/errors.js";
import type { Root } from "../../model/records.js";
import { literalClass } from "../../url/address.js";
import { hostnameOf, hostOf, originOf, serialise, urlKey } from "../../url/key.js";
import { parseSeed, quoteUrl } from "../../url/seed.js";

/** What a guest's seeds are judged by. */
export interface GuestPolicy {
  /** The crawl's own, without the places where they landed. */
  seeds: readonly Root[];
  /** The owner has allowed this guest any address. */
  allowsPrivate: boolean;
  /** The crawl is stored with `allowPrivate`, perhaps for somebody else. */
  storedAllowsPrivate: boolean;
  /** The same for `ignoreRobots`, which was meant for the owner's own site. */
  storedIgnoresRobots: boolean;
  /** A run sends cookies, a login or headers of the owner's. */
  sendsAccess: boolean;
}

const ASK_FOR_FLAG = "Ask the user to start the server with --allow-private, or with another --dir.";

function isPrivate(url: string): boolean {
  return (literalClass(hostnameOf(originOf(url))) ?? "public") !== "public";
}

function webUrl(text: string): string {
  if (!/^\s*https?:\/\//i.test(text))
    throw new InputError(`${quoteUrl(text)} is not a web address. Give one such as https://example.com/docs/`);
  const url = parseSeed(text);
  if (url.username || url.password)
    throw new InputError(`${quoteUrl(text)} holds a login. Remove it: only the user can give credentials.`);
  return serialise(url)!;
}

/** For one page that is fetched apart from the crawl, and so gets none of its seeds' rights. */
export function checkPage(given: string, allowsPrivate: boolean): void {
  if (!isPrivate(webUrl(given)) || allowsPrivate) return;
  throw new InputError(
    `${quoteUrl(given)} is on this machine or a private network. Ask the user to start the server with --allow-private.`,
  );
}

/** The URLs, serialised. Throws an `InputError` if one of them could lead where the owner has not let the guest go. */
export function checkSeeds(given: readonly string[], policy: GuestPolicy): string[] {
  const { seeds, allowsPrivate, storedAllowsPrivate, storedIgnoresRobots, sendsAccess } = policy;
  const urls = given.map(webUrl);
  const keys = new Set(seeds.map(({ url }) => urlKey(url)));
  const fresh = urls.filter((url) => !keys.has(urlKey(url)));
  if (sendsAccess && fresh.length > 0) {
    throw new InputError(
      `This crawl sends the user's credentials or headers to its seeds, so ${quoteUrl(fresh[0]!)} cannot become one. ` +
        "Leave the URLs out to go on with the crawl, or ask the user to add it with `dragline crawl URL`.",
    );
  }
  const hosts = new Set(seeds.map(({ url }) => hostOf(originOf(url))));
  const elsewhere = fresh.filter((url) => !hosts.has(hostOf(originOf(url))));
  if (storedIgnoresRobots && elsewhere.length > 0) {
    throw new InputError(
      `This crawl disregards robots.txt, and ${quoteUrl(elsewhere[0]!)} is on a new host. ` +
        "Ask the user to start the server with --no-ignore-robots, or with another --dir.",
    );
  }
  if (allowsPrivate) return urls;

  const names = new Set(seeds.flatMap(({ url, source }) => (source === "named" ? hostnameOf(originOf(url)) : [])));
  // A private seed opens its whole class of addresses to every seed, whatever its name resolves to.
  const reachesInside = storedAllowsPrivate || seeds.some(({ url }) => isPrivate(url));
  for (const url of elsewhere) {
    const quoted = quoteUrl(url);
    if (isPrivate(url)) throw new InputError(`${quoted} is on this machine or a private network. ${ASK_FOR_FLAG}`);
    // A name that the owner gave may resolve to any address.
    if (names.has(hostnameOf(originOf(url))))
      throw new InputError(`${quoted} is on another port than the user's seed at that name. ${ASK_FOR_FLAG}`);
    if (reachesInside)
      throw new InputError(`This crawl may reach private addresses, and ${quoted} is on a new host. ${ASK_FOR_FLAG}`);
  }
  return urls;
}
