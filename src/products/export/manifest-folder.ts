import {
  accessSync,
  appendFileSync,
  closeSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  type Stats,
  writeFileSync,
} from "node:fs";
import { writeFile } from "node:fs/promises";
import { dirname, join, posix, resolve } from "node:path";
import { digestOf } from "../../core/parse/read-body.js";
import { errorCode, InputError } from "../../model/errors.js";
import { Lru } from "../../model/lru.js";
import { plural } from "../../model/units.js";
import { sha256 } from "../../warc/records.js";
import { Checksums } from "./checksums.js";
import { fileNamesFor, foldedName } from "./file-names.js";
import { entryLine, Manifest, type ManifestEntry } from "./manifest.js";
import { explainWriting, inPieces } from "./output.js";

/** What became of the files of URLs. */
export interface FolderChanges {
  written: number;
  unchanged: number;
  removed: number;
  /** Files of an earlier export that stay, since the crawl has missed their pages or cannot read them. */
  kept: number;
}

const MANIFEST = "manifest.json";
/** Lists new files until the manifest does, so that those of an export that was cut off are still known as ours. */
const JOURNAL = ".manifest.journal";
const CHECKSUMS = ".manifest.sha256";
const PARTIAL = ".manifest.partial-";
const FOLDERS_KEPT = 1000;

function statsOf(path: string): Stats | undefined {
  return lstatSync(path, { throwIfNoEntry: false });
}

/** Undefined unless a file is there. */
async function digestAt(file: string): Promise<string | undefined> {
  const stats = statsOf(file);
  return stats?.isFile() ? digestOf({ file, length: stats.size }) : undefined;
}

/** It does not list the folder, which may hold a million files and is asked about for each one removed. */
function removeIfEmpty(folder: string): boolean {
  try {
    rmdirSync(folder);
    return true;
  } catch (error) {
    if (/^(ENOTEMPTY|EEXIST)$/.test(errorCode(error))) return false;
    throw error;
  }
}

/** A folder with a file for each URL, and a manifest.json of them. It changes no file that is not listed there. */
export class ManifestFolder {
  /** How many files this export has asked a name for. */
  named = 0;
  readonly #path: string;
  readonly #extras: readonly string[];
  readonly manifest = new Manifest();
  readonly #changes: FolderChanges = { written: 0, unchanged: 0, removed: 0, kept: 0 };
  /** Those that were found to be folders, with no link on the way. None is removed before all files are written. */
  readonly #folders = new Lru<string, true>(FOLDERS_KEPT);
  readonly #checksums = new Checksums();
  /** The files that the user had edited: how many, and where the first is now. */
  readonly #edited = { count: 0, first: "" };
  #journal: number | undefined;
  #partials = 0;

  private constructor(path: string, extras: readonly string[]) {
    this.#path = resolve(path);
    this.#extras = extras;
  }

  /** Throws what `fill` would throw at its start, and changes nothing. */
  static async check(path: string, extras: readonly string[]): Promise<void> {
    const folder = new ManifestFolder(path, extras);
    await folder.#use(() => folder.#read());
  }

  /**
   * Runs an export, and then removes the files of the URLs that it did not name. `extras` are the names of the
   * files that it writes at the top beside those of URLs.
   */
  static async fill(
    path: string,
    extras: readonly string[],
    work: (folder: ManifestFolder) => Promise<void>,
    onWarning: ((message: string) => void) | undefined,
  ): Promise<FolderChanges> {
    const folder = new ManifestFolder(path, extras);
    await folder.#use(async () => {
      await folder.#read();
      await folder.#checksums.load(folder.#at(CHECKSUMS));
      folder.#begin();
      try {
        await work(folder);
        await folder.#finish();
      } catch (error) {
        // Or the files written so far would pass for edited. The first error is the one to report.
        await folder.#saveChecksums().catch(() => {});
        throw error;
      } finally {
        const { count, first } = folder.#edited;
        if (count > 0) onWarning?.(`Kept your edits of ${plural(count, "file")} under a new name, as in ${first}`);
      }
    });
    return folder.#changes;
  }

  /** The relative path of a URL's file: the one that it had before, or the most readable that is free. */
  nameFor(url: string, extension: string): string {
    const kept = this.manifest.namesOf(url).find((name) => name.endsWith(extension) && this.#holds(name) !== "other");
    const name = kept ?? this.#freeName(url, extension);
    if (!kept) appendFileSync(this.#journal!, `\n${entryLine([url, name])}`);
    this.manifest.want([url, name]);
    this.named++;
    return name;
  }

  /** The file that a URL has now, from this export or an earlier one. */
  fileOf(url: string): string | undefined {
    return this.manifest.namesOf(url).find((name) => this.#holds(name) === "file");
  }

  /** Spares a leftover. Returns whether its file is still there. */
  keep(entry: ManifestEntry): boolean {
    if (this.#holds(entry[1]) !== "file") return false;
    this.manifest.want(entry);
    this.#changes.kept++;
    return true;
  }

  /** Writes files a second time, which the changes do not count. */
  async again(work: () => Promise<void>): Promise<void> {
    const counted = { ...this.#changes };
    await work();
    Object.assign(this.#changes, counted);
  }

  /** Writes the file of a name that `nameFor` gave, unless it has this content already. */
  write(name: string, content: string | Uint8Array): void {
    const [path, bytes] = [this.#at(name), typeof content === "string" ? Buffer.from(content) : content];
    const [before, digest] = [statsOf(path)?.isFile() ? readFileSync(path) : undefined, sha256(bytes)];
    const isSame = before?.equals(bytes);
    if (before && !isSame) this.#spareEdit(name, sha256(before));
    this.#checksums.set(name, digest);
    if (isSame) return void this.#changes.unchanged++;
    if (!this.#folders.get(posix.dirname(name))) mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, bytes);
    this.#changes.written++;
  }

  /** The same for content of any size. */
  async writeLarge(name: string, content: AsyncIterable<Uint8Array>): Promise<void> {
    this.#changes[(await this.stream(name, content)) ? "written" : "unchanged"]++;
  }

  /** The same for the extras, which are not counted. Returns whether the file changed. */
  stream(name: string, content: AsyncIterable<string | Uint8Array>): Promise<boolean> {
    return this.#replace(name, content, (before, digest) => {
      if (before !== digest) this.#spareEdit(name, before);
      this.#checksums.set(name, digest);
    });
  }

  /** `onReady` is given the digests of the old file and the new, before one takes the other's place. */
  async #replace(
    name: string,
    content: AsyncIterable<string | Uint8Array>,
    onReady?: (before: string | undefined, digest: string) => void,
  ): Promise<boolean> {
    const [path, partial] = [this.#at(name), this.#at(`${PARTIAL}${this.#partials++}`)];
    try {
      await writeFile(partial, content);
      const [before, digest] = [await digestAt(path), (await digestAt(partial))!];
      onReady?.(before, digest);
      if (before === digest) return false;
      mkdirSync(this.#at(posix.dirname(name)), { recursive: true });
      renameSync(partial, path);
      return true;
    } finally {
      rmSync(partial, { force: true });
    }
  }

  /** Moves a file to a name that no export uses, if it is no longer as it was exported. */
  #spareEdit(name: string, digest: string | undefined): void {
    const exported = this.#checksums.get(name);
    if (!digest || !exported || digest === exported) return;
    let spare = `${name}.edited`;
    for (let number = 2; statsOf(this.#at(spare)) || this.manifest.clashes(spare); number++)
      spare = `${name}.edited-${number}`;
    renameSync(this.#at(name), this.#at(spare));
    this.#edited.count++;
    this.#edited.first ||= this.#at(spare);
  }

  async #saveChecksums(): Promise<void> {
    await this.#replace(CHECKSUMS, inPieces(this.#checksums.lines()));
  }

  async #use(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      throw explainWriting(error, this.#path);
    } finally {
      this.manifest.close();
      this.#checksums.close();
      if (this.#journal !== undefined) closeSync(this.#journal);
    }
  }

  async #read(): Promise<void> {
    if (statsOf(this.#path)?.isFile()) {
      throw new InputError(`${this.#path} is a file, and this export is a folder of files. Name a folder with --out.`);
    }
    let existing = this.#path;
    while (!existsSync(existing) && dirname(existing) !== existing) existing = dirname(existing);
    accessSync(existing, constants.W_OK);
    const isOurs = existsSync(this.#at(MANIFEST)) || existsSync(this.#at(JOURNAL));
    const taken = isOurs ? undefined : this.#extras.find((name) => statsOf(this.#at(name)));
    if (taken) {
      throw new InputError(`${this.#at(taken)} would be replaced. Move it away, or name another folder with --out.`);
    }
    await this.manifest.load(this.#at(MANIFEST), "manifest");
    await this.manifest.load(this.#at(JOURNAL), "journal");
  }

  #begin(): void {
    mkdirSync(this.#path, { recursive: true });
    if (statsOf(this.#at(JOURNAL))?.isSymbolicLink()) rmSync(this.#at(JOURNAL));
    this.#journal = openSync(this.#at(JOURNAL), "a");
    // Left by an export that was killed.
    for (const name of readdirSync(this.#path)) if (name.startsWith(PARTIAL)) rmSync(this.#at(name));
  }

  async #finish(): Promise<void> {
    for (const [, name] of this.manifest.leftovers()) {
      const isThere = this.#holds(name) === "file";
      if (isThere) this.#spareEdit(name, await digestAt(this.#at(name)));
      this.#checksums.delete(name);
      if (!isThere) continue;
      rmSync(this.#at(name), { force: true });
      this.#changes.removed++;
      let folder = posix.dirname(name);
      while (folder !== "." && removeIfEmpty(this.#at(folder))) folder = posix.dirname(folder);
    }
    await this.#saveChecksums();
    await this.#replace(MANIFEST, inPieces(this.manifest.lines()));
    rmSync(this.#at(JOURNAL));
  }

  #freeName(url: string, extension: string): string {
    const names = fileNamesFor(url, extension)[Symbol.iterator]();
    for (;;) {
      const name = this.manifest.inKnownFolders(names.next().value);
      if ([MANIFEST, ...this.#extras].some((own) => foldedName(name).startsWith(`${foldedName(own)}/`))) continue;
      if (!this.manifest.clashes(name) && this.#holds(name) === "nothing") return name;
    }
  }

  /** What is at a name. A symbolic link on the way counts as `other`, since it could lead out of the folder. */
  #holds(name: string): "nothing" | "file" | "other" {
    const found = this.#reach(posix.dirname(name));
    if (found !== "folder") return found;
    const stats = statsOf(this.#at(name));
    if (!stats) return "nothing";
    return stats.isFile() ? "file" : "other";
  }

  #reach(folder: string): "nothing" | "folder" | "other" {
    if (folder === "." || this.#folders.get(folder)) return "folder";
    const above = this.#reach(posix.dirname(folder));
    if (above !== "folder") return above;
    const stats = statsOf(this.#at(folder));
    if (!stats?.isDirectory()) return stats ? "other" : "nothing";
    this.#folders.set(folder, true);
    return "folder";
  }

  #at(name: string): string {
    return join(this.#path, name);
  }
}
