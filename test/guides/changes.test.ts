import { json } from "node:stream/consumers";
import { expect, test, vi } from "vitest";
import { serve } from "../support/web.js";
import { follow } from "./runner.js";
import { KIT, rockPools, TIDES } from "./sites.js";

test("watching for changes", async () => {
  const routes = rockPools();
  const posts: unknown[] = [];
  const hooks = await serve({
    "/changes": async (request, response) => {
      posts.push(await json(request));
      response.end();
    },
  });
  const sites = { "https://example.com": await serve(routes), "https://hooks.example": hooks };
  const reader = await follow("changes", { sites });
  await reader.run("crawl");
  routes["/docs/kit"] = KIT.replace("12 euros", "15 euros");
  await reader.runUntil("--watch");

  routes["/docs/tides"] = TIDES.replace("an hour", "two hours");
  const watch = reader.start("--watch");
  await vi.waitFor(() => expect(posts).toMatchObject([{ kind: "changed" }]), 30_000);
  await watch.shown();
  watch.kill("SIGINT");
  await watch.ended;
  await reader.runUntil();
});
