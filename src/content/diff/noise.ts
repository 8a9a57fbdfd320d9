import { isToken } from "../../url/patterns.js";
import { clocksIn, type Reading } from "./clocks.js";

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
