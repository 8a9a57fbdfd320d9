// C0 and C1 controls other than white space, soft hyphens, zero-width spaces, and overrides of text direction.
// biome-ignore lint/suspicious/noControlCharactersInRegex: removing them is the purpose
const CONTROLS = /[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u202a-\u202e\u2066-\u2069\ufeff]/g;
const UNTIDY_SPACE = /\s{2,}|[^\S ]/g;

export function withoutControls(text: string): string {
  return text.replace(CONTROLS, "");
}

/** Turns each run of white space into one space. */
export function collapseSpace(text: string): string {
  return text.replace(UNTIDY_SPACE, " ");
}

/** Any string from a page, such as an attribute's value, as one trimmed line that is safe to print. */
export function oneLine(text: string | undefined): string {
  return text ? collapseSpace(withoutControls(text)).trim() : "";
}

/** The first `length` UTF-16 units at most, without half a surrogate pair at the end. */
export function truncate(text: string, length: number): string {
  return text.length <= length ? text : text.slice(0, length).replace(/[\ud800-\udbff]$/, "");
}

/** Text between the marks that say it is struck out. The spaces at its ends stay outside. */
export function markStruck(text: string): string {
  const words = text.trim();
  return words === "" ? text : text.replace(words, () => `~~${words}~~`);
}
