import { SizedCache } from "../../model/lru.js";
import type { Resource } from "../../model/renderer.js";

/** What an entry takes beside its body and key. */
const OVERHEAD = 2048;

function isStorable({ status, headers }: Resource): boolean {
  return [200, 301, 308].includes(status) && !/no-store/i.test(headers.get("cache-control")?.join() ?? "");
}

/** What pages share, kept for the run within a budget of bytes. The least recently used goes first. */
export class ResourceCache {
  readonly #kept: SizedCache<Resource>;
  readonly #loading = new Map<string, Promise<unknown>>();

  constructor(bytes: number) {
    this.#kept = new SizedCache(bytes);
  }

  /** Waits for a load of the same key that is under way. If that leaves nothing to share, it makes its own. */
  async get(key: string, load: () => Promise<Resource | undefined>): Promise<Resource | undefined> {
    if (this.#loading.has(key)) await this.#loading.get(key);
    const kept = this.#kept.take(key);
    if (kept) return this.#keep(key, kept);
    const loading = load().then((resource) =>
      resource && isStorable(resource) ? this.#keep(key, resource) : resource,
    );
    const forget = (): boolean => this.#loading.delete(key);
    this.#loading.set(key, loading.then(forget, forget));
    return loading;
  }

  #keep(key: string, resource: Resource): Resource {
    this.#kept.set(key, resource, key.length + resource.body.length + OVERHEAD);
    return resource;
  }
}
