import { collapseSpace } from "./characters.js";
import { type Element, isKept, PREFORMATTED } from "./tree.js";
import { isNotText } from "./visibility.js";

type Skip = (element: Element) => boolean;

function gather(element: Element, skip: Skip, blockEdge: string): string {
  let text = "";
  for (const child of element.children) {
    if (typeof child === "string") text += child;
    else if (child.name === "br") text += "\n";
    else if (child.dropped || isNotText(child) || skip(child)) continue;
    else text += gather(child, skip, blockEdge) + (child.isBlock ? blockEdge : "");
  }
  return text;
}

/** An element's text on one line. */
export function lineOf(element: Element): string {
  const [only] = element.children;
  if (element.children.length === 1 && typeof only === "string") return collapseSpace(only).trim();
  return collapseSpace(plainText([element])).trim();
}

/** The text of a preformatted element, with its line breaks and indentation. */
export function codeOf(element: Element, skip: Skip = () => false): string {
  // Highlighters wrap each line in a block, and some end it with a line break as well.
  return gather(element, skip, "\0")
    .replace(/\n?\0+\n?|\r\n?|[\v\f\u2028\u2029]/g, "\n")
    .replace(/^[ \t]*\n+/, "")
    .trimEnd();
}

/** The kept text of some elements, a block to a line. The cells of a table row share a line. */
export function plainText(roots: Element[], skip: Skip = () => false): string {
  const lines: string[] = [];
  let line = "";

  function endLine(): void {
    const tidy = line === "" ? line : collapseSpace(line).trim();
    if (tidy !== "") lines.push(tidy);
    line = "";
  }

  function visit(element: Element): void {
    if (skip(element)) return;
    const { name } = element;
    const isCell = name === "td" || name === "th";
    if (isCell) line += " ";
    else if (element.isBlock || name === "br") endLine();
    if (PREFORMATTED.has(name)) {
      const code = codeOf(element, skip);
      if (code !== "") lines.push(code);
      return;
    }
    for (const child of element.children) {
      if (typeof child === "string") line += child;
      else if (isKept(child) && !isNotText(child)) visit(child);
    }
    if (element.isBlock && !isCell) endLine();
  }

  for (const root of roots) {
    visit(root);
    endLine();
  }
  return lines.join("\n");
}
