import fc from "fast-check";
import { expect, test } from "vitest";
import { addressClass, literalClass } from "./address.js";
import { hostnameOf } from "./key.js";

const classOfHost = (host: string) => literalClass(hostnameOf(new URL(`http://${host}/`).origin));

test.each([
  ["loopback", "127.0.0.1 127.1 2130706433 0x7f.1 0177.0.0.1 127.0.0.1. ①②⑦.0.0.1 %31%32%37.0.0.1 0 0.0.0.0"],
  ["loopback", "[::1] [::] [0:0:0:0:0:0:0:1] [::ffff:127.0.0.1] [::FFFF:7f00:1] LOCALHOST localhost. app.localhost"],
  ["private", "10.0.0.0 172.16.0.0 172.31.255.255 192.168.1.1 100.64.0.1 198.19.0.1 224.0.0.1 255.255.255.255"],
  ["private", "[fc00::1] [fdff::1] [fec0::1] [ff02::1] [64:ff9b::10.0.0.1] [2002:c0a8:101::] [2001:0:1::1]"],
  ["link-local", "169.254.0.1 0xa9fe0001 [fe80::1] [febf::1] [::ffff:169.254.0.1]"],
  ["public", "9.255.255.255 11.0.0.0 172.15.255.255 172.32.0.0 100.128.0.0 [2001:db8::1] [64:ff9b::192.0.2.1]"],
  [undefined, "site.test notlocalhost localhost.site.test 127.0.0.1.site.test"],
])("%s: %s", (expected, hosts) => {
  for (const host of hosts.split(" ")) expect(classOfHost(host), host).toBe(expected);
});

test("a zone does not hide an address", () => {
  expect(addressClass("fe80::1%eth0")).toBe("link-local");
});

test("what is no address does not pass for a public one", () => {
  expect(() => addressClass("site.test")).toThrow();
});

test("an IPv4 address keeps its class inside every IPv6 carrier", () => {
  const first = fc.oneof(fc.constantFrom(10, 127, 169, 172, 192), fc.integer({ min: 1, max: 255 }));
  const second = fc.oneof(fc.constantFrom(16, 168, 254), fc.nat(255));
  fc.assert(
    fc.property(first, second, fc.nat(255), (a, b, c) => {
      const plain = `${a}.${b}.${c}.1`;
      const groups = `${(a * 256 + b).toString(16)}:${(c * 256 + 1).toString(16)}`;
      for (const carried of [
        `::ffff:${plain}`,
        `::${plain}`,
        `::ffff:0:${groups}`,
        `64:ff9b::${groups}`,
        `2002:${groups}::1`,
      ]) {
        expect(addressClass(carried), carried).toBe(addressClass(plain));
      }
    }),
  );
});

test("every IPv6 address has a class", () => {
  fc.assert(fc.property(fc.ipV6(), (address) => void expect(addressClass(address)).toMatch(/^[a-z-]+$/)));
});
