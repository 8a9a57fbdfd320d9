import { diffArrays } from "diff";
import { type DiffPart, markedUp } from "../../model/changes.js";

const CONTEXT_WORDS = 8;
const MAX_DIFF_LENGTH = 20_000;
/** The search is quadratic in the number of edits. Beyond this, a passage counts as rewritten. */
const MAX_EDITS = 1000;
/** So does a longer one than this, whose words would fill the memory. */
const MAX_PASSAGE = 1_000_000;

interface Piece {
  value: string[];
  added?: boolean;
  removed?: boolean;
}

export function piecesOf(before: string[], after: string[]): Piece[] {
  return (
    diffArrays(before, after, { maxEditLength: MAX_EDITS }) ?? [
      { value: before, removed: true },
      { value: after, added: true },
    ]
  );
}

/** Scripts without spaces are compared sign by sign. */
export function wordsOf(lines: string[]): string[] {
  return (
    lines
      .join(" ")
      .match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}] ?|[^\s\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]+ ?/gu) ?? []
  );
}

const same = (text: string): DiffPart => ({ type: "same", text });

function passage(before: string[], after: string[]): DiffPart[] {
  const [old, fresh] = [before.join(" "), after.join(" ")];
  if (old.length > MAX_PASSAGE || fresh.length > MAX_PASSAGE) {
    const start = (text: string): string => `${text.slice(0, MAX_DIFF_LENGTH / 4).toWellFormed()}…`;
    const parts: DiffPart[] = [
      { type: "removed", text: start(old) },
      { type: "added", text: start(fresh) },
    ];
    return old === fresh ? [] : parts;
  }
  const pieces = piecesOf(wordsOf([...before, ""]), wordsOf([...after, ""])).filter(({ value }) => value.length > 0);
  // Lines may have been split or joined, with every word as it was.
  if (!pieces.some(({ added, removed }) => added || removed)) return [];
  return pieces.flatMap(({ value, added, removed }, index): DiffPart[] => {
    const [text, isLast] = [value.join(""), index === pieces.length - 1];
    const gap = text.endsWith(" ") && !isLast && !(removed && pieces[index + 1]!.added) ? " " : "";
    if (added || removed) return [{ type: added ? "added" : "removed", text: text.trimEnd() }, same(gap)];
    const [head, tail] = [index === 0 ? 0 : CONTEXT_WORDS, isLast ? 0 : CONTEXT_WORDS];
    const shown =
      value.length <= head + tail
        ? text
        : `${value.slice(0, head).join("")}… ${value.slice(value.length - tail).join("")}`;
    return [same(isLast ? shown.trimEnd() : shown)];
  });
}

/** Joins neighbours of one type, and ends where the marked-up text would grow too long. */
function tidied(parts: readonly DiffPart[]): DiffPart[] {
  const kept: DiffPart[] = [];
  let room = MAX_DIFF_LENGTH;
  for (const { type, text } of parts.filter(({ text }) => text)) {
    room -= markedUp([{ type, text: "" }]).length;
    const shown = text.length > room ? `${text.slice(0, Math.max(0, room)).toWellFormed()}…` : text;
    if (kept.at(-1)?.type === type) kept.at(-1)!.text += shown;
    else kept.push({ type, text: shown });
    room -= text.length;
    if (room < 0) break;
  }
  return kept;
}

/**
 * The changed passages of two texts, word by word. Lines are matched by `keys`, one for each line, so that a line
 * which differs only in its clock is left out.
 */
export function wordDiff(
  before: { lines: string[]; keys: string[] },
  after: { lines: string[]; keys: string[] },
): DiffPart[] {
  const passages: DiffPart[][] = [];
  let [from, to, removed, added] = [0, 0, 0, 0];
  for (const piece of [...piecesOf(before.keys, after.keys), { value: [] }] as Piece[]) {
    if (piece.removed) removed += piece.value.length;
    else if (piece.added) added += piece.value.length;
    else {
      if (removed + added > 0)
        passages.push(passage(before.lines.slice(from, from + removed), after.lines.slice(to, to + added)));
      [from, to] = [from + removed + piece.value.length, to + added + piece.value.length];
      removed = added = 0;
    }
  }
  const shown = passages.filter((parts) => parts.length > 0);
  return tidied(shown.flatMap((parts, at) => (at > 0 ? [same("\n"), ...parts] : parts)));
}
