import { createRequire } from "node:module";
import type * as CssSelect from "css-select";
import { errorMessage, InputError } from "../../model/errors.js";
import { ReadingBudget } from "../../model/reading-budget.js";
import { type Element, findAll, type Node, names } from "../html/nodes.js";
import type { Tree } from "../html/tree.js";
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

/** `isScope` tells the record that a selector is applied in, which it may name as `:scope` or by a leading combinator. */
function compile(css: string, isScope?: Test): Test {
  cssSelect ??= createRequire(import.meta.url)("css-select") as typeof CssSelect;
  try {
    if (css.trim() === "" && isScope) return isScope;
    if (css.trim() === "") throw new Error("it is empty");
    if (/[>+~]\s*$/.test(css)) throw new Error("it ends with a combinator");
    if (!isScope) return cssSelect.compile<Node, Element>(css, { adapter, relativeSelector: false });
    const scoped = css.replace(/^(?=\s*[>+~])|:scope\b/g, ":record");
    const options = { adapter, relativeSelector: false, cacheResults: false, pseudos: { record: isScope } };
    return cssSelect.compile<Node, Element>(scoped, options);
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
export function checkSelector(css: string, isInRecord = false): void {
  compile(splitAttribute(css)[0], isInRecord ? () => false : undefined);
}

/** The same for a selector of whole elements. */
export function checkRecordSelector(css: string): void {
  if (ATTRIBUTE_SUFFIX.test(css)) throw new InputError(`"${css}" names an attribute. Take that with --select.`);
  compile(css);
}

/** The outermost elements that match a selector. */
export function selectRegions(root: Element, css: string): Element[] {
  return findAll(root, compile(splitAttribute(css)[0]));
}

function valuesOf(
  matches: Element[],
  attribute: string | undefined,
  urls: UrlResolver,
  budget: ReadingBudget,
): string[] {
  return matches.flatMap((match) => {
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
  const entries = Object.entries(select).map(([name, selector]) => {
    const [css, attribute] = splitAttribute(selector);
    const budget = new ReadingBudget();
    const values = valuesOf(tree.elements.filter(compile(css)), attribute, urls, budget);
    note ??= budget.note && `the field ${name} is ${budget.note}`;
    return [name, values];
  });
  return { fields: Object.fromEntries(entries), note };
}

/** Every element that matches, also inside another. */
export function selectAll(tree: Tree, css: string): Element[] {
  return tree.elements.filter(compile(css));
}

/** A record, and what is inside it or, as a `dd` is to its `dt`, after it. The next record ends either. */
function reachOf(record: Element, records: ReadonlySet<Element>, isAfter: boolean): Element[] {
  const reach: Element[] = [];
  const add = (element: Element): boolean => {
    if (element !== record && records.has(element)) return false;
    reach.push(element);
    for (const child of element.kept) add(child);
    return true;
  };
  if (isAfter) for (let next = record.nextKept; next && add(next); ) next = next.nextKept;
  else add(record);
  return reach;
}

/** For each of the records, the fields that the selectors find within it, a match to a line. */
export function selectWithin(
  records: readonly Element[],
  select: Record<string, string>,
  urls: UrlResolver,
): { rows: Record<string, string>[]; note?: string } {
  const all = new Set(records);
  const budget = new ReadingBudget();
  let scope: Element | undefined;
  const fields = Object.entries(select).map(([name, selector]) => {
    const [css, attribute] = splitAttribute(selector);
    const test = compile(css, (element) => element === scope);
    return { name, attribute, test, isAfter: /^\s*(?::scope\s*)?[+~]/.test(css) };
  });
  const rows = records.map((record) => {
    scope = record;
    const entries = fields.map(({ name, attribute, test, isAfter }) => {
      const matches = reachOf(record, all, isAfter).filter(test);
      // In a record that is a `div`, "div" means those inside it.
      const inner =
        matches.length > 1 && attribute === undefined ? matches.filter((match) => match !== record) : matches;
      return [name, valuesOf(inner, attribute, urls, budget).filter(Boolean).join("\n")];
    });
    return Object.fromEntries(entries);
  });
  return { rows, note: budget.note };
}
