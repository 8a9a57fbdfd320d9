import type { Database } from "./database.js";
import { MIGRATIONS } from "./migrations.js";
import { PostgresStore } from "./store.js";

/** Where the rest of a cluster crawl is. It holds no secret. */
export interface Servers {
  /** The crawl's own name in the queue and the archive. */
  id: string;
  queue: string;
  archive: string;
}

const PART = "crawl";

/** Undefined if the database holds no crawl. One that it holds is brought to the last format. */
export async function readServers(database: Database): Promise<Servers | undefined> {
  if ((await database.format(PART)) === 0) return undefined;
  await database.migrate(PART, MIGRATIONS);
  return new PostgresStore(database).value<Servers>("servers");
}

/** Makes the tables if need be. If two processes found a crawl at once, both go on with the first one's id. */
export async function saveServers(database: Database, servers: Servers): Promise<Servers> {
  await database.migrate(PART, MIGRATIONS);
  const query = `INSERT INTO crawl VALUES ('servers', $1) ON CONFLICT (name) DO UPDATE
    SET value = jsonb_set(excluded.value::jsonb, '{id}', crawl.value::jsonb->'id') RETURNING value`;
  return JSON.parse((await database.rows(query, JSON.stringify(servers)))[0]!.value);
}
