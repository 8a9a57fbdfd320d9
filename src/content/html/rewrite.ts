// Leads a document's references elsewhere, and leaves every other byte of it as it is.
import { decodeHTMLAttribute } from "entities/decode";
import { percentEncoded, withoutRoute } from "../../url/key.js";
import type { LinkResolver } from "../../url/resolve.js";
import { legacyEncodings } from "../text/encodings.js";
import { Holds } from "./link-table.js";
import {
  attributeOf,
  partsOf,
  resolverFor,
  type SourceAttribute,
  type Span,
  type StartTag,
  urlsIn,
} from "./references.js";

export type Syntax = "html" | "xml" | "css";

/** The media types whose references are rewritten. */
export const SYNTAXES: ReadonlyMap<string, Syntax> = new Map([
  ["text/html", "html"],
  ["application/xhtml+xml", "xml"],
  ["image/svg+xml", "xml"],
  ["text/css", "css"],
]);

export interface Reference {
  /** As it is written, up to its fragment. It is blank in a hyperlink to a part of the base. */
  href: string;
  /** With its `#`, or empty. */
  fragment: string;
  /** What `href` resolves to. */
  url: string;
  /** One of `Holds`. */
  holds: number;
  /** A reference in a style sheet has none. */
  tag: StartTag | undefined;
}

/** What one use of a document makes of its references. */
export interface Rewriting {
  /** What to take an attribute for, as one of `Holds`. */
  holds(attribute: SourceAttribute, tag: StartTag): number;
  /** What a reference is to become, in ASCII, or undefined to leave it. With `#`, it replaces the fragment too. */
  relink(reference: Reference): string | undefined;
  /** Edits the text of a script element, whose references go by `resolver`. */
  inScript?(tag: StartTag, resolver: LinkResolver): Edit[];
  /** Asked when the tag's references have been relinked. `isUnread`: the attribute is a document that lies too deep. */
  drops(attribute: SourceAttribute, tag: StartTag, isUnread: boolean): boolean;
}

/** Replaces a range of a text. `text` is ASCII, which every encoding can hold. */
export interface Edit extends Span {
  text: string;
}

/** A decoder holds back at most this many bytes, and then gives at most one code unit for each. */
const PENDING_BYTES = 4;
/** As deep as the crawler reads. */
const SRCDOC_DEPTH = 3;
const CHARACTER_REFERENCE = /&(?:#x[\da-f]+;?|#\d+;?|[a-z\d]+[;=]?)/gi;
const ESCAPES: Record<string, string> = { "&": "&amp;", '"': "&quot;", "'": "&#39;" };

function decoderFor(charset: string): InstanceType<typeof TextDecoder> {
  const Decoder = charset === "utf-8" ? TextDecoder : legacyEncodings().TextDecoder;
  // The replacement encoding hides a page's text, and has no decoder.
  return new Decoder(charset === "replacement" ? "windows-1252" : charset, { ignoreBOM: true });
}

/** A file's text, to be edited so that every byte outside the edits stays as it is, even a malformed one. */
export class SourceText {
  readonly bytes: Buffer;
  readonly charset: string;
  /** With any byte order mark. */
  readonly text: string;
  /** The bytes of an ASCII character. */
  readonly #width: number;

  constructor(bytes: Buffer, charset: string) {
    this.bytes = bytes;
    this.charset = charset;
    this.text = decoderFor(charset).decode(bytes);
    this.#width = charset.startsWith("utf-16") ? 2 : 1;
  }

  /** The edits must not overlap, and must start and end beside ASCII characters. */
  edited(edits: readonly Edit[]): Buffer {
    const offsetOf = this.#offsets();
    const pieces: Buffer[] = [];
    let kept = 0;
    for (const { start, end, text } of edits.toSorted((a, b) => a.start - b.start)) {
      pieces.push(this.bytes.subarray(kept, offsetOf(start)), this.#encoded(text));
      kept = offsetOf(end);
    }
    return Buffer.concat([...pieces, this.bytes.subarray(kept)]);
  }

  #encoded(text: string): Buffer {
    const bytes = Buffer.from(text, this.#width === 2 ? "utf16le" : "latin1");
    return this.charset === "utf-16be" ? bytes.swap16() : bytes;
  }

  /** Turns ascending indexes of the text into offsets of the bytes, by decoding them once more, a stretch at a time. */
  #offsets(): (index: number) => number {
    const { bytes, text } = this;
    if (text.length * this.#width === bytes.length) return (index) => index * this.#width;
    const decoder = decoderFor(this.charset);
    let [read, decoded] = [0, 0];
    return (index) => {
      while (decoded < index && read < bytes.length) {
        const stretch = bytes.subarray(read, read + Math.max(1, index - decoded - PENDING_BYTES));
        decoded += decoder.decode(stretch, { stream: true }).length;
        read += stretch.length;
      }
      // A malformed sequence comes out only together with the ASCII that follows it.
      return read - Math.max(0, decoded - index) * this.#width;
    };
  }
}

/** The edits of a part of a text. */
function within(text: string, part: Span, editsOf: (part: string) => Edit[]): Edit[] {
  const by = part.start;
  return editsOf(text.slice(by, part.end)).map(({ start, end, text }) => ({ start: start + by, end: end + by, text }));
}

/** The edits of what markup says once its character references are decoded, as edits of the markup. */
function unescaped(markup: string, editsOf: (value: string) => Edit[]): Edit[] {
  /** Where each reference ends in the value, and how much longer the markup is up to there. */
  const steps: { end: number; longer: number }[] = [];
  const value = markup.replace(CHARACTER_REFERENCE, (reference: string, at: number) => {
    const decoded = decodeHTMLAttribute(reference);
    const longer = (steps.at(-1)?.longer ?? 0) + reference.length - decoded.length;
    if (decoded !== reference) steps.push({ end: at + reference.length - longer, longer });
    return decoded;
  });
  let passed = 0;
  const inMarkup = (index: number): number => {
    while (passed < steps.length && steps[passed]!.end <= index) passed++;
    return index + (steps[passed - 1]?.longer ?? 0);
  };
  return editsOf(value)
    .sort((a, b) => a.start - b.start)
    .map(({ start, end, text }) => ({
      start: inMarkup(start),
      end: inMarkup(end),
      text: text.replace(/[&"']/g, (character) => ESCAPES[character]!),
    }));
}

/** A URL without the characters that would end it in its place. */
function escapedFor(holds: number, url: string): string {
  if (holds === Holds.Css) return url.replace(/["'()\\]/g, "\\$&");
  if (holds === Holds.Pictures) return url.replace(/['(),;]/g, percentEncoded);
  if (holds === Holds.Srcset) return url.replace(/^,|,$/g, percentEncoded);
  return holds === Holds.Refresh ? url.replaceAll("'", percentEncoded) : url;
}

function baseOf(html: string, xml: boolean): string | undefined {
  if (!/<base/i.test(html)) return undefined;
  for (const part of partsOf(html, xml)) {
    const href = part.kind === "tag" && part.name === "base" && part.isInPage ? attributeOf(part, "href") : undefined;
    if (href !== undefined) return href;
  }
  return undefined;
}

/** The edits that rewrite the references of the document at `url`. They stand without its base, which is removed. */
export function referenceEdits(source: SourceText, syntax: Syntax, url: string, rewriting: Rewriting): Edit[] {
  const charset = syntax === "css" ? "utf-8" : source.charset;

  function valueEdits(value: string, holds: number, resolver: LinkResolver, tag?: StartTag): Edit[] {
    return urlsIn(holds, value).flatMap(({ href: written, start, end }) => {
      // White space around the URL stays, and so does its fragment.
      const [first, last] = [written.length - written.trimStart().length, written.trimEnd().length];
      const href = written.split("#", 1)[0]!;
      const hash = Math.min(href.length, last);
      // Only in a hyperlink does a bare fragment go by the base.
      const isOwnPart = hash === first && holds !== Holds.Hyperlink && holds !== Holds.Refresh;
      const url = last <= first || isOwnPart ? undefined : resolver.resolve(href);
      const relinked = url && rewriting.relink({ href, fragment: written.slice(hash, last), url, holds, tag });
      if (relinked === undefined) return [];
      const [text, kept] = [escapedFor(holds, relinked), relinked.includes("#") ? last : hash];
      if (written.length === end - start) return { start: start + first, end: start + kept, text };
      // With CSS escapes in it, the URL is written anew, and its fragment with it.
      const fragment = written.slice(kept).replace(/[^\w#-]/gu, (sign) => `\\${sign.codePointAt(0)!.toString(16)} `);
      return { start, end, text: text + fragment };
    });
  }

  function tagEdits(tag: StartTag, resolver: LinkResolver, depth: number): Edit[] {
    const isUnread = (holds: number): boolean => holds === Holds.Document && depth === SRCDOC_DEPTH;
    const relinked = tag.attributes.map((attribute) => {
      const holds = rewriting.holds(attribute, tag);
      if (holds === Holds.Nothing || isUnread(holds)) return [];
      if (holds === Holds.Refresh && attributeOf(tag, "http-equiv")?.trim().toLowerCase() !== "refresh") return [];
      const editsOf = (value: string): Edit[] =>
        holds === Holds.Document
          ? markupEdits(value, false, resolver, depth + 1)
          : valueEdits(value, holds, resolver, tag);
      return within(tag.html, attribute.value, (markup) => unescaped(markup, editsOf));
    });
    return tag.attributes.flatMap((attribute, at) => {
      const { name, start, end, holds } = attribute;
      const goes = (tag.name === "base" && name === "href") || rewriting.drops(attribute, tag, isUnread(holds));
      return goes ? { start, end, text: "" } : relinked[at]!;
    });
  }

  function markupEdits(html: string, xml: boolean, outer: LinkResolver, depth: number): Edit[] {
    const href = baseOf(html, xml);
    const base = href === undefined ? undefined : outer.resolve(href);
    const resolver = base === undefined ? outer : resolverFor(base, charset);
    const inCss = (css: string): Edit[] => valueEdits(css, Holds.Css, resolver);
    const edits: Edit[][] = [];
    for (const part of partsOf(html, xml)) {
      const found =
        part.kind === "tag"
          ? [...tagEdits(part, resolver, depth), ...(rewriting.inScript?.(part, resolver) ?? [])]
          : within(html, part, (css) => (part.isEscaped ? unescaped(css, inCss) : inCss(css)));
      if (found.length > 0) edits.push(found);
    }
    return edits.flat();
  }

  const own = resolverFor(withoutRoute(url), charset);
  return syntax === "css"
    ? valueEdits(source.text, Holds.Css, own)
    : markupEdits(source.text, syntax === "xml", own, 0);
}
