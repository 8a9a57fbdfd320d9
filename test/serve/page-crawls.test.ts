import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import type { Locator, Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import { emptyCluster, hasServers, servers } from "../cluster/support.js";
import { html, story, times, tree, words } from "../support/pages.js";
import { serve } from "../support/web.js";
import { Workspace } from "../support/workspace.js";
import { browsing, executable } from "./browser.js";
import { eventually, serving } from "./support.js";

const TOKEN = "a-secret-for-the-test";
const started = executable && hasServers ? servers() : undefined;

async function downloaded(page: Page, button: Locator): Promise<string> {
  const [download] = await Promise.all([page.waitForEvent("download"), button.click()]);
  return readFileSync(await download.path(), "utf8");
}

/** An address of this machine at which nothing listens. */
async function closedAddress(): Promise<string> {
  const server = createServer();
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  const { port } = server.address() as { port: number };
  await new Promise((closed) => server.close(closed));
  return `http://127.0.0.1:${port}/`;
}

describe.skipIf(!executable)("the web page's crawls", () => {
  const opened = browsing();

  test("a second site is a second crawl, which can be switched to, renamed and deleted", async () => {
    const [birds, fish] = [
      await serve({ "/": story("bird", "/tit"), "/tit": story("tit") }),
      await serve({ "/": story("fish") }),
    ];
    const { origin, json } = await serving(["--no-external"]);
    const { page, mishaps, button, link, field, enter, shown } = await opened();
    const crawlOf = (address: string | null) => new URL(address!, origin).searchParams.get("crawl");
    const names = async () => (await json("/api/catalog")).items.map(({ name }: { name: string }) => name);
    await page.goto(origin);
    await enter("Address of the site", birds.url());
    await shown("Complete");

    await link("Settings").click();
    await enter("Add addresses to this crawl", fish.url());
    await button("Make a new crawl").click();
    expect(await field("Address of the site").inputValue()).toBe(fish.url());
    expect(await field("Contact other sites").isDisabled()).toBe(true);
    await field("At most this many links deep").fill("3");
    await button("Start crawl").click();
    await page.getByRole("heading", { name: `127.0.0.1:${fish.port}` }).waitFor();
    await shown("Complete");
    const id = crawlOf(page.url())!;
    expect(await json("/api/settings", { crawl: id })).toMatchObject({ seeds: [fish.url()], options: { depth: 3 } });
    const first = await json("/api/settings");
    expect([first.seeds, first.options.depth]).toEqual([[birds.url()], undefined]);

    await link("Pages").click();
    await shown("Story fish");
    const addresses = await page.locator('a[href^="/"]').evaluateAll((all) => all.map((a) => a.getAttribute("href")));
    expect(new Set(addresses.map(crawlOf))).toEqual(new Set([id]));
    await field("Crawl in view").selectOption("default");
    await shown("Story tit");
    expect(await page.getByText("Story fish").count()).toBe(0);
    await page.goBack();
    await shown("Story fish");

    await page.goto(origin);
    await button(`Rename 127.0.0.1:${fish.port}`).click();
    await page.keyboard.type("Fish <b>\n");
    await button("Delete Fish <b>").click();
    await page.keyboard.press("Enter");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    expect(await names()).toEqual([`127.0.0.1:${birds.port}`, "Fish <b>"]);
    await page.keyboard.press("Enter");
    await button("Delete crawl").click();
    await button("Delete Fish <b>").waitFor({ state: "detached" });
    expect(await names()).toHaveLength(1);
    await page.goto(`${origin}/pages?crawl=${id}`);
    await shown("There is no such crawl");
    expect(mishaps).toEqual([]);
  });

  test.skipIf(!started)("a cluster's crawl is started, changed and renamed, and cannot be deleted", async () => {
    const web = await serve({ "/": story("home", "/a"), "/a": story("a", "/deep"), "/deep": story("deep") });
    const { db, founding } = await emptyCluster(started!);
    const { origin, json } = await serving([
      "--db",
      db,
      "--queue",
      founding.queue,
      "--archive",
      founding.archive,
      "--no-external",
    ]);
    const { page, mishaps, button, link, field, enter, shown } = await opened();
    const fetched = () => eventually(() => page.locator(".figures strong").first().textContent());
    await page.goto(origin);
    await field("At most this many links deep").fill("1");
    await enter("Address of the site", web.url());
    await page.getByRole("button", { name: "Recrawl all", disabled: false }).waitFor();
    await fetched().toBe("2");

    await link("Settings").click();
    await field("Name").fill("Shared");
    await enter("At most this many links deep", "2");
    await fetched().toBe("3");
    await shown("Complete");
    expect((await json("/api/settings")).options.depth).toBe(2);

    await link("All crawls").click();
    await button("Rename Shared").waitFor();
    expect(await page.locator(".crawls .badge.good").textContent()).toBe("Complete");
    expect(await page.getByRole("button", { name: "Delete Shared", disabled: false }).count()).toBe(0);
    expect(mishaps).toEqual([]);
  });

  test("the form has every option, reads pasted lists, and puts each error at its field", async () => {
    const web = await serve((path) => story(path));
    const { origin, json, finished } = await serving(["--no-external"]);
    const { page, mishaps, button, link, field, enter, shown } = await opened();
    const errorAt = async (label: string, text: string) => {
      await page.getByRole("alert").getByText(text).waitFor();
      await field(label).and(page.locator("[aria-invalid=true]:focus")).waitFor();
    };
    await page.goto(origin);
    await enter("Address of the site", `${web.url("/a/")}\nhtp://127.0.0.1:${web.port}/`);
    await errorAt("Address of the site", "line 2");
    await field("No addresses that match").fill("blog");
    await enter("Address of the site", ` 127.0.0.1:${web.port}/a/ 127.0.0.1:${web.port}/b/ `);
    await errorAt("No addresses that match", '“No addresses that match” "blog" can match nothing');
    await field("No addresses that match").fill('- /x/*, "/y/*"\r\n\n*.pdf /a,b\n');
    await enter("At most this many URLs", "many");
    await errorAt("At most this many URLs", "must be a whole number");
    await enter("At most this many URLs", "1,000");
    await shown("Complete");
    expect(await json("/api/settings")).toMatchObject({
      seeds: [web.url("/a/"), web.url("/b/")],
      options: { exclude: ["/x/*", "/y/*", "*.pdf", "/a,b"], maxPages: 1000, assets: true },
    });

    await link("Settings").click();
    await field("Name").waitFor();
    for (const { name, label } of (await json("/api/options")).items)
      expect(await field(label).count(), name).toBe(name === "remove" ? 0 : 1);
    await field("Refresh by itself").selectOption("other");
    await enter("Interval", "5s");
    await errorAt("Interval", "“Interval” must be a minute or more");
    await enter("Interval", "36h");
    await page.getByText(/Refreshes every 36 hours. Next: .*\d.* Last: none yet/).waitFor();

    const group = page.locator("summary", { hasText: "Limits" });
    await group.click();
    await field("Largest file").fill("big");
    await group.click();
    await button("Save").click();
    await errorAt("Largest file", "“Largest file” must be a size");
    await field("At most this many URLs").fill("");
    await enter("Largest file", "5MB");
    await button("Recrawl all").waitFor();
    await finished();
    const { options } = await json("/api/settings");
    expect([options.maxSize, options.maxPages, options.exclude.length]).toEqual([5e6, undefined, 4]);
    expect(mishaps).toEqual([]);
  });

  test("a mistyped port can be removed, and a mistyped scheme corrected", async () => {
    const web = await serve({ "/a/": story("a"), "/b/": story("b") });
    const [closed, secure] = [await closedAddress(), web.url("/b/").replace("http:", "https:")];
    const { origin, run, json } = await serving(["--no-external"]);
    await run("/api/crawls", { seeds: [web.url("/a/"), closed, secure], retries: 0 });
    const { page, button, link, shown } = await opened();
    await page.goto(origin);
    await link("Correct or remove the address").first().click();
    await page.locator(".seeds input:focus").waitFor();
    await button(`Remove ${closed}`).click();
    await page.getByPlaceholder(secure).fill(web.url("/b/"));
    await button("Save").click();
    await page.locator(".about .badge.good").waitFor();
    await shown("Story b");
    expect((await json("/api/settings")).seeds).toEqual([web.url("/a/"), web.url("/b/")]);
    expect(await page.locator(".notice").allTextContents()).toEqual([]);
  });

  test("a crawl whose only address answers 404 has failed, and says why after a restart", async () => {
    const web = await serve({});
    const first = await serving(["--no-external"]);
    await first.run("/api/crawls", { seeds: [web.url("/nothing")] });
    await first.stop();
    const { origin } = await serving([], first.workspace);
    const { page, link } = await opened();
    await page.goto(origin);
    await page.getByRole("alert").getByText("answers 404").waitFor();
    expect(await page.locator(".about .badge.bad").textContent()).toBe("Failed");
    await link("All crawls").click();
    expect(await page.locator(".crawls .badge.bad").textContent()).toBe("Failed");
  });

  test.each([1280, 390])(
    "no button moves, and a second click on Stop does nothing, at a width of %i",
    async (width) => {
      const pages = tree(100_000);
      const web = await serve((path) => ({ body: pages(path) ?? "", delayMs: 50 }));
      const { origin, post, status, stop } = await serving(["--no-external"]);
      await post("/api/crawls", { seeds: [web.url("/n/0")], perHost: 1 });
      const { page, button, shown } = await opened();
      const places = () =>
        Promise.all(["Stop", "Resume", "Recrawl all", "Recrawl due"].map((name) => button(name).boundingBox()));
      await page.setViewportSize({ width, height: 800 });
      await page.goto(origin);
      await page.locator(".chart canvas").waitFor();
      const before = await places();
      const click = () => page.mouse.click(before[0]!.x + 20, before[0]!.y + 10);
      await click();
      await page.getByRole("button", { name: "Resume", disabled: false }).waitFor();
      const posts: string[] = [];
      page.on("request", (request) => request.method() === "POST" && posts.push(request.url()));
      await click();
      await shown("Stopped");
      expect([await places(), posts, (await status()).running]).toEqual([before, [], false]);
      await stop();
      await page.getByText("Trying again").waitFor();
      expect(await places()).toEqual(before);
    },
  );

  test("the second click of two does not press what the first has brought under the pointer", async () => {
    const { origin, create, json } = await serving();
    await create({ name: "Kept" });
    const { page, button } = await opened();
    await page.goto(origin);
    await button("Delete Kept").click();
    await button("Delete crawl").hover();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await button("Cancel").click();
    expect((await json("/api/catalog")).items).toHaveLength(2);
  });

  test("records are shown, exports take filters, and a spreadsheet suits Excel while a program's CSV is whole", async () => {
    const card = (at: number) =>
      `<li class=card><h2><a href="/book/${at}">Café ${words(at, 3)}</a></h2><p class=price>$${at}.99</p></li>`;
    const web = await serve({
      "/": html("Books", `<main><h1>Books</h1><ul>${times(6, card).join("")}</ul><a href=/long>long</a></main>`),
      "/long": html(
        "Long",
        `<main><h1>Long</h1>${times(100, (at) => `<p>${words(at)} é.</p>`).join("")}<p>The last words.</p></main>`,
      ),
    });
    const { origin, run, get, workspace } = await serving(["--no-external"]);
    await run("/api/crawls", { seeds: [web.url()] });
    const { page, mishaps, button, link, field, enter, shown } = await opened();
    const file = (kind: string, name: string) => page.getByRole("region", { name: kind }).getByRole("button", { name });

    await page.goto(`${origin}/records`);
    await field("Type of record").selectOption("item");
    await shown("6 records");
    await field("Type of record").selectOption("");
    await page.getByText("More choices").click();
    await enter("A record for each", ".card");
    await enter("Fields of your own", "Cost=.price");
    await eventually(() => page.locator("th").allTextContents()).toEqual(["Cost", "type", "page"]);
    expect(await downloaded(page, button("CSV file"))).toMatch(/^\ufeffCost,type,page\r\n\$0.99,item,/);

    await enter("Fields of your own", "");
    await enter("A record for each", "p");
    await shown("The first 100 records. A download has all");

    await link("Export").click();
    const sheet = await downloaded(page, file("Spreadsheet", "CSV file"));
    expect(sheet).toMatch(/^\ufeffurl,title/);
    expect(/,"(Long\n[^"]*\[cut here[^"]*)"/.exec(sheet)![1]).toHaveLength(32_767);
    for (const kind of ["Link graph", "Broken links"])
      expect((await downloaded(page, file(kind, "CSV file")))[0]).toBe("\ufeff");
    const plain = Buffer.from(await (await get("/api/exports/csv")).arrayBuffer()).toString();
    expect(plain).toMatch(/^url,title.*The last words/s);
    expect(await workspace.ok("export", "csv")).toMatchObject({
      stdout: plain,
      stderr: expect.stringContaining("--spreadsheet"),
    });
    expect((await workspace.ok("export", "csv", "--spreadsheet")).stdout).toBe(sheet);
    expect((await workspace.run("check", "--no-external", "--format", "csv", "--spreadsheet")).stdout).toMatch(
      /^\ufeffseverity,/,
    );

    const rows = async () =>
      (await downloaded(page, file("JSON Lines", "Whole pages")))
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line));
    const { kind } = (await rows()).find(({ title }) => title === "Books");
    await field("No addresses that match").fill("/other, /long");
    expect(await rows()).toMatchObject([{ title: "Books" }]);
    await field("Kind of page").selectOption(kind);
    expect(await rows()).toHaveLength(1);
    await field("Kind of page").selectOption("thread");
    for (const empty of [
      file("JSON Lines", "Whole pages"),
      file("Spreadsheet", "CSV file"),
      file("Markdown", "ZIP file"),
    ]) {
      await empty.click();
      await empty.locator("+ .toast").getByText("the filters let nothing through").waitFor();
    }
    await field("Only addresses that match").fill("long");
    await file("Markdown", "ZIP file").click();
    await page.getByRole("alert").getByText("“Only addresses that match”").waitFor();
    expect(mishaps).toEqual([]);
  });

  test("leads to the setting for screenshots, and then shows the pages that have one", async () => {
    const web = await serve({ "/": story("home", "/gone") });
    const { origin, run, finished } = await serving(["--no-external", "--browser", executable!]);
    await run("/api/crawls", { seeds: [web.url()] });
    const { page, button, link, field } = await opened();
    await page.goto(`${origin}/screenshots`);
    await link("Go to that setting").click();
    await field("Take screenshots").and(page.locator(":focus")).press("Space");
    await button("Save").click();
    await button("Stop").waitFor();
    await finished();
    await link("Screenshots").click();
    const widths = () =>
      page.locator(".shots img").evaluateAll((all: HTMLImageElement[]) => all.map((image) => image.naturalWidth > 0));
    await eventually(widths).toEqual([true]);
  });

  test("signing out brings the form to a second tab, and ends the archive's address", async () => {
    const web = await serve({ "/": story("home") });
    const { origin, run } = await serving(["--token", TOKEN, "--no-external"], new Workspace(), TOKEN);
    const { archivePath } = await run("/api/crawls", { seeds: [web.url()] });
    const copy = async () => (await fetch(`${origin}${archivePath}?url=${web.url()}`)).status;
    const { page, button, enter } = await opened();
    await page.goto(origin);
    await enter("Token", TOKEN);
    await button("Sign out").waitFor();
    const other = await page.context().newPage();
    await other.goto(`${origin}/pages`);
    await other.getByText("Story home").waitFor();
    expect(await copy()).toBe(200);

    await button("Sign out").click();
    await other.getByLabel("Token").waitFor();
    expect([await copy(), await other.getByRole("alert").count()]).toEqual([404, 0]);
    await enter("Token", TOKEN);
    await other.getByText("Story home").waitFor();
  });
});
