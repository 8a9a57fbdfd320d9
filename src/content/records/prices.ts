// Amounts of money, as any country writes them.

import { ALL_SIGNS, CODES, currencyOf, type Locale } from "./currencies.js";

export interface Price {
  /** A plain decimal, such as 1299.00. */
  amount: string;
  /** The upper end of a range. */
  upTo?: string;
  /** ISO 4217. */
  currency?: string;
  /** Where it stands in its text. */
  start: number;
  end: number;
}

const THREE_DECIMALS = /^(?:KWD|BHD|OMR|JOD|TND)$/;

const signs = ALL_SIGNS.toSorted((a, b) => b.length - a.length)
  .map((sign) => sign.replace(/[$.]/g, "\\$&").replace(/^[A-Z]+(?=\\\$$)/, "$& ?"))
  .join("|");
const LETTER = "[A-Za-zÀ-žА-я]";
const NUMBER = String.raw`(?:\d{1,3}(?:,\d\d)+,\d{3}|\d{1,3}(?:[., '’]\d{3})+(?!\d)|\d{1,12})(?:[.,]\d{1,4})?(?!\d)`;
const NO_CENTS = "(?:[.,:] ?[-–—]{1,2})?";
const BEFORE = String.raw`(?<!${LETTER})(${signs})\.? ?(?:\$ ?)?`;
const AFTER = ` ?(${signs})(?!${LETTER})`;
const TO = " ?(?:[-–—~〜]|to|bis|à|a) ?";
const PRICE = new RegExp(
  String.raw`${BEFORE}(${NUMBER})${NO_CENTS}(?:${TO}(?:${BEFORE})?(${NUMBER})(?! ?%))?(?: ?(${CODES.join("|")}|usd)\b)?|` +
    String.raw`(?<![\d.,]|${LETTER})(${NUMBER})${NO_CENTS}(?:(?:${AFTER})?${TO}(${NUMBER}))?${AFTER}(?:(?<=€)(\d\d)\b(?![.,]\d)|(?! ?\d+[.,]\d\d(?! ?(?:${signs}))|\d))`,
  "g",
);
/** Far quicker to rule out than a whole price. */
const SIGN = new RegExp(signs);
const BARE = new RegExp(`^(${NUMBER})${NO_CENTS}$`);
/** "$1.2M" is no price of 1.2. */
const MULTIPLE = /^(?:[kKMBT]\b|m\b| ?(?:bn|mn|mio|mill?i|billi|trilli|lakh|lac\b|cr\b|crore|万|億))/i;

/** Arabic, Persian and full-width digits and signs as ASCII, at the same offsets. */
function plain(text: string): string {
  return text.replace(/[٠-٩۰-۹٫٬！-～￥￡]/g, (sign) => {
    if (sign === "٫" || sign === "٬") return sign === "٫" ? "." : ",";
    return sign > "۹" ? sign.normalize("NFKC") : String(sign.charCodeAt(0) & 15);
  });
}

/** Only a last group of three digits leaves doubt: 1.299 is a thousand and more, but not for dinars or for US fuel. */
function decimalOf(number: string, currency: string | undefined, { language }: Locale): string {
  const [, whole = number, mark, last = ""] = /^(.*)([.,])(\d+)$/.exec(number) ?? [];
  const isPoint =
    last.length !== 3 ||
    whole === "0" ||
    whole.includes(mark === "." ? "," : ".") ||
    (!whole.includes(mark!) &&
      (THREE_DECIMALS.test(currency ?? "") ? mark === "." || currency === "TND" : whole.length > 3)) ||
    (mark === "." && !whole.includes(".") && /^(?:USD|GBP|\$)$/.test(currency ?? "") && /^en/.test(language ?? ""));
  const digits = whole.replace(/\D/g, "");
  return mark && isPoint ? `${digits}.${last}` : digits + last;
}

/** The amounts that stand beside a currency's sign or code. */
export function pricesIn(text: string, locale: Locale): Price[] {
  const prices: Price[] = [];
  const ascii = plain(text);
  for (const match of SIGN.test(ascii) ? ascii.matchAll(PRICE) : []) {
    const [all, before, first, , second, code, low, , high, after, cents] = match;
    const end = match.index + all.length;
    const sign = (code ?? before ?? after)!;
    const currency = currencyOf(sign, locale);
    if (MULTIPLE.test(text.slice(end, end + 10)) || ((before ?? after) === "R" && !currency)) continue;
    const amount = decimalOf((first ?? low)!, currency ?? sign, locale) + (cents ? `.${cents}` : "");
    const upper = (second ?? high) && decimalOf((second ?? high)!, currency ?? sign, locale);
    const upTo = Number(upper) > Number(amount) ? upper : undefined;
    prices.push({ amount, upTo, currency, start: match.index, end });
  }
  return prices;
}

/** A number without a currency, for where the markup says that it is a price. */
export function barePrice(text: string, locale: Locale): Price | undefined {
  const [, number] = BARE.exec(plain(text)) ?? [];
  const { currency } = locale;
  return number ? { amount: decimalOf(number, currency, locale), currency, start: 0, end: text.length } : undefined;
}
