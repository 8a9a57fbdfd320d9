import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Catalog } from "../../src/server/catalog/catalog.js";
import { Scheduler } from "../../src/server/catalog/scheduler.js";
import { story } from "../support/pages.js";
import { serve } from "../support/web.js";
import { tempFolder } from "../support/workspace.js";
import { eventually } from "./support.js";

const HOUR = 3600_000;

async function scheduling(where: string, clock: () => number) {
  const onWarning = (warning: string) => expect.fail(warning);
  const catalog = await Catalog.open({
    where,
    folder: join(where, "catalog"),
    flags: {},
    sendsLogin: false,
    onWarning,
  });
  const scheduler = new Scheduler(catalog, onWarning, clock);
  const close = () => scheduler.close().then(() => catalog.close());
  onTestFinished(close);
  const running = () => catalog.all.filter(({ backend }) => backend.runs.isGoing).length;
  return { catalog, scheduler, close, running };
}

test("refreshes when it is time, once for all that were missed, and two crawls at once", async () => {
  let [now, hangs] = [Date.parse("2030-01-01T00:00Z"), false];
  const web = await serve((path) => (!/^\/\d\/$/.test(path) ? undefined : hangs ? () => {} : story(path)));
  const where = tempFolder();
  const first = await scheduling(where, () => now);
  expect(() => first.scheduler.plan({ every: 59 })).toThrow("a minute or more");
  for (const hours of [1, 2, 3]) {
    const { backend } = await first.catalog.create({ schedule: first.scheduler.plan({ every: `${hours}h` }) });
    await first.catalog.start(backend, "crawl", [web.url(`/${hours}/`)], {});
  }
  await eventually(first.running).toBe(0);
  web.requests.length = 0;
  now += HOUR - 1;
  await first.scheduler.tick();
  expect(first.running()).toBe(0);
  now += 1;
  await first.scheduler.tick();
  await eventually(first.running).toBe(0);
  expect(web.paths()).toEqual(["/1/"]);
  expect(first.catalog.all.flatMap(({ entry }) => entry.schedule?.lastAt ?? [])).toEqual([new Date(now).toISOString()]);
  await first.close();

  [now, hangs, web.requests.length] = [now + 100 * HOUR, true, 0];
  const { catalog, scheduler, running } = await scheduling(where, () => now);
  await scheduler.tick();
  await eventually(() => web.paths().sort()).toEqual(["/1/", "/2/"]);
  // The first is due again while it is still running, and skips that turn.
  now += HOUR;
  await scheduler.tick();
  expect(running()).toBe(2);
  hangs = false;
  for (const { backend } of catalog.all.slice(1, 3)) await backend.runs.stop();
  await scheduler.tick();
  await eventually(running).toBe(0);
  expect(web.paths().sort()).toEqual(["/1/", "/2/", "/3/"]);
  const times = catalog.all.slice(1).map(({ entry }) => (Date.parse(entry.schedule!.nextAt) - now) / HOUR);
  expect(times).toEqual([1, 1, 3]);
});
