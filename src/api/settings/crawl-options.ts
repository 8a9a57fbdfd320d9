import type { OrderFunction } from "../../core/order/custom.js";
import type { Progress } from "../../core/run.js";
import { InputError } from "../../model/errors.js";
import type { Accepted, Given, SetBy } from "../../model/options.js";
import type { Interact } from "../../model/renderer.js";
import type { FetchFunction } from "../../net/function-transport.js";
import type { WORKER_OPTIONS } from "./command-options.js";
import type { Options, Table } from "./table.js";

/** A URL that is about to be queued, fetched, probed or loaded by a rendered page. */
export interface Candidate {
  url: string;
  depth: number;
}

/** What only a program can give. None of it is stored with the crawl. */
export interface Hooks {
  /** Ends the run with everything saved. The loop over its visits then ends without an error. */
  signal?: AbortSignal;
  /**
   * Asked about each request but those for seeds, robots.txt and signing in, perhaps more than once: also about
   * sitemaps, probes, the target of a seed's redirect and what a rendered page loads. `false` skips it as `excluded`.
   */
  rule?: (candidate: Candidate) => boolean;
  /** Makes the requests in place of the built-in client, under the same politeness and limits. */
  fetcher?: FetchFunction;
  /** Has every HTML page rendered, and is given Playwright's page before that is read. Its requests keep to the crawl's rules. */
  interact?: Interact;
  /** Called after each commit, twice a second or more, and in a cluster once. */
  onProgress?: (progress: Progress) => void;
  /** Hears of lines left out of an input file, a cluster's outages, and a webhook's errors. */
  onWarning?: (message: string) => void;
}

export interface CrawlOptions extends Omit<Options, "order">, Hooks {
  /** An order's name, which is stored with the crawl, or a function, which holds for this run. */
  order?: Options["order"] | OrderFunction;
}

/** A worker may differ from its crawl in these options, and stores none of them. */
export interface WorkOptions extends Given<SetBy<Table, "worker">>, Accepted<typeof WORKER_OPTIONS>, Hooks {
  /** The same function as the run was begun with. */
  order?: OrderFunction;
}

const FUNCTIONS = ["rule", "fetcher", "interact", "onProgress", "onWarning"] as const satisfies (keyof Hooks)[];

/** A hook of the wrong kind would otherwise show only in mid-crawl, and a bad fetcher as failed URLs. */
export function checkHooks(hooks: Hooks): void {
  const wrong = FUNCTIONS.find((name) => hooks[name] && typeof hooks[name] !== "function");
  if (wrong) throw new InputError(`The option ${wrong} must be a function.`);
  if (hooks.signal && typeof hooks.signal.addEventListener !== "function") {
    throw new InputError("The option signal must be an AbortSignal, such as an AbortController's `signal`.");
  }
}
