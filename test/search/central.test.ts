import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { indexDatabaseAt } from "../../src/api/cluster/indexing.js";
import { OutageError } from "../../src/model/errors.js";
import { CentralIndex } from "../../src/products/search/postgres/central-index.js";
import type { Database } from "../../src/store/postgres/database.js";
import { corpusFolder } from "../support/corpora.js";
import { indexContract } from "../support/index-contract.js";
import { html, story, times, words } from "../support/pages.js";
import { Postgres } from "../support/postgres.js";
import { program } from "../support/programs.js";
import { cranfield, meanNdcg } from "./cranfield.js";
import { crawled, indexedIn } from "./crawled.js";

const initdb = program("initdb");
const corpus = corpusFolder("cranfield");

describe.skipIf(!initdb)("the central index", () => {
  let server: Postgres;
  beforeAll(async () => {
    server = await Postgres.start(initdb!);
  });
  afterAll(() => server?.remove());

  async function newDatabase(): Promise<Database> {
    const database = indexDatabaseAt(await server.database());
    onTestFinished(() => database.close());
    return database;
  }

  async function bothIndexes(routes: Record<string, string>) {
    const [local, database] = [await crawled(routes), await newDatabase()];
    return { local, database, central: indexedIn(new CentralIndex(database), local) };
  }

  indexContract(async () => {
    const database = await newDatabase();
    return () => new CentralIndex(database);
  });

  test("scores as the index in a folder does, apart from stems and anchor text", async () => {
    const text = (key: string, count: number): string => words(key, count).replace(/\w+/g, "$&0");
    const pageAt = (at: number): string =>
      html(
        text(`title ${at}`, 4),
        `<h2>${text(`head ${at}`, 3)}</h2><p>${text(`${at}`, 30 + 5 * at)}</p>
        <p><a href="/${(at * at) % 40}">→</a></p>`,
      );
    const { local, central } = await bothIndexes(Object.fromEntries(times(40, (at) => [`/${at}`, pageAt(at)])));
    for (const query of times(12, (at) => [text(`title ${at}`, 3), `"${text(`${at}`, 2)}" ${text("any", 2)}`]).flat()) {
      const [expected, hits] = [
        await local.site.search(query, { limit: 40 }),
        await central.search(query, { limit: 40 }),
      ];
      const scores = new Map(expected.map(({ url, score }) => [url, score]));
      expect([hits.length, hits[0]!.url], query).toEqual([expected.length, expected[0]!.url]);
      for (const { url, score } of hits) expect(score / scores.get(url)!, query).toBeCloseTo(1, 2);
    }
  });

  test("one from a newer version is refused until it is rebuilt", async () => {
    const { local, central, database } = await bothIndexes({ "/": story("a") });
    await central.indexing.index({});
    await database.rows("UPDATE formats SET format = 99; CREATE TABLE index_novel (); CREATE TABLE other ()");
    const later = indexedIn(new CentralIndex(database), local);
    await expect(later.find("story")).rejects.toThrow("Upgrade dragline");
    await later.indexing.index({ rebuild: true });
    expect(await later.find("story")).toEqual(["/"]);
    expect(await database.rows("SELECT * FROM other")).toEqual([]);
  });

  test("when a writer has lost its lock the next goes on, and the first writes nothing more", async () => {
    const { central, database } = await bothIndexes({ "/a": story("a"), "/b": story("b") });
    const home = new CentralIndex(database);
    const lock = (await home.tryLock())!;
    const writer = await lock.writer();
    await database.rows("SELECT pg_terminate_backend(pid, 10000) FROM pg_locks WHERE locktype = 'advisory'");
    expect(await central.find("story")).toHaveLength(2);
    await expect(writer.takeIn([], 500)).rejects.toThrow(OutageError);
    await lock.release();
    expect((await (await home.reader()).state()).watermark).not.toBe(500);
  });

  test.skipIf(!corpus)(
    "ranks the Cranfield collection as well as the index in a folder does",
    { timeout: 240_000 },
    async () => {
      const { pages, queries } = cranfield(corpus!);
      const { local, central } = await bothIndexes(pages);
      const [inFolder, inDatabase] = [await meanNdcg(queries, local.find), await meanNdcg(queries, central.find)];
      console.info(`nDCG@10: ${inFolder.toFixed(3)} in a folder, ${inDatabase.toFixed(3)} in PostgreSQL`);
      expect(inFolder).toBeGreaterThan(0.37);
      expect(inDatabase).toBeGreaterThan(inFolder - 0.01);
    },
  );
});
