import { readFile } from "node:fs/promises";
import { FetchError, type Fetcher } from "../model/fetcher.js";
import type { Root } from "../model/records.js";
import type { Settings } from "../model/settings.js";
import { listedDomain } from "../url/domain.js";
import { hostnameOf, originOf } from "../url/key.js";
import { Scope } from "../url/scope.js";
import type { IssuerSource } from "./trust.js";

const MAX_BYTES = 64_000;
const MAX_REDIRECTS = 3;

/**
 * Downloads the certificates that servers leave out. Anybody can write an address into a certificate, so it is
 * treated as one in a page of that server would be, and gets no credentials.
 */
export function issuerSource(fetcher: Fetcher, settings: Settings, roots: readonly Root[]): IssuerSource {
  function isInScope(origin: string): boolean {
    const scope = new Scope(settings.scope);
    for (const root of roots) scope.add(root);
    return scope.touches(origin);
  }

  async function refusal(origin: string, site: string): Promise<string | undefined> {
    const hostname = hostnameOf(origin);
    // Over https, a certificate could be needed to get itself.
    if (!origin.startsWith("http:")) return "it is not at an http address";
    if (listedDomain(new Set(settings.blockHosts), hostname)) return `--block-hosts lists ${hostname}`;
    if (!settings.external && hostname !== hostnameOf(site) && !isInScope(origin)) return "--no-external is set";
    const [from, to] = [await fetcher.locate(site), await fetcher.locate(origin)];
    if (to.kind === "failure") return undefined;
    return from.kind === "endpoint" && from.isPrivate ? undefined : to.closedToPublic;
  }

  return async (first, site) => {
    for (let [address, hops] = [new URL(first), 0]; ; hops++) {
      const url = address.origin + address.pathname + address.search;
      const refused = await refusal(originOf(url), site);
      if (refused) throw new FetchError("tls", `${url}: ${refused}`);
      const headers = [["Accept-Encoding", "identity"]] as const;
      const result = await fetcher.fetch({ url, headers, anonymous: true, keepFirst: MAX_BYTES }).result;
      if (result.kind === "failure") throw new FetchError("tls", `${url}: ${result.message}`, result.transient);
      const { status, body } = result;
      const bytes = body instanceof Uint8Array ? body : await readFile(body.file);
      fetcher.release(body);
      if (status === 200) return bytes;
      const [location] = result.headers.get("location") ?? [];
      if (!location || hops === MAX_REDIRECTS) throw new FetchError("tls", `${url} answers ${status}`, status >= 500);
      address = new URL(location, url);
    }
  };
}
