import { expect, test } from "vitest";
import { tempFolder } from "../../test/support/workspace.js";
import { WarcWriter } from "../archive/writer.js";
import { Frontier } from "../frontier/frontier.js";
import { Ledger } from "../frontier/ledger.js";
import { DEFAULTS } from "../model/settings.js";
import { SqliteStore } from "../store/sqlite/store.js";
import { Journal } from "./journal.js";

const NOW = 1_000_000;

/** A journal that has just committed, and a way to give it more changes. */
async function openJournal() {
  const store = new SqliteStore(":memory:");
  const clock = () => NOW;
  const ledger = new Ledger(store, (await store.tally()).states, DEFAULTS.cacheUrls);
  const frontier = new Frontier(store, ledger, DEFAULTS, clock);
  const archive = new WarcWriter(tempFolder(), new Map(), {});
  const journal = new Journal({ store, archive, ledger, frontier, run: 1, clock });
  await journal.commit();
  let known = 0;
  function discover(count) {
    for (const end = known + count; known < end; known++) {
      const url = `http://site.test/${known}`;
      ledger.create(url, url);
    }
  }
  return { store, journal, discover };
}

test.each([
  { isBrisk: false, changes: 200, wait: 500 },
  { isBrisk: true, changes: 199, wait: 500 },
  { isBrisk: true, changes: 200, wait: 100 },
])("$changes changes wait $wait ms for their commit (brisk: $isBrisk)", async ({ isBrisk, changes, wait }) => {
  const { journal, discover } = await openJournal();
  journal.isBrisk = isBrisk;
  discover(changes);
  expect(journal.dueAt).toBe(NOW + wait);
});

test.each([
  ["hurried", ({ journal }) => journal.hurry(), 1],
  ["full", ({ discover }) => discover(19_999), 20_000],
])("a journal that is %s is due at once, and waits again after its commit", async (_, press, queued) => {
  const parts = await openJournal();
  const { store, journal, discover } = parts;
  discover(1);
  press(parts);
  expect(journal.dueAt).toBeLessThanOrEqual(NOW);
  await journal.commit();
  expect((await store.tally()).states.queued).toBe(queued);
  expect(journal.dueAt).toBe(NOW + 500);
});
