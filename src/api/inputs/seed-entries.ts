import { InputError } from "../../model/errors.js";
import { parseSeed } from "../../url/seed.js";

/** A seed as a file gives it, not yet checked. */
export interface SeedEntry {
  /** A line number, or words such as "item 3". */
  place: number | string;
  url: string;
  weight?: string | number;
}

export interface SeedEntries {
  entries: SeedEntry[];
  /** The key of the column or field that gave the weights. */
  weightHeading?: string;
}

export const PAGES_HEADING = /^(?:top |landing |entry )?pages?(?: location| query string)?$/;

/** Names of a column or field of URLs, best first. */
export const URL_HEADINGS = [
  /^(?:urls?|uris?|seeds?|loc|href)$/,
  /^(?:seed|start|page|full|web ?site|site|target) (?:urls?|uris?|address|link)$/,
  /^(?:links?|address|web ?(?:sites?|pages?|address)|home ?page|adresse|webseite|lien|enlace|site web|sitio web)$/,
  /\b(?:urls?|uris?|links?|web ?sites?)\b/,
  PAGES_HEADING,
  /^(?:sites?|domains?|host(?: ?name)?s?|location|web|www)$/,
];

/** The seed, or the reason why the text is none. */
export function trySeed(text: string): URL | InputError {
  try {
    return parseSeed(text);
  } catch (error) {
    if (error instanceof InputError) return error;
    throw error;
  }
}

export function isSeed(text: string): boolean {
  // Most cells of a table are words and numbers, which are not worth an exception each.
  return /[.:]|^localhost/i.test(text) && trySeed(text) instanceof URL;
}
