import { fingerprintOf } from "../../model/hash.js";
import type { Message } from "../../model/messages.js";
import type { Heartbeat, Overview, Pass, Peers } from "../../model/peers.js";
import type { RunRecord } from "../../model/records.js";
import type { Batch } from "../../model/store.js";
import type { Database } from "../../store/postgres/database.js";
import type { ShardNews } from "../../store/postgres/shard-work.js";
import { ShardWork } from "../../store/postgres/shard-work.js";
import { PostgresStore } from "../../store/postgres/store.js";
import { shardOf, shardOfDomain } from "../../url/shard.js";
import type { Lease } from "./lease.js";

export interface LeaseTerms {
  lease: Lease;
  role: Peers["role"];
  run: number;
  /** In order. */
  shards: readonly number[];
}

/**
 * So many shards make a pass at a time. Each group reads through the table's index of ids, and a kill or a change of
 * owner costs or waits for one group's work.
 */
const GROUP = 32;

/** The crawl as one run of the engine sees it while it holds some shards: its store, and its peers. */
export class LeasedStore extends PostgresStore implements Peers {
  readonly role: Peers["role"];
  readonly #terms: LeaseTerms;
  readonly #owned: ReadonlySet<number>;
  readonly #work: ShardWork;
  readonly #leaving: AbortSignal;
  #news: ShardNews | undefined;
  /** For each pass, the shards that owe it. Nothing is assigned while a worker holds them. */
  #owed: Map<string, number[]> | undefined;
  /** It is leaving with a pass unmade, which the shards' messages and the run's next stage must wait for. */
  #hasLeftWork = false;

  /** Once `leaving` has aborted, the rest of its passes are left to the next owner. */
  constructor(database: Database, terms: LeaseTerms, leaving: AbortSignal) {
    super(database, terms.shards);
    this.role = terms.role;
    this.#terms = terms;
    this.#owned = new Set(terms.shards);
    this.#work = new ShardWork(database, terms.run, terms.shards);
    this.#leaving = leaving;
  }

  owns(shard: number): boolean {
    return this.#owned.has(shard);
  }

  override async beginRun(startedAt: number): Promise<RunRecord> {
    return { id: this.#terms.run, startedAt };
  }

  override async collect(read: (messages: Message[]) => Promise<void>): Promise<boolean> {
    return !this.#hasLeftWork && super.collect(read);
  }

  override async commit({ ending, ...batch }: Batch): Promise<void> {
    const news = this.#news;
    this.#news = undefined;
    const own = {
      ...batch,
      news,
      // Another shard's host has a limiter here when a redirect of robots.txt or a rendered page leads to it.
      hosts: batch.hosts?.filter(({ name }) => this.owns(shardOf(`http://${name}`))),
      ending: this.role === "opener" && ending !== "detached" ? ending : undefined,
    };
    await super.commit(own, this.#terms.lease.id);
  }

  heartbeat(beat: Heartbeat): Promise<Overview> {
    const { lease, run, shards } = this.#terms;
    return lease.registry.heartbeat(lease.id, run, shards, this.#hasLeftWork ? { ...beat, settled: undefined } : beat);
  }

  assign(name: string): void {
    this.#next.assigned.push(name);
  }

  async owes(name: string): Promise<boolean> {
    return (await this.#owing(name)).length > 0;
  }

  async makePass(name: string, pass: Pass, commit: () => Promise<void>): Promise<void> {
    for (const owing = await this.#owing(name); owing.length > 0; ) {
      this.#hasLeftWork = this.#leaving.aborted;
      if (this.#hasLeftWork) return;
      const group = owing.splice(0, GROUP);
      this.listed = group;
      await pass((origin) => group.includes(shardOf(origin)));
      this.listed = this.shards;
      this.#next.made.push(...group.map((shard) => ({ name, shard })));
      await commit();
    }
  }

  readonly stage: Peers["stage"] = () => this.#work.stage();
  readonly sample: Peers["sample"] = (size) => this.#work.sample(size);
  readonly offer: Peers["offer"] = (offers) => this.#work.offer(offers);
  readonly chosen: Peers["chosen"] = (budget, neglected) => this.#work.chosen(budget, neglected);
  readonly jars: Peers["jars"] = (domains) => this.#work.jars(domains);
  readonly clear: Peers["clear"] = () => this.#work.clear();

  saveJars(jars: ReadonlyMap<string, string>): void {
    for (const [domain, jar] of jars)
      if (this.owns(shardOfDomain(domain))) this.#next.jars[fingerprintOf(domain)] = jar;
  }

  /** For the next commit. */
  get #next(): ShardNews {
    this.#news ??= { assigned: [], made: [], jars: {} };
    return this.#news;
  }

  async #owing(name: string): Promise<number[]> {
    this.#owed ??= await this.#work.owed();
    return this.#owed.get(name) ?? [];
  }
}
