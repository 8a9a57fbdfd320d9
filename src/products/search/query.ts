import { hasEnding, hasUnspaced, segmentsOf, signedNames, spaced, tokensOf } from "./words.js";

export const FILTER_NAMES = ["site", "lang", "type", "kind"] as const;
type FilterName = (typeof FILTER_NAMES)[number];

export interface Filter {
  name: FilterName;
  value: string;
  negated: boolean;
}

/** A query in no engine's syntax. Each string is as it was typed, in lower case, and its words must stand together. */
export interface Query {
  /** Any of these may match, and each adds to the score. */
  terms: string[];
  /** All of these must match. */
  phrases: string[];
  excluded: string[];
  /** The signed names and the file names among its terms and phrases. The pages that have one come first. */
  literals: string[];
  /** A short query as it was typed, stop words too. A page that has it whole ranks higher. */
  whole?: string;
  /** Of those with one name, any may hold; none of the negated may. */
  filters: Filter[];
  /** Which pages marked noindex may match. Without it, they are like any other. */
  noindex?: "none" | "only";
  /** A query has no language of its own, so its words are stemmed in each of these. */
  languages?: string[];
}

const MAX_PARTS = 48;
const MAX_QUERY_LENGTH = 4000;
const MAX_WHOLE_TERMS = 5;
const PART = /(-?)(?:(site|lang|type|kind):)?(?:"([^"]*)"|([^\s"]+))/gi;
const KOREAN_PARTICLE = /(?<=[가-힣]{2})(?:에서|으로|[은는이가을를의에와과로])$/;

const STOP_WORDS = new Set(
  `a about an and any are as at be been but by can could did do does for from had has have how i if in into is it its
  may me my of on or should so such than that the their them then there these they this those to was we were what when
  where which while who why will with would you your`.split(/\s+/),
);

/** Without the punctuation of the sentence around it. */
function trimmed(typed: string): string {
  return typed.replace(/^[\s([{'‘`]+|(?<![\s)\]}'’`,.;:!?])[\s)\]}'’`,.;:!?]+$/g, "").toLowerCase();
}

function hasWords(text: string): boolean {
  return tokensOf(spaced(text)).length > 0;
}

function literalsIn(term: string): string[] {
  const fileName = term.slice(term.lastIndexOf("/") + 1);
  return [...signedNames(term), ...(hasEnding(fileName) ? [fileName] : [])];
}

/** What is typed without spaces may be several words, of which a page need not have all. */
function withParts(term: string): string[] {
  if (!hasUnspaced(term)) return [term];
  const parts = segmentsOf(term).map((segment) => segment.replace(KOREAN_PARTICLE, ""));
  return [term, ...parts.filter((part) => part.length > 1 && hasWords(part) && !/^[ぁ-ゖ]{2}$/.test(part))];
}

/** Any text is a query: what is not syntax is words, and a quotation mark without its partner is ignored. */
export function parseQuery(text: string): Query {
  const query: Pick<Query, "phrases" | "excluded" | "filters"> = { phrases: [], excluded: [], filters: [] };
  const loose: string[] = [];
  const typed = text.slice(0, MAX_QUERY_LENGTH).replace(/[“”„]/g, '"');
  for (const [, minus, name, quoted, bare] of typed.matchAll(PART)) {
    const value = quoted ?? bare!;
    const words = trimmed(value.normalize());
    if (name) query.filters.push({ name: name.toLowerCase() as FilterName, value, negated: minus !== "" });
    else if (!hasWords(words)) continue;
    // Two dashes start the name of a flag, which is what a manual is searched for.
    else if (minus && !bare?.startsWith("-")) query.excluded.push(words);
    else (quoted === undefined ? loose : query.phrases).push(words);
  }
  const telling = loose.filter((term) => !STOP_WORDS.has(term));
  const terms = telling.length + query.phrases.length > 0 ? telling : loose;
  const few = <Part>(parts: Part[]): Part[] => [...new Set(parts)].slice(0, MAX_PARTS);
  const whole = loose.length > 1 && loose.length <= MAX_WHOLE_TERMS ? loose.join(" ") : undefined;
  return {
    terms: few(terms.flatMap(withParts)),
    phrases: few(query.phrases),
    excluded: few(query.excluded),
    literals: few([...loose, ...query.phrases, whole ?? ""].flatMap(literalsIn)),
    whole,
    filters: few(query.filters),
  };
}
