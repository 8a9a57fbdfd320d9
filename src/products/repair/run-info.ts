// What a WARC file says of the run that wrote it, so that a crawl can be made again from its archive alone.
import type { Root } from "../../model/records.js";

/** A field of the warcinfo record. Its value is JSON, and part of the stored format. */
const FIELD = "dragline-run";
/** The same for the pages that `prune` has taken out of a file. */
const PRUNED_FIELD = "dragline-pruned";
/** What is larger is written only by a run that may have changed it, and not by each round of a watch. */
const [MAX_REPEATED_SEEDS, MAX_REPEATED_LENGTH] = [100, 16_384];

export interface RunInfo {
  /** The same in all files of one run. */
  id: string;
  isRecrawl: boolean;
  /** When it began, if it is an import, whose records have the dates of their captures. */
  importedAt?: number;
  /** All of them, or the first few of `seedCount`. */
  seeds: Root[];
  seedCount: number;
  /** The URLs that have been removed as seeds, the latest first. A run that removes one names them all. */
  removed?: string[];
  /** The crawl's stored values: its settings, and the kinds of its credentials. Absent if they are as before. */
  values?: Record<string, unknown>;
}

export function runInfoField(
  {
    roots,
    formerRoots,
    values,
  }: { roots: readonly Root[]; formerRoots: readonly string[]; values: Record<string, unknown> },
  run: Pick<RunInfo, "id" | "isRecrawl" | "importedAt">,
  inFull: boolean,
): Record<string, string> {
  const seeds = roots.filter(({ source }) => source !== "landing");
  const { settings } = values;
  const info: RunInfo = {
    ...run,
    seeds: inFull ? seeds : seeds.slice(0, MAX_REPEATED_SEEDS),
    seedCount: seeds.length,
    removed: formerRoots.length > 0 ? formerRoots.slice(0, inFull ? undefined : MAX_REPEATED_SEEDS) : undefined,
    values:
      inFull || JSON.stringify(settings).length <= MAX_REPEATED_LENGTH
        ? { settings, credentials: values.credentials }
        : undefined,
  };
  return { [FIELD]: JSON.stringify(info) };
}

export function runInfoIn(fields: Record<string, string>): RunInfo | undefined {
  return fields[FIELD] === undefined ? undefined : JSON.parse(fields[FIELD]);
}

export function prunedIn(fields: Record<string, string>): string[] {
  return JSON.parse(fields[PRUNED_FIELD] ?? "[]");
}

export function withPruned(fields: Record<string, string>, urls: readonly string[]): Record<string, string> {
  const { [PRUNED_FIELD]: _, ...others } = fields;
  return urls.length > 0 ? { ...others, [PRUNED_FIELD]: JSON.stringify(urls) } : others;
}
