import { type Link, LinkFlag } from "../../model/links.js";
import { Lru } from "../../model/lru.js";
import type { OrderFactory } from "../../model/order.js";
import { band, type Order, type Weigh } from "../../model/order.js";
import type { UrlRecord } from "../../model/records.js";

// The places in `evidence`. The last four are there only with a topic.
const [VOTES, IN_LINKS, WORTH, SHAPE, RELEVANCE_SUM, ANCHOR, WORDS_SUM, WORDS_COUNT] = [0, 1, 2, 3, 4, 5, 6, 7];

/** What a place in a sitemap is worth at the default priority of 0.5: a link from a page with a hundred. */
const LISTED_VOTE = 0.02;
const MIN_VOTE = 1e-4;
/** For a seed of weight 0, since a worth of 0 stands for none known. */
const MIN_WORTH = 1e-6;
/** A page that meets half of the topic's words is as good a sign for its links as one that meets all. */
const FULL_RELEVANCE = 0.5;
const REMEMBERED_WORDS = 50_000;
const SLASH = 0x2f;
/** Two after the scheme, and four in the path. */
const USUAL_SLASHES = 6;

/** The doublings that a URL's looks cost it. Long queries and deep paths lead to variants more often than to content. */
function shapePenalty(url: string): number {
  const mark = url.indexOf("?");
  const parameters = mark < 0 || mark === url.length - 1 ? 0 : Math.min(url.slice(mark).split("&").length, 4);
  let slashes = 0;
  for (let at = mark < 0 ? url.length : mark; at > 0; at--) if (url.charCodeAt(at - 1) === SLASH) slashes++;
  return 0.25 * parameters + 0.125 * Math.min(Math.max(0, slashes - USUAL_SLASHES), 8);
}

/**
 * One score from all that is known of a URL.
 *
 * Importance: each fetched page has a vote, a little larger if many link to it, and splits it among its links. That is
 * a step of PageRank from an even start, which unlike OPIC's cash does not favour the seeds' neighbourhood.
 *
 * With a topic: the smoothed mean relevance of all pages that link here, pooled with the anchor's own match and with
 * how relevant the pages turned out that had the same words in their anchors. Importance then only breaks ties.
 */
class AutoOrder implements Order {
  readonly sharesByTrust = true;
  /** For each anchor word: the sum of the relevance that it led to, and how often. */
  readonly #words: Lru<number, [sum: number, count: number]> | undefined;

  constructor(hasTopic: boolean) {
    this.#words = hasTopic ? new Lru(REMEMBERED_WORDS) : undefined;
  }

  seed(record: UrlRecord, share: number): void {
    this.#evidenceOf(record)[WORTH] = Math.max(share, MIN_WORTH);
  }

  spread(page: UrlRecord, links: readonly Link[]): Weigh {
    const own = this.#evidenceOf(page);
    const worth = own[WORTH] || 1;
    let followed = 0;
    for (const { flags } of links) if (!(flags & LinkFlag.Embed)) followed++;
    // A copy's links have had their vote, and a sitemap's entries have theirs by being listed.
    const weight = page.duplicateOf !== undefined ? 0.1 : page.auxiliary ? 0 : worth * (1 + own[IN_LINKS]!) ** 0.25;
    const vote = weight / Math.max(1, followed);
    const inheritedWorth = Math.sqrt(worth);
    const relevance = page.relevance === undefined ? undefined : Math.min(page.relevance, FULL_RELEVANCE);
    if (relevance !== undefined) this.#learnWords(own.slice(WORDS_COUNT + 1), relevance);

    return (target, link) => {
      const evidence = this.#evidenceOf(target);
      if (link.cues) this.#takeCues(evidence, link.cues);
      if (page.auxiliary || link.flags & (LinkFlag.Unendorsed | LinkFlag.Forbidden)) return;
      evidence[VOTES]! += vote;
      evidence[IN_LINKS]!++;
      if (inheritedWorth > evidence[WORTH]!) evidence[WORTH] = inheritedWorth;
      if (relevance !== undefined) evidence[RELEVANCE_SUM]! += relevance;
    };
  }

  merge(own: number[], sent: readonly number[]): number[] {
    const places = (all: number[]): number[] => all.filter((place) => place < own.length);
    for (const place of places([VOTES, IN_LINKS, RELEVANCE_SUM])) own[place]! += sent[place]!;
    for (const place of places([WORTH, ANCHOR])) own[place] = Math.max(own[place]!, sent[place]!);
    if (sent[WORDS_COUNT]) [own[WORDS_SUM], own[WORDS_COUNT]] = [sent[WORDS_SUM]!, sent[WORDS_COUNT]];
    return own.length === WORDS_COUNT + 1 ? own.concat(sent.slice(own.length)) : own;
  }

  score(record: UrlRecord): number {
    const { flags, hints, suspicion } = record;
    const evidence = this.#evidenceOf(record);
    const listed =
      flags & LinkFlag.Listed ? LISTED_VOTE * (hints?.priority ?? 0.5) : hints?.nesting ? LISTED_VOTE / 3 : 0;
    const importance = (evidence[VOTES]! + listed + MIN_VOTE) * (0.5 + (hints?.priority ?? 0.5));
    const penalty = evidence[SHAPE]! + (suspicion ? 1 : 0);
    if (!this.#words) return band(Math.log2(importance) - penalty);
    const sum = evidence[RELEVANCE_SUM]! + evidence[WORDS_SUM]! + 0.5 * evidence[ANCHOR]!;
    const pooled = sum / (evidence[IN_LINKS]! + evidence[WORDS_COUNT]! + 1) + 0.2 * evidence[ANCHOR]!;
    return band(2 * Math.log2(pooled + 0.01 * Math.min(importance, 0.2)) - penalty / 2);
  }

  #takeCues(evidence: number[], { anchor, words }: NonNullable<Link["cues"]>): void {
    if (anchor > 0) evidence[ANCHOR] = 1;
    // The words of the first anchor are kept, to be credited with what the page turns out to be.
    if (evidence.length === WORDS_COUNT + 1) evidence.push(...words);
    let [sum, count] = [0, 0];
    for (const word of words) {
      const known = this.#words!.get(word);
      if (known) [sum, count] = [sum + known[0], count + known[1]];
    }
    if (count === 0) return;
    // Together they count as one more in-link at most.
    evidence[WORDS_COUNT] = Math.min(count, 2) / 2;
    evidence[WORDS_SUM] = (sum / count) * evidence[WORDS_COUNT];
  }

  #learnWords(words: number[], relevance: number): void {
    for (const word of words) {
      const [sum, count] = this.#words!.get(word) ?? [0, 0];
      this.#words!.set(word, [sum + relevance, count + 1]);
    }
  }

  #evidenceOf(record: UrlRecord): number[] {
    record.evidence ??= this.#words
      ? [0, 0, 0, shapePenalty(record.url), 0, 0, 0, 0]
      : [0, 0, 0, shapePenalty(record.url)];
    return record.evidence;
  }
}

export const auto: OrderFactory = ({ hasTopic }) => new AutoOrder(hasTopic);
