import type { HintRecord, Watch } from "../../model/changes.js";

/** What is left of older evidence after each change, so that a page which alters its habits is followed. */
const FADING = 0.9;

export function firstWatch(fetchedAt: number): Watch {
  return { seenAt: fetchedAt, changes: 0, changedMs: 0, quietMs: 0, quietSince: fetchedAt, newLinks: 0 };
}

export interface Sighting {
  at: number;
  changed: boolean;
  newLinks?: number;
  /** Whether a sitemap or feed had announced a change. Undefined if none gives the page a date. */
  announced?: boolean;
  freshForMs?: number;
}

/** Whether the page's cache headers promise that it is still as it was. Undefined if it had none. */
export function isPromisedFresh({ freshForMs, seenAt }: Watch, now: number): boolean | undefined {
  return freshForMs === undefined ? undefined : now - seenAt < freshForMs;
}

function tallied(record: HintRecord | undefined, spoke: boolean | undefined, changed: boolean): HintRecord | undefined {
  if (spoke === undefined) return record;
  const counts: HintRecord = record ? [...record] : [0, 0, 0, 0];
  counts[(spoke ? 0 : 2) + (changed ? 0 : 1)]!++;
  return counts;
}

/** A visit shows only whether the page has changed since the last one, and not how often. */
export function afterVisit(watch: Watch, { at, changed, newLinks = 0, announced, freshForMs }: Sighting): Watch {
  const interval = Math.max(1, at - watch.seenAt);
  const kept = changed ? FADING : 1;
  return {
    seenAt: at,
    changes: kept * watch.changes + (changed ? 1 : 0),
    changedMs: kept * watch.changedMs + (changed ? interval : 0),
    quietMs: kept * watch.quietMs + (changed ? 0 : interval),
    quietSince: changed ? at : watch.quietSince,
    newLinks: kept * watch.newLinks + newLinks,
    freshForMs,
    listed: tallied(watch.listed, announced, changed),
    cached: tallied(watch.cached, isPromisedFresh(watch, at), changed),
  };
}
