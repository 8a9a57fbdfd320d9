// Whether a page says anything that another does not. Sketches only estimate that, so this reads both.

import { extractPage } from "../../content/extract/page.js";
import { decodeText } from "../../content/text/charset.js";
import type { RunContext } from "../../core/context.js";
import { LIMITS } from "../../model/limits.js";
import type { VisitRecord } from "../../model/records.js";
import { documentOf } from "../../model/records.js";
import { targetOf } from "../../url/key.js";
import { rowsOf, showsClock } from "./facts.js";

/** What a page says. */
export interface Statement {
  /** Its main content, a block to a line. */
  lines: string[];
  /** The names of the files that this content shows and links to. */
  targets: string;
  /** Each row with a number and each filled field, anywhere on the page. A price is often set apart from the main text. */
  figures: Set<string>;
}

/** A credit or a date. It must also be small beside the text. */
const LINE = { characters: 300, share: 0.2 };
const TARGET = /(!?)\[[^\]\n]{0,500}\]\(<?([^\s)>]+)/g;

export async function statementOf({ plan }: RunContext, url: string, stored: VisitRecord): Promise<Statement> {
  const visit = documentOf(stored);
  const { body } = await plan.reread(url, visit, LIMITS.parsedBytes);
  const source = decodeText(body, visit.charset ?? "utf-8");
  if (visit.type !== "html") return { lines: source.split("\n"), targets: "", figures: new Set() };
  const { text, markdown, note } = extractPage(source, { url });
  const targets = [...markdown.matchAll(TARGET)]
    .filter(([, , target]) => target!.split(/[?#]/)[0] !== url.split("?")[0])
    .map(([, isPicture, target]) => (isPicture ? target! : target!.split(/[?#;]/)[0]!).split("/").at(-1));
  const figures = rowsOf(source)
    .rows.filter(({ text: row, isValue }) => isValue || /\d/.test(row))
    .map((row) => row.text)
    .filter((row) => !showsClock(row, visit.fetchedAt) && !row.includes(targetOf(url)));
  // Nothing is known of what was not read.
  const lines = [
    ...text.split("\n").filter((line) => !showsClock(line, visit.fetchedAt)),
    ...(note || !text ? [url] : []),
  ];
  return { lines, targets: targets.join(), figures: new Set(figures) };
}

/** Whether each of the lines has its match among the others, in the same order. */
function standIn(
  lines: readonly string[],
  others: readonly string[],
  matches: (other: string, line: string) => boolean,
): boolean {
  let found = 0;
  for (const other of others) if (found < lines.length && matches(other, lines[found]!)) found++;
  return found === lines.length;
}

const sizeOf = ({ lines }: Statement): number => lines.reduce((sum, { length }) => sum + length, 0);

export function saysNoMore(copy: Statement, original: Statement): boolean {
  return standIn(copy.lines, original.lines, (a, b) => a === b);
}

/** For two pages of one site, whose themes are alike. */
export function showsNoMore(copy: Statement, original: Statement): boolean {
  return copy.targets === original.targets && [...copy.figures].every((row) => original.figures.has(row));
}

/** Whether a text is the original with a line added, before or after any of its blocks. */
export function addsALine(copy: Statement, original: Statement): boolean {
  const added = sizeOf(copy) - sizeOf(original);
  const holds = (own: string, line: string): boolean =>
    own === line || (line.length > LINE.characters / 4 && (own.startsWith(`${line} `) || own.endsWith(` ${line}`)));
  return (
    added <= Math.min(LINE.characters, LINE.share * sizeOf(original)) && standIn(original.lines, copy.lines, holds)
  );
}
