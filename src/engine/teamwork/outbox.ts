import { Entry } from "../../frontier/entry.js";
import type { Letter } from "../../model/letters.js";
import { type Link, Via } from "../../model/links.js";
import type { Peers } from "../../model/peers.js";
import type { UrlRecord } from "../../model/records.js";
import { originOf } from "../../url/key.js";
import { shardOf, shardOfDomain } from "../../url/shard.js";

/** Gathers what a run has to tell the owners of other shards, until the next commit. */
export class Outbox {
  readonly #peers: Peers;
  /** By key. Callers treat one like any entry, and what they leave on it is sent. */
  #standIns = new Map<string, Entry>();
  #vouched = new Set<string>();
  #mail = new Map<number, Letter[]>();

  constructor(peers: Peers) {
    this.#peers = peers;
  }

  get isEmpty(): boolean {
    return this.#standIns.size + this.#mail.size === 0;
  }

  isForeign(origin: string): boolean {
    return !this.#peers.owns(shardOf(origin));
  }

  /** Posts a letter if its domain is another worker's, and says whether it did. */
  forward(domain: string, letter: Letter): boolean {
    const shard = shardOfDomain(domain);
    if (!this.#peers.owns(shard)) this.post(shard, letter);
    return !this.#peers.owns(shard);
  }

  /** Notes a link to another shard, and returns a stand-in for its target. `known` is that URL as it was last read. */
  meet(link: Link, depth: number, via: number | undefined, chain: number[] | undefined, known?: UrlRecord): Entry {
    let entry = this.#standIns.get(link.key);
    if (!entry) {
      // As it counts as dirty from the start, the ledger never takes it for a change of its own.
      entry = Object.assign(new Entry(link.key, link.url), { dirty: true, depth: Infinity, ways: Via.Outside });
      const isSettled = known && known.state !== "queued" && known.reason !== "trap";
      // Any bit is news when it is set, but `Via.Outside` when it is not.
      const isNews =
        !isSettled ||
        (link.ways ^ Via.Outside) & ~(known.ways ^ Via.Outside) ||
        depth < known.depth ||
        link.hints ||
        chain;
      if (isNews) this.#standIns.set(link.key, entry);
    }
    if (depth < entry.depth) [entry.depth, entry.via] = [depth, via];
    entry.ways = ((entry.ways | link.ways) & ~Via.Outside) | (entry.ways & link.ways & Via.Outside);
    entry.hints = link.hints ?? entry.hints;
    entry.chain = chain ?? entry.chain;
    return entry;
  }

  vouchFor(key: string): void {
    if (this.#standIns.has(key)) this.#vouched.add(key);
  }

  post(shard: number, letter: Letter): void {
    if (this.#mail.get(shard)?.push(letter) === undefined) this.#mail.set(shard, [letter]);
  }

  /** `changed` are the entries to commit. The guards may have marked other shards' pages among them as copies. */
  take(changed: readonly Entry[]): { changed: Entry[]; mail: Map<number, Letter[]> } {
    for (const { key, url, ways, hints, depth, via, chain, evidence, suspicion } of this.#standIns.values()) {
      const link = { key, url, ways, hints, depth, via, chain, evidence, suspicion };
      this.post(shardOf(originOf(key)), { kind: "link", ...link, vouched: this.#vouched.has(key) });
    }
    const own: Entry[] = [];
    for (const entry of changed) {
      const { origin, key, duplicateOf, soft404, rule } = entry;
      if (this.isForeign(origin)) this.post(shardOf(origin), { kind: "copy", key, duplicateOf, soft404, rule });
      else own.push(entry);
    }
    const mail = this.#mail;
    [this.#standIns, this.#vouched, this.#mail] = [new Map(), new Set(), new Map()];
    return { changed: own, mail };
  }
}
