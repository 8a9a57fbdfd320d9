import { Attribute } from "../../parse/html/attributes.js";
import { hasWordAt } from "../../parse/html/bytes.js";
import { Tag, TRAITS, Trait, tagId } from "../../parse/html/elements.js";
import { attributeValue, decodedText } from "../../parse/html/strings.js";
import { Token, Tokenizer } from "../../parse/html/tokenizer.js";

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
  let hasId = false;
  const token = new Tokenizer(html, (name, nameEnd, value, valueEnd) => {
    const isId = nameEnd - name === 2 && hasWordAt(html, name, "id");
    hasId ||= isId;
    // An id that the page lacks but its source has is in a template.
    if (isId || hasWordAt(html, name, "data-")) names.add(attributeValue(html, value, valueEnd).replace(/^#/, ""));
  });
  let [hasScript, textLength, inNoscript] = [false, 0, false];
  let heading: string | undefined;
  for (let kind = token.next(false); ; kind = token.next(false)) {
    const text =
      heading !== undefined || textLength < SHELL_TEXT ? decodedText(html, token.textStart, token.textEnd) : "";
    if (heading !== undefined) heading += text;
    if (!inNoscript) textLength += text.trim().length;
    if (kind === Token.End) break;
    if (kind !== Token.StartTag && kind !== Token.EndTag) continue;
    const opens = kind === Token.StartTag;
    if (token.tag === NOSCRIPT) inNoscript = opens;
    else if (HEADINGS.has(token.tag)) {
      if (heading) headings.add(essenceOf(heading));
      heading = opens && !hasId ? "" : undefined;
    } else if (opens && TRAITS[token.tag]! & Trait.RawText) {
      const isScript = token.tag === Tag.Script && token.keyword(Attribute.Type) !== "application/ld+json";
      const end = token.skipRawText();
      hasScript ||= isScript;
      if (isScript) for (const [, word] of html.toString("utf8", token.end, end).matchAll(QUOTED)) names.add(word!);
    }
    hasId = false;
  }
  return (name) => hasScript && (textLength < SHELL_TEXT || names.has(name) || headings.has(essenceOf(name)));
}
