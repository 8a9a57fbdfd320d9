// Serves examples/site on loopback.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { extname } from "node:path";

const SITE = new URL("../examples/site", import.meta.url);
/** robots.txt and sitemaps need whole URLs, and the port is not known until the server listens. */
const WRITTEN_ORIGIN = "http://site.example";
const MOVED: Record<string, string> = { "/packing.html": "/kit.html" };
const TYPES: Record<string, string> = { ".html": "text/html", ".css": "text/css", ".xml": "application/xml" };

async function answer(target: string, origin: string, response: ServerResponse): Promise<void> {
  const path = URL.parse(target, origin)?.pathname.replace(/\/$/, "/index.html") ?? "";
  const location = MOVED[path];
  if (location) return void response.writeHead(301, { location }).end();
  const text = await readFile(new URL(SITE + path), "utf8").catch(() => undefined);
  response.writeHead(text === undefined ? 404 : 200, {
    "content-type": `${TYPES[extname(path)] ?? "text/plain"}; charset=utf-8`,
  });
  response.end(text?.replaceAll(WRITTEN_ORIGIN, origin) ?? "Nothing lives under this stone.");
}

export async function serveExample(): Promise<{ origin: string; close(): void }> {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  server.on("request", (request, response) => answer(request.url!, origin, response));
  return { origin, close: () => server.close().closeAllConnections() };
}
