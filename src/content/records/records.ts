// Decides what a page is about, one thing or a list of them, and reads it.

import type { DataRecord, RecordType } from "../../model/document.js";
import { resolverFor } from "../extract/page.js";
import { selectAll, selectRegions, selectWithin } from "../extract/selectors.js";
import { type Element, type Node, type Tree, withTree } from "../html/tree.js";
import { closest, namesOf } from "./cells.js";
import { Columns } from "./columns.js";
import { proseOf, readArticle, readEvent, readJob, readRecipe } from "./details.js";
import { type ReadItem, readItems } from "./items.js";
import { findLists, isAside, itemOf, type List } from "./lists.js";
import { type Fields, Page } from "./page.js";
import { declaredProduct, readProduct } from "./product.js";

export interface RecordQuery {
  /** A CSS selector for the records. With `select` alone, the page is one record. */
  each?: string;
  /** Selectors by field name, which apply within each record. */
  select?: Record<string, string>;
  /** Without selectors: a template whose list is taken even if this page has only one of its items. */
  known?: string;
}

export interface FoundRecords {
  type: RecordType;
  /** Their `pieces` are still to be put in `Columns`, one for each template. */
  items: ReadItem[];
  template?: string;
  /** Set if the page was too large to be read whole. */
  note?: string;
}

interface Candidate {
  list: List;
  /** Some of its items, from all over it. */
  sample: ReadItem[];
}

const READERS = { recipe: readRecipe, job: readJob, event: readEvent } as const;

/** Less prose than this makes no article. */
const MIN_ARTICLE = 200;
/** So many of the weightiest candidates are read. */
const MAX_TRIES = 3;
/** Each is judged by so many of its items. */
const SAMPLE = 8;

function find(page: Page, known: string | undefined): FoundRecords {
  const listed = ({ list }: Candidate): FoundRecords => ({
    type: "item",
    items: readItems(list.items, page),
    template: list.template,
  });
  const one = (type: RecordType, fields: Fields): FoundRecords => ({ type, items: [{ fields, pieces: [] }] });
  const best = bestList(page, known);
  if (best && best.list.template === known) return listed(best);

  // Food has ingredients and directions too.
  for (const [type, read] of declaredProduct(page) ? [] : Object.entries(READERS)) {
    const fields = read(page);
    if (fields) return one(type as RecordType, fields);
  }
  const product = readProduct(page, best && mostHave(best, "price") ? best.list : undefined);
  if (product) return one("product", product);
  const article = readArticle(page);
  if (best && isAbout(page, best, article !== undefined)) return listed(best);
  return article && proseOf(page) > MIN_ARTICLE ? one("article", article) : { type: "item", items: [] };
}

function bestList(page: Page, known: string | undefined): Candidate | undefined {
  for (const list of findLists(page.tree.root, known).slice(0, MAX_TRIES)) {
    const step = Math.ceil(list.items.length / SAMPLE);
    const some = list.items.filter((_, at) => at % step === 0);
    const read = { list, sample: readItems(some, page) };
    if (list.template === known || holdsRecords(read)) return read;
  }
  return undefined;
}

const most = ({ sample }: Candidate, test: (item: ReadItem) => unknown): boolean =>
  sample.filter(test).length > 0.6 * sample.length;
const mostHave = (read: Candidate, name: string): boolean => most(read, ({ fields }) => fields[name]);
const sizeOf = ({ items }: List): number => items.reduce((total, { size }) => total + size, 0);
const isTable = (read: Candidate): boolean =>
  read.list.items[0]!.first.name === "tr" && most(read, ({ pieces }) => pieces.some(({ label }) => label));

/** Menus repeat too, and so do the paragraphs and sections of a text. */
function holdsRecords(read: Candidate): boolean {
  const { items } = read.list;
  const { first } = items[0]!;
  const hasFields = (count: number): boolean =>
    most(read, ({ fields, pieces }) => Object.keys(fields).length + pieces.length >= count);
  if (!hasFields(closest(first, isAside) ? 4 : 2)) return false;
  if (mostHave(read, "price") || mostHave(read, "date") || isTable(read)) return true;
  const size = sizeOf(read.list) / items.length;
  if (most(read, ({ leads }) => leads)) return size < 1500;
  return size < 400 && (first.name !== "p" || most(read, ({ pieces }) => pieces.length > 1));
}

/** Whether the list is what the page is for, and does not just stand beside a text or within one. */
function isAbout(page: Page, read: Candidate, isArticle: boolean): boolean {
  const { items } = read.list;
  const members = new Set<Node>(items.flatMap(({ nodes }) => nodes));
  const size = sizeOf(read.list);
  const beside = proseOf(page, (element) => members.has(element));
  const leads = most(read, (item) => item.leads);
  const isBare = !most(read, ({ fields, pieces }) => pieces.length > 0 || Object.keys(fields).length > 2);
  // Short links are a menu, unless a heading leads in to them.
  if (isBare && size < 20 * items.length && !(page.heading && page.heading.at < items[0]!.first.at)) return false;
  if (!isArticle) return size > beside * (mostHave(read, "price") ? 0.05 : leads || isTable(read) ? 0.3 : 1);
  const isComments = (around: Element): boolean => /comment/.test(namesOf(around)) && around.size < 2 * size;
  const isPlain =
    isTable(read) || ((leads || (mostHave(read, "url") && size > 10 * beside)) && size < 600 * items.length);
  return isPlain && size > 1.5 * beside && !closest(items[0]!.first, isComments);
}

function select(tree: Tree, url: string, { each, select = {} }: RecordQuery): FoundRecords {
  if (each !== undefined && Object.keys(select).length === 0) {
    const page = new Page(tree, url);
    const items = selectRegions(tree.root, each).map((region) => itemOf(region));
    return { type: "item", items: items.length > 0 ? readItems(items, page) : [] };
  }
  const records = each === undefined ? [tree.root] : selectAll(tree, each);
  const { rows, note } = selectWithin(records, select, resolverFor(tree, url));
  const items = rows.filter((fields) => Object.values(fields).some(Boolean)).map((fields) => ({ fields, pieces: [] }));
  return { type: "item", items, note };
}

export function readRecords(html: string | Buffer, url: string, query: RecordQuery = {}): FoundRecords {
  return withTree(html, (tree) => {
    const found = query.each || query.select ? select(tree, url, query) : find(new Page(tree, url), query.known);
    return { ...found, note: tree.note ?? found.note };
  });
}

/** The records of a page that is read by itself. */
export function pageRecords(html: string | Buffer, url: string): DataRecord[] {
  const { type, items } = readRecords(html, url);
  return new Columns().place(items).map((fields) => ({ url, type, fields }));
}
