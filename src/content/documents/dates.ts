// Year, month, day, hour, minute, second and zone, with the separators of ISO 8601, EXIF, PDF or none.
const NUMERIC_DATE =
  /^(?:D:)?(\d{4})(?:[-:/]?(\d\d)(?:[-:/]?(\d\d)(?:[T ]?(\d\d):?(\d\d)(?::?(\d\d)(?:\.\d+)?)? ?(Z|[+-]\d\d(?:[:']?\d\d)?)?)?)?)?(?:00'00)?'?$/;
const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/** A document's date in ISO 8601, as precise as it was given. A time without a zone stays without one. */
export function isoDate(value: unknown): string | undefined {
  if (typeof value !== "string" && typeof value !== "number") return undefined;
  const text = String(value).trim();
  if (text.length > 80) return undefined;
  const [, year, month, day, hour, minute, second, zone] = NUMERIC_DATE.exec(spelledToNumeric(text)) ?? [];
  if (!year || year === "0000") return undefined;
  const date = [year, month, day].filter(Boolean).join("-");
  const iso = hour ? `${date}T${hour}:${minute}:${second ?? "00"}${isoZone(zone)}` : date;
  return Number.isNaN(Date.parse(iso)) ? undefined : iso;
}

function isoZone(zone: string | undefined): string {
  if (!zone || zone === "Z") return zone ?? "";
  return `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : "00"}`;
}

/** Reduces "Tue Mar  7 09:38:58 2023" or "7 March 2023" to its day. */
function spelledToNumeric(text: string): string {
  const words = text.toLowerCase().split(/[\s,]+/);
  const month = MONTHS.findIndex((name) => words.some((word) => word.startsWith(name))) + 1;
  const day = words.find((word) => /^\d\d?$/.test(word));
  const year = words.find((word) => /^\d{4}$/.test(word));
  if (!month || !year) return text;
  return `${year}${String(month).padStart(2, "0")}${day?.padStart(2, "0") ?? ""}`;
}
