import { lookup, Resolver } from "node:dns/promises";
import { readFileSync } from "node:fs";
import { isIP } from "node:net";
import { errorCode } from "../model/errors.js";
import { FetchError } from "../model/fetcher.js";
import { Lru } from "../model/lru.js";
import { isLocalhost } from "../url/address.js";

const HOSTS_FILE =
  process.platform === "win32" ? `${process.env.SystemRoot}\\System32\\drivers\\etc\\hosts` : "/etc/hosts";
const CACHED_NAMES = 50_000;
const LONGEST_TTL_S = 3600;
/** For answers that come without a TTL: those of the system's resolver, and "no such name". */
const ASSUMED_TTL_S = 60;
const NO_SUCH_NAME = new Set(["ENOTFOUND", "ENODATA", "EBADNAME"]);

export interface DnsOptions {
  /** Name servers to ask in place of the system's. */
  servers?: string[];
  hostsFile?: string;
  /** Whether a name that DNS does not know is worth a slow question to the system, which knows of VPNs and mDNS. */
  askSystem?: (hostname: string) => boolean;
  clock?: () => number;
}

interface Resolution {
  addresses: string[];
  ttl: number;
}

/** Resolves names through c-ares, which unlike `dns.lookup` does not queue behind the four threads of libuv. */
export class Dns {
  readonly #options: DnsOptions;
  readonly #cache = new Lru<string, { addresses: Promise<string[]>; expires: number }>(CACHED_NAMES);
  #resolver: Resolver | undefined;
  #hosts: Map<string, string[]> | undefined;

  constructor(options: DnsOptions = {}) {
    this.#options = options;
  }

  /** The addresses of a name that need no question to a server, if it has any. */
  resolveLocally(hostname: string): string[] | undefined {
    if (isIP(hostname)) return [hostname];
    this.#hosts ??= readHostsFile(this.#options.hostsFile ?? HOSTS_FILE);
    return isLocalhost(hostname) ? ["127.0.0.1", "::1"] : this.#hosts.get(hostname.replace(/\.$/, ""));
  }

  /** Never empty. Throws a `FetchError`, which is transient unless the name does not exist. */
  async resolve(hostname: string): Promise<string[]> {
    const addresses = this.resolveLocally(hostname) ?? (await this.#cached(hostname));
    if (addresses.length === 0) throw new FetchError("dns", `the name ${hostname} does not exist`);
    return addresses;
  }

  close(): void {
    this.#resolver?.cancel();
  }

  #cached(hostname: string): Promise<string[]> {
    const clock = this.#options.clock ?? Date.now;
    const known = this.#cache.get(hostname);
    if (known && known.expires > clock()) return known.addresses;
    const addresses = this.#ask(hostname).then(
      (resolution) => {
        entry.expires = clock() + 1000 * Math.min(resolution.ttl, LONGEST_TTL_S);
        return resolution.addresses;
      },
      (error) => {
        this.#cache.delete(hostname);
        throw new FetchError("dns", `the name ${hostname} could not be looked up (${errorCode(error)})`, true);
      },
    );
    const entry = { addresses, expires: Infinity };
    this.#cache.set(hostname, entry);
    return addresses;
  }

  async #ask(hostname: string): Promise<Resolution> {
    // RFC 6761, section 6.4.
    if (/\.invalid\.?$/.test(hostname)) return { addresses: [], ttl: Infinity };
    if (!this.#resolver) {
      this.#resolver = new Resolver({ timeout: 3000, tries: 2 });
      if (this.#options.servers) this.#resolver.setServers(this.#options.servers);
    }
    const replies = await Promise.allSettled([
      this.#resolver.resolve4(hostname, { ttl: true }),
      this.#resolver.resolve6(hostname, { ttl: true }),
    ]);
    const records = replies.flatMap((reply) => (reply.status === "fulfilled" ? reply.value : []));
    if (records.length > 0) {
      return { addresses: records.map(({ address }) => address), ttl: Math.min(...records.map(({ ttl }) => ttl)) };
    }
    let errors = replies.flatMap((reply) => (reply.status === "rejected" ? [reply.reason] : []));
    if (this.#options.askSystem?.(hostname) && errorCode(errors[0]) !== "ECANCELLED") {
      try {
        return { addresses: (await lookup(hostname, { all: true })).map(({ address }) => address), ttl: ASSUMED_TTL_S };
      } catch (error) {
        errors = [error];
      }
    }
    const passing = errors.find((error) => !NO_SUCH_NAME.has(errorCode(error)));
    if (passing) throw passing;
    return { addresses: [], ttl: ASSUMED_TTL_S };
  }
}

function readHostsFile(path: string): Map<string, string[]> {
  const hosts = new Map<string, string[]>();
  let text = "";
  try {
    text = readFileSync(path, "latin1");
  } catch {
    // A machine need not have one.
  }
  for (const line of text.toLowerCase().split("\n")) {
    const [address = "", ...names] = line.replace(/#.*/, "").trim().split(/\s+/);
    if (isIP(address)) for (const name of names) hosts.set(name, [...(hosts.get(name) ?? []), address]);
  }
  return hosts;
}
