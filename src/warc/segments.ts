import { randomUUID } from "node:crypto";
import { chmod, mkdir, open, opendir, rename, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { errorCode, errorMessage, OutageError, StorageError, unlessMissing } from "../model/errors.js";
import type { WarcPosition } from "../model/records.js";
import { isBucket } from "./address.js";
import { syncFolder } from "./files.js";

/** The bytes of a file, of any length. */
export type Content = Uint8Array | AsyncIterable<Uint8Array>;

/**
 * The objects of an archive, in a folder or a bucket. Names may hold slashes.
 * A call throws `OutageError` when the same call may succeed later.
 */
export abstract class Segments {
  /** Names a file in a message. */
  abstract describe(name: string): string;
  /** Once it returns, the file is durable. Until then it is whole or absent. */
  abstract put(name: string, content: Content): Promise<void>;
  /** Fewer bytes if the file ends early, and undefined if there is no such file. */
  abstract read(position: WarcPosition): Promise<Buffer | undefined>;
  /** The names that start with `prefix` and sort behind `after`, in no order. */
  abstract list(prefix: string, after?: string): AsyncIterable<string>;
  /** The same names, with their files' lengths. */
  abstract sizes(prefix: string): AsyncIterable<[name: string, length: number]>;
  /** Frees the room of each `put` under `prefix` that has not ended, and makes it fail if it is still under way. */
  abstract abortPuts(prefix: string): Promise<void>;
  /** A name that is not there is no error. */
  abstract remove(names: Iterable<string>): Promise<void>;
  /** Gives a file another name. One that is not there is no error. */
  abstract move(name: string, to: string): Promise<void>;
  protected abstract prepare(): Promise<void>;

  /** The same archive for long work: a call waits out a spell of failures, until `signal` aborts. */
  patient(_signal?: AbortSignal): Segments {
    return this;
  }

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

/** What a network file system answers while its server is away, or when it is not mounted. */
const OUTAGE_CODE = /^E(NOENT|STALE|TIMEDOUT|NOTCONN|HOST|NET|CONN)/;

const UNFINISHED = /\.[\da-f-]{36}\.tmp$/;

class FolderSegments extends Segments {
  readonly #root: string;

  constructor(root: string) {
    super();
    this.#root = root;
  }

  describe(name: string): string {
    return join(this.#root, name);
  }

  protected async prepare(): Promise<void> {
    await mkdir(this.#root, { recursive: true }).catch((error) => this.#fail(error, "written"));
  }

  async put(name: string, content: Content): Promise<void> {
    const unfinished = join(this.#root, `${name}.${randomUUID()}.tmp`);
    try {
      const folder = await this.#makeFolders(name.split("/").slice(0, -1));
      const file = await open(unfinished, "wx");
      await writeFile(file, content)
        .then(() => file.datasync())
        .finally(() => file.close());
      await rename(unfinished, join(this.#root, name));
      await syncFolder(folder);
    } catch (error) {
      await rm(unfinished, { force: true }).catch(() => {});
      // Without a code it is the content's error, and not the folder's.
      if (!errorCode(error)) throw error;
      this.#fail(error, "written");
    }
  }

  async read({ file, offset, length }: WarcPosition): Promise<Buffer | undefined> {
    try {
      const handle = await open(join(this.#root, file)).catch(unlessMissing);
      if (!handle) await stat(this.#root);
      const read = await handle?.read(Buffer.allocUnsafe(length), 0, length, offset).finally(() => handle.close());
      return read?.buffer.subarray(0, read.bytesRead);
    } catch (error) {
      this.#fail(error, "read");
    }
  }

  async *list(prefix: string, after = ""): AsyncIterable<string> {
    try {
      await stat(this.#root);
      for await (const name of this.#walk(prefix.slice(0, prefix.lastIndexOf("/") + 1), prefix))
        if (name > after) yield name;
    } catch (error) {
      this.#fail(error, "read");
    }
  }

  async *sizes(prefix: string): AsyncIterable<[string, number]> {
    for await (const name of this.list(prefix)) {
      const stats = await stat(join(this.#root, name)).catch(unlessMissing);
      if (stats) yield [name, stats.size];
    }
  }

  async abortPuts(prefix: string): Promise<void> {
    for await (const name of this.list(prefix)) if (UNFINISHED.test(name)) await this.remove([name]);
  }

  async remove(names: Iterable<string>): Promise<void> {
    for (const name of names)
      await rm(join(this.#root, name), { force: true }).catch((error) => this.#fail(error, "written"));
  }

  async move(name: string, to: string): Promise<void> {
    try {
      const folder = await this.#makeFolders(to.split("/").slice(0, -1));
      await rename(join(this.#root, name), join(this.#root, to)).catch(unlessMissing);
      await syncFolder(folder);
    } catch (error) {
      this.#fail(error, "written");
    }
  }

  override async keepPrivate(folder: string): Promise<void> {
    await chmod(await this.#makeFolders([folder]), 0o700);
  }

  async *#walk(folder: string, prefix: string): AsyncIterable<string> {
    for await (const entry of (await opendir(join(this.#root, folder)).catch(unlessMissing)) ?? []) {
      const name = folder + entry.name;
      if (!name.startsWith(prefix)) continue;
      if (entry.isDirectory()) yield* this.#walk(`${name}/`, prefix);
      else yield name;
    }
  }

  async #makeFolders(steps: string[]): Promise<string> {
    let folder = this.#root;
    for (const step of steps) {
      try {
        await mkdir(join(folder, step));
        await syncFolder(folder);
      } catch (error) {
        if (errorCode(error) !== "EEXIST") throw error;
      }
      folder = join(folder, step);
    }
    return folder;
  }

  #fail(error: unknown, action: "read" | "written"): never {
    const problem = `The archive ${this.#root} cannot be ${action} (${errorMessage(error)}).`;
    if (OUTAGE_CODE.test(errorCode(error))) throw new OutageError(`${problem} Check that it is there, and mounted.`);
    throw new StorageError(`${problem} Check its permissions and its free space.`, { cause: error });
  }
}

/** Each has its connections and keys, which the whole thread shares. */
const buckets = new Map<string, Segments>();

/** Sends nothing yet, and leaves nothing to close. */
export async function openSegments(address: string): Promise<Segments> {
  if (!isBucket(address)) return new FolderSegments(address);
  const { BucketSegments } = await import("./bucket-segments.js");
  if (!buckets.has(address)) buckets.set(address, BucketSegments.at(address));
  return buckets.get(address)!;
}
