// The syntax of PostScript. The source has one character for each byte.

export type Token =
  | { kind: "number"; value: number }
  /** A `literal` is a name after a slash; a `name` is one to execute, or a bracket or brace. */
  | { kind: "string" | "literal" | "name" | "comment"; value: string };

const NUMBER = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const ESCAPED: Record<string, string> = { n: "\n", r: "\r", t: "\t", b: "\b", f: "\f" };
/** PostScript's own limit. A longer string is a stray bracket in binary data. */
const MAX_STRING_LENGTH = 65_535;

/** Embedded fonts and pictures: what starts them, and what they run up to. */
const OPAQUE_COMMENT = /^%%?Begin(Font|Data|Binary|Preview|Photoshop|ICCProfile)\b/;
const OPAQUE_NAMES = new Map([
  ["eexec", "cleartomark"],
  ["stream", "endstream"],
]);

/** Never fails, and never goes back: whatever cannot be read is skipped. */
export function* tokensOf(source: string): Generator<Token> {
  const next = /%[^\r\n]*|<~|<<|<[\da-f\s]*>|[([\]{}]|\/?[^\0\t\n\f\r ()<>[\]{}/%]+/gi;
  const missingEnds = new Set<string>();
  const skipTo = (end: string): void => {
    const at = missingEnds.has(end) ? -1 : source.indexOf(end, next.lastIndex);
    if (at >= 0) next.lastIndex = at;
    else missingEnds.add(end);
  };

  for (let match = next.exec(source); match; match = next.exec(source)) {
    const [text] = match;
    if (text === "(") {
      const { value, end } = readString(source, next.lastIndex);
      next.lastIndex = end;
      if (value !== undefined) yield { kind: "string", value };
    } else if (text[0] === "%") {
      const section = OPAQUE_COMMENT.exec(text)?.[1];
      if (section) skipTo(`%End${section}`);
      else yield { kind: "comment", value: text };
    } else if (text === "<~") {
      skipTo("~>");
    } else if (text[0] === "<") {
      if (text !== "<<") yield { kind: "string", value: hexString(text) };
    } else if (text[0] === "/") {
      yield { kind: "literal", value: text.slice(1) };
    } else if (NUMBER.test(text)) {
      yield { kind: "number", value: Number(text) };
    } else if (OPAQUE_NAMES.has(text)) {
      skipTo(OPAQUE_NAMES.get(text)!);
    } else {
      yield { kind: "name", value: text };
    }
  }
}

/** Reads from just inside an opening bracket. No value if the string does not end before the next page. */
export function readString(source: string, start: number): { value?: string; end: number } {
  const limit = Math.min(source.length, start + MAX_STRING_LENGTH);
  let depth = 1;
  let at = start;
  for (; at < limit; at++) {
    const character = source[at];
    if (character === "\\") at++;
    else if (character === "(") depth++;
    else if (character === ")" && --depth === 0) return { value: unescaped(source.slice(start, at)), end: at + 1 };
    else if (character === "\n" && source.startsWith("%%Page:", at + 1)) break;
  }
  return { end: at };
}

function unescaped(text: string): string {
  return text.replace(/\\(?:([0-7]{1,3})|\r\n?|\n|(.))/gs, (_, octal?: string, other = "") =>
    octal ? String.fromCharCode(Number.parseInt(octal, 8) & 0xff) : (ESCAPED[other] ?? other),
  );
}

function hexString(text: string): string {
  const digits = text.replace(/[\s<>]/g, "");
  return Buffer.from(digits.length % 2 === 0 ? digits : `${digits}0`, "hex").toString("latin1");
}
