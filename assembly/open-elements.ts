// The stack of open elements (HTML § 13.2.4.2), reduced to what tells HTML from SVG and MathML and says where a
// template or a zone ends, also when its end tag is missing. It never searches: a tag takes constant time, amortised.
import { Attribute, Context, Limit, Size, Tag, Trait, TRAITS, Zone } from "./generated";
import { has, says, selfClosing, tag } from "./tokenizer";

/** An open element. The numbers from `namesake` on are depths in the stack, 0 for none. */
@unmanaged class Frame {
  tag: i32;
  /** Its index in `INNERMOST`. */
  key: i32;
  context: i32;
  /** The next element outwards with the same key. */
  namesake: i32;
  /** The nearest element with `Trait.Special`, and with `Trait.Scope`, counting this one. */
  special: i32;
  scope: i32;
  /** The nearest element that is not SVG or MathML, counting this one. */
  html: i32;
}

const FRAME_BYTES = 32;
const FRAMES = memory.data((2 * Limit.Nesting + 1) * FRAME_BYTES, 16);
/** The depth of the innermost open element with each tag id: HTML elements, and then the others. */
const INNERMOST = memory.data(2 * Size.TagIds * 2, 2);

export let depth = 0;
/** The depth of the parent of the latest start tag's element. */
export let parentDepth = 0;
/** The context inside the innermost open element. */
export let context = 0;

@inline export function traitsOf(id: i32): i32 {
  return load<i32>(4 * id, TRAITS);
}

@inline export function innermost(key: i32): i32 {
  return load<u16>(2 * key, INNERMOST);
}

@inline function current(): Frame {
  return changetype<Frame>(FRAMES + depth * FRAME_BYTES);
}

/** Whether the children of an element with this context are SVG or MathML. */
@inline export function holdsForeign(inside: i32): bool {
  return (inside & Context.Foreign) != 0 && !(inside & Context.Integration);
}

/** Takes the current start tag, and returns the context inside its element, whether that stays open or not. */
@inline export function open(xml: bool): i32 {
  if (context & Context.Foreign && staysForeign()) return openForeign();
  const traits = traitsOf(tag);
  const isIgnored = (traits & (Trait.EndsParagraph | Trait.EndsSibling | Trait.TablePart)) != 0 && !closeImplied(traits);
  parentDepth = depth;
  let inside = context & Context.Inherited;
  if (isIgnored) return inside;
  if (has(Attribute.Role)) inside = withRole(inside);
  if (traits & Trait.SetsContext) inside = htmlContext(inside);
  const isEmpty = (traits & Trait.Childless) != 0 || (selfClosing && (xml || (inside & Context.Foreign) != 0));
  if (!isEmpty) push(inside, traits);
  return inside;
}

/** Takes the current end tag. */
@inline export function close(): void {
  if (current().tag == tag) pop();
  else closeOuter();
}

/** Closes the element at this depth and all within it. */
export function popThrough(outermost: i32): void {
  while (depth >= outermost) pop();
}

function htmlContext(inherited: i32): i32 {
  if (tag == Tag.Svg) return inherited | Context.Svg;
  if (tag == Tag.Math) return inherited | Context.MathMl;
  if (tag == Tag.Main) return asMain(inherited);
  if (tag == Tag.Article) return inherited | Zone.Main | Context.Sectioned;
  if (tag == Tag.Section) return inherited | Context.Sectioned;
  if (tag == Tag.Template) {
    const isShadowRoot = says(Attribute.ShadowRootMode, "open") || says(Attribute.ShadowRootMode, "closed");
    return inherited | (isShadowRoot ? Context.Shadow : Context.Inert | Context.Unseen);
  }
  const framesPart = (tag == Tag.Header || tag == Tag.Footer) && (inherited & Context.Sectioned) != 0;
  return framesPart ? inherited : inherited | Zone.Boilerplate;
}

/** Roles after the first are fallbacks for browsers that do not know it. */
function withRole(inherited: i32): i32 {
  if (says(Attribute.Role, "main")) return asMain(inherited);
  const isBoilerplate =
    says(Attribute.Role, "banner") ||
    says(Attribute.Role, "complementary") ||
    says(Attribute.Role, "contentinfo") ||
    says(Attribute.Role, "navigation") ||
    says(Attribute.Role, "search");
  return isBoilerplate ? inherited | Zone.Boilerplate : inherited;
}

/** The main content cannot be part of the boilerplate, so any around it was left open by mistake. */
function asMain(inherited: i32): i32 {
  return (inherited & ~Zone.Boilerplate) | Zone.Main | Context.Sectioned;
}

/** Whether a start tag in foreign content makes a foreign element (HTML § 13.2.6 and § 13.2.6.5). */
function staysForeign(): bool {
  const parent = current().tag;
  if (context & Context.Integration) {
    return (traitsOf(parent) & Trait.MathIntegration) != 0 && (tag == Tag.Mglyph || tag == Tag.Malignmark);
  }
  if (tag == Tag.Svg && parent == Tag.AnnotationXml) return false;
  const breaksOut =
    tag == Tag.Font
      ? has(Attribute.Color) || has(Attribute.Face) || has(Attribute.Size)
      : (traitsOf(tag) & Trait.Breakout) != 0;
  if (breaksOut) leaveForeignContent();
  return !breaksOut;
}

function openForeign(): i32 {
  parentDepth = depth;
  const inside = foreignContext();
  const isBarrier = (inside & Context.Integration) != 0 || (tag == Tag.AnnotationXml && (inside & Context.MathMl) != 0);
  if (!selfClosing) push(inside, isBarrier ? Trait.Special | Trait.Scope : 0);
  return inside;
}

function foreignContext(): i32 {
  const traits = traitsOf(tag);
  let inside = context & (Context.Inherited | Context.Foreign);
  if (inside & Context.MathMl) {
    const isHtmlAnnotation =
      tag == Tag.AnnotationXml &&
      (says(Attribute.Encoding, "text/html") || says(Attribute.Encoding, "application/xhtml+xml"));
    return traits & Trait.MathIntegration || isHtmlAnnotation ? inside | Context.Integration : inside;
  }
  if (traits & Trait.SvgIntegration) inside |= Context.Integration;
  if (traits & Trait.Unseen) inside |= Context.Unseen;
  return tag == Tag.Style ? inside | Context.StyleSheet : inside;
}

function leaveForeignContent(): void {
  while (holdsForeign(context)) pop();
}

/** Closes the elements whose end tags the start tag implies. Returns false if the parser ignores the tag. */
@inline function closeImplied(traits: i32): bool {
  if (traits & Trait.TablePart) return closeCell();
  // A table that stands in another but in none of its cells ends it.
  if (tag == Tag.Table) closeIfWithin(tag, current().scope);
  if (traits & Trait.EndsParagraph) closeIfWithin(Tag.P, current().scope);
  if (traits & Trait.EndsSibling) closeIfWithin(tag, current().special);
  return true;
}

/** A cell is a child of the open row, and any other part a child of the table (HTML § 13.2.6.4.9–15). */
function closeCell(): bool {
  const table = tableScope();
  if (table == 0) return false;
  popThrough((tag == Tag.Td || tag == Tag.Th ? max(table, innermost(Tag.Tr)) : table) + 1);
  return true;
}

/** An end tag that is not the innermost element's (HTML § 13.2.6.4.7 and § 13.2.6.5). */
function closeOuter(): void {
  if (tag == Tag.P || tag == Tag.Br) leaveForeignContent();
  const frame = current();
  const foreignDepth = innermost(Size.TagIds + tag);
  const traits = traitsOf(tag);
  if (foreignDepth > frame.html) popThrough(foreignDepth);
  else if (tag == Tag.Template) closeIfWithin(tag, 0);
  else if (tag == Tag.Table || traits & Trait.TablePart) closeIfWithin(tag, tableScope());
  // The end tag of a form leaves what it holds open.
  else if (tag != Tag.Form) closeIfWithin(tag, traits & Trait.Special ? frame.scope : frame.special);
}

function tableScope(): i32 {
  return max(innermost(Tag.Table), innermost(Tag.Template));
}

@inline function closeIfWithin(id: i32, barrier: i32): void {
  const place = innermost(id);
  if (place > 0 && place >= barrier) popThrough(place);
}

@inline function push(inside: i32, traits: i32): void {
  // A page that leaves hundreds of <font> open is ordinary, so there is room beyond for elements that matter.
  if (depth >= Limit.Nesting && (inside == context || depth >= 2 * Limit.Nesting)) return;
  const parent = current();
  const place = ++depth;
  const frame = current();
  const key = inside & Context.Foreign ? Size.TagIds + tag : tag;
  frame.tag = tag;
  frame.key = key;
  frame.context = context = inside;
  frame.namesake = innermost(key);
  frame.special = select(place, parent.special, traits & Trait.Special);
  frame.scope = select(place, parent.scope, traits & Trait.Scope);
  frame.html = select(parent.html, place, inside & Context.Foreign);
  store<u16>(2 * key, place, INNERMOST);
}

@inline function pop(): void {
  const frame = current();
  store<u16>(2 * frame.key, frame.namesake, INNERMOST);
  depth--;
  context = current().context;
}
