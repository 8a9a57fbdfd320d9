import type { Element } from "../../../content/html/nodes.js";
import { unescaped } from "../../../url/key.js";
import { actionOfLabel } from "./actions.js";
import { type Markup, ownText } from "./markup.js";
import { isLikelyUrl, scriptLinks } from "./script-links.js";

const CODE_TYPE = /^\s*$|^module$|script|json/i;
/** The conventions by which a script sends a link with another method than GET, or asks first. */
const ACTS = ["data-method", "data-turbo-method", "data-confirm", "data-turbo-confirm"];

function* inAttributes({ attributes }: Element): Generator<string> {
  for (const [name, written = ""] of Object.entries(attributes)) {
    const value = written.trim();
    if (name.startsWith("on")) yield* /\bconfirm\s*\(/.test(value) ? [] : scriptLinks(value);
    else if (/^javascript:/i.test(value)) yield* scriptLinks(unescaped(value));
    else if (!name.startsWith("data-")) continue;
    else if (/^[{[]/.test(value)) yield* scriptLinks(value);
    else if (isLikelyUrl(value, /(?:url|href|link)$/.test(name))) yield value;
  }
}

/** The likely URLs in a page's scripts, handlers, `javascript:` links and data attributes, unresolved. */
export function* stringsInCode({ elements }: Markup): Generator<string> {
  for (const element of elements) {
    const { name, attributes, parent } = element;
    if (name === "script" && CODE_TYPE.test(attributes.type ?? "")) yield* scriptLinks(ownText(element));
    // A menu that jumps has its destinations as values.
    const jumps = name === "option" && /location|open|jump/i.test(parent!.attributes.onchange ?? "");
    if (jumps && isLikelyUrl(attributes.value ?? "", true)) yield attributes.value!;
    const found = [...inAttributes(element)];
    if (found.length === 0 || ACTS.some((each) => each in attributes)) continue;
    if (element.children.some((child) => typeof child === "object" && child.isBlock) || !actionOfLabel(element))
      yield* found;
  }
}

export function scriptsOf({ elements, resolve }: Markup): string[] {
  return elements
    .filter(({ name, attributes }) => name === "script" && attributes.src && CODE_TYPE.test(attributes.type ?? ""))
    .flatMap(({ attributes }) => resolve(attributes.src!) ?? []);
}
