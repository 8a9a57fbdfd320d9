import { isIP } from "node:net";

export type AddressClass = "public" | "loopback" | "private" | "link-local";

/** The ranges of IANA's special-purpose registries that do not lead to the public internet. */
const RANGES: [AddressClass, string[]][] = [
  ["loopback", ["127.0.0.0/8", "0.0.0.0/8", "::1/128", "::/128"]],
  ["link-local", ["169.254.0.0/16", "fe80::/10"]],
  [
    "private",
    [
      ...["10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.0.0.0/24", "192.168.0.0/16", "198.18.0.0/15"],
      ...["224.0.0.0/3", "fc00::/7", "fec0::/10", "ff00::/8", "64:ff9b:1::/48", "100::/64", "2001::/32"],
    ],
  ],
];

/** IPv6 ranges that carry an IPv4 address, and how many bits from the right it ends. */
const CARRIERS: [string, bigint][] = [
  ["::/96", 0n],
  ["::ffff:0:0:0/96", 0n],
  ["64:ff9b::/96", 0n],
  ["2002::/16", 80n],
];

const IPV4_MAPPED = 0xffffn << 32n;

/** Any address as 128 bits. IPv4 is put where IPv6 maps it, so that both spellings are one number. */
function toNumber(address: string): bigint {
  if (!address.includes(":"))
    return IPV4_MAPPED | address.split(".").reduce((sum, part) => (sum << 8n) | BigInt(part), 0n);
  const canonical = new URL(`http://[${address.replace(/%.*/, "")}]`).hostname.slice(1, -1);
  const [head = [], tail = []] = canonical.split("::").map((half) => half.split(":").filter(Boolean));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill("0"), ...tail];
  return groups.reduce((sum, group) => (sum << 16n) | BigInt(`0x${group}`), 0n);
}

function membership(range: string): (address: bigint) => boolean {
  const [network = "", length] = range.split("/");
  const freeBits = BigInt((network.includes(":") ? 128 : 32) - Number(length));
  const prefix = toNumber(network) >> freeBits;
  return (address) => address >> freeBits === prefix;
}

const CLASSES = RANGES.flatMap(([name, ranges]) => ranges.map((range) => ({ name, has: membership(range) })));
const CARRYING = CARRIERS.map(([range, shift]) => ({ shift, has: membership(range) }));

function classOfNumber(address: bigint): AddressClass {
  const listed = CLASSES.find(({ has }) => has(address));
  if (listed) return listed.name;
  const carrier = CARRYING.find(({ has }) => has(address));
  return carrier ? classOfNumber(IPV4_MAPPED | ((address >> carrier.shift) & 0xffff_ffffn)) : "public";
}

export function addressClass(address: string): AddressClass {
  return classOfNumber(toNumber(address));
}

/** RFC 6761 reserves these names for loopback. */
export function isLocalhost(hostname: string): boolean {
  return /(^|\.)localhost\.?$/.test(hostname);
}

/** The class that a host name has by its spelling alone, or undefined for a name that needs resolving. */
export function literalClass(hostname: string): AddressClass | undefined {
  if (isIP(hostname)) return addressClass(hostname);
  return isLocalhost(hostname) ? "loopback" : undefined;
}
