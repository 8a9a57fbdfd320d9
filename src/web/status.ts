import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import type { Status } from "../server/api/schemas.js";
import { type ApiError, crawlId, statuses, withQuery } from "./api.js";

const RECONNECT_MS = 1500;

export const StatusContext = createContext<Status | undefined>(undefined);

/** The views are shown only once there is a status. */
export function useStatus(): Status {
  return useContext(StatusContext)!;
}

/** The address of a URL's archived copy: the latest, or that of a time in milliseconds. */
export function useArchive(): (url: string, at?: number) => string {
  const { archivePath } = useStatus();
  return (url, at) => withQuery(archivePath, { at, url });
}

export function pause(milliseconds: number): Promise<void> {
  return new Promise((resume) => setTimeout(resume, milliseconds));
}

/** A browser has only a few connections for all its tabs, so a tab that nobody sees gives its own back. */
export function useIsVisible(): boolean {
  const [isVisible, setVisible] = useState(!document.hidden);
  useEffect(() => {
    const update = (): void => setVisible(!document.hidden);
    document.addEventListener("visibilitychange", update);
    update();
    return () => document.removeEventListener("visibilitychange", update);
  }, []);
  return isVisible;
}

/** Follows the crawl in view. A new `attempt` starts afresh, as with another token. */
export function useConnection(attempt: number): { status?: Status; error?: ApiError } {
  const [state, setState] = useState<{ id?: string; status?: Status; error?: ApiError }>({});
  const id = crawlId();
  const isVisible = useIsVisible();
  useEffect(() => {
    const aborter = new AbortController();
    const follow = async (): Promise<void> => {
      while (isVisible && !aborter.signal.aborted) {
        try {
          for await (const status of statuses(aborter.signal)) setState({ id, status });
        } catch (cause) {
          const error = cause as ApiError;
          if (!aborter.signal.aborted)
            setState((old) => ({ id, status: old.id === id ? old.status : undefined, error }));
          if (error.status === 401) return;
        }
        await pause(RECONNECT_MS);
      }
    };
    void follow();
    return () => aborter.abort();
  }, [attempt, isVisible, id]);
  return state.id === id ? state : {};
}
