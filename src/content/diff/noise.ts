import { isToken } from "../../url/patterns.js";

const MASK = "\ufffc";
/** A count of seconds since 1970 that is further than this from the fetch is some other number. */
const RECENT_MS = 7 * 86_400_000;

/** What changes by itself in any page that has it: ages, how long the page took to make, and what is labelled a token. */
const RESTLESS = new RegExp(
  [
    /\b(?:\d+|an?) (?:second|minute|hour|day|week|month|year)s? ago\b|\bjust now\b/,
    /(?<=\b(?:generated|rendered|served|loaded|created|executed|processed) in )[\d.,]+/,
    /\b0\.\d{10,}/,
    /(?<=\b(?:token|nonce|csrf|session|(?:session|request|trace|ray)[ _-]?id) ?[:=#] ?)[\w+/=-]{6,}/,
    /(?<=\b(?:token|nonce|csrf|session|(?:session|request|trace|ray)[ _-]?id) )(?=[a-z]*\d)[\w+/=-]{8,}/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gi",
);

/** Parameters that never say which page is meant, and those that do however random they look. */
const PASSING_PARAMETER = /^(?:_|cb|nonce|sid|utm_\w+|\w*(?:token|csrf|sess(?:ion)?_?id|session))$/i;
const NAMING_PARAMETER = /^(?:id|uuid|v|p|q|page|item|doc|sku|(?:product|article|item|post|doc)_?id)$/i;
const UNIX_TIME = /^[12]\d{9}(\d{3})?$/;

/** Two versions of a text with their clocks and tokens blanked out. Each keeps its lines. */
export function withoutNoise(before: Reading, after: Reading): [string, string] {
  const clocks = clocksIn(before, after);
  const blank = ({ text, at }: Reading, other: Reading, stamps: (typeof clocks)[0]): string => {
    const isNow = (word: string): boolean => Math.abs(Number(word.padEnd(13, "0")) - at) < RECENT_MS;
    return stamps
      .reduceRight(
        (rest, stamp) => rest.slice(0, stamp.index) + MASK + rest.slice(stamp.index + stamp.text.length),
        text,
      )
      .replace(RESTLESS, MASK)
      .replace(/[\w+/=-]{10,}/g, (word) =>
        looksGenerated(word) || (UNIX_TIME.test(word) && isNow(word) && !other.text.includes(word)) ? MASK : word,
      );
  };
  return [blank(before, after, clocks[0]), blank(after, before, clocks[1])];
}

/** A URL without the values of parameters that are new in every answer. */
export function withoutTokens(url: string): string {
  return url.replace(/([?&;])([^=&;?]*)=([^&;?]*)/g, (pair, mark, name, value) => {
    const isRandom = looksGenerated(value) || /^0\.\d{10,}$/.test(value);
    const passes =
      PASSING_PARAMETER.test(name) || (!NAMING_PARAMETER.test(name) && (isRandom || UNIX_TIME.test(value)));
    return passes ? `${mark}${name}=` : pair;
  });
}

/** A run of digits is a telephone number or an ISBN. */
function looksGenerated(word: string): boolean {
  return word.length >= 10 && !/^[\d-]+$|^\d{4}-\d\d-\d\dT\d\d$/.test(word) && isToken(word);
}

/** A text and when it was fetched. */
interface Reading {
  text: string;
  at: number;
}

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
/** Time zones differ by multiples of this. */
const ZONE_STEP = 15 * MINUTE;
/** How far a page's clock may be from ours. A clock without seconds lags by up to a minute. */
const LEEWAY = 1.5 * MINUTE;
const MAX_STAMPS = 200;

const MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\\.?";
const WEEKDAY = "(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?";
const DATE = `\\d{4}-\\d\\d-\\d\\d|\\d\\d? ${MONTH} \\d{4}|${MONTH} \\d\\d?,? \\d{4}|\\d\\d?[/.]\\d\\d?[/.]\\d{4}`;
const TIME = "(\\d\\d?):(\\d\\d)(?::(\\d\\d)([.,]\\d+)?)?(?: ?[AP]M\\b)?";
const STAMP = new RegExp(`\\b${WEEKDAY}(${DATE})(?:(?:T|,? (?:at )?)${TIME})?|(?<![\\d:]|:\\d\\d[+-])${TIME}`, "gi");
/** Words that introduce the time at which a page was made. A cached page shows an earlier one than that of the fetch. */
const CUE =
  /\b(?:generated|rendered|served|cached|built|printed|retrieved|now|(?:server|current|local) time)\b[^\d\n]{0,12}$/i;

interface Stamp {
  text: string;
  index: number;
  /** Midnight UTC of each day that its date may mean. Empty if it has none. */
  days: number[];
  /** Since midnight or noon. */
  time: number | undefined;
  /** Whether it is a clock whatever time it shows. */
  isPlainClock: boolean;
}

function daysOf(date: string | undefined): number[] {
  if (date === undefined) return [];
  const [first, second, year] = /^(\d\d?)[/.](\d\d?)[/.](\d{4})$/.exec(date)?.slice(1).map(Number) ?? [];
  if (year) return [Date.UTC(year, first! - 1, second), Date.UTC(year, second! - 1, first)];
  return [Date.parse(/^\d{4}/.test(date) ? date : `${date} UTC`)];
}

function stampsIn(text: string): Stamp[] {
  return [...text.matchAll(STAMP)].map(({ 0: whole, 1: date, index, ...groups }) => {
    const [hours, minutes, seconds, fraction] = [2, 3, 4, 5].map((at) => groups[date ? at : at + 4]);
    const isCued = CUE.test(text.slice(Math.max(0, index - 30), index));
    return {
      text: whole,
      index,
      days: daysOf(date),
      time: hours ? Number(hours) * HOUR + Number(minutes) * MINUTE + Number(seconds ?? 0) * 1000 : undefined,
      isPlainClock: date && fraction ? true : isCued && seconds !== undefined,
    };
  });
}

/** How far a number is from the nearest multiple of `period`. */
function offBy(difference: number, period: number): number {
  return Math.abs(difference - period * Math.round(difference / period));
}

/** Whether a stamp shows the moment `at` in some time zone. */
function shows({ days, time }: Stamp, at: number): boolean {
  const isToday = days.length === 0 || days.some((day) => at - day > -14 * HOUR && at - day < DAY + 12 * HOUR);
  return isToday && (time === undefined || offBy(time - at, ZONE_STEP) <= LEEWAY);
}

function hasKeptTime(earlier: Stamp, later: Stamp, elapsed: number): boolean {
  if (earlier.time === undefined || later.time === undefined)
    return earlier.time === later.time && Math.abs(elapsed) > HOUR;
  const step = offBy(later.time - earlier.time, 12 * HOUR);
  // The same time on another date is an edit, unless that much time has really passed.
  if (step === 0 && earlier.days[0] !== later.days[0] && Math.abs(elapsed) < HOUR) return false;
  return offBy(later.time - earlier.time - elapsed, 12 * HOUR) <= LEEWAY;
}

/**
 * The clocks in two versions of a text. An opening hour or a deadline looks like a clock, so a date or time counts as
 * one only if both versions show the moment of their fetch, and it has moved on by the time between the two.
 */
function clocksIn(before: Reading, after: Reading): [Stamp[], Stamp[]] {
  const [old, fresh] = [stampsIn(before.text), stampsIn(after.text)];
  const candidates = (own: Stamp[], other: Stamp[], at: number): Stamp[] => {
    const steady = new Set(other.map(({ text }) => text));
    return own
      .filter((stamp) => !steady.has(stamp.text) && (stamp.isPlainClock || shows(stamp, at)))
      .slice(0, MAX_STAMPS);
  };
  const [earlier, later] = [candidates(old, fresh, before.at), candidates(fresh, old, after.at)];
  const arePair = (one: Stamp, other: Stamp): boolean =>
    (one.isPlainClock && other.isPlainClock) || hasKeptTime(one, other, after.at - before.at);
  return [
    earlier.filter((one) => later.some((other) => arePair(one, other))),
    later.filter((other) => earlier.some((one) => arePair(one, other))),
  ];
}
