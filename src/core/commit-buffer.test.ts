import { expect, test } from "vitest";
import { tempFolder } from "../../test/support/workspace.js";
import { DEFAULTS } from "../model/settings.js";
import { SqliteStore } from "../store/sqlite/store.js";
import { WarcWriter } from "../warc/writer.js";
import { CommitBuffer } from "./commit-buffer.js";
import { Frontier } from "./frontier/frontier.js";
import { SeenSet } from "./seen-set.js";

const NOW = 1_000_000;

/** A journal that has just committed, and a way to give it more changes. */
async function openJournal() {
  const store = new SqliteStore(":memory:");
  const clock = () => NOW;
  const seen = new SeenSet(store, (await store.tally()).states, DEFAULTS.cacheUrls);
  const frontier = new Frontier(store, seen, DEFAULTS, clock);
  const archive = new WarcWriter(tempFolder(), new Map(), {});
  const commits = new CommitBuffer({ store, archive, seen, frontier, run: 1, clock });
  await commits.commit();
  let known = 0;
  function discover(count) {
    for (const end = known + count; known < end; known++) {
      const url = `http://site.test/${known}`;
      seen.create(url, url);
    }
  }
  return { store, commits, discover };
}

test.each([
  { isBrisk: false, changes: 200, wait: 500 },
  { isBrisk: true, changes: 199, wait: 500 },
  { isBrisk: true, changes: 200, wait: 100 },
])("$changes changes wait $wait ms for their commit (brisk: $isBrisk)", async ({ isBrisk, changes, wait }) => {
  const { commits, discover } = await openJournal();
  commits.isBrisk = isBrisk;
  discover(changes);
  expect(commits.dueAt).toBe(NOW + wait);
});

test.each([
  ["hurried", ({ commits }) => commits.hurry(), 1],
  ["full", ({ discover }) => discover(19_999), 20_000],
])("a journal that is %s is due at once, and waits again after its commit", async (_, press, queued) => {
  const parts = await openJournal();
  const { store, commits, discover } = parts;
  discover(1);
  press(parts);
  expect(commits.dueAt).toBeLessThanOrEqual(NOW);
  await commits.commit();
  expect((await store.tally()).states.queued).toBe(queued);
  expect(commits.dueAt).toBe(NOW + 500);
});
