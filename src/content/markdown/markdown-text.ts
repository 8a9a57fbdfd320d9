// An underscore inside a word and an ampersand that starts no character reference mean nothing, and stay readable.
const INLINE_SYNTAX = /[\\`*[\]<~]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|&(?=#?\w{1,32};)/gu;
const MAYBE_SYNTAX = /[\\`*[\]<~_&]/;

/** Makes text literal wherever it stands inside a line. */
export function escapeText(text: string): string {
  return MAYBE_SYNTAX.test(text) ? text.replace(INLINE_SYNTAX, "\\$&") : text;
}

/** Keeps the start of a line from opening a heading, quote, list, rule or table. */
export function escapeLineStart(line: string): string {
  return line.replace(/^(?:[#>+=|-]|:(?=-))/, "\\$&").replace(/^(\d{1,9})([.)])(?=\s|$)/, "$1\\$2");
}
