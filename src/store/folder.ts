import { existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { DraglineError, errorCode, errorMessage, InputError, StorageError } from "../model/errors.js";
import { type Lock, tryLock } from "./sqlite/lock.js";

/** Files that an operating system leaves in folders that a person would call empty. */
const LITTER = /^(\.|lost\+found$|Thumbs\.db$|desktop\.ini$|crawl\.lock$)/;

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
    return existsSync(this.database);
  }

  /** Throws unless a crawl is here or could be put here without mixing with other files. */
  checkUsable(): void {
    if (!existsSync(this.path) || this.holdsCrawl) return;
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
    // The patience covers a status command that is just then looking at the lock.
    const lock = tryLock(this.#lockFile, 250);
    if (lock) return lock;
    throw new StorageError(`Another dragline is writing to ${this.path}. Wait for it, stop it, or use another --dir.`);
  }

  get isLocked(): boolean {
    const lock = tryLock(this.#lockFile);
    lock?.release();
    return !lock;
  }

  /** Turns a fault of the disk or the database into an error that says what to do. Others pass through. */
  explain(error: unknown): unknown {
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
  [
    /^SQLITE_(CORRUPT|NOTADB)/,
    (path, cause) => `The database in ${path} is damaged (${cause}). Restore it from a backup, or use a new --dir.`,
  ],
];
