import { DamageError, repairAdvice } from "../../model/errors.js";
import type { WarcPosition } from "../../model/records.js";
import { Scratch } from "../../store/sqlite/scratch.js";
import { readBytes } from "../../warc/reader.js";
import { fieldsOf, type ScannedRecord, scanning } from "../../warc/scan.js";

/** What the header of a WARC record says. */
export interface Held {
  type: string;
  url: string | null;
  /** Of the payload, in hexadecimal. */
  digest: string | null;
}

/** The records that an archive really holds, in a temporary table. */
export class Holdings {
  records = 0;
  /** The offset from which a damaged file could not be read. */
  readonly #readUpTo = new Map<string, number>();
  readonly #archive: string;
  readonly #scratch = new Scratch();

  constructor(archive: string) {
    this.#archive = archive;
    this.#scratch.exec(`CREATE TABLE records (
      file TEXT, offset INTEGER, length INTEGER, type TEXT, url TEXT, digest TEXT, PRIMARY KEY (file, offset)
    ) WITHOUT ROWID`);
  }

  /** Reads a file up to its committed length. Returns what is wrong with it, if anything is. */
  async read(file: string, length: number, onBytes: (count: number) => void): Promise<string | undefined> {
    let end = 0;
    const onRecord = (record: ScannedRecord): void => {
      this.#add(file, record);
      end = record.offset + record.length;
    };
    // The scan reads ahead, and must get through the records before a cut before it hears of that.
    let cut: DamageError | undefined;
    async function* upToCut(bytes: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
      try {
        yield* bytes;
      } catch (error) {
        if (!(error instanceof DamageError)) throw error;
        cut = error;
      }
    }
    try {
      const bytes = upToCut(readBytes(this.#archive, { file, offset: 0, length }));
      for await (const chunk of scanning(file, bytes, onRecord)) onBytes(chunk.length);
      if (cut) throw cut;
      return undefined;
    } catch (error) {
      // An archive that cannot be reached is not damaged.
      if (!(error instanceof DamageError)) throw error;
      this.#readUpTo.set(file, end);
      return (cut ?? error).message;
    }
  }

  /** "unreadable" if it lies in or after the damage to a file. */
  at({ file, offset, length }: WarcPosition): Held | "unreadable" | undefined {
    if (offset >= (this.#readUpTo.get(file) ?? Infinity)) return "unreadable";
    const query = "SELECT type, url, digest FROM records WHERE file = ? AND offset = ? AND length = ?";
    return this.#scratch.sql(query).get(file, offset, length) as Held | undefined;
  }

  close(): void {
    this.#scratch.close();
  }

  #add(file: string, record: ScannedRecord): void {
    const { offset, length } = record;
    const field = fieldsOf(record);
    if (!field) throw new DamageError(`${file} holds no valid WARC record at ${offset}. ${repairAdvice()}`);
    const digest = field("WARC-Payload-Digest")?.replace("sha256:", "");
    this.#scratch
      .sql("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?)")
      .run(file, offset, length, field("WARC-Type"), field("WARC-Target-URI"), digest);
    this.records++;
  }
}
