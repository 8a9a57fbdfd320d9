import { InputError } from "./errors.js";
import { choice, flagOf, listOf, naming, nearest, type Parser, text, toggle } from "./option-values.js";

export const OPTION_GROUPS = [
  "What to crawl",
  "What to fetch first",
  "Limits",
  "Politeness",
  "Access",
  "This machine",
  "Cluster, with --db",
] as const;

/** What a program may give, for each type of option. */
interface Inputs {
  switch: boolean;
  count: number;
  /** A size or a time: a number, or text with a unit. */
  amount: number | string;
  text: string;
  /** Its flag may be repeated. */
  list: string | readonly string[];
  /** The same for names with values, which a program may give as an object. */
  pairs: string | readonly string[] | Readonly<Record<string, string>>;
  /** A file, or the entries themselves. */
  fileOrList: string | readonly string[];
  moment: Date | string;
  url: string | URL;
}

/** Who may set an option, beside a crawl's own command: a request to `serve`, or the command line of another command. */
export type Setter = "request" | "serve" | "mcp" | "worker";

/** All that is said of an option of any command. Its flag, help, check and library type follow from this. */
export interface FlagSpec {
  /** Or its choices. Without it, a program gives what `parse` returns. */
  type?: keyof Inputs | readonly string[];
  /** What its flag takes, as help shows it. A switch has none. */
  takes?: string;
  /** For a switch whose default depends on the crawl. Every option of a crawl has an opposite anyway. */
  hasOpposite?: boolean;
  /** That of a switch which is on by default describes its opposite. */
  help: string;
  /** Needed unless it is a switch, a choice, text or a list of texts. */
  parse?: Parser<unknown>;
  /** A crawl's option with a default, even an undefined one, is stored with the crawl. Any other holds for one run. */
  default?: unknown;
  /** A variable that the command reads in its absence, to keep a secret off the command line. */
  variable?: string;
}

/** An option of a crawl, which is also a key in a settings file, and may be a field of the HTTP API. */
export interface OptionSpec extends FlagSpec {
  group: (typeof OPTION_GROUPS)[number];
  type: NonNullable<FlagSpec["type"]>;
  /** The rules depend on it, so skipped URLs go before them again when it changes. */
  affectsRules?: true;
  also?: readonly Setter[];
  /** Its name in the web page's form, if a request may set it. */
  label?: string;
  /** Given to `serve`, it also holds for what a request has made. It is no credential, and lifts no duty to a site. */
  serverWide?: true;
  /** It names a file, which a settings file gives relative to itself. */
  file?: true;
}

export type FlagTable = Record<string, FlagSpec>;
export type OptionTable = Record<string, OptionSpec>;

type InputOfType<Type> = Type extends keyof Inputs
  ? Inputs[Type]
  : Type extends readonly (infer Choice)[]
    ? Choice
    : never;
type InputOf<Spec> = Spec extends { type: infer Type } ? InputOfType<Type> : ValueOf<Spec>;
type ValueOf<Spec> = Spec extends { parse: Parser<infer Value> }
  ? Value
  : Spec extends { type: infer Type }
    ? Type extends "list"
      ? string[]
      : InputOfType<Type>
    : unknown;

/** What a program gives to a call. */
export type Accepted<Table> = { -readonly [Name in keyof Table]?: InputOf<Table[Name]> };

/** The same after its checks. */
export type ValuesOf<Table> = { -readonly [Name in keyof Table]?: ValueOf<Table[Name]> };

/** What a program gives to a crawl. An option that is left out keeps its stored value, and `null` puts it back to its default. */
export type Given<Table extends OptionTable> = { -readonly [Name in keyof Table]?: InputOf<Table[Name]> | null };

/** The same after its checks. */
export type Checked<Table extends OptionTable> = { -readonly [Name in keyof Table]?: ValueOf<Table[Name]> | null };

/** The stored options, each with its default where none was given. */
export type Stored<Table extends FlagTable> = {
  -readonly [Name in keyof Table as "default" extends keyof Table[Name] ? Name : never]:
    | Readonly<ValueOf<Table[Name]>>
    | Extract<Table[Name]["default"], undefined>;
};

/** The options that `setter` may set. */
export type SetBy<Table extends OptionTable, By extends Setter> = {
  [Name in keyof Table as By extends NonNullable<Table[Name]["also"]>[number]
    ? "also" extends keyof Table[Name]
      ? Name
      : never
    : never]: Table[Name];
};

export function parserOf({ type = "text", parse }: FlagSpec): Parser<unknown> {
  if (typeof type !== "string") return choice(type);
  return parse ?? (type === "switch" ? toggle : type === "list" ? listOf(text) : text);
}

export function defaultsOf<Table extends FlagTable>(table: Table): Stored<Table> {
  const stored = Object.entries(table).filter(([, spec]) => "default" in spec);
  return Object.fromEntries(stored.map(([name, spec]) => [name, spec.default])) as Stored<Table>;
}

/** Checks the options that a table declares, each under the name of its flag, and hands back the others. */
export function takeOptions<Table extends FlagTable, Options extends object>(
  table: Table,
  options: Options,
): [own: ValuesOf<Table> & Stored<Table>, others: Omit<Options, keyof Table>] {
  const [own, others]: Record<string, unknown>[] = [defaultsOf(table), {}];
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(table, name)) others![name] = value;
    else if (value != null) own![name] = naming(flagOf(name), () => parserOf(table[name]!)(value));
  }
  return [own, others] as ReturnType<typeof takeOptions<Table, Options>>;
}

/** The same for a call that takes nothing else but its hooks and the options in `unchecked`. */
export function checkOptions<Table extends FlagTable, Options extends object>(
  call: string,
  table: Table,
  options: Options,
  unchecked: readonly string[] = [],
): ValuesOf<Table> & Stored<Table> & Omit<Options, keyof Table> {
  const [own, others] = takeOptions(table, options);
  for (const [name, value] of Object.entries(others)) {
    if (value === undefined || ["signal", "onProgress", "onWarning", ...unchecked].includes(name)) continue;
    const meant = nearest(name, [...Object.keys(table), ...unchecked]);
    throw new InputError(
      `${call} does not take ${flagOf(name)}. ${meant ? `Did you mean ${meant}?` : "Leave it out."}`,
    );
  }
  return { ...own, ...others };
}
