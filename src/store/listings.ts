import type { StoredChange } from "../model/changes.js";
import type { DocumentType } from "../model/document.js";
import type { Reason, State } from "../model/records.js";
import type { PageRecord } from "../model/store.js";
import { toChange } from "./reader.js";
import { NAMED_URLS, type Row, toPageRecord, VISIT_SUMMARY_COLUMNS } from "./rows.js";

/** Either database. Parameters are written `$1`, `$2`, … */
export interface Queries {
  rows(query: string, ...parameters: unknown[]): Promise<Row[]>;
  close(): Promise<void>;
}

export interface Paging {
  /** The `next` of the slice before. */
  after?: string;
  limit: number;
}

/** Part of a list. It may be short, or even empty, and still have a `next`. */
export interface Slice<Item> {
  items: Item[];
  next?: string;
}

export interface ListingFilter {
  state?: State;
  reason?: Reason;
  type?: DocumentType;
  /** With any explicit port. */
  host?: string;
  /** Part of the URL or the title. */
  text?: string;
  /** Only what failed, or answered 400 or above. */
  errors?: boolean;
  /** `found`: in the order of discovery. `recent`: what has been visited, the latest first. */
  order?: "found" | "recent";
}

/** The little of a URL that counting needs. */
export interface Outline {
  key: string;
  state: State;
  reason: Reason | null;
  depth: number;
  status: number | null;
  type: DocumentType | null;
  bytes: number | null;
}

/** A table as it is walked by its ids. */
interface Walk {
  table: string;
  select: string;
  backwards: boolean;
}

/** One statement looks at no more rows than this, and one slice at no more than `WINDOWS_PER_SLICE` times as many. */
const WINDOW = 10_000;
const WINDOWS_PER_SLICE = 20;

const PAGE_COLUMNS = `urls.*, ${VISIT_SUMMARY_COLUMNS}, ${NAMED_URLS}`;
const WITH_VISITS = "urls LEFT JOIN visits ON visits.id = urls.visit";

const WALKS = {
  found: { table: "urls", backwards: false, select: `${PAGE_COLUMNS} FROM ${WITH_VISITS} WHERE auxiliary = 0` },
  recent: {
    table: "visits",
    backwards: true,
    select: `${PAGE_COLUMNS} FROM visits CROSS JOIN urls
      WHERE urls.id = visits.url AND urls.visit = visits.id AND auxiliary = 0`,
  },
  changes: { table: "changes", backwards: true, select: "* FROM changes WHERE true" },
} satisfies Record<string, Walk>;

/** SQL, in which each `?` stands for the one value. */
type Condition = [sql: string, value?: unknown];

function conditionsOf({ state, reason, type, host, text, errors }: ListingFilter): Condition[] {
  const pattern = text && `%${text.replace(/[!%_]/g, "!$&")}%`;
  const possible: [given: unknown, Condition][] = [
    [state, ["state = ?", state]],
    [reason, ["reason = ?", reason]],
    [type, ["type = ?", type]],
    [host, ["origin IN ('http://' || ?, 'https://' || ?)", host]],
    [text, ["(lower(key) LIKE lower(?) ESCAPE '!' OR lower(title) LIKE lower(?) ESCAPE '!')", pattern]],
    [errors, ["(state = 'failed' OR (state = 'fetched' AND status >= 400))"]],
  ];
  return possible.filter(([given]) => given).map(([, condition]) => condition);
}

/**
 * A crawl's lists, a slice at a time, in SQL that both databases take. A filter needs no index of its own, since
 * each statement covers a bounded range of ids.
 */
export class Listings {
  readonly #database: Queries;

  constructor(database: Queries) {
    this.#database = database;
  }

  async pages(filter: ListingFilter, paging: Paging): Promise<Slice<PageRecord>> {
    const { items, next } = await this.#slice(WALKS[filter.order ?? "found"], conditionsOf(filter), paging);
    return { items: items.map(toPageRecord), next };
  }

  /** The latest first. */
  async changes(kind: StoredChange["kind"] | undefined, paging: Paging): Promise<Slice<StoredChange>> {
    const conditions: Condition[] = kind ? [["details LIKE ?", `%"kind":"${kind}"%`]] : [];
    const { items, next } = await this.#slice(WALKS.changes, conditions, paging);
    return { items: items.map(toChange), next };
  }

  /** The copies of one page stand together. */
  async duplicates({ after = "", limit }: Paging): Promise<Slice<PageRecord>> {
    const [original = 0, id = 0] = after.split(".").map(Number);
    const query = `SELECT ${PAGE_COLUMNS} FROM ${WITH_VISITS}
      WHERE duplicate_of IS NOT NULL AND (duplicate_of, urls.id) > ($1, $2) ORDER BY duplicate_of, urls.id LIMIT $3`;
    const rows = await this.#database.rows(query, original, id, limit + 1);
    const last = rows.length > limit ? rows[limit - 1] : undefined;
    return { items: rows.slice(0, limit).map(toPageRecord), next: last && `${last.duplicate_of}.${last.id}` };
  }

  /** Those that are known, in the order given. */
  async withFingerprints(fingerprints: readonly number[]): Promise<PageRecord[]> {
    if (fingerprints.length === 0) return [];
    const query = `SELECT ${PAGE_COLUMNS} FROM ${WITH_VISITS} 
      WHERE urls.id IN (SELECT url FROM seen WHERE fingerprint IN (${fingerprints.map(Number)}))`;
    const rows = new Map((await this.#database.rows(query)).map((row) => [row.fingerprint, row]));
    return fingerprints.flatMap((fingerprint) => rows.get(fingerprint) ?? []).map(toPageRecord);
  }

  /** All URLs that were known at the start, in batches. */
  async *outlines(): AsyncIterable<Outline[]> {
    const query = `SELECT key, state, reason, depth, status, type, bytes FROM ${WITH_VISITS}
      WHERE urls.id > $1 AND urls.id <= $2 AND auxiliary = 0`;
    const last = await this.#lastId("urls");
    for (let after = 0; after < last; after += WINDOW) {
      yield (await this.#database.rows(query, after, after + WINDOW)) as Outline[];
    }
  }

  /** How many visits have been made, by any run of any process. */
  visits(): Promise<number> {
    return this.#lastId("visits");
  }

  close(): Promise<void> {
    return this.#database.close();
  }

  async #lastId(table: string): Promise<number> {
    return (await this.#database.rows(`SELECT max(id) AS id FROM ${table}`))[0]!.id ?? 0;
  }

  async #slice({ table, select, backwards }: Walk, conditions: Condition[], paging: Paging): Promise<Slice<Row>> {
    const values: unknown[] = [];
    const narrowing = conditions.map(([sql, value]) =>
      value === undefined ? sql : sql.replaceAll("?", `$$${values.push(value) + 3}`),
    );
    const query = `SELECT ${table}.id AS cursor, ${[select, ...narrowing].join(" AND ")}
      AND ${table}.id BETWEEN $1 AND $2 ORDER BY ${table}.id ${backwards ? "DESC" : ""} LIMIT $3`;
    const last = await this.#lastId(table);
    const isOver = (passed: number): boolean => (backwards ? passed <= 1 : passed >= last);

    const rows: Row[] = [];
    let passed = paging.after ? Number.parseInt(paging.after, 10) : backwards ? last + 1 : 0;
    for (let windows = 0; windows < WINDOWS_PER_SLICE && !isOver(passed); windows++) {
      const range = backwards ? [passed - WINDOW, passed - 1] : [passed + 1, passed + WINDOW];
      rows.push(...(await this.#database.rows(query, ...range, paging.limit + 1 - rows.length, ...values)));
      if (rows.length > paging.limit) return { items: rows.slice(0, -1), next: String(rows.at(-2)!.cursor) };
      passed += backwards ? -WINDOW : WINDOW;
    }
    return { items: rows, next: isOver(passed) ? undefined : String(passed) };
  }
}
