// The scanner's job done the slow way, on parse5's tree, for tests and the benchmark to compare with.
// It shares with the scanner only the readers of single values: CSS, srcset, refresh and rel.
import { html, parse, type DefaultTreeAdapterTypes as Tree } from "parse5";
import { refreshUrl, srcsetUrls } from "../../src/content/html/attribute-values.js";
import { cssLinks } from "../../src/content/html/css.js";
import { linkElementFlags } from "../../src/content/html/link-table.js";

const LAZY = ["src", "data-src", "data-lazy-src"];
const URL_ATTRIBUTES = new Map<string, string[]>([
  ...["a", "area"].map((name) => [name, ["href"]] as [string, string[]]),
  ...["frame", "embed", "script", "track"].map((name) => [name, ["src"]] as [string, string[]]),
  ...["iframe", "audio", "source"].map((name) => [name, LAZY] as [string, string[]]),
  ...["body", "table", "thead", "tbody", "tfoot", "tr", "td", "th"].map(
    (name) => [name, ["background"]] as [string, string[]],
  ),
  ["img", [...LAZY, "data-original"]],
  ["video", [...LAZY, "poster"]],
  ["object", ["data"]],
]);
const SVG_LINKING = ["a", "image", "feImage", "use", "script"];

/** The distinct references of a page, sorted: the tree builder copies and moves elements in misnested markup. */
export function parse5Links(markup: string): string[] {
  const hrefs = references(parse(markup, { scriptingEnabled: false }))
    .map((reference) => reference.replace(/^[\0- ]+|[\0- ]+$/g, "").split("#")[0]!)
    .map((href) => href.replace(/[\0- ]+$/, (tail) => encodeURI(tail.replace(/[\t\n\r]/g, ""))))
    .filter((href) => href !== "" && !href.toLowerCase().startsWith("data:"));
  return distinct(hrefs);
}

export function distinct(hrefs: string[]): string[] {
  return [...new Set(hrefs)].sort();
}

function references(parent: Tree.ParentNode): string[] {
  return parent.childNodes.flatMap((node) => {
    if (!("tagName" in node)) return [];
    const isShadowRoot = "content" in node && ["open", "closed"].includes(keyword(node, "shadowrootmode"));
    if ("content" in node && !isShadowRoot) return [];
    return [...ownReferences(node), ...references("content" in node ? node.content : node)];
  });
}

function ownReferences(element: Tree.Element): string[] {
  const styles = [attribute(element, "style")];
  if (element.tagName === "style" && element.namespaceURI !== html.NS.MATHML) {
    styles.push(...element.childNodes.map((child) => ("value" in child ? child.value : "")));
  }
  const found = styles.flatMap((css) => cssLinks(css).map(({ href }) => href));
  if (element.namespaceURI === html.NS.HTML) found.push(...htmlReferences(element));
  else if (element.namespaceURI === html.NS.SVG && SVG_LINKING.includes(element.tagName)) {
    const hrefs = element.attrs.filter(({ name }) => name === "href");
    found.push((hrefs.find(({ prefix }) => !prefix) ?? hrefs[0])?.value ?? "");
  }
  return found;
}

function htmlReferences(element: Tree.Element): string[] {
  const value = (name: string): string => attribute(element, name);
  const candidates = (name: string): string[] => srcsetUrls(value(name)).map(({ href }) => href);
  const plain = (URL_ATTRIBUTES.get(element.tagName) ?? []).map(value);
  switch (element.tagName) {
    case "img":
    case "source":
      return [...plain, ...["srcset", "data-srcset", "data-lazy-srcset"].flatMap(candidates)];
    case "iframe":
      return [...plain, ...parse5Links(value("srcdoc"))];
    case "input":
      return keyword(element, "type") === "image" ? [value("src")] : [];
    case "meta":
      return keyword(element, "http-equiv") === "refresh" ? [refreshUrl(value("content")) ?? ""] : [];
    case "link": {
      const isFollowed = linkElementFlags(keyword(element, "rel"), keyword(element, "type")) !== 0;
      return [isFollowed ? value("href") : "", ...candidates("imagesrcset")];
    }
    default:
      return plain;
  }
}

function attribute(element: Tree.Element, name: string): string {
  return element.attrs.find((candidate) => candidate.name === name)?.value ?? "";
}

function keyword(element: Tree.Element, name: string): string {
  return attribute(element, name).trim().toLowerCase();
}
