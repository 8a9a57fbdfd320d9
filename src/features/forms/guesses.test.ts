import { expect, test } from "vitest";
import { crawled } from "../../../test/support/crawls.js";
import { html, story, times, words } from "../../../test/support/pages.js";
import { serve, served } from "../../../test/support/web.js";
import { tempSite, Workspace } from "../../../test/support/workspace.js";

const ROUTES = {
  "/": story("home", "/app/"),
  "/app/": html(
    "App",
    `<p>${words("app")}</p><script src="/js/main.js"></script><div data-url="/card" data-size="1/2"></div>
    <button onclick="location='/x/7'">Delete</button><script>go("/logout"); go("/photo.png"); fetch("/api/list")</script>`,
  ),
  "/js/main.js": served("text/javascript", 'open("help.html")'),
  "/api/list": served("application/json", '{"items":["\\/item\\/1"]}'),
};
const FOUND = ["/", "/api/list", "/app/", "/app/help.html", "/card", "/item/1", "/js/main.js"];

test.each([true, false])("reads scripts, JSON and data attributes (from the start: %s)", async (scriptLinks) => {
  const [web, site] = [await serve(ROUTES), await tempSite()];
  await site.crawl(web.url(), { scriptLinks, render: "never" });
  if (!scriptLinks) expect(web.paths()).toEqual(["/", "/app/"]);
  await site.crawl([], { scriptLinks: true });
  expect(web.paths().sort()).toEqual(FOUND);
  expect(await site.why(web.url("/item/1"))).toMatchObject({ guessed: "script", via: web.url("/api/list") });
});

test("stops where guesses keep missing, but not for a real link", async () => {
  const script = `<script>${JSON.stringify(times(300, (n) => `/none/${n}`))}</script>`;
  const web = await serve({ "/": html("Home", script), "/later": story("later", "/none/299") });
  const site = await tempSite();
  await site.crawl(web.url(), { scriptLinks: true, render: "never", concurrency: 1 });
  expect(web.paths("/none/")).toHaveLength(20);
  await site.crawl(web.url("/later"));
  expect(web.count("/none/299")).toBe(1);
});

test("ends on a site that answers every URL with the same scripts, even without guards", async () => {
  const code = '<script src="js/a.js"></script><script>go("a/x.html"); go("b/y.html")</script>';
  const web = await serve((path) => html(path, `<p>${words(path)}</p>${code}`));
  await (await tempSite()).crawl(web.url(), { scriptLinks: true, render: "never", guards: false, maxPages: 200 });
  expect(web.paths().length).toBeLessThan(15);
});

test("a guess that fails is no fault in the summary", async () => {
  const web = await serve({ "/": html("Home", '<script>go("/broken")</script>'), "/broken": { status: 500 } });
  const { stdout, stderr } = await new Workspace().ok(
    "crawl",
    web.url(),
    "--script-links",
    "--render",
    "never",
    "--retries",
    0,
  );
  expect(stdout + stderr).toContain("Script links: 1 URL guessed in this run, 0 found.");
  expect(stdout + stderr).not.toContain("Failed");
});

test("a signed-in crawl tries no guess that names a deed", async () => {
  const web = await serve({ "/": '<p>Jobs</p><script>go("/jobs/3/cancel"); go("/jobs/3/log")</script>' });
  await crawled(web.url(), { user: "ann:pw", scriptLinks: true, render: "never" });
  expect(web.paths()).toEqual(["/", "/jobs/3/log"]);
});
