// The library's messages speak of flags and commands. Whoever uses the server has requests and their fields.

import { EXPORT_OPTIONS } from "../api/export.js";
import type { Outcome } from "../api/run/outcome.js";
import { OPTIONS, optionsOf } from "../api/settings/table.js";
import { messageWithoutCommand } from "../model/errors.js";
import { flagOf } from "../model/option-values.js";

const OWNERS_FLAGS = new Set(
  [...optionsOf("serve").filter((name) => !optionsOf("request").includes(name)), "dir", "db", "catalog"].map(flagOf),
);
const FIELD_NAMES = [
  ...Object.keys(OPTIONS),
  "all",
  "budget",
  "due",
  "resume",
  ...Object.keys(EXPORT_OPTIONS).filter((name) => name !== "out" && name !== "sync"),
];
const FIELDS = new Map(FIELD_NAMES.map((name) => [flagOf(name), name]));

/** A URL holds no space and a given value stands in quotes, so neither is taken for a flag. */
export const FLAG = /(?<=^| \(?)--(no-)?([a-z][a-z-]*)/g;

/** Names the field in place of each flag, and says of a flag that no request can set whose it is. */
export function inApiWords(message: string): string {
  const owners = new Set<string>();
  const reworded = message.replace(FLAG, (written, isOpposite, name) => {
    const field = FIELDS.get(`--${name}`);
    if (OWNERS_FLAGS.has(`--${name}`)) owners.add(written);
    if (!field || owners.has(written)) return written;
    const off = OPTIONS[field as keyof typeof OPTIONS]?.takes ? null : false;
    return `\`${field}${isOpposite ? `: ${off}` : ""}\``;
  });
  return notingOwners(reworded, owners);
}

export function notingOwners(message: string, owners: ReadonlySet<string>): string {
  if (owners.size === 0) return message;
  return message.replace(/\.?$/, ` (the server's owner sets ${[...owners].join(" and ")} when starting it)$&`);
}

export function errorInApiWords(error: unknown): string {
  return inApiWords(messageWithoutCommand(error));
}

export function pageInApiWords<Page extends { rule?: string; note?: string }>(page: Page): Page {
  return { ...page, rule: page.rule && inApiWords(page.rule), note: page.note && inApiWords(page.note) };
}

export function outcomeInApiWords(outcome: Outcome): Outcome {
  const reworded = <Each extends { cause: string }>(each: Each): Each => ({ ...each, cause: inApiWords(each.cause) });
  const { seeds, parked, failures } = outcome;
  return {
    ...outcome,
    seeds: seeds.map(pageInApiWords),
    parked: parked.map(reworded),
    failures: failures.map(reworded),
  };
}
