import type { Letter } from "../../model/letters.js";
import type { RunRecord, VisitRecord } from "../../model/records.js";
import type { Batch, Store } from "../../model/store.js";
import { placeholders, URL_COLUMNS, urlValues, VISIT_COLUMNS, visitValues } from "../rows.js";
import { SqliteReader } from "./reader.js";

const BY_KEY = "WHERE fingerprint = ? AND key = ?";
const ADD_URL = `INSERT INTO urls (${URL_COLUMNS}, fingerprint, key, origin, auxiliary)
  VALUES (${placeholders(URL_COLUMNS)}, ?, ?, ?, ?)`;
const CHANGE_URL = `UPDATE urls SET (${URL_COLUMNS}) = (${placeholders(URL_COLUMNS)}) ${BY_KEY}`;
const ADD_VISIT = `INSERT INTO visits (${VISIT_COLUMNS}, run, url)
  VALUES (${placeholders(VISIT_COLUMNS)}, ?, (SELECT id FROM urls ${BY_KEY}))`;
const POINT_AT_VISIT = `UPDATE urls SET visit = last_insert_rowid() ${BY_KEY}`;
const ADD_TO = "INSERT INTO crawl VALUES (?, ?) ON CONFLICT DO UPDATE SET value = value + excluded.value";
const SAVE_ROOT = `INSERT INTO roots VALUES (?, ?, ?, ?)
  ON CONFLICT DO UPDATE SET (source, folder, weight) = (excluded.source, excluded.folder, excluded.weight)`;

const MARKS_PER_STATEMENT = 32;
const SET_MARKS = `REPLACE INTO marks VALUES ${Array(MARKS_PER_STATEMENT).fill("(?, ?)")}`;

/** The store of a crawl in a folder. Whoever opens it must hold the folder's lock. */
export class SqliteStore extends SqliteReader implements Store {
  /** The last row of the inbox that has been read. */
  #readUpTo = 0;

  constructor(file: string) {
    super(file);
    // A power cut may undo the last commits but never tears one, and the archive is then cut back to match.
    this.database.pragma("synchronous = NORMAL");
    this.database.pragma("cache_size = -16000");
    this.database.pragma("wal_autocheckpoint = 8000");
    this.database.pragma("temp_store = MEMORY");
  }

  async beginRun(startedAt: number): Promise<RunRecord> {
    const { lastInsertRowid } = this.sql("INSERT INTO runs (started_at) VALUES (?)").run(startedAt);
    return { id: Number(lastInsertRowid), startedAt };
  }

  async commit(batch: Batch): Promise<void> {
    this.database.transaction(() => this.#write(batch)).immediate();
  }

  async collect(read: (letters: Letter[]) => Promise<void>): Promise<boolean> {
    const [row, next] = this.rows("SELECT * FROM inbox WHERE id > ? ORDER BY id LIMIT 2", this.#readUpTo);
    if (!row) return false;
    await read(JSON.parse(row.letters));
    this.#readUpTo = row.id;
    return next !== undefined;
  }

  #write(batch: Batch): void {
    if (this.#readUpTo > 0) this.sql("DELETE FROM inbox WHERE id <= ?").run(this.#readUpTo);
    const [addUrl, changeUrl] = [this.sql(ADD_URL), this.sql(CHANGE_URL)];
    for (const record of batch.added ?? []) {
      addUrl.run(...urlValues(record), record.fingerprint, record.key, record.origin, record.auxiliary ? 1 : 0);
    }
    for (const record of batch.changed ?? []) changeUrl.run(...urlValues(record), record.fingerprint, record.key);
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
    if (batch.marks) this.#setMarks(batch.marks);
    if (batch.ending) {
      this.sql("UPDATE runs SET ended_at = ?, ending = ? WHERE id = ?").run(Date.now(), batch.ending, batch.run);
    }
  }

  /** In order, and many to a statement: there are several for each page, and a call costs more than a row. */
  #setMarks(marks: ReadonlyMap<number, number>): void {
    const values: number[] = [];
    for (const mark of Float64Array.from(marks.keys()).sort()) {
      if (values.push(mark, marks.get(mark)!) === 2 * MARKS_PER_STATEMENT) this.sql(SET_MARKS).run(values.splice(0));
    }
    while (values.length > 0) this.sql("REPLACE INTO marks VALUES (?, ?)").run(values.splice(0, 2));
  }

  #addVisits(visits: readonly VisitRecord[], run: number): void {
    const [addVisit, pointAtVisit] = [this.sql(ADD_VISIT), this.sql(POINT_AT_VISIT)];
    let bytes = 0;
    for (const visit of visits) {
      addVisit.run(...visitValues(visit), run, visit.fingerprint, visit.key);
      if (!visit.aside) pointAtVisit.run(visit.fingerprint, visit.key);
      if (!visit.notModified) bytes += visit.bytes;
    }
    this.sql(ADD_TO).run("bytes", String(bytes));
  }
}
