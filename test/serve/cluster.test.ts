import { expect, test } from "vitest";
import { emptyCluster, hasServers, servers } from "../cluster/support.js";
import { story } from "../support/pages.js";
import { type Reply, serve } from "../support/web.js";
import { Workspace } from "../support/workspace.js";
import { eventually, serving } from "./support.js";

const started = hasServers ? servers() : undefined;

test.skipIf(!started)("runs and reads a cluster crawl, whose worker has metrics", async () => {
  const routes: Record<string, Reply> = {
    "/": story("home", "/a", "/b", "/kingfisher", "/gone"),
    "/a": story("twin"),
    "/b": story("twin"),
    "/kingfisher": story("kingfisher", "/a"),
  };
  const web = await serve(routes);
  const { db, founding } = await emptyCluster(started!);
  const flags = ["--db", db, "--queue", founding.queue, "--archive", founding.archive];
  const { json, get, run, all, report, status } = await serving(flags);
  expect(await status()).toMatchObject({ fetched: 0, workers: [] });

  const { fetched, archivePath } = await run("/api/crawls", { seeds: [web.url()], concurrency: 1 });
  expect(fetched).toBe(5);
  const url = web.url("/kingfisher");
  await eventually(async () => (await json("/api/search", { q: "kingfisher" })).hits[0]?.url).toBe(url);
  expect(await all("/api/pages", { limit: 2, host: `127.0.0.1:${web.port}`, state: "fetched" })).toHaveLength(5);
  expect(await all("/api/pages", { order: "recent", errors: true, text: "GONE" })).toMatchObject([{ status: 404 }]);
  expect(await all("/api/duplicates")).toHaveLength(1);
  expect(await all("/api/page/links", { url: web.url("/a"), direction: "in", limit: 1 })).toHaveLength(2);
  expect((await report("/api/survey")).hosts).toMatchObject([{ urls: 5, errors: 1 }]);
  expect(await (await get(archivePath, { url })).text()).toContain("Story kingfisher");

  routes["/kingfisher"] = story("heron");
  await run("/api/recrawls", { all: true });
  expect(await all("/api/changes", { kind: "changed" })).toMatchObject([{ url }]);
  await eventually(() => all("/api/page/links", { url: web.url("/a"), direction: "in" })).toHaveLength(1);

  const { child } = new Workspace().start("worker", "--db", db, "--metrics", 0);
  let said = "";
  child.stderr!.on("data", (text) => {
    said += text;
  });
  await eventually(() => said).toContain("/metrics");
  const metrics = await fetch(/http:\S+/.exec(said)![0]);
  expect(await metrics.text()).toContain('dragline_urls{state="fetched"} 5\n');
});
