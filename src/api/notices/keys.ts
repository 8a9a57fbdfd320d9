import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { decodedBody } from "../../core/parse/read-body.js";
import type { SideRequest } from "../../core/requester.js";
import { StandaloneRequester } from "../../core/standalone-requester.js";
import { type FetchResponse, unlessUnreadable } from "../../model/fetcher.js";
import { Lru } from "../../model/lru.js";
import type { HostRecord } from "../../model/records.js";
import { NO_CREDENTIALS } from "../../model/settings.js";
import type { StoreReader } from "../../model/store.js";
import { WebFetcher } from "../../net/fetcher.js";
import { hostOf, originOf } from "../../url/key.js";
import type { Bounds } from "./bounds.js";
import { RateLimit } from "./rate-limit.js";

/** For so long a verified key, and a refused one, are remembered. */
const VERIFIED_MS = 3600_000;
const REFUSED_MS = 60_000;
const KEYS_KEPT = 2000;
const HOSTS_KEPT = 100;
const MAX_AT_ONCE = 16;
const MAX_BYTES = 1024;
const MAX_REDIRECTS = 2;
const REQUEST_SECONDS = 5;
/** For robots.txt, the host's pauses and the file together. */
const PATIENCE_MS = 25_000;

/** Checks publishers' keys against their key files, and remembers the responses. */
export class Keys {
  readonly #store: StoreReader;
  /** When each response expires. They are kept apart, so that a flood of wrong keys pushes no right one out. */
  readonly #verified = new Lru<string, number>(KEYS_KEPT);
  readonly #refused = new Lru<string, number>(KEYS_KEPT);
  readonly #lookups = new RateLimit({ burst: 5, perMinute: 3 });
  /** One for each host at most. */
  readonly #underWay = new Map<string, { name: string; result: Promise<boolean> }>();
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
    if (earlier?.name === name) return earlier.result;
    const wait = earlier || this.#underWay.size >= MAX_AT_ONCE ? REQUEST_SECONDS : this.#lookups.spend(host, clock());
    if (wait > 0) return { wait };

    // `trim` takes a byte order mark too.
    const result = this.#read(file, host, bounds).then((text) => text?.trim() === key);
    this.#underWay.set(host, { name, result });
    const holds = await result.finally(() => this.#underWay.delete(host));
    if (holds) this.#verified.set(name, clock() + VERIFIED_MS);
    else this.#refused.set(name, clock() + REFUSED_MS);
    return holds;
  }

  /** It is read for a stranger: with no credentials, and with no request to another host. */
  async #read(file: string, host: string, { settings: stored, roots, agent }: Bounds): Promise<string | undefined> {
    const settings = { ...stored, header: [], retries: 0, timeout: Math.min(stored.timeout, REQUEST_SECONDS) };
    const spool = join(tmpdir(), `dragline-keys-${randomUUID()}`);
    const fetcher = new WebFetcher({ settings, credentials: NO_CREDENTIALS, roots, spool });
    const isOwn = (url: string): boolean => hostOf(originOf(url)) === host;
    const requester = new StandaloneRequester(
      { store: this.#store, fetcher, settings, agent, clock: Date.now, earlier: this.#hosts },
      isOwn,
    );
    const follow: SideRequest["follow"] = (redirect, target, hops) => {
      const isDowngrade = redirect.url.startsWith("https:") && target.startsWith("http:");
      return isOwn(target) && hops < MAX_REDIRECTS && !isDowngrade ? undefined : "it leads elsewhere";
    };
    try {
      const request = requester.request({ url: file, anonymous: true, keepFirst: MAX_BYTES, follow });
      const result = await Promise.race([request, sleep(PATIENCE_MS, undefined, { ref: false })]);
      if (result?.kind !== "response") return undefined;
      return await shortText(result).finally(() => fetcher.release(result.body));
    } finally {
      requester.stop();
      await fetcher.close();
    }
  }
}

/** Undefined unless the response is a 200 with a short body. */
async function shortText(response: FetchResponse): Promise<string | undefined> {
  const bytes = response.status === 200 && (await decodedBody(response, MAX_BYTES).catch(unlessUnreadable));
  return bytes && bytes.length < MAX_BYTES ? bytes.toString() : undefined;
}
