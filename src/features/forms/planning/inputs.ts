import type { Field } from "../model.js";
import type { Harvest, Trial } from "./harvest.js";
import type { Plan } from "./plan.js";
import { type Filling, filled } from "./submission.js";

/** What trying a form's choices has shown. */
export interface Inputs {
  /** Those that change which records are shown, the most useful first. */
  informative: Field[];
  /** The setting of each page size that shows most. */
  widest: Filling;
}

interface Probed {
  field: Field;
  /** Settings that had results, the fullest first. */
  fruitful: (string | null)[];
}

const PROBES = 4;
const MAX_CHOICES = 12;
const SORTS = /sort|order|^dir(?:ection)?$/i;

const isWithin = (a: Set<number>, b: Set<number>): boolean => [...a].every((record) => b.has(record));

export function isSame(harvest: Harvest, a: Trial, b: Trial): boolean {
  const [first, second] = [harvest.recordsOf(a), harvest.recordsOf(b)];
  return first.size === second.size && isWithin(first, second);
}

function spread<T>(items: readonly T[], count: number): T[] {
  if (items.length <= count) return [...items];
  return Array.from({ length: count }, (_, index) => items[Math.round((index * (items.length - 1)) / (count - 1))]!);
}

/** A page size is a number under which each result holds all of the next smaller one. Returns the fullest. */
function widestOf(harvest: Harvest, field: Field, trials: readonly Trial[]): Trial | undefined {
  if (field.options!.filter((value) => !/^\d+$/.test(value ?? "")).length > (field.options!.length > 1 ? 1 : 0))
    return undefined;
  const numberOf = ({ filling }: Trial): number => Number(filling.get(field) ?? field.values[0]);
  const rising = trials.filter((trial) => numberOf(trial) > 1).sort((a, b) => numberOf(a) - numberOf(b));
  const sets = rising.map((trial) => harvest.recordsOf(trial));
  const grows = sets.every((set, at) => set.size > 0 && (at === 0 || isWithin(sets[at - 1]!, set)));
  // A filter that finds nothing for all but its last setting grows as well, but not by the difference of its numbers.
  const keepsStep = sets.length > 1 && sets[0]!.size >= numberOf(rising[0]!) && sets.at(-1)!.size > sets[0]!.size;
  return grows && keepsStep && numberOf(rising[0]!) <= 100 ? rising.at(-1) : undefined;
}

/**
 * A sort order changes which records fill a page that is cut off, as a filter does. The two come apart where other
 * inputs have narrowed the results to one page: there a filter still makes a difference, and an order makes none.
 */
function* onlyReorders(
  harvest: Harvest,
  context: Filling,
  { field, fruitful }: Probed,
  others: Probed[],
): Plan<boolean> {
  if (others.length === 0 || fruitful.length === 0) return false;
  for (const [turn, count] of [2, 2, 1].entries()) {
    let narrow = context;
    for (const other of others.slice(0, count))
      narrow = filled(narrow, other.field, other.fruitful[turn % other.fruitful.length]!);
    const [plain] = yield* harvest.try([narrow]);
    if (harvest.isEmpty(plain!)) continue;
    const varied = yield* harvest.try(fruitful.slice(0, 3).map((value) => filled(narrow, field, value)));
    return varied.every((trial) => isSame(harvest, plain!, trial));
  }
  return false;
}

/**
 * Tries each choice alone, with all else as in `context`, and compares the sets of records. Text that changes at every
 * request can make a choice look like a filter, and then only the budget ends its queries.
 */
export function* judgeInputs(harvest: Harvest, choices: readonly Field[], context: Filling): Plan<Inputs> {
  const [base] = yield* harvest.try([context]);
  const widest = new Map<Field, string | null>();
  const tried = new Map<Field, Trial[]>();
  for (const field of choices.slice(0, MAX_CHOICES))
    tried.set(field, yield* harvest.try(spread(field.options!, PROBES).map((value) => filled(context, field, value))));

  const probed: Probed[] = [];
  for (const [field, trials] of tried) {
    if (trials.every((trial) => !trial.first || isSame(harvest, base!, trial))) continue;
    const fullest = widestOf(harvest, field, [base!, ...trials]);
    if (fullest) widest.set(field, fullest.filling.get(field) ?? field.values[0]!);
    else {
      const fruitful = trials.filter((trial) => !harvest.isEmpty(trial));
      fruitful.sort((a, b) => harvest.recordsOf(b).size - harvest.recordsOf(a).size);
      probed.push({ field, fruitful: fruitful.map(({ filling }) => filling.get(field) as string | null) });
    }
  }
  // One that is named like an order comes last, and one without an "any" first, since it hides what it does not show.
  const rank = ({ field }: Probed): number => (SORTS.test(field.name) ? 2 : field.neutral ? 1 : 0);
  probed.sort((a, b) => rank(a) - rank(b) || b.field.options!.length - a.field.options!.length);
  const narrowing = probed
    .filter(({ field, fruitful }) => fruitful.length > 0 && !SORTS.test(field.name))
    .sort((a, b) => Number(b.field.neutral) - Number(a.field.neutral));
  const informative: Field[] = [];
  for (const each of probed) {
    const others = narrowing.filter((other) => other !== each);
    if (!(yield* onlyReorders(harvest, context, each, others))) informative.push(each.field);
    else if (narrowing.includes(each)) narrowing.splice(narrowing.indexOf(each), 1);
  }
  return { informative, widest };
}

/** Whether all of an input's settings must be tried even where the results are whole. */
export function hidesRecords(field: Field): boolean {
  return !field.neutral && !SORTS.test(field.name);
}
