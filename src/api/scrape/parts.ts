// The parts of a scraped page that a stranger's CSS selectors choose.
import { runInNewContext } from "node:vm";
import { findContent } from "../../content/extract/content.js";
import { toHtml } from "../../content/extract/html.js";
import { measure } from "../../content/extract/measure.js";
import { readDeclarations } from "../../content/extract/metadata.js";
import { resolverFor } from "../../content/extract/page.js";
import { selectAll, selectRegions } from "../../content/extract/selectors.js";
import { imageSource, webUrl } from "../../content/extract/urls.js";
import { keepReadable } from "../../content/extract/visibility.js";
import { type Element, lineage } from "../../content/html/nodes.js";
import { withTree } from "../../content/html/tree.js";
import { toMarkdown } from "../../content/markdown/blocks.js";
import { errorCode, InputError } from "../../model/errors.js";

export { checkRecordSelector } from "../../content/extract/selectors.js";

export interface Selection {
  /** What these match stands in place of the main content. */
  include: readonly string[];
  exclude: readonly string[];
  wholePage: boolean;
}

/** Nested `:has()` can take hours on one page. An ordinary selector takes milliseconds on the largest. */
const SELECTING_MS = 5000;

function inTime<Result>(select: () => Result): Result {
  try {
    return runInNewContext("select()", { select }, { timeout: SELECTING_MS });
  } catch (error) {
    if (errorCode(error) !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    throw new InputError(`The CSS selectors took more than ${SELECTING_MS / 1000} s on one page. Give simpler ones.`);
  }
}

export function selectContent(source: string, url: string, selection: Selection): { markdown: string; html: string } {
  const { include, exclude, wholePage } = selection;
  return withTree(source, (tree) => {
    const urls = resolverFor(tree, url);
    const declared = readDeclarations(tree, urls);
    const outermost = (list: readonly string[]): Element[] =>
      list.length > 0 ? selectRegions(tree.root, list.join(", ")) : [];
    const [included, excluded] = inTime(() => [outermost(include), new Set(outermost(exclude))] as const);
    const folds = keepReadable(tree);
    const main = (): Element => findContent({ tree, declared, urls, folds, filledForms: [] }).top;
    const chosen = include.length > 0 ? included : [wholePage ? tree.root : main()];
    const content = chosen.filter((part) => !lineage(part).some((around) => excluded.has(around)));
    for (const element of excluded) element.dropped = true;
    for (const part of content) measure(part);
    return { markdown: toMarkdown(content, urls), html: toHtml(content, urls) };
  });
}

/** The absolute URLs of a whole page's pictures, each once. */
export function imagesOf(source: string, url: string): string[] {
  return withTree(source, (tree) => {
    const urls = resolverFor(tree, url);
    return [...new Set(selectAll(tree, "img").flatMap((image) => webUrl(urls.resolve(imageSource(image))) ?? []))];
  });
}
