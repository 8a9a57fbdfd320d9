import { once } from "node:events";
import { expect, test } from "vitest";
import { story } from "../support/pages.js";
import { type Reply, serve, served } from "../support/web.js";
import { Workspace } from "../support/workspace.js";

const KEY = "0123456789abcdef";

test("dragline serve takes a notice without its token, and the next recrawl fetches that page", async () => {
  const routes: Record<string, Reply> = {
    "/": story("home", "/a", "/b"),
    "/a": story("a"),
    "/b": story("b"),
    [`/${KEY}.txt`]: served("text/plain", KEY),
  };
  const [web, workspace] = [await serve(routes), new Workspace()];
  await workspace.ok("crawl", web.url());
  const { child } = workspace.start("serve", "--port", 0, "--token", "a-long-enough-secret");
  const [origin] = /http:\/\/127\.0\.0\.1:\d+/.exec((await once(child.stdout!, "data"))[0])!;

  routes["/b"] = story("b, revised");
  web.requests.length = 0;
  const body = JSON.stringify({ host: `127.0.0.1:${web.port}`, key: KEY, urlList: [web.url("/b")] });
  const headers = { "content-type": "application/json; charset=utf-8" };
  expect((await fetch(`${origin}/indexnow`, { method: "POST", headers, body })).status).toBe(200);
  await workspace.ok("recrawl", "--budget", 1);
  expect(web.paths()).toEqual([`/${KEY}.txt`, "/b"]);
  expect(await workspace.json("changes")).toMatchObject([{ url: web.url("/b"), kind: "changed" }]);
});
