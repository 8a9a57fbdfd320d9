import { collapseSpace } from "../extract/characters.js";
import { URL_BUDGET } from "../extract/urls.js";
import { codeSpan, mayOpenBlock } from "./escape.js";
import type { TexFinder } from "./tex.js";

/** Emphasis or a link. `part` is where its opening stands in the current paragraph, once it has content there. */
interface Mark {
  open: string;
  close: string;
  part: number;
}

const ENDS_CLAUSE = /[.,:;!?。]/;
const FORMULA = /^\$.+\$$/;
const WORD_CHARACTER = /[^\s\p{P}\p{S}]/u;

/**
 * Gathers the inline Markdown of one paragraph after another. Marks open only when text arrives, so none is
 * empty or starts with a space, and a mark that spans several blocks is repeated in each.
 */
export class InlineWriter {
  /** Of the paragraph last taken: it is one line, has no `|`, and starts with nothing that could open a block. */
  wasPlain = true;
  /** The first `count` are the paragraph's. */
  private readonly parts: string[] = [""];
  private count = 0;
  private readonly marks: Mark[] = [];
  /** So many of the marks, from the outermost on, have been opened in this paragraph. */
  private opened = 0;
  /** The parts that open and close each emphasis, in turns. */
  private readonly delimiters: number[] = [];
  /** Neighbouring pieces of text, or of code, are joined before they are escaped. */
  private pending = "";
  private pendingIsCode = false;
  private pendingHasSigns = false;
  /** Most paragraphs have no sign that means anything in Markdown, and need no second look. */
  private isPlain = true;
  /** The place after the latest code span. */
  private codeEnd = -1;
  private gap: "" | " " | "\n" | "; " = "";
  private spent = 0;

  constructor(private readonly tex: Pick<TexFinder, "escape" | "endsOpen">) {}

  text(raw: string, isCode: boolean): void {
    const text = collapseSpace(raw);
    if (text.startsWith(" ")) this.space();
    this.words(text.trim(), isCode, true);
    if (text.endsWith(" ")) this.space();
  }

  /** Adds a text that has single spaces, and none at its ends. For `hasSigns`, see `Flag.Signs`. */
  words(words: string, isCode: boolean, hasSigns: boolean): void {
    if (words === "") return;
    const continues = this.pending !== "" && isCode === this.pendingIsCode && (this.gap === "" || this.gap === " ");
    if (continues && this.opened === this.marks.length) this.pending += this.gap + words;
    else {
      this.startPart();
      if (this.count === 0 && mayOpenBlock(words)) this.isPlain = false;
      this.pending = words;
      this.pendingIsCode = isCode;
    }
    this.pendingHasSigns ||= hasSigns;
    this.gap = "";
  }

  /** Adds finished Markdown, such as an image. */
  markup(markdown: string): void {
    if (!this.affords(markdown)) return;
    this.startPart();
    this.push(markdown);
    this.isPlain = false;
  }

  space(): void {
    if (this.gap === "") this.gap = " ";
  }

  lineBreak(): void {
    this.gap = "\n";
  }

  /** Keeps two lines apart within one. */
  separate(): void {
    this.gap = "; ";
  }

  /** Whether the text so far ends inside a formula that the page leaves to a script. */
  get isInFormula(): boolean {
    return this.pending !== "" && !this.pendingIsCode && this.tex.endsOpen(this.pending);
  }

  get endsWithBreak(): boolean {
    return this.gap === "\n";
  }

  isInside(open: string): boolean {
    for (const mark of this.marks) if (mark.open === open) return true;
    return false;
  }

  pushMark(open: string, close: string): void {
    this.marks.push({ open, close, part: 0 });
  }

  popMark(): void {
    if (this.opened === this.marks.length) this.closeMark();
    this.marks.pop();
  }

  /** Ends the paragraph and returns it, with a line feed for each line break. */
  take(): string {
    this.gap = "";
    return this.count === 0 && this.pending === "" ? "" : this.finish();
  }

  private finish(): string {
    this.flush();
    while (this.opened > 0) this.closeMark();
    if (this.delimiters.length > 0) this.mendEmphases();
    if (!this.isPlain) this.keepApart();
    let paragraph = "";
    for (let at = 0; at < this.count; at++) paragraph += this.parts[at];
    this.wasPlain = this.isPlain;
    this.isPlain = true;
    this.count = 0;
    this.codeEnd = -1;
    return paragraph;
  }

  private push(part: string): number {
    this.parts[this.count] = part;
    return this.count++;
  }

  /** The comma between two links in one run of code reads better as plain text. */
  private isSeparator(): boolean {
    return this.pending === "," && this.count > 0 && this.parts[this.count - 1]!.startsWith("](");
  }

  private flush(): void {
    const { pending, pendingHasSigns } = this;
    if (pending === "") return;
    if (!this.pendingIsCode || this.isSeparator()) this.push(pendingHasSigns ? this.tex.escape(pending) : pending);
    else {
      if (this.codeEnd === this.count) this.isPlain = false;
      this.codeEnd = this.push(pendingHasSigns ? codeSpan(pending) : `\`${pending}\``) + 1;
    }
    if (pendingHasSigns) this.isPlain = false;
    this.pending = "";
    this.pendingHasSigns = false;
  }

  private startPart(): void {
    this.flush();
    if (this.gap !== "" && this.count > 0) {
      const isPunctuated = this.gap === "; " && ENDS_CLAUSE.test(this.parts[this.count - 1]!.slice(-1));
      this.push(isPunctuated ? " " : this.gap);
      if (this.gap === "\n") this.isPlain = false;
    }
    this.gap = "";
    const { delimiters, marks } = this;
    for (; this.opened < marks.length; this.opened++) {
      const mark = marks[this.opened]!;
      const last = this.count - 1;
      if (delimiters.length > 0 && delimiters[delimiters.length - 1] === last && this.parts[last] === mark.open) {
        // "**a****b**" would not parse, so the emphasis that has just ended goes on.
        this.count = delimiters.pop()!;
        mark.part = delimiters.pop()!;
      } else mark.part = this.push(mark.open);
    }
  }

  /** Closes the innermost mark that has been opened. */
  private closeMark(): void {
    const { open, close, part } = this.marks[--this.opened]!;
    this.flush();
    if (open === close) this.delimiters.push(part, this.push(close));
    else if (this.affords(close)) this.push(close);
    else this.blank(part);
  }

  private blank(part: number): void {
    this.parts[part] = "";
    this.isPlain = false;
  }

  private affords(markupWithUrl: string): boolean {
    this.spent += markupWithUrl.length;
    return this.spent <= URL_BUDGET;
  }

  /** CommonMark ignores a delimiter between a letter outside and punctuation inside, so such emphasis is left out. */
  private mendEmphases(): void {
    const { delimiters } = this;
    for (let at = 0; at < delimiters.length; at += 2) {
      if (this.works(delimiters[at]!, -1) && this.works(delimiters[at + 1]!, 1)) continue;
      this.blank(delimiters[at]!);
      this.blank(delimiters[at + 1]!);
    }
    delimiters.length = 0;
  }

  private works(delimiter: number, outward: number): boolean {
    let outside = delimiter + outward;
    while (this.isDelimiter(outside)) outside += outward;
    return !this.hasLetter(outside, outward) || this.hasLetter(delimiter - outward, -outward);
  }

  /** Text is escaped, so no other part looks like one. */
  private isDelimiter(place: number): boolean {
    const part = place >= 0 && place < this.count ? this.parts[place] : undefined;
    return part === "*" || part === "**" || part === "~~" || part === "";
  }

  /** Whether a part starts with a letter, or if `step` is negative ends with one. */
  private hasLetter(place: number, step: number): boolean {
    return place >= 0 && place < this.count && WORD_CHARACTER.test(this.parts[place]!.at(step > 0 ? 0 : -1) ?? "");
  }

  /** Parts that touch must not join into syntax: "!" and a link into an image, or two code spans or formulas into one. */
  private keepApart(): void {
    const { parts } = this;
    let previous = -1;
    for (let at = 0; at < this.count; at++) {
      const part = parts[at]!;
      if (part === "") continue;
      const before = previous < 0 ? "" : parts[previous]!;
      if (part === "[" && before.endsWith("!")) parts[previous] = `${before.slice(0, -1)}\\!`;
      else if ((before.endsWith("`") && part.startsWith("`")) || (FORMULA.test(before) && /^[$\d]/.test(part)))
        parts[previous] = `${before} `;
      previous = at;
    }
  }
}
