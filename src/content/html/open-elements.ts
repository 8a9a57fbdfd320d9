import { LIMITS } from "../../model/limits.js";
import { Attribute } from "./attributes.js";
import * as contexts from "./context.js";
import * as elementTable from "./elements.js";
import type { Tokenizer } from "./tokenizer.js";

// Constants of this module, unlike imports, are compiled into the code that uses them.
const { Context, FOREIGN, foreignContext, htmlContext, INHERITED } = contexts;
const { TAG_IDS, Tag, TRAITS, Trait } = elementTable;

/** An open element. The numbers from `namesake` on are depths in the stack, 0 for none. */
class Frame {
  readonly parent: Frame;
  /** Kept when it closes, for the next element at that depth. */
  child: Frame | undefined = undefined;
  tag = 0;
  /** Its index in `innermost`. */
  key = 0;
  context = 0;
  /** The next element outwards with the same key. */
  namesake = 0;
  /** The nearest element with `Trait.Special`, and with `Trait.Scope`, counting this one. */
  special = 0;
  scope = 0;
  /** The nearest element that is not SVG or MathML, counting this one. */
  html = 0;

  constructor(parent: Frame | undefined) {
    this.parent = parent ?? this;
  }
}

const ENDS_OTHERS = Trait.EndsParagraph | Trait.EndsSibling | Trait.TablePart;

/**
 * The stack of open elements (HTML § 13.2.4.2), reduced to what tells HTML from SVG and MathML and says where a
 * template or a zone ends, also when its end tag is missing. It builds no tree and never searches: each tag takes
 * constant time, amortised, and frames are reused.
 */
export class OpenElements {
  depth = 0;
  /** The depth of the parent of the latest start tag's element. */
  parentDepth = 0;
  /** The context inside the innermost open element. */
  context = 0;
  private current = new Frame(undefined);
  /** The depth of the innermost open element with each tag id: HTML elements, then from `TAG_IDS` on the others. */
  private readonly innermost: number[] = new Array(2 * TAG_IDS).fill(0);
  private readonly xml: boolean;

  constructor(xml: boolean) {
    this.xml = xml;
  }

  /** Takes a start tag, and returns the context inside its element, whether that stays open or not. */
  open(token: Tokenizer): number {
    const tag = token.tag;
    if (this.context & FOREIGN && this.staysForeign(token)) return this.openForeign(token);

    const traits = TRAITS[tag]!;
    const isIgnored = traits & ENDS_OTHERS && !this.closeImplied(tag, traits);
    this.parentDepth = this.depth;
    let context = this.context & INHERITED;
    if (isIgnored) return context;
    if (traits & Trait.SetsContext || (token.attributeCount > 0 && token.has(Attribute.Role)))
      context = htmlContext(token, context);
    const isEmpty = traits & Trait.Childless || (token.selfClosing && (this.xml || context & FOREIGN));
    if (!isEmpty) this.push(tag, context, traits);
    return context;
  }

  /** Takes an end tag. */
  close(tag: number): void {
    if (this.current.tag === tag) this.pop();
    else this.closeOuter(tag);
  }

  /** Whether an HTML element with this tag is open. */
  has(tag: number): boolean {
    return this.innermost[tag]! > 0;
  }

  /** Whether the children of the innermost element are SVG or MathML. */
  inForeignContent(): boolean {
    return (this.context & FOREIGN) !== 0 && !(this.context & Context.Integration);
  }

  /** Whether a start tag in foreign content makes a foreign element (HTML § 13.2.6 and § 13.2.6.5). */
  private staysForeign(token: Tokenizer): boolean {
    const tag = token.tag;
    const parent = this.current.tag;
    if (this.context & Context.Integration) {
      return (TRAITS[parent]! & Trait.MathIntegration) !== 0 && (tag === Tag.Mglyph || tag === Tag.Malignmark);
    }
    if (tag === Tag.Svg && parent === Tag.AnnotationXml) return false;
    const breaksOut =
      tag === Tag.Font
        ? token.has(Attribute.Color) || token.has(Attribute.Face) || token.has(Attribute.Size)
        : (TRAITS[tag]! & Trait.Breakout) !== 0;
    if (breaksOut) this.leaveForeignContent();
    return !breaksOut;
  }

  private openForeign(token: Tokenizer): number {
    this.parentDepth = this.depth;
    const context = foreignContext(token, this.context);
    const isBarrier = context & Context.Integration || (token.tag === Tag.AnnotationXml && context & Context.MathMl);
    if (!token.selfClosing) this.push(token.tag, context, isBarrier ? Trait.Special | Trait.Scope : 0);
    return context;
  }

  private leaveForeignContent(): void {
    while (this.inForeignContent()) this.pop();
  }

  /** Closes the elements whose end tags a start tag implies. Returns false if the parser ignores the tag. */
  private closeImplied(tag: number, traits: number): boolean {
    if (traits & Trait.TablePart) return this.closeCell(tag);
    // A table that stands in another but in none of its cells ends it.
    if (tag === Tag.Table) this.closeIfWithin(tag, this.current.scope);
    if (traits & Trait.EndsParagraph) this.closeIfWithin(Tag.P, this.current.scope);
    if (traits & Trait.EndsSibling) this.closeIfWithin(tag, this.current.special);
    return true;
  }

  /** A cell is a child of the open row, and any other part a child of the table (HTML § 13.2.6.4.9–15). */
  private closeCell(tag: number): boolean {
    const table = this.tableScope();
    if (table === 0) return false;
    const parent = tag === Tag.Td || tag === Tag.Th ? Math.max(table, this.innermost[Tag.Tr]!) : table;
    if (this.depth > parent) this.popThrough(parent + 1);
    return true;
  }

  /** An end tag that is not the innermost element's (HTML § 13.2.6.4.7 and § 13.2.6.5). */
  private closeOuter(tag: number): void {
    if (tag === Tag.P || tag === Tag.Br) this.leaveForeignContent();
    const current = this.current;
    const foreignDepth = this.innermost[TAG_IDS + tag]!;
    const traits = TRAITS[tag]!;
    if (foreignDepth > current.html) this.popThrough(foreignDepth);
    else if (tag === Tag.Template) this.closeIfWithin(tag, 0);
    else if (tag === Tag.Table || traits & Trait.TablePart) this.closeIfWithin(tag, this.tableScope());
    // The end tag of a form leaves what it holds open.
    else if (tag !== Tag.Form) this.closeIfWithin(tag, traits & Trait.Special ? current.scope : current.special);
  }

  private tableScope(): number {
    return Math.max(this.innermost[Tag.Table]!, this.innermost[Tag.Template]!);
  }

  private closeIfWithin(tag: number, barrier: number): void {
    const depth = this.innermost[tag]!;
    if (depth > 0 && depth >= barrier) this.popThrough(depth);
  }

  private push(tag: number, context: number, traits: number): void {
    // A page that leaves hundreds of <font> open is ordinary, so there is room beyond for elements that matter.
    if (this.depth >= LIMITS.nesting && (context === this.context || this.depth >= 2 * LIMITS.nesting)) return;
    const parent = this.current;
    const depth = ++this.depth;
    parent.child ??= new Frame(parent);
    const frame = parent.child;
    this.current = frame;
    frame.tag = tag;
    frame.context = this.context = context;
    frame.key = context & FOREIGN ? TAG_IDS + tag : tag;
    frame.namesake = this.innermost[frame.key]!;
    frame.special = traits & Trait.Special ? depth : parent.special;
    frame.scope = traits & Trait.Scope ? depth : parent.scope;
    frame.html = context & FOREIGN ? parent.html : depth;
    this.innermost[frame.key] = depth;
  }

  private pop(): void {
    const { key, namesake, parent } = this.current;
    this.innermost[key] = namesake;
    this.current = parent;
    this.context = parent.context;
    this.depth--;
  }

  /** Closes the element at `depth` and all within it. */
  private popThrough(depth: number): void {
    while (this.depth >= depth) this.pop();
  }
}
