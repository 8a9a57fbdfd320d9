import { batchesOf } from "../../../model/batches.js";
import { fingerprintOf } from "../../../model/hash.js";
import type { FormReport, ImageMap } from "../model.js";
import { type Answer, ask, BATCH, BudgetSpent, type Plan } from "./plan.js";

type Span = readonly [from: number, to: number];
type Cell = readonly [x: Span, y: Span];

const FIRST_CELLS = 4;
/** Without a size, the grid is finest near the corner, which is part of every image. */
const UNKNOWN_SIZE = [0, 32, 64, 128, 256, 512, 1024];
const MIN_CELL = 4;
/** So many points in a row without a new destination are only tracing known borders. */
const PATIENCE = 150;

function spansOf(size: number | undefined): Span[] {
  const marks = size
    ? Array.from({ length: FIRST_CELLS + 1 }, (_, index) => Math.round((index * (size - 1)) / FIRST_CELLS))
    : UNKNOWN_SIZE;
  return marks.slice(1).map((to, index) => [marks[index]!, to]);
}

function halves([from, to]: Span): Span[] {
  const middle = (from + to) >> 1;
  if (to - from <= MIN_CELL) return [[from, to]];
  return [
    [from, middle],
    [middle, to],
  ];
}

const cellsOf = (xs: Span[], ys: Span[]): Cell[] => ys.flatMap((y) => xs.map((x): Cell => [x, y]));

/** A page that answers in place may repeat the point, so its numbers count for nothing. */
function destinationOf({ landing, links, lines }: Answer): number {
  return fingerprintOf(landing ?? [...links, ...lines.map((line) => line.replace(/\d+\D{1,5}\d+/g, ""))].join("\n"));
}

/** Clicks on a grid, and halves the cells whose corners lead to different places for as long as that finds new ones. */
export function* mapPlan({ action, width, height }: ImageMap, report: FormReport, budget: number): Plan {
  const cornersOf = ([xs, ys]: Cell): string[] => ys.flatMap((y) => xs.map((x) => `${action}?${x},${y}`));
  const destinations = new Map<string, number | undefined>();
  const found = new Set<number>();
  let stale = 0;
  let cells = cellsOf(spansOf(width), spansOf(height));
  for (let before = -1; found.size > before; ) {
    before = found.size;
    for (const urls of batchesOf(new Set(cells.flatMap(cornersOf).filter((url) => !destinations.has(url))), BATCH)) {
      const answers = yield* ask(urls, report, budget);
      for (const [index, answer] of answers.entries()) {
        const destination = answer && destinationOf(answer);
        destinations.set(urls[index]!, destination);
        stale = destination === undefined || found.has(destination) ? stale + 1 : 0;
        if (destination !== undefined) report.records = found.add(destination).size;
      }
      if (answers.length < urls.length) throw new BudgetSpent();
      if (stale >= PATIENCE) return;
    }
    const mixed = cells.filter((cell) => new Set(cornersOf(cell).map((url) => destinations.get(url))).size > 1);
    // One place everywhere may be the background, with all regions between the points.
    const isBlank = found.size <= 1 && before === 0 && width !== undefined;
    cells = (isBlank ? cells : mixed).flatMap(([x, y]) => cellsOf(halves(x), halves(y)));
  }
}
