import { open } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { createGunzip, gunzipSync } from "node:zlib";
import { DraglineError, errorCode, errorMessage, StorageError } from "../model/errors.js";
import type { WarcPosition } from "../model/records.js";

/** A response as it was archived. Its body is still in its Content-Encoding, and can be read once. */
export interface ArchivedResponse {
  headers: Map<string, string[]>;
  body: AsyncIterable<Buffer>;
}

/** A record up to this size is inflated in one step, which is several times quicker than a stream. */
const SMALL_RECORD = 1 << 20;

function explain(error: unknown, archive: string, { file, offset }: WarcPosition): unknown {
  if (error instanceof DraglineError) return error;
  const fault = errorCode(error) === "ENOENT" ? "is missing" : `cannot be read at ${offset} (${errorMessage(error)})`;
  return new StorageError(`${join(archive, file)} ${fault}. Restore it from a backup.`, { cause: error });
}

async function* fileBytes(folder: string, { file, offset, length }: WarcPosition): AsyncIterable<Buffer> {
  const handle = await open(join(folder, file));
  try {
    for (let done = 0; done < length; ) {
      const size = Math.min(SMALL_RECORD, length - done);
      const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(size), 0, size, offset + done);
      if (bytesRead === 0) return;
      done += bytesRead;
      yield buffer.subarray(0, bytesRead);
    }
  } finally {
    await handle.close();
  }
}

/** Any range of a file of the archive, as it is stored. */
export async function* readBytes(archive: string, position: WarcPosition): AsyncIterable<Buffer> {
  let left = position.length;
  try {
    for await (const chunk of fileBytes(archive, position)) {
      left -= chunk.length;
      yield chunk;
    }
    if (left > 0) throw new Error(`it ends ${left} bytes early`);
  } catch (error) {
    throw explain(error, archive, position);
  }
}

async function* recordChunks(archive: string, position: WarcPosition): AsyncGenerator<Buffer> {
  const bytes = readBytes(archive, position);
  try {
    if (position.length > SMALL_RECORD) {
      yield* pipeline(bytes, createGunzip({ chunkSize: 1 << 18 }), () => {});
    } else {
      const chunks: Buffer[] = [];
      for await (const chunk of bytes) chunks.push(chunk);
      yield gunzipSync(chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks));
    }
  } catch (error) {
    throw explain(error, archive, position);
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

export async function readResponse(archive: string, position: WarcPosition): Promise<ArchivedResponse> {
  const chunks = recordChunks(archive, position);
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
