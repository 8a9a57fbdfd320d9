// Decides what a page is about, one thing or a list of them, and reads it.
import { resolverFor } from "../extract/page.js";
import { selectAll, selectWithin } from "../extract/selectors.js";
import { Columns } from "./columns.js";
import type { DataRecord, RecordType } from "../../model/document.js";
import { type Element, type Tree, withTree } from "../html/tree.js";
import { closest, namesOf } from "./cells.js";
import { proseOf, readArticle, readEvent, readJob, readRecipe } from "./details.js";
import { type ReadItem, readItems } from "./items.js";
import { findList, isAside, type List, listOf } from "./lists.js";
import { Page } from "./page.js";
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

const READERS = { recipe: readRecipe, job: readJob, event: readEvent } as const;

const shareOf = (items: readonly ReadItem[], name: string): number =>
  items.filter(({ fields }) => fields[name]).length / (items.length || 1);

function find(page: Page, known: string | undefined): FoundRecords {
  const list = findList(page.tree.root, known);
  const items = list ? readItems(list, page) : [];
  const listed: FoundRecords = { type: "item", items, template: list?.template };
  if (known !== undefined && list?.template === known) return listed;
  const one = (type: RecordType, fields: ReadItem["fields"]): FoundRecords => ({ type, items: [{ fields, pieces: [] }] });

  const isPriced = shareOf(items, "price") > 0.5;
  for (const [type, read] of Object.entries(READERS)) {
    const fields = read(page);
    if (fields) return one(type as RecordType, fields);
  }
  const product = readProduct(page, isPriced ? list : undefined);
  if (product) return one("product", product);

  const members = new Set<unknown>(list?.items.flatMap(({ nodes }) => nodes));
  const outside = proseOf(page, (element) => members.has(element));
  const article = readArticle(page);
  if (process.env.DBG) console.log({ outside, w: list?.weight, n: items.length, t: list?.template, article: !!article });
  if (list && isAboutList(list, items, outside, article !== undefined)) return listed;
  return article && proseOf(page) > 200 ? one("article", article) : { type: "item", items: [] };
}

/** `outside` is the length of the prose beside it. */
function isAboutList({ items: members, template }: List, items: readonly ReadItem[], outside: number, isArticle: boolean): boolean {
  const { first } = members[0]!;
  const size = members.reduce((total, item) => total + item.size, 0);
  const isTable = first.name === "tr" && items.every(({ pieces }) => pieces.some(({ label }) => label));
  const isMarked = (name: string): boolean => shareOf(items, name) > 0.6;
  const fieldCount = items.reduce((total, { fields, pieces }) => total + Object.keys(fields).length + pieces.length, 0) / items.length;
  const isComments = (around: Element): boolean => /comment/.test(namesOf(around)) && around.size < 2 * size;
  // The paragraphs and sections of a text repeat too.
  const isText = (first.name === "p" || template.endsWith("+") || size > 600 * members.length) && !(isMarked("title") && isMarked("url")) && !isMarked("date") && !isMarked("price") && first.name !== "dt" && first.name !== "tr";
  if (isText || fieldCount < 1.5) return false;
  if (closest(first, isAside) && fieldCount < 3) return false;
  if (isArticle) return !closest(first, isComments) && size > 1.5 * outside && (isTable || (isMarked("url") && isMarked("title") && size < 800 * members.length));
  return size > (isMarked("price") ? 0.05 : isTable || (isMarked("url") && fieldCount >= 3) ? 0.3 : 1) * outside;
}

function select(tree: Tree, url: string, { each, select = {} }: RecordQuery): FoundRecords {
  const records = each === undefined ? [tree.root] : selectAll(tree, each);
  if (Object.keys(select).length === 0) {
    const page = new Page(tree, url);
    return { type: "item", items: records.length > 0 ? readItems(listOf(records), page) : [], template: "" };
  }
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
