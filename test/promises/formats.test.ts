import { cpSync, readdirSync, readFileSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import pg from "pg";
import { describe, expect, onTestFinished, test } from "vitest";
import { open, type Site } from "../../src/index.js";
import { openDatabase } from "../../src/store/sqlite/database.js";
import { emptyCluster, hasServers, servers } from "../cluster/support.js";
import { collect, tempFolder } from "../support/workspace.js";
import { contentsOf, folderOf, PLACEHOLDERS, SITE, sampleWeb } from "./sample-crawl.js";

/** Those that were released. A release that has a new one adds its samples with store-sample.ts. */
const formats = [1, 2];

interface Sample {
  address: string;
  site: Site;
  /** What the release that made it read from it. */
  contents: { status: { fetched: number }; pages: object[] };
  archive: string;
}

async function sampleAt(address: string, archive: string, stored: string): Promise<Sample> {
  const site = await open(address, { create: false });
  onTestFinished(() => site.close());
  return { address, site, archive, contents: JSON.parse(readFileSync(join(stored, "contents.json"), "utf8")) };
}

const faultsOf = async (site: Site) => (await site.verify()).faults;
const warcsIn = (archive: string) =>
  readdirSync(archive, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".warc.gz"));

/** A folder, or a cluster. */
interface Kind {
  opened(): Promise<Sample>;
  empty(): Promise<{ address: string; site: Site; founding?: object }>;
  schemaOf(address: string): Promise<string[]>;
}

function promises({ opened, empty, schemaOf }: Kind): void {
  // Otherwise a released migration has been edited, and the change reaches new crawls only.
  test("comes to the schema of a new crawl", async () => {
    const [sample, fresh] = [await opened(), await empty()];
    await fresh.site.crawl(SITE, { ...sampleWeb(1).options, ...fresh.founding, maxPages: 1 });
    for (const { site } of [sample, fresh]) await site.index();
    expect(await schemaOf(sample.address)).toEqual(await schemaOf(fresh.address));
  });

  test("opens whole, with its index", async () => {
    const { site, contents } = await opened();
    expect(await contentsOf(site)).toMatchObject(contents);
    expect(await faultsOf(site)).toEqual([]);
    expect(await site.search("narwhal")).toMatchObject([{ url: `${SITE}/news` }]);
    const out = join(tempFolder(), "pages.jsonl");
    await site.export("jsonl", { out });
    expect(readFileSync(out, "utf8")).toMatch(/narwhal.*listed café|listed café.*narwhal/s);
  });

  test("goes on where it stopped, knows what it has seen, and is refreshed", async () => {
    const { site } = await opened();
    const { options, asked } = sampleWeb(2);
    expect(await site.crawl([], { ...options, maxPages: null })).toMatchObject({ ending: "complete" });
    expect(asked.filter((url) => !/robots|404-check/.test(url))).toEqual([`${SITE}/far`, `${SITE}/further`]);
    await site.recrawl({ ...options, all: true });
    expect(await collect(site.changes())).toEqual([]);

    await site.recrawl({ ...sampleWeb(1).options, all: true });
    expect(await collect(site.changes())).toContainEqual(expect.objectContaining({ url: `${SITE}/news` }));
    expect([await site.search("narwhal"), await faultsOf(site)]).toEqual([[], []]);
  });

  test("needs no repair, and can be pruned", async () => {
    const { site } = await opened();
    expect(await site.repair()).toMatchObject({ repaired: false });
    expect(await site.prune({ keepVersions: 1 })).toMatchObject({ pages: 0, versions: 2 });
    expect([String(await site.show(`${SITE}/news`)), await faultsOf(site)]).toEqual([
      expect.stringContaining("narwhal"),
      [],
    ]);
  });
}

/** Comments and spaces may change. */
const bare = (definitions: string[]) =>
  definitions.map((text) => text.replace(/--.*/g, "").replace(/\s+/g, " ")).sort();

describe.each(formats)("a folder in format %i", (format) => {
  promises({
    opened() {
      const dir = join(tempFolder(), "crawl");
      cpSync(join(folderOf(format), "crawl"), dir, { recursive: true });
      return sampleAt(dir, join(dir, "warc"), folderOf(format));
    },
    async empty() {
      const address = join(tempFolder(), "crawl");
      const site = await open(address);
      onTestFinished(() => site.close());
      return { address, site };
    },
    schemaOf: async (dir) =>
      ["crawl.db", "index.db"].flatMap((name) => {
        const database = openDatabase(join(dir, name));
        onTestFinished(() => void database.close());
        return bare(database.prepare("SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL").pluck().all() as string[]);
      }),
  });
});

const DEFINITIONS = `
  SELECT pg_get_functiondef(oid) AS text FROM pg_proc WHERE pronamespace = 'dragline'::regnamespace
  UNION ALL SELECT indexdef FROM pg_indexes WHERE schemaname = 'dragline'
  UNION ALL SELECT concat_ws(' ', table_name, column_name, udt_name, is_nullable, column_default)
    FROM information_schema.columns WHERE table_schema = 'dragline'`;

async function ask(db: string, statements: string): Promise<pg.QueryResult> {
  const client = new pg.Client(db);
  await client.connect();
  return client.query(statements).finally(() => client.end());
}

describe.skipIf(!hasServers)("a cluster", { timeout: 120_000 }, () => {
  const started = servers();

  async function restored(format: number): Promise<Sample> {
    const [stored, archive, db] = [join(folderOf(format), "cluster"), tempFolder(), await started.postgres.database()];
    cpSync(join(stored, "archive"), archive, { recursive: true });
    const dump = String(gunzipSync(readFileSync(join(stored, "dump.sql.gz"))))
      .replaceAll(PLACEHOLDERS.archive, archive)
      .replaceAll(PLACEHOLDERS.queue, started.redis.url);
    await ask(db, dump);
    return sampleAt(db, archive, stored);
  }

  describe.each(formats)("in format %i", (format) => {
    promises({
      opened: () => restored(format),
      empty: () => emptyCluster(started).then(({ db, ...rest }) => ({ address: db, ...rest })),
      schemaOf: async (db) => bare((await ask(db, DEFINITIONS)).rows.map(({ text }) => text)),
    });
  });

  test("in format 1 is whole when a worker has joined its files, and is repaired if one of those is cut", async () => {
    const { site, archive, contents } = await restored(1);
    const before = warcsIn(archive).length;
    await site.work({ untilDone: true });
    expect(warcsIn(archive).length).toBeLessThan(before);
    expect([await contentsOf(site), await faultsOf(site)]).toMatchObject([contents, []]);

    const bundle = join(
      archive,
      warcsIn(archive)
        .sort()
        .find((name) => name.includes("joined_"))!,
    );
    truncateSync(bundle, statSync(bundle).size >> 1);
    const { lostPages } = await site.repair();
    expect([lostPages > 0, lostPages < contents.status.fetched, await faultsOf(site)]).toEqual([true, true, []]);
    await site.crawl([], { ...sampleWeb(2).options, maxPages: null });
    expect([(await site.status()).fetched, await faultsOf(site)]).toEqual([contents.status.fetched + 2, []]);
  });
});
