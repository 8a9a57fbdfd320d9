// What pruning does to the database of a folder or a cluster. Each function is one transaction.

import { batchesOf } from "../model/batches.js";
import { PRUNED, type WarcPosition } from "../model/records.js";
import { type EditableStore, valuesOf } from "./editing.js";

/** A page that holds room in the archive. `worth` is the caller's: lower goes first. */
export interface Holding {
  fingerprint: number;
  worth: number;
}

export interface Dropped {
  pages: number;
  versions: number;
  /** Of the records that nothing refers to any more. */
  bytes: number;
}

export interface Quota {
  pages: number;
  bytes: number;
  versions: number;
}

/** The records of `file` from `start` on, up to the next such stretch, are `shift` bytes further on in another file. */
export interface Move {
  file: string;
  start: number;
  shift: number;
}

const ROWS_AT_A_TIME = 1000;

/** Each visit's own records: its revisit record, or else the response and any rendering. */
const OWN_BYTES = "coalesce(revisit_length, warc_length + coalesce(rendered_length + loaded_length, 0))";
/** What tells one version of a page from another. */
const VERSION = "coalesce(rendered_digest, digest)";
const IS_KEPT = "warc IS NOT NULL AND NOT EXISTS (SELECT 1 FROM doomed WHERE doomed.id = visits.id)";

const WORKING_TABLES = `
  CREATE TEMP TABLE holdings (id bigint PRIMARY KEY, worth float8);
  CREATE TEMP TABLE doomed (id bigint PRIMARY KEY);
  CREATE TEMP TABLE losers (id bigint PRIMARY KEY);
  CREATE TEMP TABLE freed (warc text, "offset" bigint, length bigint, at bigint, PRIMARY KEY (warc, "offset"))`;

/** The bytes that no row accounts for (requests, robots.txt, originals of pruned pages), shared out among the records. */
const OVERHEAD = `
  SELECT coalesce(CAST((SELECT sum(length) FROM warcs) - sum(length) AS float8) / count(*), 0) AS overhead FROM (
    SELECT ${OWN_BYTES} AS length FROM visits WHERE warc IS NOT NULL UNION ALL SELECT length FROM garbage
  ) records`;

const OLD_VERSIONS = `
  INSERT INTO doomed SELECT id FROM (
    SELECT id, url, sum(begins) OVER (PARTITION BY url ORDER BY fetched_at DESC, id DESC) AS age FROM (
      SELECT id, url, fetched_at, CAST(
        aside = 0 AND ${VERSION} IS DISTINCT FROM lag(${VERSION}) OVER (PARTITION BY url, aside ORDER BY fetched_at DESC, id DESC)
      AS integer) AS begins
      FROM visits WHERE warc IS NOT NULL
    ) marked
  ) aged WHERE age > CAST($1 AS float8) AND NOT EXISTS (SELECT 1 FROM urls WHERE urls.id = aged.url AND visit = aged.id)`;

const COUNT_VERSIONS = `SELECT count(*) AS versions FROM (
  SELECT DISTINCT url, ${VERSION} FROM visits JOIN doomed USING (id) WHERE aside = 0
) versions`;

/** Of the visits that are kept, with the overhead `$3`. */
const KEPT_BYTES = `SELECT coalesce(sum(${OWN_BYTES} + CAST($3 AS float8)), 0) FROM visits WHERE ${IS_KEPT}`;

/** Sitemaps and probes take room too, and are not pages that could go. */
const LESSER_PAGES = `
  INSERT INTO losers SELECT id FROM (
    SELECT id, row_number() OVER best AS nth, sum(bytes) OVER best AS total FROM (
      SELECT id, worth, (${KEPT_BYTES} AND url = holdings.id) AS bytes FROM holdings
    ) sized WINDOW best AS (ORDER BY worth DESC, id)
  ) ranked WHERE nth > CAST($1 AS float8)
    OR total > CAST($2 AS float8) - (${KEPT_BYTES} AND NOT EXISTS (SELECT 1 FROM holdings WHERE holdings.id = url))`;

const NEXT_LOSERS = `SELECT id, coalesce(spelling, key) AS url FROM losers JOIN urls USING (id)
  WHERE id > $1 ORDER BY id LIMIT ${ROWS_AT_A_TIME}`;

/** A response stays for as long as any visit that is kept, of whatever URL, has it as its payload. */
const FIND_GARBAGE = `
  INSERT INTO doomed SELECT id FROM visits WHERE url IN (SELECT id FROM losers) AND warc IS NOT NULL ON CONFLICT DO NOTHING;
  ANALYZE doomed;
  INSERT INTO freed SELECT * FROM garbage;
  INSERT INTO freed
    SELECT revisit_warc, revisit_offset, revisit_length, fetched_at FROM visits JOIN doomed USING (id)
    WHERE revisit_warc IS NOT NULL ON CONFLICT DO NOTHING;
  INSERT INTO freed
    SELECT warc, warc_offset, min(warc_length), min(coalesce(payload_at, fetched_at))
    FROM visits LEFT JOIN doomed ON doomed.id = visits.id WHERE warc IS NOT NULL
    GROUP BY warc, warc_offset HAVING count(doomed.id) = count(*) ON CONFLICT DO NOTHING;
  INSERT INTO freed
    SELECT rendered_warc, rendered_offset, min(rendered_length + loaded_length), min(fetched_at)
    FROM visits LEFT JOIN doomed ON doomed.id = visits.id WHERE rendered_warc IS NOT NULL
    GROUP BY rendered_warc, rendered_offset HAVING count(doomed.id) = count(*) ON CONFLICT DO NOTHING`;

const IS_COPY_OF_LOSER = `state = 'fetched' AND duplicate_of IN (SELECT fingerprint FROM urls JOIN losers USING (id))`;

const LET_GO = `
  INSERT INTO garbage SELECT * FROM freed WHERE true ON CONFLICT DO NOTHING;
  UPDATE visits SET warc = NULL, warc_offset = NULL, warc_length = NULL, sketch = NULL, links = NULL,
    revisit_warc = NULL, revisit_offset = NULL, revisit_length = NULL,
    rendered_warc = NULL, rendered_offset = NULL, rendered_length = NULL, loaded_length = NULL,
    screenshot_length = NULL WHERE id IN (SELECT id FROM doomed);
  UPDATE urls SET state = 'retired', reason = 'pruned', rule = '${PRUNED.rule}', in_queue = 0, duplicate_of = NULL
    WHERE id IN (SELECT id FROM losers) AND state = 'fetched';
  UPDATE urls SET duplicate_of = NULL, rule = NULL WHERE ${IS_COPY_OF_LOSER}`;

const POSITIONS = [
  ["warc", "warc_offset"],
  ["revisit_warc", "revisit_offset"],
  ["rendered_warc", "rendered_offset"],
];
const MOVED = "IN (SELECT file FROM moves)";

/** Retires the pages and drops the versions that the quota has no room for, and notes their records as garbage. */
export function letGo(
  store: EditableStore,
  holdings: AsyncIterable<Holding[]>,
  quota: Quota,
  dryRun: boolean,
  onPage: (url: string) => void,
): Promise<Dropped> {
  return store.edit(async ({ rows, exec, revise, recount }) => {
    await exec(WORKING_TABLES);
    for await (const batch of holdings) {
      if (batch.length === 0) continue;
      const given = valuesOf(batch.map(({ fingerprint, worth }) => [fingerprint, worth]));
      await exec(`INSERT INTO holdings SELECT url, column2 FROM ${given} CROSS JOIN seen
        WHERE fingerprint = column1 ON CONFLICT DO NOTHING`);
    }
    const { overhead } = (await rows(OVERHEAD))[0]!;
    await rows(OLD_VERSIONS, quota.versions);
    await exec("ANALYZE holdings; ANALYZE doomed");
    const { versions } = (await rows(COUNT_VERSIONS))[0]!;
    await rows(LESSER_PAGES, quota.pages, quota.bytes, overhead);
    await exec(`ANALYZE losers; ${FIND_GARBAGE}`);
    let pages = 0;
    for (let next = await rows(NEXT_LOSERS, 0); next.length > 0; next = await rows(NEXT_LOSERS, next.at(-1)!.id)) {
      pages += next.length;
      for (const { url } of next) onPage(url);
    }
    const [freed] = await rows("SELECT sum(length + CAST($1 AS float8)) AS bytes FROM freed", overhead);
    if (!dryRun) {
      await revise(`SELECT id FROM losers UNION SELECT id FROM urls WHERE ${IS_COPY_OF_LOSER}`);
      await exec(LET_GO);
      await recount();
    }
    await exec("DROP TABLE holdings; DROP TABLE doomed; DROP TABLE losers; DROP TABLE freed");
    return { pages, versions, bytes: Math.round(freed!.bytes ?? 0) };
  });
}

/** Newest first, so that the revisit records that go are gone before their originals. */
export async function filesWithGarbage(store: EditableStore): Promise<string[]> {
  const files = await store.edit(({ rows }) => rows("SELECT warc FROM garbage GROUP BY warc ORDER BY max(at) DESC"));
  return files.map(({ warc }) => warc);
}

export function garbageIn(store: EditableStore, file: string): Promise<WarcPosition[]> {
  const query = 'SELECT warc AS file, "offset", length FROM garbage WHERE warc = $1 ORDER BY "offset"';
  return store.edit(({ rows }) => rows(query, file)) as Promise<WarcPosition[]>;
}

/** Points all that was in some files at a new one. Until this commits, the new one is debris; after it, the old are. */
export function replaceFiles(
  store: EditableStore,
  moves: readonly Move[],
  name: string,
  length: number,
): Promise<void> {
  return store.edit(async ({ rows, exec, revise }) => {
    await exec("CREATE TEMP TABLE moves (file text, start bigint, shift bigint, PRIMARY KEY (file, start))");
    for (const batch of batchesOf(moves, ROWS_AT_A_TIME)) {
      const some = batch.map(({ file, start, shift }) => [file, start, shift]);
      await exec(`INSERT INTO moves SELECT * FROM ${valuesOf(some)}`);
    }
    await exec("ANALYZE moves");
    // The index keeps each page's position too.
    await revise(
      `SELECT url FROM visits WHERE warc ${MOVED} UNION SELECT url FROM visits WHERE rendered_warc ${MOVED}`,
    );
    for (const [file, offset] of POSITIONS) {
      const shift = `SELECT shift FROM moves WHERE file = ${file} AND start <= ${offset} ORDER BY start DESC LIMIT 1`;
      await rows(`UPDATE visits SET ${file} = $1, ${offset} = ${offset} + (${shift}) WHERE ${file} ${MOVED}`, name);
    }
    await exec(`DELETE FROM garbage WHERE warc ${MOVED}; DELETE FROM warcs WHERE name ${MOVED}; DROP TABLE moves`);
    await rows("INSERT INTO warcs VALUES ($1, $2)", name, length);
  });
}
