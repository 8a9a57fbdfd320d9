import { codeOf } from "../extract/text.js";
import { type Element, isKept } from "../extract/tree.js";
import { backticksAround } from "./escape.js";

const LANGUAGE_CLASS = /(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush: ?|sourceCode )([\w+#-]{1,30})/;
const NO_LANGUAGE = /^(?:none|default|text|plain|plaintext|wrapper|container)$/;

/** Highlighters name the language on the `pre`, on the `code` inside it, or on a wrapper or two around it. */
function languageOf(pre: Element): string {
  const code = pre.children.filter(isKept).find(({ name }) => name === "code");
  for (const element of [code, pre, pre.parent, pre.parent?.parent]) {
    if (!element || (element !== code && element.size > pre.size + 40)) continue;
    const { attributes } = element;
    const named =
      attributes["data-language"] ?? attributes["data-lang"] ?? LANGUAGE_CLASS.exec(attributes.class ?? "")?.[1];
    if (named && /^[\w+#-]{1,30}$/.test(named)) return NO_LANGUAGE.test(named) ? "" : named.toLowerCase();
  }
  return "";
}

/** The lines of a fenced code block; none if there is no code. */
export function fencedLines(pre: Element): string[] {
  const code = codeOf(pre);
  if (code === "") return [];
  const fence = backticksAround(code, 3);
  return [fence + languageOf(pre), ...code.split("\n"), fence];
}
