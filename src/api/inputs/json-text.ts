import { InputError } from "../../model/errors.js";

type Expectation = "a value" | "a name in double quotes" | "a colon" | "a comma or a closing bracket" | "the end";

const SCALAR = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;
const BLANK_OR_LINE_COMMENT = /\s+|(?:\/\/|#)[^\n]*/y;

/**
 * Reads JSON that may have comments and trailing commas.
 * A syntax error names its line and quotes nothing, since the file may hold a password.
 */
export function parseJsonText(text: string, name: string): unknown {
  const tokens: string[] = [];
  /** The closing bracket of each open array or object. */
  const closers: string[] = [];
  let expected: Expectation = "a value";
  const afterValue = (): Expectation => (closers.length > 0 ? "a comma or a closing bracket" : "the end");
  const nextMember = (): Expectation => (closers.at(-1) === "}" ? "a name in double quotes" : "a value");

  let position = skipBlanks(text, 0);
  while (position < text.length) {
    const token = tokenAt(text, position);
    if (token === closers.at(-1) && expected !== "a colon" && tokens.at(-1) !== ":") {
      if (tokens.at(-1) === ",") tokens.pop();
      closers.pop();
      expected = afterValue();
    } else if (expected === "a value" && (token === "{" || token === "[")) {
      closers.push(token === "{" ? "}" : "]");
      expected = nextMember();
    } else if (token.startsWith('"') && (expected === "a value" || expected === "a name in double quotes")) {
      if (parseStrictJson(token) === undefined) {
        throw syntaxError(text, position, name, "close the string on its line, and write a backslash as \\\\");
      }
      expected = expected === "a value" ? afterValue() : "a colon";
    } else if (expected === "a value" && parseStrictJson(token) !== undefined) {
      expected = afterValue();
    } else if (expected === "a colon" && token === ":") {
      expected = "a value";
    } else if (expected === "a comma or a closing bracket" && token === ",") {
      expected = nextMember();
    } else {
      const hint = /['‘’“”]/.test(token) ? '; strings take straight double quotes (")' : "";
      throw syntaxError(text, position, name, `expected ${expected}${hint}`);
    }
    tokens.push(token);
    position = skipBlanks(text, position + token.length);
  }
  if (expected !== "the end") {
    throw syntaxError(text, text.trimEnd().length, name, `the file ends where it needs ${expected}`);
  }
  return JSON.parse(tokens.join(""));
}

/** Undefined unless the text is standard JSON. */
export function parseStrictJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The first character after any comments, which tells JSON from other formats. */
export function firstJsonCharacter(text: string): string {
  return text.charAt(skipBlanks(text, 0));
}

function tokenAt(text: string, start: number): string {
  if (text[start] === '"') {
    let end = start + 1;
    while (end < text.length && text[end] !== '"') end += text[end] === "\\" ? 2 : 1;
    return text.slice(start, end + 1);
  }
  SCALAR.lastIndex = start;
  return SCALAR.exec(text)?.[0] ?? text[start]!;
}

function skipBlanks(text: string, start: number): number {
  let position = start;
  for (;;) {
    BLANK_OR_LINE_COMMENT.lastIndex = position;
    const close = text.startsWith("/*", position) ? text.indexOf("*/", position + 2) : -1;
    if (close >= 0) position = close + 2;
    else if (BLANK_OR_LINE_COMMENT.test(text)) position = BLANK_OR_LINE_COMMENT.lastIndex;
    else return position;
  }
}

function syntaxError(text: string, position: number, name: string, problem: string): InputError {
  const line = text.slice(0, position).split("\n").length;
  return new InputError(`${name}, line ${line}: not valid JSON: ${problem}.`);
}
