// Joins what a page showed at different times into one document.
import { TRAILS_OFF, WAITING } from "../../content/html/shell-signs.js";
import { fingerprintOf } from "../../model/hash.js";
import { VOID } from "./flatten.js";

/** An element, or a text, which has no name. */
interface Part {
  name: string;
  /** Its start tag, or its text. */
  open: string;
  close: string;
  children: Part[];
  html: string;
  /** A hash of its leaves: the texts and link targets in it. 0 if it has none. */
  key: number;
  /** The page no longer has it. */
  isKept?: boolean;
  /** The page has since hidden it. */
  wasShown?: boolean;
  /** One of those two holds for it or for something in it. */
  isOwed?: boolean;
}

/** After a press, all that has gone is kept. After a scroll or a wait, only the rows that a list has dropped are. */
export type Cause = "press" | "scroll";

/** `Flattened` closes every element and escapes every text, so this is all the parser that its output needs. */
const TOKEN = /<(script|style)(?: [^>]*)?>[\s\S]*?<\/\1>|<(\/?)([^\s>]+)[^>]*>|[^<]+/g;
const HIDDEN = / hidden="| style="[^"]*display: *none| class="(?:[^"]* )?(?:hidden|hide|d-none)[ "]/;
/** "Page 2 of 5", "16 / 24". */
const COUNTER = /^\D{0,20}\d[\d.,\s–-]*(?:\/|\s\p{L}{2,4}\s)\s*\d[\d.,]*\D{0,20}$/u;
const KEYS = 2 ** 48;
const MAX_DEPTH = 256;
/** So many siblings of one shape are a list. */
const ROWS = 3;

function leafOf({ name, open }: Pick<Part, "name" | "open">): string | undefined {
  if (name !== "") return name === "a" ? / href="(?!#"|javascript:)[^"]+"/.exec(open)?.[0] : undefined;
  const text = open.trim();
  return text === "" || (text.length <= 40 && WAITING.test(text) && TRAILS_OFF.test(text)) ? undefined : text;
}

function partOf(name: string, open: string, close = "", children: Part[] = []): Part {
  const leaf = leafOf({ name, open });
  const part = { name, open, close, children, html: open, key: leaf ? fingerprintOf(leaf) % KEYS : 0, isOwed: false };
  for (const child of children) {
    part.html += child.html;
    part.key = (part.key + child.key) % KEYS;
    part.isOwed ||= child.isOwed === true;
  }
  part.html += close;
  return part;
}

function parse(html: string): Part {
  const open = [{ name: "#document", tag: "", children: [] as Part[] }];
  for (const [token, raw, slash, name] of html.matchAll(TOKEN)) {
    if (slash) {
      const { name, tag, children } = open.pop()!;
      open.at(-1)!.children.push(partOf(name, tag, token, children));
    } else if (name && !VOID.has(name) && !name.startsWith("!")) open.push({ name, tag: token, children: [] });
    else open.at(-1)!.children.push(partOf(raw ?? name ?? "", token));
  }
  return partOf("#document", "", "", open[0]!.children);
}

function leavesOf(root: Part): string[] {
  const leaves: string[] = [];
  const stack = [root];
  for (let part = stack.pop(); part; part = stack.pop()) {
    const leaf = part.key === 0 ? undefined : leafOf(part);
    if (leaf) leaves.push(leaf);
    for (let at = part.children.length - 1; at >= 0; at--) stack.push(part.children[at]!);
  }
  return leaves;
}

const lengthOf = (leaves: readonly string[]): number => leaves.reduce((sum, leaf) => sum + leaf.length, 0);
const idOf = ({ name, open }: Part): string | undefined => (name ? / id="[^"]+"/.exec(open)?.[0] : undefined);
const shapeOf = ({ name, open }: Part): string =>
  name ? name + (/ class="([a-z]*)/i.exec(open)?.[1] ?? "").replace(/odd|even/, "") : "";
const isContainer = ({ children }: Part): boolean => children.some(({ name, key }) => name !== "" && key !== 0);

function groupsOf<Key>(parts: readonly Part[], keyOf: (part: Part) => Key): Map<Key, Part[]> {
  const groups = new Map<Key, Part[]>();
  for (const part of parts) {
    const key = keyOf(part);
    if (!groups.get(key)?.push(part)) groups.set(key, [part]);
  }
  return groups;
}

/** Finds what each child of an element has become. Those that are left without a partner have gone. */
class Pairing {
  /** By the earlier child. */
  readonly partners = new Map<Part, Part>();
  readonly #taken = new Set<Part>();
  readonly #before: Part[];
  readonly #now: Part[];
  readonly #keptShapes: Map<string, Part[]>;

  constructor(before: Part[], now: Part[], cause: Cause) {
    [this.#before, this.#now] = [before, now];
    this.#keptShapes = groupsOf(
      before.filter(({ isKept }) => isKept),
      shapeOf,
    );
    const equal = groupsOf(now.toReversed(), ({ name, key }) => name + key);
    for (const part of before) this.#pair(part, equal.get(part.name + part.key)?.pop());
    this.#byId(cause);
    const [gone, come] = this.#unpaired(cause);
    // The one thing that has changed needs no closer look, unless it may be a row.
    if (gone.length === 1 && come.length === 1) this.#byPlace(cause);
    this.#byShare(...this.#unpaired(cause));
    this.#byPlace(cause);
  }

  #pair(before: Part, now: Part | undefined): void {
    // Two links that lead to different places stay two.
    if (!now || this.#taken.has(now) || (before.name === "a" && leafOf(before) !== leafOf(now))) return;
    this.partners.set(before, now);
    this.#taken.add(now);
  }

  #unpaired(cause: Cause): [gone: Part[], come: Part[]] {
    const gone = this.#before.filter((part) => !this.partners.has(part) && (cause === "press" || !part.isKept));
    return [gone, this.#now.filter((part) => part.key !== 0 && !this.#taken.has(part))];
  }

  /** By leaves that no sibling has. Two rows may share a price or a date by chance, so they must share half. */
  #byShare(gone: Part[], come: Part[]): void {
    if (gone.length === 0 || come.length === 0) return;
    const leaves = new Map([...gone, ...come].map((part) => [part, [...new Set(leavesOf(part))]]));
    const ownersIn = (parts: Part[]): Map<string, Part | undefined> => {
      const owners = new Map<string, Part | undefined>();
      for (const part of parts)
        for (const leaf of leaves.get(part)!) owners.set(leaf, owners.has(leaf) ? undefined : part);
      return owners;
    };
    const [earlier, later] = [ownersIn(gone), ownersIn(come)];
    const shapes = groupsOf(gone, shapeOf);
    for (const part of gone) {
      const shares = new Map<Part, number>();
      for (const leaf of leaves.get(part)!) {
        const other = earlier.get(leaf) && later.get(leaf);
        if (other && other.name === part.name) shares.set(other, (shares.get(other) ?? 0) + leaf.length);
      }
      const [best, share = 0] = [...shares].sort((a, b) => b[1] - a[1])[0] ?? [];
      const isRow = this.#isListed(part) || shapes.get(shapeOf(part))!.length >= ROWS;
      if (best && (!isRow || 2 * share >= Math.min(lengthOf(leaves.get(part)!), lengthOf(leaves.get(best)!))))
        this.#pair(part, best);
    }
  }

  /** A list's rows may have ids by their position, and those say nothing. */
  #byId(cause: Cause): void {
    const [gone] = this.#unpaired(cause);
    const later = groupsOf(this.#now, idOf);
    for (const part of gone.filter(idOf)) {
      const [other] = later.get(idOf(part)) ?? [];
      if (other?.key === 0 ? cause === "press" || part.isOwed : cause === "press" && gone.length < ROWS)
        this.#pair(part, other);
    }
  }

  /** By standing between the same neighbours, with the same shape. A list that has dropped rows reuses their places. */
  #byPlace(cause: Cause): void {
    const [gone, come] = this.#unpaired(cause).map((parts) => new Set(parts));
    if (gone!.size === 0 || come!.size === 0) return;
    const order = new Map(this.#now.map((part, at) => [part, at]));
    const placesIn = (
      parts: Part[],
      free: Set<Part>,
      partnerOf: (part: Part) => Part | undefined,
    ): Map<string, Part[]> => {
      let anchor = -1;
      const places = new Map<Part, string>();
      for (const part of parts) {
        anchor = order.get(partnerOf(part)!) ?? anchor;
        if (free.has(part)) places.set(part, `${anchor} ${shapeOf(part)}`);
      }
      return groupsOf([...places.keys()], (part) => places.get(part)!);
    };
    const later = placesIn(this.#now, come!, (part) => (this.#taken.has(part) ? part : undefined));
    for (const [place, parts] of placesIn(this.#before, gone!, (part) => this.partners.get(part))) {
      const others = later.get(place) ?? [];
      if (parts.length >= ROWS || others.length !== parts.length || this.#isListed(parts[0]!)) continue;
      // Two headings or paragraphs that a press has swapped stay two.
      if (cause === "press" && !(parts.length === 1 && isContainer(parts[0]!))) continue;
      for (const [at, part] of parts.entries()) this.#pair(part, others[at]);
    }
  }

  #isListed(part: Part): boolean {
    return (this.#keptShapes.get(shapeOf(part))?.length ?? 0) >= ROWS;
  }
}

/** Whether what a press has taken away said only how far the page had got: its button, a counter, a text cut short. */
function isSpent(part: Part, parent: Part, isRow: boolean): boolean {
  if (isRow) return false;
  const text = leavesOf(part).join(" ");
  const stem = text.replace(/\s*(\.\.\.|…)$/, "");
  return part.name === "button" || COUNTER.test(text) || (stem !== text && leavesOf(parent).join(" ").includes(stem));
}

class Merge {
  hasDroppedRows = false;
  readonly #cause: Cause;

  constructor(cause: Cause) {
    this.#cause = cause;
  }

  of(before: Part, now: Part, depth = 0): Part {
    const isPress = this.#cause === "press";
    // The page keeps the title and the base with which it opened.
    if (now.name === "head") return isPress || before.isOwed ? { ...before, isOwed: true } : now;
    if (now.name === "" || depth > MAX_DEPTH || (!before.isOwed && before.html === now.html)) return now;
    const earlier = before.children.filter(({ key, name }) => key !== 0 || name === "head");
    const { partners } = new Pairing(earlier, now.children, this.#cause);
    const [shapes, later] = [groupsOf(earlier, shapeOf), groupsOf(now.children, shapeOf)];
    const merged = new Map<Part, Part>();
    /** By the child that they follow. */
    const kept = new Map<Part | undefined, Part[]>();
    let anchor: Part | undefined;
    for (const part of earlier) {
      const partner = partners.get(part);
      if (partner) {
        anchor = partner;
        merged.set(partner, this.of(part, partner, depth + 1));
        continue;
      }
      const isRow = part.name !== "" && shapes.get(shapeOf(part))!.length >= ROWS;
      // A lone number that has changed is a reading of some kind, and no row.
      const isDropped =
        isRow && later.has(shapeOf(part)) && leavesOf(part).some((leaf, at) => at > 0 || /\p{L}/u.test(leaf));
      if (!part.isOwed && (isPress ? isSpent(part, now, isRow) : !isDropped)) continue;
      this.hasDroppedRows ||= !isPress && !part.isOwed;
      // The line break keeps its words apart from those that follow.
      const own = part.isKept ? part : { ...part, html: `${part.html}\n`, isKept: true, isOwed: true };
      if (!kept.get(anchor)?.push(own)) kept.set(anchor, [own]);
    }
    const children = [
      ...(kept.get(undefined) ?? []),
      ...now.children.flatMap((child) => [merged.get(child) ?? child, ...(kept.get(child) ?? [])]),
    ];
    const wasShown = (isPress || before.wasShown === true) && HIDDEN.test(now.open) && !HIDDEN.test(before.open);
    const part = partOf(now.name, wasShown ? before.open : now.open, now.close, children);
    return wasShown ? { ...part, wasShown, isOwed: true } : part;
  }
}

/** The states of one page, each a document from `Flattened`. */
export class States {
  html = "";
  /** Made only once there is a second state. */
  #tree: Part | undefined;

  /** How much text, and how many links' worth of it, a state has that no earlier one had. */
  newsIn(html: string): number {
    this.#tree ??= parse(this.html);
    const known = new Set(leavesOf(this.#tree));
    return lengthOf(leavesOf(parse(html)).filter((leaf) => !known.has(leaf) && !COUNTER.test(leaf)));
  }

  /** Returns whether a list has dropped rows since the state before. */
  add(html: string, cause: Cause): boolean {
    const merge = new Merge(cause);
    if (this.html !== "" && html !== this.html) this.#tree = merge.of(this.#tree ?? parse(this.html), parse(html));
    this.html = this.#tree?.html ?? html;
    return merge.hasDroppedRows;
  }
}
