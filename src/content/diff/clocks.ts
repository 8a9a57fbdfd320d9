/** A text and when it was fetched. */
export interface Reading {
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
export function clocksIn(before: Reading, after: Reading): [Stamp[], Stamp[]] {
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
