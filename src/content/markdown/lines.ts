/** A list item or a quote. */
interface Container {
  /** What starts its first line, after the starts of the containers around it. */
  first: string;
  /** All that starts its other lines. */
  indent: string;
  isItem: boolean;
  /** How many blank lines had been written when it got its first block. */
  blanksBefore: number;
}

const PIECES_TO_JOIN = 256;

/** Writes blocks of lines inside nested list items and quotes, with blank lines where they are needed. */
export class LineWriter {
  /** The first `joined` are flat. Those after them are made of many small strings, which the collector would copy. */
  private readonly pieces: string[] = [];
  private joined = 0;
  private readonly containers: Container[] = [];
  /** So many of the containers, from the outermost on, have a block. */
  private started = 0;
  private blanks = 0;
  private tight = false;
  private ruled = false;
  /** Whether the last block was the first of a list item, so that a nested list may follow on the next line. */
  private atItemStart = false;

  get depth(): number {
    return this.containers.length;
  }

  /** Whether a list that starts here needs no blank line before it. */
  get nestsTightly(): boolean {
    return this.atItemStart;
  }

  /** Opens a list item or a quote. If `tight`, no blank line comes before it. A `head` is a line before its first block. */
  enter(first: string, rest: string, tight: boolean, head = ""): void {
    const indent = this.indentOf(this.depth) + rest;
    const start = head === "" ? first : `${first}${head}\n${indent}`;
    this.containers.push({ first: start, indent, isItem: first !== rest, blanksBefore: 0 });
    this.tight ||= tight;
  }

  /** Closes it, and says whether a next item may be tight: undefined if this one stayed empty. */
  leave(): boolean | undefined {
    const { blanksBefore } = this.containers.pop()!;
    if (this.started >= this.depth) this.tight = false;
    if (this.started <= this.depth) return undefined;
    this.started--;
    this.atItemStart = false;
    return this.blanks === blanksBefore;
  }

  /** Asks for a rule, which is written only if it comes to stand between two blocks of the top level. */
  rule(): void {
    this.ruled = this.depth === 0 && this.pieces.length > 0;
  }

  block(lines: string[]): void {
    if (lines.length === 0) return;
    this.line(lines[0]!);
    const indent = this.indentOf(this.depth);
    for (let at = 1; at < lines.length; at++)
      this.write(`\n${lines[at] === "" ? indent.trimEnd() : indent + lines[at]}`);
  }

  /** Starts a block with a line that is not empty. */
  line(line: string): void {
    const { containers } = this;
    let start = this.indentOf(this.started);
    if (this.ruled) this.write("\n\n---");
    if (this.pieces.length > 0) {
      if (!this.tight) this.blanks++;
      start = (this.tight ? "\n" : start === "" ? "\n\n" : `\n${start.trimEnd()}\n`) + start;
    }
    this.atItemStart = false;
    for (; this.started < containers.length; this.started++) {
      const container = containers[this.started]!;
      container.blanksBefore = this.blanks;
      start += container.first;
      this.atItemStart = container.isItem;
    }
    this.write(start + line);
    this.ruled = this.tight = false;
  }

  toString(): string {
    return this.pieces.join("");
  }

  private write(piece: string): void {
    const { pieces } = this;
    if (pieces.push(piece) < this.joined + PIECES_TO_JOIN) return;
    pieces.push(pieces.splice(this.joined++).join(""));
  }

  private indentOf(depth: number): string {
    return depth === 0 ? "" : this.containers[depth - 1]!.indent;
  }
}
