import { createReadStream } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { createGunzip, gunzipSync } from "node:zlib";
import { errorCode, errorMessage, StorageError } from "../model/errors.js";
import type { WarcPosition } from "../model/records.js";

/** A response as it was archived. Its body is still in its Content-Encoding, and can be read once. */
export interface ArchivedResponse {
  headers: Map<string, string[]>;
  body: AsyncIterable<Buffer>;
}

/** A record up to this size is inflated in one step, which is several times quicker than a stream. */
const SMALL_RECORD = 1 << 20;

async function* recordChunks(folder: string, { file, offset, length }: WarcPosition): AsyncGenerator<Buffer> {
  const path = join(folder, file);
  try {
    if (length > SMALL_RECORD) {
      const source = createReadStream(path, { start: offset, end: offset + length - 1 });
      yield* pipeline(source, createGunzip({ chunkSize: 1 << 18 }), () => {});
    } else {
      const handle = await open(path);
      const read = await handle.read(Buffer.allocUnsafe(length), 0, length, offset).finally(() => handle.close());
      yield gunzipSync(read.buffer.subarray(0, read.bytesRead));
    }
  } catch (error) {
    const fault = errorCode(error) === "ENOENT" ? "is missing" : `cannot be read at ${offset} (${errorMessage(error)})`;
    throw new StorageError(`${path} ${fault}. Restore it from a backup.`, { cause: error });
  }
}

function parseFields(head: string): Map<string, string[]> {
  const fields = new Map<string, string[]>();
  for (const line of head.split("\r\n").slice(1)) {
    const colon = line.indexOf(":");
    const name = line.slice(0, colon).toLowerCase();
    fields.set(name, [...(fields.get(name) ?? []), line.slice(colon + 1).trim()]);
  }
  return fields;
}

export async function readResponse(folder: string, position: WarcPosition): Promise<ArchivedResponse> {
  const chunks = recordChunks(folder, position);
  let unread: Buffer = Buffer.alloc(0);

  async function readHead(): Promise<string> {
    while (!unread.includes("\r\n\r\n")) {
      const { value } = await chunks.next();
      if (!value)
        throw new StorageError(`${position.file} has no record at ${position.offset}. Restore it from a backup.`);
      unread = unread.length > 0 ? Buffer.concat([unread, value]) : value;
    }
    const end = unread.indexOf("\r\n\r\n");
    const head = unread.toString("latin1", 0, end);
    unread = unread.subarray(end + 4);
    return head;
  }

  const blockLength = Number(parseFields(await readHead()).get("content-length")?.[0]);
  const head = await readHead();
  async function* body(): AsyncIterable<Buffer> {
    let left = blockLength - head.length - 4;
    try {
      for (let chunk: Buffer | undefined = unread; chunk && left > 0; chunk = (await chunks.next()).value) {
        if (chunk.length > 0) yield chunk.subarray(0, left);
        left -= chunk.length;
      }
    } finally {
      await chunks.return(undefined);
    }
  }
  return { headers: parseFields(head), body: body() };
}
