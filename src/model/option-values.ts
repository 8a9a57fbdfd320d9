import { InputError } from "./errors.js";

/** Checks a value from a flag, a file or a program. It throws an `InputError` that continues the setting's name. */
export type Parser<T> = (value: unknown) => T;

/** Runs a check, and puts the name of what was checked before its complaint. */
export function naming<T>(subject: string, check: () => T): T {
  try {
    return check();
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${subject} ${error.message}`) : error;
  }
}

export function refuse(expected: string, value: unknown): never {
  throw new InputError(`must be ${expected}, not ${typeof value === "number" ? value : JSON.stringify(value)}.`);
}

/** A number, or text that spells one with an optional unit. */
function quantity(value: unknown, units: Readonly<Record<string, number>>): number {
  if (typeof value === "number") return value;
  const [, digits, unit = ""] = /^(\d[\d_]*(?:\.\d*)?|\.\d+) ?([a-z/]*)$/i.exec(String(value).trim()) ?? [];
  // In many languages 10.000 is ten thousand.
  if (unit === "" && /^[1-9]\d{0,2}\.\d{3}$/.test(digits ?? ""))
    throw new InputError(
      `is ${digits}, which can be read in two ways. Write ${digits!.replace(".", "")} or ${Number(digits)}.`,
    );
  const factor = unit === "" ? 1 : units[unit.toLowerCase()];
  return digits && typeof value === "string" && factor ? Number(digits.replaceAll("_", "")) * factor : Number.NaN;
}

/** Nobody means half a byte or half a millisecond, so a fraction without a unit was meant in a larger one. */
function refuseBareFraction(value: unknown, unit: string, larger: string): void {
  const number = Number(value);
  if (number > 0 && number % 1 > 0)
    throw new InputError(
      `counts ${unit} unless it has a unit, and ${number} is no whole number. Did you mean ${number}${larger}?`,
    );
}

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): Parser<number> {
  const range = most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${most}`;
  return (value) => {
    const number = quantity(value, {});
    return Number.isInteger(number) && number >= least && number <= most
      ? number
      : refuse(`a whole number ${range}`, value);
  };
}

const SIZE_UNITS: Record<string, number> = { b: 1 };
for (const [index, prefix] of [..."kmgt"].entries()) {
  SIZE_UNITS[prefix] = SIZE_UNITS[`${prefix}b`] = 1000 ** (index + 1);
  SIZE_UNITS[`${prefix}ib`] = 1024 ** (index + 1);
}

export const size: Parser<number> = (value) => {
  const bytes = Math.round(quantity(typeof value === "string" ? value.replace(/\/s$/, "") : value, SIZE_UNITS));
  refuseBareFraction(value, "bytes", "MB");
  return bytes >= 1 && Number.isFinite(bytes) ? bytes : refuse("a size such as 500kB, 5MB or 2GiB", value);
};

const MILLISECONDS = { ms: 1, s: 1e3, sec: 1e3, m: 6e4, min: 6e4, h: 36e5, d: 864e5, w: 6048e5 };

/** A time in `unit`, which is also what a bare number means. */
export function duration(unit: "ms" | "s", { zero = false, mostMs = Infinity } = {}): Parser<number> {
  const units = Object.fromEntries(Object.entries(MILLISECONDS).map(([name, ms]) => [name, ms / MILLISECONDS[unit]]));
  const expected =
    unit === "s"
      ? "a number of seconds, or a time such as 90s, 15m or 2h"
      : "a number of milliseconds, or a time such as 2s";
  return (value) => {
    const time = quantity(value, units);
    if (unit === "ms") refuseBareFraction(value, "milliseconds", "s");
    if (!(time > 0 || (zero && time === 0)) || !Number.isFinite(time)) return refuse(expected, value);
    return time * MILLISECONDS[unit] <= mostMs ? time : refuse(`at most ${mostMs / MILLISECONDS[unit]} ${unit}`, value);
  };
}

const AGO = duration("s");
const LONG_UNITS = /\s*(s)ec(?:ond)?s?$|\s*(m)in(?:ute)?s?$|\s*(h)ours?$|\s*(d)ays?$|\s*(w)eeks?$/i;

/** A point in time, as milliseconds: a `Date`, ISO 8601 (in the local zone unless it names one), or a time ago such as `2h`. */
export const moment: Parser<number> = (value) => {
  const text = String(value).trim();
  const iso = /^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d.*)?$/.test(text)
    ? text.replace(" ", "T").replace(/^.{10}$/, "$&T00:00")
    : undefined;
  const ago = text.replace(/\s+ago$/i, "").replace(LONG_UNITS, "$1$2$3$4$5");
  // `Date.parse` would take 31 February for a day in March.
  const day = text.slice(0, 10);
  const exists = iso !== undefined && new Date(day).toJSON()?.startsWith(day);
  let time = value instanceof Date || typeof value === "number" ? Number(value) : Date.parse(exists ? iso : "");
  if (/^[\d.]+(ms|[smhdw])$/i.test(ago)) time = Date.now() - 1000 * AGO(ago);
  return Number.isFinite(time)
    ? time
    : refuse("a date such as 2025-03-31 or 2025-03-31T18:00Z, or a time ago such as 2h or 7d", value);
};

/** Also takes `none`, which lifts a limit that was stored. */
export function limit(parse: Parser<number>): Parser<number> {
  return (value) => (value === Infinity || value === "none" ? Infinity : parse(value));
}

export function listed(words: readonly string[], conjunction: string): string {
  return words.length > 1 ? `${words.slice(0, -1).join(", ")} ${conjunction} ${words.at(-1)}` : words.join();
}

export function choice<const T extends string>(choices: readonly T[]): Parser<T> {
  return (value) =>
    choices.find((each) => each === String(value).toLowerCase()) ?? refuse(listed(choices, "or"), value);
}

export const toggle: Parser<boolean> = (value) => {
  if (/^(true|yes|on|1)$/i.test(String(value))) return true;
  return /^(false|no|off|0)$/i.test(String(value)) ? false : refuse("true or false", value);
};

export const text: Parser<string> = (value) => {
  const line = typeof value === "string" ? value.trim() : "";
  return line && !/\p{Cc}/u.test(line) ? line : refuse("one line of text", value);
};

/** One value or several. */
export function listOf<T>(parse: Parser<T>): Parser<T[]> {
  return (value) => (Array.isArray(value) ? value : [value]).map((each) => parse(each));
}

/** The candidate that is a slip of the fingers away, if there is one. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  const ranked = candidates.map((candidate) => ({
    candidate,
    edits: editDistance(word.toLowerCase(), candidate.toLowerCase()),
  }));
  const [best] = ranked.sort((a, b) => a.edits - b.edits);
  if (best && best.edits <= Math.max(2, word.length / 3)) return best.candidate;
  return ranked.find(
    ({ candidate }) =>
      word.toLowerCase().includes(candidate.toLowerCase()) || candidate.toLowerCase().includes(word.toLowerCase()),
  )?.candidate;
}

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 1; i <= a.length; i++) {
    const next = [i];
    for (let j = 1; j <= b.length; j++) {
      next[j] = Math.min(row[j]! + 1, next[j - 1]! + 1, row[j - 1]! + (a[i - 1] === b[j - 1] ? 0 : 1));
    }
    row = next;
  }
  return row[b.length]!;
}

export function flagOf(name: string): string {
  return `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

/** A host with any explicit port, also from a whole URL. */
export const hostName: Parser<string> = (value) => {
  const given = String(value);
  return URL.parse(given.includes("://") ? given : `http://${given}`)?.host ?? given;
};
