import { existsSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { DamageError, errorCode, InputError } from "../../model/errors.js";
import type { Root } from "../../model/records.js";
import type { Store, StoreReader } from "../../model/store.js";
import type { EditableStore } from "../../store/editing.js";
import type { CrawlFolder } from "../../store/folder.js";
import { relink } from "../../store/mending.js";
import { type Row, toRoot } from "../../store/rows.js";
import { damageIn, isDamage } from "../../store/sqlite/connection.js";
import { type Database, openDatabase } from "../../store/sqlite/database.js";
import { SqliteEditor } from "../../store/sqlite/editor.js";
import { SqliteReader } from "../../store/sqlite/reader.js";
import { asidePath, keepAside, syncFolder, warcFilesIn, writeWhole } from "../../warc/files.js";
import { cutBack, forgetIntent } from "../../warc/leftovers.js";
import { mend } from "../../warc/salvage.js";
import { compareArchive, LAST_FILE, takenNames } from "../verify/agreement.js";
import { verify } from "../verify/verify.js";
import { Catalogue } from "./catalogue.js";
import type { Inference } from "./inference.js";

export interface RepairProgress {
  step: "checking" | "reading" | "rebuilding";
  /** Bytes of the archive. */
  done: number;
  total: number;
}

export interface RepairOptions {
  /** Ends the call with the signal's reason. Nothing is lost, and the next call starts over. */
  signal?: AbortSignal;
  onProgress?(progress: RepairProgress): void;
  onWarning?(message: string): void;
  /** For a cluster whose database is lost: where its WARC files are, and its Redis or Valkey. */
  archive?: string;
  queue?: string;
}

/** What a repair recovered and lost. */
export interface RepairSummary {
  /** False if the database and the archive agreed, and the database was left as it is. */
  repaired: boolean;
  /** How the database was found. Unless it was `readable`, it has been made again from the archive alone. */
  database: "readable" | "missing" | "empty" | "damaged";
  /** Visits that only the archive knew of. */
  recoveredVisits: number;
  /** Pages that are known to have lost their latest version. They are in the queue again. */
  lostPages: number;
  /** Stored visits, of any age, whose body is no longer in the archive. */
  lostVisits: number;
  /** WARC files that were missing, cut short or damaged. */
  damagedFiles: { file: string; lostBytes: number }[];
  /** Seeds that no file states, and that were inferred from what was fetched. */
  inferredSeeds: string[];
  /** The same for the settings. Absent if they are known. */
  inferredSettings?: Record<string, unknown>;
  /** The paths at which what was replaced is kept. */
  setAside: string[];
  /** The crawl's counts afterwards. */
  fetched: number;
  queued: number;
}

/** An archive, and a folder for large bodies on their way out of it. */
export type Place = Pick<CrawlFolder, "archive" | "spool">;

/** A crawl that nobody else writes to. */
export interface Mendable extends Place {
  store: EditableStore;
  /** The WARC files that are there, with their sizes. */
  files: ReadonlyMap<string, number>;
  /** Those that a damaged database still states. */
  seeds?: Root[];
  /** Keeps a file as it is in a place that it returns, and then replaces or removes it. */
  replace(file: string, content: AsyncIterable<Buffer> | undefined): Promise<string>;
}

/** Adds to a store what only the archive knows of. It replays runs, so it comes from those who know how to set one up. */
type Rebuilder = new (
  place: Place,
  store: Store,
  catalogue: Catalogue,
  seeds: Root[],
  onRecord: (length: number) => void,
) => {
  run(): Promise<void>;
  visits: number;
  lost: ReadonlySet<string>;
  inference: Inference;
  guessesSettings: boolean;
};

/** Of a repair that has changed nothing yet. */
export function blankSummary(database: RepairSummary["database"]): RepairSummary {
  return {
    ...{ repaired: false, database, recoveredVisits: 0, lostPages: 0, lostVisits: 0 },
    ...{ damagedFiles: [], inferredSeeds: [], setAside: [], fetched: 0, queued: 0 },
  };
}

/** The new database is made under another name, and takes the old one's place in the last step. */
export async function repairFolder(
  folder: CrawlFolder,
  Rebuild: Rebuilder,
  options: RepairOptions,
): Promise<RepairSummary> {
  const { signal } = options;
  if (!folder.holdsCrawl) throw new InputError(`There is no crawl in ${folder.path}. Name its folder with --dir.`);
  const lock = folder.lock();
  const draft = `${folder.database}-repair`;
  try {
    removeDatabase(draft);
    const summary = blankSummary(await stateOf(folder.database));
    const isReadable = summary.database === "readable";
    summary.repaired = isReadable
      ? !(await reading(folder.database, (store) => isSound(folder, store, signal)))
      : summary.database === "damaged" || folder.holdsArchive;
    if (summary.repaired) {
      if (isReadable) copyDatabase(folder.database, draft);
      await mendDraft(folder, draft, summary, Rebuild, options);
      await putInPlace(folder, draft, summary);
    }
    const { states } = await reading(folder.database, (store) => store.tally());
    return { ...summary, fetched: states.fetched, queued: states.queued };
  } catch (error) {
    throw folder.explain(error);
  } finally {
    removeDatabase(draft);
    lock.release();
  }
}

async function reading<Result>(file: string, work: (store: StoreReader) => Promise<Result>): Promise<Result> {
  const store = new SqliteReader(file);
  return work(store).finally(() => store.close());
}

async function stateOf(file: string): Promise<RepairSummary["database"]> {
  if (!existsSync(file)) return "missing";
  if (statSync(file).size === 0) return "empty";
  try {
    if (damageIn(file, "integrity_check").length > 0) return "damaged";
    return await reading(file, async (store) => {
      // SQLite's check does not see into the values.
      for await (const _ of store.pages({}));
      await store.value("settings");
      return (await store.lastRun()) ? "readable" : "empty";
    });
  } catch (error) {
    const isGarbled = error instanceof SyntaxError || errorCode(error) === "SQLITE_ERROR";
    if (isDamage(error) || error instanceof DamageError || isGarbled) return "damaged";
    throw error;
  }
}

async function isSound(folder: CrawlFolder, store: StoreReader, signal: AbortSignal | undefined): Promise<boolean> {
  const comparison = await compareArchive(folder, store);
  // What a crawl would set aside for want of proof may be pages, which a repair can take in.
  if (comparison.conflicts.length + comparison.doubtful.length > 0) return false;
  await cutBack(folder.archive, comparison);
  return (await verify({ store, archive: folder.archive }, { signal })).faultCount === 0;
}

async function mendDraft(
  folder: CrawlFolder,
  draft: string,
  summary: RepairSummary,
  Rebuild: Rebuilder,
  options: RepairOptions,
): Promise<void> {
  const { archive, spool } = folder;
  const replace: Mendable["replace"] = async (file, content) => {
    const [path, aside] = [join(archive, file), asidePath(archive, file)];
    await keepAside(path, aside);
    if (content) await writeWhole(archive, file, content);
    else rmSync(path);
    await syncFolder(dirname(path));
    return aside;
  };
  const store = new SqliteEditor(draft);
  try {
    const files = new Map(warcFilesIn(archive).map((file) => [file, statSync(join(archive, file)).size]));
    const { seeds, values } = summary.database === "damaged" ? remainsOf(folder.database) : { seeds: [], values: {} };
    const ownNames = [...(await takenNames(store)), ...files.keys()].filter((name) => name.startsWith("dragline-"));
    await store.commit({ run: 0, values: { ...values, [LAST_FILE]: ownNames.sort().at(-1) ?? "" } });
    await mendCrawl({ archive, spool, store, files, seeds, replace }, summary, Rebuild, options);
    if ((await store.value<{ site: string[] }>("credentials"))?.site.length) folder.keepPrivate();
  } finally {
    await store.close();
  }
}

/** Mends the files, points the visits at their records, and replays what the store lacks. Each step can be taken twice. */
export async function mendCrawl(
  crawl: Mendable,
  summary: RepairSummary,
  Rebuild: Rebuilder,
  { signal, onProgress }: RepairOptions,
): Promise<void> {
  const { archive, store, files, seeds = [] } = crawl;
  const total = [...files.values()].reduce((sum, size) => sum + size, 0);
  const meter = (step: RepairProgress["step"]): ((bytes: number) => void) => {
    let done = 0;
    return (bytes) => {
      signal?.throwIfAborted();
      done = Math.min(total, done + bytes);
      onProgress?.({ step, done, total });
    };
  };
  const catalogue = new Catalogue(archive);
  try {
    const committed = await store.archiveLengths();
    const [onChecked, onRead] = [meter("checking"), meter("reading")];
    const [mended, left] = [new Map<string, number>(), [] as string[]];
    for (const [file, size] of files) {
      const damage = await mend(archive, file, size, onChecked);
      if (!damage || damage.content) left.push(file);
      if (!damage) continue;
      mended.set(file, damage.lostBytes);
      summary.setAside.push(await crawl.replace(file, damage.content));
    }
    for (const file of left) await catalogue.add(file, onRead);
    for (const file of new Set([...committed.keys(), ...mended.keys()])) {
      const lostBytes = Math.max(
        mended.get(file) ?? 0,
        (committed.get(file) ?? 0) - (catalogue.lengths.get(file) ?? 0),
      );
      if (lostBytes > 0 || mended.has(file)) summary.damagedFiles.push({ file, lostBytes });
    }

    const losses = await relink(store, catalogue.lengths, new Set(mended.keys()), catalogue);
    const rebuilt = new Rebuild(crawl, store, catalogue, seeds, meter("rebuilding"));
    await rebuilt.run();
    await store.reviseAll();

    const lost = await store.find([...new Set([...losses.pages, ...rebuilt.lost])]);
    summary.lostPages = lost.filter(({ inQueue }) => inQueue).length;
    summary.lostVisits = losses.visits;
    summary.recoveredVisits = rebuilt.visits;
    summary.inferredSeeds = rebuilt.inference.seeds.map(({ url }) => url);
    if (rebuilt.guessesSettings) summary.inferredSettings = await store.value("settings");
    const { id, ending = "interrupted" } = (await store.lastRun())!;
    await store.commit({ run: id, ending: summary.lostPages > 0 && ending === "complete" ? "interrupted" : ending });
  } finally {
    catalogue.close();
  }
}

/** The seeds and settings of a damaged database, as far as they can still be read. */
function remainsOf(file: string): { seeds: Root[]; values: Record<string, unknown> } {
  const remains: ReturnType<typeof remainsOf> = { seeds: [], values: {} };
  const read = (query: string, take: (row: Row) => void): void => {
    let database: Database | undefined;
    try {
      database = openDatabase(file, { readonly: true });
      for (const row of database.prepare(query).iterate()) take(row as Row);
    } catch {
      // The archive has to do for the rest.
    } finally {
      database?.close();
    }
  };
  read(
    "SELECT * FROM roots WHERE source NOT IN ('landing', 'removed')",
    (row) => URL.canParse(row.url) && remains.seeds.push(toRoot(row)),
  );
  read("SELECT * FROM crawl WHERE name IN ('settings', 'credentials')", ({ name, value }) => {
    remains.values[name] = JSON.parse(value);
  });
  return remains;
}

function copyDatabase(file: string, copy: string): void {
  const database = openDatabase(file);
  try {
    database.prepare("VACUUM INTO ?").run(copy);
  } finally {
    database.close();
  }
  openDatabase(copy).exec("PRAGMA journal_mode = WAL").close();
}

async function putInPlace(folder: CrawlFolder, draft: string, summary: RepairSummary): Promise<void> {
  const { database, archive } = folder;
  // On a full disk the last commits may still be in the log, which would not move with the file.
  openDatabase(draft).exec("PRAGMA wal_checkpoint(TRUNCATE)").close();
  const suffixes = ["", "-wal"].filter((suffix) => statSync(database + suffix, { throwIfNoEntry: false })?.size);
  const aside = suffixes.length > 0 ? asidePath(archive, database) : "";
  for (const suffix of suffixes) {
    await keepAside(database + suffix, aside + suffix);
    summary.setAside.push(aside + suffix);
  }
  forgetIntent(archive);
  for (const suffix of ["-shm", "-wal"]) rmSync(database + suffix, { force: true });
  renameSync(draft, database);
  await syncFolder(folder.path);
}

function removeDatabase(file: string): void {
  for (const suffix of ["", "-wal", "-shm", "-journal"]) rmSync(file + suffix, { force: true });
}
