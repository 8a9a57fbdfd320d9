import type { Row, Session } from "../../../store/postgres/database.js";
import { Matcher } from "../matcher.js";
import type { Query } from "../query.js";
import {
  type AnchorCount,
  DOCUMENTS_PER_READ,
  type DocumentRow,
  HOLDERS_PER_SHINGLE,
  hasCaptions,
  MAX_CAPTIONS,
  toDocument,
  toSourcedPage,
} from "../rows.js";
import type { IndexedDocument, IndexReader, IndexState, Match, Referrer } from "../search-index.js";
import { numbers, PostgresFullText } from "./full-text.js";
import { preferIndexes } from "./schema.js";
import { Stemmer } from "./stemmer.js";

const SELECT_DOCUMENTS = `
  SELECT id, fingerprint, fetched_at, source, rank, about, quotable, text, details
  FROM index_documents JOIN index_pages USING (id) LEFT JOIN index_ranks USING (id)`;

/** The commonest texts of the links to each page, and to all that redirects to it or copies it. */
const SELECT_ANCHORS = `
  SELECT page, text, count FROM unnest($1::bigint[]) AS page, LATERAL (
    WITH RECURSIVE names (name) AS (SELECT page UNION SELECT fingerprint FROM names JOIN index_pages ON alias = name)
    SELECT text, sum(count) AS count FROM index_anchors WHERE target = ANY (ARRAY(SELECT name FROM names))
    GROUP BY text ORDER BY 2 DESC, text LIMIT $2
  ) AS commonest ORDER BY count DESC, text`;

export class PostgresIndexReader implements IndexReader {
  protected readonly session: Session;
  protected readonly stemmer: Stemmer;

  constructor(session: Session) {
    this.session = session;
    this.stemmer = new Stemmer(session);
  }

  async state(): Promise<IndexState> {
    const [state] = await this.session.rows(`SELECT watermark, ranked, revised_since_ranking AS "revisedSinceRanking",
      (SELECT count(*) FROM index_unread) AS unread, EXISTS (SELECT FROM index_unlabelled) AS unlabelled
      FROM index_progress`);
    return state as IndexState;
  }

  async countDocuments(): Promise<number> {
    return (await this.session.rows("SELECT pages FROM index_totals WHERE name = 'contents'"))[0]!.pages;
  }

  match(query: Query, wanted: number): Promise<Match[]> {
    return new Matcher(new PostgresFullText(this.session, this.stemmer), query, wanted).matches();
  }

  async document(fingerprint: number): Promise<IndexedDocument | undefined> {
    const rows = await this.session.rows(`${SELECT_DOCUMENTS} WHERE fingerprint = $1`, fingerprint);
    return (await this.#toDocuments(rows))[0];
  }

  async *documents(): AsyncIterable<IndexedDocument[]> {
    // Choosing the ids first keeps each batch from joining its way through all the rows before it.
    const next = `SELECT id FROM index_documents WHERE id > $1 ORDER BY id LIMIT ${DOCUMENTS_PER_READ}`;
    for await (const rows of this.batches(`${SELECT_DOCUMENTS} WHERE id = ANY (ARRAY(${next})) ORDER BY id`)) {
      yield await this.#toDocuments(rows);
    }
  }

  async holders(shingles: readonly number[], limit: number): Promise<number[]> {
    const rows = await this.session.rows(`${preferIndexes("LOCAL")}
      SELECT fingerprint FROM (
        SELECT id, count(*) FROM unnest(${numbers(shingles)}::integer[]) AS shingle,
          LATERAL (SELECT id FROM index_shingles WHERE hashes @> ARRAY[shingle] LIMIT ${HOLDERS_PER_SHINGLE}) AS holder
        GROUP BY id ORDER BY 2 DESC, id LIMIT ${limit}
      ) AS best JOIN index_pages USING (id) ORDER BY count DESC, id`);
    return rows.map(({ fingerprint }) => fingerprint);
  }

  async duplicatesOf(fingerprint: number): Promise<string[]> {
    const query = "SELECT duplicate_url FROM index_pages WHERE alias = $1 AND duplicate_url IS NOT NULL ORDER BY id";
    return (await this.session.rows(query, fingerprint)).map((row) => row.duplicate_url);
  }

  async referrers(fingerprint: number, after: number, limit: number): Promise<Referrer[]> {
    // The sum keeps the planner from walking all pages by their ids, for a target that few of them have.
    const query = `SELECT fingerprint, id AS place FROM index_pages WHERE id = ANY (ARRAY(
      SELECT id FROM index_links WHERE targets @> ARRAY[$1::bigint] AND id + 0 > $2 ORDER BY id + 0 LIMIT $3
    )) ORDER BY id`;
    return (await this.session.rows(query, fingerprint, after, limit)) as Referrer[];
  }

  async ranks(fingerprints: readonly number[]): Promise<Map<number, number>> {
    const query = "SELECT fingerprint, rank FROM index_pages JOIN index_ranks USING (id) WHERE fingerprint = ANY ($1)";
    return new Map((await this.session.rows(query, fingerprints)).map((row) => [row.fingerprint, row.rank]));
  }

  /** The connections are not its own. */
  async close(): Promise<void> {}

  /** Runs a query again and again, with the last `id` that it gave as its parameter, until it gives no more. */
  protected async *batches(query: string): AsyncIterable<Row[]> {
    for (let after = 0; ; ) {
      const rows = await this.session.rows(query, after);
      if (rows.length === 0) return;
      after = rows.at(-1)!.id;
      yield rows;
    }
  }

  protected async anchorsTo(fingerprints: number[], limit: number): Promise<Map<number, AnchorCount[]>> {
    const anchors = new Map(fingerprints.map((fingerprint) => [fingerprint, [] as AnchorCount[]]));
    const rows = fingerprints.length > 0 ? await this.session.rows(SELECT_ANCHORS, fingerprints, limit) : [];
    for (const { page, text, count } of rows) anchors.get(page)!.push({ text: text.toString(), count });
    return anchors;
  }

  async #toDocuments(rows: Row[]): Promise<IndexedDocument[]> {
    const pages = rows.map(toSourcedPage);
    const media = pages.filter(({ source }) => hasCaptions(source)).map(({ fingerprint }) => fingerprint);
    const captions = await this.anchorsTo(media, MAX_CAPTIONS);
    return rows.map((row, at) =>
      toDocument(row as DocumentRow, pages[at]!.source, JSON.parse(row.about), captions.get(row.fingerprint) ?? []),
    );
  }
}
