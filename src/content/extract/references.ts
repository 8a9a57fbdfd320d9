import type { Reference } from "../../model/document.js";
import { LIMITS } from "../../model/limits.js";
import { collapseSpace, oneLine, truncate } from "./characters.js";
import { type Element, isKept, names } from "./tree.js";
import { imageSource, type UrlResolver, webUrl } from "./urls.js";
import { isNotText } from "./visibility.js";

const MEDIA = names("img audio video source");
const TEXT_LENGTH = 500;
const GLANCED_NODES = 200;

function labelOf({ attributes }: Element): string {
  return oneLine(attributes.title) || oneLine(attributes["aria-label"]);
}

/** The start of an element's text, and the first alt text in it. It stops early, as links and captions can nest. */
function glance(element: Element): { text: string; alt: string } {
  const seen = { text: "", alt: "" };
  let nodesLeft = GLANCED_NODES;
  const read = ({ children, attributes, isBlock, name }: Element): void => {
    seen.alt ||= oneLine(attributes.alt?.slice(0, TEXT_LENGTH));
    const edge = isBlock || name === "br" ? " " : "";
    seen.text += edge;
    for (const child of children) {
      if (nodesLeft-- <= 0 || seen.text.length > 4 * TEXT_LENGTH) return;
      if (typeof child === "string") seen.text += collapseSpace(child.slice(0, 4 * TEXT_LENGTH));
      else if (!isNotText(child)) read(child);
    }
    seen.text += edge;
  };
  read(element);
  return { text: collapseSpace(seen.text).trim(), alt: seen.alt };
}

function anchorText(link: Element): string {
  const { text, alt } = glance(link);
  return text || alt || labelOf(link);
}

/** The words about a medium, or about all the media inside an element, added to those of the elements around it. */
function describe(element: Element, around: string[]): string[] {
  const child = (name: string): Element | undefined => element.children.filter(isKept).find((one) => one.name === name);
  const caption = element.name === "figure" ? child("figcaption") : undefined;
  const described = (element.name === "picture" && child("img")) || element;
  const words = [oneLine(described.attributes.alt), labelOf(described), caption ? glance(caption).text : "", ...around];
  return [...new Set(words.map((part) => truncate(part, TEXT_LENGTH)))].filter((part) => part !== "").slice(0, 4);
}

/** The links and media of a whole page with the words that describe them, each pair once. */
export function findReferences(root: Element, urls: UrlResolver): Reference[] {
  const found = new Map<string, Reference>();

  function add(href: string | undefined, words: () => string): void {
    if (href === undefined || found.size >= LIMITS.linksPerPage) return;
    const fragment = href.indexOf("#");
    // A link within the page describes one of its parts, not the page.
    if (fragment === 0) return;
    const url = webUrl(urls.resolve(fragment < 0 ? href : href.slice(0, fragment)));
    if (url === undefined) return;
    const text = truncate(words(), TEXT_LENGTH);
    found.set(`${url} ${text}`, { url, text });
  }

  function visit(element: Element, around: string[]): void {
    const { name, attributes } = element;
    const words = MEDIA.has(name) || name === "figure" || name === "picture" ? describe(element, around) : around;
    if (name === "a" || name === "area") add(attributes.href, () => anchorText(element));
    else if (MEDIA.has(name)) add(imageSource(attributes), () => words.join(" "));
    for (const child of element.children) if (isKept(child)) visit(child, words);
  }

  visit(root, []);
  return [...found.values()];
}
