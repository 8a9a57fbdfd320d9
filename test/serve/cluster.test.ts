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
  expect(await all("/api/pages", { screenshot: true })).toEqual([]);
  expect(await all("/api/duplicates")).toHaveLength(1);
  expect(await all("/api/page/links", { url: web.url("/a"), direction: "in", limit: 1 })).toHaveLength(2);
  expect((await report("/api/survey")).hosts).toMatchObject([{ urls: 5, errors: 1 }]);
  expect(await (await get(archivePath, { url })).text()).toContain("Story kingfisher");

  routes["/kingfisher"] = story("heron");
  await run("/api/recrawls", { all: true });
  expect(await all("/api/changes", { kind: "changed" })).toMatchObject([{ url }]);
  await eventually(() => all("/api/page/links", { url: web.url("/a"), direction: "in" })).toHaveLength(1);

  expect(await json("/api/page", { url })).toMatchObject({ history: [{ version: 1 }, { version: 2 }] });
  expect((await json("/api/page/content", { url })).markdown).toContain("heron");
  expect((await json("/api/page/diff", { url, from: 1, to: 2 })).diff).toContain("{+");
  expect(await all("/api/page/links", { url: web.url() })).toHaveLength(4);
  expect((await report("/api/findings")).problems).toMatchObject([{ target: web.url("/gone"), status: 404 }]);
  expect(await (await get("/api/exports/jsonl")).text()).toContain("heron");
  expect(await json("/api/settings")).toMatchObject({ seeds: [web.url()], options: { concurrency: 1 } });
  expect((await json("/api/rates")).samples.length).toBeGreaterThan(0);
  expect(await (await get("/metrics")).text()).toContain('dragline_urls{state="fetched"} 5\n');

  const { child } = new Workspace().start("worker", "--db", db, "--metrics", 0);
  let said = "";
  child.stderr!.on("data", (text) => {
    said += text;
  });
  await eventually(() => said).toContain("/metrics");
  const metrics = await fetch(/http:\S+/.exec(said)![0]);
  expect(await metrics.text()).toContain('dragline_urls{state="fetched"} 5\n');
});

test.skipIf(!started)("keeps a cluster's outcome and its catalog, and gets one page there", async () => {
  const web = await serve({ "/": story("home", "/a", "/b"), "/a": story("a"), "/b": story("b") });
  const { db, founding } = await emptyCluster(started!);
  const first = await serving(["--db", db, "--queue", founding.queue, "--archive", founding.archive]);
  await first.run("/api/crawls", { seeds: [web.url("/gone/")] });
  const id = await first.create({ seeds: [web.url("/a")] });
  await first.finished(id);
  await first.stop();

  const { status, json, run, send } = await serving(["--db", db], first.workspace);
  expect((await status()).outcome).toMatchObject({ visits: 1, faults: ["no-seed"], seeds: [{ status: 404 }] });
  expect((await json("/api/catalog")).items).toMatchObject([{ canDelete: false }, { id, status: { fetched: 1 } }]);
  expect((await send("DELETE", "/api/catalog/default")).status).toBe(409);

  web.requests.length = 0;
  await run("/api/crawls", { seeds: [web.url()], remove: [web.url("/gone/")], maxPages: 2 });
  const { lastRun } = await run("/api/page/fetch", { url: web.url("/b") });
  expect([web.paths(), lastRun!.ending]).toEqual([["/", "/b"], "max-pages"]);
});

test.skipIf(!started)("tells the outcome of a run that the workers have ended", async () => {
  const web = await serve({});
  const { db, founding } = await emptyCluster(started!);
  const space = new Workspace();
  await space.ok("crawl", web.url(), "--db", db, "--queue", founding.queue, "--archive", founding.archive, "--detach");
  await space.run("worker", "--db", db, "--until-done");
  const { outcome } = await (await serving(["--db", db], space)).status();
  expect(outcome).toMatchObject({ ending: "complete", faults: ["no-seed"], seeds: [{ status: 404 }] });
});
