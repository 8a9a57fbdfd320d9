import type { FormReport } from "../model.js";

/** URLs whose responses a plan needs. Queries are sent for it. Records are only read, if the crawl fetches them anyway. */
export interface Step {
  kind: "queries" | "records";
  urls: string[];
}

export interface Answer {
  /** Where its redirects ended, if it had any. */
  landing: string | undefined;
  links: string[];
  lines: string[];
  words: string[];
  next: string | undefined;
  isListing: boolean;
}

/**
 * A plan yields steps and is given their answers, undefined for an error. It depends on nothing else, so to run it
 * again over the archived responses brings it back to where it was. That is why none of its state is stored.
 */
export type Plan<Result = void> = Generator<Step, Result, (Answer | undefined)[]>;

/** So many queries of one form are in the queue at a time. */
export const BATCH = 8;

export class BudgetSpent extends Error {}

/** Asks within the budget, and throws `BudgetSpent` once there is none left. */
export function* ask(urls: string[], report: FormReport, budget: number): Plan<(Answer | undefined)[]> {
  if (urls.length === 0) return [];
  if (report.queries >= budget) throw new BudgetSpent();
  const allowed = urls.slice(0, budget - report.queries);
  const answers = yield { kind: "queries", urls: allowed };
  report.queries += allowed.length;
  return answers;
}
