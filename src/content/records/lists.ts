// Finds the repeated items of a page. Going down the tree, the children of like elements are sorted into like elements,
// so the cards of a grid meet whatever row they are in. Each such group is a candidate, and the weightiest is the list.
import { Attribute } from "../html/attributes.js";
import { type Element, HOLDS, type Node, names } from "../html/nodes.js";
import { perValue } from "../html/per-value.js";
import { isBold, isEmphasis, isLink, namesOf } from "./cells.js";

/** One element, or a run of siblings such as a `dt` and its `dd`. */
export interface Item {
  first: Element;
  nodes: Node[];
  size: number;
  /** The kinds of text, link and image that it has. */
  parts: Set<string>;
}

export interface List {
  items: Item[];
  weight: number;
  /** What lists of one template have in common. */
  template: string;
}

/** These two bound the work for each element. */
const MAX_PARTS = 48;
const MAX_GROUPS = 40;

const STATE = /^(?:.*[-_])?(?:odd|even|first|last|active|current|selected|alt|clearfix|cf)$/i;
const readClasses = perValue((classes) =>
  classes
    .replace(/\d+/g, "")
    .split(/\s+/, 12)
    .filter((name) => name !== "" && !STATE.test(name)),
);

/** Without what tells one item from the next, such as numbers and `odd`. */
export function classesOf(element: Element): string[] {
  return readClasses(element, Attribute.Class) ?? [];
}

const ASIDE_TAGS = names("nav aside footer header");
const ASIDE_ROLES = names("navigation banner contentinfo complementary menu menubar tablist dialog");
const isNamedAsAside = perValue((name) =>
  /(?:^|[\s_-])(?:nav|navbar|navigation|(?:mega|sub|main)?menu|footer|sidebar|breadcrumbs?|pagination|pager|facets?|filters?|refinements?|related|recommend\w*|dropdown|hero|social|share|modal|cookies?|toc)(?:$|[\s_-])/i.test(
    name.replace(/\S*(?:with|has|no)[-_]\S+/g, "").replace(/([a-z])([A-Z])/g, "$1-$2"),
  ),
);

/** Whether the markup sets an element apart from what the page is about. */
export function isAside(element: Element): boolean {
  // An end tag may be missing, and the wrapper of a whole page is often named for its sidebar.
  if (element.holds & HOLDS.landmark || element.size > 0.6 * element.tree.root.size) return false;
  const isNamed = isNamedAsAside(element, Attribute.Class) || isNamedAsAside(element, Attribute.Id);
  return isNamed || ASIDE_TAGS.has(element.name) || ASIDE_ROLES.has(element.role ?? "");
}

function likeness(one: ReadonlySet<string>, other: ReadonlySet<string>): number {
  let shared = 0;
  for (const part of one) if (other.has(part)) shared++;
  return (2 * shared) / (one.size + other.size || 1);
}

export const stepOf = (element: Element): string => `${element.name}.${classesOf(element)[0] ?? ""}`;
const hasContent = (element: Element): boolean => element.size > 0 || (element.holds & HOLDS.image) !== 0;
const sum = <T>(all: readonly T[], value: (each: T) => number): number =>
  all.reduce((total, each) => total + value(each), 0);

export const itemOf = (first: Element, parts = new Set<string>()): Item => ({
  first,
  nodes: [first],
  size: first.size,
  parts,
});

class ListFinder {
  readonly lists: List[] = [];
  readonly #items = new Map<Element, Item>();
  readonly #known: string | undefined;

  constructor(known: string | undefined) {
    this.#known = known;
  }

  #itemOf(element: Element): Item {
    let item = this.#items.get(element);
    if (item) return item;
    const parts = new Set<string>();
    const own = `${element.parent?.name}>${stepOf(element)}`;
    if (element.name === "img" || isLink(element)) parts.add(element.name);
    let column = 0;
    for (const child of element.children) {
      if (typeof child === "string") {
        if (/[\p{L}\p{N}]/u.test(child)) parts.add(own);
      } else if (child.dropped || !hasContent(child)) continue;
      else if (isEmphasis(child) && child.onlyText !== undefined) parts.add(own);
      else {
        const inner = this.#itemOf(child).parts;
        // The plain cells of a row differ only in their place.
        if (child.name === "td" && inner.size <= 2) parts.add(`td${column++}`);
        for (const part of inner) if (parts.size < MAX_PARTS) parts.add(part);
      }
    }
    item = itemOf(element, parts);
    this.#items.set(element, item);
    return item;
  }

  #sort(parents: readonly Item[]): Item[][] {
    const groups: Item[][] = [];
    for (const { first: parent } of parents) {
      for (const child of parent.kept.filter(hasContent)) {
        const item = this.#itemOf(child);
        let [best, most]: [Item[] | undefined, number] = [undefined, 0.6];
        for (const group of groups.slice(-MAX_GROUPS)) {
          const fit = Math.max(fitOf(item, group[0]!), fitOf(item, group.at(-1)!));
          if (fit > most) [best, most] = [group, fit];
        }
        if (best) best.push(item);
        else groups.push([item]);
      }
    }
    return groups;
  }

  /** Each of the group with the siblings that follow it, if nearly all have some. */
  #runs(group: readonly Item[]): Item[] | undefined {
    const gaps = group.filter(({ first }, at) => at > 0 && first.parent === group[at - 1]!.first.parent).length;
    if (gaps < 2) return undefined;
    const leaders = new Set<Node>(group.map(({ first }) => first));
    const runs: Node[][] = [];
    for (const parent of new Set(group.map(({ first }) => first.parent!))) {
      const own: Node[][] = [];
      for (const node of parent.children) {
        if (leaders.has(node)) own.push([node]);
        else if (typeof node === "string" ? node.trim() !== "" : !node.dropped) own.at(-1)?.push(node);
      }
      // What follows the list is no part of its last item.
      const last = own.at(-1)!;
      const kindOf = (node: Node): string => (typeof node === "string" ? "" : stepOf(node));
      const usual = new Set(own.slice(0, -1).flat().map(kindOf));
      const stranger = last.findIndex((node, at) => at > 0 && !usual.has(kindOf(node)));
      if (own.length > 1) last.length = Math.min(stranger < 0 ? last.length : stranger, own.at(-2)!.length + 1);
      for (const run of own) runs.push(run);
    }
    const items = runs.map((nodes) => this.#joined(nodes));
    return items.filter(({ size, first }) => size > first.size).length >= 0.7 * items.length ? items : undefined;
  }

  #joined(nodes: Node[]): Item {
    const item: Item = { first: nodes[0] as Element, nodes, size: 0, parts: new Set() };
    for (const node of nodes) {
      if (typeof node === "string") {
        item.size += node.trim().length;
        item.parts.add("text");
        continue;
      }
      item.size += node.size;
      for (const part of this.#itemOf(node).parts) item.parts.add(part);
    }
    return item;
  }

  /** `trust` falls inside menus and the like, but for a search's results, which may open from the header. */
  visit(parents: readonly Item[], trust: number): void {
    for (const [place, group] of this.#sort(parents).entries()) {
      const { first } = group[0]!;
      const areAside = group.filter(({ first }) => isAside(first)).length > group.length / 2;
      const own = areAside ? 0.15 : /search-?results(?: |$)/.test(namesOf(first)) ? 1 : trust;
      const template = `${stepOf(first.parent!)}>${stepOf(first)}`;
      if (template === this.#known) this.lists.push({ items: group, weight: Number.MAX_VALUE, template });
      else if (group.length > 1) {
        this.#weigh(group, own, template);
        const runs = place < MAX_GROUPS && this.#runs(group);
        if (runs) this.#weigh(runs, own, `${template}+`);
      }
      this.visit(group, own);
    }
  }

  /**
   * An item counts by the kinds of part that it shares with the others, and less than in proportion to its text. So a
   * card outweighs its own lines together, and the cards of a row outweigh the row.
   */
  #weigh(group: readonly Item[], trust: number, template: string): void {
    const counts = new Map<string, number>();
    for (const { parts } of group) for (const part of parts) counts.set(part, (counts.get(part) ?? 0) + 1);
    const usual = new Set([...counts.keys()].filter((part) => counts.get(part)! > group.length / 2));
    const items = group.filter(
      ({ parts, size, first }) => size > 0 && likeness(parts, usual) >= 0.4 && !isHeader(first),
    );
    if (items.length < 2) return;
    const sizes = items.map(({ size }) => size).sort((a, b) => a - b);
    const cap = Math.min(3 * sizes[(sizes.length - 1) >> 1]!, 1500);
    const text = sum(items, ({ size, parts }) => Math.min(size, cap) ** 0.6 * likeness(parts, usual));
    const texts = usual.size - Number(usual.has("a")) - Number(usual.has("img"));
    const richness = Math.min(texts, 8) - 0.6 + (usual.has("img") ? 0.7 : 0);
    const weight = trust * text * richness ** 0.8 * (usual.has("a") ? 1 : 0.5) * (1 - 1 / items.length);
    if (weight > 0) this.lists.push({ items, weight, template });
  }
}

/** A row that names a table's columns, by its tags or by being the first and all in bold. */
export function isHeader(row: Element): boolean {
  if (row.name !== "tr") return false;
  const plain = row.kept.filter(({ name, size }) => name === "td" && size > 0);
  const isAllBold = (cell: Element): boolean =>
    cell.child((child) => isBold(child) && child.size === cell.size) !== undefined;
  return (
    row.parent!.name === "thead" ||
    plain.length === 0 ||
    (row === row.parent!.firstKept && plain.length > 1 && plain.every(isAllBold))
  );
}

function fitOf(one: Item, other: Item): number {
  if (one.first.name !== other.first.name) return 0;
  const [own, others] = [classesOf(one.first), classesOf(other.first)];
  const shared = own.filter((name) => others.includes(name)).length;
  const byClass = own.length + others.length === 0 ? 0.3 : shared / Math.max(1, Math.min(own.length, others.length));
  return 0.55 * byClass + 0.85 * likeness(one.parts, other.parts);
}

/** The weightiest first. One of a `known` template comes before all, even with a single item. */
export function findLists(root: Element, known?: string): List[] {
  const finder = new ListFinder(known);
  finder.visit([itemOf(root)], 1);
  return finder.lists.sort((a, b) => b.weight - a.weight);
}
