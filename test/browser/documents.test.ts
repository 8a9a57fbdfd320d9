import { describe, expect, test } from "vitest";
import { serve, served } from "../support/web.js";
import { PRODUCTS, reactApp, wordOf } from "./react-app.js";
import { executable, javascript, script, sharedRig } from "./support.js";

describe.skipIf(!executable)("the rendered document", () => {
  const rig = sharedRig();
  const render = async (page: string) => rig.render((await serve({ "/": page })).url());

  test("a React application: routes, fetched data, a lazy chunk and a list that grows on scrolling", async () => {
    const web = await serve(await reactApp());
    const [home, product, about] = await Promise.all(
      ["/", "/products/7", "/about"].map((path) => rig.render(web.url(path))),
    );
    expect(home.text.match(/href="\/products\/\d+"/g)).toHaveLength(PRODUCTS);
    expect(home.text).not.toContain("enable JavaScript");
    expect(home.note).toBeUndefined();
    expect(product.text).toContain(wordOf(7));
    expect(product.text).toContain("<title>Product 7</title>");
    expect(about.text).toContain("narwhals");
    expect([web.count("/app.js"), web.count("/about")]).toEqual([1, 1]);
  });

  test("shadow trees are flattened, with their slots filled", async () => {
    const { text } = await render(`<x-a id="a"><b slot="s">given</b><i slot="none">unshown</i></x-a><script>
      const outer = a.attachShadow({ mode: "open" });
      outer.innerHTML = '<style>p{}</style><x-b><slot name="s">default</slot></x-b><slot name="t">fallback</slot>';
      outer.querySelector("x-b").attachShadow({ mode: "open" }).innerHTML = '<a href="/in">[<slot></slot>]</a>';
      </script><details><summary>fold</summary>inside</details><input value="v"><select><option>one</select><ul><li>item</ul>`);
    expect(text.replace(/<\/?slot.*?>/g, "")).toContain(
      '<x-a id="a"><x-b><a href="/in">[<b slot="s">given</b>]</a></x-b>fallback</x-a>' +
        '<details><summary>fold</summary>inside</details><input value="v"><select><option>one</option></select><ul><li>item</li></ul>',
    );
  });

  test("frames that show are written in, with links that still resolve", async () => {
    const other = await serve({
      "/x/far": script(`setTimeout(() => document.body.innerHTML = '<a href="there">far</a>', 200)`),
    });
    const web = await serve({
      "/": `<iframe src="/d/near"></iframe><iframe src="/unseen" hidden></iframe><iframe src="/missing"></iframe><iframe srcdoc="inline"></iframe>`,
      "/d/near": `<title>Frame</title><meta name="robots" content="noindex"><img srcset="a.png 1x, b.png 2x"><iframe src="${other.url("/x/far")}"></iframe>`,
      "/unseen": "tracker",
      "/set": '<frameset cols="*"><frame src="/unseen"></frameset>',
    });
    const { text } = await rig.render(web.url());
    expect(text).toContain(`<a href="${other.url("/x/there")}">far</a>`);
    expect(text).toContain(`srcset="${web.url("/d/a.png")} 1x, ${web.url("/d/b.png")} 2x"`);
    expect(text.match(/inline/g)).toHaveLength(1);
    expect(text).not.toMatch(/tracker|No such page|noindex|Frame/);
    expect((await rig.render(web.url("/set"))).text).toMatch(/<iframe src="\/unseen"><\/iframe>.*tracker/);
  });

  test("it is in UTF-8, and says so once", async () => {
    const body = Buffer.from('<meta charset="windows-1252"><p>caf\xe9 \x80', "latin1");
    const { text } = await rig.render((await serve({ "/": served("text/html", body) })).url());
    expect(text).toBe('<!DOCTYPE html>\n<html><head><meta charset="utf-8"></head><body><p>café €</p></body></html>');
  });

  test("text stays text, whatever the page does to its globals", async () => {
    const { text } =
      await render(`<form><input name="shadowRoot"><input name="parentNode">x</form><img name="createTreeWalker"><script>
      document.body.append("<b>&" + "long ".repeat(9000) + "end");
      document.body.appendChild(document.createElement("style")).append("</sty", "le><h1>out");
      JSON.stringify = Array.prototype.map = Document.prototype.createTreeWalker = window.observer = window.Promise = null;
      </script>`);
    expect(text).toContain(`&lt;b&gt;&amp;${"long ".repeat(9000)}end`);
    expect(text).toContain("<style>\\u003c/style><h1>out</style>");
  });

  test("timers, workers and a scrolling pane are waited for", async () => {
    const web = await serve({
      "/": `<div id="pane" style="height:300px;overflow:auto"><p style="height:900px">tall</p></div>${script(`
        pane.onscrollend = () => pane.scrollTop > 500 && document.body.append("bottom");
        setTimeout(() => setTimeout(() => new Worker("/w.js").onmessage = ({ data }) => document.body.append(data), 200), 200)`)}`,
      "/w.js": javascript('fetch("/data").then((reply) => reply.text()).then(postMessage)'),
      "/data": { body: "worked", delayMs: 100 },
    });
    expect((await rig.render(web.url())).text).toMatch(/worked.*bottom/);
  });

  test("a page with next to nothing to show is waited for longer, and one that fits the window is nudged", async () => {
    const long = `<p>${"A theme with words of its own. ".repeat(10)}</p>`;
    const web = await serve({
      "/slow": script("setTimeout(() => document.body.append('arrived'), 2200)"),
      "/drawn": `${long}<p id="wait">Loading…</p><script>const until = Date.now() + 400;
        (function draw() { Date.now() < until ? requestAnimationFrame(draw) : wait.append("arrived"); })()</script>`,
      "/short": `<p style="height:900px">tall</p>${script("onscroll = () => document.body.append('arrived')")}`,
    });
    for (const { text } of await Promise.all(["/slow", "/drawn", "/short"].map((path) => rig.render(web.url(path)))))
      expect(text).toContain("arrived");
  });

  test("clocks, polling, endless lists and unanswered requests all come to an end", async () => {
    const web = await serve({
      "/clock": script(
        "setInterval(() => { document.body.textContent = Date.now(); fetch('/poll?' + Date.now()); }, 200)",
      ),
      "/endless": script(
        `(onscroll = () => document.body.insertAdjacentHTML("beforeend", '<p style="height:2000px">more'))()`,
      ),
      "/waits": script("fetch('/never')"),
      "/never": () => {},
    });
    const results = await Promise.all([
      rig.render(web.url("/clock")),
      rig.render(web.url("/endless")),
      rig.render(web.url("/waits"), { timeoutMs: 5000 }),
    ]);
    expect(results.map(({ note }) => note)).toEqual([
      undefined,
      "the page goes on below 20 screens",
      "the page had not settled when its time was up",
    ]);
    expect(rig.asked.find(({ url }) => url.endsWith("/never"))!.signal.aborted).toBe(true);
  });

  // The GET form comes last, as a later navigation replaces a submission that has not yet begun.
  test("navigations are reported and not followed", async () => {
    const web = await serve({
      "/": `<form id="a" action="/find"><input name="q" value="1"></form><form id="b" action="/post" method="post"></form>
        <script>location = "/early"</script><a href="next">stayed</a><script>
        const steps = [() => open("/window"), () => b.submit(), () => history.back(), () => history.pushState(0, "", "/d/pushed"), () => a.submit()];
        steps.forEach((step, at) => setTimeout(step, at * 50));</script>`,
    });
    const { text, navigations } = await rig.render(web.url());
    expect(navigations.map(({ kind, url }) => `${kind} ${url.replace(web.origin, "")}`).sort()).toEqual([
      "history /d/pushed",
      "leave /early",
      "leave /find?q=1",
      "open /window",
    ]);
    expect(text).toContain(`<base href="${web.url("/d/pushed")}">`);
    expect(text).toContain("stayed");
    expect(web.paths()).toEqual(["/"]);
  });

  test("hash routes are found and can be rendered", async () => {
    const web = await serve({
      "/": `<a href="#/a">a</a><a href="#!b">b</a><a href="#top">top</a>${script('document.body.append("at " + location.hash)')}`,
    });
    expect((await rig.render(web.url())).hashRoutes).toEqual([web.url("/#/a"), web.url("/#!b")]);
    for (const route of ["#/a", "#!b"]) expect((await rig.render(web.url(`/${route}`))).text).toContain(`at ${route}`);
  });

  test("a page finds nothing that an earlier one stored", async () => {
    const web = await serve({
      "/": script(`document.body.append("found:" + [localStorage.a, sessionStorage.a, name].join("") + ".");
        localStorage.a = sessionStorage.a = window.name = "left"`),
    });
    for (const _ of [1, 2]) expect((await rig.render(web.url())).text).toContain("found:.");
  });
});
