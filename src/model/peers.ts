import type { Ending, Tally } from "./records.js";
import type { PageRecord } from "./store.js";

/** A worker's wish for a part of a limit that holds for the whole cluster. It keeps `keep`, which it had before. */
export interface Claim {
  limit: number;
  keep: number;
  want: number;
}

/** What a worker tells the others after a commit. */
export interface Heartbeat {
  isBusy: boolean;
  /** The clock at which it had nothing left to do or to commit, and how the run would end then, or else its stage. */
  settled?: { at: number; ending: Ending | undefined };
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

/** A page that is among the best of its shards for a recrawl's budget. */
export interface Offer {
  key: string;
  worth: number;
  neglect: number;
}

/** One pass over stored pages. It is told which origins are its business. */
export type Pass = (covers: (origin: string) => boolean) => Promise<unknown> | undefined;

/** The rest of a cluster, as one run of the engine sees it. Its shards stay the same until it ends. */
export interface Peers {
  /** An opener has all shards to itself. It prepares a run, and fetches only what all else must wait for. */
  readonly role: "opener" | "worker";
  owns(shard: number): boolean;
  heartbeat(beat: Heartbeat): Promise<Overview>;

  /** With the next commit, every shard comes to owe the pass of this name. */
  assign(name: string): void;
  /** Whether any of this run's shards owes it. */
  owes(name: string): Promise<boolean>;
  /** Makes it for those that do, a few at a time, while the store lists only their URLs. `commit` clears their debt. */
  makePass(name: string, pass: Pass, commit: () => Promise<void>): Promise<void>;

  /** How often the owners of all shards have been ready for the run's next stage, and when they last were. */
  stage(): Promise<{ number: number; since: number }>;
  /** At most so many of the whole crawl's fetched pages, the same for every worker. */
  sample(size: number): Promise<PageRecord[]>;
  offer(offers: readonly Offer[]): Promise<void>;
  /** This run's part of the best offers of all, with each one's place. The most neglected few come first. */
  chosen(budget: number, neglected: number): Promise<Map<string, number>>;

  /** Cookie jars by domain, which last as long as the crawl's run. They are saved with the next commit. */
  jars(domains: readonly string[]): Promise<Map<string, string>>;
  saveJars(jars: ReadonlyMap<string, string>): void;
  /** Deletes the offers and the cookies, for when the crawl's run has ended. */
  clear(): Promise<void>;
}
