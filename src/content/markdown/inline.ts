import { collapseSpace } from "../extract/characters.js";
import { URL_BUDGET } from "../extract/urls.js";
import { codeSpan, escapeText } from "./escape.js";

/** Emphasis or a link. `part` is where its opening stands in the current paragraph, once it has content there. */
interface Mark {
  open: string;
  close: string;
  part: number | undefined;
}

const WORD_CHARACTER = /[^\s\p{P}\p{S}]/u;

/**
 * Gathers the inline Markdown of one paragraph after another. Marks open only when text arrives, so none is
 * empty or starts with a space, and a mark that spans several blocks is repeated in each.
 */
export class InlineWriter {
  private parts: string[] = [];
  private readonly marks: Mark[] = [];
  private emphases: [open: number, close: number][] = [];
  /** Neighbouring pieces of text, or of code, are joined before they are escaped. */
  private pending = "";
  private pendingIsCode = false;
  private gap: "" | " " | "\n" = "";
  private spent = 0;

  text(raw: string, isCode: boolean): void {
    const text = collapseSpace(raw);
    if (text.startsWith(" ")) this.space();
    this.words(text.trim(), isCode);
    if (text.endsWith(" ")) this.space();
  }

  /** Adds a text that has single spaces, and none at its ends. */
  words(words: string, isCode: boolean): void {
    if (words === "") return;
    const continues = this.pending !== "" && isCode === this.pendingIsCode && this.gap !== "\n";
    if (continues && this.marks.every((mark) => mark.part !== undefined)) this.pending += this.gap + words;
    else {
      this.startPart();
      this.pending = words;
      this.pendingIsCode = isCode;
    }
    this.gap = "";
  }

  /** Adds finished Markdown, such as an image. */
  markup(markdown: string): void {
    if (!this.affords(markdown)) return;
    this.startPart();
    this.parts.push(markdown);
  }

  space(): void {
    if (this.gap === "") this.gap = " ";
  }

  lineBreak(): void {
    this.gap = "\n";
  }

  get endsWithBreak(): boolean {
    return this.gap === "\n";
  }

  isInside(open: string): boolean {
    return this.marks.some((mark) => mark.open === open);
  }

  pushMark(open: string, close: string): void {
    this.marks.push({ open, close, part: undefined });
  }

  popMark(): void {
    this.closeMark(this.marks.pop()!);
  }

  /** Ends the paragraph and returns it, with a line feed for each line break. */
  take(): string {
    this.gap = "";
    if (this.parts.length === 0 && this.pending === "") return "";
    this.flush();
    for (const mark of this.marks.toReversed()) this.closeMark(mark);
    if (this.emphases.length > 0) this.mendEmphases();
    this.keepApart();
    const paragraph = this.parts.join("");
    this.parts = [];
    this.emphases = [];
    return paragraph;
  }

  /** The comma between two links in one run of code reads better as plain text. */
  private isSeparator(): boolean {
    return this.pending === "," && this.parts.at(-1)?.startsWith("](") === true;
  }

  private flush(): void {
    if (this.pending !== "")
      this.parts.push(this.pendingIsCode && !this.isSeparator() ? codeSpan(this.pending) : escapeText(this.pending));
    this.pending = "";
  }

  private startPart(): void {
    this.flush();
    const { parts } = this;
    if (this.gap !== "" && parts.length > 0) parts.push(this.gap);
    this.gap = "";
    for (const mark of this.marks) {
      if (mark.part !== undefined) continue;
      const last = parts.length - 1;
      const previous = this.emphases.at(-1);
      if (previous?.[1] === last && parts[last] === mark.open) {
        // "**a****b**" would not parse, so the emphasis that has just ended goes on.
        parts.pop();
        this.emphases.pop();
        mark.part = previous[0];
        continue;
      }
      mark.part = parts.push(mark.open) - 1;
    }
  }

  private closeMark(mark: Mark): void {
    if (mark.part === undefined) return;
    this.flush();
    if (mark.open === mark.close) this.emphases.push([mark.part, this.parts.push(mark.close) - 1]);
    else if (this.affords(mark.close)) this.parts.push(mark.close);
    else this.parts[mark.part] = "";
    mark.part = undefined;
  }

  private affords(markupWithUrl: string): boolean {
    this.spent += markupWithUrl.length;
    return this.spent <= URL_BUDGET;
  }

  /** CommonMark ignores a delimiter between a letter outside and punctuation inside, so such emphasis is left out. */
  private mendEmphases(): void {
    const { parts } = this;
    const delimiters = new Set(this.emphases.flat());
    const isLetter = (place: number, step: 1 | -1): boolean =>
      !delimiters.has(place) && WORD_CHARACTER.test(parts[place]?.at(step === 1 ? 0 : -1) ?? "");
    const works = (place: number, outward: 1 | -1): boolean => {
      let outside = place + outward;
      while (delimiters.has(outside)) outside += outward;
      return !isLetter(outside, outward) || isLetter(place - outward, outward === 1 ? -1 : 1);
    };
    for (const [open, close] of this.emphases) {
      if (!works(open, -1) || !works(close, 1)) parts[open] = parts[close] = "";
    }
  }

  /** Parts that touch must not join into syntax: "!" and a link into an image, or two code spans into one. */
  private keepApart(): void {
    const { parts } = this;
    let previous = -1;
    for (let at = 0; at < parts.length; at++) {
      const part = parts[at]!;
      if (part === "") continue;
      const before = parts[previous] ?? "";
      if (part === "[" && before.endsWith("!")) parts[previous] = `${before.slice(0, -1)}\\!`;
      else if (part.startsWith("`") && before.endsWith("`")) parts[previous] = `${before} `;
      previous = at;
    }
  }
}
