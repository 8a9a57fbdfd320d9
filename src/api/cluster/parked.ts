import type { ParkedHost, RunResult } from "../../core/result.js";
import type { StoreReader } from "../../model/store.js";
import { formatDuration } from "../../model/units.js";
import { hostOf } from "../../url/key.js";

const ORIGINS_PER_READ = 1000;
const MAX_NAMED = 10_000;

/**
 * The hosts that are left when a run has ended as `parked`, whichever worker had them. Of another worker's hosts the
 * store knows a Retry-After, and no other cause.
 */
export async function parkedInCluster(
  store: StoreReader,
  own: readonly ParkedHost[],
): Promise<Pick<RunResult, "parked" | "parkedCount">> {
  const causes = new Map(own.map(({ host, cause }) => [host, cause]));
  let unnamed = 0;
  let origins = await store.queuedOrigins("", ORIGINS_PER_READ);
  for (; origins.length > 0; origins = await store.queuedOrigins(origins.at(-1)!, ORIGINS_PER_READ)) {
    const hosts = [...new Set(origins.map(hostOf))].filter((host) => !causes.has(host));
    if (causes.size >= MAX_NAMED) unnamed += hosts.length;
    else {
      const rests = new Map((await store.hosts(hosts)).map(({ name, restUntil }) => [name, restUntil - Date.now()]));
      for (const host of hosts) causes.set(host, causeOf(rests.get(host) ?? 0));
    }
  }
  return { parked: [...causes].map(([host, cause]) => ({ host, cause })), parkedCount: causes.size + unnamed };
}

function causeOf(restMs: number): string {
  return restMs > 60_000
    ? `it asks for a wait of ${formatDuration(restMs)} (Retry-After)`
    : "its robots.txt cannot be fetched, or asks for a long Crawl-delay";
}
