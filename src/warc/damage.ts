// Tells bytes that are lost from storage that fails just now. Only the first may be passed over.

import { DraglineError, OutageError, StorageError } from "../model/errors.js";
import { FetchError } from "../model/fetcher.js";
import type { WarcPosition } from "../model/records.js";
import { plural } from "../model/units.js";
import { readBytes } from "./reader.js";
import type { ScannedRecord } from "./scan.js";
import { ArchiveDamage, scan } from "./scan.js";
import { openSegments } from "./segments.js";

/**
 * Tells of the records in a range of a file, up to the first that is not whole, and returns what is wrong there.
 * It throws if the storage gives no response.
 */
export async function scanUntilDamage(
  archive: string,
  range: WarcPosition,
  onRecord?: (record: ScannedRecord) => void,
  onBytes?: (count: number) => void,
): Promise<ArchiveDamage | undefined> {
  // The scan reads ahead, and must get through the records before a cut before it hears of that.
  let cut: ArchiveDamage | undefined;
  async function* upToCut(): AsyncIterable<Buffer> {
    try {
      for await (const piece of readBytes(archive, range)) {
        onBytes?.(piece.length);
        yield piece;
      }
    } catch (error) {
      if (!(error instanceof ArchiveDamage)) throw error;
      cut = error;
    }
  }
  const path = (await openSegments(archive)).describe(range.file);
  try {
    for await (const record of scan(path, upToCut(), range.offset)) onRecord?.(record);
    return cut;
  } catch (error) {
    if (!(error instanceof ArchiveDamage)) throw error;
    return cut ?? error;
  }
}

/** Why reading a record's body has failed, if a second look shows that it always will. */
export async function damageBehind(error: unknown, archive: string, record: WarcPosition): Promise<string | undefined> {
  if (error instanceof FetchError) return error.message;
  if (!(error instanceof StorageError) || error instanceof OutageError) return undefined;
  return (await scanUntilDamage(archive, record))?.summary;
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

/** For a `catch`: a page whose body cannot be read is compared with none. */
export function unlessLost(error: unknown): undefined {
  if (!(error instanceof DraglineError || error instanceof FetchError) || error instanceof OutageError) throw error;
}
