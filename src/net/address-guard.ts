import { type Endpoint, FetchError } from "../model/fetcher.js";
import { Lru } from "../model/lru.js";
import { isOwners, type Root } from "../model/records.js";
import { type AddressClass, addressClass, literalClass } from "../url/address.js";
import { hostnameOf, originOf } from "../url/key.js";

/** Far more than a run keeps hosts in memory. */
const ORIGINS_REMEMBERED = 100_000;

/** Says which addresses a run may connect to at all, and which of those are closed to pages from public ones. */
export class AddressGuard {
  readonly allowsAll: boolean;
  readonly #openClasses = new Set<AddressClass>(["public"]);
  readonly #openNames = new Set<string>();
  /** An origin stays on the side where it was first found, or a public name could turn private once it is admitted. */
  readonly #wasPrivate = new Lru<string, boolean>(ORIGINS_REMEMBERED);

  /**
   * A seed that is spelled as a private address opens that address's class. A name opens only itself, and only
   * if the user named it: whoever owns a name in a long list could point it anywhere.
   */
  constructor(roots: readonly Root[], allowAll: boolean) {
    this.allowsAll = allowAll;
    for (const { url, source } of roots.filter(isOwners)) {
      const hostname = hostnameOf(originOf(url));
      const literal = literalClass(hostname);
      if (literal) this.#openClasses.add(literal);
      else if (source === "named") this.#openNames.add(hostname);
    }
  }

  isNamed(hostname: string): boolean {
    return this.#openNames.has(hostname);
  }

  /** Those of an origin's addresses that may be connected to. Throws a `FetchError` if there are none. */
  permitted(origin: string, addresses: string[]): string[] {
    if (this.allowsAll) return addresses;
    const hostname = hostnameOf(origin);
    const isNamed = this.isNamed(hostname);
    let open = addresses.filter((address) => isNamed || this.#openClasses.has(addressClass(address)));
    if (open.length > 0 && (isNamed || this.#openClasses.size > 1)) {
      const isPrivate = this.#wasPrivate.get(origin) ?? !open.some(isPublic);
      this.#wasPrivate.set(origin, isPrivate);
      open = open.filter((address) => isPublic(address) !== isPrivate);
      if (open.length === 0 && isPrivate)
        throw new FetchError("network", `${hostname} has moved from a private address to a public one`, true);
    }
    if (open.length > 0) return open;
    throw new FetchError("private-address", described(hostname, addresses[0]!));
  }

  /** The same for a name that a proxy resolves again, and may connect to at any of its addresses. */
  permittedByProxy(origin: string, addresses: string[]): string[] {
    const inner = addresses.filter((address) => !isPublic(address));
    for (const address of inner) this.permitted(origin, [address]);
    return inner.length > 0 ? inner : this.permitted(origin, addresses);
  }

  /** `address` is one that was permitted, if any is known. `isPinned`: the user has chosen it for this origin. */
  sideOf(
    origin: string,
    address: string | undefined,
    isPinned = false,
  ): Pick<Endpoint, "isPrivate" | "closedToPublic"> {
    if (address === undefined || isPublic(address)) return {};
    if (this.allowsAll || isPinned) return { isPrivate: true };
    const closedToPublic = `${described(hostnameOf(origin), address)}, and only public pages lead there`;
    return { isPrivate: true, closedToPublic };
  }
}

function isPublic(address: string): boolean {
  return addressClass(address) === "public";
}

function described(hostname: string, address: string): string {
  return `${address === hostname ? address : `${hostname} (${address})`} is a ${addressClass(address)} address`;
}
