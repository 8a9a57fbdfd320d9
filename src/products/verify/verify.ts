import { STATES, type State, screenshotOf, type VisitRecord, type WarcPosition } from "../../model/records.js";
import type { PageRecord, StoreReader } from "../../model/store.js";
import { formatCount } from "../../model/units.js";
import type { CrawlFolder } from "../../store/folder.js";
import { damageIn } from "../../store/sqlite/connection.js";
import { Scratch } from "../../store/sqlite/scratch.js";
import { scanUntilDamage } from "../../warc/damage.js";
import { describeLoss } from "../../warc/leftovers.js";
import type { ScannedRecord } from "../../warc/scan.js";
import { openSegments } from "../../warc/segments.js";
import { conflictsIn } from "./agreement.js";

export interface VerifyFault {
  /** Damage to a WARC file, a visit whose record is not where the database has it, or a database at odds with itself. */
  kind: "archive" | "visit" | "database";
  message: string;
  url?: string;
  file?: string;
}

/** What `verify` read, and what it found wrong. */
export interface Verification {
  /** What was read. */
  files: number;
  bytes: number;
  records: number;
  urls: number;
  visits: number;
  /** How many faults there are, and the first thousand of them. */
  faultCount: number;
  faults: VerifyFault[];
}

export interface VerifyProgress {
  step: "archive" | "database";
  done: number;
  total: number;
}

export interface VerifyOptions {
  /** Ends the call with the signal's reason. */
  signal?: AbortSignal;
  onProgress?(progress: VerifyProgress): void;
}

interface StoredCrawl {
  store: StoreReader;
  archive: string;
  /** With it, the database's own file is checked too, and the archive for what that does not know of. */
  folder?: CrawlFolder;
}

const MAX_FAULTS = 1000;
const SCHEMA = `CREATE TABLE records (
  file TEXT, offset INTEGER, length INTEGER, type TEXT, url TEXT, digest TEXT, PRIMARY KEY (file, offset)
) WITHOUT ROWID`;

/** Holds a crawl's database against its archive. Only what is committed counts, so a crawl may be running. */
export function verify(crawl: StoredCrawl, options: VerifyOptions): Promise<Verification> {
  return new Verifier({ ...crawl, ...options }).run();
}

class Verifier {
  readonly #job: StoredCrawl & VerifyOptions;
  /** The records that the archive really holds. */
  readonly #scratch = new Scratch(SCHEMA);
  /** Of each damaged file, the offset from which it could not be read, and how much of it is there. */
  readonly #damaged = new Map<string, { readUpTo: number; size: number }>();
  readonly #result: Verification = { files: 0, bytes: 0, records: 0, urls: 0, visits: 0, faultCount: 0, faults: [] };
  /** The committed lengths when the archive was read, and when they were last looked at. */
  #lengths = new Map<string, number>();
  #latest: Map<string, number> | undefined;

  constructor(job: StoredCrawl & VerifyOptions) {
    this.#job = job;
  }

  async run(): Promise<Verification> {
    const { store, folder } = this.#job;
    try {
      if (folder) await this.#checkFolder(folder);
      this.#lengths = await store.archiveLengths();
      const total = [...this.#lengths.values()].reduce((sum, length) => sum + length, 0);
      for (const [file, length] of this.#lengths) await this.#readFile(file, length, total);
      await this.#readDatabase();
      return this.#result;
    } finally {
      this.#scratch.close();
    }
  }

  #report(fault: VerifyFault): void {
    if (++this.#result.faultCount <= MAX_FAULTS) this.#result.faults.push(fault);
  }

  async #checkFolder(folder: CrawlFolder): Promise<void> {
    for (const finding of damageIn(folder.database, "quick_check"))
      this.#report({ kind: "database", message: `The database is damaged: ${finding}` });
    // What is lost shows when the files are read.
    for (const { kind, file, message } of await conflictsIn(folder, this.#job.store))
      if (kind === "unknown") this.#report({ kind: "database", file, message });
  }

  async #readFile(file: string, length: number, total: number): Promise<void> {
    const { archive, signal, onProgress } = this.#job;
    let end = 0;
    const onRecord = ({ offset, length, field }: ScannedRecord): void => {
      const digest = field("WARC-Payload-Digest")?.replace("sha256:", "");
      const values = [file, offset, length, field("WARC-Type"), field("WARC-Target-URI"), digest];
      this.#scratch.run("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?)", values);
      this.#result.records++;
      end = offset + length;
    };
    const damage = await scanUntilDamage(archive, { file, offset: 0, length }, onRecord, (bytes) => {
      signal?.throwIfAborted();
      this.#result.bytes += bytes;
      onProgress?.({ step: "archive", done: this.#result.bytes, total });
    });
    this.#result.files++;
    if (!damage) return;
    const segments = (await openSegments(archive)).patient(signal);
    let size: number | undefined;
    for await (const [name, bytes] of segments.sizes(file)) if (name === file) size = bytes;
    this.#damaged.set(file, { readUpTo: end, size: size ?? 0 });
    const message = (size ?? 0) < length ? describeLoss(segments.describe(file), size, length) : damage.statement;
    this.#report({ kind: "archive", message, file });
  }

  async #readDatabase(): Promise<void> {
    const { store, signal, onProgress } = this.#job;
    const before = await store.tally();
    const total = STATES.reduce((sum, state) => sum + before.states[state], 0);
    const counts: Record<State, number> = { queued: 0, fetched: 0, failed: 0, skipped: 0, retired: 0 };
    for await (const pages of store.pages({})) {
      for (const page of pages) {
        if (!page.record.auxiliary) counts[page.record.state]++;
        await this.#checkPage(page);
      }
      this.#result.urls = STATES.reduce((sum, state) => sum + counts[state], 0);
      onProgress?.({ step: "database", done: this.#result.urls, total });
      await new Promise(setImmediate);
      signal?.throwIfAborted();
    }
    const isStill = JSON.stringify(await store.tally()) === JSON.stringify(before);
    for (const state of STATES.filter((each) => isStill && counts[each] !== before.states[each])) {
      const [said, found] = [formatCount(before.states[state]), formatCount(counts[state])];
      this.#report({ kind: "database", message: `The database counts ${said} ${state} URLs, but holds ${found}.` });
    }
  }

  async #checkPage({ record, visit }: PageRecord): Promise<void> {
    const { url, state } = record;
    if (state === "fetched" && !visit?.record)
      this.#report({ kind: "database", url, message: `${url} counts as fetched, but has no response in the archive.` });
    if (state === "queued" && !record.inQueue && !record.auxiliary)
      this.#report({ kind: "database", url, message: `${url} counts as queued, but is in no queue.` });
    for (const each of visit ? await this.#job.store.history(record.key) : []) {
      this.#result.visits++;
      // A visit's records lie together, so one damage often costs several.
      const told = new Set<string>();
      for (const position of [each.record, each.revisit, each.record && each.rendered, screenshotOf(each)]) {
        const problem = position && (await this.#problemWith(each, position));
        if (!problem || told.has(problem)) continue;
        told.add(problem);
        const message = `The visit of ${url} at ${new Date(each.fetchedAt).toISOString()} ${problem}.`;
        this.#report({ kind: "visit", url, file: position.file, message });
      }
    }
  }

  async #problemWith(visit: VisitRecord, position: WarcPosition): Promise<string | undefined> {
    const { file, offset, length } = position;
    const where = `at byte ${formatCount(offset)} of ${file}`;
    if (offset + length > (this.#lengths.get(file) ?? 0)) {
      // It may have been committed since the archive was read.
      const isLater = offset + length <= ((await this.#latestLengths(position)).get(file) ?? 0);
      return isLater ? undefined : `points beyond the end of the archive, ${where}`;
    }
    const damage = this.#damaged.get(file);
    if (damage && offset >= damage.readUpTo)
      return offset + length > damage.size
        ? `was in the lost part of ${file}`
        : `is in or after the damaged part of ${file}`;
    const query = "SELECT type, url, digest FROM records WHERE file = ? AND offset = ? AND length = ?";
    const held = this.#scratch.sql(query).get(file, offset, length) as Record<string, string | null> | undefined;
    if (!held) return `has no record ${where}`;
    if (position !== visit.record) return undefined;
    const matches = held.type === "response" && held.digest === visit.digest && held.url === visit.record.url;
    return matches ? undefined : `points to another response, ${where}`;
  }

  async #latestLengths({ file, offset, length }: WarcPosition): Promise<Map<string, number>> {
    if (!this.#latest || offset + length > (this.#latest.get(file) ?? 0))
      this.#latest = await this.#job.store.archiveLengths();
    return this.#latest;
  }
}
