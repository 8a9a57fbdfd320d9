import { createSocket } from "node:dgram";
import { Resolver } from "node:dns/promises";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { tempFolder } from "../../test/support/workspace.js";
import { Dns } from "./dns.js";

/** An address record of 4 or 16 bytes, or the code of an error. */
type Zone = Record<string, { bytes: number[]; ttl: number; dropsOther?: boolean } | number>;
const [SERVER_FAILURE, NO_SUCH_NAME, TYPE_A] = [2, 3, 1];

/** A resolver that knows only a name server and a hosts file of the test's own. */
async function resolverFor(zone: Zone, hosts = "", { conf = "", environment = {}, known = {} } = {}) {
  const asked: string[] = [];
  const server = createSocket("udp4").on("message", (query, { port, address }) => {
    const labels: string[] = [];
    let at = 12;
    for (; query[at]; at += query[at]! + 1) labels.push(query.toString("latin1", at + 1, at + 1 + query[at]!));
    const [name, type] = [labels.join(".").toLowerCase(), query[at + 2]!];
    if (type === TYPE_A) asked.push(name);
    const entry = zone[name] ?? NO_SUCH_NAME;
    const found = typeof entry === "object" && (entry.bytes.length === 4) === (type === TYPE_A);
    if (typeof entry === "object" && entry.dropsOther && !found) return;
    const record = found
      ? [0xc0, 12, 0, type, 0, 1, 0, 0, entry.ttl >> 8, entry.ttl & 255, 0, entry.bytes.length, ...entry.bytes]
      : [];
    const head = [0x81, 0x80 | (typeof entry === "number" ? entry : 0), 0, 1, 0, Number(found), 0, 0, 0, 0];
    server.send(
      Buffer.from([...query.subarray(0, 2), ...head, ...query.subarray(12, at + 5), ...record]),
      port,
      address,
    );
  });
  await once(server.bind(0, "127.0.0.1"), "listening");
  const hostsFile = join(tempFolder(), "hosts");
  writeFileSync(hostsFile, hosts);
  const time = { now: 0 };
  const resolvConf = join(tempFolder(), "resolv.conf");
  writeFileSync(resolvConf, conf);
  const askedSystem: string[] = [];
  const dns = new Dns({
    ...{ servers: [`127.0.0.1:${server.address().port}`], hostsFile, resolvConf, environment },
    clock: () => time.now,
    isGiven: (name) => name === "proxy.test",
    system: async (name, { family }) => {
      askedSystem.push(`${name} ${family}`);
      if (known[name]) return [{ address: known[name], family: 4 }];
      throw Object.assign(new Error(name), { code: "ENOTFOUND" });
    },
  });
  onTestFinished(() => {
    dns.close();
    server.close();
  });
  return { dns, asked, askedSystem, time };
}

test("keeps an answer for its TTL, and asks once for callers that come together", async () => {
  const zone = { "site.test": { bytes: [192, 0, 2, 1], ttl: 30 } };
  const { dns, asked, time } = await resolverFor(zone);
  await Promise.all([dns.resolve("site.test"), dns.resolve("site.test")]);
  zone["site.test"].bytes = [192, 0, 2, 2];
  time.now = 29_000;
  expect([await dns.resolve("site.test"), asked.length]).toEqual([["192.0.2.1"], 1]);
  time.now = 31_000;
  expect(await dns.resolve("site.test")).toEqual(["192.0.2.2"]);
});

test("keeps no answer for more than an hour", async () => {
  const { dns, asked, time } = await resolverFor({ "site.test": { bytes: [192, 0, 2, 1], ttl: 60_000 } });
  await dns.resolve("site.test");
  time.now = 3601_000;
  await dns.resolve("site.test");
  expect(asked).toHaveLength(2);
});

test("resolves a name that has only an IPv6 address", async () => {
  const { dns } = await resolverFor({ "six.test": { bytes: [0x20, 1, 0x0d, 0xb8, ...Array(11).fill(0), 1], ttl: 9 } });
  expect(await dns.resolve("six.test")).toEqual(["2001:db8::1"]);
});

test("a missing name is a lasting failure, and is remembered", async () => {
  const { dns, asked } = await resolverFor({});
  for (const name of ["gone.test", "gone.test", "never.invalid", "hidden.onion", `${"a".repeat(70)}.test`]) {
    await expect(dns.resolve(name)).rejects.toMatchObject({ failure: { reason: "dns", transient: false } });
  }
  expect(asked).toEqual(["gone.test"]);
});

test("a server's failure is a passing one, and is not remembered", async () => {
  const zone: Zone = { "site.test": SERVER_FAILURE };
  const { dns } = await resolverFor(zone);
  await expect(dns.resolve("site.test")).rejects.toMatchObject({ failure: { reason: "dns", transient: true } });
  zone["site.test"] = { bytes: [192, 0, 2, 1], ttl: 30 };
  expect(await dns.resolve("site.test")).toEqual(["192.0.2.1"]);
});

test("the hosts file, localhost and addresses need no question", async () => {
  const { dns, asked } = await resolverFor(
    {},
    "# 192.0.2.9 wiki\r\n192.0.2.1\tWiki wiki.test # ours\r\n2001:db8::1 wiki\njunk\n",
  );
  expect(await dns.resolve("wiki")).toEqual(["192.0.2.1", "2001:db8::1"]);
  expect(await dns.resolve("wiki.test.")).toEqual(["192.0.2.1"]);
  expect(await dns.resolve("app.localhost")).toEqual(["127.0.0.1", "::1"]);
  expect(await dns.resolve("192.0.2.7")).toEqual(["192.0.2.7"]);
  expect(asked).toEqual([]);
});

const at = (last: number) => ({ bytes: [192, 0, 2, last], ttl: 30 });

test.each([
  ["search a.test b.test", {}, "wiki", "192.0.2.2", ["wiki.a.test", "wiki.b.test"]],
  ["search a.test\n; search b.test\ndomain b.test.", {}, "wiki", "192.0.2.2", ["wiki.b.test"]],
  ["search a.test", { LOCALDOMAIN: "b.test" }, "wiki", "192.0.2.2", ["wiki.b.test"]],
  ["search .", {}, "wiki", "192.0.2.1", ["wiki"]],
  ["search b.test", {}, "wiki.", "192.0.2.1", ["wiki"]],
  ["search b.test", {}, "wiki.eu", "192.0.2.3", ["wiki.eu", "wiki.eu.b.test"]],
  ["search b.test", {}, "api.test", "192.0.2.4", ["api.test"]],
  ["search b.test\noptions rotate ndots:5", {}, "api.test", "192.0.2.5", ["api.test.b.test"]],
  ["search b.test\noptions ndots:5", { RES_OPTIONS: "ndots:1" }, "api.test", "192.0.2.4", ["api.test"]],
])("with %j and %j, %s is %s", async (conf, environment, name, address, questions) => {
  const zone = {
    wiki: at(1),
    "wiki.b.test": at(2),
    "wiki.eu.b.test": at(3),
    "api.test": at(4),
    "api.test.b.test": at(5),
  };
  const { dns, asked } = await resolverFor(zone, "", { conf, environment });
  expect([await dns.resolve(name), asked]).toEqual([[address], questions]);
});

test("does not wait until a dropped AAAA query is sent again", async () => {
  const { dns } = await resolverFor({ "site.test": { ...at(1), dropsOther: true } });
  const unanswered = vi.spyOn(Resolver.prototype, "resolve6");
  onTestFinished(() => unanswered.mockRestore());
  expect(await dns.resolve("site.test")).toEqual(["192.0.2.1"]);
  expect(unanswered.mock.settledResults).toEqual([{ type: "incomplete", value: undefined }]);
});

test("asks the system for what the servers do not know, and for a given name when they fail", async () => {
  const known = { "vpn.test": "10.0.0.1", "proxy.test": "10.0.0.2", "far.test": "10.0.0.3" };
  const zone = { "proxy.test": SERVER_FAILURE, "far.test": SERVER_FAILURE };
  const { dns, askedSystem } = await resolverFor(zone, "", { known });
  expect([await dns.resolve("vpn.test"), await dns.resolve("proxy.test")]).toEqual([["10.0.0.1"], ["10.0.0.2"]]);
  await expect(dns.resolve("far.test")).rejects.toMatchObject({ failure: { transient: true } });
  await expect(dns.resolve("printer")).rejects.toThrow("does not exist");
  expect(askedSystem).toEqual(["vpn.test 4", "proxy.test 4", "printer 4", "printer 6"]);
});
