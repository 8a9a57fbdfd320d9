import fc from "fast-check";
import { expect, test } from "vitest";
import { damaged, flood } from "../../test/support/mutations.js";
import { times } from "../../test/support/pages.js";
import type { SavedCookie } from "../model/settings.js";
import { Cookies } from "./cookies.js";

const HOME = "https://www.shop.co.uk/";
const saved = (more: Partial<SavedCookie> = {}): SavedCookie => ({
  ...{ domain: "www.shop.co.uk", subdomains: false, path: "/", secure: false, name: "sid", value: "mine" },
  ...more,
});

test.each([
  [HOME, "a=1", HOME, true],
  [HOME, "a=1", "https://cdn.shop.co.uk/", false],
  [HOME, "a=1; Domain=.shop.co.uk", "https://cdn.shop.co.uk/", true],
  [HOME, "a=1; Domain=co.uk", HOME, false],
  [HOME, "a=1; Domain=other.org", "https://other.org/", false],
  [HOME, "a=1; Secure", "http://www.shop.co.uk/", false],
  [HOME, "a=1; HttpOnly; SameSite=Strict; Expires=soon", HOME, true],
  [HOME, "a=1; Max-Age=0", HOME, false],
  [HOME, "a=1; Path=/docs", `${HOME}docs-old`, false],
  [HOME, "a=1; Path=/caf%C3%A9", `${HOME}caf%C3%A9/menu`, true],
  [`${HOME}my%20docs/in`, "a=1", `${HOME}my%20docs/100%`, true],
  ["http://127.0.0.1:8080/", "a=1; Domain=127.0.0.1", "http://127.0.0.1:8080/", true],
  ["http://[::1]:8080/", "a=1", "http://[::1]:8080/", true],
  ["http://localhost/", "a=1; domain=localhost", "http://localhost/", true],
  ["http://wiki/", "a=1; Domain=.wiki; Path=/", "http://wiki/", true],
  ["http://www.site.test/", "a=1; Domain=site.test", "http://site.test/", true],
  ["http://xn--bcher-kva.de/", "a=1; Domain=xn--bcher-kva.de", "http://xn--bcher-kva.de/", true],
])("from %s, %j goes to %s: %s", (from, line, to, isSent) => {
  const cookies = new Cookies([]);
  cookies.accept(from, [line]);
  expect(cookies.headerFor(to)).toBe(isSent ? "a=1" : undefined);
});

test("untidy values go back as they came, and unusable ones cost only themselves", () => {
  const cookies = new Cookies([]);
  const kept = ['json={"a": [1, 2]}', "bare", "name=Zo\xc3\xab", "__proto__=1"];
  cookies.accept(HOME, ["", ";;;", "nul=\0", `huge=${flood("x")}`, `a=1${flood(";")}`, ...kept]);
  expect(cookies.headerFor(HOME)).toBe(kept.join("; "));
});

test("the user's cookies keep to their own domain, and a server may renew them", () => {
  const cookies = new Cookies([saved(), saved({ domain: ".shop.co.uk", subdomains: true, secure: true, name: "all" })]);
  const urls = ["http://www.shop.co.uk/", "https://cdn.shop.co.uk/", "https://other.co.uk/"];
  expect(urls.map((url) => cookies.headerFor(url))).toEqual(["sid=mine", "all=mine", undefined]);
  cookies.accept(HOME, ["sid=new"]);
  expect(cookies.headerFor(HOME)).toBe("sid=new; all=mine");
});

test.each(["127.0.0.1", "localhost", "[::1]"])(
  "a saved cookie for %s works though it is marked for subdomains",
  (domain) => {
    expect(new Cookies([saved({ domain, subdomains: true })]).headerFor(`http://${domain}:8080/`)).toBe("sid=mine");
  },
);

test("a site that sets cookies without end cannot crowd out the user's, or swell the header", () => {
  const cookies = new Cookies([saved()]);
  for (const page of times(20))
    cookies.accept(
      HOME,
      times(50, (index) => `seen${page}_${index}=${"x".repeat(100)}`),
    );
  expect(cookies.headerFor(HOME)).toMatch(/^sid=mine; /);
  expect(cookies.headerFor(HOME)!.length).toBeLessThanOrEqual(8000);
});

test("no Set-Cookie throws, or makes a header that cannot be sent", () => {
  const lines = damaged("a=1; Domain=shop.co.uk; Path=/; Expires=Wed, 01 Jan 2098 00:00:00 GMT; Max-Age=9; Secure");
  const url = fc.constantFrom(
    HOME,
    "http://127.0.0.1/%",
    "http://a.local/",
    "http://a..b./",
    "http://_/",
    "http://co.uk/",
  );
  fc.assert(
    fc.property(url, fc.array(lines, { maxLength: 4 }), (url, lines) => {
      const cookies = new Cookies([]);
      cookies.accept(
        url,
        lines.map((line) => line.toString("latin1")),
      );
      expect(cookies.headerFor(url) ?? "").toMatch(/^[\t -~\x80-\xff]*$/);
    }),
  );
});

test("a jar that is too large to be saved whole keeps its oldest cookies", () => {
  const [cookies, next] = [new Cookies([]), new Cookies([])];
  const jars = cookies.jars();
  cookies.accept(HOME, ["sid=first", ...times(50, (n) => `c=${"x".repeat(4000)}; Path=/${n}`)]);
  const text = jars.takeChanges().get("shop.co.uk")!;
  expect(text.length).toBeLessThan(33_000);
  next.jars().restore("shop.co.uk", text);
  expect(next.headerFor(HOME)).toBe("sid=first");
});
