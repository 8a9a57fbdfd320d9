// The text and the language of a block of code, whichever highlighter has marked it up.
import { Attribute } from "../html/attributes.js";
import type { Element } from "../html/nodes.js";
import { perName } from "../html/per-value.js";
import { elementAfter, elementBefore, numbersIn, partsOf, peek } from "./peek.js";

type Skip = (element: Element) => boolean;

export const LINE_CLASS =
  /(?:^|\s)(?:line|\S{0,30}(?:cm|ec|code|mirror|view|ace|token|crayon|source|file|highlight)[-_]?line(?:_\S*)?|line-of-\S*|blob-code|lines-code)(?:\s|$)/i;
export const namesLine = perName((classes) => LINE_CLASS.test(classes));
const namesGutter = perName((classes) =>
  /gutter|line?s?[-_]?(?:nos?(?![a-z])|num|nr)|(?:^|[\s_-])(?:ln[rt]?|gl|nums|(?:blob|ln|code)-num\w*)(?:\s|$)/i.test(
    classes,
  ),
);
const namesControl = perName((classes) =>
  /(?:^|[\s_-])(?:copy|clipboard|toolbar|tooltip|lang|language-(?:name|label))(?:$|\s|[-_]?(?:btn|button|code))/i.test(
    classes,
  ),
);
const namesPopup = perName((classes) =>
  /(?:^|\s)ttc(?:\s|$)|popup[-_]?container|(?:popup|popover|tooltip)[-_]?(?:content|text)/i.test(classes),
);
const forbidsSelection = perName((value) => /user-select\s*:\s*none|select-none/.test(value));

/** Whether an element is named as the place of line numbers, and holds nothing else. */
export function isGutter(element: Element): boolean {
  return namesGutter(element, Attribute.Class) === true && numbersIn(element) !== undefined;
}

/** Whether a link is the number of a line, and leads to that line. */
function isLineAnchor(link: Element): boolean {
  const number = link.onlyText?.trim() ?? "";
  if (!/^\d+$/.test(number)) return false;
  const place = link.attribute(Attribute.Id) ?? link.attributes.name ?? "";
  return link.href?.endsWith(`#${place}`) === true && /\d+$/.exec(place)?.[0] === number;
}

/** The number of a row that is a number and a box beside it. */
function numberOfRow(row: Element | undefined): number | undefined {
  // A server may write each box's style sheet just before it.
  const [first, second, third] = (row && partsOf(row, 6)?.filter(({ isNotText }) => !isNotText)) ?? [];
  return second?.isBlock && !third && /^\d+$/.test(peek(first!, 6) ?? "") ? Number(peek(first!, 6)) : undefined;
}

/** Whether an element with no telling name numbers its row, as the rows around it show. */
function numbersRow(element: Element): boolean {
  const next = elementAfter(element);
  if (!next?.isBlock && next?.name !== "style") return false;
  const row = element.parent!;
  const number = row.isPreformatted ? undefined : numberOfRow(row);
  if (number === undefined || Number(peek(element, 6)) !== number) return false;
  const [before, after] = [elementBefore(row), elementAfter(row)];
  if (!before?.isBlock && !after?.isBlock) return number === 1 && !element.isBlock;
  return numberOfRow(before) === number - 1 || numberOfRow(after) === number + 1;
}

/** Whether an element inside a block of code is no part of the code: a line's number, a button, a badge or a tooltip. */
function isTrimming(element: Element): boolean {
  if (element.name === "button" || (element.name === "a" && isLineAnchor(element)) || numbersRow(element)) return true;
  if (element.isCode || !(element.has(Attribute.Class) || element.has(Attribute.Style))) return false;
  if (isGutter(element) || namesPopup(element, Attribute.Class)) return true;
  if (namesControl(element, Attribute.Class)) return element.parent!.isPreformatted && peek(element, 30) !== undefined;
  const isInert = forbidsSelection(element, Attribute.Style) || forbidsSelection(element, Attribute.Class);
  return !!isInert && !!numbersIn(element);
}

/** Highlighters end a line with a line feed, with an element around it, or with both. */
class CodeWriter {
  code = "";
  /** The element around a line has ended, and no line feed has followed yet. */
  #owesBreak = false;
  #isAtLineStart = true;

  constructor(private readonly skip: Skip | undefined) {}

  inside(element: Element): void {
    for (const child of element.children) {
      if (typeof child === "string") this.#text(child);
      else if (child.name === "br") this.#text("\n");
      else if (child.dropped || child.isNotText || this.skip?.(child) || isTrimming(child)) continue;
      else if (namesLine(child, Attribute.Class) || child.name === "li" || child.name === "tr") this.#line(child, true);
      else if (child.isBlock) this.#line(child, false);
      else this.inside(child);
    }
  }

  #text(text: string): void {
    if (this.#owesBreak && !/^\r?\n/.test(text)) this.code += "\n";
    this.code += text;
    this.#owesBreak = false;
    this.#isAtLineStart = text.endsWith("\n");
  }

  #line(line: Element, mayBeEmpty: boolean): void {
    if (this.#owesBreak || (line.isBlock && !this.#isAtLineStart)) this.#text("\n");
    const { length } = this.code;
    this.inside(line);
    this.#owesBreak ||= this.code.length === length ? mayBeEmpty : !this.#isAtLineStart;
  }
}

/** The text of an element with its white space as it stands. */
export function rawCodeOf(element: Element, skip?: Skip): string {
  const writer = new CodeWriter(skip);
  writer.inside(element);
  return writer.code;
}

/** The text of a preformatted element, with its line breaks and indentation. */
export function codeOf(element: Element, skip?: Skip): string {
  return (element.gloss?.code ?? rawCodeOf(element, skip))
    .replace(/\r\n?|[\v\f\u2028\u2029]/g, "\n")
    .replaceAll("\xa0", " ")
    .replace(/^[ \t]*\n+/, "")
    .trimEnd();
}

const LANGUAGES = new Set(
  `bash c c# c++ clojure cmake console cpp csharp css dart diff dockerfile elixir erlang go graphql groovy haskell hcl
  html http ini java javascript js json jsx julia kotlin latex lua makefile markdown matlab nginx ocaml perl php
  powershell py python ruby rust scala scss sh shell sql swift toml ts tsx typescript vue xml yaml yml zig zsh`.split(
    /\s+/,
  ),
);
const LANGUAGE_CLASS =
  /(?:^|\s|highlight-(?=lang))(?:language-|lang[-:]|highlight-(?:source-|text-)?|brush: ?|sourceCode |src-)([\w+#-]{1,30})/;
const NO_LANGUAGE = /^(?:none|default|text|txt|plain|plaintext|auto|undefined)$/;

/** The language that a word names, if it is a common one. */
export function languageNamed(word: string): string | undefined {
  const name = word.toLowerCase();
  return LANGUAGES.has(name) ? name : undefined;
}

const languageInClass = perName((classes) => {
  const [prefixed, name] = LANGUAGE_CLASS.exec(classes) ?? [];
  // Much else than a language can follow "highlight-".
  if (name && !/highlight-(?:wrap|cont|height|line|code|block|table)/.test(prefixed!)) return name;
  return classes.split(/\s+/).find((word) => word.length > 1 && LANGUAGES.has(word)) ?? null;
});

/** Many highlighters have an attribute of their own, or a prefix. `lang="en"` names no language of code. */
function languageAmong(attributes: Element["attributes"]): string | undefined {
  const values = Object.entries(attributes).flatMap(([name, value = ""]) =>
    /lang|syntax|mode$/.test(name) ? (LANGUAGE_CLASS.exec(value)?.[1] ?? value) : [],
  );
  const endings = attributes.class?.match(/(?<=-)\w{2,}(?!\S)/g) ?? [];
  return [...values, ...endings].map(languageNamed).find(Boolean);
}

/** The language that an element's attributes name: undefined if they name none, and empty for plain text. */
export function languageOn(element: Element): string | undefined {
  const { attributes } = element;
  const named =
    attributes["data-language"] ??
    attributes["data-lang"] ??
    attributes["data-code-language"] ??
    attributes.language ??
    languageInClass(element, Attribute.Class) ??
    (element.isPreformatted || element.isCode ? languageAmong(attributes) : undefined);
  if (!named || !/^[\w+#-]{1,30}$/.test(named)) return undefined;
  return NO_LANGUAGE.test(named) ? "" : named.toLowerCase();
}

/** Highlighters name the language on the `pre`, on the `code` inside it, or on a wrapper around it. */
export function languageOf(pre: Element): string {
  const code = pre.child(({ name }) => name === "code");
  let language = code && languageOn(code);
  for (
    let at: Element | undefined = pre, left = 8;
    at && at.size <= pre.size + 40 && left > 0;
    at = at.parent, left--
  ) {
    if (at.name === "body") break;
    language ??= languageOn(at);
  }
  return language ?? pre.gloss?.language ?? "";
}
