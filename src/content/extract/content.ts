import type { PageKind } from "../../model/document.js";
import { type Element, findAll, HOLDS, lineage } from "../html/tree.js";
import { tidyArticle } from "./article.js";
import { dropArticleBoilerplate, dropMenusAbove, dropPageBoilerplate } from "./boilerplate.js";
import { findThread, isArticle, otherKind, type Survey } from "./genre.js";
import type { Hint } from "./hints.js";
import { findCore, findHeadline, findHints, growCore, spareCore } from "./locate.js";
import { isMainLandmark, measure } from "./measure.js";
import type { Declarations } from "./metadata.js";
import type { Repeats } from "./repeats.js";
import type { UrlResolver } from "./urls.js";

/** With less prose than this on a page, its amount proves nothing. */
const TELLING_PROSE = 800;
/** Main content shorter than this is little more than a heading. */
const BARE_SIZE = 40;

function articleContent({ root, headline, core, hints, isOwnLink }: Survey, repeats: Repeats): Element[] {
  dropArticleBoilerplate(hints);
  measure(root);
  const body = growCore(core);
  tidyArticle(body, hints, isOwnLink);
  repeats.trimEnds(body);
  if (!headline || lineage(body).includes(headline)) return [body];
  // The headline goes first wherever it stood. It is the title again, so it is no part of the running text.
  headline.dropped = true;
  headline.apart = true;
  return [headline, body];
}

/** Without a landmark: the closest element around both headline and text, if it holds most of what is left. */
function narrowest(survey: Survey): Element {
  const { root, headline, core } = survey;
  if (!headline || core.prose === 0) return root;
  const holdsMost = (element: Element): boolean =>
    element.prose >= 0.85 * root.prose && element.size >= 0.6 * root.size && element.contains(headline);
  return lineage(findThread(survey) ?? growCore(core)).find(holdsMost) ?? root;
}

/** On an index page the navigation is the content: if nothing else is left, the largest such block comes back. */
function restoreIndex(main: Element, hints: Map<Element, Hint>): void {
  const inside = [...hints.keys()].filter((element) => element.dropped && element.size > 2 * BARE_SIZE);
  const largest = inside.sort((a, b) => b.size - a.size).find((element) => main.contains(element));
  if (largest) largest.dropped = false;
  measure(main);
}

function pageContent(survey: Survey, repeats: Repeats): Element[] {
  const { root, headline, hints } = survey;
  const landmarks = findAll(root, isMainLandmark, HOLDS.landmark).filter((landmark) => landmark.size > 0);
  dropPageBoilerplate(root, hints);
  measure(root);
  const marked = landmarks.reduce((prose, landmark) => prose + landmark.prose, 0);
  // A landmark around a mere tenth of the prose is misplaced.
  const isMarked = landmarks.length > 0 && (marked >= root.prose / 10 || root.prose < TELLING_PROSE);
  const content = isMarked ? landmarks : [narrowest(survey)];
  for (const main of content) {
    if (isMarked && content.length === 1 && main.size < BARE_SIZE) restoreIndex(main, hints);
    if (!isMarked && headline && main.contains(headline)) {
      dropMenusAbove(headline, main);
      measure(main);
    }
    repeats.trimEnds(main);
  }
  return content;
}

/**
 * The elements that make up the main content of a measured tree, in reading order, with the boilerplate inside
 * them dropped. An article is cut down to its body. Any other page keeps all that is not boilerplate.
 */
export function findContent(
  root: Element,
  declared: Declarations,
  repeats: Repeats,
  urls: UrlResolver,
): { parts: Element[]; kind: PageKind } {
  const { title, metadata } = declared;
  const headline = findHeadline(root, [title, metadata.openGraph?.title ?? ""]);
  const hints = findHints(root, headline);
  const core = findCore(root, hints, repeats);
  spareCore(core, hints);
  const isOwnLink = (link: Element): boolean => urls.isOnSite(link.href, metadata.canonical);
  const survey = { root, headline, core, hints, isOwnLink };
  if (isArticle(survey, declared)) return { parts: articleContent(survey, repeats), kind: "article" };
  const kind = otherKind(survey, declared);
  return { parts: pageContent(survey, repeats), kind };
}
