import { isToken } from "../guards/patterns.js";

const MASK = "\ufffc";

/** What changes by itself in any page that has it: time stamps to the second, ages, and how long the page took to make. */
const RESTLESS = new RegExp(
  [
    /(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?(?:\d{4}-\d\d-\d\d[T ]|\d\d? \w{3} \d{4},? |\w{3} \d\d?,? \d{4},? |\d\d?[/.]\d\d?[/.]\d{4},? )?\b\d\d?:\d\d:\d\d(?:[.,]\d+)?(?:\s?[AP]M\b)?/,
    /\b(?:\d+|an?) (?:second|minute|hour|day|week|month|year)s? ago\b|\bjust now\b/,
    /(?<=\b(?:generated|rendered|served|loaded|created|executed|processed) in )[\d.,]+/,
    /\b\d\.\d{8,}/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gi",
);

/** A time without seconds may be an opening hour. It is a clock if it shows the minute of the fetch in some time zone. */
function isClock(minutes: number, at: number): boolean {
  const behind = (new Date(at).getUTCMinutes() - minutes + 60) % 30;
  return behind <= 1 && minutes % 15 !== 0;
}

/** A text with its clocks and tokens blanked out. `at` is when it was fetched. */
export function withoutNoise(text: string, at: number): string {
  return text
    .replace(RESTLESS, MASK)
    .replace(/\b\d\d?:(\d\d)\b/g, (time, minutes) => (isClock(Number(minutes), at) ? MASK : time))
    .replace(/[\w+/=-]{10,}/g, (word) => (looksGenerated(word) ? MASK : word));
}

/** A URL without the parameters that are new in every answer. */
export function withoutTokens(url: string): string {
  return url.replace(/([?&;][^=&;]*=)([^&;?]*)/g, (pair, name, value) => (looksGenerated(value) ? name : pair));
}

/** A run of digits is a telephone number or an ISBN, unless it is a time in seconds or milliseconds since 1970. */
function looksGenerated(word: string): boolean {
  return /^[\d-]+$/.test(word) ? /^[12]\d{9}(\d{3})?$/.test(word) : word.length >= 10 && isToken(word);
}
