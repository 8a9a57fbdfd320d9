import { encodingOfLabel } from "./encodings.js";

/** HTML's prescan reads this far whatever it meets. Browsers go on for as long as they are in the head. */
const PRESCAN_BYTES = 1024;
/** Most heads declare their charset or end within the first window, which spares decoding the others. */
const WINDOWS = [2 * 1024, 16 * 1024, 256 * 1024];

const HEAD_TAGS = new Set("html head meta link base title script style noscript template object".split(" "));
const END_OF_RAW_TEXT = new Map(
  ["script", "style", "title", "noscript", "template"].map((name) => [name, new RegExp(`</${name}`, "gi")]),
);

const TAG_NAME = /\/?[a-z][^\t\n\f\r />]*/iy;
const ATTRIBUTE =
  /[\t\n\f\r /]*(?:([^\t\n\f\r />][^\t\n\f\r />=]*)(?:[\t\n\f\r ]*=[\t\n\f\r ]*(?:"([^"]*)"?|'([^']*)'?|([^\t\n\f\r >]*)))?)?/y;
const CHARSET_IN_CONTENT = /charset[\t\n\f\r ]*=[\t\n\f\r ]*(?:"([^"]*)"|'([^']*)'|([^\t\n\f\r ;]*))/i;

/** The encoding that a `<meta>` declares, by HTML's "prescan a byte stream", carried on to the end of the head. */
export function metaCharset(bytes: Buffer): string | undefined {
  for (const window of WINDOWS) {
    const outcome = prescan(bytes.toString("latin1", 0, window));
    if (outcome) return outcome.encoding;
    if (bytes.length <= window) break;
  }
  return undefined;
}

/** Undefined if the text ends before the question is settled. */
function prescan(html: string): { encoding?: string } | undefined {
  let inHead = true;
  for (let position = html.indexOf("<"); position >= 0; position = html.indexOf("<", position + 1)) {
    if (!inHead && position >= PRESCAN_BYTES) return {};
    TAG_NAME.lastIndex = position + 1;
    const name = TAG_NAME.exec(html)?.[0].toLowerCase();
    if (name === undefined) {
      if (html.startsWith("<!--", position)) position = html.indexOf("-->", position + 2);
      else if ("!/?".includes(html.charAt(position + 1))) position = html.indexOf(">", position);
      if (position < 0) return undefined;
      continue;
    }

    const attributes = name === "meta" ? new Map<string, string>() : undefined;
    position = readAttributes(html, TAG_NAME.lastIndex, attributes);
    if (position === html.length) return undefined;
    const encoding = attributes && declaredEncoding(attributes);
    if (encoding) return { encoding };
    if (inHead && !name.startsWith("/") && !HEAD_TAGS.has(name)) {
      inHead = false;
      if (!/<meta/i.test(html.slice(position, PRESCAN_BYTES + "<meta".length))) return {};
    }

    // Text in a script neither ends the head nor, past the prescan's reach, declares anything.
    const endTag = END_OF_RAW_TEXT.get(name);
    if (endTag) {
      endTag.lastIndex = position;
      const end = endTag.exec(html)?.index ?? html.length;
      if (end >= PRESCAN_BYTES || !/<meta/i.test(html.slice(position, end))) position = end - 1;
    }
  }
  return undefined;
}

/** Returns the position of the tag's `>`, or the length of the text. */
function readAttributes(html: string, start: number, into: Map<string, string> | undefined): number {
  ATTRIBUTE.lastIndex = start;
  while (ATTRIBUTE.lastIndex < html.length && html[ATTRIBUTE.lastIndex] !== ">") {
    if (!into) {
      ATTRIBUTE.test(html);
      continue;
    }
    const found = ATTRIBUTE.exec(html)!;
    const name = found[1]?.toLowerCase();
    if (name && !into.has(name)) into.set(name, found[2] ?? found[3] ?? found[4] ?? "");
  }
  return ATTRIBUTE.lastIndex;
}

function declaredEncoding(attributes: Map<string, string>): string | undefined {
  if (attributes.has("charset")) return encodingOfLabel(attributes.get("charset"));
  if (attributes.get("http-equiv")?.toLowerCase() !== "content-type") return undefined;
  const found = CHARSET_IN_CONTENT.exec(attributes.get("content") ?? "");
  return encodingOfLabel(found?.[1] ?? found?.[2] ?? found?.[3]);
}
