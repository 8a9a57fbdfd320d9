import { type Explorer, FOLLOWED, foldersOf, type Outline } from "../../api/explore/explorer.js";
import type { Branch, Survey } from "../api/schemas.js";

/** A host, or a folder on one, with all that is below it. */
interface Node extends Omit<Branch, "name" | "children"> {
  children: Map<string, Node>;
}

const MAX_FOLDERS = 8;
const MAX_NODES = 50_000;

const MAX_DEPTH = 10;

function newNode(): Node {
  const counts = { urls: 0, direct: 0, fetched: 0, queued: 0, errors: 0, traps: 0, bytes: 0 };
  return { ...counts, statuses: {}, types: {}, depths: [], children: new Map() };
}

/** Each count is that of a filter of the list of pages. */
function countIn(node: Node, { state, reason, depth, status, type, bytes }: Outline): void {
  node.traps += Number(reason === "trap");
  node.urls += Number(FOLLOWED.includes(state));
  node.queued += Number(state === "queued");
  node.errors += Number(state === "failed" || (state === "fetched" && status! >= 400));
  if (state !== "fetched") return;
  node.fetched++;
  node.bytes += bytes ?? 0;
  const { depths, statuses, types } = node;
  const level = Math.min(depth, MAX_DEPTH);
  while (depths.length <= level) depths.push(0);
  depths[level]!++;
  if (!status) return;
  statuses[status] = (statuses[status] ?? 0) + 1;
  if (status >= 200 && status < 300) types[type ?? "other"] = (types[type ?? "other"] ?? 0) + 1;
}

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

  /** The figures of the whole crawl. */
  get whole(): Pick<Branch, "urls" | "statuses" | "types" | "depths"> {
    const { urls, statuses, types, depths } = this.#root;
    return { urls, statuses, types, depths };
  }

  add(outline: Outline): void {
    const isFollowed = FOLLOWED.includes(outline.state);
    // A trap belongs to its host, and its endless folders are no part of the picture.
    if (!isFollowed && outline.reason !== "trap") return;
    const names = foldersOf(outline.key);
    let node = this.#root;
    countIn(node, outline);
    for (const name of names.slice(0, isFollowed ? 1 + MAX_FOLDERS : 1)) {
      if (!node.children.has(name)) {
        node.children.set(name, newNode());
        this.#nodes++;
      }
      node = node.children.get(name)!;
      countIn(node, outline);
    }
    if (isFollowed && names.length <= 1 + MAX_FOLDERS) node.direct++;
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
const MAX_TRAPS = 100;

/** Goes through the whole crawl. */
export async function survey(explorer: Explorer, signal: AbortSignal): Promise<Survey> {
  const tree = new FolderTree();
  for await (const batch of await explorer.outlines()) {
    for (const outline of batch) tree.add(outline);
    await new Promise(setImmediate);
    signal.throwIfAborted();
  }
  const hosts = tree.largest(MAX_BRANCHES);
  const traps = await explorer.traps(hosts.filter(({ traps }) => traps > 0).map(({ name }) => name));
  return { hosts, exact: tree.isExact, ...tree.whole, traps: traps.slice(0, MAX_TRAPS) };
}
