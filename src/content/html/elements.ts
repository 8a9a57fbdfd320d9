import { lowerCase } from "./bytes.js";
import { buildNameTrie, type NameTrie } from "./name-trie.js";

/** What the HTML parser and the default style sheet make of an element, as bit flags. */
export const Trait = {
  /** Never stays open: a void element, or one that the parser supplies by itself. */
  Childless: 1,
  /** End tags of inline elements do not reach past it (HTML § 13.2.4.2, "special"). */
  Special: 2,
  /** Nor do those of blocks (§ 13.2.4.2, "in scope"). */
  Scope: 4,
  /** Words on its two sides do not join. */
  Separates: 8,
  /** Its start tag ends SVG or MathML (§ 13.2.6.5). */
  Breakout: 16,
  TablePart: 32,
  /** Its start tag ends an open element of the same name. */
  EndsSibling: 64,
  EndsParagraph: 128,
  /** Holds text up to its own end tag, and no markup. */
  RawText: 256,
  /** Its text is not shown. */
  Unseen: 512,
  /** Changes the context of what it holds. */
  SetsContext: 1024,
  /** Says something about the page as a whole. */
  Metadata: 2048,
  /** In SVG, its children are HTML. */
  SvgIntegration: 4096,
  /** In MathML, its children are HTML. */
  MathIntegration: 8192,
  /** Of the kind that scripts fill. */
  Container: 16384,
} as const;

const BLOCKS = `address article aside blockquote center dd details dialog dir div dl dt fieldset figcaption figure
  footer form h1 h2 h3 h4 h5 h6 header hgroup hr li listing main menu nav ol p plaintext pre search section summary
  table ul xmp`;
const TABLE_PARTS = "caption colgroup tbody td tfoot th thead tr";
const RAW_TEXT = "iframe noembed noframes plaintext script style textarea title xmp";

const ELEMENTS_BY_TRAIT: readonly (readonly [trait: number, names: string])[] = [
  [
    Trait.Childless,
    `area base basefont bgsound body br col embed frame head hr html image img input keygen link meta param source
    track wbr`,
  ],
  [Trait.Special, `${BLOCKS} ${TABLE_PARTS} applet button frameset marquee noscript object select template`],
  [Trait.Scope, "applet caption marquee object table td template th"],
  [Trait.Separates, `${BLOCKS} ${TABLE_PARTS} br button iframe legend optgroup option rt select text textarea`],
  [
    Trait.Breakout,
    `b big blockquote body br center code dd div dl dt em embed h1 h2 h3 h4 h5 h6 head hr i img li listing menu meta
    nobr ol p pre ruby s small span strike strong sub sup table tt u ul var`,
  ],
  [Trait.TablePart, TABLE_PARTS],
  [Trait.EndsSibling, "a button dd dt li option"],
  [Trait.EndsParagraph, BLOCKS],
  [Trait.RawText, RAW_TEXT],
  [Trait.Unseen, "desc iframe metadata noembed noframes script style title"],
  [Trait.SetsContext, "article aside footer header main math nav search section svg template"],
  [Trait.Metadata, "base input meta"],
  [Trait.SvgIntegration, "desc foreignobject title"],
  [Trait.MathIntegration, "mi mn mo ms mtext"],
  [Trait.Container, "article div main nav ol section table tbody ul"],
  [0, "annotation-xml audio feimage font malignmark mglyph use video"],
];

/** Every tag id is below this. */
export const TAG_IDS = 256;

/** The traits of each tag id. */
export const TRAITS: Uint16Array = new Uint16Array(TAG_IDS);

const ids = new Map<string, number>();
for (const [trait, names] of ELEMENTS_BY_TRAIT) {
  for (const name of names.split(/\s+/)) {
    if (!ids.has(name)) ids.set(name, ids.size + 1);
    TRAITS[tagId(name)]! |= trait;
  }
}

export const TAG_TRIE: NameTrie = buildNameTrie([...ids.keys()], "\t\n\f\r />");

/** The id of an element that is listed above. */
export function tagId(name: string): number {
  const id = ids.get(name);
  if (id === undefined) throw new Error(`<${name}> is not in the table of elements`);
  return id;
}

const FIRST_UNLISTED = ids.size + 1;

/** Other names share the remaining ids by hash, which is enough to pair their start and end tags. */
export function unlistedTagId(bytes: Buffer, start: number, end: number): number {
  let hash = 0;
  for (let at = start; at < end; at++) hash = (hash * 31 + lowerCase(bytes[at]!)) & 0xffffff;
  return FIRST_UNLISTED + (hash % (TAG_IDS - FIRST_UNLISTED));
}

/** The ids that code refers to by name. */
export const Tag = {
  A: tagId("a"),
  AnnotationXml: tagId("annotation-xml"),
  Area: tagId("area"),
  Article: tagId("article"),
  Aside: tagId("aside"),
  Base: tagId("base"),
  Br: tagId("br"),
  /** Ids from this one on stand for names that are not listed. */
  FirstUnlisted: FIRST_UNLISTED,
  Font: tagId("font"),
  Footer: tagId("footer"),
  Form: tagId("form"),
  Header: tagId("header"),
  Image: tagId("image"),
  Img: tagId("img"),
  Input: tagId("input"),
  Main: tagId("main"),
  Malignmark: tagId("malignmark"),
  Math: tagId("math"),
  Meta: tagId("meta"),
  Mglyph: tagId("mglyph"),
  Nav: tagId("nav"),
  Noscript: tagId("noscript"),
  P: tagId("p"),
  Plaintext: tagId("plaintext"),
  Script: tagId("script"),
  Search: tagId("search"),
  Section: tagId("section"),
  Style: tagId("style"),
  Svg: tagId("svg"),
  Table: tagId("table"),
  Td: tagId("td"),
  Template: tagId("template"),
  Th: tagId("th"),
  Title: tagId("title"),
  Tr: tagId("tr"),
} as const;
