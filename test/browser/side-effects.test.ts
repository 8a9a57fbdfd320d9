import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { words } from "../support/pages.js";
import { type Reply, serve, served } from "../support/web.js";
import { pagesOf, tempFolder } from "../support/workspace.js";
import { crawlFrom } from "../web/support.js";
import { browserProcesses, executable, tempRig } from "./support.js";

vi.setConfig({ testTimeout: 120_000 });

/** A shell that shows the responses to its requests. */
const app = (...requests: string[]): string => `<!doctype html><title>App</title><div id="root"></div><script>
  const get = (url, init) => fetch(url, init).then((reply) => reply.text());
  const post = (url, body) => get(url, { method: "POST", body: typeof body === "string" ? body : JSON.stringify(body) });
  Promise.allSettled([${requests}]).then((all) => { root.innerHTML = all.map(({ value }) => value ?? "").join(" ") });
  </script>`;
const QUERY = 'post("/graphql", { query: "{ books }" })';
const text = (key: string): Reply => served("text/plain", words(key));

describe.skipIf(!executable)("a rendered page", () => {
  test("that is done before the robots.txt which it set off does not end the run", async () => {
    let isRecorded = false;
    const other = await serve({
      "/robots.txt": async (_, response) => {
        await vi.waitUntil(() => isRecorded, 60_000);
        setTimeout(() => response.end(), 500);
      },
      "/next": words("next"),
    });
    const web = await serve({
      "/": app(`(void get("${other.url("/data")}"), "${words("app")} <a href=${other.url("/next")}>next</a>")`),
    });
    const onProgress = ({ counts }) => {
      isRecorded = counts.fetched > 0;
    };
    const options = { scope: "any", external: false, allowPrivate: true, render: "auto", onProgress } as const;
    const { summary } = await crawlFrom(web.url(), options);
    expect([summary.ending, other.count("/next")]).toEqual(["complete", 1]);
  });

  test("sends no POST twice, though it is tried again and other pages share its script", async () => {
    const shared = [QUERY, 'post("/orders", { sku: 1 })', 'post("/search", { q: 1 })'];
    const web = await serve({
      "/": app(
        ...shared,
        'post("/stamp", { id: Math.random() })',
        'get("/down")',
        '"<a href=/a>a</a><a href=/b>b</a>"',
      ),
      "/a": app(...shared),
      "/b": app(...shared),
      "/graphql": text("books"),
      "/search": text("hits"),
      "/orders": { status: 503, headers: { "retry-after": "1" } },
      "/down": { status: 500 },
    });
    const { site } = await crawlFrom(web.url(), { retries: 1 });
    expect(["/", "/graphql", "/orders", "/search", "/stamp"].map(web.count)).toEqual([2, 1, 1, 1, 1]);
    const shown = `${await site.show(web.url("/b"), { rendered: true })}`;
    expect([shown.includes(words("books")), shown.includes(words("hits"))]).toEqual([true, true]);
  });

  test("posts no form and no mutation, also without credentials", async () => {
    const web = await serve({ "/": app('post("/form", "a=1")', 'post("/graphql", { query: "mutation { buy }" })') });
    const { summary } = await crawlFrom(web.url());
    expect([web.paths(), summary.rendering.withheldPosts?.count]).toEqual([["/"], 2]);
  });

  test("signed in, sends only what is shown to read, until a pattern allows more", async () => {
    const web = await serve({
      "/": app(QUERY, 'post("/mark-read", {})', 'get("/users/7/ban")', 'get("/a?nonce=1")', '"<a href=/list>list</a>"'),
      "/list": app('post("/search?v=1", { q: 1 })'),
      "/graphql": text("books"),
      "/search?v=1": text("hits"),
    });
    const { site, summary, pages } = await crawlFrom(web.url(), { user: "ann:pw" });
    expect(web.paths()).toEqual(["/", "/graphql", "/list"]);
    expect(summary.rendering.withheldPosts).toEqual({ count: 2, urls: [web.url("/mark-read"), web.url("/search")] });
    expect(pages.get(web.url("/list"))?.note).toContain("--allow-post");
    await site.recrawl({ all: true, user: "ann:pw", allowPost: "/search*" });
    expect([web.count("/search?v=1"), web.count("/mark-read")]).toEqual([1, 0]);
    expect((await pagesOf(site)).get(web.url("/list"))?.rendered).toBe(true);
  });

  test("asks a program's rule about each request", async () => {
    const web = await serve({ "/": app('get("/yes")', 'get("/no")', QUERY), "/yes": text("yes") });
    await crawlFrom(web.url(), { rule: ({ url }) => url.endsWith("/yes") });
    expect(web.paths()).toEqual(["/", "/yes"]);
  });

  test("reaches no private address from a public page, frame or redirect", async () => {
    const asked: string[] = [];
    const bodies: Record<string, string> = {
      "http://public.invalid/": app('get("http://localhost/by-page")', 'get("http://localhost:81/")'),
      "http://public.invalid/frame": '<script src="http://localhost/by-frame"></script>',
      "http://localhost/": `${app('get("http://localhost:82/own")', 'get("http://public.invalid/hop", { mode: "no-cors" })')}
        <iframe src="http://public.invalid/frame"></iframe>`,
    };
    const fetcher = ({ url }: Request): Response => {
      asked.push(url);
      if (url.endsWith("/hop")) return Response.redirect("http://localhost/by-redirect");
      return new Response(bodies[url] ?? "", {
        status: bodies[url] ? 200 : 404,
        headers: { "content-type": "text/html" },
      });
    };
    await crawlFrom(["http://localhost/", "http://public.invalid/"], { fetcher, render: "always", delay: 0 });
    expect(asked).toEqual(
      expect.arrayContaining(["http://localhost:82/own", "http://public.invalid/frame", "http://public.invalid/hop"]),
    );
    expect(asked.filter((url) => /by-|:81/.test(url))).toEqual([]);
  });
});

describe.skipIf(!executable || process.platform !== "linux")("the browser", () => {
  /** A script that runs before the browser, in its place. */
  function wrapped(lines: string): string {
    const folder = tempFolder();
    chmodSync(folder, 0o755);
    const program = join(folder, "browser");
    writeFileSync(program, `#!/bin/sh\n${lines}\nexec ${executable} "$@"`, { mode: 0o755 });
    return program;
  }

  test("sees none of the user's variables, and is not root", async () => {
    vi.stubEnv("SOME_API_KEY", "hush");
    onTestFinished(() => void vi.unstubAllEnvs());
    const program = wrapped('[ -z "$SOME_API_KEY" ] || exit 1');
    await tempRig({ executable: program }).render((await serve({ "/": "<p>page" })).url());
    const renderers = browserProcesses().filter(({ command }) => command.includes("--type=renderer"));
    const users = renderers.map(({ pid }) => /^Uid:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "latin1"))![1]);
    expect([...new Set(users)]).toEqual([`${process.getuid!() || 65534}`]);
  });

  test.runIf(process.getuid?.() === 0)(
    "as root, asks for a sandbox first, and does without where there is none",
    async () => {
      const program = wrapped(`case "$*" in *--no-sandbox*) [ -e "$HOME/asked" ] || exit 1;;
      *) touch "$HOME/asked"; echo 'No usable sandbox!' >&2; exit 1;; esac`);
      const { text } = await tempRig({ executable: program }).render((await serve({ "/": "<p>page" })).url());
      expect(text).toContain("page");
    },
  );

  test.runIf(process.getuid?.() === 0)("is not run as root because only root can reach it", async () => {
    const program = join(tempFolder(), "browser");
    writeFileSync(program, "#!/bin/sh", { mode: 0o700 });
    await expect(tempRig({ executable: program }).renderer.start()).rejects.toThrow(/as the user nobody \(EACCES\)/);
  });
});
