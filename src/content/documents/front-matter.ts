import { createRequire } from "node:module";
import type { Metadata } from "../../model/document.js";
import { oneLine } from "./content.js";
import { isoDate } from "./dates.js";

export interface FrontMatter {
  title: string;
  language: string;
  metadata: Metadata;
  /** What follows the front matter. */
  body: string;
}

const LONGEST_FRONT_MATTER = 16_384;
const FENCED = /^(?:---[ \t]*\n([\s\S]*?)\n(?:---|\.\.\.)|\+\+\+[ \t]*\n([\s\S]*?)\n\+\+\+)[ \t]*(?:\n|$)/;

/** Splits off YAML front matter, or the flat `key = value` lines of TOML front matter. */
export function splitFrontMatter(text: string): FrontMatter {
  const [whole = "", yaml, toml] = FENCED.exec(text.slice(0, LONGEST_FRONT_MATTER)) ?? [];
  // TOML's strings, dates and arrays are valid YAML too.
  const fields = whole ? parseMapping(yaml ?? topLevelPairs(toml!)) : undefined;
  if (!fields) return { title: "", language: "", metadata: {}, body: text };
  return {
    title: oneLine(fields.title),
    language: oneLine(fields.lang ?? fields.language),
    metadata: {
      description: oneLine(fields.description ?? fields.summary),
      author: listOf(fields.author ?? fields.authors).join(", "),
      published: isoDate(fields.date ?? fields.published),
      modified: isoDate(fields.lastmod ?? fields.updated ?? fields.modified),
      keywords: listOf(fields.keywords ?? fields.tags),
    },
    body: text.slice(whole.length),
  };
}

function topLevelPairs(toml: string): string {
  const aboveTables = toml.split(/^\[/m)[0]!;
  return Array.from(aboveTables.matchAll(/^([\w-]+) *=(.*)/gm), ([, key, value]) => `${key}: ${value}`).join("\n");
}

/** Undefined if it is no mapping: a document may also begin with a thematic break. */
function parseMapping(source: string): Record<string, unknown> | undefined {
  // `require`, because the package should load on first use and this function is synchronous.
  const { parse }: typeof import("yaml") = createRequire(import.meta.url)("yaml");
  try {
    const value = parse(source, { schema: "failsafe", logLevel: "error", uniqueKeys: false });
    return typeof value === "object" && value !== null && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function listOf(value: unknown): string[] {
  return [value].flat().map(oneLine).filter(Boolean);
}
