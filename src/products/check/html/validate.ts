import { defineMetadata, HtmlValidate, type Message, type RuleConfig, StaticConfigLoader } from "html-validate";
import { Tag, tagId } from "../../../content/html/elements.js";
import { Token } from "../../../content/html/layout.js";
import { MarkupCursor } from "../../../content/html/markup-cursor.js";
import type { PageFinding } from "../links.js";

const words = (list: string): string[] => list.split(/\s+/);

const OPTIONAL = { required: false };
const OR_EMPTY = { omit: true };
const ENDS_A_PARAGRAPH =
  words(`address article aside blockquote center dd details dialog dir div dl dt fieldset figcaption
  figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr li listing main menu nav ol p pre search section table ul xmp
  caption col colgroup tbody td tfoot th thead tr`);

/** Where the validator's table of elements asks for more than the HTML Standard, or than its parser does. */
const CORRECTIONS = defineMetadata({
  "*": {
    attributes: {
      autocorrect: OR_EMPTY,
      contenteditable: { ...OR_EMPTY, enum: ["true", "false", "plaintext-only"] },
      spellcheck: OR_EMPTY,
      translate: OR_EMPTY,
      writingsuggestions: OR_EMPTY,
    },
  },
  a: { attributes: { rel: OR_EMPTY } },
  basefont: { void: true },
  caption: { implicitClosed: words("col colgroup tbody tfoot thead tr") },
  embed: { attributes: { src: OPTIONAL, title: OPTIONAL } },
  frame: { void: true, attributes: { title: OPTIONAL } },
  // Their start tags may be left out, so the title is looked for in the document as a whole.
  head: { requiredContent: [] },
  html: { requiredContent: [], attributes: { lang: OPTIONAL } },
  iframe: { attributes: { title: OPTIONAL } },
  img: { attributes: { src: { required: (image) => !image.hasAttribute("srcset") } } },
  optgroup: { implicitClosed: words("optgroup hr") },
  option: { implicitClosed: words("option optgroup hr") },
  p: { implicitClosed: ENDS_A_PARAGRAPH },
  table: {
    permittedContent: words("@script caption? col colgroup tbody tfoot? thead? tr"),
  },
});

const SPACE = 0x20;
const LESS_THAN = 0x3c;
/** Elements whose start tag may be left out, and their end tag not (HTML § 13.1.2.4). */
const IMPLIED = new Set(["html", "head", "body", "tbody", "colgroup"].map(tagId));

/**
 * A page with the same lines, without what the validator reads otherwise than a browser. Comments go, and with them
 * any directive to it; so do raw text and the end tags of implied elements; tag names are in lower case; and no `<`
 * is left that begins no tag.
 */
function plainMarkup(html: Buffer, xml: boolean): string {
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

/** What every version of HTML demands. */
const SYNTAX: RuleConfig = {
  "attr-spacing": "error",
  "close-attr": "error",
  "close-order": "error",
  "no-dup-attr": "error",
  "no-dup-id": "error",
  "valid-for": "error",
};

/** What the HTML Standard demands besides. What it only calls obsolete still works, and is a warning. */
const LIVING: RuleConfig = {
  ...SYNTAX,
  "area-alt": ["error", { accessible: false }],
  "attribute-allowed-values": "error",
  "attribute-misuse": "error",
  "element-name": "error",
  "element-permitted-content": "error",
  "element-permitted-occurrences": "error",
  "element-permitted-order": "error",
  "element-permitted-parent": "error",
  "element-required-ancestor": "error",
  "element-required-attributes": "error",
  "element-required-content": "error",
  "map-dup-name": "error",
  "map-id-name": "error",
  "multiple-labeled-controls": "error",
  "no-abstract-role": "error",
  "script-element": "error",
  "unrecognized-char-ref": ["error", { requireSemicolon: false }],
  "valid-autocomplete": "error",
  "valid-id": ["error", { relaxed: true }],
  "void-content": "error",
  deprecated: "warn",
  "no-deprecated-attr": "warn",
};

const MAX_FINDINGS = 1000;
const OLDER_DOCTYPE = /^\s*<!doctype\s+html\s+public\s/i;

/** The static loader looks for no configuration file, and without resolvers it can load nothing. */
function validatorFor(rules: RuleConfig): HtmlValidate {
  return new HtmlValidate(
    new StaticConfigLoader([], { root: true, extends: [], elements: ["html5", CORRECTIONS], rules }),
  );
}

const validators = { living: validatorFor(LIVING), older: validatorFor(SYNTAX) };

function toFinding({ severity, line, message, ruleId }: Message): PageFinding {
  return { kind: "html", severity: severity === 2 ? "error" : "warning", line, message, rule: ruleId };
}

/** The ways in which a page does not conform. One of HTML 4 or XHTML 1 is not held to today's rules of content. */
export async function validate(html: Buffer): Promise<PageFinding[]> {
  const xml = /^\s*<\?xml\s/.test(html.toString("latin1", 0, 100));
  const markup = plainMarkup(html, xml);
  const { results } = await validators[OLDER_DOCTYPE.test(markup) ? "older" : "living"].validateString(markup);
  const findings = (results[0]?.messages ?? []).slice(0, MAX_FINDINGS).map(toFinding);
  const lacks = (part: string): void => {
    findings.unshift({
      kind: "html",
      severity: "error",
      line: 1,
      message: `The ${part} is missing`,
      rule: `missing-${part}`,
    });
  };
  if (!/<title[\s>]/.test(markup)) lacks("title");
  if (!xml && !/^\s*<!doctype\s/i.test(markup)) lacks("doctype");
  return findings;
}
