import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { launchOffline, view } from "../../bench/mirror/viewer.js";
import { reactApp, wordOf } from "../browser/react-app.js";
import { crawled } from "../support/crawls.js";
import { words } from "../support/pages.js";
import { chromium } from "../support/programs.js";
import { moved, type Reply, serve, served } from "../support/web.js";
import { tempFolder } from "../support/workspace.js";
import { filesIn, mirrored, pixel } from "./support.js";

const executable = chromium();
const SERVICE_WORKER = new URL("../../node_modules/@webrecorder/wabac/dist/sw.js", import.meta.url);

const STYLE = '@import "/more?v=2"; h1 { color: rgb(0, 100, 0); background: url(/pixel/1) }';
const integrity = `sha256-${createHash("sha256").update(STYLE).digest("base64")}`;

/** Its page is plain ASCII, and its charsets are in the headers alone. */
const SITE: Record<string, Reply> = {
  "/": moved("/home/"),
  "/home/": `<!doctype html><base href="/assets/"><title>Home</title>
    <link rel=stylesheet href="style" integrity="${integrity}" crossorigin>
    <h1>Home</h1><p></p><img srcset="/pixel/2 1x" width=80><script src="script" crossorigin></script>
    <iframe src="/russian"></iframe><iframe srcdoc="<img src=/pixel/3 width=50>"></iframe>`,
  "/assets/style": served("text/css", STYLE),
  "/more?v=2": served("text/css; charset=koi8-r", Buffer.from('h1::after { content: " \xcd\xc9\xd2" }', "latin1")),
  "/assets/script": served("text/javascript", 'document.querySelector("p").textContent = "Grüße"'),
  "/russian": served("text/html; charset=iso-8859-5", Buffer.from("<p>\xdc\xd8\xe0", "latin1")),
  "/pixel/1": served("image/png", pixel(250, 220, 90)),
  "/pixel/2": served("image/png", pixel(20, 90, 200)),
  "/pixel/3": served("image/png", pixel(20, 90, 200)),
};

/** Serves a WACZ in ranges, beside Webrecorder's service worker. */
function serveReplay(wacz: Buffer) {
  return serve((path, { headers }) => {
    if (path === "/sw.js") return served("text/javascript", readFileSync(SERVICE_WORKER));
    if (path !== "/site.wacz") return "<body>";
    const [, from, to] = /bytes=(\d+)-(\d*)/.exec(headers.range ?? "") ?? [];
    if (!from) return served("application/wacz", wacz, { "accept-ranges": "bytes" });
    const body = wacz.subarray(Number(from), to ? Number(to) + 1 : undefined);
    const range = `bytes ${from}-${Number(from) + body.length - 1}/${wacz.length}`;
    return { ...served("application/wacz", body, { "content-range": range }), status: 206 };
  });
}

const loadCollection = (url: string) => `(async () => {
  const { serviceWorker } = navigator;
  const controlled = new Promise((resolve) => (serviceWorker.oncontrollerchange = resolve));
  await serviceWorker.register("/sw.js");
  await controlled;
  await new Promise((resolve, reject) => {
    serviceWorker.onmessage = ({ data }) => data.error ? reject(data.error) : data.msg_type === "collAdded" && resolve();
    serviceWorker.controller.postMessage({ msg_type: "addColl", name: "site", file: { sourceUrl: location.origin + "/site.wacz" } });
  });
  const frame = document.body.appendChild(document.createElement("iframe"));
  await new Promise((onload) => Object.assign(frame, { onload, src: "/w/site/mp_/${url}" }));
})()`;

describe.skipIf(!executable)("in Chromium", { timeout: 60_000 }, () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchOffline(executable!);
  }, 60_000);
  afterAll(() => browser.close());

  test("a mirror opens from disk, and looks as the site does", async () => {
    const { web, summary, out, nameOf } = await mirrored(SITE);
    const online = await view(browser, web.url(), [web.url()]);
    const home = pathToFileURL(join(out, nameOf("/home/"))).href;
    const offline = await view(browser, home, ["file:"]);
    expect(offline.failed).toEqual([]);
    expect(offline.text).toContain("Grüße");
    expect(offline.screenshot.equals(online.screenshot)).toBe(true);

    const page = await browser.newPage();
    await page.goto(pathToFileURL(summary.start!).href, { waitUntil: "commit" });
    await page.waitForURL(home);
    await page.close();
  });

  test("a mirror's scripts run, from disk and from a server, and reach nothing that its markup does not name", async () => {
    const cdn = await serve({ "/lib.js?v=1": served("text/javascript", "library = 'library'") });
    const calls = `Promise.allSettled([
      fetch(live + "/api", { method: "POST", mode: "no-cors" }),
      ...["img", "script", "iframe"].map((name) => new Promise((done) =>
        document.body.append(Object.assign(document.createElement(name), { onload: done, onerror: done, src: live + "/" + name })))),
    ]).then(() => (document.title = eval("library") + " Grüße " + document.images[0].naturalWidth))`;
    const { web, out, nameOf } = await mirrored(
      (path, { headers }) =>
        ({
          "/": `<!doctype html><meta charset="utf-8"><body><img src="/dot"><script src="${cdn.url("/lib.js?v=1")}"></script>
            <script>live = "http://${headers.host}"</script><script src="/calls.js"></script>`,
          "/calls.js": served("text/javascript", `onload = () => ${calls}`),
          "/dot": served("image/png", pixel(1, 2, 3)),
        })[path],
      { render: "never", exclude: "/lib.js*" },
    );
    const names = new Set(filesIn(out));
    const host = await serve((path) =>
      names.has(path.slice(1))
        ? served(path.endsWith("html") ? "text/html" : "text/javascript", readFileSync(join(out, path)))
        : undefined,
    );
    web.requests.length = 0;
    for (const url of [pathToFileURL(join(out, nameOf("/"))).href, host.url(`/${nameOf("/")}`)]) {
      const page = await browser.newPage();
      await page.goto(url);
      await expect.poll(() => page.title(), { timeout: 20_000 }).toBe("library Grüße 1");
      await page.close();
    }
    expect([web.requests.map(({ path }) => path), cdn.count("/lib.js?v=1")]).toEqual([[], 2]);
  });

  test("a React application can be read from its mirror, and runs from its WACZ", { timeout: 180_000 }, async () => {
    const { web, site, out, nameOf } = await mirrored(await reactApp());
    const wacz = join(tempFolder(), "site.wacz");
    await site.export("wacz", { out: wacz });
    web.requests.length = 0;

    const page = await browser.newPage();
    const failed: string[] = [];
    page.on("requestfailed", (request) => failed.push(request.url()));
    await page.goto(pathToFileURL(join(out, nameOf("/"))).href);
    await page.getByText("Product 27").click();
    await page.getByText(wordOf(27, 5)).waitFor();
    await page.getByText("About").click();
    await page.getByText("narwhals").waitFor();
    expect(failed).toEqual([]);

    await page.goto((await serveReplay(readFileSync(wacz))).url());
    await page.evaluate(loadCollection(web.url("/products/27")));
    await page.frames()[1]!.getByText(wordOf(27, 5)).waitFor();
    await page.close();
    expect(web.requests).toEqual([]);
  });

  test("hash routes get files, and a page whose scripts work from disk is saved as it was sent", async () => {
    const views = {
      "": '<a href="#/a/b">on</a>',
      "#/a/b": `${words("route")}<a href="plain">out</a><a href="#/">back</a>`,
    };
    const plain = `<!doctype html><title>Plain</title><p>${words("plain")}<p id=late></p>
      <script>document.getElementById("late").textContent = "${words("late")}"</script>`;
    const { site, web, nameOf, textOf } = await mirrored(
      {
        "/": `<div id="root"></div><script>root.innerHTML = ${JSON.stringify(views)}[location.hash]</script>`,
        "/plain": plain,
      },
      { render: "always" },
    );
    expect(nameOf("/#/a/b")).toMatch(/^[^/]+\/index-a-b\.html$/);
    expect(textOf("/")).toContain('<a href="index-a-b.html#/a/b">on</a></div><script type="text/plain">');
    expect(textOf("/#/a/b")).toContain('<a href="plain.html">out</a><a href="index.html#/">back</a>');
    expect((await site.why(web.url("/plain"))).rendered).toBe(true);
    expect(textOf("/plain").replace(/<meta http-equiv.*?>/, "")).toBe(plain);
  });

  test("a frame's content shows once in a page that is saved as it was rendered", async () => {
    const { nameOf, textOf } = await mirrored(
      {
        "/": `<!doctype html><title>Outer</title><p>${words("outer")}</p><iframe src="/inner"></iframe>
          <iframe src="/inner?unseen" hidden></iframe><div>after</div><script type="module"></script>`,
        "/inner": "<!doctype html><html><head><title>Inner</title></head>\n<body><p>framed words",
      },
      { render: "always" },
    );
    expect(textOf("/").match(/framed words/g)).toHaveLength(1);
    expect(textOf("/")).toContain('<template src="inner.html"></template>');
    expect(textOf("/").match(/<iframe[^>]*>/g)).toEqual([expect.stringContaining("hidden")]);
    expect(nameOf("/inner")).toMatch(/inner\.html$/);
  });

  test.each([0, 3100])("Webrecorder replays a page from a WACZ with %i more, with the site gone", async (more) => {
    const others = Array.from({ length: more }, (_, index) => `/other/${index}`);
    let [isUp, isRefusing] = [true, false];
    const web = await serve((path, { headers }) => {
      if (!isUp) return (request) => request.socket.destroy();
      if (isRefusing && /^\/(assets|pixel)/.test(path)) return { status: 403, body: "No" };
      if (path !== "/assets/script") return path.startsWith("/other/") ? path : SITE[path];
      const script = SITE[path] as ReturnType<typeof served>;
      return headers["if-none-match"] ? { status: 304 } : { ...script, headers: { ...script.headers, etag: '"1"' } };
    });
    const { site } = await crawled(["/", ...others].map(web.url), { assets: true, guards: false });
    // The latest captures are then revisit records, a 304 after a 403, and 403s.
    for (isRefusing of more === 0 ? [true, false, true] : []) await site.recrawl({ all: true });
    const out = join(tempFolder(), "site.wacz");
    await site.export("wacz", { out });
    isUp = false;
    web.requests.length = 0;

    const replay = await serveReplay(readFileSync(out));
    const page = await browser.newPage();
    await page.goto(replay.url());
    await page.evaluate(loadCollection(web.url()));
    const shown = await page.frames()[1]!.evaluate(`[
      getComputedStyle(document.querySelector("h1")).color,
      document.querySelector("p").textContent,
      document.querySelector("img").naturalWidth,
    ]`);
    await page.close();
    expect(shown).toEqual(["rgb(0, 100, 0)", "Grüße", 1]);
    expect(web.requests).toEqual([]);
  });
});
