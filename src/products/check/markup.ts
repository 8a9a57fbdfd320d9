import { Attribute } from "../../content/html/attributes.js";
import { Context } from "../../content/html/context.js";
import type { CurrentToken } from "../../content/html/current-token.js";
import { Tag } from "../../content/html/elements.js";
import { Token } from "../../content/html/layout.js";
import { attributeHolds, Holds, linkElementFlags } from "../../content/html/link-table.js";
import { MarkupCursor } from "../../content/html/markup-cursor.js";
import { urlsIn } from "../../content/html/references.js";
import { decodeText, toUtf8 } from "../../content/text/charset.js";
import type { FetchResponse } from "../../model/fetcher.js";
import { LIMITS } from "../../model/limits.js";
import { LinkFlag } from "../../model/links.js";
import { documentOf, type VisitRecord } from "../../model/records.js";
import { isHashRoute } from "../../model/renderer.js";

/** A reference as it is written, with its fragment. */
interface WrittenLink {
  href: string;
  line: number | undefined;
  /** `LinkFlag` bits. A frame is a link and is embedded too. */
  flags: number;
}

/** What a document says that a check needs. */
export interface Markup {
  references: WrittenLink[];
  /** Every id, and the name of every `a`. */
  anchors: Set<string>;
  base?: string;
  /** It has more references or anchors than are kept. */
  cut?: boolean;
  /** It sends the visitor on, so its own anchors are of no account. */
  refreshes?: boolean;
  /** The first password field, and the action of its form. */
  password?: { line: number | undefined; action: string | undefined };
}

/** Attributes by which a script takes a link's click. */
const CONTROLLING = ["onclick", "data-toggle", "data-bs-toggle"];

/** Gives the line of each offset, in one pass as long as the offsets do not fall. */
function lineCounter(source: Buffer | string): (offset: number) => number {
  const lineBreak = source.includes("\n") ? "\n" : "\r";
  const nextBreak = (from: number): number =>
    (typeof source === "string" ? source.indexOf(lineBreak, from) : source.indexOf(lineBreak.charCodeAt(0), from)) >>>
    0;
  let [line, end] = [1, nextBreak(0)];
  return (offset) => {
    for (; end < offset; line++) end = nextBreak(end + 1);
    return line;
  };
}

/** The references in a style sheet or an attribute's value that begins on `firstLine`. */
function referencesIn(holds: number, value: string, flags: number, firstLine = 1): WrittenLink[] {
  const lineAt = lineCounter(value);
  // One more than is kept shows that there are too many.
  const urls = urlsIn(holds, value).slice(0, LIMITS.linksPerPage + 1);
  return urls.map(({ href, start }) => ({ href, line: firstLine - 1 + lineAt(start), flags }));
}

/** Finds the links that the crawl's scanner finds, and keeps what that drops: fragments, lines and anchors. */
function readMarkup(bytes: Buffer, xml: boolean): Markup {
  return new MarkupReader(bytes, xml).read();
}

class MarkupReader {
  readonly #markup: Markup = { references: [], anchors: new Set() };
  readonly #cursor: MarkupCursor;
  readonly #token: CurrentToken;
  readonly #lineAt: (offset: number) => number;
  readonly #isSrcdoc: boolean;
  #formAction: string | undefined;

  constructor(bytes: Buffer, xml: boolean, isSrcdoc = false) {
    this.#cursor = new MarkupCursor(bytes, xml);
    this.#token = this.#cursor.token;
    this.#lineAt = lineCounter(bytes);
    this.#isSrcdoc = isSrcdoc;
  }

  read(): Markup {
    const [cursor, token] = [this.#cursor, this.#token];
    for (let kind = cursor.next(); kind !== Token.End; kind = cursor.next()) {
      if (kind !== Token.StartTag || cursor.around & Context.Inert) continue;
      this.#readTag(cursor.inside);
      if (token.tag === Tag.Style && cursor.rawTextEnd !== undefined)
        this.#readAttribute(Holds.Css, token.bytes.toString("utf8", token.end, cursor.rawTextEnd), token.end);
    }
    return this.#markup;
  }

  #readTag(context: number): void {
    const [token, markup] = [this.#token, this.#markup];
    const id = this.#cursor.attribute("id");
    if (id) this.#addAnchor(id);
    if (token.tag === Tag.A && token.has(Attribute.Name)) this.#addAnchor(token.value(Attribute.Name)!);
    else if (token.tag === Tag.Base) markup.base ??= token.value(Attribute.Href);
    else if (token.tag === Tag.Form) this.#formAction = this.#cursor.attribute("action");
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
    if (holds === Holds.Document) return this.#isSrcdoc ? undefined : this.#addSrcdoc(value, offset);
    const flags = this.#flagsOf(holds, value);
    for (const written of flags ? referencesIn(holds, value, flags, this.#lineAt(offset)) : []) {
      if (holds === Holds.Refresh) this.#markup.refreshes = true;
      this.#add(written);
    }
  }

  /** 0 if the value is no reference after all. */
  #flagsOf(holds: number, value: string): number {
    const token = this.#token;
    switch (holds) {
      case Holds.Hyperlink:
        return this.#isButton(value) ? 0 : LinkFlag.Link | (this.#isNoGet ? LinkFlag.Action : 0);
      case Holds.Frame:
        return LinkFlag.Link | LinkFlag.Embed;
      case Holds.ButtonImage:
        return token.keyword(Attribute.Type) === "image" ? LinkFlag.Embed : 0;
      case Holds.Relation:
        return linkElementFlags(token.keyword(Attribute.Rel), token.keyword(Attribute.Type));
      case Holds.Refresh:
        return token.keyword(Attribute.HttpEquiv) === "refresh" ? LinkFlag.Link : 0;
      case Holds.Css:
        return /[(@]/.test(value) ? LinkFlag.Embed : 0;
      default:
        return LinkFlag.Embed;
    }
  }

  /** A script takes the click, and the fragment is only a name for what it does. */
  #isButton(href: string): boolean {
    if (!href.startsWith("#")) return false;
    const isControlled = CONTROLLING.some((name) => this.#cursor.attribute(name) !== undefined);
    return isControlled || /^(button|tab)$/.test(this.#token.keyword(Attribute.Role));
  }

  get #isNoGet(): boolean {
    const method = this.#token.keyword(Attribute.DataMethod) || this.#token.keyword(Attribute.DataTurboMethod);
    return method !== "" && method !== "get";
  }

  /** With a base of its own, its links are left to the crawl, which knows them without their lines. */
  #addSrcdoc(html: string, offset: number): void {
    const { references, base } = new MarkupReader(Buffer.from(html), false, true).read();
    const above = this.#lineAt(offset) - 1;
    for (const written of base === undefined ? references : [])
      if (!written.href.startsWith("#")) this.#add({ ...written, line: above + written.line! });
  }

  #addAnchor(name: string): void {
    const { anchors } = this.#markup;
    if (anchors.size < LIMITS.reading.elements) anchors.add(name);
    else this.#markup.cut = true;
  }

  #add(written: WrittenLink): void {
    const { references } = this.#markup;
    written.href = written.href.trim();
    if (!written.href) return;
    if (references.length < LIMITS.linksPerPage) references.push(written);
    else this.#markup.cut = true;
  }
}

/** A stored visit as the response that it was, without its Content-Encoding. */
export type Reread = (url: string, visit: VisitRecord) => Promise<Pick<FetchResponse, "headers"> & { body: Buffer }>;

export interface Content {
  /** What the server sent, and what a browser made of that. */
  sent: Markup;
  rendered?: Markup;
  /** Those of both. */
  anchors: ReadonlySet<string>;
  /** A page's source as the server sent it, in UTF-8. A style sheet has none. */
  html?: Buffer;
  /** Only its beginning was read. */
  cut?: boolean;
}

const NOTHING: Markup = { references: [], anchors: new Set() };

/** A page in UTF-8 as a visitor has it, which is rendered if the crawl did that. */
export async function shownHtml(reread: Reread, url: string, visit: VisitRecord): Promise<Buffer> {
  const shown = documentOf(visit);
  return toUtf8((await reread(url, shown)).body, shown.charset ?? "utf-8");
}

/** Undefined for what is neither a page nor a style sheet. */
export async function contentOf(reread: Reread, url: string, visit: VisitRecord): Promise<Content | undefined> {
  const { type, mediaType, charset = "utf-8", record } = visit;
  if (!record || (type !== "html" && mediaType !== "text/css")) return undefined;
  const { body } = await reread(url, visit);
  const isLong = body.length >= LIMITS.parsedBytes;
  if (type !== "html") {
    const references = referencesIn(Holds.Css, decodeText(body, charset), LinkFlag.Embed).slice(0, LIMITS.linksPerPage);
    return {
      sent: { ...NOTHING, references },
      anchors: NOTHING.anchors,
      cut: isLong || references.length >= LIMITS.linksPerPage,
    };
  }
  const html = toUtf8(body, charset);
  // A hash route's source is that of the URL without it.
  const sent = visit.rendered && isHashRoute(url) ? NOTHING : readMarkup(html, mediaType !== "text/html");
  const rendered = visit.rendered && readMarkup(await shownHtml(reread, url, visit), false);
  const anchors = rendered ? new Set([...sent.anchors, ...rendered.anchors]) : sent.anchors;
  return { sent, rendered, anchors, html, cut: isLong || sent.cut || rendered?.cut };
}
