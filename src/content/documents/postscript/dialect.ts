import { Sheet } from "./sheet.js";
import type { Token } from "./tokens.js";

/** What one family of programs means by its operators. */
export abstract class Dialect {
  readonly sheet = new Sheet();
  /** Learns from `/name { … }` or `/name /operator load`. */
  define?(name: string, body: Token[]): void;
  /** `operands` are the tokens since the previous operator. */
  abstract operate(operator: string, operands: Token[]): void;
}

export function numbersIn(operands: Token[]): number[] {
  return operands.flatMap((token) => (token.kind === "number" ? [token.value] : []));
}

export function lastOf(kind: "string" | "literal", operands: Token[]): string | undefined {
  const token = operands.findLast((candidate) => candidate.kind === kind);
  return token && String(token.value);
}

/** Reads a string as Latin-1, but for the given codes. Control characters are dropped. */
export function decoded(bytes: string, special: Record<number, string>): string {
  return bytes.replace(/[^ a-zA-Z\d]/g, (byte) => special[byte.charCodeAt(0)] ?? (/\p{Cc}/u.test(byte) ? "" : byte));
}

/** What the codes that Latin-1 leaves empty most often stand for. */
const USUAL: Record<number, string> = {
  ...{ 2: "fi", 3: "fl", 9: " ", 10: " ", 13: " " },
  ...{ 145: "‘", 146: "’", 147: "“", 148: "”", 149: "•", 150: "–", 151: "—" },
};

/** Reads a string of an unknown font. One that numbers its own glyphs from zero says nothing, and gives "". */
export function readable(bytes: string): string {
  const printable = bytes.replace(/[^ -\xff\s]/g, "").length;
  return bytes.length - printable <= 1 + bytes.length * 0.15 ? decoded(bytes, USUAL) : "";
}
