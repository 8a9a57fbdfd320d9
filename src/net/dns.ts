import type { LookupAddress, LookupAllOptions, RecordWithTtl } from "node:dns";
import { lookup, Resolver } from "node:dns/promises";
import { readFileSync } from "node:fs";
import { isIP } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { errorCode } from "../model/errors.js";
import { FetchError } from "../model/fetcher.js";
import { Lru } from "../model/lru.js";
import { isLocalhost } from "../url/address.js";

/** In a thread, the names of Windows's variables are as they were written. */
const WINDOWS_FOLDER = process.env.SystemRoot ?? process.env.SYSTEMROOT;
const HOSTS_FILE = process.platform === "win32" ? `${WINDOWS_FOLDER}\\System32\\drivers\\etc\\hosts` : "/etc/hosts";
const CACHED_NAMES = 50_000;
const MAX_TTL_S = 3600;
/** For answers that come without a TTL: those of the system's resolver, and "no such name". */
const ASSUMED_TTL_S = 60;
const NO_SUCH_NAME = new Set(["ENOTFOUND", "ENODATA", "EBADNAME"]);
/**
 * Some networks drop AAAA queries. So the answer to one is awaited only this long after that to the A query: the
 * delay of RFC 8305, section 3, and a longer one for a name that exists without an IPv4 address.
 */
const [IPV6_DELAY_MS, IPV6_ONLY_DELAY_MS] = [50, 2000];

export interface DnsOptions {
  /** Name servers to ask in place of the system's. */
  servers?: string[];
  hostsFile?: string;
  resolvConf?: string;
  environment?: NodeJS.ProcessEnv;
  /** Whether the user gave this name. The system is asked for such a one even when no name server answers. */
  isGiven?: (hostname: string) => boolean;
  /** In place of the system's resolver. */
  system?: (hostname: string, options: LookupAllOptions) => Promise<LookupAddress[]>;
  clock?: () => number;
}

interface SearchList {
  domains: string[];
  /** A name with fewer dots is tried in those domains first. */
  ndots: number;
}

interface Resolution {
  addresses: string[];
  ttl: number;
}

/**
 * Resolves names through c-ares, which unlike `dns.lookup` does not queue behind the four threads of libuv. What
 * the name servers do not know is asked of the system, which also knows of VPNs and mDNS.
 */
export class Dns {
  readonly #options: DnsOptions;
  readonly #cache = new Lru<string, { addresses: Promise<string[]>; expires: number }>(CACHED_NAMES);
  #resolver: Resolver | undefined;
  #search: SearchList | undefined;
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
        entry.expires = clock() + 1000 * Math.min(resolution.ttl, MAX_TTL_S);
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
    // RFC 6761, section 6.4, and RFC 7686.
    if (/\.(invalid|onion)\.?$/.test(hostname)) return { addresses: [], ttl: Infinity };
    const { resolvConf = "/etc/resolv.conf", environment = process.env, isGiven, system = lookup } = this.#options;
    this.#search ??= readSearchList(resolvConf, environment);
    let passing: unknown;
    for (const name of namesToTry(hostname, this.#search)) {
      try {
        return await this.#query(name);
      } catch (error) {
        if (errorCode(error) === "ECANCELLED") throw error;
        if (!NO_SUCH_NAME.has(errorCode(error))) passing ??= error;
        // The next name would take as long.
        if (errorCode(error) === "ETIMEOUT") break;
      }
    }
    const isNear = isGiven?.(hostname) || /^[^.]+$|\.local$/.test(hostname);
    // The system would wait for the same servers, and hold up other lookups meanwhile.
    if (passing && !isNear) throw passing;
    // One family at a time, since it waits seconds for an AAAA query that is dropped.
    for (const family of isNear ? [4, 6] : [4]) {
      try {
        const found = await system(hostname, { all: true, family });
        return { addresses: found.map(({ address }) => address), ttl: ASSUMED_TTL_S };
      } catch (error) {
        if (passing && !NO_SUCH_NAME.has(errorCode(error))) throw error;
      }
    }
    return { addresses: [], ttl: ASSUMED_TTL_S };
  }

  /** Throws if there is no address. */
  async #query(name: string): Promise<Resolution> {
    if (!this.#resolver) {
      this.#resolver = new Resolver({ timeout: 3000, tries: 2 });
      if (this.#options.servers) this.#resolver.setServers(this.#options.servers);
    }
    const found: Resolution = { addresses: [], ttl: Infinity };
    const take = (records: RecordWithTtl[]): void => {
      found.addresses.push(...records.map(({ address }) => address));
      found.ttl = Math.min(found.ttl, ...records.map(({ ttl }) => ttl));
    };
    // An answer that comes late still joins the cached list, for a machine that has only IPv6.
    const four = this.#resolver.resolve4(name, { ttl: true }).then(take, (error: Error) => error);
    const six = this.#resolver.resolve6(name, { ttl: true }).then(take, (error: Error) => error);
    const error = await four;
    const lacksIpv4 = errorCode(error) === "ENODATA";
    const late = new Error("no answer to the AAAA query");
    const other = await Promise.race([
      six,
      sleep(lacksIpv4 ? IPV6_ONLY_DELAY_MS : IPV6_DELAY_MS, late, { ref: false }),
    ]);
    if (found.addresses.length === 0) throw (lacksIpv4 && other) || error;
    found.addresses.sort((a, b) => isIP(a) - isIP(b));
    return found;
  }
}

/** As resolv.conf(5) has it. */
function namesToTry(hostname: string, { domains, ndots }: SearchList): string[] {
  if (hostname.endsWith(".")) return [hostname];
  const searched = domains.map((domain) => `${hostname}.${domain}`);
  return hostname.split(".").length > ndots ? [hostname, ...searched] : [...searched, hostname];
}

function readSearchList(path: string, { LOCALDOMAIN, RES_OPTIONS = "" }: NodeJS.ProcessEnv): SearchList {
  const lines = [...readLines(path), ["options", ...RES_OPTIONS.split(/\s+/)]];
  const listed = lines.findLast(([keyword]) => keyword === "search" || keyword === "domain")?.slice(1);
  const options = lines.filter(([keyword]) => keyword === "options").flat();
  const ndots = options.findLast((option) => /^ndots:\d+$/.test(option))?.slice(6) ?? 1;
  const domains = (LOCALDOMAIN?.split(/\s+/) ?? listed ?? []).filter((domain) => /^[^.]/.test(domain));
  return { domains, ndots: Number(ndots) };
}

/** The words of each line, without comments. */
function readLines(path: string): string[][] {
  let text = "";
  try {
    text = readFileSync(path, "latin1");
  } catch {
    // A machine need not have the file.
  }
  return text
    .toLowerCase()
    .split("\n")
    .map((line) =>
      line
        .replace(/[#;].*/, "")
        .trim()
        .split(/\s+/),
    );
}

function readHostsFile(path: string): Map<string, string[]> {
  const hosts = new Map<string, string[]>();
  for (const [address = "", ...names] of readLines(path)) {
    if (isIP(address)) for (const name of names) hosts.set(name, [...(hosts.get(name) ?? []), address]);
  }
  return hosts;
}
