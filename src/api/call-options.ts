import { InputError } from "../model/errors.js";
import { flagOf, naming, nearest, type Parser } from "../model/option-values.js";
import type { IndexingOptions } from "./indexing.js";

type Checked<Parsers> = { [Name in keyof Parsers]?: Parsers[Name] extends Parser<infer Value> ? Value : never };

/** Checks a call's options, each under the name of its flag, and refuses those that it does not have. */
export function checkOptions<Parsers extends Record<string, Parser<unknown>>>(
  call: string,
  { signal, onProgress, onWarning, ...given }: IndexingOptions,
  parsers: Parsers,
): Checked<Parsers> & IndexingOptions {
  const checked: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(given)) {
    if (value === undefined) continue;
    const flag = flagOf(name);
    const parse = parsers[name];
    if (!parse) {
      const meant = nearest(name, Object.keys(parsers));
      throw new InputError(`${call} does not take ${flag}. ${meant ? `Did you mean ${meant}?` : "Leave it out."}`);
    }
    checked[name] = naming(flag, () => parse(value));
  }
  return { ...(checked as Checked<Parsers>), signal, onProgress, onWarning };
}
