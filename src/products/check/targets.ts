import type { Reply, Unchecked } from "../../model/findings.js";
import { fingerprintOf } from "../../model/hash.js";
import { LIMITS } from "../../model/limits.js";
import { Lru } from "../../model/lru.js";
import type { Scratch } from "../../store/sqlite/scratch.js";
import { originOf } from "../../url/key.js";

/** What is known of a URL's part in the site, as bits that pass on to wherever it leads. */
export const Mark = {
  /** A link to it must work. Without this it is only a way to more pages. */
  Cited: 1,
  /** A visitor can get there from another page. */
  Linked: 2,
} as const;

export interface Target {
  /** The fingerprint of its key. */
  id: number;
  key: string;
  url: string;
  marks: number;
  outside: boolean;
  /** Undefined until it has been looked up. */
  reply: Reply | undefined;
  /** Where it redirects, or else the URL of which it is only another spelling. */
  next: number | undefined;
  /** It is a page whose anchors are all known. */
  anchored: boolean;
}

/** Where a link leads in the end. */
export interface Route {
  start: Target;
  end: Target;
  redirects: (Target & { reply: { kind: "answer" } })[];
  loops: boolean;
}

interface Row extends Pick<Target, "id" | "key" | "url" | "marks"> {
  outside: number;
  reply: string | null;
  next: number | null;
  anchored: number;
}

const SCHEMA = `
  CREATE TABLE targets (
    id INTEGER NOT NULL UNIQUE, key TEXT, url TEXT, origin TEXT, marks INTEGER, outside INTEGER DEFAULT 0,
    reply TEXT, next INTEGER, anchored INTEGER DEFAULT 0, wants_probe INTEGER DEFAULT 0, probes INTEGER DEFAULT 0
  );
  CREATE TABLE anchors (page INTEGER, name TEXT, PRIMARY KEY (page, name)) WITHOUT ROWID`;

/** They say that this visitor may not look, and not that nothing is there. */
export const REFUSALS = new Set([401, 403, 429, 999]);
const CACHED = 20_000;

function toTarget({ id, key, url, marks, outside, reply, next, anchored }: Row): Target {
  const parsed = reply === null ? undefined : JSON.parse(reply);
  return {
    id,
    key,
    url,
    marks,
    outside: outside === 1,
    reply: parsed,
    next: next ?? undefined,
    anchored: anchored === 1,
  };
}

/** Every URL that a check has come upon, in that order, with what became of it. */
export class Targets {
  readonly #scratch: Scratch;
  readonly #met = new Lru<string, { id: number; marks: number }>(CACHED);
  #lookedUp = 0;

  constructor(scratch: Scratch) {
    this.#scratch = scratch;
    scratch.exec(SCHEMA);
  }

  /** Returns the URL's id. */
  meet(url: string, key: string, marks: number): number {
    const known = this.#met.get(key);
    if (known && !(marks & ~known.marks)) return known.id;
    const id = known?.id ?? fingerprintOf(key);
    this.#scratch
      .sql(`INSERT INTO targets (id, key, url, origin, marks) VALUES (?, ?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET marks = marks | excluded.marks`)
      .run(id, key, url, originOf(url), marks);
    this.#met.set(key, { id, marks: marks | (known?.marks ?? 0) });
    return id;
  }

  get(id: number): Target {
    return toTarget(this.#scratch.sql("SELECT * FROM targets WHERE id = ?").get(id) as Row);
  }

  /** The next few that have not been handed out yet. */
  takeNew(limit: number): Target[] {
    const query = "SELECT rowid AS seq, * FROM targets WHERE rowid > ? ORDER BY rowid LIMIT ?";
    const rows = this.#scratch.sql(query).all(this.#lookedUp, limit) as (Row & { seq: number })[];
    this.#lookedUp = rows.at(-1)?.seq ?? this.#lookedUp;
    return rows.map(toTarget);
  }

  save({ id, outside, reply, next, anchored }: Target, wantsProbe = false): void {
    this.#scratch
      .sql("UPDATE targets SET (outside, reply, next, anchored, wants_probe) = (?, ?, ?, ?, ?) WHERE id = ?")
      .run(+outside, JSON.stringify(reply), next, +anchored, +wantsProbe, id);
  }

  addAnchors(page: number, names: Iterable<string>): void {
    const query = "INSERT OR IGNORE INTO anchors SELECT ?, value FROM json_each(?)";
    this.#scratch.sql(query).run(page, JSON.stringify([...names]));
  }

  hasAnchor(page: number, name: string): boolean {
    return this.#scratch.sql("SELECT 1 FROM anchors WHERE page = ? AND name = ?").get(page, name) !== undefined;
  }

  /** An anchor that differs only in case. */
  anchorLike(page: number, name: string): string | undefined {
    const query = "SELECT name FROM anchors WHERE page = ? AND name = ? COLLATE NOCASE";
    return this.#scratch.sql(query).pluck().get(page, name) as string | undefined;
  }

  follow(id: number): Route {
    const start = this.get(id);
    const route: Route = { start, end: start, redirects: [], loops: false };
    const seen = new Set([id]);
    while (route.end.next !== undefined) {
      const { end } = route;
      if (end.reply?.kind === "answer" && end.reply.location) route.redirects.push({ ...end, reply: end.reply });
      route.loops = seen.has(end.next!) || route.redirects.length > LIMITS.redirects;
      if (route.loops) break;
      seen.add(end.next!);
      route.end = this.get(end.next!);
    }
    return route;
  }

  /** Passes each URL's marks on to where it leads. */
  spreadMarks(): void {
    const step = this.#scratch.sql(`UPDATE targets SET marks = targets.marks | source.marks FROM targets AS source
      WHERE source.next = targets.id AND source.marks & ~targets.marks`);
    while (step.run().changes > 0);
  }

  /** Those that are due for a probe, with their hosts taking turns so that a slow one holds up no other. */
  takeForProbing(): { count: number; ids: Iterable<number> } {
    const scratch = this.#scratch;
    scratch.exec(`DROP TABLE IF EXISTS due;
      CREATE TABLE due AS SELECT id FROM targets WHERE wants_probe AND probes < 2 AND marks & ${Mark.Cited}
        ORDER BY row_number() OVER (PARTITION BY origin ORDER BY rowid);
      UPDATE targets SET probes = probes + 1 WHERE id IN (SELECT id FROM due)`);
    function* ids(): Iterable<number> {
      for (const rows of scratch.batches<{ id: number }>("due")) for (const { id } of rows) yield id;
    }
    return { count: scratch.sql("SELECT count(*) FROM due").pluck().get() as number, ids: ids() };
  }

  *redirectsProbedOnce(): Iterable<number> {
    this.#scratch.exec(`DROP TABLE IF EXISTS hops;
      CREATE TABLE hops AS SELECT id FROM targets WHERE probes = 1 AND next IS NOT NULL`);
    for (const rows of this.#scratch.batches<{ id: number }>("hops")) for (const { id } of rows) yield id;
  }

  /** Has a URL that was probed asked for once more. */
  probeAgain(id: number): void {
    this.#scratch.sql("UPDATE targets SET wants_probe = 1 WHERE id = ? AND probes = 1").run(id);
  }

  /** Each outside origin that was tried, and whether anything there has answered. */
  *outsideOrigins(): Iterable<{ origin: string; answered: number }> {
    this.#scratch.exec(`CREATE TABLE origins AS SELECT origin,
        max(reply ->> 'kind' = 'answer' OR reply ->> 'reason' NOT IN ('dns', 'network', 'timeout')) AS answered
      FROM targets WHERE outside AND reply ->> 'kind' <> 'unchecked' GROUP BY origin`);
    for (const rows of this.#scratch.batches<{ origin: string; answered: number }>("origins")) yield* rows;
  }

  /** Takes back the failures at these outside origins. */
  markOffline(origins: (origin: string) => boolean): void {
    const reply = JSON.stringify({ kind: "unchecked", reason: "offline" } satisfies Reply);
    const update = this.#scratch.sql("UPDATE targets SET reply = ? WHERE id = ?");
    for (const rows of this.#scratch.batches<Row>("targets")) {
      for (const { id, url, outside, reply: before } of rows.map(toTarget))
        if (outside && before?.kind === "failure" && origins(originOf(url))) update.run(reply, id);
    }
  }

  /** The site's own URLs that turned the checker away, and with `queued` those that it did not get to. */
  countUnreached(queued: boolean): number {
    const query = `SELECT count(*) FROM targets WHERE NOT outside AND next IS NULL AND (
      marks & ${Mark.Cited} AND (reply ->> 'status' IN (${[...REFUSALS]}) OR reply ->> 'reason' = 'blocked')
      OR ? AND reply ->> 'reason' = 'queued')`;
    return this.#scratch.sql(query).pluck().get(+queued) as number;
  }

  tally(): { urls: number; outsideUrls: number; unchecked: Unchecked[] } {
    const rows = this.#scratch
      .sql(`SELECT iif(reply ->> 'kind' = 'unchecked' AND next IS NULL, reply ->> 'reason', NULL) AS reason, outside,
        count(*) AS urls FROM targets WHERE marks & ${Mark.Cited} GROUP BY 1, 2 ORDER BY outside, urls DESC, reason`)
      .all() as Unchecked[];
    const checked = (outside: boolean): number =>
      rows.find((row) => !row.reason && !row.outside !== outside)?.urls ?? 0;
    return {
      urls: checked(false) + checked(true),
      outsideUrls: checked(true),
      unchecked: rows.filter(({ reason }) => reason).map((row) => ({ ...row, outside: Boolean(row.outside) })),
    };
  }
}
