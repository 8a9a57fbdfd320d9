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
  /** Starts a new line of the text that is read from a tree. */
  Block: 1 << 15,
  Heading: 1 << 16,
  /** May stand in the head without ending it. */
  InHead: 1 << 17,
  /** A tree keeps its white space as it is written. */
  Verbatim: 1 << 18,
  /** Is shown as a block of code. */
  Preformatted: 1 << 19,
  /** Holds code, drawings or choices rather than the page's text. */
  NotText: 1 << 20,
  List: 1 << 21,
  /** Is shown as code within a line. */
  Code: 1 << 22,
} as const;

const BLOCKS = `address article aside blockquote center dd details dialog dir div dl dt fieldset figcaption figure
  footer form h1 h2 h3 h4 h5 h6 header hgroup hr li listing main menu nav ol p plaintext pre search section summary
  table ul xmp`;
const TABLE_PARTS = "caption colgroup tbody td tfoot th thead tr";
const RAW_TEXT = "iframe noembed noframes plaintext script style textarea title xmp";

const ELEMENTS_BY_TRAIT: readonly (readonly [trait: number, names: string])[] = [
  // Their ids are consecutive.
  [Trait.Heading, "h1 h2 h3 h4 h5 h6"],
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
  [
    Trait.Block,
    `#document address article aside blockquote body caption center dd details dialog dir div dl dt fieldset figcaption
    figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr html legend li main menu nav ol p pre section summary table
    tbody td tfoot th thead tr ul xmp`,
  ],
  [Trait.InHead, "base link meta noscript script style template title"],
  [Trait.Verbatim, "code listing plaintext pre script style textarea xmp"],
  [Trait.List, "dir menu ol ul"],
  [Trait.Code, "code kbd samp tt"],
  [Trait.Preformatted, "pre xmp"],
  [
    Trait.NotText,
    `annotation annotation-xml audio canvas datalist embed head iframe map noembed object rp rt script select style svg
    template textarea title video`,
  ],
  [0, "abbr cite del feimage font g ins label m:math malignmark mark mglyph mml:math path picture q samp time use"],
];

/** Every tag id is below this. */
export const TAG_IDS = 4096;

/** The traits of each tag id. */
export const TRAITS: Uint32Array = new Uint32Array(TAG_IDS);

const ids = new Map<string, number>();
for (const [trait, names] of ELEMENTS_BY_TRAIT) {
  for (const name of names.split(/\s+/)) {
    if (!ids.has(name)) ids.set(name, ids.size + 1);
    TRAITS[tagId(name)]! |= trait;
  }
}

/** The name with the id `index + 1`. As keys they are interned, so that comparing one with a literal is quick. */
export const TAG_NAMES: readonly string[] = Object.keys(Object.fromEntries(ids));

/** The id of an element that is listed above. */
export function tagId(name: string): number {
  const id = ids.get(name);
  if (id === undefined) throw new Error(`<${name}> is not in the table of elements`);
  return id;
}

/** A table by element name as one by tag id, which is quicker to ask. */
export function byTag<T>(table: Iterable<readonly [name: string, value: T]>): readonly (T | undefined)[] {
  const values = new Array<T | undefined>(TAG_IDS).fill(undefined);
  for (const [name, value] of table) values[tagId(name)] = value;
  return values;
}

/** The ids that code refers to by name. */
export const Tag = {
  Document: tagId("#document"),
  A: tagId("a"),
  AnnotationXml: tagId("annotation-xml"),
  Area: tagId("area"),
  Article: tagId("article"),
  Base: tagId("base"),
  Body: tagId("body"),
  Br: tagId("br"),
  Button: tagId("button"),
  Caption: tagId("caption"),
  Colgroup: tagId("colgroup"),
  Dd: tagId("dd"),
  Dir: tagId("dir"),
  Div: tagId("div"),
  Dl: tagId("dl"),
  Dt: tagId("dt"),
  Font: tagId("font"),
  Footer: tagId("footer"),
  Form: tagId("form"),
  H1: tagId("h1"),
  H6: tagId("h6"),
  Head: tagId("head"),
  Header: tagId("header"),
  Html: tagId("html"),
  Image: tagId("image"),
  Img: tagId("img"),
  Input: tagId("input"),
  Li: tagId("li"),
  Main: tagId("main"),
  Malignmark: tagId("malignmark"),
  Math: tagId("math"),
  Menu: tagId("menu"),
  Meta: tagId("meta"),
  Mglyph: tagId("mglyph"),
  Nav: tagId("nav"),
  Noscript: tagId("noscript"),
  Object: tagId("object"),
  Ol: tagId("ol"),
  Option: tagId("option"),
  P: tagId("p"),
  Plaintext: tagId("plaintext"),
  Pre: tagId("pre"),
  Q: tagId("q"),
  Rp: tagId("rp"),
  Rt: tagId("rt"),
  Script: tagId("script"),
  Section: tagId("section"),
  Span: tagId("span"),
  Style: tagId("style"),
  Summary: tagId("summary"),
  Sub: tagId("sub"),
  Sup: tagId("sup"),
  Svg: tagId("svg"),
  Table: tagId("table"),
  Tbody: tagId("tbody"),
  Td: tagId("td"),
  Template: tagId("template"),
  Textarea: tagId("textarea"),
  Tfoot: tagId("tfoot"),
  Th: tagId("th"),
  Thead: tagId("thead"),
  Title: tagId("title"),
  Tr: tagId("tr"),
  Ul: tagId("ul"),
  /** Ids from this one on stand for names that are not listed, which share them by hash. */
  FirstUnlisted: ids.size + 1,
} as const;
