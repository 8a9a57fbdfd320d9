import { describe, expect, test } from "vitest";
import { randomFor, times } from "../../../test/support/pages.js";
import { Planner, Selection, Survey } from "./planner.js";
import { RateModel } from "./rates.js";
import { afterVisit, firstWatch } from "./watch.js";

/** The record of a page that was visited every `gap`, and had changed where `pattern` has an x. */
function watched(pattern, gap = 1000, hints = () => ({})) {
  return [...pattern].reduce(
    (watch, mark, index) => afterVisit(watch, { at: (index + 1) * gap, changed: mark === "x", ...hints(mark === "x") }),
    firstWatch(0),
  );
}

const page = (watch, more = {}) => ({ host: "a", group: "g", watch, importance: 1, ...more });

function plannerOf(pages, now, roundMs = 1000) {
  const survey = new Survey();
  for (const each of pages) survey.add(each);
  return new Planner(survey, now, roundMs);
}

test("the estimate of a rate is not biased low, as changes divided by time is", () => {
  const random = randomFor("rates");
  const rate = 1.5 / 1000;
  const samples = times(200, () => ({
    group: "",
    watch: watched(times(30, () => (random() < 1 - Math.exp(-1.5) ? "x" : ".")).join("")),
  }));
  const model = new RateModel(samples, 30_000);
  const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
  const estimates = samples.map(({ watch }) =>
    model.belief("", watch).reduce((sum, share, at) => sum + share * model.rates[at], 0),
  );
  expect(mean(estimates) / rate).toBeCloseTo(1, 0.6);
  expect(mean(samples.map(({ watch }) => watch.changes / (watch.changedMs + watch.quietMs))) / rate).toBeLessThan(0.6);
});

test("a page without a record is expected to behave like the others of its group", () => {
  const known = [
    ...times(20, () => page(watched("x.x.xx.x"), { group: "news" })),
    ...times(20, () => page(watched("........"), { group: "docs" })),
  ];
  const planner = plannerOf(known, 9000);
  const [news, docs] = ["news", "docs"].map((group) => planner.appraise(page(firstWatch(8000), { group })));
  expect(news.chance).toBeGreaterThan(2 * docs.chance);
});

test("rounds a second apart and a month apart rank pages alike", () => {
  const patterns = ["xxxxxxxx", "x.x..x.x", "...x....", "........"];
  const chances = (gap) => {
    const pages = patterns.map((pattern) => page(watched(pattern, gap)));
    return pages
      .map((each) => plannerOf(pages, 10 * gap, gap).appraise(each))
      .map(({ chance, worth, due }) => [chance.toFixed(3), (worth / gap).toFixed(3), due]);
  };
  expect(chances(30 * 86_400_000)).toEqual(chances(1000));
});

test("a page that changes at every visit is worth less than one that can be kept fresh", () => {
  const pages = [page(watched("x".repeat(40))), page(watched("x....".repeat(8)))];
  const [restless, steady] = pages.map((each) => plannerOf(pages, 48_000).appraise(each));
  expect(restless.chance).toBeGreaterThan(steady.chance);
  expect(restless.worth).toBeLessThan(steady.worth);
});

test("importance and new links both raise a page's worth", () => {
  const plain = page(watched("x.x.x."));
  const hub = page(watched("x.x.x.", 1000, (changed) => ({ newLinks: changed ? 5 : 0 })));
  const planner = plannerOf([plain, hub], 8000);
  expect(planner.appraise({ ...plain, importance: 3 }).worth).toBeCloseTo(3 * planner.appraise(plain).worth);
  expect(planner.appraise(hub).worth).toBeGreaterThan(2 * planner.appraise(plain).worth);
});

describe("a host's hints", () => {
  const chanceWith = (hints, more) => {
    const pages = times(20, () => page(watched("..x....x..", 1000, hints)));
    return plannerOf(pages, 11_000).appraise({ ...pages[0], ...more }).chance;
  };

  test("count where its sitemap has told the truth, and not where it announces everything", () => {
    const [truthful, lying] = [(changed) => ({ announced: changed }), () => ({ announced: true })];
    expect(chanceWith(truthful, { announced: true })).toBeGreaterThan(0.9);
    expect(chanceWith(truthful, { announced: false })).toBeLessThan(0.02);
    expect(chanceWith(lying, { announced: true })).toBeCloseTo(
      chanceWith(() => ({})),
      1,
    );
  });

  test("count where its cache headers have held", () => {
    const pages = times(20, () =>
      page(
        [100, 200, 5000, 5100, 5200, 9000].reduce(
          (watch, at) => afterVisit(watch, { at, changed: at - watch.seenAt > 1000, freshForMs: 1000 }),
          firstWatch(0),
        ),
      ),
    );
    const planner = plannerOf(pages, 9900);
    const unpromised = page({ ...pages[0].watch, freshForMs: undefined });
    expect(planner.appraise(pages[0]).chance).toBeLessThan(planner.appraise(unpromised).chance / 5);
  });
});

test("a quiet page is due at first, then ever more rarely, but never not at all", () => {
  let watch = firstWatch(0);
  const visits = [];
  for (let round = 1; round <= 200; round++) {
    if (
      !plannerOf(
        times(20, () => page(watch)),
        1000 * round,
      ).appraise(page(watch)).due
    )
      continue;
    watch = afterVisit(watch, { at: 1000 * round, changed: false });
    visits.push(round);
  }
  const gaps = visits.map((round, index) => round - (visits[index - 1] ?? 0));
  expect([gaps[0], Math.max(...gaps), gaps.at(-1)]).toEqual([1, 16, 16]);
});

test("even a budget of one goes to the most neglected page now and then", () => {
  const picks = times(100, (round) => {
    const selection = new Selection(1, round);
    selection.offer("worthy", { worth: 9, neglect: 1 });
    selection.offer("neglected", { worth: 0, neglect: 9 });
    return selection.chosen;
  });
  expect(picks.flat().filter((pick) => pick === "neglected")).toHaveLength(3);
  expect(picks.flat()).toHaveLength(100);
});
