import { oneLine } from "./content.js";

const PLACEHOLDER =
  /^(?:untitled|unknown|no title|title|document ?\d*|slide \d+|stdin|standard input|enscript output|\(anonymous\)|-)$|^microsoft \w+ - |^untitled[ -]/i;
const FILE_NAME = /\.(?:dvi|tex|docx?|rtf|odt|pptx?|xlsx?|indd|qxd|ai|cdr|e?ps|pdf|fig|svg|txt|tmp)$/i;

/** The title that a file declares, or "" if its program filled in a placeholder or a file name. */
export function declaredTitle(value: unknown): string {
  const title = oneLine(value);
  return PLACEHOLDER.test(title) || FILE_NAME.test(title) ? "" : title;
}
