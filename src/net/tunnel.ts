import type { Socket } from "node:net";
import { FetchError } from "../model/fetcher.js";
import { LIMITS } from "../model/limits.js";
import { basicAuthorization, type HeaderField } from "../model/settings.js";
import type { ProxyAddress } from "../url/proxy-address.js";
import { formatHead } from "./transport.js";

export function proxyHeaders({ login }: ProxyAddress): HeaderField[] {
  return login ? [["Proxy-Authorization", basicAuthorization(login)]] : [];
}

export function proxyRefusal(status: number | string): FetchError {
  const advice = status === 407 ? "; give its name and password in --proxy" : "";
  return new FetchError("network", `the proxy answered ${status}${advice}`, true);
}

/** Sends a message to a proxy and collects its reply, until `isComplete` says that it is all there. */
function converse(socket: Socket, message: Buffer, isComplete: (reply: Buffer) => boolean): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    let reply = Buffer.alloc(0);
    const onClose = (): void => reject(new FetchError("network", "the proxy hung up", true));
    const onData = (chunk: Buffer): void => {
      reply = Buffer.concat([reply, chunk]);
      if (reply.length > LIMITS.headerBytes) socket.destroy();
      if (!isComplete(reply)) return;
      socket.off("data", onData).off("close", onClose).pause();
      resolve(reply);
    };
    socket.on("data", onData).on("close", onClose).resume().write(message);
  });
}

/** RFC 9110, section 9.3.6. */
export async function connectTunnel(socket: Socket, proxy: ProxyAddress, host: string, port: number): Promise<void> {
  const authority = `${host.includes(":") ? `[${host}]` : host}:${port}`;
  const head = formatHead(`CONNECT ${authority} HTTP/1.1`, [["Host", authority], ...proxyHeaders(proxy)]);
  const reply = await converse(socket, Buffer.from(head), (bytes) => /\n\r?\n/.test(bytes.toString("latin1")));
  const status = Number(/^HTTP\/\S+ (\d{3})/.exec(reply.toString("latin1"))?.[1]);
  if (!(status >= 200 && status < 300)) throw proxyRefusal(status || "something other than HTTP");
}

const SOCKS = { version: 5, noLogin: 0, login: 2, connect: 1, ipv4: 1, name: 3, ipv6: 4 };

function counted(text: string): Buffer {
  const bytes = Buffer.from(text).subarray(0, 255);
  return Buffer.concat([Buffer.of(bytes.length), bytes]);
}

/** RFC 1928, with the login of RFC 1929. An address is sent as a name, which every server takes. */
export async function socksTunnel(socket: Socket, proxy: ProxyAddress, host: string, port: number): Promise<void> {
  const twoBytes = (reply: Buffer): boolean => reply.length >= 2;
  const [, method] = await converse(socket, Buffer.of(SOCKS.version, 2, SOCKS.noLogin, SOCKS.login), twoBytes);
  if (method !== SOCKS.noLogin) {
    if (method !== SOCKS.login || !proxy.login) throw proxyRefusal(407);
    const [name = "", ...password] = proxy.login.split(":");
    const login = Buffer.concat([Buffer.of(1), counted(name), counted(password.join(":"))]);
    if ((await converse(socket, login, twoBytes))[1] !== 0) throw proxyRefusal(407);
  }
  const start = Buffer.of(SOCKS.version, SOCKS.connect, 0, SOCKS.name);
  const request = Buffer.concat([start, counted(host), Buffer.of(port >> 8, port & 0xff)]);
  const [, result] = await converse(socket, request, (reply) => {
    const addressLength = reply[3] === SOCKS.ipv4 ? 4 : reply[3] === SOCKS.ipv6 ? 16 : 1 + (reply[4] ?? 0);
    return twoBytes(reply) && (reply[1] !== 0 || reply.length >= 6 + addressLength);
  });
  if (result !== 0) throw proxyRefusal(`SOCKS error ${result}`);
}
