import { CrawlUrl } from "../../core/crawl-url.js";
import type { Outbox } from "../../core/feature.js";
import { type Link, LinkFlag } from "../../model/links.js";
import type { Message } from "../../model/messages.js";
import type { Peers } from "../../model/peers.js";
import type { UrlRecord } from "../../model/records.js";
import { originOf } from "../../url/key.js";
import { shardOf } from "../../url/shard.js";

/** Gathers what a run has to tell the owners of other shards, until the next commit. */
export class ShardOutbox implements Outbox {
  readonly #peers: Peers;
  /** By key. Callers treat one like any entry, and what they leave on it is sent. */
  #standIns = new Map<string, CrawlUrl>();
  #vouched = new Set<string>();
  #mail = new Map<number, Message[]>();

  constructor(peers: Peers) {
    this.#peers = peers;
  }

  isForeign(origin: string): boolean {
    return !this.#peers.owns(shardOf(origin));
  }

  get size(): number {
    return this.#standIns.size + this.#mail.size;
  }

  meet(link: Link, depth: number, via: number | undefined, chain: number[] | undefined, known?: UrlRecord): CrawlUrl {
    let entry = this.#standIns.get(link.key);
    if (!entry) {
      // As it counts as dirty from the start, the seen set never takes it for a change of its own.
      entry = Object.assign(new CrawlUrl(link.key, link.url), {
        dirty: true,
        depth: Infinity,
        flags: LinkFlag.Outside,
      });
      const isSettled = known && known.state !== "queued" && known.reason !== "trap";
      // Any bit is news when it is set, but `LinkFlag.Outside` when it is not.
      // The owner may be about to take `LinkFlag.Entry` off, for a seed that was removed.
      const isNews =
        !isSettled ||
        (link.flags ^ LinkFlag.Outside) & ~(known.flags ^ LinkFlag.Outside) ||
        link.flags & LinkFlag.Entry ||
        depth < known.depth ||
        link.hints ||
        chain;
      if (isNews) this.#standIns.set(link.key, entry);
    }
    if (depth < entry.depth) [entry.depth, entry.via] = [depth, via];
    entry.flags = ((entry.flags | link.flags) & ~LinkFlag.Outside) | (entry.flags & link.flags & LinkFlag.Outside);
    entry.hints = link.hints ?? entry.hints;
    entry.chain = chain ?? entry.chain;
    return entry;
  }

  vouchFor(key: string): void {
    if (this.#standIns.has(key)) this.#vouched.add(key);
  }

  post(shard: number, message: Message): void {
    if (this.#mail.get(shard)?.push(message) === undefined) this.#mail.set(shard, [message]);
  }

  /** `changed` are the entries to commit. The guards may have marked other shards' pages among them as copies. */
  take(changed: readonly CrawlUrl[]): { changed: CrawlUrl[]; mail: Map<number, Message[]> } {
    for (const { key, url, flags, hints, depth, via, chain, evidence, suspicion } of this.#standIns.values()) {
      const link = { key, url, flags, hints, depth, via, chain, evidence, suspicion };
      this.post(shardOf(originOf(key)), { kind: "link", ...link, vouched: this.#vouched.has(key) });
    }
    const own: CrawlUrl[] = [];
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
