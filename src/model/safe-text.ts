/** Control characters other than tab and line feed, and the marks that break lines or reorder text. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: compiling \p{Cc} would slow every command's start.
const UNSAFE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]/g;

/** Crawled text that cannot move a terminal's cursor, set its title or disguise itself. */
export function withoutUnsafe(text: string, replacement = ""): string {
  return text.replace(UNSAFE, replacement);
}

/** JSON on one line that is safe on a terminal, and is valid YAML too. */
export function safeJson(value: unknown): string {
  return JSON.stringify(value).replace(UNSAFE, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
