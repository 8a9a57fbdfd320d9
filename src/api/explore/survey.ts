import type { Lessons } from "../../features/guards/lessons.js";
import type { DocumentType } from "../../model/document.js";
import type { Outline } from "../../store/listings.js";
import { hostOf, originOf, pathOf } from "../../url/key.js";
import type { Explored } from "./explorer.js";

export interface Counts {
  urls: number;
  fetched: number;
  queued: number;
  /** Failed, or answered with 400 or above. */
  errors: number;
  traps: number;
  bytes: number;
}

/** A host, or a folder on one, with all that is below it. */
export interface Branch extends Counts {
  name: string;
  children: Branch[];
}

interface Node extends Counts {
  children: Map<string, Node>;
}

const MAX_FOLDERS = 8;
const MAX_NODES = 50_000;

const newNode = (): Node => ({ urls: 0, fetched: 0, queued: 0, errors: 0, traps: 0, bytes: 0, children: new Map() });

function* below(node: Node): Iterable<Node> {
  for (const child of node.children.values()) {
    yield child;
    yield* below(child);
  }
}

/** The size that fewer than `count` of the nodes exceed. */
function sizeOfNth(root: Node, count: number): number {
  return (
    Float64Array.from(below(root), ({ urls }) => urls)
      .sort()
      .at(-count) ?? 0
  );
}

/** Counts URLs by host and folder in bounded memory: when it is full, it forgets the smaller half of its nodes. */
export class FolderTree {
  /** False once it has forgotten any. One that comes up again is then counted from there on. */
  isExact = true;
  readonly #root = newNode();
  readonly #maxNodes: number;
  #nodes = 0;

  constructor(maxNodes = MAX_NODES) {
    this.#maxNodes = maxNodes;
  }

  add({ key, state, reason, status, bytes }: Outline): void {
    const isFetched = state === "fetched";
    const isError = state === "failed" || (isFetched && status! >= 400);
    let node = this.#root;
    for (const name of [hostOf(originOf(key)), ...pathOf(key).split("/").slice(1, -1).slice(0, MAX_FOLDERS)]) {
      if (!node.children.has(name)) {
        node.children.set(name, newNode());
        this.#nodes++;
      }
      node = node.children.get(name)!;
      node.urls++;
      node.fetched += Number(isFetched);
      node.queued += Number(state === "queued");
      node.errors += Number(isError);
      node.traps += Number(reason === "trap");
      node.bytes += isFetched ? (bytes ?? 0) : 0;
    }
    if (this.#nodes > this.#maxNodes) this.#forget();
  }

  /** The hosts and their folders, largest first, and of those in all no more than the `most` largest. */
  largest(most: number): Branch[] {
    const least = sizeOfNth(this.#root, most);
    let roomForEquals = most - [...below(this.#root)].filter(({ urls }) => urls > least).length;
    const branchesOf = (node: Node): Branch[] =>
      [...node.children]
        .filter(([, { urls }]) => urls > least || (urls === least && roomForEquals-- > 0))
        .sort(([, a], [, b]) => b.urls - a.urls)
        .map(([name, child]) => ({ ...child, name, children: branchesOf(child) }));
    return branchesOf(this.#root);
  }

  #forget(): void {
    const least = sizeOfNth(this.#root, this.#maxNodes / 2);
    const prune = ({ children }: Node): void => {
      for (const [name, child] of children) {
        if (child.urls <= least) children.delete(name);
        else prune(child);
      }
    };
    prune(this.#root);
    this.#nodes = [...below(this.#root)].length;
    this.isExact = false;
  }
}

/** A pattern of URLs that the guards have stopped following, and how many of its pages brought news or none. */
interface Trap {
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
const MAX_DEPTH = 10;
const MAX_TRAPS = 100;

/** Goes through the whole crawl. Of the URLs that were skipped, only those in traps are part of the picture. */
export async function survey({ listings, store }: Explored, signal: AbortSignal): Promise<Survey> {
  const tree = new FolderTree();
  const [statuses, types]: [Survey["statuses"], Survey["types"]] = [{}, {}];
  const depths: number[] = Array(MAX_DEPTH + 1).fill(0);
  for await (const batch of listings.outlines()) {
    for (const outline of batch) {
      const { state, reason, depth, status, type } = outline;
      if (state !== "retired" && (state !== "skipped" || reason === "trap")) tree.add(outline);
      if (state !== "fetched" || !status) continue;
      depths[Math.min(depth, MAX_DEPTH)]!++;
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
