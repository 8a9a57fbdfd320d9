import { Context, FOREIGN } from "../../parse/html/context.js";
import { TRAITS, Trait } from "../../parse/html/elements.js";
import { attributeHolds } from "../../parse/html/link-table.js";
import { OpenElements } from "../../parse/html/open-elements.js";
import { Token, Tokenizer } from "../../parse/html/tokenizer.js";

export interface Span {
  start: number;
  end: number;
}

/** It spans the name and the value, with its quotes. */
export interface SourceAttribute extends Span {
  name: string;
  value: Span;
  /** One of `Holds`, if the crawler reads the attribute, and else 0. */
  holds: number;
}

export interface StartTag extends Span {
  kind: "tag";
  name: string;
  /** Whether it is in the page itself, and not in a template, a shadow root or a drawing. */
  isInPage: boolean;
  attributes: SourceAttribute[];
}

export interface StyleText extends Span {
  kind: "style";
  /** Whether character references count in it. */
  isEscaped: boolean;
}

/** The start tags and style sheets of a page, read as the crawler reads them, with their places in the text. */
export function* partsOf(html: string, xml: boolean): Iterable<StartTag | StyleText> {
  // Markup is ASCII. With one byte for every other code unit, the tokenizer's offsets are indexes of the text.
  const bytes = Buffer.from(html.replace(/[\u0100-\uffff]/g, "\x80"), "latin1");
  let attributes: SourceAttribute[] = [];
  const token = new Tokenizer(bytes, (start, nameEnd, valueStart, valueEnd) => {
    const isQuoted = valueStart > nameEnd && /["']/.test(html[valueStart - 1]!);
    const [name, end] = [html.slice(start, nameEnd).toLowerCase(), isQuoted ? valueEnd + 1 : valueEnd];
    attributes.push({ name, start, end, value: { start: valueStart, end: valueEnd }, holds: 0 });
  });
  const elements = new OpenElements(xml);
  for (;;) {
    attributes = [];
    const kind = token.next(xml || elements.inForeignContent());
    const { start, end, tag } = token;
    if (elements.context & Context.StyleSheet) {
      yield { kind: "style", start: token.textStart, end: token.textEnd, isEscaped: true };
      if (kind === Token.Cdata) yield { kind: "style", start, end, isEscaped: false };
    }
    if (kind === Token.End) return;
    if (kind === Token.EndTag) elements.close(tag);
    if (kind !== Token.StartTag) continue;

    const context = elements.open(token);
    for (const id of token.attributes.slice(0, token.attributeCount)) {
      attributes.find(({ value }) => value.start === token.valueStarts[id])!.holds = attributeHolds(tag, context, id);
    }
    const name = html.slice(start + 1, token.nameEnd).toLowerCase();
    const isInPage = !(context & (FOREIGN | Context.Inert | Context.Shadow));
    yield { kind: "tag", name, start, end, isInPage, attributes };
    if (!(TRAITS[tag]! & Trait.RawText) || context & FOREIGN || (xml && token.selfClosing)) continue;
    const textEnd = token.skipRawText();
    if (name !== "style") continue;
    yield {
      kind: "style",
      start: end,
      end: textEnd,
      isEscaped: xml && !html.slice(end, textEnd).includes("<![CDATA["),
    };
  }
}
