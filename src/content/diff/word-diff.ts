import { diffArrays } from "diff";

const CONTEXT_WORDS = 8;
const LONGEST_DIFF = 20_000;
/** The search is quadratic in the number of edits. Beyond this, a passage counts as rewritten. */
const MAX_EDITS = 1000;
/** So does a longer one than this, whose words would fill the memory. */
const MAX_PASSAGE = 1_000_000;

interface Piece {
  value: string[];
  added?: boolean;
  removed?: boolean;
}

function compare(before: string[], after: string[]): Piece[] {
  return (
    diffArrays(before, after, { maxEditLength: MAX_EDITS }) ?? [
      { value: before, removed: true },
      { value: after, added: true },
    ]
  );
}

/** Scripts without spaces are compared sign by sign. */
function wordsOf(lines: string[]): string[] {
  return (
    lines
      .join(" ")
      .match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}] ?|[^\s\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]+ ?/gu) ?? []
  );
}

function passage(before: string[], after: string[]): string {
  const [old, fresh] = [before.join(" "), after.join(" ")];
  if (old.length > MAX_PASSAGE || fresh.length > MAX_PASSAGE) {
    const start = (text: string): string => `${text.slice(0, LONGEST_DIFF / 4).toWellFormed()}…`;
    return old === fresh ? "" : `[-${start(old)}-]{+${start(fresh)}+}`;
  }
  const pieces = compare(wordsOf([...before, ""]), wordsOf([...after, ""])).filter(({ value }) => value.length > 0);
  // Lines may have been split or joined, with every word as it was.
  if (!pieces.some(({ added, removed }) => added || removed)) return "";
  const parts = pieces.map(({ value, added, removed }, index) => {
    const text = value.join("");
    const gap = text.endsWith(" ") && !(removed && pieces[index + 1]?.added) ? " " : "";
    if (added || removed) return (added ? `{+${text.trimEnd()}+}` : `[-${text.trimEnd()}-]`) + gap;
    const [head, tail] = [index === 0 ? 0 : CONTEXT_WORDS, index === pieces.length - 1 ? 0 : CONTEXT_WORDS];
    if (value.length <= head + tail) return text;
    return `${value.slice(0, head).join("")}… ${value.slice(value.length - tail).join("")}`;
  });
  return parts.join("").trim();
}

/**
 * The changed passages of two texts, word by word. Lines are matched by `keys`, one for each line, so that a line
 * which differs only in its clock is left out.
 */
export function wordDiff(
  before: { lines: string[]; keys: string[] },
  after: { lines: string[]; keys: string[] },
): string {
  const passages: string[] = [];
  let [from, to, removed, added] = [0, 0, 0, 0];
  for (const piece of [...compare(before.keys, after.keys), { value: [] }] as Piece[]) {
    if (piece.removed) removed += piece.value.length;
    else if (piece.added) added += piece.value.length;
    else {
      if (removed + added > 0)
        passages.push(passage(before.lines.slice(from, from + removed), after.lines.slice(to, to + added)));
      [from, to] = [from + removed + piece.value.length, to + added + piece.value.length];
      removed = added = 0;
    }
  }
  const diff = passages.filter(Boolean).join("\n");
  return diff.length > LONGEST_DIFF ? `${diff.slice(0, LONGEST_DIFF).toWellFormed()}…` : diff;
}
