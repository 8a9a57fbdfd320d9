import { escapeLineStart, escapeText } from "../../markdown/escape.js";
import { truncate } from "../characters.js";
import { type Block, contentOf, FORMULA, fenceOf, markdownText } from "./read.js";

/** Places to cut text, best first: after a line, after a sentence, after a word. */
const BREAKS = [/\n/g, /[.!?…][*")”]* |[。！？]/g, / /g];
/** Links, code spans and formulas, which a cut would break. */
const UNBREAKABLE = new RegExp(
  [/\\.|!?\[(?:\\.|[^\\[\]]){0,500}\]\((?:\\.|[^\s\\()]){0,2000}\)|`[^`]{1,500}`/.source, FORMULA.source].join("|"),
  "g",
);
const LOOKAHEAD = 600;

/** Where to end the first piece of a text that is longer than `size`. */
function cutPoint(text: string, size: number): number {
  const masked = text.slice(0, size + LOOKAHEAD).replace(UNBREAKABLE, (whole) => "x".repeat(whole.length));
  for (const window of [masked.slice(0, size + 1), text.slice(0, size + 1)]) {
    for (const pattern of BREAKS) {
      const ends = [...window.matchAll(pattern)].map((match) => match.index + match[0].trimEnd().length);
      const end = ends.findLast((at) => at <= size) ?? 0;
      if (end > size / 4) return end;
    }
  }
  return truncate(text, size).length || 1;
}

function splitText(text: string, size: number): string[] {
  const pieces: string[] = [];
  let rest = text;
  let midLine = false;
  while (rest !== "") {
    // The middle of a line must not turn into a heading or a list, so there is room for an escape.
    const room = midLine && size > 1 ? size - 1 : size;
    const end = rest.length > room ? cutPoint(rest, room) : rest.length;
    const piece = rest.slice(0, end).trimEnd();
    if (piece !== "") pieces.push(room < size ? escapeLineStart(piece) : piece);
    rest = rest.slice(end);
    // A new line keeps its indentation.
    const lineEnd = /^ *\n/.exec(rest);
    midLine = !lineEnd;
    rest = lineEnd ? rest.slice(lineEnd[0].length) : rest.trimStart();
  }
  return pieces;
}

/** Joins lines into as few pieces of at most `room` characters as their order allows. */
function pack(lines: string[], room: number): string[] {
  const pieces: string[] = [];
  for (const line of lines) {
    const last = pieces.at(-1);
    if (last !== undefined && last.length + 1 + line.length <= room) pieces[pieces.length - 1] = `${last}\n${line}`;
    else pieces.push(line);
  }
  return pieces;
}

function wrap(line: string, width: number): string[] {
  const parts: string[] = [];
  let rest = line;
  while (rest.length > width) {
    parts.push(truncate(rest, width));
    rest = rest.slice(parts.at(-1)!.length);
  }
  return [...parts, rest];
}

/** Each piece gets fences of its own, outside any list or quote that the code stood in. */
function splitCode(markdown: string, size: number): string[] {
  const opening = markdown.split("\n", 1)[0]!;
  const head = contentOf(opening);
  const fence = fenceOf(opening) ?? "";
  const code = markdownText(markdown);
  const room = size - head.length - fence.length - 2;
  if (room < 2) return splitText(escapeText(code), size);
  const lines = code.split("\n").flatMap((line) => wrap(line, room));
  return pack(lines, room).map((piece) => `${head}\n${piece}\n${fence}`);
}

/** Each piece repeats the header. A row that cannot fit under it is written as a paragraph. */
function splitTable(markdown: string, size: number): string[] {
  const [header = "", rule = "", ...rows] = markdown.split("\n").map(contentOf);
  const head = `${header}\n${rule}\n`;
  const room = size - head.length;
  const asParagraph = (row: string): string[] =>
    splitText(escapeLineStart(row.replace(/^\| ?| ?\|$/g, "").trim()), size);
  const pieces = pack(rows, room);
  const body = pieces.flatMap((piece) => (piece.length <= room ? head + piece : asParagraph(piece)));
  return pieces.some((piece) => piece.length <= room) ? body : [...asParagraph(header), ...body];
}

/** A block as pieces of at most `size` characters, each of which is well-formed Markdown by itself. */
export function splitBlock({ kind, markdown }: Block, size: number): string[] {
  if (markdown.length <= size) return [markdown];
  if (kind === "code") return splitCode(markdown, size);
  return kind === "table" ? splitTable(markdown, size) : splitText(markdown, size);
}
