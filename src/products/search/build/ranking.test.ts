import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { randomFor, times } from "../../../../test/support/pages.js";
import { tempFolder } from "../../../../test/support/workspace.js";
import { fingerprintOf } from "../../../model/hash.js";
import { rankGraph } from "./ranking.js";

const named = (name: number | string): number => fingerprintOf(`page ${name}`);

async function* once<Item>(item: Item) {
  yield item;
}

/** Pages have the ids from 1 on. */
async function ranked(
  size: number,
  links: [number | string, (number | string)[]][],
  aliases: Record<string, number | string> = {},
  blockSize?: number,
) {
  const nodes = [
    ...Object.entries(aliases).map(([name, target]) => ({ id: 0, fingerprint: named(name), alias: named(target) })),
    ...times(size, (at) => ({ id: at + 1, fingerprint: named(at), alias: null })),
  ];
  const pages = links.map(([source, targets]) => ({ fingerprint: named(source), targets: targets.map(named) }));
  const scratch = join(tempFolder(), "ranking");
  const result = { ranks: [] as number[], files: 0 };
  const use = (ranks: Iterable<[number, number]>) => {
    for (const [id, rank] of ranks) result.ranks[id - 1] = rank;
    result.files = readdirSync(scratch).length;
  };
  await rankGraph({ nodes: once(nodes), links: once(pages) }, scratch, async () => {}, use, blockSize);
  expect(existsSync(scratch)).toBe(false);
  return result;
}

test.each([undefined, 1, 3])("solves its equations, in blocks of %s", async (blockSize) => {
  const links: Parameters<typeof ranked>[1] = [
    [0, [1, "old", 2, "unfetched", 0]],
    [1, ["older", "circle"]],
    ["old", [3]],
    ["unfetched", [3]],
    [2, [0]],
    [3, [2]],
    [2, [3]],
  ];
  const { ranks } = await ranked(4, links, { older: "old", old: 2, circle: "round", round: "circle" }, blockSize);
  expect(ranks.map((rank) => rank.toFixed(2))).toEqual(["1.49", "0.78", "1.58", "0.15"]);
});

test("a graph that goes through files has the ranks of one that does not", async () => {
  const [size, random] = [5000, randomFor("graph")];
  const any = () => Math.floor(size ** random()) - 1;
  const aliases = Object.fromEntries(times(2000, (at) => [`a${at}`, at % 3 ? `a${at - 1}` : any()]));
  const links = times(size, (at): [number, (number | string)[]] => [
    (7 * at) % size,
    times(at % 9, (nth) => (nth % 4 ? any() : `a${any()}`)),
  ]);
  const [whole, cut] = [await ranked(size, links, aliases), await ranked(size, links, aliases, 1100)];
  expect([whole.files, cut.files > 20]).toEqual([0, true]);
  expect(cut.ranks.reduce((sum, rank) => sum + rank)).toBeCloseTo(size, 6);
  expect(cut.ranks.map((rank) => rank.toFixed(7))).toEqual(whole.ranks.map((rank) => rank.toFixed(7)));
});

test("an empty graph has no ranks", async () => {
  expect((await ranked(0, [[1, [2]]])).ranks).toEqual([]);
});
