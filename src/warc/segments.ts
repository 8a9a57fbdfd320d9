import { randomUUID } from "node:crypto";
import { StorageError } from "../model/errors.js";
import type { Body } from "../model/fetcher.js";
import type { WarcPosition } from "../model/records.js";

/**
 * The files of an archive, in a folder or a bucket. Names may hold slashes.
 * A call throws `OutageError` when the same call may succeed later, and never waits for that itself.
 */
export abstract class Segments {
  /** Names a file in a message. */
  abstract describe(name: string): string;
  /** Once it returns, the file is durable. Until then it is whole or absent. A spooled body's file is left in place. */
  abstract put(name: string, body: Body): Promise<void>;
  /** Fewer bytes if the file ends early, and undefined if there is no such file. */
  abstract read(position: WarcPosition): Promise<Buffer | undefined>;
  /** The names that start with `prefix`, in no order. An abandoned `put` may have left its name with a suffix. */
  abstract list(prefix: string): AsyncIterable<string>;
  /** A name that is not there is no error. */
  abstract remove(names: Iterable<string>): Promise<void>;
  /** Gives a file another name. One that is not there is no error. */
  abstract move(name: string, to: string): Promise<void>;
  protected abstract prepare(): Promise<void>;

  /** Closes a folder at the top to other users. Who may read a bucket is up to its policy. */
  async keepPrivate(_folder: string): Promise<void> {}

  /** Writes, reads and deletes a file. Only this makes the archive's folder: `put` takes its absence for a lost mount. */
  async probe(): Promise<void> {
    const file = `probe-${randomUUID()}`;
    const bytes = Buffer.from(file);
    await this.prepare();
    await this.put(file, bytes);
    const read = await this.read({ file, offset: 1, length: bytes.length - 1 }).finally(() => this.remove([file]));
    if (!read?.equals(bytes.subarray(1))) {
      throw new StorageError(`${this.describe("")} does not give back what was written to it. Check --archive.`);
    }
  }
}
