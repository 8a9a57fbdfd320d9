import { Attribute } from "../../content/html/attributes.js";
import { hasWordAt } from "../../content/html/bytes.js";
import { Tag, tagId } from "../../content/html/elements.js";
import { MarkupCursor } from "../../content/html/markup-cursor.js";
import { attributeValue, decodedText } from "../../content/html/strings.js";
import { Token } from "../../content/html/tokenizer.js";

/** A page with less text than this is a shell that its script fills. */
const SHELL_TEXT = 20;
const HEADINGS = new Set(["h1", "h2", "h3", "h4", "h5", "h6"].map(tagId));
const NOSCRIPT = tagId("noscript");
const QUOTED = /["'`]#?([^"'`\s<>\\]{1,200})(?=\\?["'`])/g;

/** Every way to make an id of some words keeps their letters and digits. */
const essenceOf = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "");

/** Says of a missing anchor whether the page's scripts may well supply it. Having a script is not sign enough. */
export function scriptedAnchors(html: Buffer): (name: string) => boolean {
  const names = new Set<string>();
  const headings = new Set<string>();
  const cursor = new MarkupCursor(html, false);
  const { token } = cursor;
  let [hasScript, textLength, inNoscript] = [false, 0, false];
  let heading: string | undefined;
  for (;;) {
    const kind = cursor.next();
    const text =
      heading !== undefined || textLength < SHELL_TEXT ? decodedText(html, token.textStart, token.textEnd) : "";
    if (heading !== undefined) heading += text;
    if (!inNoscript) textLength += text.trim().length;
    if (kind === Token.End) break;
    if (kind !== Token.StartTag && kind !== Token.EndTag) continue;
    const opens = kind === Token.StartTag;
    const id = cursor.attribute("id");
    // An id that the page lacks but its source has is in a template.
    if (id !== undefined) names.add(id);
    for (const { nameStart, valueStart, valueEnd } of cursor.attributes)
      if (hasWordAt(html, nameStart, "data-")) names.add(attributeValue(html, valueStart, valueEnd).replace(/^#/, ""));
    if (token.tag === NOSCRIPT) inNoscript = opens;
    else if (HEADINGS.has(token.tag)) {
      if (heading) headings.add(essenceOf(heading));
      heading = opens && id === undefined ? "" : undefined;
    } else if (opens && token.tag === Tag.Script && token.keyword(Attribute.Type) !== "application/ld+json") {
      hasScript = true;
      const code = html.toString("utf8", token.end, cursor.rawTextEnd ?? token.end);
      for (const [, word] of code.matchAll(QUOTED)) names.add(word!);
    }
  }
  return (name) => hasScript && (textLength < SHELL_TEXT || names.has(name) || headings.has(essenceOf(name)));
}
