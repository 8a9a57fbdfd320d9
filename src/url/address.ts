import { BlockList, isIP, SocketAddress } from "node:net";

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

/** An IPv4 range is also added within each IPv6 range that carries IPv4 addresses. Node itself knows of `::ffff:0:0/96`. */
function blockListOf(ranges: string[]): BlockList {
  const list = new BlockList();
  for (const [network = "", bits] of ranges.map((range) => range.split("/"))) {
    list.addSubnet(network, Number(bits), familyOf(network));
    if (familyOf(network) === "ipv6") continue;
    const hex = Buffer.from(network.split(".").map(Number)).toString("hex");
    list.addSubnet(`2002:${hex.slice(0, 4)}:${hex.slice(4)}::`, 16 + Number(bits), "ipv6");
    for (const prefix of ["::", "::ffff:0:", "64:ff9b::"]) list.addSubnet(prefix + network, 96 + Number(bits), "ipv6");
  }
  return list;
}

export function familyOf(address: string): "ipv4" | "ipv6" {
  return address.includes(":") ? "ipv6" : "ipv4";
}

/** Made on first use, since most commands connect to nothing. */
let classes: { name: AddressClass; list: BlockList }[] | undefined;

export function addressClass(address: string): AddressClass {
  classes ??= RANGES.map(([name, ranges]) => ({ name, list: blockListOf(ranges) }));
  // This throws for what is no address. Given as a string, that would be in no list, and so pass for public.
  const parsed = new SocketAddress({ address: address.replace(/%.*/, ""), family: familyOf(address) });
  return classes.find(({ list }) => list.check(parsed))?.name ?? "public";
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
