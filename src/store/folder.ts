import { chmodSync, existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import {
  DamageError,
  DraglineError,
  errorCode,
  errorMessage,
  InputError,
  repairAdvice,
  StorageError,
} from "../model/errors.js";
import { damagedDatabase, isDamage, isWritable } from "./sqlite/connection.js";
import { isHeld, type Lock, tryLock } from "./sqlite/lock.js";

/** Files that an operating system leaves in folders that a person would call empty, and a server's other crawls. */
const LITTER = /^(\.|lost\+found$|Thumbs\.db$|desktop\.ini$|catalog$)/;

/** A WARC file, or the folder of a cluster's. */
const ARCHIVED = /^(dragline-\d+\.warc\.gz|crawl-[\da-f]{8})$/;

/** Where the parts of a crawl are on disk. */
export class CrawlFolder {
  readonly path: string;
  readonly database: string;
  readonly archive: string;
  /** Bodies too large for memory, while they are handled. */
  readonly spool: string;

  constructor(path: string) {
    this.path = resolve(path);
    this.database = join(this.path, "crawl.db");
    this.archive = join(this.path, "warc");
    this.spool = join(this.path, "spool");
  }

  get holdsCrawl(): boolean {
    return existsSync(this.database) || this.holdsArchive;
  }

  get holdsArchive(): boolean {
    return (
      existsSync(this.archive) &&
      statSync(this.archive).isDirectory() &&
      readdirSync(this.archive).some((name) => ARCHIVED.test(name))
    );
  }

  /** Whether there is a database to open. Throws if there is an archive without one. */
  checkDatabase(): boolean {
    const exists = existsSync(this.database);
    if (exists && statSync(this.database).size > 0) return true;
    if (this.holdsArchive) throw this.lostDatabase(exists ? "empty" : "missing");
    return false;
  }

  lostDatabase(state: "empty" | "missing"): DamageError {
    return new DamageError(`${this.database} is ${state}, but its archive is there. ${repairAdvice(this.path)}`);
  }

  /** Closes the folder to other users. Returns what went wrong, as on a file system without permissions. */
  keepPrivate(): string | undefined {
    try {
      chmodSync(this.path, 0o700);
      return undefined;
    } catch (error) {
      return errorCode(error);
    }
  }

  /** Throws unless a crawl is here or could be put here without mixing with other files. */
  checkUsable(): void {
    // The lock is left of a crawl that was deleted, or that never began.
    if (!existsSync(this.path) || this.holdsCrawl || existsSync(this.#lockFile)) return;
    if (!statSync(this.path).isDirectory()) {
      throw new InputError(`${this.path} is a file, not a folder. Name a new or empty folder with --dir.`);
    }
    const other = readdirSync(this.path).find((name) => !LITTER.test(name));
    if (other !== undefined) {
      throw new InputError(
        `${this.path} holds no crawl, but other things (such as ${other}). ` +
          `Name a new or empty folder, for example --dir ${join(this.path, "crawl")}`,
      );
    }
  }

  /** Makes the folder if need be, and becomes its one writer. */
  lock(): Lock {
    this.checkUsable();
    try {
      mkdirSync(this.path, { recursive: true });
    } catch (error) {
      if (errorCode(error) === "ENOSPC") throw error;
      throw new InputError(`Cannot create ${this.path} (${errorCode(error)}). Name another folder with --dir.`);
    }
    if (!isWritable(this.database))
      throw new StorageError(`${this.path} can be read but not written. Check its permissions, or work on a copy.`);
    // The patience covers a status command that is just then looking at the lock.
    const lock = tryLock(this.#lockFile, 250);
    if (lock) return lock;
    throw new StorageError(`Another dragline is writing to ${this.path}. Wait for it, stop it, or use another --dir.`);
  }

  get isLocked(): boolean {
    return isHeld(this.#lockFile);
  }

  /** Turns an error of the disk or the database into an error that says what to do. Others pass through. */
  explain(error: unknown): unknown {
    if (isDamage(error)) return damagedDatabase(this.database, error);
    const code = error instanceof DraglineError ? "" : errorCode(error);
    const advice = ADVICE.find(([codes]) => codes.test(code))?.[1];
    return advice ? new StorageError(advice(this.path, errorMessage(error)), { cause: error }) : error;
  }

  get #lockFile(): string {
    return join(this.path, "crawl.lock");
  }
}

const RESUME = "then run the command again; all that was saved is kept.";

const ADVICE: [RegExp, (path: string, cause: string) => string][] = [
  [/^(ENOSPC|EDQUOT|SQLITE_FULL)/, (path) => `The disk that holds ${path} is full. Free some space, ${RESUME}`],
  [
    /^(EFBIG|EIO|SQLITE_IOERR)/,
    (path, cause) => `Cannot write to ${path} (${cause}). See whether its disk is full or has a limit, ${RESUME}`,
  ],
  [
    /^(EACCES|EPERM|EROFS|SQLITE_READONLY|SQLITE_CANTOPEN)/,
    (path, cause) => `Cannot use ${path} (${cause}). Check its permissions, or name another folder with --dir.`,
  ],
];
