import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { listen } from "../../test/support/wire.js";
import { parseProxy } from "../url/service-address.js";
import { connectTunnel, socksTunnel } from "./tunnel.js";

/** A socket to a proxy that sends one reply for each message, and hangs up when it has no more. */
async function scripted(...replies: string[]): Promise<Socket> {
  const server = createServer((client) =>
    client.on("data", () => (replies.length > 0 ? client.write(replies.shift()!, "latin1") : client.end())),
  );
  const socket = connect(await listen(server), "127.0.0.1");
  onTestFinished(() => void socket.destroy());
  await once(socket, "connect");
  return socket;
}

const http = async (...replies: string[]): Promise<void> =>
  connectTunnel(await scripted(...replies), parseProxy("127.0.0.1"), "site.invalid", 443);
const socks = async (login: string, ...replies: string[]): Promise<void> =>
  socksTunnel(
    await scripted(...replies),
    parseProxy(`socks5h://${login}127.0.0.1`),
    { host: "site.invalid", port: 80 },
    60_000,
  );

test.each(["HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n", "HTTP/1.0 200 Connection established\n\n"])(
  "%j opens a tunnel",
  (reply) => expect(http(reply)).resolves.toBeUndefined(),
);

test("a tunnel that is refused says why", async () => {
  await expect(http("HTTP/1.1 403 No\r\n\r\n")).rejects.toThrow("the proxy answered 403");
  await expect(http("SSH-2.0\r\n\r\n")).rejects.toThrow("something other than HTTP");
  await expect(http()).rejects.toThrow("the proxy hung up");
});

test("only a SOCKS proxy that stops at the login is taken to want one", async () => {
  await expect(socks("", "\x05\xff")).rejects.toThrow("password in --proxy");
  await expect(socks("", "\x05\0", "\x05\x04\0\x01\0\0\0\0\0\0")).rejects.toThrow(/HostUnreachable$/);
});

test("a password that SOCKS cannot carry is refused", () =>
  expect(socks(`ann:${"x".repeat(256)}@`, "\x05\x02")).rejects.toThrow("up to 255 bytes"));
