import { gunzipSync } from "node:zlib";
import sax from "sax";
import type { Content } from "../../model/document.js";
import { LIMITS } from "../../model/limits.js";
import { asBuffer, isGzip } from "../http/byte-source.js";
import { decodeText, labelledCharset } from "../text/charset.js";
import { contentOf, damaged, oneLine } from "./content.js";
import { ReferenceList } from "./references.js";
import type { DocumentFile } from "./registry.js";

const WORDED = new Set(["title", "desc", "text", "flowroot", "foreignobject"]);
const UNSEEN = new Set(["script", "style", "metadata"]);
const PIXELS_PER_UNIT: Record<string, number> = { px: 1, pt: 96 / 72, pc: 16, mm: 96 / 25.4, cm: 96 / 2.54, in: 96 };

type Attributes = Record<string, string | undefined>;

/** The text of one element, and how deep that element is. */
interface Passage {
  element: string;
  depth: number;
  text: string;
}

/** Reads a drawing's title, description, text, links and size. Entities that the file declares are not expanded. */
export function read({ bytes, url }: DocumentFile): Content {
  const references = new ReferenceList(url);
  let drawing: ReturnType<typeof scan>;
  try {
    drawing = scan(xmlIn(asBuffer(bytes)), references);
  } catch (error) {
    throw damaged("SVG", error);
  }
  const { root, passages } = drawing;
  // Deeper down, a title is the tooltip of one shape.
  const own = (name: string): string => oneLine(passages.find((p) => p.element === name && p.depth === 2)?.text);
  const viewBox = (root.viewbox ?? "").trim().split(/[\s,]+/);
  return contentOf({
    title: own("title"),
    blocks: passages.filter((passage) => !isShapeName(passage)).map(({ text }) => ({ text: oneLine(text) })),
    language: root["xml:lang"] ?? root.lang,
    metadata: {
      description: own("desc"),
      width: pixels(root.width) ?? pixels(viewBox[2]),
      height: pixels(root.height) ?? pixels(viewBox[3]),
    },
    references: references.toArray(),
  });
}

/** Diagram tools title every shape with its identifier, such as "n1->n2". */
function isShapeName({ element, depth, text }: Passage): boolean {
  return element === "title" && depth > 2 && /^[!-~]*$/.test(text.trim()) && /[^a-z]/i.test(text.trim());
}

function xmlIn(file: Buffer): string {
  const xml = isGzip(file) ? gunzipSync(file, { maxOutputLength: LIMITS.parsedBytes }) : file;
  return decodeText(xml.subarray(0, LIMITS.parsedBytes), labelledCharset(xml, { syntax: "xml" }) ?? "utf-8");
}

function scan(xml: string, references: ReferenceList): { root: Attributes; passages: Passage[] } {
  const parser = sax.parser(false, { lowercase: true, position: false });
  const passages: Passage[] = [];
  let root: Attributes | undefined;
  let depth = 0;
  let unseenDepth: number | undefined;
  let passage: Passage | undefined;
  let link: { target: string; depth: number; text: string } | undefined;

  const write = (text: string): void => {
    if (!passage || unseenDepth) return;
    passage.text += text;
    if (link) link.text += text;
  };
  parser.ontext = write;
  parser.oncdata = write;
  parser.onopentag = (tag) => {
    if (++depth > LIMITS.nesting) throw new Error("nested too deeply");
    const element = tag.name.replace(/^svg:/, "");
    const attributes = tag.attributes as Attributes;
    const target = attributes.href ?? attributes["xlink:href"];
    if (element === "svg") root ??= attributes;
    if (UNSEEN.has(element)) unseenDepth ??= depth;
    if (element === "a" && target) link = { target, depth, text: "" };
    if (!passage && WORDED.has(element)) {
      passage = { element, depth, text: "" };
      passages.push(passage);
    }
    // A span that has no place of its own may be the middle of a word.
    if (element !== "tspan" || attributes.x || attributes.y || attributes.dy) write(" ");
  };
  parser.onclosetag = () => {
    if (link?.depth === depth) {
      references.add(link.target, link.text);
      link = undefined;
    }
    if (passage?.depth === depth) passage = undefined;
    if (unseenDepth === depth) unseenDepth = undefined;
    depth--;
  };
  parser.write(xml);
  if (!root) throw new Error("no svg element");
  return { root, passages };
}

function pixels(length: string | undefined): number | undefined {
  const [, number, unit = "px"] = /^([\d.]{1,20})([a-z]{2})?$/.exec(length?.trim() ?? "") ?? [];
  return Math.round(Number(number) * (PIXELS_PER_UNIT[unit] ?? Number.NaN)) || undefined;
}
