import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import type { Env, Hono } from "hono";
import { DraglineError, errorCode, InputError } from "../model/errors.js";

export interface Listening {
  url: string;
  close(): Promise<void>;
}

/** A URL of a crawl can be long, and takes three times the room in a query. */
const MAX_HEADER_BYTES = 64 * 1024;

/**
 * The adapter is kept from replacing the global `Request`, which a worker's S3 client uses. Its own stand-in cannot be
 * copied by the real one, and that is how the limit on a body of unknown length works.
 */
function copyable(request: Request): Request {
  const { url, method, headers } = request;
  if (!/^(POST|PUT|PATCH|DELETE|OPTIONS)$/.test(method) || headers.has("content-length")) return request;
  return new Request(url, { method, headers, body: request.body, signal: request.signal, duplex: "half" });
}

/** `flags` name the port and the address in messages. */
export async function listen(
  app: Pick<Hono<Env>, "fetch">,
  { host, port }: { host: string; port: number },
  flags: { host: string; port: string },
): Promise<Listening> {
  const listener = getRequestListener((request, env) => app.fetch(copyable(request), env), {
    overrideGlobalObjects: false,
  });
  const server = createServer({ maxHeaderSize: MAX_HEADER_BYTES }, listener);
  try {
    await once(server.listen(port, host.replace(/^\[|\]$/g, "")), "listening");
  } catch (error) {
    const code = errorCode(error);
    const other = `name another with ${flags.port}`;
    if (code === "EADDRINUSE") throw new DraglineError(`Port ${port} is in use. Stop what listens there, or ${other}.`);
    if (code === "EACCES") throw new InputError(`This user may not listen on port ${port}: ${other}, above 1023.`);
    throw new InputError(`Cannot listen on ${host} (${code}). Give ${flags.host} an address of this machine.`);
  }
  const bound = server.address() as AddressInfo;
  const address = { "0.0.0.0": "127.0.0.1", "::": "::1" }[bound.address] ?? bound.address;
  return {
    url: `http://${address.includes(":") ? `[${address}]` : address}:${bound.port}/`,
    close: () => new Promise((closed) => server.close(() => closed()).closeAllConnections()),
  };
}
