import pg from "pg";
import type { Database, Row, Session } from "../../../store/postgres/database.js";
import { WEIGHTS } from "../matcher.js";
import { idsOf, pagePartsIn } from "../reader.js";
import {
  type About,
  AnchorChanges,
  aliasEnds,
  facetTokens,
  hasOnlyMoved,
  labelTexts,
  pageRowOf,
  partsOf,
  roundRank,
  TEXTS_PER_LABEL,
} from "../rows.js";
import type { Rank } from "../search-index.js";
import {
  type Extract,
  type IndexWriter,
  type LinkingPage,
  PAGE_PARTS,
  Part,
  type Standing,
  TurnOverError,
} from "../search-index.js";
import { searchable } from "../words.js";
import { PostgresIndexReader } from "./reader.js";
import { shingleKey } from "./schema.js";
import { type Stemmer, TextChanges, type TextRow, vectorsOf } from "./text-rows.js";

const RANKS_AT_ONCE = 20_000;
/** Of so many transactions at a time, which is some hundred thousand changes. */
const ANCHOR_BATCHES_AT_ONCE = 200;
/** A process that is paused or cut off in mid-transaction keeps the others waiting for this long. */
const MAX_SILENCE = "30s";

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
  INSERT INTO index_shingles SELECT id, hashes::bigint[] FROM unnest($1::bigint[], $2::text[]) AS given (id, hashes)`;
const ADD_PENDING = "INSERT INTO index_pending SELECT * FROM unnest($1::integer[], $2::bigint[])";
const REMOVE_PENDING =
  "DELETE FROM index_pending WHERE (part, id) IN (SELECT * FROM unnest($1::integer[], $2::bigint[]))";
const CLAIM_PENDING = `
  SELECT id, sum(part) AS lacks FROM (
    SELECT * FROM index_pending WHERE part IN (${PAGE_PARTS}) AND id = ANY ($1) ORDER BY id, part FOR UPDATE
  ) AS claimed GROUP BY id`;
const CLAIM_UNLABELLED = `
  DELETE FROM index_unlabelled
  WHERE id = ANY (ARRAY(SELECT id FROM index_unlabelled WHERE id = ANY ($1) ORDER BY id FOR UPDATE)) RETURNING id`;
const NOTE_ANCHORS = "INSERT INTO index_anchor_changes (targets, texts, changes) VALUES ($1, $2, $3)";
/** Also marks the pages that links to the targets count for, and gives the anchors that are no longer used. */
const COUNT_ANCHORS = `
  WITH RECURSIVE taken AS (
    DELETE FROM index_anchor_changes
    WHERE id = ANY (ARRAY(SELECT id FROM index_anchor_changes ORDER BY id LIMIT ${ANCHOR_BATCHES_AT_ONCE})) RETURNING *
  ), summed AS (
    SELECT target, text, sum(change) FROM taken, unnest(targets, texts, changes) AS each (target, text, change)
    GROUP BY 1, 2 ORDER BY 1, 2
  ), counted AS (
    INSERT INTO index_anchors AS anchor SELECT * FROM summed WHERE sum <> 0
    ON CONFLICT (target, text) DO UPDATE SET count = anchor.count + excluded.count RETURNING *
  ), names (name) AS (
    SELECT target FROM summed UNION SELECT alias FROM names JOIN index_pages ON fingerprint = name WHERE alias IS NOT NULL
  ), marked AS (
    INSERT INTO index_unlabelled SELECT id FROM index_pages
    WHERE fingerprint = ANY (ARRAY(SELECT name FROM names)) AND source IS NOT NULL ORDER BY id ON CONFLICT DO NOTHING
  )
  SELECT EXISTS (SELECT FROM taken) AS "wereAny", array_agg(target)::text AS targets, array_agg(text)::text AS texts
  FROM counted WHERE count = 0`;
const REMOVE_UNUSED_ANCHORS = `
  DELETE FROM index_anchors WHERE count = 0 AND (target, text) IN (SELECT * FROM unnest($1::bigint[], $2::bytea[]))`;

/** What a transaction works with. */
interface Writing {
  session: Session;
  anchors: AnchorChanges;
  texts: TextChanges;
}

/** The statement takes the rows' columns as arrays, for `unnest`. */
async function runOn(session: Session, statement: string, rows: readonly unknown[][]): Promise<void> {
  if (rows.length > 0) await session.rows(statement, ...rows[0]!.map((_, at) => rows.map((row) => row[at])));
}

async function removeDocuments({ session, anchors, texts }: Writing, ids: number[]): Promise<void> {
  for (const removed of await session.rows(REMOVE_DOCUMENTS, ids)) anchors.add(removed.anchors, -1);
  await texts.remove("contents", ids);
}

/**
 * Each transaction holds its turn's row, so a turn ends only between two of them, and nothing is written after it.
 *
 * Helpers share one turn for each step. Nothing that a step's jobs read changes during that step, and a job claims
 * the notes of its work in the transaction that does it. So a job may be done twice, or late, and leave no trace.
 */
export class PostgresIndexWriter extends PostgresIndexReader implements IndexWriter {
  protected readonly database: Database;
  readonly #turn: string;

  constructor(database: Database, stemmer: Stemmer, turn: string) {
    super(database, stemmer);
    this.database = database;
    this.#turn = turn;
  }

  async takeIn(standings: readonly Standing[], watermark: number): Promise<void> {
    const pages = new Map(standings.map((standing) => [standing.fingerprint, pageRowOf(standing)]));
    const known = await this.#pages([...pages.keys()]);
    const hasMoved = ({ fingerprint, source }: Row): boolean =>
      source && pages.get(fingerprint)!.source && hasOnlyMoved(source, pages.get(fingerprint)!.source!);
    const moved = await this.#wereRead(idsOf([...known.values()].filter(hasMoved)));
    await this.write(async (writing) => {
      const { session, anchors, texts } = writing;
      const [unranked, unread, leftOut, hosts]: [number[], number[], number[], string[]] = [[], [], [], []];
      for (const { id, fingerprint } of await session.rows(SAVE_PAGES, JSON.stringify([...pages.values()]))) {
        const [before, page] = [known.get(fingerprint), pages.get(fingerprint)!];
        for (const end of aliasEnds(before?.alias ?? null, page.alias)) anchors.touched.add(end);
        if (before && !page.ranked) unranked.push(id);
        if (page.source === (before?.source ?? null) || moved.has(id)) continue;
        (page.source === null ? leftOut : unread).push(id);
        if (page.html_host) hosts.push(page.html_host);
      }
      await session.rows(NOTE_REVISIONS, unranked, unread, hosts, watermark, standings.length);
      if (leftOut.length === 0) return;
      await removeDocuments(writing, leftOut);
      await texts.remove("labels", leftOut);
    });
  }

  async setLinks(pages: readonly LinkingPage[], revision: number): Promise<void> {
    const links = new Map(pages.map(({ fingerprint, targets }) => [fingerprint, `{${targets}}`]));
    await this.write(({ session }) => session.rows(SAVE_LINKS, [...links.keys()], [...links.values()], revision));
  }

  async keep(parts: number): Promise<number> {
    const query = "UPDATE index_progress SET kept = kept | $1 RETURNING kept";
    return (await this.write(({ session }) => session.rows(query, parts)))[0]!.kept;
  }

  async hostsToSurvey(share: number, limit: number): Promise<string[]> {
    const query = "SELECT name FROM index_hosts WHERE change >= $1 ORDER BY change LIMIT $2";
    return (await this.select(query, share, limit)).map(({ name }) => name);
  }

  async blocksOf(fingerprints: readonly number[]): Promise<Map<number, number[]>> {
    const query = `SELECT fingerprint, (SELECT to_json(blocks) FROM index_documents WHERE id = page.id
        AND NOT EXISTS (SELECT 1 FROM index_pending WHERE part = ${Part.Text} AND id = page.id)) AS blocks
      FROM index_pages AS page WHERE fingerprint = ANY ($1)`;
    const rows = (await this.select(query, fingerprints)).filter(({ blocks }) => blocks);
    return new Map(rows.map((row) => [row.fingerprint, row.blocks]));
  }

  setBoilerplate(hosts: ReadonlyMap<string, number[]>): Promise<void> {
    return this.write(async ({ session }) => {
      for (const [host, blocks] of hosts) await session.rows(SET_BOILERPLATE, host, blocks);
    });
  }

  async put<Each extends Extract>(extracts: readonly Each[]): Promise<readonly Each[]> {
    if (extracts.length === 0) return [];
    const pages = await this.#pages(extracts.map(({ fingerprint }) => fingerprint));
    const idOf = ({ fingerprint }: Extract): number => pages.get(fingerprint)?.id;
    const contents = extracts.flatMap(({ fingerprint, words }): TextRow[] => {
      const { id, source } = pages.get(fingerprint) ?? {};
      if (!words || !source) return [];
      const fields = (["title", "headings", "body"] as const).map((name) => [words[name], WEIGHTS.contents[name]]);
      return [{ id, fields: fields as TextRow["fields"], facets: facetTokens(source, words) }];
    });
    const vectors = await vectorsOf(contents, this.stemmer);
    return this.write(async (writing) => {
      const claimed = await writing.session.rows(CLAIM_PENDING, idsOf([...pages.values()]));
      const lacks = new Map(claimed.map((row) => [row.id, row.lacks]));
      const due = extracts.filter((each) => !((each.document ? Part.Text : partsOf(each)) & ~lacks.get(idOf(each))));
      await this.#store(writing, new Map(due.map((each) => [idOf(each), each])));
      await writing.texts.add("contents", vectors, new Set(due.map(idOf)));
      return due;
    });
  }

  countAnchors(): Promise<boolean> {
    return this.write(async ({ session }) => {
      const { wereAny, targets, texts } = (await session.rows(COUNT_ANCHORS))[0]!;
      if (targets) await session.rows(REMOVE_UNUSED_ANCHORS, targets, texts);
      return wereAny;
    });
  }

  async relabel(ids: readonly number[]): Promise<void> {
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
    const vectors = await vectorsOf(labels, this.stemmer);
    await this.write(async ({ session, texts }) => {
      const claimed = idsOf(await session.rows(CLAIM_UNLABELLED, ids));
      await texts.remove("labels", claimed);
      await texts.add("labels", vectors, new Set(claimed));
    });
  }

  setRanks(ranks: Iterable<Rank>): Promise<void> {
    const save = "INSERT INTO index_ranks SELECT * FROM unnest($1::bigint[], $2::float8[])";
    return this.write(async ({ session }) => {
      await session.rows("DELETE FROM index_ranks");
      const rows: Rank[] = [];
      let count = 0;
      for (const [id, rank] of ranks) {
        rows.push([id, roundRank(rank)]);
        if (++count % RANKS_AT_ONCE === 0) await runOn(session, save, rows.splice(0));
      }
      await runOn(session, save, rows);
      await session.rows("UPDATE index_progress SET ranked = $1, revised_since_ranking = 0", count);
    });
  }

  protected write<Result>(change: (writing: Writing) => Promise<Result>): Promise<Result> {
    return this.database.transaction(async (session) => {
      const [held] = await session.rows(`SET LOCAL idle_in_transaction_session_timeout = '${MAX_SILENCE}';
        SELECT turn FROM index_turns WHERE turn = ${pg.escapeLiteral(this.#turn)} FOR SHARE`);
      if (!held) throw new TurnOverError();
      const [anchors, texts] = [new AnchorChanges(), new TextChanges(session)];
      const result = await change({ session, anchors, texts });
      const changes: unknown[][] = [...anchors.touched].map((target) => [target, null, 0]);
      for (const [target, text, change] of anchors.settle()) changes.push([target, Buffer.from(text), change]);
      await runOn(session, NOTE_ANCHORS, changes);
      await texts.saveTotals();
      return result;
    });
  }

  /** All but their words. */
  async #store(writing: Writing, extracts: Map<number, Extract>): Promise<void> {
    const rows: Record<"added" | "completed" | "shingled" | "lacking" | "made", unknown[][]> = {
      added: [],
      completed: [],
      shingled: [],
      lacking: [],
      made: [],
    };
    const replaced: number[] = [];
    for (const [id, extract] of extracts) {
      const { document, markdown, anchors, shingles } = extract;
      if (document) {
        const { title, language, kind, usage, error, blocks, quotable, text, details } = document;
        const about = JSON.stringify({ title, language, kind, usage, error } satisfies About);
        replaced.push(id);
        rows.added.push([id, about, `{${blocks}}`, anchors, quotable, text, details, markdown]);
        for (const part of pagePartsIn(~partsOf(extract))) rows.lacking.push([part, id]);
        writing.anchors.touched.add(extract.fingerprint);
      } else {
        if (markdown || anchors) rows.completed.push([id, markdown, anchors]);
        for (const part of pagePartsIn(partsOf(extract))) rows.made.push([part, id]);
      }
      writing.anchors.add(anchors, 1);
      if (shingles) rows.shingled.push([id, `{${shingles.map((hash) => shingleKey(id, hash))}}`]);
    }
    const { session } = writing;
    await removeDocuments(writing, replaced);
    await runOn(session, ADD_DOCUMENTS, rows.added);
    await runOn(session, COMPLETE_DOCUMENTS, rows.completed);
    await runOn(session, ADD_SHINGLES, rows.shingled);
    await runOn(session, ADD_PENDING, rows.lacking);
    await runOn(session, REMOVE_PENDING, rows.made);
  }

  async #pages(fingerprints: number[]): Promise<Map<number, Row>> {
    const query = "SELECT id, fingerprint, alias, source FROM index_pages WHERE fingerprint = ANY ($1)";
    return new Map((await this.select(query, fingerprints)).map((row) => [row.fingerprint, row]));
  }

  async #wereRead(ids: number[]): Promise<Set<number>> {
    const rows = await this.select("SELECT id, about FROM index_documents WHERE id = ANY ($1)", ids);
    return new Set(idsOf(rows.filter(({ about }) => JSON.parse(about).error === undefined)));
  }
}
