import fc from "fast-check";
import { expect, test } from "vitest";
import { CrawlUrl } from "../crawl-url.js";
import { Host, MAX_WAIT_MS, OriginQueue, Pool } from "./host.js";
import { Schedule } from "./schedule.js";

/** Hosts that response after a fixed time, on a clock that jumps to the next event. */
class Simulation {
  schedule = new Schedule();
  now = 1_000_000;
  flights = [];
  log = [];

  host(name, { urls = 5, priority = 0, limit = 1, delayMs = 0, takesMs = 10, answers = [], ...fields } = {}) {
    const host = new Host({ name, pages: 0, lastRequestAt: 0, restUntil: 0, robots: {} }, Infinity);
    Object.assign(host, { takesMs, answers }, fields);
    Object.assign(host.limiter, { limit, delayMs });
    this.queue(host, "http", urls, priority);
    return host;
  }

  queue(host, scheme, urls, priority = 0) {
    const queue = new OriginQueue(host, `${scheme}://${host.name}`, false);
    queue.endpoint = { kind: "endpoint", address: host.name, loopback: false };
    host.queues.push(queue);
    for (let index = 0; index < urls; index++) {
      const url = `${queue.origin}/${index}`;
      queue.urls.offer(Object.assign(new CrawlUrl(url, url), { score: priority }));
    }
    this.schedule.update(host, this.now);
  }

  run(slots = Infinity) {
    const { schedule } = this;
    for (;;) {
      const queue = schedule.next(this.now, this.flights.length < slots);
      if (queue) this.start(queue);
      else if (this.flights.length === 0 && !schedule.hasWork) return this.log;
      else this.advance();
    }
  }

  start(queue) {
    queue.urls.take(queue.urls.best);
    const permit = this.schedule.enter(queue, this.now);
    this.schedule.sent(permit, this.now);
    this.flights.push({ permit, host: queue.host, endsAt: this.now + queue.host.takesMs });
    this.log.push({ name: queue.host.name, at: this.now, open: this.flights.map(({ host }) => host) });
  }

  advance() {
    this.now = Math.min(this.schedule.wakeAt, ...this.flights.map(({ endsAt }) => endsAt));
    for (const { permit, host, endsAt } of this.flights) {
      if (endsAt <= this.now) this.schedule.leave(permit, this.now, host.answers.shift() ?? {});
    }
    this.flights = this.flights.filter(({ endsAt }) => endsAt > this.now);
  }

  startsOf(name) {
    return this.log.filter((request) => request.name === name).map(({ at }) => at);
  }

  mostOpen(counts) {
    return Math.max(0, ...this.log.map(({ open }) => open.filter(counts).length));
  }
}

const gaps = (starts) => starts.slice(1).map((at, index) => at - starts[index]);

test("serves every URL within every delay and limit", () => {
  const host = fc.record({
    urls: fc.nat(12),
    priority: fc.nat(2),
    limit: fc.integer({ min: 1, max: 4 }),
    delayMs: fc.constantFrom(0, 7, 250),
    takesMs: fc.integer({ min: 1, max: 600 }),
    slow: fc.boolean(),
    address: fc.nat(2),
  });
  fc.assert(
    fc.property(fc.array(host, { maxLength: 10 }), fc.integer({ min: 1, max: 12 }), (specs, slots) => {
      const world = new Simulation();
      const pools = [new Pool(1), new Pool(3), new Pool(8)];
      world.schedule.slowPool.limit = 2;
      const hosts = specs.map((spec, index) => world.host(`h${index}`, { ...spec, addressPool: pools[spec.address] }));
      world.run(slots);
      for (const [index, { urls, limit, delayMs }] of specs.entries()) {
        expect(world.startsOf(`h${index}`)).toHaveLength(urls);
        expect(Math.min(...gaps(world.startsOf(`h${index}`)))).toBeGreaterThanOrEqual(delayMs);
        expect(world.mostOpen((each) => each === hosts[index])).toBeLessThanOrEqual(limit);
      }
      for (const pool of pools)
        expect(world.mostOpen((each) => each.addressPool === pool)).toBeLessThanOrEqual(pool.limit);
      expect(world.mostOpen(({ slow }) => slow)).toBeLessThanOrEqual(2);
    }),
  );
});

test("the best URL goes first, and equals take turns", () => {
  const world = new Simulation();
  world.host("a", { urls: 2 });
  world.host("b", { urls: 2 });
  world.host("c", { urls: 2, priority: 1 });
  expect(
    world
      .run(1)
      .map(({ name }) => name)
      .join(""),
  ).toMatch(/^cc(abab|baba)$/);
});

test("one host's pause holds up no other, and its http and https share it", () => {
  const world = new Simulation();
  world.queue(world.host("paused", { urls: 2, delayMs: 1000, limit: 4 }), "https", 2);
  world.host("quick", { urls: 3 });
  world.run();
  expect(gaps(world.startsOf("paused"))).toEqual([1001, 1001, 1001]);
  expect(gaps(world.startsOf("quick"))).toEqual([10, 10]);
});

test("hosts at one address fill their joint limit, and each gets its turn", () => {
  const world = new Simulation();
  const addressPool = new Pool(3);
  for (const name of "abcdef") world.host(name, { limit: 2, addressPool });
  const firstTwelve = world.run().slice(0, 12);
  expect(world.mostOpen(() => true)).toBe(3);
  expect(new Set(firstTwelve.map(({ name }) => name)).size).toBe(6);
});

test("slow hosts leave slots to a quick one", () => {
  const world = new Simulation();
  world.schedule.slowPool.limit = 2;
  for (const name of "abcdef") world.host(name, { slow: true, takesMs: 30_000, priority: 1 });
  world.host("quick", { urls: 50 });
  world.run(4);
  expect(world.startsOf("quick").at(-1) - world.log[0].at).toBe(490);
});

test("slow hosts get half of the slots, and a twentieth while quick hosts are short of them", () => {
  const world = new Simulation();
  const { schedule } = world;
  const startAll = (slots) => {
    const next = () => schedule.next(world.now, world.flights.length < slots);
    for (let queue = next(); queue; queue = next()) world.start(queue);
    return world.flights.length;
  };
  world.host("quick", { urls: 1 });
  startAll(0);
  schedule.shareOut(20, world.now);
  for (let nth = 0; nth < 15; nth++) world.host(`slow${nth}`, { slow: true });
  expect(startAll(20)).toBe(1 + 1);
  schedule.shareOut(20, world.now + 10_000);
  expect(startAll(20)).toBe(1 + 10);
});

test("a wait of ten minutes is served, and a longer one parks the host", () => {
  const world = new Simulation();
  world.host("patient", { urls: 2, answers: [{ overloaded: true, retryAfterMs: MAX_WAIT_MS }] });
  const away = world.host("away", { urls: 2, answers: [{ overloaded: true, retryAfterMs: 3600_000 }] });
  world.run();
  expect(gaps(world.startsOf("patient"))).toEqual([MAX_WAIT_MS + 11]);
  expect(world.startsOf("away")).toHaveLength(1);
  expect(world.schedule.parked).toEqual([away]);
  expect(world.schedule.next(world.now + 3600_000, true)).toBe(away.queues[0]);
});

test("a waiter needs no free slot, but waits for its limiter and is refused by a parked host", () => {
  const { schedule, now } = new Simulation();
  const granted = [];
  for (const restMs of [500, 3600_000]) {
    const host = new Host({ name: "a", pages: 0, lastRequestAt: 0, restUntil: now + restMs, robots: {} }, Infinity);
    host.waiters.push({
      queue: new OriginQueue(host, "http://a", false),
      grant: (permit) => granted.push(permit?.startedAt),
    });
    schedule.update(host, now);
  }
  schedule.next(now + 499, false);
  expect(granted).toEqual([undefined]);
  schedule.next(now + 500, false);
  expect(granted).toEqual([undefined, now + 500]);
});

test("a waiter goes ahead of the hosts that wait for its address", () => {
  const world = new Simulation();
  const { schedule } = world;
  const addressPool = new Pool(1);
  const hosts = [..."abcde"].map((name, nth) => world.host(name, { addressPool, priority: -nth }));
  world.start(schedule.next(world.now, true));
  expect(schedule.next(world.now, true)).toBeUndefined();
  const granted = [];
  const last = hosts.at(-1);
  last.waiters.push({ queue: last.queues[0], grant: (permit) => granted.push(permit.queue.origin) });
  schedule.update(last, world.now);
  world.advance();
  schedule.next(world.now, false);
  expect(granted).toEqual(["http://e"]);
});
