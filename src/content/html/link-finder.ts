import { LIMITS } from "../../model/limits.js";
import { LinkFlag } from "../../model/links.js";
import { refreshUrl, srcsetUrls } from "./attribute-values.js";
import { Attribute } from "./attributes.js";
import { Context } from "./context.js";
import { cssLinks } from "./css.js";
import type { CurrentToken } from "./current-token.js";
import { attributeHolds, Holds, linkElementFlags, relationFlags } from "./link-table.js";
import { attributeValue, detached, hasWordAt } from "./strings.js";

/** Gathers the links of one document from its start tags and style sheets. */
export class LinkFinder {
  readonly hrefs: string[] = [];
  readonly flags: number[] = [];
  /** Each link's text, and the offset of its tag, if they were asked for. */
  readonly anchors: string[] | undefined;
  readonly offsets: number[] | undefined;
  /** Whether links were dropped because there were too many. */
  overflowed = false;
  /** The index in `hrefs` of the latest hyperlink, or -1 if it was left out. */
  hyperlinkIndex = -1;
  private lastOffset = -1;
  private offsetBeforeLast = -1;
  private readonly token: CurrentToken;
  private readonly onDocument: (html: string) => void;

  constructor(token: CurrentToken, anchors: boolean, onDocument: (html: string) => void) {
    this.token = token;
    this.anchors = anchors ? [] : undefined;
    this.offsets = anchors ? [] : undefined;
    this.onDocument = onDocument;
  }

  /** Reads the current start tag, given its element's context. */
  readTag(context: number): void {
    const token = this.token;
    for (let index = 0; index < token.attributeCount; index++) {
      const attribute = token.attributes[index]!;
      const holds = attributeHolds(token.tag, context, attribute);
      if (holds === Holds.Nothing) continue;
      // SVG 2 § 16.1.6: href overrides xlink:href.
      if (context & Context.Foreign && attribute === Attribute.XlinkHref && token.has(Attribute.Href)) continue;
      if (holds === Holds.Hyperlink) this.addHyperlink(this.hrefIn(attribute), this.hyperlinkFlags(), token.start);
      else this.readAttribute(attribute, holds);
    }
  }

  addHyperlink(href: string | undefined, flags: number, offset: number): void {
    this.hyperlinkIndex = this.add(href, flags, offset) ? this.hrefs.length - 1 : -1;
  }

  /** Whether more than one link stands at this offset or after it. */
  hasSeveralFrom(offset: number): boolean {
    return this.offsetBeforeLast >= offset;
  }

  readCss(css: string, offset = this.token.start): void {
    for (const { href } of cssLinks(css)) this.add(hrefFromText(href), LinkFlag.Embed, offset);
  }

  /** Returns whether the link was kept. */
  add(href: string | undefined, flags: number, offset = this.token.start): boolean {
    if (href === undefined) return false;
    if (this.hrefs.length === LIMITS.linksPerPage) {
      this.overflowed = true;
      return false;
    }
    this.hrefs.push(href);
    this.flags.push(flags);
    this.anchors?.push("");
    this.offsets?.push(offset);
    this.offsetBeforeLast = this.lastOffset;
    this.lastOffset = offset;
    return true;
  }

  private readAttribute(attribute: number, holds: number): void {
    const token = this.token;
    switch (holds) {
      case Holds.Frame:
        this.add(this.hrefIn(attribute), LinkFlag.Link);
        break;
      case Holds.Resource:
      case Holds.Media:
        this.add(this.hrefIn(attribute), LinkFlag.Embed);
        break;
      case Holds.Srcset:
        for (const { href } of srcsetUrls(token.value(attribute)!)) this.add(hrefFromText(href), LinkFlag.Embed);
        break;
      case Holds.Css:
        this.readCss(token.value(attribute)!);
        break;
      case Holds.Document:
        this.onDocument(token.value(attribute)!);
        break;
      case Holds.Relation: {
        const flags = linkElementFlags(token.keyword(Attribute.Rel), token.keyword(Attribute.Type));
        if (flags !== 0) this.add(this.hrefIn(attribute), flags);
        break;
      }
      case Holds.ButtonImage:
        if (token.keyword(Attribute.Type) === "image") this.add(this.hrefIn(attribute), LinkFlag.Embed);
        break;
      case Holds.Refresh:
        if (token.keyword(Attribute.HttpEquiv) === "refresh") {
          this.add(hrefFromText(refreshUrl(token.value(attribute)!) ?? ""), LinkFlag.Link);
        }
        break;
    }
  }

  private hrefIn(attribute: number): string | undefined {
    const token = this.token;
    return hrefFromBytes(token.bytes, token.valueStarts[attribute]!, token.valueEnds[attribute]!);
  }

  private hyperlinkFlags(): number {
    const token = this.token;
    const acts =
      token.has(Attribute.DataConfirm) ||
      token.has(Attribute.DataTurboConfirm) ||
      (token.has(Attribute.OnClick) && token.keyword(Attribute.OnClick).includes("confirm")) ||
      (token.has(Attribute.DataMethod) && isUnsafeMethod(token.keyword(Attribute.DataMethod))) ||
      (token.has(Attribute.DataTurboMethod) && isUnsafeMethod(token.keyword(Attribute.DataTurboMethod)));
    const unendorsed = token.has(Attribute.Rel) ? relationFlags(token.keyword(Attribute.Rel)) & LinkFlag.Unendorsed : 0;
    return LinkFlag.Link | unendorsed | (acts ? LinkFlag.Action : 0);
  }
}

function isUnsafeMethod(method: string): boolean {
  return method !== "" && method !== "get";
}

// The form in which references leave the scanner: trimmed, without a fragment, and flat.

const SPACE = 0x20;
/** Without these, a value is its own reference. */
const NEEDS_A_LOOK = /[\0- #&]/;

/** The reference in an attribute's raw value, or undefined if it leads to no other resource. */
export function hrefFromBytes(bytes: Buffer, start: number, end: number): string | undefined {
  if (start === end || hasWordAt(bytes, start, "data:")) return undefined;
  const raw = bytes.toString("utf8", start, end);
  return NEEDS_A_LOOK.test(raw) ? hrefFromText(attributeValue(bytes, start, end)) : raw;
}

/** The same for a decoded value. It is trimmed of what the URL parser would trim (URL § 4.4). */
function hrefFromText(value: string): string | undefined {
  const fragment = value.indexOf("#");
  let start = 0;
  let end = fragment === -1 ? value.length : fragment;
  while (start < end && value.charCodeAt(start) <= SPACE) start++;
  while (end > start && value.charCodeAt(end - 1) <= SPACE) end--;
  const href = value.slice(start, end);
  if (href === "" || /^data:/i.test(href)) return undefined;
  // Spaces before a fragment belong to the URL. Escaped, they survive at its end.
  const tail = fragment > end ? encodeURI(value.slice(end, fragment).replace(/[\t\n\r]/g, "")) : "";
  return detached(href + tail);
}
