import type { Link } from "./links.js";
import { LinkFlag } from "./links.js";
import type { UrlRecord } from "./records.js";

/** A URL of a higher class goes before any of a lower one, whatever their scores. The numbers are stored. */
export const PriorityClass = {
  /** Perhaps part of a trap. */
  Doubtful: -10,
  Ordinary: 0,
  /** The hop of a redirect, whose cookies are fresh, or a site's own sitemap. */
  Urgent: 10,
  Seed: 20,
  /** Chosen by a recrawl. */
  Due: 30,
  /** Found by a recrawl with a budget. */
  New: 40,
  /** Its publisher has sent word of a change, or it is to show whether its site is down. */
  Notified: 50,
  /** A sitemap or a feed, which a recrawl reads before it chooses. */
  List: 60,
  /** A page of `--like`, which all else waits for. */
  Example: 70,
} as const;

/** Within a class the higher score goes first, and equals go in the order of their discovery. */
export interface Priority {
  priorityClass: number;
  score: number;
}

export function outranks(a: Priority, b: Priority): boolean {
  return a.priorityClass === b.priorityClass ? a.score > b.score : a.priorityClass > b.priorityClass;
}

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
  score(record: UrlRecord): number;
  /** Its scores place every URL. Otherwise seeds, redirects and sitemaps, which no page links to, go ahead of them. */
  scoresAll?: boolean;
  /** `share` is the seed's weight against the mean of all seeds' weights. */
  seed?(record: UrlRecord, share: number): void;
  /** Learns from a fetched page. What it returns is called for each link to a URL that is not fetched yet. */
  spread?(page: UrlRecord, links: readonly Link[]): Weigh;
  /** Joins two lots of evidence of one URL. Without this, the greater number counts in each place. */
  merge?(own: number[], sent: readonly number[]): number[];
  /**
   * For an order that keeps the whole graph in memory, and so is shown every stored page at the start of a run:
   * recomputes if that is due, and says whether it did. All scores are then asked for again.
   */
  review?(): boolean;
  /** Whether domains share the crawl by the trust that other domains give them. */
  sharesByTrust?: boolean;
  needsTopic?: boolean;
}

/** Makes the order of one run. */
export type OrderFactory = (crawl: { hasTopic: boolean }) => Order;

/** Rounds a score in doublings to steps of about 9%. */
export function band(doublings: number): number {
  return Math.round(8 * doublings) / 8;
}

export function priorityOf(order: Order, record: UrlRecord): Priority {
  const { flags, hints, chain, auxiliary } = record;
  const priorityClass = record.suspicion?.isDoubtful ? PriorityClass.Doubtful : PriorityClass.Ordinary;
  if (order.scoresAll) return { priorityClass, score: order.score(record) };
  if (flags & LinkFlag.Seed)
    return { priorityClass: PriorityClass.Seed, score: band(Math.log2((hints?.share ?? 1) + 1e-9)) };
  if (chain || (auxiliary && !hints?.nesting)) return { priorityClass: PriorityClass.Urgent, score: 0 };
  return { priorityClass, score: order.score(record) };
}

export function greaterOfEach(own: readonly number[], sent: readonly number[]): number[] {
  return own.map((number, at) => Math.max(number, sent[at]!));
}
