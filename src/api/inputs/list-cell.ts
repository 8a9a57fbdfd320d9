/** A cell or a line without what surrounds an address in notes: a comment, a bullet, quotes, link markup. */
export function bareCell(cell: string): string {
  const comment = cell.search(/\s(?:#|\/\/\s)/);
  const text = (comment < 0 ? cell : cell.slice(0, comment)).trim().replace(/^(?:[-*•]|\d{1,6}[.)])\s+/, "");
  const linked = /^\[[^\]]*\]\((\S+)\)$/.exec(text) ?? /^=HYPERLINK\("([^"]+)"/i.exec(text);
  if (linked) return linked[1]!;
  const quoted = /^=?["'<“‘`](.*)["'>”’`][,;]?$/.exec(text);
  // A spreadsheet marks a cell as text with a leading apostrophe.
  return quoted ? quoted[1]!.replaceAll('""', '"').trim() : text.replace(/^'/, "");
}
