import type { Resource } from "../../model/renderer.js";

/** What an entry takes beside its body and key. */
const OVERHEAD = 2048;

function isStorable({ status, headers }: Resource): boolean {
  return [200, 301, 308].includes(status) && !/no-store/i.test(headers.get("cache-control")?.join() ?? "");
}

/** What pages share, kept for the run within a budget of bytes. The least recently used goes first. */
export class ResourceCache {
  readonly #kept = new Map<string, Resource>();
  readonly #loading = new Map<string, Promise<unknown>>();
  #room: number;

  constructor(bytes: number) {
    this.#room = bytes;
  }

  /** Waits for a load of the same key that is under way. If that leaves nothing to share, it makes its own. */
  async get(key: string, load: () => Promise<Resource | undefined>): Promise<Resource | undefined> {
    if (this.#loading.has(key)) await this.#loading.get(key);
    const kept = this.#kept.get(key);
    if (kept) return this.#keep(key, kept);
    const loading = load().then((resource) =>
      resource && isStorable(resource) ? this.#keep(key, resource) : resource,
    );
    const forget = (): boolean => this.#loading.delete(key);
    this.#loading.set(key, loading.then(forget, forget));
    return loading;
  }

  #keep(key: string, resource: Resource): Resource {
    this.#drop(key);
    this.#kept.set(key, resource);
    this.#room -= sizeOf(key, resource);
    while (this.#room < 0) this.#drop(this.#kept.keys().next().value!);
    return resource;
  }

  #drop(key: string): void {
    const resource = this.#kept.get(key);
    if (resource) this.#room += sizeOf(key, resource);
    this.#kept.delete(key);
  }
}

function sizeOf(key: string, { body }: Resource): number {
  return key.length + body.length + OVERHEAD;
}
