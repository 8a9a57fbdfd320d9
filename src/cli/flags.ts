import { type Command, Option } from "commander";
import type { OptionName, Options } from "../api/settings/options.js";
import { OPTION_GROUPS, OPTIONS, type OptionSpec } from "../api/settings/table.js";
import { flagOf } from "../model/option-values.js";
import { DEFAULTS } from "../model/settings.js";

/** Gathers the values of a flag that may be repeated. Its opposite leaves `false`. */
export function repeated(value: string, earlier: string[] | false | undefined): string[] {
  return [...(earlier || []), value];
}

function addFlag(command: Command, name: string, { takes, help, repeatable, variable }: OptionSpec): void {
  const flag = flagOf(name);
  const opposite = `--no-${flag.slice(2)}`;
  const description = variable ? `${help} (or $${variable})` : help;
  // A switch that is on by default is described by its opposite.
  const onByDefault = DEFAULTS[name as keyof typeof DEFAULTS] === true;
  const option = new Option(takes ? `${flag} <${takes}>` : flag, description).hideHelp(onByDefault);
  if (repeatable) option.argParser(repeated);
  command.addOption(option).addOption(new Option(opposite, description).hideHelp(!onByDefault));
}

/** Declares a flag and its opposite for each option of a crawl, or for `only` these. */
export function addCrawlFlags(command: Command, only?: readonly string[]): void {
  for (const [heading, specs] of Object.entries(OPTION_GROUPS)) {
    command.optionsGroup(`${heading}:`);
    for (const [name, spec] of Object.entries(specs)) if (only?.includes(name) !== false) addFlag(command, name, spec);
  }
}

/** The library's options for the flags that were given. The library checks them. */
export function crawlOptions(flags: Record<string, unknown>): Options {
  const options: Record<string, unknown> = {};
  for (const [name, { takes, variable, repeatable }] of Object.entries(OPTIONS) as [OptionName, OptionSpec][]) {
    const fromVariable = (variable && process.env[variable]) || undefined;
    const given = flags[name] ?? (repeatable ? undefined : fromVariable);
    if (takes && given === false) options[name] = null;
    else if (repeatable && fromVariable)
      options[name] = [...fromVariable.trim().split(/\r?\n/), ...((given as string[]) ?? [])];
    else if (given !== undefined) options[name] = given;
  }
  return options;
}
