// What an element's tag, role and names say about it.

import * as attributeTable from "../html/attributes.js";
import * as elementTable from "../html/elements.js";
import { type Element, HOLDS, lineage, names } from "../html/nodes.js";
import { perName, perValue } from "../html/per-value.js";
import type { Tree } from "../html/tree.js";
import { Place, wordsIn } from "./model/words.js";
import { seek } from "./peek.js";

// Constants of this module, unlike imports, are compiled into the code that uses them.
const { Attribute } = attributeTable;
const { byTag, Tag } = elementTable;

/** Bits for what an element seems to be. They are evidence, and the model weighs them. */
export const Hint = {
  /** Part of the site, wherever it stands. */
  Chrome: 1,
  /** Part of the site, unless it stands in the flow of a document's text, as a manual's side notes do. */
  Margin: 2,
  /** Readers' posts, which are the content of a forum but not of an article. */
  Comments: 4,
  /** The words that go with a picture. */
  Caption: 8,
  /** What frames an article, such as its byline and tags, but is content on other pages. */
  Credits: 16,
  /** Who wrote something, and when. */
  Byline: 32,
  /** A notice that asks for consent to cookies. */
  Consent: 64,
  /** What buyers say of a product. It is a name for a kind of article too, so it counts on products alone. */
  Reviews: 128,
} as const;
/** What is no content on any kind of page. */
export const BOILERPLATE = Hint.Chrome | Hint.Margin | Hint.Consent;

function table(lists: Partial<Record<keyof typeof Hint, string>>): [string, number][] {
  return Object.entries(lists).flatMap(([hint, list]) =>
    list.split(" ").map((word): [string, number] => [word, Hint[hint as keyof typeof Hint]]),
  );
}

const TAGS = byTag(
  table({
    Chrome: "nav",
    Margin: "aside footer",
    Caption: "figcaption",
    Credits: "header form address",
    Byline: "time",
  }),
);
const ROLES = new Map(table({ Chrome: "navigation banner", Margin: "complementary" }));
const WORDS = new Map(
  table({
    Chrome:
      "breadcrumb breadcrumbs navbar navheader navfooter docnav topnav subnav sitenav skip skiplink jump " +
      "advert advertisement advertising adsbygoogle sharing sharedaddy addthis sharethis pagination " +
      "pager headerlink linenos lineno noprint nocontent editsection printfooter drawer minicart",
    Comments: "comment comments commentlist disqus respond replies discussion",
    Margin:
      "nav navigation menu sidebar aside rail footer masthead toolbar banner modal popup ad ads dfp " +
      "sponsor sponsored promo promotion share social follow related recommended recommendations recirc trending " +
      "popular newsletter subscribe subscription signup login cta outbrain taboola copyright toc upsell upsells",
    Caption: "caption credit credits gallery slideshow carousel",
    Credits:
      "bio meta metadata updated tags topics categories " +
      "header headline teaser excerpt standfirst dek subtitle kicker disclaimer disclosure print rating prev next " +
      "more button btn player reply",
    Byline: "byline author authors username poster date dateline timestamp published",
    Consent: "cookie cookies consent gdpr",
    Reviews: "review reviews",
  }).map(([word, hint]) => [wordsIn(word, Place.Name)[0]!, hint]),
);

/** Class names that tell of a state or a topic, such as `has-sidebar` or `tag-cookies`, say nothing of the role. */
const NOT_A_ROLE = /(?:^|\s)(?:\S*[-_])?(?:has|with|no|not|without|is|tag|category)[-_]\S*/g;
const NOTE = /note|admonition|callout|caution|warning/i;

/** The value of an attribute that names an element. Equal values share this. */
export interface Name {
  words: number[];
  hints: number;
  /** The number of the last outline that had it, which lets each list it once. */
  lastOutline: number;
}

function hintsOfWords(words: number[]): number {
  let hints = 0;
  for (const word of words) hints |= WORDS.get(word) ?? 0;
  return hints;
}

/** A list of one, which most elements can use as it is. */
function nameOf(value: string): readonly Name[] {
  const words = wordsIn(value, Place.Name);
  const hints = hintsOfWords(words);
  return [
    {
      words,
      lastOutline: 0,
      hints: hints && hintsOfWords(wordsIn(value.slice(0, 300).replace(NOT_A_ROLE, ""), Place.Name)),
    },
  ];
}

const nameIn = perName(nameOf);
/** Unlike classes, ids seldom recur on other pages. */
const idIn = perValue(nameOf);

/** The id of a heading, a term or a section is made from its title: `id="cookies"` there is a topic. */
function hasTopicalId(element: Element): boolean {
  if (element.isHeading || element.tag === Tag.Dt || element.tag === Tag.A || element.parent!.isHeading) return true;
  if (element.tag !== Tag.Section && !element.className?.includes("sect")) return false;
  return element.child(isHeading) !== undefined;
}

const isHeading = (element: Element): boolean => element.isHeading;

export const NO_NAMES: readonly Name[] = [];

export function joined(names: readonly Name[], more: readonly Name[]): readonly Name[] {
  return names.length === 0 ? more : names.concat(more);
}

export function namesOf(element: Element): readonly Name[] {
  let names = nameIn(element, Attribute.Class) ?? NO_NAMES;
  if (element.has(Attribute.ItemProp)) names = joined(names, nameIn(element, Attribute.ItemProp)!);
  if (element.has(Attribute.Id) && !hasTopicalId(element)) names = joined(names, idIn(element, Attribute.Id)!);
  return element.tag >= Tag.FirstUnlisted ? joined(names, nameOf(element.name)) : names;
}

/** Whether the element at a place may have names or hints. Asking this makes no handle. */
export function mayBeNamed(tree: Tree, at: number, tag: number): boolean {
  if (tag >= Tag.FirstUnlisted || TAGS[tag] !== undefined || tree.hasAt(at, Attribute.Class)) return true;
  return tree.hasAt(at, Attribute.Id) || tree.hasAt(at, Attribute.ItemProp) || tree.hasAt(at, Attribute.Role);
}

/** A table of contents that lists other pages is the content of a book's or a chapter's first page. */
function leadsToOtherPages(contents: Element): boolean {
  const [link] = seek(contents, ({ tag }) => tag === Tag.A, 50);
  return link?.href?.includes("#") === false;
}

export function hintsOf(element: Element, names: readonly Name[]): number {
  let hints = TAGS[element.tag] ?? 0;
  for (let index = 0; index < names.length; index++) hints |= names[index]!.hints;
  const { role } = element;
  if (role !== undefined) hints |= ROLES.get(role) ?? 0;
  if (hints === 0) return 0;
  // A heading is often named after the bar that it must stay clear of.
  if (element.isHeading) return hints & (Hint.Credits | Hint.Byline);
  if (element.tag === Tag.Button || role === "tab" || role === "tablist") return 0;
  if (element.className === "toc" && leadsToOtherPages(element)) return 0;
  const isNote = role === "note" || role === "doc-footnote" || NOTE.test(element.className ?? "");
  return isNote ? hints & ~Hint.Margin : hints;
}

const CHROME_ROLES = names("navigation contentinfo search menu menubar toolbar dialog alertdialog tooltip");
const SECTIONS = names("article main section aside blockquote figure");
const MAYBE_CHROME = { tags: [Tag.Nav, Tag.Footer, Tag.Button], attributes: [Attribute.Role] };
/** A button with more text than this is a card or a question, and one that opens something need have only a third. */
const BUTTON_SIZE = 36;

/** Whether a button names the content beside it, as a tab or the question of an accordion does. */
function isLabel(button: Element): boolean {
  if (button.role === "tab" || button.holds & HOLDS.heading || button.size > BUTTON_SIZE) return true;
  const parent = button.parent!;
  if (parent.isHeading || parent.tag === Tag.Dt) return parent.size === button.size;
  if (parent.tag === Tag.Th || parent.role === "tablist") return true;
  return button.size > BUTTON_SIZE / 3 && button.attributes["aria-expanded"] !== undefined;
}

function isChrome(element: Element): boolean {
  const { role, name } = element;
  if (name === "button") return !isLabel(element);
  if (name === "footer") return !lineage(element).some((around) => SECTIONS.has(around.name));
  if (name === "nav") return role !== "tablist" && element.firstKept?.role !== "tablist";
  return CHROME_ROLES.has(role!);
}

/** The menus, buttons and the page's footer, which the markup itself declares to be such. The tree must be measured. */
export function findChrome(tree: Tree): Element[] {
  // One that is never closed swallows the text after it.
  const isWrapper = ({ holds, prose }: Element): boolean =>
    (holds & HOLDS.landmark) !== 0 || prose > Math.max(1000, 0.7 * tree.root.prose);
  return tree.having(MAYBE_CHROME).filter((element) => !element.dropped && isChrome(element) && !isWrapper(element));
}
