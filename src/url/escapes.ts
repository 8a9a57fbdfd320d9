/** A text with its percent escapes decoded, or as it is if they are not UTF-8. */
export function unescaped(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
