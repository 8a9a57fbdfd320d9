import { link } from "node:fs/promises";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { ByteSource, isGzip } from "../../content/http/byte-source.js";
import { chunksOf, digestOf } from "../../core/parse/read-body.js";
import { isRetryable } from "../../core/retry-policy.js";
import type { HeaderField } from "../../model/credentials.js";
import type { Body, SpooledBody } from "../../model/fetcher.js";
import { LIMITS } from "../../model/limits.js";
import type { VisitRecord } from "../../model/records.js";
import type { StoreReader } from "../../model/store.js";
import { BodyCollector, type BodySpace } from "../../net/bodies.js";
import type { ResponseHead } from "../../net/transport.js";
import { Scratch } from "../../store/sqlite/scratch.js";
import { hasOverlongHost } from "../../url/domain.js";
import { originOf, pageUrl, serialise, targetOf, urlKey, withoutRoute } from "../../url/key.js";
import { unlessLost } from "../../warc/damage.js";
import { readResponse } from "../../warc/reader.js";
import { SCREENSHOT_URN } from "../../warc/records.js";
import type { Sighting } from "../repair/inference.js";
import { type ArchivedPage, isCutShort } from "../repair/replay.js";
import { archivedHead, fieldOf, type Message, parseRequest, parseResponse, requestHeadOf } from "./messages.js";
import { hasDigest, normalDigest, type WarcRecord } from "./records.js";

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
  CREATE INDEX requests_by_response ON requests (concurrentTo);
  CREATE TABLE bodies (digest PRIMARY KEY, length, file, bytes);`;
const ADD = `INSERT INTO captures VALUES (@id, @concurrentTo, NULL, @url, @key, @at, @head, NULL, @digest, NULL, @isCut,
  NULL, @stated, @refersTo, @refersToKey, @refersToAt, NULL)`;
const ADD_ROUTE = `INSERT INTO captures SELECT id, concurrentTo, neighbour, @url, @key, @at, head, confirms, digest, @rendered,
  isCut, request, stated, refersTo, refersToKey, refersToAt, NULL FROM captures WHERE rowid = @seq`;
const REQUEST_OF = `
  SELECT isGet, fields FROM requests WHERE concurrentTo = @id UNION ALL
  SELECT isGet, fields FROM requests WHERE id = @concurrentTo UNION ALL
  SELECT isGet, fields FROM requests WHERE rowid = @neighbour LIMIT 1`;
/** The ways in which a revisit may name its original, the surest first. A date may have lost its milliseconds. */
const ORIGINALS = [
  "id = @refersTo",
  "stated = @stated AND key = @refersToKey",
  "key = @refersToKey AND at BETWEEN @refersToAt - 999 AND @refersToAt + 999",
  "stated = @stated",
  "@isVague AND key = @refersToKey AND at <= @at AND head ->> 'status' = 200 ORDER BY at DESC",
].map(
  (condition) =>
    `SELECT head, digest, isCut FROM captures WHERE digest NOT NULL AND confirms IS NULL AND ${condition} LIMIT 1`,
);
/** A tool's clock may be in the wrong zone. A date beyond that would stay a page's newest for good. */
const MAX_AHEAD_MS = 24 * 3600_000;
/** Some tools digest a body with its chunk framing, which is not stored. This keeps their word for a later import's revisits. */
const STATED_DIGEST = "X-Crawler-Payload-Digest";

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
  /** The last request or response, if the record before it was not its other half. */
  #single: { isRequest: boolean; url: string; seq: number | bigint } | undefined;
  #lastSeq: number | bigint = 0;

  constructor(space: BodySpace) {
    this.#space = space;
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
      digest: isRevisit ? undefined : await this.#keep(message!.body),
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
  async resolve(
    crawl: { store: StoreReader; archive: string } | undefined,
    onStep: () => Promise<void>,
  ): Promise<void> {
    const scratch = this.#scratch;
    const drop = (seq: number, why: Omission | undefined): void => {
      scratch.run("DELETE FROM captures WHERE rowid = ?", seq);
      if (why) this.#omit(why);
    };
    for (const capture of scratch.rows<Capture>("captures", "digest IS NULL")) {
      await onStep();
      // A robots.txt has no visit to find it by, and is fetched again anyway.
      if (!(await this.#findBody(capture, crawl))) drop(capture.seq, isRobots(capture) ? undefined : "no-original");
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

  async pageOf({
    url,
    at,
    head: own,
    confirms,
    digest,
    rendered,
    screenshot,
    isCut,
    request,
  }: Capture): Promise<ArchivedPage> {
    const [head, body] = [JSON.parse(confirms ?? own!) as ResponseHead, this.#bodyOf(digest!)];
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
      html: rendered ? await startOf(this.#bodyOf(rendered)) : undefined,
      screenshot: screenshot ? await startOf(this.#bodyOf(screenshot)) : undefined,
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
    const rendered = await this.#keep(block);
    const values = { url, at, rendered, seq, key: urlKey(url) };
    const join = "UPDATE captures SET url = @url, key = @key, rendered = @rendered WHERE rowid = @seq";
    this.#scratch.run(seq === this.#lastSeq ? join : ADD_ROUTE, values);
    this.#lastSeq = 0;
  }

  /** It follows its rendered document. */
  async #addScreenshot(url: string, png: Body): Promise<void> {
    const last = "rowid = (SELECT max(rowid) FROM captures) AND url = ? AND rendered NOT NULL";
    this.#scratch.run(`UPDATE captures SET screenshot = ? WHERE ${last}`, await this.#keep(png), url);
  }

  async #findBody(revisit: Capture, crawl: { store: StoreReader; archive: string } | undefined): Promise<boolean> {
    const own: ResponseHead | null = JSON.parse(revisit.head ?? "null");
    // A 304 has no payload, so a digest that it states may be of nothing.
    const stated =
      revisit.stated && (await hasDigest(() => [], revisit.stated)) && own?.status === 304 ? null : revisit.stated;
    const isVague = !revisit.refersToAt && (!stated || own?.status === 304);
    const named = { ...revisit, stated, isVague: Number(isVague) };
    let original: Pick<Capture, "head" | "digest" | "isCut"> | undefined;
    for (const query of ORIGINALS) original ??= this.#scratch.all<Capture>(query, named)[0];
    original ??= crawl && (await this.#fromCrawl(named, crawl.store, crawl.archive).catch(unlessLost));
    // A redirect is whole without its body.
    if (own && own.status !== 304 && fieldOf(own, "location"))
      original ??= { head: null, digest: await this.#keep(Buffer.alloc(0)), isCut: 0 };
    if (!original) return false;
    const { head, digest, isCut } = original;
    const query = "UPDATE captures SET head = ?, confirms = ?, digest = ?, isCut = ? WHERE rowid = ?";
    this.#scratch.run(query, revisit.head ?? head, own?.status === 304 ? head : null, digest, isCut, revisit.seq);
    return true;
  }

  /** Another tool's ids and digests are not stored, so it goes by the original's URL, and its date or its bytes. */
  async #fromCrawl(
    { refersToKey, refersToAt, stated, at, isVague }: Capture & { isVague: number },
    store: StoreReader,
    archive: string,
  ): Promise<Pick<Capture, "head" | "digest" | "isCut"> | undefined> {
    const isOriginal = async ({ record, revisit, fetchedAt, status }: VisitRecord): Promise<boolean | undefined> => {
      if (refersToAt) return Math.abs(fetchedAt - refersToAt) < 1000;
      if (isVague) return fetchedAt <= at && status === 200;
      const { headers } = await readResponse(archive, revisit ?? record!);
      if (headers.get(STATED_DIGEST.toLowerCase())?.includes(stated!)) return true;
      const { body } = await readResponse(archive, record!);
      return hasDigest(() => body, stated!);
    };
    for (const visit of (await store.history(refersToKey!)).reverse()) {
      if (!visit.record || !(await isOriginal(visit))) continue;
      const stored = await readResponse(archive, visit.record);
      const collector = new BodyCollector(this.#space);
      for await (const chunk of stored.body) collector.add(chunk, visit.bytes);
      const body = collector.finish();
      const { head } = (await parseResponse(Buffer.from(stored.head, "latin1"), this.#space))!;
      const original = {
        head: JSON.stringify(head),
        digest: await this.#keep(body),
        isCut: Number(isCutShort(stored)),
      };
      this.#space.release(body);
      return original;
    }
    return undefined;
  }

  /** Copies a body, once for all captures that have it, and returns its digest. */
  async #keep(body: Body): Promise<string> {
    const digest = await digestOf(body);
    if (this.#scratch.value("SELECT 1 FROM bodies WHERE digest = ?", digest)) return digest;
    const file = body instanceof Uint8Array ? undefined : this.#space.newFile();
    if (file) await link((body as SpooledBody).file, file);
    // Packed, the bodies take about as much temporary room as the files do.
    const bytes = body instanceof Uint8Array ? deflateRawSync(body, { level: isGzip(body) ? 0 : 1 }) : undefined;
    this.#scratch.run("INSERT INTO bodies VALUES (?, ?, ?, ?)", digest, body.length, file, bytes);
    return digest;
  }

  #bodyOf(digest: string): Body {
    const query = "SELECT length, file, bytes FROM bodies WHERE digest = ?";
    const { length, file, bytes } = this.#scratch.all<SpooledBody & { bytes: Buffer | null }>(query, digest)[0]!;
    return bytes ? inflateRawSync(bytes, { chunkSize: length + 64 }) : { file, length };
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
