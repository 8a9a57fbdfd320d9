import { LIMITS } from "../../model/limits.js";
import { LinkFlag } from "../../model/links.js";
import { AnchorText } from "./anchor-text.js";
import { Attribute } from "./attributes.js";
import { Context } from "./context.js";
import type { ControlSign } from "./control-signs.js";
import { CurrentToken } from "./current-token.js";
import { Tag, TRAITS, Trait } from "./elements.js";
import * as layout from "./layout.js";
import { hrefFromBytes, LinkFinder } from "./link-finder.js";
import { Machine } from "./machine.js";
import { beginProfile, endProfile, mediaHash, type TextProfile } from "./profile.js";
import { type Shell, ShellSigns } from "./shell-signs.js";
import { decodedText, literalText, oneLine } from "./strings.js";
import { type TextSink, Zone } from "./text-sink.js";

// Constants of this module, unlike imports, are compiled into the code that uses them.
const { Area, Event, Token, TokenField } = layout;

export interface ScanOptions {
  /** The crawler's product token in lower case. A meta element of this name addresses it. */
  agent: string;
  /** The page is XHTML: any tag may close itself, and CDATA sections may stand anywhere. */
  xml?: boolean;
  /** Also gather each link's text and offset. */
  anchors?: boolean;
  text?: TextSink;
  /** Also profile the text, as that of the page at this URL. */
  profileAs?: string;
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
  /** Set if it has scripts, and a control that may reveal more. */
  control?: ControlSign;
  profile?: TextProfile;
  /** Why links are missing, if any are. */
  cut?: string;
}

/** Each level of `srcdoc` is read once more, so the depth must be bounded for time to be linear. */
const SRCDOC_DEPTH = 3;

const ZONES = Zone.Boilerplate | Zone.Main;
const TAPE = Area.Tape / 4;

/** Reads a page's links, directives, title and text in one pass. `bytes` is UTF-8, valid or not. It never throws. */
export function scanHtml(bytes: Buffer, options: ScanOptions): ScannedPage {
  const scan = new PageScan(bytes, options, 0);
  const page = scan.run(false);
  if (scan.lacksOwnText) page.profile = new PageScan(bytes, { ...options, text: undefined }, 0).run(true).profile;
  return page;
}

/** Reads what assembly/scan.ts has put on the tape. */
class PageScan {
  /** Its profile found no text outside the boilerplate. */
  lacksOwnText = false;
  private readonly options: ScanOptions;
  private readonly srcdocDepth: number;
  private readonly token: CurrentToken;
  private readonly links: LinkFinder;
  private readonly anchors: AnchorText | undefined;
  private readonly signs: ShellSigns;
  private readonly page: ScannedPage;

  constructor(bytes: Buffer, options: ScanOptions, srcdocDepth: number) {
    this.options = options;
    this.srcdocDepth = srcdocDepth;
    this.token = new CurrentToken(bytes);
    this.links = new LinkFinder(this.token, options.anchors ?? false, (html) => this.readSrcdoc(html));
    this.anchors = this.links.anchors && new AnchorText(this.links.anchors);
    this.signs = new ShellSigns(this.token);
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
      control: undefined,
      profile: undefined,
      cut: undefined,
    };
  }

  run(profilesBoilerplate: boolean): ScannedPage {
    const { xml = false, anchors = false, text, profileAs } = this.options;
    const profiles = profileAs !== undefined;
    const machine = Machine.reading(this.token.bytes, xml);
    machine.run.beginScan(profiles || text !== undefined, anchors);
    if (profiles) beginProfile(machine, profileAs, profilesBoilerplate);
    for (let hasEnded = false; !hasEnded; ) {
      hasEnded = this.readTape(machine, TAPE + machine.run.scan());
      if (profiles) machine.run.profileTape();
    }
    if (profiles) {
      const { profile, isEmpty } = endProfile(machine, this.page.title ?? "");
      [this.page.profile, this.lacksOwnText] = [profile, isEmpty];
    }
    machine.release();
    if (this.links.overflowed) this.page.cut = `more than ${LIMITS.linksPerPage} links`;
    return this.page;
  }

  /** Returns whether the page has ended. */
  private readTape({ words: tape, links: recent }: Machine, end: number): boolean {
    const { token, links, anchors } = this;
    const { bytes } = token;
    const sink = this.options.text;
    for (let at = TAPE; at < end; at += 4) {
      const event = tape[at]!;
      if (event === Event.Text) {
        sink?.text(bytes, tape[at + 1]!, tape[at + 2]!, tape[at + 3]!);
        anchors?.addRun(bytes, tape[at + 1]!, tape[at + 2]!);
      } else if (event === Event.Boundary) {
        sink?.boundary();
        anchors?.add(" ");
      } else if (event === Event.Link) links.addHyperlink(recent[tape[at + 2]!], LinkFlag.Link, tape[at + 1]!);
      else if (event === Event.NewLink) recent[tape[at + 3]!] = bytes.toString("utf8", tape[at + 1], tape[at + 2]);
      else if (event === Token.StartTag) {
        const next = token.load(tape, at);
        this.readStartTag(tape[at + TokenField.Inside]!, tape[at + TokenField.RawTextEnd]!);
        at = next - 4;
      } else if (this.readRareEvent(tape, at)) return true;
    }
    return false;
  }

  /** Returns whether it is the page's end. */
  private readRareEvent(tape: Int32Array, at: number): boolean {
    const { links, anchors, signs } = this;
    const { bytes } = this.token;
    const first = tape[at + 1]!;
    const second = tape[at + 2]!;
    const third = tape[at + 3]!;
    switch (tape[at]) {
      case Event.LinkStart:
        anchors!.open(links.hyperlinkIndex);
        break;
      case Event.LinkEnd:
        anchors!.close();
        break;
      case Event.Media: {
        const href = hrefFromBytes(bytes, first, second);
        if (href === undefined) break;
        this.options.text?.media(href);
        tape[at] = Event.MediaHash;
        tape[at + 1] = mediaHash(href);
        break;
      }
      case Event.StyleSheet:
        links.readCss((third ? literalText : decodedText)(bytes, first, second), first);
        break;
      case Event.Fallback:
        signs.fallbackText(first, second);
        break;
      case Event.TrailsOff:
        signs.trailingText(first, second);
        break;
      case Event.Hollow:
        signs.hollow(first, second);
        break;
      case Event.Brief:
        // One link is allowed for a spinner or a logo.
        if (links.hasSeveralFrom(first)) break;
        signs.brief([first, second], third, [tape[at + 5]!, tape[at + 6]!], tape[at + 7] === 1);
        break;
      case Event.Control:
        signs.control(first, second, third);
        break;
      case Event.End:
        this.page.textBytes = first;
        this.page.shell = signs.verdict(links.flags, second, third);
        this.page.control = signs.controlSign();
        return true;
    }
    return false;
  }

  /** No tag of a template comes here. `rawTextEnd` is -1 for a tag that opens no raw text. */
  private readStartTag(context: number, rawTextEnd: number): void {
    const { token, links, anchors } = this;
    const { tag } = token;
    links.readTag(context);
    if (anchors && token.has(Attribute.Alt)) {
      const alt = token.value(Attribute.Alt)!;
      if (tag === Tag.Img || tag === Tag.Image) anchors.add(` ${alt} `);
      else if (tag === Tag.Area && token.has(Attribute.Href) && !(context & Context.Foreign))
        anchors.set(links.hyperlinkIndex, alt);
    }
    if (rawTextEnd >= 0) this.readRawText(context, rawTextEnd);
    else if (TRAITS[tag]! & Trait.Metadata && !(context & Context.Foreign)) this.readMetadata(context);
  }

  private readRawText(context: number, end: number): void {
    const { bytes, tag, end: start } = this.token;
    if (tag === Tag.Script) this.signs.script(start, end);
    else if (tag === Tag.Style) this.links.readCss(literalText(bytes, start, end));
    else if (tag === Tag.Title && !(context & Context.Shadow)) {
      this.page.title ??= oneLine(decodedText(bytes, start, end), LIMITS.titleLength);
    }
  }

  private readMetadata(context: number): void {
    const { token, page } = this;
    this.signs.metadata(context & ZONES);
    if (token.tag === Tag.Input) page.passwordField ||= token.keyword(Attribute.Type) === "password";
    else if (context & Context.Shadow) return;
    else if (token.tag === Tag.Base) page.base ??= token.value(Attribute.Href);
    else if (token.has(Attribute.Name) && token.has(Attribute.Content)) {
      const name = token.keyword(Attribute.Name);
      if (name === "robots" || name === this.options.agent) page.robots.push(token.value(Attribute.Content)!);
    }
  }

  /** An inline frame's links are the page's, since they have no other URL to belong to. Its text is not. */
  private readSrcdoc(html: string): void {
    if (this.srcdocDepth === SRCDOC_DEPTH) return;
    const links = this.links;
    const options = { agent: this.options.agent, anchors: links.anchors !== undefined };
    const { hrefs, flags, anchors, base, cut } = new PageScan(Buffer.from(html), options, this.srcdocDepth + 1).run(
      false,
    );
    for (const [index, href] of hrefs.entries()) {
      // The caller resolves against the outer page's base, which would turn these into URLs that do not exist.
      if (base !== undefined && !URL.canParse(href)) continue;
      if (links.add(href, flags[index]!) && anchors) links.anchors![links.hrefs.length - 1] = anchors[index]!;
    }
    if (cut !== undefined) links.overflowed = true;
  }
}
