import { BlockList, isIP } from "node:net";
import { InputError } from "../model/errors.js";
import { familyOf, literalClass } from "../url/address.js";
import { hostnameOf, portOf } from "../url/key.js";
import { type ProxyAddress, parseProxy } from "../url/service-address.js";

interface Variable {
  name: string;
  value: string;
  proxy?: ProxyAddress;
}

/** Which proxy serves an origin: the one that was asked for, else the one in curl's environment variables. */
export class Proxies {
  readonly #given: ProxyAddress | undefined;
  readonly #variables: Record<"http" | "https", Variable | undefined>;
  readonly #exceptions: string[];

  constructor(given: string | undefined, login: string | undefined, environment: NodeJS.ProcessEnv) {
    this.#given = given ? { ...parseProxy(given), login } : undefined;
    const variableFor = (scheme: string): Variable | undefined => {
      const names = [`${scheme}_proxy`, "all_proxy"].flatMap((name) => [name, name.toUpperCase()]);
      const name = names.find((each) => environment[each]);
      return name ? { name, value: environment[name]! } : undefined;
    };
    this.#variables = { http: variableFor("http"), https: variableFor("https") };
    const exceptions = environment.no_proxy || environment.NO_PROXY || "";
    this.#exceptions = exceptions
      .toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean);
  }

  /** The host names of the proxies themselves. */
  get hostnames(): (string | undefined)[] {
    return [this.#given, this.#variables.http?.proxy, this.#variables.https?.proxy].map((proxy) => proxy?.hostname);
  }

  /**
   * `localAddress` is what the host's name is known to stand for without a lookup. A bad variable is an `InputError`
   * only for an origin that it would serve.
   */
  for(origin: string, localAddress: () => string | undefined): ProxyAddress | undefined {
    const variable = this.#variables[origin.startsWith("https:") ? "https" : "http"];
    if (this.#given || !variable) return this.#given;
    const hostname = hostnameOf(origin);
    if (literalClass(localAddress() ?? hostname) === "loopback") return undefined;
    if (this.#exceptions.some((entry) => excepts(entry, hostname, portOf(origin)))) return undefined;
    try {
      variable.proxy ??= parseProxy(variable.value);
      return variable.proxy;
    } catch (error) {
      throw new InputError(`The variable ${variable.name} ${(error as Error).message}`);
    }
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
