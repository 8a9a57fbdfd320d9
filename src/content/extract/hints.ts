import { Attribute } from "../html/attributes.js";
import { byTag } from "../html/elements.js";
import { buildNameTrie, TRIE_ROOT } from "../html/name-trie.js";
import { perValue } from "../html/per-value.js";
import type { Element } from "../html/tree.js";

/**
 * What an element's tag, role and names suggest that it is:
 * - `chrome`: part of the site, wherever it stands;
 * - `margin`: part of the site, unless it stands in the flow of a document's text, as a manual's side notes do;
 * - `comments`: readers' posts, which are the content of a forum but not of an article;
 * - `credits`: what frames an article, such as its byline and tags, but is content on other pages;
 * - `caption`: the words that go with a picture.
 */
export type Hint = (typeof HINTS)[number];
/** Strongest first. */
const HINTS = ["chrome", "comments", "margin", "caption", "credits"] as const;

function table(lists: Partial<Record<Hint, string>>): Map<string, Hint> {
  return new Map(HINTS.flatMap((hint) => lists[hint]?.split(" ").map((word) => [word, hint] as const) ?? []));
}

const TAGS = table({
  chrome: "nav button",
  margin: "aside footer",
  caption: "figcaption",
  credits: "header form time address",
});
const HINTS_BY_TAG = byTag(TAGS);
const ROLES = table({
  chrome: "navigation banner contentinfo search menu menubar toolbar tablist dialog alertdialog tooltip",
  margin: "complementary",
});
const WORDS = table({
  chrome:
    "breadcrumb breadcrumbs navbar navheader navfooter docnav topnav subnav sitenav skip skiplink cookie consent gdpr " +
    "advert advertisement advertising adsbygoogle sharing sharedaddy addthis sharethis pagination pager " +
    "headerlink linenos lineno noprint nocontent editsection",
  comments: "comment comments commentlist disqus respond replies discussion",
  margin:
    "nav navigation menu sidebar aside rail footer masthead toolbar banner cookies modal popup ad ads dfp " +
    "sponsor sponsored promo promotion share social follow related recommended recommendations recirc trending " +
    "popular newsletter subscribe subscription signup login cta outbrain taboola widget copyright",
  caption: "caption credit credits gallery slideshow carousel",
  credits:
    "byline author authors bio meta metadata date dateline timestamp published updated tags topics categories " +
    "header headline teaser excerpt standfirst dek subtitle kicker disclaimer disclosure print rating prev next " +
    "more button btn player",
});

/** Class names that tell of a state or a topic, such as `has-sidebar` or `tag-cookies`, say nothing of the role. */
const NOT_A_ROLE = /(?:^|\s)(?:\S*[-_])?(?:has|with|no|not|without|is|tag|category)[-_]\S*/g;

function stronger(a: Hint | undefined, b: Hint | undefined | null): Hint | undefined {
  return b && (a === undefined || HINTS.indexOf(b) < HINTS.indexOf(a)) ? b : a;
}

const WORD_TRIE = buildNameTrie([...WORDS.keys()], "");
const HINT_OF_WORD = [undefined, ...WORDS.values()];

/** Words are runs of ASCII letters, which a capital after a small letter divides. */
function hintOfWords(names: string): Hint | undefined {
  const { columns, cells } = WORD_TRIE;
  let hint: Hint | undefined;
  let row = TRIE_ROOT;
  let wasSmall = false;
  for (let at = 0; at <= names.length; at++) {
    const code = at < names.length ? names.charCodeAt(at) : 0;
    const isSmall = code >= 0x61 && code <= 0x7a;
    const isCapital = code >= 0x41 && code <= 0x5a;
    if (!isSmall && (wasSmall || !isCapital)) {
      if (cells[row] !== 0) hint = stronger(hint, HINT_OF_WORD[cells[row]!]);
      row = TRIE_ROOT;
    }
    if (isSmall || isCapital) row = cells[row + columns[code]!]!;
    wasSmall = isSmall;
  }
  return hint;
}

const hintOfNames = perValue(
  (names) => (names.length <= 1000 && hintOfWords(names) && hintOfWords(names.replace(NOT_A_ROLE, ""))) || null,
);

/** The id of a heading, a term or a section is made from its title: `id="cookies"` there is a topic. */
function hasTopicalId(element: Element): boolean {
  if (element.isHeading || element.name === "dt" || element.name === "a") return true;
  if (element.name !== "section" && !/\bsect/.test(element.className ?? "")) return false;
  return element.child((child) => child.isHeading) !== undefined;
}

export function hintOf(element: Element): Hint | undefined {
  const { role } = element;
  if (role === "note" || role === "doc-footnote" || (element.name === "aside" && element.className?.includes("note")))
    return undefined;
  // The questions of an accordion are buttons inside headings.
  if (element.name === "button" && element.parent?.isHeading) return undefined;
  let hint = stronger(HINTS_BY_TAG[element.tag], hintOfNames(element, Attribute.Class));
  if (role !== undefined) hint = stronger(hint, ROLES.get(role));
  hint = stronger(hint, hintOfNames(element, Attribute.ItemProp));
  const isWorthAsking = element.has(Attribute.Id) && !hasTopicalId(element);
  return isWorthAsking ? stronger(hint, hintOfNames(element, Attribute.Id)) : hint;
}
