import punycode from "punycode.js";
import type { Page, PageDetails } from "../server/api/schemas.js";

const SIZE_UNITS = ["B", "kB", "MB", "GB", "TB"];
const counts = new Intl.NumberFormat("en");
const roughly = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const times = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const roughTimes = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const count = (number: number): string => counts.format(number);
export const rate = (number: number): string => roughly.format(number);
export const moment = (time: string): string => times.format(new Date(time));

export const period = (from: string, to: string): string => roughTimes.formatRange(new Date(from), new Date(to));

export function counted(number: number, one: string, many = `${one}s`): string {
  return `${count(number)} ${number === 1 ? one : many}`;
}

export function pace(perSecond: number): string {
  const figure = rate(perSecond);
  return `${figure} ${figure === "1" ? "URL" : "URLs"} a second`;
}

export function size(bytes: number): string {
  const power = Math.min(SIZE_UNITS.length - 1, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return `${roughly.format(bytes / 1000 ** power)} ${SIZE_UNITS[power]}`;
}

export function duration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  if (seconds < 60) return `${seconds} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** Without its scheme, and with its letters unescaped, in the host too. Spaces and invisible marks stay escaped. */
export function shortUrl(url: string): string {
  const short = url.replace(/^https?:\/\//, "");
  try {
    const readable = decodeURI(short.replace(/^[^/:]+/, punycode.toUnicode));
    return readable.replace(/[\p{C}\p{Z}]/gu, encodeURIComponent);
  } catch {
    return short;
  }
}

export function isWebUrl(url: string): boolean {
  return /^https?:\/\//i.test(url);
}

export type Reason = NonNullable<Page["reason"]>;

export const REASONS: Record<Reason, string> = {
  network: "Connection error",
  dns: "Unknown host",
  tls: "Certificate error",
  timeout: "Timed out",
  "too-large": "Too large",
  truncated: "Cut short",
  "bad-response": "Unreadable answer",
  "redirect-loop": "Redirect loop",
  "server-error": "Server error",
  outage: "Site was down",
  blocked: "Bot wall",
  robots: "Closed by robots.txt",
  nofollow: "Marked nofollow",
  scope: "Outside the crawl",
  excluded: "Filtered out",
  extension: "Image, style or script",
  depth: "Too deep",
  trap: "In a trap",
  duplicate: "Another spelling",
  "no-content": "Of a kind without content",
  "private-address": "Private address",
  action: "Would act on the site",
  limit: "Over a limit",
  gone: "Removed",
  pruned: "Pruned",
};

export const TYPES: Record<NonNullable<Page["type"]>, string> = {
  html: "Pages",
  image: "Images",
  pdf: "PDF",
  word: "Documents",
  spreadsheet: "Spreadsheets",
  presentation: "Slides",
  epub: "E-books",
  text: "Text",
  audio: "Audio",
  video: "Video",
  postscript: "PostScript",
};

export const STATES: Record<Page["state"], string> = {
  fetched: "Fetched",
  queued: "Queued",
  failed: "Failed",
  skipped: "Skipped",
  retired: "Retired",
};

/** The kinds of fetched page that search and text exports leave out. */
export const UNLISTED: Record<NonNullable<PageDetails["unlisted"]>, string> = {
  noindex: "marked noindex",
  copies: "with the content of another",
  soft404: "saying that it does not exist",
  listings: "only listing a form's results",
};

/** Of the URLs that are so many links from the start. */
export function depthName(least: number, most: number | undefined): string {
  if (most === undefined) return `${least} or more away`;
  return most === 0 ? "Start" : `${least === most ? least : `${least} to ${most}`} away`;
}
