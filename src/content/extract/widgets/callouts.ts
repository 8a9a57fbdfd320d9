// Notes and warnings that a manual sets in boxes of their own.
import { Attribute } from "../../html/attributes.js";
import { Tag } from "../../html/elements.js";
import { type Element, lineage, names } from "../../html/nodes.js";
import { perName } from "../../html/per-value.js";
import { elementBefore, peek, seek } from "../peek.js";

/** The words for each of GitHub's kinds of alert. */
const KINDS = new Map(
  Object.entries({
    NOTE: "note info information seealso",
    TIP: "tip hint success",
    IMPORTANT: "important",
    WARNING: "warning warn attention",
    CAUTION: "caution danger error",
  }).flatMap(([kind, words]) => words.split(" ").map((word) => [word, kind] as const)),
);
export const CALLOUT_CLASS =
  /admonition|callout|alert|note|notice|tip|hint|warning|caution|danger|important|aside|custom-block|info/i;

/** These are enough as a box's first name, and the next as any of its names. */
const BARE_KIND = /^(?:note|tip|warning|caution|important|danger)$/;
const OWN_NAME = /(?:^|[-_])(?:admonition(?:block)?|callout)$/;
/** These need a kind beside them. */
const FAMILY =
  /(?:^|[-_])(?:admonition|callout|alert|notecard|notices?|aside|hint|box|custom-block|blockquote)(?:$|[-_])/;
/** These name other things too, so they need a kind that is more than information. */
const WEAK_FAMILY = /(?:^|[-_])(?:note|message|notification|panel|prompt|macro|section)(?:$|[-_])/;
const PLAIN_KIND = /(?:^|[-_])(?:warning|caution|danger|tip|important)$/;
/** These name a part of a box, or a post's topic. */
const PART = /^(?:tag|category|has)-|title|head|content|body|icon|text|label|inner|link|button|emoji/;
const BOXES = names("div aside section p blockquote details dl");

const kindOfClass = perName((classes) => {
  const all = classes
    .toLowerCase()
    .split(/\s+/)
    .filter((name) => !PART.test(name));
  const isOfFamily = (name: string): boolean => FAMILY.test(name) || WEAK_FAMILY.test(name);
  const named = all.filter((name) => isOfFamily(name) || KINDS.has(name) || /^(?:is|type)-/.test(name));
  const kinds = named.flatMap((name) => name.split(/[-_]+/)).flatMap((word) => KINDS.get(word) ?? []);
  // "Note" is also the word for all of them, as in `note warning`.
  const kind = kinds.find((each) => each !== "NOTE") ?? kinds[0];
  const isCallout =
    BARE_KIND.test(all[0] ?? "") ||
    all.some((name) => OWN_NAME.test(name) || (kind && FAMILY.test(name))) ||
    (all.some(isOfFamily) && named.some((name) => PLAIN_KIND.test(name)));
  return isCallout ? (kind ?? "") : null;
});

/** A box whose name gives no kind may say it in an attribute, or in its title. */
function kindSaidBy(box: Element): string {
  const { attributes } = box;
  const [title] = seek(box, (part) => !part.dropped && !!peek(part, 15), 12);
  const words = [
    attributes["data-callout"],
    attributes["data-type"],
    attributes.type,
    attributes["aria-label"],
    box.role?.slice(4),
    title && peek(title, 15),
  ];
  return words.map((word) => KINDS.get(word?.toLowerCase().replace(/:$/, "") ?? "")).find(Boolean) ?? "";
}

const isText = (element: Element | undefined): boolean =>
  !!element && (element.name === "p" || element.isHeading || element.gloss?.callout !== undefined);

export function readCallout(box: Element): void {
  if (box.dropped || !BOXES.has(box.name)) return;
  const named =
    kindOfClass(box, Attribute.Class) ?? (/^(?:note|doc-tip|doc-notice)$/.test(box.role ?? "") ? "" : undefined);
  if (named === undefined) return;
  const kind = named || kindSaidBy(box);
  const outer = lineage(box)
    .slice(1, 4)
    .find((around) => around.gloss?.callout !== undefined);
  // One box can have several wrappers, each with a name.
  if (outer && !isText(elementBefore(box))) {
    if (outer.gloss!.callout === "") outer.annotate({ callout: kind });
    return;
  }
  box.annotate({ callout: kind });
  // Among paragraphs it is content, although `aside` and `alert` are boilerplate elsewhere.
  const isInFlow = isText(elementBefore(box)) || isText(box.nextKept);
  if (kind === "" || !isInFlow) return;
  const parts = box.kept.filter(({ className = "" }) => FAMILY.test(className) && PART.test(className));
  for (const part of [box, ...parts]) part.recast(part.name === "aside" ? Tag.Div : part.tag);
}
