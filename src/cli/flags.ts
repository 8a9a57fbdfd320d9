import { type Command, Option } from "commander";
import { OPTIONS } from "../api/settings/table.js";
import { flagOf } from "../model/option-values.js";
import { type FlagSpec, type FlagTable, OPTION_GROUPS, type Setter } from "../model/options.js";
import { warn } from "./output.js";

/** What most people need, which the help shows first and in this order. */
const MOST_USED = "scope include exclude depth maxPages maxTime seeds delay render login user cookies".split(" ");

const isRepeatable = ({ type }: FlagSpec): boolean => type === "list" || type === "pairs";

/** A repeated flag gathers its values. Its opposite leaves `false`. */
function toFlag(name: string, spec: FlagSpec): Option {
  const { takes, help, variable } = spec;
  const flag = new Option(flagOf(name) + (takes ? ` <${takes}>` : ""), variable ? `${help} (or $${variable})` : help);
  return isRepeatable(spec) ? flag.argParser((value, earlier?: string[] | false) => [...(earlier || []), value]) : flag;
}

/** Declares a command's own option. */
export function addFlag(command: Command, name: string, spec: FlagSpec): void {
  const flag = toFlag(name, spec);
  command.addOption(flag);
  if (spec.hasOpposite) command.addOption(new Option(`--no-${flag.name()}`).hideHelp());
}

/** Declares a flag and its opposite for each option of a crawl, or for those that another command may set. */
export function addCrawlFlags(command: Command, setter: Setter | "all" | readonly string[]): void {
  const specs = Object.entries(OPTIONS).filter(([name, { also }]) =>
    typeof setter === "string" ? setter === "all" || also?.includes(setter) : setter.includes(name),
  );
  const first = setter === "all" ? MOST_USED.flatMap((name) => specs.filter(([each]) => each === name)) : [];
  for (const heading of ["Most used", ...OPTION_GROUPS]) {
    command.optionsGroup(`${heading}:`);
    const own =
      heading === "Most used" ? first : specs.filter((each) => each[1].group === heading && !first.includes(each));
    for (const [name, spec] of own) {
      const flag = toFlag(name, spec);
      const opposite = new Option(`--no-${flag.name()}`, flag.description);
      // A switch that is on by default is described by its opposite.
      command.addOption(flag.hideHelp(spec.default === true)).addOption(opposite.hideHelp(spec.default !== true));
    }
  }
}

/** The table without the variables that would go to whatever site is asked for. It warns of those that are set. */
export function withoutStraySecrets(table: FlagTable, flags: Record<string, unknown>): FlagTable {
  if (flags.credentialsFor) return table;
  const safe = { ...table };
  for (const name of flags.login || flags.user ? ["header"] : ["header", "user"]) {
    const { variable, ...spec } = table[name]!;
    safe[name] = spec;
    if (process.env[variable!] && flags[name] !== false)
      warn(`$${variable} is not sent. If it is meant for this site, give --credentials-for ORIGIN.`);
  }
  return safe;
}

/** A table's options, from the flags that were given and from the environment. They are not checked yet. */
export function optionsFrom(table: FlagTable, flags: Record<string, unknown>): Record<string, unknown> {
  const options: Record<string, unknown> = {};
  for (const [name, spec] of Object.entries(table)) {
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
