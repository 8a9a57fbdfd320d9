// Gives the steps that bring a store from the rows that it has been given to those of a full export.
import { fstatSync, fsyncSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { InputError } from "../../../model/errors.js";
import { type IndexedDocument, type IndexReader, NEEDS } from "../../search/search-index.js";
import type { Document } from "../document.js";
import { jsonLines } from "../escaping.js";
import { type ExportJob, type ExportSummary, pace } from "../job.js";
import { checkSparesCrawl, explainWriting, inPieces, writeLines } from "../output.js";
import { markDue, type SyncJob } from "./due.js";
import { missedPages } from "./missed.js";
import { explainState, INHERITED, SyncState } from "./state.js";

/** Either may come twice, and a `delete` may name a row that never arrived. */
export type SyncStep = ({ op: "upsert" } & Document) | { op: "delete"; id: string };

/** So many characters of rows share one write to the disk. */
const BATCH_LENGTH = 2 ** 21;
const DUE_PAGES = "SELECT fingerprint AS cursor, key FROM pages WHERE due AND fingerprint > ? ORDER BY 1 LIMIT 100";
const DUE = "page IN (SELECT fingerprint FROM pages WHERE due)";

/**
 * Each step is noted in the file before it is given out. So after a failure the next export knows of every row that
 * the store may have, also if the crawl or the options have changed meanwhile.
 */
export class Sync {
  readonly counts = { upsert: 0, delete: 0 };
  readonly #job: SyncJob;
  readonly #path: string;
  readonly #state: SyncState;
  /** Pages that cannot be read just now, or that a new crawl has missed. They keep their rows, and stay due. */
  readonly #unread = new Set<number>();

  constructor(job: SyncJob, path: string) {
    if (path === "" || path === "-") throw new InputError("--sync takes the path of a file, such as store.sync.");
    checkSparesCrawl(path, undefined, "--sync");
    this.#job = job;
    this.#path = path;
    this.#state = this.#explaining(() => new SyncState(path));
  }

  /** Upserts come first, so that a store is never without a page that has only changed. */
  async *steps(): AsyncIterable<SyncStep> {
    const index = await this.#job.index();
    try {
      await markDue(this.#job, this.#state, index, this.#path);
      for await (const { fingerprint } of index.pending(NEEDS.documents)) this.#unread.add(fingerprint);
      for (const batches of [this.#upserts(index), this.#deletes()]) {
        for await (const steps of batches) {
          if (steps.length > 0) this.#state.save();
          for (const step of steps) {
            this.#job.signal?.throwIfAborted();
            this.counts[step.op]++;
            yield step;
          }
        }
      }
    } catch (error) {
      throw explainState(error, this.#path);
    }
  }

  /** For when all steps have been taken. */
  finish(): void {
    const state = this.#state;
    this.#explaining(() => {
      state.run(`DELETE FROM rows WHERE ${DUE} AND hash IS NULL`);
      state.run(`UPDATE rows SET unsure = 0 WHERE ${DUE} AND unsure AND (page, id) IN wanted`);
      state.run(
        `DELETE FROM pages WHERE due AND (stamp IS NULL OR stamp = ${INHERITED})
          AND NOT EXISTS (SELECT 1 FROM rows WHERE page = fingerprint)`,
      );
      state.run("UPDATE pages SET due = 0 WHERE due");
      state.run(
        "UPDATE pages SET due = 1 WHERE fingerprint IN (SELECT value FROM json_each(?))",
        JSON.stringify([...this.#unread]),
      );
      state.save();
    });
  }

  close(): void {
    this.#state.close();
  }

  async *#upserts(index: IndexReader): AsyncIterable<SyncStep[]> {
    const [state, job] = [this.#state, this.#job];
    let pages = new Map<string, number>();
    async function* due(): AsyncIterable<IndexedDocument[]> {
      for (const rows of state.batches(DUE_PAGES)) {
        await pace(job);
        const batch = await index.documentsOf(rows.map(({ cursor }) => cursor));
        pages = new Map(batch.map(({ source, fingerprint }) => [source.url, fingerprint]));
        yield batch;
      }
    }
    let [steps, length]: [SyncStep[], number] = [[], 0];
    for await (const document of job.documentsAmong(due())) {
      const { id, hash, url, markdown } = document;
      const page = pages.get(url)!;
      state.run("INSERT INTO wanted VALUES (?, ?)", page, id);
      const note = `INSERT INTO rows VALUES (?, ?, ?, 1)
        ON CONFLICT DO UPDATE SET hash = excluded.hash, unsure = 1 WHERE unsure OR hash IS NOT excluded.hash`;
      if (state.run(note, page, id, hash) === 0) continue;
      steps.push({ op: "upsert", ...document });
      length += markdown.length + url.length;
      if (length < BATCH_LENGTH) continue;
      yield steps;
      [steps, length] = [[], 0];
    }
    yield steps;
  }

  async *#deletes(): AsyncIterable<SyncStep[]> {
    const [state, job] = [this.#state, this.#job];
    const unwanted = `UPDATE rows SET hash = NULL, unsure = 1
      WHERE page = @page AND (@isRead OR hash IS NULL)
      AND id NOT IN (SELECT id FROM wanted WHERE page = @page) RETURNING id`;
    const missed = await missedPages(job, state);
    for (const pages of state.batches<{ key: string }>(DUE_PAGES)) {
      await pace(job);
      const steps: SyncStep[] = [];
      for (const { cursor: page, key } of pages) {
        const hasRows = state.all("SELECT 1 FROM wanted WHERE page = ? LIMIT 1", page).length > 0;
        const stored = hasRows ? undefined : await job.store.page(key);
        // A damaged archive is no reason to take a page out of the store.
        const isRead = (!hasRows && missed.has(page)) || (stored && (await job.isUnread(stored))) ? 0 : 1;
        if (!isRead) this.#unread.add(page);
        for (const { id } of state.all<{ id: string }>(unwanted, { page, isRead })) steps.push({ op: "delete", id });
      }
      yield steps;
    }
  }

  #explaining<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      throw explainState(error, this.#path);
    }
  }
}

/** The file moves on once the output has taken the last line. */
export async function writeSteps(job: ExportJob, path: string): Promise<Partial<ExportSummary>> {
  const { out } = job;
  if (typeof out === "string" && resolve(out) === resolve(path))
    throw new InputError(`--out and --sync both name ${path}. Give each a file of its own.`);
  const sync = new Sync(job, path);
  try {
    const lines = jsonLines(sync.steps());
    await (typeof out === "string" ? writeLines(out, lines) : handOver(out, inPieces(lines)));
    // Ctrl-C has reached the reader of a pipe too, with steps that it may not have read.
    await pace(job);
    sync.finish();
    return { rows: sync.counts.upsert + sync.counts.delete, steps: sync.counts };
  } finally {
    sync.close();
  }
}

/** A stream takes a piece before it has written it, and may fail afterwards. */
async function handOver(out: NodeJS.WritableStream, pieces: AsyncIterable<string>): Promise<void> {
  if (out === process.stdout && fstatSync(process.stdout.fd).isFile()) return writeToFile(process.stdout.fd, pieces);
  const passOn = (): void => {};
  // A failed write is reported twice: to its callback, and then as an event that would end the program.
  out.once("error", passOn);
  for await (const piece of pieces)
    await new Promise<void>((done, fail) => out.write(piece, (error) => (error ? fail(error) : done())));
  out.off("error", passOn);
}

/** Node's own stream for `> FILE` does not notice when a disk has taken only a part of a write. */
async function writeToFile(descriptor: number, pieces: AsyncIterable<string>): Promise<void> {
  try {
    for await (const piece of pieces) writeFileSync(descriptor, piece);
    fsyncSync(descriptor);
  } catch (error) {
    throw explainWriting(error, "the export");
  }
}
