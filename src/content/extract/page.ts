import type { Content, PageKind, Reference } from "../../model/document.js";
import { LIMITS } from "../../model/limits.js";
import { Attribute } from "../html/attributes.js";
import { Tag } from "../html/elements.js";
import { type Element, findAll, HOLDS, lineage } from "../html/nodes.js";
import { type Tree, withTree } from "../html/tree.js";
import { toMarkdown } from "../markdown/blocks.js";
import { truncate } from "./characters.js";
import { findContent } from "./content.js";
import { findFilledForms, withValuesAsText } from "./forms.js";
import { toHtml } from "./html.js";
import { guessLanguage } from "./language.js";
import { measure } from "./measure.js";
import { readDeclarations } from "./metadata.js";
import type { Model } from "./model/model.js";
import { findReferences } from "./references.js";
import { hashBlocks, Repeats } from "./repeats.js";
import { type Selected, selectFields, selectRegions } from "./selectors.js";
import { lineOf, markedText, runningText } from "./text.js";
import { UrlResolver } from "./urls.js";
import { keepReadable } from "./visibility.js";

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
  /** All that the page shows, in place of its main content. */
  wholePage?: boolean;
  /** Sees the tree before anything is dropped, and gives a function that has the last word on the content. */
  chooser?: (tree: Tree) => (content: Element[]) => Element[];
  /** Whether the content is wanted as HTML too. */
  html?: boolean;
  /** For each of these, false leaves that part of the result empty, which is faster. */
  markdown?: boolean;
  references?: boolean;
  blocks?: boolean;
  /** In place of the trained one, to score another. */
  model?: Model;
}

export interface ExtractedPage extends Content {
  kind: PageKind;
  /** Distinct 32-bit hashes of the blocks that may be boilerplate, for counting across a site. */
  blocks: number[];
  /** The matches of each `select` selector, over the whole page. */
  fields: Record<string, string[]>;
  /** `text` without the parts marked `data-nosnippet`. Absent if the page marks none. */
  snippetText?: string;
  html?: string;
}

/** For a page with no main content to tell apart: all that it shows, or failing that all that it hides. */
function wholePage(tree: Tree): Element[] {
  for (const element of tree.elements) element.apart = element.dropped = false;
  keepReadable(tree);
  if (tree.root.size === 0) {
    for (const element of tree.elements) element.dropped = element.isNotText;
    measure(tree.root);
  }
  return [tree.root];
}

const refusesSnippets = (element: Element): boolean => element.attribute(Attribute.DataNosnippet) !== undefined;

function snippetTextOf(content: Element[]): string {
  const allowed = content.filter((part) => !lineage(part).some(refusesSnippets));
  return runningText(allowed, refusesSnippets);
}

function headingsOf(content: Element[]): string[] {
  const isHeading = (element: Element): boolean => element.isHeading;
  return content
    .flatMap((part) => (isHeading(part) ? [part] : findAll(part, isHeading, HOLDS.heading)))
    .map(lineOf)
    .filter((heading) => heading !== "");
}

export function resolverFor(tree: Tree, url: string): UrlResolver {
  const base = tree.having({ tags: [Tag.Base] }).find(({ href }) => href !== undefined);
  return new UrlResolver(url, base?.attributes.href);
}

/** Reads an HTML page, as a string or as UTF-8. No input makes it throw; a bad selector throws an InputError. */
export function extractPage(html: string | Buffer, options: ExtractOptions): ExtractedPage {
  const page = withTree(html, (tree) => readPage(tree, options, html));
  return Buffer.isBuffer(page) ? (withTree(page, (tree) => readPage(tree, options)) as ExtractedPage) : page;
}

/** Given the source of a page with a filled form, it returns a source with the values as text, to be read instead. */
function readPage(tree: Tree, options: ExtractOptions, source?: string | Buffer): ExtractedPage | Buffer {
  const { root } = tree;
  const urls = resolverFor(tree, options.url);
  // These cover the whole page, so they come before anything is dropped.
  const declared = readDeclarations(tree, urls);
  const references = options.references === false ? [] : findReferences(tree, urls);
  const { fields, note = declared.note } = selectFields(tree, options.select ?? {}, urls);
  const regions = options.region === undefined ? [] : selectRegions(root, options.region);
  const choose = options.chooser?.(tree);

  const folds = keepReadable(tree);
  const filledForms = findFilledForms(tree);
  if (source !== undefined && filledForms.length > 0) return withValuesAsText(Buffer.from(source), filledForms);
  const blocks = options.blocks === false && !options.boilerplate ? { places: [], hashes: [] } : hashBlocks(tree);
  for (const region of regions) measure(region);
  const hasRegion = regions.some((region) => region.size > 0);
  const found = hasRegion ? undefined : findContent({ tree, declared, urls, folds, filledForms }, options.model);
  if (found) new Repeats(blocks, options.boilerplate).trimEnds(found.top);
  let content = found ? [found.top] : regions;
  let text = runningText(content);
  if (text === "" || options.wholePage) {
    content = wholePage(tree);
    text = markedText(content);
  }
  if (choose) {
    content = choose(content);
    text = markedText(content);
  }

  const headings = headingsOf(content);
  const language = declared.language ?? guessLanguage(text);
  return {
    title: truncate(declared.title || (headings[0] ?? ""), LIMITS.titleLength),
    text,
    markdown: options.markdown === false ? "" : toMarkdown(content, urls),
    ...(options.html && { html: toHtml(content, urls) }),
    headings,
    kind: found?.kind ?? "other",
    ...(language && { language }),
    metadata:
      found?.kind === "article" && declared.firstDate
        ? { published: declared.firstDate, ...declared.metadata }
        : declared.metadata,
    references,
    blocks: options.blocks === false ? [] : [...new Set(blocks.hashes)],
    fields,
    ...(note && { note }),
    ...(tree.having({ attributes: [Attribute.DataNosnippet] }).length > 0 && { snippetText: snippetTextOf(content) }),
  };
}

/** The `blocks` of `extractPage`, without the rest of its work. */
export function pageBlocks(html: string | Buffer): number[] {
  return withTree(html, (tree) => {
    keepReadable(tree);
    return [...new Set(hashBlocks(tree).hashes)];
  });
}

/** The `references` of `extractPage`, without the rest of its work. */
export function pageReferences(html: string | Buffer, url: string): Reference[] {
  return withTree(html, (tree) => findReferences(tree, resolverFor(tree, url)));
}

/** The `fields` of `extractPage`, without the rest of its work. */
export function pageFields(html: string | Buffer, url: string, select: Record<string, string>): Selected {
  return withTree(html, (tree) => selectFields(tree, select, resolverFor(tree, url)));
}
