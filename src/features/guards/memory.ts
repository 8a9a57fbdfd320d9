import { Feature, FeatureKind } from "../../content/html/profile.js";
import { mix32 } from "../../model/hash.js";
import { SHARDS } from "../../url/shard.js";
import type { Tally } from "./lessons.js";

const WAYS = 4;
const FIRST_SLOTS = 1 << 13;
const MAX_SLOTS = 1 << 21;
const COUNT_MASK = 7;
/** A feature that this many productive pages of a host have had is part of its theme. */
const THEME = 3;

/** So many that the host has not shown before, beyond its noise, make a page new content. */
const NEW_WORDS = 5;
/** Fewer do on a page so small that they are half of all it says. */
const NEW_WORDS_IF_TINY = 2;
const NO_NOISE: Tally = [0, 0, 0];

const { Words, Cheap, Media } = FeatureKind;
// One page is observed at a time, so these are shared.
const positions = new Int32Array(Feature.Max);
const unseenByKind = new Int32Array(Feature.KindMask + 1);

/** What a page means to its host. */
export interface News {
  /** It brought words or media that the host had not shown before. */
  productive: boolean;
  /** It would have been productive, but for the noise of its kind of page. */
  muted: boolean;
  /** Nothing at all is new, not even a number or the text of a link. */
  isBlank: boolean;
  unseen: Tally;
  /** Its features without those of the host's theme. */
  own: Int32Array;
}

/** What one host's guards see of the table. */
export type Memory = Pick<FeatureMemory, "observe" | "learn" | "knows">;

/**
 * The features that each host has shown, with a small count of the productive pages that had them.
 *
 * It takes at most 8 MB. When it is full it forgets features that were seen once before those that repeat. To have
 * forgotten only makes a page look new, which costs a request and never a page.
 */
export class FeatureMemory {
  changed = false;
  /** Buckets of four. A slot holds a feature's identity and its count, or 0. */
  #slots: Int32Array;
  #used = 0;
  /** In a cluster: the shard of each slot, the one that is being written, and those that have changed. */
  #shards: Uint8Array | undefined;
  #shard = 0;
  readonly #changedShards = new Set<number>();

  constructor(saved?: Uint8Array) {
    this.#slots = new Int32Array(saved ? saved.length / 4 : FIRST_SLOTS);
    if (!saved) return;
    new Uint8Array(this.#slots.buffer).set(saved);
    for (const slot of this.#slots) if (slot !== 0) this.#used++;
  }

  get bytes(): Uint8Array {
    return new Uint8Array(this.#slots.buffer);
  }

  /** Adds a shard's saved part. What is learned through the result goes into that part. */
  addShard(shard: number, saved: Uint8Array = new Uint8Array()): Memory {
    const slots = new Int32Array(new Uint8Array(saved).buffer);
    this.#shards ??= new Uint8Array(this.#slots.length);
    this.#makeRoom(slots.length);
    for (const slot of slots) this.#insert(slot, shard);
    const enter = (): FeatureMemory => {
      this.#shard = shard;
      this.#changedShards.add(shard);
      return this;
    };
    return {
      observe: (...page) => enter().observe(...page),
      learn: (...parts) => !this.knows(...parts) && enter().learn(...parts),
      knows: (...parts) => this.knows(...parts),
    };
  }

  /** The parts of the shards that have changed since the last call. */
  takeShards(): Map<number, Uint8Array> {
    const [slots, shards] = [this.#slots, this.#shards];
    if (!shards || this.#changedShards.size === 0) return new Map();
    const sizes = new Int32Array(SHARDS);
    for (let at = 0; at < slots.length; at++) if (slots[at] !== 0) sizes[shards[at]!]!++;
    const parts = Array.from(sizes, (size, shard) => new Int32Array(this.#changedShards.has(shard) ? size : 0));
    for (let at = 0; at < slots.length; at++) {
      const part = parts[shards[at]!]!;
      if (slots[at] !== 0 && part.length > 0) part[--sizes[shards[at]!]!] = slots[at]!;
    }
    const changed = new Map([...this.#changedShards].map((shard) => [shard, new Uint8Array(parts[shard]!.buffer)]));
    this.#changedShards.clear();
    return changed;
  }

  /** Takes in a page's features. `host` is a hash that keeps hosts apart, and `noise` the news that does not count. */
  observe(host: number, features: Int32Array, noise = NO_NOISE): News {
    this.#makeRoom(features.length);
    const slots = this.#slots;
    const own = new Int32Array(features.length);
    let [owned, repeated, words] = [0, 0, 0];
    unseenByKind.fill(0);
    const bucketMask = slots.length - WAYS;
    // Reading each bucket in a loop without branches lets the processor wait for many cache misses at once.
    for (let at = 0; at < features.length; at++) {
      positions[at] = slots[(((features[at]! ^ host) & Feature.IdentityMask) >>> 1) & bucketMask]!;
    }
    for (let at = 0; at < features.length; at++) {
      const feature = features[at]!;
      const identity = (feature ^ host) & Feature.IdentityMask;
      if ((feature & Feature.KindMask) === Words) words++;
      const position = this.#find(identity);
      if (position < 0) {
        unseenByKind[feature & Feature.KindMask]!++;
        this.#insert(identity | 1);
      } else if ((slots[position]! & COUNT_MASK) < THEME) positions[repeated++] = position;
      else continue;
      own[owned++] = feature;
    }
    const unseen: Tally = [unseenByKind[Words]!, 0, unseenByKind[Media]!];
    const productive = isNews(unseen, noise, words);
    // Copies must not turn their original's text into theme.
    for (let at = 0; productive && at < repeated; at++) {
      if ((slots[positions[at]!]! & COUNT_MASK) < THEME) slots[positions[at]!]!++;
    }
    const isBlank = unseenByKind[Words]! + unseenByKind[Cheap]! + unseenByKind[Media]! === 0;
    return {
      productive,
      isBlank,
      muted: !productive && isNews(unseen, NO_NOISE, words),
      unseen,
      own: own.subarray(0, owned),
    };
  }

  /** Whether a fact was unknown. It is known from now on. */
  learn(...parts: number[]): boolean {
    const identity = identityOf(parts);
    if (this.#find(identity) >= 0) return false;
    this.#makeRoom(1);
    this.#insert(identity | 1);
    return true;
  }

  knows(...parts: number[]): boolean {
    return this.#find(identityOf(parts)) >= 0;
  }

  #bucketOf(identity: number): number {
    return (identity >>> 1) & (this.#slots.length - WAYS);
  }

  #find(identity: number): number {
    const slots = this.#slots;
    const bucket = this.#bucketOf(identity);
    for (let at = bucket; at < bucket + WAYS; at++) {
      if ((slots[at]! & Feature.IdentityMask) === identity) return at;
      if (slots[at] === 0) break;
    }
    return -1;
  }

  #insert(slot: number, shard = this.#shard): void {
    const slots = this.#slots;
    const bucket = this.#bucketOf(slot & Feature.IdentityMask);
    let weakest = bucket + ((slot >>> 30) & (WAYS - 1));
    for (let at = bucket; at < bucket + WAYS; at++) {
      if ((slots[at]! & COUNT_MASK) < (slots[weakest]! & COUNT_MASK) || slots[at] === 0) weakest = at;
      if (slots[at] === 0) break;
    }
    if (slots[weakest] === 0) this.#used++;
    slots[weakest] = slot;
    if (this.#shards) this.#shards[weakest] = shard;
    this.changed = true;
  }

  /** It stays sparse for as long as it may grow, so that a small crawl forgets next to nothing. */
  #makeRoom(count: number): void {
    while (this.#slots.length < MAX_SLOTS && 8 * (this.#used + count) > this.#slots.length) {
      const [old, shards] = [this.#slots, this.#shards];
      this.#slots = new Int32Array(4 * old.length);
      this.#shards &&= new Uint8Array(this.#slots.length);
      this.#used = 0;
      for (let at = 0; at < old.length; at++) if (old[at] !== 0) this.#insert(old[at]!, shards?.[at]);
    }
  }
}

function isNews(unseen: Tally, noise: Tally, allWords: number): boolean {
  const words = unseen[0] - noise[0];
  if (words >= NEW_WORDS || (words >= NEW_WORDS_IF_TINY && 2 * words >= allWords)) return true;
  return unseen[2] > noise[2];
}

function identityOf(parts: number[]): number {
  return parts.reduce((hash, part) => mix32(hash ^ part) + 1, 0) & Feature.IdentityMask;
}
