import { duration, type Parser, refuse } from "../../model/option-values.js";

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
