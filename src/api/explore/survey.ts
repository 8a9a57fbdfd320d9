import type { Lessons } from "../../features/guards/lessons.js";
import type { DocumentType } from "../../model/document.js";
import type { Explored } from "./explorer.js";
import { type Branch, FolderTree } from "./folder-tree.js";

/** A pattern of URLs that the guards have stopped following, and how many of its pages brought news or none. */
export interface Trap {
  host: string;
  pattern: string;
  barren: number;
  productive: number;
}

export interface Survey {
  hosts: Branch[];
  /** False if there were too many folders to count the small ones exactly. */
  exact: boolean;
  /** Fetched URLs by their status, and by what they hold. */
  statuses: Record<string, number>;
  types: Partial<Record<DocumentType | "other", number>>;
  /** Fetched URLs by their distance from a seed. The last count takes in all that are deeper. */
  depths: number[];
  traps: Trap[];
}

const MAX_BRANCHES = 2000;
const DEEPEST = 10;
const MAX_TRAPS = 100;

/** Goes through the whole crawl. Of the URLs that were skipped, only those in traps are part of the picture. */
export async function survey({ listings, store }: Explored, signal: AbortSignal): Promise<Survey> {
  const tree = new FolderTree();
  const [statuses, types]: [Survey["statuses"], Survey["types"]] = [{}, {}];
  const depths: number[] = Array(DEEPEST + 1).fill(0);
  for await (const batch of listings.outlines()) {
    for (const outline of batch) {
      const { state, reason, depth, status, type } = outline;
      if (state !== "retired" && (state !== "skipped" || reason === "trap")) tree.add(outline);
      if (state !== "fetched" || !status) continue;
      depths[Math.min(depth, DEEPEST)]!++;
      statuses[status] = (statuses[status] ?? 0) + 1;
      if (status < 300) types[type ?? "other"] = (types[type ?? "other"] ?? 0) + 1;
    }
    await new Promise(setImmediate);
    signal.throwIfAborted();
  }
  const hosts = tree.largest(MAX_BRANCHES);
  const trapped = await store.hosts(hosts.filter(({ traps }) => traps > 0).map(({ name }) => name));
  const traps = trapped.flatMap(({ name: host, lessons }) =>
    Object.entries((lessons as Partial<Lessons> | undefined)?.budgets ?? {})
      .filter(([, { cut }]) => cut)
      .map(([pattern, { barren, productive }]) => ({ host, pattern, barren, productive })),
  );
  return { hosts, exact: tree.isExact, statuses, types, depths, traps: traps.slice(0, MAX_TRAPS) };
}
