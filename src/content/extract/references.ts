import type { Reference } from "../../model/document.js";
import { LIMITS } from "../../model/limits.js";
import { Attribute } from "../html/attributes.js";
import { tagId } from "../html/elements.js";
import { type Element, names } from "../html/nodes.js";
import { perValue } from "../html/per-value.js";
import type { Tree } from "../html/tree.js";
import { collapseSpace, oneLine, truncate } from "./characters.js";
import { imageSource, type UrlResolver, webUrl } from "./urls.js";

const MEDIA = names("img audio video source");
const REFERRING = { tags: [...MEDIA, "a", "area"].map(tagId) };
const DESCRIBING = new Set([...MEDIA, "figure", "picture"]);
const TEXT_LENGTH = 500;
const GLANCED_NODES = 200;

interface Target {
  url: string;
  texts: Set<string>;
}

function labelOf(element: Element): string {
  return oneLine(element.attribute(Attribute.Title)) || oneLine(element.attribute(Attribute.AriaLabel));
}

/** The start of an element's text, and the first alt text in it. It stops early, as links and captions can nest. */
function glance(element: Element): { text: string; alt: string } {
  const seen = { text: "", alt: "" };
  let nodesLeft = GLANCED_NODES;
  const read = (inner: Element): void => {
    const { children, isBlock, name } = inner;
    seen.alt ||= oneLine(inner.attribute(Attribute.Alt)?.slice(0, TEXT_LENGTH));
    const edge = isBlock || name === "br" ? " " : "";
    seen.text += edge;
    for (const child of children) {
      if (nodesLeft-- <= 0 || seen.text.length > 4 * TEXT_LENGTH) return;
      if (typeof child === "string") seen.text += collapseSpace(child.slice(0, 4 * TEXT_LENGTH));
      else if (!child.isNotText) read(child);
    }
    seen.text += edge;
  };
  read(element);
  return { text: collapseSpace(seen.text).trim(), alt: seen.alt };
}

function anchorText(link: Element): string {
  const only = link.onlyText;
  const { text, alt } =
    only === undefined || link.attribute(Attribute.Alt)
      ? glance(link)
      : { text: collapseSpace(only.slice(0, 4 * TEXT_LENGTH)).trim(), alt: "" };
  return text || alt || labelOf(link);
}

/** The words about a medium, or about all the media inside an element, added to those of the elements around it. */
function describe(element: Element, around: string[]): string[] {
  const child = (name: string): Element | undefined => element.child((one) => one.name === name);
  const caption = element.name === "figure" ? child("figcaption") : undefined;
  const described = (element.name === "picture" && child("img")) || element;
  const words = [
    oneLine(described.attribute(Attribute.Alt)),
    labelOf(described),
    caption ? glance(caption).text : "",
    ...around,
  ];
  return [...new Set(words.map((part) => truncate(part, TEXT_LENGTH)))].filter((part) => part !== "").slice(0, 4);
}

/** The links and media of a whole page with the words that describe them, each pair once. */
export function findReferences(tree: Tree, urls: UrlResolver): Reference[] {
  const references: Reference[] = [];
  const targets = new Map<string, Target>();
  const described = new Map<Element, string[]>();

  function wordsAround(element: Element | undefined): string[] {
    if (!element) return [];
    let words = described.get(element);
    if (!words) {
      words = wordsAround(element.parent);
      if (DESCRIBING.has(element.name)) words = describe(element, words);
      described.set(element, words);
    }
    return words;
  }

  function targetOf(href: string): Target | null {
    const fragment = href.indexOf("#");
    // A link within the page describes one of its parts, not the page.
    const url = fragment === 0 ? undefined : webUrl(urls.resolve(fragment < 0 ? href : href.slice(0, fragment)));
    if (url === undefined) return null;
    let target = targets.get(url);
    if (!target) {
      target = { url, texts: new Set() };
      targets.set(url, target);
    }
    return target;
  }

  const linkTarget = perValue(targetOf);
  for (const element of tree.having(REFERRING)) {
    if (references.length >= LIMITS.linksPerPage) break;
    const isLink = element.name === "a" || element.name === "area";
    const target = isLink ? linkTarget(element, Attribute.Href) : targetOf(imageSource(element) ?? "#");
    if (!target) continue;
    const text = truncate(isLink ? anchorText(element) : wordsAround(element).join(" "), TEXT_LENGTH);
    if (target.texts.size < target.texts.add(text).size) references.push({ url: target.url, text });
  }
  return references;
}
