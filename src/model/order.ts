import type { Link } from "./links.js";
import type { UrlRecord } from "./records.js";

/**
 * Takes one link of a page into its target's `evidence`. `index` is the link's place on the page.
 * A `remote` target stands in for a URL of another shard, whose owner will `merge` its evidence.
 */
export type Weigh = (target: UrlRecord, link: Link, index: number, remote?: boolean) => void;

/**
 * Decides which URL is fetched next, within a host and among the hosts whose pause is over.
 * What it knows of a URL it keeps in the record's `evidence`, which is stored with it.
 */
export interface Order {
  /** Higher goes first. A stored row is rewritten whenever this changes, so it should move in steps. */
  priority(record: UrlRecord): number;
  /** `share` is the seed's weight against the mean of all seeds' weights. */
  seed?(record: UrlRecord, share: number): void;
  /** Learns from a fetched page. What it returns is called for each link to a URL that is not fetched yet. */
  spread?(page: UrlRecord, links: readonly Link[]): Weigh;
  /** Joins two lots of evidence of one URL. Without this, the greater number counts in each place. */
  merge?(own: number[], sent: readonly number[]): number[];
  /**
   * For an order that keeps the whole graph in memory, and so is shown every stored page at the start of a run:
   * recomputes if that is due, and says whether it did. All priorities are then asked for again.
   */
  review?(): boolean;
  /** Whether domains share the crawl by the trust that other domains give them. */
  sharesByTrust?: boolean;
}

/** Rounds a score in doublings to steps of about 9%. */
export function band(doublings: number): number {
  return Math.round(8 * doublings) / 8;
}

export function greaterOfEach(own: readonly number[], sent: readonly number[]): number[] {
  return own.map((number, at) => Math.max(number, sent[at]!));
}
