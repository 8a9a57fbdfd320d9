import { inTransaction, type Row } from "../../../store/postgres/database.js";
import { WEIGHTS } from "../matcher.js";
import { idsOf, pagePartsIn } from "../reader.js";
import {
  type About,
  AnchorChanges,
  aliasEnds,
  facetTokens,
  labelTexts,
  pageRowOf,
  partsOf,
  ROWS_PER_STEP,
  roundRank,
  TEXTS_PER_LABEL,
} from "../rows.js";
import { type Extract, type IndexWriter, type LinkingPage, PAGE_PARTS, Part, type Standing } from "../search-index.js";
import { searchable } from "../words.js";
import { PostgresIndexReader } from "./reader.js";
import { addTextRows, removeTextRows, type TextRow } from "./text-rows.js";

const RANKS_AT_ONCE = 20_000;

const SAVE_PAGES = `
  INSERT INTO index_pages (fingerprint, fetched_at, ranked, alias, duplicate_url, html_host, media, source)
  SELECT fingerprint, fetched_at, ranked, alias, duplicate_url, html_host, media, source
  FROM json_populate_recordset(NULL::index_pages, $1)
  ON CONFLICT (fingerprint) DO UPDATE SET (fetched_at, ranked, alias, duplicate_url, html_host, media, source) = (
    excluded.fetched_at, excluded.ranked, excluded.alias, excluded.duplicate_url, excluded.html_host, excluded.media,
    excluded.source)
  RETURNING id, fingerprint`;
const SAVE_LINKS = `
  WITH progress AS (UPDATE index_progress SET linked = $3)
  INSERT INTO index_links SELECT id, targets::bigint[]
  FROM unnest($1::bigint[], $2::text[]) AS given (fingerprint, targets) JOIN index_pages USING (fingerprint)
  ON CONFLICT (id) DO UPDATE SET targets = excluded.targets`;
const NOTE_REVISIONS = `
  WITH unranked AS (DELETE FROM index_ranks WHERE id = ANY ($1)),
    unread AS (INSERT INTO index_pending SELECT ${Part.Text}, unnest($2::bigint[]) ON CONFLICT DO NOTHING),
    hosts AS (
      INSERT INTO index_hosts AS host (name, revised) SELECT name, count(*) FROM unnest($3::text[]) AS name GROUP BY name
      ON CONFLICT (name) DO UPDATE SET revised = host.revised + excluded.revised)
  UPDATE index_progress SET watermark = $4, revised_since_ranking = revised_since_ranking + $5`;
const SET_BOILERPLATE = `
  WITH changed (blocks) AS (
    SELECT ARRAY(SELECT block FROM unnest(furniture || $2::bigint[]) AS block GROUP BY block HAVING count(*) = 1)
    FROM index_hosts WHERE name = $1
  ), holders AS (
    INSERT INTO index_pending SELECT ${Part.Text}, id FROM index_pages JOIN index_documents USING (id)
    WHERE html_host = $1 AND (SELECT blocks <> '{}' FROM changed) AND blocks && (SELECT blocks FROM changed)
    ON CONFLICT DO NOTHING)
  UPDATE index_hosts SET furniture = $2, revised = 0, surveyed = (SELECT count(*) FROM index_pages WHERE html_host = $1)
  WHERE name = $1`;
const REMOVE_DOCUMENTS = `
  WITH shingles AS (DELETE FROM index_shingles WHERE id = ANY ($1)),
    pending AS (DELETE FROM index_pending WHERE part IN (${PAGE_PARTS}) AND id = ANY ($1))
  DELETE FROM index_documents WHERE id = ANY ($1) RETURNING anchors`;
const ADD_DOCUMENTS = `
  INSERT INTO index_documents SELECT id, about, blocks::bigint[], anchors, quotable, text, details, markdown
  FROM unnest($1::bigint[], $2::text[], $3::text[], $4::bytea[], $5::bytea[], $6::bytea[], $7::bytea[], $8::bytea[])
    AS given (id, about, blocks, anchors, quotable, text, details, markdown)`;
const COMPLETE_DOCUMENTS = `
  UPDATE index_documents AS document
  SET markdown = coalesce(given.markdown, document.markdown), anchors = coalesce(given.anchors, document.anchors)
  FROM unnest($1::bigint[], $2::bytea[], $3::bytea[]) AS given (id, markdown, anchors) WHERE document.id = given.id`;
const ADD_SHINGLES = `
  INSERT INTO index_shingles SELECT id, hashes::integer[] FROM unnest($1::bigint[], $2::text[]) AS given (id, hashes)`;
const ADD_PENDING = "INSERT INTO index_pending SELECT * FROM unnest($1::integer[], $2::bigint[])";
const REMOVE_PENDING =
  "DELETE FROM index_pending WHERE (part, id) IN (SELECT * FROM unnest($1::integer[], $2::bigint[]))";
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
      if (leftOut.length === 0) return;
      await this.#removeDocuments(leftOut, anchors);
      await removeTextRows(this.session, "labels", leftOut);
    });
  }

  async setLinks(pages: readonly LinkingPage[], revision: number): Promise<void> {
    const links = new Map(pages.map(({ fingerprint, targets }) => [fingerprint, `{${targets}}`]));
    await this.select(SAVE_LINKS, [...links.keys()], [...links.values()], revision);
  }

  async keep(parts: number): Promise<number> {
    return (await this.select("UPDATE index_progress SET kept = kept | $1 RETURNING kept", parts))[0]!.kept;
  }

  async hostsToSurvey(share: number, limit: number): Promise<string[]> {
    const query = "SELECT name FROM index_hosts WHERE change >= $1 ORDER BY change LIMIT $2";
    return (await this.select(query, share, limit)).map(({ name }) => name);
  }

  async blocksOf(fingerprints: readonly number[]): Promise<Map<number, number[]>> {
    const query = `SELECT fingerprint, to_json(blocks) AS blocks FROM index_pages AS page JOIN index_documents USING (id)
      WHERE fingerprint = ANY ($1) AND NOT EXISTS (SELECT 1 FROM index_pending WHERE part = ${Part.Text} AND id = page.id)`;
    return new Map((await this.select(query, fingerprints)).map((row) => [row.fingerprint, row.blocks]));
  }

  async setBoilerplate(host: string, blocks: readonly number[]): Promise<void> {
    await this.select(SET_BOILERPLATE, host, blocks);
  }

  async put(extracts: readonly Extract[]): Promise<void> {
    if (extracts.length === 0) return;
    await this.#write(async (changes) => {
      const pages = await this.#pages(extracts.map(({ fingerprint }) => fingerprint));
      const rows: Record<"added" | "completed" | "shingled" | "lacking" | "made", unknown[][]> = {
        added: [],
        completed: [],
        shingled: [],
        lacking: [],
        made: [],
      };
      const [replaced, contents]: [number[], TextRow[]] = [[], []];
      for (const extract of extracts) {
        const { document, markdown, anchors, words, shingles } = extract;
        const { id, source } = pages.get(extract.fingerprint)!;
        if (document) {
          const { title, language, kind, usage, error, blocks, quotable, text, details } = document;
          const about = JSON.stringify({ title, language, kind, usage, error } satisfies About);
          replaced.push(id);
          rows.added.push([id, about, `{${blocks}}`, anchors, quotable, text, details, markdown]);
          for (const part of pagePartsIn(~partsOf(extract))) rows.lacking.push([part, id]);
          changes.touched.add(extract.fingerprint);
        } else {
          if (markdown || anchors) rows.completed.push([id, markdown, anchors]);
          for (const part of pagePartsIn(partsOf(extract))) rows.made.push([part, id]);
        }
        changes.add(anchors, 1);
        if (shingles) rows.shingled.push([id, `{${shingles}}`]);
        if (!words) continue;
        const fields = (["title", "headings", "body"] as const).map((name) => [words[name], WEIGHTS.contents[name]]);
        contents.push({ id, fields: fields as TextRow["fields"], facets: facetTokens(source, words) });
      }
      await this.#removeDocuments(replaced, changes);
      await this.#runOn(ADD_DOCUMENTS, rows.added);
      await this.#runOn(COMPLETE_DOCUMENTS, rows.completed);
      await this.#runOn(ADD_SHINGLES, rows.shingled);
      await this.#runOn(ADD_PENDING, rows.lacking);
      await this.#runOn(REMOVE_PENDING, rows.made);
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
      const { title, language, kind }: About = JSON.parse(about);
      const fields: TextRow["fields"] = [[searchable(title, language), WEIGHTS.labels.title]];
      for (const text of labelTexts(anchors.get(fingerprint)!, language)) fields.push([text, WEIGHTS.labels.anchors]);
      return { id, fields, facets: facetTokens(source, { language, kind }) };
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

  /** The statement takes the rows' columns as arrays, for `unnest`. */
  async #runOn(statement: string, rows: readonly unknown[][]): Promise<void> {
    if (rows.length > 0) await this.select(statement, ...rows[0]!.map((_, at) => rows.map((row) => row[at])));
  }

  async #pages(fingerprints: number[]): Promise<Map<number, Row>> {
    const query = "SELECT id, fingerprint, alias, source FROM index_pages WHERE fingerprint = ANY ($1)";
    return new Map((await this.select(query, fingerprints)).map((row) => [row.fingerprint, row]));
  }

  async #removeDocuments(ids: number[], anchors: AnchorChanges): Promise<void> {
    for (const removed of await this.select(REMOVE_DOCUMENTS, ids)) anchors.add(removed.anchors, -1);
    await removeTextRows(this.session, "contents", ids);
  }

  async #saveAnchors(anchors: AnchorChanges): Promise<void> {
    const changes = [...anchors.settle()].map(([target, text, change]) => [target, Buffer.from(text), change]);
    const losses = changes.filter(([, , change]) => Number(change) < 0);
    await this.#runOn(COUNT_ANCHORS, changes);
    await this.#runOn(
      REMOVE_UNUSED_ANCHORS,
      losses.map((loss) => loss.slice(0, 2)),
    );
    if (anchors.touched.size > 0) await this.select(MARK_UNLABELLED, [...anchors.touched]);
  }
}
