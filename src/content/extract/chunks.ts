import { InputError } from "../../model/errors.js";
import { groupsOf, KEY_LENGTH, rankOf } from "./chunks/cuts.js";
import { ALERT, type Block, markdownText, readBlocks } from "./chunks/read.js";
import { splitBlock } from "./chunks/split.js";

export interface Chunk {
  /** The headings that all of the chunk stands under, outermost first, as plain text. */
  headings: string[];
  markdown: string;
  /** The same content without markup, a block to a line. */
  text: string;
}

interface Heading {
  level: number;
  text: string;
}

/** A block, or a part of one that is too large for a chunk. */
interface Piece extends Pick<Block, "markdown" | "gap"> {
  /** The headings that it stands under. */
  path: Heading[];
  /** Of a heading, or else 0. */
  level: number;
}

const GAP = "\n\n";
const LIST_ITEM = /^ *(?:[-*+]|\d+[.)]) /m;

/** Runs of pieces that may share a chunk. The parts of one block never do, since each stands as Markdown by itself. */
function runsOf(blocks: Block[], size: number): Piece[][] {
  const runs: Piece[][] = [[]];
  let path: Heading[] = [];
  let headings: Piece[] = [];
  for (const block of blocks) {
    const level = block.kind === "heading" ? block.markdown.indexOf(" ") : 0;
    if (level > 0) {
      if (level <= (headings.at(-1)?.level ?? 0)) headings = [];
      path = [...path.filter((heading) => heading.level < level), { level, text: markdownText(block.markdown) }];
      // Headings with nothing between them start one section.
      for (const heading of headings) heading.path = path;
    }
    // A heading is of no use alone, so the text after it is cut to fit beside it.
    const room = headings.reduce((left, { markdown }) => left - markdown.length - GAP.length, size);
    for (const [at, markdown] of splitBlock(block, room >= size / 2 ? room : size).entries()) {
      if (at > 0) runs.push([]);
      runs.at(-1)!.push({ markdown, gap: block.gap, path, level });
    }
    headings = level > 0 ? [...headings, ...runs.at(-1)!.slice(-1)] : [];
  }
  return runs;
}

/** The gap before a higher heading is the better place to cut, and that between a heading and its section the worst. */
function rankAt(pieces: Piece[], at: number): number {
  const [before, { level, markdown }] = [pieces[at - 1]!, pieces[at]!];
  if (before.level > 0 && (level === 0 || level > before.level)) return -1;
  if (ALERT.test(before.markdown)) return -1;
  const key = level > 0 ? markdown + (pieces[at + 1]?.markdown.slice(0, KEY_LENGTH) ?? "") : markdown;
  return rankOf(level > 0 ? 7 - level : 0, key);
}

/** Removes the indentation of list items whose start is in an earlier chunk, which would otherwise read as code. */
function dedent(pieces: string[]): string[] {
  let itemIndent = Number.POSITIVE_INFINITY;
  return pieces.map((piece, index) => {
    const indent = Math.min(itemIndent, piece.search(/[^ ]|$/));
    // The first piece may have lost its indentation by starting in the middle of a line.
    if (LIST_ITEM.test(piece) || (indent === 0 && index > 0)) itemIndent = indent;
    return indent === 0 ? piece : piece.replace(new RegExp(`^ {1,${indent}}`, "gm"), "");
  });
}

/** The blocks of a quotation stay one quotation. */
function joined(pieces: Piece[]): string {
  return dedent(pieces.map(({ markdown }) => markdown)).reduce((chunk, piece, at) => {
    const isQuoted = piece.startsWith(">") && pieces[at - 1]!.markdown.startsWith(">");
    return chunk + ((isQuoted && pieces[at]!.gap) || GAP) + piece;
  });
}

/**
 * Splits Markdown into chunks of at most `size` characters, for retrieval systems: between sections, in a larger
 * section between blocks, and in a larger block between lines or sentences. An edit changes only the chunks around it.
 */
export function chunkMarkdown(markdown: string, size: number): Chunk[] {
  if (!Number.isInteger(size) || size < 1) {
    throw new InputError(`A chunk size of ${size} is not usable. Give a whole number of characters, such as 2000.`);
  }
  const groups = runsOf(readBlocks(markdown), size).flatMap((run) =>
    groupsOf(
      run,
      { size, glue: GAP },
      // The gap within a quotation is one character longer.
      ({ markdown, gap }) => (gap ? `>${markdown}` : markdown),
      (at) => rankAt(run, at),
    ),
  );
  return groups.map((pieces) => {
    const shared = pieces[0]!.path.filter((heading) => pieces.at(-1)!.path.includes(heading));
    const chunk = joined(pieces);
    return { headings: shared.map(({ text }) => text), markdown: chunk, text: markdownText(chunk) };
  });
}
