import { UrlListReader } from "../../content/lists/sitemap.js";
import { InputError } from "../../model/errors.js";
import { quoteUrl } from "../../url/seed.js";
import { isSeed, rivalWarning, seedColumns, trySeed, URL_HEADINGS, withHost } from "./seed-columns.js";
import { seedsInJson } from "./seed-json.js";
import { bareCell, matchingHeadings, readTable, SAMPLE } from "./table.js";
import { decodeTextFile, Warnings } from "./text-file.js";
import { WEIGHT_HEADINGS, weightReader } from "./weights.js";

export interface Seed {
  url: string;
  weight?: number;
}

export interface SeedList {
  seeds: Seed[];
  warnings: string[];
}

/** A seed as a file gives it, not yet checked. */
export interface SeedEntry {
  /** A line number, or words such as "item 3". */
  position: number | string;
  url: string;
  weight?: string | number;
}

export interface SeedEntries {
  entries: SeedEntry[];
  /** The key of the column or field that gave the weights. */
  weightHeading?: string;
}

/** A bracket that begins JSON, and not a Markdown link, an IPv6 address or a section title. */
const JSON_START = /^(?:\{|\[\s*(?:["'“{[\]]|\/[/*]|$))/;
/** Stands in for the URL that a sitemap file lacks, so that its relative entries can be named in warnings. */
const NO_ORIGIN = "https://relative.invalid";

/** The seeds in a list, a table, JSON, a sitemap or a feed, told apart by content. Each URL comes once, in order. */
export function parseSeedList(bytes: Uint8Array, name: string): SeedList {
  const warnings = new Warnings(name);
  const seeds = seedsIn(decodeTextFile(bytes, name, "CSV or plain text"), name, warnings);
  if (seeds.length === 0)
    throw warnings.nothingUsable("URL", "Put one on each line, such as https://example.com/docs/");
  return { seeds, warnings: warnings.messages };
}

/** The same for what was typed or pasted, which may give no seed at all. A single line needs no number. */
export function readSeedText(text: string): { seeds: string[]; warnings: string[] } {
  const [name, isOneLine] = ["The list", !text.trim().includes("\n")];
  const warnings = new Warnings(name);
  const seeds = seedsIn(decodeTextFile(Buffer.from(text), name, "plain text"), name, warnings).map(({ url }) => url);
  return {
    seeds,
    warnings: warnings.messages.map((message) => (isOneLine ? message.replace(`${name}, line 1: `, "") : message)),
  };
}

function seedsIn(text: string, name: string, warnings: Warnings): Seed[] {
  const { entries, weightHeading } = readEntries(text, name, warnings);
  const weightOf = entryWeights(entries, weightHeading ?? "", warnings);

  const seeds = new Map<string, Seed>();
  for (const entry of entries) {
    const url = trySeed(entry.url);
    if (url instanceof InputError) {
      warnings.add(entry.position, url.message);
      continue;
    }
    const seed = seeds.get(url.href) ?? { url: url.href };
    const weight = weightOf(entry);
    if (weight !== undefined) seed.weight = Math.max(weight, seed.weight ?? 0);
    seeds.set(url.href, seed);
  }
  return [...seeds.values()];
}

function readEntries(text: string, name: string, warnings: Warnings): SeedEntries {
  const content = text.replace(/^[ \t]*(?:#|\/\/ ).*/gm, "").trimStart();
  if (JSON_START.test(content)) return seedsInJson(text, name, warnings);
  if (/^<(?!https?:|[\w.-]+\.\w+[/>])/i.test(content)) return seedsInXml(text, name, warnings);
  return seedsInTable(text, name, warnings);
}

function seedsInXml(text: string, name: string, warnings: Warnings): SeedEntries {
  const reader = new UrlListReader({ url: `${NO_ORIGIN}/`, charset: "utf-8", plainText: false });
  reader.write(Buffer.from(text));
  const { format, entries, cut } = reader.end();
  if (!format) {
    throw new InputError(`${name} is HTML or XML, but no sitemap or feed. Give a file with a URL on each line.`);
  }
  if (cut) warnings.add("at the limit", `the rest is ignored (${cut}). Split the file, or make it a plain list.`);
  else if (!/<\/(?:\w+:)?(?:urlset|sitemapindex|rss|rdf|feed)\s*>/i.test(text)) {
    warnings.add("at the end", "the file breaks off, so URLs may be missing. Download it again.");
  }

  const wanted = entries.filter(({ kind }) => kind === (format === "sitemap-index" ? "sitemap" : "page"));
  return {
    entries: wanted.flatMap(({ href }, index) => {
      const position = `entry ${index + 1}`;
      if (!href.startsWith(NO_ORIGIN)) return [{ position, url: href }];
      warnings.add(position, `${quoteUrl(href.slice(NO_ORIGIN.length))} is relative. Write it in full, with https://.`);
      return [];
    }),
  };
}

function entryWeights(
  entries: SeedEntry[],
  heading: string,
  warnings: Warnings,
): (entry: SeedEntry) => number | undefined {
  const written = entries.flatMap(({ weight }) => (typeof weight === "string" ? [weight] : []));
  const read = weightReader(written, heading);
  return ({ position, weight }) => {
    if (weight === undefined || weight === "") return undefined;
    if (typeof weight === "number" && weight >= 0 && Number.isFinite(weight)) return weight;
    const { value, guessed } = read(String(weight));
    const shown = quoteUrl(String(weight));
    if (value === undefined)
      warnings.add(position, `the weight ${shown} is not a number from 0 up, so the URL has none.`);
    else if (guessed)
      warnings.add(position, `the weight ${shown} is read as ${value}. Write it without a thousands mark.`);
    return value;
  };
}

/** The seeds of a plain list or of a CSV or TSV table. */
function seedsInTable(text: string, name: string, warnings: Warnings): SeedEntries {
  const kind = { headings: URL_HEADINGS, isValue: (cell: string): boolean => isSeed(bareCell(cell)) };
  const { rows, columns: found, headings, separator } = readTable(text.split("\n"), name, kind, warnings);
  const sample = rows.slice(0, SAMPLE).map(({ cells }) => cells);
  const chosen = seedColumns(headings, sample, found);
  const { columns, hosts = -1 } = chosen;
  if (chosen.rival !== undefined) warnings.add(rows[0]!.line, rivalWarning(chosen, headings));
  const weightColumn = matchingHeadings(headings, WEIGHT_HEADINGS).find((column) => !columns.includes(column)) ?? -1;

  const entries: SeedEntry[] = [];
  for (const { line, cells } of rows) {
    const host = bareCell(cells[hosts] ?? "");
    const addresses =
      cells.length === 1 ? cells : columns.map((column) => withHost(cells[column] ?? "", host, headings[column]));
    const urls = addresses.map(bareCell).filter((cell) => cell !== "" && !/^:?-{3,}:?$/.test(cell));
    if (addresses.every((cell) => cell === "")) warnings.add(line, "this row has no URL.");
    for (const cell of urls) {
      for (const url of urlsInCell(cell, separator === undefined, line, warnings)) {
        entries.push({ position: line, url, weight: cells[weightColumn] });
      }
    }
  }
  return { entries, weightHeading: headings[weightColumn] };
}

/** A line may hold several URLs, or one among words. In a table's cell, a space may be part of the URL. */
function urlsInCell(cell: string, isWholeLine: boolean, line: number, warnings: Warnings): string[] {
  const words = cell.split(/\s+/).map((word) => bareCell(word.replace(/[,;]$/, "")));
  if (words.length === 1) return [cell];
  const full = words.filter((word) => /^https?:\/\//i.test(word));
  // A URL that is not valid up to the space may have the space in its password, which no warning must show.
  if (!full.every(isSeed)) return [cell];
  if (full.length === words.length) return full;
  if (!isWholeLine) return [cell];
  if (words.every((word) => isSeed(word))) return words;

  const urls = full.length > 0 ? full : words.slice(0, 1).filter(isSeed);
  const last = urls.at(-1);
  if (last === undefined) return [cell];
  if (last !== words.at(-1)) {
    warnings.add(
      line,
      `the text after ${quoteUrl(last)} is ignored. Write a space in a URL as %20, a comment after #.`,
    );
  }
  return urls;
}
