import { setTimeout as sleep } from "node:timers/promises";
import { backoffMs } from "../core/retry-policy.js";
import { errorMessage } from "../model/errors.js";
import { VERSION } from "../model/package.js";
import { basicAuthorization } from "../model/settings.js";
import type { Store } from "../model/store.js";
import { loginOf } from "../url/service-address.js";
import type { Reporter } from "./changes.js";

const TRIES = 4;
const TIMEOUT_MS = 15_000;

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
  signal: AbortSignal,
): Promise<string | undefined> {
  const cursor = (await store.value<Cursor>("webhook"))!;
  for await (const changes of store.changes(cursor)) {
    for (const stored of changes) {
      const change = await report(stored);
      const failure = change && (await post(url, JSON.stringify(change), signal));
      if (failure) return failure;
      if (change || stored === changes.at(-1))
        await store.commit({ run: 0, values: { webhook: { ...cursor, after: stored.id } } });
    }
  }
  return undefined;
}

async function post(url: URL, body: string, signal: AbortSignal): Promise<string | undefined> {
  const login = loginOf(url);
  const headers = {
    "content-type": "application/json",
    "user-agent": `dragline/${VERSION}`,
    ...(login && { authorization: basicAuthorization(login) }),
  };
  const target = url.origin + url.pathname + url.search;
  let failure = "the run was interrupted";
  for (let tried = 0; tried < TRIES && !signal.aborted; tried++) {
    try {
      if (tried > 0) await sleep(backoffMs(tried), undefined, { signal });
      const response = await fetch(target, {
        method: "POST",
        headers,
        body,
        redirect: "manual",
        signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
      });
      await response.body?.cancel();
      if (response.ok) return undefined;
      failure = `it answers ${response.status}`;
    } catch (error) {
      failure = errorMessage((error as Error).cause ?? error);
    }
  }
  return failure;
}
