// Recognises what pages build out of plain boxes, by its structure and by the names that its makers agree on, and
// leaves it in the tree as the element that it stands for, or with a `Gloss`.
import { Attribute } from "../../html/attributes.js";
import { Tag, tagId } from "../../html/elements.js";
import { type Element, lineage } from "../../html/nodes.js";
import { perName, perValue } from "../../html/per-value.js";
import type { Tree } from "../../html/tree.js";
import { LINE_CLASS } from "../code.js";
import { elementAfter, elementBefore, peek, seek } from "../peek.js";
import { imageSource, isPlaceholder } from "../urls.js";
import { CALLOUT_CLASS, readCallout } from "./callouts.js";
import {
  FORMULA_CLASS,
  FRACTION_CLASS,
  readFraction,
  readMathMl,
  readMathScript,
  readNamedFormula,
} from "./formulas.js";
import { Listings } from "./listings.js";
import { BAR_CLASS, PANEL_CLASS, Tabs } from "./tabs.js";

// Constants of this module, unlike imports, are compiled into the code that uses them.
const { Class, Role, Style } = Attribute;
const { Div, Span } = Tag;

/** What an element may be, as bits. */
const Maybe = {
  Bar: 1,
  Panel: 2,
  Line: 4,
  Listing: 8,
  Callout: 16,
  Formula: 32,
  Fraction: 64,
  Struck: 128,
  Backlink: 256,
} as const;

const CLASSES: readonly (readonly [number, RegExp])[] = [
  [Maybe.Bar, BAR_CLASS],
  [Maybe.Panel, PANEL_CLASS],
  [Maybe.Line, LINE_CLASS],
  [Maybe.Listing, /(?:^|\s)(?:language-\w|hljs(?:\s|$)|whitespace-pre)/],
  [Maybe.Callout, CALLOUT_CLASS],
  [Maybe.Formula, FORMULA_CLASS],
  [Maybe.Fraction, FRACTION_CLASS],
  [
    Maybe.Struck,
    /(?:^|\s)(?!not?[-_])(?:[^\s:]{0,40}(?:line-?through|strike-?(?:through|out))|(?:(?:text|price|is)[-_]+)?(?:strike|struck))(?:\s|$)/i,
  ],
  [Maybe.Backlink, /backref|backlink|footnote-(?:back|return)|reversefootnote/],
];
/** One of these is in every name that `CLASSES` knows. Most names have none, and are passed over at once. */
const STEMS = new RegExp(
  `tab|pills|line|code|language-|hljs|-pre|math|tex\\b|equation|formula|frac|\\bden|msup|strike|struck|back[rl]|${CALLOUT_CLASS.source}`,
  "i",
);
const ROLES = new Map(
  Object.entries({
    tablist: Maybe.Bar,
    tabpanel: Maybe.Panel,
    note: Maybe.Callout,
    "doc-tip": Maybe.Callout,
    "doc-notice": Maybe.Callout,
    "doc-backlink": Maybe.Backlink,
    math: Maybe.Formula,
  }),
);
const TABLE_ROLES = new Map(
  Object.entries({
    table: Tag.Table,
    grid: Tag.Table,
    row: Tag.Tr,
    cell: Tag.Td,
    gridcell: Tag.Td,
    columnheader: Tag.Th,
    rowheader: Tag.Th,
  }),
);

const byClass = perName((classes) =>
  classes.length > 1000 || !STEMS.test(classes)
    ? 0
    : CLASSES.reduce((bits, [bit, pattern]) => (pattern.test(classes) ? bits | bit : bits), 0),
);
const byStyle = perValue(
  (style) =>
    (/text-decoration[^;]{0,60}line-through/i.test(style) ? Maybe.Struck : 0) |
    (/white-space\s*:\s*pre(?!-line)/i.test(style) ? Maybe.Listing : 0),
);

const MATH_TAGS = ["math", "m:math", "mml:math"].map(tagId);
const SUSPECTS = {
  tags: [...MATH_TAGS, Tag.Pre, Tag.Script, Tag.Input, Tag.Noscript, Tag.Br, Tag.Sup],
  attributes: [Attribute.Class, Attribute.Style, Attribute.Role],
};

/** The box that a task list shows before an item. One with a name is a form's. */
function readCheckbox(box: Element): void {
  const { attributes } = box;
  if (attributes.name !== undefined && attributes.disabled === undefined) return;
  const around = lineage(box).slice(0, 4);
  const depth = around.findIndex(({ name }) => name === "li");
  const isFirst = (inner: Element): boolean => inner.parent!.children.find((child) => child !== " ") === inner;
  if (depth > 0 && around.slice(0, depth).every(isFirst))
    around[depth]!.annotate({ isDone: attributes.checked !== undefined });
}

/** A raised link is a footnote's number, which must read neither as an exponent nor as more digits. */
function readFootnotes(raised: Element): void {
  const parent = raised.parent!;
  const isAllOfLink = parent.name === "a" && peek(parent, 4) === peek(raised, 4);
  for (const link of isAllOfLink ? [parent] : raised.kept) {
    if (link.name === "a" && /^(?:\d+|[a-z])$/.test(peek(link, 4) ?? "") && !peek(raised, 40)?.startsWith("["))
      link.annotate({ signs: ["[", "]"] });
  }
}

const isImage = ({ name }: Element): boolean => name === "img";

/** An image that a script loads late often has a twin in `noscript`. The one that has the address is kept. */
function readTwin(noscript: Element): void {
  const [twin] = peek(noscript, 0) === "" ? seek(noscript, isImage, 8) : [];
  if (!twin) return;
  const late = [elementBefore(noscript), elementAfter(noscript)]
    .flatMap((beside) =>
      !beside || beside.name === "noscript" ? [] : isImage(beside) ? [beside] : seek(beside, isImage, 8),
    )
    .find(
      (image) =>
        isPlaceholder(image.attribute(Attribute.Src)) ||
        image.attribute(Attribute.Alt) === twin.attribute(Attribute.Alt),
    );
  if (late && !late.dropped && !isPlaceholder(imageSource(late))) noscript.dropped = true;
  else if (
    late ||
    (twin.attribute(Attribute.Alt) &&
      (Number(twin.attribute(Attribute.Width)) > 99 || noscript.parent!.name === "figure"))
  ) {
    if (late) late.dropped = true;
    noscript.recast(Tag.Span);
  }
}

/** Call it after what is out of sight has been dropped, and before the tree is measured. */
export function readWidgets(tree: Tree): void {
  const tabs = new Tabs(tree);
  const listings = new Listings();
  for (const element of tree.having(SUSPECTS)) {
    const { tag } = element;
    let maybe = byClass(element, Class) ?? 0;
    if (element.has(Style)) maybe |= byStyle(element, Style)!;
    if (element.has(Role)) {
      const role = element.role!;
      maybe |= ROLES.get(role) ?? 0;
      if (tag === Tag.Div && TABLE_ROLES.has(role) && !element.dropped) element.recast(TABLE_ROLES.get(role)!);
    }
    if (maybe === 0 && (tag === Div || tag === Span)) continue;
    if (MATH_TAGS.includes(tag)) readMathMl(element);
    else if (tag === Tag.Noscript) readTwin(element);
    else if (tag === Tag.Sup) readFootnotes(element);
    else if (tag === Tag.Br) listings.readStyled(element.parent!);
    else if (tag === Tag.Script || tag === Tag.Input) {
      const type = element.attribute(Attribute.Type) ?? "";
      if (type.startsWith("math/tex")) readMathScript(element, type);
      else if (type === "checkbox") readCheckbox(element);
      continue;
    }
    if (maybe !== 0 && tag !== Tag.Body && tag !== Tag.Html) readWidget(element, maybe, tabs, listings);
    if (tag === Tag.Pre) listings.readPre(element);
  }
  listings.clearFrames();
}

function readWidget(element: Element, maybe: number, tabs: Tabs, listings: Listings): void {
  if (maybe & Maybe.Bar) tabs.readBar(element);
  if (maybe & Maybe.Panel) tabs.readPanel(element);
  if (maybe & Maybe.Line) listings.readLine(element);
  if (maybe & Maybe.Listing) listings.readStyled(element);
  if (maybe & Maybe.Callout) readCallout(element);
  if (maybe & Maybe.Formula) readNamedFormula(element);
  if (maybe & Maybe.Fraction) readFraction(element);
  if (maybe & Maybe.Struck) element.annotate({ isStruck: true });
  // A footnote's link back to the text is an arrow or a letter.
  if (maybe & Maybe.Backlink && /^(?:[^\p{L}\p{N}]+|\^(?: \S{1,4})+)$/u.test(peek(element, 40) ?? ""))
    element.dropped = true;
}
