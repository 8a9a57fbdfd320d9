import { posix } from "node:path";
import { getSurt, postToGetUrl } from "warcio/utils";
import type { VisitRecord } from "../../../model/records.js";
import { Scratch } from "../../../store/sqlite/scratch.js";
import { parseFields } from "../../../warc/reader.js";
import { httpMessageOf, type ScannedRecord } from "../../../warc/scan.js";

/** What warcio's own indexer keeps of a request's body. Replay tools match longer ones by their start. */
const MAX_QUERY_LENGTH = 4096;
/** A page chooses the body, and warcio's time for JSON grows with the square of its length. */
const MAX_BODY_BYTES = 64 * 1024;
/** What pywb takes out of a path or a query, and what it leaves around it. */
const SESSION_IN_PATH = /(?<=\/)\((?:(?:[a-z]\([\da-z]{24}\))+|[\da-z]{24})\)\/(?=[^?]+\.aspx)/;
const SESSION_IN_QUERY =
  /(?:(?:jsessionid|phpsessid|sid)=[\da-z]{32}|aspsessionid[a-z]{8}=[a-z]{24}|cfid=[^&]+&cftoken=[^&]+)(?:&|$)/g;

/** In lower case, with every layer of escapes undone, and then only those that a key cannot do without. */
function barelyEscaped(part: string): string {
  let plain = part;
  for (let before = ""; before !== plain; ) {
    before = plain;
    plain = plain.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
  }
  return plain.replace(/[^!-~]|[#%]/g, (byte) => `%${Buffer.from(byte, "latin1").toString("hex")}`).toLowerCase();
}

/**
 * A replay tool finds a capture only under the key that it makes of the URL itself. ReplayWeb.page has warcio's. That
 * of pywb also drops a final slash, empty steps of a path, needless escapes and session ids.
 */
export function pywbKey(url: string): string {
  const parsed = new URL(url);
  parsed.hostname = parsed.hostname.replace(/\.$/, "");
  const host = getSurt(parsed.origin).slice(0, -1);
  const path = posix.normalize(barelyEscaped(parsed.pathname)).replace(SESSION_IN_PATH, "");
  // Parameters are ordered by their names first, so the "=" must come before every other character.
  const query = barelyEscaped(parsed.search.slice(1))
    .replace(SESSION_IN_QUERY, "")
    .split("&")
    .map((parameter) => parameter.replace("=", "\0"))
    .sort()
    .join("&")
    .replaceAll("\0", "=");
  return `${host}${path.replace(/(?<=.)\/$/, "")}${query && `?${query}`}`;
}

interface Capture {
  url: string;
  timestamp: string;
  /** The URL that it is sorted under. */
  lookup: string;
  fields: Record<string, string | undefined>;
}

/** A page as `pages.jsonl` lists it. */
export interface ListedPage {
  id: string;
  url: string;
  ts: string;
  title: string | undefined;
}

const SCHEMA = `
  CREATE TABLE captures (
    url TEXT NOT NULL, timestamp TEXT NOT NULL, status INTEGER, digest TEXT, is_revisit INTEGER NOT NULL, fields TEXT NOT NULL
  );
  -- Each URL's version as the crawl holds it, and where its records begin.
  CREATE TABLE versions (url TEXT NOT NULL, status INTEGER, digest TEXT, file TEXT NOT NULL, listing TEXT);
  CREATE TABLE starts (file TEXT, offset INTEGER, PRIMARY KEY (file, offset)) WITHOUT ROWID;
  CREATE TABLE lines (line TEXT NOT NULL)`;

const IS_VERSION = "url = versions.url AND status = versions.status AND digest = versions.digest";
/**
 * Replay tools show a URL's latest capture. So whatever came after the version that the crawl holds is taken out, such
 * as an error or a maintenance page that it did not believe. What a rendered page loaded has no version, and there the
 * last response that was no refusal stands for one.
 */
const SETTLE = `
  CREATE INDEX payloads ON captures (digest) WHERE NOT is_revisit;
  DELETE FROM captures AS revisit
    WHERE is_revisit AND NOT EXISTS (SELECT 1 FROM captures WHERE digest = revisit.digest AND NOT is_revisit);
  CREATE INDEX captures_by_url ON captures (url, timestamp);
  CREATE TABLE latest (url TEXT PRIMARY KEY, timestamp TEXT) WITHOUT ROWID;
  INSERT INTO latest SELECT url, max(timestamp) FROM captures WHERE status < 400 OR status IN (404, 410) GROUP BY url;
  REPLACE INTO latest SELECT url, max(timestamp) FROM versions JOIN captures USING (url, status, digest) GROUP BY url;
  DELETE FROM captures WHERE timestamp > (SELECT timestamp FROM latest WHERE url = captures.url)`;

/** The CDXJ index of the responses in WARC files, and the list of pages. Both are made in a temporary database. */
export class CaptureIndex {
  readonly #scratch = new Scratch(SCHEMA);
  /** The latest response, which waits for the request that follows it. */
  #pending: Capture | undefined;

  /** Takes a URL's current visit. */
  addVersion(url: string, { status, digest, record, revisit }: VisitRecord, listing: ListedPage | undefined): void {
    if (!record) return;
    const values = [url, status, `sha256:${digest}`, record.file, listing && JSON.stringify(listing)];
    this.#scratch.run("INSERT INTO versions VALUES (?, ?, ?, ?, ?)", ...values);
    for (const { file, offset } of revisit ? [record, revisit] : [record])
      this.#scratch.run("INSERT OR IGNORE INTO starts VALUES (?, ?)", file, offset);
  }

  /** Where the next record of a current version begins. Searching the bytes could find one inside a crawled body. */
  startAfter(file: string, offset: number): number | undefined {
    return this.#scratch.value("SELECT min(offset) FROM starts WHERE file = ? AND offset > ?", file, offset);
  }

  /** Takes every record, in order. */
  add(record: ScannedRecord, filename: string): void {
    const { field } = record;
    const [type, url] = [field("WARC-Type"), field("WARC-Target-URI")];
    if (type === "request" && this.#pending && this.#pending.url === url) addRequest(this.#pending, record);
    this.#flush();
    if (!url || (type !== "response" && type !== "revisit")) return;
    const { head } = httpMessageOf(record);
    const status = /^\S+ (\d+)/.exec(head)?.[1];
    // It says only that the capture before it still holds, and would be replayed as an empty page.
    if (status === "304") return;
    const mime = type === "revisit" ? "warc/revisit" : (contentTypeIn(head)?.replace(/\s*;.*/, "") ?? "unk");
    const fields = {
      url,
      mime,
      status,
      digest: field("WARC-Payload-Digest"),
      length: `${record.length}`,
      offset: `${record.offset}`,
      filename,
    };
    this.#pending = { url, timestamp: field("WARC-Date")!.replace(/\D/g, ""), lookup: url, fields };
  }

  /** Ends the adding, and counts the captures that are indexed and their lines. */
  finish(): { captures: number; lines: number } {
    this.#flush();
    this.#scratch.exec(SETTLE);
    const counts = { captures: 0, lines: 0 };
    for (const { url, timestamp, fields } of this.#scratch.rows<Record<"url" | "timestamp" | "fields", string>>(
      "captures",
    )) {
      counts.captures++;
      for (const key of new Set([getSurt(url), pywbKey(url)])) {
        this.#scratch.run("INSERT INTO lines VALUES (?)", `${key} ${timestamp} ${fields}\n`);
        counts.lines++;
      }
    }
    return counts;
  }

  /** After `finish`: each version, and whether one of its captures is in the index. */
  versions(): Iterable<{ url: string; file: string; listing: string | null; isCaptured: number }> {
    const query = `SELECT url, file, listing, EXISTS (SELECT 1 FROM captures WHERE ${IS_VERSION}) AS isCaptured FROM versions`;
    return this.#scratch.sql(query).iterate() as ReturnType<CaptureIndex["versions"]>;
  }

  /** In the order of their bytes. */
  *lines(): Iterable<string> {
    yield* this.#scratch.sql("SELECT line FROM lines ORDER BY line").pluck().iterate() as Iterable<string>;
  }

  close(): void {
    this.#scratch.close();
  }

  #flush(): void {
    if (!this.#pending) return;
    const { lookup, timestamp, fields } = this.#pending;
    const values = [lookup, timestamp, fields.status, fields.digest, Number(fields.mime === "warc/revisit")];
    this.#scratch.run("INSERT INTO captures VALUES (?, ?, ?, ?, ?, ?)", ...values, JSON.stringify(fields));
    this.#pending = undefined;
  }
}

function contentTypeIn(head: string): string | undefined {
  return parseFields(head).get("content-type")?.[0];
}

/** Replay tools look a POST up by its URL, with its body turned into a query. */
function addRequest(capture: Capture, record: ScannedRecord): void {
  const { head, body } = httpMessageOf(record);
  const method = head.split(" ", 1)[0]!;
  const headers = new Map([["content-type", contentTypeIn(head) ?? ""]]);
  const request = { url: capture.url, method, headers, postData: body.subarray(0, MAX_BODY_BYTES), requestBody: "" };
  if (!postToGetUrl(request, MAX_QUERY_LENGTH)) return;
  capture.lookup = request.url;
  Object.assign(capture.fields, { method, requestBody: request.requestBody || undefined });
}
