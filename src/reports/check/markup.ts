import { LIMITS } from "../../model/limits.js";
import { Via } from "../../model/links.js";
import { refreshUrl, srcsetUrls } from "../../parse/attribute-values.js";
import { cssLinks } from "../../parse/css.js";
import { Attribute } from "../../parse/html/attributes.js";
import { hasWordAt } from "../../parse/html/bytes.js";
import { Context, FOREIGN } from "../../parse/html/context.js";
import { Tag, TRAITS, Trait } from "../../parse/html/elements.js";
import { attributeHolds, Holds, linkElementFlags } from "../../parse/html/link-table.js";
import { OpenElements } from "../../parse/html/open-elements.js";
import { attributeValue } from "../../parse/html/strings.js";
import { Token, Tokenizer } from "../../parse/html/tokenizer.js";

/** A reference as it is written, with its fragment. */
export interface Written {
  href: string;
  line: number | undefined;
  /** `Via` bits. A frame is a link and is embedded too. */
  ways: number;
}

/** What a document says that a check needs. */
export interface Markup {
  references: Written[];
  /** Every id, and the name of every `a`. */
  anchors: Set<string>;
  base?: string;
  /** It sends the visitor on, so its own anchors are of no account. */
  refreshes?: boolean;
  /** The first password field, and the action of its form. */
  password?: { line: number | undefined; action: string | undefined };
}

/** Gives the line of each offset, in one pass as long as the offsets do not fall. */
function lineCounter(source: Buffer | string): (offset: number) => number {
  const nextBreak = (from: number): number =>
    (typeof source === "string" ? source.indexOf("\n", from) : source.indexOf(0x0a, from)) >>> 0;
  let [line, end] = [1, nextBreak(0)];
  return (offset) => {
    for (; end < offset; line++) end = nextBreak(end + 1);
    return line;
  };
}

export function readStyleSheet(css: string, firstLine = 1): Written[] {
  const lineAt = lineCounter(css);
  const links = cssLinks(css).slice(0, LIMITS.linksPerPage);
  return links.map(({ href, start }) => ({ href, line: firstLine - 1 + lineAt(start), ways: Via.Embed }));
}

/** Finds the links that the crawl's scanner finds, and keeps what that drops: fragments, lines and anchors. */
export function readMarkup(bytes: Buffer, xml: boolean): Markup {
  return new MarkupReader(bytes, xml).read();
}

class MarkupReader {
  readonly #markup: Markup = { references: [], anchors: new Set() };
  readonly #token: Tokenizer;
  readonly #xml: boolean;
  readonly #lineAt: (offset: number) => number;
  /** Attributes of the current tag that the tokenizer does not record. */
  #id: string | undefined;
  #action: string | undefined;
  #isControl = false;
  #formAction: string | undefined;

  constructor(bytes: Buffer, xml: boolean) {
    this.#xml = xml;
    this.#lineAt = lineCounter(bytes);
    this.#token = new Tokenizer(bytes, (name, nameEnd, value, valueEnd) => {
      const is = (word: string): boolean => nameEnd - name === word.length && hasWordAt(bytes, name, word);
      if (is("id")) this.#id ??= attributeValue(bytes, value, valueEnd);
      else if (is("action")) this.#action ??= attributeValue(bytes, value, valueEnd);
      else if (is("onclick") || is("data-toggle") || is("data-bs-toggle")) this.#isControl = true;
    });
  }

  read(): Markup {
    const token = this.#token;
    const elements = new OpenElements(this.#xml);
    for (;;) {
      this.#id = this.#action = undefined;
      this.#isControl = false;
      const kind = token.next(this.#xml || elements.inForeignContent());
      if (kind === Token.End) return this.#markup;
      if (kind === Token.EndTag) elements.close(token.tag);
      if (kind !== Token.StartTag) continue;
      const isShown = !(elements.context & Context.Inert);
      const context = elements.open(token);
      if (isShown) this.#readTag(context);
      if (!(TRAITS[token.tag]! & Trait.RawText) || context & FOREIGN || (this.#xml && token.selfClosing)) continue;
      const end = token.skipRawText();
      if (token.tag === Tag.Style && isShown) this.#addCss(token.bytes.toString("utf8", token.end, end), token.end);
    }
  }

  #readTag(context: number): void {
    const [token, markup] = [this.#token, this.#markup];
    if (this.#id) markup.anchors.add(this.#id);
    if (token.tag === Tag.A && token.has(Attribute.Name)) markup.anchors.add(token.value(Attribute.Name)!);
    else if (token.tag === Tag.Base) markup.base ??= token.value(Attribute.Href);
    else if (token.tag === Tag.Form) this.#formAction = this.#action;
    else if (token.tag === Tag.Input && token.keyword(Attribute.Type) === "password")
      markup.password ??= { line: this.#lineAt(token.start), action: this.#formAction };
    for (let index = 0; index < token.attributeCount; index++) {
      const attribute = token.attributes[index]!;
      const holds = attributeHolds(token.tag, context, attribute);
      if (holds === Holds.Nothing || (attribute === Attribute.XlinkHref && token.has(Attribute.Href))) continue;
      this.#readAttribute(holds, token.value(attribute)!, token.valueStarts[attribute]!);
    }
  }

  #readAttribute(holds: number, value: string, offset: number): void {
    const token = this.#token;
    const add = (href: string | undefined, ways: number): void =>
      this.#add({ href: href ?? "", ways, line: this.#lineAt(offset) });
    switch (holds) {
      case Holds.Hyperlink:
        return this.#isButton(value) ? undefined : add(value, Via.Link | (this.#isNoGet ? Via.Action : 0));
      case Holds.Frame:
        return add(value, Via.Link | Via.Embed);
      case Holds.Resource:
      case Holds.Media:
        return add(value, Via.Embed);
      case Holds.ButtonImage:
        return token.keyword(Attribute.Type) === "image" ? add(value, Via.Embed) : undefined;
      case Holds.Relation:
        return add(value, linkElementFlags(token.keyword(Attribute.Rel), token.keyword(Attribute.Type)));
      case Holds.Css:
        return this.#addCss(value, offset);
      case Holds.Srcset: {
        const [above, lineIn] = [this.#lineAt(offset) - 1, lineCounter(value)];
        for (const { href, start } of srcsetUrls(value))
          this.#add({ href, ways: Via.Embed, line: above + lineIn(start) });
        return;
      }
      case Holds.Refresh: {
        const url = token.keyword(Attribute.HttpEquiv) === "refresh" ? refreshUrl(value) : undefined;
        this.#markup.refreshes ||= url !== undefined;
        return add(url, Via.Link);
      }
    }
  }

  /** A script takes the click, and the fragment is only a name for what it does. */
  #isButton(href: string): boolean {
    return href.startsWith("#") && (this.#isControl || /^(button|tab)$/.test(this.#token.keyword(Attribute.Role)));
  }

  get #isNoGet(): boolean {
    const method = this.#token.keyword(Attribute.DataMethod) || this.#token.keyword(Attribute.DataTurboMethod);
    return method !== "" && method !== "get";
  }

  #addCss(css: string, offset: number): void {
    if (/[(@]/.test(css)) for (const written of readStyleSheet(css, this.#lineAt(offset))) this.#add(written);
  }

  #add(written: Written): void {
    const { references } = this.#markup;
    written.href = written.href.trim();
    if (written.href && written.ways && references.length < LIMITS.linksPerPage) references.push(written);
  }
}
