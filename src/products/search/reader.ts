import { isWritten } from "../../content/documents/registry.js";
import type { Row } from "../../store/rows.js";
import type { Query } from "./query.js";
import type { About, AnchorCount, DocumentRow } from "./rows.js";
import { ROWS_PER_STEP, toDocument } from "./rows.js";
import type { GraphNode } from "./search-index.js";
import {
  type IndexedDocument,
  type IndexState,
  type Match,
  PAGE_PARTS,
  Part,
  type PendingPage,
  type Referrer,
  type SourcedPage,
  type StoredText,
} from "./search-index.js";

const DOCUMENTS_PER_READ = 100;
const MAX_CAPTIONS = 3;

/**
 * What any number of processes may do with an index, also while it is written. Pages are named by fingerprint.
 * The SQL here is PostgreSQL's, as far as it can be put into SQLite's word for word.
 */
export abstract class IndexReader {
  abstract countDocuments(): Promise<number>;
  /** Best first. Where very many pages match, only the most promising are scored, and at least `wanted`. */
  abstract match(query: Query, wanted: number): Promise<Match[]>;
  /** The pages that have most of these shingles among their own, those with most first. */
  abstract holders(shingles: readonly number[], limit: number): Promise<number[]>;
  /** The pages that have this one among their targets, from after a cursor or 0 on. */
  abstract referrers(fingerprint: number, after: number, limit: number): Promise<Referrer[]>;
  abstract close(): Promise<void>;

  /** The SQL for a document's `About`, as JSON. */
  protected abstract readonly about: string;
  /** The SQL for a host's repeated blocks, as JSON. */
  protected abstract readonly boilerplateJson: string;
  protected abstract select(query: string, ...values: unknown[]): Promise<Row[]>;
  /** The commonest texts of the links to each page, and to all that redirects to it or copies it. */
  protected abstract anchorsTo(fingerprints: number[], limit: number): Promise<Map<number, AnchorCount[]>>;

  async state(needs = 0): Promise<IndexState> {
    const hasMedia = async (): Promise<boolean> =>
      (await this.select("SELECT 1 FROM index_pages WHERE media LIMIT 1")).length > 0;
    const parts = needs & Part.Captions && (await hasMedia()) ? needs | Part.Anchors : needs;
    const [state] = await this.select(`SELECT watermark, linked, ranked, revised_since_ranking AS "revisedSinceRanking",
      (SELECT count(DISTINCT id) FROM index_pending WHERE part IN (${[0, ...pagePartsIn(parts)]})) AS pending,
      EXISTS (SELECT 1 FROM index_unlabelled) OR EXISTS (SELECT 1 FROM index_anchor_changes) AS unlabelled
      FROM index_progress`);
    return { ...(state as IndexState), parts, unlabelled: Boolean(state!.unlabelled) };
  }

  async document(fingerprint: number): Promise<IndexedDocument | undefined> {
    return (await this.#documents("fingerprint = $1", fingerprint))[0];
  }

  /** Those of these pages that it has, in the order in which they were first indexed. */
  documentsOf(fingerprints: readonly number[]): Promise<IndexedDocument[]> {
    return this.#documents("fingerprint = ANY ($1) ORDER BY id", fingerprints);
  }

  /** All of them, in batches, in the order in which they were first indexed. */
  async *documents(): AsyncIterable<IndexedDocument[]> {
    // Choosing the ids first keeps each batch from joining its way through all the rows before it.
    for await (const rows of this.#batches("id FROM index_documents WHERE", DOCUMENTS_PER_READ))
      yield await this.#documents("id = ANY ($1) ORDER BY id", idsOf(rows));
  }

  /** The URLs of the first pages that are marked as copies of this one. */
  async duplicatesOf(fingerprint: number, limit: number): Promise<string[]> {
    const query = `SELECT duplicate_url FROM index_pages WHERE alias = $1 AND duplicate_url IS NOT NULL
      ORDER BY id + 0 LIMIT $2`;
    return (await this.select(query, fingerprint, limit)).map((row) => row.duplicate_url);
  }

  /** The blocks that repeat across each host. */
  async boilerplate(hosts: readonly string[]): Promise<number[][]> {
    const query = `SELECT name, ${this.boilerplateJson} AS blocks FROM index_hosts WHERE name = ANY ($1)`;
    const known = new Map((await this.select(query, hosts)).map(({ name, blocks }) => [name, JSON.parse(blocks)]));
    return hosts.map((host) => known.get(host) ?? []);
  }

  /** PageRank, scaled so that the mean is 1. Redirects, duplicates, errors and pages not yet ranked are absent. */
  async ranks(fingerprints: readonly number[]): Promise<Map<number, number>> {
    const query = "SELECT fingerprint, rank FROM index_pages JOIN index_ranks USING (id) WHERE fingerprint = ANY ($1)";
    return new Map((await this.select(query, fingerprints)).map((row) => [row.fingerprint, row.rank]));
  }

  /** The host's HTML pages with the lowest fingerprints: a random sample that does not depend on their order. */
  async sample(host: string, size: number): Promise<SourcedPage[]> {
    const query = "SELECT fingerprint, source FROM index_pages WHERE html_host = $1 ORDER BY fingerprint LIMIT $2";
    return (await this.select(query, host, size)).map(toSourcedPage);
  }

  /** The pages that lack any of these parts, in the order in which they were first indexed. */
  async *pending(parts: number): AsyncIterable<SourcedPage> {
    const next = `ORDER BY id LIMIT ${ROWS_PER_STEP}`;
    const lacking = pagePartsIn(parts).map(
      (part) => `SELECT id FROM (SELECT id FROM index_pending WHERE part = ${part} AND id > $1 ${next}) AS lacking`,
    );
    const query = `SELECT id, fingerprint, source FROM index_pages
      WHERE id IN (${lacking.join(" UNION ")} ${next}) ORDER BY id`;
    for (let rows = await this.select(query, 0); rows.length > 0; rows = await this.select(query, rows.at(-1)!.id))
      yield* rows.map(toSourcedPage);
  }

  /** Those of these pages that lack any of these parts. */
  async pendingAmong(fingerprints: readonly number[], parts: number): Promise<PendingPage[]> {
    const query = `SELECT fingerprint, source,
        (SELECT sum(part) FROM index_pending WHERE part IN (${PAGE_PARTS}) AND id = page.id) AS lacks
      FROM index_pages AS page WHERE fingerprint = ANY ($1) ORDER BY id`;
    const rows = (await this.select(query, fingerprints)).filter(({ lacks }) => lacks & parts);
    return rows.map((row) => ({ ...toSourcedPage(row), lacks: row.lacks }));
  }

  /** The ids of the pages whose inbound anchor text is out of date, so many at a time. */
  async *unlabelled(size: number): AsyncIterable<number[]> {
    for await (const rows of this.#batches("id FROM index_unlabelled WHERE", size)) yield idsOf(rows);
  }

  async texts(fingerprints: readonly number[]): Promise<Map<number, StoredText>> {
    const query = `SELECT fingerprint, ${this.about} AS about, text, details
      FROM index_documents JOIN index_pages USING (id) WHERE fingerprint = ANY ($1)`;
    const texts = new Map<number, StoredText>();
    for (const { fingerprint, about, text, details } of await this.select(query, fingerprints)) {
      const { title, language, kind }: About = JSON.parse(about);
      // The copies let go of a pooled buffer, all of which would be cloned on the way to another thread.
      texts.set(fingerprint, { title, language, kind, text: new Uint8Array(text), details: new Uint8Array(details) });
    }
    return texts;
  }

  /** The nodes of the link graph, and the aliases that lead to them. */
  nodes(): AsyncIterable<GraphNode[]> {
    const nodes = "id, fingerprint, alias FROM index_pages WHERE (ranked OR alias IS NOT NULL) AND";
    return this.#batches(nodes, ROWS_PER_STEP) as AsyncIterable<GraphNode[]>;
  }

  /** `selection` is a query from its columns up to a last condition. */
  async *#batches(selection: string, size: number): AsyncIterable<Row[]> {
    const after = (id: number): Promise<Row[]> =>
      this.select(`SELECT ${selection} id > $1 ORDER BY id LIMIT ${size}`, id);
    for (let rows = await after(0); rows.length > 0; rows = await after(rows.at(-1)!.id)) yield rows;
  }

  async #documents(condition: string, value: unknown): Promise<IndexedDocument[]> {
    const query = `SELECT fingerprint, fetched_at, source, rank, ${this.about} AS about, quotable, text, details, markdown
      FROM index_documents JOIN index_pages USING (id) LEFT JOIN index_ranks USING (id) WHERE ${condition}`;
    const rows = await this.select(query, value);
    const pages = rows.map(toSourcedPage);
    const media = pages.filter(({ source }) => !isWritten(source.type)).map(({ fingerprint }) => fingerprint);
    const captions = await this.anchorsTo(media, MAX_CAPTIONS);
    return rows.map((row, at) =>
      toDocument(row as DocumentRow, pages[at]!.source, JSON.parse(row.about), captions.get(row.fingerprint) ?? []),
    );
  }
}

export function pagePartsIn(parts: number): number[] {
  return PAGE_PARTS.filter((part) => part & parts);
}

export function idsOf(rows: readonly Row[]): number[] {
  return rows.map(({ id }) => id);
}

function toSourcedPage({ fingerprint, source }: Row): SourcedPage {
  return { fingerprint, source: JSON.parse(source) };
}
