import { createRequire } from "node:module";
import { InputError } from "../../model/errors.js";

const require = createRequire(import.meta.url);

/** As in every other input file, # begins a comment and any kind of space is one. The package knows neither. */
const STRING_OR_FOREIGN_BLANK = /("[^"\\\n]*(?:\\.[^"\\\n]*)*"?|\/\*(?:.*?\*\/|.*))|#.*|[^\S \t\n]/g;
const EXPECTED: Record<string, string> = {
  InvalidSymbol:
    'a name in double quotes or a value; JSON has no NaN or Infinity, and takes straight double quotes (")',
  PropertyNameExpected: "a name in double quotes",
  ColonExpected: "a colon",
  CommaExpected: "a comma or a closing bracket",
  CloseBraceExpected: "a closing bracket",
  CloseBracketExpected: "a closing bracket",
  EndOfFileExpected: "the end",
  UnexpectedEndOfComment: "*/ at the end of the comment",
};

/**
 * Reads JSON that may have comments and trailing commas. Of a key that comes twice in one object, the last value is
 * kept. A syntax error names its line and quotes nothing, since the file may hold a password.
 */
export function parseJsonText(given: string, name: string, onRepeat?: (key: string, line: number) => void): unknown {
  const { getNodeValue, parseTree, printParseErrorCode, visit } =
    require("jsonc-parser") as typeof import("jsonc-parser");
  const text = given.replace(STRING_OR_FOREIGN_BLANK, (_, kept = " ") => kept).trimEnd();
  const keys: Set<string>[] = [];
  const visitor: Parameters<typeof visit>[1] = {
    onObjectBegin: () => void keys.push(new Set()),
    onObjectEnd: () => keys.pop(),
    onObjectProperty(key, _offset, _length, linesAbove) {
      if (keys.at(-1)!.has(key)) onRepeat?.(key, linesAbove + 1);
      keys.at(-1)!.add(key);
    },
    onError(code, offset, _length, linesAbove) {
      const kind = printParseErrorCode(code);
      const problem = /String|Unicode|Character/.test(kind)
        ? "close the string on its line, and write a backslash as \\\\"
        : `${offset < text.length ? "expected" : "the file ends where it needs"} ${EXPECTED[kind] ?? "a value"}`;
      throw new InputError(`${name}, line ${linesAbove + 1}: not valid JSON: ${problem}.`);
    },
  };
  try {
    visit(text, visitor, { allowTrailingComma: true });
    // A tree is slow to build, and its objects have no prototype until they are cloned.
    return parseStrictJson(text) ?? structuredClone(getNodeValue(parseTree(text)!));
  } catch (error) {
    throw error instanceof RangeError ? new InputError(`${name} is nested too deeply. Check its brackets.`) : error;
  }
}

/** Undefined unless the text is standard JSON. */
function parseStrictJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
