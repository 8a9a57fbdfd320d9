import { Explorer } from "../api/explore/explorer.js";
import { refuseStandardInput } from "../api/settings/parse.js";
import { makePlan } from "../api/settings/plan.js";
import type { Options } from "../api/settings/table.js";
import type { CrawlOptions } from "../index.js";
import { isSignedIn } from "../model/credentials.js";
import { type Access, checkAccess } from "./access.js";
import { buildApp } from "./app.js";
import { type Listening, listen } from "./listen.js";
import { Backend } from "./work/backend.js";

interface ServeOptions extends Access {
  port: number;
  /** They hold for every run that the server makes, whatever a request says. */
  flags: Options;
  onWarning: NonNullable<CrawlOptions["onWarning"]>;
  /** Hears of errors that nobody expected. */
  onUnexpected(error: Error): void;
}

export interface Server extends Listening {
  /** The crawl's folder or database. */
  name: string;
}

/** Serves the crawl in a folder or database. Closing the server stops its run, with everything saved. */
export async function serve(where: string, options: ServeOptions): Promise<Server> {
  const { port, flags, onWarning, onUnexpected, ...access } = options;
  checkAccess(access);
  refuseStandardInput(flags, "The server");
  // What is wrong with the flags or the storage is said now, and not to whoever first starts a crawl.
  const { credentials, credentialsFor = [] } = await makePlan([], { ...flags, onWarning });
  // Even without credentials now, since a later run may have some, and must know which seeds a request chose.
  const forRuns = { ...flags, credentialsFor };
  const hasLogin = isSignedIn(credentials);
  const backend = new Backend(await Explorer.open(where), where, forRuns, hasLogin);
  const closing = new AbortController();
  try {
    const app = buildApp(backend, { access, closing: closing.signal, onWarning, onUnexpected });
    const listening = await listen(app, { host: access.host, port }, { host: "--host", port: "--port" });
    const close = async (): Promise<void> => {
      closing.abort();
      await Promise.all([listening.close(), backend.close()]);
    };
    return { url: listening.url, name: backend.site.name, close };
  } catch (error) {
    await backend.close();
    throw error;
  }
}
