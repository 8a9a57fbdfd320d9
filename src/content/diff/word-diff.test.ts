import fc from "fast-check";
import { expect, test } from "vitest";
import { markedUp } from "../../model/changes.js";
import { wordDiff } from "./word-diff.js";

const diff = (before: string[], after: string[]): string =>
  markedUp(wordDiff({ lines: before, keys: before }, { lines: after, keys: after }));

test.each([
  [["it costs 40 euros"], ["it costs 45 euros"], "it costs [-40-]{+45+} euros"],
  [["a 1", "same", "b"], ["a 2", "same", "b", "c"], "a [-1-]{+2+}\n{+c+}"],
  [["0 1 2 3 4 5 6 7 8 9 x"], ["0 1 2 3 4 5 6 7 8 9 y"], "… 2 3 4 5 6 7 8 9 [-x-]{+y+}"],
  [["価格は高い"], ["価格は安い"], "価格は[-高-]{+安+}い"],
  [["a b", "same", "x"], ["a", "b", "same", "y"], "[-x-]{+y+}"],
  [["gone"], [], "[-gone-]"],
])("%j against %j", (before, after, expected) => expect(diff(before, after)).toBe(expected));

test("both texts can be read back from a short diff", () => {
  const line = fc.array(fc.constantFrom("a", "b", "c"), { minLength: 1, maxLength: 8 }).map((all) => all.join(" "));
  fc.assert(
    fc.property(line, line, (before, after) => {
      fc.pre(before !== after);
      const without = (part: RegExp) => diff([before], [after]).replace(part, " ").match(/\w/g)!.join(" ");
      expect([without(/\{\+.*?\+\}/g), without(/\[-.*?-\]/g)]).toEqual([before, after]);
    }),
  );
});

test("a rewritten book gives a diff of bounded length", () => {
  const book = (name: string): string[] => Array.from({ length: 5000 }, (_, line) => `${name}${line} ${name}`);
  expect(diff(book("a"), book("b"))).toHaveLength(20_001);
});
