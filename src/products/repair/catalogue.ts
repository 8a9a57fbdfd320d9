import { buffer } from "node:stream/consumers";
import type { ArchivedPayload, ArchivedRendering, WarcPosition } from "../../model/records.js";
import type { RecordFinder } from "../../store/mending.js";
import { Scratch } from "../../store/sqlite/scratch.js";
import { originOf, targetOf, urlKey, withoutRoute } from "../../url/key.js";
import { resolveHeaderUrl } from "../../url/resolve.js";
import { parseFields, readBytes } from "../../warc/reader.js";
import { SCREENSHOT_URN, warcinfoFields } from "../../warc/records.js";
import { wholeRecords } from "../../warc/salvage.js";
import { httpMessageOf } from "../../warc/scan.js";
import { prunedIn, runInfoIn } from "./run-info.js";

/** A response, revisit or conversion record. */
export interface Listed extends ArchivedPayload {
  seq: number;
  id: string;
  type: "response" | "revisit" | "conversion";
  /** Of the payload, or of a rendered document. */
  digest: string;
  /** A revisit's original by its URL and time, and a conversion's by its id. */
  refersTo: string | null;
  refersToAt: number | null;
  status: number | null;
  mediaType: string | null;
  /** The head of its request, and where that record ends. */
  request: string | null;
  end: number;
  /** Of a conversion record, the length of the screenshot that follows it. */
  screenshot: number | null;
  /** The origin whose robots.txt this is, or leads to. */
  robotsOf: string | null;
  /** The database has it, or a later visit of its URL, or it is in another file as well. */
  isKnown: number;
  /** It was another tool's capture, of any date, and became a visit whoever had asked for it. */
  isImported: number;
}

export interface ArchivedRun {
  startedAt: number;
  /** Oldest first. A part is what follows one warcinfo record. A folder's file has one, and a worker's may have many. */
  parts: number[];
  /** The fields of its first warcinfo record. */
  info: Record<string, string>;
}

const ROWS_PER_READ = 256;
/** What a browser asks for differs from what the crawler does in one of these. */
const TELLING_FIELDS = ["accept", "referer", "origin"];
/** Pages share these, so they are not among what one of them has loaded. */
const SHARED_TYPE = /script|css|^(image|font|audio|video)\//;

const SCHEMA = `
  CREATE TABLE records (
    seq INTEGER PRIMARY KEY, file, offset, length, id, type, url, key, at, digest, refersTo, refersToAt, status, mediaType,
    request, "end", robotsOf, isKnown, screenshot, isImported, part
  );
  CREATE INDEX records_by_key ON records (key, at);
  CREATE INDEX records_by_id ON records (id);
  CREATE INDEX records_by_part ON records (part, seq);
  CREATE TABLE pruned (url);`;
const ADD = `INSERT INTO records VALUES (NULL, @file, @offset, @length, @id, @type, @url, @key, @at, @digest, @refersTo,
  @refersToAt, @status, @mediaType, NULL, @offset + @length, @robotsOf, EXISTS (SELECT 1 FROM records WHERE id = @id), NULL,
  @isImported, @part)`;

function tellingValues(request: string): string[] {
  const fields = parseFields(request);
  return TELLING_FIELDS.flatMap((name) => fields.get(name) ?? []);
}

/** What an archive holds, in a temporary table. */
export class Catalogue implements RecordFinder {
  readonly lengths = new Map<string, number>();
  readonly #archive: string;
  readonly #scratch = new Scratch(SCHEMA);
  readonly #runs = new Map<
    string | number,
    { info: ArchivedRun["info"]; parts: { part: number; at: number; madeAt: number }[] }
  >();
  #part = 0;
  /** The values of the telling fields in the crawler's own requests, which the user may have chosen. */
  readonly #ownValues = new Set<string>();

  constructor(archive: string) {
    this.#archive = archive;
  }

  /** The file must be whole. */
  async add(file: string, onBytes: (count: number) => void): Promise<void> {
    let info: ArchivedRun["info"] = {};
    let last: { seq: number | bigint; id: string; isOwn: boolean } | undefined;
    let robots: { origin: string; next: string | undefined } | undefined;
    let isImported = false;
    let [firstAt, madeAt] = [Infinity, Infinity];
    for await (const record of wholeRecords(this.#archive, file)) {
      const { offset, length, field } = record;
      const [type, id, url] = [field("WARC-Type"), field("WARC-Record-ID")!, field("WARC-Target-URI")!];
      this.lengths.set(file, offset + length);
      onBytes(length);
      if (type === "warcinfo") {
        this.#endPart(info, firstAt, madeAt);
        [firstAt, last, robots] = [Infinity, undefined, undefined];
        info = warcinfoFields(await buffer(readBytes(this.#archive, { file, offset, length })));
        for (const pruned of prunedIn(info)) this.#scratch.run("INSERT INTO pruned VALUES (?)", pruned);
        madeAt = Date.parse(field("WARC-Date")!);
        isImported = runInfoIn(info)?.importedAt !== undefined;
      } else if (type === "request" && last && field("WARC-Concurrent-To") === last.id) {
        const request = httpMessageOf(record).head;
        const query = 'UPDATE records SET request = ?, "end" = ? WHERE seq = ?';
        this.#scratch.run(query, request, offset + length, last.seq);
        if (last.isOwn && !isImported) for (const value of tellingValues(request)) this.#ownValues.add(value);
      } else if (type === "resource" && last && url.startsWith(SCREENSHOT_URN)) {
        const query = `UPDATE records SET screenshot = ? WHERE seq = ? AND type = 'conversion' AND "end" = ?`;
        this.#scratch.run(query, length, last.seq, offset);
      } else if (type === "response" || type === "revisit" || type === "conversion") {
        const head = type === "conversion" ? "" : httpMessageOf(record).head;
        const [headers, at] = [parseFields(head), Date.parse(field("WARC-Date")!)];
        const [status, location] = [Number(head.slice(9, 12)), headers.get("location")?.[0]];
        const mediaType = headers.get("content-type")?.[0]?.toLowerCase();
        const origin = robots?.next === url ? robots.origin : targetOf(url) === "/robots.txt" && originOf(url);
        const next = location && status >= 300 && status < 400 ? resolveHeaderUrl(location, url) : undefined;
        robots = origin && type === "response" ? { origin, next } : undefined;
        const { lastInsertRowid: seq } = this.#scratch.run(ADD, {
          ...{ file, offset, length, id, type, url, at, status, mediaType, key: urlKey(url), robotsOf: robots?.origin },
          digest: (field("WARC-Payload-Digest") ?? field("WARC-Block-Digest"))?.replace("sha256:", ""),
          refersTo: field("WARC-Refers-To-Target-URI") ?? field("WARC-Refers-To"),
          isImported: Number(isImported),
          part: this.#part,
          refersToAt: Date.parse(field("WARC-Refers-To-Date") ?? ""),
        });
        last = { seq, id, isOwn: robots !== undefined || (firstAt === Infinity && /html/.test(mediaType ?? "")) };
        firstAt = Math.min(firstAt, at);
      }
    }
    this.#endPart(info, firstAt, madeAt);
  }

  #endPart(info: ArchivedRun["info"], firstAt: number, madeAt: number): void {
    const part = this.#part++;
    // A run that has only removed a seed leaves a file without any exchange.
    const at = firstAt === Infinity && runInfoIn(info)?.removed ? madeAt : firstAt;
    if (at === Infinity) return;
    // A part that does not name its run is taken for one, as all but the largest are.
    const run = runInfoIn(info)?.id ?? part;
    if (!this.#runs.has(run)) this.#runs.set(run, { info, parts: [] });
    this.#runs.get(run)!.parts.push({ part, at, madeAt });
  }

  /** Oldest first. Pruning renames files, so their names say nothing of that. */
  get runs(): ArchivedRun[] {
    const runs = [...this.#runs.values()].map(({ info, parts }) => {
      parts.sort((a, b) => a.at - b.at || a.madeAt - b.madeAt);
      return { info, startedAt: runInfoIn(info)?.importedAt ?? parts[0]!.at, parts: parts.map(({ part }) => part) };
    });
    return runs.sort((a, b) => a.startedAt - b.startedAt);
  }

  /** The URLs that have been pruned. Some may have been fetched again since. */
  *pruned(): Iterable<string> {
    for (const { url } of this.#scratch.rows<{ url: string }>("pruned")) yield url;
  }

  /** The records of a part that the database does not know, in the order in which they were written. */
  *unknownIn(part: number): Iterable<Listed> {
    const query = `part = ? AND seq > ? AND NOT isKnown ORDER BY seq LIMIT ${ROWS_PER_READ}`;
    for (let rows = this.#all(query, part, 0); rows.length > 0; rows = this.#all(query, part, rows.at(-1)!.seq))
      yield* rows;
  }

  /** Whether a part holds a page that was fetched before a time too, as that of a recrawl does. */
  repeatsEarlier(part: number, time: number): boolean {
    const earlier = "SELECT 1 FROM records earlier WHERE earlier.key = records.key AND earlier.at < ?";
    return this.#all(`part = ? AND robotsOf IS NULL AND EXISTS (${earlier}) LIMIT 1`, part, time).length > 0;
  }

  /** Notes that the database knows a visit. With its last, it knows all that a URL answered before, unless that was imported. */
  noteVisit(key: string, at: number, isLast: boolean): void {
    const times = isLast ? "at <= @at AND (at = @at OR NOT isImported)" : "at = @at AND isImported";
    const query = `UPDATE records SET isKnown = 1 WHERE key IN (@key, @sent) AND ${times}`;
    this.#scratch.run(query, { key, sent: withoutRoute(key), at });
  }

  /** Whether a page in the browser asked for it. The crawl may take such a response over, and then archives it again. */
  isBrowsers({ request, url, at, seq, type, isImported }: Listed): boolean {
    if (!request || type !== "response" || isImported) return false;
    const isOwn = (value: string): boolean => this.#ownValues.has(value) || value.startsWith("text/html");
    if (request.startsWith("GET ") && tellingValues(request).every(isOwn)) return false;
    return this.#all("key = ? AND at = ? AND seq < ? AND type = 'response'", urlKey(url), at, seq).length === 0;
  }

  withId(id: string): Listed | undefined {
    return this.#all("id = ? LIMIT 1", id)[0];
  }

  /** The response with the body of a record, which is itself unless it is a revisit record. */
  originalOf(listed: Listed): Listed | undefined {
    return listed.type === "response" ? listed : this.payload(listed.refersTo!, listed.refersToAt!, listed.digest, {});
  }

  /** The rendered document that was archived together with a response. */
  conversionAfter({ seq, id, file }: Listed): Listed | undefined {
    return this.#all("seq = ? AND file = ? AND type = 'conversion' AND refersTo = ?", seq + 1, file, id)[0];
  }

  /** With the screenshot, data and frames that follow it, as far as `maxLoaded` bytes. */
  renderingOf(
    { file, offset, length, digest, seq, end, screenshot }: Listed,
    maxLoaded = Infinity,
  ): Omit<ArchivedRendering, "bytes"> {
    let loaded = screenshot ?? 0;
    for (let step = 1; ; step++) {
      const [next] = this.#all("seq = ? AND file = ?", seq + step, file);
      const isLoaded =
        next && this.isBrowsers(next) && (maxLoaded < Infinity || !SHARED_TYPE.test(next.mediaType ?? ""));
      if (!isLoaded || next.end - end > maxLoaded)
        return { file, offset, length, digest, loaded, screenshot: screenshot ?? undefined };
      loaded = next.end - end;
    }
  }

  payload(url: string, at: number, digest: string, was: Partial<WarcPosition>): Listed | undefined {
    const condition = "type = 'response' AND key = ? AND at = ? AND url = ? AND digest = ?";
    return this.#nearest(was, condition, urlKey(url), at, url, digest);
  }

  revisit(key: string, at: number, was: Partial<WarcPosition>): WarcPosition | undefined {
    return this.#nearest(was, "type = 'revisit' AND key = ? AND at = ?", withoutRoute(key), at);
  }

  rendering(key: string, digest: string, was: Partial<ArchivedRendering>): ReturnType<RecordFinder["rendering"]> {
    const found = this.#nearest(was, "type = 'conversion' AND key = ? AND digest = ?", key, digest);
    if (found) this.#scratch.run("UPDATE records SET isKnown = 1 WHERE seq = ?", found.seq);
    return found && this.renderingOf(found, was.loaded);
  }

  close(): void {
    this.#scratch.close();
  }

  /** The match that is where it was, or else the last, which is a page's where a browser's is like it. */
  #nearest({ file, offset }: Partial<WarcPosition>, condition: string, ...values: unknown[]): Listed | undefined {
    const nearest = `${condition} ORDER BY (file, offset) IS (?, ?) DESC, seq DESC LIMIT 1`;
    return this.#all(nearest, ...values, file, offset)[0];
  }

  #all(condition: string, ...values: unknown[]): Listed[] {
    return this.#scratch.all<Listed>(`SELECT * FROM records WHERE ${condition}`, ...values);
  }
}
