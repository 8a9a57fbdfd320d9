import { type Element, names } from "../../../content/html/nodes.js";
import { parseHtml } from "../../../content/html/tree.js";
import { encodeQuery } from "../../../content/text/charset.js";
import { LinkResolver } from "../../../url/resolve.js";

/** A parsed page, with what its references resolve against. */
export interface Markup {
  url: string;
  base: string;
  charset: string;
  root: Element;
  /** In document order, without the content of templates. */
  elements: Element[];
  resolve(href: string): string | undefined;
}

const UNSPOKEN = names("script style template select textarea datalist svg");
const SEGMENTED = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Thai}]/u;
const READ_CHARACTERS = 50_000;

export function readMarkup(html: string, url: string, charset: string): Markup {
  const { root, elements: all } = parseHtml(html);
  for (const element of all) element.dropped = element.name === "template" || element.parent!.dropped;
  const elements = all.filter(({ dropped }) => !dropped);
  const encode = (query: string): string => encodeQuery(query, charset);
  const href = elements.find(({ name, attributes }) => name === "base" && "href" in attributes)?.attributes.href;
  const base = (href && new LinkResolver(url, encode).resolve(href.trim())) || url;
  const resolver = new LinkResolver(base, encode);
  return { url, base, charset, root, elements, resolve: (each) => resolver.resolve(each.trim()) };
}

/** The element that the page marks as its main content, or else the whole page. */
export function mainOf({ elements, root }: Markup): Element {
  return elements.find(({ name, attributes }) => name === "main" || attributes.role === "main") ?? root;
}

/** The text directly inside an element, as it was written. */
export function ownText({ children }: Element): string {
  return children.filter((child) => typeof child === "string").join("");
}

/** What a reader sees of an element, on one line. It stops soon after `most` characters. */
export function textOf(element: Element, most = READ_CHARACTERS): string {
  let text = "";
  const add = ({ children }: Element): void => {
    for (const child of children) {
      if (text.length > most) return;
      if (typeof child === "string") text += ` ${child.trim()}`;
      else if (!UNSPOKEN.has(child.name)) add(child);
    }
  };
  add(element);
  return text.replace(/\s+/g, " ").trim();
}

/** The distinct words that could be typed into a search box, commonest first. */
export function wordsOf(text: string, most: number): string[] {
  const lower = text.slice(0, READ_CHARACTERS).toLowerCase();
  const words = SEGMENTED.test(lower)
    ? [...new Intl.Segmenter(undefined, { granularity: "word" }).segment(lower.slice(0, 5000))]
        .map(({ segment }) => segment)
        .filter((word) => /^[\p{L}\p{M}]{2,24}$/u.test(word))
    : (lower.match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).filter((word) => /^\p{L}.{2,23}$/u.test(word));
  const counts = new Map<string, number>();
  for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
  const commonest = [...counts].sort((a, b) => b[1] - a[1]).slice(0, most);
  // The copy lets go of the page's text.
  return commonest.map(([word]) => Buffer.from(word).toString());
}
