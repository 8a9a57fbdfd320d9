import { BlockList, isIP } from "node:net";
import { InputError } from "../model/errors.js";
import { familyOf, literalClass } from "../url/address.js";
import { hostnameOf, portOf } from "../url/key.js";
import { type ProxyAddress, parseProxy } from "../url/service-address.js";

/** Which proxy serves an origin: the one that was asked for, else the one in curl's environment variables. */
export class Proxies {
  readonly #given: ProxyAddress | undefined;
  readonly #http: ProxyAddress | undefined;
  readonly #https: ProxyAddress | undefined;
  readonly #exceptions: string[];

  constructor(given: string | undefined, login: string | undefined, environment: NodeJS.ProcessEnv) {
    const fromVariable = (name: string): ProxyAddress | undefined => {
      const value = environment[name] || environment[name.toUpperCase()];
      try {
        return value && !given ? parseProxy(value) : undefined;
      } catch (error) {
        throw new InputError(`The variable ${name} ${(error as Error).message}`);
      }
    };
    this.#given = given ? { ...parseProxy(given), login } : undefined;
    this.#http = fromVariable("http_proxy") ?? fromVariable("all_proxy");
    this.#https = fromVariable("https_proxy") ?? fromVariable("all_proxy");
    const exceptions = environment.no_proxy || environment.NO_PROXY || "";
    this.#exceptions = exceptions
      .toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean);
  }

  /** `localAddress` is what the host's name is known to stand for without a lookup. */
  for(origin: string, localAddress: () => string | undefined): ProxyAddress | undefined {
    const proxy = origin.startsWith("https:") ? this.#https : this.#http;
    if (this.#given || !proxy) return this.#given;
    const hostname = hostnameOf(origin);
    if (literalClass(localAddress() ?? hostname) === "loopback") return undefined;
    return this.#exceptions.some((entry) => excepts(entry, hostname, portOf(origin))) ? undefined : proxy;
  }
}

function excepts(entry: string, hostname: string, port: number): boolean {
  const [network = "", bits] = entry.split("/");
  const family = isIP(network);
  if (family && /^\d+$/.test(bits ?? "") && Number(bits) <= (family === 4 ? 32 : 128)) {
    const [range, type] = [new BlockList(), familyOf(network)];
    range.addSubnet(network, Number(bits), type);
    return range.check(hostname, type);
  }
  const name = entry.replace(/^\*?\./, "").replace(/[[\]]/g, "");
  return entry === "*" || [hostname, `${hostname}:${port}`].some((host) => host === name || host.endsWith(`.${name}`));
}
