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
  const post = (path: string, body: unknown = {}) =>
    fetch(origin + path, {
      method: "POST",
      body: JSON.stringify(body),
      headers: { "content-type": "application/json", ...headers },
    });
  const json = async (path: string, query = {}) => {
    const response = await get(path, query);
    const body = await response.json();
    expect(response.status, body.error).toBe(200);
    return body;
  };
  const status = (): Promise<Status> => json("/api/status");
  return {
    ...{ workspace, child, ended, origin, get, post, json, status },
    /** Starts a run, and waits for its end. */
    async run(path: string, body: unknown) {
      const response = await post(path, body);
      expect(response.status, await response.text()).toBe(202);
      await eventually(async () => (await status()).run!.state).toBe("ended");
      return status();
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
