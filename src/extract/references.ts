import type { Reference } from "../model/document.js";
import { LIMITS } from "../model/limits.js";
import { oneLine, truncate } from "./characters.js";
import { lineOf } from "./text.js";
import { type Element, findAll, isKept, names } from "./tree.js";
import { imageSource, isWebUrl, type UrlResolver } from "./urls.js";

const MEDIA = names("img audio video source");
const TEXT_LENGTH = 500;

function labelOf({ attributes }: Element): string {
  return oneLine(attributes.title) || oneLine(attributes["aria-label"]);
}

function anchorText(link: Element): string {
  const pictured = (): string => oneLine(findAll(link, ({ name }) => name === "img")[0]?.attributes.alt);
  return lineOf(link) || oneLine(link.attributes.alt) || pictured() || labelOf(link);
}

/** The words about a medium, or about all the media inside an element, added to those of the elements around it. */
function describe(element: Element, around: string[]): string[] {
  const child = (name: string): Element | undefined => element.children.filter(isKept).find((one) => one.name === name);
  const caption = element.name === "figure" ? child("figcaption") : undefined;
  const described = (element.name === "picture" && child("img")) || element;
  const words = [oneLine(described.attributes.alt), labelOf(described), caption ? lineOf(caption) : "", ...around];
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
    const url = urls.resolve(fragment < 0 ? href : href.slice(0, fragment));
    if (!isWebUrl(url)) return;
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
