import { dirname, resolve } from "node:path";
import { InputError } from "../../model/errors.js";
import { flagOf, listOf, naming, nearest, text, toggle } from "../../model/option-values.js";
import { parserOf } from "../../model/options.js";
import { readInput } from "../inputs/read-input.js";
import type { OptionName, Options } from "./table.js";
import { OPTIONS, type Parsed } from "./table.js";

const REREAD = ["config", "cookies", "ca", "blockHosts"] as const;

function unknown(name: string, where: string, spell: (name: string) => string): InputError {
  const meant = nearest(name.replace(/[-_ ]/g, ""), Object.keys(OPTIONS));
  const hint = meant ? `Did you mean "${spell(meant)}"?` : "`dragline crawl --help` lists them all.";
  return new InputError(`${where} "${name}". ${hint}`);
}

function parseOne(name: OptionName, value: unknown, subject: string): unknown {
  return value === null ? null : naming(subject, () => parserOf(OPTIONS[name])(value));
}

/** For a process that reads its files again for each run, as it cannot do with standard input. */
export function refuseStandardInput(options: Pick<Options, (typeof REREAD)[number]>, reader: string): void {
  const piped = REREAD.find((name) => options[name] === "-");
  if (piped) throw new InputError(`${reader} cannot read ${flagOf(piped)} from standard input. Give it a file.`);
}

/** Checks options, and puts those of their settings file beneath them. `urls` are the seeds that the file names. */
export async function parseOptions(options: Options): Promise<{ parsed: Parsed; urls: string[] }> {
  const given: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(OPTIONS, name)) throw unknown(name, "There is no option", String);
    if (value !== undefined) given[name] = parseOne(name as OptionName, value, flagOf(name));
  }
  const { config } = given as Parsed;
  const file = config ? await readConfig(config) : undefined;
  return { parsed: { ...file?.parsed, ...given }, urls: file?.urls ?? [] };
}

const NAMES = new Map(Object.keys(OPTIONS).map((name) => [name.toLowerCase(), name as OptionName]));
NAMES.set("headers", "header").delete("config");

function oneSeed(value: unknown): string {
  const seed = text(value);
  if (!/[,;]\s|[,;\s]https?:\/\//i.test(seed)) return seed;
  throw new InputError('holds several values in one. Write a list: ["https://example.com/", "https://example.org/"].');
}

/** A file may spell a name as the flag does or as the library does. */
async function readConfig(path: string): Promise<{ parsed: Parsed; urls: string[] }> {
  const { parseConfigFile } = await import("../inputs/config-file.js");
  const parsed: Record<string, unknown> = {};
  const urls: string[] = [];
  const spellings = new Map<OptionName, string>();
  const beside = (file: string): string => (file === "-" ? file : resolve(dirname(path), file));
  for (const [key, written] of Object.entries(parseConfigFile(await readInput(path, "settings file"), path))) {
    const subject = `${path}: "${key}"`;
    const bare = key.replace(/[-_ ]/g, "").toLowerCase();
    const negated = NAMES.get(bare.replace(/^no/, ""));
    const name = NAMES.get(bare) ?? (negated && !OPTIONS[negated].takes ? negated : undefined);
    if (/^(urls?|seeds?)$/.test(bare)) {
      const seeds = naming(subject, () => listOf(oneSeed)(written ?? []));
      const isFile = (seed: string): boolean =>
        bare === "seeds" && /^(?!https?:).*\.(txt|csv|tsv|jsonl?|xml|gz|lst)$/i.test(seed);
      urls.push(...seeds.filter((seed) => !isFile(seed)));
      if (seeds.some(isFile)) parsed.seeds = [parsed.seeds ?? [], seeds.filter(isFile).map(beside)].flat();
    } else if (bare === "dir" || bare === "db") {
      throw new InputError(
        `${subject} is no setting of the crawl but its place. Give it as --${bare} on the command line.`,
      );
    } else if (!name) {
      throw unknown(key, `${path} has an unknown setting,`, (meant) =>
        /[A-Z]/.test(key) ? meant : flagOf(meant).slice(2),
      );
    } else if (spellings.has(name)) {
      throw new InputError(`${subject} and "${spellings.get(name)}" are the same setting. Keep one of them.`);
    } else {
      spellings.set(name, key);
      const value = parseOne(name, NAMES.has(bare) ? written : !naming(subject, () => toggle(written)), subject);
      parsed[name] = OPTIONS[name].file && typeof value === "string" ? beside(value) : value;
    }
  }
  return { parsed, urls };
}
