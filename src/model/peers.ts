import type { Ending, Tally } from "./records.js";

/** A worker's wish for a part of a limit that holds for the whole cluster. It keeps `keep`, which it had before. */
export interface Claim {
  limit: number;
  keep: number;
  want: number;
}

/** What a worker tells the others after a commit. */
export interface Heartbeat {
  isBusy: boolean;
  /** The clock at which it had nothing left to do or to commit, and how the run would end then. */
  settled?: { at: number; ending: Ending };
  pages?: Claim;
  /** For a recrawl's budget. `spent` is since the last time. */
  requests?: Claim & { spent: number };
}

/** The whole crawl in one snapshot. */
export interface Overview {
  /** Goes up with each commit of any worker. */
  clock: number;
  tally: Tally;
  bytesBeforeRun: number;
  spent: number;
  /** How many more pages and requests are this worker's. */
  pages: number;
  requests: number;
  othersAreBusy: boolean;
  /** Set once the owners of all shards have settled at one clock. */
  ending?: Ending;
}

/** The rest of a cluster, as one run of the engine sees it. Its shards stay the same until it ends. */
export interface Peers {
  /** An opener has all shards to itself. It prepares a run, and fetches only what all else must wait for. */
  readonly role: "opener" | "worker";
  owns(shard: number): boolean;
  heartbeat(beat: Heartbeat): Promise<Overview>;
}
