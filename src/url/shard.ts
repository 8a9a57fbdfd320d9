import { fingerprintOf } from "../model/hash.js";
import { Lru } from "../model/lru.js";
import { domainOf } from "./domain.js";

/** Stored with each URL of a cluster crawl, so the number and the hash are part of the format. */
export const SHARDS = 256;
export const ALL_SHARDS: readonly number[] = Array.from({ length: SHARDS }, (_, shard) => shard);

const recent = new Lru<string, number>(20_000);

export function shardOfDomain(domain: string): number {
  return fingerprintOf(domain) % SHARDS;
}

/** All hosts of a registered domain share a shard, and so one owner, which keeps their pauses. */
export function shardOf(origin: string): number {
  let shard = recent.get(origin);
  if (shard === undefined) {
    shard = shardOfDomain(domainOf(origin));
    recent.set(origin, shard);
  }
  return shard;
}
