// Tells the price to pay from those beside it: the former price, the saving, the postage, the price of a kilo.
import { type Cell, isOnlyPrice, isStruck, namesOf, wrappersOf } from "./cells.js";
import type { Price } from "./prices.js";

export interface ShownPrice extends Price {
  cell: Cell;
  /** The cell's place among those given. */
  at: number;
  /** A `regular` price is the one to pay unless a `current` or `sale` one stands beside it. */
  role: "sale" | "current" | "regular" | "struck" | "other";
}

export interface Offer {
  price: ShownPrice;
  /** The higher price that it replaces. */
  regular?: ShownPrice;
}

const REGULAR_NAME =
  /\b(?:old|was|regular|compare-?(?:at|price)|price-+compare|non-sale|original|previous|before|former|(?:list|full)-?price|price-list|retail|rrp|msrp|mrp|uvp|standard|strike\w*|crossed|barre|oldprice|wasprice)\b/;
const SALE_NAME = /\b(?:sale|special|final|now|current|new|reduced|discounted|our|deal|saleprice|ourprice)\b/;
const OTHER_NAME =
  /\b(?:sav(?:e|ings?)|shipping|delivery|postage|install?ments?|monthly|per-month|per-unit|unit-price|price-unit|ex(?:cl\w*)?-(?:tax|vat)|minicart|subtotal|filters?|price-?slider|facets?|coupon|warranty)\b/;
const REGULAR_WORDS =
  /(?:^|\P{L})(?:was|reg|regular|list|rrp|msrp|mrp|m\.r\.p|retail|originally|original|compared? (?:at|to)|before|uvp|statt|vorher|avant|au lieu de|conseillé|antes|normal|prima|consigliato|de:|prp)(?!\p{L})\D{0,14}$/iu;
const SALE_WORDS = /(?:^|\P{L})(?:now|sale|jetzt|ahora|por)(?!\p{L})\D{0,8}$/iu;
const OTHER_BEFORE =
  /(?:^|\P{L})(?:sav(?:e|ings?)|shipping|delivery|postage|over|under|above|spend|earn|approx\w*|deposit|spar\w+|versand\w*|économi\w+|livraison|ahorr\w+|env[ií]o|econom\w+|frete|risparmi\w*|spedizione)(?!\p{L})\D{0,14}$|\d ?x (?:de )?$|(?:payments|installments|cuotas|raten) (?:of|de|à) $|(?:^|\s)[-+−] ?$/iu;
const OTHER_AFTER =
  /^\W{0,2}(?:off|shipping|delivery|postage|discount|cashback|(?:in )?rewards|versand|ex(?:cl\w*)?\.? (?:vat|tax)|HT)\b|^ ?(?:\/|per|pro|par) ?\d* ?(?:k?g|m?l|oz|lb|count|litre|liter)\b/i;

function roleOf(cell: Cell, before: string, after: string): ShownPrice["role"] {
  const wrappers = wrappersOf(cell.element, 20);
  if (OTHER_BEFORE.test(before) || OTHER_AFTER.test(after)) return "other";
  if (wrappers.some(isStruck)) return "struck";
  if (SALE_WORDS.test(before)) return "sale";
  if (REGULAR_WORDS.test(before)) return "regular";
  for (const names of wrappers.map(namesOf)) {
    if (OTHER_NAME.test(names)) return "other";
    if (REGULAR_NAME.test(names)) return "regular";
    if (SALE_NAME.test(names)) return "sale";
  }
  return "current";
}

/** The prices in these cells, each with what its words and its markup make of it. */
export function shownPrices(cells: readonly Cell[]): ShownPrice[] {
  return cells.flatMap((cell, at) =>
    cell.prices.map((price, index) => {
      const beside = (other: Cell | undefined): string =>
        other?.prices.length === 0 &&
        other.text.length < 30 &&
        (other.element === cell.element.parent || wrappersOf(cell.element, 30).at(-1)!.contains(other.element))
          ? other.text
          : "";
      const before = cell.text.slice(cell.prices[index - 1]?.end, price.start) || beside(cells[at - 1]);
      const after = cell.text.slice(price.end, cell.prices[index + 1]?.start);
      const next = cells[at + 1];
      const goesOn = /^\//.test(beside(next)) || /^(?:off$|in rewards)/i.test(next?.text ?? "");
      return { ...price, cell, at, role: roleOf(cell, before, after || (goesOn ? next!.text : "")) };
    }),
  );
}

/** The offer that `first` belongs to. Shops put the former price before or after the new one. */
export function offerAt(first: ShownPrice, prices: readonly ShownPrice[]): Offer | undefined {
  const near = prices.filter(({ at, role }) => Math.abs(at - first.at) <= 4 && role !== "other");
  const isFormer = ({ role }: ShownPrice): boolean => role === "regular" || role === "struck";
  const lower = near.filter((other) => other.role !== "struck" && Number(other.amount) < Number(first.amount));
  const cheaper =
    first.role === "sale"
      ? undefined
      : (lower.find(({ role }) => role === "sale") ??
        lower.find((other) => (isFormer(first) ? !isFormer(other) : isTwin(first, other))));
  const price = cheaper ?? first;
  if (price.role === "struck") return undefined;
  const isReplaced = (other: ShownPrice): boolean =>
    (isFormer(other) || (other === first && price.role === "sale")) && Number(other.amount) > Number(price.amount);
  return { price, regular: near.find(isReplaced) };
}

/** The offer of the first of some likely prices that makes one. */
export function firstOffer(likely: readonly ShownPrice[], prices: readonly ShownPrice[]): Offer | undefined {
  const tried = likely.filter(({ role }) => role !== "other").slice(0, 5);
  return tried.map((price) => offerAt(price, prices)).find(Boolean);
}

/** Two bare prices side by side are a former price and a new one, though only a style sheet may strike the first. */
function isTwin(first: ShownPrice, second: ShownPrice): boolean {
  const [one, other] = [first.cell.element, second.cell.element];
  return (
    second.at === first.at + 1 &&
    first.currency === second.currency &&
    [first.cell, second.cell].every(isOnlyPrice) &&
    one.name !== "td" &&
    one.parent === other.parent &&
    Number(second.amount) > Number(first.amount) / 4
  );
}

export function offerFields({ price, regular }: Offer): Record<string, string | undefined> {
  return { price: price.amount, currency: price.currency, max_price: price.upTo, regular_price: regular?.amount };
}
