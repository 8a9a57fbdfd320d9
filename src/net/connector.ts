import { connect, isIP, type Socket, type TcpNetConnectOpts } from "node:net";
import type { SecureContext, TLSSocket } from "node:tls";
import { errorCode, errorMessage } from "../model/errors.js";
import { type Endpoint, FetchError, type FetchFailure, failure } from "../model/fetcher.js";
import { Lru } from "../model/lru.js";
import type { HeaderField, Settings } from "../model/settings.js";
import { addressClass } from "../url/address.js";
import { hostnameOf, portOf } from "../url/key.js";
import { type ProxyAddress, resolvesNames } from "../url/service-address.js";
import type { AddressGuard } from "./address-guard.js";
import type { Dns } from "./dns.js";
import type { Proxies } from "./proxy.js";
import type { IssuerSource, Trust } from "./trust.js";
import { connectTunnel, proxyHeaders, socksTunnel } from "./tunnel.js";

export interface ConnectorOptions {
  settings: Pick<Settings, "resolve" | "ca" | "insecure" | "insecureSites" | "timeout">;
  dns: Pick<Dns, "resolve" | "resolveLocally">;
  guard: AddressGuard;
  proxies: Proxies;
  issuers: IssuerSource;
  /** Then no message advises to do without a certificate. */
  signedIn?: boolean;
  /** Opens a TCP socket. Tests put their own here, so that no packet leaves. */
  dial?: (options: TcpNetConnectOpts) => Socket;
}

const UNRESOLVED_REMEMBERED = 50_000;
const PROXY_ADVICE = "check the proxy's address, or trust its certificate's issuer with --ca FILE";
const LACKS_ISSUER = /^UNABLE_TO_(VERIFY_LEAF_SIGNATURE|GET_ISSUER_CERT)/;

/** Opens sockets. It is the only way out, and connects only to addresses that the guard has just passed. */
export class Connector {
  readonly #options: ConnectorOptions;
  /** `--resolve`, by `host:port`. */
  readonly #pinned = new Map<string, string[]>();
  /** Names that only a proxy can resolve, so that no connection waits for a name server that is not there. */
  readonly #unresolved = new Lru<string, true>(UNRESOLVED_REMEMBERED);
  #trust: Promise<Trust> | undefined;

  constructor(options: ConnectorOptions) {
    this.#options = options;
    for (const entry of options.settings.resolve) {
      const [host, port, ...addresses] = entry.split(":");
      this.#pinned.set(`${host}:${port}`, addresses.join(":").split(","));
    }
  }

  async locate(origin: string): Promise<Endpoint> {
    const addresses = await this.#addressesOf(origin);
    const address = addresses?.toSorted()[0];
    const known = address ?? (await this.#checkForProxy(origin));
    return {
      kind: "endpoint",
      address: address ?? hostnameOf(origin),
      loopback: addresses?.every((each) => addressClass(each) === "loopback") ?? false,
      ...this.#options.guard.sideOf(origin, known, this.#pinnedFor(origin) !== undefined),
    };
  }

  proxyFor(origin: string): ProxyAddress | undefined {
    const { proxies, dns } = this.#options;
    return proxies.for(origin, () => (this.#pinnedFor(origin) ?? dns.resolveLocally(hostnameOf(origin)))?.[0]);
  }

  /** If requests to this origin are handed whole to an HTTP proxy: the headers that the proxy needs. */
  forwardingHeaders(origin: string): HeaderField[] | undefined {
    const proxy = origin.startsWith("http:") ? this.proxyFor(origin) : undefined;
    return proxy?.scheme.startsWith("http") ? proxyHeaders(proxy) : undefined;
  }

  /** A socket that is ready for a request, and its peer's address unless that is a proxy. */
  async open(origin: string, signal: AbortSignal): Promise<{ socket: Socket; address?: string }> {
    if (!origin.startsWith("https:")) return this.#reach(origin, signal);
    const { insecure, insecureSites } = this.#options.settings;
    const isChecked = !insecure && !insecureSites;
    const trust = await this.#loadTrust();
    for (;;) {
      const { socket, address } = await this.#reach(origin, signal);
      const context = trust.contextFor(origin);
      try {
        return { socket: await this.#secure(socket, hostnameOf(origin), context, signal, isChecked), address };
      } catch (error) {
        if (!LACKS_ISSUER.test(errorCode(error)) || !(await this.#fetchIssuer(origin, context, signal)))
          throw tlsError(error as Error, tlsAdvice(errorCode(error), this.#options.signedIn));
      }
    }
  }

  async #reach(origin: string, signal: AbortSignal): Promise<{ socket: Socket; address?: string }> {
    const addresses = await this.#addressesOf(origin);
    if (!addresses) await this.#checkForProxy(origin);
    const proxy = this.proxyFor(origin);
    if (proxy) return { socket: await this.#throughProxy(proxy, origin, addresses, signal) };
    const socket = await this.#dial(addresses!, portOf(origin), signal);
    return { socket, address: socket.remoteAddress };
  }

  /** Node shows no chain that it has refused. So this makes a handshake without the check, on which nothing is sent. */
  async #fetchIssuer(origin: string, context: SecureContext, signal: AbortSignal): Promise<boolean> {
    const { socket } = await this.#reach(origin, signal);
    const unchecked = await this.#secure(socket, hostnameOf(origin), context, signal, false);
    const chain = unchecked.getPeerCertificate(true);
    unchecked.destroy();
    return (await this.#loadTrust()).extend(origin, chain, context).catch((error) => {
      const cause = `the server leaves out its issuer's certificate, which was not fetched (${errorMessage(error)})`;
      throw new FetchError("tls", `TLS failed: ${cause}; give it with --ca FILE`, failureOf(error).transient);
    });
  }

  #loadTrust(): Promise<Trust> {
    const { settings, issuers } = this.#options;
    this.#trust ??= import("./trust.js").then(({ Trust }) => new Trust(settings.ca, issuers));
    return this.#trust;
  }

  /** Undefined for a name that is left to a proxy to resolve. */
  async #addressesOf(origin: string): Promise<string[] | undefined> {
    const { dns, guard } = this.#options;
    const hostname = hostnameOf(origin);
    const pinned = this.#pinnedFor(origin);
    if (pinned) return pinned;
    const proxy = this.proxyFor(origin);
    const addresses = proxy && resolvesNames(proxy) ? dns.resolveLocally(hostname) : await dns.resolve(hostname);
    return addresses && guard.permitted(origin, addresses);
  }

  /** Puts a name that is left to a proxy before the guard, if it resolves here too, and gives an address of it. */
  async #checkForProxy(origin: string): Promise<string | undefined> {
    const { dns, guard } = this.#options;
    const hostname = hostnameOf(origin);
    // RFC 7686: no name server may hear of an onion name.
    if (guard.allowsAll || /\.onion\.?$/.test(hostname) || this.#unresolved.get(hostname)) return undefined;
    const addresses = await dns.resolve(hostname).catch(() => undefined);
    if (!addresses) return void this.#unresolved.set(hostname, true);
    return guard.permittedByProxy(origin, addresses)[0];
  }

  #pinnedFor(origin: string): string[] | undefined {
    if (this.#pinned.size === 0) return undefined;
    return this.#pinned.get(`${hostnameOf(origin)}:${portOf(origin)}`) ?? this.#pinned.get(`*:${portOf(origin)}`);
  }

  async #throughProxy(
    proxy: ProxyAddress,
    origin: string,
    addresses: string[] | undefined,
    signal: AbortSignal,
  ): Promise<Socket> {
    // SOCKS 4 knows no IPv6.
    const address = addresses?.find((each) => isIP(each) === 4) ?? addresses?.[0] ?? hostnameOf(origin);
    let socket: Socket | undefined;
    const abort = (): void => void socket?.destroy();
    signal.addEventListener("abort", abort);
    try {
      socket = await this.#dial(await this.#options.dns.resolve(proxy.hostname), proxy.port, signal);
      if (proxy.scheme === "https") {
        const context = (await this.#loadTrust()).contextFor();
        const isChecked = !this.#options.settings.insecure;
        socket = await this.#secure(socket, proxy.hostname, context, signal, isChecked).catch((error) => {
          throw tlsError(error, PROXY_ADVICE);
        });
      }
      if (proxy.scheme.startsWith("socks"))
        await socksTunnel(
          socket,
          proxy,
          { host: address, port: portOf(origin) },
          1000 * this.#options.settings.timeout,
        );
      else if (origin.startsWith("https:")) await connectTunnel(socket, proxy, hostnameOf(origin), portOf(origin));
      return socket;
    } catch (error) {
      socket?.destroy();
      // The proxy's trouble says nothing lasting about the site.
      throw new FetchError("network", `through the proxy ${proxy.url}: ${failureOf(error).message}`, true);
    } finally {
      signal.removeEventListener("abort", abort);
    }
  }

  #dial(addresses: string[], port: number, signal: AbortSignal): Promise<Socket> {
    signal.throwIfAborted();
    const options: TcpNetConnectOpts = { host: addresses[0], port, noDelay: true };
    if (addresses.length > 1) {
      // Node tries each address in turn if it gets them from a lookup.
      const all = addresses.map((address) => ({ address, family: isIP(address) }));
      options.host = "resolved.invalid";
      options.lookup = (_name, _options, done) => process.nextTick(done, null, all);
      options.autoSelectFamily = true;
      options.autoSelectFamilyAttemptTimeout = 2500;
    }
    return ready((this.#options.dial ?? connect)(options), "connect", signal);
  }

  async #secure(
    socket: Socket,
    hostname: string,
    secureContext: SecureContext,
    signal: AbortSignal,
    rejectUnauthorized: boolean,
  ): Promise<TLSSocket> {
    const tls = await import("node:tls");
    const servername = isIP(hostname) ? undefined : hostname.replace(/\.$/, "");
    const options = {
      socket,
      host: hostname,
      servername,
      secureContext,
      rejectUnauthorized,
      ALPNProtocols: ["http/1.1"],
    };
    return ready(tls.connect(options), "secureConnect", signal);
  }
}

function ready<Kind extends Socket>(socket: Kind, event: string, signal: AbortSignal): Promise<Kind> {
  return new Promise((resolve, reject) => {
    const abort = (): void => void socket.destroy(signal.reason);
    signal.addEventListener("abort", abort);
    // The error listener stays, so that there is no moment without one while the socket changes hands.
    socket.on("error", reject).once(event, () => {
      signal.removeEventListener("abort", abort);
      resolve(socket);
    });
    if (signal.aborted) abort();
  });
}

/** What the network did to a handshake stays as it is. */
function tlsError(error: Error & { reason?: string }, advice: string): Error {
  if (/^E(CONN|PIPE|TIMEDOUT)|^ABORT/.test(errorCode(error))) return error;
  return new FetchError("tls", `TLS failed: ${error.reason ?? error.message}; ${advice}`);
}

function tlsAdvice(code: string, signedIn = false): string {
  if (signedIn) return "no credentials were sent; if the certificate's issuer is your own, trust it with --ca FILE";
  if (code.startsWith("ERR_SSL")) return "if the site has no https, give its URL with http://";
  if (/ALTNAME|EXPIRED|NOT_YET_VALID/.test(code)) return "to accept the certificate all the same, give --insecure";
  return "trust the certificate's issuer with --ca FILE, or skip the check with --insecure";
}

const SOCKET_ERRORS: Record<string, string> = {
  ECONNREFUSED: "the connection was refused",
  ECONNRESET: "the connection was reset",
  EPIPE: "the connection was closed",
  ETIMEDOUT: "the connection timed out",
  EHOSTUNREACH: "the host is unreachable",
  ENETUNREACH: "the network is unreachable",
  EMFILE: "too many files are open; lower --concurrency",
};

export function failureOf(error: unknown): FetchFailure {
  if (error instanceof FetchError) return error.failure;
  const code = errorCode(error);
  return failure(
    code === "ETIMEDOUT" ? "timeout" : "network",
    SOCKET_ERRORS[code] ?? (errorMessage(error) || code),
    true,
  );
}
