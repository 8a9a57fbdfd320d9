// Reads the items of a list: the fields whose meaning is plain, and the rest of their text as pieces for `Columns`.

import { oneLine, truncate } from "../extract/characters.js";
import { lineOf } from "../extract/text.js";
import { imageSource, webUrl } from "../extract/urls.js";
import { Attribute } from "../html/attributes.js";
import { type Element, findAll, HOLDS, isKept } from "../html/nodes.js";
import {
  type Cell,
  cellsOf,
  closest,
  isBold,
  isEmphasis,
  isLink,
  isOnlyPrice,
  MAX_STEPS,
  namesOf,
  wrappersOf,
} from "./cells.js";
import type { Piece } from "./columns.js";
import { dateIn } from "./dates.js";
import { classesOf, type Item, isHeader } from "./lists.js";
import { firstOffer, offerFields, shownPrices } from "./offer.js";
import { type Fields, filled, type Page } from "./page.js";

export interface ReadItem {
  fields: Fields;
  pieces: Piece[];
  /** Its title, its picture or all of it is a link to another page. */
  leads?: boolean;
}

interface Placed extends Cell {
  path: string;
  link: Element | undefined;
  /** The header of its column in a table, or the words before it such as "Author:". */
  label?: string;
}

interface Row {
  item: Item;
  cells: Placed[];
  images: Element[];
  links: Element[];
}

const LABELLED = /^(\p{L}[\p{L} .'-]{1,24}?) ?[:：](?: (.+))?$/u;
/** They say no more than a price's column does. */
const PRICE_WORDS = /^(?:(?:current|sale|regular|original|our|list|price|was|now)\W*)+$/i;
const CONTACT = /^(?:(mailto)|tel):/i;
/** Such words name what follows them without a colon. */
const LEAD_IN = /^(?:posted|published|updated|filed) (?:on|in|under)$/i;
const TITLE_NAME = /title|headline|heading|subject|\bname\b/;
/** Words of class names that say what a field is. */
const MEANINGFUL =
  /\b(author|byline|brand|vendor|seller|company|employer|location|address|city|venue|description|desc|summary|excerpt|snippet|abstract|category|tags?|rating|reviews?|comments|replies|views|votes|score|points|availability|stock|sku|salary|duration|phone|email|year|size|colou?rs?|status|badge|discount|user(?:name)?|publisher|artist|genre|subtitle|quote|role|time)\b/g;
const LAYOUT =
  /^(?:row|col|cell|left|right|top|bottom|cent(?:er|re)|inner|outer|wrap(?:per)?|container|content|item|card|box|block|flex|grid|inline|small|large|big|bold|muted|link|btn|button|text|value|label|body|main|truncate|relative|absolute|uppercase|italic|underline|group|border|rounded|active)$/;

const isCell = ({ name }: Element): boolean => name === "td" || name === "th";
const isButton = (element: Element): boolean =>
  element.name === "button" || element.role === "button" || /\b(?:btn|buttons?)\b/.test(namesOf(element));
/** A style sheet hides it until the pointer is near. */
const isTooltip = (element: Element): boolean =>
  element.linked === 0 && /(?:^| )(?:tooltip|popover)-?(?:contents?|text|body|inner)\b/.test(namesOf(element));

function slugOf(words: string): string {
  return (
    truncate(words, 60)
      .toLowerCase()
      .replaceAll("%", " percent")
      .match(/[\p{L}\p{M}\p{N}]+/gu)
      ?.slice(0, 6)
      .join("_") ?? ""
  );
}

const columns = new WeakMap<Element, number>();

/** The place of a table's cell, counted in columns. */
function columnOf(cell: Element): number {
  if (!columns.has(cell)) {
    let column = 0;
    for (const other of cell.parent!.children) {
      if (typeof other === "string") continue;
      columns.set(other, column);
      column += Number(other.attribute(Attribute.Colspan)) || 1;
    }
  }
  return columns.get(cell)!;
}

function pathOf(element: Element, { first }: Item): string {
  const steps: string[] = [];
  for (let at = element; at !== first.parent && at !== first && steps.length < MAX_STEPS; at = at.parent!) {
    const classes = classesOf(at);
    if (isCell(at)) steps.push(`td${columnOf(at)}`);
    // A name may be a link in one item and plain in the next.
    else if (!isEmphasis(at) && (at.name !== "a" || classes.length > 0)) steps.push([at.name, ...classes].join("."));
  }
  return steps.reverse().join(" ");
}

/** What the markup calls a cell, if that would do as a column's name. */
function nameOf({ element, link }: Placed, { first }: Item): string | undefined {
  const contact = CONTACT.exec(link?.href ?? "");
  if (contact) return contact[1] ? "email" : "phone";
  for (let at = element, depth = 0; at !== first.parent && at !== first && depth < 3; at = at.parent!, depth++) {
    const own = namesOf(at).replace(/\b(?:text|bg|font|align|items|size|colou?r)-\S+/g, "");
    const name =
      at.attribute(Attribute.ItemProp)?.replace(/^(?:name|url|text)$/, "") ||
      own.match(MEANINGFUL)?.at(-1) ||
      (at.size === element.size && !LAYOUT.test(at.className ?? "") && /^[a-z]{4,}$/.exec(at.className ?? "")?.[0]);
    if (name) return slugOf(name === "desc" ? "description" : name.replace(/([a-z])([A-Z])/g, "$1 $2"));
  }
  return undefined;
}

function headersOf(row: Element): Map<number, string> {
  const table = row.name === "tr" ? closest(row, ({ name }) => name === "table") : undefined;
  const above = table ? findAll(table, ({ name }) => name === "tr").filter(({ at }) => at < row.at) : [];
  const width = row.kept.length;
  const header = above.findLast((each) => isHeader(each) && each.kept.length === width);
  const pictured = (cell: Element): string =>
    findAll(cell, ({ name }) => name === "img")[0]?.attribute(Attribute.Alt) ?? "";
  return new Map(header?.kept.map((cell) => [columnOf(cell), slugOf(lineOf(cell) || pictured(cell))]));
}

function rowOf(item: Item, headers: Map<number, string>, { locale }: Page): Row {
  const parent = item.first.parent!;
  const below = (test: (element: Element) => boolean): Element[] =>
    item.nodes.filter(isKept).flatMap((element) => (test(element) ? [element] : findAll(element, test)));
  const cells = cellsOf(item.nodes, parent, locale)
    .filter(({ element }) => !closest(element, isTooltip, parent))
    .map((cell): Placed => {
      const column = headers.size > 0 ? closest(cell.element, (at) => at.parent === item.first) : undefined;
      const label = (column && headers.get(columnOf(column))) || undefined;
      return { ...cell, path: pathOf(cell.element, item), link: closest(cell.element, isLink), label };
    });
  const around = closest(parent, isLink);
  return { item, cells, images: below(({ name }) => name === "img"), links: around ? [around] : below(isLink) };
}

/** For each path, how much its cells look like the items' titles. */
function titleScores(rows: readonly Row[]): Map<string, number> {
  const paths = new Map<string, { score: number; texts: Set<string> }>();
  for (const { item, cells, images } of rows) {
    const pictured = images[0] && closest(images[0], isLink)?.href;
    const best = new Map<string, [score: number, text: string]>();
    for (const [at, cell] of cells.entries()) {
      const score = titleScore(cell, at, item, pictured);
      if (score > (best.get(cell.path)?.[0] ?? 0)) best.set(cell.path, [score, cell.text]);
    }
    for (const [path, [score, text]] of best) {
      const seen = paths.get(path) ?? { score: 0, texts: new Set<string>() };
      paths.set(path, { score: seen.score + score, texts: seen.texts.add(text) });
    }
  }
  const mean = (score: number, distinct: number): number => (score / rows.length) * (distinct / rows.length) ** 0.5;
  return new Map([...paths].map(([path, { score, texts }]) => [path, mean(score, texts.size)]));
}

function titleScore(cell: Placed, at: number, { first }: Item, pictured: string | undefined): number {
  const { text, element, link, label } = cell;
  if (label ? label !== "title" : isOnlyPrice(cell) || text.length > 300) return 0;
  const within = (test: (around: Element) => boolean): number => Number(!!closest(element, test, first.parent));
  const marks =
    3 * within((around) => around.isHeading || around.name === "dt") +
    2 * within((around) => around !== first && TITLE_NAME.test(namesOf(around))) +
    (link && !CONTACT.test(link.href!) ? 2 + Number(link.href === pictured) : 0) +
    (label ? 9 : 0) +
    (at === 0 && text.length < 80 ? 0.8 + 0.5 * within(isBold) : 0);
  const isPerson = within((around) => around !== first && /author|user|byline/.test(namesOf(around)));
  return marks * (0.5 + Math.min(text.length, 40) / 40) * (/\p{L}/u.test(text) && !isPerson ? 1 : 0.3) * 0.97 ** at;
}

/** A heading that is one link is one title, also where its brand and its model are set apart. */
function joinTitle(row: Row, title: Placed | undefined): void {
  const heading = title?.link && closest(title.element, ({ isHeading }) => isHeading);
  if (!heading) return;
  const isPart = (cell: Placed): boolean =>
    cell === title || (cell.link === title.link && heading.contains(cell.element) && cell.prices.length === 0);
  title.text = row.cells
    .filter(isPart)
    .map(({ text }) => text)
    .join(" ");
  row.cells = row.cells.filter((cell) => cell === title || !isPart(cell));
}

/** "Add to basket" says nothing about an item. "Sold out", on the buttons of a few, does. */
function dropButtons(rows: readonly Row[]): void {
  const counts = new Map<string, number>();
  for (const { cells } of rows) for (const { text } of cells) counts.set(text, (counts.get(text) ?? 0) + 1);
  for (const row of rows) {
    const isUsual = ({ text, prices }: Cell): boolean =>
      prices.length === 0 && counts.get(text)! > Math.max(1, rows.length / 2);
    row.cells = row.cells.filter((cell) => !(isUsual(cell) && wrappersOf(cell.element, 0).some(isButton)));
  }
}

/** A label that several items have is the name of a column, and no value. */
function takeLabels(rows: readonly Row[], titles: readonly (Placed | undefined)[]): void {
  const split = ({ text, element }: Placed): (string | undefined)[] =>
    (/^(?:posted )?by$/i.test(text) ? ["author"] : LABELLED.exec(text)?.slice(1)) ??
    ((element.name === "dt" && text.length < 30) || LEAD_IN.test(text) ? [text] : []);
  const counts = new Map<string | undefined, number>();
  for (const { cells } of rows) for (const [label] of cells.map(split)) counts.set(label, (counts.get(label) ?? 0) + 1);
  for (const [index, row] of rows.entries()) {
    row.cells = row.cells.filter((cell, at) => {
      const [label, value] = cell.label || cell === titles[index] ? [] : split(cell);
      if (label === undefined || counts.get(label)! < Math.min(2, rows.length)) return true;
      const next = row.cells[at + 1];
      if (value !== undefined) Object.assign(cell, { label: slugOf(label), text: value });
      else if (next && next !== titles[index] && !next.text.endsWith(":")) next.label ??= slugOf(label);
      return value !== undefined;
    });
  }
}

/** The paths whose cells are a list within an item, such as its tags: their number varies. */
function repeatedPaths(rows: readonly Row[]): Set<string> {
  const counts = new Map<string, Set<number>>();
  for (const { cells } of rows) {
    const own = new Map<string, number>();
    for (const { path, label } of cells) if (!label) own.set(path, (own.get(path) ?? 0) + 1);
    for (const [path, count] of own) counts.set(path, (counts.get(path) ?? new Set()).add(count));
  }
  return new Set([...counts].filter(([, seen]) => seen.size > 2).map(([path]) => path));
}

function piecesOf(cells: readonly Placed[], item: Item, repeated: ReadonlySet<string>): Piece[] {
  const pieces: Piece[] = [];
  for (const [at, cell] of cells.entries()) {
    const { text, element, path, label, link } = cell;
    const [last, before] = [pieces.at(-1), cells[at - 1]];
    const isSameCell = label !== undefined && last?.label === label;
    const isNext = !label && before?.path === path;
    const areLinks = isNext && link && before.link && link !== before.link;
    if (isSameCell) last.text += ` ${text}`;
    else if (areLinks) last!.text += `, ${text}`;
    else if (isNext && (repeated.has(path) || Math.min(text.length, before.text.length) > 80))
      last!.text += (element.name === "p" ? "\n" : element.name === "li" ? ", " : " ") + text;
    else pieces.push({ text, path, label, name: nameOf(cell, item), isLink: link !== undefined });
  }
  return pieces;
}

function imageOf(images: readonly Element[], { urls }: Page): string | undefined {
  const isIcon = (image: Element): boolean =>
    Number.parseInt(image.attribute(Attribute.Width) ?? "", 10) < 30 ||
    /\b(?:icon|badge|stars?|rating|spacer|pixel|blank|loading|spinner|placeholder)\b/.test(
      `${namesOf(image).replace(/\S*(?:loading|placeholder)\S*/g, "")} ${imageSource(image)?.split("/").at(-1)}`,
    );
  return images
    .filter((image) => !isIcon(image))
    .map((image) => webUrl(urls.resolve(imageSource(image))))
    .find(Boolean);
}

/** A title that the page has cut short is often whole in its link. */
function wholeTitle({ text, link }: Placed): string {
  const whole = oneLine(link?.attribute(Attribute.Title));
  const start = text.replace(/ ?(?:\.\.\.|…)$/, "");
  return start !== text && whole.startsWith(start) ? whole : text;
}

function readRow(row: Row, title: Placed | undefined, repeated: ReadonlySet<string>, page: Page): ReadItem {
  // Pages repeat a text for screens of each size.
  const said = new Set([title?.text]);
  const isNew = ({ text, label }: Placed): boolean => !said.has(text) || label !== undefined;
  const cells = row.cells.filter(
    (cell) => cell !== title && isNew(cell) && (cell.text.length < 10 || said.add(cell.text)),
  );
  const taken = new Set<Cell>();

  const isAboutPrice = (label: string): boolean => /pri[cx]|preis|prec|prezzo|cost/.test(label);
  const prices = shownPrices(cells).filter(({ at, cell, start, end }) => {
    const { label } = cells[at]!;
    return label ? isAboutPrice(label) : cell.prices.length > 1 || cell.text.length - (end - start) <= 25;
  });
  const offer = firstOffer(prices, prices);
  const amounts = [offer?.price.amount, offer?.regular?.amount];
  for (const { cell, amount, at, start, end } of prices) {
    if (
      amounts.includes(amount) &&
      (isOnlyPrice(cell) ||
        cells[at]!.label === "price" ||
        PRICE_WORDS.test(cell.text.slice(0, start) + cell.text.slice(end)))
    )
      taken.add(cell);
  }

  const dated = cells
    .filter(({ label }) => !label || /^(?:date|posted|published)/.test(label))
    .map((cell) => ({ cell, date: dateIn(cell, page.locale.language) }))
    .find(({ date }) => date);
  if (dated?.date?.isWhole) taken.add(dated.cell);

  const links = [title?.link, ...row.links].filter((link) => link?.href && !link.href.startsWith("#"));
  const fields = filled({
    title: title && wholeTitle(title),
    url: links.map((link) => webUrl(page.urls.resolve(link!.href))).find(Boolean),
    image: imageOf(row.images, page),
    ...(offer && offerFields(offer)),
    date: dated?.date?.value,
  });
  const rest = cells.filter((cell) => !taken.has(cell));
  const leads = links.some((link) => link === title?.link || link!.holds & HOLDS.image || link!.size === 0);
  return { fields, pieces: piecesOf(rest, row.item, repeated), leads };
}

export function readItems(items: readonly Item[], page: Page): ReadItem[] {
  const headers = headersOf(items[0]!.first);
  const rows = items.map((item) => rowOf(item, headers, page));
  dropButtons(rows);
  const scores = titleScores(rows);
  const top = Math.max(0, ...scores.values());
  const titles = rows.map(({ cells, item }) => {
    const scored = cells.map((cell, at) => ({
      cell,
      ofPath: scores.get(cell.path) ?? 0,
      own: titleScore(cell, at, item, undefined),
    }));
    const [best] = scored.filter(({ own }) => own > 0).sort((a, b) => b.ofPath - a.ofPath || b.own - a.own);
    return best && ((best.ofPath === top && top >= 0.45) || best.own >= 3) ? best.cell : undefined;
  });
  for (const [at, row] of rows.entries()) joinTitle(row, titles[at]);
  takeLabels(rows, titles);
  const repeated = repeatedPaths(rows);
  return rows
    .map((row, at) => readRow(row, titles[at], repeated, page))
    .filter(({ fields, pieces }) => pieces.length > 0 || fields.title || fields.price);
}
