import { hostname } from "node:os";
import { errorCode, OutageError } from "../../model/errors.js";
import type { Database } from "../../store/postgres/database.js";
import { type Outlook, WorkerRegistry } from "../../store/postgres/worker-registry.js";

/** A worker stops this much of its lease before the database would let another take over, for clocks that differ in pace. */
const MARGIN = 0.1;
const MAX_BEAT_MS = 500;

export interface LeaseOptions {
  leaseMs: number;
  hasQueue?(): boolean;
  functions?: readonly string[];
}

/** Whether `name` is that of a process on this machine which has ended. */
export function hasDiedHere(name: string): boolean {
  const [, machine, pid] = /^(.*):(\d+)$/.exec(name) ?? [];
  try {
    if (machine === hostname()) process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return errorCode(error) === "ESRCH";
  }
}

/**
 * A place in the registry of workers, under a lease that is renewed in the background. Its id fences its commits.
 *
 * Invariant: while `isValid`, no other worker has been given one of its shards.
 */
export class Lease {
  readonly id: number;
  readonly registry: WorkerRegistry;
  outlook!: Outlook;
  /** Called after each renewal, and when the lease is lost. */
  onNews = (): void => {};
  readonly #database: Database;
  readonly #options: LeaseOptions;
  #renewedAt = { steady: -Infinity, wall: -Infinity };
  #failure: { error: unknown } | undefined;
  #timer: NodeJS.Timeout | undefined;

  static async take(database: Database, options: LeaseOptions): Promise<Lease> {
    return (await Lease.#take(database, options, false))!;
  }

  /** There is one such lease. Undefined while another has it. */
  static takeOpeners(database: Database, leaseMs: number): Promise<Lease | undefined> {
    return Lease.#take(database, { leaseMs }, true);
  }

  static async #take(database: Database, options: LeaseOptions, isOpener: boolean): Promise<Lease | undefined> {
    const registry = new WorkerRegistry(database);
    // Who is restarted after a crash need not wait out its own lease. Either sign alone could mislead: containers
    // may share a host name but not their process ids, and a worker that is cut off has no connection either.
    for (const { id, name } of await registry.unconnected()) if (hasDiedHere(name)) await registry.dismiss(id);
    const id = await registry.join(options.leaseMs, isOpener, options.functions);
    if (id === undefined) return undefined;
    const lease = new Lease(database, id, options);
    await lease.#beat();
    lease.check();
    return lease;
  }

  private constructor(database: Database, id: number, options: LeaseOptions) {
    this.id = id;
    this.registry = new WorkerRegistry(database);
    this.#database = database;
    this.#options = options;
  }

  /** By two clocks: one stands still while the machine sleeps, and the other can be set back. */
  get isValid(): boolean {
    const { steady, wall } = this.#renewedAt;
    const ageMs = Math.max(performance.now() - steady, Date.now() - wall);
    return !this.#failure && ageMs < (1 - MARGIN) * this.#options.leaseMs;
  }

  get isLost(): boolean {
    return this.#failure !== undefined;
  }

  /** Throws if the lease is lost. */
  check(): void {
    if (this.#failure) throw this.#failure.error;
  }

  /** Stops renewing. The caller takes it out of the registry, or lets it lapse. */
  vacate(): void {
    this.#failure ??= { error: new OutageError("This worker has left.") };
    clearTimeout(this.#timer);
  }

  async #beat(): Promise<void> {
    const { leaseMs, hasQueue } = this.#options;
    const askedAt = { steady: performance.now(), wall: Date.now() };
    const patience = setTimeout(() => this.#database.hangUp(), 2 * leaseMs);
    try {
      this.outlook = await this.registry.renew(this.id, leaseMs, hasQueue?.() ?? true);
      this.#renewedAt = askedAt;
      if (!this.#failure) this.#timer = setTimeout(() => this.#beat(), Math.min(leaseMs / 4, MAX_BEAT_MS));
    } catch (error) {
      this.#failure ??= { error };
    }
    clearTimeout(patience);
    this.onNews();
  }
}
