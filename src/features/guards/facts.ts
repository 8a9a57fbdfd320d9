// Facts are what a page of few words has to say: a price, a score, a headline, a picture. Each row of its text is one,
// less what an endless site varies for nothing: dates, counters, and the words of the page's own URL.

import { parseHtml } from "../../content/extract/parse.js";
import { type Element, names } from "../../content/extract/tree.js";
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
const UNFILLED = /^(?:hidden|submit|button|reset|image|password)$/i;
const PICTURE = /[^\s"'(),?]{1,200}\.(?:jpe?g|png|gif|webp|avif)\b/i;
const WORD = /[\p{L}\p{M}]+|\p{N}+(?:[.,]\d+)?/gu;
const NUMERIC_DATE = /(?<!\d)(?:\d{1,2}\D{1,3}){0,2}(?:19|20|21)\d\d(?:\D{1,2}\d{1,2}){0,2}(?!\d)/g;
const MAX_ROWS = 2000;
const LONGEST_ROW = 2000;
/** Up to here numbers are too few to be endless, and are scores as often as counters. */
const SMALL = 60;
const MAX_PER_PAGE = 200;

const wordsOf = (text: string): string[] => text.toLowerCase().match(WORD) ?? [];

/** A row is also the value of a field, and a picture wherever the markup names it: many galleries show theirs by script or style. */
export function rowsOf(html: string): { rows: Row[]; language: string | undefined } {
  const { root, elements } = parseHtml(html);
  const rows: Row[] = [];
  let row: Row = { text: "", isLink: true };
  const endRow = (): void => {
    if (/\S/.test(row.text)) rows.push({ ...row, text: row.text.replace(/\s+/g, " ").trim() });
    row = { text: "", isLink: true };
  };
  const read = ({ name, attributes, children, isBlock }: Element, inLink: boolean, inCell: boolean): void => {
    if (UNSEEN.has(name)) return;
    const picture = Object.values(attributes).flatMap(
      (value) => PICTURE.exec(value?.slice(0, LONGEST_ROW) ?? "") ?? [],
    )[0];
    if (picture) rows.push({ text: picture, isLink: false });
    const isFilled =
      name === "input" ? !UNFILLED.test(attributes.type ?? "") : name === "textarea" || "selected" in attributes;
    const value =
      isFilled &&
      `${attributes.value ?? children.filter((child) => typeof child === "string").join("")}${"checked" in attributes ? " checked" : ""}`;
    if (value) rows.push({ text: value, isLink: false, isValue: true });
    const isCell = CELLS.has(name) || (inCell && name !== "table");
    const breaks = (isBlock || name === "br") && !isCell;
    if (breaks) endRow();
    for (const child of children) {
      if (typeof child !== "string")
        read(child, inLink || child.name === "a", isCell && row.text.length < LONGEST_ROW / 10);
      else row = { text: row.text + child, isLink: row.isLink && (inLink || !/[\p{L}\p{N}]/u.test(child)) };
    }
    if (breaks) endRow();
    else if (isBlock) row.text += " ";
  };
  read(root, false, false);
  return { rows, language: elements.find(({ name }) => name === "html")?.attributes.lang };
}

/** Whether a text shows the time of its own making, in any time zone and by a clock that is up to a minute off. */
export function showsClock(text: string, at: number): boolean {
  const [, minutes, seconds] = /\d:(\d\d):(\d\d)/.exec(text) ?? [];
  const offset = (60 * Number(minutes) + Number(seconds) - at / 1000) % 900;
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

export function factsOf(
  rows: readonly Row[],
  { url, startedAt }: Pick<FetchResponse, "url" | "startedAt">,
  language?: string,
): Facts {
  const target = unescaped(targetOf(url));
  const echoes = new Set([...wordsOf(target), ...wordsOf(target.replace(/[.,]/g, " "))]);
  const page = Number(/(\d+)\D*$/.exec(target.slice(-100))?.[1]);
  const facts: Facts = { own: [], linked: [] };
  let before = "";
  for (const { text, isLink } of rows.slice(0, MAX_ROWS)) {
    if (showsClock(text, startedAt)) continue;
    const undated = text.slice(0, LONGEST_ROW).replace(namedDateIn(language), " ").replace(NUMERIC_DATE, " ");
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

export function factsOfHtml(html: string, response: Pick<FetchResponse, "url" | "startedAt">): Facts {
  const { rows, language } = rowsOf(html);
  return factsOf(rows, response, language);
}

export function factsOfText(text: string, response: Pick<FetchResponse, "url" | "startedAt">): Facts {
  const rows = text.split("\n", MAX_ROWS).map((line) => ({ text: line, isLink: false }));
  return factsOf(rows, response);
}
