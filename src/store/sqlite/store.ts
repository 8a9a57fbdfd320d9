import type { Message } from "../../model/messages.js";
import type { RunRecord, UrlRecord, VisitRecord } from "../../model/records.js";
import { type Batch, REVISION_RANGES, type RevisionRange, type Store } from "../../model/store.js";
import { placeholders, URL_COLUMNS, urlValues, VISIT_COLUMNS, visitValues } from "../rows.js";
import { SqliteReader } from "./reader.js";
import { TieredTable, UPPER_ROWS } from "./tiers.js";
import { WriteAheadLog } from "./wal.js";

const ID_OF_URL = "SELECT url FROM seen CROSS JOIN urls ON id = url WHERE seen.fingerprint = ? AND key = ?";
const ADD_URL = `INSERT INTO urls (${URL_COLUMNS}, fingerprint, key, origin, auxiliary)
  VALUES (${placeholders(URL_COLUMNS)}, ?, ?, ?, ?)`;
const SEE_ADDED =
  "INSERT OR FAIL INTO seen_tiers SELECT 0, fingerprint, id FROM urls WHERE id > ? ORDER BY fingerprint";
const TALLY_ADDED = `INSERT INTO tallies SELECT state, ifnull(reason, ''), count(*) FROM urls WHERE id > ? AND NOT auxiliary
  GROUP BY 1, 2 ON CONFLICT DO UPDATE SET count = count + excluded.count`;
// A failure undoes the whole commit. Without OR FAIL, SQLite would copy each page that a statement touches to undo it alone.
const CHANGE_URL = `UPDATE OR FAIL urls SET (${URL_COLUMNS}) = (${placeholders(URL_COLUMNS)}) WHERE id = (${ID_OF_URL})`;
const POINT_AT_VISIT = "UPDATE OR FAIL urls SET visit = ? WHERE id = ?";
const ADD_VISIT = `INSERT INTO visits (${VISIT_COLUMNS}, run, url) VALUES (${placeholders(VISIT_COLUMNS)}, ?, ?)`;
const ADD_TO = "INSERT INTO crawl VALUES (?, ?) ON CONFLICT DO UPDATE SET value = value + excluded.value";
const SAVE_ROOT = `INSERT INTO roots VALUES (?, ?, ?, ?)
  ON CONFLICT DO UPDATE SET (source, folder, weight) = (excluded.source, excluded.folder, excluded.weight)`;

/** An index that has not been brought up to date for more writers than this is made again. */
const MAX_RANGES = 1000;

const MARKS_PER_STATEMENT = 32;
const setMarks = (count: number): string => `REPLACE INTO mark_tiers VALUES ${Array(count).fill("(0, ?, ?)")}`;
const [SET_MARK, SET_MARKS] = [setMarks(1), setMarks(MARKS_PER_STATEMENT)];

/** The store of a crawl in a folder. Whoever opens it must hold the folder's lock. */
export class SqliteStore extends SqliteReader implements Store {
  /** Hears of each batch as soon as it is stored. */
  onCommit: ((batch: Batch) => void) | undefined;
  /** The last row of the inbox that has been read. */
  #readUpTo = 0;
  readonly #seen: TieredTable;
  readonly #marks: TieredTable;
  readonly #log: WriteAheadLog;

  /** `upperRows` is the size of the upper tiers, and `logPages` that of the write-ahead log. */
  constructor(file: string, upperRows = UPPER_ROWS, logPages?: number) {
    super(file, false);
    this.#log = new WriteAheadLog(this.database, logPages);
    this.#seen = new TieredTable(this.sql, "seen_tiers", "fingerprint", upperRows);
    this.#marks = new TieredTable(this.sql, "mark_tiers", "mark", upperRows);
    // A power cut may undo the last commits but never tears one. The archive still holds their pages.
    this.database.pragma("synchronous = NORMAL");
    this.database.pragma("cache_size = -16000");
    this.database.pragma("temp_store = MEMORY");
  }

  /** For before a writer's first change. See `REVISION_RANGES`. */
  async beginRevisions(): Promise<void> {
    const last = this.rows("SELECT seq FROM sqlite_sequence WHERE name = 'revisions'")[0]?.seq ?? 0;
    const first = Math.max(last, 1000 * Date.now());
    const earlier = ((await this.value<RevisionRange[]>(REVISION_RANGES)) ?? [[0]])
      .map(([after, end = last]) => [after, end])
      .filter(([after, end]) => end > after);
    const begin = this.database.transaction(() => {
      this.sql("DELETE FROM sqlite_sequence WHERE name = 'revisions'").run();
      this.sql("INSERT INTO sqlite_sequence VALUES ('revisions', ?)").run(BigInt(first));
      this.#write({ run: 0, values: { [REVISION_RANGES]: [...earlier.slice(-MAX_RANGES), [first]] } });
    });
    begin.immediate();
  }

  async beginRun(startedAt: number): Promise<RunRecord> {
    const { lastInsertRowid } = this.sql("INSERT INTO runs (started_at) VALUES (?)").run(startedAt);
    return { id: Number(lastInsertRowid), startedAt };
  }

  async commit(batch: Batch): Promise<void> {
    this.database.transaction(() => this.#write(batch)).immediate();
    this.onCommit?.(batch);
    await this.#log.emptyIfFull();
  }

  override async close(): Promise<void> {
    await this.#log.close();
    try {
      // While a reader has the database open, closing would leave the log, and crawl.db alone would be out of date.
      this.database.pragma("wal_checkpoint(TRUNCATE)");
    } catch {
      // On a full disk the log stays, and loses nothing.
    }
    await super.close();
  }

  async collect(read: (messages: Message[]) => Promise<void>): Promise<boolean> {
    const [row, next] = this.rows("SELECT * FROM inbox WHERE id > ? ORDER BY id LIMIT 2", this.#readUpTo);
    if (!row) return false;
    await read(JSON.parse(row.letters));
    this.#readUpTo = row.id;
    return next !== undefined;
  }

  #write(batch: Batch): void {
    if (this.#readUpTo > 0) this.sql("DELETE FROM inbox WHERE id <= ?").run(this.#readUpTo);
    if (batch.added?.length) this.#addUrls(batch.added);
    const changeUrl = this.sql(CHANGE_URL);
    for (const record of batch.changed ?? []) changeUrl.run(urlValues(record), record.fingerprint, record.key);
    if (batch.visits?.length) this.#addVisits(batch.visits, batch.run);
    for (const [url, change] of batch.changes ?? []) {
      if (change)
        this.sql("REPLACE INTO changes VALUES (NULL, ?, ?, ?, ?)").run(
          batch.run,
          url,
          change.at,
          JSON.stringify(change),
        );
      else this.sql("DELETE FROM changes WHERE run = ? AND url = ?").run(batch.run, url);
    }
    for (const { name, pages, lastRequestAt, restUntil, robots, lessons } of batch.hosts ?? []) {
      const values = [name, pages, lastRequestAt, restUntil, JSON.stringify(robots), JSON.stringify(lessons)];
      this.sql("REPLACE INTO hosts VALUES (?, ?, ?, ?, ?, ?)").run(...values);
    }
    for (const { name, trust, given, givingPages, pages } of batch.domains ?? []) {
      this.sql("REPLACE INTO domains VALUES (?, ?, ?, ?, ?)").run(name, trust, given, givingPages, pages);
    }
    if (batch.loadedBytes) this.sql(ADD_TO).run("bytes", String(batch.loadedBytes));
    if (batch.trust) this.sql(ADD_TO).run("trust", String(batch.trust));
    for (const { url, source, folder, weight } of batch.roots ?? [])
      this.sql(SAVE_ROOT).run(url, source, folder, weight);
    for (const [name, length] of batch.archive ?? []) this.sql("REPLACE INTO warcs VALUES (?, ?)").run(name, length);
    for (const [name, value] of Object.entries(batch.values ?? {})) {
      this.sql("REPLACE INTO crawl VALUES (?, ?)").run(name, JSON.stringify(value));
    }
    for (const [name, bytes] of Object.entries(batch.blobs ?? {}))
      this.sql("REPLACE INTO blobs VALUES (?, ?)").run(name, bytes);
    if (batch.marks?.size) this.#setMarks(batch.marks);
    if (batch.ending) {
      this.sql("UPDATE runs SET ended_at = ?, ending = ? WHERE id = ?").run(Date.now(), batch.ending, batch.run);
    }
  }

  #addUrls(records: readonly UrlRecord[]): void {
    const addUrl = this.sql(ADD_URL);
    const before = this.sql("SELECT ifnull(max(id), 0) FROM urls").pluck().get();
    let duplicates = 0;
    for (const record of records) {
      addUrl.run(urlValues(record), record.fingerprint, record.key, record.origin, record.auxiliary ? 1 : 0);
      if (record.duplicateOf !== undefined) duplicates++;
    }
    this.sql(SEE_ADDED).run(before);
    this.#seen.settle(records.length);
    this.sql(TALLY_ADDED).run(before);
    if (duplicates > 0) this.sql(ADD_TO).run("duplicates", String(duplicates));
  }

  /** In order, and many to a statement: there are several for each page, and a call costs more than a row. */
  #setMarks(marks: ReadonlyMap<number, number>): void {
    const values: number[] = [];
    for (const mark of Float64Array.from(marks.keys()).sort()) {
      if (values.push(mark, marks.get(mark)!) === 2 * MARKS_PER_STATEMENT) this.sql(SET_MARKS).run(values.splice(0));
    }
    while (values.length > 0) this.sql(SET_MARK).run(values.splice(0, 2));
    this.#marks.settle(marks.size);
  }

  #addVisits(visits: readonly VisitRecord[], run: number): void {
    const [idOfUrl, addVisit, pointAtVisit] = [
      this.sql(ID_OF_URL).pluck(),
      this.sql(ADD_VISIT),
      this.sql(POINT_AT_VISIT),
    ];
    let bytes = 0;
    for (const visit of visits) {
      const url = idOfUrl.get(visit.fingerprint, visit.key);
      const { lastInsertRowid } = addVisit.run(visitValues(visit), run, url);
      if (!visit.aside && !visit.isOlder) pointAtVisit.run(lastInsertRowid, url);
      if (!visit.notModified) bytes += visit.bytes;
    }
    this.sql(ADD_TO).run("bytes", String(bytes));
  }
}
