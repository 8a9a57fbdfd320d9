import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { expect } from "vitest";
import type { Status } from "../../src/server/api/schemas.js";
import { Workspace } from "../support/workspace.js";

/** `dragline serve` on a free port, with the calls that a program would make. */
export async function serving(flags: string[] = [], workspace = new Workspace(), token?: string) {
  const { child, ended } = workspace.start("serve", "--port", 0, ...flags);
  const failed = ended.then(({ stderr }) => Promise.reject(new Error(stderr)));
  const [line] = await Promise.race([once(child.stdout!, "data"), failed]);
  const { origin } = new URL(line);
  const headers = token ? { authorization: `Bearer ${token}` } : undefined;
  const get = (path: string, query = {}) => fetch(`${origin}${path}?${new URLSearchParams(query)}`, { headers });
  const send = (method: string, path: string, body?: unknown) =>
    fetch(origin + path, {
      method,
      body: JSON.stringify(body),
      headers: { "content-type": "application/json", ...headers },
    });
  const post = (path: string, body: unknown = {}) => send("POST", path, body);
  const json = async (path: string, query = {}) => {
    const response = await get(path, query);
    const body = await response.json();
    expect(response.status, body.error).toBe(200);
    return body;
  };
  const status = (crawl?: string): Promise<Status> => json("/api/status", crawl && { crawl });
  const finished = async (crawl?: string) => {
    await eventually(async () => (await status(crawl)).run!.state).toBe("ended");
    return status(crawl);
  };
  return {
    ...{ workspace, child, ended, origin, get, send, post, json, status, finished },
    /** Starts a run, and waits for its end. */
    async run(path: string, body: unknown, crawl?: string) {
      const response = await post(crawl ? `${path}?crawl=${crawl}` : path, body);
      expect(response.status, await response.text()).toBe(202);
      return finished(crawl);
    },
    /** Makes a crawl, and returns its id. */
    async create(body: unknown): Promise<string> {
      const response = await post("/api/catalog", body);
      const { id, error } = await response.json();
      expect(response.status, error).toBe(201);
      return id;
    },
    async stop() {
      child.kill("SIGINT");
      await ended;
    },
    async report(path: string) {
      await eventually(async () => (await json(path)).current).toBe(true);
      return (await json(path)).result;
    },
    /** A whole list, slice by slice. */
    async all(path: string, query = {}) {
      const items = [];
      for (let after = {}; ; ) {
        const slice = await json(path, { ...query, ...after });
        items.push(...slice.items);
        if (!slice.next) return items;
        after = { after: slice.next };
      }
    },
    /** With headers that `fetch` would not send. */
    async statusWith(path: string, given: Record<string, string>, method = "GET") {
      const sent = request(origin + path, { method, headers: given }).end();
      return ((await once(sent, "response"))[0] as IncomingMessage).resume().statusCode;
    },
  };
}

export function eventually<Value>(read: () => Value | Promise<Value>) {
  return expect.poll(read, { timeout: 40_000, interval: 100 });
}
