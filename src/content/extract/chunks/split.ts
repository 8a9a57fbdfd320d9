import { escapeLineStart, escapeText } from "../../markdown/escape.js";
import { truncate } from "../characters.js";
import { type Gap, groupsOf, KEY_LENGTH, rankOf, spansOf } from "./cuts.js";
import { type Block, contentOf, FORMULA, fenceOf, markdownText } from "./read.js";

/** Places to cut text, best first: after a line, after a sentence, after a word. A new line keeps its indentation. */
const BREAKS = /(\n)|(?<=[.!?…][*")”]{0,4})( +)|(?<=[。！？])()(?=\S)|(?<=\S) +/g;
/** Links, code spans and formulas, which a cut would break. */
const UNBREAKABLE = new RegExp(
  [/\\.|!?\[(?:\\.|[^\\[\]]){0,500}\]\((?:\\.|[^\s\\()]){0,2000}\)|`[^`]{1,500}`/.source, FORMULA.source].join("|"),
  "g",
);

function gapsIn(text: string): Gap[] {
  const masked = text.replace(UNBREAKABLE, (whole) => "x".repeat(whole.length));
  return Array.from(text.matchAll(BREAKS), ({ 0: gap, 1: line, 2: sentence, 3: wideSentence, index: end }) => {
    const start = end + gap.length;
    const tier = line ? 2 : (sentence ?? wideSentence) === undefined ? 0 : 1;
    const isUnbreakable = masked[end] !== text[end];
    return { end, start, rank: isUnbreakable ? -1 : rankOf(tier, text.slice(start, start + KEY_LENGTH)) };
  });
}

function splitText(text: string, size: number): string[] {
  // The middle of a line must not turn into a heading or a list, so there is room for an escape.
  const room = Math.max(1, size - 1);
  return spansOf(text.length, gapsIn(text), room).flatMap(([start, end]) =>
    wrap(text.slice(start, end).trimEnd(), room).flatMap((piece, at) => {
      const isMidLine = at > 0 || (start > 0 && text[start - 1] !== "\n");
      return piece === "" ? [] : isMidLine && room < size ? escapeLineStart(piece) : piece;
    }),
  );
}

/** Joins lines into pieces of at most `room` characters. A longer line is a piece of its own. */
function pack(lines: string[], room: number): string[] {
  const groups = groupsOf(lines, { size: room, glue: "\n" }, String, (at) => rankOf(0, lines[at]!));
  return groups.map((group) => group.join("\n"));
}

function wrap(line: string, width: number): string[] {
  const parts: string[] = [];
  let rest = line;
  while (rest.length > width) {
    parts.push(truncate(rest, width) || rest[0]!);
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
