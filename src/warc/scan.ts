// Finds the records in the bytes of a WARC file that dragline has written.

import { ByteSource } from "../content/http/byte-source.js";
import { DamageError, errorMessage, repairAdvice } from "../model/errors.js";
import { formatCount } from "../model/units.js";
import { BadBytes, inflateMember, isBadBytes } from "./gzip.js";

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
  /** The message without its advice. */
  readonly statement: string;

  constructor(summary: string, statement = summary) {
    super(`${statement}. ${repairAdvice()}`);
    this.summary = summary;
    this.statement = `${statement}.`;
  }
}

const KEPT_BYTES = 1 << 20;

/** Throws unless it is a WARC record of the length that it states. */
function fieldsOf(start: Buffer, size: number): ScannedRecord["field"] {
  const head = start.toString("latin1", 0, Math.max(0, start.indexOf("\r\n\r\n")));
  const field = (name: string): string | undefined => {
    const at = head.indexOf(`\n${name}: `);
    return at < 0 ? undefined : head.slice(at + name.length + 3).split("\r", 1)[0];
  };
  const isWhole = head.startsWith("WARC/1.1\r\n") && head.length + Number(field("Content-Length")) + 8 === size;
  if (!isWhole || !field("WARC-Type")) throw new BadBytes("no valid WARC record");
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
export async function* scan(
  file: string,
  bytes: AsyncIterable<Buffer> | Buffer[],
  offset = 0,
): AsyncIterable<ScannedRecord> {
  const source = new ByteSource(bytes);
  try {
    while ((await source.peek(1)).length > 0) {
      const kept: Buffer[] = [];
      let [length, size] = [0, 0];
      const onUsed = (used: Buffer): void => {
        length += used.length;
      };
      for await (const data of inflateMember(source, onUsed)) {
        if (size < KEPT_BYTES) kept.push(data);
        size += data.length;
      }
      const start = kept.length === 1 ? kept[0]! : Buffer.concat(kept);
      yield { offset, length, start, size, field: fieldsOf(start, size) };
      offset += length;
    }
  } catch (error) {
    if (!isBadBytes(error)) throw error;
    throw new ArchiveDamage(
      `${file} is damaged`,
      `${file} is damaged at byte ${formatCount(offset)} (${errorMessage(error)})`,
    );
  } finally {
    await source.close();
  }
}
