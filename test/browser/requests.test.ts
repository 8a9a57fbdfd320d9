import { createSocket } from "node:dgram";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { NO_CREDENTIALS } from "../../src/model/settings.js";
import { tempFetcher } from "../support/fetcher.js";
import { moved, serve, served } from "../support/web.js";
import { listen } from "../support/wire.js";
import { tempFolder } from "../support/workspace.js";
import { executable, javascript, script, sharedRig, tempRig } from "./support.js";

/** A page that shows what each expression gives, or "refused". */
const showing = (...expressions: string[]) =>
  script(`const read = (...given) => fetch(...given).then((reply) => reply.text()), all = [];
    ${expressions.map((each) => `try { all.push(await ${each}) } catch { all.push("refused") }`).join("\n")}
    document.body.append("[" + all.join("|") + "]")`);

describe.skipIf(!executable)("a page's requests", () => {
  const rig = sharedRig();

  test("each redirect hop is a request of its own", async () => {
    const other = await serve({ "/c": { body: "end", headers: { "access-control-allow-origin": "*" } } });
    const web = await serve({
      "/": showing('read("/a", { headers: { accept: "a/b" } })', "navigator.userAgent"),
      "/a": moved("/b"),
      "/b": moved(other.url("/c")),
    });
    expect((await rig.render(web.url())).text).toContain("[end|dragline/test]");
    expect(rig.asked.map(({ url }) => url)).toEqual([web.url("/a"), web.url("/b"), other.url("/c")]);
    expect(web.requests[1]!.headers).toMatchObject({ accept: "a/b", referer: web.url() });
    expect(web.requests[1]!.headers["user-agent"]).toMatch(/^dragline\/\d/);
  });

  test("CORS holds, and the server answers preflights", async () => {
    const allowing = { "access-control-allow-origin": "*", "access-control-allow-headers": "x-app" };
    const api = await serve({ "/open": { body: "shared", headers: allowing }, "/closed": "private" });
    const asking = (path: string) => `read("${api.url(path)}", { headers: { "x-app": "1" } })`;
    const web = await serve({ "/": showing(asking("/open"), asking("/closed"), `read("${api.url("/closed")}")`) });
    expect((await rig.render(web.url())).text).toContain("[shared|refused|refused]");
    expect(rig.asked.map(({ method }) => method)).toEqual(["OPTIONS", "GET", "OPTIONS", "GET"]);
    expect(api.requests[1]!.headers).toMatchObject({ origin: web.origin, "x-app": "1" });
  });

  test("a plain http page on a named host is run as it is, and a preflighted request may be redirected", async () => {
    const cors = { "access-control-allow-origin": ["*"], "access-control-allow-headers": ["x-app"] };
    const answer = (status: number, text: string, more = {}) => ({
      status,
      headers: new Map(Object.entries({ ...cors, ...more })),
      body: Buffer.from(text),
    });
    const result = await rig.renderer.render({
      url: "http://shop.test/",
      response: answer(200, showing("location.href", 'read("http://api.test/a", { headers: { "x-app": "1" } })')),
      load: async ({ method, url }) =>
        method === "GET" && url.endsWith("/a") ? answer(302, "", { location: ["/b"] }) : answer(200, url),
      timeoutMs: 30_000,
    });
    expect(result.kind === "rendered" && `${Buffer.from(result.html)}`).toContain(
      "[http://shop.test/|http://api.test/b]",
    );
  });

  test("only scripts may post, and no other method is sent", async () => {
    const post = (body: string, method = "POST") => `read("/api", { method: "${method}", body: ${body} })`;
    const web = await serve({
      "/": `<iframe name="f"></iframe><form id="form" method="post" action="/api" target="f"></form>${showing(
        post(`'{"query":"{é}"}'`),
        post("'{}'", "PUT"),
        post("null", "DELETE"),
        '(navigator.sendBeacon("/api", "{}"), form.submit(), new EventSource("/api"), "")',
      )}`,
      "/api": (request, response) => request.pipe(response),
    });
    expect((await rig.render(web.url())).text).toContain('[{"query":"{é}"}|refused|refused|]');
    expect(web.count("/api")).toBe(1);
  });

  test("scripts share the jar's cookies, but not the HttpOnly ones or the user's", async () => {
    const web = await serve({
      "/": {
        body: showing(
          "document.cookie",
          '(document.cookie = "own=1", document.cookie = "sid=forged", read("/echo"))',
          "document.cookie",
        ),
        headers: { "set-cookie": ["sid=secret; HttpOnly", "theme=dark"] },
      },
      "/echo": (request, response) => response.setHeader("set-cookie", "theme=light").end(request.headers.cookie),
    });
    const given = { domain: "127.0.0.1", subdomains: false, path: "/", secure: false, name: "login", value: "mine" };
    rig.use(tempFetcher({}, { credentials: { ...NO_CREDENTIALS, cookies: [given] } }));
    const shown = /\[(.*)\]/.exec((await rig.render(web.url())).text)![1]!.split("|");
    expect(shown.map((cookies) => cookies.split("; ").sort().join(" "))).toEqual([
      "theme=dark",
      "login=mine own=1 sid=secret theme=dark",
      "own=1 theme=light",
    ]);
  });

  test("another origin cannot read with the user's login", async () => {
    const home = await serve({
      "/": showing('read("/who")'),
      "/who": (request, response) =>
        response.setHeader("access-control-allow-origin", "*").end(request.headers.authorization ?? "nobody"),
    });
    const other = await serve({ "/": showing(`read("${home.url("/who")}")`) });
    const credentials = { ...NO_CREDENTIALS, byOrigin: new Map([[home.origin, "Basic abc"]]) };
    rig.use(tempFetcher({ allowPrivate: true }, { credentials }));
    expect((await rig.render(home.url())).text).toContain("[Basic abc]");
    expect((await rig.render(other.url())).text).toContain("[nobody]");
    const before = home.requests.length;
    expect((await rig.render(`http://localhost:${other.port}/`)).text).toContain("[nobody]");
    expect(home.requests.slice(before).map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });

  test("scripts are loaded once unless they forbid it, and images only when asked for", async () => {
    const web = await serve({
      "/": '<p>page<script src="/kept.js"></script><script src="/fresh.js"></script><img src="/a.png" onerror="this.remove()">',
      "/kept.js": javascript(""),
      "/fresh.js": javascript("", { "cache-control": "no-store" }),
      "/a.png": served("image/png", ""),
    });
    const [first] = await Promise.all([rig.render(web.url()), rig.render(web.url())]);
    expect(first.text).toContain("<img");
    expect(["/kept.js", "/fresh.js", "/a.png", "/favicon.ico"].map(web.count)).toEqual([1, 2, 0, 0]);
    await tempRig({ assets: true }).render(web.url());
    expect(web.count("/a.png")).toBe(1);
  });

  test("their number and size are bounded", async () => {
    const web = await serve({
      "/many": script("for (let n = 0; n < 520; n++) fetch('/n' + n).catch(() => {})"),
      "/large": script("for (let n = 0; n < 3; n++) await fetch('/n' + n)"),
    });
    let loads = 0;
    const load = async () => void loads++;
    expect((await rig.render(web.url("/many"), { load })).note).toMatch(/more than 500 requests/);
    expect(loads).toBe(500);
    const huge = async () => ({ status: 200, headers: new Map(), body: Buffer.alloc(65 << 20) });
    expect((await rig.render(web.url("/large"), { load: huge })).note).toMatch(/loaded more than/);
  });

  test("a fault in loading is the caller's", async () => {
    const web = await serve({ "/": script("fetch('/a')") });
    await expect(rig.attempt(web.url(), { load: () => Promise.reject(new Error("disk full")) })).rejects.toThrow(
      "disk full",
    );
  });

  test("the browser opens no connection and reads no file", async () => {
    const heard: string[] = [];
    const tcp = await listen(createServer(() => heard.push("tcp")));
    const socket = createSocket("udp4").on("message", () => heard.push("udp"));
    await once(socket.bind(0, "127.0.0.1"), "listening");
    onTestFinished(() => void socket.close());
    const udp = socket.address().port;
    const file = join(tempFolder(), "note.txt");
    writeFileSync(file, "on disk");
    const target = `http://127.0.0.1:${tcp}/`;
    const attempts = [
      `new WebSocket("ws://127.0.0.1:${tcp}")`,
      `new WebSocket("ws://localhost:${tcp}")`,
      `new Worker(URL.createObjectURL(new Blob(['new WebSocket("ws://127.0.0.1:${tcp}")'])))`,
      `new WebTransport("https://127.0.0.1:${udp}")`,
      `const peer = window.peer = new RTCPeerConnection({ iceServers: [{ urls: ["stun:127.0.0.1:${udp}", "turn:127.0.0.1:${tcp}?transport=tcp"], username: "a", credential: "b" }] });
        peer.createDataChannel("a"); await peer.setLocalDescription()`,
      'await ServiceWorkerContainer.prototype.register.call(navigator.serviceWorker, "/worker.js")',
      `open("${target}")`,
      `navigator.sendBeacon("${target}")`,
      `await fetch("${target}")`,
      `document.body.append(await (await fetch("file://${file}")).text())`,
      "download.click()",
    ];
    const web = await serve({
      "/": `${["preconnect", "prefetch", "prerender"].map((rel) => `<link rel="${rel}" href="${target}">`).join("")}
        <script type="speculationrules">{"prefetch":[{"urls":["/next"]}],"prerender":[{"urls":["/next"]}]}</script>
        <iframe src="file://${file}"></iframe><iframe src="${target}"></iframe><a id="download" href="/file" download>file</a>
        ${attempts.map(script).join("")}${script('setTimeout(() => document.body.append("done"), 1400)')}`,
    });
    const { text } = await rig.render(web.url(), { load: async () => undefined });
    expect(text).toContain("done");
    expect(text).not.toContain("on disk");
    expect(heard).toEqual([]);
    expect(web.paths()).toEqual(["/"]);
  });
});
