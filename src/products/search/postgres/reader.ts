import type { Row, Session } from "../../../store/postgres/database.js";
import { findMatches } from "../matcher.js";
import type { Query } from "../query.js";
import { IndexReader } from "../reader.js";
import { type AnchorCount, HOLDERS_PER_SHINGLE } from "../rows.js";
import type { Match, Referrer } from "../search-index.js";
import { PostgresFullText } from "./full-text.js";
import { PAGES_PER_SHINGLE_RUN, shingleKey } from "./schema.js";
import type { Stemmer } from "./text-rows.js";

const SELECT_ANCHORS = `
  SELECT page, text, count FROM unnest($1::bigint[]) AS page, LATERAL (
    WITH RECURSIVE names (name) AS (SELECT page UNION SELECT fingerprint FROM names JOIN index_pages ON alias = name)
    SELECT text, sum(count) AS count FROM index_anchors WHERE target = ANY (ARRAY(SELECT name FROM names))
    GROUP BY text ORDER BY 2 DESC, text LIMIT $2
  ) AS commonest ORDER BY count DESC, text`;

export class PostgresIndexReader extends IndexReader {
  protected readonly about = "about";
  protected readonly boilerplateJson = "to_json(furniture)::text";
  protected readonly session: Session;
  protected readonly stemmer: Stemmer;

  constructor(session: Session, stemmer: Stemmer) {
    super();
    this.session = session;
    this.stemmer = stemmer;
  }

  async countDocuments(): Promise<number> {
    return (await this.session.rows("SELECT pages FROM index_totals WHERE name = 'contents'"))[0]!.pages;
  }

  match(query: Query, wanted: number): Promise<Match[]> {
    return findMatches(new PostgresFullText(this.session, this.stemmer), query, wanted);
  }

  async holders(shingles: readonly number[], limit: number): Promise<number[]> {
    const query = `SELECT fingerprint FROM (
        SELECT id, count(*) FROM unnest($1::bigint[]) AS shingle, LATERAL (
          SELECT id FROM generate_series(0, (SELECT max(id) FROM index_shingles) / ${PAGES_PER_SHINGLE_RUN}) AS run,
            LATERAL (SELECT id FROM index_shingles WHERE hashes @> ARRAY[(run << 32) + shingle] ORDER BY id + 0) AS own
          LIMIT ${HOLDERS_PER_SHINGLE}
        ) AS holder GROUP BY id ORDER BY 2 DESC, id LIMIT $2
      ) AS best JOIN index_pages USING (id) ORDER BY count DESC, id`;
    const rows = await this.select(
      query,
      shingles.map((hash) => shingleKey(0, hash)),
      limit,
    );
    return rows.map(({ fingerprint }) => fingerprint);
  }

  async referrers(fingerprint: number, after: number, limit: number): Promise<Referrer[]> {
    // The sum keeps the planner from walking all pages by their ids, for a target that few of them have.
    const query = `SELECT fingerprint, id AS cursor FROM index_pages WHERE id = ANY (ARRAY(
      SELECT id FROM index_links WHERE targets @> ARRAY[$1::bigint] AND id + 0 > $2 ORDER BY id + 0 LIMIT $3
    )) ORDER BY id`;
    return (await this.session.rows(query, fingerprint, after, limit)) as Referrer[];
  }

  /** The connections are not its own. */
  async close(): Promise<void> {}

  protected select(query: string, ...values: unknown[]): Promise<Row[]> {
    return this.session.rows(query, ...values);
  }

  protected async anchorsTo(fingerprints: number[], limit: number): Promise<Map<number, AnchorCount[]>> {
    const anchors = new Map(fingerprints.map((fingerprint) => [fingerprint, [] as AnchorCount[]]));
    const rows = fingerprints.length > 0 ? await this.session.rows(SELECT_ANCHORS, fingerprints, limit) : [];
    for (const { page, text, count } of rows) anchors.get(page)!.push({ text: text.toString(), count });
    return anchors;
  }
}
