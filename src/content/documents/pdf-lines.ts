import { oneLine } from "./content.js";
import { heaviest, type Line } from "./layout.js";

/** A run of text as pdf.js reports it. */
export interface TextRun {
  str: string;
  transform: number[];
  width: number;
  height: number;
  dir: string;
}

/** TeX draws an accent as a letter of its own, before the letter that it stands on. */
const COMBINING: Record<string, string> = {
  "´": "\u0301",
  "¨": "\u0308",
  ˆ: "\u0302",
  "˜": "\u0303",
  ˇ: "\u030c",
  "˚": "\u030a",
  "¸": "\u0327",
};
const LOOSE_ACCENT = /([´¨ˆ˜ˇ˚¸])([A-Za-zı])/g;

/** Groups a page's runs into lines. */
export function linesOfRuns(runs: TextRun[]): Line[] {
  const groups: Line[][] = [];
  for (const run of runs) {
    if (run.str === "") continue;
    const piece = placed(run);
    const before = groups.at(-1)?.at(-1);
    // A formula's tall brackets hang from a point above their line.
    if (before && /^[^\p{L}\p{N}]{1,3}$/u.test(piece.text) && piece.x > before.x) {
      if (Math.abs(piece.y - before.y) < before.size * 2) piece.y = before.y;
    }
    // Superscripts and subscripts stay on their line.
    if (before && Math.abs(piece.y - before.y) < Math.max(piece.size, before.size) * 0.6) groups.at(-1)!.push(piece);
    else groups.push([piece]);
  }
  return groups.map(merged).filter((line) => line.text !== "");
}

/** Measures a run along and across its own direction, so that turned and vertical text form lines too. */
function placed({ str, transform, width, height, dir }: TextRun): Line {
  const [a = 1, b = 0, c = 0, d = 1, x = 0, y = 0] = transform;
  const size = Math.hypot(c, d) || 1;
  if (dir === "ttb") return { text: str, x: -y, y: x, width: height, size };
  const angle = Math.atan2(b, a);
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return { text: str, x: x * cos + y * sin, y: y * cos - x * sin, width, size };
}

function merged(pieces: Line[]): Line {
  let text = "";
  let [left, right] = [Infinity, -Infinity];
  for (const [index, piece] of pieces.entries()) {
    const before = pieces[index - 1] ?? piece;
    const gap = Math.max(piece.x - before.x - before.width, before.x - piece.x - piece.width);
    text += gap > piece.size * 0.15 ? ` ${piece.text}` : piece.text;
    left = Math.min(left, piece.x);
    right = Math.max(right, piece.x + piece.width);
  }
  const size = heaviest(pieces.map((piece) => [piece.size, piece.text.length])) || 1;
  const { y } = pieces.find((piece) => Math.abs(piece.size - size) < 0.1) ?? pieces[0]!;
  return { text: oneLine(withAccents(text)), x: left, y, width: right - left, size };
}

function withAccents(text: string): string {
  const compose = (loose: string, accent: string, letter: string): string => {
    const composed = `${letter === "ı" ? "i" : letter}${COMBINING[accent]}`.normalize();
    // An acute before a consonant is more often an apostrophe.
    return composed.length === 1 && (accent !== "´" || /[aeiouyı]/i.test(letter)) ? composed : loose;
  };
  return text.replace(LOOSE_ACCENT, compose);
}
