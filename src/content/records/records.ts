// Decides what a page is about, one thing or a list of them, and reads it.

import type { DataRecord, RecordType } from "../../model/document.js";
import { resolverFor } from "../extract/page.js";
import { selectAll, selectRegions, selectWithin } from "../extract/selectors.js";
import { type Element, findAll, HOLDS, type Node } from "../html/nodes.js";
import { type Tree, withTree } from "../html/tree.js";
import { closest, namesOf } from "./cells.js";
import { Columns } from "./columns.js";
import { declared, proseOf, READERS, readArticle } from "./details.js";
import { type ReadItem, readItems } from "./items.js";
import { findLists, type Item, isAside, itemOf, type List } from "./lists.js";
import { type Fields, Page } from "./page.js";
import { readProduct } from "./product.js";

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

/** Less prose than this makes no article. */
const MIN_ARTICLE = 200;
/** So many of the weightiest candidates are read. */
const MAX_TRIES = 4;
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

  const product = readProduct(page, best && mostHave(best, "price") && !isLayout(best.list) ? best.list : undefined);
  // Food has ingredients and directions too, and a shop's menu may offer tickets.
  for (const { type, declaredAs, read } of product?.isDeclared ? [] : READERS) {
    const thing = declared(page, declaredAs);
    const fields = (thing || !product?.isSure) && read(page, thing);
    if (fields) return one(type, fields);
  }
  if (product) return one("product", product.fields);
  const article = readArticle(page);
  if (best && isAbout(page, best, article !== undefined)) return listed(best);
  return article && proseOf(page) > MIN_ARTICLE ? one("article", article) : { type: "item", items: [] };
}

function bestList(page: Page, known: string | undefined): Candidate | undefined {
  // Items and the wrappers around each are the same list.
  const isNew = (list: List, at: number, all: List[]): boolean =>
    list.items.length !== all[at - 1]?.items.length || sizeOf(list) !== sizeOf(all[at - 1]!);
  const lists = findLists(page.tree.root, known).filter(isNew).slice(0, MAX_TRIES);
  for (const list of lists) {
    const step = Math.ceil(list.items.length / SAMPLE);
    const some = list.items.filter((_, at) => at % step === 0);
    const read = { list, sample: readItems(some, page) };
    if (list.template === known || holdsRecords(page, read, list === lists[0])) return read;
  }
  return undefined;
}

const most = ({ sample }: Candidate, test: (item: ReadItem) => unknown): boolean =>
  sample.filter(test).length > 0.6 * sample.length;
const mostHave = (read: Candidate, name: string): boolean => most(read, ({ fields }) => fields[name]);
const sizeOf = ({ items }: List): number => items.reduce((total, { size }) => total + size, 0);
const isTable = (read: Candidate): boolean =>
  read.list.items[0]!.first.name === "tr" && most(read, ({ pieces }) => pieces.some(({ label }) => label));

/** The columns of a product's page are alike too, and most may have a price. Only one has the main heading. */
function isLayout({ items }: List): boolean {
  const isMain = ({ name }: Element): boolean => name === "h1";
  return items.filter(({ first }) => findAll(first, isMain, HOLDS.heading).length > 0).length === 1;
}

const hasFacts = (read: Candidate): boolean => mostHave(read, "price") || mostHave(read, "date") || isTable(read);

/** The share of the text that stands in a place which most items have. */
function regularity({ sample }: Candidate): number {
  const paths = sample.map(({ pieces }) => new Set(pieces.map(({ path }) => path)));
  let [usual, all] = [1, 1];
  for (const { path, text } of sample.flatMap(({ pieces }) => pieces)) {
    all += text.length;
    if (paths.filter((own) => own.has(path)).length > 0.6 * paths.length) usual += text.length;
  }
  return usual / all;
}

/** Columns of links, or bare links. Those are a list if they outweigh all else, and are long or follow the heading. */
function isMenu({ heading }: Page, read: Candidate, isWeightiest: boolean): boolean {
  const { items } = read.list;
  const { first } = items[0]!;
  if (closest(first, (around) => /^(?:nav|footer)$/.test(around.name) && isAside(around))) return true;
  const isColumn = ({ first, size }: Item): boolean =>
    first.linked > 0.75 * size && findAll(first, ({ name }) => name === "li").length > 2;
  if (!mostHave(read, "image") && items.filter(isColumn).length > items.length / 2) return true;
  const isBare = !most(read, ({ fields, pieces }) => pieces.length > 0 || Object.keys(fields).length > 2);
  return isBare && !(isWeightiest && (sizeOf(read.list) >= 20 * items.length || (heading && heading.at < first.at)));
}

/** A stretch of a text that starts with a paragraph, or with a link in a sentence. */
function isPassage({ first, nodes }: Item): boolean {
  const isInline = (node: Node): boolean => typeof node === "string" || !(node.isBlock || node.name === "br");
  return (
    nodes.length > 1 &&
    (nodes.every(isInline) || (/^(?:p|[uo]l|pre)$/.test(first.name) && first.linked < first.size / 2))
  );
}

/** Menus repeat too, and so do the paragraphs and sections of a text. */
function holdsRecords(page: Page, read: Candidate, isWeightiest: boolean): boolean {
  const { items } = read.list;
  const { first } = items[0]!;
  const hasFields = (count: number): boolean =>
    most(read, ({ fields, pieces }) => Object.keys(fields).length + pieces.length >= count);
  if (!hasFields(closest(first, isAside) ? 4 : 2)) return false;
  if (hasFacts(read)) return true;
  if (isMenu(page, read, isWeightiest)) return false;
  const isLabelled = most(read, ({ pieces }) => pieces.some(({ label }) => label));
  if (!isLabelled && items.filter(isPassage).length > items.length / 2) return false;
  const size = sizeOf(read.list) / items.length;
  if (most(read, ({ leads }) => leads)) return size < 1500;
  // A heading and its paragraph are a section. A term and its meaning are a record.
  const hasParts =
    most(read, ({ pieces }) => pieces.length > 1) || first.name === "dt" || (size < 80 && first.name !== "p");
  return size < 400 && (isLabelled || (isWeightiest && hasParts && regularity(read) > 0.8));
}

/** Whether the list is what the page is for, and does not just stand beside a text or within one. */
function isAbout(page: Page, read: Candidate, isArticle: boolean): boolean {
  const { items } = read.list;
  const members = new Set<Node>(items.flatMap(({ nodes }) => nodes));
  const size = sizeOf(read.list);
  const beside = proseOf(page, (element) => members.has(element));
  const leads = most(read, (item) => item.leads);
  // A shop's category may have any amount of text below its products.
  if (!isArticle && mostHave(read, "price")) return size > 0.05 * beside || (leads && items.length > 8);
  if (!isArticle) return size > beside * (leads || isTable(read) ? 0.3 : 1);
  const isComments = (around: Element): boolean => /comment/.test(namesOf(around)) && around.size < 2 * size;
  const areTeasers = mostHave(read, "title") && (leads || (mostHave(read, "url") && size > 10 * beside));
  const isPlain = isTable(read) || (areTeasers && size < 600 * items.length);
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
