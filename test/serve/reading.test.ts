import type { Locator, Page } from "playwright-core";
import { describe, expect, onTestFinished, test } from "vitest";
import { emptyCluster, hasServers, servers } from "../cluster/support.js";
import { anchors, html, story, times, words } from "../support/pages.js";
import { moved, type Reply, serve, served } from "../support/web.js";
import { browsing, executable } from "./browser.js";
import { eventually, serving } from "./support.js";

const started = executable && hasServers ? servers() : undefined;

const usage = (word: string): string =>
  html("Tool", `<main><p>${words("tool")}.</p><p>usage: tool [-h] [-v] {+1+} ${word} [x-]</p></main>`);
const GONE = { status: 410, body: html("Error 410", "<p>Nothing is here.</p>") };

/** Folders in which a count by text, or by type alone, would go wrong. */
const FOLDERS: Record<string, Reply> = {
  "/": story(
    "home",
    "/docs/",
    "/docs/a",
    "/docs/gone",
    "/docs/old",
    "/docs-2/x",
    "/blog/1?from=/docs/",
    "/docs/no.css",
  ),
  "/docs/": story("docs", "/docs/api/b", "/docs/api/c.txt", "/docs/data"),
  "/docs/a": story("a"),
  "/docs/old": moved("/docs/a", 301),
  "/docs/data": served("application/octet-stream", "\0\u0001"),
  "/docs/api/b": story("b", "/docs/api/deep/d"),
  "/docs/api/c.txt": served("text/plain", words("c")),
  "/docs/api/deep/d": story("d"),
  "/docs-2/x": story("x"),
  "/blog/1?from=/docs/": story("blog"),
};

describe.skipIf(!executable)("the reading views", { timeout: 120_000 }, () => {
  const opened = browsing();

  /** A site, a server that has crawled it, and a tab. */
  async function crawled(routes: Parameters<typeof serve>[0], options = {}, flags: string[] = []) {
    const [web, server, { page, mishaps, link }] = await Promise.all([serve(routes), serving(flags), opened()]);
    onTestFinished(() => expect(mishaps).toEqual([]));
    await server.run("/api/crawls", { seeds: [web.url()], external: false, render: "never", retries: 0, ...options });
    return {
      ...{ ...server, web, page, link },
      press: (name: string) => page.getByRole("button", { name, exact: true, disabled: false }).click(),
      show: (view: string, query = {}) => page.goto(`${server.origin}/${view}?${new URLSearchParams(query)}`),
    };
  }

  const text = (locator: Locator) => eventually(async () => (await locator.allTextContents()).join("\n"));
  const parameter = (page: Page, name: string) => new URL(page.url()).searchParams.get(name);
  const paths = (page: Page) =>
    eventually(() =>
      page
        .locator("tbody .page-link")
        .evaluateAll((links) => links.map(({ title }: HTMLElement) => title.replace(/^.*?\/\/[^/]*/, "")).sort()),
    );

  /** Holds each count of the Structure view against the list that it opens, and returns them. */
  async function countsOfStructure(page: Page, all: Awaited<ReturnType<typeof serving>>["all"]) {
    await page.locator(".folder-map a").first().waitFor();
    const counts = await page.locator('main a[href^="/pages"]').evaluateAll((links) =>
      links.map((link: HTMLAnchorElement) => {
        const figure = link.closest(".bars li")?.querySelector(".number")?.textContent;
        const label = link.title || link.textContent;
        return { label, search: link.search, count: Number(figure ?? /(\d+)( URLs?)?$/.exec(label)![1]) };
      }),
    );
    for (const { label, search, count } of counts)
      expect(await all("/api/pages", Object.fromEntries(new URLSearchParams(search))), label).toHaveLength(count);
    return Object.fromEntries(counts.map(({ label, count }) => [label, count]));
  }

  const IN_DOCS = {
    ...{ "List its 8 URLs": 8, "in no subfolder: 5 URLs": 5, "1 away": 4, "2 away": 3, "3 away": 1 },
    ...{ Pages: 4, Text: 1, Other: 1, "HTTP 200": 6, "HTTP 301": 1, "HTTP 404": 1 },
  };

  test("Changes says what a site that answers 502, or not at all, kept from being checked, also after a restart", async () => {
    const routes: Record<string, Reply> = { "/": story("home", "/a", "/b"), "/a": story("a"), "/b": story("b") };
    const { page, show, press, link, workspace, child, ended } = await crawled(routes);
    const good = { ...routes };
    Object.assign(routes, { "/a": { status: 502 }, "/b": { status: 502 } });
    await show("changes");
    await press("Look for changes");
    const notices = page.locator(".notice");
    await text(notices).toMatch(/checked 1 page, and could not check 2 pages, which may have changed.*2 pages: .*502/);
    expect(await page.getByText("found no change").count()).toBe(0);
    await link("2 pages").click();
    await paths(page).toEqual(["/a", "/b"]);
    await text(page.locator("tbody .badge")).toBe("Last try failed\nLast try failed");

    child.kill("SIGINT");
    await ended;
    expect((await workspace.start("changes").ended).stderr).toContain("could not check 2 pages");
    const { origin } = await serving([], workspace);
    await page.goto(`${origin}/changes`);
    await text(notices).toContain("could not check 2 pages");
    Object.assign(routes, good);
    await press("Try those again");
    await text(notices).toContain("checked 3 pages and found no change");

    for (const path of Object.keys(routes)) routes[path] = (request) => request.socket.destroy();
    await press("Look for changes");
    await text(notices).toMatch(/checked 0 pages, and could not check 3 pages.*3 pages: the server hung up/);
  });

  test("a stopped recrawl is resumed from Changes after a restart, and asks only for the rest", async () => {
    const names = times(5, (at) => `/p${at}`);
    let [answers, last] = [Infinity, "blue"];
    const { web, page, post, workspace, child, ended } = await crawled(
      (path) => {
        if (path !== "/" && !names.includes(path)) return undefined;
        if (answers-- <= 0) return () => {};
        return path === "/" ? story("home", names) : story(path).replace("</p>", ` ${last}</p>`);
      },
      { perHost: 1 },
    );
    answers = 2;
    await post("/api/recrawls");
    await eventually(() => answers).toBe(-1);
    await post("/api/stop");
    child.kill("SIGINT");
    await ended;
    const checked = web.paths().slice(6, 8);

    [answers, last] = [Infinity, "red"];
    await page.goto(`${(await serving([], workspace)).origin}/changes`);
    await text(page.locator(".notice")).toContain("was stopped. It checked 2 pages, and has not checked 4 pages");
    await page.getByRole("button", { name: "Resume" }).click();
    const rest = names.filter((name) => !checked.includes(name));
    await eventually(() => page.locator("ins").count()).toBe(rest.length);
    await eventually(() => page.locator(".notice").count()).toBe(0);
    expect(checked.map(web.count)).toEqual([2, 2]);
  });

  test("a reason has the form's words and a next step, and a button where the page can be had", async () => {
    const routes: Record<string, Reply> = {
      "/robots.txt": served("text/plain", "User-agent: *\nDisallow: /closed"),
      "/": story("home", "/a", "/closed", "/flaky", "/later", "/out/x", "http://elsewhere.test/"),
      "/a": story("a", "/deep"),
      "/deep": story("deep"),
      "/flaky": (request) => request.socket.destroy(),
    };
    const { web, page, show, press, json } = await crawled(routes, { depth: 1, exclude: ["/out/*"] });
    const { label } = (await json("/api/options")).items.find(({ name }: { name: string }) => name === "depth");
    const notice = page.locator(".notice");
    const heading = page.locator("h1");

    await show("page", { url: web.url("/deep") });
    await text(notice).toContain(`Deeper than “${label}” (1). Raise “${label}”`);
    await press("Get this page");
    await text(heading).toBe("Story deep");
    expect((await json("/api/settings")).options.depth).toBe(1);

    await show("page", { url: web.url("/closed") });
    await text(notice).toMatch(/robots.txt says Disallow: \/closed.*cannot be fetched from here/i);
    expect(await notice.getByRole("button").count()).toBe(0);

    for (const [url, cause] of [
      [web.url("/out/x"), /^Filtered out. Matches “[^`]+” \(\/out\/\*\). It cannot be fetched by itself/],
      ["http://elsewhere.test/", /Outside “.+” \(This folder and below\). It cannot be fetched: .* “.+” is off\./],
    ] as const) {
      await show("page", { url });
      await text(notice).toMatch(cause);
      expect(await notice.getByRole("button").count()).toBe(0);
    }

    routes["/flaky"] = story("flaky");
    await show("page", { url: web.url("/flaky") });
    await press("Try again");
    await text(heading).toBe("Story flaky");

    await show("links");
    await text(page.locator("main")).toMatch(new RegExp(`Checked .*${new Date().getFullYear()}.*/later`));
    routes["/later"] = story("later");
    await press("Check again");
    await page.getByText("No broken links").waitFor();
    expect(web.count("/closed")).toBe(0);
  });

  test("a page's own brackets are no edit, and a change's link and a bookmark keep their versions", async () => {
    const routes: Record<string, Reply> = { "/": usage("one") };
    const { web, page, show, run, link } = await crawled(routes);
    const edits = page.locator("del, ins");
    routes["/"] = usage("two");
    await run("/api/recrawls", {});
    await show("page", { url: web.url(), tab: "versions" });
    await text(edits).toBe("one\ntwo");
    await text(page.locator(".diff p")).toBe("usage: tool [-h] [-v] {+1+} onetwo [x-]");
    await eventually(() => parameter(page, "to")).toBe("2");

    routes["/"] = usage("three");
    await run("/api/recrawls", {});
    await page.reload();
    await text(edits).toBe("one\ntwo");
    await show("changes");
    await text(edits).toBe("two\nthree\none\ntwo");
    await link("Version 1 → 2").click();
    await page.getByRole("heading", { name: "What changed" }).waitFor();
    await text(edits).toBe("one\ntwo");
  });

  test("a removed page shows its last good copy, whether it answers with an error or with 200", async () => {
    const routes: Record<string, Reply> = {
      "/": story("home", "/gone", "/soft", "/stays"),
      ...Object.fromEntries(["gone", "soft", "stays"].map((name) => [`/${name}`, story(name)])),
    };
    const { web, page, show, run, link, workspace } = await crawled(routes);
    routes["/gone"] = GONE;
    routes["/soft"] = html("Oops", "<p>Nothing is here.</p>", '<meta name="robots" content="noindex">');
    await run("/api/recrawls", {});
    for (const name of ["gone", "soft"]) {
      await show("page", { url: web.url(`/${name}`), tab: "text" });
      await text(page.locator(".prose")).toContain(words(name).slice(0, 40));
      await text(page.locator("h1")).toBe(`Story ${name}`);
      await text(page.locator(".notice")).toMatch(/^Removed from the site.*last good copy/);
      await link("Archived copy").click();
      await text(page.frameLocator("iframe").locator("body")).toContain(words(name).slice(0, 40));

      const { stdout, stderr } = await workspace.ok("show", web.url(`/${name}`));
      expect(stdout).toContain("Nothing is here");
      const good = await workspace.ok("show", web.url(`/${name}`), "--at", /--at (\S+)/.exec(stderr)![1]!);
      expect(good.stdout).toContain(`Story ${name}`);
    }
    await show("pages", { text: "story gone" });
    await text(page.locator("tbody tr")).toMatch(/^Story gone.*Removed$/);

    routes["/gone"] = story("back");
    await page.locator(".page-link").click();
    await page.getByRole("button", { name: "Try again" }).click();
    await text(page.locator("h1")).toBe("Story back");
    expect(await page.locator(".notice").count()).toBe(0);
  });

  test("the filter of Pages finds an address as the list shows it, in any case and normal form", async () => {
    const links = ["/café", "/cafe", encodeURI("/nfd/cafe\u0301"), "/titled", "http://bücher.test/straße", "/100%25"];
    const { page, show } = await crawled({ "/": story("home", links), "/titled": html("Le CAFÉ", words("le")) });
    await show("pages");
    await text(page.locator("tbody")).toContain("bücher.test/straße");
    const [cafes, books] = [["/caf%C3%A9", "/nfd/cafe%CC%81", "/titled"], ["/stra%C3%9Fe"]];
    const cases = [
      ...[
        ["café", cafes],
        ["BÜCHER.test/STRASSE", books],
        ["  CAFÉ ", cafes],
        ["xn--bcher-kva.test", books],
      ],
      ...[
        ["cafe\u0301", cafes],
        ["100%", ["/100%25"]],
        ["caf%c3%a9", cafes],
        ["/cafe", ["/cafe"]],
      ],
    ] as [string, string[]][];
    for (const [typed, found] of cases) {
      await page.getByLabel("Part of an address or a title").fill(typed);
      await page.keyboard.press("Enter");
      await paths(page).toEqual(found);
    }
  });

  test("Structure has a folder's own figures, and each opens a list of that length", async () => {
    const { web, page, show, link, all } = await crawled(FOLDERS);
    await show("structure");
    expect(await countsOfStructure(page, all)).toMatchObject({ "List its 11 URLs": 11, Pages: 7, Start: 1 });
    await show("structure", { at: `127.0.0.1:${web.port}/docs` });
    expect(await countsOfStructure(page, all)).toMatchObject(IN_DOCS);
    await page.locator(".bars").getByText("Pages").click();
    await paths(page).toEqual(["/docs/", "/docs/a", "/docs/api/b", "/docs/api/deep/d"]);
    await link("Take away the filter HTTP 2xx").click();
    await paths(page).toContain("/docs/gone");
  });

  test("a link in the text goes to its section, and one in the archived copy renames the view", async () => {
    const section = (id: string, title: string): string =>
      `<section id="${id}"><h2>${title}<a href="#${id}">¶</a></h2>${times(6, (at) => `<p>${words(id + at)}</p>`).join("")}</section>`;
    const { web, page, show, link } = await crawled({
      "/": html(
        "Guide",
        `<main><p>${words("intro")} Read <a href="#s-2">Usage</a>, <a href="/old#größe">sizes</a> or <a href="#none">nothing</a>.</p>
        ${section("s-1", "Usage")}${section("s-2", "Usage")}${section("s-3", "End")}</main>`,
      ),
      "/old": moved("/other", 301),
      "/other": html(
        "Other",
        `<main>${section("a", "First")}${section("größe", "How large")}${section("z", "Last")}</main>
        ${anchors("http://elsewhere.test/x")}<iframe src="/"></iframe>`,
      ),
    });
    const target = page.locator(".prose .target");
    const top = () => eventually(async () => Math.abs((await target.boundingBox())!.y)).toBeLessThan(100);
    await show("page", { url: web.url(), tab: "text" });
    for (const _ of times(2)) {
      await link("Usage").click();
      await text(target.locator("+ p")).toBe(words("s-20"));
      await top();
    }
    await link("nothing").click();
    await text(page.locator(".notice")).toBe("This page has no section “none”.");
    await link("sizes").click();
    await text(target).toBe("How large");
    await page.reload();
    await top();
    expect([parameter(page, "url"), parameter(page, "tab")]).toEqual([web.url("/other"), "text"]);

    await show("page", { url: web.url(), tab: "copy" });
    const [frame, heading] = [page.frameLocator("iframe.copy"), page.locator("h1")];
    await frame.getByText("sizes").click();
    await text(heading).toBe("Other");
    expect(parameter(page, "url")).toBe(web.url("/other"));
    await frame.locator('a[href*="elsewhere"]').click();
    await text(page.locator(".about")).toContain("elsewhere.test/x");
    await frame.getByText("Not in the archive").waitFor();
    for (const title of ["Other", "Guide"]) {
      await page.evaluate("history.back()");
      await text(heading).toBe(title);
    }
    expect(await page.locator("iframe.copy").getAttribute("sandbox")).toBe("");
  });

  test("the same holds for the routes of an application", async () => {
    const views = {
      "": `<h1>Home</h1><p>${words("home")} <a href="#/guide">guide</a> <a href="#/guide?id=end">its end</a></p>`,
      "#/guide": `<h1>Guide</h1><p>${words("guide")}</p><h2 id="end">The end</h2><p>${words("end")}</p>`,
    };
    const script = `const views = ${JSON.stringify(views)}; app.innerHTML = views[location.hash.split("?")[0]]`;
    const routes = { "/": html("App", `<main id="app"></main><script>${script}</script>`) };
    const { web, page, show, link } = await crawled(routes, { render: "always" }, ["--browser", executable!]);
    await show("page", { url: web.url(), tab: "text" });
    await link("its end").click();
    await text(page.locator(".prose .target")).toBe("The end");
    await show("page", { url: web.url(), tab: "copy" });
    await page.frameLocator("iframe").getByText("its end").click();
    await text(page.frameLocator("iframe").locator("h1")).toBe("Guide");
    await eventually(() => parameter(page, "url")).toMatch(/\/#\/guide/);
  });

  test.skipIf(!started)("all work on a cluster's crawl", async () => {
    const { db, founding } = await emptyCluster(started!);
    const routes: Record<string, Reply> = {
      ...FOLDERS,
      "/docs-2/x": html(
        "Café",
        `<main><p>${words("x")} <a href="/tool">tool</a> <a href="/twin#end">twin</a></p></main>`,
      ),
      "/tool": usage("one"),
      "/twin": story("a"),
      "/docs/no.css": served("text/css", "a {}"),
    };
    const flags = ["--db", db, "--queue", founding.queue, "--archive", founding.archive];
    const { web, page, show, link, press, all } = await crawled(routes, {}, flags);
    const [main, heading] = [page.locator("main"), page.locator("h1")];

    await show("structure", { at: `127.0.0.1:${web.port}/docs` });
    expect(await countsOfStructure(page, all)).toMatchObject(IN_DOCS);
    await show("pages", { text: " CAFE\u0301 ", order: "recent" });
    await paths(page).toEqual(["/docs-2/x"]);
    await show("search", { q: "usage" });
    await text(page.locator(".hit")).toBe("Tool");
    await link("Duplicates").click();
    await text(page.locator(".entries")).toMatch(/Original.*\/twin.*\/docs\/a/);
    await link("Broken links").click();
    await text(main).toMatch(/Checked.*\/docs\/gone/);

    await show("page", { url: web.url("/docs-2/x"), tab: "copy" });
    await page.frameLocator("iframe").getByText("tool", { exact: true }).click();
    await text(heading).toBe("Tool");
    await link("Links in").click();
    await paths(page).toEqual(["/docs-2/x"]);

    Object.assign(routes, { "/tool": usage("two"), "/docs/api/deep/d": GONE, "/docs/api/b": { status: 502 } });
    await link("Changes").click();
    await press("Look for changes");
    await text(page.locator(".notice")).toMatch(/checked 12 pages, and could not check 1 page,.*502/);
    await link("1 page").click();
    await paths(page).toEqual(["/docs/api/b"]);
    await page.goBack();
    routes["/docs/api/b"] = FOLDERS["/docs/api/b"];
    await press("Try those again");
    await eventually(() => web.count("/docs/api/b")).toBe(3);
    await link("Version 1 → 2").click();
    await text(page.locator("del, ins")).toBe("one\ntwo");
    await show("page", { url: web.url("/docs/api/deep/d"), tab: "text" });
    await text(main).toMatch(/Removed from the site.*Story d/);

    await show("page", { url: web.url("/docs/no.css") });
    await press("Get this page");
    await text(main).toContain("text/css");
  });
});
