import { setTimeout as sleep } from "node:timers/promises";
import { errorMessage, OutageError } from "../../model/errors.js";
import { WorkerRegistry, type WorkerStatus } from "../../store/postgres/worker-registry.js";
import { joinOldFiles, joinPieces, setAside } from "../../warc/joining.js";
import { isBundle, pieceOf } from "../../warc/layout.js";
import { FileSeries } from "../../warc/segment-writer.js";
import type { Segments } from "../../warc/segments.js";
import { Debounce } from "./patience.js";
import type { Cluster } from "./shard-run.js";

const NAMES_PER_QUERY = 1000;
const TRY_AGAIN_MS = 5000;

/** All that a worker uploads lies under this. `crawl` keeps apart several crawls in one archive. */
export function uploadsOf(crawl: string, worker: number): string {
  return `${crawl}/worker-${worker}/`;
}

/** The files that are in pieces, of those under a prefix. */
export async function filesInPieces(segments: Segments, prefix: string): Promise<string[]> {
  const files = new Set<string>();
  for await (const name of segments.list(prefix)) files.add(pieceOf(name)?.file ?? "");
  return [...files].filter(Boolean);
}

/** Joins what one worker uploads, and tidies up after those that are gone. */
export class Uploads {
  readonly files: FileSeries;
  readonly #cluster: Cluster;
  readonly #worker: number;
  readonly #signal: AbortSignal;
  readonly #registry: WorkerRegistry;
  readonly #segments: Segments;
  /** The work in the background. Its own files do not wait for a sweep, which may be long. */
  readonly #tasks = new Map<"own" | "departed", Promise<void>>();
  #failedAt = 0;

  /** `signal` ends any wait for the archive, and the sweeping for others. */
  constructor(cluster: Cluster, worker: number, signal: AbortSignal) {
    this.files = new FileSeries(uploadsOf(cluster.id, worker));
    this.#cluster = cluster;
    this.#worker = worker;
    this.#signal = signal;
    this.#registry = new WorkerRegistry(cluster.database);
    this.#segments = cluster.segments.patient(signal);
  }

  /** Starts what is due in the background. What fails is tried again at a later call. */
  tend(hasDeparted: boolean): void {
    if (this.files.closed.size > 0) this.#start("own", () => this.#joinClosed());
    if (hasDeparted) this.#start("departed", () => this.sweepDeparted());
  }

  async settled(): Promise<void> {
    await Promise.all(this.#tasks.values());
  }

  /** Sweeps after the workers that are gone, as far as no other does. */
  async sweepDeparted(): Promise<void> {
    while (!this.#signal.aborted) {
      const worker = await this.#registry.claimDeparted(this.#worker);
      if (worker === undefined) return;
      try {
        await this.#sweep(worker);
      } catch (error) {
        // A prune or a repair waits for each sweep, and while it does, none is taken up again.
        await this.#registry.releaseDeparted(this.#worker);
        throw error;
      }
    }
  }

  /** For the holder of all shards: waits until the others have joined their last files, and ended their sweeps. */
  async awaitOthers(): Promise<void> {
    const isJoining = async ({ id }: WorkerStatus): Promise<boolean> =>
      (await this.#registry.isSweeping(id)) || this.#hasFileToJoin(id);
    for (const other of await this.#registry.workers()) {
      const isThere = async (): Promise<boolean> => (await this.#registry.workers()).some(({ id }) => id === other.id);
      const wait = new Debounce(TRY_AGAIN_MS);
      while (other.id !== this.#worker && (await isJoining(other)) && (await isThere())) {
        if (wait.hasLasted(true)) this.#cluster.warn(`Waiting for ${other.name} to join its WARC files, or to stop.`);
        await sleep(250);
        this.#signal.throwIfAborted();
      }
    }
  }

  /** For when the worker commits no more. It leaves the registry. */
  async finish(): Promise<void> {
    await this.#tasks.get("own");
    this.files.close();
    await this.#joinClosed(true);
    await this.#segments.abortPuts(uploadsOf(this.#cluster.id, this.#worker));
    await this.#registry.forget(this.#worker);
  }

  /** The same for a worker that has done its part. If the archive is away, another will tidy up after it. */
  async leave(): Promise<void> {
    try {
      await this.settled();
      await this.finish();
    } catch (error) {
      this.#warn(error);
      await this.#registry.dismiss(this.#worker);
    }
  }

  /** A file that has lost a piece does not count, since only a repair can join it. */
  async #hasFileToJoin(worker: number): Promise<boolean> {
    const held = new Map<string, number>();
    for await (const [name, size] of this.#segments.sizes(`${uploadsOf(this.#cluster.id, worker)}pieces/`)) {
      const file = pieceOf(name)?.file;
      if (file) held.set(file, (held.get(file) ?? 0) + size);
    }
    const committed = await this.#registry.committedLengths([...held.keys()]);
    return [...held].some(([file, size]) => size >= (committed.get(file) ?? 0));
  }

  #start(task: "own" | "departed", work: () => Promise<void>): void {
    if (this.#tasks.has(task) || Date.now() - this.#failedAt < TRY_AGAIN_MS) return;
    const running = work().catch((error) => {
      this.#failedAt = Date.now();
      if (!(error instanceof OutageError)) this.#warn(error);
    });
    this.#tasks.set(
      task,
      running.finally(() => this.#tasks.delete(task)),
    );
  }

  #warn(error: unknown): void {
    if (error !== this.#signal.reason)
      this.#cluster.warn(
        `Some small WARC files are not joined yet, and can be read as they are. ${errorMessage(error)}`,
      );
  }

  /** Until the worker has made its `last` commit, one for a file that is closed may still be on its way. */
  async #joinClosed(last = false): Promise<void> {
    const { closed } = this.files;
    const committed = await this.#registry.committedLengths([...closed.keys()]);
    for (const [file, length] of [...closed]) {
      if (!last && (committed.get(file) ?? 0) !== length) continue;
      await this.#join(file, committed.get(file) ?? 0);
      closed.delete(file);
    }
  }

  async #join(file: string, length: number): Promise<void> {
    if (await joinPieces(this.#segments, file, length)) return;
    this.#cluster.warn(`A piece of ${this.#segments.describe(file)} is missing or cut short. Run \`dragline repair\`.`);
  }

  /** Leaves only whole files that commits name, and forgets the worker. It keeps few names in memory at a time. */
  async #sweep(worker: number): Promise<void> {
    const [segments, registry, folder] = [this.#segments, this.#registry, uploadsOf(this.#cluster.id, worker)];
    const files = await filesInPieces(segments, `${folder}pieces/`);
    const lengths = await registry.committedLengths(files);
    for (const file of files) await this.#join(file, lengths.get(file) ?? 0);
    await joinOldFiles(segments, folder, (name, limit) => registry.filesAfter(folder, name, limit), this.#signal);
    await segments.abortPuts(folder);

    const [orphans, names]: [string[], string[]] = [[], []];
    const sift = async (): Promise<void> => {
      const committed = await registry.committedLengths(names);
      orphans.push(...names.splice(0).filter((name) => !committed.has(name)));
    };
    for await (const name of segments.list(folder))
      if (name.endsWith(".warc.gz") && !isBundle(name) && names.push(name) >= NAMES_PER_QUERY) await sift();
    await sift();
    // If its lease has lapsed meanwhile, one of these may be the copy that a prune is about to commit.
    if (!(await registry.isSweeping(this.#worker))) return;
    for (const name of orphans) await setAside(segments, name);
    await registry.forget(worker);
  }
}
