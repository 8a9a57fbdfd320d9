import { appendFileSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openDatabase } from "../../src/store/sqlite/database.js";
import { crawled } from "../support/crawls.js";
import { tree } from "../support/pages.js";
import { serve } from "../support/web.js";
import { Workspace } from "../support/workspace.js";

async function sample() {
  const web = await serve(tree(20));
  const { site } = await crawled(web.url("/n/0"));
  await site.recrawl({ all: true });
  const alter = (statement: string) => openDatabase(join(site.name, "crawl.db")).exec(statement).close();
  const kinds = async () => [...new Set((await site.verify()).faults.map(({ kind }) => kind))];
  return { web, site, alter, kinds, warc: join(site.name, "warc/dragline-00001.warc.gz") };
}

test("finds nothing wrong with a whole crawl, nor with what a crash left beyond the last commit", async () => {
  const { site, warc } = await sample();
  appendFileSync(warc, "half a record");
  expect(await site.verify()).toMatchObject({ files: 2, urls: 20, faultCount: 0 });
  expect((await new Workspace().ok("verify", "--dir", site.name)).stdout).toContain("agree");
});

test("finds nothing wrong while a crawl is running", async () => {
  const web = await serve((path) => ({ body: tree(600)(path), delayMs: 20 }));
  const { site } = await crawled(web.url("/n/0"), { maxPages: 5 });
  let isOver = false;
  const run = site.crawl([], { maxPages: null }).finally(() => {
    isOver = true;
  });
  while (!isOver) expect((await site.verify()).faults).toEqual([]);
  await run;
});

test.each<[string, (file: string) => void, RegExp, string]>([
  [
    "a flipped byte",
    (file) =>
      writeFileSync(
        file,
        readFileSync(file).map((byte, at) => (at === 9000 ? ~byte : byte)),
      ),
    /00001\.warc\.gz is damaged at byte [\d,]+ \(.+\)\.$/,
    "is in or after the damaged part",
  ],
  [
    "a file that is cut short",
    (file) => truncateSync(file, 9000),
    /00001\.warc\.gz has 9,000 of its [\d,]+ bytes\.$/,
    "was in the lost part",
  ],
  ["a missing file", (file) => rmSync(file), /00001\.warc\.gz is missing\.$/, "was in the lost part"],
])("names the file and the pages that %s costs", async (_, damage, ofFile, ofVisit) => {
  const { site, warc, kinds } = await sample();
  damage(warc);
  expect(await kinds()).toEqual(["archive", "visit"]);
  const { code, stdout } = await new Workspace().run("verify", "--dir", site.name);
  const [first, second] = stdout.split("\n");
  expect([code, first]).toEqual([1, expect.stringMatching(ofFile)]);
  expect(second).toMatch(new RegExp(`^The visit of http.* ${ofVisit} of dragline-00001`));
  expect(stdout).toMatch(/put it back first\.\n.*: dragline repair --dir /);
  expect(stdout.match(/dragline repair/g)).toHaveLength(1);
});

test.each([
  ["UPDATE visits SET warc_offset = warc_offset + 1 WHERE id = 5", "visit"],
  ["UPDATE visits SET digest = zeroblob(32) WHERE id = 5", "visit"],
  ["UPDATE visits SET revisit_offset = 1e9 WHERE revisit_warc IS NOT NULL", "visit"],
  ["UPDATE urls SET visit = NULL WHERE id = 1", "database"],
  ["UPDATE tallies SET count = count + 1 WHERE state = 'fetched'", "database"],
])("notices %s, which a repair mends", async (statement, kind) => {
  const { site, alter, kinds } = await sample();
  alter(statement);
  expect(await kinds()).toEqual([kind]);
  await site.repair();
  expect(await kinds()).toEqual([]);
});
