// Tells bytes that are lost from storage that fails just now. Only the first may be passed over.
import { OutageError, StorageError } from "../model/errors.js";
import { FetchError } from "../model/fetcher.js";
import type { WarcPosition } from "../model/records.js";
import { plural } from "../model/units.js";
import { type ScannedRecord, scanning } from "./scan.js";
import { openSegments } from "./segments.js";

const PIECE = 1 << 22;

/**
 * Tells of the records in a range of a file, up to the first that is not whole, and returns what is wrong there.
 * It throws if the storage gives no response.
 */
export async function scanUntilDamage(
  archive: string,
  { file, offset, length }: WarcPosition,
  onRecord: (record: ScannedRecord) => void,
): Promise<string | undefined> {
  const segments = await openSegments(archive);
  let [read, isReading] = [0, false];
  let lack: string | undefined;
  async function* stored(): AsyncIterable<Buffer> {
    while (read < length && !lack) {
      isReading = true;
      const piece = await segments.read({ file, offset: offset + read, length: Math.min(PIECE, length - read) });
      isReading = false;
      read += piece?.length ?? 0;
      if (piece?.length) yield piece;
      else lack = `${segments.describe(file)} is ${piece ? "cut short" : "missing"}`;
    }
  }
  try {
    for await (const _ of scanning(file, stored(), (record) =>
      onRecord({ ...record, offset: offset + record.offset }),
    ));
    return lack;
  } catch (error) {
    if (isReading || !(error instanceof StorageError)) throw error;
    return lack ?? `${segments.describe(file)} is damaged`;
  }
}

/** Why reading a record's body has failed, if a second look shows that it always will. */
export async function damageBehind(error: unknown, archive: string, record: WarcPosition): Promise<string | undefined> {
  if (error instanceof FetchError) return error.message;
  if (!(error instanceof StorageError) || error instanceof OutageError) return undefined;
  return scanUntilDamage(archive, record, () => {});
}

/** Counts the pages that one command leaves out because their bodies are lost. */
export class LostPages {
  count = 0;
  #example = "";

  add(url: string, damage: string): void {
    if (this.count++ === 0) this.#example = `${url} (${damage})`;
  }

  report(warn: ((message: string) => void) | undefined): void {
    if (this.count === 0) return;
    const which = `${this.count > 1 ? ", such as" : ":"} ${this.#example}`;
    warn?.(
      `Left out ${plural(this.count, "page")} that cannot be read from the archive${which}. Run \`dragline repair\`.`,
    );
  }
}
