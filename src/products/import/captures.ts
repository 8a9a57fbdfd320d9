import { ByteSource } from "../../content/http/byte-source.js";
import { chunksOf } from "../../core/parse/read-body.js";
import { isRetryable } from "../../core/retry-policy.js";
import type { HeaderField } from "../../model/credentials.js";
import type { Body } from "../../model/fetcher.js";
import { LIMITS } from "../../model/limits.js";
import type { BodySpace } from "../../net/bodies.js";
import type { ResponseHead } from "../../net/transport.js";
import { Scratch } from "../../store/sqlite/scratch.js";
import { hasOverlongHost } from "../../url/domain.js";
import { originOf, pageUrl, serialise, targetOf, urlKey, withoutRoute } from "../../url/key.js";
import { SCREENSHOT_URN } from "../../warc/records.js";
import type { Sighting } from "../repair/inference.js";
import type { ArchivedPage } from "../repair/replay.js";
import { Bodies } from "./bodies.js";
import { archivedHead, fieldOf, type Message, parseRequest, parseResponse, requestHeadOf } from "./messages.js";
import { normalDigest, type WarcRecord } from "./records.js";
import { Revisits, STATED_DIGEST, type TargetCrawl } from "./revisits.js";

/** Why a record was left out. docs/reference/storage.md explains each. */
export type Omission = "not-web" | "not-get" | "no-answer" | "no-original" | "unreadable" | "cut";

/** One fetch of a URL. */
export interface Capture {
  seq: number;
  /** With its hash route, if it has one. */
  url: string;
  at: number;
  /** A `ResponseHead` in JSON. A revisit record need not have one. */
  head: string | null;
  /** For a 304, that of the response which it confirms. */
  confirms: string | null;
  /** The SHA-256 of its body, its rendered document and its screenshot. A revisit has none until it is resolved. */
  digest: string | null;
  rendered: string | null;
  screenshot: string | null;
  isCut: number;
  /** Its request's fields in JSON. */
  request: string | null;
  /** The payload digest that its record states, and how a revisit names its original. */
  stated: string | null;
  refersTo: string | null;
  refersToKey: string | null;
  refersToAt: number | null;
}

const SCHEMA = `
  CREATE TABLE captures (
    id, concurrentTo, neighbour, url, key, at, head, confirms, digest, rendered, isCut, request, stated,
    refersTo, refersToKey, refersToAt, screenshot
  );
  CREATE INDEX captures_by_id ON captures (id);
  CREATE INDEX captures_by_key ON captures (key, at);
  CREATE INDEX captures_by_digest ON captures (stated, at);
  CREATE TABLE requests (id, concurrentTo, isGet, fields);
  CREATE INDEX requests_by_id ON requests (id);
  CREATE INDEX requests_by_response ON requests (concurrentTo);`;
const ADD = `INSERT INTO captures VALUES (@id, @concurrentTo, NULL, @url, @key, @at, @head, NULL, @digest, NULL, @isCut,
  NULL, @stated, @refersTo, @refersToKey, @refersToAt, NULL)`;
const ADD_ROUTE = `INSERT INTO captures SELECT id, concurrentTo, neighbour, @url, @key, @at, head, confirms, digest, @rendered,
  isCut, request, stated, refersTo, refersToKey, refersToAt, NULL FROM captures WHERE rowid = @seq`;
const REQUEST_OF = `
  SELECT isGet, fields FROM requests WHERE concurrentTo = @id UNION ALL
  SELECT isGet, fields FROM requests WHERE id = @concurrentTo UNION ALL
  SELECT isGet, fields FROM requests WHERE rowid = @neighbour LIMIT 1`;
/** A tool's clock may be in the wrong zone. A date beyond that would stay a page's newest for good. */
const MAX_AHEAD_MS = 24 * 3600_000;

export function isRobots({ url }: Capture): boolean {
  return targetOf(url) === "/robots.txt";
}

function unbracketed(text: string | undefined): string | undefined {
  return text?.replace(/^<(.*)>$/, "$1");
}

/** The captures of all files of an import, in temporary tables: any of them may hold a revisit's original, or an older version. */
export class Captures {
  readonly omitted: Partial<Record<Omission, number>> = {};
  readonly #scratch = new Scratch(SCHEMA);
  readonly #space: BodySpace;
  readonly #bodies: Bodies;
  /** The last request or response, if the record before it was not its other half. */
  #single: { isRequest: boolean; url: string; seq: number | bigint } | undefined;
  #lastSeq: number | bigint = 0;

  constructor(space: BodySpace) {
    this.#space = space;
    this.#bodies = new Bodies(this.#scratch, space);
  }

  async add({ fields, block }: WarcRecord): Promise<void> {
    const type = fields.get("warc-type")!.toLowerCase();
    if (!/^(request|response|revisit|resource|conversion)$/.test(type)) return;
    const target = URL.parse(unbracketed(fields.get("warc-target-uri")) ?? "");
    const url = target && (type === "conversion" ? pageUrl : serialise)(target);
    const [id, concurrentTo] = [fields.get("warc-record-id"), fields.get("warc-concurrent-to")].map(unbracketed);
    if (type === "request") {
      const { method = "GET", fields: sent } = parseRequest(await startOf(block));
      const values = [id, concurrentTo, Number(method === "GET"), JSON.stringify(sent)];
      const { lastInsertRowid } = this.#scratch.run("INSERT INTO requests VALUES (?, ?, ?, ?)", ...values);
      return this.#pair(true, url ?? "", lastInsertRowid);
    }
    if (target?.href.startsWith(SCREENSHOT_URN))
      return this.#addScreenshot(target.href.slice(SCREENSHOT_URN.length), block);
    // A tool's own log or settings are no loss.
    if (!url)
      return type === "resource" && /^(metadata|urn):/.test(target?.protocol ?? "") ? undefined : this.#omit("not-web");
    const at = Date.parse(fields.get("warc-date") ?? "");
    const isOverlong = url.length > LIMITS.urlLength || hasOverlongHost(originOf(url));
    if (!(at > 0 && at < Date.now() + MAX_AHEAD_MS) || isOverlong) return this.#omit("unreadable");
    const refersTo = unbracketed(fields.get("warc-refers-to"));
    if (type === "conversion") return this.#addRendering(url, at, refersTo, { fields, block });

    const isRevisit = type === "revisit";
    const message = type === "resource" ? resourceOf(fields, block) : await parseResponse(block, this.#space);
    if (!message && !isRevisit) return this.#omit("unreadable");
    const stated = normalDigest(fields.get("warc-payload-digest"));
    if (stated && message && fieldOf(message.head, "transfer-encoding"))
      message.head.fields.push([STATED_DIGEST, stated]);
    const original = URL.parse(unbracketed(fields.get("warc-refers-to-target-uri")) ?? url);
    const isCut = message?.isCut || fields.has("warc-truncated") || fields.has("warc-segment-number");
    ({ lastInsertRowid: this.#lastSeq } = this.#scratch.run(ADD, {
      ...{ id, concurrentTo, url, at, refersTo, key: urlKey(url), head: message && JSON.stringify(message.head) },
      digest: isRevisit ? undefined : await this.#bodies.keep(message!.body),
      isCut: Number(isCut),
      stated,
      refersToKey: urlKey((original && serialise(original)) ?? url),
      refersToAt: Date.parse(fields.get("warc-refers-to-date") ?? ""),
    }));
    if (message && message.body !== block) this.#space.release(message.body);
    this.#pair(false, url, this.#lastSeq);
  }

  /**
   * Leaves only the captures that can become visits, each with its body. A revisit's original may also be in the crawl
   * that they are meant for. `onStep` may throw.
   */
  async resolve(crawl: TargetCrawl | undefined, onStep: () => Promise<void>): Promise<void> {
    const scratch = this.#scratch;
    const revisits = new Revisits(scratch, this.#bodies, this.#space);
    const drop = (seq: number, why: Omission | undefined): void => {
      scratch.run("DELETE FROM captures WHERE rowid = ?", seq);
      if (why) this.#omit(why);
    };
    for (const capture of scratch.rows<Capture>("captures", "digest IS NULL")) {
      await onStep();
      // A robots.txt has no visit to find it by, and is fetched again anyway.
      if (!(await revisits.resolve(capture, crawl))) drop(capture.seq, isRobots(capture) ? undefined : "no-original");
    }
    for (const capture of scratch.rows<Capture>("captures")) {
      await onStep();
      const [request] = scratch.all<{ isGet: number; fields: string }>(REQUEST_OF, capture);
      const { status } = JSON.parse(capture.head!) as ResponseHead;
      // Replay tools put the method of a request into its URL, to tell it from a GET.
      if (request?.isGet === 0 || /[?&]__wb_method=/.test(capture.url)) drop(capture.seq, "not-get");
      else if (isRetryable(status) || status === 206 || (status === 304 && !capture.confirms))
        drop(capture.seq, "no-answer");
      else scratch.run("UPDATE captures SET request = ? WHERE rowid = ?", request?.fields, capture.seq);
    }
    // Files may overlap. Of two records of one fetch, one may have a rendered document.
    scratch.exec(`CREATE TABLE ordered AS SELECT capture FROM (
      SELECT rowid AS capture, at, row_number() OVER (PARTITION BY key, at, digest ORDER BY rendered IS NULL, rowid) AS nth
      FROM captures) WHERE nth = 1 ORDER BY at, capture`);
  }

  /** After `resolve`. */
  get count(): number {
    return this.#scratch.value<number>("SELECT count(*) FROM ordered")!;
  }

  /** Oldest first. */
  *[Symbol.iterator](): Iterator<Capture> {
    for (const { capture } of this.#scratch.rows<{ capture: number }>("ordered"))
      yield* this.#scratch.all<Capture>("SELECT rowid AS seq, * FROM captures WHERE rowid = ?", capture);
  }

  *sightings(): Iterable<Sighting> {
    for (const { url, head: own, confirms, request } of this) {
      const head: ResponseHead = JSON.parse(confirms ?? own!);
      const sent = requestHeadOf(url, JSON.parse(request ?? "[]"));
      yield { url, status: head.status, mediaType: fieldOf(head, "content-type") ?? null, request: sent };
    }
  }

  async pageOf(capture: Capture): Promise<ArchivedPage> {
    const { url, at, head: own, confirms, digest, rendered, screenshot, isCut, request } = capture;
    const [head, body] = [JSON.parse(confirms ?? own!) as ResponseHead, this.#bodies.get(digest!)];
    const sent = withoutRoute(url);
    return {
      url,
      digest: digest!,
      response: {
        ...{ kind: "response", url: sent, status: head.status, body, startedAt: at },
        ...archivedHead({ head, body, isCut: isCut === 1 }),
        requestHead: requestHeadOf(sent, JSON.parse(request ?? "[]")),
        ...{ address: undefined, latencyMs: 0, sentCredentials: false },
      },
      notModified: confirms ? archivedHead({ head: JSON.parse(own!), body, isCut: false }) : undefined,
      html: rendered ? await startOf(this.#bodies.get(rendered)) : undefined,
      screenshot: screenshot ? await startOf(this.#bodies.get(screenshot)) : undefined,
    };
  }

  close(): void {
    this.#scratch.close();
  }

  #omit(why: Omission): void {
    this.omitted[why] = (this.omitted[why] ?? 0) + 1;
  }

  /** A request and its response need not name each other, and either may come first. */
  #pair(isRequest: boolean, url: string, seq: number | bigint): void {
    const other = this.#single;
    const isPair = other?.url === url && other.isRequest !== isRequest;
    this.#single = isPair ? undefined : { isRequest, url, seq };
    const [request, capture] = isRequest ? [seq, other?.seq] : [other?.seq, seq];
    if (isPair) this.#scratch.run("UPDATE captures SET neighbour = ? WHERE rowid = ?", request, capture);
  }

  /** A rendered document follows its response, but for that of a hash route, which shares an earlier one. */
  async #addRendering(
    url: string,
    at: number,
    refersTo: string | undefined,
    { fields, block }: WarcRecord,
  ): Promise<void> {
    if (!/^text\/html; *charset=utf-8$/i.test(fields.get("content-type") ?? "")) return this.#omit("not-web");
    const seq = this.#scratch.value<number>("SELECT max(rowid) FROM captures WHERE id = ?", refersTo);
    if (seq === undefined) return this.#omit("no-original");
    const rendered = await this.#bodies.keep(block);
    const values = { url, at, rendered, seq, key: urlKey(url) };
    const join = "UPDATE captures SET url = @url, key = @key, rendered = @rendered WHERE rowid = @seq";
    this.#scratch.run(seq === this.#lastSeq ? join : ADD_ROUTE, values);
    this.#lastSeq = 0;
  }

  /** It follows its rendered document. */
  async #addScreenshot(url: string, png: Body): Promise<void> {
    const last = "rowid = (SELECT max(rowid) FROM captures) AND url = ? AND rendered NOT NULL";
    this.#scratch.run(`UPDATE captures SET screenshot = ? WHERE ${last}`, await this.#bodies.keep(png), url);
  }
}

/** A resource record holds a body alone. */
function resourceOf(fields: WarcRecord["fields"], body: Body): Message {
  const type = fields.get("content-type")?.replace(/[^ -~]/g, "");
  const given: HeaderField[] = type ? [["Content-Type", type]] : [];
  return { head: { status: 200, statusText: "OK", fields: given }, body, isCut: false };
}

/** All of it, unless it is longer than anything that is parsed. */
function startOf(body: Body): Promise<Buffer> {
  return new ByteSource(chunksOf(body)).collect(LIMITS.parsedBytes);
}
