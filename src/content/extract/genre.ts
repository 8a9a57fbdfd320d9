import type { PageKind } from "../../model/document.js";
import { type Element, findAll, HOLDS, lineage, linkShare } from "../html/tree.js";
import type { Hint } from "./hints.js";
import { kindOf } from "./locate.js";
import type { Declarations } from "./metadata.js";

/** What is known about a page before its boilerplate is dropped. */
export interface Survey {
  root: Element;
  headline: Element | undefined;
  core: Element;
  hints: Map<Element, Hint>;
  isOwnLink: (link: Element) => boolean;
}

/** The prose that a page needs in one place to be read as an article, if it says that it is one and if not. */
const DECLARED_PROSE = 150;
const UNDECLARED_PROSE = 400;
/** How far above its text the box of a post may be. */
const POST_DEPTH = 8;
/** A teaser has less prose than this. */
const TEASER_PROSE = 400;
const ARTICLE_NAME = /article|(?:\b|_)(?:post|entry|story|news|press|blog)(?:\b|_)/;

function holds(box: Element, test: (element: Element) => boolean): boolean {
  return test(box) || findAll(box, test).length > 0;
}

/** The element that lists the posts of a thread or a blog: like boxes, each with text and a byline or a heading. */
export function findThread({ core, hints }: Survey): Element | undefined {
  const textKind = kindOf(core);
  const isPost = (box: Element): boolean =>
    holds(box, (inner) => inner.size > 0 && kindOf(inner) === textKind) &&
    holds(box, (inner) => inner.size > 0 && (hints.get(inner) === "credits" || isLinkedHeading(inner)));
  const post = lineage(core)
    .slice(0, POST_DEPTH)
    .find((box) => {
      const kind = kindOf(box);
      const isLike = (other: Element): boolean => other !== box && other.name === box.name && kindOf(other) === kind;
      return box.parent?.kept.filter(isLike).some(isPost) && isPost(box);
    });
  return post?.parent;
}

function isLinkedHeading(element: Element): boolean {
  return element.isHeading && linkShare(element) > 0.9;
}

/** Whether the core is a run of teasers, each under a heading that links to another of the site's pages. */
function isListing({ core, hints, isOwnLink }: Survey): boolean {
  const leadsElsewhere = (link: Element): boolean => link.name === "a" && !link.href?.includes("#") && isOwnLink(link);
  const isTeaserHeading = (element: Element): boolean =>
    isLinkedHeading(element) && findAll(element, leadsElsewhere).length > 0;
  const partsOf = (parent: Element): Element[] => {
    const parts = parent.kept.filter((child) => child.size > 0 && hints.get(child) !== "margin");
    const filling = parts.find((part) => part.size > 0.8 * parent.size);
    return filling ? partsOf(filling) : parts;
  };
  const parts = partsOf(core);
  const teasers = parts.filter((part) => holds(part, isTeaserHeading)).length;
  const isRun = teasers > 2 && teasers >= parts.length / 3 && core.prose < TEASER_PROSE * teasers;
  return isRun || linkShare(core) > 0.6;
}

/** Whether a page is one text, with all else on it mere surroundings. Many pages claim so that are not. */
export function isArticle(survey: Survey, { genre, metadata }: Declarations): boolean {
  const { core, hints } = survey;
  if (genre === "other" || !core.parent) return false;
  if (genre === undefined) {
    const isNamedSo = (around: Element): boolean => ARTICLE_NAME.test(kindOf(around));
    if (core.holds & HOLDS.code || (metadata.published === undefined && !lineage(core).some(isNamedSo))) return false;
  }
  const prose = findAll(core, (inner) => hints.has(inner)).reduce((rest, inner) => rest - inner.prose, core.prose);
  if (prose < (genre === "article" ? DECLARED_PROSE : UNDECLARED_PROSE) || isListing(survey)) return false;
  const thread = findThread(survey);
  return !thread || (genre === "article" && core.prose > 0.6 * thread.prose);
}

/** The kind of a page that is no article. */
export function otherKind(survey: Survey, { types }: Declarations): PageKind {
  if (/DiscussionForumPosting|QAPage/.test(types)) return "thread";
  if (/CollectionPage|SearchResultsPage/.test(types) || isListing(survey)) return "listing";
  if (/\bproduct\b/i.test(types)) return "product";
  if (findThread(survey)) return findAll(survey.root, isLinkedHeading).length > 2 ? "listing" : "thread";
  return survey.root.holds & HOLDS.code ? "documentation" : "other";
}
