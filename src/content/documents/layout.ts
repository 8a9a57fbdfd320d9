// From lines placed on pages, as PDF and PostScript have them, to paragraphs and headings.
import type { Block } from "./content.js";

/** A line of text. Lengths are in any one unit, and `y` grows towards either end of the page. */
export interface Line {
  text: string;
  x: number;
  y: number;
  width: number;
  /** The font size of most of its text. */
  size: number;
}

export const LIST_MARKER = /^(?:[•◦▪‣●·]|[-*+–] |\(?(?:\d{1,3}|[a-z])[.)] )/u;
const SENTENCE_END = /[.!?:。！？]["'”’)\]]?$/u;
const CONTENTS_LEADER = /(?:\. ?){5}/;
/** How much larger than the body's text a heading is. */
const PROMINENT = 1.15;
const MAX_HEADING_LENGTH = 200;

/** Lines are taken in the order given: programs draw them in reading order, column by column. */
export function blocksOfPages(allPages: Line[][]): Block[] {
  const pages = withoutRunningHeads(allPages);
  const lines = pages.flat();
  const bodySize = commonSize(lines);
  const leading = commonLeading(lines);
  const pageStarts = new Set(pages.map((page) => page[0]));

  const paragraphs: Line[][] = [];
  for (const [index, line] of lines.entries()) {
    const above = lines[index - 1];
    const nearby = lines.slice(Math.max(0, index - 3), index + 2);
    if (above && continues(above, line, { leading, nearby, newPage: pageStarts.has(line) })) {
      paragraphs.at(-1)!.push(line);
    } else {
      paragraphs.push([line]);
    }
  }

  const joiner = new LineJoiner(lines.map((line) => line.text));
  return paragraphs.map((paragraph) => {
    const text = joiner.join(paragraph.map((line) => line.text));
    const scale = paragraph[0]!.size / bodySize;
    if (scale < PROMINENT || !couldBeHeading(text) || SENTENCE_END.test(text)) return { text };
    return { text, level: scale >= 1.7 ? 1 : scale >= 1.35 ? 2 : 3 };
  });
}

/** The first run of the largest text on a page, unless all of the page is about that large. */
export function prominentText(page: Line[]): string {
  const worded = page.filter((line) => couldBeHeading(line.text));
  const largest = worded.reduce((most, line) => Math.max(most, line.size), 0);
  const isLargest = (line: Line): boolean => line.size >= largest * 0.98;
  // On a title page the title may be most of the text, so it is compared with the rest.
  const others = page.filter((line) => !isLargest(line));
  const largeLines = worded.filter(isLargest);
  const bodySize = commonSize(largeLines.length > 4 ? page : others);
  if (largest < (others.length > 0 ? bodySize * PROMINENT : 16)) return "";

  const run: Line[] = [];
  for (const line of page.slice(page.indexOf(largeLines[0]!))) {
    const above = run.at(-1);
    if (above && (!isLargest(line) || Math.abs(above.y - line.y) > largest * 2)) break;
    if (run.push(line) > 4) return "";
  }
  const texts = run.map((line) => line.text);
  return new LineJoiner(texts).join(texts);
}

function couldBeHeading(text: string): boolean {
  return text.length <= MAX_HEADING_LENGTH && /\p{L}{2}/u.test(text) && !CONTENTS_LEADER.test(text);
}

interface Surroundings {
  leading: number;
  nearby: Line[];
  newPage: boolean;
}

function continues(above: Line, line: Line, { leading, nearby, newPage }: Surroundings): boolean {
  if (Math.abs(line.size - above.size) > above.size * 0.12 || CONTENTS_LEADER.test(above.text)) return false;
  const ending = above.text.slice(-3);
  const endsSentence = SENTENCE_END.test(ending);
  const startsSmall = /^\p{Ll}/u.test(line.text);
  if (startsSmall && /\p{L}[-\u00ad\u2010]$/u.test(ending)) return true;
  if (LIST_MARKER.test(line.text)) return false;

  // A line that stops well short of its neighbours was ended on purpose; so are lines of a word or two.
  const measure = nearby.reduce((widest, { width }) => Math.max(widest, width), above.size * 12);
  if (above.width < measure * (endsSentence ? 0.85 : 0.7)) return false;

  const gap = Math.abs(above.y - line.y) / above.size;
  const newColumn = gap > leading * 8 && line.x > above.x + above.width;
  if (newPage || newColumn) return startsSmall && !endsSentence;
  if (gap > leading * 1.18) return false;
  return startsSmall || !(endsSentence && line.x - above.x > line.size * 0.8);
}

function commonSize(lines: Line[]): number {
  return heaviest(lines.map((line) => [line.size, line.text.length])) ?? 1;
}

/** The usual distance between the lines of a paragraph, in font sizes. */
function commonLeading(lines: Line[]): number {
  const gaps = lines.slice(1).map((line, index): [number, number] => {
    const above = lines[index]!;
    // Long lines count for more, since they are the ones that wrap, and most of all in mid-sentence.
    return [Math.abs(above.y - line.y) / line.size, above.text.length * (/^\p{Ll}/u.test(line.text) ? 5 : 1)];
  });
  return heaviest(gaps.filter(([gap]) => gap >= 0.9 && gap <= 2.5)) ?? 1.2;
}

/** The value with the most weight, to the nearest 0.05. */
export function heaviest(weighted: Array<[value: number, weight: number]>): number | undefined {
  const totals = new Map<number, number>();
  let best: number | undefined;
  for (const [value, weight] of weighted) {
    const rounded = Math.round(value * 20) / 20;
    totals.set(rounded, (totals.get(rounded) ?? 0) + weight);
    if (best === undefined || totals.get(rounded)! > totals.get(best)!) best = rounded;
  }
  return best;
}

/** Drops page numbers, and lines that open or close several pages at one height and differ only in their numbers. */
function withoutRunningHeads(pages: Line[][]): Line[][] {
  const keyOf = (line: Line): string => `${Math.round(line.y)} ${line.text.replace(/\d+|^[ivxl]+$/g, "#")}`;
  const edgesOf = (page: Line[]): Line[] => {
    const outermost = page.toSorted((a, b) => a.y - b.y);
    return page.length < 3 ? [] : [outermost[0]!, outermost.at(-1)!];
  };
  const edges = pages.flatMap(edgesOf);
  const repeats = new Map<string, number>();
  for (const key of edges.map(keyOf)) repeats.set(key, (repeats.get(key) ?? 0) + 1);
  const bodySize = commonSize(pages.flat());
  const running = new Set(edges.filter((line) => repeats.get(keyOf(line))! >= 3 && line.size < bodySize * PROMINENT));
  return pages.map((page) => page.filter((line) => !running.has(line)));
}

const WORD = /\p{L}{1,60}(?:-\p{L}{1,60}){0,8}/gu;
const BROKEN_WORD = /(\p{L}+)[-\u00ad\u2010]$/u;
const UNSPACED_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\u3001-\u303f\u30fc\uff01-\uff60]/u;
const MAX_WORD_LENGTH = 60;

/** Joins the lines of a paragraph. The document's own words tell "well-|known" from "har-|bour". */
export class LineJoiner {
  readonly #words = new Set<string>();

  constructor(allLines: Iterable<string>) {
    for (const line of allLines) {
      for (const word of line.toLowerCase().match(WORD) ?? []) this.#words.add(word);
    }
  }

  join(lines: string[]): string {
    return lines.map((line, index) => this.#withEnding(line, lines[index + 1])).join("");
  }

  #withEnding(line: string, next: string | undefined): string {
    if (next === undefined) return line;
    if (UNSPACED_SCRIPT.test(line.slice(-1)) && UNSPACED_SCRIPT.test(next.slice(0, 1))) return line;
    const head = BROKEN_WORD.exec(line.slice(-MAX_WORD_LENGTH))?.[1];
    if (!head) return /\S[-–—]$/.test(line.slice(-2)) ? line : `${line} `;
    const tail = /^\p{L}*/u.exec(next.slice(0, MAX_WORD_LENGTH))![0];
    return line.endsWith("\u00ad") || this.#isOneWord(head, tail) ? line.slice(0, -1) : line;
  }

  #isOneWord(head: string, tail: string): boolean {
    if (tail === "") return false;
    if (this.#words.has(`${head}${tail}`.toLowerCase())) return true;
    return /^\p{Ll}/u.test(tail) && !this.#words.has(`${head}-${tail}`.toLowerCase());
  }
}
