// The few byte ranges that matter become strings here.
import { decodeHTML, decodeHTMLAttribute } from "entities/decode";

const NEEDS_CLEANING = /[\0\r]/;

/** Text in which character references mean nothing, with line ends and NULs as the tokenizer leaves them. */
export function literalText(bytes: Buffer, start: number, end: number): string {
  const text = bytes.toString("utf8", start, end);
  return NEEDS_CLEANING.test(text) ? text.replace(/\r\n?/g, "\n").replaceAll("\0", "\ufffd") : text;
}

export function decodedText(bytes: Buffer, start: number, end: number): string {
  const text = literalText(bytes, start, end);
  return text.includes("&") ? decodeHTML(text) : text;
}

/** Differs from text in that `&copy=3` stays as it is (HTML § 13.2.5.73). */
export function attributeValue(bytes: Buffer, start: number, end: number): string {
  const value = literalText(bytes, start, end);
  return value.includes("&") ? decodeHTMLAttribute(value) : value;
}

/** A flat copy. In V8 a substring or a concatenation keeps the whole of its sources alive. */
export function detached(text: string): string {
  return Buffer.from(text).toString();
}

/** Each run of ASCII white space as one space. */
export function collapseSpace(text: string): string {
  return text.replace(/[\t\n\f\r ]+/g, " ");
}

/** Collapsed, trimmed and cut to `maxLength` code units, between characters. */
export function oneLine(text: string, maxLength: number): string {
  const line = collapseSpace(text).trim();
  if (line.length <= maxLength) return line.length === text.length ? line : detached(line);
  const splitsPair = line.codePointAt(maxLength - 1)! > 0xffff;
  return detached(line.slice(0, splitsPair ? maxLength - 1 : maxLength).trimEnd());
}

/** Whether the lower-case ASCII `word` stands at `at`, in any case. */
export function hasWordAt(bytes: Buffer, at: number, word: string): boolean {
  for (let index = 0; index < word.length; index++) {
    const byte = bytes[at + index] ?? 0;
    if (((byte - 0x41) >>> 0 < 26 ? byte | 0x20 : byte) !== word.charCodeAt(index)) return false;
  }
  return true;
}
