import { randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { chmod, mkdir, open, opendir, rename, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { errorCode, errorMessage, OutageError, StorageError } from "../model/errors.js";
import type { Body } from "../model/fetcher.js";
import type { WarcPosition } from "../model/records.js";
import { syncFolder } from "./files.js";
import { Segments } from "./segments.js";

/** What a network file system answers while its server is away, or when it is not mounted. */
const OUTAGE_CODE = /^E(NOENT|STALE|TIMEDOUT|NOTCONN|HOST|NET|CONN)/;

function unlessMissing(error: unknown): undefined {
  if (errorCode(error) !== "ENOENT") throw error;
}

export class FolderSegments extends Segments {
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

  async put(name: string, body: Body): Promise<void> {
    const unfinished = join(this.#root, `${name}.${randomUUID()}.tmp`);
    try {
      const folder = await this.#makeFolders(name.split("/").slice(0, -1));
      const file = await open(unfinished, "wx");
      await writeFile(file, body instanceof Uint8Array ? body : createReadStream(body.file, { highWaterMark: 1 << 20 }))
        .then(() => file.datasync())
        .finally(() => file.close());
      await rename(unfinished, join(this.#root, name));
      await syncFolder(folder);
    } catch (error) {
      await rm(unfinished, { force: true }).catch(() => {});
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

  async *list(prefix: string): AsyncIterable<string> {
    try {
      yield* this.#walk(prefix.slice(0, prefix.lastIndexOf("/") + 1), prefix);
    } catch (error) {
      this.#fail(error, "read");
    }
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
    const fault = `The archive ${this.#root} cannot be ${action} (${errorMessage(error)}).`;
    if (OUTAGE_CODE.test(errorCode(error))) throw new OutageError(`${fault} Check that it is there, and mounted.`);
    throw new StorageError(`${fault} Check its permissions and its free space.`, { cause: error });
  }
}
