import type { CrawlOptions } from "./crawl-options.js";

/** The settings in which a worker may differ from its crawl. It stores none of them. */
export const WORKER_SETTINGS = [
  ...["queue", "maxTime", "concurrency", "maxRate", "threads", "cacheUrls", "cacheHosts", "browser"],
  ...["header", "user", "cookies", "credentialsFor", "anonymous", "proxy", "resolve", "ca", "insecure", "allowPrivate"],
] as const;

export interface WorkOptions
  extends Pick<
    CrawlOptions,
    (typeof WORKER_SETTINGS)[number] | "signal" | "onProgress" | "onWarning" | "rule" | "fetcher"
  > {
  /** Leave when the run has ended, and do not wait for the next. */
  untilDone?: boolean;
  /** How long a silent worker keeps its shards: seconds, or text such as `"1m"`. 30 by default. */
  lease?: number | string;
}
