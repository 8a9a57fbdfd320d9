// Facts are what a page of few words has to say: a price, a score, a headline, a picture. Each row of its text is one,
// less what an endless site varies for nothing: dates, counters, and the words of the page's own URL.

import { Attribute } from "../../content/html/attributes.js";
import { Tag } from "../../content/html/elements.js";
import { type Element, names } from "../../content/html/nodes.js";
import { withTree } from "../../content/html/tree.js";
import type { FetchResponse } from "../../model/fetcher.js";
import { fingerprintOf } from "../../model/hash.js";
import { Lru } from "../../model/lru.js";
import { targetOf, unescaped } from "../../url/key.js";

/** A block of text, or a whole row of a table. */
export interface Row {
  text: string;
  /** It has no word outside its links. */
  isLink: boolean;
  /** It is what a form's field is filled with. */
  isValue?: boolean;
}

/** Hashes of a row as it stands, and without what varies for nothing. It is new only if both are. */
export type Fact = [whole: number, bare: number];

/** What links say is apart, since it is content only on a list of other pages. */
export interface Facts {
  own: Fact[];
  linked: Fact[];
}

const UNSEEN = names("head script style template noscript");
const CELLS = names("td th");
const FIELDS = names("input textarea option");
const UNFILLED = /^(?:hidden|submit|button|reset|image|password)$/i;
/** The name is looked for backwards from its extension, which most values lack. */
const PICTURE = /\.(?:jpe?g|png|gif|webp|avif)\b(?<=([^\s"'(),?]{2,205}))/i;
const WORD = /[\p{L}\p{M}]+|\p{N}+(?:[.,]\d+)?/gu;
const NUMERIC_DATE = /(?<!\d)(?:\d{1,2}\D{1,3}){0,2}(?:19|20|21)\d\d(?:\D{1,2}\d{1,2}){0,2}(?!\d)/g;
const MAX_ROWS = 2000;
const MAX_ROW_LENGTH = 2000;
/** Up to here numbers are too few to be endless, and are scores as often as counters. */
const SMALL = 60;
const MAX_PER_PAGE = 200;

const wordsOf = (text: string): string[] => text.toLowerCase().match(WORD) ?? [];

/** A row is also the value of a field, and a picture wherever the markup names it: many galleries show theirs by script or style. */
export function rowsOf(html: string | Buffer): { rows: Row[]; language: string | undefined } {
  return withTree(html, (tree) => ({
    rows: new RowReader(tree.root).rows,
    language: tree.having({ tags: [Tag.Html] })[0]?.attribute(Attribute.Lang),
  }));
}

class RowReader {
  readonly rows: Row[] = [];
  #text = "";
  #isLink = true;

  constructor(root: Element) {
    this.#read(root, false, false);
  }

  #read(element: Element, inLink: boolean, inCell: boolean): void {
    const { name, children, isBlock } = element;
    if (UNSEEN.has(name)) return;
    const picture = element.values.find((value) => PICTURE.test(value.slice(0, MAX_ROW_LENGTH)));
    if (picture) this.rows.push({ text: PICTURE.exec(picture)![1]!, isLink: false });
    const value = FIELDS.has(name) && filledIn(element);
    if (value) this.rows.push({ text: value, isLink: false, isValue: true });
    const isCell = CELLS.has(name) || (inCell && name !== "table");
    const breaks = (isBlock || name === "br") && !isCell;
    if (breaks) this.#endRow();
    for (const child of children) {
      if (typeof child === "string") {
        this.#text += child;
        this.#isLink &&= inLink || !/[\p{L}\p{N}]/u.test(child);
      } else this.#read(child, inLink || child.name === "a", isCell && this.#text.length < MAX_ROW_LENGTH / 10);
    }
    if (breaks) this.#endRow();
    else if (isBlock) this.#text += " ";
  }

  #endRow(): void {
    const text = this.#text.trim();
    if (text) this.rows.push({ text: text.replace(/\s{2,}|[^\S ]/g, " "), isLink: this.#isLink });
    this.#text = "";
    this.#isLink = true;
  }
}

function filledIn({ name, attributes, children }: Element): string | undefined {
  if (name === "input" ? UNFILLED.test(attributes.type ?? "") : name === "option" && !("selected" in attributes))
    return undefined;
  const value = attributes.value ?? children.filter((child) => typeof child === "string").join("");
  return "checked" in attributes ? `${value} checked` : value;
}

/** Whether a text shows the time of its own making, in any time zone and by a clock that is up to a minute off. */
export function showsClock(text: string, at: number): boolean {
  const time = /\d:(\d\d):(\d\d)/.exec(text);
  if (!time) return false;
  const offset = (60 * Number(time[1]) + Number(time[2]) - at / 1000) % 900;
  return Math.min(Math.abs(offset), 900 - Math.abs(offset)) <= 60;
}

const namedDates = new Lru<string, RegExp>(32);

/** Matches the name of a month or a weekday, in English or in this language, with the day's number beside it. */
function namedDateIn(language = "en"): RegExp {
  const locale = /^[a-z]{2,3}\b/i.exec(language)?.[0].toLowerCase() ?? "en";
  if (!namedDates.get(locale)) {
    const dates = Array.from({ length: 12 }, (_, nth) => new Date(2001, nth, 1));
    const words = [...new Set(["en", locale])].flatMap((each) =>
      (["long", "short"] as const).flatMap((length) =>
        [{ month: length }, { month: length, day: "numeric", weekday: length } as const].flatMap((parts) =>
          dates
            .map(new Intl.DateTimeFormat(each, parts).format)
            .flatMap((date) => date.match(/\p{L}[\p{L}\p{M}]+/gu) ?? []),
        ),
      ),
    );
    const day = String.raw`(?<!\d)\d{1,2}(?:st|nd|rd|th|\.)?(?!\d)`;
    const name = String.raw`(?<!\p{L})(?:${[...new Set(words)].join("|")})(?!\p{L})`;
    namedDates.set(locale, new RegExp(`(?:${day} ?)?${name}(?:[., ]{1,2}${day})?`, "giu"));
  }
  return namedDates.get(locale)!;
}

/** Whether a number follows from the one in the page's URL, as "421 to 440" does from `page=21` or `start=420`. */
function isCounter(value: number, page: number): boolean {
  if (!(value > SMALL && Number.isInteger(value))) return false;
  const isMultiple = (each: number): boolean => each >= 10 && value % each <= 1 && value <= MAX_PER_PAGE * each;
  return Math.abs(value - page) <= SMALL || [page - 1, page, page + 1].some(isMultiple);
}

function factsOf(
  rows: readonly Row[],
  { url, startedAt }: Pick<FetchResponse, "url" | "startedAt">,
  language?: string,
): Facts {
  const target = unescaped(targetOf(url));
  const echoes = new Set([...wordsOf(target), ...wordsOf(target.replace(/[.,]/g, " "))]);
  const page = Number(/(\d+)\D*$/.exec(target.slice(-100))?.[1]);
  const facts: Facts = { own: [], linked: [] };
  const namedDate = namedDateIn(language);
  let before = "";
  for (const { text, isLink } of rows.slice(0, MAX_ROWS)) {
    if (showsClock(text, startedAt)) continue;
    const undated = text.slice(0, MAX_ROW_LENGTH).replace(namedDate, " ").replace(NUMERIC_DATE, " ");
    const words = wordsOf(undated).filter((word) => !echoes.has(word) && !isCounter(Number(word), page));
    // A number alone in its row means something only beside the row before it.
    const context = /\p{L}/u.test(text) ? "" : before;
    before = words.join(" ");
    if (before)
      facts[isLink ? "linked" : "own"].push([
        fingerprintOf(context + text) | 0,
        ~fingerprintOf(`${context} ${before}`),
      ]);
  }
  return facts;
}

export function factsOfHtml(html: string | Buffer, response: Pick<FetchResponse, "url" | "startedAt">): Facts {
  const { rows, language } = rowsOf(html);
  return factsOf(rows, response, language);
}

export function factsOfText(text: string, response: Pick<FetchResponse, "url" | "startedAt">): Facts {
  const rows = text.split("\n", MAX_ROWS).map((line) => ({ text: line, isLink: false }));
  return factsOf(rows, response);
}
