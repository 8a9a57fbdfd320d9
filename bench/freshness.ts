// Replays change traces through the recrawl scheduler and its rivals, on a simulated clock and at equal budgets.
//   npm run bench:freshness [-- EVENTS.tsv]
import { type Copy, SCHEDULERS, type Scheduler } from "./freshness/schedulers.js";
import { DAY_MS, readTrace, syntheticTrace, type Trace } from "./freshness/traces.js";
import { figure, markdownTable } from "./support/report.js";

/** Of all pages, in each daily round. */
const BUDGET_SHARES = [0.03, 0.1, 0.25];

/** The share of all pages' time in which the copy was out of date, from the first day on. */
function staleness({ pages, start, end }: Trace, scheduler: Scheduler, budget: number): number {
  const copies: Copy[] = pages.map((page) => ({ page, seenAt: page.bornAt }));
  const staleFor = ({ page, seenAt }: Copy, now: number): number =>
    Math.max(0, now - (page.changesAt.find((at) => at > seenAt) ?? now));
  let staleMs = 0;
  for (let now = start + DAY_MS; now < end; now += DAY_MS) {
    for (const copy of scheduler.choose(
      copies.filter(({ page }) => page.bornAt < now),
      budget,
      now,
    )) {
      const stale = staleFor(copy, now);
      scheduler.learn?.(copy, stale > 0, now);
      staleMs += stale;
      copy.seenAt = now;
    }
  }
  for (const copy of copies) staleMs += staleFor(copy, end);
  return staleMs / pages.reduce((sum, { bornAt }) => sum + end - bornAt, 0);
}

const [file] = process.argv.slice(2);
if (!file) console.error("No trace was given, so only the synthetic one is replayed.");
const rows = [...(file ? [readTrace(file)] : []), syntheticTrace(1000, 730)].flatMap((trace) =>
  BUDGET_SHARES.map((share) => {
    const budget = Math.round(share * trace.pages.length);
    const row: Record<string, string> = {
      Trace: trace.name,
      Pages: figure(trace.pages.length),
      "Fetches a day": figure(budget),
    };
    for (const [name, make] of Object.entries(SCHEDULERS)) {
      if (name !== "True rates" || trace.pages[0]!.rate)
        row[name] = `${figure(100 * staleness(trace, make(DAY_MS), budget), 2)}%`;
    }
    return row;
  }),
);
console.log(`Share of the time that a page's copy is stale; lower is better.\n\n${markdownTable(rows)}`);
