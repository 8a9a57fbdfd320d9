import { once } from "node:events";
import { createRequire } from "node:module";
import type { Socket } from "node:net";
import { errorCode, errorMessage } from "../model/errors.js";
import { FetchError } from "../model/fetcher.js";
import { LIMITS } from "../model/limits.js";
import { basicAuthorization, type HeaderField } from "../model/settings.js";
import type { ProxyAddress } from "../url/service-address.js";

const LOGIN_ADVICE = "give its name and password in --proxy";
/** What a SOCKS proxy has sent by the end of the login, and the most that a name or a password may have. */
const [SOCKS_LOGIN_BYTES, MAX_SOCKS_FIELD] = [4, 255];

export function proxyHeaders({ login }: ProxyAddress): HeaderField[] {
  return login ? [["Proxy-Authorization", basicAuthorization(login)]] : [];
}

export function proxyRefusal(status: number | string): FetchError {
  const advice = status === 407 ? `; ${LOGIN_ADVICE}` : "";
  return new FetchError("network", `the proxy answered ${status}${advice}`, true);
}

export async function connectTunnel(socket: Socket, proxy: ProxyAddress, host: string, port: number): Promise<void> {
  const authority = `${host.includes(":") ? `[${host}]` : host}:${port}`;
  const { request } = createRequire(import.meta.url)("node:http") as typeof import("node:http");
  const asked = request({
    method: "CONNECT",
    path: authority,
    headers: Object.fromEntries([["Host", authority], ["Connection", "keep-alive"], ...proxyHeaders(proxy)]),
    createConnection: () => socket,
    maxHeaderSize: LIMITS.headerBytes,
    // Some proxies end their lines with a bare line feed. Only this one head is read, so none can be smuggled in.
    insecureHTTPParser: true,
  });
  const [{ statusCode }] = await once(asked.end(), "connect").catch((error) => {
    if (errorCode(error).startsWith("HPE_")) throw proxyRefusal("something other than HTTP");
    throw new FetchError("network", "the proxy hung up", true);
  });
  if (statusCode < 200 || statusCode >= 300) throw proxyRefusal(statusCode);
}

export async function socksTunnel(
  socket: Socket,
  proxy: ProxyAddress,
  destination: { host: string; port: number },
  timeoutMs: number,
): Promise<void> {
  const { SocksClient } = createRequire(import.meta.url)("socks") as typeof import("socks");
  const [, userId, password] = /^([^:]*):(.*)$/s.exec(proxy.login ?? "") ?? [];
  // The package would throw where nothing can catch it.
  if ([userId, password].some((field = "") => Buffer.byteLength(field) > MAX_SOCKS_FIELD))
    throw new Error(`SOCKS takes a name and a password of up to ${MAX_SOCKS_FIELD} bytes each; check --proxy`);
  await SocksClient.createConnection({
    command: "connect",
    proxy: {
      type: proxy.scheme.startsWith("socks4") ? 4 : 5,
      host: proxy.hostname,
      port: proxy.port,
      userId,
      password,
    },
    destination,
    existing_socket: socket,
    timeout: timeoutMs,
  }).catch((error) => {
    // Its errors have no code, and they carry the password.
    const advice = socket.bytesRead <= SOCKS_LOGIN_BYTES ? `; if it needs a login, ${LOGIN_ADVICE}` : "";
    throw new Error(errorMessage(error) + advice);
  });
}
