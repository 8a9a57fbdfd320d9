// A program's functions cannot be stored, so each process of a run must bring its own. Only their names are compared.

import { InputError } from "../../model/errors.js";
import type { WorkerRegistry } from "../../store/postgres/worker-registry.js";
import { hasDiedHere } from "./lease.js";

const FUNCTIONS = ["rule", "fetcher", "interact", "order"] as const;

export function functionsAmong(hooks: Partial<Record<(typeof FUNCTIONS)[number], unknown>>): string[] {
  return FUNCTIONS.filter((name) => hooks[name]);
}

function lacking(wanted: readonly string[], present: readonly string[]): string | undefined {
  return wanted.find((name) => !present.includes(name));
}

/** Throws if a worker lacks one of this process's functions, or if this one `willWork` and lacks one of theirs. */
export async function checkAgainstWorkers(
  registry: WorkerRegistry,
  own: readonly string[],
  willWork: boolean,
): Promise<void> {
  for (const { name, functions } of await registry.functions()) {
    const [theyLack, itLacks] = [lacking(own, functions), willWork && lacking(functions, own)];
    if (!(theyLack || itLacks) || hasDiedHere(name)) continue;
    if (itLacks) throw refusal(itLacks, `The worker ${name} has`, "stop the workers that have it");
    throw new InputError(
      `The worker ${name} lacks this program's function \`${theyLack}\`, which would not hold for its shards. ` +
        `Stop it, and start each worker from a program with site.work({ ${theyLack} }). Or leave ${theyLack} out.`,
    );
  }
}

/** Throws if the program that began the run has a function that this worker lacks. */
export function checkAgainstRun(wanted: readonly string[] = [], own: readonly string[]): void {
  const name = lacking(wanted, own);
  if (name) throw refusal(name, "The crawl's run was begun with", "begin a new run without it");
}

function refusal(name: string, whoHas: string, otherwise: string): InputError {
  return new InputError(
    `${whoHas} a program's function \`${name}\`, which would not hold for this process's shards. ` +
      `Work from a program that gives the same ${name}, as in site.work({ ${name} }), or ${otherwise}.`,
  );
}
