import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { open, type Site } from "../../src/index.js";
import { crawled } from "../support/crawls.js";
import { anchors, html, story, times, words } from "../support/pages.js";
import { type Reply, serve } from "../support/web.js";
import { collect, Workspace } from "../support/workspace.js";
import { executable, javascript } from "./support.js";

vi.setConfig({ testTimeout: 240_000 });

const HELPERS = `const $ = (css) => document.querySelector(css), get = (url, init) => fetch(url, init).then((reply) => reply.text());
  let n = 0; const more = async (url = "/rows/" + ++n) => { list.insertAdjacentHTML("beforeend", await get(url)); if (n === 2) $("ul + *").remove() };`;
const rows = (batch: number, each = 3): string =>
  times(each, (n) => `<li>Parcel ${each * batch + n} left. ${words(`${batch} ${n}`, 12)}</li>`).join("");
const LIST = `<ul id="list">${rows(0)}</ul>`;
const page = (title: string, body: string, code: string): string =>
  html(title, `<main><h1>${title}</h1><p>${words(title, 400)}</p>${body}</main><script>${HELPERS}${code}</script>`);
const parcelsIn = (text: string): number[] => [...text.matchAll(/Parcel (\d+) left/g)].map(([, n]) => Number(n));

/** Crawls pages that the front page links to. `/rows/N` and `/text/WORD` answer too. */
async function crawlOf(pages: Record<string, Reply>, options = {}) {
  const web = await serve((path) => {
    const [, kind, name] = path.split("/");
    if (kind === "rows") return rows(Number(name));
    if (kind === "text") return `<p>${name} ${words(name!, 20)}</p>`;
    return path === "/" ? story(0, Object.keys(pages)) : pages[path];
  });
  const { site, summary } = await crawled(web.url(), { external: false, guards: false, timeout: 90, ...options });
  const textOf = async (path: string) => (await site.document(web.url(path))).text;
  return { web, site, summary, textOf };
}

describe.skipIf(!executable)("controls that reveal more", () => {
  test("are pressed to the end, by label in any language, by name or by place, and each state is kept", async () => {
    const turn =
      'async (to) => { list.innerHTML = await get("/rows/" + to); count.textContent = "Page " + (to + 1) + " of 3" }';
    const lists = {
      "/german": page("German", `${LIST}<button onclick="more()">Mehr laden</button>`, "setInterval(() => {}, 500)"),
      "/japanese": page("Japanese", `${LIST}<a href="#" onclick="more(); return false">もっと見る</a>`, ""),
      "/icon": page("Icon", `${LIST}<button onclick="more()"><svg width="9" height="9"></svg></button>`, ""),
      "/plain": page(
        "Plain",
        `${LIST}<div class="load-more"><span>Zaidi</span></div>`,
        '$(".load-more span").onclick = () => more()',
      ),
      "/next": page(
        "Next",
        `${LIST}<nav><button disabled>‹</button><span id="count">Page 1 of 3</span><button id="on">›</button></nav>`,
        `on.onclick = () => { on.disabled = ++n === 2; history.pushState(0, "", "?p=" + n); (${turn})(n) }`,
      ),
      "/numbers": page(
        "Numbers",
        `${LIST}<div class="pagination"><i id="count"></i>${times(3, (n) => `<button onclick="turn(${n})">${n + 1}</button>`).join("")}</div>`,
        `const turn = ${turn}`,
      ),
    };
    const tab = (name: string) =>
      `<button role="tab" aria-controls="panel" onmousedown="show('${name}')">${name}</button>`;
    const { web, site, summary, textOf } = await crawlOf({
      ...lists,
      "/tabs": page(
        "Tabs",
        `<div role="tablist">${tab("herons")}${tab("egrets")}</div><div id="panel" role="tabpanel"><p>storks</p></div>
        <details ontoggle="get('/text/cranes').then((text) => this.insertAdjacentHTML('beforeend', text))"><summary>Cranes</summary></details>`,
        'const show = async (name) => { document.cookie = "tab=" + name; panel.innerHTML = await get("/text/" + name) + "<a href=/" + name + ">on</a>" }',
      ),
    });
    // Their text would leave out the rows, which all these pages share.
    const documentOf = async (path: string) => `${await site.show(web.url(path), { rendered: true })}`;
    for (const path of Object.keys(lists)) expect([path, parcelsIn(await documentOf(path))]).toEqual([path, times(9)]);
    expect(await textOf("/tabs")).toMatch(/storks.*herons.*egrets.*cranes/s);
    expect([web.count("/herons"), web.count("/egrets"), web.paths("/next?")]).toEqual([1, 1, []]);
    expect(web.requests.filter(({ headers }) => headers.cookie)).toEqual([]);
    expect(summary.rendering.unpressed).toBeUndefined();
  });

  test("nothing that acts leaves the browser, whatever its label says, and the summary tells of what was left", async () => {
    const acts = ["Buy more", "Alle löschen", "购买", "Ostaa heti", "", '<i class="fa-trash"></i>'];
    const after = (button: string) => `${LIST}${button}`;
    const { web, summary, textOf } = await crawlOf(
      {
        "/acts": page(
          "Acts",
          acts.map((label) => after(`<button onclick="get('/acted')">${label}</button>`)).join(""),
          "",
        ),
        "/lies": page(
          "Lies",
          [
            "get('/items/7/delete').catch(() => list.append('Failed'))",
            "get('/api/x', { method: 'POST', body: '{&quot;sku&quot;:7}' })",
            "location = '/subscribe?plan=1'",
            "setTimeout(() => get('/vote?id=7'), 900)",
          ]
            .map((code, n) => after(`<button class="${"abcd"[n]}" onclick="${code}">Show ${n + 2} more</button>`))
            .join(""),
          "",
        ),
        "/form": page(
          "Form",
          `<form action="/acted" onsubmit="get('/acted')">${after("<button>Load more</button>")}</form>`,
          "",
        ),
      },
      { render: "always" },
    );
    expect(web.paths().sort()).toEqual(["/", "/acts", "/form", "/lies"]);
    expect(await textOf("/lies")).not.toContain("Failed");
    expect(summary.rendering.unpressed).toMatchObject([{ cause: "acts", pages: 3 }]);
  });

  test("a list without end is cut, and one that is not pressed is named", async () => {
    const code =
      'const add = () => list.insertAdjacentHTML("beforeend", "<li>Parcel " + (n++ + 3) + " left the depot at dawn")';
    const routes = { "/endless": page("Endless", `${LIST}<button onclick="add()">Load more</button>`, code) };
    const { web, summary, textOf } = await crawlOf(routes);
    expect(parcelsIn(await textOf("/endless"))).toEqual(times(103));
    expect(summary.rendering.unpressed).toEqual([{ cause: "bounds", pages: 1, example: web.url("/endless") }]);
    const { stderr } = await new Workspace().ok("crawl", web.url(), "--render", "never");
    expect(stderr).toMatch(/On 1 page, a control that may show more was left.*\/endless.*--render auto/s);
    expect((await crawlOf(routes, { reveal: false })).summary.rendering.rendered).toBe(0);
  });

  test("a consent dialog that blocks the page is refused, or accepted if it must be", async () => {
    const wall = (key: string, buttons: string[]) =>
      html(
        key,
        `<div id="root"></div><div id="wall" style="position:fixed;inset:0"><p>Wir nutzen Cookies.</p>
        ${buttons.map((label) => `<button onclick="go(this.textContent)">${label}</button>`).join("")}</div><script>${HELPERS}
        const go = async (label) => { wall.remove(); root.innerHTML = await get("/text/" + label.split(" ")[1]) }</script>`,
      );
    const { web, textOf } = await crawlOf({
      "/either": wall("Either", ["Alle akzeptieren", "Nur notwendige"]),
      "/only": wall("Only", ["Ablehnen und abonnieren", "Bin einverstanden"]),
    });
    expect(web.paths("/text/").sort()).toEqual(["/text/einverstanden", "/text/notwendige"]);
    expect(await textOf("/either")).toMatch(/^notwendige/);
  });
});

describe.skipIf(!executable)("other ways to content", () => {
  test("a long list in a pane that reuses its rows is read whole", async () => {
    const code = `const draw = () => [...list.children].forEach((row, at) => {
      const n = Math.min(Math.floor(pane.scrollTop / 40), 288) + at;
      row.style.cssText = "position:absolute;top:" + 40 * n + "px"; row.textContent = "Parcel " + n + " left" }); pane.onscroll = draw; draw()`;
    const body = `<div id="pane" style="height:400px;overflow:auto"><ul id="list" style="position:relative;height:12000px;margin:0">${"<li></li>".repeat(12)}</ul></div>`;
    const { textOf } = await crawlOf({ "/virtual": page("Virtual", body, code) }, { render: "always" });
    expect(parcelsIn(await textOf("/virtual"))).toEqual(times(300));
  });

  test("a script that adds to pages without a sign is found, and others cost a request or two renderings", async () => {
    const menu = `<nav>${anchors(times(8, (n) => `/#${n}`))}</nav>`;
    const whole = (key: string, script: string) =>
      html(key, `${menu}<main><p>${words(key, 400)}</p></main><script src="${script}"></script>`);
    const pages = times(6, (n) => [
      n < 3 ? `/shop/${n}` : `/news/${n}`,
      whole(`${n}`, n < 3 ? "/shop.js" : "/menu.js"),
    ]);
    const scripts = {
      "/shop.js": javascript(
        'fetch("/text/added" + document.title).then((r) => r.text()).then((t) => document.querySelector("main").innerHTML += t.repeat(4))',
      ),
      "/menu.js": javascript('document.body.classList.add("ready")'),
    };
    const { web, summary, textOf } = await crawlOf({ ...Object.fromEntries(pages), ...scripts });
    for (const n of times(3)) expect(await textOf(`/shop/${n}`)).toContain(`added${n}`);
    expect([summary.rendering.rendered, web.count("/menu.js"), web.count("/shop.js")]).toEqual([3, 1, 1]);

    const idle = await crawlOf({
      ...Object.fromEntries(times(9, (n) => [`/news/${n}`, whole(`${n}`, "/idle.js")])),
      "/idle.js": javascript('fetch("/text/ran")'),
    });
    expect(idle.web.count("/text/ran")).toBe(2);
  });

  test("--click, --wait-for and interact, whose requests pass the gates", async () => {
    const code =
      '$(".door").onclick = () => setTimeout(async () => { room.innerHTML = await get("/text/kingfisher") }, 5500)';
    const routes = { "/house": page("House", '<span class="door">Knock</span><div id="room"></div>', code) };
    const { summary, textOf } = await crawlOf(routes, { click: [".door", ".none"], waitFor: "#room p" });
    expect(await textOf("/house")).toContain("kingfisher");
    expect(summary.rendering.matches).toEqual({ ".door": 1, ".none": 0, "#room p": 1 });

    const own = await crawlOf(routes, {
      exclude: "/text/barred",
      async interact(tab) {
        if (!tab.url().endsWith("/house")) return tab.request.get(`${tab.url()}text/past`);
        await tab.evaluate(
          'get("/text/barred").catch(() => get("/text/heron")).then((text) => { room.innerHTML = text })',
        );
        await tab.locator("#room p").waitFor();
      },
    });
    expect(await own.textOf("/house")).toContain("heron");
    expect(own.web.paths("/text/")).toEqual(["/text/heron"]);
    expect(own.summary.rendering.interactErrors).toEqual({
      pages: 1,
      first: expect.stringContaining("dragline makes all requests"),
    });
    await expect(own.site.crawl([], { click: "a[" })).rejects.toThrow("not a usable CSS selector");
    await expect(own.site.crawl([], { screenshots: true, render: "never" })).rejects.toThrow(
      "--screenshots needs a browser",
    );
  });

  test("screenshots are taken of stored pages too, and outlast a recrawl, a prune and a repair", async () => {
    let height = 2000;
    const web = await serve((path) =>
      path === "/"
        ? html("Tall", `<p style="height:${height}px;margin:0">${words(height)}</p>`, "<style>body{margin:0}</style>")
        : undefined,
    );
    const { site } = await crawled(web.url(), { render: "always" });
    const sizeIn = async (crawl: Site) => {
      const png = await crawl.show(web.url(), { screenshot: true });
      return [png.toString("latin1", 1, 4), png.readUInt32BE(16), png.readUInt32BE(20)];
    };
    await expect(sizeIn(site)).rejects.toThrow("--screenshots");
    await site.crawl([], { screenshots: true });
    expect([await sizeIn(site), await collect(site.changes())]).toEqual([["PNG", 1280, 2000], []]);
    height = 3000;
    await site.recrawl({ all: true });
    await site.recrawl({ all: true });
    await site.prune({ keepVersions: 1 });
    expect([await sizeIn(site), (await site.verify()).faults]).toEqual([["PNG", 1280, 3000], []]);
    await site.close();
    rmSync(join(site.dir!, "crawl.db"));
    const again = await open(site.dir!);
    await again.repair();
    expect([await sizeIn(again), (await again.verify()).faults]).toEqual([["PNG", 1280, 3000], []]);
    await again.close();
  });
});
