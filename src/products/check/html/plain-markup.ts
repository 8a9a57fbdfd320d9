import { Tag, tagId } from "../../../content/html/elements.js";
import { MarkupCursor } from "../../../content/html/markup-cursor.js";
import { Token } from "../../../content/html/tokenizer.js";

const SPACE = 0x20;
const LESS_THAN = 0x3c;
/** Elements whose start tag may be left out, and their end tag not (HTML § 13.1.2.4). */
const IMPLIED = new Set(["html", "head", "body", "tbody", "colgroup"].map(tagId));

/**
 * A page with the same lines, without what the validator reads otherwise than a browser. Comments go, and with them
 * any directive to it; so do raw text and the end tags of implied elements; tag names are in lower case; and no `<`
 * is left that begins no tag.
 */
export function plainMarkup(html: Buffer, xml: boolean): string {
  const plain = Buffer.from(html);
  const blank = (start: number, end: number): void => {
    for (let at = start; at < end; at++) if (plain[at]! > SPACE) plain[at] = SPACE;
  };
  const disarm = (start: number, end: number): void => {
    for (let at = start; at < end; at++) if (plain[at] === LESS_THAN) plain[at] = 0x3f;
  };
  const cursor = new MarkupCursor(html, xml);
  const { token } = cursor;
  const opened = new Set<number>();
  for (;;) {
    const kind = cursor.next();
    const { start, end, nameEnd } = token;
    disarm(token.textStart, token.textEnd);
    if (kind === Token.End) return plain.toString();
    if (kind === Token.Cdata) continue;
    if (kind === Token.Comment) {
      if (html.toString("latin1", start, start + 9).toLowerCase() !== "<!doctype") blank(start, end);
      continue;
    }
    plain.write(
      html.toString("latin1", start, nameEnd).replace(/[A-Z]+/g, (name) => name.toLowerCase()),
      start,
      "latin1",
    );
    if (IMPLIED.has(token.tag)) {
      if (kind === Token.StartTag) opened.add(token.tag);
      else if (!opened.delete(token.tag)) blank(start, end);
    }
    if (cursor.rawTextEnd !== undefined) (token.tag === Tag.Title ? disarm : blank)(end, cursor.rawTextEnd);
  }
}
