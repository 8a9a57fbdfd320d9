import { fingerprintOf } from "../../model/hash.js";
import type { Link } from "../../model/links.js";
import type { OrderFactory } from "../../model/order.js";
import { band, type Order, type Weigh } from "../../model/order.js";
import type { UrlRecord } from "../../model/records.js";

const DAMPING = 0.85;
const ROUNDS = 8;
/** Recomputing only after the graph has grown by this factor keeps all the work to a few times that of the last. */
const GROWTH = 1.2;
/** The graph stops growing here, at about 150 MB. URLs beyond it go breadth-first, after the others. */
const MAX_URLS = 1_000_000;
const MAX_LINKS = 16_000_000;

/**
 * PageRank on the graph crawled so far (Cho, Garcia-Molina and Page, 1998). Between two computations a
 * new page passes its rank on as one round would. In a cluster each worker has the graph of its own pages, and the
 * evidence is `[the rank that other workers' pages have passed on]`.
 */
class PartialPageRank implements Order {
  readonly #nodes = new Map<number, number>();
  readonly #targets = new Map<number, Int32Array>();
  #ranks: number[] = [];
  #links = 0;
  #reviewAt = 4;

  spread(page: UrlRecord, links: readonly Link[]): Weigh {
    const source = this.#links < MAX_LINKS ? this.#nodeOf(page.fingerprint) : -1;
    if (source >= 0 && !this.#targets.has(source)) {
      const targets = Int32Array.from(links, ({ key }) => this.#nodeOf(fingerprintOf(key)));
      this.#targets.set(source, targets);
      this.#links += targets.length;
      this.#passOn(source, targets, this.#ranks);
    }
    const part = (DAMPING * (this.#ranks[source] ?? 0)) / links.length;
    return (target, _link, _index, remote) => {
      if (remote) target.evidence = [(target.evidence?.[0] ?? 0) + part];
    };
  }

  merge(own: number[], sent: readonly number[]): number[] {
    return [own[0]! + sent[0]!];
  }

  review(): boolean {
    if (this.#targets.size < this.#reviewAt) return false;
    this.#reviewAt = GROWTH * this.#targets.size;
    for (let round = 0; round < ROUNDS; round++) {
      const next = this.#ranks.map(() => 1 - DAMPING);
      for (const [source, targets] of this.#targets) this.#passOn(source, targets, next);
      this.#ranks = next;
    }
    return true;
  }

  score({ fingerprint, depth, evidence }: UrlRecord): number {
    const node = this.#nodes.get(fingerprint);
    if (node === undefined && !evidence) return -100 - depth;
    // Most of a queued page's rank is the share that every page has. What tells them apart is the rest.
    const earned = node === undefined ? 0 : this.#ranks[node]! - (1 - DAMPING);
    return band(Math.log2(earned + (evidence?.[0] ?? 0) + 1e-9));
  }

  #passOn(source: number, targets: Int32Array, ranks: number[]): void {
    const part = (DAMPING * this.#ranks[source]!) / targets.length;
    for (const target of targets) if (target >= 0) ranks[target]! += part;
  }

  #nodeOf(fingerprint: number): number {
    const known = this.#nodes.get(fingerprint);
    if (known !== undefined || this.#nodes.size >= MAX_URLS) return known ?? -1;
    this.#nodes.set(fingerprint, this.#ranks.length);
    return this.#ranks.push(1 - DAMPING) - 1;
  }
}

export const pagerank: OrderFactory = () => new PartialPageRank();
