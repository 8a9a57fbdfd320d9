import fc from "fast-check";
import { expect, test } from "vitest";
import { DEFAULTS } from "../../model/settings.js";
import { SqliteStore } from "../../store/sqlite/store.js";
import { SeenSet } from "../seen-set.js";
import { Frontier } from "./frontier.js";
import { MAX_WAIT_MS } from "./host.js";

/** The engine's part in the frontier's life, without any fetching. */
class Driver {
  store = new SqliteStore(":memory:");
  now = 1_000_000;

  constructor(caches) {
    this.settings = { ...DEFAULTS, ...caches };
  }

  async open() {
    this.seen = new SeenSet(this.store, (await this.store.tally()).states, this.settings.cacheUrls);
    this.frontier = new Frontier(this.store, this.seen, this.settings, () => this.now);
    await this.commit();
    return this;
  }

  /** Queues a new URL, or gives a queued one another priority. Every three make a class. */
  async offer(key, priority) {
    await this.seen.load([[{ key }]]);
    const entry = this.seen.get(key) ?? this.seen.create(key, key);
    if (entry.state !== "queued") return;
    this.seen.touch(
      Object.assign(entry, { inQueue: true, priorityClass: Math.floor(priority / 3), score: priority % 3 }),
    );
    this.frontier.offer(entry);
    await this.frontier.admit();
  }

  async commit() {
    await this.store.commit({ run: 1, ...this.seen.takeChanges(), hosts: this.frontier.hosts.takeChanges() });
    await this.frontier.restock();
  }

  /** Undefined when the engine would end the run. */
  async nextQueue() {
    for (let commits = 0; commits < 1000; commits++) {
      const queue = this.frontier.next(true);
      if (queue) return queue;
      await this.commit();
      if (!this.frontier.hasWork) return undefined;
      this.now += 500;
    }
    throw new Error("The frontier has work, but hands out none.");
  }

  finish(entry) {
    entry.inQueue = false;
    this.seen.setState(entry, "fetched");
    this.frontier.giveBack(entry);
  }
}

const originOf = (index) => `http://h${index}.test`;

test.each([1, 3, 12])("with tiny caches it hands out each URL of %i hosts once, each host's best first", (hosts) => {
  const offers = fc.array(fc.tuple(fc.nat(hosts - 1), fc.nat(60), fc.nat(6)), { maxLength: 30, size: "max" });
  const step = fc.oneof({ arbitrary: fc.constant("take"), weight: 4 }, offers, fc.constantFrom("commit", "restart"));
  const property = fc.asyncProperty(fc.array(step, { maxLength: 60, size: "max" }), async (steps) => {
    const driver = await new Driver({ cacheUrls: 16, cacheHosts: 4 }).open();
    const waiting = new Map();
    const done = new Set();
    async function take() {
      const queue = await driver.nextQueue();
      expect(queue === undefined).toBe(waiting.size === 0);
      if (!queue) return;
      const entry = driver.frontier.take(queue);
      const rivals = [...waiting].filter(([key]) => key.startsWith(`${queue.origin}/`));
      expect(waiting.get(entry.key)).toBe(Math.max(...rivals.map(([, priority]) => priority)));
      waiting.delete(entry.key);
      done.add(entry.key);
      driver.finish(entry);
    }
    for (const each of steps) {
      if (each === "take") await take();
      else if (typeof each === "string") await driver.commit();
      else {
        for (const [host, page, priority] of each) {
          const key = `${originOf(host)}/${page}`;
          await driver.offer(key, priority);
          if (!done.has(key)) waiting.set(key, priority);
        }
      }
      if (each === "restart") await driver.open();
      expect(driver.frontier.hosts.size).toBeLessThanOrEqual(4);
    }
    while (waiting.size > 0) await take();
    expect(await driver.nextQueue()).toBeUndefined();
    expect((await driver.store.tally()).states).toMatchObject({ queued: 0, fetched: done.size });
    await driver.store.close();
  });
  return fc.assert(property, { numRuns: fc.readConfigureGlobal().numRuns / 5 });
});

test("equals keep the order of their discovery through the store", async () => {
  const driver = await new Driver({ cacheUrls: 16 }).open();
  const keys = Array.from({ length: 100 }, (_, index) => `${originOf(0)}/${index}`);
  for (const key of keys) await driver.offer(key, 0);
  await driver.commit();
  const taken = [];
  for (let queue = await driver.nextQueue(); queue; queue = await driver.nextQueue()) {
    taken.push(driver.frontier.take(queue));
    driver.finish(taken.at(-1));
  }
  expect(taken.map(({ key }) => key)).toEqual(keys);
});

test("a head whose priorities have all fallen below the store's is refilled", async () => {
  const driver = await new Driver({ cacheUrls: 16 }).open();
  const offerAll = async (name, priority) => {
    for (let index = 0; index < 30; index++) await driver.offer(`${originOf(0)}/${name}${index}`, priority);
  };
  await offerAll("steady", 5);
  await driver.commit();
  await offerAll("fickle", 9);
  await offerAll("fickle", 1);
  for (let index = 0; index < 8; index++) await driver.offer(`${originOf(0)}/steady${index}`, 1);
  expect((await driver.nextQueue())?.urls.best).toMatchObject({ priorityClass: 1, score: 2 });
});

test("an entry that is given back waits until its time", async () => {
  const driver = await new Driver({}).open();
  await driver.offer(`${originOf(0)}/`, 0);
  const entry = driver.frontier.take(await driver.nextQueue());
  entry.notBefore = driver.now + 2000;
  driver.frontier.giveBack(entry);
  expect(driver.frontier.wakeAt).toBe(entry.notBefore);
  expect((await driver.nextQueue()).urls.best).toBe(entry);
  expect(driver.now).toBe(entry.notBefore);
});

test("more dead hosts than fit in memory are each tried, parked and counted once", async () => {
  const driver = await new Driver({ cacheHosts: 50 }).open();
  const { frontier } = driver;
  for (let index = 0; index < 130; index++) await driver.offer(`${originOf(index)}/`, 0);
  let tries = 0;
  for (let queue = await driver.nextQueue(); queue && ++tries < 1000; queue = await driver.nextQueue()) {
    frontier.schedule.leave(frontier.schedule.enter(queue, driver.now), driver.now, {});
    if (++queue.attempts === 3) queue.parkedBecause = "it is down";
    queue.retryAt = driver.now + (queue.parkedBecause ? MAX_WAIT_MS : 1000);
    frontier.update(queue);
  }
  expect(tries).toBe(3 * 130);
  expect(frontier.parkedOnDisk + frontier.schedule.parked.length).toBe(130);
});
