import { CurrentToken } from "./current-token.js";
import { Area, Size, SpanField, Token, TokenField } from "./layout.js";
import { Machine } from "./machine.js";
import { attributeValue, hasWordAt } from "./strings.js";

/** Byte offsets. The value's are without its quotes. */
export interface AttributeSpan {
  nameStart: number;
  nameEnd: number;
  valueStart: number;
  valueEnd: number;
}

/**
 * Goes through a page's tokens as the scanner does, for readers that need their places in the source: it knows each
 * tag's context and all its attributes, and passes over raw text. Its fields hold until the next call of `next`.
 */
export class MarkupCursor {
  readonly token: CurrentToken;
  /** The `Context` in which the token stands, and the text before it. */
  around = 0;
  /** The `Context` inside a start tag's element. */
  inside = 0;
  /** In their order, with any repeats. */
  attributes: AttributeSpan[] = [];
  /** For the start tag of a raw text element such as `script`, where the text that follows `token.end` ends. */
  rawTextEnd: number | undefined;
  /** Undefined once the input has ended. */
  #machine: Machine | undefined;
  #at = 0;
  #tapeEnd = 0;

  constructor(bytes: Buffer, xml: boolean) {
    this.token = new CurrentToken(bytes);
    this.#machine = Machine.reading(bytes, xml);
  }

  next(): Token {
    const machine = this.#machine;
    if (!machine) return Token.End;
    if (this.#at === this.#tapeEnd) {
      this.#at = Area.Tape / 4;
      this.#tapeEnd = this.#at + machine.run.listTokens();
    }
    const tape = machine.words;
    const at = this.#at;
    this.#at = this.token.load(tape, at);
    this.around = tape[at + TokenField.Around]!;
    this.inside = tape[at + TokenField.Inside]!;
    this.rawTextEnd = tape[at + TokenField.RawTextEnd]! < 0 ? undefined : tape[at + TokenField.RawTextEnd];
    this.attributes = [];
    for (let span = at + TokenField.Spans; span < this.#at; span += Size.SpanWords) {
      this.attributes.push({
        nameStart: tape[span + SpanField.NameStart]!,
        nameEnd: tape[span + SpanField.NameEnd]!,
        valueStart: tape[span + SpanField.ValueStart]!,
        valueEnd: tape[span + SpanField.ValueEnd]!,
      });
    }
    const kind = tape[at + TokenField.Kind] as Token;
    if (kind === Token.End) this.close();
    return kind;
  }

  /** For a reader that stops early, so that the next cursor need not make a new instance of the module. */
  close(): void {
    this.#machine?.release();
    this.#machine = undefined;
  }

  /** The decoded value of the tag's attribute with this lower-case name. */
  attribute(name: string): string | undefined {
    const { bytes } = this.token;
    for (const { nameStart, nameEnd, valueStart, valueEnd } of this.attributes) {
      if (nameEnd - nameStart === name.length && hasWordAt(bytes, nameStart, name))
        return attributeValue(bytes, valueStart, valueEnd);
    }
    return undefined;
  }
}
