import { once } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { connect, createServer as createTcpServer, type Socket } from "node:net";
import { basicAuthorization } from "../../src/model/settings.js";
import { listen } from "../support/wire.js";
import type { Certificate } from "./certificate.js";

export interface TestProxy {
  port: number;
  /** What it was asked for: a URL, or `host:port` for a tunnel. */
  targets: string[];
}

// Whatever these proxies are asked for, they lead only to the loopback ports that they are given.

function splice(client: Socket, port: number): void {
  const upstream = connect(port, "127.0.0.1").on("error", () => client.destroy());
  client.on("error", () => {}).on("close", () => upstream.destroy());
  client.pipe(upstream).pipe(client);
}

export async function httpProxy(
  port: number,
  login?: string,
  certificate?: Certificate,
  tunnelPort = port,
): Promise<TestProxy> {
  const targets: string[] = [];
  const admits = ({ headers, url }: IncomingMessage): boolean => {
    targets.push(url!);
    return headers["proxy-authorization"] === (login && basicAuthorization(login));
  };
  const forward = (incoming: IncomingMessage, response: ServerResponse): void => {
    if (!admits(incoming)) return void response.writeHead(407).end();
    const options = { host: "127.0.0.1", port, path: new URL(incoming.url!).pathname, headers: incoming.headers };
    request(options, (answer) => answer.pipe(response.writeHead(answer.statusCode!, answer.headers)))
      .on("error", () => response.destroy())
      .end();
  };
  const server = certificate ? createSecureServer(certificate, forward) : createServer(forward);
  server.on("connect", (incoming: IncomingMessage, client: Socket) => {
    if (!admits(incoming)) return void client.end("HTTP/1.1 407 Who are you\r\n\r\n");
    client.write("HTTP/1.0 200 Connection established\r\n\r\n");
    splice(client, tunnelPort);
  });
  return { port: await listen(server), targets };
}

export async function socksProxy(port: number, login?: string): Promise<TestProxy> {
  const targets: string[] = [];
  const server = createTcpServer((client) => {
    const reply = async (...bytes: number[]): Promise<Buffer> => {
      client.write(Buffer.from(bytes));
      return (await once(client, "data"))[0];
    };
    const converse = async (): Promise<unknown> => {
      let message = await reply(5, login ? 2 : 0);
      if (login) {
        const nameEnd = 2 + message[1]!;
        if (`${message.subarray(2, nameEnd)}:${message.subarray(nameEnd + 1)}` !== login)
          return client.end(Buffer.of(1, 1));
        message = await reply(1, 0);
      }
      const host = message[3] === 1 ? message.subarray(4, -2).join(".") : message.subarray(5, -2);
      targets.push(`${host}:${message.readUInt16BE(message.length - 2)}`);
      client.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
      return splice(client, port);
    };
    client.once("data", (first) => {
      if (first[0] !== 4) return void converse().catch(() => client.destroy());
      const name = first.subarray(8).toString().split("\0")[1];
      targets.push(`${name || first.subarray(4, 8).join(".")}:${first.readUInt16BE(2)}`);
      client.write(Buffer.of(0, 90, 0, 0, 0, 0, 0, 0));
      splice(client, port);
    });
  });
  return { port: await listen(server), targets };
}
