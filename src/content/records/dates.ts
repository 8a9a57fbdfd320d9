import { isoDate } from "../extract/metadata.js";
import { Attribute } from "../html/attributes.js";
import { type Cell, wrappersOf } from "./cells.js";

export interface ShownDate {
  /** ISO 8601, or the page's own words where those leave doubt, as 03/04/2021 and "2 days ago" do. */
  value: string;
  /** The cell says no more than that. */
  isWhole: boolean;
}

const DATE_LENGTH = 60;
const SPELLED =
  /(?<!\d)(?:(\d\d?)(?:st|nd|rd|th|er|\.)?[ -](?:de |of )?(\p{L}{3,})\.?,?[ -](?:de )?|(\p{L}{3,})\.? (\d\d?)(?:st|nd|rd|th)?,? )(\d{4})\b/u;
const YEAR_FIRST = /(?<!\d)(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)[日일]?(?!\d)/;
const YEAR_LAST = /(?<!\d)(\d\d?)([-/.])(\d\d?)\2(\d{4})(?!\d)/;
const VAGUE = /^(?:(?:about )?(?:\d+|an?) ?\p{L}+ ago|yesterday|today|\d\d?[-/](?:\d\d?|[a-z]{3})[-/]\d\d)$/iu;

const monthsByLanguage = new Map<string, string[]>();

/** The months as a date spells them, which in many languages is not as they stand alone. */
function monthsIn(language: string): string[] {
  let months = monthsByLanguage.get(language);
  if (months) return months;
  const format = new Intl.DateTimeFormat(language, { day: "numeric", month: "long", calendar: "gregory" });
  months = Array.from({ length: 12 }, (_, month) => {
    const parts = format.formatToParts(new Date(2001, month, 15));
    return parts.find(({ type }) => type === "month")!.value.toLowerCase();
  });
  monthsByLanguage.set(language, months);
  return months;
}

function monthOf(name: string, language: string | undefined): number {
  const [own = "en"] = /^[a-z]{2,3}\b/.exec(language ?? "") ?? [];
  const isIt = (month: string): boolean => month.startsWith(name.toLowerCase());
  return monthsIn(own).findIndex(isIt) + 1 || monthsIn("en").findIndex(isIt) + 1;
}

function partsOf(text: string, language: string | undefined): [found: string, ...date: number[]] | undefined {
  let match = YEAR_FIRST.exec(text);
  if (match) return [match[0], Number(match[1]), Number(match[2]), Number(match[3])];
  match = SPELLED.exec(text);
  const month = match && monthOf((match[2] ?? match[3])!, language);
  if (match && month) return [match[0], Number(match[5]), month, Number(match[1] ?? match[4])];
  match = YEAR_LAST.exec(text);
  if (!match) return undefined;
  const [first, second, year] = [Number(match[1]), Number(match[3]), Number(match[4])];
  if (match[2] === "." || first > 12 || first === second) return [match[0], year, second, first];
  return second > 12 ? [match[0], year, first, second] : [match[0]];
}

/** The date that a short cell gives. */
export function dateIn({ text, element }: Cell, language: string | undefined): ShownDate | undefined {
  if (text.length > DATE_LENGTH) return undefined;
  const stamp = wrappersOf(element, 0).find((around) => around.has(Attribute.Datetime));
  const stated = stamp && isoDate(stamp.attribute(Attribute.Datetime)!);
  if (stated) return { value: stated, isWhole: true };
  if (VAGUE.test(text)) return { value: text, isWhole: true };
  const [found, year, month, day] = partsOf(text, language) ?? [];
  if (found === undefined) return undefined;
  const isWhole = !/[\p{L}\p{N}]/u.test(text.replace(found, ""));
  if (year === undefined) return { value: found, isWhole };
  const date = new Date(Date.UTC(year, month! - 1, day));
  const isReal = year >= 1000 && date.getUTCMonth() === month! - 1;
  return isReal ? { value: date.toISOString().slice(0, 10), isWhole } : undefined;
}
