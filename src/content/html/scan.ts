import { LIMITS } from "../../model/limits.js";
import { Attribute } from "./attributes.js";
import * as bytesOf from "./bytes.js";
import * as contexts from "./context.js";
import * as elementTable from "./elements.js";
import { LinkFinder } from "./link-finder.js";
import { OpenElements } from "./open-elements.js";
import { type Shell, ShellSigns } from "./shell-signs.js";
import { decodedText, literalText, oneLine } from "./strings.js";
import { type TextSink, Zone } from "./text-sink.js";
import * as tokens from "./tokenizer.js";
import { ANCHOR_LENGTH, VisibleText } from "./visible-text.js";

export interface ScanOptions {
  /** The crawler's product token in lower case. A meta element of this name addresses it. */
  agent: string;
  /** The page is XHTML: any tag may close itself, and CDATA sections may stand anywhere. */
  xml?: boolean;
  /** Also gather each link's text and offset. */
  anchors?: boolean;
  text?: TextSink;
}

export interface ScannedPage {
  /**
   * References in document order: decoded, trimmed, unresolved and without fragments. Empty, same-page and `data:`
   * ones are left out. Each is a flat string that keeps nothing else alive.
   */
  hrefs: string[];
  /** The `LinkFlag` flags of each reference. */
  flags: number[];
  /** The text of each link, or "". */
  anchors?: string[];
  /** The byte offset of the tag that holds each link. */
  anchorOffsets?: number[];
  /** The first base element's href, unresolved. */
  base?: string;
  title?: string;
  /** The content of each meta element that addresses all robots or this agent. */
  robots: string[];
  passwordField: boolean;
  /** Roughly how much text it shows. */
  textBytes: number;
  /** Set if it looks built by its scripts. */
  shell?: Shell;
  /** Why links are missing, if any are. */
  cut?: string;
}

// Constants of this module, unlike imports, are compiled into the code that uses them.
const { skipSpace } = bytesOf;
const { Context, FOREIGN } = contexts;
const { Tag, TRAITS, Trait } = elementTable;
const { Token, Tokenizer } = tokens;

/** Each level of `srcdoc` is read once more, so the depth must be bounded for time to be linear. */
const SRCDOC_DEPTH = 3;

const ZONES = Zone.Boilerplate | Zone.Main;
const OUTSIDE_DOCUMENT = Context.Inert | Context.Shadow;

/** Reads a page's links, directives, title and text in one pass. `bytes` is UTF-8, valid or not. It never throws. */
export function scanHtml(bytes: Buffer, options: ScanOptions): ScannedPage {
  return new PageScan(bytes, options, 0).run();
}

class PageScan {
  private readonly token: tokens.Tokenizer;
  private readonly elements: OpenElements;
  private readonly links: LinkFinder;
  /** Absent when only links are wanted. */
  private readonly text: VisibleText | undefined;
  private readonly signs: ShellSigns;
  private readonly page: ScannedPage;
  private readonly agent: string;
  private readonly xml: boolean;
  private readonly srcdocDepth: number;

  constructor(bytes: Buffer, { agent, xml = false, anchors = false, text }: ScanOptions, srcdocDepth: number) {
    this.token = new Tokenizer(bytes);
    this.elements = new OpenElements(xml);
    this.links = new LinkFinder(this.token, anchors, text, (html) => this.readSrcdoc(html));
    this.text = text || anchors ? new VisibleText(bytes, text, this.links.anchors) : undefined;
    this.signs = new ShellSigns(this.token);
    this.agent = agent;
    this.xml = xml;
    this.srcdocDepth = srcdocDepth;
    this.page = {
      hrefs: this.links.hrefs,
      flags: this.links.flags,
      anchors: this.links.anchors,
      anchorOffsets: this.links.offsets,
      base: undefined,
      title: undefined,
      robots: [],
      passwordField: false,
      textBytes: 0,
      shell: undefined,
      cut: undefined,
    };
  }

  run(): ScannedPage {
    this.readTokens();
    this.text?.closeLink();
    this.text?.boundary();
    this.page.textBytes = this.signs.textBytes;
    this.page.shell = this.signs.verdict(this.links.flags);
    if (this.links.overflowed) this.page.cut = `more than ${LIMITS.linksPerPage} links`;
    return this.page;
  }

  private readTokens(): void {
    const { token, elements } = this;
    for (;;) {
      const kind = token.next(this.xml || elements.inForeignContent());
      if (token.textEnd > token.textStart) this.readText(token.textStart, token.textEnd, false);
      if (kind === Token.StartTag) this.readStartTag();
      else if (kind === Token.EndTag) this.readEndTag();
      else if (kind === Token.Cdata) this.readText(token.start, token.end, true);
      else if (kind === Token.End) return;
    }
  }

  private readText(start: number, end: number, isCdata: boolean): void {
    const { elements, signs, token } = this;
    const context = elements.context;
    if (context & Context.Unseen) {
      if (context & Context.StyleSheet && !(context & Context.Inert))
        this.links.readCss((isCdata ? literalText : decodedText)(token.bytes, start, end));
      return;
    }
    const zone = context & ZONES;
    const firstWord = skipSpace(token.bytes, start, end);
    this.text?.run(start, firstWord, end, zone);
    if (elements.has(Tag.Noscript)) signs.fallbackText(start, end);
    else if (firstWord < end) signs.text(firstWord, end, elements.has(Tag.A) ? zone | Zone.Anchor : zone);
  }

  private readStartTag(): void {
    const token = this.token;
    const traits = TRAITS[token.tag]!;
    const context = this.elements.open(token);
    if (!(context & Context.Inert)) {
      const isHyperlink = token.attributeCount > 0 && this.links.readTag(context);
      if (this.text) this.markText(this.text, traits, isHyperlink);
      const mayBeFilled = traits & Trait.Container || token.tag >= Tag.FirstUnlisted;
      if (mayBeFilled && this.elements.depth > this.elements.parentDepth && !(context & FOREIGN))
        this.signs.open(context & ZONES, this.elements.depth, this.links.hrefs.length);
    }
    if (traits & (Trait.RawText | Trait.Metadata) && !(context & FOREIGN)) {
      if (traits & Trait.Metadata) this.readMetadata(context);
      else if (!(this.xml && token.selfClosing)) this.readRawText(traits, context);
    }
  }

  private readEndTag(): void {
    const { elements, text } = this;
    const tag = this.token.tag;
    const wasInert = elements.context & Context.Inert;
    elements.close(tag);
    this.signs.end();
    if (elements.depth < this.signs.watchedDepth) this.signs.close(elements.depth, this.links.hrefs.length);
    if (!text || wasInert) return;
    if (text.linkDepth > 0 && (tag === Tag.A || elements.depth < text.linkDepth)) text.closeLink();
    if (TRAITS[tag]! & Trait.Separates) text.boundary();
  }

  /** What a start tag means for the text: a link ends or starts, a block starts, or an image stands for words. */
  private markText(text: VisibleText, traits: number, isHyperlink: boolean): void {
    const { token, elements, links } = this;
    const tag = token.tag;
    if (text.linkDepth > 0 && (tag === Tag.A || elements.parentDepth < text.linkDepth)) text.closeLink();
    if (traits & Trait.Separates) text.boundary();
    if (!isHyperlink) {
      if (text.wantsAnchorText() && (tag === Tag.Img || tag === Tag.Image) && token.has(Attribute.Alt)) {
        text.extendAnchor(` ${token.value(Attribute.Alt)} `);
      }
    } else if (tag === Tag.A) {
      if (elements.depth > elements.parentDepth || !token.selfClosing)
        text.openLink(links.hyperlinkIndex, elements.depth);
    } else if (links.anchors && links.hyperlinkIndex !== -1) {
      links.anchors[links.hyperlinkIndex] = oneLine(token.value(Attribute.Alt) ?? "", ANCHOR_LENGTH);
    }
  }

  private readRawText(traits: number, context: number): void {
    const { bytes, tag, end: start } = this.token;
    const end = this.token.skipRawText();
    if (context & Context.Inert) return;
    if (tag === Tag.Script) this.signs.script(start, end);
    else if (tag === Tag.Style) this.links.readCss(literalText(bytes, start, end));
    else if (tag === Tag.Title && !(context & OUTSIDE_DOCUMENT)) {
      this.page.title ??= oneLine(decodedText(bytes, start, end), LIMITS.titleLength);
    } else if (!(traits & Trait.Unseen) && end > start) this.readText(start, end, false);
  }

  private readMetadata(context: number): void {
    const { token, page } = this;
    if (!(context & Context.Inert)) this.signs.metadata(context & ZONES);
    if (token.tag === Tag.Input) {
      if (!(context & Context.Inert)) page.passwordField ||= token.keyword(Attribute.Type) === "password";
    } else if (context & OUTSIDE_DOCUMENT) return;
    else if (token.tag === Tag.Base) page.base ??= token.value(Attribute.Href);
    else if (token.has(Attribute.Name) && token.has(Attribute.Content)) {
      const name = token.keyword(Attribute.Name);
      if (name === "robots" || name === this.agent) page.robots.push(token.value(Attribute.Content)!);
    }
  }

  /** An inline frame's links are the page's, since they have no other URL to belong to. Its text is not. */
  private readSrcdoc(html: string): void {
    if (this.srcdocDepth === SRCDOC_DEPTH) return;
    const links = this.links;
    const options = { agent: this.agent, anchors: links.anchors !== undefined };
    const { hrefs, flags, anchors, base, cut } = new PageScan(Buffer.from(html), options, this.srcdocDepth + 1).run();
    for (const [index, href] of hrefs.entries()) {
      // The caller resolves against the outer page's base, which would turn these into URLs that do not exist.
      if (base !== undefined && !URL.canParse(href)) continue;
      if (links.add(href, flags[index]!) && anchors) links.anchors![links.hrefs.length - 1] = anchors[index]!;
    }
    if (cut !== undefined) links.overflowed = true;
  }
}
