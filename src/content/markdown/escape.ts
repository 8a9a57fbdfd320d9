export { escapeLineStart, escapeText } from "./markdown-text.js";

/** A URL as the destination of a link. */
export function escapeUrl(url: string): string {
  return url.replace(/[\s<>\\`|]/g, encodeURIComponent).replace(/[()]|&(?=#?\w{1,32};)/g, "\\$&");
}

/** A run of backticks longer than any in the code. */
export function backticksAround(code: string, least: number): string {
  const longest = (code.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length), 0);
  return "`".repeat(Math.max(least, longest + 1));
}

export function codeSpan(code: string): string {
  const ticks = backticksAround(code, 1);
  return ticks.length > 1 ? `${ticks} ${code} ${ticks}` : ticks + code + ticks;
}
