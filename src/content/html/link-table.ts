// Which attribute of which element holds a link, and what `rel` makes of it.
import { LinkFlag } from "../../model/links.js";
import { ATTRIBUTE_IDS, Attribute } from "./attributes.js";
import { Context } from "./context.js";
import { Tag, tagId } from "./elements.js";

/** What an attribute's value is. */
export const Holds = {
  Nothing: 0,
  /** A link that a person follows, qualified by `rel` and by signs that it acts. */
  Hyperlink: 1,
  Frame: 2,
  Resource: 3,
  /** A resource that is part of the page's content. */
  Media: 4,
  Srcset: 5,
  Css: 6,
  /** A whole HTML document. */
  Document: 7,
  /** Whatever the `rel` of a link element says. */
  Relation: 8,
  /** A resource if the input is an image button. */
  ButtonImage: 9,
  /** A delay and a URL if the meta element is a refresh. */
  Refresh: 10,
  /** Whatever looks like a picture's URL, in a data attribute that a site has named for its own scripts. */
  Pictures: 11,
} as const;

type Row = readonly [elements: string, attributes: readonly number[], holds: number];

const LAZY_SOURCES = [Attribute.DataSrc, Attribute.DataLazySrc];
const SVG_HREFS = [Attribute.Href, Attribute.XlinkHref];

// The parser renames <image> to <img> outside SVG (HTML § 13.2.6.4.7).
const HTML_ROWS: readonly Row[] = [
  ["a area", [Attribute.Href], Holds.Hyperlink],
  ["frame iframe", [Attribute.Src], Holds.Frame],
  ["iframe", LAZY_SOURCES, Holds.Frame],
  ["iframe", [Attribute.Srcdoc], Holds.Document],
  ["meta", [Attribute.Content], Holds.Refresh],
  ["link", [Attribute.Href], Holds.Relation],
  ["link", [Attribute.ImageSrcset], Holds.Srcset],
  ["img image video audio source", [Attribute.Src, ...LAZY_SOURCES], Holds.Media],
  ["img image", [Attribute.DataOriginal], Holds.Media],
  ["img image source", [Attribute.Srcset, Attribute.DataSrcset, Attribute.DataLazySrcset], Holds.Srcset],
  ["embed", [Attribute.Src], Holds.Media],
  ["object", [Attribute.Data], Holds.Media],
  ["video", [Attribute.Poster], Holds.Resource],
  ["script track", [Attribute.Src], Holds.Resource],
  ["input", [Attribute.Src], Holds.ButtonImage],
  ["body table thead tbody tfoot tr td th", [Attribute.Background], Holds.Resource],
];

const SVG_ROWS: readonly Row[] = [
  ["a", SVG_HREFS, Holds.Hyperlink],
  ["image feimage use script", SVG_HREFS, Holds.Resource],
];

/** All unlisted tags share the last row of a namespace. */
const ROWS = Tag.FirstUnlisted + 1;

/** By namespace (HTML, SVG, MathML), tag and attribute. */
export const HOLDS_TABLE: Uint8Array = new Uint8Array(3 * ROWS * ATTRIBUTE_IDS);

for (let row = 0; row < 3 * ROWS; row++) HOLDS_TABLE[row * ATTRIBUTE_IDS + Attribute.Style] = Holds.Css;
for (const [namespace, rows] of [HTML_ROWS, SVG_ROWS].entries()) {
  for (const [elements, attributes, holds] of rows) {
    for (const element of elements.split(" ")) {
      const row = namespace * ROWS + tagId(element);
      for (const attribute of attributes) HOLDS_TABLE[row * ATTRIBUTE_IDS + attribute] = holds;
    }
  }
}

/** One of `Holds`, for an attribute of the element that has this tag and context. */
export function attributeHolds(tag: number, context: number, attribute: number): number {
  const namespace = context & Context.Svg ? 1 : context & Context.MathMl ? 2 : 0;
  return HOLDS_TABLE[(namespace * ROWS + Math.min(tag, Tag.FirstUnlisted)) * ATTRIBUTE_IDS + attribute]!;
}

const RELATIONS_BY_FLAGS: readonly (readonly [flags: number, names: string])[] = [
  [
    LinkFlag.Link,
    `alternate appendix author chapter contents copyright first glossary help home index last license next prev
    previous privacy-policy section start subsection terms-of-service toc top up`,
  ],
  [LinkFlag.Link | LinkFlag.Canonical, "canonical"],
  [LinkFlag.Feed, "feed"],
  [LinkFlag.Sitemap, "sitemap"],
  [
    LinkFlag.Embed,
    `apple-touch-icon apple-touch-icon-precomposed apple-touch-startup-image fluid-icon icon image_src manifest
    mask-icon modulepreload prefetch preload stylesheet`,
  ],
  [LinkFlag.Unendorsed, "nofollow sponsored ugc"],
];

const RELATIONS = new Map(
  RELATIONS_BY_FLAGS.flatMap(([flags, names]) => names.split(/\s+/).map((name) => [name, flags] as const)),
);

/** The flags of all the keywords in a lower-case `rel`. Commas are not allowed between them, but common. */
export function relationFlags(rel: string): number {
  const single = RELATIONS.get(rel);
  if (single !== undefined) return single;
  let flags = 0;
  for (const keyword of rel.split(/[\s,]+/)) flags |= RELATIONS.get(keyword) ?? 0;
  return flags;
}

/** The flags of a link element, by its lower-case `rel` and `type`; 0 if it leads to nothing worth fetching. */
export function linkElementFlags(rel: string, type: string): number {
  const flags = relationFlags(rel);
  const unendorsed = flags & LinkFlag.Unendorsed;
  if (flags === unendorsed) return 0;
  if (rel.includes("alternate")) {
    // "alternate" only qualifies a style sheet or an icon (HTML § 4.6.7.1).
    if (flags & LinkFlag.Embed) return LinkFlag.Embed | unendorsed;
    if (/^(?:application|text)\/(?:rss|atom|rdf)\+xml/.test(type)) return LinkFlag.Feed | unendorsed;
    // Publishing systems advertise API twins of every page, which would multiply a crawl.
    if (/json|oembed/.test(type)) return 0;
  }
  return flags;
}
