// A mirror leaves a link to the web as it is. A replay leaves none, not even a hint to connect.
import { decodeHTMLAttribute } from "entities/decode";
import { Holds } from "../../content/html/link-table.js";
import { encodeQuery } from "../../content/text/charset.js";
import {
  cssEdits,
  type Relink,
  srcsetEdits,
  unescaped,
  urlEdits,
  within,
} from "../../products/export/mirror/references.js";
import type { Edit, SourceText } from "../../products/export/mirror/source-text.js";
import { partsOf, type SourceAttribute } from "../../products/export/mirror/start-tags.js";
import { LinkResolver } from "../../url/resolve.js";

/** Where the archived copy of a URL is shown, in ASCII. */
export type Addressing = (url: string) => string;

const SRCDOC_DEPTH = 3;
/** They would block a rewritten file, report a click, or lead out of the frame. */
const DROPPED = new Set(["integrity", "crossorigin", "ping", "target", "http-equiv"]);
const ALWAYS_URLS = new Set(["href", "xlink:href", "src"]);

class Rewriter {
  readonly #charset: string;
  readonly #addressOf: Addressing;
  #resolver: LinkResolver;
  #hasBase = false;

  constructor(url: string, charset: string, addressOf: Addressing) {
    this.#charset = charset;
    this.#addressOf = addressOf;
    this.#resolver = this.#resolverFor(url);
  }

  readonly #relink: Relink = (href) => {
    const url = href.trim() === "" ? undefined : this.#resolver.resolve(href);
    return url && this.#addressOf(url);
  };

  readonly css = (text: string): Edit[] => cssEdits(text, this.#relink);

  markup(html: string, xml: boolean, depth = 0): Edit[] {
    const edits: Edit[][] = [];
    for (const part of partsOf(html, xml)) {
      if (part.kind === "style") {
        edits.push(within(html, part.start, part.end, part.isEscaped ? (css) => unescaped(css, this.css) : this.css));
        continue;
      }
      for (const attribute of part.attributes) {
        const { name, start, end, value, holds } = attribute;
        const isBase = part.name === "base" && name === "href";
        if (isBase) this.#takeBase(decodeHTMLAttribute(html.slice(value.start, value.end)));
        if (isBase || DROPPED.has(name) || (name === "srcdoc" && depth === SRCDOC_DEPTH)) {
          edits.push([{ start, end, text: "" }]);
        } else if (holds !== Holds.Nothing || ALWAYS_URLS.has(name)) {
          const editsOf = (text: string): Edit[] => this.#valueEdits(attribute, text, depth);
          edits.push(within(html, value.start, value.end, (markup) => unescaped(markup, editsOf)));
        }
      }
    }
    return edits.flat();
  }

  #valueEdits({ holds }: SourceAttribute, value: string, depth: number): Edit[] {
    if (holds === Holds.Refresh) return [];
    if (holds === Holds.Srcset) return srcsetEdits(value, this.#relink);
    if (holds === Holds.Css) return this.css(value);
    return holds === Holds.Document ? this.markup(value, false, depth + 1) : urlEdits(value, this.#relink);
  }

  #takeBase(href: string): void {
    const base = this.#hasBase ? undefined : this.#resolver.resolve(href);
    if (base) this.#resolver = this.#resolverFor(base);
    this.#hasBase = true;
  }

  #resolverFor(base: string): LinkResolver {
    const charset = this.#charset;
    return new LinkResolver(base, charset.startsWith("utf-") ? undefined : (query) => encodeQuery(query, charset));
  }
}

export function replayEdits(
  { text, charset }: SourceText,
  syntax: "html" | "xml" | "css",
  url: string,
  addressOf: Addressing,
): Edit[] {
  if (syntax === "css") return new Rewriter(url, "utf-8", addressOf).css(text);
  return new Rewriter(url, charset, addressOf).markup(text, syntax === "xml");
}
