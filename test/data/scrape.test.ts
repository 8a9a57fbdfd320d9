import { once } from "node:events";
import { readdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { describe, expect, test, vi } from "vitest";
import { crawl, InputError, ScrapeError, scrape } from "../../src/index.js";
import { connect } from "../mcp/client.js";
import { crawled, gapsOf } from "../support/crawls.js";
import { html, story, times, words } from "../support/pages.js";
import { chromium } from "../support/programs.js";
import { moved, serve, served } from "../support/web.js";
import { tempFolder, Workspace } from "../support/workspace.js";

const PAGE = html(
  "Kettles",
  `<nav><a href="/shop">Shop</a></nav><main><h1>Kettles</h1><p onclick="x()">A <b>kettle</b> &lt;boils&gt;. ${words("kettle")}
  <a href="/next">Next</a> <a href="javascript:x()">Run</a></p><script type="application/json">1</script></main>`,
);
const robots = (rules: string) => served("text/plain", `User-agent: *\n${rules}`);

test("gives the export's row, where redirects end, with a cookie from the way there", async () => {
  const web = await serve((path, { headers }) => {
    if (path === "/robots.txt") return robots("Content-Signal: ai-train=no");
    if (path === "/old") return moved("/page", 302, { "set-cookie": "seen=1" });
    return path === "/page" && headers.cookie === "seen=1" ? PAGE : undefined;
  });
  const { status, headers, mediaType, rendered, links, fetchedAt, ...row } = await scrape(web.url("/old"));
  expect(web.requests.map(({ path }) => path)).toEqual(["/robots.txt", "/old", "/page"]);
  expect({ status, mediaType, rendered }).toEqual({ status: 200, mediaType: "text/html", rendered: false });
  expect(links).toEqual([web.url("/shop"), web.url("/next")]);
  expect(row).toMatchObject({ url: web.url("/page"), title: "Kettles", usage: { "ai-train": false } });
  const { site } = await crawled(web.url("/old"), { depth: 0 });
  expect(await site.document(web.url("/page"))).toMatchObject(row);
});

test("gives the whole page, and HTML in which nothing can run", async () => {
  const web = await serve({ "/": PAGE });
  const main = await scrape(web.url(), { html: true });
  expect(main.html).toContain("<p>A <b>kettle</b> &lt;boils&gt;.");
  expect(main.html).toContain(`<a href="${web.url("/next")}">Next</a> <a>Run</a>`);
  expect(`${main.html} ${main.markdown}`).not.toMatch(/Shop|script|onclick/);
  expect(main.source).toBe(PAGE);
  expect((await scrape(web.url(), { wholePage: true })).markdown).toContain(`[Shop](${web.url("/shop")})`);
});

test("reads other types, a large body and an error page, and tries again after a passing error", async () => {
  let tries = 0;
  const web = await serve({
    "/notes": served("text/markdown", gzipSync("# Notes\n\n*One* <b>"), { "content-encoding": "gzip" }),
    "/large": html("Large", `<p>Last words</p><!--${"x".repeat(5e6)}-->`),
    "/data": served("application/zip", "PK\x03\x04"),
    "/flaky": (_, response) => response.writeHead(tries++ ? 200 : 500, { "content-type": "text/html" }).end(PAGE),
  });
  expect(await scrape(web.url("/notes"), { html: true })).toMatchObject({
    type: "text",
    html: expect.stringMatching(/^<h1>Notes/),
  });
  expect((await scrape(web.url("/large"))).text).toBe("Last words");
  expect((await scrape(web.url("/data"))).error).toBe("it is application/zip, which is not read as a document");
  expect(await scrape(web.url("/gone"))).toMatchObject({ status: 404, text: "No such page" });
  expect([(await scrape(web.url("/flaky"))).status, tries]).toEqual([200, 2]);
});

test("is held to robots.txt and the rules at every hop", async () => {
  const web = await serve({
    "/robots.txt": robots("Disallow: /closed"),
    "/closed": PAGE,
    "/door": moved("/closed"),
    "/loop": moved("/loop"),
    "/out": moved("/logout"),
  });
  const refusal = (path: string, options = {}) => scrape(web.url(path), options).catch((error) => error);
  expect(await refusal("/door")).toMatchObject({ name: "ScrapeError", reason: "robots", url: web.url("/closed") });
  expect(await refusal("/door", { ignoreRobots: true, exclude: "/closed" })).toMatchObject({ reason: "excluded" });
  expect(await refusal("/door", { ignoreRobots: true, rule: () => false })).toMatchObject({ reason: "excluded" });
  expect(await refusal("/out", { user: "ann:secret" })).toMatchObject({ reason: "action" });
  expect(await refusal("/loop")).toMatchObject({ reason: "redirect-loop" });
  expect([web.count("/closed"), web.count("/logout")]).toEqual([0, 0]);
  expect((await scrape(web.url("/door"), { ignoreRobots: true })).title).toBe("Kettles");
  expect(await refusal("/door", { depth: 1 })).toBeInstanceOf(InputError);
});

test("gives an untrusted URL no private address and no credentials", async () => {
  const web = await serve({ "/": PAGE });
  const seed = { url: web.url(), untrusted: true };
  await expect(scrape(seed)).rejects.toMatchObject({ reason: "private-address" });
  expect(web.requests).toEqual([]);
  await scrape(seed, { allowPrivate: true, user: "ann:secret" });
  expect(web.requests.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined]);
  await scrape(web.url(), { user: "ann:secret" });
  expect(web.requests.at(-1)!.headers.authorization).toMatch(/^Basic /);
});

test("signs in at a form, and says why it could not", async () => {
  const form = html("Sign in", '<form method="post"><input name="user"><input name="pass" type="password"></form>');
  const web = await serve({
    "/": ({ headers }, response) =>
      headers.cookie
        ? response.writeHead(200, { "content-type": "text/html" }).end(PAGE)
        : response.writeHead(302, { location: "/login" }).end(),
    "/login": async (request, response) =>
      (await text(request)).includes("pass=secret")
        ? response.writeHead(302, { location: "/", "set-cookie": "in=1" }).end()
        : response.writeHead(200, { "content-type": "text/html" }).end(form),
  });
  const warnings: string[] = [];
  const as = (user?: string) =>
    scrape(web.url(), {
      login: user && web.url("/login"),
      user,
      render: "never",
      onWarning: (each) => warnings.push(each),
    });
  expect([(await as("ann:secret")).title, warnings]).toEqual(["Kettles", []]);
  await expect(as("ann:wrong")).rejects.toThrow(/could not sign in/);
  await as();
  expect(warnings.at(-1)).toMatch(/redirects to the login page/);
});

const stub = (url: string, seconds = 0) => `<meta http-equiv="Refresh" content="${seconds}; url=${url}">Moving…`;

test("follows a page that only sends its reader on, under the rules for a redirect", async () => {
  const web = await serve({
    "/robots.txt": robots("Disallow: /closed"),
    "/": stub("header#part"),
    "/header": served("text/html", "", { refresh: "1; url=/page" }),
    "/page": PAGE,
    "/patient": stub("/page", 600),
    "/to-closed": stub("/closed"),
    "/ping": stub("/pong"),
    "/pong": stub("/ping"),
  });
  expect(await scrape(web.url())).toMatchObject({ url: web.url("/page"), title: "Kettles" });
  expect((await scrape(web.url("/patient"))).url).toBe(web.url("/patient"));
  await expect(scrape(web.url("/to-closed"))).rejects.toMatchObject({ reason: "robots" });
  const warnings: string[] = [];
  await scrape(web.url("/ping"), { onWarning: (each) => warnings.push(each) });
  expect(warnings).toEqual([`${web.url("/pong")} only sends its reader on to ${web.url("/ping")}`]);
});

test("waits for a long Crawl-delay and says so, but not for an endless one", async () => {
  const asking = (seconds: number) => serve({ "/robots.txt": robots(`Crawl-delay: ${seconds}`), "/": PAGE });
  const stopper = new AbortController();
  const onWarning = (message: string) => stopper.abort(new Error(message));
  await expect(scrape((await asking(30)).url(), { signal: stopper.signal, onWarning })).rejects.toThrow(
    /asks for 30 s/,
  );
  await expect(scrape((await asking(3600)).url())).rejects.toMatchObject({ reason: "robots" });
});

test.skipIf(process.platform === "win32")(
  "prints a page before the next has come, and a signal leaves nothing",
  async () => {
    const web = await serve({
      "/a": story("a"),
      "/endless": (_, response) => void response.writeHead(200, { "content-type": "text/html" }).write("x".repeat(5e6)),
    });
    for (const ending of ["SIGINT", "SIGHUP", "closed pipe"] as const) {
      const workspace = new Workspace();
      const temporary = tempFolder();
      workspace.env.TMPDIR = temporary;
      const { child, ended } = workspace.start("scrape", web.url("/a"), "-", web.url("/endless"));
      await once(child.stdout!, "data");
      await vi.waitUntil(() => readdirSync(temporary).length > 0, 20_000);
      if (ending === "closed pipe") {
        child.stdout!.destroy();
        child.stdin!.end(PAGE);
      } else child.kill(ending);
      expect([(await ended).code, readdirSync(temporary)]).toEqual([ending === "closed pipe" ? 0 : 130, []]);
    }
  },
);

test("ends with the signal's reason", async () => {
  const [stopper, reason] = [new AbortController(), new Error("enough")];
  const web = await serve({ "/": () => stopper.abort(reason) });
  await expect(scrape(web.url(), { signal: stopper.signal })).rejects.toBe(reason);
});

test("a visit has its document", async () => {
  const web = await serve({ "/": story("home", "/feed"), "/feed": served("application/json", "{}") });
  const seen: unknown[] = [];
  for await (const visit of crawl(web.url())) {
    if (visit.kind !== "page") continue;
    const { markdown, error } = await visit.document();
    seen.push(error ?? markdown.split("\n")[0]);
  }
  expect(seen).toEqual(["# Story home", "it is application/json, which is not read as a document"]);
});

test("the command takes files and URLs in their order, goes on after an error, and keeps a host's pause", async () => {
  const [web, workspace] = [await serve({ "/a": story("a"), "/b": story("b") }), new Workspace()];
  const saved = workspace.write(
    "saved",
    Buffer.from(`\ufeff<article><h1>Café</h1><a href="x">X</a></article>`, "utf16le"),
  );
  const args = [web.url("/a"), saved, web.url("/gone"), web.url("/b"), "--delay", 100];
  const { code, stdout, stderr } = await workspace.run("scrape", ...args);
  expect([code, stderr]).toEqual([1, `error: ${web.url("/gone")} answers 404.\n`]);
  expect(stdout.match(/^# .*/gm)).toEqual(["# Story a", "# Café", "# Story b"]);
  expect([web.count("/robots.txt"), Math.min(...gapsOf(web.requests)) > 20]).toEqual([1, true]);

  const { child, ended } = workspace.start("scrape", "-", "--format", "links", "--base", "https://example.com/docs/");
  child.stdin!.end(PAGE);
  expect((await ended).stdout).toBe("https://example.com/shop\nhttps://example.com/next\n");
  expect(await workspace.run("scrape", saved, "absent.html")).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringMatching(/there is no file/),
  });
});

test("the MCP tool reaches no private address, sends no credentials and heeds publishers", async () => {
  const long = times(12, (at) => `<h2>Section ${at}</h2><p>${words(at, 800)}.</p>`).join("");
  const web = await serve({
    "/": PAGE,
    "/long": html("Long", long),
    "/reserved": served("text/html", PAGE, { "content-signal": "ai-input=no" }),
  });
  const closed = await connect(new Workspace());
  expect(await closed.refusal("scrape", { url: web.url() })).toMatch(/--allow-private/);
  expect(await closed.refusal("scrape", { url: import.meta.url })).toMatch(/not a web address/);
  expect(web.requests).toEqual([]);

  const access = ["--allow-private", "--user", "ann:secret", "--credentials-for", web.origin];
  const { call, refusal } = await connect(new Workspace(), ...access);
  expect(await call("scrape", { url: web.url() })).toMatchObject({
    title: "Kettles",
    parts: 1,
    markdown: expect.stringMatching(/^# Kettles/),
  });
  const { parts } = await call("scrape", { url: web.url("/long") });
  expect((await call("scrape", { url: web.url("/long"), part: parts })).markdown).toContain("Section 11");
  expect(await refusal("scrape", { url: web.url("/reserved") })).toMatch(/refuses its use/);
  expect(await refusal("scrape", { url: web.url("/gone") })).toMatch(/answers 404/);
  expect([web.count("/robots.txt"), web.count("/long")]).toEqual([1, 1]);
  expect(web.requests.filter(({ headers }) => headers.authorization)).toEqual([]);
});

describe.skipIf(!chromium())("with a browser", () => {
  const script = `const text = await (await fetch("/data")).text(); app.innerHTML = "<h1>" + location.hash + "</h1><p>" + text`;
  const shell = served("text/html", html("App", `<div id="app"></div><script type="module">${script}</script>`), {
    "set-cookie": "session=1",
    "x-robots-tag": "noindex, nofollow",
  });
  const app = () =>
    serve((path, { headers }) => ({ "/": shell, "/plain": PAGE, "/data": `${headers.cookie} ${words("data")}` })[path]);

  test("renders the page that a refresh leads to", async () => {
    const web = await serve({ "/old": stub("/"), "/": shell, "/data": words("data") });
    expect(await scrape(web.url("/old"))).toMatchObject({ url: web.url(), rendered: true });
  });

  test("map leaves no browser's profile when its reader leaves", async () => {
    const links = `app.innerHTML = '<p>${words("app")}' + [1, 2].map((n) => '<a href="' + location.pathname + n + '">on</a>')`;
    const web = await serve((path) =>
      path.startsWith("/n")
        ? html(path, `<div id="app"></div><script>${links} + location.pathname</script>`)
        : undefined,
    );
    const workspace = new Workspace();
    workspace.env.TMPDIR = tempFolder();
    const { child, ended } = workspace.start("map", web.url("/n"), "--render", "always", "--no-guards");
    child.stdout!.once("data", () => child.stdout!.destroy());
    expect((await ended).code).toBe(0);
    const profiles = readdirSync(tmpdir()).filter((name) => name.startsWith(`dragline-browser-${child.pid}-`));
    expect([...profiles, ...readdirSync(workspace.env.TMPDIR)]).toEqual([]);
  });

  test("renders only what needs it, from the response that it has, and leaves nothing", async () => {
    const [web, workspace] = [await app(), new Workspace()];
    workspace.env.TMPDIR = tempFolder();
    const rows = await workspace.json<{ text: string }>("scrape", web.url(), web.url("/plain"));
    expect(rows.map(({ text }) => text.split(/\s/)[0])).toEqual(["session=1", "Kettles"]);
    expect(web.requests.map(({ path }) => path).sort()).toEqual(["/", "/data", "/plain", "/robots.txt"]);
    expect([...readdirSync(workspace.env.TMPDIR), ...readdirSync(workspace.root)]).toEqual([]);
    expect(await scrape(web.url(), { render: "never" })).toMatchObject({ rendered: false, text: "" });
  });

  test("clicks and takes a picture", async () => {
    const button = `<button id="go" onclick="this.outerHTML = '<p>A pelican</p>'">Go</button>`;
    const web = await serve({ "/": html("Birds", `<main><p>${words("birds")}</p>${button}</main>`) });
    const { text, screenshot } = await scrape(web.url(), { click: "#go", screenshots: true });
    expect([text.endsWith("A pelican"), screenshot!.toString("latin1", 1, 4)]).toEqual([true, "PNG"]);
  });

  test("reads a hash route, and reports a refusal from the run", async () => {
    const web = await app();
    expect(await scrape(web.url("/#/cart"))).toMatchObject({
      url: web.url("/#/cart"),
      rendered: true,
      text: expect.stringMatching(/^#\/cart/),
    });
    await expect(scrape({ url: web.url("/#/cart"), untrusted: true })).rejects.toBeInstanceOf(ScrapeError);
  });
});
