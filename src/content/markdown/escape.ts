// An underscore inside a word and an ampersand that starts no character reference mean nothing, and stay readable.
const INLINE_SYNTAX = /[\\`*[\]<~]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|&(?=#?\w{1,32};)/gu;
const MAYBE_SYNTAX = /[\\`*[\]<~_&]/;

/** Makes text literal wherever it stands inside a line. */
export function escapeText(text: string): string {
  return MAYBE_SYNTAX.test(text) ? text.replace(INLINE_SYNTAX, "\\$&") : text;
}

/** False if `escapeLineStart` has nothing to do for any line that starts with this text. */
export function mayOpenBlock(text: string): boolean {
  const first = text.charCodeAt(0);
  return first <= 0x3e || first === 0x7c;
}

/** Keeps the start of a line from opening a heading, quote, list, rule or table. */
export function escapeLineStart(line: string): string {
  if (!mayOpenBlock(line)) return line;
  return line.replace(/^(?:[#>+=|-]|:(?=-))/, "\\$&").replace(/^(\d{1,9})([.)])(?=\s|$)/, "$1\\$2");
}

/** A URL as the destination of a link. */
export function escapeUrl(url: string): string {
  const first = url.search(/[\s<>\\`|()&]/);
  if (first < 0) return url;
  const rest = url.slice(first).replace(/[\s<>\\`|]/g, encodeURIComponent);
  return url.slice(0, first) + rest.replace(/[()]|&(?=#?\w{1,32};)/g, "\\$&");
}

/** A run of backticks longer than any in the code. */
export function backticksAround(code: string, least: number): string {
  if (!code.includes("`")) return "`".repeat(least);
  const longest = (code.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length), 0);
  return "`".repeat(Math.max(least, longest + 1));
}

export function codeSpan(code: string): string {
  const ticks = backticksAround(code, 1);
  return ticks.length > 1 ? `${ticks} ${code} ${ticks}` : ticks + code + ticks;
}
