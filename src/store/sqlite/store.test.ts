import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { randomFor, times } from "../../../test/support/pages.js";
import { storeContract } from "../../../test/support/store-contract.js";
import { tempFolder } from "../../../test/support/workspace.js";
import { CrawlUrl } from "../../core/crawl-url.js";
import { fingerprintOf } from "../../model/hash.js";
import { openDatabase } from "./database.js";
import { SqliteStore } from "./store.js";

storeContract("SQLite", () => new SqliteStore(join(tempFolder(), "crawl.db")));
storeContract("SQLite with two rows in each upper tier", () => new SqliteStore(join(tempFolder(), "crawl.db"), 2));

test("URLs and their latest marks are found while they move down a tier, across runs", async () => {
  const file = join(tempFolder(), "crawl.db");
  const random = randomFor("tiers");
  const pages: CrawlUrl[] = [];
  const marked = new Map<number, number>();
  for (let run = 1; run <= 3; run++) {
    const store = new SqliteStore(file, 50);
    for (let commit = 0; commit < 20; commit++) {
      const urls = times(Math.floor(80 * random()), (nth) => `http://a.test/${run}/${commit}/${nth}`);
      const added = urls.map((url) => new CrawlUrl(url, url));
      const marks = new Map(
        added.map(({ fingerprint }) => [fingerprintOf(`${Math.floor(300 * random())}`), fingerprint]),
      );
      await store.commit({ run, added, marks });
      pages.push(...added);
      for (const [mark, fingerprint] of marks) marked.set(mark, fingerprint);
    }
    const keys = pages.map(({ key }) => key);
    expect((await store.find(keys)).map(({ key }) => key).sort()).toEqual(keys.sort());
    const found = await store.marked([...marked.keys()]);
    expect(found.map(({ mark, record }) => [mark, record.fingerprint]).sort()).toEqual([...marked].sort());
    await store.close();
  }
  const database = openDatabase(file);
  onTestFinished(() => void database.close());
  for (const table of ["seen_tiers", "mark_tiers"])
    expect(database.prepare(`SELECT count(*) FROM ${table} WHERE tier = 0`).pluck().get()).toBeLessThanOrEqual(50);
});

test("the write-ahead log is emptied into the database as it fills, and starts over", async () => {
  const file = join(tempFolder(), "crawl.db");
  const store = new SqliteStore(file, undefined, 100);
  onTestFinished(() => store.close());
  let longestLog = 0;
  for (let commit = 0; commit < 60; commit++) {
    await store.commit({ run: 1, blobs: { [`blob ${commit}`]: new Uint8Array(10 * 4096).fill(commit) } });
    longestLog = Math.max(longestLog, statSync(`${file}-wal`).size / 4096);
  }
  // SQLite itself would step in at 200 pages.
  expect(longestLog).toBeLessThan(130);
  expect(statSync(file).size / 4096).toBeGreaterThan(450);
});
