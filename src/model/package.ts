import { createRequire } from "node:module";

/** A compiled file, by its path in dist/. This is right from src, from dist and from the command's bundle alike. */
export function builtModule(path: string): URL {
  return new URL(`../../dist/${path}`, import.meta.url);
}

export const VERSION: string = createRequire(import.meta.url)("../../package.json").version;
