/** Control characters other than tab and line feed, and the marks that break lines or reorder text. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u2028-\u202e\u2066-\u2069\ufffe\uffff]/gu;

/** Crawled text that cannot move a terminal's cursor, set its title or disguise itself. */
export function withoutUnsafe(text: string, replacement = ""): string {
  return text.replace(UNSAFE, replacement);
}

/** JSON on one line that is safe on a terminal, and is valid YAML too. */
export function safeJson(value: unknown): string {
  return JSON.stringify(value).replace(UNSAFE, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
