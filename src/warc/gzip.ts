// Only inflating a gzip member (RFC 1952) tells where it ends.
import { crc32, createInflateRaw, type InflateRaw, inflateRawSync } from "node:zlib";
import { type ByteSource, isGzip } from "../content/http/byte-source.js";
import { gzipHeaderLength } from "../content/http/content-encoding.js";
import { errorCode } from "../model/errors.js";

/** What is wrong with some bytes, in a few words. */
export class BadBytes extends Error {}

export function isBadBytes(error: unknown): boolean {
  return error instanceof BadBytes || errorCode(error).startsWith("Z_");
}

const [MAX_HEADER_LENGTH, TRAILER] = [4096, 8];
/** A member that is no larger in the file is inflated in one step, which is several times quicker than a stream. */
const [SMALL_MEMBER, SMALL_OUTPUT] = [128 * 1024, 1 << 20];
/** Of a larger one. A step's output is held in memory, and can be a thousand times as long. */
const STEP = 64 * 1024;

function inflateSmall(window: Buffer): { buffer: Buffer; engine: InflateRaw } | undefined {
  try {
    return inflateRawSync(window, { info: true, maxOutputLength: SMALL_OUTPUT }) as never;
  } catch {
    return undefined;
  }
}

/** The content of the member that a source begins with. Its last piece comes only once the checksum has proved right. */
export async function* inflateMember(source: ByteSource, onUsed: (bytes: Buffer) => void): AsyncIterable<Buffer> {
  const use = async (count: number): Promise<Buffer> => {
    const bytes = await source.peek(count);
    if (bytes.length < count) throw new BadBytes("it is cut short");
    await source.skip(count);
    onUsed(bytes);
    return bytes;
  };
  const header = await source.peek(MAX_HEADER_LENGTH);
  if (!isGzip(header)) throw new BadBytes("no record starts there");
  await use(gzipHeaderLength(header));

  const output: Buffer[] = [];
  let [size, checksum] = [0, 0];
  const onData = (data: Buffer): void => {
    output.push(data);
    [size, checksum] = [size + data.length, crc32(data, checksum)];
  };
  const small = inflateSmall(await source.peek(SMALL_MEMBER));
  if (small) {
    onData(small.buffer);
    await use(small.engine.bytesWritten);
  } else {
    const engine = createInflateRaw({ chunkSize: 1 << 18 }).on("data", onData);
    const ended = new Promise((resolve) => engine.once("end", resolve));
    try {
      // A trailer follows, so the engine always leaves something of the last step.
      for (let given = 0; engine.bytesWritten === given; ) {
        yield* output.splice(0);
        const chunk = await source.peek(STEP);
        if (chunk.length === 0) throw new BadBytes("it is cut short");
        await new Promise((resolve, reject) =>
          engine.removeAllListeners("error").on("error", reject).write(chunk, resolve),
        );
        await use(engine.bytesWritten - given);
        given += chunk.length;
      }
      await ended;
    } finally {
      engine.destroy();
    }
  }
  const trailer = await use(TRAILER);
  if (trailer.readUInt32LE() !== checksum) throw new BadBytes("wrong checksum");
  if (trailer.readUInt32LE(4) !== size % 2 ** 32) throw new BadBytes("wrong length");
  yield* output;
}
