import { join, resolve } from "node:path";
import { refuseStandardInput } from "../api/settings/parse.js";
import { makePlan } from "../api/settings/plan.js";
import type { Options } from "../api/settings/table.js";
import { hostLimits, joinLimits } from "../api/shared-limits.js";
import type { CrawlOptions } from "../index.js";
import { isSignedIn } from "../model/credentials.js";
import { type Access, checkAccess } from "./access.js";
import { buildApp } from "./app.js";
import { Catalog } from "./catalog/catalog.js";
import { defaultCatalog } from "./catalog/entries.js";
import { Scheduler } from "./catalog/scheduler.js";
import { Firecrawl } from "./firecrawl/service.js";
import { type Listening, listen } from "./listen.js";

interface ServeOptions extends Access {
  port: number;
  /** The folder of the crawls that requests make. */
  catalog?: string;
  /** They hold for every run of the crawl that is served, whatever a request says. A few hold for the others too. */
  flags: Options;
  /** For the schedules. */
  clock?: () => number;
  onWarning: NonNullable<CrawlOptions["onWarning"]>;
  /** Hears of errors that nobody expected. */
  onUnexpected(error: Error): void;
}

export interface Server extends Listening {
  /** The crawl's folder or database. */
  name: string;
}

/** Serves the crawl in a folder or database, and those that requests make. Closing it stops its runs, with everything saved. */
export async function serve(where: string, options: ServeOptions): Promise<Server> {
  const { port, catalog: given, flags, clock, onWarning, onUnexpected, ...access } = options;
  checkAccess(access);
  refuseStandardInput(flags, "The server");
  // What is wrong with the flags or the storage is said now, and not to whoever first starts a crawl.
  const { credentials, credentialsFor = [] } = await makePlan([], { ...flags, onWarning });
  // Even without credentials now, since a later run may have some, and must know which seeds a request chose.
  const forRuns = { ...flags, credentialsFor };
  const folder = given === undefined ? defaultCatalog(where) : resolve(given);
  const catalog = await Catalog.open({ folder, where, flags: forRuns, sendsLogin: isSignedIn(credentials), onWarning });
  const scheduler = new Scheduler(catalog, onWarning, clock);
  const firecrawl = new Firecrawl(join(folder, "firecrawl"), catalog.flags, onWarning);
  const closeCrawls = (): Promise<unknown> =>
    Promise.all([firecrawl.close(), scheduler.close().then(() => catalog.close())]);
  // Each `Thread` joins too. So all that this process asks of a host is held to one set of limits.
  joinLimits(hostLimits.connect());
  const closing = new AbortController();
  try {
    await firecrawl.jobs.load();
    const app = buildApp(catalog, { scheduler, firecrawl, access, closing: closing.signal, onWarning, onUnexpected });
    const listening = await listen(app, { host: access.host, port }, { host: "--host", port: "--port" });
    firecrawl.jobs.resume();
    const close = async (): Promise<void> => {
      closing.abort();
      await Promise.all([listening.close(), closeCrawls()]);
    };
    return { url: listening.url, name: catalog.get().backend.site.name, close };
  } catch (error) {
    await closeCrawls();
    throw error;
  }
}
