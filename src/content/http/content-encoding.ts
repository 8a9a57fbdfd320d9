import type { Transform } from "node:stream";
import zlib from "node:zlib";
import { errorCode } from "../../model/errors.js";
import { FetchError } from "../../model/fetcher.js";
import { LIMITS } from "../../model/limits.js";
import { ByteSource, isGzip } from "./byte-source.js";
import { gunzipBorrowed } from "./inflater.js";

type Engine = Transform & zlib.Zlib;

/** The layers to take off a body, outermost first. */
export interface Codings {
  declared: string[];
  /** The content should be text, so a gzip signature under the declared layers is one more layer. */
  expectText: boolean;
}

const CODING = /(?<![^\s,])(?:gzip|x-gzip|deflate|br|zstd)(?![^\s,])/g;
const TEXT_TYPE = /^\s*(text\/|application\/([\w.-]+\+)?(xml|json|javascript))/i;
const OUTPUT = { chunkSize: 64 * 1024 };
/** Bodies that decode to more than this take the streaming way. */
const QUICK_BYTES = 8 << 20;
const SAMPLE_BYTES = 256;
const ZSTD_MAGIC = 0xfd2fb528;

/** Names that are no coding, such as `none` or `UTF-8`, are passed over as browsers do. */
export function codingsOf(headers: ReadonlyMap<string, string[]>, expectText = false): Codings {
  const given = headers.get("content-encoding")?.join(",").toLowerCase() ?? "";
  return {
    declared: given.match(CODING)?.reverse() ?? [],
    expectText: expectText || TEXT_TYPE.test(headers.get("content-type")?.at(-1) ?? ""),
  };
}

/**
 * Decodes a small, well-formed body in one step. Returns undefined for all others, which `decode` handles.
 * With `borrow`, the result may be overwritten by the next call.
 */
export function decodeQuickly(
  body: Buffer,
  { declared, expectText }: Codings,
  maxBytes: number,
  borrow = false,
): Buffer | undefined {
  const maxOutputLength = Math.max(1, Math.min(maxBytes, QUICK_BYTES));
  let decoded = body;
  try {
    if (declared.length === 1 && isGzip(body)) {
      // The trailer gives the size, so that the output is one buffer and needs no joining.
      const chunkSize = Math.min(Math.max(body.readUInt32LE(body.length - 4) + 1, 64), QUICK_BYTES);
      decoded = (borrow ? gunzipBorrowed(body) : undefined) ?? zlib.gunzipSync(body, { chunkSize, maxOutputLength });
      if (decoded.length > maxOutputLength) return undefined;
    } else if (declared.length === 1 && declared[0] === "br") {
      decoded = zlib.brotliDecompressSync(body, { ...OUTPUT, maxOutputLength });
    } else if (declared.length > 0) return undefined;
  } catch {
    return undefined;
  }
  return expectText && isGzip(decoded) ? undefined : decoded;
}

/**
 * Decodes a body of any size in bounded memory. Throws a `FetchError` if it is cut short or corrupt, or is still
 * being decoded at `deadline`. That is checked here, since a stream can run for ever without any output.
 */
export async function decode(
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  codings: Codings,
  deadline = Infinity,
): Promise<ByteSource> {
  let source = new ByteSource(chunks);
  for (let layer = 0; ; layer++) {
    const start = await source.peek(SAMPLE_BYTES);
    const declared = codings.declared[layer];
    if (!declared && !(codings.expectText && isGzip(start))) return source;
    if (layer >= LIMITS.contentEncodings) {
      await source.close();
      throw new FetchError("bad-response", `the body is compressed more than ${LIMITS.contentEncodings} times over`);
    }
    const decoded = decodeLayer(source, start, declared, deadline);
    if (decoded) source = new ByteSource(closing(source, decoded));
  }
}

/** Goes by what the bytes are where that can be told, since servers often name the wrong coding. */
function decodeLayer(
  source: ByteSource,
  start: Buffer,
  declared: string | undefined,
  deadline: number,
): AsyncIterable<Buffer> | undefined {
  if (isGzip(start)) return gunzip(source, deadline);
  if (isPlainText(start, declared)) return undefined;
  if (declared === "br") return run(source, zlib.createBrotliDecompress(OUTPUT), deadline);
  if (declared === "zstd") return unzstd(source, deadline);
  if (isZlib(start)) return inflate(source, 2, deadline);
  return declared === "deflate" ? inflate(source, 0, deadline) : undefined;
}

function isZlib(start: Buffer): boolean {
  return start.length >= 2 && (start[0]! & 0x8f) === 8 && start.readUInt16BE(0) % 31 === 0;
}

/** Compressed data is full of control bytes, but a short body may have none by chance, so it also gets a trial. */
function isPlainText(start: Buffer, declared: string | undefined): boolean {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: text has none of these
  if (/[\0-\x08\x0e-\x1a]/.test(start.toString("latin1"))) return false;
  const { BROTLI_OPERATION_FLUSH, Z_SYNC_FLUSH } = zlib.constants;
  const flush = declared === "br" ? BROTLI_OPERATION_FLUSH : Z_SYNC_FLUSH;
  const options = { maxOutputLength: OUTPUT.chunkSize, ...(start.length === SAMPLE_BYTES && { finishFlush: flush }) };
  try {
    // An empty brotli stream is a single byte.
    if (declared === "br") return zlib.brotliDecompressSync(start, options).length === 0 && start.length !== 1;
    if (declared === "zstd") return !isZstd(start);
    return zlib.inflateRawSync(start.subarray(isZlib(start) ? 2 : 0), options).length === 0;
  } catch (error) {
    return errorCode(error) !== "ERR_BUFFER_TOO_LARGE";
  }
}

export function decodingTimeout(): FetchError {
  return new FetchError("timeout", "decoding the body took longer than --timeout");
}

function zstdEngine(): Engine {
  const { createZstdDecompress } = zlib as { createZstdDecompress?: (options: object) => Engine };
  if (createZstdDecompress) return createZstdDecompress(OUTPUT);
  throw new FetchError("bad-response", "the body is compressed with zstd, which needs Node.js 22.15 or later");
}

/** RFC 8878, section 3.1: a frame, or one that only carries notes. */
function isZstd(start: Buffer): boolean {
  return start.length >= 4 && (start.readUInt32LE(0) === ZSTD_MAGIC || start.readUInt32LE(0) >>> 4 === 0x184d2a5);
}

async function* unzstd(source: ByteSource, deadline: number): AsyncIterable<Buffer> {
  if (!isZstd(await source.peek(4))) throw corrupt();
  while (isZstd(await source.peek(4))) yield* run(new ByteSource(zstdFrame(source)), zstdEngine(), deadline);
}

/** The bytes of one frame, by the lengths in its headers. Node's decoder does not notice when some are missing. */
async function* zstdFrame(source: ByteSource): AsyncIterable<Buffer> {
  const peek = async (count: number): Promise<Buffer> => {
    const bytes = await source.peek(count);
    if (bytes.length < count) throw cutShort();
    return bytes;
  };
  const take = async (count: number): Promise<Buffer> => {
    const bytes = await peek(count);
    await source.skip(count);
    return bytes;
  };
  const start = await peek(8);
  if (start.readUInt32LE(0) !== ZSTD_MAGIC) {
    for (let left = 8 + start.readUInt32LE(4); left > 0; left -= OUTPUT.chunkSize)
      await take(Math.min(left, OUTPUT.chunkSize));
    return;
  }
  const flags = start[4]!;
  const isOneSegment = (flags >> 5) & 1;
  yield await take(6 - isOneSegment + [0, 1, 2, 4][flags & 3]! + [isOneSegment, 2, 4, 8][flags >> 6]!);
  for (let isLast = 0; !isLast; ) {
    const header = (await peek(3)).readUIntLE(0, 3);
    const isOneByte = ((header >> 1) & 3) === 1;
    isLast = header & 1;
    yield await take(3 + (isOneByte ? 1 : header >> 3) + (isLast && flags & 4 ? 4 : 0));
  }
}

function cutShort(): FetchError {
  return new FetchError("truncated", "the compressed body ends too soon", true);
}

function corrupt(): FetchError {
  return new FetchError("bad-response", "the compressed body is corrupt");
}

async function* closing(source: ByteSource, output: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  try {
    yield* output;
  } finally {
    await source.close();
  }
}

/** Only the deflate stream counts. Its wrapper's checksum may be wrong or missing, as browsers allow. */
async function* inflate(source: ByteSource, headerBytes: number, deadline: number): AsyncIterable<Buffer> {
  await source.skip(headerBytes);
  yield* run(source, zlib.createInflateRaw(OUTPUT), deadline);
}

async function* gunzip(source: ByteSource, deadline: number): AsyncIterable<Buffer> {
  while (isGzip(await source.peek(3))) {
    yield* inflate(source, gzipHeaderLength(await source.peek(4096)), deadline);
    await source.skip(8);
  }
}

/** RFC 1952, section 2.3. */
export function gzipHeaderLength(start: Buffer): number {
  const flags = start[3] ?? 0;
  let length = 10;
  if (flags & 4) length += 2 + (start[10] ?? 0) + 256 * (start[11] ?? 0);
  for (const zeroTerminated of [8, 16]) if (flags & zeroTerminated) length = start.indexOf(0, length) + 1;
  return flags & 2 ? length + 2 : length;
}

/** Feeds an engine until its stream ends, and leaves what follows that in the source. */
async function* run(source: ByteSource, engine: Engine, deadline: number): AsyncIterable<Buffer> {
  const feed = async (): Promise<void> => {
    for (let chunk = await source.read(); chunk; chunk = await source.read()) {
      if (Date.now() > deadline) throw decodingTimeout();
      const before = engine.bytesWritten;
      await new Promise((written) => engine.write(chunk, written));
      const used = engine.bytesWritten - before;
      if (used < chunk.length || engine.destroyed) return source.unread(chunk.subarray(used));
    }
    engine.end();
  };
  const feeding = feed().catch((error) => engine.destroy(error));
  try {
    yield* engine;
    await feeding;
  } catch (error) {
    if (errorCode(error) === "Z_BUF_ERROR") throw cutShort();
    if (/^(Z_|ERR__ERROR|ZSTD)/.test(errorCode(error))) throw corrupt();
    throw error;
  }
}
