import { type Context, type Env, Hono } from "hono";
import { Counter, collectDefaultMetrics, Gauge, Registry } from "prom-client";
import type { Progress, Site, Status } from "../index.js";
import { InputError } from "../model/errors.js";
import { REASONS, STATES } from "../model/records.js";
import { checkAccess, ownerOnly, ownOriginOnly } from "./access.js";
import { errorHandler } from "./errors.js";
import { type Listening, listen } from "./listen.js";

/** What this process has done for a crawl. */
export class OwnWork {
  visits = 0;
  #last: Progress | undefined;

  get inFlight(): number {
    return this.#last?.inFlight ?? 0;
  }

  /** Takes its progress, and undefined when a run has ended. */
  observe(progress: Progress | undefined): void {
    const last = this.#last;
    this.#last = progress;
    if (!progress) return;
    // A worker counts from 0 again in each of its turns.
    const goesOn = last && progress.elapsedMs >= last.elapsedMs && progress.visits >= last.visits;
    this.visits += progress.visits - (goesOn ? last.visits : 0);
  }
}

export interface Measured {
  /** Empty for the crawl of `--dir` or `--db`. */
  labels: { crawl?: string };
  status: Omit<Status, "lastRun">;
  ownWork: OwnWork;
}

/** Some crawls and this process, for Prometheus. */
export class Metrics {
  readonly #process = new Registry();
  readonly #crawls = new Registry();
  readonly #urls = this.#gauge("urls", "Known URLs, by state.", "state");
  readonly #leftOut = this.#gauge("urls_left_out", "URLs that failed, were skipped or retired, by reason.", "reason");
  readonly #duplicates = this.#gauge("duplicates", "URLs that are copies of another.");
  readonly #running = this.#gauge("running", "1 while any process is crawling.");
  readonly #shards = this.#gauge("worker_shards", "The shards that each worker of a cluster holds.", "worker");
  readonly #bytes = this.#counter("downloaded_bytes_total", "Bodies of the whole crawl, as they were transferred.");
  readonly #visits = this.#counter("visits_total", "Visits that this process has made.");
  readonly #inFlight = this.#gauge("requests_in_flight", "Requests that this process has open.");

  constructor() {
    collectDefaultMetrics({ register: this.#process, prefix: "dragline_" });
  }

  async respond(c: Context, crawls: readonly Measured[]): Promise<Response> {
    this.#crawls.resetMetrics();
    for (const { labels, status, ownWork } of crawls) {
      for (const state of STATES) this.#urls.set({ ...labels, state }, status[state]);
      for (const reason of REASONS) this.#leftOut.set({ ...labels, reason }, status.reasons[reason] ?? 0);
      this.#duplicates.set(labels, status.duplicates);
      this.#running.set(labels, Number(status.running));
      this.#inFlight.set(labels, status.running ? ownWork.inFlight : 0);
      this.#bytes.inc(labels, status.bytes);
      this.#visits.inc(labels, ownWork.visits);
      for (const { name, shards } of status.workers ?? []) this.#shards.inc({ ...labels, worker: name }, shards.length);
    }
    const parts = [await this.#crawls.metrics(), await this.#process.metrics()];
    return c.body(parts.join("\n"), 200, { "content-type": this.#crawls.contentType });
  }

  #gauge(name: string, help: string, ...labels: string[]): Gauge {
    return new Gauge({ name: `dragline_${name}`, help, labelNames: ["crawl", ...labels], registers: [this.#crawls] });
  }

  #counter(name: string, help: string): Counter {
    return new Counter({ name: `dragline_${name}`, help, labelNames: ["crawl"], registers: [this.#crawls] });
  }
}

export interface MetricsServer extends Listening {
  ownWork: OwnWork;
}

/** Serves a worker's `/metrics` and nothing else. `address` is `[HOST:]PORT`. */
export async function serveMetrics(site: Site, address: string, token: string | undefined): Promise<MetricsServer> {
  const [, host = "127.0.0.1", port] = /^(?:(.+):)?(\d{1,5})$/.exec(address) ?? [];
  if (!(Number(port) < 65_536))
    throw new InputError(`--metrics takes a port, or an address and a port such as 0.0.0.0:9464, not "${address}".`);
  const access = { host, token };
  checkAccess(access);
  const [metrics, ownWork] = [new Metrics(), new OwnWork()];
  const app = new Hono<Env>().onError(errorHandler(() => {}));
  // Prometheus finds its targets under names that a worker cannot know. A token does for the check of those.
  if (token === undefined) app.use(ownOriginOnly(access));
  app.get("/metrics", ownerOnly(access), async (c) =>
    metrics.respond(c, [{ labels: {}, status: await site.status(), ownWork }]),
  );
  return { ownWork, ...(await listen(app, { host, port: Number(port) }, { host: "--metrics", port: "--metrics" })) };
}
