import type { Line } from "../layout.js";
import type { Dialect } from "./dialect.js";
import { DvipsDialect } from "./dvips.js";
import { GroffDialect } from "./groff.js";
import { PopplerDialect } from "./poppler.js";
import { Sheet } from "./sheet.js";
import { StandardDialect } from "./standard.js";
import { type Token, tokensOf } from "./tokens.js";

const MAX_OPERANDS = 1024;
const PAGE_START = /^%%Page:/;

/** Finds the text that a program shows by reading it from top to bottom. Nothing is executed: no loop, call or sum. */
export function shownPages(source: string): Line[][] {
  const sheet = new Sheet();
  const dialect = dialectOf(source, sheet);
  let operands: Token[] = [];
  let procedure: Token[] = [];
  let depth = 0;
  // The strings in a prolog's procedures are error messages. Elsewhere a procedure is probably there to be called.
  let inProlog = /^%%(?:EndProlog|BeginProcSet|BeginResource)/m.test(source);

  const perform = (token: Token): void => {
    if (token.kind !== "name" || token.value === "]") {
      if (operands.push(token) > MAX_OPERANDS) operands = operands.slice(-MAX_OPERANDS / 2);
    } else if (token.value !== "[") {
      const [name, target] = operands.slice(-2);
      if (token.value === "load" && name?.kind === "literal" && target?.kind === "literal") {
        dialect.define?.(name.value, [{ kind: "name", value: target.value }]);
      }
      if (token.value === "showpage") sheet.endPage();
      dialect.operate(token.value, operands);
      operands = [];
    }
  };

  for (const token of tokensOf(source)) {
    if (token.kind === "comment") {
      if (!PAGE_START.test(token.value) && !token.value.startsWith("%%EndProlog")) continue;
      // A fresh start, whatever braces some binary data has left open.
      [depth, inProlog, operands] = [0, false, []];
      sheet.endPage();
    } else if (token.kind === "name" && token.value === "{") {
      if (depth++ === 0) procedure = [];
    } else if (token.kind === "name" && token.value === "}") {
      if (depth === 0 || --depth > 0) continue;
      const name = operands.at(-1);
      if (name?.kind === "literal") dialect.define?.(name.value, procedure);
      if (inProlog) continue;
      operands = [];
      for (const inner of procedure) perform(inner);
      operands = [];
    } else if (depth > 0) {
      procedure.push(token);
    } else {
      perform(token);
    }
  }
  return sheet.pages();
}

/** Typesetters' prologs are too clever to follow without running them, so the common ones are known by name. */
function dialectOf(source: string, sheet: Sheet): Dialect {
  const grops = source.search(/\/grops\b|procset grops\b/);
  const dvips = source.search(/\/?TeXDict\b/);
  // One may embed a figure made by the other.
  if (grops >= 0 && (dvips < 0 || grops < dvips)) return new GroffDialect(sheet);
  if (dvips >= 0) return new DvipsDialect(sheet);
  return source.includes("/pdfTextMat") ? new PopplerDialect(sheet) : new StandardDialect(sheet);
}
