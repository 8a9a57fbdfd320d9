import { FetchError } from "../model/fetcher.js";
import { isOwners, type Root } from "../model/records.js";
import { type AddressClass, addressClass, literalClass } from "../url/address.js";
import { hostnameOf, originOf } from "../url/key.js";

/** Keeps pages and redirects from leading the crawler to this machine or its network. */
export class AddressGuard {
  readonly #allowAll: boolean;
  readonly #openClasses = new Set<AddressClass>(["public"]);
  readonly #openNames = new Set<string>();

  /**
   * A seed that is spelled as a private address opens that address's class. A name opens only itself, and only
   * if the user named it: whoever owns a name in a long list could point it anywhere.
   */
  constructor(roots: readonly Root[], allowAll: boolean) {
    this.#allowAll = allowAll;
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

  /** Those of a host's addresses that may be connected to. Throws a `FetchError` if there are none. */
  permitted(hostname: string, addresses: string[]): string[] {
    if (this.#allowAll || this.isNamed(hostname)) return addresses;
    const open = addresses.filter((address) => this.#openClasses.has(addressClass(address)));
    if (open.length > 0) return open;
    const address = addresses[0]!;
    const subject = address === hostname ? address : `${hostname} (${address})`;
    throw new FetchError("private-address", `${subject} is a ${addressClass(address)} address`);
  }
}
