import { expect, test } from "vitest";
import { FeatureMemory } from "./memory.js";
import { TrapBudgets } from "./traps.js";

const BARREN = { productive: false, hasFacts: false, usefulLinks: false, leadsOn: true, exactCopy: false };
const LIST = "http://shop.invalid/books/?o=1";

/** Fetches barren views of a list until one is refused, and says how many that were. */
function spend(budgets, suspicion) {
  for (let fetched = 0; fetched < 1000; fetched++) {
    if (budgets.admit(LIST, suspicion)) return fetched;
    budgets.settle({ url: LIST, suspicion }, BARREN);
    budgets.release(suspicion);
  }
  return Infinity;
}

const view = (more = {}) => ({ pattern: "/books/?*", newName: false, stretch: 1, parent: 1, ...more });

test("a page that has led to news earns one allowance, however many entries it has", () => {
  const budgets = new TrapBudgets({}, new FeatureMemory());
  const afterEntry = (parent, at) => {
    const entry = { url: `http://shop.invalid/book/${at}`, suspicion: view({ parent }) };
    budgets.settle(entry, { ...BARREN, productive: true });
    return spend(budgets, view());
  };
  spend(budgets, view());
  // Three of each are samples.
  expect([afterEntry(7, 1), afterEntry(7, 2), afterEntry(8, 3)]).toEqual([33, 4, 33]);
});

test("a mirror's links need no budget, but its filters do", () => {
  const spent = (suspicion) => spend(new TrapBudgets({}, new FeatureMemory()), suspicion);
  expect([spent(view({ inMirror: true })), spent(view({ inMirror: true, isFilter: true }))]).toEqual([Infinity, 33]);
});
