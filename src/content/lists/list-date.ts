const W3C_DATE = /^(\d{4}(?:-\d\d){0,2})(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?))? ?(?:Z|UTC|GMT|([+-]\d\d):?(\d\d)?)?$/i;
const MAIL_DATE = /^(?:[a-z]+,? *)?(\d\d?[ -][a-z]{3,9}[ -]\d{2,4})(?:,? +(\d\d?:\d\d(?::\d\d)?))? *(.*)$/i;
const MAIL_ZONE = /^(?:(?:GMT|UTC?)?[+-]\d\d:?\d\d|[ECMP][SD]T)\b/i;
const LONGEST_DATE = 64;

/**
 * Milliseconds since 1970 for a date in a sitemap or feed: W3C Datetime or RFC 822.
 * A missing or unknown time zone is taken as UTC, so that the result does not depend on the machine.
 */
export function parseListDate(value: string): number | undefined {
  const text = value.trim();
  const time = text.length > LONGEST_DATE ? Number.NaN : Date.parse(withTimeZone(text));
  return Number.isNaN(time) ? undefined : time;
}

function withTimeZone(text: string): string {
  const w3c = W3C_DATE.exec(text);
  if (w3c) {
    const [, day, time = "00:00", zoneHours, zoneMinutes = "00"] = w3c;
    return `${day}T${time}${zoneHours ? `${zoneHours}:${zoneMinutes}` : "Z"}`;
  }
  const mail = MAIL_DATE.exec(text);
  if (!mail) return "";
  const [, day, time = "00:00", zone = ""] = mail;
  return `${day} ${time} ${MAIL_ZONE.exec(zone)?.[0] ?? "GMT"}`;
}
