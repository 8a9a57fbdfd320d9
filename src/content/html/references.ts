// Finds a document's references together with their places in its text, which the crawl's scanner does not keep.
import { decodeHTMLAttribute } from "entities/decode";
import { LinkResolver } from "../../url/resolve.js";
import { encodeQuery } from "../text/charset.js";
import { pictureUrls, refreshUrl, srcsetUrls } from "./attribute-values.js";
import { Context } from "./context.js";
import { cssLinks } from "./css.js";
import { Token } from "./layout.js";
import { attributeHolds, Holds } from "./link-table.js";
import { type AttributeSpan, MarkupCursor } from "./markup-cursor.js";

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

export interface StartTag {
  kind: "tag";
  /** The text that its places are in. */
  html: string;
  name: string;
  nameEnd: number;
  /** Whether it is in the page itself, and not in a template, a shadow root or a drawing. */
  isInPage: boolean;
  attributes: SourceAttribute[];
  /** What a raw text element such as `script` holds. */
  text: Span | undefined;
}

interface StyleText extends Span {
  kind: "style";
  /** Whether character references count in it. */
  isEscaped: boolean;
}

function toAttribute(html: string, { nameStart, nameEnd, valueStart, valueEnd }: AttributeSpan): SourceAttribute {
  const isQuoted = valueStart > nameEnd && /["']/.test(html[valueStart - 1]!);
  const [name, end] = [html.slice(nameStart, nameEnd).toLowerCase(), isQuoted ? valueEnd + 1 : valueEnd];
  return { name, start: nameStart, end, value: { start: valueStart, end: valueEnd }, holds: 0 };
}

/** The start tags and style sheets of a page, read as the crawler reads them, with their places in the text. */
export function* partsOf(html: string, xml: boolean): Iterable<StartTag | StyleText> {
  // Markup is ASCII. With one byte for every other code unit, the tokenizer's offsets are indexes of the text.
  const cursor = new MarkupCursor(Buffer.from(html.replace(/[\u0100-\uffff]/g, "\x80"), "latin1"), xml);
  try {
    yield* partsAt(cursor, html, xml);
  } finally {
    cursor.close();
  }
}

function* partsAt(cursor: MarkupCursor, html: string, xml: boolean): Iterable<StartTag | StyleText> {
  const { token } = cursor;
  for (;;) {
    const kind = cursor.next();
    const { start, end, nameEnd, tag } = token;
    if (cursor.around & Context.StyleSheet) {
      yield { kind: "style", start: token.textStart, end: token.textEnd, isEscaped: true };
      if (kind === Token.Cdata) yield { kind: "style", start, end, isEscaped: false };
    }
    if (kind === Token.End) return;
    if (kind !== Token.StartTag) continue;

    const { inside, rawTextEnd } = cursor;
    const attributes = cursor.attributes.map((span) => toAttribute(html, span));
    for (const id of token.attributes.slice(0, token.attributeCount)) {
      const attribute = attributes.find(({ value }) => value.start === token.valueStarts[id]);
      if (attribute) attribute.holds = attributeHolds(tag, inside, id);
    }
    const name = html.slice(start + 1, nameEnd).toLowerCase();
    const isInPage = !(inside & (Context.Foreign | Context.Inert | Context.Shadow));
    const text = rawTextEnd === undefined ? undefined : { start: end, end: rawTextEnd };
    yield { kind: "tag", html, name, nameEnd, isInPage, attributes, text };
    if (name !== "style" || rawTextEnd === undefined) continue;
    const isEscaped = xml && !html.slice(end, rawTextEnd).includes("<![CDATA[");
    yield { kind: "style", start: end, end: rawTextEnd, isEscaped };
  }
}

export function attributeOf({ html, attributes }: StartTag, wanted: string): string | undefined {
  const value = attributes.find(({ name }) => name === wanted)?.value;
  return value && decodeHTMLAttribute(html.slice(value.start, value.end));
}

export function mayHoldPictures({ name, holds }: SourceAttribute): boolean {
  return holds === Holds.Nothing && name.startsWith("data-");
}

/** The URLs in a style sheet or in an attribute's decoded value, by what it `Holds`. */
export function urlsIn(holds: number, value: string): (Span & { href: string })[] {
  if (holds === Holds.Css) return cssLinks(value);
  if (holds === Holds.Pictures) return pictureUrls(value);
  if (holds === Holds.Srcset) return srcsetUrls(value);
  const href = holds === Holds.Refresh ? refreshUrl(value) : value;
  if (href === undefined) return [];
  const start = value.lastIndexOf(href);
  return [{ href, start, end: start + href.length }];
}

/** A page in a legacy charset sends its queries in that charset. */
export function resolverFor(base: string, charset: string): LinkResolver {
  return new LinkResolver(base, charset.startsWith("utf-") ? undefined : (query) => encodeQuery(query, charset));
}
