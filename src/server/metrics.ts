import { type Context, type Env, Hono } from "hono";
import { Counter, collectDefaultMetrics, Gauge, Registry } from "prom-client";
import type { Progress, Site, Status } from "../index.js";
import { InputError } from "../model/errors.js";
import { REASONS, STATES } from "../model/records.js";
import { checkAccess, ownerOnly, ownOriginOnly } from "./access.js";
import { errorHandler } from "./errors.js";
import { type Listening, listen } from "./listen.js";

/** A crawl and this process, for Prometheus. The crawl's figures are read from its store at each scrape. */
export class CrawlMetrics {
  readonly #registry = new Registry();
  readonly #status: () => Promise<Status>;
  readonly #urls = this.#gauge("urls", "Known URLs, by state.", "state");
  readonly #leftOut = this.#gauge("urls_left_out", "URLs that failed, were skipped or retired, by reason.", "reason");
  readonly #duplicates = this.#gauge("duplicates", "URLs that are copies of another.");
  readonly #running = this.#gauge("running", "1 while any process is crawling.");
  readonly #shards = this.#gauge("worker_shards", "The shards that each worker of a cluster holds.", "worker");
  readonly #bytes = this.#counter("downloaded_bytes_total", "Bodies of the whole crawl, as they were transferred.");
  readonly #visits = this.#counter("visits_total", "Visits that this process has made.");
  readonly #inFlight = this.#gauge("requests_in_flight", "Requests that this process has open.");
  #last: Progress | undefined;

  constructor(status: () => Promise<Status>) {
    this.#status = status;
    collectDefaultMetrics({ register: this.#registry, prefix: "dragline_" });
  }

  /** Takes this process's progress, and undefined when a run has ended. */
  observe(progress: Progress | undefined): void {
    const last = this.#last;
    this.#last = progress;
    this.#inFlight.set(progress?.inFlight ?? 0);
    if (!progress) return;
    // A worker counts from 0 again in each of its turns.
    const goesOn = last && progress.elapsedMs >= last.elapsedMs && progress.visits >= last.visits;
    this.#visits.inc(progress.visits - (goesOn ? last.visits : 0));
  }

  async respond(c: Context): Promise<Response> {
    const status = await this.#status();
    for (const state of STATES) this.#urls.set({ state }, status[state]);
    for (const reason of REASONS) this.#leftOut.set({ reason }, status.reasons[reason] ?? 0);
    this.#duplicates.set(status.duplicates);
    this.#running.set(Number(status.running));
    if (!status.running) this.#inFlight.set(0);
    this.#bytes.reset();
    this.#bytes.inc(status.bytes);
    this.#shards.reset();
    for (const { name, shards } of status.workers ?? []) this.#shards.inc({ worker: name }, shards.length);
    return c.body(await this.#registry.metrics(), 200, { "content-type": this.#registry.contentType });
  }

  #gauge(name: string, help: string, ...labelNames: string[]): Gauge {
    return new Gauge({ name: `dragline_${name}`, help, labelNames, registers: [this.#registry] });
  }

  #counter(name: string, help: string): Counter {
    return new Counter({ name: `dragline_${name}`, help, registers: [this.#registry] });
  }
}

export interface MetricsServer extends Listening {
  metrics: CrawlMetrics;
}

/** Serves a worker's `/metrics` and nothing else. `address` is `[HOST:]PORT`. */
export async function serveMetrics(site: Site, address: string, token: string | undefined): Promise<MetricsServer> {
  const [, host = "127.0.0.1", port] = /^(?:(.+):)?(\d{1,5})$/.exec(address) ?? [];
  if (!(Number(port) < 65_536))
    throw new InputError(`--metrics takes a port, or an address and a port such as 0.0.0.0:9464, not "${address}".`);
  const access = { host, token };
  checkAccess(access);
  const metrics = new CrawlMetrics(() => site.status());
  const app = new Hono<Env>().onError(errorHandler(() => {}));
  // Prometheus finds its targets under names that a worker cannot know. A token does for the check of those.
  if (token === undefined) app.use(ownOriginOnly(access));
  app.get("/metrics", ownerOnly(access), (c) => metrics.respond(c));
  return { metrics, ...(await listen(app, { host, port: Number(port) }, { host: "--metrics", port: "--metrics" })) };
}
