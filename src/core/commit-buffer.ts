import type { ChangeRecord } from "../model/changes.js";
import type { Ending, Root, VisitRecord } from "../model/records.js";
import type { RunContext } from "./context.js";
import type { Changes } from "./feature.js";

const COMMIT_EVERY_MS = 500;
const [BRISK_EVERY_MS, BRISK_CHANGES] = [100, 200];
const MAX_CHANGES = 20_000;

/** Lists are joined and amounts are added. Two values under one name are a bug, which must not cost either of them. */
export function mergeChanges(all: readonly Changes[]): Required<Changes> {
  function union<Key, Value>(parts: (Iterable<[Key, Value]> | undefined)[]): Map<Key, Value> {
    const whole = new Map<Key, Value>();
    for (const part of parts) {
      for (const [key, value] of part ?? []) {
        if (whole.has(key)) throw new Error(`Two parts of a run have changed ${key} in one commit.`);
        whole.set(key, value);
      }
    }
    return whole;
  }
  const sum = (name: "trust" | "loadedBytes"): number => all.reduce((total, each) => total + (each[name] ?? 0), 0);
  return {
    domains: [...union(all.map(({ domains }) => domains?.map((domain) => [domain.name, domain]))).values()],
    trust: sum("trust"),
    loadedBytes: sum("loadedBytes"),
    values: Object.fromEntries(union(all.map(({ values }) => values && Object.entries(values)))),
    blobs: Object.fromEntries(union(all.map(({ blobs }) => blobs && Object.entries(blobs)))),
    marks: union(all.map(({ marks }) => marks)),
  };
}

/** Gathers what a run changes, and commits it: the archive's bytes first, then all that points to them. */
export class CommitBuffer {
  /** Whether to commit in smaller steps, which cost more in all but each take less time. */
  isBrisk = false;
  readonly #run: RunContext;
  #visits: VisitRecord[] = [];
  #roots: Root[] = [];
  #changes = new Map<string, ChangeRecord | undefined>();
  #values: Record<string, unknown> = {};
  #committedAt = 0;
  #urgent = false;

  constructor(run: RunContext) {
    this.#run = run;
  }

  get dueAt(): number {
    if (this.#urgent || this.isFull) return 0;
    const { batching, frontier } = this.#run;
    if (batching && frontier.schedule.hasWork) return this.#committedAt + batching.commitMs;
    const isEarly = this.isBrisk && this.#run.seen.changes >= BRISK_CHANGES;
    return this.#committedAt + (isEarly ? BRISK_EVERY_MS : COMMIT_EVERY_MS);
  }

  get isFull(): boolean {
    const { seen, outbox } = this.#run;
    return seen.changes + (outbox?.size ?? 0) >= MAX_CHANGES;
  }

  /** Whether anything awaits a commit that another process could care about. */
  get hasChanges(): boolean {
    const { seen, outbox } = this.#run;
    return seen.changes + this.#roots.length + (outbox?.size ?? 0) > 0;
  }

  hurry(): void {
    this.#urgent = true;
  }

  addVisit(visit: VisitRecord): void {
    this.#visits.push(visit);
  }

  setChange(url: string, change: ChangeRecord | undefined): void {
    this.#changes.set(url, change);
  }

  saveRoot(root: Root): void {
    this.#roots.push(root);
  }

  saveValue(name: string, value: unknown): void {
    this.#values[name] = value;
  }

  /** For between two steps of a long pass. */
  async commitIfFull(): Promise<void> {
    if (this.isFull) await this.commit();
  }

  /** Also lets the frontier and the seen set drop what the store now holds, so no entry may be kept across it. */
  async commit(ending?: Ending): Promise<void> {
    const { id, plan, store, seen, frontier, features, downloads, outbox, isForeign, clock } = this.#run;
    this.#urgent = false;
    if (ending) seen.touchEvidence();
    await frontier.admit();
    const archive = await plan.archive.sync();
    const flushed = features.flatMap((feature) => feature.flush?.(ending !== undefined) ?? []);
    const merged = mergeChanges([{ values: this.#values }, ...flushed]);
    const [visits, roots, changes] = [this.#visits, this.#roots, this.#changes];
    [this.#visits, this.#roots, this.#values, this.#changes] = [[], [], {}, new Map()];
    downloads.commit();
    const hosts = frontier.hosts.takeChanges(isForeign);
    const { added, changed } = seen.takeChanges();
    const own = outbox?.take(changed) ?? { changed };
    await store.commit({ ...merged, ...own, run: id, added, visits, changes, hosts, roots, archive, ending });
    this.#committedAt = clock();
    if (!ending) await frontier.restock();
  }
}
