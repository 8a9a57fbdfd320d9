import { isToken } from "../../url/patterns.js";
import { relativeTimesIn, type TimeSpan } from "./relative-times.js";

const MASK = "\ufffc";
/** A count of seconds since 1970 that is further than this from the fetch is some other number. */
const RECENT_MS = 7 * 86_400_000;

/** What a second look cannot tell, since it stays for a while: ages, timings, a visitor's session, and who is there. */
const RESTLESS = new RegExp(
  [
    /\b(?:\d+(?:\.\d)?|an?) (?:second|minute|hour|day|week|month|year)s? ago\b|\bjust now\b/,
    /(?<=\b(?:generated|rendered|served|loaded|created|executed|processed) in )[\d.,]+/,
    /(?<=\b(?:csrf(?:[ _-]?token)?|session(?:[ _-]?id)?) ?[:=# ] ?)(?=[a-z]*\d)[\w+/=-]{8,}/,
    /\b\d+(?= (?:users?|members?|guests?|visitors?|people) (?:are |is )?(?:online|viewing)\b)/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gi",
);
/** A page says so for a while after anyone has opened its form for editing, as a crawl does. */
const LOCK_NOTICE = / ?(?:[·•|–—-] )?\bcurrently (?:locked|being edited) by:? \S+/gi;

/** Parameters that never say which page is meant, and those that do however random they look. */
const PASSING_PARAMETER = /^(?:_|cb|sid|utm_\w+|\w*(?:tok(?:en)?|nonce|csrf|sess(?:ion)?_?id|session))$/i;
const NAMING_PARAMETER = /^(?:id|uuid|v|p|q|page|item|doc|sku|(?:product|article|item|post|doc)_?id)$/i;
const PARAMETER = /([?&;])([^=&;?]*)=([^&;?]*)/g;
const UNIX_TIME = /^[12]\d{9}(\d{3})?$/;

/** Two versions of a text with their clocks and the like blanked out. Each keeps its lines. */
export function withoutNoise(before: Reading, after: Reading): [string, string] {
  const [clocks, ages] = [clocksIn(before, after), agesIn(before, after)];
  const blank = ({ text, at }: Reading, other: Reading, stamps: (typeof clocks)[0]): string => {
    const isNow = (word: string): boolean => Math.abs(Number(word.padEnd(13, "0")) - at) < RECENT_MS;
    const rest = masked(text, stamps);
    const grown = [...relativeTimesIn(rest)].filter((phrase) => ages.has(phrase.text));
    return masked(rest, grown)
      .replace(RESTLESS, MASK)
      .replace(DURATION, (duration) => (ages.has(duration) ? MASK : duration))
      .replace(LOCK_NOTICE, "")
      .replace(/\b\d{10,13}\b/g, (word) =>
        UNIX_TIME.test(word) && isNow(word) && !other.text.includes(word) ? MASK : word,
      );
  };
  return [blank(before, after, clocks[0]), blank(after, before, clocks[1])];
}

function masked(text: string, parts: readonly { index: number; text: string }[]): string {
  const ends = [0, ...parts.map((part) => part.index + part.text.length)];
  return ends.map((end, at) => text.slice(end, parts[at]?.index)).join(MASK);
}

/** A URL without the values of the parameters that are named as a visitor's own. */
export function withoutSessions(url: string): string {
  return url.replace(PARAMETER, (pair, mark, name) => (PASSING_PARAMETER.test(name) ? `${mark}${name}=` : pair));
}

/** The same, and without the values that look as if they were new in every response. */
export function withoutTokens(url: string): string {
  return withoutSessions(url).replace(PARAMETER, (pair, mark, name, value) =>
    !NAMING_PARAMETER.test(name) && (looksGenerated(value) || UNIX_TIME.test(value)) ? `${mark}${name}=` : pair,
  );
}

/** A run of digits is a telephone number or an ISBN. */
export function looksGenerated(text: string): boolean {
  const isGenerated = (word: string): boolean => !/^[\d-]+$|^\d{4}-\d\d-\d\dT\d\d$/.test(word) && isToken(word);
  return /\b0\.\d{10,}/.test(text) || (text.match(/[\w+/=-]{10,}/g) ?? []).some(isGenerated);
}

/** Whether a word is worth a second look. An account number and a checksum are too. */
export function mayBeToken(word: string): boolean {
  return (word.match(/[\w+/=-]{8,}/g) ?? []).some((part) => isToken(part) || /\d[a-z]/i.test(part));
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

const UNITS: Record<string, number> = { second: 1000, minute: MINUTE, hour: HOUR, day: DAY, year: 365.25 * DAY };
/** As a program writes it. People round to whole minutes or days, and may well change "7 days" to "14" in a week. */
const DURATION = /\b(?:\d+ seconds?|\d+\.\d\d? (?:second|minute|hour|day|year)s)\b/g;

function durationsIn(text: string): TimeSpan[] {
  return [...new Set(text.match(DURATION))].slice(0, MAX_STAMPS).map((duration) => {
    const [number, unit] = duration.replace(/s$/, "").split(" ") as [string, string];
    const precision = Math.max(2000, UNITS[unit]! / 10 ** (number.split(".")[1]?.length ?? 0));
    return { text: duration, length: Number(number) * UNITS[unit]!, precision };
  });
}

/** The durations and relative times that have grown by the time between two versions, and so are the age of something. */
function agesIn(before: Reading, after: Reading): Set<string> {
  const elapsed = after.at - before.at;
  const grown = (find: (text: string) => TimeSpan[], leeway: (one: number, other: number) => number): string[] => {
    const fresh = find(after.text);
    return find(before.text).flatMap((one) =>
      fresh
        .filter((other) => Math.abs(other.length - one.length - elapsed) <= leeway(one.precision, other.precision))
        // Words are too vague for anything but a step back in time: "now" for "today" is an edit.
        .filter((other) => other.length > one.length || (/\d/.test(one.text) && /\d/.test(other.text)))
        .flatMap((other) => [one.text, other.text]),
    );
  };
  const phrasesIn = (text: string): TimeSpan[] =>
    [...new Map([...relativeTimesIn(text)].map((phrase) => [phrase.text, phrase])).values()].slice(0, MAX_STAMPS);
  // Two phrases are rounded in the same direction, so their errors do not add up.
  return new Set([...grown(durationsIn, (one, other) => one + other), ...grown(phrasesIn, Math.max)]);
}
