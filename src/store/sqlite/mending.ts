import type { ArchivedRendering, WarcPosition } from "../../model/records.js";
import { REVISION_RANGES } from "../../model/store.js";
import { hostOf } from "../../url/key.js";
import type { Row } from "../rows.js";
import { SqliteStore } from "./store.js";

/** Finds a visit's records wherever they are now. `was` is where the database has one. */
export interface RecordFinder {
  payload(url: string, at: number, digest: string, was: Partial<WarcPosition>): WarcPosition | undefined;
  revisit(key: string, at: number, was: Partial<WarcPosition>): WarcPosition | undefined;
  rendering(key: string, digest: string, was: Partial<ArchivedRendering>): Omit<ArchivedRendering, "bytes"> | undefined;
}

export interface Losses {
  /** The keys of the pages whose current version is gone, and which are in the queue again. */
  pages: string[];
  /** Visits whose body is gone, those of these pages among them. */
  visits: number;
}

const ROWS_PER_READ = 1000;

/** A visit that has lost its body keeps its links, unlike a pruned one, so it is found again if the file comes back. */
const VISITS_WITH_BODIES = `
  SELECT visits.*, key FROM visits JOIN urls ON urls.id = url
  WHERE visits.id > ? AND digest IS NOT NULL AND (warc IS NOT NULL OR links IS NOT NULL) ORDER BY visits.id LIMIT ${ROWS_PER_READ}`;
const POSITIONS = [
  ...["warc", "warc_offset", "warc_length", "revisit_warc", "revisit_offset", "revisit_length"],
  ...["rendered_warc", "rendered_offset", "rendered_length", "loaded_length", "screenshot_length"],
];
const MOVE_VISIT = `UPDATE visits SET (${POSITIONS}) = (${POSITIONS.map(() => "?")}) WHERE id = ?`;

const RECOUNT = `
  UPDATE urls SET in_queue = 1 WHERE state = 'queued' AND NOT in_queue AND NOT auxiliary;
  UPDATE urls SET duplicate_of = NULL, rule = NULL
    WHERE state = 'fetched' AND duplicate_of IN (SELECT fingerprint FROM urls WHERE state = 'queued');
  DELETE FROM tallies;
  INSERT INTO tallies SELECT state, ifnull(reason, ''), count(*) FROM urls WHERE NOT auxiliary GROUP BY 1, 2;
  REPLACE INTO crawl SELECT 'duplicates', count(*) FROM urls WHERE duplicate_of IS NOT NULL;`;

/** The store of a crawl in a folder, with what a repair needs. It works on a copy, which nobody else has open. */
export class MendingStore extends SqliteStore {
  /** When each URL was visited, and whether that was the last time. */
  visitTimes(): Iterable<{ key: string; at: number; isLast: number }> {
    const query = `SELECT key, fetched_at AS at, fetched_at = max(fetched_at) OVER (PARTITION BY url) AS isLast
      FROM urls JOIN visits ON url = urls.id`;
    return this.sql(query).iterate() as ReturnType<MendingStore["visitTimes"]>;
  }

  /** Makes these the archive's files, points each visit at its records, and queues the pages that have none. */
  relink(lengths: ReadonlyMap<string, number>, mended: ReadonlySet<string>, finder: RecordFinder): Losses {
    const relink = this.database.transaction(() => {
      for (const { name, length } of this.rows("SELECT * FROM warcs"))
        if (mended.has(name) || lengths.get(name) !== length) this.sql("DELETE FROM garbage WHERE warc = ?").run(name);
      this.sql("DELETE FROM warcs").run();
      for (const file of lengths) this.sql("INSERT INTO warcs VALUES (?, ?)").run(file);

      const bodiless =
        "SELECT id FROM urls WHERE state = 'fetched' AND (SELECT warc FROM visits WHERE id = visit) IS NULL";
      const touched = new Set<number>(this.rows(bodiless).map(({ id }) => id));
      const losses: Losses = { pages: [], visits: 0 };
      for (
        let rows = this.rows(VISITS_WITH_BODIES, 0);
        rows.length > 0;
        rows = this.rows(VISITS_WITH_BODIES, rows.at(-1)!.id)
      ) {
        for (const visit of rows) {
          const hasBody = this.#move(visit, finder);
          if (hasBody !== (visit.warc !== null)) touched.add(visit.url);
          if (!hasBody && visit.warc !== null) losses.visits++;
        }
      }
      for (const id of touched) this.#settle(id, losses);
      this.database.exec(RECOUNT);
      return losses;
    });
    return relink.immediate();
  }

  /** Revises every page, under numbers that no index has seen, so that any index is made again. */
  async reviseAll(): Promise<void> {
    await this.commit({ run: 0, values: { [REVISION_RANGES]: [] } });
    await this.beginRevisions();
    this.database.exec(`DELETE FROM revisions;
      INSERT INTO revisions (url) SELECT id FROM urls WHERE visit IS NOT NULL AND NOT auxiliary ORDER BY visit`);
  }

  /** Returns whether the visit has its body. */
  #move(visit: Row, finder: RecordFinder): boolean {
    const { key, fetched_at: at, rendered_digest: renderedDigest } = visit;
    const was = (file: string, offset: string): Partial<WarcPosition> => ({ file: visit[file], offset: visit[offset] });
    const digest = visit.digest.toString("hex");
    const payload = finder.payload(
      visit.payload_url ?? key,
      visit.payload_at ?? at,
      digest,
      was("warc", "warc_offset"),
    );
    const rendering =
      renderedDigest === null
        ? undefined
        : finder.rendering(key, renderedDigest.toString("hex"), {
            ...was("rendered_warc", "rendered_offset"),
            loaded: visit.loaded_length ?? undefined,
          });
    const hasBody = payload !== undefined && (!renderedDigest || rendering !== undefined);
    const revisit =
      visit.payload_at === null ? undefined : finder.revisit(key, at, was("revisit_warc", "revisit_offset"));
    const values = [payload, revisit, rendering]
      .flatMap((found) => [found?.file, found?.offset, found?.length])
      .concat(rendering?.loaded, rendering?.screenshot)
      .map((value) => (hasBody ? (value ?? null) : null));
    if (POSITIONS.some((column, index) => visit[column] !== values[index])) this.sql(MOVE_VISIT).run(values, visit.id);
    return hasBody;
  }

  /** Gives a URL the latest version that has a body. If that is not the latest of all, it is to be fetched whole. */
  #settle(id: number, losses: Losses): void {
    const url = this.rows("SELECT * FROM urls WHERE id = ?", id)[0]!;
    if (url.state !== "fetched" && url.state !== "queued") return;
    const visits = this.rows(
      "SELECT id, warc FROM visits WHERE url = ? AND NOT aside ORDER BY fetched_at DESC, id DESC",
      id,
    );
    const kept = visits.find(({ warc }) => warc !== null);
    const isCurrent = kept !== undefined && kept === visits[0];
    if (isCurrent && url.state === "fetched" && url.visit === kept.id) return;
    const state = kept ? "fetched" : "queued";
    const query = `UPDATE urls SET state = ?, visit = ?, in_queue = ?, reason = NULL, rule = NULL, duplicate_of = NULL,
      soft_404 = 0 WHERE id = ?`;
    this.sql(query).run(state, kept?.id ?? url.visit, isCurrent ? 0 : 1, id);
    if (kept && !isCurrent) this.sql("UPDATE visits SET etag = NULL, last_modified = NULL WHERE id = ?").run(kept.id);
    if (url.auxiliary) return;
    if (!isCurrent) losses.pages.push(url.key);
    if (state !== url.state)
      this.sql("UPDATE hosts SET pages = max(0, pages + ?) WHERE name = ?").run(kept ? 1 : -1, hostOf(url.origin));
  }
}
