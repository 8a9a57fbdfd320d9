import { existsSync } from "node:fs";
import { join } from "node:path";

/**
 * The folder of a public test corpus below $DRAGLINE_CORPORA, or undefined with a notice.
 * The corpora are other people's data and are not part of this repository.
 */
export function corpusFolder(name: string): string | undefined {
  const root = process.env.DRAGLINE_CORPORA;
  if (root && existsSync(join(root, name))) return join(root, name);
  console.warn(`Skipping the tests on the "${name}" corpus: set DRAGLINE_CORPORA to the folder that holds it.`);
  return undefined;
}
