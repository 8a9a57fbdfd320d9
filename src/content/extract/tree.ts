/** Text is a plain string, with its character references decoded. */
export type Node = Element | string;

/** A set from a list of names with spaces between them. */
export function names(list: string): ReadonlySet<string> {
  return new Set(list.split(" "));
}

/** Elements that start a new line. */
export const BLOCKS = names(
  "#document address article aside blockquote body caption center dd details dialog dir div dl dt fieldset " +
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr html legend li main menu nav ol p pre " +
    "section summary table tbody td tfoot th thead tr ul xmp",
);
export const HEADINGS = names("h1 h2 h3 h4 h5 h6");
export const LISTS = names("ul ol menu dir");
export const PREFORMATTED = names("pre xmp");
export const CODE = names("code kbd samp tt");

/** Bits of `Element.holds`: what an element is or has inside it. */
export const HOLDS = { heading: 1, code: 2, table: 4, image: 8, link: 16, landmark: 32, quote: 64 } as const;

/** An element and what the extractor learns about it. Trees are at most LIMITS.nesting deep, so walks may recurse. */
export class Element {
  readonly children: Node[] = [];
  readonly isBlock: boolean;
  /** Left out of the content, with everything inside it. */
  dropped = false;
  /** Shown in the Markdown but not part of the running text, as a caption is. */
  apart = false;
  /** The length of the text inside, without white space. */
  size = 0;
  /** How much of `size` is link text. */
  linked = 0;
  /** How much of `size` reads as paragraphs. */
  prose = 0;
  /** How much of `size` is not inside a further block. */
  loose = 0;
  /** How much of `loose` is link text. */
  looseLinked = 0;
  holds = 0;

  constructor(
    readonly name: string,
    readonly attributes: Record<string, string | undefined>,
    readonly parent: Element | undefined,
  ) {
    this.isBlock = BLOCKS.has(name);
  }
}

/** Whether a node is an element that has not been dropped. */
export function isKept(node: Node | undefined): node is Element {
  return typeof node === "object" && !node.dropped;
}

/** Visits the kept elements below `root` in document order. Returning false skips an element's inside. */
export function walk(root: Element, visit: (element: Element) => boolean | undefined): void {
  for (const child of root.children) {
    if (isKept(child) && visit(child) !== false) walk(child, visit);
  }
}

/** The outermost kept elements below `root` that pass the test. */
export function findAll(root: Element, test: (element: Element) => boolean): Element[] {
  const found: Element[] = [];
  walk(root, (element) => {
    if (!test(element)) return true;
    found.push(element);
    return false;
  });
  return found;
}

/** An element, then its parent, and so on up to the document. */
export function lineage(element: Element): Element[] {
  const line: Element[] = [];
  for (let at: Element | undefined = element; at; at = at.parent) line.push(at);
  return line;
}

/** The share of an element's text that is link text. */
export function linkShare(element: Element): number {
  return element.size === 0 ? 0 : element.linked / element.size;
}
