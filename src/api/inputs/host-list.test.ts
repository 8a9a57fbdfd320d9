import fc from "fast-check";
import { expect, test } from "vitest";
import { damaged, flood } from "../../../test/support/mutations.js";
import { InputError } from "../../model/errors.js";
import { type HostList, parseHostList } from "./host-list.js";

const parse = (content: string | Buffer): HostList => parseHostList(Buffer.from(content), "hosts");

function parseOrRefuse(content: string | Buffer): void {
  try {
    for (const host of parse(content).hosts) expect(new URL(`http://${host}`).hostname).toBe(host);
  } catch (error) {
    expect(error).toBeInstanceOf(InputError);
  }
}

test.each([
  ["names", "# ours\r\nA.test. # note\r\n\r\nbücher.test\r\na.test"],
  ["patterns", "*.a.test\n.bücher.test"],
  ["URLs", "https://me:pw@a.test:8443/x,y?z\nbücher.test/shop"],
  [
    "a hosts file",
    "127.0.0.1\tlocalhost\n::1 ip6-localhost ip6-loopback\n0.0.0.0 0.0.0.0\n0.0.0.0\ta.test bücher.test",
  ],
  ["an ad blocker's rules", "[Adblock Plus 2.0]\n! note\n||a.test^\n||bücher.test^"],
  ["rules with options", "||a.test^$important\n||*.bücher.test^$document,all"],
  ["rules that are taken back", "||a.test^\n||c.test^\n@@||c.test^\n||d.test^$badfilter\n||d.test^\n||bücher.test/"],
  ["a table", 'Blocked;\nReason;Domain\n"ads; many";a.test\nspam;bücher.test'],
  ["a ranking", "1,a.test\n2,bücher.test"],
  ["one line", "a.test, bücher.test"],
])("reads %s", (_, text) => {
  expect(parse(text)).toEqual({ hosts: ["a.test", "xn--bcher-kva.test"], warnings: [] });
});

test.each([
  ...["b.test##.banner", "b.test,c.test###ad", "~c.test,b.test#@#.ad", "b.test#?#p:has(a)", "b.test##+js(set, a, 1)"],
  ...["b.test#$#body { margin: 0 }", "b.test#%#//scriptlet('x')", 'b.test$$script[src="a"]', "b.test##^script"],
  ...["||b.test/ads/*", "||b.test^$third-party", "||b.test^$script,domain=c.test|d.test", "|https://b.test/ad.js|"],
  ...["@@||b.test/fine.js", "b.test/ads^", "b.test/ad.js$script", "/banner\\d+/"],
])("the rule %s blocks no host", (rule) => {
  expect(parse(`||a.test^\n${rule}\n${rule}`)).toEqual({
    hosts: ["a.test"],
    warnings: [expect.stringContaining("line 2: left out 2 ad blocker's rules")],
  });
});

test("in an ad blocker's list, a pattern for parts of URLs is no host", () => {
  expect(parse("[Adblock Plus 2.0]\na.test\nb.test/ads/\n.ads.js\n-banner.gif\n_ad.php").hosts).toEqual(["a.test"]);
});

test("reads addresses and whole top-level domains", () => {
  const { hosts } = parse("192.0.2.1\n2001:DB8::1\n[2001:db8::2]:80\n*.example\nlocalhost");
  expect(hosts).toEqual(["192.0.2.1", "[2001:db8::1]", "[2001:db8::2]", "example", "localhost"]);
});

test.each(["word", "2024", "192.0.2.0/24", "ads*.b.test", "me@b.test", "not a host"])("names the line of %j", (bad) => {
  expect(parse(`a.test\n${bad}`)).toEqual({ hosts: ["a.test"], warnings: [expect.stringContaining("hosts, line 2:")] });
});

test.each([
  ["127.0.0.1 localhost", "no usable host"],
  ['["a.test"]', "one host on each line"],
])("refuses %j", (text, message) => {
  expect(() => parse(text)).toThrow(message);
});

test("throws nothing but InputError, and a flood spoils only its own lines", () => {
  fc.assert(fc.property(damaged("0.0.0.0 a.test\n*.b.test # c\n::1", 'host,n\n"https://a.test/",1'), parseOrRefuse));
  for (const unit of [" ", "\n", "a", ":", "1.", "@", "$", "a.test\n"])
    expect(parse(`a.test\n${flood(unit).slice(0, 1e6)}x`).hosts).toEqual(["a.test"]);
});
