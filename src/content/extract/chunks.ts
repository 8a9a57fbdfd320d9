import { InputError } from "../../model/errors.js";
import { type Block, markdownText, readBlocks } from "./chunks/read.js";
import { splitBlock } from "./chunks/split.js";

export interface Chunk {
  /** The headings that all of the chunk stands under, outermost first, as plain text. */
  headings: string[];
  markdown: string;
  /** The same content without markup, a block to a line. */
  text: string;
}

/** A heading with the blocks up to the next one. Headings with nothing between them start one section. */
interface Section {
  path: Heading[];
  blocks: Block[];
}

interface Heading {
  level: number;
  text: string;
}

/** Blocks that go into one chunk. */
interface Batch {
  path: Heading[];
  pieces: string[];
  length: number;
}

const GAP = "\n\n";
const LIST_ITEM = /^ *(?:[-*+]|\d+[.)]) /m;

function sectionsOf(blocks: Block[]): Section[] {
  const sections: Section[] = [];
  let path: Heading[] = [];
  for (const block of blocks) {
    const level = block.kind === "heading" ? block.markdown.indexOf(" ") : 0;
    if (level > 0) {
      const continues = sections.at(-1)?.blocks.at(-1)?.kind === "heading" && level > path.at(-1)!.level;
      path = [...path.filter((heading) => heading.level < level), { level, text: markdownText(block.markdown) }];
      if (continues) sections.at(-1)!.path = path;
      else sections.push({ path, blocks: [] });
    } else if (sections.length === 0) sections.push({ path, blocks: [] });
    sections.at(-1)!.blocks.push(block);
  }
  return sections;
}

/** Fills batches with a section's blocks, splitting those that are too large for any batch. */
function batchesOf({ path, blocks }: Section, size: number): Batch[] {
  const batches: Batch[] = [];
  let onlyHeadings = true;
  for (const block of blocks) {
    const room = size - (batches.at(-1)?.length ?? 0) - GAP.length;
    // A heading is of no use alone, so the text after it is cut to fit beside it.
    const limit = onlyHeadings && batches.length > 0 && room >= size / 2 ? room : size;
    for (const piece of splitBlock(block, limit)) {
      const last = batches.at(-1);
      // The blocks of a quotation stay one quotation.
      const gap = piece.startsWith(">") && last?.pieces.at(-1)?.startsWith(">") ? block.gap : undefined;
      const added = (gap ?? GAP).length + piece.length;
      if (last && last.length + added <= size) {
        last.pieces.push(gap ? last.pieces.pop() + gap + piece : piece);
        last.length += added;
      } else batches.push({ path, pieces: [piece], length: piece.length });
    }
    onlyHeadings &&= block.kind === "heading";
  }
  return batches;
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

/**
 * Splits Markdown into chunks of at most `size` characters, for retrieval systems. Whole sections share a chunk
 * while they fit. A larger section is split between blocks, and a larger block between lines or sentences.
 */
export function chunkMarkdown(markdown: string, size: number): Chunk[] {
  if (!Number.isInteger(size) || size < 1) {
    throw new InputError(`A chunk size of ${size} is not usable. Give a whole number of characters, such as 2000.`);
  }
  const merged: Batch[] = [];
  for (const section of sectionsOf(readBlocks(markdown))) {
    const batches = batchesOf(section, size);
    const last = merged.at(-1);
    const whole = batches.length === 1 ? batches[0] : undefined;
    if (last && whole && last.length + GAP.length + whole.length <= size) {
      last.path = last.path.filter((heading) => whole.path.includes(heading));
      last.length += GAP.length + whole.length;
      for (const piece of whole.pieces) last.pieces.push(piece);
    } else for (const batch of batches) merged.push(batch);
  }
  return merged.map(({ path, pieces }) => {
    const chunk = dedent(pieces).join(GAP);
    return { headings: path.map(({ text }) => text), markdown: chunk, text: markdownText(chunk) };
  });
}
