// The server's crawls, which every view may name.
import { createContext } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import type { CatalogItem, CatalogList } from "../server/api/catalog-schemas.js";
import { crawlId, get } from "./api.js";
import { pause, useIsVisible } from "./status.js";

const RENEW_MS = 2000;

export interface Catalog {
  /** Undefined until the server has answered. */
  crawls?: CatalogItem[];
  renew(): Promise<void>;
}

export const CatalogContext = createContext<Catalog | undefined>(undefined);

export function useCatalog(): Catalog {
  return useContext(CatalogContext)!;
}

/** The one in view. */
export function useCrawl(): CatalogItem | undefined {
  return useCatalog().crawls?.find(({ id }) => id === crawlId());
}

/** The server's own folder while it holds no crawl. No list shows it, and the next new crawl goes there. */
export function isVacant({ isDefault, canDelete, seedCount, status }: CatalogItem): boolean {
  return isDefault && canDelete && seedCount === 0 && status !== undefined && !status.lastRun && !status.running;
}

/** Keeps the list current. A new `attempt` starts afresh. What goes wrong is told by the connection for the status. */
export function useCatalogOfServer(attempt: number, isSignedOut: boolean): Catalog {
  const [crawls, setCrawls] = useState<CatalogItem[]>();
  const turns = useRef({ asked: 0, shown: 0 }).current;
  const renew = async (): Promise<void> => {
    const turn = ++turns.asked;
    const list = await get<CatalogList>("/api/catalog").catch(() => undefined);
    if (!list || turn < turns.shown) return;
    turns.shown = turn;
    setCrawls(list.items);
  };
  const isWanted = useIsVisible() && !isSignedOut;
  useEffect(() => {
    let isOn = isWanted;
    const follow = async (): Promise<void> => {
      for (; isOn; await pause(RENEW_MS)) await renew();
    };
    void follow();
    return () => {
      isOn = false;
    };
  }, [attempt, isWanted]);
  return { crawls, renew };
}
