import type { Heartbeat, Overview, Peers } from "../../model/peers.js";
import type { RunRecord } from "../../model/records.js";
import type { Batch } from "../../model/store.js";
import type { Database } from "../../store/postgres/database.js";
import { PostgresStore } from "../../store/postgres/store.js";
import { shardOf } from "../../url/shard.js";
import type { Lease } from "./lease.js";

export interface LeaseTerms {
  lease: Lease;
  role: Peers["role"];
  run: number;
  /** In order. */
  shards: readonly number[];
  /** What the guards have learned. It is this process's own, and lasts from one of its leases to the next. */
  blobs: Record<string, Uint8Array>;
}

/** The crawl as one run of the engine sees it while it holds some shards: its store, and its peers. */
export class LeasedStore extends PostgresStore implements Peers {
  readonly role: Peers["role"];
  readonly #terms: LeaseTerms;
  readonly #owned: ReadonlySet<number>;

  constructor(database: Database, terms: LeaseTerms) {
    super(database, terms.shards);
    this.role = terms.role;
    this.#terms = terms;
    this.#owned = new Set(terms.shards);
  }

  owns(shard: number): boolean {
    return this.#owned.has(shard);
  }

  override async beginRun(startedAt: number): Promise<RunRecord> {
    return { id: this.#terms.run, startedAt };
  }

  override async blob(name: string): Promise<Uint8Array | undefined> {
    return this.#terms.blobs[name];
  }

  override async commit({ blobs, ending, ...batch }: Batch): Promise<void> {
    Object.assign(this.#terms.blobs, blobs);
    const own = {
      ...batch,
      // Another shard's host has a limiter here when a redirect of robots.txt or a rendered page leads to it.
      hosts: batch.hosts?.filter(({ name }) => this.owns(shardOf(`http://${name}`))),
      ending: this.role === "opener" && ending !== "detached" ? ending : undefined,
    };
    await super.commit(own, this.#terms.lease.id);
  }

  heartbeat(beat: Heartbeat): Promise<Overview> {
    const { lease, run, shards } = this.#terms;
    return lease.registry.heartbeat(lease.id, run, shards, beat);
  }
}
