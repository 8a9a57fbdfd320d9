/** A list item or a quote: what starts its first line, and what starts the others. */
interface Container {
  first: string;
  rest: string;
  started: boolean;
  /** Whether it holds blocks with a blank line between them. */
  loose: boolean;
}

/** Writes blocks of lines inside nested list items and quotes, with blank lines where they are needed. */
export class LineWriter {
  private readonly lines: string[] = [];
  private readonly containers: Container[] = [];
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

  /** Opens a list item or a quote. If `tight`, no blank line comes before it. */
  enter(first: string, rest: string, tight: boolean): void {
    this.containers.push({ first, rest, started: false, loose: false });
    this.tight ||= tight;
  }

  /** Closes it, and says whether a next item may be tight: undefined if this one stayed empty. */
  leave(): boolean | undefined {
    const { started, loose } = this.containers.pop()!;
    if (this.containers.at(-1)?.started !== false) this.tight = false;
    if (!started) return undefined;
    this.atItemStart = false;
    return !loose;
  }

  /** Asks for a rule, which is written only if it comes to stand between two blocks of the top level. */
  rule(): void {
    this.ruled = this.depth === 0 && this.lines.length > 0;
  }

  block(lines: string[]): void {
    if (lines.length === 0) return;
    if (this.ruled) this.lines.push("", "---");
    this.ruled = false;
    const { containers } = this;
    const indent = (started: Container[]): string => started.map(({ rest }) => rest).join("");
    if (this.lines.length > 0 && !this.tight) {
      const started = containers.filter((one) => one.started);
      for (const container of started) container.loose = true;
      this.lines.push(indent(started).trimEnd());
    }
    const first = containers.map((one) => (one.started ? one.rest : one.first)).join("");
    const rest = indent(containers);
    for (const [index, line] of lines.entries()) {
      this.lines.push(line === "" ? rest.trimEnd() : (index === 0 ? first : rest) + line);
    }
    const innermost = containers.at(-1);
    this.atItemStart = innermost !== undefined && !innermost.started && innermost.first !== innermost.rest;
    for (const container of containers) container.started = true;
    this.tight = false;
  }

  toString(): string {
    return this.lines.join("\n");
  }
}
