import { choice, listOf, type Parser, text, toggle } from "./option-values.js";

export const OPTION_GROUPS = [
  "What to crawl",
  "What first",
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
  headers: string | readonly string[] | Readonly<Record<string, string>>;
  /** A file, or the entries themselves. */
  fileOrList: string | readonly string[];
}

/** Who may set an option, beside a crawl's own command: a request to `serve`, or the command line of another command. */
export type Setter = "request" | "serve" | "mcp" | "worker";

/** All that is said of an option. Its flag, its key in a file, its library type, API schema and help follow from this. */
export interface OptionSpec {
  group: (typeof OPTION_GROUPS)[number];
  /** Or its choices. */
  type: keyof Inputs | readonly string[];
  /** What its flag takes, as help shows it. A switch has none. */
  takes?: string;
  /** That of a switch which is on by default describes its opposite. */
  help: string;
  /** Needed unless its type says it all. */
  parse?: Parser<unknown>;
  /** An option with a default, even an undefined one, is stored with the crawl. Any other holds for one run. */
  default?: unknown;
  /** The rules depend on it, so skipped URLs go before them again when it changes. */
  affectsRules?: true;
  also?: readonly Setter[];
  /** It names a file, which a settings file gives relative to itself. */
  file?: true;
  /** A variable that the command reads in its absence, to keep a secret off the command line. */
  variable?: string;
}

export type OptionTable = Record<string, OptionSpec>;

type InputOf<Type> = Type extends keyof Inputs ? Inputs[Type] : Type extends readonly (infer Choice)[] ? Choice : never;
type ValueOf<Spec extends OptionSpec> = Spec extends { parse: Parser<infer Value> }
  ? Value
  : Spec["type"] extends "list"
    ? string[]
    : InputOf<Spec["type"]>;

/** What a program gives. An option that is left out keeps its stored value, and `null` puts it back to its default. */
export type Given<Table extends OptionTable> = {
  -readonly [Name in keyof Table]?: InputOf<Table[Name]["type"]> | null;
};

/** The same after its checks. */
export type Checked<Table extends OptionTable> = { -readonly [Name in keyof Table]?: ValueOf<Table[Name]> | null };

/** The stored options, each with its default where none was given. */
export type Stored<Table extends OptionTable> = {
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

export function parserOf({ type, parse }: OptionSpec): Parser<unknown> {
  if (typeof type !== "string") return choice(type);
  return parse ?? (type === "switch" ? toggle : type === "list" ? listOf(text) : text);
}

export function defaultsOf<Table extends OptionTable>(table: Table): Stored<Table> {
  const stored = Object.entries(table).filter(([, spec]) => "default" in spec);
  return Object.fromEntries(stored.map(([name, spec]) => [name, spec.default])) as Stored<Table>;
}
