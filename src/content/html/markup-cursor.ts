import { hasWordAt } from "./bytes.js";
import { FOREIGN } from "./context.js";
import { TRAITS, Trait } from "./elements.js";
import { OpenElements } from "./open-elements.js";
import { attributeValue } from "./strings.js";
import { Token, Tokenizer } from "./tokenizer.js";

/** Of one tag. Millions would fill the memory. */
const MAX_ATTRIBUTES = 10_000;

/** Byte offsets. The value's are without its quotes. */
export interface AttributeSpan {
  nameStart: number;
  nameEnd: number;
  valueStart: number;
  valueEnd: number;
}

/**
 * Goes through a page's tokens as the scanner does, for readers that want more than links: it knows each tag's
 * context and all its attributes, and passes over raw text. Its fields hold until the next call of `next`.
 */
export class MarkupCursor {
  readonly token: Tokenizer;
  /** The `Context` in which the token stands, and the text before it. */
  around = 0;
  /** The `Context` inside a start tag's element. */
  inside = 0;
  /** In their order, with any repeats. */
  attributes: AttributeSpan[] = [];
  /** For the start tag of a raw text element such as `script`, where the text that follows `token.end` ends. */
  rawTextEnd: number | undefined;
  readonly #elements: OpenElements;
  readonly #xml: boolean;

  constructor(bytes: Buffer, xml: boolean) {
    this.#xml = xml;
    this.#elements = new OpenElements(xml);
    this.token = new Tokenizer(bytes, (nameStart, nameEnd, valueStart, valueEnd) => {
      if (this.attributes.length < MAX_ATTRIBUTES) this.attributes.push({ nameStart, nameEnd, valueStart, valueEnd });
    });
  }

  next(): Token {
    const [token, elements] = [this.token, this.#elements];
    this.attributes = [];
    this.rawTextEnd = undefined;
    this.around = elements.context;
    const kind = token.next(this.#xml || elements.inForeignContent());
    if (kind === Token.EndTag) elements.close(token.tag);
    if (kind !== Token.StartTag) return kind;
    this.inside = elements.open(token);
    if (TRAITS[token.tag]! & Trait.RawText && !(this.inside & FOREIGN) && !(this.#xml && token.selfClosing))
      this.rawTextEnd = token.skipRawText();
    return kind;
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
