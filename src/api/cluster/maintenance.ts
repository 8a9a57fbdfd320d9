// `prune` and `repair` on a cluster. Each takes all shards, so the workers wait, and go on with their run afterwards.

import { posix } from "node:path";
import { withAllShards } from "../../features/cluster/opener.js";
import type { Cluster } from "../../features/cluster/shard-run.js";
import { withSpool } from "../../features/cluster/spool.js";
import { filesInPieces, Uploads } from "../../features/cluster/uploads.js";
import { DamageError, InputError, repairAdvice } from "../../model/errors.js";
import { needsRanks, type Prunable, type PruneJob, type PruneSummary, prune } from "../../products/prune/prune.js";
import { blankSummary, mendCrawl, type RepairOptions, type RepairSummary } from "../../products/repair/repair.js";
import { verify } from "../../products/verify/verify.js";
import type { Database } from "../../store/postgres/database.js";
import { PostgresEditor } from "../../store/postgres/editor.js";
import { crawlDatabase } from "../../store/postgres/reader.js";
import { readServers, type Servers, saveServers } from "../../store/postgres/servers.js";
import { WorkerRegistry } from "../../store/postgres/worker-registry.js";
import { replaceFiles } from "../../store/pruning.js";
import { checkArchiveAddress } from "../../warc/address.js";
import { unlessLost } from "../../warc/damage.js";
import { salvagePieces } from "../../warc/joining.js";
import { contentsOf, isBundle, newFileName } from "../../warc/layout.js";
import { bytesOfFile } from "../../warc/reader.js";
import { openSegments, type Segments } from "../../warc/segments.js";
import { Rebuild } from "../repair/rebuild.js";
import { makePlan } from "../settings/plan.js";
import { chooseServers, REPAIRING } from "./servers.js";

type Hooks = Pick<RepairOptions, "signal" | "onWarning">;

/** The stored value with the file that pruning is rewriting, and the name of its copy. */
const REPLACING = "replacing";
const CRAWL_AT_END = /\/(crawl-[\da-f]{8})(?=\?|$)/;

/** The archive and the database of a cluster crawl. */
class HeldCrawl implements Prunable {
  readonly store: PostgresEditor;
  readonly archive: string;
  readonly #folder: string;
  readonly #segments: Segments;

  constructor(store: PostgresEditor, { id, archive }: Servers, segments: Segments) {
    this.store = store;
    this.archive = archive;
    this.#folder = `${id}/`;
    this.#segments = segments;
  }

  async announce(old: string): Promise<string> {
    const name = newFileName(`${posix.dirname(old)}/`);
    await this.store.indexFiles();
    await this.store.commit({ run: 0, values: { [REPLACING]: [old, name] } });
    return name;
  }

  put(name: string, content: AsyncIterable<Buffer>): Promise<void> {
    return this.#segments.put(name, content);
  }

  async tidy(): Promise<void> {
    const pair = await this.store.value<string[] | null>(REPLACING);
    if (!pair) return;
    const [named] = await this.store.edit(async ({ rows }) => {
      // It waits for a replacement whose answer was lost, and that may yet commit.
      await rows("SELECT FROM warcs WHERE name = $1 FOR SHARE", pair[0]);
      return rows("SELECT name FROM warcs WHERE name = ANY($1)", pair);
    });
    await this.#segments.abortPuts(pair[1]!);
    if (named && (await this.#segments.read({ file: named.name, offset: 0, length: 1 })))
      await this.#segments.remove(pair.filter((name) => name !== named.name));
    await this.store.commit({ run: 0, values: { [REPLACING]: null } });
  }

  async replace(file: string, content: AsyncIterable<Buffer> | undefined): Promise<string> {
    const aside = `set-aside/${file}.${Date.now()}`;
    await this.put(aside, bytesOfFile(this.archive, file)(0));
    await (content ? this.put(file, content) : this.#segments.remove([file]));
    return this.#segments.describe(aside);
  }

  async salvagePieces(): Promise<void> {
    for (const file of await filesInPieces(this.#segments, this.#folder)) await salvagePieces(this.#segments, file);
    await this.#segments.abortPuts(this.#folder);
  }

  /** The WARC files with their sizes, and the first way in which the database disagrees with that. */
  async compare(): Promise<{ files: Map<string, number>; conflict: string | undefined }> {
    const found: [string, number][] = [];
    for await (const entry of this.#segments.sizes(this.#folder)) if (entry[0].endsWith(".warc.gz")) found.push(entry);
    const files = new Map(found.sort(([a], [b]) => (a < b ? -1 : 1)));
    await this.#adoptBundles(files);
    const committed = await this.store.archiveLengths();
    const file = [...committed.keys(), ...files.keys()].find((name) => committed.get(name) !== files.get(name));
    if (!file) return { files, conflict: undefined };
    const isLost = (files.get(file) ?? -1) < (committed.get(file) ?? 0);
    const problem = isLost ? "is missing or cut short" : "holds records that the database does not know";
    return { files, conflict: `${this.#segments.describe(file)} ${problem}.` };
  }

  /** Joining leaves the visits of format 1 as they are. Before a bundle can be rewritten, they must name it. */
  async #adoptBundles(files: Map<string, number>): Promise<void> {
    const committed = await this.store.archiveLengths();
    for (const bundle of [...files.keys()].filter((name) => isBundle(name) && !committed.has(name))) {
      const contents = [...((await contentsOf(this.#segments, bundle).catch(unlessLost)) ?? [])];
      const last = contents.at(-1)?.[1];
      const isWhole = last && last.offset + last.length === files.get(bundle);
      if (!isWhole || contents.some(([file, { length }]) => committed.get(file) !== length)) continue;
      await this.#segments.remove(contents.flatMap(([file]) => (files.delete(file) ? file : [])));
      await this.store.indexFiles();
      const moves = contents.map(([file, { offset }]) => ({ file, start: 0, shift: offset }));
      await replaceFiles(this.store, moves, bundle, files.get(bundle)!);
    }
  }
}

/** Does some work once the workers have handed in their shards, and have left the archive alone. */
async function holding<Result>(
  database: Database,
  servers: Servers,
  { signal = new AbortController().signal, onWarning }: Hooks,
  work: (crawl: HeldCrawl, uploads: Uploads) => Promise<Result>,
): Promise<Result> {
  let said: string | undefined;
  const warn = (message: string): void => {
    if (message !== said) onWarning?.(message);
    said = message;
  };
  const segments = await openSegments(servers.archive);
  // An archive that is not there is an error, and only one that goes away later is waited for.
  for await (const _ of segments.patient(signal).list(`${servers.id}/`)) break;
  const onOutage: Cluster["onOutage"] = ({ message }) => warn(`${message} It will go on when it can.`);
  const cluster: Cluster = { id: servers.id, database, segments, warn, onOutage };
  const result = await withAllShards(cluster, signal, async (lease) => {
    const [store, uploads] = [new PostgresEditor(database, lease.id), new Uploads(cluster, lease.id, signal)];
    try {
      await uploads.awaitOthers();
      return await work(new HeldCrawl(store, servers, segments.patient(signal)), uploads);
    } finally {
      await store.close();
      await lease.registry.forget(lease.id);
    }
  });
  if (!result) throw signal.reason;
  return result;
}

export async function pruneCluster(address: string, job: PruneJob): Promise<PruneSummary> {
  const database = crawlDatabase(address);
  try {
    const servers = (await readServers(database))!;
    if (job.dryRun)
      return await prune(
        new HeldCrawl(new PostgresEditor(database), servers, await openSegments(servers.archive)),
        job,
      );
    // Most of the indexing is done before the workers have to wait.
    if (needsRanks(job.quota)) await job.ranking();
    return await holding(database, servers, job, async (crawl, uploads) => {
      if (await crawl.store.value(REPAIRING)) throw new DamageError(`A repair was cut off. ${repairAdvice()}`);
      await crawl.tidy();
      await uploads.sweepDeparted();
      job.signal?.throwIfAborted();
      const { conflict } = await crawl.compare();
      if (conflict) throw new DamageError(`${conflict} ${repairAdvice()}`);
      return prune(crawl, job);
    });
  } finally {
    await database.close();
  }
}

export async function repairCluster(address: string, options: RepairOptions): Promise<RepairSummary> {
  const database = crawlDatabase(address);
  try {
    const stored = await readServers(database);
    const servers = await serversToRepair(database, stored, options);
    return await holding(database, servers, options, async (crawl) => {
      const { store, archive } = crawl;
      const before = await store.lastRun();
      const summary = blankSummary(before ? "readable" : stored ? "empty" : "missing");
      await crawl.tidy();
      await crawl.salvagePieces();
      const { files, conflict } = await crawl.compare();
      const wasCutOff = (await store.value(REPAIRING)) === true;
      summary.repaired =
        conflict !== undefined ||
        wasCutOff ||
        (await verify({ store, archive }, { signal: options.signal })).faultCount > 0;
      if (summary.repaired) {
        await store.commit({ run: 0, values: { [REPAIRING]: true } });
        const replace = crawl.replace.bind(crawl);
        await withSpool((spool) => mendCrawl({ store, archive, spool, files, replace }, summary, Rebuild, options));
        // Workers take a run without a plan for one that was cut off while it was being prepared.
        const [{ id }, registry] = [(await store.lastRun())!, new WorkerRegistry(database)];
        if ((wasCutOff || id !== before?.id) && !(await registry.latestPlan())) await registry.openRun(id, {});
        await store.commit({ run: 0, values: { [REPAIRING]: false } });
      }
      const { fetched, queued } = (await store.tally()).states;
      return { ...summary, fetched, queued };
    });
  } finally {
    await database.close();
  }
}

/** The stored ones. An empty database is given those of the crawl that the named archive holds. */
async function serversToRepair(
  database: Database,
  stored: Servers | undefined,
  { archive: place, queue }: RepairOptions,
): Promise<Servers> {
  const given = place === undefined ? undefined : checkArchiveAddress(place);
  const [archive, named] = [given?.replace(CRAWL_AT_END, ""), CRAWL_AT_END.exec(given ?? "")?.[1]];
  if (stored && (archive ?? stored.archive) === stored.archive && (named ?? stored.id) === stored.id)
    return queue === undefined ? stored : saveServers(database, chooseServers(await makePlan([], { queue }), stored));
  if (stored) {
    throw new InputError(
      `${database.name} holds the crawl ${stored.id} of ${stored.archive}. Leave out --archive, or name an empty database.`,
    );
  }
  if (!archive) {
    throw new InputError(
      `There is no crawl in ${database.name}. To make it again from its WARC files, add --archive and --queue.`,
    );
  }
  const servers = chooseServers(await makePlan([], { archive, queue }), undefined);
  const ids = new Set<string>();
  for await (const name of (await openSegments(archive)).patient().list(named ? `${named}/` : "crawl-"))
    ids.add(name.split("/")[0]!);
  const [id, other] = [...ids].sort();
  if (!id) throw new InputError(`${given} holds no cluster crawl. Give --archive as the crawl had it.`);
  if (other) {
    throw new InputError(
      `${archive} holds several crawls: ${[...ids].sort().join(", ")}. Put one of these behind its path in --archive.`,
    );
  }
  return saveServers(database, { ...servers, id });
}
