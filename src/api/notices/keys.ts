import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Lru } from "../../model/lru.js";
import type { HostRecord } from "../../model/records.js";
import { NO_CREDENTIALS } from "../../model/settings.js";
import type { StoreReader } from "../../model/store.js";
import { WebFetcher } from "../../net/fetcher.js";
import { hostOf, originOf } from "../../url/key.js";
import { Allowance } from "./allowance.js";
import type { Bounds } from "./bounds.js";
import { ShortTexts } from "./short-texts.js";

const VERIFIED_MS = 3600_000;
const REFUSED_MS = 60_000;
const KEYS_KEPT = 2000;
const HOSTS_KEPT = 100;
const MAX_AT_ONCE = 16;
const REQUEST_SECONDS = 5;
/** For robots.txt, the host's pauses and the file together. */
const PATIENCE_MS = 25_000;

/** Checks publishers' keys against their key files, and remembers the responses. */
export class Keys {
  readonly #store: StoreReader;
  /** When each response expires. They are kept apart, so that a flood of wrong keys pushes no right one out. */
  readonly #verified = new Lru<string, number>(KEYS_KEPT);
  readonly #refused = new Lru<string, number>(KEYS_KEPT);
  readonly #lookups = new Allowance({ burst: 5, perMinute: 3 });
  /** One for each host at most. */
  readonly #underWay = new Map<string, { name: string; answer: Promise<boolean> }>();
  /** Pauses and robots.txt files, from one lookup to the next. */
  readonly #hosts = new Lru<string, HostRecord>(HOSTS_KEPT);

  constructor(store: StoreReader) {
    this.#store = store;
  }

  /** Whether the file holds the key, or else the seconds until it can be looked at. */
  async verify(key: string, file: string, bounds: Bounds, clock: () => number): Promise<boolean | { wait: number }> {
    const [name, host] = [`${key} ${file}`, hostOf(originOf(file))];
    if ((this.#verified.get(name) ?? 0) > clock()) return true;
    if ((this.#refused.get(name) ?? 0) > clock()) return false;
    const earlier = this.#underWay.get(host);
    if (earlier?.name === name) return earlier.answer;
    const wait = earlier || this.#underWay.size >= MAX_AT_ONCE ? REQUEST_SECONDS : this.#lookups.spend(host, clock());
    if (wait > 0) return { wait };

    // `trim` takes a byte order mark too.
    const answer = this.#read(file, host, bounds).then((text) => text?.trim() === key);
    this.#underWay.set(host, { name, answer });
    const holds = await answer.finally(() => this.#underWay.delete(host));
    if (holds) this.#verified.set(name, clock() + VERIFIED_MS);
    else this.#refused.set(name, clock() + REFUSED_MS);
    return holds;
  }

  async #read(file: string, host: string, { settings: stored, roots, agent }: Bounds): Promise<string | undefined> {
    const settings = { ...stored, header: [], retries: 0, timeout: Math.min(stored.timeout, REQUEST_SECONDS) };
    const spool = join(tmpdir(), `dragline-keys-${randomUUID()}`);
    const fetcher = new WebFetcher({ settings, credentials: NO_CREDENTIALS, roots, spool });
    const parts = { store: this.#store, fetcher, settings, agent, clock: Date.now, earlier: this.#hosts };
    const texts = new ShortTexts(parts, host);
    try {
      return await Promise.race([texts.read(file), sleep(PATIENCE_MS, undefined, { ref: false })]);
    } finally {
      texts.stop();
      await fetcher.close();
    }
  }
}
