import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { startsAsPackage } from "../../content/documents/containers.js";
import { isFollowed } from "../../content/documents/registry.js";
import { asBuffer } from "../../content/http/byte-source.js";
import {
  type Codings,
  codingsOf,
  decode,
  decodeQuickly,
  decodingTimeout,
} from "../../content/http/content-encoding.js";
import { offeredFileName } from "../../content/http/headers.js";
import { documentTypeOf, isCodeType, type MediaType, mediaTypeOf } from "../../content/http/media-type.js";
import { type UrlList, UrlListReader } from "../../content/lists/sitemap.js";
import { type Body, FetchError, type FetchResponse, header } from "../../model/fetcher.js";
import { LIMITS } from "../../model/limits.js";
import { formatSize } from "../../model/units.js";
import { fileNameOf } from "../../url/key.js";

export interface ReadOptions {
  /** The body was asked for as a sitemap or a feed, so its type counts for little. */
  expectList: boolean;
  /** Whether scripts and JSON are read, or else any body at all, since it was asked for as a script. */
  code?: "typed" | "any";
  maxSize: number;
  timeoutMs: number;
}

/** As much of a decoded body as its links need. */
export interface ReadBody {
  media: MediaType;
  /** Empty for a type that holds no links. They are valid only until the next body is read, so not after an `await`. */
  bytes: Buffer;
  list: UrlList | undefined;
  /** The body is longer than `bytes`, which would have been needed whole. */
  cut: boolean;
}

/** How much of a body the MIME Sniffing Standard looks at. */
const SNIFFED_BYTES = 1445;
const NOTHING = Buffer.alloc(0);

class BodyReader {
  readonly #media: MediaType;
  /** Set if only the rest of the body can tell whether it is a document. */
  readonly #sniffAgain: ((whole: Buffer) => MediaType) | undefined;
  readonly #list: UrlListReader | undefined;
  readonly #chunks: Buffer[] = [];
  #room: number;
  #cut = false;

  constructor(response: FetchResponse, start: Buffer, { expectList, code }: ReadOptions) {
    const noSniff = /^nosniff\s*(,|$)/i.test(header(response, "x-content-type-options") ?? "");
    const name = (): string => offeredFileName(header(response, "content-disposition")) ?? fileNameOf(response.url);
    const sniff = (bytes: Buffer): MediaType =>
      mediaTypeOf(response.headers.get("content-type") ?? [], bytes, noSniff, name);
    this.#media = sniff(start);
    const { essence, charset } = this.#media;
    const type = documentTypeOf(essence);
    const isPage = type === "html";
    const isCode = code === "any" || (code === "typed" && isCodeType(essence));
    this.#sniffAgain = !type && startsAsPackage(start) ? sniff : undefined;
    const hasLinks = isPage || isCode || isFollowed(type) || essence === "text/css";
    this.#room = hasLinks || this.#sniffAgain ? LIMITS.parsedBytes : 0;
    // Scripts that write feeds often leave the type at text/html, and storage services know no types at all.
    const isVague = isPage || type === "text" || essence.endsWith("/octet-stream");
    const mayBeList = isVague ? startsAsXml(start) : type === undefined && essence.endsWith("xml");
    if (expectList || mayBeList) this.#list = new UrlListReader({ url: response.url, charset, plainText: expectList });
  }

  get wantsMore(): boolean {
    return (this.#room > 0 && !this.#cut) || this.#list?.done === false;
  }

  write(chunk: Buffer): void {
    this.#list?.write(chunk);
    if (this.#room === 0 || this.#cut) return;
    this.#cut = chunk.length >= this.#room;
    this.#chunks.push(this.#cut ? chunk.subarray(0, this.#room) : chunk);
    this.#room -= this.#chunks.at(-1)!.length;
  }

  end(): ReadBody {
    const list = this.#list?.end();
    if (list?.format) return { media: this.#media, bytes: NOTHING, list, cut: false };
    const bytes = this.#chunks.length === 1 ? this.#chunks[0]! : Buffer.concat(this.#chunks);
    const media = this.#sniffAgain?.(bytes) ?? this.#media;
    if (this.#sniffAgain && !documentTypeOf(media.essence))
      return { media, bytes: NOTHING, list: undefined, cut: false };
    return { media, bytes, list: undefined, cut: this.#cut };
  }
}

function startsAsXml(start: Buffer): boolean {
  const at = start.indexOf(0x3c);
  return at >= 0 && (start[at + 1] === 0x3f || /^<(rss|feed|urlset|sitem)/.test(start.toString("latin1", at, at + 7)));
}

/** A gzipped sitemap that is a seed or a link's target has only its name to tell it from any other archive. */
function namesPackedSitemap(url: string): boolean {
  return url.endsWith(".gz") && /sitemap(?!.*\.tar\.)/i.test(url.slice(url.lastIndexOf("/")));
}

export function chunksOf(body: Body): AsyncIterable<Uint8Array> | Iterable<Uint8Array> {
  return body instanceof Uint8Array ? [body] : createReadStream(body.file, { highWaterMark: 256 * 1024 });
}

export async function digestOf(body: Body): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of chunksOf(body)) hash.update(chunk);
  return hash.digest("hex");
}

/** The start of a body, without its Content-Encoding. */
export async function decodedBody({ body, headers }: FetchResponse, limit: number, deadline?: number): Promise<Buffer> {
  return (await decode(chunksOf(body), codingsOf(headers), deadline)).collect(limit);
}

/** Large bodies take turns, so that a thread holds only one of them decoded. */
let largeBodyTurn: Promise<unknown> = Promise.resolve();

/** Decodes a body within the limits on size and time. Fails with a `FetchError`. */
export function readBody(response: FetchResponse, given: ReadOptions): ReadBody | Promise<ReadBody> {
  const { body, url } = response;
  const options = namesPackedSitemap(url) ? { ...given, expectList: true } : given;
  const codings = codingsOf(response.headers, options.expectList);
  const whole = body instanceof Uint8Array ? decodeQuickly(asBuffer(body), codings, options.maxSize, true) : undefined;
  if (whole) {
    const reader = new BodyReader(response, whole, options);
    reader.write(whole);
    return reader.end();
  }
  const result = largeBodyTurn.then(() => readStreaming(response, codings, options));
  largeBodyTurn = result.then(
    () => {},
    () => {},
  );
  return result;
}

async function readStreaming(response: FetchResponse, codings: Codings, options: ReadOptions): Promise<ReadBody> {
  const deadline = Date.now() + options.timeoutMs;
  const source = await decode(chunksOf(response.body), codings, deadline);
  const reader = new BodyReader(response, await source.peek(SNIFFED_BYTES), options);
  let size = 0;
  for await (const chunk of source) {
    size += chunk.length;
    if (size > options.maxSize) {
      throw new FetchError("too-large", `the body decodes to more than --max-size ${formatSize(options.maxSize)}`);
    }
    if (Date.now() > deadline) throw decodingTimeout();
    reader.write(chunk);
    // A body without a coding was measured as it came.
    if (!reader.wantsMore && codings.declared.length === 0 && !codings.expectText) break;
  }
  return reader.end();
}
