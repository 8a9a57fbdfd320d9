// The modules that scripts import, with the places of their names in the text.
import { createRequire } from "node:module";
import type * as Lexer from "es-module-lexer";
import { attributeOf, type Span, type StartTag } from "./references.js";

/** It spans what is between the quotes. */
export interface Specifier extends Span {
  name: string;
}

/** An entry of an import map. One whose name ends in a slash stands for a whole folder. */
export interface Mapping extends Span {
  name: string;
  href: string;
}

const MAY_IMPORT = /\bimport\s*[\w${*("']|\bfrom\s*["']/;
const STRING_PAIR = /("(?:[^"\\]|\\.)*")\s*:\s*("(?:[^"\\]|\\.)*")/dg;

let lexer: typeof Lexer | undefined;

export function isScriptType(mediaType: string): boolean {
  return /(?:java|ecma)script$/.test(mediaType);
}

/** Any other name is for an import map to resolve (HTML § 8.1.5.1). */
export function isUrlLike(name: string): boolean {
  return /^(?:\.{0,2}\/|https?:)/i.test(name);
}

/** Static imports and re-exports, and `import()` of a plain string. None for a script that cannot be parsed. */
export function importsIn(code: string): Specifier[] {
  if (!MAY_IMPORT.test(code)) return [];
  lexer ??= createRequire(import.meta.url)("es-module-lexer") as typeof Lexer;
  let imports: readonly Lexer.Import[];
  try {
    [imports] = lexer.parse(code);
  } catch {
    return [];
  }
  return imports.flatMap((each) => {
    const { specifier: name, start, end } = each;
    if (!name || (each.type === "dynamic" && each.glob)) return [];
    return each.type === "dynamic" ? { name, start: start + 1, end: end - 1 } : { name, start, end };
  });
}

/** What a script element imports or maps in its own text, with places in the page. */
export function modulesOf(tag: StartTag): { imports: Specifier[]; mappings: Mapping[] } {
  if (tag.name !== "script" || !tag.text) return { imports: [], mappings: [] };
  const type = attributeOf(tag, "type")?.trim().toLowerCase() ?? "";
  const [code, by] = [tag.html.slice(tag.text.start, tag.text.end), tag.text.start];
  const moved = <Part extends Span>(part: Part): Part => ({ ...part, start: part.start + by, end: part.end + by });
  const runs = type === "" || type === "module" || isScriptType(type);
  return {
    imports: runs ? importsIn(code).map(moved) : [],
    mappings: type === "importmap" ? mappingsIn(code).map(moved) : [],
  };
}

function mappingsIn(json: string): Mapping[] {
  try {
    return [...json.matchAll(STRING_PAIR)].flatMap((pair) => {
      const [name, href, [start, end]] = [JSON.parse(pair[1]!), JSON.parse(pair[2]!), pair.indices![2]!];
      return isUrlLike(href) ? { name, href, start: start + 1, end: end - 1 } : [];
    });
  } catch {
    return [];
  }
}
