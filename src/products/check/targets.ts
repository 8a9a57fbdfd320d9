import type { Reply, Unchecked } from "../../model/findings.js";
import { fingerprintOf } from "../../model/hash.js";
import { LIMITS } from "../../model/limits.js";
import { Lru } from "../../model/lru.js";
import type { Scratch } from "../../store/sqlite/scratch.js";
import { originOf } from "../../url/key.js";
import { rowChain } from "../../url/redirects.js";

/** What is known of a URL's part in the site, as bits that pass on to wherever it leads. */
export const Role = {
  /** A link to it must work. Without this it is only a way to more pages. */
  Checked: 1,
  /** A visitor can get there from another page. */
  Linked: 2,
} as const;

export interface Target {
  /** The fingerprint of its key. */
  id: number;
  key: string;
  url: string;
  roles: number;
  outside: boolean;
  /** Undefined until it has been looked up. */
  reply: Reply | undefined;
  /** Where it redirects, or else the URL of which it is only another spelling. */
  next: number | undefined;
  /** It is a page whose anchors are all known. */
  anchored: boolean;
}

type Redirect = Target & { reply: { kind: "response" } };

/** Where a link leads in the end. */
export interface Route {
  start: Target;
  end: Target;
  redirects: Redirect[];
  loops: boolean;
}

interface Row extends Pick<Target, "id" | "key" | "url" | "roles"> {
  outside: number;
  reply: string | null;
  next: number | null;
  anchored: number;
}

const SCHEMA = `
  CREATE TABLE targets (
    id INTEGER NOT NULL UNIQUE, key TEXT, url TEXT, origin TEXT, roles INTEGER, outside INTEGER DEFAULT 0,
    reply TEXT, next INTEGER, anchored INTEGER DEFAULT 0, wants_probe INTEGER DEFAULT 0, probes INTEGER DEFAULT 0
  );
  CREATE TABLE anchors (page INTEGER, name TEXT, PRIMARY KEY (page, name)) WITHOUT ROWID`;

/** They say that this visitor may not look, and not that nothing is there. */
export const REFUSALS = new Set([401, 403, 429, 999]);
const CACHED = 20_000;

function toTarget({ id, key, url, roles, outside, reply, next, anchored }: Row): Target {
  const parsed = reply === null ? undefined : JSON.parse(reply);
  return {
    id,
    key,
    url,
    roles,
    outside: outside === 1,
    reply: parsed,
    next: next ?? undefined,
    anchored: anchored === 1,
  };
}

function isRedirect(target: Target): target is Redirect {
  return target.reply?.kind === "response" && Boolean(target.reply.location);
}

/** Every URL that a check has come upon, in that order, with what became of it. */
export class Targets {
  readonly #scratch: Scratch;
  readonly #met = new Lru<string, { id: number; roles: number }>(CACHED);
  #lookedUp = 0;

  constructor(scratch: Scratch) {
    this.#scratch = scratch;
    scratch.exec(SCHEMA);
  }

  /** Returns the URL's id. */
  meet(url: string, key: string, roles: number): number {
    const known = this.#met.get(key);
    if (known && !(roles & ~known.roles)) return known.id;
    const id = known?.id ?? fingerprintOf(key);
    const query = `INSERT INTO targets (id, key, url, origin, roles) VALUES (?, ?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET roles = roles | excluded.roles`;
    this.#scratch.run(query, id, key, url, originOf(url), roles);
    this.#met.set(key, { id, roles: roles | (known?.roles ?? 0) });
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
    const query = "UPDATE targets SET (outside, reply, next, anchored, wants_probe) = (?, ?, ?, ?, ?) WHERE id = ?";
    this.#scratch.run(query, +outside, JSON.stringify(reply), next, +anchored, +wantsProbe, id);
  }

  addAnchors(page: number, names: Iterable<string>): void {
    const query = "INSERT OR IGNORE INTO anchors SELECT ?, value FROM json_each(?)";
    this.#scratch.run(query, page, JSON.stringify([...names]));
  }

  hasAnchor(page: number, name: string): boolean {
    return this.#scratch.sql("SELECT 1 FROM anchors WHERE page = ? AND name = ?").get(page, name) !== undefined;
  }

  /** An anchor that differs only in case. */
  anchorLike(page: number, name: string): string | undefined {
    const query = "SELECT name FROM anchors WHERE page = ? AND name = ? COLLATE NOCASE";
    return this.#scratch.value<string>(query, page, name);
  }

  follow(id: number): Route {
    const chain = rowChain(id, (each) => this.get(each));
    const [start, end] = [chain[0]!, chain.at(-1)!];
    const redirects = chain.filter(isRedirect);
    return { start, end, redirects, loops: end.next !== undefined || redirects.length > LIMITS.redirects };
  }

  /** Passes each URL's roles on to where it leads. */
  spreadRoles(): void {
    const step = this.#scratch.sql(`UPDATE targets SET roles = targets.roles | source.roles FROM targets AS source
      WHERE source.next = targets.id AND source.roles & ~targets.roles`);
    while (step.run().changes > 0);
  }

  /** Those that are due for a probe, with their hosts taking turns so that a slow one holds up no other. */
  takeForProbing(): { count: number; due: Iterator<{ id: number }> } {
    const isDue = `wants_probe AND probes < 2 AND roles & ${Role.Checked}`;
    const due = this.#scratch.snapshot<{ id: number }>(
      `SELECT id FROM targets WHERE ${isDue} ORDER BY row_number() OVER (PARTITION BY origin ORDER BY rowid)`,
    );
    return { count: this.#scratch.run(`UPDATE targets SET probes = probes + 1 WHERE ${isDue}`).changes, due };
  }

  redirectsProbedOnce(): Iterable<{ id: number }> {
    return this.#scratch.snapshot("SELECT id FROM targets WHERE probes = 1 AND next IS NOT NULL");
  }

  /** Has a URL that was probed asked for once more. */
  probeAgain(id: number): void {
    this.#scratch.run("UPDATE targets SET wants_probe = 1 WHERE id = ? AND probes = 1", id);
  }

  /** Each outside origin that was tried, and whether anything there has answered. */
  outsideOrigins(): Iterable<{ origin: string; answered: number }> {
    return this.#scratch.snapshot(`SELECT origin,
        max(reply ->> 'kind' = 'response' OR reply ->> 'reason' NOT IN ('dns', 'network', 'timeout')) AS answered
      FROM targets WHERE outside AND reply ->> 'kind' <> 'unchecked' GROUP BY origin`);
  }

  /** Takes back the failures at these outside origins. */
  markOffline(origins: (origin: string) => boolean): void {
    const reply = JSON.stringify({ kind: "unchecked", reason: "offline" } satisfies Reply);
    for (const { id, url } of this.#scratch.rows<Row>("targets", "outside AND reply ->> 'kind' = 'failure'"))
      if (origins(originOf(url))) this.#scratch.run("UPDATE targets SET reply = ? WHERE id = ?", reply, id);
  }

  /** The site's own URLs that turned the checker away, and with `queued` those that it did not get to. */
  countUnreached(queued: boolean): number {
    const query = `SELECT count(*) FROM targets WHERE NOT outside AND next IS NULL AND (
      roles & ${Role.Checked} AND (reply ->> 'status' IN (${[...REFUSALS]}) OR reply ->> 'reason' = 'blocked')
      OR ? AND reply ->> 'reason' = 'queued')`;
    return this.#scratch.value<number>(query, +queued)!;
  }

  tally(): { urls: number; outsideUrls: number; unchecked: Unchecked[] } {
    const query = `SELECT iif(reply ->> 'kind' = 'unchecked' AND next IS NULL, reply ->> 'reason', NULL) AS reason, outside,
        count(*) AS urls FROM targets WHERE roles & ${Role.Checked} GROUP BY 1, 2 ORDER BY outside, urls DESC, reason`;
    const rows = this.#scratch.all<Unchecked>(query);
    const checked = (outside: boolean): number =>
      rows.find((row) => !row.reason && !row.outside !== outside)?.urls ?? 0;
    return {
      urls: checked(false) + checked(true),
      outsideUrls: checked(true),
      unchecked: rows.filter(({ reason }) => reason).map((row) => ({ ...row, outside: Boolean(row.outside) })),
    };
  }
}
