import type { Suspicion } from "./lessons.js";
import type { Link } from "./links.js";
import type { Ending, Root, Tally, UrlRecord } from "./records.js";

/** All links to one URL that a worker has come upon between two commits. */
export interface LinkLetter extends Omit<Link, "cues">, Pick<UrlRecord, "depth" | "via" | "chain" | "evidence"> {
  kind: "link";
  suspicion: Suspicion | undefined;
  /** One of them came from a page that vouches for its links. */
  vouched: boolean;
}

/** Only a shard's owner writes its rows. Everybody else sends it letters, which are committed with their cause. */
export type Letter =
  | LinkLetter
  | ({ kind: "copy" } & Pick<UrlRecord, "key" | "duplicateOf" | "soft404" | "rule">)
  | { kind: "trust"; domain: string; trust: number }
  | { kind: "landing"; root: Root }
  /** From the store: two workers have set one mark, and may not have seen each other's page. Both are fingerprints. */
  | { kind: "rival"; page: number; rival: number }
  /** From the store: another worker has taken this page for an original, which it may be no longer. */
  | { kind: "copied"; page: number };

/** A worker's wish for a part of a limit that holds for the whole cluster. It keeps `keep`, which it had before. */
export interface Claim {
  limit: number;
  keep: number;
  want: number;
}

/** What a worker tells the others after a commit. */
export interface Stance {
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
  /** Hands over a batch of letters, and says whether more may wait. Once `read` is done, the next commit deletes them. */
  collect(read: (letters: Letter[]) => Promise<void>): Promise<boolean>;
  confer(stance: Stance): Promise<Overview>;
}
