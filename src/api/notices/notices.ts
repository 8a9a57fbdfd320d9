import { LIMITS } from "../../model/limits.js";
import { folderOf, hostOf, originOf, serialise, targetOf, urlKey } from "../../url/key.js";
import type { StoredCrawl } from "../stored-crawl.js";
import { Bounds } from "./bounds.js";
import { Keys } from "./keys.js";
import { RateLimit } from "./rate-limit.js";

/** A publisher's word that these URLs of one host were added, changed or deleted. */
export interface Notice {
  urls: readonly string[];
  key: string;
  /** The URL of the file that holds the key, which speaks for its folder and below. By default `/KEY.txt`. */
  keyLocation?: string;
  /** The host that the URLs must be on, with or without their port. */
  host?: string;
}

/**
 * `malformed`: not 1 to 10,000 web URLs. `unfit`: the key's syntax is wrong, the URLs are not those that it could
 * speak for, or the crawl wants none of them. `unverified`: the key file does not hold the key.
 */
export type NotifyResult =
  | { outcome: "taken"; urls: string[] }
  | { outcome: "malformed" | "unfit" | "unverified" }
  | { outcome: "too-many"; retryAfterSeconds: number };

const MAX_URLS = 10_000;
const KEY = /^[a-zA-Z0-9-]{8,128}$/;
/** A text file, with no query, and nothing in its path that a server might read as another folder. */
const KEY_PATH = /^(?!.*(?:%2f|%5c|%25|%00))[^?;]*\.txt$/i;
const BOUNDS_LIFE_MS = 5000;
/** A notice counts as this many URLs at least, since each is a commit. */
const MIN_COST = 10;

/** What is remembered of one crawl's notices. */
class Receiver {
  readonly keys: Keys;
  /** Only verified notices count, so that a stranger cannot use up a publisher's share. */
  readonly urls = new RateLimit({ burst: 2 * MAX_URLS, perMinute: 1000 });
  readonly #crawl: StoredCrawl;
  #known: { bounds: Promise<Bounds>; run: string; until: number } | undefined;

  constructor(crawl: StoredCrawl) {
    this.#crawl = crawl;
    this.keys = new Keys(crawl.store);
  }

  /** A crawl may have very many seeds, so they are not read for every notice. */
  async bounds(): Promise<Bounds> {
    const run = JSON.stringify(await this.#crawl.store.lastRun());
    if (!this.#known || this.#known.run !== run || this.#known.until < Date.now())
      this.#known = { bounds: Bounds.of(this.#crawl.store), run, until: Date.now() + BOUNDS_LIFE_MS };
    return this.#known.bounds;
  }
}

const receivers = new WeakMap<StoredCrawl, Receiver>();

function webUrl(text: unknown): string | undefined {
  const url = typeof text === "string" && text.length <= LIMITS.urlLength ? URL.parse(text) : null;
  return url ? serialise(url) : undefined;
}

function isOn(url: string, host: string): boolean {
  const { host: withPort, hostname } = new URL(url);
  return [withPort, hostname].includes(URL.parse(`${url.slice(0, url.indexOf(":"))}://${host}`)?.host ?? "");
}

/** The protocol lets one notice mix http and https. */
function speaksFor(file: string, url: string): boolean {
  return hostOf(originOf(url)) === hostOf(originOf(file)) && folderOf(urlKey(url)).startsWith(folderOf(urlKey(file)));
}

/** Makes no request unless the crawl wants one of the URLs, and then only to their host. The others are left out. */
export async function notify(crawl: StoredCrawl, notice: Notice, clock = Date.now): Promise<NotifyResult> {
  const { key, keyLocation, host: claimed } = notice;
  const given = Array.isArray(notice.urls) && notice.urls.length <= MAX_URLS ? notice.urls.map(webUrl) : [];
  const urls = given.filter((url) => url !== undefined);
  if (urls.length === 0 || urls.length < given.length || typeof key !== "string") return { outcome: "malformed" };
  if (!KEY.test(key)) return { outcome: "unfit" };
  const origin = originOf(urls.find((url) => url.startsWith("https:")) ?? urls[0]!);
  const file = webUrl(keyLocation ?? `${origin}/${key}.txt`);
  if (!file) return { outcome: "malformed" };
  const fits = KEY_PATH.test(targetOf(file)) && urls.every((url) => speaksFor(file, url));
  if (!fits || (claimed !== undefined && !isOn(file, claimed))) return { outcome: "unfit" };

  const receiver = receivers.get(crawl) ?? new Receiver(crawl);
  receivers.set(crawl, receiver);
  const [bounds, host] = [await receiver.bounds(), hostOf(origin)];
  const wanted = await bounds.admitted(host, [...new Map(urls.map((url) => [urlKey(url), url])).values()]);
  if (wanted.length === 0) return { outcome: "unfit" };

  const verified = await receiver.keys.verify(key, file, bounds, clock);
  if (verified === false) return { outcome: "unverified" };
  const wait =
    verified === true ? receiver.urls.spend(host, clock(), Math.max(MIN_COST, wanted.length)) : verified.wait;
  if (wait > 0) return { outcome: "too-many", retryAfterSeconds: wait };
  await crawl.store.post(wanted.map((url) => ({ kind: "notice", url, key: urlKey(url) })));
  return { outcome: "taken", urls: wanted };
}
