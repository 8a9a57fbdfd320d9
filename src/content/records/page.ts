// What the readers of records share of a page.
import { LIMITS } from "../../model/limits.js";
import { oneLine, truncate } from "../extract/characters.js";
import { codeOf } from "../extract/code.js";
import { measure } from "../extract/measure.js";
import { type Declarations, readDeclarations } from "../extract/metadata.js";
import { resolverFor } from "../extract/page.js";
import { lineOf, plainText } from "../extract/text.js";
import type { UrlResolver } from "../extract/urls.js";
import { dropUnseen, isStreamed } from "../extract/visibility.js";
import { Attribute } from "../html/attributes.js";
import { Tag, tagId } from "../html/elements.js";
import { type Element, findAll, HOLDS } from "../html/nodes.js";
import type { Tree } from "../html/tree.js";
import { type Cell, cellsOf, closest, isLink, namesOf } from "./cells.js";
import { currenciesNamed, type Locale } from "./currencies.js";
import { type Thing, thingsOf } from "./things.js";

export type Fields = Record<string, string>;

/** Those of the fields that have a value. */
export function filled(fields: Record<string, string | undefined>): Fields {
  return Object.fromEntries(Object.entries(fields).filter((entry): entry is [string, string] => !!entry[1]));
}

/** These scripts have no spaces between words, so each character counts as one. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/gu;

const wordsOf = (text: string): string[] =>
  text
    .toLowerCase()
    .replace(UNSPACED, " $& ")
    .match(/[\p{L}\p{N}]+/gu) ?? [];

/** The share of a name's words that a text has. */
export function shareIn(name: string, text: string): number {
  const [words, all] = [wordsOf(name), new Set(wordsOf(text))];
  return words.filter((word) => all.has(word)).length / (words.length || 1);
}

const EDITION = /(?<=^[^/]*\/[a-z]{2}[-_])[a-z]{2}(?=\/|$)|^[a-z]{2}(?=\.[^./]{4,}\.)/i;

export class Page {
  readonly tree: Tree;
  readonly url: string;
  readonly urls: UrlResolver;
  readonly declared: Declarations;
  readonly things: Thing[];
  readonly locale: Locale;
  /** The heading that names what the page is about. */
  readonly heading: Element | undefined;
  readonly title: string;
  readonly #address: URL;
  readonly #metas = new Map<string, string>();
  #cells: Cell[] | undefined;

  /** Drops from the tree what a visitor does not see. */
  constructor(tree: Tree, url: string) {
    this.tree = tree;
    this.url = url;
    this.#address = URL.parse(url) ?? new URL("about:blank");
    this.urls = resolverFor(tree, url);
    this.declared = readDeclarations(tree, this.urls);
    this.things = thingsOf(tree, this.declared.metadata.jsonLd ?? []);
    for (const { attributes } of tree.having({ tags: [tagId("meta")] }).reverse()) {
      const name = attributes.property ?? attributes.name ?? attributes.itemprop;
      if (name && attributes.content) this.#metas.set(name.toLowerCase(), attributes.content);
    }
    const currency =
      this.meta("product:price:currency", "og:price:currency", "pricecurrency") ??
      /"priceCurrency":"(\w{3})"/.exec(JSON.stringify(this.declared.metadata.jsonLd ?? []))?.[1];
    const edition =
      EDITION.exec(this.#address.host + this.#address.pathname) ??
      /(?<=[-_])[a-z]{2}$/i.exec(this.meta("og:locale") ?? "");
    let named: Locale["named"];
    this.locale = {
      language: this.declared.language,
      edition: edition?.[0].toUpperCase(),
      // Few pages need it.
      get named() {
        named ??= currenciesNamed(
          tree.text,
          tree.having({ tags: [Tag.Script] }).map((script) => codeOf(script)),
        );
        return named;
      },
      domain: this.#address.hostname.split(".").at(-1)?.toUpperCase(),
      currency: /^[a-z]{3}$/i.exec(currency ?? "")?.[0].toUpperCase(),
    };
    for (const part of dropUnseen(tree)) if (isStreamed(part)) part.dropped = false;
    measure(tree.root);
    this.heading = this.#findHeading();
    this.title = truncate(this.#findTitle(), LIMITS.titleLength);
  }

  /** The content of the first of these `meta` elements that it has. */
  meta(...names: string[]): string | undefined {
    return oneLine(names.map((name) => this.#metas.get(name)).find(Boolean)) || undefined;
  }

  /** Whether a declared thing of this name may be its subject, and is not just advertised on it. */
  isAbout(name: string): boolean {
    const own = `${this.title} ${this.declared.title} ${this.meta("og:title") ?? ""} ${this.#address.pathname}`;
    return name === "" || Math.max(shareIn(name, own), shareIn(this.title, name)) > 0.3;
  }

  /** Whether a URL that it declares is its own, but for parameters that only it has. */
  isAt(href: string | undefined): boolean {
    const url = href && !href.startsWith("#") ? URL.parse(href, this.#address.href) : null;
    const { pathname, searchParams } = this.#address;
    return url?.pathname === pathname && [...url.searchParams].every(([name, value]) => searchParams.has(name, value));
  }

  #findTitle(): string {
    if (!this.heading) return this.meta("og:title") ?? this.declared.title;
    // A heading may hold a menu or a badge too.
    const [line = ""] = plainText([this.heading]).split("\n", 1);
    return this.heading.size > 150 ? line : lineOf(this.heading);
  }

  /** All that it shows. */
  get cells(): Cell[] {
    this.#cells ??= cellsOf(this.tree.root.children, this.tree.root, this.locale);
    return this.#cells;
  }

  /** What follows the first of the wanted labels, in its cell or in the next. `label` must match a label whole. */
  labelled(label: RegExp, accepts: (cell: Cell) => boolean = () => true): string | undefined {
    for (const [at, cell] of this.cells.entries()) {
      const [, name, own] = /^(.{2,30}?) ?(?:[:：] ?(.*))?$/.exec(cell.text) ?? [];
      if (name === undefined || !label.test(name) || closest(cell.element, isLink)) continue;
      const value = own || this.cells[at + 1]?.text;
      if (value && value.length < 200 && accepts(cell)) return value;
    }
    return undefined;
  }

  #findHeading(): Element | undefined {
    const title = `${this.meta("og:title") ?? ""} ${this.declared.title}`;
    const scored = findAll(this.tree.root, ({ isHeading, size }) => isHeading && size > 0, HOLDS.heading)
      .slice(0, 200)
      .map((heading) => {
        const text = lineOf(heading);
        const isLogo = heading.linked === heading.size || /logo|site-/.test(namesOf(heading));
        const isNamed = heading.attribute(Attribute.ItemProp) === "name";
        const match = shareIn(text, title) * (0.5 + shareIn(title, text));
        return { heading, score: match + (heading.name === "h1" ? 0.8 : 0) + (isNamed ? 0.1 : 0) - (isLogo ? 0.7 : 0) };
      });
    // Dialogs and reviews further down repeat the name.
    const enough = Math.max(0.8, ...scored.map(({ score }) => score - 0.3));
    return scored.find(({ score }) => score >= enough)?.heading;
  }
}
