import type { Box, Outline } from "../outline.js";
import type { Lexicon } from "./model.js";
import { groupsOf, mix, totals } from "./sums.js";

/** A box counts as a step outwards from another if it has this much more text. */
const STEP = 1.3;

/** What a box has from its names and from the boxes around it. */
export class Surroundings {
  /** The lowest and the highest score of a word in its own names. */
  low = 0;
  high = 0;
  /** The same with those of the boxes around it, their sum, and a sum in which nearer boxes count for more. */
  lowest = 0;
  highest = 0;
  sum = 0;
  near = 0;
  /** The next box outwards that has clearly more text. */
  outer: Box;
  /** The closest boxes that hold both it and the core, and both it and the headline. */
  withCore: Box;
  withHeadline: Box;
  /** The largest box that it is or stands in, and that does not hold the core. */
  branch: Box;
  /** Boxes with the same tags and first names all the way up share these. */
  path = 0;
  alike = 0;
  depth = 0;
  /** The most siblings of one kind that it or a box around it has, and the size of that box. */
  run = 0;
  runSize = 0;
  /** The most text in any run of like siblings that it or a box around it is one of. */
  runTotal = 0;

  constructor(box: Box) {
    this.outer = this.withCore = this.withHeadline = this.branch = box;
  }
}

export function surroundingsOf({ boxes, core, headline }: Outline, lexicon: Lexicon, groups: number[]): Surroundings[] {
  const kindOf = ({ element, names }: Box): number => mix(mix(element.tag, 1), names[0]?.words[0] ?? 0);
  const siblings = groupsOf(boxes.map((box) => mix(kindOf(box), box.parent?.index ?? -1)));
  const counts = totals(siblings, () => 1);
  const runTotals = totals(siblings, (index) => Math.min(boxes[index]!.element.size, 1000));
  const all = [new Surroundings(boxes[0]!)];
  for (const box of boxes) {
    const { parent, element } = box;
    if (!parent) continue;
    const around = all[parent.index]!;
    const own = new Surroundings(box);
    for (const { words } of box.names) {
      for (const word of words) {
        const score = lexicon.blend(word, groups);
        own.low = Math.min(own.low, score);
        own.high = Math.max(own.high, score);
      }
    }
    // The names of a page's wrappers say nothing about its parts.
    const weight = element.size > 0.8 * boxes[0]!.element.size ? 0 : 1;
    own.lowest = Math.min(around.lowest, weight * own.low);
    own.highest = Math.max(around.highest, weight * own.high);
    own.sum = around.sum + weight * (own.low + own.high);
    own.near = box.names.length > 0 ? 0.6 * around.near + 0.4 * (own.low + own.high) : around.near;
    own.outer = parent.element.size >= STEP * element.size ? parent : around.outer;
    if (!box.contains(core)) own.withCore = around.withCore;
    if (!headline || !box.contains(headline)) own.withHeadline = around.withHeadline;
    if (!parent.contains(core)) own.branch = around.branch;
    own.path = mix(around.path, kindOf(box));
    own.depth = around.depth + 1;
    own.alike = counts[siblings[box.index]!]!;
    const isRun = own.alike >= around.run && box.end - box.first > 1;
    own.run = isRun ? own.alike : around.run;
    own.runSize = isRun ? element.size : around.runSize;
    own.runTotal = Math.max(
      around.runTotal,
      own.alike > 2 && box.end - box.first > 1 ? runTotals[siblings[box.index]!]! : 0,
    );
    all.push(own);
  }
  return all;
}
