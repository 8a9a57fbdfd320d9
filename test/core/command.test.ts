import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openDatabase } from "../../src/store/sqlite/database.js";
import { fatesOf } from "../support/crawls.js";
import { html, story, times, tree, words } from "../support/pages.js";
import { moved, type Routes, serve, served } from "../support/web.js";
import { tempSite, Workspace } from "../support/workspace.js";

test("settings are stored, a flag beats the file, and an opposite puts one back", async () => {
  const web = await serve({
    "/": html("Home", `${words(0)}<img src="/i.png"><a href="/a">a</a><a href="/b">b</a>`),
    "/a": story("a"),
    "/b": story("b", "/c.png"),
    "/i.png": served("image/png", "png"),
  });
  const site = await tempSite();
  const workspace = new Workspace();
  const crawl = (...flags) => workspace.ok("crawl", ...flags, "--dir", site.dir);
  workspace.write("crawl.yaml", `url: ${web.url()}\nmax-pages: 50\nassets: true\nexclude: /b\nuserAgent: Mine/1\n`);
  await crawl("--config", "crawl.yaml", "--max-pages", 1);
  expect(web.paths()).toEqual(["/"]);
  await crawl("--max-pages", "none");
  expect(web.paths().sort()).toEqual(["/", "/a", "/i.png"]);
  expect(web.requests.at(-1).headers["user-agent"]).toBe("Mine/1");
  await crawl("--no-exclude", "--no-assets", "--no-user-agent");
  expect(await fatesOf(site, web)).toMatchObject({ "/b": "fetched", "/c.png": "extension" });
  expect(web.requests.at(-1).headers["user-agent"]).toMatch(/dragline/);
});

describe("the summary", () => {
  test.each([
    ["no links", { "/docs/": story(0) }, /one page.*no links/],
    ["links out of scope", { "/docs/": story(0, "/a", "/b") }, /one page.*2 outside the scope \(--scope host/],
    ["a 403", { "/docs/": { status: 403 } }, /one page.*403.*--user/],
    [
      "a refused redirect",
      { "/docs/": moved("/x"), "/robots.txt": "User-agent: *\nDisallow: /x" },
      /redirects.*robots/,
    ],
  ])("explains a seed with %s", async (_, routes, wording) => {
    const { stdout, stderr } = await new Workspace().run("crawl", (await serve(routes)).url("/docs/"));
    expect([stdout, stderr]).toEqual(["", expect.stringMatching(wording)]);
  });

  test.each([
    ["is disallowed", { "/robots.txt": "User-agent: *\nDisallow: /" }, /Disallow: \/.*--ignore-robots/],
    ["fails", { "/": { status: 500 } }, /No seed could be fetched.*500/s],
    ["is parked", { "/robots.txt": { status: 500 } }, /parked.*Try again later/s],
  ])("comes with exit 1, even when quiet, if the seed %s", async (_, routes, wording) => {
    const ended = await new Workspace().run("crawl", (await serve(routes)).url(), "--retries", 0, "--quiet");
    expect(ended).toMatchObject({ code: 1, stderr: expect.stringMatching(wording) });
  });

  test("does not blame the URL when a recrawl finds its server down", async () => {
    const routes: Routes = { "/": story("home") };
    const web = await serve(routes);
    const workspace = new Workspace();
    await workspace.ok("crawl", web.url(), "--retries", 0);
    routes["/"] = { status: 500 };
    const ended = await workspace.run("recrawl");
    expect(ended).toMatchObject({ code: 1, stderr: expect.stringContaining("answers 500. Try again later.") });
  });

  test("names the way on from a limit and from a complete crawl", async () => {
    const web = await serve(tree(8));
    const workspace = new Workspace();
    const crawl = async (...flags) => (await workspace.ok("crawl", ...flags, "--dir", "$5 site")).stderr;
    expect(await crawl(web.url("/n/0"), "--max-pages", 3, "--quiet")).toBe("");
    expect(await crawl()).toMatch(/To go on: dragline crawl --dir ['"]\$5 site['"] --max-pages 6/);
    expect(await crawl("--max-pages", 1)).toMatch(/To go on: .* --max-pages 6/);
    expect(await crawl("--no-max-pages")).toMatch(/^5 URLs in .* holds 8 URLs.*complete/ms);
    expect(await crawl()).toMatch(/Nothing to fetch.*dragline recrawl/);
  });
});

describe("reading a crawl", () => {
  test("pages, why and show agree on a crawl", async () => {
    const web = await serve({
      "/": story("home", "/old", "http://far.test/"),
      "/old": moved("/new"),
      "/new": story("new"),
    });
    const workspace = new Workspace();
    await workspace.ok("crawl", web.url());
    expect(await workspace.json("pages", "--state", "fetched")).toMatchObject([
      { url: web.url(), status: 200, type: "html", title: "Story home", depth: 0, fetchedAt: expect.any(String) },
      { url: web.url("/old"), status: 302, location: web.url("/new"), via: web.url() },
      { url: web.url("/new"), depth: 1, via: web.url("/old") },
    ]);
    expect(await workspace.json("pages", "--host", "FAR.test")).toMatchObject([{ state: "skipped", reason: "scope" }]);
    expect((await workspace.ok("why", "far.test")).stdout).toMatch(/outside --scope prefix.*→ http:\/\/far.test/s);
    expect((await workspace.ok("show", web.url("/new#top"))).stdout).toBe(story("new"));
    for (const args of [
      ["show", "far.test"],
      ["why", web.url("/new/")],
      ["pages", "--state", "done"],
    ]) {
      expect(await workspace.run(...args)).toMatchObject({ code: 2, stdout: "" });
    }
  });

  test("a title cannot control the terminal", async () => {
    const title = "a\u001b]0;b\u0007 \u009b2J \u202ec";
    const web = await serve({ "/": html(title, words(0)) });
    const workspace = new Workspace();
    await workspace.ok("crawl", web.url());
    for (const args of [["pages"], ["pages", "--json"], ["why", web.url()]]) {
      const { stdout } = await workspace.ok(...args);
      expect(stdout).toContain("2J");
      expect(stdout).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
    }
  });

  test("a reader that leaves early is no error", async () => {
    const web = await serve({
      "/docs/": story(
        0,
        times(5000, (n) => `/elsewhere/${n}`),
      ),
    });
    const workspace = new Workspace();
    await workspace.ok("crawl", web.url("/docs/"));
    const { child, ended } = workspace.start("pages", "--json");
    child.stdout.once("data", () => child.stdout.destroy());
    expect(await ended).toMatchObject({ code: 0, stderr: "" });
  });
});

describe("a folder", () => {
  test.each([
    ["other files", (path) => mkdirSync(join(path, "photos"))],
    ["another program's crawl.db", (path) => openDatabase(join(path, "crawl.db")).exec("CREATE TABLE t (x)").close()],
  ])("that holds %s is left as it is", async (_, fill) => {
    const workspace = new Workspace();
    mkdirSync(join(workspace.dir, "spool"), { recursive: true });
    fill(workspace.dir);
    const before = readdirSync(workspace.dir);
    const { code, stderr } = await workspace.run("crawl", (await serve(tree(1))).url("/n/0"));
    expect([code, stderr, readdirSync(workspace.dir)]).toEqual([2, expect.stringContaining("--dir"), before]);
  });

  test("with a damaged database is named, without a stack trace", async () => {
    const workspace = new Workspace();
    workspace.write("crawl.db", words(0));
    const ended = await workspace.run("status", "--dir", ".");
    expect(ended).toMatchObject({ code: 1, stderr: expect.stringMatching(/^error: .*damaged.*\n$/) });
  });
});
