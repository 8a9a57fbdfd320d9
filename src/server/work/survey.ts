import type { Explorer, Outline } from "../../api/explore/explorer.js";
import { hostOf, originOf, pathOf } from "../../url/key.js";
import type { Branch, Survey } from "../api/schemas.js";

/** A host, or a folder on one, with all that is below it. */
interface Node extends Omit<Branch, "name" | "children"> {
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

const MAX_BRANCHES = 2000;
const MAX_DEPTH = 10;
const MAX_TRAPS = 100;

/** Goes through the whole crawl. Of the URLs that were skipped, only those in traps are part of the picture. */
export async function survey(explorer: Explorer, signal: AbortSignal): Promise<Survey> {
  const tree = new FolderTree();
  const [statuses, types]: [Survey["statuses"], Survey["types"]] = [{}, {}];
  const depths: number[] = Array(MAX_DEPTH + 1).fill(0);
  for await (const batch of await explorer.outlines()) {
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
  const traps = await explorer.traps(hosts.filter(({ traps }) => traps > 0).map(({ name }) => name));
  return { hosts, exact: tree.isExact, statuses, types, depths, traps: traps.slice(0, MAX_TRAPS) };
}
