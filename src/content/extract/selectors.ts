import { createRequire } from "node:module";
import type * as CssSelect from "css-select";
import { errorMessage, InputError } from "../../model/errors.js";
import { ReadingBudget } from "../../model/reading-budget.js";
import { type Element, findAll, type Node, names, type Tree } from "../html/tree.js";
import { oneLine } from "./characters.js";
import { codeOf } from "./code.js";
import { lineOf, plainText } from "./text.js";
import type { UrlResolver } from "./urls.js";

type Test = (element: Element) => boolean;

const URL_ATTRIBUTES = names("href src action poster cite data formaction data-src");
const ATTRIBUTE_SUFFIX = /(?:@([\w:.-]+)|::attr\(\s*([\w:.-]+)\s*\))\s*$/;

const isElement = (node: Node): node is Element => typeof node !== "string";

const adapter: NonNullable<CssSelect.Options<Node, Element>["adapter"]> = {
  isTag: (node): node is Element => isElement(node) && node.parent !== undefined,
  getName: (element) => element.name,
  getParent: (element) => element.parent ?? null,
  getChildren: (node) => (isElement(node) ? (node.children as Node[]) : []),
  getSiblings: (node) => (isElement(node) && node.parent ? (node.parent.children as Node[]) : [node]),
  getText: (node) => (isElement(node) ? lineOf(node) : node),
  getAttributeValue: ({ attributes }, name) => (Object.hasOwn(attributes, name) ? attributes[name] : undefined),
  hasAttrib: ({ attributes }, name) => Object.hasOwn(attributes, name),
  removeSubsets: (nodes) => nodes,
};

let cssSelect: typeof CssSelect | undefined;

function compile(css: string): Test {
  cssSelect ??= createRequire(import.meta.url)("css-select") as typeof CssSelect;
  try {
    if (css.trim() === "") throw new Error("it is empty");
    if (/[>+~]\s*$/.test(css)) throw new Error("it ends with a combinator");
    return cssSelect.compile<Node, Element>(css, { adapter, relativeSelector: false });
  } catch (error) {
    const fault = errorMessage(error).trim();
    throw new InputError(`"${css}" is not a usable CSS selector: ${fault}. Write one such as "div.price" or "a@href".`);
  }
}

function splitAttribute(selector: string): [css: string, attribute: string | undefined] {
  const suffix = ATTRIBUTE_SUFFIX.exec(selector);
  if (!suffix) return [selector, undefined];
  return [selector.slice(0, suffix.index), (suffix[1] ?? suffix[2])?.toLowerCase()];
}

/** Throws an InputError unless this is a CSS selector, with or without a trailing `@name` or `::attr(name)`. */
export function checkSelector(css: string): void {
  compile(splitAttribute(css)[0]);
}

/** The outermost elements that match a selector. */
export function selectRegions(root: Element, css: string): Element[] {
  return findAll(root, compile(splitAttribute(css)[0]));
}

function selectValues({ elements }: Tree, selector: string, urls: UrlResolver, budget: ReadingBudget): string[] {
  const [css, attribute] = splitAttribute(selector);
  return elements.filter(compile(css)).flatMap((match) => {
    if (budget.note) return [];
    if (attribute === undefined) return budget.fit(match.isNotText ? oneLine(codeOf(match)) : plainText([match]));
    const value = adapter.getAttributeValue(match, attribute);
    if (value === undefined) return [];
    return (URL_ATTRIBUTES.has(attribute) && urls.resolve(value)) || oneLine(value);
  });
}

export interface Selected {
  /** For each named selector, the text or the attribute of each element that matches it. */
  fields: Record<string, string[]>;
  /** Set if a limit kept matches out. */
  note?: string;
}

/** Each selector has a budget of its own, since matches that lie inside one another repeat their text. */
export function selectFields(tree: Tree, select: Record<string, string>, urls: UrlResolver): Selected {
  let { note } = tree;
  const entries = Object.entries(select).map(([name, css]) => {
    const budget = new ReadingBudget();
    const values = selectValues(tree, css, urls, budget);
    note ??= budget.note && `the field ${name} is ${budget.note}`;
    return [name, values];
  });
  return { fields: Object.fromEntries(entries), note };
}
