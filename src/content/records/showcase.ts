import { lineOf, plainText } from "../extract/text.js";
import { tagId } from "../html/elements.js";
import { type Element, findAll, HOLDS } from "../html/nodes.js";
import { type Cell, closest, isLink, isNamedAsPrice, isOnlyPrice, namesOf, wrappersOf } from "./cells.js";
import { stepOf } from "./lists.js";
import { firstOffer, type Offer, type ShownPrice, shownPrices } from "./offer.js";
import type { Page } from "./page.js";
import { BUY, IN_STOCK, SKU_LABEL, SOLD_OUT } from "./words.js";

const BUY_NAME = /add-?(?:to|2)?-?(?:cart|bag|basket)|\bbuy-?(?:now|button|btn)|\b(?:btn|button)-buy\b/;
const STATUS_NAME = /availability|(?:^| )stock(?: |$)|stock-?(?:status|info|level)/;
const SKU_NAME = /(?:^|[ -])(?:sku|(?:product|item|article)-(?:code|number))(?:-value)?(?: |$)/;
export const CODE = /^(?=\D*\d|[A-Z_-]{4,}$)[\p{L}\d][\p{L}\d_./-]{1,38}[\p{L}\d]$/u;
/** The price and the button stand within this many cells of the product's name. */
export const REACH = 150;
/** Within this many, a price hardly belongs to anything else. */
export const CLOSE = 20;

const saysBuy = ({ text }: Cell): boolean => text.length < 40 && BUY.test(text);

/** The availability that the first of these cells states, leaving out those about one size among others. */
export function statedIn(cells: readonly Cell[]): string | undefined {
  const isChoice = (around: Element): boolean =>
    around.name === "label" || /swatch|\bsizes\b|size-(?:sel|opt|pick|list)|variant|option/.test(namesOf(around));
  for (const { text, element } of cells) {
    const isOfBranch = /\b(?:pick.?up|collection|stores?|filiale)\b/i.test(text) && !/online/i.test(text);
    if (text.length > 70 || isOfBranch || /\b(?:when|if|wenn|sobald)\b|\?/i.test(text)) continue;
    const stated = SOLD_OUT.test(text) ? "OutOfStock" : IN_STOCK.test(text) && "InStock";
    if (stated && !wrappersOf(element, 10).some(isChoice)) return stated;
  }
  return undefined;
}

/** A price often stands in a sidebar or in the product's own header, so fewer places are set aside than for lists. */
function isElsewhere(element: Element, heading: Element): boolean {
  const isOfSite =
    element.name === "footer" || element.name === "nav" || (element.name === "header" && element.at < heading.at);
  return (
    isOfSite ||
    /\b(?:related|recommend\w*|sponsor\w*|carousel|also-(?:like|bought|viewed)|bought-together|similar|(?:up|cross)-?sells?|mini-?(?:cart|basket)|recently-viewed)\b/.test(
      namesOf(element),
    )
  );
}

/** What a page shows about its own product, as against those that it recommends or lists. */
export class Showcase {
  readonly prices: ShownPrice[];
  readonly offer: Offer | undefined;
  /** Those that put it in a basket. */
  readonly buttons: Element[];
  /** The availability that is stated in the place that the markup names for it. */
  readonly status: string | undefined;
  /** The code beside a label such as "Item no.". */
  readonly sku: string | undefined;
  readonly #page: Page;
  /** The place of the heading among the page's cells. */
  readonly #start: number;
  /** The same for the first button to buy it, or else for its code if that is far from what was taken for its name. */
  readonly #anchor: number;
  readonly #foreign = new Map<Element, boolean>();

  constructor(page: Page) {
    this.#page = page;
    const { cells, heading, title } = page;
    this.#start = Math.max(
      0,
      cells.findIndex(({ element, text }) =>
        heading ? heading.contains(element) : text.length > 8 && title.startsWith(text),
      ),
    );
    const buying = cells.flatMap((cell, at) => (saysBuy(cell) && this.isOwn(cell.element) ? at : []));
    // The column with the price may come before that with the name.
    const button = buying.find((at) => at > this.#start) ?? buying.findLast((at) => at > this.#start - REACH / 2);
    const sku = this.#findSku();
    this.sku = sku?.code;
    this.#anchor = button ?? (sku && sku.at > this.#start + 2 * REACH ? sku.at : -1);
    this.prices = shownPrices(cells).filter(({ cell, amount }) => Number(amount) > 0 && this.isOwn(cell.element));
    this.offer = this.#findOffer();
    this.buttons = this.#findButtons();
    this.status = this.#findStatus();
  }

  isOwn(element: Element): boolean {
    const anchor = this.#page.cells[this.#start]?.element ?? element;
    for (let at = element; !at.contains(anchor); at = at.parent!) {
      if (!this.#foreign.has(at)) this.#foreign.set(at, isElsewhere(at, anchor) || this.#isCard(at));
      if (this.#foreign.get(at)) return false;
    }
    return true;
  }

  /** One of several alike, each with a picture or a heading that leads to another page. */
  #isCard(element: Element): boolean {
    if (!(element.holds & HOLDS.link) || !(element.holds & (HOLDS.image | HOLDS.heading)) || element.size > 600)
      return false;
    const isAlike = (other: Element | undefined): boolean =>
      other?.holds === element.holds &&
      other !== element &&
      stepOf(other) === stepOf(element) &&
      other.size < 4 * element.size &&
      element.size < 4 * other.size;
    const leads = (link: Element): boolean =>
      isLink(link) &&
      !/^(?:#|javascript:)/.test(link.href!) &&
      ((link.holds & (HOLDS.image | HOLDS.heading)) !== 0 ||
        closest(link, (at) => at.isHeading, element) !== undefined ||
        link.size > element.size / 4);
    const first = element.parent!.firstKept;
    return (
      [element.nextKept, first, first?.nextKept].some(isAlike) && (leads(element) || findAll(element, leads).length > 0)
    );
  }

  /** From the heading, where cells before it count as further away, or from the button. */
  distance(at: number): number {
    const fromHeading = at >= this.#start ? at - this.#start : 8 * (this.#start - at);
    return this.#anchor < 0 ? fromHeading : Math.min(fromHeading, CLOSE + 1 + Math.abs(at - this.#anchor));
  }

  /** Its own cells near the heading, in their order. */
  cells(reach = REACH): Cell[] {
    return this.#page.cells.filter(({ element }, at) => this.distance(at) <= reach && this.isOwn(element));
  }

  #findOffer(): Offer | undefined {
    const scoreOf = ({ cell, at, role, start, end }: ShownPrice): number =>
      (isNamedAsPrice(cell.element) ? 3 : 0) +
      (isOnlyPrice(cell) ? 1.5 : cell.text.length - (end - start) < 15 ? 0.5 : -2) +
      (role === "sale" ? 0.5 : 0) -
      (closest(cell.element, (around) => isLink(around) || around.name === "label") ? 2.5 : 0) -
      Math.log2(1 + this.distance(at) / 8);
    const scored = this.prices.map((price) => ({ price, score: scoreOf(price) }));
    const likely = scored.filter(({ score }) => score > -1.2).sort((a, b) => b.score - a.score);
    return firstOffer(
      likely.map(({ price }) => price),
      this.prices,
    );
  }

  #findButtons(): Element[] {
    const isForBuying = (control: Element): boolean => {
      const { value, alt, title, "aria-label": label } = control.attributes;
      return BUY_NAME.test(namesOf(control)) || [value, alt, title, label].some((words) => words && BUY.test(words));
    };
    const inputs = this.#page.tree.having({ tags: ["button", "input", "a"].map(tagId) }).filter(isForBuying);
    const worded = this.cells()
      .filter(saysBuy)
      .map(({ element }) => element);
    const controls = [...inputs, ...worded].map((each) => closest(each, ({ name }) => name === "button") ?? each);
    // One that is sold out keeps its name, and changes its words.
    const isUsable = (control: Element): boolean =>
      !closest(control, ({ dropped }) => dropped) && !SOLD_OUT.test(lineOf(control));
    const end =
      this.#page.cells[Math.max(this.#start + REACH, this.#anchor + 1)]?.element.at ?? Number.POSITIVE_INFINITY;
    const near = [...new Set(controls)].filter(
      (control) => control.at < end && isUsable(control) && this.isOwn(control),
    );
    return near.sort((a, b) => a.at - b.at);
  }

  #findStatus(): string | undefined {
    const isNamed = ({ element }: Cell): boolean =>
      wrappersOf(element, 100).some((at) => STATUS_NAME.test(namesOf(at)));
    return statedIn(this.cells(8 * REACH).filter(isNamed));
  }

  #findSku(): { code: string; at: number } | undefined {
    const { cells } = this.#page;
    const found = cells.flatMap(({ text, element }, at) =>
      (text.length > 80 ? [] : text.split(/ [|•·] /)).flatMap((part) => {
        const [, own] = SKU_LABEL.exec(part.replace(/^\P{L}{1,3}(?=\p{L})|\)$/gu, "")) ?? [];
        const after = own === "" ? cells[at + 1]?.text.replace(/^[\s:#\u200e\u200f]+/, "") : own;
        // A line may go on with the maker's number.
        const code = after?.replace(/^(\S*\d\S*?)[,;]? (?:\p{L}+\.? ?){1,3}[:#].*/u, "$1");
        if (
          !code ||
          !(CODE.test(code) || (/sku/i.test(part) && /^\w+(?:-\w+)+$/.test(code))) ||
          /^(?:model|manufacturer|mfr|mfg|hersteller|supplier)/i.test(part) ||
          !this.isOwn(element)
        )
          return [];
        return { code, at, isSku: /sku/i.test(part) };
      }),
    );
    return found.find(({ isSku }) => isSku) ?? found.find(({ code }) => this.#page.url.includes(code)) ?? found[0];
  }

  /** The paragraphs of the part that the markup names so, or else the page's summary, or its first paragraph. */
  description(): string | undefined {
    const paragraphs = this.cells().filter(
      ({ text, element }) => text.length > 80 && element.at >= (this.#page.heading?.end ?? 0),
    );
    const isNamed = (around: Element): boolean => /descri/.test(namesOf(around));
    const part = paragraphs
      .map(({ element }) => closest(element, isNamed))
      .find((around) => around && around.size < 5000);
    if (part) return plainText([part]);
    return this.#page.declared.metadata.description ?? paragraphs[0]?.text;
  }

  /** A code that its form or its markup carries under a plain name, or that the address has as well. */
  markedSku(): string | undefined {
    const named = this.cells().find(({ text, element }) => CODE.test(text) && SKU_NAME.test(namesOf(element)));
    if (named) return named.text;
    const { pathname = "", search = "" } = URL.parse(this.#page.url) ?? {};
    const [, asked = ""] = /[?&]sku=([^&]+)/i.exec(search) ?? [];
    if (CODE.test(asked)) return asked;
    const inUrl = new Set((pathname + search).match(/(?=[A-Z]*\d)[A-Z\d]{5,}(?![a-z])/g));
    let fallback: string | undefined;
    for (const element of this.#page.tree.elements) {
      if (!element.values.some((value) => value.length < 41 && CODE.test(value))) continue;
      const { attributes } = element;
      const pairs =
        element.name === "input"
          ? [[attributes.name ?? attributes.id ?? "", attributes.value]]
          : Object.entries(attributes);
      for (const [name = "", code = ""] of pairs) {
        if (/^(?:data-)?(?:product-?)?sku$/i.test(name) && CODE.test(code) && this.isOwn(element)) return code;
        if (inUrl.has(code) && /sku|asin|product|item|pid|article/i.test(name)) fallback ??= code;
      }
    }
    return this.#scriptedSku() ?? fallback;
  }

  /** The code in the data that its scripts are given, if they have only one. */
  #scriptedSku(): string | undefined {
    const scripts = this.#page.tree.having({ tags: [tagId("script")] });
    const found = scripts.flatMap(({ onlyText = "" }) => [
      ...onlyText.matchAll(/\b(?:product_?)?sku["']?: ?["']([^"']{3,40})["']/gi),
    ]);
    const [code, other] = new Set(found.map((match) => match[1]!));
    return code && !other && CODE.test(code) ? code : undefined;
  }
}
