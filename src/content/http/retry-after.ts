const LONGEST_MS = 7 * 24 * 3600_000;

/**
 * The wait that a Retry-After header asks for (RFC 9110, section 10.2.3), or undefined if it makes no sense.
 * A date is compared with the response's own Date where there is one, since the server's clock may be off.
 */
export function retryAfterMs(value: string | undefined, date: string | undefined, now: number): number | undefined {
  if (value === undefined) return undefined;
  const wait = /^\d+(\.\d+)?$/.test(value) ? 1000 * Number(value) : httpDate(value) - (httpDate(date ?? "") || now);
  return Number.isNaN(wait) ? undefined : Math.min(Math.max(wait, 0), LONGEST_MS);
}

/** All three forms are in GMT, though the oldest does not say so. */
function httpDate(text: string): number {
  if (!/\d\d:\d\d/.test(text)) return Number.NaN;
  return Date.parse(/\d{4}$/.test(text) && !/[+-]\d{4}$/.test(text) ? `${text} GMT` : text);
}
