import type { WarcPosition } from "../../model/records.js";
import { SqliteStore } from "./store.js";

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

/** Each visit's own records: its revisit record, or else the response and any rendering. */
const OWN_BYTES = "ifnull(revisit_length, warc_length + ifnull(rendered_length + loaded_length, 0))";
/** What tells one version of a page from another. */
const VERSION = "ifnull(rendered_digest, digest)";

/** The bytes that no row accounts for (requests, robots.txt, originals of pruned pages), shared out among the records. */
const OVERHEAD = `
  SELECT ((SELECT total(length) FROM warcs) - total(length)) / max(count(*), 1) AS overhead FROM (
    SELECT ${OWN_BYTES} AS length FROM visits WHERE warc IS NOT NULL UNION ALL SELECT length FROM garbage
  )`;

/** Sitemaps and probes take room too, and are not pages that could go. */
const FIXED_BYTES = `
  SELECT total(${OWN_BYTES} + @overhead) FROM urls JOIN visits ON url = urls.id
  WHERE warc IS NOT NULL AND visits.id NOT IN doomed AND fingerprint NOT IN (SELECT fingerprint FROM holdings)`;

const OLD_VERSIONS = `
  INSERT INTO doomed SELECT id FROM (
    SELECT id, sum(begins) OVER (PARTITION BY url ORDER BY fetched_at DESC, id DESC) AS age FROM (
      SELECT id, url, fetched_at,
        NOT aside AND ${VERSION} IS NOT lag(${VERSION}) OVER (PARTITION BY url, aside ORDER BY fetched_at DESC, id DESC) AS begins
      FROM visits WHERE warc IS NOT NULL
    )
  ) WHERE age > @versions AND id NOT IN (SELECT visit FROM urls WHERE visit IS NOT NULL)`;

const LESSER_PAGES = `
  CREATE TEMP TABLE losers AS SELECT id FROM (
    SELECT id, row_number() OVER best AS nth, sum(bytes) OVER best AS total FROM (
      SELECT urls.id, worth, (
        SELECT total(${OWN_BYTES} + @overhead) FROM visits WHERE url = urls.id AND warc IS NOT NULL AND id NOT IN (SELECT id FROM doomed)
      ) AS bytes
      FROM holdings CROSS JOIN seen USING (fingerprint) CROSS JOIN urls ON urls.id = seen.url
    ) WINDOW best AS (ORDER BY worth DESC, id)
  ) WHERE nth > @pages OR total > @bytes - (${FIXED_BYTES})`;

/** A response stays for as long as any visit that is kept, of whatever URL, has it as its payload. */
const LET_GO = `
  INSERT OR IGNORE INTO garbage
    SELECT revisit_warc, revisit_offset, revisit_length, fetched_at FROM visits JOIN doomed USING (id)
    WHERE revisit_warc IS NOT NULL;
  INSERT OR IGNORE INTO garbage
    SELECT warc, warc_offset, warc_length, min(ifnull(payload_at, fetched_at)) FROM visits WHERE warc IS NOT NULL
    GROUP BY warc, warc_offset HAVING min(id IN doomed);
  INSERT OR IGNORE INTO garbage
    SELECT rendered_warc, rendered_offset, rendered_length + loaded_length, min(fetched_at) FROM visits
    WHERE rendered_warc IS NOT NULL GROUP BY rendered_warc, rendered_offset HAVING min(id IN doomed);
  UPDATE visits SET warc = NULL, warc_offset = NULL, warc_length = NULL, sketch = NULL, links = NULL,
    revisit_warc = NULL, revisit_offset = NULL, revisit_length = NULL,
    rendered_warc = NULL, rendered_offset = NULL, rendered_length = NULL, loaded_length = NULL,
    screenshot_length = NULL WHERE id IN (SELECT id FROM doomed);
  UPDATE urls SET state = 'retired', reason = 'pruned', rule = 'removed by prune', in_queue = 0, duplicate_of = NULL
    WHERE id IN losers AND state = 'fetched';
  UPDATE urls SET duplicate_of = NULL, rule = NULL
    WHERE state = 'fetched' AND duplicate_of IN (SELECT fingerprint FROM urls WHERE id IN losers);`;

const REVISE_MOVED = `
  REPLACE INTO revisions (url) SELECT url FROM revisions
  WHERE url IN (SELECT url FROM visits WHERE warc = @old OR rendered_warc = @old) ORDER BY id`;

const POSITIONS = [
  ["warc", "warc_offset"],
  ["revisit_warc", "revisit_offset"],
  ["rendered_warc", "rendered_offset"],
];

/** The store of a crawl in a folder, with what pruning needs. Each method is one transaction. */
export class PruningStore extends SqliteStore {
  /** Retires the pages and drops the versions that the quota has no room for, and notes their records as garbage. */
  async letGo(
    holdings: AsyncIterable<Holding[]>,
    quota: Quota,
    dryRun: boolean,
    onPage: (url: string) => void,
  ): Promise<Dropped> {
    const { database } = this;
    // The sorts cover the whole crawl, so they must be free to use the disk.
    database.pragma("temp_store = FILE");
    database.exec(
      "CREATE TEMP TABLE holdings (fingerprint INTEGER, worth REAL); CREATE TEMP TABLE doomed (id INTEGER PRIMARY KEY)",
    );
    const hold = database.transaction((batch: Holding[]) => {
      for (const { fingerprint, worth } of batch)
        this.sql("INSERT INTO holdings VALUES (?, ?)").run(fingerprint, worth);
    });
    for await (const batch of holdings) hold(batch);

    database.exec("BEGIN IMMEDIATE");
    try {
      const overhead = database.prepare(OVERHEAD).pluck().get();
      database.prepare(OLD_VERSIONS).run({ versions: quota.versions });
      const [{ versions }] = this.rows(
        `SELECT count(*) AS versions FROM (SELECT DISTINCT url, ${VERSION} FROM visits JOIN doomed USING (id) WHERE NOT aside)`,
      ) as [Dropped];
      database.prepare(LESSER_PAGES).run({ pages: quota.pages, bytes: quota.bytes, overhead });
      database.exec("INSERT OR IGNORE INTO doomed SELECT id FROM visits WHERE url IN losers AND warc IS NOT NULL");
      let pages = 0;
      for (const url of database
        .prepare("SELECT ifnull(spelling, key) FROM urls WHERE id IN losers")
        .pluck()
        .iterate()) {
        pages++;
        onPage(url as string);
      }
      database.exec(LET_GO);
      const [{ bytes }] = this.rows("SELECT round(total(length + ?)) AS bytes FROM garbage", overhead) as [Dropped];
      if (!dryRun) database.exec("COMMIT");
      return { pages, versions, bytes };
    } finally {
      if (database.inTransaction) database.exec("ROLLBACK");
      database.exec("DROP TABLE holdings; DROP TABLE doomed; DROP TABLE IF EXISTS losers");
    }
  }

  /** Newest first, so that the revisit records that go are gone before their originals. */
  filesWithGarbage(): string[] {
    return this.rows("SELECT warc FROM garbage GROUP BY warc ORDER BY max(at) DESC").map(({ warc }) => warc);
  }

  garbageIn(file: string): WarcPosition[] {
    return this.rows(
      "SELECT warc AS file, offset, length FROM garbage WHERE warc = ? ORDER BY offset",
      file,
    ) as WarcPosition[];
  }

  /** Points all that was in one file at its rewritten copy. Until this commits, the copy is debris; after it, the old file is. */
  replaceFile(old: string, name: string, length: number, movedOffset: (offset: number) => number): void {
    this.database.function("moved", { deterministic: true }, (offset) => movedOffset(offset as number));
    const run = (sql: string, ...values: unknown[]): unknown => this.database.prepare(sql).run(...values);
    this.database
      .transaction(() => {
        // The index keeps each page's position too.
        run(REVISE_MOVED, { old });
        for (const [file, offset] of POSITIONS)
          run(`UPDATE visits SET ${file} = ?, ${offset} = moved(${offset}) WHERE ${file} = ?`, name, old);
        run("DELETE FROM garbage WHERE warc = ?", old);
        run("UPDATE warcs SET name = ?, length = ? WHERE name = ?", name, length, old);
      })
      .immediate();
  }

  /** Deleting a file cannot be undone, so the commit before it must survive a power cut. */
  commitDurably(): void {
    this.database.pragma("synchronous = FULL");
  }
}
