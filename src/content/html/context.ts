import { Attribute } from "./attributes.js";
import { Tag, TRAITS, Trait } from "./elements.js";
import { Zone } from "./text-sink.js";
import type { Tokenizer } from "./tokenizer.js";

/** What holds inside an element, as bit flags that extend those of `Zone`. */
export const Context = {
  /** In a part of the page, whose header and footer are not the page's own. */
  Sectioned: 1 << 3,
  /** In a template, where nothing loads or shows. */
  Inert: 1 << 4,
  /** In a declarative shadow root, which shows but cannot give the page a title or base. */
  Shadow: 1 << 5,
  /** In a template, or an SVG title, description, script or style. */
  Unseen: 1 << 6,

  // The rest describe the element itself, and are not passed on to its children.
  Svg: 1 << 7,
  MathMl: 1 << 8,
  /** A foreign element whose children are HTML (HTML § 13.2.6). */
  Integration: 1 << 9,
  /** An SVG style element, whose text arrives as ordinary tokens. */
  StyleSheet: 1 << 10,
} as const;

export const FOREIGN: number = Context.Svg | Context.MathMl;
export const INHERITED: number = Context.Svg - 1;

/** The context inside the HTML element that `token` starts. */
export function htmlContext(token: Tokenizer, inherited: number): number {
  const context = withRole(token, inherited);
  switch (token.tag) {
    case Tag.Svg:
      return context | Context.Svg;
    case Tag.Math:
      return context | Context.MathMl;
    case Tag.Template:
      return context | (isShadowRoot(token) ? Context.Shadow : Context.Inert | Context.Unseen);
    case Tag.Main:
      return asMain(context);
    case Tag.Article:
      return context | Zone.Main | Context.Sectioned;
    case Tag.Section:
      return context | Context.Sectioned;
    case Tag.Nav:
    case Tag.Aside:
    case Tag.Search:
      return context | Zone.Boilerplate;
    case Tag.Header:
    case Tag.Footer:
      return context & Context.Sectioned ? context : context | Zone.Boilerplate;
    default:
      return context;
  }
}

/** The context inside the child of an SVG or MathML element that `token` starts. */
export function foreignContext(token: Tokenizer, parent: number): number {
  const traits = TRAITS[token.tag]!;
  let context = parent & (INHERITED | FOREIGN);
  if (context & Context.MathMl) {
    return traits & Trait.MathIntegration || isHtmlAnnotation(token) ? context | Context.Integration : context;
  }
  if (traits & Trait.SvgIntegration) context |= Context.Integration;
  if (traits & Trait.Unseen) context |= Context.Unseen;
  return token.tag === Tag.Style ? context | Context.StyleSheet : context;
}

function withRole(token: Tokenizer, context: number): number {
  if (!token.has(Attribute.Role)) return context;
  // Roles after the first are fallbacks for browsers that do not know it.
  switch (token.keyword(Attribute.Role).replace(/\s.*/s, "")) {
    case "main":
      return asMain(context);
    case "banner":
    case "complementary":
    case "contentinfo":
    case "navigation":
    case "search":
      return context | Zone.Boilerplate;
    default:
      return context;
  }
}

/** The main content cannot be part of the boilerplate, so any around it was left open by mistake. */
function asMain(context: number): number {
  return (context & ~Zone.Boilerplate) | Zone.Main | Context.Sectioned;
}

function isShadowRoot(token: Tokenizer): boolean {
  const mode = token.keyword(Attribute.ShadowRootMode);
  return mode === "open" || mode === "closed";
}

function isHtmlAnnotation(token: Tokenizer): boolean {
  if (token.tag !== Tag.AnnotationXml) return false;
  const encoding = token.keyword(Attribute.Encoding);
  return encoding === "text/html" || encoding === "application/xhtml+xml";
}
