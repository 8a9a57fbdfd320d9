import { ATTRIBUTE_IDS } from "./attributes.js";
import * as layout from "./layout.js";
import { attributeValue } from "./strings.js";

// Constants of this module, unlike imports, are compiled into the code that uses them.
const { Size, SpanField, TokenField } = layout;

/**
 * The token that was last taken from the tape, as ids and byte offsets. The text before it is the range from
 * `textStart` to `textEnd`.
 */
export class CurrentToken {
  readonly bytes: Buffer;
  textStart = 0;
  textEnd = 0;
  start = 0;
  end = 0;
  tag = 0;
  nameEnd = 0;
  selfClosing = false;
  /** The first `attributeCount` entries are the tag's attributes that have an id, in order, without repeats. */
  readonly attributes: number[] = new Array(ATTRIBUTE_IDS).fill(0);
  attributeCount = 0;
  /** By attribute id, without quotes. Never cleared: an offset before the tag's own belongs to an earlier tag. */
  readonly valueStarts: number[] = new Array(ATTRIBUTE_IDS).fill(0);
  readonly valueEnds: number[] = new Array(ATTRIBUTE_IDS).fill(0);

  constructor(bytes: Buffer) {
    this.bytes = bytes;
  }

  /** Takes the token at this place of a tape, and returns the place after it. */
  load(tape: Int32Array, at: number): number {
    this.textStart = tape[at + TokenField.TextStart]!;
    this.textEnd = tape[at + TokenField.TextEnd]!;
    this.start = tape[at + TokenField.Start]!;
    this.end = tape[at + TokenField.End]!;
    this.tag = tape[at + TokenField.Tag]!;
    this.nameEnd = tape[at + TokenField.NameEnd]!;
    this.selfClosing = tape[at + TokenField.SelfClosing] === 1;
    this.attributeCount = 0;
    const end = at + TokenField.Spans + Size.SpanWords * tape[at + TokenField.SpanCount]!;
    for (let span = at + TokenField.Spans; span < end; span += Size.SpanWords) {
      const id = tape[span + SpanField.Id]!;
      if (id === 0) continue;
      this.attributes[this.attributeCount++] = id;
      this.valueStarts[id] = tape[span + SpanField.ValueStart]!;
      this.valueEnds[id] = tape[span + SpanField.ValueEnd]!;
    }
    return end;
  }

  has(attribute: number): boolean {
    return this.valueStarts[attribute]! > this.start;
  }

  /** The decoded value of one of the tag's attributes. */
  value(attribute: number): string | undefined {
    if (!this.has(attribute)) return undefined;
    return attributeValue(this.bytes, this.valueStarts[attribute]!, this.valueEnds[attribute]!);
  }

  /** The value in lower case and trimmed, or "" without the attribute. */
  keyword(attribute: number): string {
    return this.value(attribute)?.trim().toLowerCase() ?? "";
  }
}
