import { defineMetadata } from "html-validate";

const words = (list: string): string[] => list.split(/\s+/);

const OPTIONAL = { required: false };
const OR_EMPTY = { omit: true };
const ENDS_A_PARAGRAPH =
  words(`address article aside blockquote center dd details dialog dir div dl dt fieldset figcaption
  figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr li listing main menu nav ol p pre search section table ul xmp
  caption col colgroup tbody td tfoot th thead tr`);

/** Where the validator's table of elements asks for more than the HTML Standard, or than its parser does. */
export const CORRECTIONS = defineMetadata({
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
