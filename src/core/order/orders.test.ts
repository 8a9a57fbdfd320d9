import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ORDERS as orders } from "../../api/settings/table.js";
import { type Link, LinkFlag } from "../../model/links.js";
import { band, outranks, priorityOf } from "../../model/order.js";
import { CrawlUrl } from "../crawl-url.js";

const make = (factory, hasTopic = false) => factory({ hasTopic });
const [opic, bestFirst, fish, shark] = [orders.opic, orders["best-first"], orders.fish, orders.shark].map((each) =>
  make(each),
);

/** Shows an order pages by their names, as the engine would. */
function graphFor(order) {
  const entries = new Map<string, CrawlUrl>();
  const at = (name) => {
    const url = `http://site.test/${name}`;
    if (!entries.has(url)) entries.set(url, new CrawlUrl(url, url));
    return entries.get(url)!;
  };
  const visit = (
    name,
    targets,
    { relevance = undefined as number | undefined, flags = LinkFlag.Link as number, cues = {} } = {},
  ) => {
    const links: Link[] = targets.map((target) => ({
      url: at(target).url,
      key: at(target).key,
      flags,
      cues: { anchor: 0, context: 0, page: relevance ?? 0, words: [], ...cues },
    }));
    const weigh = order.spread(Object.assign(at(name), { relevance }), links);
    for (const [index, link] of links.entries()) weigh(at(targets[index]), link, index);
  };
  return { at, visit, priority: (name) => order.score(at(name)) };
}

describe("opic", () => {
  test("splits a page's cash evenly, and adds up what a URL receives", () => {
    const { at, visit, priority } = graphFor(opic);
    opic.seed!(at("s"), 1);
    visit("s", ["a", "b", "c", "d"]);
    visit("a", ["b", "e"]);
    expect(["b", "c", "e"].map((name) => at(name).evidence)).toEqual([[0.375], [0.25], [0.125]]);
    expect(["c", "e"].map(priority)).toEqual([-2, -3]);
  });

  test("neither makes nor loses cash in a tree", () => {
    fc.assert(
      fc.property(fc.array(fc.integer({ min: 1, max: 9 }), { maxLength: 20 }), (fanOuts) => {
        const { at, visit } = graphFor(opic);
        const queue = ["s"];
        opic.seed!(at("s"), 1);
        for (const length of fanOuts) {
          const name = queue.shift();
          const children = Array.from({ length }, (_, index) => `${name}-${index}`);
          visit(name, children);
          queue.push(...children);
        }
        expect(queue.reduce((sum, name) => sum + at(name).evidence![0]!, 0)).toBeCloseTo(1);
      }),
    );
  });
});

describe("pagerank", () => {
  test("reaches the fixed point of the graph so far", () => {
    const order = make(orders.pagerank);
    const { visit, priority } = graphFor(order);
    // Children come first, so only a recomputation can carry the ranks down.
    visit("c", ["x", "y"]);
    visit("b", ["c"]);
    visit("a", ["b", "c"]);
    visit("d", ["y"]);
    expect(order.review()).toBe(true);
    const b = 0.15 + (0.85 * 0.15) / 2;
    const c = 0.15 + 0.85 * (b + 0.15 / 2);
    expect(["x", "y"].map(priority)).toEqual([c / 2, c / 2 + 0.15].map((rank) => band(Math.log2(0.85 * rank))));
  });

  test("recomputes so rarely that all its work is a few times that of the last round", () => {
    const order = make(orders.pagerank);
    const { visit } = graphFor(order);
    let work = 0;
    for (let pages = 1; pages <= 2000; pages++) {
      visit(pages, [pages + 1]);
      if (order.review()) work += pages;
    }
    expect(work).toBeLessThan(6 * 2000);
  });
});

test("best-first gives a link the best relevance of its pages, whatever its anchor", () => {
  const { visit, priority } = graphFor(bestFirst);
  visit("good", ["x", "y"], { relevance: 0.8 });
  visit("poor", ["y", "z"], { relevance: 0.1, cues: { anchor: 1 } });
  expect(priority("x")).toBe(priority("y"));
  expect(priority("z")).toBeLessThan(priority("y"));
});

describe("fish", () => {
  test("uses up a life on irrelevant pages, and renews it on a relevant one", () => {
    const { at, visit, priority } = graphFor(fish);
    fish.seed!(at(0), 1);
    for (const [name, relevance] of [0, 0, 0, 1].entries()) visit(name, [name + 1], { relevance });
    expect([1, 2, 3, 4].map((name) => at(name).evidence![0])).toEqual([2, 1, 0, 3]);
    expect([1, 2, 3, 4].map(priority)).toEqual([0.5, 0.5, -1, 1]);
  });

  test.each([
    [0, 10, 0.5],
    [1, 15, 1],
  ])("at a relevance of %d favours the first %d children", (relevance, width, score) => {
    const { visit, priority } = graphFor(fish);
    const children = [...Array(20).keys()];
    visit("page", children, { relevance });
    expect(children.map(priority)).toEqual(children.map((index) => (index < width ? score : 0)));
  });
});

describe("shark", () => {
  test("halves what is inherited at each irrelevant page", () => {
    const { at, visit } = graphFor(shark);
    for (const [name, relevance] of [0.8, 0, 0, 0.6].entries()) visit(name, [name + 1], { relevance });
    expect([1, 2, 3, 4].map((name) => at(name).evidence![0])).toEqual([0.4, 0.2, 0.1, 0.3]);
  });

  test("adds the anchor and its context, which is full for a matching anchor, and keeps the best of all parents", () => {
    const { at, visit } = graphFor(shark);
    visit("a", ["anchored"], { relevance: 0.5, cues: { anchor: 0.5 } });
    visit("b", ["near"], { relevance: 0.5, cues: { context: 0.5 } });
    visit("c", ["anchored", "near"], { relevance: 0.1 });
    expect(at("anchored").evidence![1]).toBeCloseTo(0.7 * 0.25 + 0.3 * (0.8 * 0.5 + 0.2 * 1));
    expect(at("near").evidence![1]).toBeCloseTo(0.7 * 0.25 + 0.3 * (0.2 * 0.5));
  });
});

describe("auto", () => {
  test("counts each page's vote once, split among its links, and none through an unendorsed link", () => {
    const { visit, priority } = graphFor(make(orders.auto));
    visit("a", ["twice", "once"]);
    visit("b", ["twice", "other"]);
    visit("c", ["once"], { flags: LinkFlag.Link | LinkFlag.Unendorsed });
    expect(["twice", "once"].map(priority)).toEqual([0, -1].map((each) => expect.closeTo(each)));
  });

  test("with a topic prefers a URL that only relevant pages link to over one that all link to", () => {
    const { visit, priority } = graphFor(make(orders.auto, true));
    for (const name of [1, 2]) visit(name, ["special", "popular"], { relevance: 0.5 });
    for (const name of [3, 4, 5]) visit(name, ["popular"], { relevance: 0 });
    expect(priority("special")).toBeGreaterThan(priority("popular"));
  });

  test("with a topic learns which anchor words lead to relevant pages", () => {
    const { visit, priority } = graphFor(make(orders.auto, true));
    visit("a", ["tried"], { relevance: 0.1, cues: { words: [7] } });
    visit("tried", [], { relevance: 0.5 });
    visit("b", ["same"], { relevance: 0.1, cues: { words: [7] } });
    visit("c", ["other"], { relevance: 0.1, cues: { words: [8] } });
    expect(priority("same")).toBeGreaterThan(priority("other"));
  });
});

test("seeds go first by their weight, then the hops of redirects, and then any score", () => {
  const { at } = graphFor(opic);
  Object.assign(at("heavy"), { flags: LinkFlag.Seed, hints: { share: 4 } });
  Object.assign(at("light"), { flags: LinkFlag.Seed });
  Object.assign(at("hop"), { chain: [1] });
  Object.assign(at("rich"), { evidence: [Number.MAX_VALUE] });
  const goesBefore = (a, b) => outranks(priorityOf(opic, at(a)), priorityOf(opic, at(b)));
  const sorted = ["rich", "light", "hop", "heavy"].sort((a, b) => (goesBefore(a, b) ? -1 : 1));
  expect(sorted).toEqual(["heavy", "light", "hop", "rich"]);
});
