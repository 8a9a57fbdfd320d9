import { useEffect, useRef, useState } from "preact/hooks";
import type { Links, Report, Slice } from "../server/api/schemas.js";
import { type ApiError, get, type Query, withQuery } from "./api.js";
import { pause, useStatus } from "./status.js";

export interface Loaded<Data> {
  data?: Data;
  error?: ApiError;
  retry(): void;
}

interface Renewal<Data> {
  /** Load again when the crawl has changed. */
  live?: boolean;
  /** Whether the server has said that a better result is on its way. */
  isProvisional?(data: Data): boolean;
}

const RENEW_MS = 1000;
/** Looking whether the crawl has changed costs no request. */
const LOOK_MS = 100;
/** What takes long to load, as in a large crawl, is renewed less often. */
const REST_PER_LOAD = 3;

/** Loads what `key` names. A renewal keeps the old data in view, and never overtakes the load before it. */
export function useLoad<Data>(
  key: string,
  load: (signal: AbortSignal) => Promise<Data>,
  renewal: Renewal<Data>,
): Loaded<Data> {
  const { visits, queued, skipped, running, lastRun, archivePath } = useStatus();
  const crawl = useRef("");
  crawl.current = JSON.stringify([visits, queued, skipped, running, lastRun, archivePath]);
  const latest = useRef(renewal);
  latest.current = renewal;
  const [state, setState] = useState<{ key: string; data?: Data; error?: ApiError }>();
  const [attempt, setAttempt] = useState(0);
  useEffect(() => {
    const aborter = new AbortController();
    const { signal } = aborter;
    const keepLoading = async (): Promise<void> => {
      while (!signal.aborted) {
        const [before, startedAt] = [crawl.current, Date.now()];
        const { data, error }: Partial<Loaded<Data>> = await load(signal).then(
          (data) => ({ data }),
          (error) => ({ error }),
        );
        if (signal.aborted) return;
        const isOffline = error?.status === 0;
        setState((old) => (isOffline && old?.key === key && old.data ? old : { key, data, error }));
        const isDue = data ? latest.current.isProvisional?.(data) : isOffline;
        if (!isDue && !renewal.live && !error) return;
        if (!isDue) await pause(REST_PER_LOAD * (Date.now() - startedAt));
        await pause(RENEW_MS);
        while (!isDue && crawl.current === before && !signal.aborted) await pause(LOOK_MS);
      }
    };
    void keepLoading();
    return () => aborter.abort();
  }, [key, attempt]);
  const retry = (): void => {
    setState(undefined);
    setAttempt(attempt + 1);
  };
  return state?.key === key ? { ...state, retry } : { retry };
}

export function useJson<Data>(path: string, query?: Query, renewal: Renewal<Data> = { live: true }): Loaded<Data> {
  const address = withQuery(path, query);
  return useLoad(address, (signal) => get<Data>(address, signal), renewal);
}

export function useReport<Result>(path: string): Loaded<Report<Result>> {
  return useJson<Report<Result>>(path, {}, { live: true, isProvisional: ({ current }) => !current });
}

export type List<Item> = Slice<Item> & Pick<Links, "behind">;

/** `limit` items of a list. The server searches only so far for one request, so that may take several. */
export function useList<Item>(path: string, query: Query, limit = 50): Loaded<List<Item>> {
  const load = async (signal: AbortSignal): Promise<List<Item>> => {
    const items: Item[] = [];
    for (let { after } = query; ; ) {
      const slice = await get<List<Item>>(withQuery(path, { ...query, after, limit: limit - items.length }), signal);
      items.push(...slice.items);
      if (!slice.next || items.length >= limit) return { ...slice, items };
      after = slice.next;
    }
  };
  return useLoad(withQuery(path, query), load, { live: true, isProvisional: ({ behind }) => Boolean(behind) });
}

export interface Action {
  run(work: () => Promise<unknown>): Promise<void>;
  isBusy: boolean;
  error?: string;
  dismiss(): void;
}

/** Something that a button does. */
export function useAction(): Action {
  const [state, setState] = useState<Pick<Action, "isBusy" | "error">>({ isBusy: false });
  const run = async (work: () => Promise<unknown>): Promise<void> => {
    setState({ isBusy: true });
    try {
      await work();
      setState({ isBusy: false });
    } catch (error) {
      setState({ isBusy: false, error: (error as Error).message });
    }
  };
  return { ...state, run, dismiss: () => setState({ isBusy: false }) };
}
