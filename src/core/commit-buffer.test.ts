import { expect, test } from "vitest";
import { tempFolder } from "../../test/support/workspace.js";
import { DEFAULTS } from "../model/settings.js";
import { SqliteStore } from "../store/sqlite/store.js";
import { WarcWriter } from "../warc/writer.js";
import { mergeChanges } from "./commit-buffer.js";
import { RunContext } from "./context.js";

const NOW = 1_000_000;

/** A buffer that has just committed, and a way to give it more changes. */
async function openBuffer() {
  const store = new SqliteStore(":memory:");
  const archive = new WarcWriter(tempFolder(), new Map(), {});
  const plan = { store, archive, settings: DEFAULTS, clock: () => NOW, roots: [], extraRules: [] };
  const { commits, seen } = await RunContext.create({ ...plan, createFeatures: async () => [] }, {});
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
  const { commits, discover } = await openBuffer();
  commits.isBrisk = isBrisk;
  discover(changes);
  expect(commits.dueAt).toBe(NOW + wait);
});

test.each([
  ["hurried", ({ commits }) => commits.hurry(), 1],
  ["full", ({ discover }) => discover(19_999), 20_000],
])("a buffer that is %s is due at once, and waits again after its commit", async (_, press, queued) => {
  const parts = await openBuffer();
  const { store, commits, discover } = parts;
  discover(1);
  press(parts);
  expect(commits.dueAt).toBeLessThanOrEqual(NOW);
  await commits.commit();
  expect((await store.tally()).states.queued).toBe(queued);
  expect(commits.dueAt).toBe(NOW + 500);
});

test("the changes of several features all go into one commit", () => {
  const domain = (name) => ({ name, trust: 1, given: 0, givingPages: 0, pages: 0 });
  const changes = (name, mark) => ({
    ...{ domains: [domain(name)], trust: 1, loadedBytes: 10, marks: new Map([[mark, 7]]) },
    ...{ values: { [name]: 1 }, blobs: { [name]: Uint8Array.of(mark) } },
  });
  expect(mergeChanges([changes("a", 1), {}, changes("b", 2)])).toEqual({
    ...{
      domains: [domain("a"), domain("b")],
      trust: 2,
      loadedBytes: 20,
      marks: new Map([
        [1, 7],
        [2, 7],
      ]),
    },
    ...{ values: { a: 1, b: 1 }, blobs: { a: Uint8Array.of(1), b: Uint8Array.of(2) } },
  });
});

test("two values under one name stop the commit", () => {
  expect(() => mergeChanges([{ values: { a: 1 } }, { values: { a: 2 } }])).toThrow("changed a in one commit");
});
