import { connect, isIP, type TcpNetConnectOpts } from "node:net";
import { expect, test } from "vitest";
import { get, outcomeOf, tempFetcher } from "../../test/support/fetcher.js";
import { serve } from "../../test/support/web.js";
import type { Root } from "../model/records.js";
import type { Settings } from "../model/settings.js";

const PUBLIC = "192.0.2.1";
const named = (url: string): Root => ({ url, source: "named" });

/** A fetcher on a pretended network: names resolve by `zone`, and every socket leads to the test's own server. */
async function pretended(
  zone: Record<string, string[]>,
  root = named("http://seed.invalid/"),
  settings: Partial<Settings> = {},
) {
  const web = await serve(() => ({ body: "reached", headers: { connection: "close" } }));
  const dialled: string[] = [];
  const dial = ({ host, lookup }: TcpNetConnectOpts) => {
    if (!lookup) dialled.push(host!);
    else
      lookup(host!, { all: true }, (_error, all) =>
        dialled.push(...(all as { address: string }[]).map(({ address }) => address)),
      );
    return connect(web.port, "127.0.0.1");
  };
  const resolveLocally = (name: string) => (isIP(name) ? [name] : undefined);
  const dns = {
    resolveLocally,
    resolve: async (name: string) => resolveLocally(name) ?? zone[name] ?? Promise.reject(new Error("no such name")),
  };
  const fetcher = tempFetcher(settings, { roots: [root], network: { dns, dial } });
  const visit = async (host: string) => outcomeOf(await get(fetcher, new URL(`http://${host}/`).href));
  return { fetcher, dialled, visit };
}

test("no spelling of an inner address is dialled, and no name for one", async () => {
  const { fetcher, dialled, visit } = await pretended({
    "inner.invalid": ["10.0.0.1"],
    "six.invalid": ["::ffff:7f00:1"],
  });
  for (const host of [
    "127.1",
    "0x7f000001",
    "0",
    "[::1]",
    "[::ffff:10.0.0.1]",
    "169.254.0.1",
    "[fe80::1]",
    "inner.invalid",
    "six.invalid",
  ]) {
    expect(await visit(host), host).toBe("private-address");
  }
  expect(await fetcher.locate("http://inner.invalid")).toMatchObject({
    message: "inner.invalid (10.0.0.1) is a private address",
  });
  expect(dialled).toEqual([]);
});

test("of a mixed answer only the public addresses are dialled", async () => {
  const { dialled, visit } = await pretended({ "mixed.invalid": ["127.0.0.1", PUBLIC, "fd00::1", "2001:db8::1"] });
  expect(await visit("mixed.invalid")).toBe("200 reached");
  expect(dialled).toEqual([PUBLIC, "2001:db8::1"]);
});

test("a name that turns private after its first check is caught at the connection", async () => {
  const zone = { "turns.invalid": [PUBLIC] };
  const { fetcher, dialled, visit } = await pretended(zone);
  expect(await fetcher.locate("http://turns.invalid")).toMatchObject({ address: PUBLIC });
  zone["turns.invalid"] = ["192.168.0.1"];
  expect([await visit("turns.invalid"), dialled]).toEqual(["private-address", []]);
});

test.each<[Root, string[]]>([
  [named("http://10.0.0.9/"), ["wiki.invalid", "10.0.0.1"]],
  [named("http://localhost/"), ["127.0.0.2"]],
  [named("http://wiki.invalid/"), ["wiki.invalid"]],
  [{ url: "http://wiki.invalid/", source: "listed" }, []],
  [{ url: "http://10.0.0.1/", source: "landing" }, []],
])("the root %j opens %j", async (root, expected) => {
  const { visit } = await pretended({ "wiki.invalid": ["10.0.0.1"] }, root);
  const reached: string[] = [];
  for (const host of ["wiki.invalid", "10.0.0.1", "127.0.0.2", "169.254.0.1"])
    if ((await visit(host)) === "200 reached") reached.push(host);
  expect(reached).toEqual(expected);
});

test("--allow-private opens all, and --resolve what it names", async () => {
  expect(await (await pretended({}, undefined, { allowPrivate: true })).visit("10.0.0.1")).toBe("200 reached");
  const { visit } = await pretended({ "pinned.invalid": ["10.0.0.1"] }, undefined, {
    resolve: ["pinned.invalid:80:10.0.0.1"],
  });
  expect([await visit("pinned.invalid"), await visit("pinned.invalid:81")]).toEqual(["200 reached", "private-address"]);
});

test("a proxy may be private itself, but is not asked for a private address", async () => {
  const { dialled, visit } = await pretended({}, undefined, { proxy: "http://10.0.0.2:3128" });
  expect([await visit("10.0.0.1"), await visit("site.invalid"), dialled]).toEqual([
    "private-address",
    "200 reached",
    ["10.0.0.2"],
  ]);
});

test.each([named("http://10.0.0.9/"), named("http://turns.invalid/")])(
  "a public name cannot turn to what %j opens",
  async (root) => {
    const zone = { "turns.invalid": [PUBLIC, "10.0.0.1"] };
    const { fetcher, dialled, visit } = await pretended(zone, root);
    expect(await fetcher.locate("http://turns.invalid")).not.toHaveProperty("isPrivate");
    expect(await visit("turns.invalid")).toBe("200 reached");
    zone["turns.invalid"] = ["10.0.0.1"];
    expect([await visit("turns.invalid"), dialled]).toEqual(["private-address", [PUBLIC]]);
  },
);

test("a name is checked before a proxy hears of it, if it resolves here", async () => {
  const zone = { "inner.invalid": ["10.0.0.1"], "mixed.invalid": [PUBLIC, "10.0.0.1"], "wiki.invalid": ["10.0.0.3"] };
  const { fetcher, dialled, visit } = await pretended(zone, named("http://wiki.invalid/"), {
    proxy: "http://10.0.0.2:3128",
  });
  expect([await visit("inner.invalid"), await visit("mixed.invalid"), dialled]).toEqual([
    "private-address",
    "private-address",
    [],
  ]);
  expect(await fetcher.locate("http://wiki.invalid")).toMatchObject({
    closedToPublic: expect.stringContaining("10.0.0.3"),
  });
  expect(await visit("wiki.invalid")).toBe("200 reached");
});
