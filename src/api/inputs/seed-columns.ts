// Which of a table's columns, or of an object's fields, give the seeds, where several hold addresses.

import { InputError } from "../../model/errors.js";
import { siteOf } from "../../url/domain.js";
import { parseSeed } from "../../url/seed.js";
import { bareCell, matchingHeadings } from "./table.js";

export interface SeedColumns {
  columns: number[];
  /** The column of the hosts that paths belong to. */
  hosts?: number;
  /** Another column of addresses, which the user may have meant. */
  rival?: number;
}

const PAGES_HEADING = /^(?:top |landing |entry )?pages?(?: location| query string)?$/;

/** Names of a column or field of URLs, best first. */
export const URL_HEADINGS = [
  /^(?:urls?|uris?|seeds?|loc|href)$/,
  /^(?:seed|start|page|full|web ?site|site|target) (?:urls?|uris?|address|link)$/,
  /^(?:links?|address|web ?(?:sites?|pages?|address)|home ?page|adresse|webseite|lien|enlace|site web|sitio web)$/,
  /\b(?:urls?|uris?|links?|web ?sites?)\b/,
  PAGES_HEADING,
  /^(?:sites?|domains?|host(?: ?name)?s?|location|web|www)$/,
];

const PATH = /^\/(?!\/)/;
/** Under such a heading a path needs no slash before it. */
const PATH_HEADING = /\b(?:path(?:name)?s?|slugs?)\b/;
const ADDRESS_HEADING = /\b(?:pages?|path(?:name)?s?|slugs?|urls?|uris?)\b/;
/** What stands beside a site in a directory of sites, and is none of its pages. */
const EMBEDDED_FILE = /\.(?:png|jpe?g|gif|svg|webp|avif|ico)$/i;
/** A heading with one of the first patterns says that its column is the one to crawl. */
const DECISIVE_HEADINGS = URL_HEADINGS.slice(0, 2);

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

function urlIn(cell: string): URL | undefined {
  return isSeed(cell) ? (trySeed(cell) as URL) : undefined;
}

function isPage(url: URL | undefined): url is URL {
  return url !== undefined && (url.pathname !== "/" || url.search !== "");
}

/** A cell as a URL, with the host before it if it is a path. */
export function withHost(cell: string, host: string, heading = ""): string {
  const isPath = PATH.test(cell) || (cell !== "" && PATH_HEADING.test(heading) && !cell.includes("//"));
  return isPath && isSeed(host) ? `${host.replace(/\/$/, "")}/${cell.replace(PATH, "")}` : cell;
}

/** Starts from the columns that were `found` by heading or content. One of sites gives way to one of their pages. */
export function seedColumns(headings: string[], sample: string[][], found: number[]): SeedColumns {
  const rows = sample.map((cells) => cells.map(bareCell));
  const all = [...Array(rows.reduce((widest, { length }) => Math.max(widest, length), 0)).keys()];
  const mostly = (column: number, test: (cell: string, row: string[]) => boolean): boolean => {
    const filled = rows.filter((row) => row[column]);
    return 2 * filled.filter((row) => test(row[column]!, row)).length > filled.length;
  };
  const addresses = all.filter((column) => mostly(column, (cell) => PATH.test(cell) || isSeed(cell)));
  const holdsSites = (column: number): boolean =>
    addresses.includes(column) && !rows.some(({ [column]: cell = "" }) => PATH.test(cell) || isPage(urlIn(cell)));
  const isBelow = (column: number, sites: number): boolean =>
    !holdsSites(column) &&
    mostly(column, (cell, { [sites]: host = "" }) => {
      const [page, site] = [urlIn(withHost(cell, host, headings[column])), urlIn(host)];
      if (!page || !site || EMBEDDED_FILE.test(page.pathname)) return false;
      return `.${siteOf(page.origin)}`.endsWith(`.${siteOf(site.origin)}`);
    });

  const named = [...new Set(matchingHeadings(headings, [...URL_HEADINGS, ADDRESS_HEADING]))];
  const ranked = [...new Set([...named, ...all])];
  const pairs = ranked
    .filter(holdsSites)
    .flatMap((hosts) => ranked.filter((pages) => isBelow(pages, hosts)).map((pages) => ({ hosts, pages })));
  const decisive = DECISIVE_HEADINGS.map((pattern) => matchingHeadings(headings, [pattern])).find(
    ({ length }) => length,
  );
  const isDecided = decisive?.length === 1 && decisive[0] === found[0];
  // Under any other heading may stand a site's sitemap, its page of jobs, or its folder on a server.
  const isSure = ({ pages }: { pages: number }): boolean =>
    found.includes(pages) || [PAGES_HEADING, PATH_HEADING, /^$/].some((pattern) => pattern.test(headings[pages] ?? ""));
  const [pair] = [
    ...pairs.filter((each) => found.some((column) => column === each.pages || column === each.hosts) && isSure(each)),
    ...pairs.filter(({ hosts }) => found.includes(hosts) && !isDecided),
  ].sort((a, b) => Number(found.includes(b.pages)) - Number(found.includes(a.pages)));
  const columns = pair ? [...new Set(found.map((column) => (column === pair.hosts ? pair.pages : column)))] : found;
  const isGuess = pair && !isSure(pair);
  const rivals = addresses.filter((column) => !columns.includes(column) && (isGuess || column !== pair?.hosts));
  // Beside full URLs, a column without a heading of ours holds names such as "Node.js".
  const rival = rivals.find((column) => isGuess || named.includes(column) || !holdsSites(column));
  return { columns, hosts: pair?.hosts, rival: isDecided ? undefined : rival };
}

/** The warning about a `rival`. `names` are the headings or the keys. */
export function rivalWarning({ columns, rival }: SeedColumns, names: string[]): string {
  const nameOf = (column: number): string => (names[column] ? `"${names[column]}"` : `column ${column + 1}`);
  return `the URLs are taken from ${nameOf(columns[0]!)}, not from ${nameOf(rival!)}. To choose, name just one of them "url".`;
}
