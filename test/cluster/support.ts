import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { open, type Site, type WorkOptions } from "../../src/index.js";
import { Postgres } from "../support/postgres.js";
import { program } from "../support/programs.js";
import { RedisServer } from "../support/redis.js";
import { tempFolder } from "../support/workspace.js";

const [initdb, redisServer] = [program("initdb"), program("redis-server", "valkey-server")];

export const hasServers = initdb !== undefined && redisServer !== undefined;

/** A PostgreSQL and a Redis for the tests of one file. */
export function servers(): { postgres: Postgres; redis: RedisServer } {
  const started = {} as ReturnType<typeof servers>;
  beforeAll(async () => {
    [started.postgres, started.redis] = await Promise.all([Postgres.start(initdb!), RedisServer.start(redisServer!)]);
  });
  afterAll(() => Promise.all([started.postgres?.remove(), started.redis?.crash()]));
  return started;
}

export async function until(what: string, holds: () => unknown, patienceMs = 45_000): Promise<void> {
  for (const deadline = Date.now() + patienceMs; !(await holds()); await sleep(50))
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}.`);
}

/** An empty cluster crawl, and the options that found it. */
export async function emptyCluster({ postgres, redis }: ReturnType<typeof servers>) {
  const db = await postgres.database();
  const site = await open(db);
  onTestFinished(() => site.close());
  return { db, site, founding: { queue: redis.url, archive: join(tempFolder(), "archive") } };
}

export function ended(site: Site): Promise<void> {
  return until("the run to end", async () => {
    const { lastRun, running } = await site.status();
    return lastRun?.ending && !running;
  });
}

/**
 * Starts three workers in this process, which stay until the site is closed. Their requests wait until each holds
 * its share of the shards, so that the first run is not over before it has been split. That run must make a request.
 */
export async function hireWorkers(site: Site, { fetcher }: Pick<WorkOptions, "fetcher">): Promise<void> {
  const split = until("the shards to be shared", async () => {
    return (await site.status()).workers!.filter(({ shards }) => shards.length > 80).length === 3;
  });
  const patient: WorkOptions["fetcher"] = async (request) => {
    await split;
    request.signal.throwIfAborted();
    return fetcher!(request);
  };
  const working = Promise.all([1, 2, 3].map(() => site.work({ fetcher: patient })));
  await Promise.race([split, working]);
}

/** Stands between a worker and a server. Once it is cut, it passes nothing and closes nothing. */
export async function cable(address: string) {
  const url = new URL(address);
  const sockets = new Set<Socket>();
  const [port, state] = [Number(url.port), { isCut: false }];
  const server = createServer((near) => {
    const far = connect(port, "127.0.0.1");
    const pass = (from: Socket, to: Socket) => {
      sockets.add(from);
      from.on("data", (bytes) => (state.isCut ? from.pause() : to.write(bytes))).on("error", () => {});
      from.on("close", () => to.destroy());
    };
    pass(near, far);
    pass(far, near);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  url.port = String((server.address() as AddressInfo).port);
  return Object.assign(state, { url: url.href });
}
