import { type Env, Hono } from "hono";
import type { Site } from "../index.js";
import { InputError } from "../model/errors.js";
import { checkAccess, ownerOnly, ownOriginOnly } from "./access.js";
import { errorHandler } from "./errors.js";
import { type Listening, listen } from "./listen.js";
import { CrawlMetrics } from "./metrics.js";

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
