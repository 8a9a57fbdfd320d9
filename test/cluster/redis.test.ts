import { Redis } from "ioredis";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { connectQueue } from "../../src/features/cluster/queue.js";
import { ShardJobs } from "../../src/features/cluster/shard-jobs.js";
import { InputError, OutageError } from "../../src/model/errors.js";
import { ALL_SHARDS } from "../../src/url/shard.js";
import { freePort } from "../support/postgres.js";
import { program } from "../support/programs.js";
import { RedisServer } from "../support/redis.js";
import { until } from "./support.js";

const redisServer = program("redis-server", "valkey-server");

describe.skipIf(!redisServer)("Redis", () => {
  let server: RedisServer;
  let admin: Redis;
  beforeEach(async () => {
    server = await RedisServer.start(redisServer!);
    admin = new Redis(server.url).on("error", () => {});
    await admin.ping();
  });
  afterEach(() => {
    admin.disconnect();
    vi.restoreAllMocks();
    return server.crash();
  });

  async function worker(crawl: string, url = server.url, warn = (_: string) => {}) {
    const jobs = new ShardJobs(await connectQueue(url, warn), crawl, 2000);
    onTestFinished(() => jobs.close());
    return jobs;
  }

  /** Until the workers have all shards between them, and each shard once. */
  function dealt(what: string, ...workers: ShardJobs[]) {
    return until(what, async () => {
      for (const jobs of workers) await jobs.seek(256 / workers.length);
      const shards = workers.flatMap((jobs) => jobs.shards).sort((a, b) => a - b);
      return String(shards) === String(ALL_SHARDS);
    });
  }

  test("whichever key is evicted, all shards are dealt out, and can change hands again", async () => {
    const lists = ["wait", "active", "delayed", "stalled", "stalled-check", "marker", "meta", "id", "events"];
    // Of the jobs, s0 is held, s50 has been handed back, and s200 has never been taken.
    const evict = async (key: string) => {
      const crawl = `without-${key.replace(":", "-")}`;
      const [first, second] = [await worker(crawl), await worker(crawl)];
      await until("some shards", () => first.seek(64).then(() => first.shards.length >= 64));
      await first.keepOnly(ALL_SHARDS.slice(0, 32));
      const kinds = (await admin.keys(`dragline:${crawl}:*`)).map((name) => name.slice(`dragline:${crawl}:`.length));
      expect(kinds.filter((kind) => !lists.includes(kind) && !/^s\d+(:lock)?$/.test(kind))).toEqual([]);
      await until(`${key} to be there`, () => admin.del(`dragline:${crawl}:${key}`));
      await dealt(`the shards without ${key}`, first, second);
      await first.keepOnly([]);
      await dealt(`a hand-over without ${key}`, second);
    };
    await Promise.all([...lists, "s0", "s0:lock", "s50", "s200"].map(evict));
  }, 90_000);

  test("an eviction policy is named once, by us, although CONFIG is forbidden", async () => {
    const printed = vi.spyOn(console, "warn");
    await admin.config("SET", "maxmemory-policy", "allkeys-lru");
    await admin.acl("SETUSER", "hosted", "on", ">word", "~dragline:*", "+@all", "-config");
    await admin.acl("SETUSER", "strict", "on", ">word", "~dragline:*", "+@all", "-@dangerous");
    const warnings: string[] = [];
    for (const user of ["hosted", "strict"]) {
      const jobs = await worker(user, server.url.replace("//", `//${user}:word@`), (text) => warnings.push(text));
      await dealt("the shards", jobs);
    }
    expect(warnings).toEqual([expect.stringMatching(/hosted@\S+ may evict keys \(maxmemory-policy allkeys-lru\)/)]);
    expect(printed).not.toHaveBeenCalled();
  });

  test.each([
    ["is out of memory", OutageError, "CONFIG SET maxmemory 1", "CONFIG SET maxmemory 0"],
    ["is a read-only replica", OutageError, "REPLICAOF 127.0.0.1 PORT", "REPLICAOF NO ONE"],
    ["takes no writes", OutageError, "CONFIG SET min-replicas-to-write 1", "CONFIG SET min-replicas-to-write 0"],
    [
      "refuses the password",
      InputError,
      "ACL SETUSER default >new,CLIENT KILL TYPE normal",
      "ACL SETUSER default nopass",
    ],
    ["refuses this user", InputError, "ACL SETUSER default resetkeys", "ACL SETUSER default allkeys"],
  ])("says that it %s, at the start and later, and goes on afterwards", async (state, kind, harm, cure) => {
    const port = String(await freePort());
    const send = async (commands: string) => {
      for (const command of commands.replace("PORT", port).split(","))
        await admin.call(...(command.split(" ") as [string]));
    };
    const jobs = await worker("crawl");
    await dealt("the shards", jobs);
    await send(harm);
    const connecting = connectQueue(server.url, () => {});
    await expect(connecting).rejects.toThrow(kind);
    await expect(connecting).rejects.toThrow(`Redis at ${server.url} ${state} (`);
    await until("the worker to say so", () => jobs.trouble?.message.includes(state));
    expect(jobs.shards).toHaveLength(256);
    await send(cure);
    await until("the worker to notice", () => jobs.isReachable);
    await jobs.keepOnly([]);
    await dealt("a hand-over", await worker("crawl"));
  });
});
