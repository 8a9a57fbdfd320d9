/** Control characters other than tab and line feed, and the marks that break lines or reorder text. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u2028-\u202e\u2066-\u2069\ufffe\uffff]/gu;

export function withoutUnsafe(text: string): string {
  return text.replace(UNSAFE, "");
}

/** JSON on one line that is safe on a terminal, and is valid YAML too. */
export function safeJson(value: unknown): string {
  return JSON.stringify(value).replace(UNSAFE, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export type Cell = string | number | undefined;

function csvCell(cell: Cell): string {
  if (typeof cell !== "string") return String(cell ?? "");
  // A spreadsheet would run a cell that starts like a formula; after an apostrophe it is text.
  const text = withoutUnsafe(cell).replace(/^(?=\s*[=+\-@＝＋－＠]|\t)/, "'");
  return /[",;\t\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** A record of RFC 4180. */
export function csvLine(cells: readonly Cell[]): string {
  return `${cells.map(csvCell).join(",")}\r\n`;
}

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;" };

export function xmlText(text: string): string {
  return text.replace(/[&<>"']/g, (character) => ENTITIES[character]!);
}
