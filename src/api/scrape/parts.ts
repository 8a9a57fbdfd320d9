// The parts of a scraped page that a stranger's CSS selectors choose.
import { runInNewContext } from "node:vm";
import { measure } from "../../content/extract/measure.js";
import { type ExtractOptions, extractPage, resolverFor } from "../../content/extract/page.js";
import { selectAll, selectRegions } from "../../content/extract/selectors.js";
import { imageSource, webUrl } from "../../content/extract/urls.js";
import { type Element, lineage } from "../../content/html/nodes.js";
import { withTree } from "../../content/html/tree.js";
import { errorCode, InputError } from "../../model/errors.js";

export { checkRecordSelector } from "../../content/extract/selectors.js";

export interface Selection {
  /** What these match stands in place of the main content. */
  include: readonly string[];
  exclude: readonly string[];
  wholePage: boolean;
  withoutAds: boolean;
}

/** Whole class names alone, since a part of a name or an id may be a section's title, such as `ad-hoc-queries`. */
const AD_CLASSES = [
  "ad",
  "ads",
  "advert",
  "advertisement",
  "adsbygoogle",
  "ad-slot",
  "ad-unit",
  "ad-banner",
  "ad-container",
];
const ADS = AD_CLASSES.map((name) => `.${name}:not(:has(main, h1))`).join(", ");
const AD_WORDS = new RegExp(`class=[^>]{0,500}\\b(${AD_CLASSES.join("|")})\\b`, "i");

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

const sizeOf = (elements: readonly Element[]): number => elements.reduce((sum, { size }) => sum + size, 0);

function without(content: Element[], unwanted: ReadonlySet<Element>): Element[] {
  const rest = content.filter((part) => !lineage(part).some((around) => unwanted.has(around)));
  for (const element of unwanted) element.dropped = true;
  for (const part of rest) measure(part);
  return rest;
}

/** None where they are most of the content, as on a page of classified advertisements. */
function adsIn(content: Element[]): Element[] {
  const ads = content.flatMap((part) => selectRegions(part, ADS));
  return 2 * sizeOf(ads) < sizeOf(content) ? ads : [];
}

/** Undefined if the selection leaves the page's content as it is. */
export function selectContent(
  source: string,
  url: string,
  { include, exclude, wholePage, withoutAds }: Selection,
): { markdown: string; html?: string } | undefined {
  const dropsAds = withoutAds && AD_WORDS.test(source);
  if (include.length + exclude.length === 0 && !dropsAds) return undefined;
  const chooser: ExtractOptions["chooser"] = ({ root }) => {
    const outermost = (list: readonly string[]): Element[] =>
      list.length > 0 ? selectRegions(root, list.join(", ")) : [];
    const [included, excluded] = inTime(() => [outermost(include), outermost(exclude)] as const);
    return (usual) => {
      const content = without(include.length > 0 ? included : usual, new Set(excluded));
      return dropsAds ? without(content, new Set(adsIn(content))) : content;
    };
  };
  const reading = { url, html: true, references: false, blocks: false };
  return extractPage(source, { ...reading, wholePage: wholePage || include.length > 0, chooser });
}

/** The absolute URLs of a whole page's pictures, each once. */
export function imagesOf(source: string, url: string): string[] {
  return withTree(source, (tree) => {
    const urls = resolverFor(tree, url);
    return [...new Set(selectAll(tree, "img").flatMap((image) => webUrl(urls.resolve(imageSource(image))) ?? []))];
  });
}
