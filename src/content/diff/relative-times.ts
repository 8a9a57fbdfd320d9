// Finds phrases such as "vor 5 Minuten" in every language that the runtime can write them in.

export interface TimeSpan {
  /** As it stands in the text. */
  text: string;
  /** In milliseconds, as is `precision`. */
  length: number;
  precision: number;
}

/** What a language writes around the number, in lower case. */
interface Wording {
  before: string;
  after: string;
  unit: number;
}

const DAY = 86_400_000;
const UNITS = {
  second: 1000,
  minute: 60_000,
  hour: 3_600_000,
  day: DAY,
  week: 7 * DAY,
  month: 30.44 * DAY,
  year: 365.25 * DAY,
};
/** One of each plural form. */
const COUNTS = [1, 2, 3, 5, 11, 21];
const NUMBER_AND_WORD = /(?<![\d.,])(\d{1,3})\s?(?=([\p{L}\p{M}]+))/gu;

let byNextWord: Map<string, Wording[]> | undefined;

function loadWordings(): Map<string, Wording[]> {
  const letters = [..."abcdefghijklmnopqrstuvwxyz"];
  const wordings = new Map<string, Wording[]>();
  for (const language of Intl.RelativeTimeFormat.supportedLocalesOf(
    letters.flatMap((a) => letters.map((b) => a + b)),
  )) {
    const format = new Intl.RelativeTimeFormat(`${language}-u-nu-latn`);
    for (const [name, unit] of Object.entries(UNITS) as [keyof typeof UNITS, number][]) {
      for (const phrase of new Set(COUNTS.map((count) => format.format(-count, name).replace(/\d+/, "#")))) {
        const [before = "", after = ""] = phrase.toLowerCase().split("#");
        const word = /^\s?([\p{L}\p{M}]+)/u.exec(after)?.[1];
        // A language without words of its own falls back on "-5 min", which may be anything.
        if (!word || before.endsWith("-")) continue;
        wordings.set(word, [...(wordings.get(word) ?? []), { before, after: after.trimStart(), unit }]);
      }
    }
  }
  return wordings;
}

export function* relativeTimesIn(text: string): Iterable<TimeSpan & { index: number }> {
  for (const { 0: number, 1: count, 2: word, index } of text.matchAll(NUMBER_AND_WORD)) {
    byNextWord ??= loadWordings();
    for (const { before, after, unit } of byNextWord.get(word!.toLowerCase()) ?? []) {
      const [start, end] = [index - before.length, index + number.length + after.length];
      if (start < 0 || text.slice(start, end).toLowerCase() !== before + number + after) continue;
      // Where the word for "ago" comes last, it often means "before" too, as in "cancel 3 days before arrival".
      if (before === "" && /^ ?\p{L}/u.test(text.slice(end, end + 2))) continue;
      yield { text: text.slice(start, end), index: start, length: Number(count) * unit, precision: unit };
      break;
    }
  }
}
