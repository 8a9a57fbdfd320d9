import { describe, expect, test } from "vitest";
import { checked, told } from "../check/support.js";
import { emptyCluster, hasServers, servers } from "../cluster/support.js";
import { connect } from "../mcp/client.js";
import { serving } from "../serve/support.js";
import { html, story, times } from "../support/pages.js";
import { moved, type Reply, serve, served } from "../support/web.js";
import { Workspace } from "../support/workspace.js";
import { crawlFrom, everythingIn } from "../web/support.js";
import { type Club, club, fields, PASSWORD, SECRETS, USER } from "./support.js";

async function crawlClub(given: Partial<Club>, options = {}) {
  const web = await club(given);
  return { web, ...(await crawlFrom(web.url(), { login: web.login, user: USER, render: "never", ...options })) };
}

test("the password goes to the form alone, and the session to the seed's origin alone", async () => {
  const other = await serve({});
  const web = await club({
    more: { "/out": moved(other.url("/landing")) },
    open: { "/robots.txt": served("text/plain", "User-agent: *\nDisallow: /login\nDisallow: /welcome") },
  });
  const space = new Workspace();
  space.env = { DRAGLINE_USER: USER };
  const first = await space.ok("crawl", web.url(), "--login", web.login, "--scope", "any", "--debug");
  const second = await space.ok("recrawl");
  expect([web.tries, other.paths(), web.paths("/p/").length]).toEqual([
    [PASSWORD, PASSWORD],
    ["/landing", "/landing"],
    10,
  ]);
  expect(web.count("/welcome")).toBe(0);
  expect(web.requests.filter(({ headers }) => headers.authorization)).toEqual([]);
  expect(JSON.stringify([first, second, other.requests]) + everythingIn(space.dir)).not.toMatch(SECRETS);
  space.env = {};
  expect(await space.run("recrawl")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--user, for the form"),
  });
});

test.each<[string, (path: string) => Reply]>([
  ["a 401", () => ({ status: 401 })],
  ["a bare 403", () => ({ status: 403 })],
  ["a redirect", () => moved("/login")],
  ["a login page that answers 200", () => html("Members", fields())],
  ["a refresh", () => '<meta http-equiv="refresh" content="0;url=/login">'],
])("signs in again after %s, and loses no page", async (_, refusal) => {
  const { pages, summary, web } = await crawlClub({ pages: 40, lifetime: 7, refusal });
  const titles = times(40, (index) => pages.get(web.url(`/p/${index}`))?.title);
  expect(titles).toEqual(times(40, (index) => `Story /p/${index}`));
  expect(summary).toMatchObject({ ending: "complete", faults: [], signIns: 6, refusedPages: undefined });
});

const TERMS = `<p>${"Use of this system is monitored. ".repeat(30)}</p>`;

test.each<[string, Partial<Club>]>([
  ["by a redirect", {}],
  ["by a login page", { refusal: () => html("Members", fields()) }],
])("a page whose own address speaks of signing in is not lost to a refusal %s", async (_, given) => {
  const paths = ["/docs/auth/tokens", "/help/login", "/sso/setup"];
  const more = Object.fromEntries(paths.map((path) => [path, story(path)]));
  const { pages, web } = await crawlClub({ ...given, more, pages: 0, lifetime: 1 });
  expect(paths.map((path) => pages.get(web.url(path))?.title)).toEqual(paths.map((path) => `Story ${path}`));
});

test("a login page with much text and no telling word is known by its look", async () => {
  const form = html("Acme", TERMS + fields());
  const refusal = () => html("Acme", `<p>Your time is up.</p>${TERMS}${fields()}`);
  const more = { "/box": html("Herons", `<p>${"They wade. ".repeat(60)}</p>${fields()}`) };
  const { pages, summary, web } = await crawlClub({ form, refusal, more, lifetime: 3 });
  expect(times(5, (index) => pages.get(web.url(`/p/${index}`))?.title)).toEqual(times(5, (at) => `Story /p/${at}`));
  expect([pages.get(web.url("/box"))?.title, summary.refusedPages]).toEqual(["Herons", undefined]);
});

test.each([
  ["private", {}],
  ["public", { "/": story("home", ["/bye", ...times(20, (index) => `/p/${index}`)]) }],
])("a link that ends the session under a name of its own costs no page, with a %s home page", async (_, open) => {
  const more = { "/bye": moved("/login", 302, { "set-cookie": "sid=; Max-Age=0" }) };
  const { pages, summary, web } = await crawlClub({ more, open, pages: 20 }, { perHost: 1, order: "bfs" });
  expect(times(20, (index) => pages.get(web.url(`/p/${index}`))?.status)).toEqual(times(20, () => 200));
  expect(summary).toMatchObject({ ending: "complete", signIns: 3, refusedPages: 1 });
});

test("a site that stops giving sessions, and does not say so, ends the run", async () => {
  const open: Club["open"] = {};
  const refusal = () => {
    open["/login"] = (request, response) => response.end(request.method === "POST" ? "Thanks" : fields());
    return moved("/login");
  };
  const { summary } = await crawlClub({ open, refusal, pages: 30, lifetime: 4 });
  expect(summary).toMatchObject({ ending: "signed-out", signIns: 3, status: { fetched: 4 } });
});

test.each<[string, Reply]>([
  ["the same long page at another address", html("Acme", `<p>No entry.</p>${TERMS}${fields("/try")}`)],
  ["a dialog and a script that goes back", "<script>alert('No entry.'); location.href = '/login';</script>"],
  ["a refresh that goes back", '<meta http-equiv="refresh" content="2; url=/login"><p>No entry.</p>'],
  ["a 404", { status: 404, body: "<p>No entry.</p>" }],
])("a wrong password on a site with public pages is told by %s", async (_, answer) => {
  const open = { "/": story("home"), "/try": answer };
  const { summary, web } = await crawlClub({ form: html("Acme", TERMS + fields("/try")), open });
  expect(summary.signInError).toContain('did not take the name and password. It says: "No entry."');
  expect(web.count("/try")).toBe(1);
});

test("a refresh after the form is followed to where the session is given", async () => {
  const open = {
    "/try": '<meta http-equiv="refresh" content="0; url=/finish?ticket=7">',
    "/finish?ticket=7": { headers: { "set-cookie": "pass=1" }, body: '<p hidden><input name="otp"></p>Welcome' },
    "/": story("home"),
  };
  const { summary, web } = await crawlClub({ form: fields("/try"), open });
  expect(summary.ending).toBe("complete");
  expect(web.requests.find(({ path }) => path === "/")?.headers.cookie).toContain("pass=1");
});

test("pages that this user may not see cost few sign-ins, and are stored as they answer", async () => {
  const more = Object.fromEntries(times(60, (index) => [`/staff/${index}`, { status: 401 }]));
  const { summary, pages, web } = await crawlClub({ more }, { perHost: 2 });
  expect(summary).toMatchObject({ ending: "complete", refusedPages: 60, status: { fetched: 66 } });
  expect(pages.get(web.url("/staff/59"))?.status).toBe(401);
  expect(web.tries.length).toBeLessThan(6);
});

test("a 403 while the session works is only a page, and costs no sign-in", async () => {
  const more = Object.fromEntries(times(20, (index) => [`/staff/${index}`, { status: 403 }]));
  const { summary, pages, web } = await crawlClub({ more });
  expect(summary).toMatchObject({ ending: "complete", faults: [], signIns: 1, status: { fetched: 26 } });
  expect(pages.get(web.url("/staff/19"))?.status).toBe(403);
});

test("a wrong password is tried once, and the run ends with the site's words", async () => {
  const web = await club();
  const space = new Workspace();
  const { code, stderr } = await space.run("crawl", web.url(), "--login", web.login, "--user", "ann:hunter2", "-q");
  expect([code, web.tries, web.paths()]).toEqual([1, ["hunter2"], ["/login", "/login"]]);
  expect(stderr).toContain(`did not take the name and password. It says: "[redacted] is not ann's password."`);
  expect(await space.json("crawl", "--user", USER)).toMatchObject([{ fetched: 6 }]);
});

test("so is one that the site seems to take", async () => {
  const { summary, web } = await crawlClub({ form: fields("/try"), open: { "/try": "<p>No such user.</p>" } });
  expect([summary.ending, summary.status.queued, web.count("/try")]).toEqual(["signed-out", 1, 1]);
  expect(summary.signInError).toMatch(/redirects to the login page .* It says: "No such user."/);
});

test("a form that posts elsewhere, or is redirected there, needs --credentials-for", async () => {
  const other = await serve({});
  for (const given of [
    { form: fields(other.url("/in")) },
    { form: fields("/hop"), open: { "/hop": moved(other.url("/in"), 307) } },
  ])
    expect((await crawlClub(given)).summary.signInError).toContain(`add --credentials-for ${other.origin}`);
  expect(other.requests).toEqual([]);
  const [provider, front] = [
    await club(),
    await serve((path) => (path === "/login" ? moved(provider.login) : undefined)),
  ];
  const options = { login: front.url("/login"), user: USER, credentialsFor: provider.origin };
  expect((await crawlFrom(provider.url(), options)).summary.status.fetched).toBe(6);
});

test("a form does not take the password from https to plain http, though a seed is there", async () => {
  const asked: string[] = [];
  const fetcher = async ({ url }: Request) => {
    asked.push(url);
    return new Response(fields("http://a.invalid/in"), { headers: { "content-type": "text/html" } });
  };
  const { summary } = await crawlFrom("http://a.invalid/", { login: "https://a.invalid/login", user: USER, fetcher });
  expect(summary.signInError).toContain("http://a.invalid, without encryption");
  expect(asked).toEqual(["http://a.invalid/robots.txt", "https://a.invalid/login"]);
});

test("a sign-in keeps to the host's pause, and ends with its run", async () => {
  const { web } = await crawlClub({ pages: 0 }, { delay: 300, sitemaps: false });
  const [first, last] = [web.requests[0]!, web.requests.at(-1)!];
  expect([web.requests.length, last.at - first.at > 4 * 250]).toEqual([5, true]);
  const stopper = new AbortController();
  const { summary } = await crawlClub({ open: { "/login": () => stopper.abort() } }, { signal: stopper.signal });
  expect(summary).toMatchObject({ ending: "interrupted", signInError: undefined });
});

test("a recrawl that cannot sign in says only that, and keeps its pages", async () => {
  const [web, space] = [await club(), new Workspace()];
  await space.ok("crawl", web.url(), "--login", web.login, "--user", USER);
  expect(await space.run("recrawl", "--user", "ann:old")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^Could not sign in: .*\n$/),
  });
  expect(await space.json("search", "story")).toHaveLength(6);
});

test("a second factor names the way to sign in by hand", async () => {
  const { summary } = await crawlClub({ open: { "/welcome": '<form><input autocomplete="one-time-code"></form>' } });
  expect(summary.signInError).toMatch(/second factor.*dragline login/);
});

test("a login page that is down parks the host", async () => {
  const { summary } = await crawlClub({ open: { "/login": { status: 502 } } });
  expect(summary).toMatchObject({ ending: "parked", parked: [{ cause: expect.stringMatching(/sign in.*502/) }] });
});

test("--login needs --user", async () => {
  await expect(crawlFrom("http://127.0.0.1:1/", { login: "http://127.0.0.1:1/in" })).rejects.toThrow("Give --user");
});

test.each<[string, (path: string) => Reply]>([
  ["redirects to", (path) => moved(`/login?next=${path}`)],
  ["answers with", () => html("Members", fields())],
])("a crawl whose seed %s a login page fails with advice, which then works", async (_, refusal) => {
  const web = await club({ refusal, more: { "/docs/": story("docs", "/docs/a", "/p/1"), "/docs/a": story("a") } });
  const space = new Workspace();
  const { code, stderr } = await space.run("crawl", web.url("/docs/"), "--render", "never");
  expect([code, stderr]).toEqual([
    1,
    expect.stringMatching(/nothing but a login page.*--login.*dragline login.*--cookies/s),
  ]);
  await space.ok("crawl", "--login", web.login, "--user", USER);
  expect([web.count("/docs/a"), web.count("/p/1")]).toEqual([1, 0]);
});

test("a login page beside other pages is named, and is no failure", async () => {
  const web = await serve({ "/": html("Sign in", `${fields()}<a href="/about">About</a>`), "/about": story("about") });
  expect((await crawlFrom(web.url())).summary).toMatchObject({
    faults: [],
    loginPage: { url: web.url(), isAll: false },
  });
});

test.each([
  ["a login page that answers 200", html("Members", fields())],
  ["a refresh that leads to one", '<meta http-equiv="refresh" content="0;url=/login">'],
])("given cookies end with %s", async (_, answer) => {
  const web = await club({ refusal: () => answer });
  const { summary } = await crawlFrom(web.url(), { header: "Cookie: sid=old" });
  expect(summary).toMatchObject({ ending: "signed-out", status: { fetched: 0 } });
});

test("check signs in for the links that it probes, and tries a wrong password once", async () => {
  const web = await club({
    refusal: () => ({ status: 401 }),
    more: { "/docs/": story("docs", "/p/1", "/gone"), "/gone": { status: 404 } },
  });
  const report = await checked(web.url("/docs/"), { login: web.login, user: USER });
  expect(told(report.findings(), web)).toEqual([expect.stringMatching(/^error broken-link .* \/gone$/)]);
  await checked(web.url("/docs/"), { login: web.login, user: "ann:wrong" });
  expect(web.tries).toEqual([PASSWORD, PASSWORD, "wrong"]);
});

test("serve and mcp sign in, and a seed that a request adds gets no session", async () => {
  const [web, added, space] = [await club(), await serve({ "/": story("added") }), new Workspace()];
  await space.ok("crawl", web.url(), "--login", web.login, "--user", USER, "--max-pages", 1);
  const { call } = await connect(space, "--user", USER);
  expect(await call("crawl", { urls: [web.url()] })).toMatchObject({ fetched: 6 });
  const { run, json } = await serving(["--user", USER], space);
  await run("/api/crawls", { seeds: [added.url()], maxPages: 100 });
  await run("/api/recrawls", { all: true });
  expect([web.count("/p/0"), added.count("/"), web.tries.length]).toEqual([2, 2, 3]);
  expect(JSON.stringify([added.requests, await json("/api/settings")])).not.toMatch(SECRETS);
  expect([...web.requests, ...added.requests].filter(({ headers }) => headers.authorization)).toEqual([]);
});

describe.skipIf(!hasServers)("a cluster", () => {
  const started = servers();

  test("has its workers sign in, and again", async () => {
    const web = await club({ pages: 20, lifetime: 8 });
    const { site, founding } = await emptyCluster(started);
    await site.crawl(web.url(), { ...founding, login: web.login, user: USER, detach: true, guards: false });
    expect(await site.work({ user: "ann:wrong", untilDone: true })).toMatchObject({
      ending: "signed-out",
      signInError: expect.stringContaining("not ann's"),
    });
    expect(await site.work({ user: USER, untilDone: true })).toMatchObject({
      ending: "complete",
      status: { fetched: 21 },
    });
    expect(web.tries).toEqual(["wrong", PASSWORD, PASSWORD, PASSWORD]);
  });
});

describe("after a first try without credentials", () => {
  const titlesIn = async (space: Workspace) =>
    (await space.ok("export", "jsonl")).stdout.split("\n").flatMap((line) => (line ? JSON.parse(line).title : []));

  test.each(["the same", "a new"])("the login page leaves search and exports, if it has %s text", async (kind) => {
    const form = { body: html("Sign in", fields("/login?send")), headers: { "set-cookie": "csrf=c5" } };
    const [web, space] = [await club({ pages: 1, open: { "/login": form } }), new Workspace()];
    await space.run("crawl", web.url());
    expect(await titlesIn(space)).toEqual(["Sign in"]);
    expect((await space.ok("search", "sign", "--json")).stdout).toContain("/login");
    if (kind === "a new") form.body += "<p>Welcome back.";
    await space.ok("crawl", "--login", web.login, "--user", USER);
    expect((await titlesIn(space)).sort()).toEqual(["Story /p/0", "Story home"]);
    expect((await space.run("search", "sign", "--json")).stdout).not.toContain("/login");
  });

  test("a login form is replaced by its page, however late in the crawl it came", async () => {
    const [open, closed] = [times(60, (index) => `/open/${index}`), ["/a", "/auth/tokens", "/b"]];
    const web = await serve((path, { headers }) => {
      if (closed.includes(path)) return headers.cookie ? story(path) : html("Sign in", fields());
      return path === "/" ? story("home", [...open, ...closed]) : open.includes(path) ? story(path) : undefined;
    });
    const space = new Workspace();
    await space.ok("crawl", web.url(), "--order", "bfs", "--concurrency", "1");
    await space.ok("crawl", "--header", "Cookie: sid=1");
    const titles = await titlesIn(space);
    expect(titles.filter((title) => !/open|home/.test(title)).sort()).toEqual(closed.map((path) => `Story ${path}`));
    expect(web.paths("/open/")).toHaveLength(60);
  });
});
