import { type Element, HEADINGS, names } from "../../../content/html/nodes.js";
import { pathOf } from "../../../url/key.js";
import { type Markup, mainOf, textOf } from "./markup.js";

/** What a page of results holds, apart from its menus and its talk about the query. */
export interface Results {
  links: string[];
  /** Rows, items and paragraphs that no link stands for. */
  lines: string[];
  /** Links to the same results in another order or on another page, and to narrower ones. */
  views: string[];
  next: string | undefined;
  /** It has next to nothing to say but where its records are. */
  isListing: boolean;
}

const IGNORED = names("head script style template select textarea button label datalist svg nav aside");
const MENU_ROLE = /^(?:navigation|banner|contentinfo|complementary)$/;
const ITEMS = names("li tr dt dd");
const PAGING =
  /^(?:p|pg|pn|paged?|page_?(?:no|num|number|index)|start|offset|from|skip|first|cursor|after|before|seite|pagina)$/i;
const LAYOUT = /sort|order|^dir|limit|size|per_?page|^(?:rows|num|view|layout|display|theme|format|print)$/i;
const NEXT =
  /^\W*(?:next|more|older|weiter|nächste|suivante?|siguiente|次へ|下一页)(?: (?:page|results|\d+))?\W*$|^[›>→]$/i;
const ONWARD = /\bmore\b|»|>>/i;
const NOTHING = /\b(?:no|0) (?:\w+ )?(?:results?|match\w*|records?|hits|items)\b|\bnothing\b|not found|did not match/i;
const STATUS =
  /\b(?:results? (?:for|\d)|\d+ (?:results?|match(?:es)?|hits|records|items)|you searched|search(?:ed)? for|showing \d|sorted by|page \d+|[\d.]+ ?(?:ms|seconds))\b|\d:\d\d:\d\d/i;
const MAX_STATUS_LENGTH = 120;
/** An entry of a list has its link this near to its start. */
const LEAD = 80;
const MIN_OWN_TEXT = 200;

const hrefOf = ({ name, attributes }: Element): string | undefined => (name === "a" ? attributes.href : undefined);

function isMenu({ name, attributes, parent }: Element): boolean {
  const framesPage = (name === "header" || name === "footer") && !/^(?:article|li|section)$/.test(parent!.name);
  return IGNORED.has(name) || framesPage || MENU_ROLE.test(attributes.role ?? "");
}

/** Sorts a page's links into views of its own results and all others, and finds the next page among the views. */
function viewsOf(page: Markup): Pick<Results, "views" | "next"> {
  const own = new URL(page.url).searchParams;
  const listOf = (url: string): string => url.split("?")[0]!.replace(/\/page\/\d+\/?$|\/$/, "");
  const views = new Set([page.url]);
  const numbered = new Map<number, string>();
  const later: [position: number, url: string][] = [];
  const labelled = new Map<string, Set<string>>();
  let next: string | undefined;
  for (const element of page.elements) {
    const { href, rel = "", title = "", "aria-label": label = title } = element.attributes;
    const url = href && (element.name === "a" || element.name === "link") ? page.resolve(href) : undefined;
    if (!url || url === page.url) continue;
    const text = textOf(element, LEAD);
    const isSameList = listOf(url) === listOf(page.url);
    const query = new URL(url).searchParams;
    const keepsQuery = isSameList && [...own].some(([name, value]) => query.get(name) === value);
    const changed = [...query.keys()].filter((name) => query.get(name) !== own.get(name));
    const turnsPage = isSameList && (changed.some((name) => PAGING.test(name)) || pathOf(url) !== pathOf(page.url));
    const isNumber = /^\d{1,4}$/.test(text) && (keepsQuery || turnsPage);
    const word = [text, label].find((each) => NEXT.test(each) && (isSameList || !ONWARD.test(each)));
    const mayBeNext = isSameList || url.includes("?");
    const isNext = mayBeNext && (/\bnext\b/i.test(rel) || (word !== undefined && keepsQuery && turnsPage));
    if (mayBeNext && word) labelled.set(word, (labelled.get(word) ?? new Set<string>()).add(url));
    if (isNext) next ??= url;
    if (isNumber) numbered.set(Number(text), url);
    else if (keepsQuery && changed.length === 1 && (PAGING.test(changed[0]!) || ONWARD.test(text))) {
      const position = Number(query.get(changed[0]!));
      if (position > Number(own.get(changed[0]!))) later.push([position, url]);
    }
    // A script that shows records too, as `?p=12` may, does so without the query.
    const isKnown = (name: string): boolean => LAYOUT.test(name) || PAGING.test(name) || own.has(name);
    if (isNext || isNumber || (keepsQuery && changed.every(isKnown))) views.add(url);
  }
  // A label that leads to several places, as a "More" beside each record does, names no next page.
  next ??= [...labelled.values()].flatMap((urls) => (urls.size === 1 ? [...urls] : []))[0];
  // Whatever a link is called, one that only moves further into the same results turns the page.
  next ??= afterCurrent(numbered, own) ?? later.sort((a, b) => a[0] - b[0])[0]?.[1];
  return { views: [...(next ? views.add(next) : views)], next };
}

/** In a row of page numbers, the current one is in the query, or else is the one that leads nowhere else. */
function afterCurrent(numbered: Map<number, string>, own: URLSearchParams): string | undefined {
  const rising = [...numbered].sort((a, b) => a[0] - b[0]);
  const [name, value] = [...own].find(([each, number]) => PAGING.test(each) && /^\d+$/.test(number)) ?? [];
  if (name) return rising.find(([, url]) => Number(new URL(url).searchParams.get(name)) > Number(value))?.[1];
  return (
    rising.find(([number]) => number === 2 && numbered.has(1) && !isBeyondFirst(numbered.get(2)!, own))?.[1] ??
    rising.findLast(
      ([number]) => number > 1 && !numbered.has(number - 1) && (number === 2 || numbered.has(number - 2)),
    )?.[1]
  );
}

/** Whether a query has every parameter that the link to page 2 has, and so counts pages already. */
function isBeyondFirst(second: string, own: URLSearchParams): boolean {
  return [...new URL(second).searchParams.keys()].every((name) => own.has(name));
}

class ResultReader {
  readonly links = new Set<string>();
  readonly lines: string[] = [];
  /** Characters in entries that a link stands for. */
  listed = 0;
  saysNothingFound = false;
  readonly #page: Markup;
  readonly #views: ReadonlySet<string>;
  readonly #asked: string[];
  #line = "";

  constructor(page: Markup, views: readonly string[]) {
    this.#page = page;
    this.#views = new Set(views);
    this.#asked = [...new URL(page.url).searchParams.values()].filter(Boolean);
  }

  read(element: Element, isListed: boolean): void {
    const children = element.children.filter((child) => typeof child === "string" || !isMenu(child));
    const entries = new Set(
      isListed ? [] : children.filter((child) => typeof child === "object" && this.#isEntry(child)),
    );
    for (const child of children) {
      if (typeof child === "string") {
        if (isListed) this.listed += child.trim().length;
        else this.#line += child;
        continue;
      }
      const target = this.#targetOf(child);
      if (target) this.links.add(target);
      else if (hrefOf(child) !== undefined) continue;
      // A row is one record, whatever its cells.
      const breaks = child.name === "br" || (child.isBlock && child.name !== "td" && child.name !== "th");
      if (breaks) this.endLine(element);
      else if (child.isBlock) this.#line += " ";
      const isEntry = entries.has(child) && (entries.size > 1 || ITEMS.has(child.name));
      this.read(child, isListed || isEntry || target !== undefined);
      if (breaks) this.endLine(child);
    }
  }

  endLine({ name }: Element): void {
    const line = this.#line.replace(/\s+/g, " ").trim();
    this.#line = "";
    if (line.length <= MAX_STATUS_LENGTH && !ITEMS.has(name)) {
      this.saysNothingFound ||= NOTHING.test(line);
      const echoes =
        HEADINGS.has(name) && /search|result/i.test(line) && this.#asked.some((each) => line.includes(each));
      if (echoes || STATUS.test(line) || NOTHING.test(line)) return;
    }
    if (/[\p{L}\p{N}]/u.test(line)) this.lines.push(line);
  }

  #targetOf(element: Element): string | undefined {
    const href = hrefOf(element);
    const url = href === undefined || href.startsWith("#") ? undefined : this.#page.resolve(href);
    return this.#views.has(url!) ? undefined : url;
  }

  /** A short block that opens with a link, or a row that has one. A wrapper around the whole page is too long. */
  #isEntry(element: Element): boolean {
    if (!element.isBlock) return false;
    let before = 0;
    const lead = element.name === "tr" ? 4 * LEAD : LEAD;
    const leads = (node: Element | string): boolean => {
      if (typeof node !== "string")
        return before <= lead && (this.#targetOf(node) !== undefined || node.children.some(leads));
      before += node.trim().length;
      return false;
    };
    return leads(element) && textOf(element, 10 * LEAD).length < 8 * LEAD;
  }
}

export function resultsOf(page: Markup): Results {
  const { views, next } = viewsOf(page);
  const reader = new ResultReader(page, views);
  const main = mainOf(page);
  reader.read(main, false);
  reader.endLine(main);
  const { links, lines, listed, saysNothingFound } = reader;
  const own = lines.reduce((sum, line) => sum + line.length, 0);
  const isListing = own < Math.max(MIN_OWN_TEXT, listed / 10) && (listed >= own || saysNothingFound);
  return { links: [...links], lines, views, next, isListing };
}
