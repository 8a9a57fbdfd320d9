/** A string literal with its escapes decoded, and where it stands in its source, quotes included. */
export interface Literal {
  value: string;
  start: number;
  end: number;
}

const ESCAPE = /\\(?:u\{([\da-f]{1,5})\}|u([\da-f]{4})|x([\da-f]{2})|\r?\n|([\s\S]))/gi;
const CONTROLS: Record<string, string> = { n: "\n", r: "\r", t: "\t", b: "\b", f: "\f", v: "\v", 0: "\0" };
/** After these a slash begins a regular expression. After anything else it divides. */
const BEFORE_A_REGEX = /(?:^|[(,=:[!&|?{};+*%~^>-]|\b(?:return|typeof|case))\s*$/;

function unescaped(text: string): string {
  return text.replace(ESCAPE, (_, point, unit, byte, plain = "") => {
    const digits = point ?? unit ?? byte;
    return digits ? String.fromCodePoint(Number.parseInt(digits, 16)) : (CONTROLS[plain] ?? plain);
  });
}

/** Where the string or regular expression that opens at `start` closes, or else where its line ends. */
function closeOf(code: string, start: number): number {
  const mark = code[start];
  let inClass = false;
  for (let at = start + 1; at < code.length; at++) {
    const character = code[at];
    if (character === "\\") at += code[at + 1] === "\r" ? 2 : 1;
    else if ((character === mark && !inClass) || (character === "\n" && mark !== "`")) return at;
    else if (mark === "/" && (character === "[" || character === "]")) inClass = character === "[";
  }
  return code.length;
}

/** The string literals of JavaScript or JSON, outside comments and regular expressions. It takes any text, in linear time. */
export function* literalsOf(code: string): Generator<Literal> {
  const opener = /["'`/]/g;
  for (let match = opener.exec(code); match; match = opener.exec(code)) {
    const start = match.index;
    if (match[0] !== "/") {
      const close = closeOf(code, start);
      opener.lastIndex = close + 1;
      if (code[close] === match[0]) yield { value: unescaped(code.slice(start + 1, close)), start, end: close + 1 };
    } else if (code[start + 1] === "/" || code[start + 1] === "*") {
      const closer = code[start + 1] === "/" ? "\n" : "*/";
      const close = code.indexOf(closer, start + 2);
      if (close < 0) return;
      opener.lastIndex = close + closer.length;
    } else if (BEFORE_A_REGEX.test(code.slice(Math.max(0, start - 24), start))) {
      opener.lastIndex = closeOf(code, start) + 1;
    }
  }
}
