import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { backoffMs } from "../../core/retry-policy.js";
import type { Fetcher, FetchRequest } from "../../model/fetcher.js";
import { basicAuthorization, NO_CREDENTIALS, type Settings } from "../../model/settings.js";
import type { Store } from "../../model/store.js";
import { WebFetcher } from "../../net/fetcher.js";
import { Proxies } from "../../net/proxy.js";
import { loginOf } from "../../url/service-address.js";
import type { Reporter } from "../read/changes.js";
import type { Plan } from "../settings/plan.js";
import { storedSettings } from "../settings/stored.js";
import { ALL_DEFAULTS } from "../settings/table.js";

const TRIES = 4;
const TIMEOUT_SECONDS = 15;

/** How far the changes have been posted. The URL may hold a secret, so it is not stored. */
interface Cursor {
  since: number;
  after: number;
}

/** Changes from before the first run with a webhook are not owed to it. */
export async function startCursor(store: Store): Promise<void> {
  if (!(await store.value("webhook")))
    await store.commit({ run: 0, values: { webhook: { since: Date.now(), after: 0 } } });
}

/** Posts what is owed, in order, moving the cursor only after a 2xx. Returns what went wrong, if a post was given up. */
export async function postChanges(
  store: Store,
  report: Reporter,
  url: URL,
  plan: Plan,
  signal: AbortSignal,
): Promise<string | undefined> {
  const cursor = (await store.value<Cursor>("webhook"))!;
  const fetcher = fetcherFor(url, await storedSettings(store), plan.credentials.proxy);
  try {
    for await (const changes of store.changes(cursor)) {
      for (const stored of changes) {
        const change = await report(stored);
        const failure = change && (await post(fetcher, url, JSON.stringify(change), signal));
        if (failure) return failure;
        if (change || stored === changes.at(-1))
          await store.commit({ run: 0, values: { webhook: { ...cursor, after: stored.id } } });
      }
    }
    return undefined;
  } finally {
    await fetcher.close();
  }
}

/** It has the crawl's way out and its certificates, and none of its headers, credentials or `insecure`. */
function fetcherFor(url: URL, { ca, resolve, proxy }: Settings, proxyLogin: string | undefined): Fetcher {
  // As a variable, the proxy leaves out loopback and `no_proxy`: a receiver is often nearer than the crawled site.
  const login = proxyLogin?.split(/:(.*)/s, 2).map(encodeURIComponent).join(":");
  const given = proxy && login ? proxy.replace("://", `://${login}@`) : proxy;
  const environment = given ? { ...process.env, http_proxy: given, https_proxy: given } : process.env;
  // A pin for any name is meant for the crawled site, which would get the webhook's URL.
  const pinned = resolve.filter((entry) => !entry.startsWith("*:"));
  return new WebFetcher({
    settings: { ...ALL_DEFAULTS, ca, resolve: pinned, timeout: TIMEOUT_SECONDS, allowPrivate: true },
    credentials: NO_CREDENTIALS,
    roots: [{ url: url.origin, source: "named" }],
    spool: join(tmpdir(), `dragline-spool-${randomUUID()}`),
    network: { proxies: new Proxies(undefined, undefined, environment) },
  });
}

async function post(fetcher: Fetcher, url: URL, json: string, signal: AbortSignal): Promise<string | undefined> {
  const login = loginOf(url);
  const request: FetchRequest = {
    url: url.origin + url.pathname + url.search,
    method: "POST",
    headers: [
      ["Accept", "*/*"],
      ["Content-Type", "application/json"],
      ["Authorization", login ? basicAuthorization(login) : ""],
    ],
    body: Buffer.from(json),
    anonymous: true,
    keepFirst: 1,
  };
  let failure = "the run was interrupted";
  for (let tried = 0; tried < TRIES; tried++) {
    if (tried > 0) await sleep(backoffMs(tried), undefined, { signal }).catch(() => {});
    if (signal.aborted) break;
    const { result, cancel } = fetcher.fetch(request);
    signal.addEventListener("abort", cancel);
    const response = await result.finally(() => signal.removeEventListener("abort", cancel));
    if (response.kind === "response") fetcher.release(response.body);
    if (response.kind === "response" && response.status < 300) return undefined;
    failure = response.kind === "response" ? `it answers ${response.status}` : response.message;
  }
  return failure;
}
