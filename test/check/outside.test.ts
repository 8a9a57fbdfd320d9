import { Resolver } from "node:dns/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { gapsOf, madeUpWeb } from "../support/crawls.js";
import { html, times } from "../support/pages.js";
import { moved, type Reply, serve, served } from "../support/web.js";
import { checked, page, to, told } from "./support.js";

const linking = (...hrefs: string[]) => serve({ "/": page("home", ...hrefs.map(to)) });

test("probes each outside link once, confirms a failed HEAD, and tells broken from blocked", async () => {
  const asked: string[] = [];
  const outside = await serve((path, { method, headers }) => {
    asked.push(`${method} ${path}`);
    const routes: Record<string, Reply> = {
      "/robots.txt": served("text/plain", "User-agent: *\nDisallow: /closed"),
      "/fine": page("fine", to("/deeper")),
      "/no-head": method === "HEAD" ? { status: 405 } : (_, response) => response.write(Buffer.alloc(1 << 20)),
      "/diverts-head": method === "HEAD" ? moved("/error") : "fine",
      "/hop": moved("/fine"),
      "/gate": headers.cookie ? "in" : moved("/cookie"),
      "/cookie": moved("/gate", 302, { "set-cookie": "a=b" }),
      "/403": { status: 403 },
      "/999": { status: 999 },
      "/500": { status: 500 },
      "/wall": { status: 405, body: html("Just a moment...", "") },
    };
    return routes[path];
  });
  const paths = [
    "/dead",
    "/403",
    "/999",
    "/500",
    "/wall",
    "/fine",
    "/fine#x",
    "/no-head",
    "/hop",
    "/gate",
    "/closed",
    "/ignored",
    "/diverts-head",
  ];
  const web = await linking(...paths.map(outside.url));
  const report = await checked(web.url(), { ignore: `*${outside.port}/ign*`, header: "X-Token: secret" });
  expect(told(report.findings(), web, outside)).toEqual([
    "error broken-link /:4 /dead",
    "warning blocked /:5 /403",
    "warning blocked /:6 /999",
    "warning broken-link /:7 /500",
    "warning blocked /:8 /wall",
  ]);
  expect(asked.filter((line) => /fine|dead|deeper|closed|ignored|robots/.test(line)).sort()).toEqual([
    "GET /dead",
    "GET /robots.txt",
    "HEAD /dead",
    "HEAD /fine",
  ]);
  expect(outside.requests.some(({ headers }) => headers["x-token"])).toBe(false);
  expect(report.summary.unchecked.map(({ reason }) => reason)).toEqual(["ignored", "robots"]);
});

test("keeps to a host's delay and its limit", async () => {
  const outside = await serve((path) => (path === "/robots.txt" ? undefined : { delayMs: 20 }));
  const web = await linking(...times(5, (n) => outside.url(`/${n}`)));
  await checked(web.url(), { delay: 100, perHost: 1 });
  expect(outside.requests.map(({ open }) => open)).toEqual(times(6, () => 1));
  expect(Math.min(...gapsOf(outside.requests))).toBeGreaterThan(50);
});

test("leaves a host alone that asks for a long pause, and does not wait for a silent one", async () => {
  const busy = await serve((path) =>
    path === "/robots.txt" ? undefined : { status: 429, headers: { "retry-after": "300" } },
  );
  const silent = await serve((path) => (path === "/robots.txt" ? undefined : () => {}));
  const web = await linking(busy.url("/a"), busy.url("/b"), silent.url("/c"));
  const report = await checked(web.url(), { perHost: 1, timeout: 1 });
  expect(told(report.findings(), web, busy, silent)).toEqual([
    "warning blocked /:4 /a",
    "warning blocked /:5 /b",
    "warning broken-link /:6 /c",
  ]);
  expect(busy.paths()).toEqual(["/a"]);
});

test("a link is unchecked, and not broken, if its robots.txt redirects to a host with a long Crawl-delay", async () => {
  const slow = await serve({ "/robots.txt": served("text/plain", "User-agent: *\nCrawl-delay: 30") });
  const alias = await serve({ "/robots.txt": { ...moved(slow.url("/robots.txt")), delayMs: 500 } });
  const web = await linking(slow.url("/a"), alias.url("/b"));
  expect((await checked(web.url())).summary).toMatchObject({ warnings: 0, unchecked: [{ reason: "robots", urls: 2 }] });
});

test("a host whose robots.txt cannot be had is not probed, and its links are only warnings", async () => {
  const down = await serve(() => ({ status: 500 }));
  const rude = await serve(() => (request) => request.socket.destroy());
  const web = await linking(down.url("/a"), rude.url("/b"));
  const findings = [...(await checked(web.url())).findings()];
  expect(told(findings, web, down, rude)).toEqual(["warning broken-link /:4 /a", "warning broken-link /:5 /b"]);
  expect([findings[0]!.status, ...down.paths(), ...rude.paths()]).toEqual([500]);
});

test("a sloppy answer to the GET is taken", async () => {
  const sloppy = "HTTP/1.1 200 OK\nContent-Length: 0\n\n";
  const outside = await serve((path, { method }) =>
    path === "/a" && method === "GET" ? (request) => request.socket.end(sloppy) : undefined,
  );
  const web = await linking(outside.url("/a"));
  expect((await checked(web.url())).summary).toMatchObject({ errors: 0, warnings: 0, outsideUrls: 1 });
  expect(outside.count("/a")).toBe(2);
});

test("contacts nobody with --no-external, and no blocked or private host through a redirect", async () => {
  const { options, asked } = madeUpWeb(({ hostname, pathname }) => {
    if (hostname === "a.example" && pathname === "/")
      return page("home", to("https://b.example/1"), to("https://b.example/2"));
    return { "/1": moved("https://blocked.example/"), "/2": moved("http://localhost/") }[pathname];
  });
  const hosts = () => [...new Set(asked.map((url) => new URL(url).hostname))];
  await checked("https://a.example/", { ...options, external: false });
  expect(hosts()).toEqual(["a.example"]);
  const { summary } = await checked("https://a.example/", { ...options, blockHosts: ["blocked.example"] });
  expect(hosts()).toEqual(["a.example", "b.example"]);
  expect(summary.unchecked.map(({ reason }) => reason)).toEqual(["excluded", "private-address"]);
});

test("another site's style sheet is not the site's to mend", async () => {
  const cdn = await serve({ "/s.css": served("text/css", "p { background: url(gone.png) }") });
  const web = await serve({
    "/": page("home", `<link rel=stylesheet href="${cdn.url("/s.css")}"><img src="${cdn.url("/i.png")}">`),
  });
  expect(told((await checked(web.url())).findings(), web, cdn).sort()).toEqual([
    "error broken-link /:4 /i.png",
    "warning broken-link /s.css:1 /gone.png",
  ]);
});

test.each([
  [[], { warnings: 0, unchecked: [{ reason: "offline", outside: true, urls: 3 }] }],
  [["up.example.org"], { warnings: 3, unchecked: [] }],
])("blames the machine only if no outside host answers: %j", async (reachable: string[], expected) => {
  const hosts = [...times(3, (n) => `down${n}.example.org`), ...reachable];
  const { options } = madeUpWeb(({ hostname, pathname }) => {
    if (hostname.startsWith("down")) throw new Error("the network is unreachable");
    return pathname === "/" ? page("home", ...hosts.map((host) => to(`https://${host}/`))) : undefined;
  });
  expect((await checked("https://a.example/", options)).summary).toMatchObject(expected);
});

test("forgets idle hosts, and loses no probe", async () => {
  const { options } = madeUpWeb(({ hostname, pathname }) => {
    if (hostname === "a.example")
      return pathname === "/" ? page("home", ...times(30, (n) => to(`https://h${n}.example/x`))) : undefined;
    return pathname === "/x" ? moved(`https://w${hostname}/y`) : undefined;
  });
  expect((await checked("https://a.example/", { ...options, cacheHosts: 4 })).summary).toMatchObject({
    errors: 30,
    outsideUrls: 60,
  });
});

test.each([
  ["ENOTFOUND", "error"],
  ["ESERVFAIL", "warning"],
])("a name for which DNS says %s is a broken link's %s", async (code, severity) => {
  for (const method of ["resolve4", "resolve6"] as const) {
    const spy = vi.spyOn(Resolver.prototype, method).mockRejectedValue(Object.assign(new Error(code), { code }));
    onTestFinished(() => spy.mockRestore());
  }
  const web = await serve({ "/": page("home", to("http://a.test/"), '<img src="http://b.test/i.png">') });
  expect(told((await checked(web.url())).findings(), web)).toEqual([
    `${severity} broken-link /:4 http://a.test/`,
    `${severity} broken-link /:5 http://b.test/i.png`,
  ]);
});
