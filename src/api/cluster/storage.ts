import type { PruneJob, PruneSummary } from "../../products/prune/prune.js";
import type { RepairOptions, RepairSummary } from "../../products/repair/repair.js";
import type { Database } from "../../store/postgres/database.js";
import { crawlDatabase } from "../../store/postgres/reader.js";
import { readServers } from "../../store/postgres/servers.js";
import { WorkerRegistry, type WorkerStatus } from "../../store/postgres/worker-registry.js";
import type { Summary } from "../run/summary.js";
import type { CrawlOptions } from "../settings/crawl-options.js";
import { makePlan } from "../settings/plan.js";
import type { Storage, Writer } from "../storage.js";
import type { StoredCrawl } from "../stored-crawl.js";
import { indexDatabaseAt, storedCluster } from "./indexing.js";
import { chooseServers } from "./servers.js";

/** A crawl in PostgreSQL, whose WARC files are in S3 or a shared folder. Reading it needs no queue, but indexing uses one that is there. */
export class ClusterStorage implements Storage {
  readonly name: string;
  readonly #address: string;
  readonly #database: Database;
  readonly #indexDatabase: Database;
  #stored: StoredCrawl | undefined;

  constructor(address: string) {
    this.#address = address;
    this.#database = crawlDatabase(address);
    this.#indexDatabase = indexDatabaseAt(address);
    this.name = this.#database.name;
  }

  async stored(): Promise<StoredCrawl | undefined> {
    const servers = this.#stored ? undefined : await readServers(this.#database);
    if (servers) {
      const queue = process.env.DRAGLINE_QUEUE || servers.queue;
      this.#stored ??= storedCluster(this.#database, this.#indexDatabase, { ...servers, queue });
    }
    return this.#stored;
  }

  async activity(): Promise<{ running: boolean; workers: WorkerStatus[] }> {
    const workers = (await this.stored()) ? await new WorkerRegistry(this.#database).workers() : [];
    return { running: workers.some(({ shards }) => shards.length > 0), workers };
  }

  async run(...request: Parameters<Storage["run"]>): Promise<Summary> {
    return (await import("./session.js")).runInCluster(this.#address, ...request);
  }

  async work(...request: Parameters<Storage["work"]>): Promise<Summary> {
    return (await import("./session.js")).workInCluster(this.#address, ...request);
  }

  async writer(options: CrawlOptions): Promise<Writer> {
    const { writeInCluster } = await import("./session.js");
    const plan = await makePlan([], options);
    chooseServers(plan, await readServers(this.#database));
    return (work) => writeInCluster(this.#address, plan, work);
  }

  async prune(job: PruneJob): Promise<PruneSummary> {
    return (await import("./maintenance.js")).pruneCluster(this.#address, job);
  }

  async repair(options: RepairOptions): Promise<RepairSummary> {
    return (await import("./maintenance.js")).repairCluster(this.#address, options);
  }

  async close(): Promise<void> {
    await this.#stored?.closeIndex();
    await Promise.all([this.#database.close(), this.#indexDatabase.close()]);
  }
}
