import { join } from "node:path";
import { expect, test } from "vitest";
import { SqliteStore } from "../../src/store/sqlite/store.js";
import { checked } from "../check/support.js";
import { html, story, times } from "../support/pages.js";
import { type Answer, moved, serve, served } from "../support/web.js";
import { Workspace } from "../support/workspace.js";
import { crawlFrom, crawlRoutes, everythingIn } from "./support.js";

test("secrets reach the seed's site, and no other site, file or message", async () => {
  const other = await serve({});
  const elsewhere = `http://other.invalid:${other.port}`;
  const web = await serve({
    "/": {
      body: html("home", `<a href="/out"></a><img src="${elsewhere}/logo">`),
      headers: { "set-cookie": "fresh=SECRET1" },
    },
    "/out": moved(`${elsewhere}/landing`),
  });
  const space = new Workspace();
  space.env = { DRAGLINE_HEADER: "X-Api-Key: SECRET2" };
  const { stdout, stderr } = await space.ok(
    ...[
      "crawl",
      web.url(),
      "--scope",
      "any",
      "--assets",
      "--debug",
      "--resolve",
      `other.invalid:${other.port}:127.0.0.1`,
    ],
    ...["--user", "ann:SECRET3", "--header", "Accept-Language: de"],
    ...["--cookies", space.write("cookies.txt", "#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\tSECRET4\n")],
  );
  const basic = btoa("ann:SECRET3");
  expect(web.requests.find(({ path }) => path === "/out")?.headers).toMatchObject({
    authorization: `Basic ${basic}`,
    cookie: "sid=SECRET4; fresh=SECRET1",
    "x-api-key": "SECRET2",
  });
  expect(other.paths().sort()).toEqual(["/landing", "/logo"]);
  const stored = everythingIn(space.dir);
  expect(
    new RegExp(`SECRET\\d|${basic}`).exec(stdout + stderr + stored + JSON.stringify(other.requests))?.[0],
  ).toBeUndefined();
  expect(["Authorization: [redacted]", "Accept-Language: de"].filter((line) => !stored.includes(line))).toEqual([]);
});

test("a password in a seed's URL is sent and not stored, and one in a link is dropped", async () => {
  const withLogin = (login: string, path: string): string => web.url(path).replace("//", `//${login}@`);
  const web = await serve((path) => story(path, path === "/" ? "/a" : []));
  const { site } = await crawlFrom(withLogin("ann:SEC%40RET", "/"));
  expect(web.requests.at(-1)?.headers.authorization).toBe(`Basic ${btoa("ann:SEC@RET")}`);
  expect(/SEC(%40|@)RET/.test(everythingIn(site.dir))).toBe(false);
  const linked = await serve({ "/": story("linking", withLogin("bob:pw", "/linked")) });
  await crawlFrom(linked.url(), { scope: "any" });
  expect(web.requests.find(({ path }) => path === "/linked")?.headers).not.toHaveProperty("authorization");
});

test("a crawl made with credentials does not go on without them, unless told to", async () => {
  const routes = { "/": story("home", "/a", "/b") };
  const { site, web } = await crawlRoutes(routes, { header: ["X-Token: t", "Accept-Language: de"], maxPages: 1 });
  await expect(site.crawl([], { maxPages: 2 })).rejects.toThrow(/--header X-Token.*--anonymous/);
  await site.crawl([], { maxPages: 2, header: "X-Token: new" });
  await site.crawl([], { maxPages: 3, anonymous: true });
  const sent = web.requests
    .filter(({ path }) => /^\/[ab]$/.test(path))
    .map(({ headers }) => [headers["x-token"], headers["accept-language"]]);
  expect(sent).toEqual([
    ["new", "de"],
    [undefined, "de"],
  ]);
});

test("links that act are skipped with credentials, and followed without", async () => {
  const body = `<a href="/logout"></a><a href="/bye"><b>Sign out</b></a><a href="/posts/1" data-method="delete"></a>
    <a href="/leave"></a><a href="/help/deleting">Deleting a post</a>`;
  const routes = { "/": html("home", body), "/leave": moved("/session?action=logout") };
  const signedIn = await crawlRoutes(routes, { user: "ann:pw" });
  expect([signedIn.web.paths().sort(), signedIn.summary.status.reasons.action]).toEqual([
    ["/", "/help/deleting", "/leave"],
    4,
  ]);
  expect((await crawlRoutes(routes, { header: "Accept-Language: de" })).web.paths()).toHaveLength(7);
});

test.each<[string, (path: string) => Answer]>([
  ["401", () => ({ status: 401 })],
  ["a login page", () => moved("/users/sign_in")],
  ["a login page by another name", (path) => moved(`/anmelden?ReturnUrl=${encodeURIComponent(path)}`)],
])("a session that ends in %s stops the run, and a new one loses nothing", async (_what, refusal) => {
  const paths = times(60, (index) => `/p/${index}`);
  let answersLeft = 10;
  const { site, summary, web } = await crawlRoutes(
    (path, { headers }) => (headers.cookie === "sid=new" || answersLeft-- > 0 ? story(path, paths) : refusal(path)),
    { header: "Cookie: sid=old", sitemaps: false, perHost: 2 },
  );
  expect(summary).toMatchObject({ ending: "signed-out", status: { fetched: 9, queued: 52 } });
  expect(web.paths().length).toBeLessThan(40);
  expect(await site.crawl([], { header: "Cookie: sid=new" })).toMatchObject({
    ending: "complete",
    status: { fetched: 61 },
  });
});

test("a session that ends in a bare 403 stops the run, also a later one, and a new session loses nothing", async () => {
  const paths = times(30, (index) => `/p/${index}`);
  let answersLeft = 10;
  const { site, summary } = await crawlRoutes(
    (path, { headers }) => (headers.cookie === "sid=new" || answersLeft-- > 0 ? story(path, paths) : { status: 403 }),
    { header: "Cookie: sid=old", sitemaps: false, perHost: 2 },
  );
  const stopped = { ending: "signed-out", status: { fetched: 9, queued: 22 } };
  expect(summary).toMatchObject(stopped);
  expect(await site.crawl([], { header: "Cookie: sid=old" })).toMatchObject(stopped);
  expect(await site.crawl([], { header: "Cookie: sid=new" })).toMatchObject({ ending: "complete", visits: 22 });
});

test("a wrong password fails the command, with advice", async () => {
  const web = await serve(() => ({ status: 401 }));
  const ended = await new Workspace().run("crawl", web.url(), "--user", "ann:wrong");
  expect(ended).toMatchObject({ code: 1, stderr: expect.stringContaining("does not accept the credentials") });
});

test("a page that this user may not see is only a page, and so is any 401 without credentials", async () => {
  const one = await crawlRoutes({ "/": story("home", "/admin"), "/admin": { status: 401 } }, { user: "ann:pw" });
  expect([one.summary.ending, one.page("/admin")?.status]).toEqual(["complete", 401]);
  const many = await crawlRoutes((path) => (path === "/" ? story("home", times(12, String)) : { status: 401 }));
  expect(many.summary).toMatchObject({ ending: "complete", status: { fetched: 13 } });
});

test("a header of any name is a secret, also where it is echoed, and no other credential stands for it", async () => {
  const headers = { "x-preview": "hush-4711", "x-echo": "got hush-4711" };
  const { site, web } = await crawlRoutes(
    { "/": { body: story("home"), headers } },
    { header: "X-Preview: hush-4711", user: "ann:pw" },
  );
  expect([web.requests.at(-1)!.headers["x-preview"], everythingIn(site.dir).includes("hush-4711")]).toEqual([
    "hush-4711",
    false,
  ]);
  await expect(site.crawl([], { user: "ann:pw" })).rejects.toThrow("(--header X-Preview)");
  await expect(site.crawl([], { header: "X-Preview: new" })).rejects.toThrow("(--user");
  expect(await site.crawl([], { header: ["x-preview: new", "Cookie: sid=1"] })).toMatchObject({ ending: "complete" });
});

test("a secret header among the stored settings serves one more run, and is then gone from them", async () => {
  const { site, web } = await crawlRoutes({ "/": story("home", "/a") }, { maxPages: 1 });
  const store = new SqliteStore(join(site.dir, "crawl.db"));
  const header = [
    ["X-Preview", "hush-4711"],
    ["Accept-Language", "de"],
  ];
  await store.commit({ run: 1, values: { settings: { header, guards: false } } });
  await store.close();
  const warnings: string[] = [];
  await site.crawl([], { onWarning: (message) => warnings.push(message) });
  expect(web.requests.find(({ path }) => path === "/a")!.headers).toMatchObject({
    "x-preview": "hush-4711",
    "accept-language": "de",
  });
  expect(warnings).toEqual([expect.stringContaining("X-Preview may be a secret")]);
  await expect(site.crawl()).rejects.toThrow("--header X-Preview");
  await site.close();
  expect(everythingIn(site.dir).includes("hush-4711")).toBe(false);
});

test("no road leads a signed-in crawl or check to a deed", async () => {
  const outside = await serve({ "/hop": moved("/users/8/ban") });
  const web = await serve({
    "/": html(
      "home",
      `<img src="/ping?nonce=1"><img src="/avatar?token=9f3ab41c07"><a href="/hop">on</a>
      <a href="${outside.url("/hop")}">out</a><a href="${outside.url("/x")}">Turn off</a>`,
    ),
    "/hop": moved("/users/7/ban"),
    "/sitemap.xml": served("text/xml", "<urlset><url><loc>/posts/1/publish</loc></url></urlset>"),
  });
  await checked(web.url(), { user: "ann:pw", render: "never" });
  expect([web.paths().sort(), outside.paths()]).toEqual([["/", "/avatar?token=9f3ab41c07", "/hop"], ["/hop"]]);
});

test("status and why advise a signed-in crawl to drop no guard", async () => {
  const web = await serve({
    "/": story("home", "/closed", "/logout"),
    "/robots.txt": served("text/plain", "User-agent: *\nDisallow: /closed"),
  });
  const space = new Workspace();
  const advice = async () => (await space.ok("status")).stdout + (await space.ok("why", web.url("/closed"))).stdout;
  await space.ok("crawl", web.url(), "--user", "ann:pw");
  expect(await advice()).not.toMatch(/--ignore-robots|as a seed/);
  await space.ok("crawl", "--anonymous");
  expect((await advice()).match(/--ignore-robots/g)).toHaveLength(2);
});

test("a program's rule is asked about all but seeds and robots.txt", async () => {
  const outside = await serve({ "/hop": moved("/no") });
  const web = await serve({ "/": story("home", outside.url("/hop"), outside.url("/no-link")), "/old": moved("/no") });
  const asked = new Set<string>();
  const rule = ({ url }: { url: string }): boolean => asked.add(url) && !url.includes("/no");
  await checked([web.url(), web.url("/old")], { rule });
  const unasked = [web, outside]
    .flatMap(({ requests, url }) => requests.map(({ path }) => url(path)))
    .filter((url) => !asked.has(url));
  expect(new Set(unasked)).toEqual(
    new Set([web.url(), web.url("/old"), web.url("/robots.txt"), outside.url("/robots.txt")]),
  );
  expect([web.paths("/no"), outside.paths()]).toEqual([[], ["/hop"]]);
});

test("a crawl says where it first sends a variable's secret, and scrape and map send it only to a named origin", async () => {
  const web = await serve({ "/": story("home") });
  const space = new Workspace();
  space.env = { DRAGLINE_USER: "ann:pw", DRAGLINE_HEADER: "X-Api-Key: SECRET" };
  const sent = () =>
    new Set(web.requests.splice(0).flatMap(({ headers }) => [headers.authorization, headers["x-api-key"]]));
  const { origin } = new URL(web.url());
  for (const command of ["scrape", "map"]) {
    expect((await space.ok(command, web.url())).stderr).toContain("$DRAGLINE_USER is not sent");
    expect(sent()).toEqual(new Set([undefined]));
    expect((await space.ok(command, web.url(), "--credentials-for", origin)).stderr).not.toContain("$DRAGLINE");
    expect([...sent()]).toEqual(expect.arrayContaining([`Basic ${btoa("ann:pw")}`, "SECRET"]));
  }
  expect((await space.ok("crawl", web.url())).stderr).toContain(`$DRAGLINE_USER and $DRAGLINE_HEADER to ${origin}.`);
  expect(sent()).toContain("SECRET");
  expect((await space.ok("recrawl")).stderr).not.toContain("$DRAGLINE");
});
