// Finds phrases such as "vor 5 Minuten" and "gestern" in every language that the runtime can write them in.

export interface TimeSpan {
  /** As it stands in the text. */
  text: string;
  /** In milliseconds, as is `precision`. */
  length: number;
  precision: number;
}

type Phrase = TimeSpan & { index: number };
type Unit = keyof typeof UNITS;

/** What a language writes around the number, in lower case. */
interface Wording {
  before: string;
  after: string;
  unit: number;
  /** It is the form for one, whose number may be a word. */
  isSingular?: boolean;
  /** Of a name such as "yesterday", which takes no number. */
  count?: number;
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
/** Ages that a language may have a name for, such as "yesterday". "This week" and its like are seldom ages. */
const NAMED: [count: number, unit: Unit][] = [
  [0, "second"],
  [0, "day"],
  [1, "day"],
  [2, "day"],
  [1, "week"],
  [1, "month"],
  [1, "year"],
];
const WORD = /[\p{L}\p{M}]+/gu;
const NUMBER = /(?<![\d.,])\d{1,3}\s?$/;
/** A word as short as "an" or "einer", or none, as in "час назад". */
const ARTICLE = /(?<![\p{L}\p{M}\d])\p{L}{1,5}[ '’]$|(?<!\d\s?)$/u;

let byNextWord: Map<string, Wording[]> | undefined;

function* wordingsOf(language: string): Iterable<Wording> {
  const format = new Intl.RelativeTimeFormat(`${language}-u-nu-latn`);
  for (const [name, unit] of Object.entries(UNITS) as [Unit, number][]) {
    const phrases = COUNTS.map((count) => format.format(-count, name).replace(/\d+/, "#"));
    for (const phrase of new Set(phrases)) {
      const [before = "", after = ""] = phrase.toLowerCase().split("#");
      // A language without words of its own falls back on "-5 min", which may be anything.
      if (!before.endsWith("-")) yield { before, after: after.trimStart(), unit, isSingular: phrase === phrases[0] };
    }
  }
  const naming = new Intl.RelativeTimeFormat(language, { numeric: "auto" });
  for (const [count, name] of NAMED) {
    const after = naming.format(-count, name).toLowerCase();
    if (!/\p{N}/u.test(after)) yield { before: "", after, unit: UNITS[name], count };
  }
}

function loadWordings(): Map<string, Wording[]> {
  const letters = [..."abcdefghijklmnopqrstuvwxyz"];
  const languages = Intl.RelativeTimeFormat.supportedLocalesOf(letters.flatMap((a) => letters.map((b) => a + b)));
  const wordings = new Map<string, Wording[]>();
  // One language's name may be part of another's phrase, so the longest is tried first.
  const lengthOf = ({ before, after }: Wording): number => before.length + after.length;
  const all = languages.flatMap((language) => [...wordingsOf(language)]);
  for (const wording of all.sort((a, b) => lengthOf(b) - lengthOf(a))) {
    const word = /^[\p{L}\p{M}]+/u.exec(wording.after)?.[0];
    if (word) wordings.set(word, [...(wordings.get(word) ?? []), wording]);
  }
  return wordings;
}

/** The phrase in this wording whose `after` starts at `at`, if there is one. */
function phraseAt(text: string, at: number, { before, after, unit, isSingular, count }: Wording): Phrase | undefined {
  const head = text.slice(Math.max(0, at - 8), at);
  const digits = count === undefined ? NUMBER.exec(head)?.[0] : "";
  const number = digits ?? (isSingular ? ARTICLE.exec(head)?.[0] : undefined);
  if (number === undefined) return undefined;
  const [start, end] = [at - number.length - before.length, at + after.length];
  const phrase = text.slice(start, end);
  if (start < 0 || phrase.toLowerCase() !== before + number.toLowerCase() + after) return undefined;
  // Where the word for "ago" comes last, it often means "before" too, as in "cancel 3 days before arrival".
  if (count === undefined && before === "" && /^ ?\p{L}/u.test(text.slice(end, end + 2))) return undefined;
  return { text: phrase, index: start, length: (count ?? Number(digits ?? 1)) * unit, precision: unit };
}

export function* relativeTimesIn(text: string): Iterable<Phrase> {
  byNextWord ??= loadWordings();
  let end = 0;
  for (const { 0: word, index } of text.matchAll(WORD)) {
    for (const wording of byNextWord.get(word.toLowerCase()) ?? []) {
      const phrase = phraseAt(text, index, wording);
      if (!phrase || phrase.index < end) continue;
      end = phrase.index + phrase.text.length;
      yield phrase;
      break;
    }
  }
}
