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

test("the views of a view wait for its entries, and those of a plain list do not", () => {
  const links = ["/books/?o=2", "/books/?o=1&year=2020", "/book/7?from=o1"].map((to) => `http://shop.invalid${to}`);
  const waiting = (url) =>
    new TrapBudgets({}, new FeatureMemory())
      .suspicionsFrom({ url, suspicion: undefined }, links)
      .map(({ isDoubtful }) => Boolean(isDoubtful));
  expect(waiting(LIST)).toEqual([true, true, false]);
  expect(waiting("http://shop.invalid/books/")).toEqual([false, false, false]);
});

test("a folder inside itself waits for the folders beside it", () => {
  const page = { url: "http://files.invalid/pub/current/", suspicion: undefined };
  const links = ["current/", "2020/", "pub"].map((to) => page.url + to);
  const suspicions = new TrapBudgets({}, new FeatureMemory()).suspicionsFrom(page, links);
  expect(suspicions.map(({ isDoubtful }) => Boolean(isDoubtful))).toEqual([true, false, false]);
});

test("the plain address of a page that was fetched with a query needs no budget, even if it was refused before", () => {
  const budgets = new TrapBudgets({}, new FeatureMemory());
  const isAdmitted = (n) => !budgets.admit(`http://shop.invalid/book/${n}`, view());
  const fetchView = (n) => budgets.settle({ url: `http://shop.invalid/book/${n}?from=o1` }, BARREN);
  spend(budgets, view());
  // Three are samples.
  expect([1, 2, 3, 4].map(isAdmitted)).toEqual([true, true, true, false]);
  fetchView(5);
  expect([budgets.revived, isAdmitted(5), isAdmitted(6)]).toEqual([false, true, false]);
  fetchView(4);
  expect([budgets.revived, isAdmitted(4)]).toEqual([true, true]);
});
