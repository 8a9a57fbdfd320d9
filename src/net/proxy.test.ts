import { expect, test } from "vitest";
import { parseProxy } from "../url/service-address.js";
import { Proxies } from "./proxy.js";

function proxyFor(origin: string, environment: NodeJS.ProcessEnv, given?: string): string | undefined {
  return new Proxies(given, undefined, environment).for(origin, () => undefined)?.hostname;
}

test("each scheme has its variable, in either case, and all_proxy stands in", () => {
  const environment = { http_proxy: "lower:1", HTTP_PROXY: "upper:1", ALL_PROXY: "socks5h://all" };
  expect(["http://site.test", "https://site.test"].map((origin) => proxyFor(origin, environment))).toEqual([
    "lower",
    "all",
  ]);
  expect(proxyFor("https://site.test", { http_proxy: "plain:1", https_proxy: "" })).toBeUndefined();
});

test.each(["http://127.0.0.1:8080", "http://localhost", "http://[::1]"])("%s goes through --proxy only", (origin) => {
  expect(proxyFor(origin, { http_proxy: "variable:1" })).toBeUndefined();
  expect(proxyFor(origin, { http_proxy: "not a proxy", no_proxy: "*" }, "http://flag:1")).toBe("flag");
});

test.each([
  ["*", "http://site.test", true],
  ["other.test, SITE.test", "http://www.site.test", true],
  [".site.test", "http://site.test", true],
  ["*.site.test", "http://a.site.test", true],
  ["site.test", "http://mysite.test", false],
  ["site.test:8080", "http://site.test:8080", true],
  ["site.test:8080", "http://site.test", false],
  ["192.0.2.0/24", "http://192.0.2.7", true],
  ["192.0.2.0/24,192.0.2.0/99", "http://site.test", false],
  ["2001:db8::/32", "http://[2001:db8::1]", true],
  ["[2001:db8::1]", "http://[2001:db8::1]", true],
])("no_proxy=%s excepts %s: %s", (no_proxy, origin, isExcepted) => {
  expect(proxyFor(origin, { http_proxy: "proxy:1", no_proxy })).toBe(isExcepted ? undefined : "proxy");
});

test("a proxy's login is kept apart from its URL", () => {
  expect(parseProxy("ann:p%40ss@[::1]:3128")).toEqual({
    scheme: "http",
    hostname: "::1",
    port: 3128,
    url: "http://[::1]:3128",
    login: "ann:p@ss",
  });
});

test("a bad variable is named, and its password is not", () => {
  expect(() => proxyFor("https://site.test", { https_proxy: "ftp://ann:hunter2@proxy" })).toThrow(
    /^(?!.*hunter2).*https_proxy/,
  );
});

test("a bad variable is no matter where it would not be used", () => {
  expect(proxyFor("http://site.test", { http_proxy: "good:1", ALL_PROXY: "ftp://bad" })).toBe("good");
  expect(proxyFor("http://localhost", { ALL_PROXY: "ftp://bad" })).toBeUndefined();
});
