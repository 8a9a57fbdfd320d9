import { once } from "node:events";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import { onTestFinished } from "vitest";

/** Starts a server on loopback, ends it and its sockets with the test, and gives its port. */
export async function listen(server: Server, address = "127.0.0.1"): Promise<number> {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  await once(server.listen(0, address), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return (server.address() as AddressInfo).port;
}

/** The very bytes to send before hanging up (text is Latin-1), or a function that does the talking. */
export type WireReply = string | Uint8Array | ((socket: Socket) => unknown);

export interface Wire {
  paths: string[];
  url(path?: string): string;
}

/** A server that is not held to HTTP's grammar. */
export async function serveWire(replies: Record<string, WireReply>): Promise<Wire> {
  const paths: string[] = [];
  const server = createServer((socket) =>
    socket.on("data", (bytes) => {
      const path = /^[A-Z]+ (\S+)/.exec(bytes.toString("latin1"))?.[1];
      if (!path) return;
      paths.push(path);
      const reply = replies[path] ?? "HTTP/1.1 404 Not Found\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";
      if (typeof reply === "function") reply(socket);
      else socket.end(reply, "latin1");
    }),
  );
  const port = await listen(server);
  return { paths, url: (path = "/") => `http://127.0.0.1:${port}${path}` };
}

/** The bytes in pieces of one size, as a socket or a file might give them. */
export function inPieces(bytes: Buffer, size: number): Buffer[] {
  return Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) => bytes.subarray(at * size, (at + 1) * size));
}
