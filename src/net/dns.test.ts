import { createSocket } from "node:dgram";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { tempFolder } from "../../test/support/workspace.js";
import { Dns } from "./dns.js";

/** An address record of 4 or 16 bytes, or the code of an error. */
type Zone = Record<string, { bytes: number[]; ttl: number } | number>;
const [SERVER_FAILURE, NO_SUCH_NAME, TYPE_A] = [2, 3, 1];

/** A resolver that knows only a name server and a hosts file of the test's own. */
async function resolverFor(zone: Zone, hosts = "") {
  const asked: string[] = [];
  const server = createSocket("udp4").on("message", (query, { port, address }) => {
    const labels: string[] = [];
    let at = 12;
    for (; query[at]; at += query[at]! + 1) labels.push(query.toString("latin1", at + 1, at + 1 + query[at]!));
    const [name, type] = [labels.join(".").toLowerCase(), query[at + 2]!];
    if (type === TYPE_A) asked.push(name);
    const entry = zone[name] ?? NO_SUCH_NAME;
    const found = typeof entry === "object" && (entry.bytes.length === 4) === (type === TYPE_A);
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
  const dns = new Dns({ servers: [`127.0.0.1:${server.address().port}`], hostsFile, clock: () => time.now });
  onTestFinished(() => {
    dns.close();
    server.close();
  });
  return { dns, asked, time };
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
  for (const name of ["gone.test", "gone.test", "never.invalid", `${"a".repeat(70)}.test`]) {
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
