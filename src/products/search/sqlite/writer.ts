import type { Row } from "../../../store/rows.js";
import { pagePartsIn } from "../reader.js";
import {
  AnchorChanges,
  aliasEnds,
  facetTokens,
  hasOnlyMoved,
  labelTexts,
  pageRowOf,
  partsOf,
  ROWS_PER_STEP,
  roundRank,
  TEXTS_PER_LABEL,
} from "../rows.js";
import type { Rank } from "../search-index.js";
import { type Extract, type IndexWriter, type LinkingPage, PAGE_PARTS, Part, type Standing } from "../search-index.js";
import { searchable } from "../words.js";
import { shingleToken } from "./full-text.js";
import { SqliteIndexReader } from "./reader.js";

const SAVE_PAGE = `
  INSERT INTO pages (fingerprint, fetched_at, ranked, alias, duplicate_url, html_host, media, source)
  VALUES (?, ?, ?, ?, ?, ?, ?, ?)
  ON CONFLICT DO UPDATE SET (fetched_at, ranked, alias, duplicate_url, html_host, media, source) = (excluded.fetched_at,
    excluded.ranked, excluded.alias, excluded.duplicate_url, excluded.html_host, excluded.media, excluded.source)`;
/** Applies the oldest changes, up to a row id, in one ordered pass over `anchors`. */
const COUNT_ANCHORS = [
  `INSERT INTO anchors SELECT target, text, change FROM anchor_changes WHERE rowid <= ? ORDER BY target
    ON CONFLICT DO UPDATE SET count = count + excluded.count`,
  `DELETE FROM anchors
    WHERE count = 0 AND (target, text) IN (SELECT target, text FROM anchor_changes WHERE rowid <= ? AND change < 0)`,
  "DELETE FROM anchor_changes WHERE rowid <= ?",
];
const ANCHOR_CHANGES_PER_STEP = 500_000;
/** Marks the pages that links to some fingerprints count for. */
const MARK_UNLABELLED = `
  WITH RECURSIVE names (name) AS (
    SELECT value FROM json_each(?) UNION SELECT alias FROM names JOIN pages ON fingerprint = name WHERE alias NOT NULL
  )
  INSERT OR IGNORE INTO unlabelled SELECT id FROM names CROSS JOIN pages ON fingerprint = name WHERE source NOT NULL`;

function blocksIn({ blocks }: Row): Uint32Array {
  return new Uint32Array(new Uint8Array(blocks).buffer);
}

/** Whoever opens it must hold the index's lock. */
export class SqliteIndexWriter extends SqliteIndexReader implements IndexWriter {
  constructor(file: string) {
    super(file);
    this.database.pragma("synchronous = NORMAL");
    this.database.pragma("cache_size = -16000");
    this.database.pragma("wal_autocheckpoint = 16000");
  }

  async takeIn(standings: readonly Standing[], watermark: number): Promise<void> {
    this.#write((anchors) => {
      for (const standing of standings) this.#takeInOne(standing, anchors);
      const query = "UPDATE progress SET watermark = ?, revised_since_ranking = revised_since_ranking + ?";
      this.sql(query).run(watermark, standings.length);
    });
  }

  async setLinks(pages: readonly LinkingPage[], revision: number): Promise<void> {
    this.#write(() => {
      const rows = pages.map(({ fingerprint, targets }) => ({ id: this.#page(fingerprint)!.id, targets }));
      // In the order of their ids, for the reason that `put` gives.
      rows.sort((a, b) => a.id - b.id);
      for (const { id } of rows) this.sql("DELETE FROM links WHERE rowid = ?").run(id);
      const add = this.sql("INSERT INTO links (rowid, targets) VALUES (?, ?)");
      for (const { id, targets } of rows) if (targets.length > 0) add.run(BigInt(id), targets.join(" "));
      this.sql("UPDATE progress SET linked = ?").run(revision);
    });
  }

  async keep(parts: number): Promise<number> {
    return this.rows("UPDATE progress SET kept = kept | ? RETURNING kept", parts)[0]!.kept;
  }

  async hostsToSurvey(share: number, limit: number): Promise<string[]> {
    const query = "SELECT name FROM hosts WHERE revised * 1.0 / max(surveyed, 1) >= ? LIMIT ?";
    return this.rows(query, share, limit).map(({ name }) => name);
  }

  async blocksOf(fingerprints: readonly number[]): Promise<Map<number, number[]>> {
    const query = `SELECT fingerprint, blocks FROM pages AS page JOIN documents USING (id) WHERE fingerprint = ANY ($1)
      AND NOT EXISTS (SELECT 1 FROM pending WHERE part = ${Part.Text} AND id = page.id)`;
    return new Map((await this.select(query, fingerprints)).map((row) => [row.fingerprint, [...blocksIn(row)]]));
  }

  async setBoilerplate(hosts: ReadonlyMap<string, number[]>): Promise<void> {
    const before = await this.boilerplate([...hosts.keys()]);
    this.#write(() => {
      for (const [at, [host, blocks]] of [...hosts].entries()) {
        const changed = new Set(before[at]);
        for (const block of blocks) if (!changed.delete(block)) changed.add(block);
        if (changed.size > 0) this.#rereadHolders(host, changed);
        const query = `UPDATE hosts SET furniture = ?, revised = 0,
          surveyed = (SELECT count(*) FROM pages WHERE html_host = name) WHERE name = ?`;
        this.sql(query).run(JSON.stringify(blocks), host);
      }
    });
  }

  async put<Each extends Extract>(extracts: readonly Each[]): Promise<readonly Each[]> {
    this.#write((anchors) => {
      const pages = extracts.map(({ fingerprint }) => this.#page(fingerprint)!);
      // FTS5 writes a segment whenever row ids go down, so the removals are not mixed with the additions.
      for (const [at, { document }] of extracts.entries()) if (document) this.#removeDocument(pages[at]!.id, anchors);
      for (const [at, extract] of extracts.entries()) this.#store(pages[at]!.id, extract, anchors);
      for (const [at, extract] of extracts.entries()) this.#addTokens(pages[at]!, extract);
    });
    return extracts;
  }

  async countAnchors(): Promise<boolean> {
    const { first } = this.rows("SELECT min(rowid) AS first FROM anchor_changes")[0]!;
    if (first === null) return false;
    this.#write(() => {
      for (const query of COUNT_ANCHORS) this.sql(query).run(first + ANCHOR_CHANGES_PER_STEP);
    });
    return true;
  }

  async relabel(ids: readonly number[]): Promise<void> {
    const query = `SELECT id, fingerprint, source, title, language, kind
      FROM pages JOIN documents USING (id) WHERE id = ANY ($1) ORDER BY id`;
    const rows = await this.select(query, ids);
    const fingerprints = rows.map(({ fingerprint }) => fingerprint);
    const anchors = await this.anchorsTo(fingerprints, TEXTS_PER_LABEL);
    this.#write(() => {
      for (const { id, fingerprint, source, title, language, kind } of rows) {
        // The private character keeps a phrase from running on into the next text.
        const texts = labelTexts(anchors.get(fingerprint)!, language).map((text) => `${text} \ue000 `);
        const save = this.sql("REPLACE INTO labels (rowid, title, anchors, facets) VALUES (?, ?, ?, ?)");
        save.run(
          BigInt(id),
          searchable(title, language),
          texts.join(""),
          facetTokens(source, { language, kind }).join(" "),
        );
      }
      this.sql("DELETE FROM unlabelled WHERE id IN (SELECT value FROM json_each(?))").run(JSON.stringify(ids));
    });
  }

  async setRanks(ranks: Iterable<Rank>): Promise<void> {
    this.#write(() => {
      this.sql("DELETE FROM ranks").run();
      const save = this.sql("INSERT INTO ranks VALUES (?, ?)");
      for (const [id, rank] of ranks) save.run(id, roundRank(rank));
      this.sql("UPDATE progress SET ranked = (SELECT count(*) FROM ranks), revised_since_ranking = 0").run();
    });
  }

  #write(change: (anchors: AnchorChanges) => void): void {
    const anchors = new AnchorChanges();
    const transaction = this.database.transaction(() => {
      change(anchors);
      this.#saveAnchors(anchors);
    });
    transaction.immediate();
  }

  #page(fingerprint: number): Row | undefined {
    return this.sql("SELECT id, alias, source FROM pages WHERE fingerprint = ?").get(fingerprint) as Row | undefined;
  }

  #takeInOne(standing: Standing, anchors: AnchorChanges): void {
    const {
      fingerprint,
      fetched_at,
      ranked,
      alias,
      duplicate_url,
      html_host: host,
      media,
      source,
    } = pageRowOf(standing);
    const before = this.#page(fingerprint);
    const values = [fingerprint, fetched_at, ranked ? 1 : 0, alias, duplicate_url, host, media ? 1 : 0, source];
    const { lastInsertRowid } = this.sql(SAVE_PAGE).run(...values);
    const id = before?.id ?? lastInsertRowid;

    for (const end of aliasEnds(before?.alias ?? null, alias)) anchors.touched.add(end);
    if (before && !ranked) this.sql("DELETE FROM ranks WHERE id = ?").run(id);
    if (source === (before?.source ?? null)) return;
    if (source === null) {
      this.#removeDocument(id, anchors);
      this.sql("DELETE FROM labels WHERE rowid = ?").run(id);
      return;
    }
    if (before?.source && hasOnlyMoved(before.source, source) && this.#wasRead(id)) return;
    this.#markPending(Part.Text, id);
    const count = "INSERT INTO hosts (name, revised) VALUES (?, 1) ON CONFLICT DO UPDATE SET revised = revised + 1";
    if (host) this.sql(count).run(host);
  }

  #wasRead(id: number): boolean {
    return this.rows("SELECT 1 FROM documents WHERE id = ? AND error IS NULL", id).length > 0;
  }

  #markPending(part: number, id: number): void {
    this.sql("INSERT OR IGNORE INTO pending VALUES (?, ?)").run(part, id);
  }

  #rereadHolders(host: string, changed: Set<number>): void {
    const query = `SELECT id, fingerprint, blocks FROM pages JOIN documents USING (id)
      WHERE html_host = ? AND fingerprint > ? ORDER BY fingerprint LIMIT ${ROWS_PER_STEP}`;
    const after = (fingerprint: number): Row[] => this.rows(query, host, fingerprint);
    for (let rows = after(-1); rows.length > 0; rows = after(rows.at(-1)!.fingerprint)) {
      for (const row of rows)
        if (blocksIn(row).some((block) => changed.has(block))) this.#markPending(Part.Text, row.id);
    }
  }

  #removeDocument(id: number, anchors: AnchorChanges): void {
    this.sql(`DELETE FROM pending WHERE part IN (${PAGE_PARTS}) AND id = ?`).run(id);
    const [removed] = this.rows("SELECT anchors FROM documents WHERE id = ?", id);
    if (!removed) return;
    anchors.add(removed.anchors, -1);
    for (const table of ["documents", "contents", "shingles"]) this.sql(`DELETE FROM ${table} WHERE rowid = ?`).run(id);
  }

  #store(id: number, extract: Extract, changes: AnchorChanges): void {
    const { document, markdown, anchors } = extract;
    changes.add(anchors, 1);
    if (document) {
      const { title, language, kind, usage, error, quotable, text, details } = document;
      const blocks = new Uint8Array(Uint32Array.from(document.blocks).buffer);
      this.sql("INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)").run(
        ...[id, title, language, kind, JSON.stringify(usage), error],
        ...[blocks, anchors, quotable, details, text, markdown],
      );
      for (const part of pagePartsIn(~partsOf(extract))) this.#markPending(part, id);
      changes.touched.add(extract.fingerprint);
      return;
    }
    const add = "UPDATE documents SET markdown = coalesce(?, markdown), anchors = coalesce(?, anchors) WHERE id = ?";
    if (markdown || anchors) this.sql(add).run(markdown, anchors, id);
    for (const part of pagePartsIn(partsOf(extract)))
      this.sql("DELETE FROM pending WHERE part = ? AND id = ?").run(part, id);
  }

  #addTokens({ id, source }: Row, { words, shingles }: Extract): void {
    const addWords = this.sql("INSERT INTO contents (rowid, title, headings, body, facets) VALUES (?, ?, ?, ?, ?)");
    if (words) addWords.run(BigInt(id), words.title, words.headings, words.body, facetTokens(source, words).join(" "));
    const addShingles = this.sql("INSERT INTO shingles (rowid, hashes) VALUES (?, ?)");
    if (shingles) addShingles.run(BigInt(id), shingles.map(shingleToken).join(" "));
  }

  #saveAnchors(anchors: AnchorChanges): void {
    for (const change of anchors.settle()) this.sql("INSERT INTO anchor_changes VALUES (?, ?, ?)").run(...change);
    if (anchors.touched.size > 0) this.sql(MARK_UNLABELLED).run(JSON.stringify([...anchors.touched]));
  }
}
