import { domainToUnicode } from "node:url";
import type { StoredChange } from "../model/changes.js";
import type { DocumentType } from "../model/document.js";
import type { LastRound, Reason, State } from "../model/records.js";
import { isUnchecked } from "../model/records.js";
import type { PageRecord } from "../model/store.js";
import { hostOf, originOf, pathOf, unescaped } from "../url/key.js";
import { detailsOfKind, toChange } from "./reader.js";
import { NAMED_URLS, type Row, toPageRecord, toUrlRecord, VISIT_SUMMARY_COLUMNS } from "./rows.js";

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

/** The states of the URLs that the crawl holds or means to. They make up its structure. */
export const FOLLOWED: readonly State[] = ["fetched", "queued", "failed"];

export interface ListingFilter {
  /** `followed` is any of `FOLLOWED`. */
  state?: State | "followed";
  reason?: Reason;
  /** `other` is what was visited and is of no such type. */
  type?: DocumentType | "other";
  /** Such as `404`, or `2xx`. */
  status?: string;
  minDepth?: number;
  maxDepth?: number;
  /** With any explicit port. */
  host?: string;
  /** As `foldersOf` names it, joined by slashes. */
  folder?: string;
  /** Not what is in that folder's own folders. */
  direct?: boolean;
  /** Part of the URL or the title, in any case and normal form, with or without escapes and Punycode. */
  text?: string;
  /** Only what this recrawl was to confirm, and has not. */
  uncheckedBy?: LastRound;
  /** Only what failed, or answered 400 or above. */
  errors?: boolean;
  /** Only the pages that have one. */
  screenshot?: boolean;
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
  /** Ends in a condition. */
  from: string;
  columns: string;
  /** Enough of them for a `Test`. */
  tested?: string;
  backwards: boolean;
}

/** One statement looks at no more rows than this, and one slice at no more than `WINDOWS_PER_SLICE` times as many. */
const WINDOW = 10_000;
const WINDOWS_PER_SLICE = 20;

/** A page that is gone goes by the title that it had, and not by that of the site's error page. */
const TITLE = `CASE WHEN reason = 'gone' THEN (
  SELECT title FROM visits good WHERE good.url = urls.id AND good.status < 300 AND good.aside = 0
  ORDER BY good.id DESC LIMIT 1
) ELSE title END AS title`;
const PAGE_COLUMNS = `urls.*, ${VISIT_SUMMARY_COLUMNS.replace("title", TITLE)}, ${NAMED_URLS}`;
const WITH_VISITS = "urls LEFT JOIN visits ON visits.id = urls.visit";
const OF_PAGES = {
  columns: PAGE_COLUMNS,
  tested: `key, spelling, state, rule, in_queue, extras, fetched_at, ${TITLE}`,
};

const WALKS = {
  found: { ...OF_PAGES, table: "urls", backwards: false, from: `${WITH_VISITS} WHERE auxiliary = 0` },
  recent: {
    ...OF_PAGES,
    table: "visits",
    backwards: true,
    from: "visits CROSS JOIN urls WHERE urls.id = visits.url AND urls.visit = visits.id AND auxiliary = 0",
  },
  changes: { table: "changes", backwards: true, columns: "changes.*", from: "changes WHERE true" },
} satisfies Record<string, Walk>;

/** SQL, in which each `?` stands for the one value. */
type Condition = [sql: string, value?: unknown];
/** A condition that the two databases cannot both express. */
type Test = (row: Row) => boolean;

function conditionsOf(filter: ListingFilter): Condition[] {
  const { state, reason, type, status, minDepth, maxDepth, host, folder, uncheckedBy, errors, screenshot } = filter;
  const onHost = (name: string | undefined): Condition => ["origin IN ('http://' || ?, 'https://' || ?)", name];
  const possible: [given: unknown, Condition][] = [
    [state, state === "followed" ? [`state IN ('${FOLLOWED.join("', '")}')`] : ["state = ?", state]],
    [reason, ["reason = ?", reason]],
    [type, type === "other" ? ["type IS NULL AND status IS NOT NULL"] : ["type = ?", type]],
    [status, ["CAST(status AS text) LIKE ?", status?.replaceAll("x", "_")]],
    [minDepth, ["depth >= ?", minDepth]],
    [maxDepth !== undefined, ["depth <= ?", maxDepth]],
    [host, onHost(host)],
    [folder, onHost(folder?.split("/")[0])],
    [uncheckedBy, ["fetched_at < CAST(? AS float8)", uncheckedBy?.startedAt]],
    [screenshot, ["state = 'fetched' AND screenshot_length > 0"]],
    [errors, ["(state = 'failed' OR (state = 'fetched' AND status >= 400))"]],
  ];
  return possible.filter(([given]) => given).map(([, condition]) => condition);
}

/** A URL's host, and the folders of its path. */
export function foldersOf(key: string): string[] {
  return [hostOf(originOf(key)), ...pathOf(key).split("/").slice(1, -1)];
}

/** The same for all the ways to write a text that a reader takes for one. */
function folded(text: string): string {
  const readable = text
    .replace(/(?:%[\da-f]{2})+/gi, unescaped)
    .replace(/\bxn--[\w-]+/gi, (label) => domainToUnicode(label) || label);
  // By way of upper case, ß is ss and a final sigma any other.
  return readable.normalize("NFKC").toUpperCase().normalize("NFC").replace(/\s+/g, " ");
}

function testsOf({ folder, direct, text = "", uncheckedBy }: ListingFilter): Test[] {
  const wanted = folded(text.trim());
  const isInFolder: Test = ({ key }) => {
    const own = foldersOf(key).join("/");
    return own === folder || (!direct && own.startsWith(`${folder}/`));
  };
  // Half of an escape or of a label cannot be decoded, so it is looked for as it is.
  const mayBeCut = /%|XN--/.test(wanted);
  const holds = (written: string | null): boolean =>
    written !== null && (folded(written).includes(wanted) || (mayBeCut && written.toUpperCase().includes(wanted)));
  const possible: [given: unknown, Test][] = [
    [folder, isInFolder],
    [wanted, ({ key, spelling, title }) => holds(spelling ?? key) || holds(title)],
    [uncheckedBy, (row) => isUnchecked(toUrlRecord(row), row.fetched_at, uncheckedBy!)],
  ];
  return possible.filter(([given]) => given).map(([, test]) => test);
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
    const { items, next } = await this.#slice(
      WALKS[filter.order ?? "found"],
      conditionsOf(filter),
      testsOf(filter),
      paging,
    );
    return { items: items.map(toPageRecord), next };
  }

  /** The latest first. */
  async changes(kind: StoredChange["kind"] | undefined, paging: Paging): Promise<Slice<StoredChange>> {
    const { items, next } = await this.#slice(WALKS.changes, [["details LIKE ?", detailsOfKind(kind)]], [], paging);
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

  /** When the pages were last asked for: the time of the one that has waited longest, and of the latest. */
  async lastAsked(): Promise<[from: number, to: number] | undefined> {
    const query = `SELECT min(at) AS earliest, max(at) AS latest FROM (
      SELECT (SELECT max(fetched_at) FROM visits WHERE visits.url = urls.id) AS at FROM urls
      WHERE id > $1 AND id <= $2 AND auxiliary = 0 AND state IN ('fetched', 'failed')) asked`;
    let [from, to] = [Infinity, 0];
    const last = await this.#lastId("urls");
    for (let after = 0; after < last; after += WINDOW) {
      const { earliest, latest } = (await this.#database.rows(query, after, after + WINDOW))[0]!;
      [from, to] = [Math.min(from, earliest ?? from), Math.max(to, latest ?? to)];
    }
    return to > 0 ? [from, to] : undefined;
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

  async #slice(walk: Walk, conditions: Condition[], tests: Test[], paging: Paging): Promise<Slice<Row>> {
    const { table, from, columns, tested, backwards } = walk;
    const values: unknown[] = [];
    const narrowing = conditions.map(([sql, value]) =>
      value === undefined ? sql : sql.replaceAll("?", `$$${values.push(value) + 3}`),
    );
    const select = (what: string, ...where: string[]): string => `SELECT ${table}.id AS cursor, ${what}
      FROM ${[from, ...where].join(" AND ")} ORDER BY ${table}.id ${backwards ? "DESC" : ""}`;
    const inRange = (what: string): string => `${select(what, ...narrowing, `${table}.id BETWEEN $1 AND $2`)} LIMIT $3`;
    const read = async (range: number[], most: number): Promise<Row[]> => {
      if (tests.length === 0) return this.#database.rows(inRange(columns), ...range, most, ...values);
      const candidates = await this.#database.rows(inRange(tested!), ...range, WINDOW, ...values);
      const ids = candidates.filter((row) => tests.every((test) => test(row))).map(({ cursor }) => cursor);
      return ids.length > 0 ? this.#database.rows(select(columns, `${table}.id = ANY ($1)`), ids.slice(0, most)) : [];
    };
    const last = await this.#lastId(table);
    const isOver = (passed: number): boolean => (backwards ? passed <= 1 : passed >= last);

    const rows: Row[] = [];
    let passed = paging.after ? Number.parseInt(paging.after, 10) : backwards ? last + 1 : 0;
    for (let windows = 0; windows < WINDOWS_PER_SLICE && !isOver(passed); windows++) {
      const range = backwards ? [passed - WINDOW, passed - 1] : [passed + 1, passed + WINDOW];
      rows.push(...(await read(range, paging.limit + 1 - rows.length)));
      if (rows.length > paging.limit) return { items: rows.slice(0, -1), next: String(rows.at(-2)!.cursor) };
      passed += backwards ? -WINDOW : WINDOW;
    }
    return { items: rows, next: isOver(passed) ? undefined : String(passed) };
  }
}
