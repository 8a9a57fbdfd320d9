import type { Outbox } from "../features/cluster/outbox.js";
import type { ChangeRecord } from "../model/changes.js";
import type { Ending, Root, VisitRecord } from "../model/records.js";
import type { Batch, Store } from "../model/store.js";
import type { ArchiveWriter } from "../warc/writer.js";
import type { Frontier } from "./frontier/frontier.js";
import type { SeenSet } from "./seen-set.js";

const COMMIT_EVERY_MS = 500;
const [BRISK_EVERY_MS, BRISK_CHANGES] = [100, 200];
const MAX_CHANGES = 20_000;

export interface JournalParts {
  store: Store;
  archive: ArchiveWriter;
  seen: SeenSet;
  frontier: Frontier;
  outbox: Outbox | undefined;
  run: number;
  clock: () => number;
}

/** Hands in a part's own changes. `last` says that the run ends with this commit. */
type Contributor = (last: boolean) => Partial<Batch>;

/** Gathers what a run changes, and commits it: the archive's bytes first, then all that points to them. */
export class CommitBuffer {
  /** Whether to commit in smaller steps, which cost more in all but each take less time. */
  isBrisk = false;
  readonly #parts: JournalParts;
  #visits: VisitRecord[] = [];
  #roots: Root[] = [];
  #changes = new Map<string, ChangeRecord | undefined>();
  #values: Record<string, unknown> = {};
  readonly #contributors: Contributor[] = [];
  #committedAt = 0;
  #urgent = false;

  constructor(parts: JournalParts) {
    this.#parts = parts;
  }

  get dueAt(): number {
    if (this.#urgent || this.isFull) return 0;
    const isEarly = this.isBrisk && this.#parts.seen.changes >= BRISK_CHANGES;
    return this.#committedAt + (isEarly ? BRISK_EVERY_MS : COMMIT_EVERY_MS);
  }

  get isFull(): boolean {
    return this.#parts.seen.changes >= MAX_CHANGES;
  }

  /** Whether anything awaits a commit that another worker could care about. */
  get hasChanges(): boolean {
    const { seen, outbox } = this.#parts;
    return seen.changes + this.#roots.length > 0 || outbox?.isEmpty === false;
  }

  /** Asks for a commit without the usual wait. */
  hurry(): void {
    this.#urgent = true;
  }

  include(contributor: Contributor): void {
    this.#contributors.push(contributor);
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

  /** Also lets the frontier and the seen set drop what the store now holds, so no entry may be kept across it. */
  async commit(ending?: Ending): Promise<void> {
    const { store, archive, seen, frontier, outbox, run, clock } = this.#parts;
    this.#urgent = false;
    if (ending) seen.touchEvidence();
    await frontier.admit();
    const lengths = await archive.sync();
    const others = Object.assign({}, ...this.#contributors.map((contribute) => contribute(ending !== undefined)));
    const [visits, roots, values, changes] = [this.#visits, this.#roots, this.#values, this.#changes];
    [this.#visits, this.#roots, this.#values, this.#changes] = [[], [], {}, new Map()];
    const hosts = frontier.hosts.takeChanges(seen.isForeign);
    const urls = seen.takeChanges();
    await store.commit({
      run,
      ...others,
      ...urls,
      ...outbox?.take(urls.changed),
      visits,
      changes,
      hosts,
      roots,
      values,
      archive: lengths,
      ending,
    });
    this.#committedAt = clock();
    if (!ending) await frontier.restock();
  }
}
