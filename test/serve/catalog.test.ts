import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { optionsOf } from "../../src/api/settings/table.js";
import { Settings } from "../../src/server/api/schemas.js";
import { story } from "../support/pages.js";
import { serve } from "../support/web.js";
import { everythingIn } from "../web/support.js";
import { eventually, serving } from "./support.js";

test("keeps crawls apart, through a restart, and deletes only their own files", async () => {
  const birds = await serve({ "/": story("birds", "/kingfisher"), "/kingfisher": story("kingfisher") });
  const key = "0123456789abcdef";
  const fish = await serve({ "/": story("fish", "/pike"), "/pike": story("pike"), [`/${key}.txt`]: key });
  const first = await serving();
  const { workspace } = first;
  await first.run("/api/crawls", { seeds: [birds.url()] });
  const id = await first.create({ name: "../../Fish <b>", seeds: [fish.url()], depth: 3, exclude: ["*.pdf"] });
  await first.finished(id);
  const empty = await first.create({ schedule: { every: "6h" } });
  expect((await first.post("/api/catalog", { seeds: ["ftp://127.0.0.1/"] })).status).toBe(400);
  expect((await first.post("/api/catalog", { name: " " })).status).toBe(400);
  expect((await first.send("PATCH", "/api/catalog/default", { name: "Birds" })).status).toBe(200);
  await first.stop();

  const { json, get, send, status, run } = await serving([], workspace);
  const { items } = await json("/api/catalog");
  expect(items).toMatchObject([
    { id: "default", name: "Birds", seeds: [birds.url()], status: { fetched: 2 } },
    { id, name: "../../Fish <b>", where: join(workspace.dir, "catalog", id), status: { fetched: 2, faults: [] } },
    { id: empty, seedCount: 0, schedule: { every: 21_600, due: false } },
  ]);
  expect((await json("/api/settings", { crawl: id })).options).toMatchObject({ depth: 3, exclude: ["*.pdf"] });
  expect((await json("/api/settings")).options).not.toHaveProperty("depth");
  await eventually(async () => (await json("/api/search", { q: "pike", crawl: id })).hits[0]?.url).toBe(
    fish.url("/pike"),
  );
  expect((await json("/api/search", { q: "pike" })).hits).toEqual([]);
  expect(await (await get((await status(id)).archivePath, { url: fish.url() })).text()).toContain("Story fish");
  expect((await get("/api/status", { crawl: "../crawl" })).status).toBe(404);
  const metrics = await (await get("/metrics")).text();
  expect(metrics).toContain('dragline_urls{state="fetched"} 2\n');
  expect(metrics).toContain(`dragline_urls{crawl="${id}",state="fetched"} 2\n`);
  expect((await get("/indexnow", { url: fish.url("/perch"), key })).status).toBe(200);
  expect((await get("/indexnow", { url: fish.url("/perch"), key, crawl: "default" })).status).toBe(422);

  writeFileSync(join(workspace.dir, "warc", "mine.warc.gz"), "mine");
  writeFileSync(join(workspace.dir, "notes.txt"), "mine");
  expect((await send("DELETE", "/api/catalog/default")).status).toBe(200);
  expect(
    readdirSync(workspace.dir)
      .filter((name) => !name.endsWith(".lock"))
      .sort(),
  ).toEqual(["catalog", "notes.txt", "warc"]);
  expect(readdirSync(join(workspace.dir, "warc"))).toEqual(["mine.warc.gz"]);
  expect(await status()).toMatchObject({ fetched: 0 });
  expect(await run("/api/crawls", { seeds: [fish.url("/pike")] })).toMatchObject({ fetched: 1 });
  expect(await workspace.json("status", "--dir", items[1].where)).toMatchObject([{ fetched: 2 }]);

  expect((await send("DELETE", `/api/catalog/${id}`)).status).toBe(200);
  expect(readdirSync(join(workspace.dir, "catalog"))).toEqual([`${empty}.json`]);
  expect((await get("/api/pages", { crawl: id })).status).toBe(404);
});

test("no odd id, and no link among a crawl's files, makes a deletion reach another crawl", async () => {
  const web = await serve({ "/": story("home") });
  const { workspace, create, run, finished, send, statusWith } = await serving(["--no-external"]);
  await run("/api/crawls", { seeds: [web.url()] });
  const id = await create({ seeds: [web.url()] });
  await finished(id);
  for (const odd of ["..%2F", "%2e%2e%2fcrawl", `${id}%2F..%2F..`, "firecrawl", "__proto__", "%00"])
    expect(await statusWith(`/api/catalog/${odd}`, {}, "DELETE"), odd).toBe(404);

  const own = (name: string) => join(workspace.dir, "catalog", id, name);
  mkdirSync(own("spool"), { recursive: true });
  symlinkSync(workspace.dir, own("spool/link"));
  symlinkSync(
    join(workspace.dir, "warc", readdirSync(join(workspace.dir, "warc"))[0]!),
    own("warc/dragline-99.warc.gz"),
  );
  symlinkSync(workspace.dir, own("set-aside"));
  expect((await send("DELETE", `/api/catalog/${id}`)).status).toBe(200);
  expect((await workspace.ok("show", web.url())).stdout).toContain("Story home");
});

test("deletes a crawl that it is running, and none that another process is", async () => {
  const web = await serve((path) =>
    path === "/" ? story("home", "/hangs") : path === "/hangs" ? () => {} : undefined,
  );
  const { workspace, create, send, json, status, run } = await serving();
  const [own, others] = [await create({ seeds: [web.url()] }), await create({})];
  const { where } = await json(`/api/catalog/${others}`);
  const { child, ended } = workspace.start("crawl", web.url(), "--dir", where);
  await eventually(async () => (await status(others)).fetched).toBe(1);
  expect((await send("DELETE", `/api/catalog/${others}`)).status).toBe(409);
  expect((await send("DELETE", `/api/catalog/${own}`)).status).toBe(200);
  expect(existsSync(join(workspace.dir, "catalog", own))).toBe(false);
  child.kill("SIGINT");
  await ended;
  expect(await status(others)).toMatchObject({ fetched: 1, outcome: { ending: "interrupted" } });

  for (const path of ["/one", "/two"]) {
    expect(await run("/api/crawls", { seeds: [web.url(path)] })).toMatchObject({ fetched: 1 });
    expect((await send("DELETE", "/api/catalog/default")).status).toBe(200);
  }
});

test("a crawl that a request makes gets the owner's bounds for the while, and none of the owner's rights", async () => {
  const robots = { body: "User-agent: *\nDisallow: /private", headers: { "content-type": "text/plain" } };
  const web = await serve({ "/robots.txt": robots, "/": story("home", "/private"), "/private": story("private") });
  const rights = [
    "--user",
    "ann:sesame",
    "--header",
    "X-Team: red",
    "--credentials-for",
    web.origin,
    "--ignore-robots",
  ];
  const first = await serving([...rights, "--no-external", "--user-agent", "Owner/1"]);
  const id = await first.create({ seeds: [web.url()], click: [] });
  expect(await first.finished(id)).toMatchObject({ fetched: 1, reasons: { robots: 1 } });
  const sent = new Set(
    web.requests.map(({ headers }) => `${headers["user-agent"]} ${headers.authorization} ${headers["x-team"]}`),
  );
  expect([...sent]).toEqual(["Owner/1 undefined undefined"]);
  expect(await first.json("/api/settings", { crawl: id })).toMatchObject({ fixed: ["external"], sendsLogin: false });
  expect((await first.post("/api/crawls", { seeds: [web.url()], click: ["button"] })).status).toBe(400);
  await first.stop();
  expect(everythingIn(first.workspace.dir)).not.toMatch(/sesame|X-Team/i);

  const second = await serving([], first.workspace);
  expect((await second.json("/api/settings", { crawl: id })).options.external).toBe(true);
  await second.run("/api/recrawls", {}, id);
  expect(web.requests.at(-1)!.headers["user-agent"]).toMatch(/^dragline/);
});

test("describes each option and each route, and takes every option back as it gives it", async () => {
  const web = await serve({ "/": story("home") });
  const { json, run } = await serving(["--per-address", "3"]);
  const { items } = await json("/api/options");
  expect(items.map(({ name }: { name: string }) => name)).toEqual(optionsOf("request"));
  for (const { name, label, kind, help } of items) {
    expect(label).not.toBe(name);
    expect(kind).toMatch(/^(switch|count|amount|text|list|choice)$/);
    expect(help).not.toContain("--");
  }
  const given = { trust: ["/a/*"], maxBytes: "5MB", delay: "5ms", render: "never", like: [web.url()], maxPages: 7 };
  await run("/api/crawls", { seeds: [web.url()], ...given });
  const { options } = await json("/api/settings");
  expect(options).toMatchObject({ ...given, maxBytes: 5e6, delay: 5, perAddress: 3 });
  expect(Settings.shape.options.parse(options)).toEqual(options);
  await run("/api/crawls", { ...options, maxPages: null, trust: null });
  expect((await json("/api/settings")).options).toEqual({ ...options, maxPages: undefined, trust: [] });

  const { paths } = await json("/openapi.json");
  const operations = Object.values<object>(paths).flatMap((methods) => Object.values(methods));
  const ids = new Set(operations.map(({ operationId }) => operationId).filter((id) => /^[a-z]\w+$/.test(id ?? "")));
  expect(ids.size).toBe(operations.length);
  expect([...ids]).toEqual(
    expect.arrayContaining(["getPageLinks", "postPageFetch", "deleteCatalogById", "getMetrics"]),
  );
  expect(paths["/api/search"].get.parameters.at(-1)).toMatchObject({ name: "crawl", in: "query" });
});
