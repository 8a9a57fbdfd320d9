import { type Command, Option } from "commander";
import type { Options } from "../api/settings/table.js";
import { OPTIONS } from "../api/settings/table.js";
import { flagOf } from "../model/option-values.js";
import type { OptionSpec, Setter } from "../model/options.js";
import { OPTION_GROUPS } from "../model/options.js";

/** Gathers the values of a flag that may be repeated. Its opposite leaves `false`. */
export function repeated(value: string, earlier: string[] | false | undefined): string[] {
  return [...(earlier || []), value];
}

const isRepeatable = ({ type }: OptionSpec): boolean => type === "list" || type === "headers";

function addFlag(command: Command, name: string, spec: OptionSpec): void {
  const { takes, help, variable } = spec;
  const flag = flagOf(name);
  const opposite = `--no-${flag.slice(2)}`;
  const description = variable ? `${help} (or $${variable})` : help;
  // A switch that is on by default is described by its opposite.
  const onByDefault = spec.default === true;
  const option = new Option(takes ? `${flag} <${takes}>` : flag, description).hideHelp(onByDefault);
  if (isRepeatable(spec)) option.argParser(repeated);
  command.addOption(option).addOption(new Option(opposite, description).hideHelp(!onByDefault));
}

/** Declares a flag and its opposite for each option of a crawl, or for those that another command may set. */
export function addCrawlFlags(command: Command, setter?: Setter): void {
  const specs = Object.entries(OPTIONS).filter(([, { also }]) => !setter || also?.includes(setter));
  for (const group of OPTION_GROUPS) {
    command.optionsGroup(`${group}:`);
    for (const [name, spec] of specs) if (spec.group === group) addFlag(command, name, spec);
  }
}

/** The library's options for the flags that were given. The library checks them. */
export function crawlOptions(flags: Record<string, unknown>): Options {
  const options: Record<string, unknown> = {};
  for (const [name, spec] of Object.entries(OPTIONS)) {
    const { takes, variable } = spec;
    const repeatable = isRepeatable(spec);
    const fromVariable = (variable && process.env[variable]) || undefined;
    const given = flags[name] ?? (repeatable ? undefined : fromVariable);
    if (takes && given === false) options[name] = null;
    else if (repeatable && fromVariable)
      options[name] = [...fromVariable.trim().split(/\r?\n/), ...((given as string[]) ?? [])];
    else if (given !== undefined) options[name] = given;
  }
  return options;
}
