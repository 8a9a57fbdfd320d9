import { type Candidate, Planner, Selection, Survey } from "../../src/features/recrawl/planner.js";
import { afterVisit, firstWatch } from "../../src/features/recrawl/watch.js";
import type { Watch } from "../../src/model/changes.js";
import type { TracedPage } from "./traces.js";

/** A page as a scheduler may know it. Only the oracle looks at `page.rate`. */
export interface Copy {
  page: TracedPage;
  seenAt: number;
}

export interface Scheduler {
  choose(copies: readonly Copy[], budget: number, now: number): Copy[];
  /** Called before `seenAt` moves on. */
  learn?(copy: Copy, changed: boolean, now: number): void;
}

function highest(copies: readonly Copy[], budget: number, score: (copy: Copy) => number): Copy[] {
  const scored = copies.map((copy) => ({ copy, score: score(copy) }));
  return scored
    .sort((a, b) => b.score - a.score)
    .slice(0, budget)
    .map(({ copy }) => copy);
}

const roundRobin = (): Scheduler => ({ choose: (copies, budget) => highest(copies, budget, ({ seenAt }) => -seenAt) });

/** Visits in proportion to the changes seen over time, with half a change to start from. */
function proportional(): Scheduler {
  const seen = new Map<Copy, number>();
  const rate = (copy: Copy, now: number): number => ((seen.get(copy) ?? 0) + 0.5) / (now - copy.page.bornAt + 1);
  return {
    choose: (copies, budget, now) => highest(copies, budget, (copy) => rate(copy, now) * (now - copy.seenAt)),
    learn: (copy, changed) => void seen.set(copy, (seen.get(copy) ?? 0) + Number(changed)),
  };
}

/**
 * Nutch's adaptive interval. To spend the same budget as the others it takes the pages that are furthest through their
 * interval. That starts at round-robin's, and stays between one round and twelve times the start, as Nutch's 30 and 365 days do.
 */
function nutch(roundMs: number): Scheduler {
  const intervals = new Map<Copy, number>();
  let first = roundMs;
  return {
    choose(copies, budget, now) {
      first = (roundMs * copies.length) / budget;
      return highest(copies, budget, (copy) => (now - copy.seenAt) / (intervals.get(copy) ?? first));
    },
    learn(copy, changed) {
      const interval = (intervals.get(copy) ?? first) * (changed ? 0.8 : 1.4);
      intervals.set(copy, Math.min(Math.max(interval, roundMs), 12 * first));
    },
  };
}

/** The best rule for known Poisson rates. */
function oracle(): Scheduler {
  const worth = (rate: number, age: number): number => (1 - (1 + rate * age) * Math.exp(-rate * age)) / rate;
  return {
    choose: (copies, budget, now) => highest(copies, budget, ({ page, seenAt }) => worth(page.rate!, now - seenAt)),
  };
}

/** The steps of a real round, on the simulated clock. */
function dragline(roundMs: number): Scheduler {
  const watches = new Map<Copy, Watch>();
  const watchOf = (copy: Copy): Watch => watches.get(copy) ?? firstWatch(copy.seenAt);
  const candidateOf = (copy: Copy): Candidate => ({
    host: "",
    group: copy.page.group,
    watch: watchOf(copy),
    importance: 1,
  });
  let round = 0;
  return {
    choose(copies, budget, now) {
      const survey = new Survey();
      for (const copy of copies) survey.add(candidateOf(copy));
      const [planner, selection] = [new Planner(survey, now, roundMs), new Selection<Copy>(budget, round++)];
      for (const copy of copies) selection.offer(copy, planner.appraise(candidateOf(copy)));
      return selection.chosen;
    },
    learn: (copy, changed, now) => void watches.set(copy, afterVisit(watchOf(copy), { at: now, changed })),
  };
}

export const SCHEDULERS: Record<string, (roundMs: number) => Scheduler> = {
  "Round-robin": roundRobin,
  Proportional: proportional,
  "Nutch's rule": nutch,
  dragline,
  "True rates": oracle,
};
