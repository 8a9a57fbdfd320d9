import { inTransaction, type Row } from "../../../store/postgres/database.js";
import { WEIGHTS } from "../matcher.js";
import { idsOf } from "../reader.js";
import {
  type About,
  AnchorChanges,
  aliasEnds,
  facetTokens,
  labelTexts,
  pack,
  pageRowOf,
  ROWS_PER_STEP,
  roundRank,
  TEXTS_PER_LABEL,
  unpack,
} from "../rows.js";
import type { Extract, IndexWriter, Standing } from "../search-index.js";
import { searchable } from "../words.js";
import { PostgresIndexReader } from "./reader.js";
import { addTextRows, removeTextRows, type TextRow } from "./text-rows.js";

const RANKS_AT_ONCE = 20_000;

const SAVE_PAGES = `
  INSERT INTO index_pages (fingerprint, fetched_at, ranked, alias, duplicate_url, html_host, source)
  SELECT fingerprint, fetched_at, ranked, alias, duplicate_url, html_host, source
  FROM json_populate_recordset(NULL::index_pages, $1)
  ON CONFLICT (fingerprint) DO UPDATE SET (fetched_at, ranked, alias, duplicate_url, html_host, source) = (
    excluded.fetched_at, excluded.ranked, excluded.alias, excluded.duplicate_url, excluded.html_host, excluded.source)
  RETURNING id, fingerprint`;
const SAVE_LINKS = `
  INSERT INTO index_links SELECT id, targets::bigint[]
  FROM unnest($1::bigint[], $2::text[]) AS given (fingerprint, targets) JOIN index_pages USING (fingerprint)
  ON CONFLICT (id) DO UPDATE SET targets = excluded.targets`;
const NOTE_REVISIONS = `
  WITH unranked AS (DELETE FROM index_ranks WHERE id = ANY ($1)),
    unread AS (INSERT INTO index_unread SELECT unnest($2::bigint[]) ON CONFLICT DO NOTHING),
    hosts AS (
      INSERT INTO index_hosts AS host (name, revised) SELECT name, count(*) FROM unnest($3::text[]) AS name GROUP BY name
      ON CONFLICT (name) DO UPDATE SET revised = host.revised + excluded.revised)
  UPDATE index_progress SET watermark = $4, revised_since_ranking = revised_since_ranking + $5`;
const SET_BOILERPLATE = `
  WITH changed (blocks) AS (
    SELECT ARRAY(SELECT block FROM unnest(furniture || $2::bigint[]) AS block GROUP BY block HAVING count(*) = 1)
    FROM index_hosts WHERE name = $1
  ), holders AS (
    INSERT INTO index_unread SELECT id FROM index_pages JOIN index_documents USING (id)
    WHERE html_host = $1 AND (SELECT blocks <> '{}' FROM changed) AND blocks && (SELECT blocks FROM changed)
    ON CONFLICT DO NOTHING)
  UPDATE index_hosts SET furniture = $2, revised = 0, surveyed = (SELECT count(*) FROM index_pages WHERE html_host = $1)
  WHERE name = $1`;
const REMOVE_DOCUMENTS = `
  WITH shingles AS (DELETE FROM index_shingles WHERE id = ANY ($1)), unread AS (DELETE FROM index_unread WHERE id = ANY ($1))
  DELETE FROM index_documents WHERE id = ANY ($1) RETURNING anchors`;
const ADD_DOCUMENTS = `
  WITH shingles AS (
    INSERT INTO index_shingles SELECT id, hashes::integer[] FROM unnest($1::bigint[], $2::text[]) AS given (id, hashes))
  INSERT INTO index_documents SELECT id, about, blocks::bigint[], anchors, quotable, text, details
  FROM unnest($1, $3::text[], $4::text[], $5::bytea[], $6::bytea[], $7::bytea[], $8::bytea[])
    AS given (id, about, blocks, anchors, quotable, text, details)`;
const COUNT_ANCHORS = `
  INSERT INTO index_anchors AS anchor SELECT * FROM unnest($1::bigint[], $2::bytea[], $3::integer[])
  ON CONFLICT (target, text) DO UPDATE SET count = anchor.count + excluded.count`;
const REMOVE_UNUSED_ANCHORS = `
  DELETE FROM index_anchors WHERE count = 0 AND (target, text) IN (SELECT * FROM unnest($1::bigint[], $2::bytea[]))`;
/** Marks the pages that links to some fingerprints count for. */
const MARK_UNLABELLED = `
  WITH RECURSIVE names (name) AS (
    SELECT unnest($1::bigint[]) UNION SELECT alias FROM names JOIN index_pages ON fingerprint = name WHERE alias IS NOT NULL
  )
  INSERT INTO index_unlabelled SELECT id FROM index_pages
  WHERE fingerprint = ANY (ARRAY(SELECT name FROM names)) AND source IS NOT NULL ON CONFLICT DO NOTHING`;

/** Rows as the columns that `unnest` takes. */
function columnsOf(rows: readonly unknown[][]): unknown[][] {
  return rows[0]!.map((_, at) => rows.map((row) => row[at]));
}

/** Its session must be the one that holds the index's lock, so that nothing is written once the lock is lost. */
export class PostgresIndexWriter extends PostgresIndexReader implements IndexWriter {
  async takeIn(standings: readonly Standing[], watermark: number): Promise<void> {
    const pages = new Map(standings.map((standing) => [standing.fingerprint, pageRowOf(standing)]));
    await this.#write(async (anchors) => {
      const known = await this.#pages([...pages.keys()]);
      const [unranked, unread, leftOut, hosts]: [number[], number[], number[], string[]] = [[], [], [], []];
      for (const { id, fingerprint } of await this.select(SAVE_PAGES, JSON.stringify([...pages.values()]))) {
        const [before, page] = [known.get(fingerprint), pages.get(fingerprint)!];
        for (const end of aliasEnds(before?.alias ?? null, page.alias)) anchors.touched.add(end);
        if (before && !page.ranked) unranked.push(id);
        if (page.source === (before?.source ?? null)) continue;
        (page.source === null ? leftOut : unread).push(id);
        if (page.html_host) hosts.push(page.html_host);
      }
      await this.select(NOTE_REVISIONS, unranked, unread, hosts, watermark, standings.length);
      const links = new Map(standings.map(({ fingerprint, targets = [] }) => [fingerprint, `{${targets}}`]));
      await this.select(SAVE_LINKS, [...links.keys()], [...links.values()]);
      if (leftOut.length === 0) return;
      await this.#removeDocuments(leftOut, anchors);
      await removeTextRows(this.session, "labels", leftOut);
    });
  }

  async hostsToSurvey(share: number, limit: number): Promise<string[]> {
    const query = "SELECT name FROM index_hosts WHERE change >= $1 ORDER BY change LIMIT $2";
    return (await this.select(query, share, limit)).map(({ name }) => name);
  }

  async boilerplate(host: string): Promise<number[]> {
    const [row] = await this.select("SELECT to_json(furniture) AS blocks FROM index_hosts WHERE name = $1", host);
    return row?.blocks ?? [];
  }

  async setBoilerplate(host: string, blocks: readonly number[]): Promise<void> {
    await this.select(SET_BOILERPLATE, host, blocks);
  }

  async put(extracts: readonly Extract[]): Promise<void> {
    if (extracts.length === 0) return;
    await this.#write(async (anchors) => {
      const pages = await this.#pages(extracts.map(({ fingerprint }) => fingerprint));
      const [documents, contents]: [unknown[][], TextRow[]] = [[], []];
      for (const extract of extracts) {
        const { title, language, usage, error, shingles, blocks, quotable, text, details, searchable: words } = extract;
        const { id, source } = pages.get(extract.fingerprint)!;
        const about = JSON.stringify({ title, language, usage, error } satisfies About);
        documents.push([id, `{${shingles}}`, about, `{${blocks}}`, pack(extract.anchors), quotable, text, details]);
        const fields = (["title", "headings", "body"] as const).map((name) => [words[name], WEIGHTS.contents[name]]);
        contents.push({ id, fields: fields as TextRow["fields"], facets: facetTokens(source, language) });
        anchors.add(extract.anchors, 1);
        anchors.touched.add(extract.fingerprint);
      }
      const ids = contents.map(({ id }) => id);
      await this.#removeDocuments(ids, anchors);
      await this.select(ADD_DOCUMENTS, ...columnsOf(documents));
      await addTextRows(this.session, this.stemmer, "contents", contents);
    });
  }

  async relabel(): Promise<boolean> {
    const ids = idsOf(await this.select(`SELECT id FROM index_unlabelled ORDER BY id LIMIT ${ROWS_PER_STEP}`));
    const query = `SELECT id, fingerprint, source, about FROM index_pages JOIN index_documents USING (id)
      WHERE id = ANY ($1) ORDER BY id`;
    const pages = await this.select(query, ids);
    const fingerprints = pages.map(({ fingerprint }) => fingerprint);
    const anchors = await this.anchorsTo(fingerprints, TEXTS_PER_LABEL);
    const labels = pages.map(({ id, fingerprint, source, about }): TextRow => {
      const { title, language }: About = JSON.parse(about);
      const fields: TextRow["fields"] = [[searchable(title), WEIGHTS.labels.title]];
      for (const text of labelTexts(anchors.get(fingerprint)!)) fields.push([text, WEIGHTS.labels.anchors]);
      return { id, fields, facets: facetTokens(source, language) };
    });
    await this.#write(async () => {
      await removeTextRows(this.session, "labels", ids);
      await addTextRows(this.session, this.stemmer, "labels", labels);
      await this.select("DELETE FROM index_unlabelled WHERE id = ANY ($1)", ids);
    });
    return ids.length === ROWS_PER_STEP;
  }

  async setRanks(fingerprints: Float64Array, ranks: Float64Array): Promise<void> {
    const save = `INSERT INTO index_ranks
      SELECT id, rank FROM unnest($1::bigint[], $2::float8[]) AS given (fingerprint, rank) JOIN index_pages USING (fingerprint)`;
    await this.#write(async () => {
      await this.select("DELETE FROM index_ranks");
      for (let start = 0; start < ranks.length; start += RANKS_AT_ONCE) {
        const part = (all: Float64Array): number[] => [...all.subarray(start, start + RANKS_AT_ONCE)];
        await this.select(save, part(fingerprints), part(ranks).map(roundRank));
      }
      await this.select("UPDATE index_progress SET ranked = $1, revised_since_ranking = 0", ranks.length);
    });
  }

  /** Merges what GIN holds pending, all of which each lookup would read. That can wait if the server is away. */
  override async close(): Promise<void> {
    const merge =
      "SELECT gin_clean_pending_list('index_contents_by_word'), gin_clean_pending_list('index_labels_by_word')";
    await this.select(merge).catch(() => {});
  }

  #write(change: (anchors: AnchorChanges) => Promise<void>): Promise<void> {
    return inTransaction(this.session, async () => {
      const anchors = new AnchorChanges();
      await change(anchors);
      await this.#saveAnchors(anchors);
    });
  }

  async #pages(fingerprints: number[]): Promise<Map<number, Row>> {
    const query = "SELECT id, fingerprint, alias, source FROM index_pages WHERE fingerprint = ANY ($1)";
    return new Map((await this.select(query, fingerprints)).map((row) => [row.fingerprint, row]));
  }

  async #removeDocuments(ids: number[], anchors: AnchorChanges): Promise<void> {
    for (const removed of await this.select(REMOVE_DOCUMENTS, ids)) anchors.add(unpack(removed.anchors), -1);
    await removeTextRows(this.session, "contents", ids);
  }

  async #saveAnchors(anchors: AnchorChanges): Promise<void> {
    const changes = [...anchors.settle()].map(([target, text, change]) => [target, Buffer.from(text), change]);
    const losses = changes.filter(([, , change]) => Number(change) < 0);
    if (changes.length > 0) await this.select(COUNT_ANCHORS, ...columnsOf(changes));
    if (losses.length > 0) await this.select(REMOVE_UNUSED_ANCHORS, ...columnsOf(losses).slice(0, 2));
    if (anchors.touched.size > 0) await this.select(MARK_UNLABELLED, [...anchors.touched]);
  }
}
