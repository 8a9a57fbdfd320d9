import { ReadingBudget } from "../../../model/reading-budget.js";
import { extractPage } from "../../extract/page.js";
import type { Block, ContentFields } from "../content.js";
import { ReferenceList } from "../references.js";
import { byAttribute, type Package, resolvePart, Unreadable, type Xml } from "./package.js";

const VOID_ELEMENT = /^(?:area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)$/;

/** XHTML as HTML, where `<title/>` would swallow the rest. A note's number and a page's must not join the digits beside them. */
function asHtml(xhtml: string): string {
  return xhtml
    .replace(/<([\w:-]+)((?:\s[^<>]*)?)\/>/g, (tag, name, rest) =>
      VOID_ELEMENT.test(name) ? tag : `<${name}${rest}></${name}>`,
    )
    .replace(/<a\s[^<>]*noteref[^<>]*>(?:<sup>)?\[?([^<>[\]]{1,8})\]?(?:<\/sup>)?<\/a>/g, "[$1]")
    .replace(/<span\s[^<>]*(?:type|role)="(?:doc-)?pagebreak"[^<>]*>[^<>]*<\/span>/g, "");
}

/** The description of a book, and the name of the part that holds it. */
export async function bookOf(files: Package): Promise<{ name: string; book: Xml }> {
  const name = (await files.required("META-INF/container.xml")).find("rootfile")[0]?.get("full-path") ?? "";
  return { name, book: await files.required(name) };
}

/** The chapters in reading order, each whole. */
export async function readChapters(files: Package, name: string, book: Xml, url: string): Promise<ContentFields> {
  const listed = byAttribute(book.at("manifest").children, "id");
  const locked = (await files.xml("META-INF/encryption.xml"))
    .find("CipherReference")
    .map((each) => resolvePart(each.get("URI") ?? "", ""));
  const [budget, references] = [new ReadingBudget(), new ReferenceList(url)];
  const [blocks, markdown, headings]: [Block[], string[], string[][]] = [[], [], []];
  let note: string | undefined;
  for (const entry of book.at("spine").all("itemref")) {
    const item = listed.get(entry.get("idref"));
    if (!item?.get("media-type")?.includes("html") || /\bnav\b/.test(item.get("properties") ?? "")) continue;
    const part = resolvePart(item.get("href") ?? "", name);
    if (locked.includes(part)) throw new Unreadable("encrypted: its text is locked by DRM");
    if (!files.has(part)) throw new Error(`it lacks ${part}`);
    // The parts have no URLs, so the links among them become text.
    const chapter = extractPage(asHtml(await files.text(part)), { url: "", region: "body", blocks: false });
    note ??= chapter.note;
    if (chapter.text === "") continue;
    blocks.push({ text: chapter.text });
    markdown.push(chapter.markdown);
    headings.push(chapter.headings);
    for (const link of chapter.references) references.add(link.url, link.text);
    if (!budget.take("characters", chapter.markdown.length)) break;
  }
  return {
    blocks,
    markdown: markdown.join("\n\n"),
    headings: headings.flat(),
    references: references.toArray(),
    note: note ?? budget.note,
  };
}
