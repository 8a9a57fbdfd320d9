import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { pixel } from "../mirror/support.js";
import { html, story, tree, words } from "../support/pages.js";
import { type Reply, serve, served } from "../support/web.js";
import { Workspace } from "../support/workspace.js";
import { browsing, executable } from "./browser.js";
import { eventually, serving } from "./support.js";

const TOKEN = "a-secret-for-the-test";
const IMAGE_WIDTH = (image: HTMLImageElement): number => image.naturalWidth;

describe.skipIf(!executable)("the web page", () => {
  const opened = browsing();

  test("goes on past a limit of bytes", async () => {
    const [web, { origin, run, status }, { page }] = [await serve(tree(20)), await serving(), await opened()];
    await run("/api/crawls", { seeds: [web.url("/n/0")], maxBytes: 1, sitemaps: false });
    await page.goto(origin);
    await page.getByRole("button", { name: "Resume without the limit" }).click();
    await eventually(async () => (await status()).fetched).toBe(20);
  });

  test("leads, with a token, from an empty folder to a hit, a thumbnail, a diff and a download", async () => {
    const bird = (colour: string): string =>
      html(
        "Bird",
        `<main><p>${words("bird")}. The kingfisher is ${colour}.</p><img src=/bird.png alt="A kingfisher"></main>`,
      );
    const routes: Record<string, Reply> = {
      "/": story("home", "/bird"),
      "/bird": bird("blue"),
      "/bird.png": served("image/png", pixel(20, 90, 200)),
    };
    const web = await serve(routes);
    const { origin, json } = await serving(["--token", TOKEN], new Workspace(), TOKEN);
    const { page, mishaps, link, enter } = await opened();

    await page.goto(origin);
    await page.locator("[name=token]:focus").waitFor();
    await enter("Token", "not-the-token");
    await page.getByText("That is not this server's token").waitFor();
    await enter("Token", TOKEN);
    await page.locator("[name=seeds]:focus").waitFor();
    expect(await page.getByText("credentials go only to the sites").count()).toBe(0);
    await page.getByLabel("Contact other sites").uncheck();
    await enter("Address of the site", "no address");
    await page.getByRole("alert").getByText("is not a URL").waitFor();
    await enter("Address of the site", web.url());
    await page.getByText("Complete", { exact: true }).waitFor();
    expect((await json("/api/settings")).options).toMatchObject({ external: false, assets: true });

    await page.keyboard.press("/");
    await page.keyboard.type("kingfisher\n");
    await eventually(() => page.locator(".thumbnail img").evaluate(IMAGE_WIDTH)).toBeGreaterThan(0);
    expect(await page.locator("mark").first().textContent()).toBe("kingfisher");

    routes["/bird"] = bird("orange");
    await link("Changes").click();
    await page.getByRole("button", { name: "Look for changes" }).click();
    await link("Version 1 → 2").click();
    await page.getByRole("heading", { name: "What changed" }).waitFor();
    await page.reload();
    await eventually(() => page.locator("del, ins").allTextContents()).toEqual(["blue.", "orange."]);
    await link("Version 1").click();
    await page.frameLocator("iframe").getByText("The kingfisher is blue").waitFor();

    await link("Export").click();
    const download = page.waitForEvent("download");
    await page.getByRole("button", { name: "Whole pages" }).click();
    expect(readFileSync(await (await download).path(), "utf8")).toContain("kingfisher is orange");
    expect(await page.context().cookies()).toEqual([]);
    expect(mishaps).toEqual([]);
  });

  test("stops and resumes a run, pages through a list, and knows when another process crawls", async () => {
    const pages = tree(100_000);
    const web = await serve((path) => ({ body: pages(path) ?? "", delayMs: 20 }));
    const { origin, post, workspace, child } = await serving();
    const { page, mishaps, button } = await opened();
    await post("/api/crawls", { seeds: [web.url("/n/0")], perHost: 1 });
    await page.goto(origin);
    await page.locator(".chart canvas").waitFor();
    await button("Stop").focus();
    for (const [pressed, key] of [
      ["Stop", "Tab"],
      ["Resume", "Shift+Tab"],
      ["Stop", "Tab"],
    ] as const) {
      await page.getByRole("button", { name: pressed, disabled: false }).and(page.locator(":focus")).press("Enter");
      await page.getByRole("button", { name: pressed, disabled: true }).and(page.locator(":focus")).waitFor();
      await page.keyboard.press(key);
    }
    await page.getByRole("button", { name: "Resume", disabled: false }).waitFor();

    await page.goto(`${origin}/pages`);
    const first = page.locator("tbody tr").first();
    await page.getByRole("link", { name: "Next" }).click();
    await eventually(() => first.textContent()).not.toContain("/n/0");
    await page.getByRole("link", { name: "Previous" }).click();
    await eventually(() => first.textContent()).toContain("/n/0");
    await page.getByLabel("State").selectOption("queued");
    await eventually(() => first.textContent()).toContain("Queued");

    await page.goto(origin);
    workspace.start("crawl");
    await page.getByText("Another process is crawling").waitFor();
    expect(await button("Stop").isDisabled()).toBe(true);
    child.kill("SIGINT");
    await page.getByRole("alert").getByText("Trying again").waitFor();
    expect(mishaps).toEqual([]);
  });

  test("after a wrong address, asks for another, says where the login goes, and gives no outdated all-clear", async () => {
    const web = await serve({ "/": story("home", "/gone") });
    const { origin, run, report } = await serving(["--user", "name:secret", "--no-external"]);
    await run("/api/crawls", { seeds: [web.url("/typo").replace("http:", "https:")], retries: 0 });
    const outdated = { result: await report("/api/findings"), current: false };
    const { page, enter } = await opened();
    await page.goto(origin);
    await page.getByRole("link", { name: "Correct or remove the address" }).click();
    await page.getByText("credentials go only to the sites").waitFor();
    await enter("Address 1", web.url());
    await page.getByRole("button", { name: "Recrawl all", disabled: false }).waitFor();

    await page.route("**/api/findings*", (route) => route.fulfill({ json: outdated }));
    await page.getByRole("link", { name: "Broken links" }).click();
    await page.getByText("of the last check").waitFor();
    expect(await page.getByText("No broken links").count()).toBe(0);
    await page.unrouteAll();
    await page.getByText("404 Not Found").waitFor();
  });

  test("shows markup and scripts as text in every view, and archived copies reach nobody", async () => {
    const outside = await serve({});
    const markup = `<img id=planted src=x onerror=alert(1)><script>alert(2)</script>`;
    const text = markup.replaceAll("<", "&lt;");
    const path = `/${encodeURIComponent(markup)}/page?${encodeURIComponent(markup)}`;
    const hostile = (version: string): string =>
      html(
        `Trouble ${text}`,
        `<main><h1>Trouble</h1><p>${words("trouble")} trouble ${text} ${version} ${text} [click](javascript:alert(3))</p>
        <a href="javascript:alert(4)">script</a> <a href="/#${text}">anchor</a> <a href="/gone${path}">gone</a>
        <a id=away href="${outside.url("/link")}" ping="${outside.url("/ping")}">away</a>
        <img id=saved src="/pixel.png" onload="alert(5)"><img src="/drawing.svg" alt="trouble ${text}">
        <img src="${outside.url("/image")}"><iframe src="${outside.url("/frame")}"></iframe>
        <form action="${outside.url("/form")}"><button>Send</button></form><script>alert(6)</script></main>`,
        `<link rel=stylesheet href="/style.css"><meta http-equiv=refresh content="0;url=${outside.url("/refresh")}">`,
      );
    const routes: Record<string, Reply> = {
      "/": story("home", path, `/copy${path}`),
      [path]: hostile("before"),
      [`/copy${path}`]: hostile("before"),
      "/style.css": served("text/css", `h1 { color: rgb(0, 100, 0); background: url(${outside.url("/background")}) }`),
      "/pixel.png": served("image/png", pixel(20, 90, 200)),
      "/drawing.svg": served(
        "image/svg+xml",
        `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="alert(7)"><script>alert(8)</script>
        <image href="${outside.url("/in-drawing")}"/></svg>`,
      ),
    };
    const web = await serve(routes);
    const { origin, run } = await serving(["--no-external"]);
    await run("/api/crawls", { seeds: [web.url()], assets: true, render: "never", concurrency: 1 });
    routes[path] = routes[`/copy${path}`] = hostile("after");
    const { archivePath } = await run("/api/recrawls", { all: true });
    const requestsOfCrawl = web.requests.length;

    const { page, mishaps } = await opened();
    const url = encodeURIComponent(web.url(path));
    const tabs = ["", "text", "text&as=source", "copy", "in", "out", "versions"].map(
      (tab) => `page?url=${url}&tab=${tab}`,
    );
    const views = ["", "search?q=trouble", "pages", "structure", "links", "changes", "duplicates", ...tabs];
    for (const view of [...views, `page?url=javascript:${encodeURIComponent(markup)}`]) {
      await page.goto(`${origin}/${view}`);
      await page.getByText("<img").first().waitFor();
      await eventually(() => page.locator(".spinner").count()).toBe(0);
      expect(await page.locator("#planted, body script, [href^=javascript]").count(), view).toBe(0);
    }

    await page.goto(`${origin}${archivePath}?url=${encodeURIComponent(web.url("/drawing.svg"))}`);
    expect(await page.evaluate("origin")).toBe("null");
    await page.goto(`${origin}${archivePath}?url=${url}`);
    expect(await page.evaluate("origin")).toBe("null");
    expect(await page.locator("h1").evaluate((heading) => getComputedStyle(heading).color)).toBe("rgb(0, 100, 0)");
    expect(await page.locator("#saved").evaluate(IMAGE_WIDTH)).toBeGreaterThan(0);
    expect(await page.evaluate(`fetch("${origin}/api/status", { mode: "no-cors" }).catch(() => "refused")`)).toBe(
      "refused",
    );
    await page.getByRole("button", { name: "Send" }).click();
    await page.locator("#away").click();
    await page.getByText("Not in the archive").waitFor();
    expect(mishaps).toEqual([]);
    expect(outside.requests).toEqual([]);
    expect(web.requests).toHaveLength(requestsOfCrawl);
  });

  test("shows a page that a script builds as the crawl's browser left it", async () => {
    const script = `document.querySelector("#root").innerHTML = "<h1>Built</h1><p>" + "${words("built")}" + "</p>"`;
    const web = await serve({ "/": html("Shell", `<div id="root"></div><script>${script}</script>`) });
    const { run, get, json } = await serving(["--browser", executable!]);
    const { archivePath } = await run("/api/crawls", { seeds: [web.url()], render: "always", external: false });
    expect(await json("/api/page", { url: web.url() })).toMatchObject({ rendered: true });
    expect((await json("/api/page/content", { url: web.url() })).markdown).toContain("# Built");
    expect(await (await get(archivePath, { url: web.url() })).text()).toContain('<div id="root"><h1>Built</h1>');
  });
});
