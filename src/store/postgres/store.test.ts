import { randomBytes } from "node:crypto";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { times } from "../../../test/support/pages.js";
import { Postgres } from "../../../test/support/postgres.js";
import { program } from "../../../test/support/programs.js";
import { storeContract } from "../../../test/support/store-contract.js";
import { CrawlUrl } from "../../core/crawl-url.js";
import { PriorityClass } from "../../model/order.js";
import { ALL_SHARDS, shardOf } from "../../url/shard.js";
import { MIGRATIONS } from "./migrations.js";
import { crawlDatabase, PostgresReader } from "./reader.js";
import { readServers, saveServers } from "./servers.js";
import { PostgresStore } from "./store.js";
import { WorkerRegistry } from "./worker-registry.js";

const initdb = program("initdb");

describe.skipIf(!initdb)("PostgreSQL", () => {
  let server: Postgres;
  beforeAll(async () => {
    server = await Postgres.start(initdb!);
  });
  afterAll(() => server.remove());

  async function begin() {
    const database = crawlDatabase(await server.database());
    onTestFinished(() => database.close());
    await saveServers(database, { id: "one", queue: "redis://queue", archive: "/warc" });
    return { database, store: new PostgresStore(database), registry: new WorkerRegistry(database) };
  }

  const join = async (registry: WorkerRegistry) => (await registry.join(60_000, false))!;

  test("keeps its own schema when the address brings options", async () => {
    const address = await server.database();
    const [tuned, plain] = [crawlDatabase(`${address}?options=-c%20work_mem%3D7MB`), crawlDatabase(address)];
    onTestFinished(async () => void (await Promise.all([tuned.close(), plain.close()])));
    await saveServers(tuned, { id: "one", queue: "redis://queue", archive: "/warc" });
    expect(await readServers(plain)).toMatchObject({ id: "one" });
    expect(await tuned.rows("SHOW work_mem")).toEqual([{ work_mem: "7MB" }]);
  });

  test("knows a worker that is connected from one that is not", async () => {
    const { database, registry } = await begin();
    const [, other] = [await join(registry), await join(registry)];
    await database.rows("UPDATE workers SET name = 'elsewhere:1' WHERE id = $1", other);
    expect(await registry.unconnected()).toEqual([{ id: other, name: "elsewhere:1" }]);
  });

  const queued = (key: string) => Object.assign(new CrawlUrl(key, key), { inQueue: true });

  storeContract("PostgresStore", async () => (await begin()).store);

  test("keeps a crawl's id, and refuses a format from the future", async () => {
    const { database } = await begin();
    const moved = { id: "two", queue: "redis://other", archive: "/moved" };
    expect(await saveServers(database, moved)).toEqual({ ...moved, id: "one" });
    await database.rows("UPDATE formats SET format = $1", MIGRATIONS.length + 1);
    await expect(readServers(database)).rejects.toThrow("Upgrade dragline");
  });

  test("brings the visits, the priorities and the messages of format 1 along", async () => {
    const database = crawlDatabase(await server.database());
    onTestFinished(() => database.close());
    await database.migrate("crawl", MIGRATIONS.slice(0, 1));
    const store = new PostgresStore(database);
    const { id: run } = await store.beginRun(1);
    const entry = queued("http://a.test/");
    const visit = {
      key: entry.key,
      fingerprint: entry.fingerprint,
      fetchedAt: 1,
      status: 200,
      bytes: 5,
      directives: 0,
    };
    const chosen = Object.assign(queued("http://a.test/chosen"), { score: 1.5e302 });
    const notified = Object.assign(queued("http://a.test/notified"), { score: 6e302 });
    await store.commit({ run, added: [entry, chosen, notified], visits: [visit] });
    await database.rows("INSERT INTO inbox (shard, letters) VALUES (0, $1)", '[{"kind":"link","ways":1}]');
    await readServers(database);
    expect((await store.queued([{ origin: entry.origin, limit: 3 }]))[0]).toMatchObject([
      { key: notified.key, priorityClass: PriorityClass.Notified },
      { key: chosen.key, priorityClass: PriorityClass.Due },
      { key: entry.key, priorityClass: PriorityClass.Ordinary },
    ]);
    await store.collect(async (messages) => void expect(messages).toEqual([{ kind: "link", flags: 1 }]));
    expect.assertions(3);
    await store.commit({ run, visits: [{ ...visit, terms: "content-signal: search=no" }] });
    expect(await store.history(entry.key)).toMatchObject([visit, { terms: "content-signal: search=no" }]);
  });

  test("goes on from format 1 with the longest host name that its queue held", async () => {
    const database = crawlDatabase(await server.database());
    onTestFinished(() => database.close());
    await database.migrate("crawl", MIGRATIONS.slice(0, 1));
    const store = new PostgresStore(database);
    const entry = queued(`http://${randomBytes(1330).toString("hex")}.test/`);
    await store.commit({ run: 1, added: [entry, queued("http://a.test/")] });
    const lengthen = "UPDATE urls SET origin = $1 WHERE fingerprint = $2";
    await expect(database.rows(lengthen, `${entry.origin}s`, entry.fingerprint)).rejects.toThrow("index row size");
    await database.rows(lengthen, entry.origin, entry.fingerprint);
    await readServers(database);
    expect(await store.tally()).toMatchObject({ states: { queued: 1, skipped: 1 }, reasons: { limit: 1 } });
    expect(await store.find([entry.key])).toMatchObject([{ origin: entry.origin, reason: "limit", inQueue: false }]);
  });

  test("takes a batch that is too large for one statement, whole or not at all", async () => {
    const { store, registry } = await begin();
    const entries = times(4, (n) => queued(`http://site${n}.test/`));
    const visits = entries.map(({ key, fingerprint }) => ({ key, fingerprint, fetchedAt: 1, bytes: 5, directives: 0 }));
    const robots = { "http://a.test": { text: "\x01".repeat(500_000), fetchedAt: 1 } };
    const hosts = times(20, (n) => ({ name: `site${n}.test`, pages: n, lastRequestAt: 0, restUntil: 0, robots }));
    const mail = new Map([[5, times(3, (trust) => ({ kind: "trust" as const, domain: "a.test", trust }))]]);
    const batch = { run: 1, added: entries, visits, hosts, mail, trust: 2 };
    const worker = await join(registry);
    await expect(store.commit({ ...batch, loadedBytes: 0.5 }, worker)).rejects.toThrow("bigint");
    expect((await store.tally()).states.queued).toBe(0);
    await store.commit(batch, worker);
    expect(await store.tally()).toMatchObject({ states: { queued: 4 }, bytes: 20, trust: 2 });
    expect(await store.hosts(["site0.test", "site19.test"])).toEqual([hosts[0], hosts[19]]);
    await store.collect(async (messages) => void expect(messages).toEqual(mail.get(5)));
    expect.assertions(5);
  });

  test("takes more cookie jars than one jsonb value holds", { timeout: 120_000 }, async () => {
    const { database, store } = await begin();
    const jar = "ÿ".repeat(32_000);
    const jars = Object.fromEntries(times(4300, (domain) => [domain, jar]));
    await store.commit({ run: 1, news: { assigned: ["pass"], made: [], jars } });
    const counts = "SELECT (SELECT count(*) FROM cookies) AS jars, (SELECT count(*) FROM passes) AS passes";
    expect(await database.rows(counts)).toEqual([{ jars: 4300, passes: 256 }]);
  });

  test("gives a shard to one worker at a time, and takes no commit from one that has lapsed", async () => {
    const { database, store, registry } = await begin();
    const [first, second] = [await join(registry), await join(registry)];
    expect([await registry.hold(first, [2, 1]), await registry.hold(second, [2, 3])]).toEqual([[1, 2], [3]]);
    expect((await registry.renew(second, 60_000, true)).share).toBe(128);

    await database.rows("UPDATE workers SET deadline = now() WHERE id = $1", first);
    await registry.renew(second, 60_000, true);
    expect(await registry.hold(second, [2, 3])).toEqual([2, 3]);
    const late = store.commit({ run: 1, added: [queued("http://a.test/")] }, first);
    await expect(late).rejects.toThrow("lease");
    await expect(registry.renew(first, 60_000, true)).rejects.toThrow("lease");
    expect((await store.tally()).states.queued).toBe(0);
  });

  test("lists and queues only its own shards' URLs, but finds any", async () => {
    const { database, store } = await begin();
    const origins = Array.from({ length: 40 }, (_, n) => `http://site${n}.test`);
    await store.commit({ run: 1, added: origins.map((origin) => queued(`${origin}/`)) });
    const own = origins.filter((origin) => shardOf(origin) < 128);
    const part = new PostgresReader(database, ALL_SHARDS.slice(0, 128));
    const scanned: string[] = [];
    for (let found = [""]; found.length > 0; scanned.push(...found)) found = await part.queuedOrigins(found.at(-1)!, 3);
    expect(scanned.sort()).toEqual(own.sort());
    const heads = await part.queued(origins.map((origin) => ({ origin, limit: 5 })));
    expect(
      heads
        .flat()
        .map(({ origin }) => origin)
        .sort(),
    ).toEqual(own);
    expect(await part.find(origins.map((origin) => `${origin}/`))).toHaveLength(40);
  });

  test("never grants more of a limit than is left, and takes back a dead worker's part", async () => {
    const { store, registry } = await begin();
    const { id: run } = await store.beginRun(0);
    const workers = await Promise.all([1, 2, 3, 4].map(() => join(registry)));
    const claim = async (worker: number) =>
      (await registry.heartbeat(worker, run, [], { isBusy: false, pages: { limit: 100, keep: 0, want: 40 } })).pages;
    const parts = await Promise.all(workers.map(claim));
    expect(parts.toSorted((a, b) => a - b)).toEqual([0, 20, 40, 40]);
    await registry.dismiss(workers[parts.indexOf(20)]!);
    expect(await claim(workers[parts.indexOf(0)]!)).toBe(20);
  });

  test("counts a dead worker's part of a budget as spent", async () => {
    const { store, registry } = await begin();
    const { id: run } = await store.beginRun(0);
    const [dead, living] = [await join(registry), await join(registry)];
    const ask = (worker: number, want: number) =>
      registry.heartbeat(worker, run, [], { isBusy: false, requests: { limit: 100, keep: 0, want, spent: 0 } });
    await ask(dead, 40);
    await registry.dismiss(dead);
    expect(await ask(living, 100)).toMatchObject({ spent: 40, requests: 60 });
  });

  test("ends a run as parked if any shard still has a queue", async () => {
    const { store, registry } = await begin();
    const { id: run } = await store.beginRun(0);
    await store.commit({ run, added: [queued("http://a.test/")] });
    const worker = await join(registry);
    await registry.hold(worker, ALL_SHARDS);
    const { clock } = await registry.heartbeat(worker, run, ALL_SHARDS, { isBusy: false });
    const beat = { isBusy: false, settled: { at: clock, ending: "complete" as const } };
    expect((await registry.heartbeat(worker, run, ALL_SHARDS, beat)).ending).toBe("parked");
  });

  test("ends a run only when the owners of all shards have settled at one clock, with no letter left", async () => {
    const { store, registry } = await begin();
    const { id: run } = await store.beginRun(0);
    const halves = [ALL_SHARDS.slice(0, 128), ALL_SHARDS.slice(128)] as const;
    const ids = [await join(registry), await join(registry)] as const;
    const settle = async (who: 0 | 1, at: number) => {
      await registry.hold(ids[who], halves[who]);
      const beat = { isBusy: false, settled: { at, ending: "complete" as const } };
      return (await registry.heartbeat(ids[who], run, halves[who], beat)).ending;
    };
    expect(await settle(0, 0)).toBeUndefined();
    const mail = new Map([[5, [{ kind: "trust" as const, domain: "a.test", trust: 1 }]]]);
    await store.commit({ run, mail }, ids[1]);
    expect([await settle(1, 1), await settle(0, 1)]).toEqual([undefined, undefined]);
    await store.collect(async () => {});
    await store.commit({ run }, ids[0]);
    expect([await settle(0, 2), await settle(1, 2)]).toEqual([undefined, "complete"]);
  });
});
