import { mix32 } from "../../model/hash.js";
import { fold, hasUnspaced } from "./words.js";

/** Words in a shingle. */
export const SHINGLE = 5;
/** The index keeps the least of every so many shingles in a row, so a copy of 16 words is sure to share one. */
const WINDOW = 12;

/** A text's words, as hashes that ignore case and accents, and where each stands. */
export interface Words {
  hashes: number[];
  starts: number[];
  ends: number[];
}

/** What a UTF-16 unit is to a word: its folded letters, nothing ("" for an accent), or a gap (undefined). */
interface Unit {
  folded: string | undefined;
  standsAlone: boolean;
}

const units = new Array<Unit | undefined>(0x10000).fill(undefined);

function learnUnit(code: number): Unit {
  const character = String.fromCharCode(code);
  const folded = /[\p{L}\p{N}\p{M}]/u.test(character) ? fold(character) : undefined;
  units[code] = { folded, standsAlone: hasUnspaced(character) };
  return units[code];
}

/** In an unspaced script each character is a word. */
export function hashWords(text: string): Words {
  const words: Words = { hashes: [], starts: [], ends: [] };
  let start = -1;
  let hash = 0;
  const endWord = (end: number): void => {
    if (start < 0) return;
    words.hashes.push(hash);
    words.starts.push(start);
    words.ends.push(end);
    start = -1;
    hash = 0;
  };
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    const { folded, standsAlone } = units[code] ?? learnUnit(code);
    if (folded === undefined || standsAlone) endWord(at);
    if (folded === undefined) continue;
    if (start < 0) start = at;
    for (let each = 0; each < folded.length; each++) hash = Math.imul(hash ^ folded.charCodeAt(each), 0x01000193);
    if (standsAlone) endWord(at + 1);
  }
  endWord(text.length);
  return words;
}

/** The hash of the shingle that starts at each word. */
export function shinglesOf({ hashes }: Words): number[] {
  const shingles: number[] = [];
  for (let start = 0; start + SHINGLE <= hashes.length; start++) {
    let hash = 0;
    for (let at = start; at < start + SHINGLE; at++) hash = mix32(hash + hashes[at]!);
    shingles.push(hash);
  }
  return shingles;
}

/** Winnowing (Schleimer, Wilkerson and Aiken, 2003): the least shingle of each window, each once. */
export function winnow(shingles: readonly number[]): number[] {
  const kept = new Set<number>();
  const width = Math.min(WINDOW, shingles.length);
  let least = -1;
  for (let start = 0; width > 0 && start + width <= shingles.length; start++) {
    const last = start + width - 1;
    if (least < start) {
      least = start;
      for (let at = start + 1; at <= last; at++) if (shingles[at]! <= shingles[least]!) least = at;
    } else if (shingles[last]! <= shingles[least]!) least = last;
    else continue;
    kept.add(shingles[least]!);
  }
  return [...kept];
}
