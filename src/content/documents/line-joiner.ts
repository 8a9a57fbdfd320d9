const WORD = /\p{L}{1,60}(?:-\p{L}{1,60}){0,8}/gu;
const BROKEN_WORD = /(\p{L}+)[-\u00ad\u2010]$/u;
const UNSPACED_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\u3001-\u303f\u30fc\uff01-\uff60]/u;
const LONGEST_WORD = 60;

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
    const head = BROKEN_WORD.exec(line.slice(-LONGEST_WORD))?.[1];
    if (!head) return /\S[-–—]$/.test(line.slice(-2)) ? line : `${line} `;
    const tail = /^\p{L}*/u.exec(next.slice(0, LONGEST_WORD))![0];
    return line.endsWith("\u00ad") || this.#isOneWord(head, tail) ? line.slice(0, -1) : line;
  }

  #isOneWord(head: string, tail: string): boolean {
    if (tail === "") return false;
    if (this.#words.has(`${head}${tail}`.toLowerCase())) return true;
    return /^\p{Ll}/u.test(tail) && !this.#words.has(`${head}-${tail}`.toLowerCase());
  }
}
