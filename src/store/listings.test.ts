import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { tempFolder } from "../../test/support/workspace.js";
import { Listings } from "./listings.js";
import { sqliteQueries } from "./sqlite/connection.js";
import { migrate, openDatabase } from "./sqlite/database.js";
import { MIGRATIONS } from "./sqlite/migrations.js";

test.each(["found", "recent"] as const)(
  "a list in the order %s goes on past a stretch without a match",
  async (order) => {
    const ids = [1, 10_000, 10_001, 450_000, 450_001];
    const file = join(tempFolder(), "crawl.db");
    const database = openDatabase(file);
    migrate(database, MIGRATIONS);
    for (const id of ids) {
      database.exec(`
      INSERT INTO urls (id, fingerprint, key, origin, auxiliary, state, ways, depth, in_queue, priority, soft_404, visit)
      VALUES (${id}, ${id}, 'http://a.test/${id}', 'http://a.test', 0, 'fetched', 1, 0, 0, 0, 0, ${id});
      INSERT INTO visits (id, url, run, fetched_at, aside, not_modified, bytes, directives)
      VALUES (${id}, ${id}, 1, 0, 0, 0, 0, 0)`);
    }
    database.close();
    const listings = new Listings(sqliteQueries(file));
    onTestFinished(() => listings.close());

    const slices: number[][] = [];
    let after: string | undefined;
    do {
      const { items, next } = await listings.pages({ order, host: "a.test" }, { after, limit: 2 });
      slices.push(items.map(({ record }) => record.fingerprint));
      after = next;
    } while (after);
    expect(slices.flat()).toEqual(order === "found" ? ids : ids.toReversed());
    expect(slices).toContainEqual([]);
  },
);
