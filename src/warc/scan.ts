// Finds the records in the bytes of a WARC file. Only inflating a gzip member tells where it ends.
import { crc32, createInflateRaw, type InflateRaw, inflateRawSync } from "node:zlib";
import { ByteSource } from "../content/http/byte-source.js";
import { DamageError, errorCode, errorMessage, repairAdvice } from "../model/errors.js";

export interface ScannedRecord {
  offset: number;
  length: number;
  /** The record, or of a large one enough to hold its heads. */
  start: Buffer;
  /** Of the whole record, inflated. */
  size: number;
  /** Looks up a field of the record's own header. */
  field(name: string): string | undefined;
}

/** Bytes of an archive that are lost for good. */
export class ArchiveDamage extends DamageError {
  /** The file and its state, in a few words. */
  readonly summary: string;

  constructor(summary: string, statement = summary) {
    super(`${statement}. ${repairAdvice()}`);
    this.summary = summary;
  }
}

interface Inflated {
  start: Buffer;
  size: number;
  checksum: number;
  /** The bytes of the source that it took. */
  used: number;
}

class Damage extends Error {}

/** RFC 1952, section 2.3. The members that dragline writes have no optional fields. */
const [GZIP_OPENING, GZIP_HEADER, GZIP_TRAILER] = [0x1f8b0800, 10, 8];
/** A record that is no larger in the file is inflated in one step, which is several times quicker than a stream. */
const SMALL_RECORD = 128 * 1024;
const KEPT_BYTES = 1 << 20;

async function inflateSmall(source: ByteSource): Promise<Inflated | undefined> {
  const window = await source.peek(SMALL_RECORD);
  let result: { buffer: Buffer; engine: InflateRaw };
  try {
    result = inflateRawSync(window, { info: true, maxOutputLength: KEPT_BYTES }) as unknown as typeof result;
  } catch {
    return undefined;
  }
  const { buffer, engine } = result;
  await source.skip(engine.bytesWritten);
  return { start: buffer, size: buffer.length, checksum: crc32(buffer), used: engine.bytesWritten };
}

async function inflateLarge(source: ByteSource): Promise<Inflated> {
  const kept: Buffer[] = [];
  let [size, checksum, given] = [0, 0, 0];
  const engine = createInflateRaw({ chunkSize: 1 << 18 }).on("data", (data: Buffer) => {
    if (size < KEPT_BYTES) kept.push(data);
    [size, checksum] = [size + data.length, crc32(data, checksum)];
  });
  const ended = new Promise((resolve) => engine.once("end", resolve));
  try {
    // A trailer follows, so the engine always leaves something of the last chunk.
    while (engine.bytesWritten === given) {
      const chunk = await source.read();
      if (!chunk) throw new Damage("it is cut short");
      await new Promise((resolve, reject) =>
        engine.removeAllListeners("error").on("error", reject).write(chunk, resolve),
      );
      given += chunk.length;
      source.unread(chunk.subarray(chunk.length - (given - engine.bytesWritten)));
    }
    await ended;
    return { start: Buffer.concat(kept), size, checksum, used: engine.bytesWritten };
  } finally {
    engine.destroy();
  }
}

/** Throws unless it is a WARC record of the length that it states. */
function fieldsOf({ start, size }: Inflated): ScannedRecord["field"] {
  const head = start.toString("latin1", 0, Math.max(0, start.indexOf("\r\n\r\n")));
  const field = (name: string): string | undefined => {
    const at = head.indexOf(`\n${name}: `);
    return at < 0 ? undefined : head.slice(at + name.length + 3).split("\r", 1)[0];
  };
  const isWhole = head.startsWith("WARC/1.1\r\n") && head.length + Number(field("Content-Length")) + 8 === size;
  if (!isWhole || !field("WARC-Type")) throw new Damage("no valid WARC record");
  return field;
}

/** The HTTP message in a request, response or revisit record. Of a large one, the body is only its start. */
export function httpMessageOf({ start, size }: ScannedRecord): { head: string; body: Buffer } {
  const block = start.subarray(start.indexOf("\r\n\r\n") + 4, size - 4);
  const end = block.indexOf("\r\n\r\n");
  const head = block.toString("latin1", 0, end < 0 ? undefined : end);
  return { head, body: block.subarray(head.length + 4) };
}

/** The records in the bytes that a WARC file has from an offset on. Throws `ArchiveDamage` at the first that is not whole. */
export async function* scan(file: string, bytes: AsyncIterable<Buffer>, offset = 0): AsyncIterable<ScannedRecord> {
  const source = new ByteSource(bytes);
  try {
    for (let header = await source.peek(GZIP_HEADER); header.length > 0; header = await source.peek(GZIP_HEADER)) {
      if (header.length < GZIP_HEADER || header.readUInt32BE() !== GZIP_OPENING)
        throw new Damage("no record starts there");
      await source.skip(GZIP_HEADER);
      const inflated = (await inflateSmall(source)) ?? (await inflateLarge(source));
      const trailer = await source.peek(GZIP_TRAILER);
      if (trailer.length < GZIP_TRAILER || trailer.readUInt32LE() !== inflated.checksum)
        throw new Damage("wrong checksum");
      if (trailer.readUInt32LE(4) !== inflated.size % 2 ** 32) throw new Damage("wrong length");
      await source.skip(GZIP_TRAILER);
      const length = GZIP_HEADER + inflated.used + GZIP_TRAILER;
      yield { offset, length, start: inflated.start, size: inflated.size, field: fieldsOf(inflated) };
      offset += length;
    }
  } catch (error) {
    if (!(error instanceof Damage) && !errorCode(error).startsWith("Z_")) throw error;
    throw new ArchiveDamage(`${file} is damaged`, `${file} is damaged at ${offset} (${errorMessage(error)})`);
  } finally {
    await source.close();
  }
}
