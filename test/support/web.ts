import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

export interface Answer {
  status?: number;
  /** `null` leaves a default header out. */
  headers?: Record<string, string | string[] | null>;
  body?: string | Uint8Array;
  delayMs?: number;
}

/** HTML, a whole answer, a handler that answers by itself, or undefined for a 404. */
export type Reply = string | Answer | ((request: IncomingMessage, response: ServerResponse) => unknown) | undefined;
export type Routes = Record<string, Reply> | ((path: string, request: IncomingMessage) => Reply);

export interface Arrival {
  path: string;
  headers: IncomingHttpHeaders;
  at: number;
  /** Requests open at this server when it came, itself included. */
  open: number;
}

export interface Web {
  origin: string;
  port: number;
  requests: Arrival[];
  url(path?: string): string;
  count(path: string): number;
  /** The paths asked for, in order, without robots.txt, sitemap.xml and the crawler's probes. */
  paths(prefix?: string): string[];
}

function respond(reply: Reply, request: IncomingMessage, response: ServerResponse): void {
  if (typeof reply === "function") return void reply(request, response);
  const answer = typeof reply === "string" ? { body: reply } : (reply ?? { status: 404, body: "No such page" });
  const { status = 200, headers, body = "", delayMs } = answer;
  const all = {
    "content-type": "text/html; charset=utf-8",
    "content-length": `${Buffer.byteLength(body)}`,
    ...headers,
  };
  const kept = Object.entries(all).filter((field): field is [string, string] => field[1] !== null);
  const send = (): unknown => response.writeHead(status, Object.fromEntries(kept)).end(body);
  if (delayMs) setTimeout(send, delayMs);
  else send();
}

/** Serves routes on a port of its own, which makes it a host of its own, until the test ends. */
export async function serve(routes: Routes): Promise<Web> {
  const requests: Arrival[] = [];
  let open = 0;
  const server = createServer({ maxHeaderSize: 1 << 20 }, (request, response) => {
    const path = request.url!;
    requests.push({ path, headers: request.headers, at: performance.now(), open: ++open });
    response.once("close", () => open--);
    respond(typeof routes === "function" ? routes(path, request) : routes[path], request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  const origin = `http://127.0.0.1:${port}`;
  const isPage = (path: string): boolean => !/^\/robots\.txt$|\/sitemap\.xml$|\/dragline-404-check-/.test(path);
  return {
    origin,
    port,
    requests,
    url: (path = "/") => origin + path,
    count: (path) => requests.filter((request) => request.path === path).length,
    paths: (prefix = "/") => requests.map(({ path }) => path).filter((path) => isPage(path) && path.startsWith(prefix)),
  };
}

export function moved(location: string, status = 302, headers: Answer["headers"] = {}): Answer {
  return { status, headers: { location, ...headers } };
}

export function served(type: string | null, body: Answer["body"], headers: Answer["headers"] = {}): Answer {
  return { body, headers: { "content-type": type, ...headers } };
}
