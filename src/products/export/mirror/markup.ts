import { decodeHTMLAttribute } from "entities/decode";
import { Holds } from "../../../content/html/link-table.js";
import type { Links } from "./links.js";
import { cssEdits, type Relink, refreshEdits, srcsetEdits, unescaped, urlEdits, within } from "./references.js";
import type { Edit } from "./source-text.js";
import { partsOf, type SourceAttribute, type StartTag } from "./start-tags.js";

/** As deep as the crawler reads. */
const SRCDOC_DEPTH = 3;

/** URLs that the crawler does not follow, but that would lead nowhere from disk. */
const UNFOLLOWED = new Set([
  ...["form action", "button formaction", "input formaction", "img longdesc"],
  ...["blockquote cite", "q cite", "del cite", "ins cite"],
]);

/** A file from disk has no origin, so it fails CORS, which a check of integrity needs too. */
const BLOCKING = new Set(["integrity", "crossorigin"]);

function attributeOf(html: string, { attributes }: StartTag, wanted: string): string | undefined {
  const value = attributes.find(({ name }) => name === wanted)?.value;
  return value && decodeHTMLAttribute(html.slice(value.start, value.end));
}

function removals({ attributes }: StartTag, unwanted: (name: string) => boolean): Edit[] {
  return attributes.filter(({ name }) => unwanted(name)).map(({ start, end }) => ({ start, end, text: "" }));
}

function baseOf(html: string, xml: boolean): string | undefined {
  if (!/<base/i.test(html)) return undefined;
  for (const part of partsOf(html, xml)) {
    const href =
      part.kind === "tag" && part.name === "base" && part.isInPage ? attributeOf(html, part, "href") : undefined;
    if (href !== undefined) return href;
  }
  return undefined;
}

function tagEdits(html: string, tag: StartTag, links: Links, depth: number): Edit[] {
  // Every reference is made to stand without the base. Its `target` still counts.
  if (tag.name === "base") return removals(tag, (name) => name === "href");
  const pragma = tag.name === "meta" ? attributeOf(html, tag, "http-equiv")?.trim().toLowerCase() : undefined;
  // A policy names the hosts that files may come from, and they now come from none.
  if (pragma === "content-security-policy") return removals(tag, (name) => name === "http-equiv");

  let leadsToFile = false;
  const relinking =
    (isHyperlink: boolean): Relink =>
    (href, fragment) => {
      const { text, isSaved } = links.follow(href, fragment, isHyperlink);
      leadsToFile ||= isSaved;
      return text;
    };
  const editsOf = ({ holds }: SourceAttribute, value: string): Edit[] => {
    switch (holds) {
      case Holds.Nothing:
      case Holds.Hyperlink:
        return urlEdits(value, relinking(true));
      case Holds.Srcset:
        return srcsetEdits(value, relinking(false));
      case Holds.Css:
        return cssEdits(value, relinking(false));
      case Holds.Refresh:
        return pragma === "refresh" ? refreshEdits(value, relinking(true)) : [];
      case Holds.Document:
        return depth < SRCDOC_DEPTH ? markupEdits(value, false, links, depth + 1) : [];
      default:
        return urlEdits(value, relinking(false));
    }
  };
  const edits = tag.attributes.flatMap((attribute) => {
    if (attribute.holds === Holds.Nothing && !UNFOLLOWED.has(`${tag.name} ${attribute.name}`)) return [];
    const { start, end } = attribute.value;
    return within(html, start, end, (markup) => unescaped(markup, (value) => editsOf(attribute, value)));
  });
  return leadsToFile ? [...edits, ...removals(tag, (name) => BLOCKING.has(name))] : edits;
}

/** A frame that showed is followed by its `html` and its `body`, each written as a `div`. */
const FRAME_WITH_COPY = /[^>]*><\/iframe>(?=<div[^>]*>\s*<div)/y;

/** The frame gives way to its copy, which needs no script and no other file. */
function frameEdits(html: string, { nameEnd }: StartTag): Edit[] {
  FRAME_WITH_COPY.lastIndex = nameEnd;
  if (!FRAME_WITH_COPY.test(html)) return [];
  return [nameEnd, FRAME_WITH_COPY.lastIndex - 1].map((end) => ({
    start: end - "iframe".length,
    end,
    text: "template",
  }));
}

/** In a rendered document the scripts have done their work, and to run again they would undo it. */
export function stillingEdits(html: string): Edit[] {
  const edits: Edit[] = [];
  for (const part of partsOf(html, false)) {
    if (part.kind !== "tag") continue;
    if (part.name === "iframe") edits.push(...frameEdits(html, part));
    if (part.name === "link" && attributeOf(html, part, "rel") === "modulepreload")
      edits.push(...removals(part, (name) => name === "rel"));
    if (part.name !== "script" || /json/i.test(attributeOf(html, part, "type") ?? "")) continue;
    const { nameEnd } = part;
    edits.push(
      { start: nameEnd, end: nameEnd, text: ' type="text/plain"' },
      ...removals(part, (name) => name === "type"),
    );
  }
  return edits;
}

/** The edits that make an HTML, XHTML or SVG document work from disk. */
export function markupEdits(html: string, xml: boolean, outer: Links, depth = 0): Edit[] {
  const links = outer.withBase(baseOf(html, xml));
  const inCss = (css: string): Edit[] => cssEdits(css, links.relink);
  const edits: Edit[][] = [];
  for (const part of partsOf(html, xml)) {
    const found =
      part.kind === "tag"
        ? tagEdits(html, part, links, depth)
        : within(html, part.start, part.end, (css) => (part.isEscaped ? unescaped(css, inCss) : inCss(css)));
    if (found.length > 0) edits.push(found);
  }
  return edits.flat();
}
