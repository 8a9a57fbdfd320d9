import type { Content } from "../../model/document.js";
import { LIMITS } from "../../model/limits.js";
import { toMarkdown } from "../markdown/blocks.js";
import { truncate } from "./characters.js";
import { findContent } from "./content.js";
import { guessLanguage } from "./language.js";
import { measure } from "./measure.js";
import { readDeclarations } from "./metadata.js";
import { parseHtml, type Tree } from "./parse.js";
import { findReferences } from "./references.js";
import { hashBlocks, Repeats } from "./repeats.js";
import { type Selected, selectFields, selectRegions } from "./selectors.js";
import { lineOf, plainText } from "./text.js";
import { type Element, findAll, HEADINGS, lineage } from "./tree.js";
import { UrlResolver } from "./urls.js";
import { isHidden, isNotText, isPermalink } from "./visibility.js";

export { checkSelector, type Selected } from "./selectors.js";

export interface ExtractOptions {
  /** The page's own URL, against which its links are resolved. */
  url: string;
  /** Whether one of the page's `blocks` stands on a large share of its site's pages. */
  boilerplate?: (block: number) => boolean;
  /** CSS selectors by field name. A trailing `@name` or `::attr(name)` takes an attribute instead of the text. */
  select?: Record<string, string>;
  /** A CSS selector for the main content. On a page where it matches no text, the content is detected as usual. */
  region?: string;
  /** False leaves `markdown` empty, which is faster. */
  markdown?: boolean;
}

export interface ExtractedPage extends Content {
  /** Distinct 32-bit hashes of the blocks that may be boilerplate, for counting across a site. */
  blocks: number[];
  /** The matches of each `select` selector, over the whole page. */
  fields: Record<string, string[]>;
  /** `text` without the parts marked `data-nosnippet`. Absent if the page marks none. */
  snippetText?: string;
}

function dropUnseen({ root, elements }: Tree): void {
  for (const element of elements) element.dropped = isNotText(element) || isHidden(element) || isPermalink(element);
  // Pages hide their whole body until a script has run.
  for (const element of elements) if (element.name === "body" || element.name === "html") element.dropped = false;
  measure(root);
}

/** For a page with no main content to tell apart: all that it shows, or failing that all that it hides. */
function wholePage(tree: Tree): Element[] {
  for (const element of tree.elements) element.apart = false;
  dropUnseen(tree);
  if (tree.root.size === 0) {
    for (const element of tree.elements) element.dropped = isNotText(element);
    measure(tree.root);
  }
  return [tree.root];
}

const isApart = (element: Element): boolean => element.apart;
const refusesSnippets = (element: Element): boolean => element.attributes["data-nosnippet"] !== undefined;

function snippetTextOf(content: Element[]): string {
  const allowed = content.filter((part) => !lineage(part).some(refusesSnippets));
  return plainText(allowed, (element) => isApart(element) || refusesSnippets(element));
}

function headingsOf(content: Element[]): string[] {
  const isHeading = (element: Element): boolean => HEADINGS.has(element.name);
  return content
    .flatMap((part) => (isHeading(part) ? [part] : findAll(part, isHeading)))
    .map(lineOf)
    .filter((heading) => heading !== "");
}

function resolverFor({ elements }: Tree, url: string): UrlResolver {
  const base = elements.find(({ name, attributes }) => name === "base" && attributes.href !== undefined);
  return new UrlResolver(url, base?.attributes.href);
}

/** Reads an HTML page. No input makes it throw; a bad selector throws an InputError. */
export function extractPage(html: string, options: ExtractOptions): ExtractedPage {
  const tree = parseHtml(html);
  const { root, elements } = tree;
  const urls = resolverFor(tree, options.url);
  // These cover the whole page, so they come before anything is dropped.
  const declared = readDeclarations(elements, urls);
  const references = findReferences(root, urls);
  const { fields, note } = selectFields(tree, options.select ?? {}, urls);
  const regions = options.region === undefined ? [] : selectRegions(root, options.region);

  dropUnseen(tree);
  const hashes = hashBlocks(root);
  for (const region of regions) measure(region);
  let content = regions.some((region) => region.size > 0)
    ? regions
    : findContent(root, declared, new Repeats(hashes, options.boilerplate), urls);
  let text = plainText(content, isApart);
  if (text === "") {
    content = wholePage(tree);
    text = plainText(content);
  }

  const headings = headingsOf(content);
  const language = declared.language ?? guessLanguage(text);
  return {
    title: truncate(declared.title || (headings[0] ?? ""), LIMITS.titleLength),
    text,
    markdown: options.markdown === false ? "" : toMarkdown(content, urls),
    headings,
    ...(language && { language }),
    metadata: declared.metadata,
    references,
    blocks: [...new Set(hashes.values())],
    fields,
    ...(note && { note }),
    ...(elements.some(refusesSnippets) && { snippetText: snippetTextOf(content) }),
  };
}

/** The `blocks` of `extractPage`, without the rest of its work. */
export function pageBlocks(html: string): number[] {
  const tree = parseHtml(html);
  dropUnseen(tree);
  return [...new Set(hashBlocks(tree.root).values())];
}

/** The `fields` of `extractPage`, without the rest of its work. */
export function pageFields(html: string, url: string, select: Record<string, string>): Selected {
  const tree = parseHtml(html);
  return selectFields(tree, select, resolverFor(tree, url));
}
